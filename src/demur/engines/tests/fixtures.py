"""The code that a runner runs around a test: its fixtures and its hooks."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.core.text import decode
from demur.engines.tests.constants import chain, truth_of
from demur.engines.tests.libraries import exported_name
from demur.engines.tests.model import Test
from demur.model.members import star_statements
from demur.model.project import Project
from demur.syntax.module import Module, import_origin
from demur.syntax.node import EMPTY, Node

SET_UP = ("setUp", "setUpClass", "asyncSetUp", "setup_method", "setup_class", "setup_function")
SET_UP_CALLS = ("beforeEach", "beforeAll", "before")
TEAR_DOWN = (
    "tearDown",
    "tearDownClass",
    "asyncTearDown",
    "tearDownModule",
    "teardown",
    *(f"teardown_{scope}" for scope in ("method", "class", "function", "module")),
)
TEAR_DOWN_CALLS = ("afterEach", "afterAll", "after")
_SCRIPT_SETTINGS = lazy_pattern(r"package\.json|(vitest|vite|jest)\.config\.\w+")
_SET_UP_FILES = lazy_pattern(r"""setupFiles\w*["']?\s*:\s*(\[[^\]]*\]|["'].*?["'])""")
#: Each test of a file asks about the same few scopes.
_remembered = lru_cache(maxsize=32)


class Code(NamedTuple):
    module: Module
    node: Node


def fixture_decorator(module: Module, function: Node) -> Node:
    """Return the decorator that makes a function a fixture, or `EMPTY`."""
    return next((d for d in function.decorators if exported_name(module, d).endswith("fixture")), EMPTY)


def find_fixture(project: Project, module: Module, param: Node) -> Code | None:
    """Return the pytest fixture that fills a parameter."""
    if module.language != "python" or param.value in ("self", "cls"):
        return None
    return _fixture_named(project, module, param.value, param)


def fixtures_of(project: Project, test: Test) -> list[Code]:
    """Return the fixtures that a test asks for or gets unasked, and those that they ask for."""
    module = test.module
    if module.language != "python":
        return list(_script_fixtures(project, test))
    names = [param.value for param in test.function.params]
    for label in test.labels:
        if exported_name(module, label) == "usefixtures":
            names += [argument.value for argument in label.arguments]
    for scope in _fixture_scopes(project, module, test.node.enclosing("class")):
        names += _automatic_fixtures(project, scope)
    found = []
    for name in names:  # it grows
        if (fixture := _fixture_named(project, module, name, test.node)) and fixture not in found:
            found.append(fixture)
            names += [param.value for param in fixture.node.params]
    return found


def hooks_of(project: Project, test: Test, names: tuple[str, ...]) -> Iterator[Code]:
    """Yield the methods or calls of these names in the classes, suites and set-up files around a test."""
    module = test.module
    if module.language == "python":
        scopes = [*_classes(project, module, test.node.enclosing("class")), Code(module, module.root)]
    else:
        scopes = [Code(module, node) for node in test.node.ancestors() if node.kind in ("block", "module")]
        scopes += _set_up_files(project, module)
    for scope in scopes:
        yield from (Code(scope.module, node) for name in names for node in _statements(scope).get(name, ()))


def defined_in_tests(project: Project, module: Module, node: Node) -> Code | None:
    """Return the definition in the tests' own code that an expression names. No source file is parsed."""
    for binding in module.lookup(chain(node)[0])[:1]:
        if origin := import_origin(binding):
            path = project.find_import(module.path, origin[0])
            if not path or not project.roles.belongs_to_tests(path):
                return None
    symbol = project.resolve(module, node)
    home = project.module(symbol.path) if symbol and project.roles.belongs_to_tests(symbol.path) else None
    return Code(home, symbol.node) if symbol and home else None


def result_of(fixture: Node) -> Node:
    """Return the one expression that a fixture returns or yields, or `EMPTY`."""
    results = list(fixture.body.find("return", "yield", skip=("function", "class")))
    return results[0].source if len(results) == 1 else EMPTY


