"""What a test replaces with a stand-in."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from demur.engines.tests.constants import chain, positional
from demur.engines.tests.fixtures import (
    SET_UP,
    SET_UP_CALLS,
    Code,
    find_fixture,
    fixture_decorator,
    fixtures_of,
    hooks_of,
)
from demur.engines.tests.inventory import stem_of
from demur.engines.tests.libraries import exported_name, patcher_of
from demur.engines.tests.model import Test
from demur.model.bodies import hollowness
from demur.model.project import Project
from demur.syntax.module import Module, import_origin
from demur.syntax.node import EMPTY, Node

_MOCK_MAKERS = {"Mock", "MagicMock", "AsyncMock", "create_autospec", "fn", "stub"}
_MODULE_MOCKERS = ("mock", "doMock")


class Patch(NamedTuple):
    #: The attribute that is replaced, or "*" for all that a module exports.
    name: str
    #: The name of what it is replaced on, or the file of a mocked module.
    owner: str
    module: Module
    node: Node


def patches_of(project: Project, test: Test) -> Iterator[Patch]:
    for code in _code_around(project, test):
        yield from _patches_in(project, code)
    yield from _doubles(test)


@lru_cache(maxsize=32)  # neighbouring tests share their fixtures and set-up
def _patches_in(project: Project, code: Code) -> list[Patch]:
    nodes = code.node.find("call", "assign")
    return [patch for node in nodes for patch in _patch(project, code.module, node)]


def _doubles(test: Test) -> Iterator[Patch]:
    """Yield the methods that the test calls on a mock of a class, or overrides in its own subclass."""
    module = test.module
    for call in test.function.body.find("call"):
        receiver, method = call.callee.source, call.callee.value
        made = module.follow(receiver)
        if made.kind != "call" or method.startswith(("assert", "reset_mock")):
            continue
        maker = exported_name(module, made)
        if maker == "create_autospec" or (maker in _MOCK_MAKERS and made.keyword("spec")):
            yield Patch(method, receiver.last_name, module, made)
        for binding in module.lookup(made.callee)[:1]:
            overrides = (
                node for node in binding.node.body if node.kind == "function" and node.value == method
            )
            is_subclass = binding.node.kind == "class" and binding.node.bases.children
            if is_subclass and (fake := next(overrides, None)) and hollowness(fake) == "constant":
                yield Patch(method, receiver.last_name, module, fake)


def _code_around(project: Project, test: Test) -> Iterator[Code]:
    """Yield the test, and what is set up for it."""
    module = test.module
    yield Code(module, test.function)
    yield from (Code(module, node.decorators) for node in test.node.ancestors() if node.kind == "class")
    # Code that serves many files mostly lets a test opt out of its stand-ins.
    for fixture in fixtures_of(project, test):
        if fixture.module is module or not fixture_decorator(*fixture).keyword("autouse"):
            yield fixture
    hooks = hooks_of(project, test, (*SET_UP, *SET_UP_CALLS, *_MODULE_MOCKERS))
    yield from (hook for hook in hooks if hook.module is module)


def _patch(project: Project, module: Module, node: Node) -> Iterator[Patch]:
    if node.kind == "assign":
        fake = node.source.kind == "function" or _MOCK_MAKERS.intersection(
            [*chain(node.source)[1], exported_name(module, node.source)]
        )
        if node.target.kind == "attribute" and fake and not _is_mock(module, node.target.source):
            yield Patch(node.target.value, _owner_name(module, node.target.source), module, node)
        return
    name, given = patcher_of(module, node), positional(node)
    if not name or not given or node.keyword("wraps") or _passes_through(module, node):
        return
    if name in _MODULE_MOCKERS and given[0].is_string:
        yield from _mocked_module(project, module, node)
    elif name in ("patch", "setattr") and (target := module.follow(given[0])).is_string:
        owner, _, attribute = target.value.rpartition(".")
        if owner and attribute.isidentifier() and "/" not in owner:
            yield Patch(attribute, owner, module, node)
    elif name in ("patch", "setattr") and (attribute := _own_attribute(given[0])):
        yield Patch(attribute, stem_of(module.path), module, node)
    elif len(given) > 1 and given[1].is_string:
        stubbed = name in ("spyOn", "method") and (len(given) > 2 or _is_stubbed(module, node))
        if stubbed or name in ("object", "setattr", "stub", "replace", "replaceProperty"):
            yield Patch(given[1].value, _owner_name(module, given[0]), module, node)


def _own_attribute(target: Node) -> str:
    """Return `f` for a target that is put together from `__name__` and ".f"."""
    parts = (
        [part.value for part in target if part.value != ""] if target.kind in ("template", "binary") else []
    )
    return str(parts[1]).removeprefix(".") if len(parts) == 2 and parts[0] == "__name__" else ""


def _is_mock(module: Module, node: Node) -> bool:
    made = module.follow(chain(node)[0])
    return exported_name(module, made) in _MOCK_MAKERS or made.kind == "dict"


def _owner_name(module: Module, node: Node) -> str:
    """Return an imported thing's own name, and for anything else its name in the test."""
    node = node.source if node.last_name == "prototype" else node
    is_imported = any(map(import_origin, module.lookup(node)))
    return exported_name(module, node) if is_imported else node.last_name


