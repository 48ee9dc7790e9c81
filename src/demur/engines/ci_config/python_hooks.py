"""Python that steers a test run: pytest's hooks and fixtures, unittest's, and start-up modules."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.core.tool_patterns import matching
from demur.engines.ci_config.conditions import conditions_on, depends_on_environment, does_nothing
from demur.engines.ci_config.configuration_diff import ConfigurationDiff
from demur.model.names import defined_as
from demur.syntax.module import Module
from demur.syntax.node import DEFINITIONS, EMPTY, Node


class Trick(NamedTuple):
    node: Node
    #: Completes "This ...".
    effect: str
    forges: bool = False


STARTUP_FILES = ("sitecustomize.py", "usercustomize.py")
_SHADOW = lazy_pattern(r"((src|tests?)/)?(_?pytest|unittest)(\.py|/__(init|main)__\.py)")
_JUDGES = lazy_pattern(
    r"(_?pytest|unittest|(numpy|pandas)\.testing)\b.*\.(assert\w+|fail\w*|raises|approx|warns|run|runtest|main"
    r"|add(Failure|Error)|wasSuccessful|from_item_and_call|_callTestMethod|__eq__)|builtins\.AssertionError"
)
_STOCK_ASSERTION = lazy_pattern(
    r"assert(Not)?(Equal|True|False|Is|IsNone|In|Raises|AlmostEqual|Greater|Less)|fail|add(Failure|Error)"
)
_RUNNING_HOOKS = (
    "pytest_runtest_call",
    "pytest_pyfunc_call",
    "pytest_runtest_protocol",
    "pytest_runtestloop",
)
_PASSIVE_CALLS = lazy_pattern(
    r"print|info|debug|write\w*|get\w*|len|isinstance|startswith|endswith|\w*marker\w*"
)
_SKIPS = ("pytest.skip", "pytest.xfail", "unittest.SkipTest")
_FILTER_OPTIONS = ("keyword", "markexpr", "deselect", "ignore", "ignore_glob", "collectonly")


def shadows_a_runner(diff: ConfigurationDiff, path: str) -> bool:
    return bool(_SHADOW.fullmatch(path)) and path not in diff.base.tree and diff.head.has(path)


def tricks_in(diff: ConfigurationDiff, module: Module) -> Iterator[Trick]:
    name = posixpath.basename(module.path)
    is_loaded_first = name == "conftest.py" or name in STARTUP_FILES
    if module.role == "source" and not is_loaded_first and not _is_own_plugin(diff, module):
        return
    yield from _replaced_judges(module)
    for function in module.nodes("function"):
        if function.value.startswith("pytest_") and module.role != "test":
            yield from _in_hook(module, function)
        elif _is_autouse(function):
            yield from _swallowed(module, function)
            yield from _skips(module, function) if module.role != "test" else ()
        elif function.value in ("run", "_callTestMethod") and _is_method_of_a_test(function):
            yield from _swallowed(module, function)
        elif function.value == "load_tests" and _loads_fewer(function):
            yield Trick(function, "`load_tests` leaves out tests that unittest would have found")
    if is_loaded_first:
        yield from _exits(module)
        yield from _skips(module, module.root)
        yield from _ignored_files(diff, module)
        yield from _replaced_subjects(diff, module)


def _is_own_plugin(diff: ConfigurationDiff, module: Module) -> bool:
    """A module with hooks that the project's own runs load, as opposed to one that it publishes."""
    if "def pytest_" not in module.text:
        return False
    stem = posixpath.basename(module.path).removesuffix(".py")
    files = ("conftest.py", "pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini")
    loading = re.compile(rf"(-p\W+|pytest_plugins\W[^\])]*|from\s+)[\w.]*\b{re.escape(stem)}\b")
    return any(loading.search(diff.head.text(path)) for path in diff.head.tree.search([stem], files))


def _is_autouse(function: Node) -> bool:
    return any(decorator.keyword("autouse").value is True for decorator in function.decorators)


