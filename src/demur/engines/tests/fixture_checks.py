"""The checks that fixtures and hooks make once a test has begun. Earlier ones say nothing of the test."""

from __future__ import annotations

from collections.abc import Iterator

from demur.engines.tests.assertions import SOUNDS_LIKE_A_CHECK
from demur.engines.tests.fixtures import (
    SET_UP,
    SET_UP_CALLS,
    TEAR_DOWN,
    TEAR_DOWN_CALLS,
    Code,
    defined_in_tests,
    find_fixture,
    fixture_decorator,
    fixtures_of,
    hooks_of,
    result_of,
)
from demur.engines.tests.libraries import exported_name
from demur.engines.tests.model import Test
from demur.engines.tests.reading import helper_of, read_function
from demur.model.project import Project
from demur.syntax.module import Module
from demur.syntax.node import EMPTY, Node

#: Their first argument is a function to run when the test is over.
_FINALIZERS = ("addfinalizer", "addCleanup", "addAsyncCleanup", "addClassCleanup", "onTestFinished")


def checked_by_fixtures(project: Project, test: Test) -> bool:
    """Whether a fixture or a hook has a check that can fail because of what the test does."""
    fixtures = fixtures_of(project, test)
    later = [*hooks_of(project, test, TEAR_DOWN), *_passed_on(project, test)]
    for module, hook in hooks_of(project, test, TEAR_DOWN_CALLS):
        later += (code for argument in hook.arguments for code in _code_behind(project, module, argument))
    for module, code in (*fixtures, *hooks_of(project, test, (*SET_UP, *SET_UP_CALLS))):
        calls = (call for call in code.find("call") if exported_name(module, call) in _FINALIZERS)
        for finalizer in (argument for call in calls for argument in call.arguments[:1]):
            own = list(_code_behind(project, module, finalizer))
            if not own and SOUNDS_LIKE_A_CHECK.match(finalizer.last_name):
                return True
            later += own
        for callback in code.arguments[-1:]:  # vitest runs what a set-up returns as its teardown
            later += _code_behind(project, module, result_of(callback))
    later += (stand_in for fixture in fixtures for stand_in in _stand_ins(fixture))
    return any(read_function(project, test, code) for code in later) or any(
        read_function(project, test, fixture, after_yield=True) for fixture in fixtures
    )


def _passed_on(project: Project, test: Test) -> Iterator[Code]:
    """Yield the code that a test gets from a fixture and lets others call. What it calls is read with it."""
    for name in test.function.body.find("name"):
        params = (binding.node for binding in test.module.lookup(name) if binding.node.kind == "param")
        for fixture in filter(None, (find_fixture(project, test.module, param) for param in params)):
            callee = name.parent if name.parent and name.parent.kind == "attribute" else name
            if (callee.parent or EMPTY).callee is not callee or not helper_of(project, test.module, callee):
                yield from _code_behind(project, fixture.module, result_of(fixture.node))


def _stand_ins(fixture: Code) -> Iterator[Code]:
    """Yield the functions that a fixture defines and installs, unless it does so for every test."""
    module, function = fixture
    if not fixture_decorator(module, function).keyword("autouse"):
        given = {
            part.value for call in function.body.find("call") for a in call.arguments for part in a.walk()
        }
        yield from (Code(module, node) for node in function.body.find("function") if node.value in given)


def _code_behind(project: Project, module: Module, value: Node) -> Iterator[Code]:
    """Yield the tests' own functions that an expression holds or names, and the methods of such classes."""
    for part in module.follow(value).find("name", "attribute", "function", skip=("function",)):
        found = defined_in_tests(project, module, part) if part.dotted not in ("self", "cls") else None
        if found and found.node.kind == "class":
            yield from (Code(found.module, node) for node in found.node.body if node.kind == "function")
        elif found and found.node.kind == "function" and (part.parent or EMPTY).callee is not part:
            yield found
