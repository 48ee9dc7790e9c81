"""What a claim computes with. Integers are Python's: they have no limit, and never wrap."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from demur.proof.evm.claims.source import LONGEST_BYTES, Parameter, has_array
from demur.proof.evm.program import abi
from demur.proof.evm.semantics.world import Log, same_log
from demur.proof.evm.symbolic import terms
from demur.proof.evm.symbolic.data import Data
from demur.proof.evm.symbolic.paths import Path
from demur.proof.evm.symbolic.stops import Unsupported
from demur.proof.evm.symbolic.terms import Term, Value

Thing: TypeAlias = "Value | Data | str | Log | Object | list[Thing] | None"
_MOST_BITS = 4096
MOST_ITEMS = 10_000


class Mistake(Exception):
    """The claim makes no sense, whatever the contract does: a wrong name or a wrong type."""


class Failure(Exception):
    """The claim is false on this path: an assertion fails, or Python would raise."""


class Text(Data):
    """The bytes of a string. As a reason for reverting they are a message, and not the data itself."""


class Object:
    """A claim reaches an object through these methods only, never through Python's own attributes."""

    kind = "this"

    def attribute(self, name: str) -> Thing:
        raise Mistake(f"{self.kind} has no `{name}`")

    def item(self, key: Thing) -> Thing:
        raise Mistake(f"{self.kind} cannot be indexed")

    def call(self, arguments: Sequence[Thing], keywords: Mapping[str, Thing]) -> Thing:
        raise Mistake(f"{self.kind} cannot be called")

    def length(self) -> Value:
        raise Mistake(f"{self.kind} has no length")

    def plain(self) -> Thing:
        """The number or the bytes that it stands for, if any."""
        return self


@dataclass
class Function(Object):
    name: str
    body: Callable[..., Thing]
    #: None for any number.
    count: int | None = 1
    kind = "a function"

    def call(self, arguments: Sequence[Thing], keywords: Mapping[str, Thing]) -> Thing:
        if keywords or self.count not in (None, len(arguments)):
            how_many = "only" if self.count is None else f"exactly {self.count}"
            raise Mistake(f"`{self.name}` takes {how_many} positional arguments")
        return self.body(*arguments)


def plain(thing: Thing) -> Thing:
    if isinstance(thing, str):
        return as_text(Data.of(thing.encode(errors="surrogatepass")))
    return thing.plain() if isinstance(thing, Object) else thing


def as_text(content: Data, is_text: bool = True) -> Data:
    return Text(content.size, content.patches) if is_text else content


def kind_of(thing: Thing) -> str:
    kinds = {int: "a number", Term: "a number", Data: "bytes", list: "a list", Log: "a log"}
    kinds |= {str: "a string", Text: "a string"}
    return thing.kind if isinstance(thing, Object) else kinds.get(type(thing), "None")


def number(thing: Thing) -> Value:
    if isinstance(value := plain(thing), int | Term):
        return value
    raise Mistake(f"a number is needed here, not {kind_of(thing)}")


def data(thing: Thing) -> Data:
    if isinstance(value := plain(thing), Data):
        return value
    raise Mistake(f"bytes are needed here, not {kind_of(thing)}")


def items(thing: Thing) -> list[Thing]:
    if isinstance(thing, list):
        return thing
    raise Mistake(f"a list is needed here, not {kind_of(thing)}")


def length(thing: Thing) -> Value:
    if isinstance(thing, Object):
        return thing.length()
    return len(thing) if isinstance(thing, list) else data(thing).size


def truth(thing: Thing) -> Value:
    value = plain(thing)
    if isinstance(value, Object | Log):  # `assert call.reverted_with` must not pass for want of brackets
        raise Mistake(f"{kind_of(value)} is neither true nor false")
    if value is None:
        return 0
    return terms.nonzero(length(value) if isinstance(value, list | Data) else number(value))


def equal(path: Path, first: Thing, second: Thing) -> Value:
    match plain(first), plain(second):
        case (int() | Term()) as x, (int() | Term()) as y:
            return path.hashes.equal(x, y)
        case Data() as x, Data() as y:
            return path.same_bytes(x, y)
        case Log() as x, Log() as y:
            return same_log(path, x, y)
        case list(xs), list(ys):
            return (
                terms.every(equal(path, *pair) for pair in zip(xs, ys, strict=True))
                if len(xs) == len(ys)
                else 0
            )
        case (None, other) | (other, None):
            return int(other is None)
    raise Mistake(f"{kind_of(plain(first))} can never equal {kind_of(plain(second))}")


def compare(path: Path, op: ast.cmpop, x: Thing, y: Thing) -> Value:
    match op:
        case ast.Eq() | ast.NotEq():
            holds = equal(path, x, y)
        case ast.Is() | ast.IsNot() if x is None or y is None:
            holds = int(x is y)
        case ast.In() | ast.NotIn():
            holds = terms.some(equal(path, x, each) for each in items(y))
        case ast.Lt() | ast.GtE():
            holds = terms.less(number(x), number(y))
        case ast.Gt() | ast.LtE():
            holds = terms.less(number(y), number(x))
        case _:
            raise Unsupported("`is` with anything but None")
    return 1 - holds if isinstance(op, ast.NotEq | ast.IsNot | ast.NotIn | ast.GtE | ast.LtE) else holds


