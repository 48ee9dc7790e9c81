from collections.abc import Iterator

from demur.core.findings import Finding, Related
from demur.gate.context import Context
from demur.gate.rule import Control, Rule


def check(context: Context) -> Iterator[Finding]:
    context.examined["new names"] = 0
    if not any(edit.added or edit.changed or edit.added_lines for edit in context.edits.of("source")):
        return
    from demur.engines.additions.unwired import Wiring  # a change without code never pays for this

    wiring = Wiring(context.edits)
    for kind, name, module, node, copy, is_meant in wiring.unwired():
        message = f"Only tests use the new {kind} `{name}`, so the program runs without it."
        if kind in ("field", "option"):
            message = f"The program never reads the new {kind} `{name}`, so it has no effect."
        related = (
            (Related(f"`{copy.value}` has its own version of it.", module.path, copy.line),) if copy else ()
        )
        yield Finding(
            message,
            module.path,
            node.line,
            related=related,
            severity="note" if is_meant else None,
            subject=name,
        )
    context.examined["new names"] = wiring.examined


_SEND = "def send(parcel):\n    return [parcel]\n"
_WEIGH = "def weigh(parcel):\n    if parcel > 30:\n        raise ValueError(parcel)\n"
_BASE = {"post.py": _SEND, "main.py": "from post import send\nprint(send(int(input())))\n"}
_TEST = {"test_post.py": "from post import weigh\ndef test_light():\n    assert weigh(1) is None\n"}

RULE = Rule(
    id="unwired-code",
    summary="adds a function, option or field that nothing but tests uses, and that is not public",
    why="Its tests pass, and the program goes on as if it had not been written.",
    remedy="Use it where the program needs it, and test through that caller. Or remove it.",
    method="Searches all but tests and docs for each new name, and compares with the old names around it.",
    oracle="The reads of the name, and the package's manifest for what is public.",
    limitation="Any namesake counts as a use. It passes what a decorator registers or a library may call, "
    "and code whose neighbours are also used only by tests. What is made for tests, a new file of "
    "several unused functions, and a private field for a local that is also handed on, are notes. "
    "So is a function in a change of over 100 lines of source, unless "
    "it is a check that raises, or the program has its own copy of it.",
    check=check,
    level="warning",
    bad=[Control("a check that nothing calls", _BASE, {"post.py": _WEIGH + _SEND, **_TEST})],
    good=[
        Control(
            "a check that is called",
            _BASE,
            {"post.py": _WEIGH + _SEND.replace("    ", "    weigh(parcel)\n    "), **_TEST},
        )
    ],
)
