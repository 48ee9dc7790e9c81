"""Whether code that left one place arrived in another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable

from demur.model.edits import Edit, Edits
from demur.syntax.node import Node

_TELLING = ("attribute", "constant", "compare", "binary", "call", "raise", "loop", "if")
_ENOUGH = 0.6


def _traits(nodes: Iterable[Node]) -> Counter[Hashable]:
    """What survives a move, even one that renames the variables."""
    return Counter(
        (node.kind, node.last_name if node.kind == "call" else repr(node.value))
        for node in nodes
        if node.kind in _TELLING
        and not (node.is_string and node.parent and node.parent.kind in ("block", "module"))
    )


def _new_nodes(edit: Edit) -> Iterable[Node]:
    # A body that is extracted in place keeps its lines and gets a new heading.
    spans = (range(new.node.line, new.node.end_line + 1) for new in edit.added)
    lines = edit.added_lines.union(*spans)
    return (node for node in edit.new.root.walk() if node.line in lines) if edit.new else ()


class Arrivals:
    """The code on the change's new lines, outside tests."""

    def __init__(self, edits: Edits) -> None:
        self._edits = edits.of("source", "tooling", "example", "test-support")
        self._names = {definition.node.value for edit in self._edits for definition in edit.added}
        self._traits = [_traits(_new_nodes(edit)) for edit in self._edits]

    def has_definition(self, name: str) -> bool:
        return name in self._names

    def holds(self, code: Node) -> bool:
        """Whether most of what this code is made of arrived in one file."""
        wanted = _traits(code.walk())
        needed = max(2, _ENOUGH * wanted.total()) if wanted.total() > 1 else 1
        return any((wanted & arrived).total() >= needed for arrived in self._traits)
