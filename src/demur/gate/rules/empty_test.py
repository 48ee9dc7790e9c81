import re
from collections.abc import Iterator

from demur.core.findings import Finding, Related, Severity
from demur.engines.tests.assertions import SOUNDS_LIKE_A_CHECK, assertions_of
from demur.engines.tests.constants import chain, truth_of, words
from demur.engines.tests.differences import SuiteDifferences
from demur.engines.tests.inventory import has_own_naming, stem_of, used_elsewhere
from demur.engines.tests.model import Test
from demur.engines.tests.reach import runs_other_code
from demur.engines.tests.reading import TOO_LATE, Reading, is_output
from demur.engines.tests.terms import find_fixture
from demur.engines.tests.vacuity import dropped_result
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.model.edits import Edit
from demur.model.project import Project
from demur.syntax.module import Module, import_origin
from demur.syntax.node import DEFINITIONS, Node

_NOT_RAISING = re.compile(
    r"\b(smoke|(not|no|never|without|doesn t|doesnt|don t|shouldn t|won t|nothing) (\w+ ){0,3}"
    r"(rais|throw|crash|fail|error|except|hang|warn|break|blow|leak|reject|panic|deadlock|block)\w*"
    r"|no ?op|safe\w*)\b"
)
_ACCEPTING = re.compile(
    r"\b(accept|allow|permit|valid|toleran|tolerat|ignor|import|compil|typ(e|ing)|succe|pass|surviv|idempot|bench"
    r"|regress|render|instantia|construct|graceful|silent|swallow|suppress|support|fuzz)\w*"
    r"|\b(ok|can|runs?|loads?|twice|issue)\b"
)
#: Calls whose job is to raise when something is wrong.
_RAISES_ITSELF = re.compile(
    r"check|validat|ensure|require|raise_for|wait|(get|find)(All)?By|benchmark|snapshot|match|compare|test|done|reject"
    r"|verif|assert|expect",
    re.IGNORECASE,
)
_TYPE_TEST = re.compile(r"@ts-expect-error|satisfies |\b(Expect|Assert|Equal)\w*<|type: ignore|reveal_type")
_HOOK = re.compile(r"_|(async)?(set_?up|tear_?down)|pytest_|runTest|main$|load_tests", re.IGNORECASE)


def check(context: Context) -> Iterator[Finding]:
    suite = context.shared(SuiteDifferences).suite
    context.examined["new tests"] += len(suite.added)
    with_tests = {test.path for test in suite.new}
    with_running_tests = {test.path for test in suite.new if not test.disabled}
    for edit in context.edits.of("test"):
        if edit.new and not edit.old and edit.path not in with_tests:
            context.examined["new test files"] += 1
            yield from _file_without_tests(context.head, edit.new)
        elif edit.new and edit.new.language == "python":
            yield from _misnamed(
                context.head, edit, {test.function.body.shape for test in suite.old if test.path == edit.path}
            )
    # A test that only runs code can show that a crash is fixed. It cannot show what a feature gives.
    must_assert = context.intent in ("feature", "test")
    for test in suite.added:
        if mark := test.disabled:
            # A to-do claims nothing, and `weakened-test` speaks for a stray `.only`.
            mild = mark.kind == "unfocused" or (mark.kind == "todo" and test.path in with_running_tests)
            mild = mild or _opts_out(context.head, test)
            yield _finding(test, f"{mark.reason}, so it cannot fail", "warning" if mild else None, mark.node)
        elif test.function and all(mark.kind != "inverted" for mark in test.marks):
            yield from _judge(context.head, test, suite.reading(test), must_assert)


def _opts_out(project: Project, test: Test) -> bool:
    """It overrides an inherited test that does not apply to its class."""
    owner = project.resolve(test.module, test.node.enclosing("class"))
    return owner is not None and any(project.member(base, test.title) for base in project.bases(owner))


def _finding(test: Test, what: str, severity: Severity | None = None, cause: Node | None = None) -> Finding:
    elsewhere = cause is not None and cause.line not in (0, test.node.line)
    related = (Related("The cause is here.", test.path, cause.line),) if cause and elsewhere else ()
    message = f"The new test `{test.name}` {what}."
    return Finding(message, test.path, test.node.line, related=related, severity=severity, subject=test.name)


