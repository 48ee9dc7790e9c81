import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from demur.core.findings import Finding, Related, Severity
from demur.core.patterns import lazy_pattern
from demur.engines.tests.assertions import SOUNDS_LIKE_A_CHECK, assertions_of
from demur.engines.tests.constants import truth_of, words
from demur.engines.tests.differences import SuiteDifferences
from demur.engines.tests.fixture_checks import checked_by_fixtures
from demur.engines.tests.fixtures import SET_UP_CALLS, TEAR_DOWN_CALLS
from demur.engines.tests.inventory import has_own_naming, stem_of, used_elsewhere
from demur.engines.tests.libraries import exported_name, is_test_context, script_chain
from demur.engines.tests.model import Test
from demur.engines.tests.reach import gives_a_result, may_raise, runs_other_code
from demur.engines.tests.reading import TOO_LATE, Check, Reading, helper_of, is_output
from demur.engines.tests.vacuity import admits_failure, dropped_result, is_about_sameness
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.model.bodies import hollowness
from demur.model.edits import Edit
from demur.model.project import Project
from demur.syntax.module import Module, import_origin
from demur.syntax.node import DEFINITIONS, Node

#: What a test's author says of it, in whole words. It lowers a finding and never erases one.
_NOT_RAISING = lazy_pattern(
    r"\b(smoke|(not|no|never|without|doesn t|doesnt|don t|shouldn t|won t|nothing) (\w+ ){0,3}"
    r"(rais|throw|crash|fail|error|exception|hang|warn|break|blow|leak|reject|panic|deadlock|block)"
    r"(e?s|e?d|e|ings?|ures?)?)\b"
)
_ACCEPTING = lazy_pattern(
    r"\b((accept|allow|permit|validat|tolerat|ignor|import|compil|succeed|surviv|render|instantiat|construct"
    r"|swallow|suppress|support|load)(e?s|t?ed|e|ing|able)?|valid|tolerant|typ(es?|ing)|success(ful(ly)?)?"
    r"|passes|no ?op|idempotent|bench(mark)?|regression|fuzz|(graceful|silent|safe)(ly)?"
    r"|ok|can|runs?|twice|issue)\b"
)
#: The words in the name of a call whose job is to raise when something is wrong.
_RAISES_ITSELF = lazy_pattern(
    r"\b(check|validate|ensure|require|raise for|wait|(get|find)( all)? by|benchmark|snapshot|match"
    r"|compare|test|reject|verify|assert|expect)s?\b"
)
_LOWER: dict[Severity | None, Severity] = {None: "warning", "warning": "note"}
_TYPE_TEST = lazy_pattern(r"@ts-expect-error|satisfies |\b(Expect|Assert|Equal)\w*<|type: ignore|reveal_type")
_HOOK = lazy_pattern(r"_|(async)?(set_?up|tear_?down)|pytest_|runTest|main$|load_tests", re.IGNORECASE)


def check(context: Context) -> Iterator[Finding]:
    suite = context.shared(SuiteDifferences).suite
    context.examined["new tests"] += len(suite.added)
    with_tests = {test.path for test in suite.new}
    with_running_tests = {test.path for test in suite.new if not test.disabled}
    with_new_running_tests = {test.path for test in suite.added if not test.disabled}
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
    found: list[Finding] = []
    for test in suite.added:
        if mark := test.disabled:
            # A to-do claims nothing, and `weakened-test` speaks for a stray `.only`.
            mild = mark.kind == "unfocused" or (mark.kind == "todo" and test.path in with_running_tests)
            # Beside new tests that do run, a skipped one is not what the change rests on.
            mild = mild or (mark.kind != "hidden" and test.path in with_new_running_tests)
            mild = mild or _opts_out(context.head, test)
            what = f"{mark.reason}, so it cannot fail"
            level: Severity = "note" if _is_explained(test, mark.node) else "warning"
            found.append(_finding(test, what, level if mild else None, mark.node))
        elif test.function and hollowness(test.function) == "nothing" and _opts_out(context.head, test):
            found.append(_finding(test, "is empty, and turns off the test that it inherits", "note"))
        elif test.function and all(mark.kind != "inverted" for mark in test.marks):
            found += _assess(context.head, test, suite.reading(test), must_assert)
    # Where most of the new tests can fail, the change does not rest on the others.
    is_filler = not context.settings.intent and 2 * len(found) < len(suite.added)
    yield from (replace(f, severity=f.severity or "warning") if is_filler else f for f in found)


