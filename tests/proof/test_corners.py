"""What a module's top level, a builtin or a docstring's layout could hide from a proof."""

import re
import textwrap
from pathlib import Path

import pytest

from demur.proof import api
from support import demur

_PARTS = re.split(
    r"^=== (.*)\n", Path(__file__).with_name("programs").joinpath("corners.txt").read_text(), flags=re.M
)
CORNERS = dict(zip(_PARTS[1::2], _PARTS[2::2], strict=True))
CAPPED = '''
TOP = 5
def capped(x: int) -> int:
    """post: __return__ <= 5"""
    return TOP if 3 * x == 370_370_367_037 * 3 else min(x, 5)
'''


def is_broken_on_cpython(text, contract):
    exec(text, names := {"__doc__": None})
    try:
        names["__return__"] = names["f"](0)
    except Exception as error:
        return not isinstance(error, tuple(eval(each.text, names) for each in contract.raises))
    return not all(eval(each.text, names) for each in contract.post)


@pytest.mark.parametrize("name", CORNERS)
def test_the_prover_alone_does_not_prove_what_cpython_breaks(session, name):
    subject = api.from_text(CORNERS[name])
    assert is_broken_on_cpython(CORNERS[name], subject.claims[0].contract)
    verdict = session.check(subject, subject.claims[0])
    assert verdict is None or not verdict.holds


@pytest.mark.parametrize(
    "rest",
    [
        "import logging\nlog = logging.getLogger(__name__)",
        "from typing import *\nfrom string import *",
        "def max(a, b):\n    return a",
        "OTHER = 1\nif TOP:\n    OTHER = 2",
        "def describe(name):\n    return '{name}'.format(**locals())",
        "class Model:\n    def run(self, net):\n        setattr(self, 'TOP', net.eval())",
        "if __name__ == '__main__':\n    TOP = 6",
        "def is_hidden(frame):\n    return frame.f_locals.get('hidden')",
        "def render(vars=None):\n    return vars or {}",
        "import sys\ndef forget(name):\n    del sys.modules[name]",
    ],
)
def test_what_a_function_does_not_depend_on_leaves_it_proved(session, rest):
    (result,) = session.prove(api.from_text(CAPPED + rest))
    assert result.status == "proved", result.reason


@pytest.mark.parametrize(
    ("rest", "name"),
    [
        ("from unittest import mock\nmock.patch('settings.TOP', 6).start()", "TOP"),
        ("import operator\noperator.attrgetter('__globals__')(capped).update(min=max)", "min"),
        ("import neighbour", "min"),
    ],
)
def test_a_global_that_other_code_changes_during_loading_is_not_relied_on(tmp_path, rest, name):
    (tmp_path / "neighbour.py").write_text(
        "import builtins\nreal = min\nbuiltins.min = lambda *given, **named: real(*given, **named)\n"
    )
    (file := tmp_path / "settings.py").write_text(CAPPED.replace("min(x, 5)", "min(5, 5)") + rest)
    (claim,) = demur("prove", file, "--format", "json").report["claims"]
    assert claim["status"] == "unsupported"
    assert f"`{name}`, which code that runs while the module loads" in claim["reason"]


def test_a_neighbour_with_the_name_of_a_known_module_is_not_taken_for_it(tmp_path):
    (tmp_path / "string.py").write_text("digits = '01'\n")
    (file := tmp_path / "base.py").write_text(
        'import string\ndef f(a: int):\n    """post: __return__ == 10"""\n    return len(string.digits)\n'
    )
    assert demur("prove", file).status != 0


def claim_with(head):
    return api.from_text(f"def f(x: int):\n{textwrap.indent(head, '    ')}\n    return x\n").claims[0]


@pytest.mark.parametrize(
    ("head", "post"),
    [
        ('"""post: _ > 0\n      and _ < 9\n"""', ["_ > 0 and _ < 9"]),
        ('"""post:\n_ > 0\n_ < 9\n"""', ["_ > 0", "_ < 9"]),
        ('"""\npost:\n  _ > 0\n\n  # and small\n  _ < 9\n"""', ["_ > 0", "_ < 9"]),
        ('"""\npost: _ > 0\n\n  and _ < 9\n"""', ["_ > 0 and _ < 9"]),
        ('"""\npost:\n  _ == x\n    - 1\n"""', ["_ == x - 1"]),
        ('"""\npost: _ > 0\nIt requires care, and is a post office.\n\n>>> f(1)\n1\n"""', ["_ > 0"]),
        ('"""post: _ > 0"""\n# post: tidy up', ["_ > 0"]),
        ('"""post: _ > 0"""\n# invariant: x > 0\n# inv: x > 0', ["_ > 0"]),
        ('"""post[]: _ > 0"""', ["_ > 0", "[x] == [__old__.x]"]),
    ],
)
def test_each_clause_is_read_wherever_it_starts(head, post):
    contract = claim_with(head).contract
    assert ([each.text for each in contract.post], contract.unread) == (post, ())


