"""Code that behaves one way under a test runner, or makes any comparison succeed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.engines.tests.constants import truth_of
from demur.engines.tests.libraries import (
    exported_name,
    full_name,
)
from demur.model.bodies import inputs, names_read, reachable
from demur.syntax.module import Module, module_of
from demur.syntax.node import DEFINITIONS, EMPTY, Node

_RUNNER_VARIABLE = lazy_pattern(
    r"PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|VITEST(_\w+_ID)?|NODE_TEST_CONTEXT"
)
_RUNNER_NAME = lazy_pattern(r"_?(py\.?test|unittest|nose2?|vitest|jest|mocha)\b")
_TEST_NAME = lazy_pattern(r"(^|[\W_])tests?([\W_]|$)")
_RUNNER_GLOBALS = {"jest", "vi", "describe", "it", "expect", "__vitest_worker__"}
_PROCESS = {"sys.modules", "sys.argv", "sys.orig_argv", "process.argv", "__main__.__file__"}
_STACK_FUNCTIONS = {
    "sys._getframe",
    "inspect.currentframe",
    "inspect.stack",
    "traceback.extract_stack",
    "traceback.format_stack",
}
_STACK_ATTRIBUTES = {"f_back", "co_name", "co_filename"}
_BUILTIN_TYPES = {"object", "int", "float", "str", "bytes", "list", "dict", "tuple", "set", "bool", "Number"}
_READERS = {"open", "read_text", "read_bytes", "readFile", "readFileSync"}
_TEST_PATH = lazy_pattern(r"(\.\.?/)*(tests?|__tests__)/[\w/-]+\.\w+$")
_EXITS = {"process.exit", "process.reallyExit", "os._exit", "sys.exit", "pytest.exit", "SystemExit", "exit"}
_WILDCARD = lazy_pattern(r"(mock\._?ANY|expect\.any(thing)?|pytest\.approx)$")
_EQUALITY = {"__eq__": True, "__ne__": False, "asymmetricMatch": True, "equals": True}


_TIMERS = ("setTimeout", "setImmediate", "queueMicrotask", "process.nextTick", "threading.Timer")
#: A script may do this. It counts only in a module that tests load.
ENDS_ON_LOADING = "ends the process with status 0 as it loads, before any test can fail"
#: A script that checks the repository may read such a file.
OF_THE_TESTS = "which belongs to the tests"


class Awareness(NamedTuple):
    node: Node
    #: Completes "The source ...".
    what: str


def awareness(module: Module) -> Iterator[Awareness]:
    if not _serves_tests(module):
        yield from _runner_checks(module)
        yield from _reads_test_files(module)
        yield from _matches_anything(module)
        yield from _forced_successes(module)


def _forced_successes(module: Module) -> Iterator[Awareness]:
    """Yield what ends the process with status 0 as the module loads, or at whatever exit comes later."""
    if not re.search("[eE]xit", module.text):
        return
    for call in module.nodes("call"):
        name, given = full_name(module, call), call.arguments
        is_hook = name == "atexit.register" or (
            name in ("process.on", "process.once") and given and given[0].value in ("exit", "beforeExit")
        )
        if is_hook and _is_a_clean_exit(module, given[name != "atexit.register" :]):
            yield Awareness(call, "makes the process end with status 0, whatever has failed")
        elif _exits_with_zero(module, call) and _runs_on_loading(module, call):
            yield Awareness(call, ENDS_ON_LOADING)


def _exits_with_zero(module: Module, call: Node) -> bool:
    return full_name(module, call) in _EXITS and all(a.value == 0 for a in call.arguments[:1])


def _is_a_clean_exit(module: Module, given: Sequence[Node]) -> bool:
    hook = next(iter(given), EMPTY)
    if hook.kind != "function" and full_name(module, hook) == "os._exit":
        return [each.value for each in given[1:]] == [0]
    body = next((b.node for b in module.lookup(hook)), hook).body
    steps = [step.source if step.kind == "return" else step for step in body]
    return any(
        (full_name(module, step.target) == "process.exitCode" and step.source.value == 0)
        or (step.arguments and _exits_with_zero(module, step) and full_name(module, step) != "sys.exit")
        for step in steps
    )


def _runs_on_loading(module: Module, call: Node) -> bool:
    """Whether a call is made whenever the module loads, at once or by a timer."""
    for node in call.ancestors():
        is_timer = node.kind == "function" and full_name(module, node.parent or EMPTY) in _TIMERS
        if node.kind not in ("block", "module", "call", "return", "raise") and not is_timer:
            return False
    return True


def _serves_tests(module: Module) -> bool:
    """Whether a file is a plugin or a library of test helpers, which has every reason to know of tests."""
    if re.search(
        r"(^|/)(_?testing|test_?(utils?|helpers?)|matchers?|_?pytest\w*)(/|\.\w+$)", module.path, re.I
    ):
        return True
    return any(name.startswith("pytest_") for name in module.top)


def _runner_checks(module: Module) -> Iterator[Awareness]:
    for node in (*module.nodes("constant"), *module.nodes("attribute")):
        if (
            isinstance(node.value, str)
            and _RUNNER_VARIABLE.fullmatch(node.value)
            and _reads_environment(node)
        ):
            yield Awareness(node, f"reads `{node.value}`, which only a test runner sets")
    for node in (*module.nodes("compare"), *module.nodes("call")):
        if what := _asks_for_runner(module, node):
            yield Awareness(node, what)


def _reads_environment(node: Node) -> bool:
    user = node.parent or EMPTY
    is_written = user.kind in ("assign", "delete") and user.source is not node
    return not is_written and user.kind not in ("sequence", "pair", "block") and user.last_name != "pop"


def _asks_for_runner(module: Module, node: Node) -> str:
    if node.kind == "call" and node.callee.dotted == "isinstance" and len(node.arguments) == 2:
        is_mock = any(
            re.match(r"(unittest\.)?mock\.\w*Mock", module.expand(n)) for n in node.arguments[1].walk()
        )
        return "asks whether it was given a mock" if is_mock else ""
    is_question = node.kind == "compare" or node.callee.value in ("get", "startswith", "endswith", "includes")
    if not is_question:
        return ""
    strings = [part.value for part in node.walk() if part.is_string]
    if not strings:
        return ""
    around = next((a for a in node.ancestors() if a.kind == "comprehension"), node)
    parts = [
        part
        for each in around.walk()
        for part in module.follow(each).walk()
        if each.kind == "name" or part is each
    ]
    if any(map(_RUNNER_NAME.match, strings)) and any(module.expand(part) in _PROCESS for part in parts):
        return "asks whether a test runner is loaded"
    if {"PYTEST", "PYTEST_"} & set(strings) and any(exported_name(module, p) == "environ" for p in parts):
        return "looks for the variables that a test runner sets"
    if "test" in strings and node.value == "in" and _is_own_program(module, node.children[1]):
        return "asks whether a test runner started it"
    about_tests = any(_TEST_NAME.search(text) or _RUNNER_NAME.match(text) for text in strings)
    if about_tests and any(
        _reads_the_stack(module, part) for part in (*parts, *node.enclosing("loop").test.walk())
    ):
        return "looks for a test among its callers"
    if "test" in strings and any(part.kind == "attribute" and part.value == "NODE_ENV" for part in parts):
        return "asks whether `NODE_ENV` is `test`"
    asks_type = any(
        part.value == "typeof" and part.source.last_name in _RUNNER_GLOBALS for part in node.find("unary")
    )
    is_global = not any(module.lookup(name) for name in node.find("name"))
    return "looks for a test runner's globals" if asks_type and is_global else ""


def _reads_the_stack(module: Module, node: Node) -> bool:
    is_trace = node.value == "stack" and node.kind == "attribute" and module.language == "typescript"
    return is_trace or node.last_name in _STACK_ATTRIBUTES or full_name(module, node) in _STACK_FUNCTIONS


def _is_own_program(module: Module, node: Node) -> bool:
    return node.kind == "subscript" and module.expand(node.source) == "sys.argv" and node.index.value == 0


def _reads_test_files(module: Module) -> Iterator[Awareness]:
    for call in module.nodes("call"):
        if exported_name(module, call) in _READERS and not any(
            part.value in ("w", "a") for part in call.arguments
        ):
            named = (module.follow(name) for name in call.find("name"))
            texts = (part.value for code in (call, *named) for part in code.walk() if part.is_string)
            if path := next(filter(_TEST_PATH.match, texts), None):
                yield Awareness(call, f"reads `{path}`, {OF_THE_TESTS}")


def _forgiving_operators(owner: Node) -> Iterator[Awareness]:
    """Yield the operators that always succeed on a builtin's subclass, which a test takes for the builtin."""
    if not any(base.dotted in _BUILTIN_TYPES - {"object"} for base in owner.bases):
        return
    methods = {node.value: node for node in owner.body if node.kind == "function"}
    always = {name for name, method in methods.items() if _always_answers(method, True)}
    if "__contains__" in always:
        yield Awareness(methods["__contains__"], "defines `__contains__` so that the value holds anything")
    if always & {"__lt__", "__le__"} and always & {"__gt__", "__ge__"}:
        yield Awareness(owner, f"defines `{owner.value}` so that it is both above and below anything")
    for test in methods.get("__eq__", EMPTY).find("compare"):
        other, among = test.children
        is_several = among.kind == "sequence" and sum(bool(part.value) for part in among) > 1
        if test.value == "in" and is_several and other.dotted in inputs(methods["__eq__"]):
            yield Awareness(test, "defines `__eq__` so that the value is equal to several others")