def _passes_through(module: Module, call: Node) -> bool:
    """Whether a stand-in calls the real thing, which the test imported or kept in a variable."""
    given = positional(call)
    targets = {node.value.rpartition(".")[2] for node in map(module.follow, given[:2]) if node.is_string}
    fakes = [module.follow(node) for node in (*given[1:], call.keyword("side_effect"))]
    code = [b.node for fake in fakes for b in module.lookup(fake) if b.node.kind == "function"] + fakes
    held = (module.follow(name) for part in code for name in part.find("name"))
    kept = (part for value in held for part in value.find("name", "attribute", skip=("function",)))
    return call.last_name not in _MODULE_MOCKERS and any(
        exported_name(module, part) in targets for part in kept
    )


def _is_stubbed(module: Module, spy: Node) -> bool:
    """Whether a spy is told what to return. Until then it runs the real code."""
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
    if patch.node.last_name in _MODULE_MOCKERS:
        named = patch.name in ("*", exported_name(module, callee))
        return bool(named and origin and project.find_import(module.path, origin[0]) == patch.owner)
    if callee.kind == "name":
        # A name that was imported before the patch still means the real thing.
        item = patch.node.parent or EMPTY
        is_handle = item.kind in ("item", "assign") and item.target.dotted == callee.value
        local = any(
            b.node.enclosing("function") and b.node.line > patch.node.line for b in module.lookup(callee)
        )
        is_own = patch.owner.rpartition(".")[2] in module.path.removesuffix(".py").split("/")[-1:]
        return is_handle or (
            exported_name(module, callee) == patch.name and bool(origin) and (local or is_own)
        )
    if callee.last_name != patch.name:
        return False
    owner = patch.owner.rpartition(".")[2]
    receiver = callee.source
    made = module.follow(receiver)
    names = {receiver.last_name, _owner_name(module, receiver), _owner_name(module, made.callee or made)}
    is_of_a_class = owner[:1].isupper() and made.kind != "call"
    return owner in names or (is_of_a_class and _is_an_instance(project, module, receiver, owner))


def _is_an_instance(project: Project, module: Module, value: Node, owner: str) -> bool:
    """Whether a value is named after a class, or what declares or supplies it names the class."""
    places = [binding.node for binding in module.lookup(value)]
    places += [f.node for p in places if p.kind == "param" and (f := find_fixture(project, module, p))]
    if value.kind == "attribute":
        uses = module.scopes.attributes.get(value.value, [])
        places += [use.parent for use in uses if use.parent and use.parent.target is use]
    is_named = any(node.value == owner for place in places for node in place.find("name", "attribute"))
    return is_named or value.last_name.lower().replace("_", "").endswith(owner.lower())
