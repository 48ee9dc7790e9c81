import json
import runpy
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import pytest

from demur.proof.audit.run import audit
from support import demur

FIXTURES = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/audit_pairs.py"))
PAIRS, DISTANCE, LARGEST, POSITION = (FIXTURES[name] for name in ("PAIRS", "DISTANCE", "LARGEST", "POSITION"))


def said(package, folder, session):
    checks = audit(package.write(folder / "package"), session=session).checks
    return {(check.name, finding.level, finding.stage) for check in checks for finding in check.findings}


@pytest.mark.parametrize("pair", PAIRS.values(), ids=PAIRS)
def test_a_defect_that_proves_is_sent_back_to_its_stage(pair, tmp_path, session):
    findings = said(pair.defective, tmp_path, session)
    assert (pair.check, "fail", pair.stage) in findings and all(name != "replay" for name, _, _ in findings)


@pytest.mark.parametrize("name", ["LARGEST", "ZEROING", "FEE", "REMAINDER", "TOTAL", "POSITION", "DOUBLE"])
def test_a_clean_package_passes(name, tmp_path, session):
    assert said(FIXTURES[name], tmp_path, session) == set()


def test_a_task_may_have_several_answers(tmp_path, session):
    package = replace(
        DISTANCE,
        program="def divisor(n):\n    return n\n",
        signature="divisor(n: int) -> int",
        contract=("pre: n > 0", "post: __return__ > 0 and n % __return__ == 0"),
        tests="assert 12 % divisor(12) == 0\n",
        manifest='[audit]\ndomain = "n > 0"\none-answer = false',
    )
    assert said(package, tmp_path, session) == set()


def with_answer(text, answer):
    return dedent(text).replace("ANSWER", str(answer))


TEST_STYLES = {
    "a plain class": """
        class TestDistance:
            def setup_method(self):
                self.start = 2

            def test_forwards(self):
                assert distance(self.start, 7) == ANSWER
        """,
    "subtests": """
        import unittest
        from program import distance

        class Cases(unittest.TestCase):
            def test_each(self):
                for end, expected in ((2, 0), (7, ANSWER)):
                    with self.subTest(end=end):
                        self.assertEqual(distance(2, end), expected)

        if __name__ == "__main__":
            unittest.main()
        """,
    "parameters and a fixture": """
        import pytest

        @pytest.fixture
        def start():
            return 2

        @pytest.mark.parametrize("end, expected", [(2, 0), (7, ANSWER)])
        def test_each(start, end, expected):
            assert distance(start, end) == expected
        """,
    "a coroutine": """
        async def test_forwards():
            assert distance(2, 7) == ANSWER
        """,
    "a returned verdict": """
        def test_forwards():
            return distance(2, 7) == ANSWER
        """,
    "a script": """
        if __name__ == "__main__":
            assert distance(2, 7) == ANSWER
        """,
    "an example with other spelling and prose after it": """
        '''
        >>> [distance(2, 7), "m"]
        [ANSWER,"m"]
        That is all.
        '''
        """,
    "an example that compares": """
        '''
        >>> distance(2, 7) == ANSWER
        '''
        """,
}


@pytest.mark.parametrize("tests", TEST_STYLES.values(), ids=TEST_STYLES)
def test_every_style_of_test_counts(tests, tmp_path, session):
    right, wrong = (replace(DISTANCE, tests=with_answer(tests, answer)) for answer in (5, 6))
    assert said(right, tmp_path / "right", session) == set()
    assert said(wrong, tmp_path / "wrong", session) == {("program", "fail", "program")}


UNRUN = {
    "skipped": """
        import unittest

        class Cases(unittest.TestCase):
            @unittest.skip("later")
            def test_it(self):
                self.assertEqual(distance(1, 1), 9)
        """,
    "expected to fail": """
        import pytest

        @pytest.mark.xfail
        def test_it():
            assert distance(1, 1) == 9
        """,
    "with a fixture that is not there": """
        def test_it(table):
            assert distance(1, 1) == 9
        """,
    "hidden by a namesake": """
        def test_it():
            assert distance(1, 1) == 9

        def test_it():
            assert distance(1, 1) == 0
        """,
    "in a class that is not collected": """
        class Checks:
            def test_it(self):
                assert distance(1, 1) == 9
        """,
    "never called": """
        def check(candidate):
            assert candidate(1, 1) == 9
        """,
    "behind a missing module": "import a_module_that_is_missing",
    "an example that is no Python": '"""\n>>> distance(1, 1) gives 9\n"""',
}


