"""Truth, equality and membership. None of them can raise, so each is just a formula."""

from __future__ import annotations

from collections.abc import Callable

from demur.proof.logic import terms as t
from demur.proof.logic.terms import Term
from demur.proof.semantics import values as v
from demur.proof.semantics.values import Box, Const, Either, Seq, Unsupported, Value


def on_each_side(value: Value, formula: Callable[[Value], Term]) -> Term:
    if isinstance(value, Either):
        return t.ite(
            value.condition, on_each_side(value.then, formula), on_each_side(value.otherwise, formula)
        )
    return formula(value)


def as_int(term: Term) -> Term:
    return t.ite(term, t.ONE, t.ZERO) if term.sort == t.BOOL else term


def truth(value: Value) -> Term:
    match value:
        case Term():
            return value if value.sort == t.BOOL else t.negate(t.equal(value, t.ZERO))
        case Seq():
            return t.less(0, t.unclamped(value.length))
        case Box():
            return truth(value.content)
        case Either():
            return on_each_side(value, truth)
        case Const():
            return t.constant(bool(value.value))
    return t.TRUE


def equal(left: Value, right: Value) -> Term:
    if isinstance(left, Either):
        return on_each_side(left, lambda side: equal(side, right))
    if isinstance(right, Either):
        return on_each_side(right, lambda side: equal(left, side))
    if isinstance(left, Term) and isinstance(right, Term):
        return t.equal(left, right) if left.sort == right.sort else t.equal(as_int(left), as_int(right))
    if left is v.NOTHING or right is v.NOTHING:
        return t.FALSE
    kinds = v.kind_of(left), v.kind_of(right)
    if "object" in kinds:
        raise Unsupported("comparing such objects")
    if "float" in kinds:
        return _equal_to_float(*((left, right) if kinds[1] == "float" else (right, left)))
    if kinds[0] != kinds[1]:
        return t.FALSE
    this, other = (side.content if isinstance(side, Box) else side for side in (left, right))
    return _equal_sequences(this, other) if isinstance(this, Seq) and isinstance(other, Seq) else t.TRUE


def _equal_to_float(value: Value, number: Value) -> Term:
    assert isinstance(number, Const)
    if isinstance(value, Term) and number.value.is_integer():
        return t.equal(as_int(value), t.number(int(number.value)))
    return t.constant(isinstance(value, Const) and value.value == number.value)


def _equal_sequences(left: Seq, right: Seq) -> Term:
    if left.kind in ("set", "dict"):
        return t.conjoin(is_subset(left, right), is_subset(right, left))
    if (as_long := t.equal(left.length, right.length)) is t.FALSE:
        return t.FALSE
    if left.items is None and right.items is not None:
        left, right = right, left
    if left.items is not None:
        return t.conjoin(as_long, *[equal(x, right.at(t.number(n))) for n, x in enumerate(left.items)])
    return t.conjoin(as_long, t.every(t.ZERO, left.length, lambda k: equal(left.at(k), right.at(k))))


def is_member(element: Value, seq: Seq) -> Term:
    return t.negate(v.over(seq, lambda item: t.negate(equal(item, element))))


def is_subset(left: Seq, right: Seq) -> Term:
    return v.over(left, lambda item: is_member(item, right))


def are_distinct(seq: Seq) -> Term:
    return t.every(
        t.ZERO,
        seq.length,
        lambda i: t.every(t.ZERO, i, lambda j: t.negate(equal(seq.at(i), seq.at(j)))),
    )


def require_hashable(value: Value) -> None:
    if next(v.boxes_in(value), None):
        raise Unsupported("a list, set or dict as a key, which raises TypeError")
