"""Everything that a name may mean where it is bound in several ways, as by an import on each branch."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from demur.model.project import Project, Symbol
from demur.syntax.module import Module, import_origin, qualified_name
from demur.syntax.node import DEFINITIONS, Node
from demur.syntax.scopes import Binding


def alternatives(project: Project, module: Module, node: Node) -> set[Symbol | None]:
    """Return each thing that a name, a dotted name or an import may refer to. None is anything unknown."""
    return set(_Search(project).of(module, node))


class _Search:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._found: dict[Binding, set[Symbol | None]] = {}

    def of(self, module: Module, node: Node) -> Iterator[Symbol | None]:
        if node.kind == "attribute":
            for owner in set(self.of(module, node.source)):
                is_module = owner is not None and not owner.name
                yield from (
                    self._in_module(owner.path, node.value)
                    if owner and is_module
                    else [self._project.resolve(module, node)]
                )
        elif bindings := [Binding(node.target.value, node)] if node.kind == "alias" else module.lookup(node):
            yield from self._bound(module, bindings)
        else:
            yield self._project.resolve(module, node)

    def _in_module(self, path: str, name: str) -> list[Symbol | None]:
        module = self._project.module(path)
        bindings = module.top.get(name, []) if module and module.language == "python" else []
        # `from . import a` in a package binds the very name that it looks for.
        found = list(self._bound(module, bindings)) if module else []
        return found or [self._project.member(Symbol(path), name)]

    def _bound(self, module: Module, bindings: Sequence[Binding]) -> Iterator[Symbol | None]:
        for binding in bindings:
            if binding not in self._found:
                self._found[binding] = set()  # against cycles
                self._found[binding] = set(self._given_by(module, binding))
            if "signature" not in binding.node.flags or len(bindings) == 1:
                yield from self._found[binding]

    def _given_by(self, module: Module, binding: Binding) -> Iterable[Symbol | None]:
        node, origin = binding.node, import_origin(binding)
        if origin and (path := self._project.find_import(module.path, origin[0])):
            return self._in_module(path, origin[1]) if origin[1] else [Symbol(path)]
        if binding.value.dotted:
            return self.of(module, binding.value)
        return [Symbol(module.path, qualified_name(node), node) if node.kind in DEFINITIONS else None]