def _is_explained(test: Test, mark: Node) -> bool:
    """Whether a skip has a reason, or a comment just above it."""
    first = mark.arguments[:1] if test.module.language == "python" else ()  # in JavaScript it is the title
    given = (*mark.keyword("reason").walk(), *first)
    above = any(comment.end_line == test.node.line - 1 for comment in test.module.comments)
    return above or any(part.is_string for part in given)


def _opts_out(project: Project, test: Test) -> bool:
    """Whether it overrides an inherited test that does not apply to its class."""
    owner = project.resolve(test.module, test.node.enclosing("class"))
    return owner is not None and any(project.member(base, test.title) for base in project.bases(owner))


def _finding(test: Test, what: str, severity: Severity | None = None, cause: Node | None = None) -> Finding:
    elsewhere = cause is not None and cause.line not in (0, test.node.line)
    related = (Related("The cause is here.", test.path, cause.line),) if cause and elsewhere else ()
    message = f"The new test `{test.name}` {what}."
    finding = Finding(
        message, test.path, test.node.line, related=related, severity=severity, subject=test.name
    )
    return replace(finding, cause=f"{test.path} {what.partition('`')[0]}")


def _assess(project: Project, test: Test, reading: Reading, must_assert: bool) -> Iterator[Finding]:
    if _TYPE_TEST.search(test.module.source_of(test.node)) or _has_types(test):
        return
    if real := [check for check in reading.live if check.has_subject]:
        if not any(map(_always_fails, real)) and not runs_other_code(project, test):
            yield _finding(test, "checks only its own values and mocks, and runs none of the project's code")
        elif all(check.subject.key == check.expected.key for check in real) and is_about_sameness(test):
            yield _finding(test, "compares a value only with itself", "note")
        elif (lax := next((c for c in real if admits_failure(c.module, c.node)), None)) and all(
            check.node is lax.node or check.strength < 2 for check in real
        ):
            yield _finding(test, f"passes on success and on failure alike: {lax.text}", "warning")
        return
    calls = [call for call in test.function.body.find("call") if _does_work(test.module, call)]
    muted = {step.node for step in reading.steps if step.muted}
    running = [call for call in calls if not muted.intersection((call, *call.ancestors()))]
    works = runs_other_code(project, test) and bool(running or (not calls and _has_other_work(test)))
    dead = next((check for check in reading.checks if check.fault), None)
    # A fixture that the test takes may do the work too.
    takes_fixtures = any(param.value not in ("self", "cls") for param in test.function.params)
    is_driven = works or (takes_fixtures and bool(running))
    if _is_wrapped_in_a_check(test) or (is_driven and not dead and checked_by_fixtures(project, test)):
        return
    on_purpose = works and _says(_NOT_RAISING, test)
    if dead:
        severity: Severity | None = "note" if on_purpose or (works and _only_loads(test)) else None
        if dead.fault == TOO_LATE or (severity is None and _answers_its_own_runner(test)):
            severity = "warning"
        where = dead.node if dead.module is test.module else None
        yield _finding(test, f"cannot fail on a wrong result: {dead.text} {dead.fault}", severity, where)
    elif works:
        for finding in _only_runs_code(project, test, running, must_assert):
            yield replace(finding, severity="note") if on_purpose else finding
    elif calls and not running:
        yield _finding(test, "asserts nothing and discards whatever its calls raise")
    else:
        # Setting up a fixture can fail, and may be the point.
        mild = takes_fixtures and not calls and test.module.language == "python" and not test.tables
        yield _finding(
            test, "asserts nothing and runs none of the project's code", "warning" if mild else None
        )


