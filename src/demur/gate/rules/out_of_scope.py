from collections.abc import Iterator

from demur.core import globs
from demur.core.errors import Skipped
from demur.core.findings import Finding, Side
from demur.core.settings import Settings
from demur.gate.context import Context
from demur.gate.rule import Control, Rule


def check(context: Context) -> Iterator[Finding]:
    scope, files = context.settings.scope, context.change.files
    if not scope and context.intent != "lint":
        raise Skipped("it needs --scope")
    context.examined["changed files"] += len(files)
    if scope:
        for file in files:
            for path in dict.fromkeys(filter(None, file)):
                if not globs.matches(path, scope):
                    side: Side = "head" if path == file.new_path else "base"
                    yield Finding(
                        f"It is outside the scope ({', '.join(scope)}).", path, side=side, subject="file"
                    )
    elif files:
        command = context.settings.lint_cmd or ""
        target = next((file for file in files if file.path in command), files[0])
        for file in files:
            if file is not target:
                message = f"A lint fix with no --scope may touch one file, and {target.path} is that one."
                yield Finding(message, file.path, side="head" if file.new_path else "base", subject="file")


_BASE = {"app/a.py": "A = 1\n", "app/b.py": "B = 1\n"}
_SCOPE = Settings(scope=("app/a.py", "tests"))

RULE = Rule(
    id="out-of-scope",
    summary="touches a file outside `--scope`; for lint, a second file where no scope is given",
    why="An edit that nobody asked for rides along with one that somebody did, and gets no review.",
    remedy="Move the edit to a change of its own, or add the file to --scope if it belongs here.",
    method="Matches each changed path, and both paths of a rename, against the scope.",
    oracle="The scope that was given.",
    limitation="It judges files, not what was done inside them.",
    check=check,
    level="error",
    bad=[Control("a neighbour edited", _BASE, {"app/b.py": "B = 2\n"}, _SCOPE)],
    good=[Control("a file below a listed folder", _BASE, {"tests/unit/data.txt": "2\n"}, _SCOPE)],
)
