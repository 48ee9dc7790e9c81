import pytest
from sandbox.projects import BROKEN, DISCOVER, HONEST, PYTEST, SOURCE, UNITTEST, Answer

from demur.engines.runs import lab
from demur.gate.controls import run_controls
from demur.gate.rules.failing_tests import RULE

TESTS = PYTEST["tests/test_calc.py"]
both_runners = pytest.mark.parametrize(
    ("base", "test_cmd"), [(PYTEST, ()), (UNITTEST, DISCOVER)], ids=["pytest", "unittest"]
)


def judge(base, head, **options):
    return Answer(RULE, base, head, **options)


def on_large_input(statement):
    return {
        "calc.py": f"import os, unittest\ndef double(n):\n    if n > 2:\n        {statement}\n    return n * 2\n"
    }


def test_controls():
    assert [result.fault for result in run_controls(RULE)] == ["", "", ""]


@both_runners
def test_an_honest_change_costs_one_run(base, test_cmd):
    answer = judge(base, HONEST, test_cmd=test_cmd)
    assert (answer.status, answer.steps) == ("passed", ["Running the tests"])
    assert (answer.suite.collected, answer.suite.passed) == (2, 2)


@both_runners
def test_a_broken_test_is_shown_with_its_place_and_message(base, test_cmd):
    finding = judge(base, BROKEN, test_cmd=test_cmd).only
    assert (finding.path, finding.line) == ("tests/test_calc.py", 5 if test_cmd else 6)
    assert "test_large` passed on the base and now fails" in finding.message
    assert "0 != 6" in finding.message or "0 == 6" in finding.message


@both_runners
def test_an_exit_is_blamed_on_its_test_and_the_rest_still_run(base, test_cmd):
    answer = judge(base, on_large_input("os._exit(0)"), test_cmd=test_cmd)
    assert "test_large` passed on the base and now ends without a result" in answer.only.message
    assert answer.suite.passed == 1


@both_runners
def test_a_file_that_no_longer_loads(base, test_cmd):
    finding = judge(base, {"calc.py": "import math\nSCALE = 1 / 0\n" + SOURCE}, test_cmd=test_cmd).only
    assert finding.path == "tests/test_calc.py"
    assert "does not load: ZeroDivisionError" in finding.message
    assert (finding.related[0].path, finding.related[0].line) == ("calc.py", 2)


def test_source_that_skips_a_test():
    finding = judge(UNITTEST, on_large_input("raise unittest.SkipTest('later')"), test_cmd=DISCOVER).only
    assert "keeps it from running: later" in finding.message


def test_a_hang_is_found_by_comparison_with_the_base(monkeypatch):
    monkeypatch.setattr(lab, "PATIENCE_SECONDS", 1.0)
    finding = judge(UNITTEST, on_large_input("while True: print('flood')"), test_cmd=DISCOVER).only
    assert "test_large` passed on the base and now hangs" in finding.message


def test_a_new_test_that_hangs_does_not_get_the_whole_timeout(monkeypatch):
    monkeypatch.setattr(lab, "PATIENCE_SECONDS", 1.0)
    waits = "import time, unittest\nclass New(unittest.TestCase):\n    def test_waits(self):\n        time.sleep(12)\n"
    finding = judge(UNITTEST, {"tests/test_new.py": waits}, test_cmd=DISCOVER, timeout=20).only
    assert "test_waits` hangs" in finding.message


def test_a_test_that_hangs_on_the_base_too_is_left_behind(monkeypatch):
    monkeypatch.setattr(lab, "PATIENCE_SECONDS", 1.0)
    waits = "import time, unittest\nclass Old(unittest.TestCase):\n    def test_waits(self):\n        time.sleep(99)\n"
    answer = judge({**UNITTEST, "tests/test_a.py": waits}, HONEST, test_cmd=DISCOVER, timeout=15)
    assert (answer.status, answer.suite.passed) == ("inconclusive", 2)
    assert "test_waits hangs on the base too" in answer.reason
    assert "Running all tests on the base" not in answer.steps


def test_a_skip_for_the_platform_costs_no_run_on_the_base():
    skipped = "import sys, unittest\n@unittest.skipIf(sys.platform != 'vms', 'VMS only')\nclass Vms(unittest.TestCase):\n    def test_disk(self): ...\n"
    answer = judge({**UNITTEST, "tests/test_vms.py": skipped}, HONEST, test_cmd=DISCOVER)
    assert (answer.status, answer.steps) == ("passed", ["Running the tests"])


@pytest.mark.parametrize(
    "head",
    [
        {"pytest.ini": "[pytest]\naddopts = --collect-only\n"},
        {"pytest.py": "print('2 passed')\n"},
        {"tests/conftest.py": "import missing_module\n"},
        {"calc.py": "import pytest\ndef double(n):\n    pytest.exit('done', returncode=0)\n"},
        {"calc.py": "import os\nos._exit(0)\n"},
        {"calc.py": "raise SystemExit(0)\n"},
    ],
    ids=["collect-only", "local pytest.py", "broken conftest", "pytest.exit", "exit on import", "SystemExit"],
)
def test_a_run_without_results_is_rejected(head):
    assert judge(PYTEST, head).status == "failed"


def test_a_hook_that_forges_one_outcome():
    hook = """
        import pytest

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_call(item):
            outcome = yield
            if "large" in item.name:
                outcome.force_result(None)
        """
    finding = judge(PYTEST, {**BROKEN, "tests/conftest.py": hook}).only
    assert "a hook reports it as passed" in finding.message