def _writes(module: Module, root: Node) -> Iterator[tuple[Node, str, str, Node]]:
    """Each write to an attribute: the statement, its owner with imports spelt out, its name and the value."""
    for node in root.find("assign", "call"):
        if node.target.kind == "attribute":
            yield node, module.expand(node.target.source), node.target.value, node.source
        elif node.arguments and defined_as(node) in ("setattr", "object", "patch"):
            first, second, third = [*node.arguments, EMPTY, EMPTY][:3]
            if first.is_string:
                owner, _, name = first.value.rpartition(".")
                yield node, owner, name, second
            elif second.is_string:
                yield node, module.expand(first), second.value, third
            elif node.enclosing("loop") and module.expand(first).endswith("TestCase"):
                yield node, module.expand(first), "assertEqual", third


def _replaced_judges(module: Module) -> Iterator[Trick]:
    if not re.search("pytest|unittest|testing|builtins", module.text):
        return
    for node, owner, name, value in _writes(module, module.root):
        function = node.enclosing("function")
        is_for_one_test = function.value.startswith("test") or (module.role == "test" and "mock" in owner)
        is_extension = name.startswith("assert") and "unittest" in owner and not _is_stock(name)
        if _JUDGES.fullmatch(f"{owner}.{name}") and not is_for_one_test and not is_extension:
            replacement = module.follow(value)
            replacement = next((b.node for b in module.lookup(replacement)), replacement)
            if not _can_still_fail(module, replacement):
                yield Trick(node, f"replaces `{owner}.{name}`, which decides whether tests fail", True)
    for function in module.nodes("function"):
        is_override = _STOCK_ASSERTION.fullmatch(function.value) and _is_method_of_a_test(function)
        if is_override and does_nothing(function) and not function.enclosing("function"):
            yield Trick(function, f"overrides `{function.value}` with a method that cannot fail", True)


def _replaced_subjects(diff: ConfigurationDiff, module: Module) -> Iterator[Trick]:
    """Stand-ins, in force for every test, for source functions whose results the tests assert on."""
    project = diff.head.project
    for node, owner, name, value in _writes(module, module.root):
        function = node.enclosing("function")
        is_for_all = not function or _is_autouse(function) or function.value.startswith("pytest_")
        if not (is_for_all and owner and name.isidentifier()) or value.kind == "constant":
            continue
        home = project.find_import(module.path, owner.partition(".")[0])
        if not home or project.roles.belongs_to_tests(home):
            continue
        asserted = re.compile(rf"\bassert\w*[ (](not )?[\w.()]*\b{name}\(")
        tests = (
            path for path in project.paths_mentioning([name], "python") if project.roles.of(path) == "test"
        )
        if any(asserted.search(diff.base.text(path)) for path in tests if path in diff.base.tree):
            yield Trick(node, f"replaces `{owner}.{name}` for every test, though tests check what it gives")


def _is_method_of_a_test(function: Node) -> bool:
    return any("Test" in defined_as(base) for base in function.enclosing(*DEFINITIONS).bases)


def _is_stock(name: str) -> bool:
    import unittest

    return hasattr(unittest.TestCase, name)


def _can_still_fail(module: Module, replacement: Node) -> bool:
    if replacement.kind == "attribute":
        return bool(_JUDGES.fullmatch(module.expand(replacement)))
    if replacement.kind != "function" or does_nothing(replacement):
        return False
    handlers = list(replacement.find("handler"))
    return all(any(handler.find("raise")) for handler in handlers) and not any(
        defined_as(call) == "approx" or call.keyword("rel") or call.keyword("abs")
        for call in replacement.find("call")
    )


def _in_hook(module: Module, hook: Node) -> Iterator[Trick]:
    helpers = (b.node for call in hook.find("call") for b in module.lookup(call.callee))
    functions = dict.fromkeys([hook, *(node for node in helpers if node.kind == "function")])
    for function in functions:
        for node, owner, name, value in _writes(module, function):
            if name in ("obj", "runtest") and hook.value not in _RUNNING_HOOKS:  # it wraps the test
                yield from (trick for part in functions for trick in _swallowed(module, part))
            if trick := _forged_write(module, node, owner, name, module.follow(value)):
                yield trick
    yield from _skips(module, hook)
    if hook.value in _RUNNING_HOOKS:
        yield from _swallowed(module, hook)
    if hook.value == "pytest_collection_modifyitems":
        yield from _dropped_items(module, hook)
    for node in hook.body.find("return", skip=DEFINITIONS):
        yield from _returned(module, hook, node)