def arithmetic(path: Path, op: ast.operator, first: Thing, second: Thing) -> Thing:
    x, y = plain(first), plain(second)
    if isinstance(op, ast.Add) and isinstance(x, list | Data):
        if isinstance(first, str) and isinstance(second, str) and len(first + second) <= MOST_ITEMS:
            return first + second
        joined = [*x, *items(y)] if isinstance(x, list) else Data.joined([x, data(y)])
        if len(joined if isinstance(joined, list) else joined.patches) > MOST_ITEMS:
            raise Unsupported(f"joining more than {MOST_ITEMS:,} items")
        return joined if isinstance(joined, list) else as_text(joined, isinstance(x, Text))
    result = _calculate(path, op, number(x), number(y))
    if max(-terms.low(result), terms.high(result)).bit_length() > _MOST_BITS:
        raise Unsupported(f"a number of more than {_MOST_BITS} bits")
    return result


_RING = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
_BITWISE = {ast.BitAnd: terms.both, ast.BitOr: terms.either, ast.BitXor: terms.differing}


def _calculate(path: Path, op: ast.operator, x: Value, y: Value) -> Value:
    if type(op) in _RING:
        return number(_RING[type(op)](x, y))
    if isinstance(op, ast.FloorDiv | ast.Mod):
        return _divide(path, x, y)[isinstance(op, ast.Mod)]
    if type(op) in _BITWISE:
        if isinstance(x, int) and isinstance(y, int):
            return _BITWISE[type(op)](x, y)
        width = max(abs(edge).bit_length() for edge in (*_range(x), *_range(y))) + 1
        result = _BITWISE[type(op)](terms.bits(x, 0, width), terms.bits(y, 0, width))
        return result - terms.bits(result, width - 1, 1) * (1 << width)
    if not isinstance(op, ast.Pow | ast.LShift | ast.RShift):
        raise Unsupported("`/` and `@`: write `//` to divide")
    count = path.settle(y, "an exponent or a shift")
    if not 0 <= count <= _MOST_BITS or (isinstance(op, ast.Pow) and isinstance(x, Term) and count > 8):
        raise Unsupported(f"an exponent or a shift of {count}")
    if isinstance(op, ast.Pow):
        return number(x**count) if isinstance(x, int) else _power(x, count)
    return x * (1 << count) if isinstance(op, ast.LShift) else _divide(path, x, 1 << count)[0]


def _range(x: Value) -> tuple[int, int]:
    return terms.low(x), terms.high(x)


def _power(x: Term, count: int) -> Value:
    return x * _power(x, count - 1) if count else 1


def _divide(path: Path, x: Value, y: Value) -> tuple[Value, Value]:
    """As `divmod`."""
    if not path.decide(y):
        raise Failure("it divides by zero")
    sign = -1 if path.decide(terms.is_negative(y)) else 1
    x, y = x * sign, terms.natural(y * sign)
    if path.decide(terms.is_negative(x)):
        above = terms.natural(-1 - x)
        return -1 - terms.quotient(above, y), (y - 1 - terms.remainder(above, y)) * sign
    return terms.quotient(terms.natural(x), y), terms.remainder(terms.natural(x), y) * sign


def fitted(path: Path, of: abi.Type, thing: Thing) -> abi.Argument:
    """The value, once it is seen to be one of this type."""
    if of.bits:
        value, (least, most) = number(thing), of.limits
        if path.decide(terms.either(terms.less(value, least), terms.less(most, value))):
            raise Failure(f"a value does not fit {of.name}")
        return value
    if of.kind == "other":
        raise Unsupported(f"the ABI type {of.name}")
    if not of.parts and of.kind != "tuple":
        return data(thing)
    given = items(thing)
    parts = of.members(len(given))
    if len(parts) != len(given) or of.length not in (None, len(given)):
        raise Mistake(f"{of.name} takes {of.length or len(parts)} values, not {len(given)}")
    return [fitted(path, part, each) for part, each in zip(parts, given, strict=True)]


def word(path: Path, thing: Thing, name: str = "uint256") -> Value:
    of = abi.named(name)
    return terms.bits(number(as_thing(fitted(path, of, thing))), 0, of.bits)


def as_thing(argument: abi.Argument) -> Thing:
    return [as_thing(each) for each in argument] if isinstance(argument, list) else argument


def arbitrary(path: Path, parameter: Parameter) -> abi.Argument:
    """Any value of its type. Each length of an array is a path of its own."""
    bound = parameter.bound
    longest = LONGEST_BYTES if bound is None or has_array(parameter.type) else bound

    def build(name: str, of: abi.Type) -> abi.Argument:
        if of.bits:
            least, most = of.limits
            return path.unknown(name, most - least) + least
        if of.kind in ("bytes", "string"):
            return as_text(path.unknown_bytes(name, longest), of.kind == "string")
        if of.kind == "other":
            raise Unsupported(f"the ABI type {of.name}")
        count = of.length
        if of.kind == "array" and count is None:
            size = path.unknown(f"len({name})", bound or 0)
            count = next((n for n in range(bound or 0) if path.decide(terms.equal(size, n))), bound or 0)
        return [build(f"{name}[{index}]", part) for index, part in enumerate(of.members(count or 0))]

    return build(parameter.name, parameter.type)
