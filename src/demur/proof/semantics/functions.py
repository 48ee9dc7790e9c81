"""The builtin functions. An argument that they iterate over reaches them as a sequence of its elements."""

from __future__ import annotations

import ast
import builtins
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from demur.proof.logic import terms as t
from demur.proof.logic.terms import Term
from demur.proof.semantics import consumers, operators, sequences, shapes
from demur.proof.semantics import values as v
from demur.proof.semantics.comparison import truth
from demur.proof.semantics.machine import Machine, require_unchanged
from demur.proof.semantics.scopes import Builtin
from demur.proof.semantics.sequences import content
from demur.proof.semantics.values import Box, Const, Seq, Unsupported, Value

#: Those that take one iterable, with whether they can tell the order of its elements.
CONSUMERS = dict.fromkeys(("list", "tuple", "dict"), True)
CONSUMERS |= dict.fromkeys(("sum", "min", "max", "set", "sorted", "math.prod", "all", "any"), False)
_ONLY_ON_CONSTANTS = (
    "abs bin chr divmod float format hex int len max min oct pow round sorted str sum".split()
)
_TYPES = ("int", "bool", "str", "list", "tuple", "set", "dict", "float")
_FEW = 6


def call(m: Machine, name: str, args: Sequence[Value], keywords: dict[str, Value]) -> Value:
    function, has_float = _FUNCTIONS.get(name), any(v.kind_of(arg) == "float" for arg in args)
    if function and (not has_float or name in ("min", "max", "isinstance", "bool")):
        return invoke(function, f"{name}()", m, *args, **keywords)
    native = getattr(math, name[5:], None) if name.startswith("math.") else None
    native = getattr(builtins, name) if name in _ONLY_ON_CONSTANTS else native
    if not callable(native) or keywords or name in ("math.comb", "math.perm"):
        raise Unsupported(f"{name}()")
    return operators.natively(m, native, args, f"{name}()")


def invoke(function: Callable[..., Value], what: str, /, *args: Any, **keywords: Value) -> Value:
    try:
        return function(*args, **keywords)
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:
            raise
        raise Unsupported(f"{what} with these arguments") from None


def mapping(m: Machine, seq: Seq, change: Callable[[Value], Value]) -> Seq:
    """`change` applied to each element, in order."""
    if seq.items is not None:
        return v.listed("tuple", [change(item) for item in seq.items])
    index = t.variable()
    merged = m.merge(lambda: change(seq.at(index)), t.between(0, index, t.unclamped(seq.length)))
    v.freeze(merged.value)
    require_each(m, merged.failures, lambda failing: t.forall(index, t.ZERO, seq.length, t.negate(failing)))
    return v.tabulate(
        "tuple", seq.length, lambda k: v.mapped(merged.value, lambda x: t.substitute(x, {index: k}))
    )


def require_each(
    m: Machine, failures: list[tuple[Term, v.Raised | Unsupported]], never: Callable[[Term], Term]
) -> None:
    for when, why in failures:
        if isinstance(why, Unsupported):
            m.require(never(when), why)
    raised = [(when, why) for when, why in failures if isinstance(why, v.Raised)]
    if raised:
        alike = len({why.kind for _, why in raised}) == 1
        problem = (
            raised[0][1] if alike else Unsupported("a comprehension that can raise different exceptions")
        )
        m.require(never(t.disjoin(*[when for when, _ in raised])), problem)


def _integers(m: Machine, seq: Value) -> Seq:
    return mapping(m, content(seq), m.integer).as_kind("list")


def _sum(m: Machine, seq: Value, /, start: Value = t.ZERO) -> Value:
    if (items := content(seq).items) is not None and v.kind_of(start) != "str":
        if not m.is_concrete and any(v.kind_of(m.force(x)) not in ("int", "bool") for x in (start, *items)):
            raise Unsupported("sum() of what is not integers")
        return functools.reduce(lambda a, b: operators.binary(m, ast.Add(), a, m.force(b)), items, start)
    if v.kind_of(start) == "bool" and not m.branch(truth(seq)):
        return start
    name = "total_by_rounds" if m.sums_by_rounds and m.protected < 0 else "total"
    return m.integer(start) + m.integer(m.prelude(name, Box(_integers(m, seq))))


def _product(m: Machine, seq: Value, /) -> Value:
    return m.integer(m.prelude("product", Box(_integers(m, seq))))


def _keys(m: Machine, seq: Seq, key: Value) -> Box:
    return _ordered(seq if key is v.NONE else mapping(m, seq, lambda item: m.call(key, [item])))