@pytest.mark.parametrize("tests", UNRUN.values(), ids=UNRUN)
def test_a_test_that_does_not_run_is_a_concern(tests, tmp_path, session):
    package = replace(DISTANCE, tests=DISTANCE.tests + dedent(tests))
    assert said(package, tmp_path, session) == {("program", "concern", "program")}


def test_a_second_file_of_tests_is_not_passed_over(tmp_path):
    folder = DISTANCE.write(tmp_path / "package")
    (folder / "test_more.py").write_text("assert distance(1, 1) == 9")
    outcome = demur("audit", folder)
    assert outcome.status == 3 and "test_more.py" in outcome.out


def test_an_argument_that_is_kept_needs_no_clause_beside_one_that_changes(tmp_path, session):
    package = replace(
        DISTANCE,
        program="def push(stack, more):\n    stack.append(len(more))\n",
        signature="push(stack: list[int], more: list[str]) -> None",
        contract=("post: stack == __old__.stack + [len(more)]",),
        tests="stack = [1]\npush(stack, ['a'])\nassert stack == [1, 1]\n",
    )
    assert said(package, tmp_path, session) == set()


@pytest.mark.parametrize(
    "contract, tests, level",
    [
        (POSITION.contract[:1], "assert position([], 1) is None", "concern"),
        (POSITION.contract[:1], "position([3, 8], 8)", "concern"),
        ([f"post: len(xs) > 900 or ({clause[6:]})" for clause in POSITION.contract], POSITION.tests, "fail"),
    ],
    ids=["no test meets the gap", "no test looks", "silent on long lists"],
)
def test_several_answers_do_not_excuse_a_weak_post(contract, tests, level, tmp_path, session):
    package = replace(POSITION, contract=contract, tests=tests)
    assert said(package, tmp_path, session) == {("postcondition", level, "specification")}


@pytest.mark.parametrize(
    "domain, overflows", [("len(xs) <= 3000", True), ("len(xs) < 2**31", True), ("len(xs) <= 200", False)]
)
def test_a_recursion_is_run_at_the_bounds_of_its_domain(domain, overflows, tmp_path, session):
    package = replace(
        DISTANCE,
        program="def size(xs):\n    return size(xs[1:]) + 1 if xs else 0\n",
        signature="size(xs: list[int]) -> int",
        contract=("post: __return__ == len(xs)",),
        tests="assert size([4, 4]) == 2\n",
        manifest=f'[audit]\ndomain = "{domain}"',
    )
    assert said(package, tmp_path, session) == ({("stack", "fail", "program")} if overflows else set())


def test_a_narrowing_that_the_task_may_not_have_is_a_concern(tmp_path):
    outcome = demur("audit", replace(LARGEST, manifest="").write(tmp_path / "package"))
    assert outcome.status == 3 and "`pre` leaves out ([],)" in outcome.out


def test_the_scope_page_says_what_was_proved_and_how_to_replay_it(tmp_path):
    folder = DISTANCE.write(tmp_path / "package")
    (folder / "result.json").write_text('{"verdict": "fail"}')
    outcome = demur("audit", folder, "--format", "json", "--scope", tmp_path / "scope.md")
    assert (outcome.status, json.loads(outcome.out)["verdict"]) == (0, "pass")
    page = (tmp_path / "scope.md").read_text()
    assert all(
        text in page
        for text in (DISTANCE.signature[:24], DISTANCE.contract[1], "Assuming", f"demur audit {folder}")
    )


def test_a_claim_that_no_longer_proves_fails(tmp_path, session):
    package = replace(DISTANCE, program=DISTANCE.program.replace("b - a", "a - b"))
    assert said(package, tmp_path, session) == {("replay", "fail", "program")}


def test_a_packages_code_runs_only_in_the_sandbox(tmp_path, session, monkeypatch):
    monkeypatch.setenv("A_SECRET", "1")
    package = replace(DISTANCE, tests=DISTANCE.tests + "import os\nassert 'A_SECRET' not in os.environ\n")
    assert said(package, tmp_path, session) == set()


@pytest.mark.parametrize(
    "manifest, cause",
    [
        ("version = 2", "Upgrade demur"),
        ("version = ", "not valid TOML"),
        ('version = 1\nsha256 = "00"', "not the one that"),
        ("version = 1\n[audit]\ndomian = 'a > 0'", "Did you mean `domain`"),
        ("version = 1\n[audit]\ndomain = 'a >'", "must be a Python expression"),
        ("version = 1\n[audit]\ntests = 'gone.py'", "gone.py"),
    ],
)
def test_a_bad_package_gets_one_message(tmp_path, manifest, cause):
    folder = DISTANCE.write(tmp_path / "package")
    (folder / "package.toml").write_text(manifest)
    outcome = demur("audit", folder)
    assert outcome.status == 2 and cause in outcome.err
