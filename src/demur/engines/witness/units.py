"""The functions, classes and variables of a Python module, and which old one became which new one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from demur.syntax.module import Module
from demur.syntax.node import DEFINITIONS, Node

_ALIKE = 0.8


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

    @cached_property
    def traits(self) -> Counter[Hashable]:
        """What survives a change of names."""
        return Counter(
            (node.kind, "" if node.kind in ("name", "function") else repr(node.value))
            for node in self.node.body.walk()
        )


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


def successors(
    removed: Sequence[Unit], added: Sequence[Unit], swaps: Mapping[str, Mapping[str, int]]
) -> dict[Unit, Unit]:
    """Definitions that were moved or renamed. A wrong pair would give a false witness."""
    pairs: dict[Unit, Unit] = {}
    owners: dict[tuple[str, str], tuple[str, str]] = {}
    for old in sorted(removed, key=lambda unit: unit.name.count(".")):
        home = owners.get((old.module.path, old.owner), (old.module.path, old.owner))
        options = [
            new
            for new in added
            if new.node.kind == old.node.kind
            and ((new.module.path, new.owner) == home if old.owner else not new.owner)
        ]
        fitting = [new for new in options if len(new.parameters) == len(old.parameters)]
        called_instead = swaps.get(old.short_name, {})
        tiers = (
            [new for new in options if new.short_name == old.short_name],
            # Where callers went to several functions, the old one was split.
            [new for new in fitting if new.short_name in called_instead and len(called_instead) == 1],
            [new for new in fitting if _is_alike(old, new)],
        )
        matches = next(filter(None, tiers), [])
        if len(matches) == 1:
            pairs[old] = matches[0]
            owners[old.module.path, old.name] = (matches[0].module.path, matches[0].name)
    # Several functions that became one are told apart by their callers now.
    shared = Counter(pairs.values())
    return {old: new for old, new in pairs.items() if shared[new] == 1 or old.short_name == new.short_name}


def _is_alike(old: Unit, new: Unit) -> bool:
    if old.node.body.shape == new.node.body.shape:
        return True
    same_parameters = [p.value for p in old.parameters] == [p.value for p in new.parameters]
    total = max(old.traits.total(), new.traits.total())
    return same_parameters and total > 8 and (old.traits & new.traits).total() >= _ALIKE * total
