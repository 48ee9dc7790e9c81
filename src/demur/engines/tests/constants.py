"""What can be known of an expression without running it."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from demur.core.patterns import lazy_pattern
from demur.model.tests_in_source import is_program_definition
from demur.syntax.module import Module
from demur.syntax.node import Node

UNKNOWN: Any = object()
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "is": operator.eq,
    "!=": operator.ne,
    "is not": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda part, whole: part in whole,
    "not in": lambda part, whole: part not in whole,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
_WORD = lazy_pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def words(text: str) -> list[str]:
    """`parseURL_list` is parse, url, list."""
    return [word.lower() for word in _WORD.findall(text)]


def apply(symbol: str, left: Any, right: Any) -> Any:
    if left is UNKNOWN or right is UNKNOWN or symbol not in OPERATORS:
        return UNKNOWN
    if symbol == "*" and not all(isinstance(side, int | float) for side in (left, right)):
        return UNKNOWN  # a repeated string can be of any size
    try:
        return OPERATORS[symbol](left, right)
    except (TypeError, ArithmeticError):
        return UNKNOWN


def value_of(module: Module, node: Node) -> Any:
    """A constant expression's value. A variable counts only if it holds one plain constant for good."""
    if node.kind in ("name", "cast"):
        node = module.follow(node)
        is_under_test = is_program_definition(module, node.parent or node)
        return value_of(module, node) if node.kind == "constant" and not is_under_test else UNKNOWN
    if node.kind == "constant":
        return UNKNOWN if "regex" in node.flags else node.value
    if node.kind == "unary" and node.value == "-":
        return apply("-", 0, value_of(module, node.source))
    if node.kind == "unary" and node.value == "not":
        known = truth_of(module, node.source)
        return UNKNOWN if known is None else not known
    if node.kind in ("binary", "compare") and len(node.children) == 2:
        left = value_of(module, node.children[0])
        return UNKNOWN if left is UNKNOWN else apply(node.value, left, value_of(module, node.children[1]))
    if node.kind == "sequence":
        values = [value_of(module, child) for child in node]
        return UNKNOWN if any(value is UNKNOWN for value in values) else values
    return UNKNOWN


def truth_of(module: Module, node: Node) -> bool | None:
    """None unless the expression is always true or always false."""
    if node.kind == "boolean" and node.value in ("and", "or"):
        parts = [truth_of(module, child) for child in node]
        decisive = node.value == "or"
        return decisive if decisive in parts else None if None in parts else not decisive
    if node.kind == "function" or (node.kind == "comprehension" and node.value == "generator"):
        return True
    if node.kind in ("sequence", "dict") and all(child.kind != "spread" for child in node):
        return bool(node.children) or not module.traits.empty_is_false
    if node.kind == "template" and any(part.is_string and part.value for part in node):
        return True
    value = value_of(module, node)
    return None if value is UNKNOWN else bool(value)


def is_empty(module: Module, iterable: Node) -> bool:
    """Whether a loop over it never runs."""
    if iterable.kind == "name":
        only_use = len(module.scopes.reads.get(iterable.value, ())) == 1  # so nothing fills it
        iterable = module.follow(iterable) if only_use else iterable
    if iterable.kind == "call" and iterable.callee.dotted == "range":
        return [value_of(module, argument) for argument in iterable.arguments] == [0]
    return iterable.kind in ("sequence", "dict") and not iterable.children


def chain(node: Node) -> tuple[Node, list[str], list[Node]]:
    """`a(x).b.c(y)` as its root `a`, the names after it, and its calls from left to right."""
    names: list[str] = []
    calls: list[Node] = []
    while node.kind in ("call", "attribute", "cast", "await"):
        if node.kind == "call":
            calls.append(node)
        elif node.kind == "attribute":
            names.append(node.value)
        node = node.children[0]
    return node, names[::-1], calls[::-1]


def positional(call: Node) -> list[Node]:
    return [argument for argument in call.arguments if argument.kind != "keyword"]


def identifiers(node: Node) -> set[str]:
    """Every name, attribute, parameter and keyword in the code."""
    return {part.value for part in node.find("name", "attribute", "param", "keyword")}
