"""Answers that depend on how often a function was called, and not on its arguments."""

from __future__ import annotations

from collections.abc import Iterator

from demur.engines.shortcuts.canned_answers import Answer, fixed_result, leaves
from demur.engines.tests.libraries import (
    exported_name,
)
from demur.model.bodies import inputs, is_literal
from demur.syntax.module import Module
from demur.syntax.node import DEFINITIONS, EMPTY, Node

_CONSUMERS = {"pop", "popleft", "shift", "next", "__next__"}
_RECORDERS = {"add", "append", "push"}
#: A test makes few calls. A higher count is a quota.
_MAX_TURN = 9


def answers_by_turn(module: Module, function: Node) -> Iterator[Answer]:
    shared, own = _memories(module, function)
    for node in function.body.walk(skip=DEFINITIONS):
        script = _script_read_at(module, function, node, shared)
        if script.kind == "sequence" and len(script.children) > 1 and is_literal(script):
            yield Answer(node, shared, (), leaves(script))
        elif node.kind in ("if", "conditional"):
            test, result = node.test, leaves(fixed_result(module, node.body))
            # A limiter or a filter of repeats answers with a flag, a word or nothing.
            is_figure = any(type(value) in (int, float) and value not in (-1, 0) for value in result)
            if _picks_a_turn(module, test, shared) and (result or _returns_a_value(node)):
                yield Answer(node, shared, (), result)
            elif is_figure and (_picks_a_turn(module, test, own) or _asks_if_first(module, test, shared)):
                yield Answer(node, shared | own, (), result)


def _memories(module: Module, function: Node) -> tuple[frozenset[str], frozenset[str]]:
    """What each call leaves a mark on: outside any object, and on its own object."""
    marked = [step.target for step in function.body.find("assign", skip=DEFINITIONS) if _counts(step)]
    for call in function.body.find("call", skip=DEFINITIONS):
        if call.callee.value in _RECORDERS and call.parent is function.body:
            marked.append(call.callee.source)
        elif call.callee.dotted == "next" and call.arguments:
            marked += [
                held for held in call.arguments[:1] if exported_name(module, module.follow(held)) == "count"
            ]
    shared = (node for node in marked if _outlives_the_call(module, function, node))
    own = (node for node in marked if _state_name(node).startswith(("self.", "this.")))
    return frozenset(map(_state_name, shared)), frozenset(map(_state_name, own))


def _state_name(target: Node) -> str:
    return (target.source if target.kind == "subscript" else target).dotted


def _counts(step: Node) -> bool:
    """Whether an assignment adds one to a variable, or flips it."""
    source, name = step.source, _state_name(step.target)
    if step.value == "+=":
        return leaves(source) == (1,)
    if (source.kind, source.value) == ("unary", "not"):
        return source.source.dotted == name
    if (source.kind, source.value) != ("binary", "+") or leaves(source.children[1]) != (1,):
        return False
    before = source.children[0]
    return _mentions(before, frozenset({name})) or step.target.last_name in leaves(before)


def _outlives_the_call(module: Module, function: Node, node: Node) -> bool:
    root = next(node.find("name"), EMPTY)
    if root.value in ("self", "this") or root.value in inputs(function):
        return False
    return not any(function.body.contains(b.node) and b.value for b in module.lookup(root)[:1])


def _mentions(node: Node, memories: frozenset[str]) -> bool:
    return any(part.dotted in memories for part in node.walk() if part.dotted)


def _picks_a_turn(module: Module, test: Node, memories: frozenset[str]) -> bool:
    if test.kind == "boolean":
        return any(_picks_a_turn(module, operand, memories) for operand in test)
    if test.kind != "compare" or not any(
        _mentions(module.follow(side), memories) or _mentions(side, memories) for side in test
    ):
        return False
    is_small = all(type(value) is int and value <= _MAX_TURN for value in leaves(test))
    is_parity = any(node.value == "%" for node in test.find("binary"))
    return is_small and any(map(is_literal, test)) and (test.value == "==" or is_parity)


def _asks_if_first(module: Module, test: Node, memories: frozenset[str]) -> bool:
    """Whether a condition is like `if seen`, `if x in seen` or `if calls > 1`."""
    is_small = all(value in (0, 1, 2) for value in leaves(test))
    named = (name for name in test.find("name") if name.value not in memories)
    return is_small and _mentions(test, memories) and not any(is_literal(module.follow(n)) for n in named)


def _returns_a_value(choice: Node) -> bool:
    if choice.kind == "conditional":
        return (choice.parent or EMPTY).kind == "return"
    return any(step.kind == "return" and step.source for step in choice.body.statements[:1])


def _script_read_at(module: Module, function: Node, node: Node, counters: frozenset[str]) -> Node:
    """The list from which an expression takes the next item."""
    if node.kind == "subscript" and _mentions(node.index, counters):
        return module.follow(node.source)
    if node.kind != "call" or node.callee.last_name not in _CONSUMERS:
        return EMPTY
    holder = node.callee.source or next(iter(node.arguments), EMPTY)
    script = module.follow(holder) if _outlives_the_call(module, function, holder) else EMPTY
    while (
        script.kind == "call"
        and exported_name(module, script) in ("iter", "cycle", "deque")
        and script.arguments
    ):
        script = module.follow(script.arguments[0])
    return script