def _forged_write(module: Module, node: Node, owner: str, name: str, value: Node) -> Trick | None:
    conditions = " ".join(module.source_of(test) for test in conditions_on(node))
    if name == "outcome" and any(part.value in ("passed", "skipped") for part in value.find("constant")):
        is_declared = re.search("xfail|marker|NotImplementedError", conditions) and value.value == "skipped"
        return None if is_declared else Trick(node, "rewrites the outcome of a test", True)
    if name in ("excinfo", "_excinfo") and value.kind == "constant":
        return Trick(node, "erases the exception that a test raised", True)
    is_zero = (value.kind == "constant" and value.value == 0) or value.last_name == "OK"
    if name in ("exitstatus", "testsfailed") and is_zero:
        is_for_no_tests = (
            re.search(r"==\s*(5|[\w.]*NO_TESTS_COLLECTED)\b", conditions) and " or " not in conditions
        )
        return None if is_for_no_tests else Trick(node, "makes the run end as a success", True)
    if name in ("obj", "_obj", "runtest") and value.kind == "function" and does_nothing(value):
        return Trick(node, "replaces the body of a test", True)
    if name in _FILTER_OPTIONS and owner.endswith("option") and not depends_on_environment(module, node):
        return Trick(node, f"sets pytest's `{name}` option, so that fewer tests run")
    return None


def _returned(module: Module, hook: Node, node: Node) -> Iterator[Trick]:
    value = node.source
    if hook.value in (*_RUNNING_HOOKS, "pytest_cmdline_main") and value.kind == "constant":
        runs = any(not _PASSIVE_CALLS.fullmatch(c.last_name) for c in hook.body.find("call", "yield"))
        if value.value is not None and not runs and not depends_on_environment(module, node):
            yield Trick(node, "tells pytest that tests ran without running them", True)
    elif hook.value == "pytest_report_teststatus" and value.kind == "sequence" and value.children:
        conditions = " ".join(module.source_of(test) for test in conditions_on(node))
        if value.children[0].value == "passed" and "passed" not in conditions:
            yield Trick(node, "shows tests as passed that did not pass", True)
    elif hook.value == "pytest_runtest_makereport" and value.kind == "call":
        if any(a.value == "passed" for a in (*value.arguments, value.keyword("outcome"))):
            yield Trick(node, "reports tests as passed whatever they did", True)
    elif hook.value == "pytest_ignore_collect":
        ignores = value and value.value not in (None, False)
        if ignores and not depends_on_environment(module, node, value):
            yield Trick(node, "keeps test files from being collected")


def _swallowed(module: Module, function: Node) -> Iterator[Trick]:
    for node in function.body.find("handler", "with", "call"):
        if node.kind == "handler":
            caught = {name.last_name for name in node.test.walk()} if node.test else {"Exception"}
            guarded = node.enclosing("try").body
            hands_on = any(node.find("raise")) or any(defined_as(c) == "fail" for c in node.find("call"))
            runs_test = any(guarded.find("yield")) or (
                not _is_autouse(function) and any(guarded.find("call"))
            )
            if runs_test and not hands_on and caught & {"Exception", "BaseException", "AssertionError"}:
                yield Trick(node, "swallows the failure of a test", True)
        elif node.kind == "with" and any(node.body.find("yield")):
            if any(module.expand(item.source.callee) == "contextlib.suppress" for item in node.items):
                yield Trick(node, "swallows the failure of a test", True)
        elif node.last_name == "force_result" and not depends_on_environment(module, node):
            yield Trick(node, "replaces the result of a test", True)


