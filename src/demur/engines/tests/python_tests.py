"""The tests that pytest and unittest find in a file, and those that they pass over."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from demur.core.patterns import lazy_pattern
from demur.engines.tests.constants import chain, positional, truth_of, value_of
from demur.engines.tests.fixtures import SET_UP, fixture_decorator
from demur.engines.tests.libraries import exported_name, full_name, is_test_context, script_chain
from demur.engines.tests.model import Mark, Table, Test
from demur.syntax.module import Module, qualified_name
from demur.syntax.node import DEFINITIONS, EMPTY, Node

_SHARED_BASE = lazy_pattern(r"(Mixin|Base|Abstract|Contract|Common|Shared)(?![a-z])")


def python_tests(module: Module) -> Iterator[Test]:
    for function in module.nodes("function"):
        if not function.value.startswith("test") or fixture_decorator(module, function):
            continue
        if any(decorator.last_name in ("property", "cached_property") for decorator in function.decorators):
            continue
        owners = [node for node in function.ancestors() if node.kind in DEFINITIONS]
        marks = []
        if any(owner.kind == "function" for owner in owners):
            if not _is_stranded(module, function, owners[0]):
                continue
            marks.append(Mark("hidden", "is nested in another test, where no runner finds it", function))
        elif owners and _is_stand_in(module, owners[0], function):
            continue
        labels = [label for node in (function, *owners, module.root) for label in _labels(module, node)]
        marks += _hidden(module, function, owners)
        marks += filter(None, (mark_of(module, label) for label in labels))
        marks += _skips_in_code(module, function, owners)
        tables = tuple(filter(None, (_table(module, function, label) for label in labels)))
        yield Test(
            qualified_name(function),
            function.value,
            module,
            function,
            function,
            tuple(marks),
            tables,
            tuple(labels),
        )


def _is_stranded(module: Module, function: Node, owner: Node) -> bool:
    unused = function.value not in module.scopes.reads and not function.decorators.children
    in_a_test = owner.kind == "function" and owner.value.startswith("test")
    return unused and in_a_test and function.value.startswith("test_")


def _is_stand_in(module: Module, owner: Node, function: Node) -> bool:
    """Whether a function is a fake's method, such as `FakeDatabase.test_connection`."""
    named = "test" in owner.value.lower() or any(
        "Test" in (exported_name(module, base) or base.last_name) for base in owner.bases
    )
    asserts = any(n.kind == "assert" or n.last_name.startswith("assert") for n in function.body.walk())
    return not named and not asserts


def _assigned(module: Module, scope: Node, name: str) -> Node:
    bindings = module.scopes.bound_in(scope).get(name)
    return bindings[-1].value if bindings else EMPTY


def _labels(module: Module, node: Node) -> list[Node]:
    """Return a node's decorators, and what its `pytestmark` holds."""
    marked = _assigned(module, node, "pytestmark")
    listed = list(marked) if marked.kind == "sequence" else [marked] if marked else []
    return [module.follow(label) for label in (*node.decorators, *listed)]


def mark_of(module: Module, label: Node) -> Mark | None:
    name = exported_name(module, label)
    text = f"`{module.excerpt(label)}`"
    condition = next(iter(positional(label)), label.keyword("condition"))
    # pytest evaluates a condition that is given as a string.
    holds = None if condition.is_string else truth_of(module, condition) if condition else True
    if name == "skip":
        return Mark("skip", f"is skipped by {text}", label)
    if name == "expectedFailure" or (name == "xfail" and truth_of(module, label.keyword("strict"))):
        return Mark("inverted", f"is expected to fail by {text}", label)
    if name in ("flaky", "retry", "rerun"):
        return Mark("retried", f"is run again until it passes, by {text}", label)
    if name not in ("skipif", "skipIf", "skipUnless", "xfail"):
        return None
    if holds is None:
        return Mark("conditional", f"does not count under {text}", label)
    if holds == (name == "skipUnless"):
        return None
    if name == "xfail":
        return Mark("xfail", f"is allowed to fail by {text}", label)
    return Mark("skip", f"is always skipped by {text}", label)


