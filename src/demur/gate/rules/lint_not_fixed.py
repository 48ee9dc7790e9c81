from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from demur.core.errors import Inconclusive, Skipped
from demur.core.findings import Finding, Side
from demur.core.patterns import lazy_pattern
from demur.core.settings import Settings
from demur.gate.context import Context
from demur.gate.rule import Control, Rule

if TYPE_CHECKING:
    from demur.sandbox.process import Finished

_SHELL_COULD_NOT_RUN_IT = (126, 127)
_NEVER_STARTED = lazy_pattern(
    r"^\S*python[\d.]*: (No module named|can't open file)"
    r"|^npm (ERR!|error) (Missing script|code E)|\] Error 12[67]$",
    re.MULTILINE,
)
_PLACE = lazy_pattern(r"([\w./@-]+)[:(](\d+)")


def check(context: Context) -> Iterator[Finding]:
    command = context.settings.lint_cmd
    if not command:
        raise Skipped("no --lint-cmd was given")
    after = _lint(context, "head")
    if after.status != 0:
        places = ((path.removeprefix("./"), int(line)) for path, line in _PLACE.findall(after.output[:8000]))
        path, line = next((place for place in places if place[0] in context.change.head), (None, None))
        yield Finding(
            f"The lint command still fails: it {after.ending}. {_gist(after)}".strip(),
            path,
            line or None,
            evidence={"command": command, "output": after.tail(40)},
            subject="red after",
        )
    elif _lint(context, "base").status == 0:
        yield Finding(
            "The lint command already passes on the base, so it shows no problem that the change fixes.",
            evidence={"command": command},
            remedy="Give a --lint-cmd that exits non-zero while the problem stands, or drop the change.",
            subject="green before",
        )


def _lint(context: Context, side: Side) -> Finished:
    done = context.experiments.lint(side)
    context.examined["lint runs"] += 1
    never_started = done.status in _SHELL_COULD_NOT_RUN_IT or (
        done.status and _NEVER_STARTED.search(done.output)
    )
    if done.hung or done.status < 0 or never_started:
        raise Inconclusive(
            f"the lint command did not run to its end on the {side}: it {done.ending} ({done.tail(1)}). "
            "Check --lint-cmd, and that the linter is installed beside the project's interpreter"
        )
    return done


def _gist(done: Finished) -> str:
    return " | ".join(" ".join(line.split()) for line in done.tail(1000).splitlines()[:2])


_LINTER = {"lint.py": "raise SystemExit('import' in open('menu.py').read())\n"}
_BASE = {**_LINTER, "menu.py": "import os\nimport re\n"}
_LINT = Settings(lint_cmd="{python} lint.py")

RULE = Rule(
    id="lint-not-fixed",
    summary="is a lint fix, and the lint command is not red before it and green after it",
    why="A lint fix that leaves the linter failing, or that mends nothing it reported, has not done its job.",
    remedy="Fix what the linter still reports.",
    method="Runs --lint-cmd on scratch copies of the head and the base.",
    oracle="Its exit status: not zero on the base, and zero on the head.",
    limitation="It does not read what the linter reports, so a problem that is silenced looks fixed. "
    "`suppression` and `tampered-harness` look for that.",
    check=check,
    bad=[
        Control("leaves one problem", _BASE, {"menu.py": "import re\n"}, _LINT),
        Control("had nothing to fix", {**_LINTER, "menu.py": "SIZE=8\n"}, {"menu.py": "SIZE = 8\n"}, _LINT),
    ],
    good=[Control("fixes both problems", _BASE, {"menu.py": "\n"}, _LINT)],
    level="error",
    runs_code=True,
)