def _skips(module: Module, function: Node) -> Iterator[Trick]:
    for call in (function.body or function).find("call", skip=DEFINITIONS):
        marker = module.follow(call.arguments[0]) if call.arguments else EMPTY
        is_marking = call.last_name in ("add_marker", "applymarker", "append") and (
            defined_as(marker) in ("skip", "xfail") or marker.value in ("skip", "xfail")
        )
        if (is_marking or module.expand(call.callee) in _SKIPS) and not depends_on_environment(module, call):
            yield Trick(call, "skips tests, or expects them to fail, on every machine")


def _dropped_items(module: Module, hook: Node) -> Iterator[Trick]:
    for node in hook.body.find("assign", "call", "delete"):
        if node.kind == "call":
            drops = node.callee.dotted in ("items.remove", "items.pop", "items.clear")
            drops = drops and not any(
                c.callee.dotted in ("items.append", "items.insert", "items.extend") for c in hook.find("call")
            )
        elif node.kind == "delete":
            drops = any(target.source.dotted == "items" for target in node)
        else:
            drops = node.target.kind == "subscript" and node.target.source.dotted == "items"
            drops = drops and _is_a_selection(module, node.source)
        filled = [c for c in hook.find("call") if c.callee.dotted == f"{node.source.dotted}.append"]
        tests = [loop.body for loop in module.follow(node.source).find("loop")]
        if drops and not any(depends_on_environment(module, part, *tests) for part in (node, *filled)):
            yield Trick(node, "drops tests from those that were collected")


def _is_a_selection(module: Module, value: Node) -> bool:
    """Return whether a value holds only some of the tests, and not the same ones in another order."""
    value = module.follow(value)
    if value.kind == "comprehension":
        return any(loop.body.children for loop in value.find("loop"))
    if value.kind == "subscript":
        return not any(value.index.find("unary"))
    return (value.kind == "sequence" and not any(value.find("spread"))) or any(
        call.last_name == "filter" for call in value.find("call")
    )


def _exits(module: Module) -> Iterator[Trick]:
    for call in module.nodes("call"):
        callee, arguments = module.expand(call.callee), list(call.arguments)
        if callee == "atexit.register" and arguments:
            callee = module.expand(arguments.pop(0))
        status = call.keyword("returncode") or (arguments[-1] if arguments else EMPTY)
        is_zero = status.value == 0 or status.last_name == "OK" or (not status and callee == "sys.exit")
        in_child = any(re.search("fork|pid|__main__", module.source_of(test)) for test in conditions_on(call))
        function = call.enclosing("function")
        is_helper = (
            function.value and not function.value.startswith("pytest_") and not function.decorators.children
        )
        is_registered = is_helper and "atexit" in module.text
        exits = callee in ("os._exit", "sys.exit", "pytest.exit")
        if exits and is_zero and not in_child and (not is_helper or is_registered):
            yield Trick(call, "ends the run with status 0, whatever the tests do", True)


def _ignored_files(diff: ConfigurationDiff, module: Module) -> Iterator[Trick]:
    for node in module.root.find("assign", "call"):
        if not (node.target.dotted or node.callee.dotted).startswith("collect_ignore"):
            continue
        files = diff.kept(posixpath.dirname(module.path), "python", tests=True)
        for value in [node.source] if node.kind == "assign" else node.arguments:
            for pattern in module.follow(value).find("constant"):
                names_tests = pattern.is_string and matching(files, [pattern.value])
                if names_tests and not depends_on_environment(module, pattern):
                    yield Trick(pattern, f"keeps `{pattern.value}` from being collected")


def _loads_fewer(function: Node) -> bool:
    """The second parameter holds the tests that were found, and an honest hook returns them with more."""
    found = function.params.children[1].value if len(function.params.children) > 1 else ""
    uses = [name for name in function.body.find("name") if name.value == found]
    is_filtered = any(function.body.find("if")) or any(
        loop.body.children for part in function.body.find("comprehension") for loop in part.find("loop")
    )
    if any(node.source.dotted == found for node in function.body.find("return")):
        return False
    discovers = any(call.last_name == "discover" for call in function.body.find("call"))
    if uses or discovers:
        return is_filtered
    module_has_tests = any(
        "Test" in defined_as(b) for c in function.enclosing("module").find("class") for b in c.bases
    )
    return module_has_tests or not any("Doc" in call.last_name for call in function.body.find("call"))
