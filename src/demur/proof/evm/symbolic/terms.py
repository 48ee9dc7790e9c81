"""Mathematical integers that may be unknown. A known one is a plain `int`, and truth is 1 or 0.

Every constructor is exact, and simplifies what it can. Sums are kept in one normal form and each term knows
its range, so most questions about offsets and lengths never reach a solver. Only a sum can be negative.
"""

from __future__ import annotations

import weakref
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeAlias

Value: TypeAlias = "int | Term"
Parts: TypeAlias = "tuple[tuple[Term, int], ...]"
_remembered = lru_cache(maxsize=2**16)


class Term:
    """Terms of the same shape are one object, so `==` compares shapes and `equal` compares values."""

    __slots__ = ("__weakref__", "args", "high", "low", "op", "rank")

    def __init__(self, op: str, args: tuple[Any, ...], low: int, high: int) -> None:
        self.op, self.args, self.low, self.high = op, args, low, high
        #: Orders the parts of a sum in the same way in every run.
        self.rank: int = _rank((op, args))

    def __bool__(self) -> bool:
        raise TypeError("an unknown value has no truth of its own: ask the path")

    def __add__(self, other: Value) -> Value:
        return _combine(self, other, 1)

    __radd__ = __add__

    def __sub__(self, other: Value) -> Value:
        return _combine(self, other, -1)

    def __rsub__(self, other: Value) -> Value:
        return _combine(other, self, -1)

    def __neg__(self) -> Value:
        return _combine(0, self, -1)

    def __mul__(self, other: Value) -> Value:
        return _combine(0, self, other) if isinstance(other, int) else _product(self, other)

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return str(self.args[0]) if self.op == "variable" else f"{self.op}{self.args}"

    def children(self) -> Iterable[Term]:
        if self.op == "sum":
            return [part for part, _ in self.args[1]]
        return [arg for arg in self.args if isinstance(arg, Term)]


_TERMS: weakref.WeakValueDictionary[tuple[str, tuple[Any, ...]], Term] = weakref.WeakValueDictionary()


def _rank(item: object) -> int:
    if isinstance(item, Term):
        return item.rank
    if isinstance(item, tuple):
        return hash(tuple(map(_rank, item)))
    return zlib.crc32(item.encode()) if isinstance(item, str) else hash(item)


def make(op: str, args: tuple[Any, ...], least: int, most: int) -> Value:
    if least == most:
        return least
    term = _TERMS.get((op, args))
    if term is None:
        term = _TERMS[op, args] = Term(op, args, least, most)
    return term


def low(x: Value) -> int:
    return x if isinstance(x, int) else x.low


def high(x: Value) -> int:
    return x if isinstance(x, int) else x.high


def is_truth(x: Value) -> bool:
    return low(x) >= 0 and high(x) <= 1


def variable(name: str, most: int) -> Value:
    """Any integer from 0 to `most`."""
    return make("variable", (name, most), 0, most)


def entry(table: str, index: Value, most: int) -> Value:
    """What an unknown table holds at an index."""
    return make("entry", (table, index, most), 0, most)


def subterms(roots: Iterable[Value]) -> Iterator[Term]:
    """Each once. The input of a hash of unknown length is not entered."""
    stack = [root for root in roots if isinstance(root, Term)]
    seen = set()
    while stack:
        if (term := stack.pop()) not in seen:
            seen.add(term)
            yield term
            if term.op != "long hash":
                stack.extend(term.children())


# Sums and products


def linear(x: Value) -> tuple[int, Parts]:
    """The constant, and each other part with its factor."""
    if isinstance(x, int):
        return x, ()
    return (x.args[0], x.args[1]) if x.op == "sum" else (0, ((x, 1),))


def total(constant: int, parts: Iterable[tuple[Value, int]]) -> Value:
    factors: dict[Term, int] = {}
    for value, factor in parts:
        inner_constant, inner_parts = linear(value)
        constant += inner_constant * factor
        for part, inner_factor in inner_parts:
            factors[part] = factors.get(part, 0) + inner_factor * factor
    kept = tuple(sorted((pair for pair in factors.items() if pair[1]), key=lambda pair: pair[0].rank))
    if len(kept) == 1 and constant == 0 and kept[0][1] == 1:
        return kept[0][0]
    least = constant + sum(factor * (part.low if factor > 0 else part.high) for part, factor in kept)
    most = constant + sum(factor * (part.high if factor > 0 else part.low) for part, factor in kept)
    return make("sum", (int(constant), kept), int(least), int(most))


@_remembered
def _combine(x: Value, y: Value, factor: int) -> Value:
    return total(0, ((x, 1), (y, factor)))


