"""Look-ups that failed on a missing entry, and now go on with a value that was made up."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.model.edits import Edit
from demur.model.names import known_name
from demur.syntax.module import Module
from demur.syntax.node import DEFINITIONS, EMPTY, Node

_OPTIONS = lazy_pattern(r"(?i)setting|conf|cfg|opt|env|args|param|pref")
_MISSES = {f"builtins.{name}" for name in ("KeyError", "IndexError", "LookupError")}


class Fallback(NamedTuple):
    node: Node
    table: Node
    key: Node
    default: Node

    @property
    def identity(self) -> tuple[int, int]:
        return self.table.shape, self.key.shape


def new_fallbacks(edit: Edit) -> Iterator[Fallback]:
    """Yield the look-ups that had no default, and now have one that passes for data."""
    for old, new in edit.changed:
        if new.node.kind != "function":
            continue
        found = [f for f in _fallbacks(new.module, new.node) if _passes_for_data(f.default)]
        if not found:
            continue
        failed = _strict_look_ups(old.module, old.node) - _written(new.node)
        failed -= {fallback.identity for fallback in _fallbacks(old.module, old.node)}
        yield from {f.identity: f for f in found if f.identity in failed}.values()


def is_an_amount(fallback: Node, table: Node) -> bool:
    """Whether a default goes into arithmetic, and the table is by its name no set of options."""
    is_computed_with = fallback.enclosing("binary", "call", "block").value in ("+", "-", "*", "/")
    user = fallback.enclosing("call", "assign", "block")
    is_summed = user.last_name == "sum" or user.value == "+="
    return (is_computed_with or is_summed) and not _OPTIONS.search(table.last_name)


def _own(function: Node, *kinds: str) -> Iterator[Node]:
    return (node for node in function.body.find(*kinds) if _named_function(node) is function)


def _named_function(node: Node) -> Node:
    return next((n for n in node.ancestors() if n.kind in DEFINITIONS and n.value), EMPTY)


def _look_up(node: Node) -> tuple[Node, Node] | None:
    """Return the table and the key of `a[b]` or `a.get(b)`, or of the one that a field is taken from."""
    while node.kind in ("attribute", "cast"):
        node = node.source
    if node.kind == "subscript":
        return node.source, node.index
    is_get = node.callee.kind == "attribute" and node.callee.value == "get" and node.arguments
    return (node.callee.source, node.arguments[0]) if is_get else None


def _fallbacks(module: Module, function: Node) -> Iterator[Fallback]:
    for node in _own(function, "call", "boolean", "binary", "conditional", "if", "try"):
        for source, default in _alternatives(module, node):
            if look_up := _look_up(source) or _look_up(module.follow(source)):
                yield Fallback(node, *look_up, default)


def _alternatives(module: Module, node: Node) -> Iterator[tuple[Node, Node]]:
    """Yield what may be a look-up, with what stands in for it."""
    if node.kind == "call" and len(node.arguments) == 2:
        yield node, node.arguments[1]
    elif node.kind in ("boolean", "binary") and node.value in ("or", "??"):
        yield node.children[0], node.children[-1]
    elif node.kind == "conditional":
        yield from ((node.body, node.orelse), (node.orelse, node.body))
    elif node.kind == "if" and (default := _given_by(node.body)).kind == "constant":
        test = node.test.source if node.test.kind == "unary" else node.test
        is_presence = test.kind != "compare" or test.value in ("in", "is not", "!=")
        is_absence = is_presence == (node.test is not test)
        if is_absence and test.kind == "compare" and test.value in ("in", "not in"):
            shapes = test.children[1].shape, test.children[0].shape
            reads = node.enclosing("function").find("subscript")
            yield from ((read, default) for read in reads if (read.source.shape, read.index.shape) == shapes)
        elif is_absence and (test.kind != "compare" or test.children[1].value is None):
            yield test.children[0] if test.kind == "compare" else test, default
    for handler in node.handlers:
        if any(known_name(module, name) in _MISSES for name in handler.test.find("name")):
            yield from ((read, _given_by(handler.body)) for read in node.body.find("subscript"))


def _given_by(block: Node) -> Node:
    """Return the value of a block that only returns or assigns one."""
    return block.children[0].source if [s.kind for s in block] in (["return"], ["assign"]) else EMPTY


def _passes_for_data(default: Node) -> bool:
    """Whether it is a number, a word or another entry, where None or an empty value would show the gap."""
    if default.kind != "constant":
        return default.kind == "subscript" or default.last_name.isupper()
    return type(default.value) in (int, float) or (default.is_string and bool(default.value))


def _strict_look_ups(module: Module, function: Node) -> set[tuple[int, int]]:
    """Return the look-ups that gave no usable value for a missing key, and that no test of it avoided."""
    asked = {
        (test.children[1].shape, test.children[0].shape)
        for test in _own(function, "compare")
        if test.value in ("in", "not in") and not any(test.enclosing("if").find("raise"))
    }
    tests = (choice.test for choice in _own(function, "if") if any(choice.find("raise")))
    refused = {part.shape for test in tests for node in test.walk() for part in module.follow(node).walk()}
    reads = (
        node
        for node in _own(function, "subscript", "call")
        if (node.kind == "subscript" and module.language == "python")
        or _is_relied_on(node)
        or ((found := _look_up(node)) and found[0].shape in refused)
    )
    return {(found[0].shape, found[1].shape) for found in map(_look_up, reads) if found} - asked


def _is_relied_on(read: Node) -> bool:
    """Whether a missing entry would have crashed the code around it, or given NaN."""
    user = read.parent or EMPTY
    is_entered = user.kind == "attribute" and "optional" not in user.flags
    return is_entered or (user.kind == "binary" and user.value in ("*", "/", "-"))


def _written(function: Node) -> set[tuple[int, int]]:
    """Return the entries that a function sets, as a counter does after `counts.get(key, 0)`."""
    targets = [node.target for node in _own(function, "assign")]
    setters = (call for call in _own(function, "call") if call.last_name == "set" and call.arguments)
    return {(target.source.shape, target.index.shape) for target in targets} | {
        (call.callee.source.shape, call.arguments[0].shape) for call in setters
    }