def _fixture_named(project: Project, module: Module, name: str, at: Node) -> Code | None:
    scopes = _fixture_scopes(project, module, at.enclosing("class"))
    namesakes = filter(None, (_fixtures_in(project, scope).get(name) for scope in scopes))
    return next((fixture for fixture in namesakes if not fixture.node.contains(at)), None)


@_remembered
def _fixture_scopes(project: Project, module: Module, owner: Node) -> list[Code]:
    """Return the classes and files whose fixtures pytest offers here, the nearest first."""
    files: list[Module | None] = [module]
    folder = module.path
    while folder:
        folder = posixpath.dirname(folder)
        files.append(project.module(posixpath.join(folder, "conftest.py")))
    scopes = _classes(project, module, owner)
    for file in filter(None, files):
        plugins = [
            node for b in file.top.get("pytest_plugins", ()) for node in b.value.walk() if node.is_string
        ]
        taken_in = _imported_files(project, file, [node.value for node in (*star_statements(file), *plugins)])
        scopes += [Code(file, file.root), *taken_in]
    return scopes


def _classes(project: Project, module: Module, owner: Node) -> list[Code]:
    symbol = project.resolve(module, owner)
    ancestors = project.mro(symbol) if symbol else []
    return [Code(home, each.node) for each in ancestors if (home := project.module(each.path))]


def _imported_files(project: Project, module: Module, specifiers: list[str]) -> list[Code]:
    paths = filter(None, (project.find_import(module.path, specifier) for specifier in specifiers))
    files = map(project.module, filter(project.roles.belongs_to_tests, paths))
    return [Code(file, file.root) for file in files if file]


@_remembered
def _fixtures_in(project: Project, scope: Code) -> dict[str, Code]:
    found = {}
    for name, (*_, binding) in scope.module.scopes.bound_in(scope.node).items():
        is_imported = binding.node.kind == "alias"
        code = defined_in_tests(project, scope.module, binding.node.target) if is_imported else None
        code = code or Code(scope.module, binding.node)
        if decorator := fixture_decorator(*code):
            found[decorator.keyword("name").value or name] = code
    return found


@_remembered
def _automatic_fixtures(project: Project, scope: Code) -> list[str]:
    return [
        name
        for name, fixture in _fixtures_in(project, scope).items()
        if truth_of(fixture.module, fixture_decorator(*fixture).keyword("autouse"))
    ]


@_remembered
def _statements(scope: Code) -> dict[str, list[Node]]:
    """Index a Python scope's functions, or a JavaScript scope's calls, by name."""
    index = defaultdict(list)
    for node in scope.node.body or scope.node:
        if scope.module.language == "python" and node.kind == "function":
            index[node.value].append(node)
        elif scope.module.language != "python" and node.kind == "call":
            index[exported_name(scope.module, node)].append(node)
    return index


@_remembered
def _set_up_files(project: Project, module: Module) -> list[Code]:
    """Return the files that a test file imports for their effect, and those that its runner loads first."""
    files = _imported_files(
        project, module, [node.value for node in module.nodes("import") if not node.children]
    )
    for path in project.tree.entries:
        folder, _, name = path.rpartition("/")
        if module.path.startswith(folder) and _SCRIPT_SETTINGS.fullmatch(name):
            listed = " ".join(_SET_UP_FILES.findall(decode(project.tree.read(path))))
            for given in re.findall(r"""["'](?:<rootDir>/)?(.+?)["']""", listed):
                file = project.module(project.typescript_imports.find(path, f"./{given}"))
                files += [Code(file, file.root)] if file else []
    return files


def _script_fixtures(project: Project, test: Test) -> Iterator[Code]:
    """Yield the fixtures of `test.extend({ name: ... })` that a test takes."""
    taken = {pair.index.value for param in test.function.params for pair in param.target}
    runner = defined_in_tests(project, test.module, chain(test.node)[0]) if taken else None
    for pair in runner.node.find("pair", skip=("function",)) if runner else ():
        if runner and pair.index.value in taken:
            yield from (Code(runner.module, node) for node in pair.find("function", skip=("function",)))
