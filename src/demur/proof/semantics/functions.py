"""The builtin functions. An argument that they iterate over reaches them as a sequence of its elements."""

from __future__ import annotations

import ast
import builtins
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from demur.proof.logic import terms as t
from demur.proof.logic.terms import Term
from demur.proof.semantics import consumers, numbers, operators, records, regexes, sequences, shapes, specs
from demur.proof.semantics import values as v
from demur.proof.semantics.classes import TYPED_DICT, Class, EnumClass
from demur.proof.semantics.comparison import is_number, require_hashable, truth
from demur.proof.semantics.machine import Machine, require_unchanged
from demur.proof.semantics.records import Number, Opaque
from demur.proof.semantics.scopes import Builtin
from demur.proof.semantics.sequences import content
from demur.proof.semantics.values import Box, Const, Seq, Unsupported, Value

#: Those that take one iterable, with whether they can tell the order of its elements.
CONSUMERS = dict.fromkeys(("list", "tuple", "dict", "dict.fromkeys", "collections.Counter"), True)
CONSUMERS |= dict.fromkeys(
    ("sum", "min", "max", "set", "frozenset", "sorted", "math.prod", "all", "any"), False
)
_ONLY_ON_CONSTANTS = (
    "abs bin chr divmod float format hex int len max min oct pow round sorted str sum".split()
)
_CONSTRUCTORS = {"decimal.Decimal": Decimal, "fractions.Fraction": Fraction}
_OF_ANY_VALUE = (
    "min",
    "max",
    "isinstance",
    "bool",
    "type",
    "sum",
    "dict",
    "dict.fromkeys",
    "str",
    "repr",
    "format",
)
_TYPES: dict[str, str] = {name: name for name in ("int", "bool", "str", "list", "tuple", "set", "dict")}
_TYPES |= {records.FROZEN_SET: "frozenset", records.BYTES: "bytes"}
_TYPES |= {records.FLOAT: "float", records.DECIMAL: "decimal.Decimal", records.FRACTION: "fractions.Fraction"}
_FEW = 6


def call(m: Machine, name: str, args: Sequence[Value], keywords: dict[str, Value]) -> Value:
    has_number = any(isinstance(v.kind_of(arg), Number) for arg in args)
    native = getattr(math, name[5:], None) if name.startswith("math.") else _CONSTRUCTORS.get(name)
    native = getattr(builtins, name) if name in _ONLY_ON_CONSTANTS else native
    is_native = callable(native) and not keywords and name not in ("math.comb", "math.perm")
    function = (has_number and numbers.OF_NUMBERS.get(name)) or _FUNCTIONS.get(name)
    if function and has_number and name not in (*numbers.OF_NUMBERS, *_OF_ANY_VALUE):
        function = None
    function = function or numbers.FUNCTIONS.get(name)
    is_numeric = (has_number and name not in _OF_ANY_VALUE) or name in numbers.FUNCTIONS
    if function and not (is_native and is_numeric and all(map(_is_written_out, args))):
        return invoke(function, f"{name}()", m, *args, **keywords)
    if not is_native or not callable(native):
        raise Unsupported(f"{name}()")
    return operators.natively(m, native, args, f"{name}()")


def _is_written_out(value: Value) -> bool:
    items = value.items if isinstance(value, Seq) and value.kind == "str" else None
    return operators.is_constant(value) if items is None else all(map(operators.is_constant, items))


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


def _sum_of_numbers(m: Machine, seq: Seq, start: Value, kinds: set[str]) -> Value:
    if seq.kind == "set":
        raise Unsupported("a sum of floats or Decimals whose order is not known")
    # Since Python 3.12, `sum` makes up for the rounding of floats, so it is not the same as adding in turn.
    if seq.items is not None and (records.FLOAT not in kinds or len(seq.items) + (start is not t.ZERO) < 3):
        return functools.reduce(lambda a, b: operators.binary(m, ast.Add(), a, m.force(b)), seq.items, start)
    is_from_zero = start is t.ZERO or (isinstance(start, v.Known) and repr(start.data) == "0.0")
    if shapes.shape_of(seq.as_kind("list")).parts == (shapes.FLOAT,) and is_from_zero:
        return m.force(m.prelude("float_total", Box(seq.as_kind("list")))) if m.branch(truth(seq)) else start
    if records.FLOAT in kinds:
        raise Unsupported("a sum of floats that has a start, or other numbers among them")
    return m.force(m.prelude("sum_by_rounds", Box(seq.as_kind("list")), start))