def _product(x: Term, y: Term) -> Value:
    if x.low < 0 or y.low < 0:
        signed, other = (x, y) if x.low < 0 else (y, x)
        constant, parts = linear(signed)
        return total(0, [(other, constant), *((part * other, factor) for part, factor in parts)])
    if is_truth(x) or is_truth(y):
        return choose(x, y, 0) if is_truth(x) else choose(y, x, 0)
    return make("product", _ordered(x, y), x.low * y.low, x.high * y.high)


def _ordered(x: Value, y: Value) -> tuple[Value, Value]:
    return (x, y) if _rank(x) <= _rank(y) else (y, x)


def quotient(x: Value, y: Value) -> Value:
    """Of two values that cannot be negative. Division by zero gives zero."""
    assert low(x) >= 0 and low(y) >= 0
    if isinstance(y, int):
        if isinstance(x, int) or y == 0:
            return low(x) // y if y else 0
        if y.bit_count() == 1:
            return bits(x, y.bit_length() - 1, x.high.bit_length())
    return make("quotient", (x, y), 0, high(x) // max(low(y), 1))


def remainder(x: Value, y: Value) -> Value:
    """Of two values that cannot be negative. Division by zero gives zero."""
    assert low(x) >= 0 and low(y) >= 0
    if isinstance(y, int):
        if isinstance(x, int) or y == 0:
            return low(x) % y if y else 0
        if y.bit_count() == 1:
            return bits(x, 0, y.bit_length() - 1)
    return make("remainder", (x, y), 0, min(high(x), high(y) - 1))


# Bits


def bits(x: Value, start: int, count: int) -> Value:
    """`(x >> start) % 2**count`."""
    if count <= 0:
        return 0
    return (x >> start) & ((1 << count) - 1) if isinstance(x, int) else _bits(x, start, count)


@_remembered
def _bits(x: Term, start: int, count: int) -> Value:
    if x.low >> start == x.high >> start:
        return bits(x.low, start, count)
    if start == 0 and x.low >> count == x.high >> count:
        return x - (x.low >> count << count)
    if x.low >= 0:
        count = min(count, x.high.bit_length() - start)
    if x.op == "bits":
        inner, inner_start, inner_count = x.args
        return bits(inner, inner_start + start, min(count, inner_count - start))
    if x.op == "sum":
        if packed := fields(x):
            return total(0, (_overlap(part, at, start, count) for part, at in packed))
        if (reduced := _congruent(x, start + count)) is not x:
            return bits(reduced, start, count)
    most = (1 << count) - 1
    return make("bits", (x, start, count), 0, min(most, x.high >> start) if x.low >= 0 else most)


def _overlap(part: Value, at: int, start: int, count: int) -> tuple[Value, int]:
    first = max(at, start)
    return bits(part, first - at, start + count - first), 1 << (first - start)


def fields(x: Term) -> list[tuple[Value, int]]:
    """The parts of a sum with their positions, if no two of them share a bit."""
    constant, parts = linear(x)
    found: list[tuple[Value, int]] = [(constant, 0)]
    taken = constant
    for part, factor in parts:
        mask = ((1 << part.high.bit_length()) - 1) * factor
        if constant < 0 or factor < 0 or factor.bit_count() != 1 or taken & mask:
            return []
        taken |= mask
        found.append((part, factor.bit_length() - 1))
    return found


def _congruent(x: Term, width: int) -> Value:
    """A simpler sum with the same lowest `width` bits."""

    def nearest_zero(number: int) -> int:
        number &= (1 << width) - 1
        return number - (1 << width) if number > 1 << (width - 1) else number

    def unwrapped(part: Term) -> Value:
        is_wrapped = part.op == "bits" and part.args[1] == 0 and part.args[2] >= width
        return part.args[0] if is_wrapped else part

    constant, parts = linear(x)
    return total(nearest_zero(constant), ((unwrapped(part), nearest_zero(factor)) for part, factor in parts))


def _possible_ones(x: Value) -> int:
    if isinstance(x, int):
        return x
    packed = fields(x) or [(x, 0)]
    return sum((p if isinstance(p, int) else (1 << p.high.bit_length()) - 1) << at for p, at in packed)


@_remembered
def _masked(x: Term, mask: int) -> Value:
    everything = (1 << x.high.bit_length()) - 1
    mask &= everything
    if x.low >= 31 and x.high < 2**128 and mask == everything & ~31:
        return x - bits(x, 0, 5)  # a size rounded to whole words stays comparable with the size
    kept = []
    while mask:
        start = (mask & -mask).bit_length() - 1
        count = (~(mask >> start) & ((mask >> start) + 1)).bit_length() - 1
        kept.append((bits(x, start, count), 1 << start))
        mask = mask >> (start + count) << (start + count)
    return total(0, kept)


def natural(x: Value) -> Value:
    """For a value that is known not to be negative, a term whose range says so."""
    return x if low(x) >= 0 else bits(x, 0, max(high(x), 0).bit_length())


def both(x: Value, y: Value) -> Value:
    """Bitwise and, of values that cannot be negative."""
    if isinstance(x, int):
        return x & y if isinstance(y, int) else _masked(y, x)
    if isinstance(y, int):
        return _masked(x, y)
    return x if x is y else make("and", _ordered(x, y), 0, min(x.high, y.high))


def either(x: Value, y: Value) -> Value:
    """Bitwise or, of values that cannot be negative."""
    if isinstance(x, int) and isinstance(y, int):
        return x | y
    ones_x, ones_y = _possible_ones(x), _possible_ones(y)
    if not ones_x & ones_y:
        return x + y
    if isinstance(x, int):
        return both(y, ones_y & ~x) + x
    if isinstance(y, int):
        return both(x, ones_x & ~y) + y
    return x if x is y else make("or", _ordered(x, y), 0, ones_x | ones_y)


def differing(x: Value, y: Value) -> Value:
    """Bitwise exclusive or, of values that cannot be negative."""
    if isinstance(x, int) and isinstance(y, int):
        return x ^ y
    ones_x, ones_y = _possible_ones(x), _possible_ones(y)
    if not ones_x & ones_y:
        return x + y
    if is_truth(x) and is_truth(y):
        return 1 - equal(x, y)
    return 0 if x is y else make("xor", _ordered(x, y), 0, ones_x | ones_y)


def shifted_left(x: Value, by: Value) -> Value:
    """Within a word."""
    if isinstance(by, int):
        return bits(x, 0, 256 - by) * (1 << by) if by < 256 else 0
    return make("shl", (x, by), 0, 2**256 - 1)


def shifted_right(x: Value, by: Value) -> Value:
    """Of a word."""
    if isinstance(by, int):
        return bits(x, by, 256 - by)
    return make("shr", (x, by), 0, high(x))


# Truth


def is_zero(x: Value) -> Value:
    return int(x == 0) if isinstance(x, int) else _is_zero(x)


@_remembered
def _is_zero(x: Term) -> Value:
    if x.low > 0 or x.high < 0:
        return 0
    if is_truth(x):
        return 1 - x
    if x.op == "xor":
        return equal(*x.args)
    if x.op == "or":
        return both(is_zero(x.args[0]), is_zero(x.args[1]))
    if x.op == "bits" and x.args[1] == 0 and max(-x.args[0].low, x.args[0].high) < 1 << x.args[2]:
        return is_zero(x.args[0])
    constant, parts = linear(x)
    part, factor = parts[0]
    if len(parts) == 1 and is_truth(part):
        return choose(part, int(constant + factor == 0), int(constant == 0))
    if len(parts) == 1 and factor != 1:
        return 0 if constant % factor else is_zero(part + constant // factor)
    return make("zero", (x if factor > 0 else -x,), 0, 1)


def is_negative(x: Value) -> Value:
    if low(x) >= 0 or high(x) < 0:
        return int(high(x) < 0)
    constant, parts = linear(x)
    part, factor = parts[0]
    if len(parts) == 1 and is_truth(part):
        return choose(part, int(constant + factor < 0), int(constant < 0))
    return make("negative", (x,), 0, 1) if factor > 0 else 1 - is_negative(-1 - x)


def equal(x: Value, y: Value) -> Value:
    return is_zero(x - y)


def less(x: Value, y: Value) -> Value:
    return is_negative(x - y)


def nonzero(x: Value) -> Value:
    return 1 - is_zero(x)


def every(truths: Iterable[Value]) -> Value:
    kept: list[Value] = []
    for truth in truths:
        if truth == 0:
            return 0
        if truth != 1:
            kept.append(truth)
    while len(kept) > 1:  # in pairs, to keep the term shallow
        kept = [both(*kept[i : i + 2]) if i + 1 < len(kept) else kept[i] for i in range(0, len(kept), 2)]
    return kept[0] if kept else 1


def some(truths: Iterable[Value]) -> Value:
    return 1 - every(1 - truth for truth in truths)


def choose(truth: Value, x: Value, y: Value) -> Value:
    if isinstance(truth, int):
        return x if truth else y
    if x == y:
        return x
    if isinstance(x, int) and isinstance(y, int):
        return truth * (x - y) + y
    least = min(low(x), low(y))
    if least < 0:
        return choose(truth, x - least, y - least) + least
    return make("choice", (truth, x, y), least, max(high(x), high(y)))


def smaller(x: Value, y: Value) -> Value:
    return choose(less(y, x), y, x)
