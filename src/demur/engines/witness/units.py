"""The functions, classes and variables of a Python module."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

from demur.syntax.module import Module
from demur.syntax.node import DEFINITIONS, Node


@dataclass(eq=False)
class Unit:
    module: Module
    #: `name` or `Class.name`.
    name: str
    #: A property with a setter, or a variable that is assigned twice, has several.
    nodes: list[Node]

    @property
    def node(self) -> Node:
        return self.nodes[0]

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def owner(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def parameters(self) -> list[Node]:
        takes_receiver = bool(self.owner) and "static" not in self.node.flags
        return list(self.node.params)[takes_receiver:]

    @cached_property
    def parts(self) -> list[Node]:
        """The code that runs. That of a class is its heading and its fields."""
        parts: list[Node] = []
        for node in self.nodes:
            if node.kind == "class":
                parts += [
                    node.decorators,
                    node.bases,
                    *(s for s in node.body.statements if s.kind == "assign"),
                ]
            elif node.kind == "function":
                parts += [node.decorators, *(p.default for p in node.params if p.default), node.body]
            else:
                parts.append(node.source if node.kind == "assign" and node.target.kind == "name" else node)
        return parts

    @cached_property
    def meaning(self) -> Hashable:
        """Equal for code that differs only in annotations, comments and layout."""
        origin = self.node.parent.value if self.node.kind == "alias" and self.node.parent else ""
        parameters = tuple((p.value, p.flags, bool(p.default)) for p in self.node.params)
        return origin, self.node.flags, parameters, tuple(part.shape for part in self.parts)

    @cached_property
    def mentions(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for node in (node for part in self.parts for node in part.find("name", "attribute")):
            found.setdefault(node.value, []).append(node)
        return found


def units_of(module: Module) -> dict[str, Unit]:
    units: dict[str, Unit] = {}
    for name, node in _named(module, module.root, ""):
        if "signature" not in node.flags:
            units.setdefault(name, Unit(module, name, [])).nodes.append(node)
    # `TABLE["a"] = 1` and `TABLE.update(...)` are part of what `TABLE` is.
    for statement in module.root.statements:
        written = statement.target.source if statement.kind == "assign" else statement.callee.source
        if written.dotted in units and units[written.dotted].node.kind == "assign":
            units[written.dotted].nodes.append(statement)
    return units


def _named(module: Module, scope: Node, prefix: str) -> Iterator[tuple[str, Node]]:
    for name, bindings in module.scopes.bound_in(scope).items():
        for node in (binding.node for binding in bindings):
            if node.kind in (*DEFINITIONS, "alias") or (
                node.kind == "assign" and not node.enclosing("function")
            ):
                yield prefix + name, node
            if node.kind == "class":
                yield from _named(module, node, f"{prefix}{name}.")
