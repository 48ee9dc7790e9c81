"""Fixed answers that a function gives for particular inputs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from http import HTTPStatus
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.engines.shortcuts.boundary_values import is_word
from demur.engines.tests.libraries import (
    exported_name,
    full_name,
)
from demur.model.bodies import is_literal, is_logging, names_read
from demur.syntax.module import Module
from demur.syntax.node import DEFINITIONS, EMPTY, Node

_MATCHERS = {"startswith", "startsWith", "endswith", "endsWith", "includes"}
_LOOKUPS = {"get", "has", "includes", "hasOwn", "hasOwnProperty"}
_TYPE_TESTS = {"isinstance", "Array.isArray"}
_TIDIERS = {"lower", "upper", "casefold", "strip", "trim", "toLowerCase", "toUpperCase"}
_VALUE_TYPES = {"date", "datetime", "time", "timedelta", "Date", "Decimal", "Fraction", "Path", "UUID"}
#: A regular expression that spells out one text.
_PLAIN_PATTERN = lazy_pattern(r"(?:\^|\\A)?((?:[^\\.^$*+?()[\]{}|]|\\\W)+)(?:\$|\\[Zz])?")


class Extent(IntEnum):
    """How much of a variable a condition compares."""

    #: A prefix, a suffix, a substring or a member, which endless inputs share.
    PART = 0
    #: A property, or a tidied form.
    DERIVED = 1
    WHOLE = 2


#: The variables that a condition compares, the input for which it holds, and how much of it that is.
_Pin = tuple[frozenset[str], tuple[object, ...], Extent]


class Answer(NamedTuple):
    """`if key == given: return result`, however it is written."""

    at: Node
    #: The variables that are compared.
    keys: frozenset[str]
    given: tuple[object, ...]
    result: tuple[object, ...]
    #: It is an entry of a table that has a name.
    tabled: bool = False
    #: False for a branch that does anything but give a literal. It has no `result`.
    fixed: bool = True
    extent: Extent = Extent.DERIVED
    #: It is an entry that is looked up by one item of a variable, such as a text's last letter.
    by_an_item: bool = False

    @property
    def whole(self) -> bool:
        return self.extent is Extent.WHOLE


def leaves(node: Node) -> tuple[object, ...]:
    """The constants in an expression, in order."""
    return tuple(
        -part.value if isinstance(part.value, int | float) and _is_negated(part) else part.value
        for part in node.find("constant")
    )


def _is_negated(node: Node) -> bool:
    return node.parent is not None and (node.parent.kind, node.parent.value) == ("unary", "-")


def answers(module: Module, function: Node) -> list[Answer]:
    found: list[Answer] = []
    for node in function.body.walk(skip=DEFINITIONS):
        if node.kind in ("if", "conditional"):
            test, branch = _when_equal(node)
            result = fixed_result(module, branch)
            found += [
                Answer(node, keys, given, leaves(result), fixed=bool(result), extent=extent)
                for keys, given, extent in _pins(module, test)
            ]
            found += _scanned_entries(module, node)
        elif node.kind == "case" and is_literal(node.target) and (result := fixed_result(module, node.body)):
            keys = _variables(module, node.enclosing("switch").test)
            found.append(Answer(node, keys, leaves(node.target), leaves(result)))
        elif node.kind == "subscript":
            found += _entries(module, node.source, node.index)
        elif node.kind == "call" and node.callee.value == "get" and node.arguments:
            found += _entries(module, node.callee.source, node.arguments[0])
    return list({(answer.at, answer.given): answer for answer in found if answer.given}.values())


def _when_equal(choice: Node) -> tuple[Node, Node]:
    """A choice's condition and the branch for a match, which for `!=` is the other one."""
    test = choice.test
    if (test.kind, test.value) != ("compare", "!="):
        return test, choice.body
    if choice.kind == "conditional" or choice.orelse.children:
        return test, choice.orelse
    siblings = list(choice.parent or EMPTY)
    following = siblings[siblings.index(choice) + 1 :]
    leaves_early = any(step.kind == "return" for step in choice.body)
    if leaves_early and following and following[0].kind == "return":
        return test, following[0].source
    return EMPTY, EMPTY


def _is_value(module: Module, node: Node) -> bool:
    """Whether a node is a literal, or a date or the like that is made of literals."""
    is_made = node.kind == "call" and exported_name(module, node) in _VALUE_TYPES and bool(node.arguments)
    return is_literal(node) or (is_made and all(map(is_literal, node.arguments)))


def fixed_result(module: Module, branch: Node) -> Node:
    if branch.kind == "block":
        steps = [step for step in branch.statements if step.kind != "break" and not is_logging(step)]
        first = steps[0] if steps else EMPTY
        sets_variable = len(steps) == 1 and (first.kind, first.value) == ("assign", "=")
        is_input = any(binding.node.kind == "param" for binding in module.lookup(first.target))
        gives = first.kind == "return" or (sets_variable and first.target.kind == "name" and not is_input)
        branch = first.source if gives else EMPTY
    result = module.follow(branch)
    is_built = result.last_name[:1].isupper() and result.arguments and all(map(is_literal, result.arguments))
    return result if is_built or _is_value(module, result) else EMPTY


