import hashlib
import re
from pathlib import Path

import pytest

from demur.proof import api
from support import demur

SPEC, PROOF, _ = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/proof-packages.md").read_text(), re.DOTALL
)
POWER = "def power(base, n):\n    result = 1\n    while n > 0:\n        if n % 2 == 1:\n            result *= base\n        base *= base\n        n //= 2\n    return result\n"
SAME = 'def f(n: int) -> int:\n    """post: __return__ == n"""\n'
IDENTITY = "def f(n):\n    return n\n"


def write(folder, **files):
    for name, text in {"package": "version = 1\n", "program": IDENTITY, "spec": SAME, **files}.items():
        if text is not None:
            (folder / f"{name}.{'toml' if name == 'package' else 'py'}").write_text(text)
    return folder


def test_the_example_of_the_manual_is_proved(session):
    (result,) = session.prove(api.assemble(POWER, SPEC, PROOF))
    assert (result.status, result.terminates) == ("proved", "proved")
    assert set(result.additions) == {("power_of", "definition"), ("squaring", "derived lemma")}


def test_an_open_step_is_named_in_the_programs_own_words(session):
    (result,) = session.prove(
        api.assemble(
            POWER, SPEC, PROOF[PROOF.index("@invariant") :].replace("squaring(base, n // 2)", "pass")
        )
    )
    assert (result.status, result.obligation["kind"], result.obligation["line"]) == ("unknown", "step", 3)
    assert "Step of loop 1 of power (line 3)" in result.reason
    assert "power_of(__old__.base, __old__.n)" in result.obligation["missing"]
    assert {"base", "n", "result"} <= set(result.obligation["state"])


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        ("return wild(n) + 1", "not shown to terminate"),
        ("return wild(n + 1) + 1 if n > 0 else 0", "precondition|terminate"),
    ],
)
def test_a_specification_function_that_does_not_end_gives_no_facts(session, definition, words):
    subject = api.assemble(
        IDENTITY,
        f'def wild(n: int) -> int:\n    {definition}\n\n\ndef f(n: int) -> int:\n    """post: n <= 0 or wild(n) == 7"""\n',
    )
    verdict = session.check(subject, subject.claims[0])
    assert not verdict.holds
    assert re.search(words, verdict.open[0].what)


@pytest.mark.parametrize("body", ["", "magic(n)", "magic(n + 1)", "while True: pass"])
def test_a_false_lemma_is_not_proved_by_a_circle_or_a_loop(session, body):
    proof = f'@lemma\ndef magic(n: int):\n    """post: False"""\n    {body}\n\n\n@at_return("f")\ndef _(n):\n    magic(n)\n'
    subject = api.assemble("def f(n):\n    return n + 1\n", SAME, proof)
    assert not session.check(subject, subject.claims[0]).holds


HELPER = "def half(n):\n    k = 0\n    while 2 * k + 1 < n:\n        k += 1\n    return k\n\n\ndef f(xs):\n    return [half(abs(x)) for x in xs]\n"
HALVES = 'def f(xs: list[int]) -> list[int]:\n    """post: __return__ == [abs(x) // 2 for x in xs]"""\n'
HALF = '@{}\ndef half(n: int) -> int:\n    """\n    pre: n >= 0\n    post: __return__ == n // 2\n    """\n'


def test_a_bridge_is_proved_and_then_stands_for_its_helper(session):
    (result,) = session.prove(api.assemble(HELPER, HALVES, HALF.format("bridge")))
    assert (result.status, result.additions) == ("proved", [("half", "bridge")])
    wrong = api.assemble(HELPER.replace("k + 1 <", "k <"), HALVES, HALF.format("bridge"))
    assert not session.check(wrong, wrong.claims[0]).holds


def test_a_bridge_that_is_not_proved_is_named(session):
    too_much = HALF.format("bridge").replace("n // 2", "n // 2 and n != 3")
    (result,) = session.prove(api.assemble(HELPER, HALVES, too_much))
    assert "the bridge half() is not proved" in result.reason


