"""Floats, Decimals and Fractions. A result is the exact one, rounded as its type rounds."""

from __future__ import annotations

import ast
import decimal
import functools
from collections.abc import Callable
from fractions import Fraction

from demur.proof.logic import rationals as q
from demur.proof.logic import terms as t
from demur.proof.logic.terms import Term
from demur.proof.semantics import values as v
from demur.proof.semantics.comparison import equal, is_nan, is_number, quantity, truth
from demur.proof.semantics.machine import Machine
from demur.proof.semantics.records import DECIMAL, FLOAT, FRACTION, NAN, SIGNALLING_NAN
from demur.proof.semantics.values import Known, Unsupported, Value

_FLOAT_LIMIT = 2**1024
#: Far below where a Decimal overflows, which is a number too long to give to a solver.
_DECIMAL_LIMIT = 10**1000
_EXACT: dict[type, Callable[[Term, Term], Term]] = {ast.Add: q.plus, ast.Sub: q.minus, ast.Mult: q.times}
_EXACT[ast.Div] = q.over
_HALF = q.ratio(Fraction(1, 2))


def finite(kind: str, exact: Term) -> Value:
    return v.listed(kind, [t.ZERO, exact])


def is_finite(value: Value) -> Term:
    return t.equal(quantity(value)[0], t.ZERO)


def _is_infinite(value: Value) -> Term:
    return t.conjoin(t.negate(is_finite(value)), t.negate(is_nan(value)))


def _is_positive(value: Value) -> Term:
    special, exact = quantity(value)
    return t.disjoin(t.less(0, special), q.less(q.ZERO, exact))


def _sign(is_positive: Term) -> Term:
    return t.ite(is_positive, t.ONE, -t.ONE)


def precedes(m: Machine, left: Value, right: Value, or_equal: bool) -> Term:
    """Python compares numbers of different types exactly."""
    (a, x), (b, y) = quantity(left), quantity(right)
    are_ordered = t.negate(t.disjoin(is_nan(left), is_nan(right)))
    if DECIMAL in (v.kind_of(left), v.kind_of(right)):
        m.require(are_ordered, decimal.InvalidOperation)
    within = t.conjoin(t.equal(a, b), q.at_most(x, y) if or_equal else q.less(x, y))
    return t.conjoin(are_ordered, t.disjoin(t.less(a, b), within))


def are_equal(m: Machine, left: Value, right: Value) -> Term:
    for side in (each for each in (left, right) if v.kind_of(each) is DECIMAL):
        m.require(t.less(quantity(side)[0], SIGNALLING_NAN), decimal.InvalidOperation)
    return t.conjoin(equal(left, right), t.negate(is_nan(left)))


def _nearest_float(m: Machine, exact: Term) -> Value:
    """As an int is converted, which fails where it would give infinity."""
    result = q.rounded(q.BINARY, exact)
    m.require(q.is_within(exact, _FLOAT_LIMIT - 2**970), OverflowError)
    return finite(FLOAT, result)


def as_float(m: Machine, value: Value = t.ZERO, /) -> Value:
    if (kind := v.kind_of(value := v.underlying(value))) is FLOAT:
        return value
    if not is_number(value):
        raise Unsupported(f"{kind} where a float is needed")
    special, exact = quantity(value)
    if kind is not DECIMAL:
        return _nearest_float(m, exact)
    m.require(t.less(special, SIGNALLING_NAN), ValueError)
    return _float(is_finite(value), exact, special)


def _float(are_finite: Term, exact: Term, otherwise: Term) -> Value:
    result = q.rounded(q.BINARY, exact)
    fits = q.is_within(result, _FLOAT_LIMIT)
    special = t.ite(are_finite, t.ite(fits, t.ZERO, _sign(q.less(q.ZERO, result))), otherwise)
    return v.listed(FLOAT, [special, t.ite(t.conjoin(are_finite, fits), result, q.ZERO)])


