"""Arithmetic and comparison."""

from __future__ import annotations

import ast
import math
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from demur.proof.logic import terms as t
from demur.proof.logic.terms import Term
from demur.proof.semantics import consumers, sequences
from demur.proof.semantics import values as v
from demur.proof.semantics.comparison import as_int, equal, is_subset, truth
from demur.proof.semantics.machine import Machine
from demur.proof.semantics.scopes import Builtin
from demur.proof.semantics.sequences import content
from demur.proof.semantics.values import Box, Const, Raised, Unsupported, Value

_ON_FLOATS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
_BITS = {ast.BitAnd: "bit_and", ast.BitOr: "bit_or", ast.BitXor: "bit_xor"}
_ON_SETS = {ast.BitAnd: "set_intersection", ast.BitOr: "set_union", ast.Sub: "set_difference"}
_ON_SETS[ast.BitXor] = "set_symmetric_difference"
_NUMBERS = {"int", "bool", "float"}
_MOST_BITS = 200_000


def natively(m: Machine, function: Callable[..., Any], args: Sequence[Value], what: str) -> Value:
    """Let the interpreter work out what has no model, which it can if the arguments are concrete."""
    containers = [*args, *[box for arg in args for box in v.boxes_in(arg)]]
    if any(v.kind_of(each) == "set" for each in containers):
        raise Unsupported(f"{what} on a set, whose order is not known")
    try:
        concrete = [v.lower(arg) for arg in args]
    except v.NotConcrete:
        raise Unsupported(f"{what} on values that are not constants") from None
    try:
        return v.lift(function(*concrete), m.new)
    except (ArithmeticError, ValueError, LookupError) as error:
        raise Raised(type(error)) from None
    except (TypeError, MemoryError) as error:
        raise Unsupported(f"{what}, which raises {type(error).__name__}") from None


def binary(m: Machine, op: ast.operator, left: Value, right: Value) -> Value:
    kinds = v.kind_of(left), v.kind_of(right)
    if isinstance(left, Term) and isinstance(right, Term) and not isinstance(op, ast.Div):
        if kinds == ("bool", "bool") and type(op) in _BITS:
            differ = t.negate(t.equal(left, right))
            return {ast.BitAnd: t.conjoin(left, right), ast.BitOr: t.disjoin(left, right)}.get(
                type(op), differ
            )
        return _on_integers(m, op, as_int(left), as_int(right))
    if set(kinds) <= _NUMBERS and type(op) in _ON_FLOATS:
        return natively(m, _ON_FLOATS[type(op)], (left, right), "floating-point arithmetic")
    match op, kinds:
        case ast.Add(), ("str" | "list" | "tuple" as kind, other) if kind == other:
            return m.wrap(v.joined(content(left), content(right)))
        case ast.Mult(), ("str" | "list" | "tuple", "int" | "bool"):
            return m.wrap(sequences.repeated(m, content(left), m.integer(right)))
        case ast.Mult(), ("int" | "bool", "str" | "list" | "tuple"):
            return binary(m, op, right, left)
        case _, ("set", "set") if type(op) in _ON_SETS:
            sides = [content(side).as_kind("list") for side in (left, right)]
            if isinstance(op, ast.BitAnd) and not consumers.are_interchangeable(v.joined(*sides)):
                raise Unsupported("an intersection that may keep either of two equal elements")
            return m.new(content(m.prelude(_ON_SETS[type(op)], *map(Box, sides))).as_kind("set"))
    raise Unsupported(f"the operator {type(op).__name__} on {kinds[0]} and {kinds[1]}")


def _on_integers(m: Machine, op: ast.operator, left: Term, right: Term) -> Value:
    match op:
        case ast.Add():
            return left + right
        case ast.Sub():
            return left - right
        case ast.Mult():
            if left.op == right.op == "int" and left.data.bit_length() + right.data.bit_length() > _MOST_BITS:
                raise Unsupported("a constant this large")
            return left * right
        case ast.FloorDiv() | ast.Mod():
            m.require(truth(right), ZeroDivisionError)
            return (t.divide if isinstance(op, ast.FloorDiv) else t.modulo)(left, right)
        case ast.Pow():
            return power(m, left, right)
        case ast.LShift() | ast.RShift():
            m.require(t.at_least(right, 0), ValueError)
            scale = m.integer(power(m, t.number(2), right))
            return left * scale if isinstance(op, ast.LShift) else t.divide(left, scale)
        case ast.BitAnd() | ast.BitOr() | ast.BitXor():
            return _bitwise(m, op, left, right)
    raise Unsupported(f"the operator {type(op).__name__} on integers")


def _bitwise(m: Machine, op: ast.operator, left: Term, right: Term) -> Term:
    mask, other = (left, right) if left.op == "int" else (right, left)
    if mask.op == "int" and 0 <= mask.data < 2**64:
        runs = [run.span() for run in re.finditer("1+", f"{mask.data:b}"[::-1])]
        pieces = [(t.modulo(t.divide(other, t.number(2**a)), t.number(2 ** (b - a))), 2**a) for a, b in runs]
        common = t.combine(*pieces)
    else:
        common = m.integer(m.prelude("bit_and", left, right))
    return common if isinstance(op, ast.BitAnd) else left + right - common * (1 + isinstance(op, ast.BitXor))