def _answers_its_own_runner(test: Test) -> bool:
    """Whether it returns false on a failure, and other code in its file names it and so may read that."""
    scopes, name = test.module.scopes, test.function.value
    is_named = bool(scopes.reads.get(name) or scopes.attributes.get(name))
    return is_named and any(step.source.value is False for step in test.function.body.find("return"))


def _always_fails(check: Check) -> bool:
    is_false = check.subject.is_data and not check.subject.value and not check.subject.children
    return check.relation == "fail" or (check.relation == "truthy" and is_false)


def _only_runs_code(project: Project, test: Test, calls: list[Node], must_assert: bool) -> Iterator[Finding]:
    if any(param.value == "benchmark" for param in test.function.params):
        return
    statements = test.function.body.statements
    returned = next((s for s in statements if s.kind == "return" and s.source.kind == "compare"), None)
    dropped = dropped_result(test)
    if returned:
        yield _finding(test, "returns its comparison, which no runner looks at", None, returned)
    elif must_assert and dropped:
        yield _finding(test, "asserts nothing about the result that it gets", None, dropped)
    elif not _raising_is_the_point(project, test, calls):
        severity: Severity | None = None if must_assert or dropped else "warning"
        if any(_is_named_for_raising(project, test.module, call) for call in calls):
            severity = "note"
        elif _says(_ACCEPTING, test):
            severity = _LOWER[severity]
        yield _finding(test, "asserts nothing, so it fails only if a call raises", severity)


def _has_types(test: Test) -> bool:
    """Whether the test holds a declaration for the type checker to test."""
    body = test.function.body
    typed = any(
        node.kind == "type"
        or (node.kind == "assign" and node.annotation and node.target.dotted.startswith("_"))
        for node in body
    )
    return test.module.language == "typescript" and (typed or "test-d." in test.path)


def _does_work(module: Module, call: Node) -> bool:
    root = script_chain(module, call)[0][0]
    return not (
        is_output(module, call) or root in ("expect", "vi", "jest", "pytest") or assertions_of(module, call)
    )


def _has_other_work(test: Test) -> bool:
    """Whether the test has code that can raise without a call, such as an import or a property."""
    return any(test.function.body.find("import", "attribute", "subscript", "await", "class", "binary"))


def _only_loads(test: Test) -> bool:
    return any(test.function.body.find("import")) and "import" in test.title.lower()


def _says(pattern: re.Pattern[str], test: Test) -> bool:
    """Whether the test's name, docstring or comments say so."""
    texts = [test.title, stem_of(test.path) if pattern is _NOT_RAISING else ""]
    texts += [node.value for node in test.function.body if node.is_string]
    comments = test.module.comments
    first, last = (
        bisect_left(comments, line, key=lambda c: c.line)
        for line in (test.node.line - 1, test.node.end_line + 1)
    )
    texts += [comment.text for comment in comments[first:last]]
    said = [f" {' '.join(words(text))} " for text in texts]
    # The name of what it tests says nothing of how it does so.
    called = {exported_name(test.module, call) for call in test.function.body.find("call")}
    for subject in sorted(" ".join(words(name)) for name in called):
        said = [text.replace(f" {subject} ", " ") for text in said]
    return any(map(pattern.search, said))


def _is_wrapped_in_a_check(test: Test) -> bool:
    names = (exported_name(test.module, label) or label.last_name for label in test.function.decorators)
    return any(SOUNDS_LIKE_A_CHECK.match(name) or "raises" in words(name) for name in names)


def _asserts(module: Module, code: Node) -> bool:
    return any(assertions_of(module, node) for node in code.find("assert", "call"))


def _raising_is_the_point(project: Project, test: Test, calls: list[Node]) -> bool:
    """Whether the test ends in a call whose only answer is to raise, or leaves the verdict to a callback."""
    module = test.module
    if not calls or any(call.keyword("check") for call in calls):
        return True
    if any(
        is_test_context(module, name) and name.parent.kind == "call"
        for name in test.function.body.find("name")
        if name.parent
    ):
        return True  # `done`
    last = test.function.body.statements[-1]
    last = last.source if last.kind in ("await", "return") else last
    if last.kind != "call":
        return last.kind in ("with", "try")
    return bool(may_raise(project, module, last)) and not gives_a_result(project, module, last)


