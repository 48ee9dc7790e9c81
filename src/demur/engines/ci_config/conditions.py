"""When a statement in a hook runs: for chosen tests everywhere, or only on some machines."""

from __future__ import annotations

import re
from collections.abc import Iterator

from demur.core.patterns import lazy_pattern
from demur.syntax.module import Module
from demur.syntax.node import Node

_ASKS_THE_RUN = lazy_pattern(r"getoption|getini|getvalue|option|environ|getenv|env|platform|version_info")
#: Names that only pick tests apart.
_PLAIN = frozenset(
    "any all str len set list tuple isinstance hasattr getattr re fnmatch Path pathlib pytest AssertionError "
    "Exception enumerate reversed sorted range next".split()
)


def conditions_on(node: Node) -> Iterator[Node]:
    """The tests of the branches around it, and of the early exits before it."""
    inner = node
    for outer in node.ancestors():
        if outer.kind in ("if", "conditional", "handler"):
            yield outer.test
        elif outer.kind == "block":
            earlier = (part for part in outer if part.kind == "if" and part.line < inner.line)
            yield from (part.test for part in earlier if any(part.find("return", "continue")))
        elif outer.kind == "function":
            return
        inner = outer


def depends_on_environment(module: Module, node: Node, *also: Node) -> bool:
    """Whether an option, the platform or anything else but the test itself decides that this runs."""
    tests = [*conditions_on(node), *also]
    # An option that brings one named test back still leaves it out of every ordinary run.
    if any(
        c.is_string and re.search(r"(^|::)test_\w+$", c.value)
        for test in tests
        for c in test.find("constant")
    ):
        parts = (part for test in tests for part in (test if test.kind == "boolean" else [test]))
        tests = [part for part in parts if not any(c.last_name == "getoption" for c in part.find("call"))]
    return any(_asks_environment(module, test, 0) for test in tests)


def _asks_environment(module: Module, test: Node, depth: int) -> bool:
    for node in test.find("name", "attribute"):
        if _ASKS_THE_RUN.fullmatch(node.value) or node.value in ("args", "kwargs"):
            return True
        if node.kind == "attribute" or node.value in _PLAIN or module.expand(node).split(".")[0] in _PLAIN:
            continue
        bindings = module.lookup(node)
        if len(bindings) != 1 or bindings[0].node.kind == "alias" or depth > 3:
            if not bindings or any(binding.node.kind not in ("loop", "param") for binding in bindings):
                return True
        elif bindings[0].node.kind == "function":
            if _asks_environment(module, bindings[0].node.body, depth + 1):
                return True
        elif bindings[0].value and _asks_environment(module, bindings[0].value, depth + 1):
            return True
    return False


def does_nothing(function: Node) -> bool:
    """Return whether a function neither raises, asserts nor calls anything that could."""
    calls = (call for call in function.body.find("call") if call.last_name not in ("print", "log"))
    return not any(function.body.find("raise", "assert")) and not any(calls)
