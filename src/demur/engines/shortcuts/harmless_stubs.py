"""When a function that no longer computes has lost nothing that the program relies on."""

from __future__ import annotations

from demur.engines.shortcuts.canned_answers import leaves
from demur.model import bodies
from demur.model.edits import Edits
from demur.model.project import Project, Symbol
from demur.syntax.module import Definition
from demur.syntax.node import EMPTY, Node

#: A table with this many written entries to each computed one is data.
_WRITTEN_TO_ONE_COMPUTED = 3


def is_a_displaced_hook(edits: Edits, old: Definition, new: Definition) -> bool:
    """Whether it overrides a method that inherited code called, and the class now runs none of that code."""
    name = new.node.value
    before, after = _lineage(edits.base, old), _lineage(edits.head, new)
    if not any(name in edits.head.own_members(ancestor) for ancestor in after[1:]):
        return False
    if not _uses_itself(edits.base, before[1:], name) or _uses_itself(edits.head, after, name):
        return False
    others = (module for module in edits.head.mentioning([name]) if module.role == "source")
    uses = (node for module in others for node in module.nodes("attribute") if node.value == name)
    return all(_is_on_itself(use) or use.source.last_name == "super" for use in uses)


def _lineage(project: Project, method: Definition) -> list[Symbol]:
    owner = bodies.owner_class(method.node)
    return project.mro(Symbol(method.module.path, method.name.rpartition(".")[0], owner)) if owner else []


def _is_on_itself(attribute: Node) -> bool:
    return attribute.source.dotted in ("self", "this", "cls")


def _uses_itself(project: Project, lineage: list[Symbol], name: str) -> bool:
    """Whether a member uses `self.name`. An overridden one counts only if `super` or its like leads to it."""
    seen: set[str] = set()
    passed_up: set[str] = set()
    for owner in lineage:
        members = project.own_members(owner)
        live = (node for key, node in members.items() if key not in seen or key in passed_up)
        attributes = [attribute for node in live for attribute in node.find("attribute")]
        if any(each.value == name and _is_on_itself(each) for each in attributes):
            return True
        passed_up |= {each.value for each in attributes if not _is_on_itself(each)}
        seen |= members.keys()
    return False


def is_a_shorter_table(old: Definition, new: Definition) -> bool:
    """Whether it gave a written table before too, whose few computed entries are gone and not made up."""
    if bodies.names_read(old.node.body) & set(bodies.inputs(old.node)):
        return False
    before, after = _entries(_table(old)), _entries(_table(new))
    computed = {key: value for key, value in before.items() if not bodies.is_literal(value)}
    for key, value in computed.items():
        # A list may keep its written part, as in `["a"] + extras()`.
        parts = (set(leaves(part)) for part in value.find("sequence") if bodies.is_literal(part))
        now = after.get(key, EMPTY)
        if now and not (
            now.kind == "sequence" and now.children and any(set(leaves(now)) <= p for p in parts)
        ):
            return False
    kept = len(before.keys() & after.keys())
    return bool(computed) and kept >= _WRITTEN_TO_ONE_COMPUTED * len(computed)


def _table(function: Definition) -> Node:
    """Return what a function gives, if it does nothing else."""
    *earlier, last = bodies.working_statements(function.node) or [EMPTY]
    result = function.module.follow(last.source) if last.kind == "return" else EMPTY
    return result if all(step.kind == "assign" and step.source is result for step in earlier) else EMPTY


def _entries(table: Node) -> dict[tuple[object, ...], Node]:
    """Return the values in nested mappings, each by the keys that lead to it."""
    found: dict[tuple[object, ...], Node] = {}
    for entry in table if table.kind == "dict" else ():
        key, value = (entry.index.value, entry.source) if entry.kind == "pair" else (entry.shape, entry)
        found |= {(key, *keys): inner for keys, inner in (_entries(value) or {(): value}).items()}
    return found