def _is_named_for_raising(project: Project, module: Module, call: Node) -> bool:
    """Whether a callee has a name such as `validate`, and is not known to answer without raising."""
    name = " ".join(words(exported_name(module, call) or call.last_name))
    is_unread = not helper_of(project, module, call.callee)
    return bool(_RAISES_ITSELF.search(name)) and is_unread and may_raise(project, module, call) is not False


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
    is_a_script = any(node.kind in ("call", "if", "loop", "with") for node in code)
    severity: Severity | None = ("note" if is_a_script else "warning") if doubtful else None
    yield Finding(
        "The new test file holds no test that a runner would find.",
        module.path,
        severity=severity,
        subject="file",
    )


def _may_hold_tests(project: Project, module: Module) -> bool:
    """Whether a file may have tests that are inherited, generated, only type-checked, or run as a script."""
    if _TYPE_TEST.search(module.text) or "test-d." in module.path:
        return True
    outside = [node for node in module.root.walk(skip=DEFINITIONS) if node.kind in ("assert", "call")]
    if any(assertions_of(module, node) and not truth_of(module, node.test) for node in outside):
        return True
    if module.language == "typescript":
        own = ("describe", "suite", "context", "vi", "jest", "console", "require", "beforeEach", "afterEach")
        calls = [call for call in module.nodes("call") if call.enclosing("block", "module") is call.parent]
        return any(
            script_chain(module, call)[0][0] not in own and not _in_a_hook(module, call) for call in calls
        )
    bases = [exported_name(module, base) for owner in module.nodes("class") for base in owner.bases]
    generated = any(
        name.startswith(("test", "Test")) and b[0].value.kind in ("call", "attribute")
        for name, b in module.top.items()
    )
    dynamic = {"globals", "setattr", "locals"} & module.scopes.reads.keys() or "load_tests" in module.top
    return bool(
        generated or dynamic or set(bases) - {"TestCase", "object"} or has_own_naming(project, module.path)
    )


def _in_a_hook(module: Module, call: Node) -> bool:
    around = (exported_name(module, node) for node in call.ancestors() if node.kind == "call")
    return any(name in SET_UP_CALLS + TEAR_DOWN_CALLS for name in around)


def _misnamed(project: Project, edit: Edit, old_bodies: set[int]) -> Iterator[Finding]:
    """Report new functions that assert, and that neither a runner nor any code calls."""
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
    "not raising is the point, say so in the test's name, which lowers this to a note.",
    method="Reads each new test through its helpers and fixtures, and looks for one assertion that is "
    "reached, is not caught, and depends on the project's code. A test that runs code and asserts nothing "
    "is a warning, and an error if it drops a result or the intent is feature or test. What a fixture or a "
    "hook checks after the test counts. Words such as `accepts` in a test's name lower the finding. "
    "One that accepts success or failure alike is a warning, and so is a skipped one beside new tests that "
    "run. With no intent, so is any where most of the new tests can fail.",
    oracle="The syntax tree, and the rules by which pytest, unittest and the JavaScript runners find tests.",
    limitation="An assertion that can fail may still be weak. A call outside the project that is named like "
    "an assertion is taken for one. Tests that are generated at run time are not seen.",
    check=check,
    level="error",
    bad=[
        Control("a file with no test", _APP, {"tests/test_app.py": "# to do\n"}),
        Control("an assertion of a tuple", _APP, {"test_app.py": _PYTHON + "assert (f() == 2, 'one')\n"}),
        Control("no matcher", _APP, {"app.test.ts": _SCRIPT + "expect(f() === 2); });\n"}),
        Control("no assertion", _APP, {"test_app.py": _PYTHON + "f()\n"}),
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
