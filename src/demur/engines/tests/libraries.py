"""The names that test runners and their libraries give to what a test uses, under any alias."""

from __future__ import annotations

from demur.core.patterns import lazy_pattern
from demur.engines.tests.constants import chain
from demur.model.names import known_name
from demur.syntax.module import Module, import_origin
from demur.syntax.node import EMPTY, Node

TESTS = frozenset({"it", "test", "specify", "xit", "xtest", "xspecify", "fit"})
_DEFAULT_EXPORTS = {
    **dict.fromkeys(("test", "ava", "tape", "@playwright/test"), "test"),
    **dict.fromkeys(("assert", "power-assert"), "assert"),
}
_PACKAGES = ("vitest", "chai", "mocha", "@jest/globals", "bun:test", "Deno")
_PATCHER = lazy_pattern(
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
    origin = next(filter(None, map(import_origin, module.lookup(node))), None)
    # A default export has no name but the one that its importer gives it.
    is_default = origin and origin[1] in ("", "default") and module.language == "typescript"
    if node.kind != "name" or is_default:
        return node.last_name
    return full_name(module, node).rpartition(".")[2]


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
    if root.kind != "name":
        return ["", *names], calls
    first = full_name(module, root)
    if first in _PACKAGES and names:
        return names, calls
    # A file's own `expect` wraps a library's.
    own = root.value if root.value == "expect" else ""
    return [_DEFAULT_EXPORTS.get(first) or exported_name(module, root) or own, *names], calls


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
