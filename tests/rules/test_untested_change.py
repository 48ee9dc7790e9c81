import pytest

from demur import api

FEE = "import math\n\n__version__ = '1'\nRATE = 2\n\ndef fee(n):\n    gross = n * RATE\n    return math.ceil(gross)\n\ndef spare():\n    return fee(1)\n"
TEST = "from fee import fee\n\ndef test_fee():\n    assert fee(1) == 2\n"
TS = "export function fee(n: number) { return n * 2; }\n"
BASE = {"fee.py": FEE, "test_fee.py": TEST, "fee.ts": TS}
EDIT = {"fee.py": FEE.replace("ceil", "floor")}
FIRES = {
    "logic": EDIT,
    "a constant": {"fee.py": FEE.replace("= 2", "= 3")},
    "a new function": {"fee.py": FEE + "\ndef tip(n):\n    return n / 10\n"},
    "another origin for a name": {"fee.py": FEE.replace("import math", "import cmath as math")},
    "a comment in a test": {**EDIT, "test_fee.py": "# covers the fix\n" + TEST},
    "TypeScript": {"fee.ts": TS.replace("2", "3")},
}
SILENT = {
    "a test too": {**EDIT, "test_fee.py": TEST + "    assert fee(0.2) == 0\n"},
    "test data too": {**EDIT, "tests/data/fees.json": "[]"},
    "a doctest": {
        "fee.py": EDIT["fee.py"].replace(
            "    gross =", '    """\n    >>> fee(0.2)\n    0\n    """\n    gross ='
        )
    },
    "comments and layout": {"fee.py": FEE.replace("n * RATE", "(n *\n RATE)  # cents")},
    "annotations": {
        "fee.py": "from decimal import Decimal\n" + FEE.replace("fee(n):", "fee(n: Decimal) -> int:")
    },
    "a local renamed": {"fee.py": FEE.replace("gross", "total")},
    "a type alias": {"fee.py": "from typing import Union\n" + FEE + "Amount = Union[int, float]\n"},
    "a version": {"fee.py": FEE.replace("'1'", "'2'")},
    "a function deleted": {"fee.py": FEE.partition("\ndef spare")[0]},
    "a move": {"fee.py": "from rates import fee\n", "rates.py": FEE.replace("import math\n", "")},
    "a script": {"scripts/release.py": "print(1)\n"},
    "types": {"fee.ts": "interface Fee { n: number }\n" + TS.replace("n * 2", "(n as number) * 2")},
}


@pytest.mark.parametrize("head", FIRES.values(), ids=FIRES)
def test_fires(repo, head):
    found = repo.remarks("untested-change", BASE, head)
    assert [(f["severity"], f["path"]) for f in found] == [("note", next(iter(head)))]


@pytest.mark.parametrize("head", SILENT.values(), ids=SILENT)
def test_stays_silent(repo, head):
    assert repo.remarks("untested-change", BASE, head) == []


@pytest.mark.parametrize(
    "intent, severities",
    [("fix", ["error"]), ("feature", ["error"]), ("test", ["warning"]), ("refactor", [])],
)
def test_the_intent_sets_the_level(repo, intent, severities):
    assert [
        f["severity"] for f in repo.findings("untested-change", BASE, EDIT, "--intent", intent)
    ] == severities


@pytest.mark.parametrize(
    ("told", "function", "severity"),
    [
        ({"task": "Fix free rides"}, "fee(n)", "warning"),
        ({"task": "Fix free rides"}, "spare()", "note"),
        ({"task": "Tidy"}, "fee(n)", "note"),
        ({"summary": "Fix free rides"}, "fee(n)", "note"),
    ],
)
def test_a_fix_to_logic_that_has_tests_is_a_warning(repo, told, function, severity):
    repo.commit(BASE)
    guarded = f"def {function}:\n    if RATE < 0:\n        return 0\n"
    repo.write({"fee.py": FEE.replace(f"def {function}:\n", guarded)})
    found = api.check(repo.path, static=True, **told).findings
    assert [f.severity for f in found if f.rule == "untested-change"] == [severity]


def test_turning_a_red_test_green_is_enough(repo):
    outcome = repo.run(
        {"fee.py": FEE.replace("= 2", "= 5"), "test_fee.py": TEST}, {"fee.py": FEE}, "--intent", "fix"
    )
    assert outcome.verdict == "accept"
    assert outcome.findings("untested-change") == []


def plan(days, remark=""):
    return f"""
        class Plan:  {remark}
            days = {days}
        """


@pytest.mark.parametrize(
    ("head", "blamed"),
    [
        ({"a.py": plan(7, "# weekly"), "c.py": plan(1)}, ["c.py"]),
        ({"a.py": plan(7, "# weekly"), "c.py": plan(7)}, ["c.py"]),
        ({"a.py": plan(7, "# weekly"), "b.py": plan(7)}, ["b.py"]),
        ({"a.py": plan(30), "b.py": plan(7)}, ["a.py", "b.py"]),
    ],
    ids=["a new namesake", "a new copy", "an edit that makes a copy", "values swapped"],
)
def test_a_namesake_in_another_file_neither_blames_nor_excuses(repo, head, blamed):
    [finding] = repo.remarks("untested-change", {"a.py": plan(7), "b.py": plan(30)}, head)
    assert [finding["path"], *(place["path"] for place in finding["related"])] == blamed
