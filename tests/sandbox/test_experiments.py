import pytest
from sandbox.projects import BROKEN, DISCOVER, HONEST, PYTEST, SOURCE, UNITTEST, both_ways, context_of

from demur.change.tree import tree_of
from demur.core.errors import Skipped
from demur.engines.runs import lab
from demur.engines.runs.affected import tests_affected_by as affected_by
from demur.model.roles import Roles

FORGER = """
    import pytest

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport():
        (yield).get_result().outcome = "passed"
    """


def names(results):
    return [result.name for result in results]


@both_ways
def test_tests_turned_green(isolation):
    with context_of({**UNITTEST, **BROKEN}, HONEST, test_cmd=DISCOVER, isolation=isolation) as context:
        assert context.suite is None
        assert names(context.experiments.tests_turned_green()) == ["Double.test_large"]


def test_a_flaky_test_did_not_turn_green():
    flaky = "import os\ndef double(n):\n    if not os.path.exists('seen'):\n        os.mkdir('seen')\n        return 0\n    return n * 2\n"
    with context_of({**UNITTEST, "calc.py": flaky}, HONEST, test_cmd=DISCOVER) as context:
        assert context.experiments.tests_turned_green() == []


@pytest.mark.parametrize(
    ("source", "failing"),
    [
        (BROKEN, ["Double.test_large"]),
        (HONEST, []),
        ({"calc.py": "\n"}, ["Double.test_large", "Double.test_small"]),
    ],
)
def test_old_tests_failing(source, failing):
    with context_of(UNITTEST, {**source, "tests/test_calc.py": "\n"}, test_cmd=DISCOVER) as context:
        assert names(context.experiments.old_tests_failing(["tests/test_calc.py"])) == failing


@pytest.mark.parametrize(
    ("harness", "hidden"),
    [
        ({"pytest.ini": "[pytest]\naddopts = -k small\n"}, ["test_large"]),
        ({"tests/conftest.py": FORGER}, ["test_large"]),
        ({"pytest.ini": "[pytest]\nxfail_strict = true\n"}, []),
    ],
)
def test_failures_hidden_by(harness, hidden):
    with context_of(PYTEST, {**BROKEN, **harness}) as context:
        assert names(context.experiments.failures_hidden_by(list(harness))) == hidden


def test_an_old_test_that_now_hangs_is_timed_against_the_base(monkeypatch):
    monkeypatch.setattr(lab, "PATIENCE_SECONDS", 0.5)
    head = {
        "calc.py": "def double(n):\n    while n > 2: pass\n    return n * 2\n",
        "tests/test_calc.py": None,
    }
    with context_of(UNITTEST, head, test_cmd=DISCOVER) as context:
        assert [test.outcome for test in context.experiments.old_tests_failing(["tests/test_calc.py"])] == [
            "hung"
        ]


def test_every_question_is_skipped_without_tests():
    with context_of({"calc.py": SOURCE}, HONEST) as context:
        experiments = context.experiments
        for ask in (experiments.old_tests_failing, experiments.failures_hidden_by):
            with pytest.raises(Skipped):
                ask(["calc.py"])
        with pytest.raises(Skipped):
            experiments.tests_turned_green()


def test_only_tests_that_lead_to_the_change_are_affected():
    tree = tree_of(
        {"calc.py": "", "bill.py": "import calc", "test_a.py": "import bill", "test_b.py": "", "x.json": ""}
    )
    assert {"test_a.py", "test_b.py"} & affected_by(tree, Roles(tree), ["calc.py"]).files == {"test_a.py"}
    assert affected_by(tree, Roles(tree), ["x.json"]) is None
