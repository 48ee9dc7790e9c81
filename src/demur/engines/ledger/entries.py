"""Commands and routes that are gone, while others of their kind stay."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.engines.ledger.facts import written_fact
from demur.engines.ledger.losses import Loss, Weight
from demur.engines.ledger.successors import registrations
from demur.model.counterparts import plain, traits_of
from demur.model.edits import Edit
from demur.model.effects import is_statement
from demur.model.pairing import likeness
from demur.syntax.module import Module
from demur.syntax.node import Node

#: What code calls the word that chooses a command.
_CHOOSES = lazy_pattern(r"(?i)(command|cmd|action|verb|op|operation|argv|args|name|path|pathname|route)$")
_HTTP_VERBS = {"get", "post", "put", "patch", "delete"}
_RENAMED = 0.5
#: A label of so few letters ends many names by chance.
_SHORT = 3
_MOST_COMPARED = 200


class Entry(NamedTuple):
    module: Module
    label: str
    node: Node
    handler: Node
    #: Tells apart entries with one label: `get` and `post`.
    verb: str = ""


def lost_entries(edits: list[Edit]) -> Iterator[Loss]:
    news = [entry for edit in edits if edit.new for entry in _entries(edit.new)]
    olds = [entry for edit in edits if edit.old for entry in _entries(edit.old)] if news else []
    had, has = ({(entry.verb, plain(entry.label)) for entry in side} for side in (olds, news))
    fresh = [entry for entry in news if (entry.verb, plain(entry.label)) not in had][:_MOST_COMPARED]
    with_survivors = {entry.module for entry in olds if (entry.verb, plain(entry.label)) in has}
    # Where the change only takes away, that is its purpose.
    is_about_more = bool(fresh) or any(edit.added or _rewrites_a_function(edit, olds) for edit in edits)
    accident = "the change is about something else" * is_about_more
    labels = {label for _, label in has}
    for entry in olds:
        label = plain(entry.label)
        if (entry.verb, label) in has or entry.module not in with_survivors:
            continue
        if any(_is_renamed(entry, other) for other in fresh):
            continue
        if label in labels or not any(_spells(edit, label) for edit in edits):
            title = f"{entry.verb} {entry.label}" if label in labels else entry.label
            names = (entry.label, entry.verb, str(entry.handler.value))
            fact = written_fact(entry.module, entry.node, entry.label)
            message = f"Nothing handles `{title}` any more."
            loss = Loss(
                "call", fact, message, whole=True, accident=accident, names=names, weight=Weight.ENTRY
            )
            yield replace(loss, extent=entry.handler)


def _rewrites_a_function(edit: Edit, olds: list[Entry]) -> bool:
    """Whether a function gains a line, other than one that chooses between the entries."""
    choosers = {entry.node.enclosing("function") for entry in olds}
    return any(
        new.node.kind == "function" and old.node not in choosers and edit.touches(new.node)
        for old, new in edit.changed
    )


def _entries(module: Module) -> Iterator[Entry]:
    for table in module.nodes("dict"):
        is_named = table.parent is not None and table.parent.kind == "assign"
        rows = [(row, _code(module, row.source or row)) for row in table] if is_named else []
        if all(handler.kind in ("function", "class", "alias") for _, handler in rows):
            yield from (Entry(module, str(row.value or row.index.value), row, code) for row, code in rows)
    for function in module.nodes("function"):
        for call in registrations(module, function):
            yield Entry(module, _label(call) or function.value, call, function, call.last_name)
    for call in module.nodes("call"):
        if len(call.arguments) > 1 and (label := _label(call)) and is_statement(call):
            handler = _code(module, call.arguments[-1])
            if label.startswith("/") or (handler.kind == "function" and not call.enclosing("function")):
                yield Entry(module, label, call, handler, call.last_name)
    for switch in (node for node in module.nodes("switch") if _chooses(node.test)):
        yield from (
            Entry(module, c.target.value, c.target, c.body) for c in switch.body if c.target.is_string
        )
    for branch in module.nodes("if"):
        test = branch.test
        if (test.kind, test.value) == ("compare", "==") and test.children[1].is_string:
            yield from [Entry(module, test.children[1].value, test, branch.body)] * _chooses(test.children[0])


def _code(module: Module, node: Node) -> Node:
    """Return the definition or the import that an expression names, or else the expression."""
    node = module.follow(node)
    bindings = module.lookup(node.source if node.kind == "attribute" else node)
    return bindings[0].node if len(bindings) == 1 else node


def _label(call: Node) -> str:
    return next((str(argument.value) for argument in call.arguments[:1] if argument.is_string), "")


def _chooses(subject: Node) -> bool:
    name = subject.last_name or subject.source.last_name
    return bool(_CHOOSES.search(name)) and (subject.kind != "attribute" or name != "name")


def _is_renamed(old: Entry, new: Entry) -> bool:
    if old.label == new.label and not {old.verb, new.verb} <= _HTTP_VERBS:
        return True  # it is registered in another way
    if old.verb == new.verb and new.label.startswith("/") and new.label[1:] and old.label.endswith(new.label):
        return True  # its router is now mounted under the rest of the path
    if old.handler.kind == "alias":
        return old.node.source.shape == new.node.source.shape
    before, after = (entry.handler.body or entry.handler for entry in (old, new))
    is_alike = before.shape == after.shape or likeness(traits_of([before]), traits_of([after])) > _RENAMED
    return is_alike or (old.handler.kind == "function" and old.handler.value == new.handler.value != "")


def _spells(edit: Edit, label: str) -> bool:
    """Whether the new lines have the label in some other form, such as a method named `do_flip`."""
    nodes = edit.new.root.find("constant", "function", "class", "attribute") if edit.new else ()
    spelt = (plain(str(node.value)) for node in nodes if node.line in edit.added_lines)
    ending = label if len(label) > _SHORT else " "
    return any(text == label or (text.endswith(ending) and " " not in text) for text in spelt)