def arithmetic(m: Machine, op: ast.operator, left: Value, right: Value) -> Value:
    kinds = {kind for side in (left, right) if (kind := v.record_of(side))}
    exact = quantity(left)[1], quantity(right)[1]
    if kinds == {FLOAT} and isinstance(op, ast.Mod):
        return _remainder(m, as_float(m, left), as_float(m, right))
    divides_whole = isinstance(op, ast.FloorDiv | ast.Mod) and kinds == {DECIMAL}
    if len(kinds) > 1 or (type(op) not in _EXACT and kinds != {FRACTION} and not divides_whole):
        raise Unsupported(f"the operator {type(op).__name__} on {v.kind_of(left)} and {v.kind_of(right)}")
    if kinds == {FLOAT}:
        return _on_floats(m, op, as_float(m, left), as_float(m, right))
    if kinds == {DECIMAL}:
        return _on_decimals(m, op, left, right)
    if isinstance(op, ast.Div | ast.FloorDiv | ast.Mod):
        m.require(truth(right), ZeroDivisionError)
    if not kinds:
        return _nearest_float(m, q.over(*exact))
    if isinstance(op, ast.FloorDiv):
        return q.floor(q.over(*exact))
    if isinstance(op, ast.Mod):
        return finite(FRACTION, q.minus(exact[0], q.times(exact[1], q.exact(q.floor(q.over(*exact))))))
    if type(op) not in _EXACT:
        raise Unsupported(f"the operator {type(op).__name__} on a Fraction")
    return finite(FRACTION, _EXACT[type(op)](*exact))


def _on_floats(m: Machine, op: ast.operator, left: Value, right: Value) -> Value:
    if isinstance(op, ast.Sub):
        op, right = ast.Add(), negated(m, right)
    (a, x), (b, y) = quantity(left), quantity(right)
    same_sign = _sign(t.equal(_is_positive(left), _is_positive(right)))
    both_infinite = t.conjoin(_is_infinite(left), _is_infinite(right))
    if isinstance(op, ast.Add):
        is_invalid, infinite = t.conjoin(both_infinite, t.negate(t.equal(a, b))), t.ite(is_finite(left), b, a)
    elif isinstance(op, ast.Mult):
        is_invalid, infinite = t.negate(t.conjoin(truth(left), truth(right))), same_sign
    else:
        m.require(truth(right), ZeroDivisionError)
        is_invalid, infinite = both_infinite, t.ite(is_finite(left), t.ZERO, same_sign)
    special = t.ite(t.disjoin(is_nan(left), is_nan(right), is_invalid), t.number(NAN), infinite)
    are_finite = m.facts.simplify(t.conjoin(is_finite(left), is_finite(right)))
    return _float(are_finite, _EXACT[type(op)](x, y), special)


def _remainder(m: Machine, left: Value, right: Value) -> Value:
    """C's `fmod` is exact. Where the signs differ, Python adds the divisor to it, and that rounds."""
    m.require(truth(right), ZeroDivisionError)
    m.require(
        t.conjoin(is_finite(left), is_finite(right)), Unsupported("`%` on a float that may not be finite")
    )
    x, y = quantity(left)[1], quantity(right)[1]
    rest = q.minus(x, q.times(y, q.exact(q.floor(q.over(x, y)))))
    return finite(
        FLOAT, t.ite(t.equal(_is_positive(left), _is_positive(right)), rest, q.rounded(q.BINARY, rest))
    )


