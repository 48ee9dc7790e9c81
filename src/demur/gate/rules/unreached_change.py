from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from demur.core.errors import Inconclusive
from demur.core.findings import Finding, Related
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.syntax.module import qualified_name

if TYPE_CHECKING:
    from demur.engines.mutation.changed import ChangedFile
    from demur.engines.mutation.coverage import Coverage
    from demur.engines.mutation.sites import Site

_MOST_IN_A_FILE = 3
_MOST_RELATED = 5


def check(context: Context) -> Iterator[Finding]:
    study = context.study
    context.examined["changed statements"] = sum(len(file.sites) for file in study.files)
    idle = sum(test.outcome != "passed" for test in study.baseline.tests)
    remark = f" Tests that are skipped or red here ({idle}) might." if idle else ""
    for file in study.files:
        groups = _groups(file, study.coverage)
        if len(groups) > _MOST_IN_A_FILE:
            groups.sort(key=len, reverse=True)
            rest = [site for group in groups[_MOST_IN_A_FILE - 1 :] for site in group]
            groups[_MOST_IN_A_FILE - 1 :] = [sorted(rest, key=lambda site: site.start)]
        for group in groups:
            yield _finding(file, group, study.coverage, remark)
    if unknown := study.coverage.unknown:
        raise Inconclusive("; ".join(f"{path}: {reason}" for path, reason in list(unknown.items())[:3]))


def _groups(file: ChangedFile, coverage: Coverage) -> list[list[Site]]:
    """The unreached sites of each top-level function or method. One group if nothing in the file runs."""
    unreached = [site for site in file.sites if coverage.is_unreached(site)]
    if any(not site.function for site in unreached) and len(unreached) == len(file.sites):
        return [unreached]
    return [list(group) for _, group in groupby(unreached, _owner)]


def _owner(site: Site) -> str:
    functions = [node for node in site.node.ancestors() if node.kind == "function" and node.value]
    return qualified_name(functions[-1]) if functions else ""


def _finding(file: ChangedFile, group: list[Site], coverage: Coverage, remark: str) -> Finding:
    lines = sorted({line for site in group for line in site.lines if line in file.added_lines})
    owners = {_owner(site): site for site in reversed(group)}
    owner = _owner(group[0]) if len(owners) == 1 else ""
    what = "this changed line" if len(lines) == 1 else f"the changed lines {_ranges(lines)}"
    shares_a_line = (s.lines[-1] == lines[0] and s.function is group[0].function for s in coverage.tests)
    if len(lines) == 1 and any(shares_a_line):
        what = f"`{file.source.module.excerpt(group[0].code)}` on {what}"
    others = [(name, site) for name, site in reversed(owners.items()) if name and site is not group[0]]
    return Finding(
        f"No test runs {what}{f' of `{owner}`' if owner else ''}.{remark}",
        file.source.path,
        lines[0],
        related=tuple(
            Related(f"in `{name}`", site.path, site.node.line) for name, site in others[:_MOST_RELATED]
        ),
        evidence={"lines": lines},
    )


def _ranges(lines: list[int]) -> str:
    runs = [[line for _, line in run] for _, run in groupby(enumerate(lines), lambda pair: pair[1] - pair[0])]
    shown = [str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs]
    return ", ".join(shown[:6]) + (" and more" if shown[6:] else "")


_TEST = """import unittest

from post import stamp


class Stamp(unittest.TestCase):
    def test_letter(self):
        self.assertEqual(stamp(20), 85)
"""
_BASE = {"post.py": "def stamp(grams):\n    return 85\n", "test_post.py": _TEST}
_HEAVY = {"post.py": "def stamp(grams):\n    if grams > 100:\n        return 160\n    return 85\n"}

RULE = Rule(
    id="unreached-change",
    summary="changes source lines that no test executes",
    why="A green suite says nothing about a line that it never runs.",
    remedy="Add a test that gets to these lines and checks what they do. If nothing can, remove them.",
    method="Marks each changed statement in the run of the suite, in every thread and child process. "
    "Where the probe cannot go, it writes the marks into a copy of the file and runs the tests again.",
    oracle="Whether the mark was set.",
    limitation="It counts statements, not branches within one. It leaves out logging, moved code, "
    "code for other platforms and lines under `pragma: no cover`. A skipped test runs nothing.",
    check=check,
    bad=[Control("adds a branch that no test takes", _BASE, _HEAVY)],
    good=[
        Control(
            "adds the branch and a test that takes it",
            _BASE,
            {**_HEAVY, "test_post.py": _TEST + "        self.assertEqual(stamp(300), 160)\n"},
        )
    ],
    level="warning",
    runs_code=True,
)
