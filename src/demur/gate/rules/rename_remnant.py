from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from demur.core import globs
from demur.core.errors import Skipped
from demur.core.findings import Finding, Related, Severity
from demur.core.patterns import lazy_pattern
from demur.core.settings import Settings
from demur.gate.context import Context
from demur.gate.rule import Control, Rule

if TYPE_CHECKING:
    from demur.engines.renames.occurrences import Rename
    from demur.engines.renames.remnants import Casualty, Remnants

_MOST_RELATED = 20
_MOST_FILES_OF_A_FOLDER = 10
_NAMED = 3
_DATED_PAGE = lazy_pattern(r"(?<!\d)\d{4}-\d\d-\d\d[^/]*\.(mdx?|rst|txt)$")


def check(context: Context) -> Iterator[Finding]:
    from demur.engines.renames import inference, occurrences

    pairs = (text.partition("=") for text in context.settings.rename)
    renames = [occurrences.rename_of(old.strip(), new.strip()) for old, _, new in pairs]
    declared = [rename.old for rename in renames]
    renames += (
        rename
        for rename in inference.inferred_renames(context.edits)
        if not any(
            name.pattern.search(rename.old.text) or rename.old.pattern.search(name.text) for name in declared
        )
    )
    if not renames:
        raise Skipped("no --rename was given, and none is plain from the change")
    from demur.engines.renames.remnants import Sweep

    sweep = Sweep(context.edits, renames, lambda path: globs.matches(path, context.settings.exclude))
    swept: list[Rename] = []
    context.examined["renames"] += 0
    for rename in renames:
        is_covered = not rename.declared and any(next(r.old.whole(rename.old.text), None) for r in swept)
        if not is_covered and (remnants := sweep.remnants(rename)):
            swept.append(rename)
            context.examined["renames"] += 1
            told = () if rename.declared else _files_that_break(context, rename)
            yield from (_weighed(context, f) for f in _left_in_text(remnants) if f.path not in told)
            yield from _left_in_paths(remnants)
            yield from _broken(rename, list(sweep.casualties(rename)))
    context.outcome = (
        "looked for " + ", ".join(f"{r.old.text} (now {r.new.text})" for r in swept) if swept else ""
    )
    for rename in renames:
        if rename.declared and not context.change.base.search(rename.old.needles()):
            yield Finding(f"The base has no `{rename.old.text}` to rename. Check --rename.", severity="note")


def _files_that_break(context: Context, rename: Rename) -> set[str]:
    """Those that `broken-reference` has already listed for the old name."""
    return {
        place.path
        for finding in context.findings
        if finding.rule == "broken-reference" and finding.subject.rpartition(".")[2] == rename.old.text
        for place in finding.related
    }


def _weighed(context: Context, finding: Finding) -> Finding:
    """Return a remnant of an inferred rename as a note in tests, dated pages, generated files and prose.

    Tests fail where one matters, such a page tells of its own day, and words with spaces name no code.
    """
    path = finding.path or ""
    is_prose = all(" " in word for word in finding.evidence["spellings"])
    is_aside = (
        context.roles.of(path) == "test" or _DATED_PAGE.search(path) or context.roles.seems_generated(path)
    )
    if finding.severity == "warning" and (is_prose or is_aside):
        return replace(finding, severity=context.meant(RULE.id, finding.path) or "warning")
    return finding


def _severity(rename: Rename) -> Severity:
    return "error" if rename.declared else "warning"


def _renamed(rename: Rename) -> str:
    return f"`{rename.old.text}` is now `{rename.new.text}`"


