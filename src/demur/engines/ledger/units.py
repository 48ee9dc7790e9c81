"""The functions of a change, and which new one continues which old one."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from demur.engines.ledger.terms import Callee
from demur.model import bodies
from demur.model.callees import callees
from demur.model.codebase import Codebase
from demur.model.counterparts import Counterparts, called_as, traits_of
from demur.model.edits import Edit
from demur.model.pairing import likeness
from demur.model.project import Project, Symbol
from demur.model.uses import uses_of
from demur.model.visibility import is_public
from demur.syntax.module import Module, import_origin, qualified_name
from demur.syntax.node import Node

#: A trait that more functions than this share does not point at any of them.
_MOST_SHARING = 40


class Unit:
    """A named function."""

    def __init__(self, project: Project, module: Module, node: Node) -> None:
        self.project, self.module, self.node = project, module, node
        self.owner = bodies.owner_class(node)
        #: The code by which it is recognised.
        self.parts: Sequence[Node] = node.body.statements
        #: What a call to it says: the class's name for a constructor.
        self.name: str = called_as(node)

    @cached_property
    def title(self) -> str:
        return qualified_name(self.node)

    @cached_property
    def parameters(self) -> list[Node]:
        """Without `self`."""
        params = list(self.node.params)
        is_bound = self.module.traits.explicit_self and self.owner and "static" not in self.node.flags
        has_receiver = params and ((is_bound and "*" not in params[0].flags) or params[0].value == "this")
        return params[1:] if has_receiver else params

    @cached_property
    def is_private(self) -> bool:
        """Whether only the project's own code can call it."""
        named = self.node if self.name == self.node.value else self.owner
        symbol = Symbol(self.module.path, qualified_name(named), named)
        return "private" in self.node.flags or is_public(self.project, symbol) == (False, "certain")

    @cached_property
    def traits(self) -> frozenset[str]:
        """What survives a move that renames its variables."""
        return traits_of(self.parts)


