"""Which members of a large class can have anything to do with one attribute."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from demur.model.members import RECEIVERS, is_stored
from demur.model.visibility import is_special
from demur.syntax.node import EMPTY, Node

_MAKERS = ("__init__", "__post_init__", "__new__", "constructor")
_REFLECTION = ("__dict__", "vars", "getattr", "setattr", "copy", "deepcopy", "replace")


class Relevance:
    def __init__(self, methods: Sequence[Node]) -> None:
        self._methods = methods
        self._names = {method: _names_in(method) for method in methods}

    def members(self, aliases: Collection[str]) -> set[str]:
        """`aliases` are the attribute, and the fields that were seen to share a part with it."""
        users = [m for m in self._methods if m.value not in _MAKERS and self._names[m] & set(aliases)]
        # What they read may end up in the attribute, or be called with it. So whatever supplies that counts.
        suppliers = set().union(*(self._names[method] for method in users))
        while (
            more := {n for m in self._methods if _supplies(m, suppliers) for n in self._names[m]} - suppliers
        ):
            suppliers |= more
        reaching = {*aliases, "reflection"}
        while more := {m.value for m in self._methods if self._names[m] & reaching} - reaching - {*_MAKERS}:
            reaching |= more | ({"whole object"} if any(map(is_special, more)) else set())
        fillers = (m.value for m in self._methods if m.value in suppliers or _written(m) & suppliers)
        return {*reaching, *fillers, *_MAKERS}


def _names_in(method: Node) -> set[str]:
    names = set()
    for node in method.body.find("name", "attribute"):
        parent = node.parent or EMPTY
        if node.kind == "attribute":
            names.add("reflection" if node.value == "__dict__" else node.value)
        elif node.value in RECEIVERS and parent.kind != "attribute":
            names.add("reflection" if parent.callee.last_name in _REFLECTION else "whole object")
    return names


def _supplies(method: Node, names: set[str]) -> bool:
    return method.value not in _MAKERS and (method.value in names or bool(_assigned(method) & names))


def _fields(method: Node) -> list[Node]:
    return [node for node in method.body.find("attribute") if node.source.dotted in RECEIVERS]


def _assigned(method: Node) -> set[str]:
    return {node.value for node in _fields(method) if is_stored(node)}


def _written(method: Node) -> set[str]:
    """Assigned, or indexed or sent a method, either of which may put something in."""
    touched = (node for node in _fields(method) if (node.parent or EMPTY).kind in ("attribute", "subscript"))
    return _assigned(method) | {node.value for node in touched}