def power(m: Machine, base: Term, exponent: Term) -> Value:
    if m.branch(t.less(exponent, 0)):
        return natively(m, operator.pow, (base, exponent), "a negative power, which is a float,")
    if base.op == exponent.op == "int" and (abs(base.data).bit_length() - 1) * exponent.data > _MOST_BITS:
        raise Unsupported("a constant this large")
    if base.op != "int" and exponent.op == "int" and exponent.data <= 8:
        return math.prod([base] * exponent.data, start=t.ONE)
    return m.integer(m.prelude("power", base, exponent))


def unary(m: Machine, op: ast.unaryop, operand: Value) -> Value:
    if isinstance(operand, Const) and v.kind_of(operand) == "float" and not isinstance(op, ast.Invert):
        return Const(-operand.value) if isinstance(op, ast.USub) else operand
    number = m.integer(operand)
    return -number if isinstance(op, ast.USub) else number if isinstance(op, ast.UAdd) else -number - 1


def compare(m: Machine, op: ast.cmpop, left: Value, right: Value) -> Term:
    match op:
        case ast.Eq():
            return equal(left, right)
        case ast.In():
            return sequences.contains(m, right, left)
        case ast.Is():
            return _identical(m, left, right)
        case ast.NotEq() | ast.NotIn() | ast.IsNot():
            plain = {ast.NotEq: ast.Eq, ast.NotIn: ast.In, ast.IsNot: ast.Is}[type(op)]
            return t.negate(compare(m, plain(), left, right))
        case ast.Lt() | ast.LtE():
            return precedes(m, left, right, isinstance(op, ast.LtE))
    return precedes(m, right, left, isinstance(op, ast.GtE))


def precedes(m: Machine, left: Value, right: Value, or_equal: bool = False) -> Term:
    kinds = v.kind_of(left), v.kind_of(right)
    if isinstance(left, Term) and isinstance(right, Term):
        return t.less(as_int(left), as_int(right) + int(or_equal))
    if set(kinds) <= _NUMBERS:
        return _precedes_float(left, right, or_equal)
    if kinds == ("set", "set"):
        these, those = content(left), content(right)
        return t.conjoin(is_subset(these, those), t.TRUE if or_equal else t.negate(is_subset(those, these)))
    if kinds[0] != kinds[1] or kinds[0] not in ("str", "list", "tuple"):
        raise Unsupported(f"ordering {kinds[0]} and {kinds[1]}, which raises TypeError")
    these, those = content(left).as_kind("tuple"), content(right).as_kind("tuple")
    if these.length is those.length is t.ONE and kinds[0] == "str":
        return precedes(m, these.at(t.ZERO), those.at(t.ZERO), or_equal)
    shared = m.smaller(these.length, those.length)
    differ = v.tabulate("list", shared, lambda k: t.negate(equal(these.at(k), those.at(k))))
    if differ.items is not None:
        index = next((t.number(n) for n, flag in enumerate(differ.items) if m.branch(truth(flag))), shared)
    else:
        index = m.integer(m.prelude("first", Box(differ)))
    if m.branch(t.less(index, shared)):
        return precedes(m, m.force(these.at(index)), m.force(those.at(index)), or_equal)
    return t.less(these.length, those.length + int(or_equal))


def _precedes_float(left: Value, right: Value, or_equal: bool) -> Term:
    """Python compares an int with a float exactly."""
    if isinstance(left, Const) and isinstance(right, Const):
        return t.constant(left.value <= right.value if or_equal else left.value < right.value)
    if isinstance(left, Const) and isinstance(right, Term):
        return _precedes_float(-as_int(right), Const(-left.value), or_equal)
    assert isinstance(left, Term) and isinstance(right, Const)
    if not math.isfinite(right.value):
        return t.constant(right.value > 0)
    return t.less(as_int(left), math.floor(right.value) + 1 if or_equal else math.ceil(right.value))


def _identical(m: Machine, left: Value, right: Value) -> Term:
    kinds = v.kind_of(left), v.kind_of(right)
    if isinstance(left, Const) and isinstance(right, Const) and kinds == ("object", "object"):
        if isinstance(left.value, Builtin) and isinstance(right.value, Builtin):
            return t.constant(left.value == right.value)
    elif kinds[0] != kinds[1] or kinds[0] in ("None", "bool"):
        return equal(left, right) if kinds[0] == kinds[1] else t.FALSE
    elif isinstance(left, Box) and isinstance(right, Box) and not (left.frozen and right.frozen):
        m.identified |= {left.born, right.born}
        return t.constant(left is right)
    raise Unsupported(f"`is` between values of type {kinds[0]}")