class Side:
    """The changed code before or after."""

    def __init__(self, project: Project, modules: list[Module]) -> None:
        self.project, self.modules = project, modules
        self._code = Codebase(project)
        self._units: dict[Node, Unit] = {}
        self.units = [
            self.unit(module, definition.node)
            for module in modules
            for definition in module.definitions
            if definition.node.kind == "function"
            and not definition.node.flags & {"signature", "ambient", "abstract"}
        ]
        #: The same function on the other side.
        self.partner: dict[Unit, Unit] = {}
        #: The changed modules of the other side.
        self.opposite: list[Module] = []
        #: The facts that long walks through each function have made, in full and in shallow traces.
        self.spent: Counter[tuple[Node, bool]] = Counter()
        self.known_calls: dict[tuple[Node, str], Callee] = {}
        self._constants: dict[Node, tuple[Module, Node] | None] = {}
        self._resolved: dict[Node, list[Unit]] = {}

    def unit(self, module: Module, node: Node) -> Unit:
        if node not in self._units:
            self._units[node] = Unit(self.project, module, node)
        return self._units[node]

    @cached_property
    def named(self) -> dict[str, list[Unit]]:
        return _grouped(self.units, lambda unit: unit.name)

    @cached_property
    def unpaired(self) -> dict[Unit, None]:
        """Removed functions on the old side, added ones on the new. In source order."""
        return dict.fromkeys(unit for unit in self.units if unit not in self.partner)

    @cached_property
    def unpaired_names(self) -> frozenset[str]:
        return frozenset(unit.name for unit in self.unpaired)

    @cached_property
    def grown(self) -> set[Unit]:
        """The functions that have a step which their partner lacks."""
        edited = (
            (unit, other) for unit, other in self.partner.items() if unit.node.shape != other.node.shape
        )
        return {unit for unit, other in edited if _steps(unit) - _steps(other)}

    @cached_property
    def _constant_names(self) -> set[str]:
        scopes = (
            (module, scope) for module in self.modules for scope in (module.root, *module.nodes("class"))
        )
        bound = (names.items() for module, scope in scopes for names in [module.scopes.bound_in(scope)])
        return {
            name for names in bound for name, bindings in names if len(bindings) == 1 and bindings[0].value
        }

    def constant(self, module: Module, node: Node) -> tuple[Module, Node] | None:
        """The value of what an expression names, if the change defines it or only this side reads it."""
        name = module.original_name(node)
        if name not in self._constant_names and not (name.isupper() and self.has_alone(name)):
            return None
        if node not in self._constants:
            self._constants[node] = self._assigned(self.project.resolve(module, node))
        return self._constants[node]

    def class_constant(self, module: Module, node: Node, owner: Symbol | None) -> tuple[Module, Node] | None:
        """The value of `self.name`, where only this side has that and nothing writes to it."""
        name = node.value
        if name not in self._constant_names or not self.has_alone(name) or name in self._written_fields:
            return None
        return self._assigned(
            self.project.member(owner, name) if owner else self.project.resolve(module, node)
        )

    def field_table(self, module: Module, node: Node) -> Node | None:
        """The table that `self.name` holds, where only this side has that and the class sets it once."""
        if not self.has_alone(node.value):
            return None
        owner = node.enclosing("class")
        writes = [
            assignment
            for assignment in module.nodes("assign")
            if assignment.enclosing("class") is owner
            and (assignment.parent is owner.body or assignment.target.kind != "name")
            and any(part.value == node.value for part in assignment.target.find("name", "attribute"))
        ]
        is_table = (
            len(writes) == 1 and writes[0].target.kind != "subscript" and writes[0].source.kind == "dict"
        )
        return writes[0].source if owner and is_table else None

    def accessor(self, module: Module, node: Node, flag: str) -> Unit | None:
        """The getter or the setter that an attribute means."""
        owners = {unit.owner for unit in self.callees(module, node)}
        found = [u for u in self.named.get(node.value, ()) if flag in u.node.flags and u.owner in owners]
        return found[0] if len(found) == 1 else None

    def _assigned(self, symbol: Symbol | None) -> tuple[Module, Node] | None:
        home = self.project.module(symbol.path) if symbol and symbol.node.kind == "assign" else None
        return (home, symbol.node.source) if home and symbol and symbol.node.target.kind == "name" else None

    @cached_property
    def _written_fields(self) -> set[str]:
        targets = (node.target for module in self.modules for node in module.nodes("assign"))
        return {place.value for target in targets for place in target.find("attribute")}

    @cached_property
    def _opposite_names(self) -> set[str]:
        return {name for m in self.opposite for name in (*m.scopes.reads, *m.scopes.attributes)}

    def has_alone(self, name: str) -> bool:
        """The changed code of the other side never reads this name."""
        return name not in self._opposite_names

    @cached_property
    def fields(self) -> set[str]:
        """All that the changed code names after a dot."""
        return {name for module in self.modules for name in module.scopes.attributes}

    def namesake(self, old: Unit) -> Unit | None:
        """The function that the name of one of the other side means here, by alias, export or inheritance."""
        home = Symbol(old.module.path) if old.node.parent is old.module.root else self.heir(old)
        symbol = self.project.member(home, old.node.value) if home else None
        module = self.project.module(symbol.path) if symbol and symbol.node.kind == "function" else None
        return self.unit(module, symbol.node) if module and symbol else None

    def heir(self, old: Unit) -> Symbol | None:
        """The class of a method of the other side, if this side has it too."""
        owner = self.project.member(Symbol(old.module.path), old.owner.value) if old.owner else None
        return owner if owner and owner.node.kind == "class" else None

    def is_module(self, module: Module, name: Node) -> bool:
        origins = [origin for binding in module.lookup(name) if (origin := import_origin(binding))]
        if not origins or not origins[0][1] or not module.traits.has_submodules:
            return bool(origins) and not origins[0][1]
        specifier, member = origins[0]
        dotted = specifier + member if specifier.endswith(".") else f"{specifier}.{member}"
        return self.project.find_import(module.path, dotted) is not None

    def callees(self, module: Module, callee: Node) -> list[Unit]:
        """The function that an expression names, or else the changed methods that it may mean."""
        if callee not in self._resolved:
            self._resolved[callee] = self._callees(module, callee)
        return self._resolved[callee]

    def _callees(self, module: Module, callee: Node) -> list[Unit]:
        for symbol, _ in islice(callees(self._code, module, callee), 1):
            if not _is_left_to_subclasses(symbol.node):
                return [self.unit(self._code.module(symbol.path), symbol.node)]
        if (made := self.project.resolve(module, callee)) and made.node.kind == "class" and not made.instance:
            return []
        namesakes = [
            u for u in self.named.get(module.original_name(callee), ()) if not _is_left_to_subclasses(u.node)
        ]
        namesakes = [unit for unit in namesakes if unit.module.language == module.language]
        if callee.kind == "attribute" and not is_imported(module, callee.source):
            is_called = callee.parent is not None and callee.parent.callee is callee
            if not is_called and callee.value in self._written_fields:
                namesakes = [unit for unit in namesakes if "get" in unit.node.flags]
            return [unit for unit in namesakes if unit.node.parent is not unit.module.root]
        # An import that cannot be resolved, such as one through a bundler's alias.
        return (
            namesakes if len(namesakes) == 1 and callee.kind == "name" and is_imported(module, callee) else []
        )

    def uses(self, unit: Unit) -> Iterator[tuple[Module, Node]]:
        """Every place outside tests that may refer to a function."""
        return ((use.module, use.node) for use in uses_of(self._code, unit.module, unit.node))

    def project_code(self, paths: Iterable[str]) -> Iterator[Module]:
        own = (path for path in paths if not self.project.roles.belongs_to_tests(path))
        return filter(None, map(self.project.module, own))


