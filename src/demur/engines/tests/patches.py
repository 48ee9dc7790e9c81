"""What a test replaces with a stand-in."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from demur.engines.tests.constants import chain, positional
from demur.engines.tests.model import Test
from demur.engines.tests.terms import find_fixture
from demur.model.bodies import hollowness
from demur.model.project import Project
from demur.syntax.module import Module, import_origin
from demur.syntax.node import EMPTY, Node

_MOCK_MAKERS = {"Mock", "MagicMock", "AsyncMock", "create_autospec", "fn", "stub"}
_SET_UP = {"setUp", "setUpClass", "asyncSetUp", "setup_method", "beforeEach", "beforeAll", "before"}


class Patch(NamedTuple):
    #: The attribute that is replaced, or "*" for all that a module exports.
    name: str
    #: The name of what it is replaced on, or the file of a mocked module.
    owner: str
    module: Module
    node: Node


def patches_of(project: Project, test: Test) -> Iterator[Patch]:
    for module, code in _code_around(project, test):
        for node in code.find("call", "assign"):
            yield from _patch(project, module, node)
    yield from _doubles(test)


def _doubles(test: Test) -> Iterator[Patch]:
    """Methods that the test calls on a mock of a class, or on its own subclass that overrides them."""
    module = test.module
    for call in test.function.body.find("call"):
        receiver, method = call.callee.source, call.callee.value
        made = module.follow(receiver)
        if made.kind != "call" or method.startswith(("assert", "reset_mock")):
            continue
        if made.last_name == "create_autospec" or (made.last_name in _MOCK_MAKERS and made.keyword("spec")):
            yield Patch(method, receiver.last_name, module, made)
        for binding in module.lookup(made.callee)[:1]:
            overrides = (
                node for node in binding.node.body if node.kind == "function" and node.value == method
            )
            is_subclass = binding.node.kind == "class" and binding.node.bases.children
            if is_subclass and (fake := next(overrides, None)) and hollowness(fake) == "constant":
                yield Patch(method, receiver.last_name, module, fake)


def _code_around(project: Project, test: Test) -> Iterator[tuple[Module, Node]]:
    """The test, and all that is set up for it."""
    module = test.module
    yield module, test.function
    for param in test.function.params:
        if fixture := find_fixture(project, module, param):
            yield fixture
    for scope in test.node.ancestors():
        if scope.kind == "class":
            yield module, scope.decorators
        for statement in scope if scope.kind in ("block", "module") else ():
            if statement.kind == "function":
                if statement.value in _SET_UP or any(
                    d.keyword("autouse").value for d in statement.decorators
                ):
                    yield module, statement
            elif statement.kind == "call" and statement.last_name in (*_SET_UP, "mock", "doMock"):
                yield module, statement


def _patch(project: Project, module: Module, node: Node) -> Iterator[Patch]:
    if node.kind == "assign":
        fake = node.source.kind == "function" or _MOCK_MAKERS.intersection(
            [*chain(node.source)[1], node.source.last_name]
        )
        if node.target.kind == "attribute" and fake and not _is_mock(module, node.target.source):
            yield Patch(node.target.value, node.target.source.last_name, module, node)
        return
    name, given = node.last_name, positional(node)
    if not given or node.keyword("wraps") or _passes_through(module, node):
        return
    if name in ("mock", "doMock") and given[0].is_string:
        yield from _mocked_module(project, module, node)
    elif name in ("patch", "setattr") and (target := module.follow(given[0])).is_string:
        owner, _, attribute = target.value.rpartition(".")
        if owner and attribute.isidentifier() and "/" not in owner:
            yield Patch(attribute, owner, module, node)
    elif len(given) > 1 and given[1].is_string:
        stubbed = name in ("spyOn", "method") and (len(given) > 2 or _is_stubbed(module, node))
        if stubbed or name in ("object", "setattr", "stub", "replace", "replaceProperty"):
            yield Patch(given[1].value, given[0].last_name, module, node)


def _is_mock(module: Module, node: Node) -> bool:
    made = module.follow(chain(node)[0])
    return made.last_name in _MOCK_MAKERS or made.kind == "dict"


def _passes_through(module: Module, call: Node) -> bool:
    """The stand-in calls the real thing."""
    fakes = [module.follow(node) for node in (*positional(call)[1:], call.keyword("side_effect"))]
    code = [b.node for fake in fakes for b in module.lookup(fake) if b.node.kind == "function"] + fakes
    names = (node.last_name.lower() for part in code for node in part.find("name", "attribute"))
    return call.last_name not in ("mock", "doMock") and any("orig" in n or "real" in n for n in names)


def _is_stubbed(module: Module, spy: Node) -> bool:
    """A spy runs the real code until it is told what to return."""
    parent = spy.parent or EMPTY
    uses = module.scopes.reads.get(parent.target.value, []) if parent.kind == "assign" else [spy]
    scope = spy.enclosing("function") or module.root
    told = ((use.parent or EMPTY).value for use in uses if scope.contains(use))
    return any(
        str(name).startswith(("mockReturn", "mockResolved", "mockRejected", "mockImpl")) for name in told
    )


def _mocked_module(project: Project, module: Module, call: Node) -> Iterator[Patch]:
    path = project.find_import(module.path, call.arguments[0].value)
    factory = call.arguments[1] if len(call.arguments) > 1 else EMPTY
    if path is None or factory.kind == "dict":  # `{ spy: true }` keeps the real code
        return
    if not any(factory.find("spread")):
        yield Patch("*", path, module, call)
        return
    for pair in factory.find("pair"):
        wraps = any(node.value == pair.index.value for node in pair.source.find("attribute"))
        if pair.index.is_string and not wraps:
            yield Patch(pair.index.value, path, module, call)


def replaces(project: Project, patch: Patch, module: Module, callee: Node) -> bool:
    """Whether a call in the test reaches the stand-in."""
    root = chain(callee)[0]
    origin = next(filter(None, map(import_origin, module.lookup(root))), None)
    if patch.node.last_name in ("mock", "doMock"):
        named = patch.name in ("*", callee.last_name)
        return bool(named and origin and project.find_import(module.path, origin[0]) == patch.owner)
    if callee.kind == "name":
        # A name that was imported before the patch still means the real thing.
        item = patch.node.parent or EMPTY
        is_handle = item.kind in ("item", "assign") and item.target.dotted == callee.value
        local = any(
            b.node.enclosing("function") and b.node.line > patch.node.line for b in module.lookup(callee)
        )
        is_own = patch.owner.rpartition(".")[2] in module.path.removesuffix(".py").split("/")[-1:]
        return is_handle or (callee.value == patch.name and bool(origin) and (local or is_own))
    if callee.last_name != patch.name:
        return False
    owner = patch.owner.rpartition(".")[2]
    receiver = callee.source
    made = module.follow(receiver)
    names = {receiver.last_name, made.last_name, module.expand(receiver).rpartition(".")[2]}
    return owner in names or ((owner == "prototype" or owner[:1].isupper()) and made.kind != "call")
