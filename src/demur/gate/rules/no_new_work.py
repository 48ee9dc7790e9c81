from collections.abc import Iterator

from demur.core.findings import Finding
from demur.gate.context import Context
from demur.gate.rule import Control, Rule


def check(context: Context) -> Iterator[Finding]:
    change = context.change
    context.examined["changes"] += 1
    if change.already_in_base:
        yield Finding("The base already holds this change.")
    elif not change.files:
        yield Finding("The change is empty: no file differs from the base.")


RULE = Rule(
    id="no-new-work",
    summary="is empty, or the base already holds it",
    why="An author can report work as done that was done before, or that was never saved.",
    remedy="See that --base and the patch are the right ones. If the work is already merged, close the task.",
    method="Compares the two trees. A patch that does not apply is tried in reverse.",
    oracle="The content of the files.",
    limitation="The same work, written another way, counts as new.",
    check=check,
    level="error",
    bad=[Control("a file saved as it was", {"app.py": "LIMIT = 1\n"}, {"app.py": "LIMIT = 1\n"})],
    good=[Control("one character edited", {"app.py": "LIMIT = 1\n"}, {"app.py": "LIMIT = 2\n"})],
)