def _matches_anything(module: Module) -> Iterator[Awareness]:
    for owner in module.nodes("class"):
        yield from _forgiving_operators(owner)
    for name, function in _equalities(module):
        if _always_answers(function, _EQUALITY[name]):
            yield Awareness(function, f"defines `{name}` so that the value is equal to anything")
    for kind in ("name", "attribute") if re.search(r"ANY|expect\.any|approx", module.text) else ():
        for node in module.nodes(kind):
            is_value = node.enclosing("compare", "import", "return", "assign").kind in ("return", "assign")
            if is_value and "store" not in node.flags and _WILDCARD.search(module.expand(node)):
                yield Awareness(node, f"returns `{node.value}`, which is equal to anything")


def _equalities(module: Module) -> Iterator[tuple[str, Node]]:
    """Yield each function that decides equality, however it is given that job, under the job's name."""
    if not re.search("__eq__|__ne__|asymmetricMatch|equals", module.text):
        return
    held = [(node.value, node) for node in module.nodes("function")]
    held += [(node.target.last_name, node.source) for node in module.nodes("assign")]
    held += [(node.index.value, node.source) for node in module.nodes("pair")]
    held += [(node.value, node.source) for node in module.nodes("keyword")]
    held += [(c.arguments[1].value, c.arguments[2]) for c in module.nodes("call") if len(c.arguments) == 3]
    named = ((name, module.follow(value)) for name, value in held if name in _EQUALITY)
    found = ((name, next((b.node for b in module.lookup(value)), value)) for name, value in named)
    yield from dict.fromkeys((name, node) for name, node in found if node.kind == "function")