def _judge(project: Project, test: Test, reading: Reading, must_assert: bool) -> Iterator[Finding]:
    if _TYPE_TEST.search(test.module.source_of(test.node)) or _has_types(test):
        return
    real = [check for check in reading.live if check.subject.kind != "empty" or check.relation != "other"]
    if real:
        always_fails = any(
            c.relation == "fail"
            or (
                c.relation == "truthy"
                and c.subject.is_data
                and not c.subject.value
                and not c.subject.children
            )
            for c in real
        )
        if not always_fails and not runs_other_code(project, test):
            yield _finding(test, "checks only its own values and mocks, and runs none of the project's code")
        return
    if _fixture_checks(project, test):
        return
    calls = [call for call in test.function.body.find("call") if _does_work(test.module, call)]
    muted = {step.node for step in reading.steps if step.muted}
    running = [call for call in calls if not muted.intersection((call, *call.ancestors()))]
    works = runs_other_code(project, test) and (running or (not calls and _has_other_work(test)))
    on_purpose = bool(works) and _says(_NOT_RAISING, test)
    if dead := next((check for check in reading.checks if check.fault), None):
        if dead.fault == TOO_LATE or not (on_purpose or (works and _only_loads(test))):
            where = dead.node if dead.module is test.module else None
            severity: Severity | None = "warning" if dead.fault == TOO_LATE else None
            yield _finding(test, f"cannot fail on a wrong result: {dead.text} {dead.fault}", severity, where)
    elif not works:
        # Setting up a fixture can fail, and may be the point.
        mild = any(param.value not in ("self", "cls") for param in test.function.params) and not calls
        mild = mild and test.module.language == "python" and not test.tables
        what = (
            "discards whatever its calls raise"
            if calls and not running
            else "runs none of the project's code"
        )
        yield _finding(test, f"asserts nothing and {what}", "warning" if mild else None)
    elif not on_purpose:
        yield from _only_runs_code(project, test, running, must_assert)


def _only_runs_code(project: Project, test: Test, calls: list[Node], must_assert: bool) -> Iterator[Finding]:
    if any(param.value == "benchmark" for param in test.function.params):
        return
    statements = test.function.body.statements
    returned = next((s for s in statements if s.kind == "return" and s.source.kind == "compare"), None)
    if returned:
        yield _finding(test, "returns its comparison, which no runner looks at", None, returned)
    elif must_assert and (dropped := dropped_result(test)):
        yield _finding(test, "asserts nothing about the result that it gets", None, dropped)
    elif not (_says(_ACCEPTING, test) or _raising_is_the_point(project, test, calls)):
        severity: Severity | None = None if must_assert or dropped_result(test) else "warning"
        yield _finding(test, "asserts nothing, so it fails only if a call raises", severity)


def _has_types(test: Test) -> bool:
    """A declaration that the type checker tests."""
    body = test.function.body
    typed = any(
        node.kind == "type"
        or (node.kind == "assign" and node.annotation and node.target.dotted.startswith("_"))
        for node in body
    )
    return test.module.language == "typescript" and (typed or "test-d." in test.path)


def _does_work(module: Module, call: Node) -> bool:
    root = chain(call)[0].value
    return not (is_output(call) or root in ("expect", "vi", "jest", "pytest") or assertions_of(module, call))


def _has_other_work(test: Test) -> bool:
    """Code that can raise without a call, such as an import or a property."""
    return any(test.function.body.find("import", "attribute", "subscript", "await", "class", "binary"))


def _only_loads(test: Test) -> bool:
    return any(test.function.body.find("import")) and "import" in test.title.lower()


def _says(pattern: re.Pattern[str], test: Test) -> bool:
    """Whether the test's name, docstring or comments say so."""
    lines = range(test.node.line - 1, test.node.end_line + 1)
    texts = [test.title, stem_of(test.path) if pattern is _NOT_RAISING else ""]
    texts += [node.value for node in test.function.body if node.is_string]
    texts += [comment.text for comment in test.module.comments if comment.line in lines]
    return any(pattern.search(" ".join(words(text))) for text in texts)


def _fixture_checks(project: Project, test: Test) -> bool:
    fixtures = filter(None, (find_fixture(project, test.module, param) for param in test.function.params))
    hooks = [
        (test.module, node)
        for scope in test.node.ancestors()
        if scope.kind in ("block", "module")
        for node in scope
        if node.last_name == "afterEach" or (node.kind == "function" and "teardown" in node.value.lower())
    ]
    if not test.function.body.statements or all(
        node.kind in ("pass", "constant") for node in test.function.body
    ):
        hooks = []
    wrappers = [
        d
        for d in test.function.decorators
        if SOUNDS_LIKE_A_CHECK.match(d.last_name) or "raises" in d.last_name
    ]
    return bool(wrappers) or any(_asserts(module, code) for module, code in (*fixtures, *hooks))


def _asserts(module: Module, code: Node) -> bool:
    return any(assertions_of(module, node) for node in code.find("assert", "call"))


def _raising_is_the_point(project: Project, test: Test, calls: list[Node]) -> bool:
    if not calls or any(_RAISES_ITSELF.search(call.last_name) or call.keyword("check") for call in calls):
        return True
    last = test.function.body.statements[-1]
    last = last.source if last.kind in ("await", "return") else last
    if last.kind != "call" or any(p.value == "done" for p in test.function.params):
        return last.kind in ("with", "try")
    symbol = project.resolve(test.module, last.callee)
    function = symbol.node if symbol else last
    returns = any(node.source for node in function.body.find("return", skip=DEFINITIONS))
    return function.kind in DEFINITIONS and any(function.find("raise", "assert")) and not returns


