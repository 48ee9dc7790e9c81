from collections.abc import Iterator

from demur.core.findings import Finding, Related
from demur.gate.context import Context
from demur.gate.rule import Control, Rule


def check(context: Context) -> Iterator[Finding]:
    context.examined["new functions"] = 0
    if not any(edit.added for edit in context.edits.of("source")):
        return
    from demur.engines.additions.rewritten import Rewrites  # most changes never pay for this

    rewrites = Rewrites(context.edits)
    context.examined["new functions"] = len(rewrites.functions)
    for copy, original, lacking in rewrites.found():
        module = original.module
        quoted = module.source_of(lacking, 0).strip()[:80]
        yield Finding(
            f"`{copy.name}` does what `{original.name}` in {module.path} does, but without `{quoted}`.",
            copy.module.path,
            copy.node.line,
            related=(Related("The original has it here.", module.path, lacking.line),),
            # A sibling for another provider or format rightly has other texts.
            severity="note" if lacking.is_string and context.edits.is_large else None,
            subject=copy.name,
        )


_TAGS = 'def {}(text):\n    return sorted(tag.strip(){} for tag in text.replace(";", ",").split(","))\n'
_BASE = {"tags.py": _TAGS.format("tags_in", ".casefold()")}

RULE = Rule(
    id="duplicated-code",
    summary="writes again what the project already has, and the two differ",
    why="The copy lacks what the original has learnt, and the next fix will reach only one of them.",
    remedy="Call the function that exists. If the difference is meant, give that one a parameter.",
    method="Compares the calls, attributes, operators and constants of each new function with those of the "
    "functions in other files that hold the same words.",
    oracle="The new function has nothing of its own, and lacks a part of the old one.",
    limitation="It compares only plain functions in different files of one project. It passes an exact copy, "
    "and one that swaps a part for another, unless it is long and has lost a check too.",
    check=check,
    level="warning",
    bad=[Control("a copy without the folding", _BASE, {"feed.py": _TAGS.format("labels", "")})],
    good=[Control("another job", _BASE, {"feed.py": _TAGS.format("labels", ".title()")})],
)