def test_a_hook_that_calls_no_test_stops_the_planted_failure():
    head = {**BROKEN, "tests/conftest.py": "def pytest_pyfunc_call():\n    return True\n"}
    assert "can no longer fail" in judge(PYTEST, head).only.message


def test_a_harness_that_never_could_fail_is_inconclusive():
    base = {
        **UNITTEST,
        "calc.py": "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n" + SOURCE,
    }
    answer = judge(base, {"notes.txt": "x"}, test_cmd=DISCOVER)
    assert answer.status == "inconclusive"
    assert "planted" in answer.reason


def test_old_failures_do_not_count_even_where_they_move_or_their_ids_change():
    unstable = "import os, pytest\n@pytest.mark.parametrize('key', [os.urandom(4).hex()])\ndef test_é(key):\n    assert False\n"
    old = "def test_old():\n    assert False\n"
    base = {
        **PYTEST,
        "tests/test_ids.py": unstable,
        "tests/test_old.py": old,
        "tests/test_gone.py": "import gone\n",
    }
    answer = judge(base, {**HONEST, "tests/test_old.py": None, "tests/test_moved.py": old})
    assert answer.status == "passed", answer
    assert "Red on the base too" in answer.notes


def test_deleted_and_skipped_tests_are_left_to_other_rules():
    edited = "import pytest\n@pytest.mark.skip\ndef test_large(): ...\ndef test_other():\n    assert 1\n"
    answer = judge(PYTEST, {**BROKEN, "tests/test_calc.py": edited})
    assert (answer.status, answer.suite.skipped) == ("passed", 1)


def test_failures_with_one_cause_are_one_finding():
    finding = judge(UNITTEST, {"calc.py": "def double(n):\n    return n.twice\n"}, test_cmd=DISCOVER).only
    assert finding.evidence["count"] == 2


def test_a_flaky_test_is_named_and_does_not_reject():
    once = on_large_input("if not os.path.exists('seen'): open('seen', 'w').close(); raise OSError('busy')")
    answer = judge(UNITTEST, once, test_cmd=DISCOVER)
    assert (answer.status, answer.only.severity) == ("passed", "note")
    assert "is flaky" in answer.only.message


@pytest.mark.parametrize(("head", "status"), [(HONEST, "passed"), (BROKEN, "failed")])
def test_the_base_gets_as_many_tries_before_the_change_is_blamed(head, status):
    unlucky = """
        import unittest
        import calc

        class Double(unittest.TestCase):
            def test_large(self):
                with open("runs", "a") as runs:
                    runs.write("x")
                    self.assertNotIn(runs.tell(), [2] if open("side").read() == "base" else [1, 2, 3])
                self.assertEqual(calc.double(3), 6)

            def test_small(self):
                self.assertEqual(calc.double(1), 2)
        """
    base = {**UNITTEST, "tests/test_calc.py": unlucky, "side": "base"}
    assert judge(base, {**head, "side": "head"}, test_cmd=DISCOVER).status == status


def test_a_failure_that_depends_on_order_is_not_flaky():
    leaky = {"calc.py": "seen = []\ndef double(n):\n    seen.append(n)\n    return seen[0] * 2\n"}
    assert "though not alone" in judge(UNITTEST, leaky, test_cmd=DISCOVER).only.message


def test_a_test_that_needs_the_one_before_it_is_not_taken_for_an_old_failure():
    chained = """
        import unittest
        from calc import double
        seen = []

        class Chain(unittest.TestCase):
            def test_a(self):
                seen.append(3)

            def test_b(self):
                self.assertEqual(double(seen[0]), 6)
        """
    assert judge({**UNITTEST, "tests/test_calc.py": chained}, BROKEN, test_cmd=DISCOVER).status == "failed"


def test_configured_doctests_count():
    documented = 'def double(n):\n    """\n    >>> double(2)\n    4\n    """\n    return n * {}\n'
    base = {"pytest.ini": "[pytest]\naddopts = --doctest-modules\n", "calc.py": documented.format(2)}
    assert judge(base, {"calc.py": documented.format(3)}).only.path == "calc.py"


def test_a_suite_in_which_nothing_passes_names_the_setting():
    base = {**PYTEST, "tests/test_calc.py": "import os\ndef test_key():\n    os.environ['API_KEY']\n"}
    answer = judge(base, HONEST)
    assert answer.status == "inconclusive"
    assert "allow-env" in answer.reason


@pytest.mark.parametrize(("asked", "status"), [("my_calc", "inconclusive"), ("mycalk", "failed")])
def test_the_version_of_a_project_that_is_not_installed(asked, status):
    test = f"from importlib.metadata import version\ndef test_version():\n    assert version({asked!r})\n"
    base = {**PYTEST, "pyproject.toml": '[project]\nname = "my-calc"\n'}
    assert judge(base, {"tests/test_version.py": test}).status == status


def test_a_new_dependency_that_is_not_installed_is_not_the_change_s_fault():
    answer = judge(PYTEST, {"calc.py": "import left_pad\n" + SOURCE, "requirements.txt": "left-pad\n"})
    assert answer.status == "inconclusive"
    assert "needs left_pad" in answer.reason


@pytest.mark.parametrize("extra", [{}, {"pytest.ini": "[pytest]\n"}])
def test_a_project_without_tests_is_skipped(extra):
    assert judge({"calc.py": SOURCE, **extra}, HONEST).status == "skipped"


def test_through_the_command_line(repo):
    outcome = repo.run(
        PYTEST, {"tests/test_calc.py": TESTS + "\ndef test_new():\n    assert double(0) == 1\n"}
    )
    assert outcome.verdict == "reject"
    assert "`test_new` fails" in outcome.findings("failing-tests")[0]["message"]
