"""The arguments that a written call passes, as the trees that the harness rebuilds on each side."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from demur.engines.witness.units import reference_to
from demur.model.project import Project
from demur.sandbox.guest.inputs.shapes import named
from demur.syntax.module import Module, import_origin
from demur.syntax.node import EMPTY, Node

_DEEPEST = 12
_MOST_ROWS = 12
_MOST_ITEMS, _MOST_PARTS = 60, 500
_LONGEST_TEXT = 4000
_BUILT_IN = frozenset(
    "abs bool bytearray bytes dict float frozenset int iter len list object range set sorted str tuple zip "
    "Array Boolean Buffer Date Error Headers Infinity Map NaN Number Object RegExp Request Response Set "
    "String URL URLSearchParams Uint8Array".split()
)
#: What a row that is too short gives in JavaScript.
_UNDEFINED = Node("constant", None, flags=frozenset({"undefined"}))
#: What each variable stands for in one row of a table, by the node that binds it and its name.
Row = Mapping[tuple[Node, str], Node]


class Unknown(Exception):
    """An expression's value cannot be told without running the code around it."""


class Values:
    def __init__(self, project: Project, module: Module, added_lines: Collection[int] = ()) -> None:
        """The rows of a table that are on `added_lines` come first."""
        self._project, self._module, self._added_lines = project, module, added_lines
        self._is_python = module.language == "python"
        #: False once a variable was read that other code may have altered.
        self.is_exact = True
        self._room = _MOST_PARTS
        self._padding = itertools.repeat(EMPTY if self._is_python else _UNDEFINED)

    def rows(self, call: Node) -> Iterator[Row]:
        """Yield the turns of the loops, and the rows of the parameter tables, that stand around a call."""
        tables = [table for node in call.ancestors() for table in self._tables(node) if table]
        for parts in itertools.islice(itertools.product(*tables), _MOST_ROWS):
            yield {key: value for part in parts for key, value in part.items()}

    def _tables(self, node: Node) -> Iterator[list[Row]]:
        for loop in (
            [node] if node.kind == "loop" else node.children[1:] if node.kind == "comprehension" else ()
        ):
            yield [dict(self._matched(loop, loop.target, item)) for item in self._items(loop.test)]
        if node.kind != "function":
            return
        by_name = {param.value: param for param in node.params}
        for mark in node.decorators:
            if mark.last_name == "parametrize" and mark.arguments[1:]:
                listed = [c.value for c in mark.arguments[0].find("constant") if c.is_string]
                params = [by_name.get(name, EMPTY) for name in " ".join(listed).replace(",", " ").split()]
                yield [self._passed(params, item, len(params) > 1) for item in self._items(mark.arguments[1])]
        callee = (node.parent or EMPTY).callee
        if callee.last_name == "each" and callee.arguments:
            yield [self._passed(list(node.params), item, True) for item in self._items(callee.arguments[0])]
        elif callee.kind == "attribute":  # `map`, `forEach` and their like
            yield [self._passed(list(node.params), item, False) for item in self._items(callee.source)]

    def _items(self, node: Node) -> list[Node]:
        node = self._module.follow(node)
        items = node.children if node.kind == "sequence" else ()
        return sorted(items, key=lambda item: not self.is_added(item))[:_MOST_ROWS]

    def is_added(self, node: Node) -> bool:
        return any(line in self._added_lines for line in range(node.line, node.end_line + 1))

    def _passed(self, params: list[Node], item: Node, is_spread: bool) -> Row:
        if item.kind == "call" and item.last_name == "param":
            values = [argument for argument in item.arguments if argument.kind != "keyword"]
        else:
            values = list(item) if is_spread and item.kind == "sequence" else [item]
        row: dict[tuple[Node, str], Node] = {}
        for param, value in zip(params, itertools.chain(values, self._padding), strict=False):
            row.update(
                self._matched(param, param.target, value) if param.target else {(param, param.value): value}
            )
        return row

    def _matched(self, owner: Node, pattern: Node, value: Node) -> Iterator[tuple[tuple[Node, str], Node]]:
        if pattern.kind == "name":
            yield (owner, pattern.value), value
        elif pattern.kind == value.kind == "sequence":
            for part, item in zip(pattern, itertools.chain(value, self._padding), strict=False):
                yield from self._matched(owner, part, item)
        elif pattern.kind == value.kind == "dict":
            given = {pair.index.value: pair.source for pair in value}
            for pair in pattern:
                yield from self._matched(owner, pair.source, given.get(pair.index.value, _UNDEFINED))

    def meant(self, node: Node, row: Row) -> Node:
        """Return what a variable was last given before this place, or else the expression itself."""
        for _ in range(_DEEPEST):
            bindings = self._module.lookup(node)
            earlier = [binding for binding in bindings if binding.node.end_line < node.line] or bindings
            binding = earlier[-1] if earlier else None
            if node.kind == "cast":
                node = node.source
            elif binding and (given := row.get((binding.node, binding.name))):
                node = given
            elif binding and binding.node.kind == "param" and self._is_python:
                fixtures = (
                    b.node for b in self._module.top.get(binding.name, ()) if b.node.decorators.children
                )
                return _only_result(next(fixtures, EMPTY)) or node
            elif binding and binding.value and binding.node.value == "=" and not import_origin(binding):
                node = binding.value
            else:
                break
        return node

    def call(self, node: Node, row: Row, depth: int = 0) -> list[Any]:
        """Return a call's arguments by name, none for a `*` parameter, and those by position."""
        given = {a.value: self.tree(a.source, row, depth) for a in node.arguments if a.kind == "keyword"}
        return [given, [], [self.tree(a, row, depth) for a in node.arguments if a.kind != "keyword"]]

    def tree(self, written: Node, row: Row, depth: int) -> Any:
        node, depth = self.meant(written, row), depth + 1
        self._room -= 1
        if depth > _DEEPEST or len(node.children) > _MOST_ITEMS or self._room < 0:
            raise Unknown
        if self.is_exact and node is not written and node.kind != "constant" and self.earlier_uses(written):
            self.is_exact = False
        if node.kind == "constant" and not node.flags:
            return _constant(node.value)
        if node is _UNDEFINED:
            return ["code", "undefined"]
        if field := self._field(node, row):
            return self.tree(field, row, depth)
        if node.kind == "unary" and node.value == "-" and type(node.source.value) in (int, float):
            return _constant(-node.source.value)
        if node.kind == "sequence":
            return [node.value, [self.tree(item, row, depth) for item in node]]
        if node.kind == "dict" and all(part.kind == "pair" for part in node):
            return ["dict", [[self.tree(part, row, depth) for part in pair] for pair in node]]
        if node.kind == "call" and (symbol := self._project.resolve(self._module, node.callee)):
            if symbol.path == self._module.path and (result := _only_result(symbol.node)):
                return self.tree(result, {**row, **_bound(symbol.node, node)}, depth)
            if symbol.node.kind == "class" and self._project.roles.of(symbol.path) == "source":
                return [
                    "call",
                    reference_to(self._project, symbol.path, symbol.name),
                    self.call(node, row, depth),
                ]
        return ["code", self._code(node, row, depth)]

    def _field(self, node: Node, row: Row) -> Node:
        """Return what `row.name` reads in a script's table of objects, unless the test may have set it."""
        if self._is_python or node.kind != "attribute" or node.source.kind != "name":
            return EMPTY
        owner = self.meant(node.source, row)
        if owner.kind != "dict" or owner not in row.values() or self.earlier_uses(node.source):
            return EMPTY
        if not all(pair.kind == "pair" and pair.index.kind == "constant" for pair in owner):
            return EMPTY
        return {pair.index.value: pair.source for pair in owner}.get(node.value, EMPTY)

    def earlier_uses(self, name: Node) -> list[Node]:
        """Return the reads of a variable between its last binding and this one, within one function."""
        function, bindings = name.enclosing("function"), self._module.lookup(name)
        start = max((binding.node.line for binding in bindings if binding.node.line < name.line), default=0)
        return [
            read
            for read in self._module.scopes.reads.get(name.value, ())
            if start <= read.line < name.line and self._module.lookup(read) == bindings
            if read.enclosing("function") is function
        ]

    def _code(self, node: Node, row: Row, depth: int) -> str:
        """Return an expression's text, with each name swapped for an import or for what it stands for."""
        text = self._module.source_of(node)
        if (
            depth > _DEEPEST
            or "\n" in text
            or not text.isascii()
            or any(node.find("await", "yield", "template"))
        ):
            raise Unknown
        for name in sorted(node.find("name"), key=lambda name: -name.column):
            if not any(node.contains(binding.node) for binding in self._module.lookup(name)):
                start, end = name.column - node.column, name.end_column - node.column
                text = text[:start] + self._named(name, row, depth + 1) + text[end:]
        return f"({text})" if node.kind == "sequence" and text[0] not in "([{" else text

    def _named(self, name: Node, row: Row, depth: int) -> str:
        self._room -= 1
        if self._room < 0:
            raise Unknown
        if (meant := self.meant(name, row)) is not name:
            self.is_exact &= meant.kind == "constant" or not self.earlier_uses(name)
            code = self._code(meant, row, depth)
            return code if meant.kind in ("constant", "call", "name", "sequence", "dict") else f"({code})"
        bindings = self._module.lookup(name)
        symbol = self._project.resolve(self._module, name)
        if symbol and not symbol.instance and self._project.roles.of(symbol.path) == "source":
            if symbol.path != self._module.path:
                return named(reference_to(self._project, symbol.path, symbol.name))
        elif not bindings and name.value in _BUILT_IN:
            return str(name.value)
        elif bindings and self._is_python and not symbol and (origin := import_origin(bindings[-1])):
            if origin[0].startswith((".", "pytest", "unittest")):
                raise Unknown
            return named(":".join(origin))
        if (
            bindings
            and (target := bindings[-1].node.target).kind == "sequence"
            and bindings[-1].node.kind == "assign"
        ):
            names = [part.value for part in target]
            if name.value in names:
                return f"({self._code(bindings[-1].node.source, row, depth)})[{names.index(name.value)}]"
        raise Unknown


def _constant(value: Any) -> Any:
    if isinstance(value, str | bytes) and len(value) > _LONGEST_TEXT:
        raise Unknown
    if isinstance(value, bytes):
        return ["bytes", value.decode("latin-1")]
    if value is ... or isinstance(value, complex) or (isinstance(value, float) and not math.isfinite(value)):
        raise Unknown
    if isinstance(value, int) and value.bit_length() > 1000:
        raise Unknown
    return value


def _only_result(function: Node) -> Node:
    """Return the expression of a function that does nothing but give it."""
    statements = function.body.statements if function.kind == "function" else ()
    return (
        statements[0].source if len(statements) == 1 and statements[0].kind in ("return", "yield") else EMPTY
    )


def _bound(function: Node, call: Node) -> Row:
    placed = [argument for argument in call.arguments if argument.kind != "keyword"]
    return {
        (param, param.value): call.keyword(param.value) or (placed[at] if placed[at:] else param.default)
        for at, param in enumerate(function.params)
        if not param.flags & {"*", "**"}
    }