def _pins(module: Module, test: Node, depth: int = 0) -> list[_Pin]:
    """The ways in which a condition is true for one particular input."""
    if test.kind == "boolean":
        parts = [_pins(module, operand, depth + 1) for operand in test]
        if test.value == "or":
            return [pin for part in parts for pin in part]
        firsts = [part[0] for part in parts if part]
        asks_more = any(any(n.find("call")) for n, part in zip(test, parts, strict=True) if not part)
        if asks_more and all(is_word(value) for pin in firsts for value in pin[1]):
            return []  # one kind of thing, of which other code decides
        keys = frozenset().union(*(pin[0] for pin in firsts))
        extent = min((pin[2] for pin in firsts), default=Extent.WHOLE)
        return [(keys, sum((pin[1] for pin in firsts), ()), extent)]
    if spelt := _pins_by_pattern(module, test):
        return spelt
    if test.kind == "call" and test.callee.value in _MATCHERS and len(test.arguments) == 1:
        left, right, among = test.arguments[0], test.callee.source, True
    elif test.kind == "compare" and (test.value in ("==", "in") or (test.value == "!=" and not depth)):
        left, right, among = test.children[0], test.children[1], test.value == "in"
    elif sides := _approximately_equal(module, test):
        left, right, among = sides[0], sides[1], False
    else:
        return _pins_in_helper(module, test) if not depth else []
    if any((side.kind, side.value) == ("binary", "%") for side in (left, right)):
        return []  # a whole class of inputs
    if not depth and {left.last_name, right.last_name} & {"len", "length"}:
        return []
    for variable, value in ((left, module.follow(right)), (right, module.follow(left))):
        if _is_value(module, value) and (keys := _variables(module, variable)):
            is_list = among and variable is left and value.kind == "sequence"
            is_bare = all(n.kind in ("name", "sequence") for n in variable.walk())
            extent = Extent.WHOLE if is_bare and (is_list or not among) else Extent.DERIVED
            if among and variable is right:
                extent = Extent.PART
                is_list = test.kind == "call" and value.kind == "sequence"  # `startswith(("a", "b"))`
            return [(keys, leaves(choice), extent) for choice in (list(value) if is_list else [value])]
    return []


def _pins_by_pattern(module: Module, test: Node) -> list[_Pin]:
    """Return the pins of `re.match("^1h30$", text)` and `/^1h30$/.test(text)`."""
    if test.kind != "call" or exported_name(module, test) not in ("match", "fullmatch", "search", "test"):
        return []
    operands = [
        node for node in (test.callee.source, *test.arguments) if node and full_name(module, node) != "re"
    ]
    for pattern, subject in (operands, operands[::-1]) if len(operands) == 2 else ():
        held = module.follow(pattern)
        held = held.arguments[0] if exported_name(module, held) == "compile" and held.arguments else held
        is_regex = "regex" in held.flags
        if is_regex or (held.is_string and module.language == "python"):
            plain = _PLAIN_PATTERN.fullmatch(held.value[1:].rpartition("/")[0] if is_regex else held.value)
            if plain and (keys := _variables(module, subject)):
                name = exported_name(module, test)
                starts, ends = plain.start(1) > 0 or name == "match", plain.end(1) < plain.end()
                extent = Extent.DERIVED if name == "fullmatch" or (starts and ends) else Extent.PART
                return [(keys, (re.sub(r"\\(.)", r"\1", plain[1]),), extent)]
    return []


def _approximately_equal(module: Module, test: Node) -> Sequence[Node]:
    """The two sides of `isclose(a, b)` or `abs(a - b) < 0.001`."""
    if test.kind == "call" and exported_name(module, test) == "isclose" and len(test.arguments) > 1:
        return test.arguments[:2]
    if test.kind != "compare" or test.value not in ("<", "<="):
        return ()
    distance, margin = test.children
    inner = distance.arguments[0] if distance.last_name == "abs" and distance.arguments else EMPTY
    is_tiny = isinstance(margin.value, float) and margin.value <= 0.01
    return inner.children if is_tiny and (inner.kind, inner.value) == ("binary", "-") else ()


def _pins_in_helper(module: Module, call: Node) -> list[_Pin]:
    """Return the pins of a function in the same file that only returns a condition."""
    for binding in module.lookup(call.callee)[:1]:
        steps = binding.node.body.statements if binding.node.kind == "function" else ()
        if len(steps) == 1 and steps[0].kind == "return":
            keys = frozenset().union(*(_variables(module, argument) for argument in call.arguments))
            pins = _pins(module, steps[0].source, 1)
            return [(keys, given, min(extent, Extent.DERIVED)) for _, given, extent in pins]
    return []