def power(m: Machine, base: Value, exponent: Term) -> Value:
    """The C library's, which need not round to nearest."""
    size = q.absolute(quantity(base)[1])
    limits = [
        t.conjoin(t.between(0, exponent, n + 1), q.at_most(size, q.ratio(2 ** (1000 // n))))
        for n in (4, 100, 1000)
    ]
    problem = Unsupported("a power of a float that may overflow, or whose exponent may be below 0")
    m.require(t.conjoin(is_finite(base), t.disjoin(*limits)), problem)
    return m.force(m.prelude("float_power", base, exponent))


def _require_finite(m: Machine, *values: Value) -> None:
    problem = Unsupported("arithmetic on a Decimal that may be infinite or NaN")
    m.require(t.conjoin(*map(is_finite, values)), problem)


def _decimal(m: Machine, exact: Term) -> Value:
    m.require(
        q.is_within(exact, _DECIMAL_LIMIT), Unsupported("a Decimal that may be large enough to overflow")
    )
    return finite(DECIMAL, q.rounded(q.DECIMAL, exact))


def _on_decimals(m: Machine, op: ast.operator, left: Value, right: Value) -> Value:
    _require_finite(m, left, right)
    x, y = quantity(left)[1], quantity(right)[1]
    if isinstance(op, ast.Div | ast.FloorDiv | ast.Mod) and not m.branch(truth(right)):
        is_infinite = not isinstance(op, ast.Mod) and m.branch(truth(left))
        raise v.Raised(decimal.DivisionByZero if is_infinite else decimal.InvalidOperation)
    if type(op) in _EXACT:
        return _decimal(m, _EXACT[type(op)](x, y))
    whole = _MODES[decimal.ROUND_DOWN](q.over(x, y))
    m.require(t.between(1 - 10**28, whole, 10**28), decimal.InvalidOperation)
    return _decimal(m, q.minus(x, q.times(y, q.exact(whole))) if isinstance(op, ast.Mod) else q.exact(whole))


def _scaled(m: Machine, value: Value, places: Value, /) -> Value:
    _require_finite(m, value)
    if not isinstance(count := _constant(places, int, "a number of digits"), int) or abs(count) > 100:
        raise Unsupported("scaling a Decimal this far")
    return _decimal(m, q.times(q.ratio(Fraction(10) ** count), quantity(value)[1]))


def _read(m: Machine, reader: str, text: Value, error: type[Exception]) -> Value:
    found = m.prelude(reader, text)
    m.require(truth(v.part(found, 0)), error)
    return v.part(found, 1)


def _to_float(m: Machine, value: Value = t.ZERO, /) -> Value:
    return _read(m, "float_of_text", value, ValueError) if v.kind_of(value) == "str" else as_float(m, value)


def _with_sign(m: Machine, value: Value, is_turned: Term) -> Value:
    special, exact = quantity(value)
    exact = t.ite(is_turned, q.negated(exact), exact)
    if (kind := v.kind_of(value)) is DECIMAL:
        _require_finite(m, value)
        return _decimal(m, exact)
    return v.listed(kind, [t.ite(t.conjoin(is_turned, t.negate(is_nan(value))), -special, special), exact])


def negated(m: Machine, value: Value) -> Value:
    return _with_sign(m, value, t.TRUE)


def positive(m: Machine, value: Value) -> Value:
    return _with_sign(m, value, t.FALSE)


def _absolute(m: Machine, value: Value, /) -> Value:
    return _with_sign(m, value, t.negate(_is_positive(value)))


def half_even(exact: Term) -> Term:
    up = q.floor(q.plus(exact, _HALF))
    is_tie = q.equal(q.exact(up), q.plus(exact, _HALF))
    return t.ite(t.conjoin(is_tie, t.equal(t.modulo(up, t.number(2)), t.ONE)), up - 1, up)


def _by_size(mode: Callable[[Term], Term]) -> Callable[[Term], Term]:
    return lambda exact: t.ite(q.at_most(q.ZERO, exact), mode(exact), -mode(q.negated(exact)))


#: The integer that each mode makes of a quantity.
_MODES: dict[str, Callable[[Term], Term]] = {
    decimal.ROUND_FLOOR: q.floor,
    decimal.ROUND_CEILING: q.ceiling,
    decimal.ROUND_DOWN: _by_size(q.floor),
    decimal.ROUND_UP: _by_size(q.ceiling),
    decimal.ROUND_HALF_UP: _by_size(lambda exact: q.floor(q.plus(exact, _HALF))),
    decimal.ROUND_HALF_DOWN: _by_size(lambda exact: q.ceiling(q.minus(exact, _HALF))),
    decimal.ROUND_HALF_EVEN: half_even,
}


def _whole(mode: str, m: Machine, value: Value, /) -> Term:
    m.require(t.negate(is_nan(value)), ValueError)
    m.require(is_finite(value), OverflowError)
    return _MODES[mode](quantity(value)[1])


def _constant(value: Value, kind: type, what: str) -> object:
    try:
        if type(found := v.lower(value)) is kind and (
            kind is not decimal.Decimal or isinstance(value, Known)
        ):
            return found
    except v.NotConcrete:
        pass
    raise Unsupported(f"{what} that is not a constant {kind.__name__}")


def _to_places(m: Machine, value: Value, places: object, mode: object = decimal.ROUND_HALF_EVEN) -> Value:
    if not isinstance(places, int) or abs(places) > 22 or not isinstance(mode, str) or mode not in _MODES:
        raise Unsupported("rounding in this way")
    (special, exact), kind, scale = quantity(value), v.kind_of(value), Fraction(10) ** places
    steps = _MODES[mode](q.times(q.ratio(scale), exact))
    result = q.over(q.exact(steps), q.ratio(scale))
    if kind is DECIMAL:
        _require_finite(m, value)
        m.require(t.between(1 - 10**28, steps, 10**28), decimal.InvalidOperation)
    if kind is FLOAT and places < 0:
        raise Unsupported("rounding a float to tens")
    return v.listed(kind, [special, q.rounded(q.BINARY, result) if kind is FLOAT else result])


def _round(m: Machine, value: Value, /, ndigits: Value = v.NONE) -> Value:
    if ndigits is v.NONE:
        return _whole(decimal.ROUND_HALF_EVEN, m, value)
    return _to_places(m, value, _constant(ndigits, int, "a number of digits"))


def _mode(rounding: Value) -> object:
    return decimal.ROUND_HALF_EVEN if rounding is v.NONE else _constant(rounding, str, "a way of rounding")


def _quantize(m: Machine, value: Value, /, exp: Value, rounding: Value = v.NONE) -> Value:
    step = _constant(exp, decimal.Decimal, "an exponent")
    exponent = step.as_tuple().exponent if isinstance(step, decimal.Decimal) else None
    return _to_places(m, value, -exponent if isinstance(exponent, int) else None, _mode(rounding))


def _to_integral(m: Machine, value: Value, /, rounding: Value = v.NONE) -> Value:
    _require_finite(m, value)
    if (mode := str(_mode(rounding))) not in _MODES:
        raise Unsupported("rounding in this way")
    return finite(DECIMAL, q.exact(_MODES[mode](quantity(value)[1])))


def _as_decimal(m: Machine, value: Value = t.ZERO, /) -> Value:
    if v.kind_of(value) == "str":
        return _read(m, "decimal_of_text", value, decimal.InvalidOperation)
    if not is_number(value) or v.kind_of(value) is FRACTION:
        raise Unsupported(f"Decimal() of a {v.kind_of(value)} that is not a constant")
    return v.listed(DECIMAL, quantity(value))


def _as_fraction(m: Machine, value: Value = t.ZERO, divisor: Value | None = None, /) -> Value:
    if divisor is not None:
        return arithmetic(m, ast.Div(), finite(FRACTION, q.exact(m.integer(value))), m.integer(divisor))
    if not is_number(value):
        raise Unsupported(f"Fraction() of a {v.kind_of(value)} that is not a constant")
    _whole(decimal.ROUND_FLOOR, m, value)
    return finite(FRACTION, quantity(value)[1])


def _square_root(m: Machine, value: Value, /) -> Value:
    value = as_float(m, value)
    m.require(t.negate(precedes(m, value, t.ZERO, False)), ValueError)
    return m.force(m.prelude("square_root", value)) if m.branch(is_finite(value)) else value


def _is_close(
    m: Machine,
    a: Value,
    b: Value,
    /,
    *,
    rel_tol: Value = v.lift(1e-9),  # noqa: B008
    abs_tol: Value = v.lift(0.0),  # noqa: B008
) -> Value:
    return truth(m.prelude("is_close", *[as_float(m, each) for each in (a, b, rel_tol, abs_tol)]))


def _of_float(test: Callable[[Value], Term]) -> Callable[..., Value]:
    return lambda m, value, /: test(as_float(m, value))


def _is_integer(m: Machine, value: Value, /) -> Term:
    exact = quantity(value)[1]
    return t.conjoin(is_finite(value), q.equal(q.exact(q.floor(exact)), exact))


#: For a first argument that is one of these numbers. Other builtins take them as any other value.
OF_NUMBERS: dict[str, Callable[..., Value]] = {
    "abs": _absolute,
    "round": _round,
    "int": functools.partial(_whole, decimal.ROUND_DOWN),
    "math.trunc": functools.partial(_whole, decimal.ROUND_DOWN),
    "math.floor": functools.partial(_whole, decimal.ROUND_FLOOR),
    "math.ceil": functools.partial(_whole, decimal.ROUND_CEILING),
}
FUNCTIONS: dict[str, Callable[..., Value]] = {
    "float": _to_float,
    "decimal.Decimal": _as_decimal,
    "fractions.Fraction": _as_fraction,
    "math.fabs": lambda m, value, /: _absolute(m, as_float(m, value)),
    "math.isclose": _is_close,
    "math.isfinite": _of_float(is_finite),
    "math.isinf": _of_float(_is_infinite),
    "math.isnan": _of_float(is_nan),
    "math.sqrt": _square_root,
}
METHODS: dict[str, dict[str, Callable[..., Value]]] = {
    FLOAT: {"is_integer": _is_integer},
    DECIMAL: {
        "is_finite": lambda m, value, /: is_finite(value),
        "is_infinite": lambda m, value, /: _is_infinite(value),
        "is_nan": lambda m, value, /: is_nan(value),
        "is_zero": lambda m, value, /: t.negate(truth(value)),
        "quantize": _quantize,
        "scaleb": _scaled,
        "to_integral_value": _to_integral,
    },
}