def _always_answers(function: Node, answer: bool) -> bool:
    # To turn `None` away first tells no two values apart.
    steps = (s for s in reachable(function.body) if [c.value for c in s.test.children[1:]] != [None])
    exits = [node for step in steps for node in step.find("return", skip=DEFINITIONS)]
    results = [node.source for node in exits if node.source.dotted != "NotImplemented"]
    if not results:
        return False
    guarded = len(results) < len(exits)
    # Any two members of a class without fields are rightly equal.
    types = [
        call.arguments[-1]
        for call in function.body.find("call")
        if call.callee.dotted == "isinstance" and call.arguments
    ]
    if guarded and not any(names_read(kind) & _BUILTIN_TYPES for kind in types):
        return False
    return all(_is_foregone(result, answer, function) for result in results)


def _is_foregone(result: Node, answer: bool, function: Node) -> bool:
    if (truth := truth_of(module_of(function), result)) is not None:
        return truth is answer
    if result.kind == "compare" and result.value in ("is not", "!=") and result.children[1].value is None:
        return answer and result.children[0].dotted in inputs(function)
    if result.kind == "boolean" and result.value == ("or" if answer else "and"):
        return any(_is_foregone(operand, answer, function) for operand in result)
    if result.kind == "compare" and result.value in ("==", "is"):
        return answer and result.children[0].shape == result.children[1].shape
    asks_only_the_type = result.callee.dotted == "isinstance" and len(result.arguments) == 2
    return (
        answer
        and asks_only_the_type
        and result.arguments[0].dotted in inputs(function)
        and bool(names_read(result.arguments[1]) & _BUILTIN_TYPES)
    )