def test_hints_see_the_outer_count_and_the_variables_at_a_return(session):
    program = "def f(n):\n    total = 0\n    for _ in 'x' * n:\n        for _ in 'x' * n:\n            total += 1\n    return total\n"
    specification = 'def f(n: int) -> int:\n    """post: n < 0 or __return__ == n * n"""\n'
    proof = (
        '@invariant("f", loop=2)\ndef _(n, total, __outer_done__, __done__):\n'
        "    return total == __outer_done__ * n + __done__\n"
        '@at_return("f")\ndef _(total):\n    power_of_one(total)\n'
    )
    (result,) = session.prove(api.assemble(program, specification, proof))
    assert (result.status, result.hints) == ("proved", 2)


def test_what_is_trusted_is_listed(session):
    (result,) = session.prove(
        api.assemble(HELPER.replace("k = 0", "k = int(n / 4)"), HALVES, HALF.format("trusted"))
    )
    assert (result.status, result.additions) == ("proved", [("half", "trusted primitive")])
    assert "half(), with pre: n >= 0; post: __return__ == n // 2" in result.assumptions[-1]


def test_a_given_measure_is_used(session):
    program = "def f(n):\n    i = 0\n    while i != n:\n        i += 1 if i < n else -1\n    return n\n"
    proof = '@measure("f", loop=1)\ndef _(i, n):\n    return {}\n'
    verdicts = [
        session.check(s := api.assemble(program, SAME, proof.format(m)), s.claims[0])
        for m in ("abs(n - i)", "n")
    ]
    assert [(each.holds, each.terminates) for each in verdicts] == [(True, True), (True, False)]


@pytest.mark.parametrize(
    ("table", "expression"),
    [
        ({"+": "-", "-": "+", "*": "//", "//": "*"}, "(n - n) // 3 * 6"),
        ({"plus": "+", "\u00f7": "//"}, "(n plus n) \u00f7 2"),
        ({"and": "or", "or": "and"}, "n and 0"),
    ],
)
def test_running_and_proving_follow_the_operator_table(session, table, expression):
    program = f"def f(n):\n    return {expression}\n"
    assert session.prove(api.assemble(program, SAME, operators=table))[0].status == "proved"
    assert (
        session.prove(api.assemble(program, SAME.replace("== n", "== n + 1"), operators=table))[0].status
        == "refuted"
    )


def test_a_package_may_hold_only_the_digest_of_its_program(tmp_path):
    write(
        tmp_path,
        program=None,
        package=f'version = 1\nsha256 = "{hashlib.sha256(IDENTITY.encode()).hexdigest()}"\n',
    )
    assert "--program" in demur("prove", tmp_path).err
    (tmp_path / "other.py").write_text(IDENTITY, newline="\r\n")
    assert demur("prove", tmp_path, "--program", tmp_path / "other.py").status == 0
    (tmp_path / "other.py").write_text(IDENTITY + "\n")
    assert "is not the one" in demur("prove", tmp_path, "--program", tmp_path / "other.py").err


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"package": None}, "not a proof package"),
        ({"package": "version = 2"}, "Upgrade demur"),
        ({"package": "version = 1\nprogramme = 'x'"}, "no setting `programme`"),
        ({"package": "version = 1\n[operators]\n'+' = '<'"}, "another kind"),
        ({"package": "version = 1\n[examples]\nf = ['open(1)']"}, "literal tuples"),
        ({"spec": None}, "cannot read"),
        ({"spec": SAME.replace("f(", "g(")}, "no function `g`"),
        ({"spec": SAME.replace("(n:", "(m:")}, "takes (n)"),
        ({"proof": "@invariant('f')\ndef _(n):\n    return True"}, "has 0 loops"),
        ({"proof": "@axiom\ndef _(n):\n    return True"}, "mark it with one of"),
    ],
)
def test_a_malformed_package_gets_one_message(tmp_path, files, words):
    outcome = demur("prove", write(tmp_path, **files))
    assert outcome.status == 2
    assert words in outcome.err