def _ordered(keys: Seq) -> Box:
    if not consumers.are_ordered(keys):
        raise Unsupported("ordering values of mixed types, or of a type with no total order")
    return Box(keys.as_kind("list"))


def _extreme(
    largest: bool, m: Machine, *args: Value, key: Value = v.NONE, default: Value | None = None
) -> Value:
    seq = content(args[0]) if len(args) == 1 else v.listed("tuple", args)
    if not args or (len(args) > 1 and default is not None):
        raise Unsupported("min() or max() with these arguments")
    if not m.branch(truth(seq)):
        if default is None:
            raise v.Raised(ValueError)
        return default
    watched, seen = [] if key is v.NONE else m.watch(), list[Value]()

    def key_of(item: Value) -> Value:
        """Python calls it between the steps of the iteration, and between the comparisons."""
        seen.append(item if key is v.NONE else m.call(key, [item]))
        require_unchanged(watched)
        return seen[-1]

    if seq.kind == "set" and not m.is_concrete:
        _ordered(seq)  # or else its order decides which elements are compared
    if seq.items is None or (len(seq.items) > _FEW and not m.is_concrete):
        try:
            with m.ahead_of_python(lambda: _ordered(v.listed("list", seen))):
                keys = seq if key is v.NONE else mapping(m, seq, key_of)
        except v.Raised:
            _ordered(v.listed("list", seen))
            raise
        return seq.at(m.integer(m.prelude("peak" if largest else "trough", _ordered(keys))))
    best, best_key = seq.items[0], key_of(seq.items[0])
    for item in seq.items[1:]:
        sides = m.force(best_key), m.force(key_of(item))
        better = m.facts.simplify(operators.precedes(m, *(sides if largest else sides[::-1])))
        best, best_key = v.choose(better, item, best), v.choose(better, sides[1], sides[0])
    return best


def in_order(m: Machine, given: Value, /, *, key: Value = v.NONE, reverse: Value = t.FALSE) -> Box:
    m.require(t.between(-(2**31), m.integer(reverse), 2**31), Unsupported("a `reverse` beyond 32 bits"))
    seq = content(given).as_kind("list")
    keys = _keys(m, seq, key).content
    # Reversing before and after keeps equal elements in their order.
    if backwards := m.branch(truth(m.integer(reverse))):
        seq, keys = sequences.backwards(seq), sequences.backwards(keys)
    is_plain = key is v.NONE and shapes.shape_of(seq).parts[0] == shapes.INT
    if is_plain and seq.items is not None and len(seq.items) <= 4:
        result = v.listed("list", _exchanged([m.integer(item) for item in seq.items]))
    elif is_plain:
        result = content(m.prelude("ascending", Box(seq)))
    else:
        places = content(m.prelude("ranking", Box(keys)))
        result = v.tabulate("list", seq.length, lambda k: seq.at(m.integer(places.at(k))))
    return m.new(sequences.backwards(result) if backwards else result)


def _exchanged(numbers: list[Term]) -> list[Term]:
    """A few integers in order, exactly, which says more than the contract of `ascending`."""
    for i, j in itertools.combinations(range(len(numbers)), 2):
        a, b = numbers[i], numbers[j]
        numbers[i], numbers[j] = t.ite(t.less(b, a), b, a), t.ite(t.less(b, a), a, b)
    return numbers


def _range(m: Machine, *args: Value) -> Value:
    if not 1 <= len(args) <= 3:
        raise Unsupported("range() with these arguments")
    start, stop, step = [t.ZERO] * (len(args) == 1) + [*map(m.integer, args)] + [t.ONE] * (len(args) < 3)
    return v.tabulate("range", sequences.progression(m, start, stop, step), lambda k: start + k * step)


def _len(m: Machine, value: Value, /) -> Value:
    seq = content(value)
    return sequences.word_sized(m, seq.length) if seq.kind == "range" else seq.length


def _abs(m: Machine, value: Value, /) -> Term:
    number = m.integer(value)
    return m.ite(t.at_least(number, 0), number, -number)


def _int(m: Machine, value: Value = t.ZERO, base: Value | None = None, /) -> Value:
    if base is not None:
        return operators.natively(m, int, (value, base), "int() with a base")
    return m.integer(m.prelude("int_of_str", value) if v.kind_of(value) == "str" else value)


def text_of(m: Machine, value: Value = v.lift(""), /) -> Value:  # noqa: B008
    match v.kind_of(value):
        case "str":
            return value
        case "int":
            return content(m.prelude("str_of_int", value))
        case "bool":
            return v.choose(truth(value), v.lift("True"), v.lift("False"))
    return operators.natively(m, str, [value], f"the text of a {v.kind_of(value)}")