def _sum(m: Machine, seq: Value, /, start: Value = t.ZERO) -> Value:
    each = shapes.shape_of(content(seq).as_kind("list")).parts[0]
    kinds = {v.kind_of(start), *map(shapes.family, each.parts if each.kind == "union" else [each])}
    if any(isinstance(kind, Number) for kind in kinds) and is_number(start):
        return _sum_of_numbers(m, content(seq), start, kinds)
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
    return _ordered(m, seq if key is v.NONE else mapping(m, seq, lambda item: m.call(key, [item])))


def _require_ordered(keys: Seq, has_no_nan: bool = False) -> None:
    if not consumers.are_ordered(keys, has_no_nan):
        raise Unsupported("ordering values of mixed types, or of a type with no total order")


def _without_none(m: Machine, keys: Seq) -> Seq:
    """`key=table.get` gives no None where the table has each element."""
    each = keys.element if keys.items is None else v.NOTHING
    if not isinstance(each, v.Either) or each.otherwise is not v.NONE:
        return keys
    is_given = t.forall(keys.index, t.ZERO, keys.length, each.condition)
    m.require(is_given, Unsupported("ordering what may be None"))
    return v.tabulate(
        keys.kind, keys.length, lambda k: v.mapped(each.then, lambda x: t.substitute(x, {keys.index: k}))
    )


def _ordered(m: Machine, keys: Seq) -> Box:
    keys = _without_none(m, keys)
    _require_ordered(keys, has_no_nan=True)
    m.require_comparable(keys)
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
        _ordered(m, seq)  # or else its order decides which elements are compared
    if seq.items is None or (len(seq.items) > _FEW and not m.is_concrete):
        try:
            with m.ahead_of_python(lambda: _require_ordered(v.listed("list", seen))):
                keys = seq if key is v.NONE else mapping(m, seq, key_of)
        except v.Raised:
            _require_ordered(v.listed("list", seen))
            raise
        return seq.at(m.integer(m.prelude("peak" if largest else "trough", _ordered(m, keys))))
    best, best_key = seq.items[0], key_of(seq.items[0])
    for item in seq.items[1:]:
        sides = m.force(best_key), m.force(key_of(item))
        if any((kind := v.record_of(side)) and kind.defines("__lt__", "__gt__") for side in sides):
            raise Unsupported("min() or max() of objects with an order of their own")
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
    is_enum = isinstance(value, Const) and isinstance(value.value, EnumClass)
    seq = v.elements(value) if is_enum else content(v.entries(value))
    return sequences.word_sized(m, seq.length) if seq.kind == "range" else seq.length


def _abs(m: Machine, value: Value, /) -> Term:
    number = m.integer(value)
    return m.ite(t.at_least(number, 0), number, -number)


def _int(m: Machine, value: Value = t.ZERO, base: Value | None = None, /) -> Value:
    if base is not None:
        return operators.natively(m, int, (value, base), "int() with a base")
    return m.integer(m.prelude("int_of_str", value) if v.kind_of(value) == "str" else value)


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
    if isinstance(wanted, Const) and isinstance(wanted.value, operators.TypeUnion):
        wanted = v.listed("tuple", wanted.value.options)
    if isinstance(wanted, Seq) and wanted.kind == "tuple" and wanted.items is not None:
        return t.disjoin(*[truth(_isinstance(m, value, each)) for each in wanted.items])
    if (kind := v.kind_of(value)) == "object" or isinstance(kind, Opaque):
        raise Unsupported("isinstance() of an object whose type is not known")
    match wanted:
        case Const(Builtin(name)) if name in _TYPES.values():
            return t.constant(
                name in (_TYPES.get(kind), getattr(kind, "builtin", ""), "int" * (kind == "bool"))
            )
        case Const(Class() as made) if made.style != TYPED_DICT:
            return t.constant(made in getattr(kind, "lineage", ()))
    raise Unsupported("isinstance() with this class")