def _scanned_entries(module: Module, choice: Node) -> Iterator[Answer]:
    """Yield the answers of `for given, result in TABLE: if key == given: return result`."""
    loop, test = choice.enclosing("loop"), choice.test
    names = [name.dotted for name in loop.target] if loop.target.kind == "sequence" else []
    returned = [step.source.dotted for step in choice.body if step.kind == "return"]
    if len(names) != 2 or (test.kind, test.value) != ("compare", "==") or returned != names[1:]:
        return
    table = loop.test.callee.source if loop.test.last_name == "items" else loop.test
    for key, other in (test.children, test.children[::-1]):
        if other.dotted == names[0]:
            yield from _entries(module, table, key)


def _variables(module: Module, node: Node) -> frozenset[str]:
    """The variables in an expression, and those that its own variables were made from."""
    made_from = (
        names_read(module.follow(name)) for name in node.find("name") if not is_literal(module.follow(name))
    )
    return frozenset(names_read(node).union(*made_from))


def _entries(module: Module, table: Node, key: Node) -> Iterator[Answer]:
    held = module.follow(table)
    listed = held.arguments[0] if held.callee.dotted == "Map" and held.arguments else held
    if listed.kind == "sequence" and (listed is not held or table.enclosing("loop").test.contains(table)):
        rows = [(row, *row.children) for row in listed if row.kind == "sequence" and len(row.children) == 2]
    else:
        rows = [(pair, pair.index, pair.source) for pair in held if pair.kind == "pair"]
    for row, given, result in rows:
        if is_literal(given) and is_literal(result):
            yield Answer(
                row,
                _variables(module, key),
                leaves(given),
                leaves(result),
                tabled=held is not table,
                by_an_item=module.follow(key).kind == "subscript",
            )


def is_a_status(answer: Answer) -> bool:
    """Whether an HTTP status or a symbolic error code is compared with something that is called so."""
    value, choice = answer.given[0], answer.at.enclosing("switch") if answer.at.kind == "case" else answer.at
    is_a_field = answer.extent is Extent.DERIVED
    is_symbol = isinstance(value, str) and is_a_field and re.fullmatch(r"[A-Z][A-Z_]{3,}", value)
    if len(answer.given) > 1 or not (is_symbol or value in list(HTTPStatus)):
        return False
    names = [node.value for node in choice.test.find("name", "attribute")]
    is_named = any(re.search(r"(?i)(status|code|errno)$", name) for name in names)
    return is_named and not calculates_with(choice.enclosing("function"), answer.keys)


def computes_from(function: Node, variables: frozenset[str]) -> bool:
    """Whether the function works something out from these, as opposed to choosing by them or quoting them."""
    tidied = {
        step.target.dotted
        for step in function.body.find("assign")
        if step.source.last_name in _TIDIERS and names_read(step.source) & variables
    }
    return any(map(_is_operand, _reads(function, variables | tidied)))


def calculates_with(function: Node, variables: frozenset[str]) -> bool:
    """Whether one of these is used in arithmetic, outside a condition."""
    return any(
        (name.parent or EMPTY).kind == "binary" and not name.enclosing("compare")
        for name in _reads(function, variables)
    )


def _reads(function: Node, variables: frozenset[str]) -> Iterator[Node]:
    return (n for n in function.body.find("name") if "store" not in n.flags and n.value in variables)


def _is_operand(name: Node) -> bool:
    worked_on = False
    inner = name
    for node in name.ancestors():
        looks_up = node.kind == "call" and node.callee.value in _LOOKUPS and inner is not node.callee
        asks_the_type = node.kind == "call" and node.callee.dotted in _TYPE_TESTS
        if (
            node.kind == "raise"
            or asks_the_type
            or is_logging(node)
            or looks_up
            or (node.kind == "subscript" and node.index is inner)
        ):
            return False
        if node.kind == "compare" and _is_the_result(node) and not _asks_for_a_member(node):
            return True
        if node.kind in ("compare", "switch") and not worked_on:
            return False
        if node.kind == "compare" and any(isinstance(leaf, str) for leaf in leaves(node)):
            return False  # `unit.lower() == "kg"` only tidies the key
        if node.kind in ("block", "function"):
            break
        if node.kind == "assign" and node.source.last_name in _TIDIERS:
            return False
        worked_on = worked_on or node.kind in ("binary", "call", "subscript", "loop", "comprehension")
        inner = node
    return worked_on


def _is_the_result(node: Node) -> bool:
    return next(above for above in node.ancestors() if above.kind != "boolean").kind == "return"


def _asks_for_a_member(test: Node) -> bool:
    """`x == "a"` or `x in NAMES`, as opposed to `x < y` or `"@" in x`."""
    return test.value not in ("<", "<=", ">", ">=") and not (
        test.value == "in" and test.children[0].is_string
    )