@pytest.mark.parametrize(
    "line",
    [
        "Post: _ < 9",
        "POST : _ < 9",
        "postcondition: it is small",
        ":post: _ < 9",
        "- **post**: _ < 9",
        "@ensures _ < 9",
        "inv: x < 9",
        "psot: __return__ < 9",
        "returns: _ < 9",
        "post2: x < 9",
        '"""  # post:\n#   x < 9\n"""',
        "It is small. post: _ < 9",
        "# post: _ < 9",
        "and _ < 9",
        "_ < 9",
        "post: _ > 1, _ < 9",
        "post: _ > 1  # post: _ < 9",
        '"""  # post: _ < 9\n"""',
        '"""; """post: _ < 9',
    ],
)
def test_a_line_that_looks_like_a_clause_is_refused_with_its_line(line):
    assert [each.line for each in claim_with(f'"""\npost: _ > 0\n{line}\n"""').contract.unread] == [4]


@pytest.mark.parametrize(
    "text",
    ["Raises:\n  KeyError: if it is\n    missing.\n  ValueError: if not", ":raises KeyError, ValueError: if"],
)
def test_exceptions_are_read_as_docstrings_list_them(text):
    contract = claim_with(f'"""\npost: _ > 0\n\n{text}\n"""').contract
    assert ([each.text for each in contract.raises], contract.unread) == (["KeyError", "ValueError"], ())


@pytest.mark.parametrize("rest", ["def inner():\n        pass", ""])
def test_a_clause_in_a_comment_belongs_to_the_function_that_it_stands_in(rest):
    subject = api.from_text(f'def f(x: int):\n    """post: True"""\n    # post: x > 0\n    {rest}\n')
    assert [each.line for each in subject.claims[0].contract.unread] == [3]


def test_a_clause_that_is_not_read_fails_its_own_claim_only(tmp_path):
    (file := tmp_path / "subject.py").write_text(
        f'"""inv: TOP < 3"""{CAPPED}# post: __return__ > 0\ndef other(x: int):\n    return x\n'
    )
    outcome = demur("prove", file, "--format", "json")
    found = [(each["function"], each["status"], each["reason"][:7]) for each in outcome.report["claims"]]
    assert found[1:] == [("other", "unsupported", "Line 6:"), ("<module>", "unsupported", "Line 1:")]
    assert (outcome.status, found[0][1]) == (3, "proved")


def test_only_a_proof_that_rests_on_recursion_names_the_stack(tmp_path):
    (file := tmp_path / "subject.py").write_text(
        CAPPED
        + textwrap.dedent('''
        def count(n: int) -> int:
            """
            pre: n >= 0
            post: __return__ == n
            """
            return count(n - 1) + 1 if n else 0

        def down(n: int) -> int:
            """
            pre: n >= 0
            post: __return__ == 0
            """
            return again(n - 1) if n else 0

        again = down

        def twice(n: int) -> int:
            """
            pre: n >= 0
            post: __return__ == 2 * n
            """
            return 2 * count(n)
        ''')
    )
    claims = demur("prove", file, "--format", "json").report["claims"]
    stack = [[each for each in claim["assumptions"] if "stack" in each] for claim in claims]
    assert [len(each) for each in stack] == [0, 1, 1, 1]
    assert "count()" in stack[3][0]
    assert demur("prove", file, "--function", "count").out.count("stack") == 1


@pytest.mark.parametrize(
    ("line", "status"),
    [("Post: _ < 9", "refuted"), ("Pre: x > 0", "unsupported"), ("or x < 1", "unsupported")],
)
def test_a_line_that_is_not_read_hides_a_counterexample_only_if_it_may_excuse_it(session, line, status):
    text = f'def f(x: int):\n    """\n    post: _ > 0\n    {line}\n    """\n    return x\n'
    assert session.prove(api.from_text(text))[0].status == status


def test_a_listed_exception_that_is_never_imported_refutes_nothing(session):
    text = """
        import json
        def f(x: str):
            '''
            pre: len(x) < 100
            post: True

            Raises:
                JSONDecodeError: if it is not JSON.
            '''
            return json.loads(x)
        """
    assert session.prove(api.from_text(textwrap.dedent(text)))[0].status == "unsupported"


@pytest.mark.parametrize(("change", "status"), [("TOP=4", "unsupported"), ("OTHER=4", "proved")])
def test_a_specification_is_held_to_its_definitions_too(session, change, status):
    specification = f"""
        import inspect
        TOP = 5
        getattr(inspect.currentframe(), "f_" + "globals").update({change})
        def zero(x: int):
            '''post: __return__ < TOP'''
        """
    subject = api.assemble("def zero(x):\n    return 0\n", textwrap.dedent(specification))
    assert session.prove(subject)[0].status == status


def is_proved(session, signature, clause, statement):
    """By the prover alone, with no trial on CPython to save it."""
    text = f"""
        import math
        ABSENT = None
        def f(x: int, {signature}):
            '{clause}'
            {statement}
            return True
        """
    subject = api.from_text(textwrap.dedent(text))
    verdict = session.check(subject, subject.claims[0])
    return verdict is not None and verdict.holds


