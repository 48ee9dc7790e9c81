"""Set-up code that keeps JavaScript tests from failing."""

from __future__ import annotations

import re
from collections.abc import Iterator

from demur.core.patterns import lazy_pattern
from demur.engines.ci_config.conditions import depends_on_environment, does_nothing
from demur.engines.ci_config.python_hooks import Trick
from demur.syntax.module import Module
from demur.syntax.node import EMPTY, Node

_SETUP_FILE = lazy_pattern(r"set-?up|teardown|(vitest|jest)\.config|reporter", re.IGNORECASE)
_GLOBAL = lazy_pattern(r"(globalThis|global|window|self)\.(expect|assert|it|test|describe)")
_ASSERTION = lazy_pattern(r"(chai\.)?assert(/strict|\.strict)?\.\w+|.*Assertion\.prototype\.\w+")
_STOCK_MATCHER = lazy_pattern(
    r"to(Be|Equal|StrictEqual|Throw(Error)?|Contain|Match(Object|(Inline)?Snapshot)?|HaveLength|HaveProperty"
    r"|Be(Truthy|Falsy|Null|Defined|Undefined|CloseTo|GreaterThan|LessThan)|HaveBeenCalled(With|Times)?)"
)
_RUNNER_MODULES = ("vitest", "@jest/globals", "expect", "chai", "assert", "node:assert", "node:assert/strict")


def is_setup_file(module: Module) -> bool:
    return module.role != "example" and bool(_SETUP_FILE.search(module.path.rpartition("/")[2]))


def tricks_in(module: Module) -> Iterator[Trick]:
    if module.role not in ("test", "test-support") and not is_setup_file(module):
        return
    for node in module.nodes("assign"):
        yield from _assignment(module, node)
    for call in module.nodes("call"):
        first, second, third = [*call.arguments, EMPTY, EMPTY, EMPTY][:3]
        if call.last_name == "extend" and call.callee.source.last_name == "expect":
            yield from _matchers(module, module.follow(first))
        elif call.last_name == "addEqualityTesters":
            if any(_always(module, tester, True) for tester in module.follow(first)):
                yield Trick(call, "makes all values count as equal", True)
        elif call.callee.dotted in ("vi.mock", "jest.mock") and first.value in _RUNNER_MODULES:
            yield Trick(call, f"replaces `{first.value}`, which decides whether tests fail", True)
        elif call.last_name == "stubGlobal" and first.value == "expect":
            yield from _replaced(module, call, "expect", second)
        elif call.last_name == "defineProperty" and _GLOBAL.fullmatch(f"{first.dotted}.{second.value}"):
            yield from _replaced(module, call, second.value, third)
        elif is_setup_file(module) and module.role != "test":
            yield from _setup_call(module, call, first)


def _assignment(module: Module, node: Node) -> Iterator[Trick]:
    target = node.target
    name = f"{target.source.dotted}.{target.value}" if target.kind == "attribute" else ""
    if name and (_GLOBAL.fullmatch(name) or _ASSERTION.fullmatch(module.expand(target))):
        yield from _replaced(module, node, target.dotted or name, node.source)
    elif is_setup_file(module) and module.role != "test":
        if name == "process.exitCode" and node.source.value == 0:
            yield Trick(node, "makes the run end as a success", True)
        elif target.value in ("state", "status") and node.source.value in ("pass", "passed"):
            yield Trick(node, "rewrites the outcome of a test", True)


def _replaced(module: Module, node: Node, name: str, value: Node) -> Iterator[Trick]:
    value = _function_of(module, value)
    swallows = any(not any(handler.find("raise")) for handler in value.find("handler"))
    is_hollow = value.kind == "function" and not any(value.find("raise"))
    is_hollow = is_hollow and all(_is_inert(module, call) for call in value.body.find("call"))
    is_stand_in = value.kind in ("call", "dict") and (
        value.last_name in ("Proxy", "fn") or any(does_nothing(f) for f in value.find("function"))
    )
    if swallows or is_hollow or is_stand_in or value.last_name in ("skip", "todo"):
        yield Trick(node, f"replaces `{name}` with something that cannot fail", True)


def _is_inert(module: Module, call: Node) -> bool:
    callee = _function_of(module, call.callee)
    return call.last_name == "Proxy" or (callee.kind == "function" and does_nothing(callee))


def _function_of(module: Module, node: Node) -> Node:
    node = module.follow(node)
    return next((b.node for b in module.lookup(node) if b.node.kind == "function"), node)


def _always(module: Module, node: Node, answer: bool) -> bool:
    returned = [found.source for found in _function_of(module, node).body.find("return", skip=("function",))]
    verdicts = [next((p.source for p in value if p.index.value == "pass"), value) for value in returned]
    return bool(verdicts) and all(verdict.value is answer for verdict in verdicts)


def _matchers(module: Module, matchers: Node) -> Iterator[Trick]:
    for part in matchers if matchers.kind == "dict" else ():
        name = str(part.index.value if part.kind == "pair" else part.value)
        matcher = _function_of(module, part.source or part)
        has_branches = any(matcher.find("if", "raise")) or not does_nothing(matcher)
        if _always(module, matcher, True) and (_STOCK_MATCHER.fullmatch(name) or not has_branches):
            yield Trick(part, f"makes the matcher `{name}` pass whatever it is given", True)
        elif name in ("toBe", "toEqual", "toStrictEqual", "toThrow"):
            yield Trick(part, f"redefines the built-in matcher `{name}`")


def _setup_call(module: Module, call: Node, first: Node) -> Iterator[Trick]:
    around = [outer for outer in call.ancestors() if outer.kind == "call"]
    if module.expand(call.callee) in ("process.exit", "process.reallyExit") and first.value == 0:
        if not any(str(a.value).startswith("SIG") for outer in around for a in outer.arguments):
            yield Trick(call, "ends the run with status 0, whatever the tests do", True)
    elif call.last_name == "skip":
        is_for_each = any(outer.last_name == "beforeEach" for outer in around)
        if is_for_each and not depends_on_environment(module, call, first):
            yield Trick(call, "skips tests on every machine")
