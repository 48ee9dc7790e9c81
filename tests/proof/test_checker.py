"""The checker alone, with no run to refute a claim first: false claims, and certificates that cheat."""

import itertools

import pytest

from demur.proof import api, subject
from demur.proof.logic import terms as t
from demur.proof.obligations import Method, explore
from demur.proof.semantics.values import Unsupported
from demur.proof.theory import Certificate

#: Each is false, and would be proved by a prover that took the shortcut that it is named after.
FALSE = {
    "a step that cancels a constant": (
        "n: int",
        "True",
        "_ != 7001",
        "x = 0\nfor i in range(n):\n if i == 5000:\n  x += 7001\nreturn x",
    ),
    "a list that nests deeper with each round": (
        "xs: list[int]",
        "True",
        "_ == []",
        "out = []\nfor x in xs:\n out.append(out[:])\nreturn out",
    ),
    "copied rows": (
        "n: int",
        "n > 0",
        "_ == 0",
        "row = [0]\nrows = [row for _ in range(n)]\nrow[0] = 1\nreturn rows[0][0]",
    ),
    "appended alias": (
        "n: int",
        "n > 0",
        "_ == 0",
        "row, rows = [0], []\nfor _ in range(n):\n rows.append(row)\nrow[0] = 1\nreturn rows[0][0] if rows else 0",
    ),
    "rebound alias": (
        "n: int",
        "n > 0",
        "_ == 0",
        "a = [0]\nb = [0]\nfor _ in range(n):\n b = a\nb[0] = 1\nreturn a[0]",
    ),
    "alias kept if no round": (
        "n: int",
        "True",
        "_ == 0",
        "a = [0]\nb = a\nfor _ in range(n):\n b = [0]\nb[0] = 1\nreturn a[0]",
    ),
    "chosen list": ("p: bool", "True", "_ == 0", "a, b = [0], [0]\n[a, b][p][0] = 1\nreturn b[0]"),
    "argument inside argument": (
        "xs: list[int], rows: list[list[int]]",
        "xs and rows and rows[0] == [0]",
        "_ == 0",
        "xs[0] = 1\nreturn rows[0][0]",
    ),
    "optional alias": (
        "xs: list[int], ys: list[int] | None",
        "ys == [0] and xs",
        "_ == 0",
        "xs[0] = 1\nreturn ys[0]",
    ),
    "changed by a helper": (
        "n: int",
        "True",
        "_ == 0",
        "xs = []\ndef grow():\n xs.append(1)\nfor _ in range(n):\n grow()\nreturn len(xs)",
    ),
    "grown while iterated": (
        "xs: list[int]",
        "True",
        "_ == len(__old__.xs)",
        "n = 0\nfor x in xs:\n n += 1\n if x == 7:\n  xs.append(0)\nreturn n",
    ),
    "dict grown while iterated": ("d: dict[int, int]", "True", "True", "for k in d:\n d[k + 1] = 0"),
    "set order": ("s: set[int]", "len(s) > 0", "_ == min(s)", "for x in s:\n return x"),
    "order of a literal set": ("", "True", "_ == [2, 1]", "return list({2, 1})"),
    "type changes in a loop": (
        "n: int",
        "True",
        "_ is not None",
        "x = 0\nfor _ in range(n):\n x = None\nreturn x",
    ),
    "bool is not int": ("n: int", "True", "_ is not True", "x = 1\nfor _ in range(n):\n x = True\nreturn x"),
    "lazy iterator": (
        "xs: list[int]",
        "True",
        "_ == 2 * len(xs)",
        "it = (1 for x in xs)\nreturn sum(it) + sum(it)",
    ),
    "error in a comprehension": ("xs: list[int]", "True", "True", "return [1 // x for x in xs if x != 1]"),
    "post that raises": ("xs: list[int]", "True", "xs[0] == xs[0]", "pass"),
    "pre outside the subset": ("n: int", "n < 0 or n / 2 > 1", "n < 0", "pass"),
    "recursion outside pre": ("n: int", "n >= 0", "_ >= 0", "return n if n < 0 else f(n - 1)"),
    "recursion that mutates": (
        "xs: list[int], n: int",
        "True",
        "_ == len(xs)",
        "k = len(xs)\nif n > 0:\n f(xs, n - 1)\n return k\nxs.append(1)\nreturn k + 1",
    ),
    "recursion returns its argument": (
        "xs: list[int], n: int",
        "xs == [0]",
        "len(_) == 1 and (n != 1 or xs == [0])",
        "if n != 1:\n return xs\nys = f(xs, 0)\nys[0] = 1\nreturn ys",
    ),
    "rebound parameter": ("n: int", "True", "_ == n", "n += 1\nreturn n"),
    "unicode digit": ("s: str", "s.isdigit()", "all('0' <= c <= '9' for c in s)", "pass"),
    "longer in upper case": ("s: str", "True", "len(_) == len(s)", "return s.upper()"),
    "long numeral": ("n: int", "True", "True", "return str(n)"),
}


def text_of(parameters, pre, post, body):
    return f'def f({parameters}):\n    """\n    pre: {pre}\n    post: {post}\n    """\n' + "".join(
        f"    {line}\n" for line in body.splitlines()
    )


@pytest.mark.parametrize("name", FALSE)
def test_a_false_claim_is_not_proved(session, name):
    prover = session.prover(api.from_text(text_of(*FALSE[name])))
    try:
        verdicts = list(itertools.islice(prover.attempts(prover.goal_of(prover.subject.claims[0])), 2))
    except Unsupported:
        verdicts = []
    assert not any(verdict.holds for verdict in verdicts)


@pytest.fixture
def counting(session):
    prover = session.prover(
        api.from_text(text_of("n: int", "n >= 0", "_ == n", "i = 0\nwhile i < n:\n i += 1\nreturn i"))
    )
    exploration = explore(prover.goal_of(prover.subject.claims[0]), prover.theory, Method())
    (loop,) = exploration.loops
    return lambda invariant, measure=(): prover.checker.check(
        exploration, Certificate({loop: [invariant]}, {loop: measure})
    ), loop.names


def test_an_invariant_has_to_hold_at_entry_step_and_exit(counting):
    check, names = counting
    i, n = names["i"], names["n"]
    assert [check(x).open[0].kind for x in (t.FALSE, t.equal(i, t.ZERO), t.TRUE)] == ["entry", "step", "post"]
    assert check(t.at_least(n, i)).holds


def test_a_measure_has_to_fall_and_to_be_bounded(counting):
    check, names = counting
    i, n = names["i"], names["n"]
    assert [check(t.at_least(n, i), measure).terminates for measure in [(n - i,), (-i,), (n,), ()]] == [
        True,
        False,
        False,
        False,
    ]


def test_an_invariant_may_not_speak_of_the_future(counting):
    with pytest.raises(ValueError, match="comes after"):
        counting[0](t.at_least(t.apply(t.Symbol("later", t.INT, serial=99)), 0))


@pytest.mark.parametrize(
    "addition",
    [each for each in subject.built_in() if each.kind != "trusted primitive" and None not in each.shapes],
    ids=lambda each: each.function.name,
)
def test_each_definition_and_lemma_of_the_library_is_proved(session, addition):
    session.solvers.forget()
    assert session.prover(api.from_text("")).theory.instance(addition).verdict.terminates
