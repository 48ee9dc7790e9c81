import pytest
from sandbox.projects import Answer

from demur.gate.controls import run_controls
from demur.gate.rules.lint_not_fixed import RULE

BASE = {"menu.py": "import os\nimport re\n"}
NO_IMPORTS = "! grep -Hn import menu.py"


def test_controls():
    assert [result.fault for result in run_controls(RULE)] == ["", "", ""]


def test_red_before_and_green_after():
    assert Answer(RULE, BASE, {"menu.py": "\n"}, lint_cmd=NO_IMPORTS).status == "passed"


def test_what_is_left_is_pointed_at():
    finding = Answer(RULE, BASE, {"menu.py": "X = 1\nimport re\n"}, lint_cmd=NO_IMPORTS).only
    assert (finding.path, finding.line) == ("menu.py", 2)


def test_green_before():
    assert "already passes" in Answer(RULE, BASE, {"menu.py": "\n"}, lint_cmd="true").only.message


@pytest.mark.parametrize(
    "command", ["no-such-linter .", "{python} -m no_such_linter", "sh lint.sh || ./lint.sh"]
)
def test_a_linter_that_does_not_start_is_not_red(command):
    assert Answer(RULE, BASE, {"lint.sh": "true\n"}, lint_cmd=command).status == "inconclusive"


def test_skipped_without_a_command():
    assert Answer(RULE, BASE, {"menu.py": "\n"}).status == "skipped"
