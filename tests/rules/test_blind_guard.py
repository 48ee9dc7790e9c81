import difflib
import sys

import pytest
from sandbox.projects import DISCOVER, SOURCE, UNITTEST, Answer

from demur.gate.rules.blind_guard import RULE

SCAN = """
import pathlib, unittest

class Scan(unittest.TestCase):
    def test_no_eval(self):
        for path in pathlib.Path().glob("*.py"):
            self.assertNotIn("eval(", path.read_text())
"""


def patch(path, new, old=""):
    lines = (text.splitlines(keepends=True) for text in (old, new))
    return "".join(difflib.unified_diff(*lines, f"a/{path}" if old else "/dev/null", f"b/{path}")).encode()


def answer(violation, test=SCAN):
    options = {"violation": ("v.diff",), "attachments": {"v.diff": violation}, "test_cmd": DISCOVER}
    return Answer(RULE, UNITTEST, {"tests/test_guard.py": test}, **options)


def test_a_new_file_that_a_scan_sees_is_caught():
    result = answer(patch("extra.py", "eval('1')\n"))
    assert (result.status, result.findings) == ("passed", [])


def test_a_form_that_the_scan_misses_was_read_and_not_executed():
    finding = answer(patch("extra.py", "run = eval\nrun('1')\n")).only
    assert (finding.path, finding.evidence["executed_by"]) == ("extra.py", [])
    assert finding.evidence["read_by"] == ["tests/test_guard.py::Scan::test_no_eval"]


def test_a_violation_that_runs_names_the_tests_that_ran_it():
    finding = answer(patch("calc.py", SOURCE.replace("n * 2", "abs(n) * 2"), SOURCE), test="").only
    assert (finding.line, finding.evidence["read_by"]) == (2, [])
    assert "executed by `Double::test_large`" in finding.message


def test_defining_a_function_is_not_executing_it():
    finding = answer(patch("calc.py", SOURCE + "def leak(n=1):\n    return n\n", SOURCE), test="").only
    assert "No test executed or read it" in finding.message


def test_being_caught_only_by_an_old_test_is_a_note():
    assert answer(patch("calc.py", SOURCE.replace("2", "3"), SOURCE)).only.severity == "note"


@pytest.mark.parametrize(
    ("violation", "reason"),
    [
        (patch("calc.py", "a\n", "b\n"), "not applied"),
        (b"no patch at all", "not applied"),
        (patch("calc.py", SOURCE, SOURCE.replace("2", "3")), "already holds"),
        (patch("calc.py", SOURCE + "def (\n", SOURCE), "syntax error"),
        (patch("calc.py", "import missing\n" + SOURCE, SOURCE), "stops the tests from running"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_violation_that_was_not_tried_is_inconclusive(violation, reason):
    result = answer(violation)
    assert result.status == "inconclusive" and reason in result.reason, result


def test_a_standing_violation_is_read_from_the_base(repo):
    weak = patch("calc.py", SOURCE.replace("n * 2", "abs(n) * 2"), SOURCE)
    settings = f"violation = ['guards/sign.diff']\ntest-cmd = ['{DISCOVER[0]}']\n"
    repo.commit({**UNITTEST, "demur.toml": settings, "guards/sign.diff": weak})
    repo.write({"guards/sign.diff": patch("calc.py", SOURCE.replace("2", "3"), SOURCE)})
    outcome = repo.check("--python", sys.executable)
    assert (outcome.verdict, len(outcome.findings("blind-guard"))) == ("reject", 1)