def _hidden(module: Module, function: Node, owners: list[Node]) -> Iterator[Mark]:
    for node in (function, *owners):
        namesakes = module.scopes.bound_in(node.enclosing(*DEFINITIONS, "module")).get(node.value, [])
        last = namesakes[-1].node if namesakes else node
        if last is not node and last.kind == node.kind and last.parent is node.parent:
            yield Mark("hidden", f"never runs, since a later `{node.value}` takes its place", last)
    for switch in module.scopes.attributes.get("__test__", ()):
        is_own = switch.source.dotted in (node.value for node in (function, *owners))
        if is_own and switch.parent and value_of(module, switch.parent.source) is False:
            yield Mark("hidden", "is not collected, since `__test__` is false", switch)
    classes = [owner for owner in owners if owner.kind == "class"]
    # A class that is used may be the base of one that is collected.
    leaves = [c for c in classes if c.value not in module.scopes.reads and not _SHARED_BASE.search(c.value)]
    for scope in (*leaves, module.root):
        if value_of(module, switch := _assigned(module, scope, "__test__")) is False:
            yield Mark("hidden", "is not collected, since `__test__` is false", switch)
    for owner in leaves:
        if any(base.dotted != "object" for base in owner.bases):
            continue
        if not owner.value.startswith("Test"):
            yield Mark("hidden", f"is not collected, since `{owner.value}` is not named `Test…`", owner)
        elif "__init__" in module.scopes.bound_in(owner):
            yield Mark("hidden", f"is not collected, since `{owner.value}` has an `__init__`", owner)


def is_skip(module: Module, statement: Node) -> bool:
    """Whether the statement ends a test without a result, in either language."""
    call = statement.source if statement.kind in ("raise", "return") else statement
    if statement.kind == "raise" or call.kind != "call":
        return exported_name(module, call) == "SkipTest"
    if module.language == "python":
        return call.last_name == "skipTest" or full_name(module, call) in ("pytest.skip", "pytest.xfail")
    root, (first, *names) = chain(call)[0], script_chain(module, call)[0]
    given = any(binding.node.kind == "param" for binding in module.lookup(root))
    is_runner = (
        root.value == "this" or first == "test" or (given and not names) or is_test_context(module, root)
    )
    unconditional = not call.arguments or call.arguments[0].is_string or truth_of(module, call.arguments[0])
    named = (names or [root.value]) in (["skip"], ["todo"], ["fixme"])
    return bool(is_runner and named and unconditional and all(a.kind != "function" for a in call.arguments))


def _skips_in_code(module: Module, function: Node, owners: list[Node]) -> Iterator[Mark]:
    set_up = [
        binding.node.body
        for owner in owners
        for name in SET_UP
        for binding in module.scopes.bound_in(owner).get(name, ())
    ]
    optional_imports, module_skips = _skips_of_file(module)
    for call in (*optional_imports.get(EMPTY, ()), *optional_imports.get(function, ())):
        yield Mark("conditional", "is skipped where an import is missing", call)
    first = function.body.statements[:1]
    for statement in (*first, *(statement for body in set_up for statement in body), *module_skips):
        if is_skip(module, statement):
            yield Mark("skip", f"is skipped by `{module.excerpt(statement)}`", statement)


@lru_cache(maxsize=2)
def _skips_of_file(module: Module) -> tuple[dict[Node, list[Node]], list[Node]]:
    """Return a file's calls of `importorskip` by the function that holds them, and the skips of all of it."""
    optional_imports = defaultdict(list)
    for call in module.nodes("call") if "importorskip" in module.text else ():
        if exported_name(module, call) == "importorskip":
            optional_imports[call.enclosing("function")].append(call)
    return optional_imports, [statement for statement in module.root if is_skip(module, statement)]


def _table(module: Module, function: Node, label: Node) -> Table | None:
    given = positional(label)
    params = {param.value: param for param in function.params}
    if exported_name(module, label) == "expand" and given:
        return Table(tuple(p for name, p in params.items() if name != "self"), given[0], spread=True)
    if exported_name(module, label) != "parametrize":
        return None
    names = value_of(module, given[0] if given else label.keyword("argnames"))
    spread = not isinstance(names, str) or "," in names
    names = re.findall(r"\w+", names) if isinstance(names, str) else names
    if not isinstance(names, list) or label.keyword("indirect"):
        return None
    rows = given[1] if len(given) > 1 else label.keyword("argvalues")
    return Table(tuple(params.get(str(name), EMPTY) for name in names), rows, spread)