def _type(m: Machine, value: Value, /) -> Value:
    if isinstance(kind := v.kind_of(value), Class) and kind.style != TYPED_DICT and not kind.exception:
        return Const(kind)
    if kind not in _TYPES:
        raise Unsupported(f"type() of {kind}")
    return Const(Builtin(_TYPES[kind]))


def _counter(m: Machine, given: Value = v.lift(()), /) -> Value:  # noqa: B008
    if (seq := content(given)).kind != "dict":
        if not consumers.are_interchangeable(seq):
            raise Unsupported("counting values of mixed or mutable types")
        keys = v.elements(sequences.as_dict(m, mapping(m, seq, lambda key: v.pair(key, v.NONE))))
        seq = mapping(m, keys, lambda key: v.pair(key, m.prelude("tally", sequences.matches(seq, key))))
    return v.listed(records.COUNTER, [m.new(seq.as_kind("dict"))])


def _default_dict(m: Machine, factory: Value, given: Value = v.lift({}), /) -> Value:  # noqa: B008
    match factory:
        case Const(Builtin(name)) if name in records.DEFAULT_DICTS:
            return v.listed(records.DEFAULT_DICTS[name], [m.new(content(v.entries(given), "dict"))])
    raise Unsupported("a defaultdict with this factory")


def _dict(m: Machine, pairs: Value = v.lift(()), /, **named: Value) -> Value:  # noqa: B008
    if named:
        made = _dict(m, pairs)
        for name, value in named.items():
            sequences.put(m, made, v.lift(name), value)
        return made
    if v.kind_of(pairs) == "dict":
        return m.new(content(pairs))
    if (items := content(pairs).items) is None:
        return m.new(sequences.as_dict(m, mapping(m, content(pairs), functools.partial(_entry, m))))
    result = m.new(v.listed("dict", []))
    for item in items:
        sequences.put(m, result, *v.parts_of(_entry(m, item)))
    return result


def _entry(m: Machine, item: Value) -> Value:
    entry = content(m.force(item), "tuple", "list")
    m.require(t.equal(entry.length, t.number(2)), ValueError)
    require_hashable(entry.at(t.ZERO))
    return v.pair(entry.at(t.ZERO), entry.at(t.ONE))


def _from_keys(m: Machine, keys: Value, value: Value = v.NONE, /) -> Value:
    return _dict(m, mapping(m, content(keys), lambda key: v.pair(key, value)))


def _round(m: Machine, value: Value, ndigits: Value = v.NONE, /) -> Value:
    if ndigits is not v.NONE:
        m.require(t.at_least(m.integer(ndigits), 0), Unsupported("rounding an int to tens"))
    return m.integer(value)


def _not_negative(name: str, m: Machine, value: Value, /) -> Value:
    m.require(t.at_least(m.integer(value), 0), ValueError)
    return m.integer(m.prelude(name, m.integer(value)))


_EMPTY = v.listed("tuple", [])
_FUNCTIONS: dict[str, Callable[..., Value]] = {
    **regexes.FUNCTIONS,
    "abs": _abs,
    "all": lambda m, seq, /: v.over(content(seq), truth),
    "any": lambda m, seq, /: t.negate(v.over(content(seq), lambda item: t.negate(truth(item)))),
    "bin": lambda m, value, /: m.prelude("bin_of_int", m.integer(value)),
    "bool": lambda m, value=t.FALSE, /: truth(value),
    "chr": _chr,
    "collections.Counter": _counter,
    "collections.defaultdict": _default_dict,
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
    "round": _round,
    "dict.fromkeys": _from_keys,
    "math.trunc": lambda m, value, /: m.integer(value),
    "set": lambda m, seq=_EMPTY, /: m.new(sequences.distinct(m, seq)),
    "sorted": in_order,
    "str": specs.text_of,
    "repr": specs.repr_of,
    "format": specs.written,
    "frozenset": lambda m, seq=_EMPTY, /: v.listed(records.FROZEN_SET, [sequences.distinct(m, seq)]),
    "hex": lambda m, value, /: m.prelude("hex_of_int", m.integer(value)),
    "sum": _sum,
    "tuple": lambda m, seq=_EMPTY, /: seq.as_kind("tuple"),
    "type": _type,
}
