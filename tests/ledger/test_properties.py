"""Generated guards, with the truth worked out by running them."""

from itertools import product
from types import SimpleNamespace

from hypothesis import assume, given
from hypothesis import strategies as st

from demur.engines.ledger.logic import NEVER, Logic
from demur.engines.ledger.terms import Term, both, either, negation

FIELDS = ("paid", "open", "late", "held")
conditions = st.recursive(
    st.sampled_from(FIELDS),
    lambda inner: st.tuples(st.just("not"), inner) | st.tuples(st.sampled_from(["and", "or"]), inner, inner),
    max_leaves=6,
)


def spelt(condition, owner, typescript=False):
    if isinstance(condition, str):
        return f"{owner}.{condition}"
    operator, *parts = condition
    operator = {"not": "!", "and": "&&", "or": "||"}[operator] if typescript else operator
    texts = [spelt(part, owner, typescript) for part in parts]
    return f"({operator} {texts[0]})" if len(texts) == 1 else f"({texts[0]} {operator} {texts[1]})"


def holds_for(condition):
    rows = product([False, True], repeat=len(FIELDS))
    objects = ((row, SimpleNamespace(**dict(zip(FIELDS, row, strict=True)))) for row in rows)
    return {row for row, x in objects if eval(spelt(condition, "x"), {"x": x})}


def opposite(condition):
    """By De Morgan, with the operands swapped."""
    if isinstance(condition, str):
        return ("not", condition)
    operator, *parts = condition
    return (
        parts[0] if operator == "not" else ({"and": "or", "or": "and"}[operator], *map(opposite, parts[::-1]))
    )


def change(allowed, refused, typescript):
    if typescript:
        before = f"export function go(order, io) {{ if ({spelt(allowed, 'order', True)}) io.ship(order); }}"
        after = f"const bad = (o) => {spelt(refused, 'o', True)};\nexport function go(x, io) {{ if (bad(x)) return; io.ship(x); }}"
        return before, after, "src/go.ts"
    before = f"def go(order, io):\n if {spelt(allowed, 'order')}:\n  io.ship(order)"
    return (
        before,
        f"def _bad(o): return {spelt(refused, 'o')}\ndef go(x, io):\n if _bad(x):\n  return\n io.ship(x)",
    )


@given(conditions, st.booleans())
def test_an_inverted_and_extracted_guard_is_kept(findings, allowed, typescript):
    assert findings(*change(allowed, opposite(allowed), typescript)) == []


@given(conditions, conditions, st.booleans())
def test_a_guard_that_lets_more_through_is_found(findings, allowed, other, typescript):
    wider = ("or", allowed, other)
    assume(holds_for(allowed) and holds_for(wider) > holds_for(allowed))
    assume(all(field in spelt(allowed, "x") for field in FIELDS if field in spelt(other, "x")))
    assert "dropped-guard" in {rule for rule, _ in findings(*change(allowed, opposite(wider), typescript))}


def term_of(condition):
    if isinstance(condition, str):
        return Term("truthy", "", (Term("var", condition),))
    return {"not": negation, "and": both, "or": either}[condition[0]](*map(term_of, condition[1:]))


@given(conditions, conditions)
def test_the_logic_agrees_with_python(first, second):
    logic = Logic(lambda atom: atom)
    one, other = logic.of(term_of(first)), logic.of(term_of(second))
    assert (one == other) == (holds_for(first) == holds_for(second))
    assert (logic.both(one, other) == NEVER) == holds_for(first).isdisjoint(holds_for(second))