def _ord(m: Machine, text: Value, /) -> Value:
    m.require(t.equal(content(text, "str").length, t.ONE), Unsupported("ord() of other than one character"))
    return content(text).at(t.ZERO)


def _chr(m: Machine, value: Value, /) -> Value:
    code = m.integer(value)
    m.require(t.between(-(2**31), code, 2**31), Unsupported("chr() of a number beyond 32 bits"))
    m.require(t.between(0, code, shapes.LAST_CODE_POINT + 1), ValueError)
    return v.listed("str", [code])


def _divmod(m: Machine, left: Value, right: Value, /) -> Value:
    return v.pair(
        *(operators.binary(m, op, m.integer(left), m.integer(right)) for op in (ast.FloorDiv(), ast.Mod()))
    )


def _pow(m: Machine, base: Value, exponent: Value, modulus: Value = v.NONE, /) -> Value:
    if modulus is v.NONE:
        return operators.power(m, m.integer(base), m.integer(exponent))
    if all(t.is_constant(m.integer(arg)) for arg in (base, exponent, modulus)):
        return operators.natively(m, pow, (base, exponent, modulus), "pow()")
    m.require(truth(modulus), ValueError)
    m.require(t.at_least(m.integer(exponent), 0), Unsupported("a modular inverse"))
    return t.modulo(m.integer(_pow(m, base, exponent)), m.integer(modulus))


def _isinstance(m: Machine, value: Value, wanted: Value, /) -> Value:
    if isinstance(wanted, Seq) and wanted.kind == "tuple" and wanted.items is not None:
        return t.disjoin(*[truth(_isinstance(m, value, each)) for each in wanted.items])
    match wanted:
        case Const(Builtin(name)) if name in _TYPES and v.kind_of(value) != "object":
            return t.constant(v.kind_of(value) == name or (v.kind_of(value), name) == ("bool", "int"))
    raise Unsupported("isinstance() with this class")


def _type(m: Machine, value: Value, /) -> Value:
    if v.kind_of(value) not in _TYPES:
        raise Unsupported(f"type() of {v.kind_of(value)}")
    return Const(Builtin(v.kind_of(value)))


def _dict(m: Machine, pairs: Value = v.lift(()), /) -> Value:  # noqa: B008
    if v.kind_of(pairs) == "dict":
        return m.new(content(pairs))
    if (items := content(pairs).items) is None:
        return m.new(content(m.prelude("dict_by_rounds", pairs)))
    result = m.new(v.listed("dict", []))
    for item in items:
        entry = content(m.force(item), "tuple", "list")
        m.require(t.equal(entry.length, t.number(2)), ValueError)
        sequences.put(m, result, entry.at(t.ZERO), entry.at(t.ONE))
    return result


def _not_negative(name: str, m: Machine, value: Value, /) -> Value:
    m.require(t.at_least(m.integer(value), 0), ValueError)
    return m.integer(m.prelude(name, m.integer(value)))


_EMPTY = v.listed("tuple", [])
_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "abs": _abs,
    "all": lambda m, seq, /: v.over(content(seq), truth),
    "any": lambda m, seq, /: t.negate(v.over(content(seq), lambda item: t.negate(truth(item)))),
    "bin": lambda m, value, /: m.prelude("bin_of_int", m.integer(value)),
    "bool": lambda m, value=t.FALSE, /: truth(value),
    "chr": _chr,
    "dict": _dict,
    "divmod": _divmod,
    "int": _int,
    "isinstance": _isinstance,
    "len": _len,
    "list": lambda m, seq=_EMPTY, /: m.new(seq.as_kind("list")),
    "math.ceil": lambda m, value, /: m.integer(value),
    "math.floor": lambda m, value, /: m.integer(value),
    "math.factorial": functools.partial(_not_negative, "factorial"),
    "math.gcd": lambda m, a, b, /: m.prelude("gcd", _abs(m, a), _abs(m, b)),
    "math.isqrt": functools.partial(_not_negative, "isqrt"),
    "math.prod": _product,
    "max": functools.partial(_extreme, True),
    "min": functools.partial(_extreme, False),
    "ord": _ord,
    "pow": _pow,
    "range": _range,
    "round": lambda m, value, /: m.integer(value),
    "set": lambda m, seq=_EMPTY, /: m.new(sequences.distinct(m, seq)),
    "sorted": in_order,
    "str": text_of,
    "sum": _sum,
    "tuple": lambda m, seq=_EMPTY, /: seq.as_kind("tuple"),
    "type": _type,
}
