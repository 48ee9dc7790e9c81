"""The first place at which two versions of a file differ, beyond what a kind of change allows."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from demur.model.bodies import is_for_type_checkers
from demur.model.imports import imports_in
from demur.syntax.module import Module
from demur.syntax.node import EMPTY, Node


class Difference(NamedTuple):
    """`EMPTY` on the side that lacks it."""

    old: Node
    new: Node


class _Tree(NamedTuple):
    """A node with what is allowed to differ taken out."""

    digest: int
    label: object
    node: Node
    parts: Sequence[_Tree] = ()


def first_difference(
    old: Module, new: Module, *, docstrings_count: bool, dropped: Collection[Node] = ()
) -> Difference | None:
    """`dropped` holds the `node` of each import that is to be taken as absent from its file."""
    reduce = _Reduction(docstrings_count and old.traits.has_docstrings, dropped, old.traits.has_docstrings)
    return _descend(reduce.tree(old.root), reduce.tree(new.root))


def _descend(old: _Tree, new: _Tree) -> Difference | None:
    if old.digest == new.digest:
        return None
    if old.label != new.label:
        return Difference(old.node, new.node)
    for at, (before, after) in enumerate(zip_longest(old.parts, new.parts)):
        if before and after and before.digest == after.digest:
            continue
        surplus = len(new.parts) - len(old.parts)
        if surplus > 0 and (not before or before.digest in [part.digest for part in new.parts[at:]]):
            return Difference(EMPTY, after.node)
        if surplus < 0 and (not after or after.digest in [part.digest for part in old.parts[at:]]):
            return Difference(before.node, EMPTY)
        return _descend(before, after)
    return None


def _made(label: object, node: Node, parts: Sequence[_Tree] = ()) -> _Tree:
    return _Tree(hash((label, *(part.digest for part in parts))), label, node, parts)


class _Reduction(NamedTuple):
    docstrings_count: bool
    dropped: Collection[Node]
    has_docstrings: bool

    def tree(self, node: Node) -> _Tree:
        # By `repr`, so that 1, 1.0 and True differ.
        label = (node.kind, repr(node.value), node.flags - {"shorthand"})
        if _holds_statements(node):
            return _made(label, node, self._statements(node))
        return _made(label, node, [self.tree(child) for child in node])

    def _statements(self, block: Node) -> list[_Tree]:
        parts: list[_Tree] = []
        for specifier, run in groupby(block, key=lambda s: [entry.specifier for entry in imports_in(s)][:1]):
            if specifier:
                parts += self._imports(list(run))
            else:
                parts += filter(None, map(self._statement, run))
        # A block that holds nothing else needs its `pass`.
        code = [part for part in parts if not part.node.is_string]
        return (
            [part for part in parts if part not in code]
            if len(code) == 1 and _is_filler(code[0].node)
            else parts
        )

    def _imports(self, statements: list[Node]) -> list[_Tree]:
        """How the names from one module are spread over statements, and their order, is layout."""
        entries = [e for statement in statements for e in imports_in(statement) if e.node not in self.dropped]
        entries.sort(key=lambda entry: (entry.local, entry.name))
        flags = [(entry.node.flags | entry.statement.flags) & {"type-only", "as"} for entry in entries]
        return [_made((e.statement.kind, *e[:3], f), e.node) for e, f in zip(entries, flags, strict=True)]

    def _statement(self, node: Node) -> _Tree | None:
        if node.is_string and self.has_docstrings:
            # Formatters indent docstrings anew.
            return _made(("docstring", *node.value.split()), node) if self.docstrings_count else None
        tree = self.tree(node)
        only_guarded_imports = is_for_type_checkers(node) or node.kind == "try"
        if self.dropped and only_guarded_imports:
            blocks = [node.body, node.orelse, node.cleanup, *(handler.body for handler in node.handlers)]
            if all(_is_filler(s) or self._is_dropped(s) for block in blocks for s in block):
                return None
        return tree

    def _is_dropped(self, statement: Node) -> bool:
        entries = imports_in(statement)
        return bool(entries) and all(entry.node in self.dropped for entry in entries)


def _holds_statements(node: Node) -> bool:
    parent = node.parent or EMPTY
    in_statement = node.kind == "block" and node in (parent.body, parent.orelse, parent.cleanup)
    return node.kind == "module" or (in_statement and (parent.parent or EMPTY).kind != "comprehension")


def _is_filler(node: Node) -> bool:
    return node.kind == "pass" or (node.kind == "constant" and node.value is Ellipsis)
