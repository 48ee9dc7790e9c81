"""What a test reaches beyond its own literals and mocks."""

from __future__ import annotations

from demur.core.patterns import lazy_pattern
from demur.engines.tests.assertions import assertions_of
from demur.engines.tests.constants import positional
from demur.engines.tests.fixtures import find_fixture
from demur.engines.tests.libraries import exported_name, is_test_context, patcher_of
from demur.engines.tests.model import Test
from demur.model.project import Project
from demur.model.tests_in_source import is_program_definition
from demur.syntax.module import Module, import_origin
from demur.syntax.node import DEFINITIONS, EMPTY, Node

_INERT_LIBRARY = lazy_pattern(
    r"(pytest|unittest|mock|hypothesis|math|typing|dataclasses|collections|itertools|functools|copy|decimal"
    r"|json|re|contextlib|vitest|@jest/globals|chai|sinon|ava|(node:)?(assert|test))([./].*)?"
)
_INERT_NAMES = frozenset(
    """len str int float bool list dict set tuple sum min max abs round sorted reversed range enumerate zip
    any all isinstance print type object map filter repr divmod Exception ValueError TypeError KeyError
    AssertionError RuntimeError ZeroDivisionError expect assert vi jest console Math JSON Object Array String
    Number Boolean Promise Error Set Map mocker""".split()
)
_OF_THE_RUNNER = frozenset("expect assert mock skip todo plan end pass log diagnostic test task".split())
_REACHES_OUT = lazy_pattern(
    r"import(_module|orskip|Actual|Original)?|requireActual|runpy|main|getfixturevalue"
)


def runs_other_code(project: Project, test: Test) -> bool:
    """Whether a name in the test leads to anything but a literal, a mock, or the test file's own code."""
    seen: set[Node] = set()
    pending = [(test.module, node) for node in (test.function, *(table.rows for table in test.tables))]
    while pending:
        module, code = pending.pop()
        if code in seen:
            continue
        seen.add(code)
        for node in code.walk():
            sources = _sources(project, module, node, test)
            if sources is None:
                return True
            pending += sources
    return False


def may_raise(project: Project, module: Module, call: Node) -> bool | None:
    """Whether a call's function, or one that it calls, raises. None unless the project defines it."""
    symbol = project.resolve(module, call.callee)
    home = project.module(symbol.path) if symbol and symbol.node.kind == "function" else None
    if not symbol or not home:
        return None
    inner = filter(None, (project.resolve(home, each.callee) for each in symbol.node.body.find("call")))
    return any(any(each.node.find("raise", "assert")) for each in (symbol, *inner))


def gives_a_result(project: Project, module: Module, call: Node) -> bool:
    """Whether a call runs a function of the project that returns a value."""
    symbol = project.resolve(module, call.callee)
    function = symbol.node if symbol and symbol.node.kind == "function" else EMPTY
    return any(node.source for node in function.body.find("return", skip=DEFINITIONS))


def _sources(project: Project, module: Module, node: Node, test: Test) -> list[tuple[Module, Node]] | None:
    """Return the code that gives a node its value, or None if that lies outside the tests."""
    if node.kind == "import" or (node.kind == "call" and _REACHES_OUT.fullmatch(exported_name(module, node))):
        return None
    if node.keyword("wraps") and patcher_of(module, node):
        return None
    if node.kind == "attribute" and node.source.dotted in ("self", "cls", "this"):
        return (
            []
            if node.value.startswith(("assert", "fail", "skip", "subTest"))
            else _of_attribute(module, node)
        )
    if node.kind == "other" and node.value.startswith("jsx"):
        return None
    if node.kind != "name" or "store" in node.flags or node.value in ("self", "cls", "this"):
        return []
    is_given = any(binding.node.kind == "param" for binding in module.lookup(node))
    if module.language == "typescript" and is_given and is_test_context(module, node):
        return [] if _is_the_runners(module, node) else None
    return _of_name(project, module, node, test)


def _is_the_runners(module: Module, context: Node) -> bool:
    """Whether a use of a test's context takes what the runner put there. A hook may put in anything."""
    use = context.parent or EMPTY
    if any(binding.node.target for binding in module.lookup(context)):  # it is destructured
        return context.value in _OF_THE_RUNNER
    if use.kind != "attribute":
        return use.kind == "call"
    call = use.parent or EMPTY
    return use.value in _OF_THE_RUNNER or (call.callee is use and bool(assertions_of(module, call)))


def _of_name(project: Project, module: Module, node: Node, test: Test) -> list[tuple[Module, Node]] | None:
    bindings = module.lookup(node)
    if not bindings or any(is_program_definition(module, binding.node) for binding in bindings):
        return [] if not bindings and node.value in _INERT_NAMES else None
    found: list[tuple[Module, Node]] = []
    for binding in bindings:
        if origin := import_origin(binding):
            if not _INERT_LIBRARY.fullmatch(origin[0]) or project.find_import(module.path, origin[0]):
                return None
        elif binding.node.kind == "param":
            if fixture := find_fixture(project, module, binding.node):
                found.append(fixture)
            elif _is_supplied_from_outside(module, binding.node, test):
                return None
        else:
            found.append((module, binding.node))
            if not test.function.contains(binding.node) and binding.node.kind == "assign":
                found += [(module, use.enclosing("function") or module.root) for use in _writes(module, node)]
    return found


def _writes(module: Module, name: Node) -> list[Node]:
    """Return the uses through which other code may fill a shared variable."""
    uses = module.scopes.reads.get(name.value, [])[:50]
    return [use for use in uses if (use.parent or EMPTY).kind in ("attribute", "subscript", "call")]


def _is_supplied_from_outside(module: Module, param: Node, test: Test) -> bool:
    function = param.enclosing("function")
    if param.value in _INERT_NAMES or any(param in table.targets for table in test.tables):
        return False
    if function is test.function:
        # Each patch that is given no stand-in hands its own to the next parameter.
        patches = [d for d in test.labels if patcher_of(module, d) and not d.keyword("new")]
        handed = sum(len(positional(d)) == 1 + (patcher_of(module, d) == "object") for d in patches)
        return param not in [each for each in function.params if each.value != "self"][:handed]
    if module.language == "python":
        return bool(function.decorators.children)
    # A function that declares tests gets their subject from its callers.
    return function.contains(test.function) or not (test.function.contains(function) or function.value)


def _of_attribute(module: Module, attribute: Node) -> list[tuple[Module, Node]] | None:
    owner = attribute.enclosing("class")
    members = [binding.node for binding in module.scopes.bound_in(owner).get(attribute.value, ())]
    writers = [
        place.enclosing("function")
        for place in module.scopes.attributes.get(attribute.value, [])[:50]
        if (place.parent or EMPTY).target is place and place.enclosing("class") is owner
    ]
    is_extended = owner.value in module.scopes.reads or (
        not owner.value.startswith("Test") and not owner.bases.children
    )
    return None if is_extended else [(module, node) for node in (*members, *writers)] or None