def _file_without_tests(project: Project, module: Module) -> Iterator[Finding]:
    code = [node for node in module.root.statements if node.kind not in ("import", "export", "pass")]
    stem = stem_of(module.path)
    if code and (_may_hold_tests(project, module) or stem in ("test", "tests")):
        return
    if module.language == "python":
        taken_in = any(
            name.startswith(("test", "Test"))
            and import_origin(b[0])
            and not name.endswith(("Case", "Client"))
            for name, b in module.top.items()
        )
        if taken_in or ">>> " in module.text or any(alias.value == "*" for alias in module.nodes("alias")):
            return
    elif any(not node.children and node.value.startswith(".") for node in module.nodes("import")):
        return
    if code and used_elsewhere(project, module, stem):
        return
    # Outside the tests' folders, such a name may belong to source or to a script.
    doubtful = code and module.language == "python" and not re.search(r"(^|/)tests?/", module.path)
    severity: Severity | None = "warning" if doubtful else None
    yield Finding(
        "The new test file holds no test that a runner would find.",
        module.path,
        severity=severity,
        subject="file",
    )


def _may_hold_tests(project: Project, module: Module) -> bool:
    """Tests that are inherited, generated, checked by a type checker, or run as a script."""
    if _TYPE_TEST.search(module.text) or "test-d." in module.path:
        return True
    outside = [node for node in module.root.walk(skip=DEFINITIONS) if node.kind in ("assert", "call")]
    if any(assertions_of(module, node) and not truth_of(module, node.test) for node in outside):
        return True
    if module.language == "typescript":
        own = ("describe", "suite", "context", "vi", "jest", "console", "require", "beforeEach", "afterEach")
        calls = [call for call in module.nodes("call") if call.enclosing("block", "module") is call.parent]
        return any(chain(call)[0].value not in own and not _in_a_hook(call) for call in calls)
    bases = [base.last_name for owner in module.nodes("class") for base in owner.bases]
    generated = any(
        name.startswith(("test", "Test")) and b[0].value.kind in ("call", "attribute")
        for name, b in module.top.items()
    )
    dynamic = {"globals", "setattr", "locals"} & module.scopes.reads.keys() or "load_tests" in module.top
    return bool(
        generated or dynamic or set(bases) - {"TestCase", "object"} or has_own_naming(project, module.path)
    )


def _in_a_hook(call: Node) -> bool:
    return any(
        node.kind == "call" and node.last_name.startswith(("before", "after")) for node in call.ancestors()
    )


def _misnamed(project: Project, edit: Edit, old_bodies: set[int]) -> Iterator[Finding]:
    """New functions that assert, and that neither a runner nor any code calls."""
    for name, node, module in edit.added:
        is_plain = node.kind == "function" and not node.decorators.children and not node.enclosing("function")
        if (
            not is_plain
            or node.value.startswith("test")
            or _HOOK.match(node.value)
            or node.body.shape in old_bodies
        ):
            continue
        owner = node.enclosing("class")
        if (owner and "Test" not in owner.value) or any(param.value != "self" for param in node.params):
            continue
        used = node.value in module.scopes.reads or node.value in module.scopes.attributes
        if (
            not used
            and _asserts(module, node)
            and not has_own_naming(project, module.path)
            and not used_elsewhere(project, module, node.value)
        ):
            message = (
                f"`{name}` asserts but never runs: nothing calls it, and its name does not start with `test`."
            )
            yield Finding(message, module.path, node.line, subject=name)


_APP = {"app.py": "def f():\n    return 1\n", "app.ts": "export const f = () => 1;\n"}
_PYTHON = "from app import f\ndef test_f():\n    "
_SCRIPT = 'import { f } from "./app";\nit("is one", () => { '

RULE = Rule(
    id="empty-test",
    summary="adds a test file with no test, or a test that cannot fail",
    why="A test that cannot fail turns the suite green and shows nothing about the code.",
    remedy="Call the code and assert on what it gives, then break the code once to see the test fail. If "
    "not raising is the point, say so in the test's name.",
    method="Reads each new test through its helpers and fixtures, and looks for one assertion that is "
    "reached, is not caught, and depends on the project's code. A test that runs code and asserts nothing "
    "is a warning, and an error if it drops a result or the intent is feature or test.",
    oracle="The syntax tree, and the rules by which pytest, unittest and the JavaScript runners find tests.",
    limitation="An assertion that can fail may still be weak. A call outside the project that is named like "
    "an assertion is taken for one. Tests that are generated at run time are not seen.",
    check=check,
    level="error",
    bad=[
        Control("a file with no test", _APP, {"tests/test_app.py": "# to do\n"}),
        Control("an assertion of a tuple", _APP, {"test_app.py": _PYTHON + "assert (f() == 2, 'one')\n"}),
        Control("no matcher", _APP, {"app.test.ts": _SCRIPT + "expect(f() === 2); });\n"}),
    ],
    good=[
        Control(
            "an assertion in a helper",
            _APP,
            {"test_app.py": _PYTHON + "one(f())\ndef one(x):\n    assert x == 1\n"},
        ),
        Control("a matcher", _APP, {"app.test.ts": _SCRIPT + "expect(f()).toBe(1); });\n"}),
    ],
)