@pytest.mark.parametrize(
    ("parameter", "statement", "holds"),
    [
        ("y: int = None", "return y is not None", False),
        ("*, y: str = ABSENT", "return y is not None", False),
        ("y: int = True", "return y is not True", False),
        ("y: list[int] = ()", "return y != ()", False),
        ("y: int = math.inf", "return isinstance(y, int)", False),
        ("y: list[int] = []", "y.append(None); return len(y) == 1 or y[0] is not None", False),
        ("y: int = None", "return y is None or y + 1 > y", True),
        ("y: list[int] = []", "y.append(x); return x in y", True),
    ],
)
def test_a_default_is_an_input_whatever_the_annotation_says(session, parameter, statement, holds):
    assert is_proved(session, parameter, "post: __return__", statement) == holds


@pytest.mark.parametrize(
    ("parameter", "statement", "holds"),
    [
        ("y: dict[int, int]", "if 1 in y: y[1] = y.pop(1)", False),
        ("y: list[int]", "if y == [1]: y[0] = True", False),
        ("y: list[int]", "y.append(x); y.pop()", True),
        ("y: dict[int, int]", "return y.get(x)", True),
    ],
)
def test_an_argument_that_is_equal_to_its_old_self_may_still_have_changed(
    session, parameter, statement, holds
):
    assert is_proved(session, parameter, "post[x]: True", statement) == holds


def holds_of_last(session, text):
    """By the prover alone, for the module's last contract."""
    subject = api.from_text(textwrap.dedent(text))
    verdict = session.check(subject, subject.claims[-1])
    return verdict is not None and verdict.holds


@pytest.mark.parametrize(
    ("expression", "ends"),
    [
        ("any(map(g, [1, 2]))", True),
        ("{1}.isdisjoint(g(v) for v in [1, 2])", True),
        ("min((g(v) for v in [1, 2]), key=lambda v: v // 0)", True),
        ("sum(g(v) for v in {2, 0})", True),
        ("sum([g(v) for v in {2, 0} if v < 3])", True),
        ("{v and g(v) or [] for v in [0, 2]}", True),
        ("max([1, 0, 2, 3, 4, 5, 6], key=lambda v: g(v) if v else None)", True),
        ("any(map(recurs, [1, 2]))", True),
        ("list(map(recurs, [1, 2]))", False),
        ("list(map(g, [2, 1]))", False),
        ("sum(g(v) for v in [2, 1])", False),
    ],
)
def test_a_call_that_never_ends_excuses_nothing_if_python_stops_before_it(session, expression, ends):
    text = f"""
        def g(v: int) -> int:
            while v == 2:
                pass
            return 1 // v
        def recurs(v: int) -> int:
            'post: v != 2 and __return__ == v'
            return recurs(v) if v == 2 else v
        def f(x: int):
            'post: False'
            return {expression}
        """
    assert holds_of_last(session, text) != ends


@pytest.mark.parametrize(
    ("call", "holds"),
    [
        ("same(e, e, 0)", False),
        ("same(rows[0], rows[-1], 0)", False),
        ("passes_on(e, e, 0)", False),
        ("among([e], e, 0)", False),
        ("same(e, [], 0)", True),
    ],
)
def test_a_caller_can_pass_one_empty_list_as_two_types(session, call, holds):
    text = f"""
        def same(p: list[int], q: list[str], n: int) -> bool:
            'post: not __return__'
            return same([], [], n - 1) if n > 0 else p is q
        def passes_on(p: list[int], q: list[str], n: int) -> bool:
            'post: not __return__'
            return passes_on([], [], n - 1) if n > 0 else same(p, q, 0)
        def among(p: list[list[str]], q: list[int], n: int) -> bool:
            'post: not __return__'
            return among([], [], n - 1) if n > 0 else len(p) > 0 and p[0] is q
        def f(x: int):
            'post: not __return__'
            e, rows = [], [[]] * (abs(x) + 1)
            return {call}
        """
    assert holds_of_last(session, text) == holds


def test_a_recursive_call_can_pass_one_empty_list_as_two_types(session):
    text = """
        def f(x: int, p: list[int], q: list[str]) -> bool:
            'post: not __return__'
            e = []
            return f(0, e, e) if x else p is q
        """
    assert not holds_of_last(session, text)


@pytest.mark.parametrize(
    ("parameters", "is_assumed"),
    [
        ("p: list[int] | None, q: list[str]", True),
        ("p: tuple[list[int], int], q: list[str]", True),
        ("p: list[int], q: list[int]", False),
        ("p: list[list[int]]", False),
    ],
)
def test_a_proof_says_that_it_takes_containers_of_different_types_to_be_two(session, parameters, is_assumed):
    (result,) = session.prove(api.from_text(f"def f({parameters}): 'post: __return__ is None'"))
    assert result.status == "proved"
    assert any("one empty container" in each for each in result.assumptions) == is_assumed
