"""The names that test runners and their libraries give to what a test uses, under any alias."""

from __future__ import annotations

import re

from demur.engines.tests.constants import chain
from demur.model.names import known_name
from demur.syntax.module import Module
from demur.syntax.node import EMPTY, Node

TESTS = frozenset({"it", "test", "specify", "xit", "xtest", "xspecify", "fit"})
#: Packages whose default export declares a test.
_TEST_FUNCTIONS = ("ava", "tape", "@playwright/test")
_PACKAGES = ("vitest", "chai", "mocha", "@jest/globals", "bun:test", "Deno")
_PATCHER = re.compile(
    r"(.+\.)?(mock|\w*mocker|MockerFixture|_?compat)\.(patch(\.object)?|spy)|patch(\.object)?"
    r"|(.+\.)?(setattr|delattr)"
    r"|(.+\.)?(vi|jest)\.(mock|doMock|spyOn|replaceProperty)|(.+\.)?(spyOn|mock\.method)|bun:test\.mock"
    r"|(.+\.)?stub|(.+\.)?(sinon|sandbox|testdouble)\.replace"
)


def full_name(module: Module, node: Node) -> str:
    """Return the qualified name of an expression or a callee, or "" for what the file defines itself.

    What a runner supplies, such as a fixture or a global, has no import and goes by its spelling.
    """
    node = node.callee or node
    name = known_name(module, node) or node.dotted
    return "" if name.startswith(f"{module.path}:") else name.removeprefix("builtins.")


def exported_name(module: Module, node: Node) -> str:
    """Return the last part of `full_name`, which stays the same where one library re-exports another."""
    node = node.callee or node
    return full_name(module, node).rpartition(".")[2] if node.kind == "name" else node.last_name


def patcher_of(module: Module, call: Node) -> str:
    """Return the library's name for a call that puts a stand-in in place, such as `patch`, or else ""."""
    name = full_name(module, call)
    return name.rpartition(".")[2] if _PATCHER.fullmatch(name) else ""


def script_chain(module: Module, node: Node) -> tuple[list[str], list[Node]]:
    """Return the names in `a(x).b.c(y)` and its calls, with the library's own name for `a`."""
    root, names, calls = chain(node)
    held = module.follow(root)
    if held.kind == "call" and held.callee.value == "extend":  # `test`, with more fixtures
        root = chain(held)[0]
    first = full_name(module, root) if root.kind == "name" else ""
    if first in _PACKAGES and names:
        return names, calls
    return ["test" if first in _TEST_FUNCTIONS else first.rpartition(".")[2], *names], calls


def is_test_context(module: Module, name: Node) -> bool:
    """Whether a name is the object that a JavaScript runner hands to a test, which helpers know as `t`."""
    for binding in module.lookup(name)[:1]:
        function = binding.node.enclosing("function")
        call = function.parent or EMPTY
        if call.kind == "call" and binding.node in function.params.children[:1]:
            names = script_chain(module, call)[0]
            if TESTS.intersection(names[:2]) and "each" not in names:
                return True
    return name.dotted == "t"
