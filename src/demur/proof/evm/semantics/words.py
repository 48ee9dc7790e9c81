"""The instructions that turn words into a word. The first argument is the top of the stack."""

from __future__ import annotations

from collections.abc import Callable

from demur.proof.evm.symbolic import terms
from demur.proof.evm.symbolic.paths import WORD
from demur.proof.evm.symbolic.stops import Unsupported
from demur.proof.evm.symbolic.terms import Term, Value, bits, choose

_LARGEST_EXPONENT = 8


def wrapped(x: Value) -> Value:
    return bits(x, 0, 256)


def signed(x: Value, width: int = 256) -> Value:
    """The lowest `width` bits, in two's complement."""
    if isinstance(x, Term) and x.op == "bits" and x.args[1] == 0 and x.args[2] >= width:
        inner: Term = x.args[0]
        if -(1 << width - 1) <= inner.low and inner.high < 1 << width - 1:
            return inner
    return bits(x, 0, width) - bits(x, width - 1, 1) * (1 << width)


def _negated_if(truth: Value, x: Value) -> Value:
    return choose(truth, wrapped(-x), x)


def _sign(x: Value) -> Value:
    return bits(x, 255, 1)


def _size(x: Value) -> Value:
    return _negated_if(_sign(x), x)


def _by_case(index: Value, cases: int, case: Callable[[int], Value], otherwise: Value) -> Value:
    if isinstance(index, int):
        return case(index) if index < cases else otherwise
    for each in range(cases):
        otherwise = choose(terms.equal(index, each), case(each), otherwise)
    return otherwise


def _shifted_with_sign(by: Value, x: Value) -> Value:
    return choose(_sign(x), WORD - terms.shifted_right(WORD - x, by), terms.shifted_right(x, by))


def _power(base: Value, exponent: Value) -> Value:
    if isinstance(base, int):
        if isinstance(exponent, int):
            return pow(base, exponent, 2**256)
        if base < 2:
            return terms.either(base, terms.is_zero(exponent))
        if base.bit_count() == 1:
            shift = wrapped(exponent * (base.bit_length() - 1))
            return choose(terms.less(exponent, 256), terms.shifted_left(1, shift), 0)
        if exponent.high < 256:
            return _by_case(exponent, exponent.high + 1, lambda each: pow(base, each, 2**256), 0)
    elif isinstance(exponent, int) and exponent <= _LARGEST_EXPONENT:
        return wrapped(base * _power(base, exponent - 1)) if exponent else 1
    raise Unsupported("EXP with an unknown exponent, or a large power of an unknown base")


OPERATIONS: dict[str, Callable[..., Value]] = {
    "ADD": lambda x, y: wrapped(x + y),
    "MUL": lambda x, y: wrapped(x * y),
    "SUB": lambda x, y: wrapped(x - y),
    "DIV": terms.quotient,
    "SDIV": lambda x, y: _negated_if(terms.differing(_sign(x), _sign(y)), terms.quotient(_size(x), _size(y))),
    "MOD": terms.remainder,
    "SMOD": lambda x, y: _negated_if(_sign(x), terms.remainder(_size(x), _size(y))),
    "ADDMOD": lambda x, y, modulus: terms.remainder(x + y, modulus),
    "MULMOD": lambda x, y, modulus: terms.remainder(x * y, modulus),
    "EXP": _power,
    "SIGNEXTEND": lambda last, x: _by_case(last, 31, lambda each: wrapped(signed(x, 8 * each + 8)), x),
    "LT": terms.less,
    "GT": lambda x, y: terms.less(y, x),
    "SLT": lambda x, y: terms.less(signed(x), signed(y)),
    "SGT": lambda x, y: terms.less(signed(y), signed(x)),
    "ISZERO": terms.is_zero,
    "AND": terms.both,
    "OR": terms.either,
    "XOR": terms.differing,
    "NOT": lambda x: WORD - x,
    "BYTE": lambda index, x: _by_case(index, 32, lambda each: bits(x, 248 - 8 * each, 8), 0),
    "SHL": lambda by, x: terms.shifted_left(x, by),
    "SHR": lambda by, x: terms.shifted_right(x, by),
    "SAR": _shifted_with_sign,
}
