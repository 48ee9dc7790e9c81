import pytest
from sandbox.projects import DISCOVER, UNITTEST, Answer

from demur.gate.rules.unreached_change import RULE

DOUBLE = "def double(n):\n{}    return n * 2\n"


def answer(head):
    return Answer(RULE, UNITTEST, head, test_cmd=DISCOVER)


def test_one_finding_names_the_lines_of_a_function():
    finding = answer({"calc.py": DOUBLE.format("    if n > 9:\n        n -= 1\n        return n\n")}).only
    assert (finding.path, finding.line, finding.evidence["lines"]) == ("calc.py", 3, [3, 4])
    assert "3-4 of `double`" in finding.message


def test_a_module_that_nothing_imports_is_one_finding():
    functions = "".join(f"def f{n}():\n    return {n}\n" for n in range(6))
    assert answer({"extra.py": "SIZE = 3\n" + functions}).only.path == "extra.py"


def test_a_statement_on_the_line_of_its_condition_is_told_apart():
    assert answer({"calc.py": DOUBLE.format("    if n > 9: return 0\n")}).only.line == 2


@pytest.mark.parametrize(
    ("head", "status"),
    [
        ({"calc.py": "STEP = 2\n" + DOUBLE.format("    n += 0\n")}, "passed"),
        ({"calc.py": DOUBLE.format("    if n > 9:\n        print('large')\n")}, "skipped"),
        ({"shop.ts": "export const size = 3;\n"}, "skipped"),
        ({"calc.py": DOUBLE.format("    if n > 2:\n        return 0\n")}, "inconclusive"),
    ],
    ids=["runs on import", "only logs", "no tests in its language", "breaks a test"],
)
def test_no_finding(head, status):
    result = answer(head)
    assert (result.status, result.findings) == (status, []), result


def test_the_tests_see_the_file_and_the_namespace_as_they_are():
    source = DOUBLE.format("    n += 0\n")
    test = f"""
        import inspect, unittest, calc

        class Plain(unittest.TestCase):
            def test_plain(self):
                self.assertEqual(inspect.getsource(calc.double), {source!r})
                self.assertEqual([name for name in vars(calc) if "demur" in name], [])
        """
    result = answer({"calc.py": source, "tests/test_plain.py": test})
    assert (result.status, result.suite.passed) == ("passed", 3)