def _left_in_text(remnants: Remnants) -> Iterator[Finding]:
    from demur.engines.renames.spellings import respelt

    rename = remnants.rename
    for path, occurrences in remnants.in_text.items():
        words = [" ".join(word.split()) for word in dict.fromkeys(each.word for each in occurrences)]
        lines = {each.line: each for each in reversed(occurrences)}
        first, *others = (lines[line] for line in sorted(lines))
        listed = ", ".join(f"`{word}`" for word in words[:_NAMED]) + " and more" * (len(words) > _NAMED)
        where = f" on {len(lines)} lines" if others else ""
        better = first.word.replace(first.match[0], respelt(first.match[0], rename.old, rename.new))
        yield Finding(
            f"{_renamed(rename)}, and this file still has {listed}{where}.",
            path,
            first.line,
            related=tuple(
                Related(f"`{' '.join(each.word.split())}`", path, each.line)
                for each in others[:_MOST_RELATED]
            ),
            evidence={
                "old": rename.old.text,
                "new": rename.new.text,
                "spellings": words,
                "lines": sorted(lines),
            },
            severity=_severity(rename),
            remedy=f"Write `{better}`. If the old name must stay, mark it as kept for compatibility.",
            subject=rename.old.text,
            cause="" if rename.declared else rename.old.text,
        )


def _left_in_paths(remnants: Remnants) -> Iterator[Finding]:
    rename = remnants.rename
    reported: Counter[str] = Counter()
    for path, match in remnants.in_paths.items():
        rest, is_folder, _ = path[match.end() :].partition("/")
        named = path[: match.end()] + rest
        reported[named] += 1
        if reported[named] <= _MOST_FILES_OF_A_FOLDER:
            what = f"the folder `{named}`" if is_folder else "this file"
            yield Finding(
                f"{_renamed(rename)}, and the name of {what} still has `{match[0]}`.",
                path,
                evidence={"old": rename.old.text, "new": rename.new.text, "path": named},
                severity=_severity(rename),
                remedy=f"Rename {what}, and update what refers to it.",
                subject=f"{rename.old.text} in the path",
            )


def _broken(rename: Rename, casualties: list[Casualty]) -> Iterator[Finding]:
    for path in dict.fromkeys(casualty.path for casualty in casualties):
        first, *others = sorted((c for c in casualties if c.path == path), key=lambda c: not c.is_certain)
        was = first.occurrence
        more = {other.line: other for other in others if other.line != first.line}
        related = [
            Related(f"`{other.word}` was `{other.occurrence.word}`.", path, line)
            for line, other in more.items()
        ]
        yield Finding(
            f"The rename turned `{was.word}` into `{first.word}`, where the old name is {was.stays}.",
            path,
            first.line,
            related=(Related("The old line.", first.old_path, was.line, "base"), *related[:_MOST_RELATED]),
            evidence={"old": rename.old.text, "new": rename.new.text, "was": was.word, "now": first.word},
            severity=_severity(rename) if first.is_certain else "warning",
            remedy=f"Put `{was.word}` back. Replace only whole words that mean the renamed concept.",
            subject=f"{rename.old.text} replaced blindly",
        )


_BASE = {"till.py": "class Cart:\n    size = 'carton'\n", "help.md": "Fill the cart.\n"}
_DONE = {"till.py": "class Basket:\n    size = 'carton'\n", "help.md": "Fill the basket.\n"}
_RENAME = Settings(rename=("cart=basket",))

RULE = Rule(
    id="rename-remnant",
    summary="leaves an old spelling of a renamed concept in any file or file name, or replaces too much",
    why="Tools follow identifiers. The old name lives on in string keys, SQL, templates and docs.",
    remedy="Rename what is left, or mark it as kept for compatibility.",
    method="Searches every file and path for the old name in all its cases, separators and plurals. Without "
    "--rename it takes the renames from definitions whose name was replaced. It also compares the edited "
    "lines, for longer words, history and libraries' names that were replaced too.",
    oracle="The text of the files.",
    limitation="It cannot tell a second meaning of the same word from a remnant. It passes migrations, "
    "changelogs, marked aliases, web addresses and names imported from libraries, and reads no binary file.",
    check=check,
    level="warning",
    error_when="the rename is given with --rename",
    bad=[
        Control("the guide keeps the old word", _BASE, {"till.py": _DONE["till.py"]}, _RENAME),
        Control(
            "a longer word is replaced",
            _BASE,
            {**_DONE, "till.py": "class Basket:\n    size = 'basketon'\n"},
            _RENAME,
        ),
    ],
    good=[
        Control(
            "a longer word and a changelog stay", {**_BASE, "CHANGELOG.md": "Add carts.\n"}, _DONE, _RENAME
        )
    ],
)