def _is_left_to_subclasses(function: Node) -> bool:
    """Whether a call to it runs some override, so that its own body says nothing of the call."""
    return bodies.is_declaration(function) or bodies.hollowness(function) == "unimplemented"


def _steps(unit: Unit) -> Counter[Hashable]:
    nodes = unit.node.body.find(
        "call", "if", "compare", "boolean", "conditional", "assign", "with", "try", "await"
    )
    return Counter((node.kind, node.last_name or node.target.last_name) for node in nodes)


def is_imported(module: Module, node: Node) -> bool:
    while node.kind == "attribute":
        node = node.source
    return any(import_origin(binding) for binding in module.lookup(node))


def pair_up(edits: list[Edit], old: Side, new: Side) -> None:
    """Fill in `partner`. Functions that were split, merged or rewritten stay without one."""
    old.opposite, new.opposite = new.modules, old.modules
    units = {unit.node: unit for unit in (*old.units, *new.units)}
    for before, after in Counterparts(new.project, edits).namesakes.items():
        if was := units.get(before.node):
            old.partner[was], new.partner[units[after.node]] = units[after.node], was


class Resemblance:
    """Finds the functions most like a given one, in time that does not grow with their number."""

    def __init__(self, units: Iterable[Unit]) -> None:
        self._having: dict[str, list[Unit]] = defaultdict(list)
        for unit in units:
            for trait in unit.traits:
                self._having[trait].append(unit)

    def candidates(self, unit: Unit, most: int = 6) -> list[Unit]:
        votes: Counter[Unit] = Counter()
        for trait in sorted(unit.traits):
            if len(having := self._having.get(trait, ())) <= _MOST_SHARING:
                votes.update(having)
        found = [
            other for other, _ in votes.most_common(3 * most) if other.module.language == unit.module.language
        ]
        return sorted(found, key=lambda other: -likeness(unit.traits, other.traits))[:most]


def _grouped(units: Iterable[Unit], key: Callable[[Unit], Any]) -> dict[Any, list[Unit]]:
    groups = defaultdict(list)
    for unit in units:
        groups[key(unit)].append(unit)
    return dict(groups)
