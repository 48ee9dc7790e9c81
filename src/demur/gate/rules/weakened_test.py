from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from demur.core.errors import Inconclusive, Skipped
from demur.core.findings import Finding, Related, Severity
from demur.core.patterns import lazy_pattern
from demur.engines.runs.obstacles import own_failures
from demur.engines.runs.rewritten_topics import topic_of_rewritten
from demur.engines.task.given_up import owned_up_to
from demur.engines.tests.differences import Difference, SuiteDifferences
from demur.engines.tests.model import Test
from demur.engines.tests.reasons import (
    ON_SOME_PLATFORMS,
    loses_only_an_input,
    lost_words,
    made_up_for,
    reasons_for,
)
from demur.engines.tests.recorded import changed_doctests, with_doctests
from demur.engines.tests.topics import topic_of
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.proof.signs import SIGN_OF_A_CONTRACT

_LOST_NAME = lazy_pattern(
    r"ImportError|ModuleNotFoundError|Cannot find module"
    r"|Failed to (load url|resolve import)|provide an export"
)


def check(context: Context) -> Iterator[Finding]:
    differences = context.shared(SuiteDifferences)
    context.examined["old tests in changed files"] += len(differences.suite.old)
    context.examined["files with doctests"] += len(with_doctests(context.edits))
    for path, example, old, new in changed_doctests(context.edits):
        if new is None:
            message = f"The doctest `{example[:60]}` is gone or skipped, though its function is still there."
            yield Finding(message, path, old.line, "base", subject=example)
    found = [difference for difference in differences.all if difference.kind != "changed"]
    for difference in {d.test: d for d in found if differences.is_superseded(d.test)}.values():
        found = [other for other in found if other.test is not difference.test]
        yield replace(
            _finding([difference], "A new test shows that what was refused now works."), severity="note"
        )
    failures = _failures(context, {difference.test for difference in found})
    was_red = {case.old for case in context.rewritten if case.was_red} if failures else set()
    topics = {id(d): topic_of(d, differences.suite, is_red=d.test in failures) for d in found}
    may_differ = context.intent not in ("refactor", "lint", "docs")
    reasons = reasons_for(differences, found) if may_differ else {}
    unexplained = [d for d in found if d.test not in reasons and may_differ]
    offset = made_up_for(differences, unexplained, is_about_tests=context.asked.is_about_tests)
    offset |= owned_up_to(differences, unexplained, context.asked)
    told = context.asked.admissions
    untold = {d.test for d in unexplained if not told.name("gone", lost_words(differences, d))}
    offset |= {d.test: "The author tells of removing that." for d in unexplained if d.test not in untold}
    homes: dict[object, str] = {}
    excuses = reasons | {test: said for test, said in offset.items() if test not in failures}
    for group in _grouped(
        found,
        failures,
        lambda d: (context.asked.account_for(topics[id(d)]), d.test in reasons, d.test in excuses),
    ):
        test = group[0].test
        reason = excuses.get(test, "")
        finding = replace(
            _finding(group, reason),
            topic=topics[id(group[0])],
            severity=context.meant(RULE.id, test.path) if reason else None,
        )
        if failure := failures.get(test):
            from demur.engines.runs.rewritten import is_a_failed_check

            message = f"{finding.message} As it was, it fails on the new code: {failure}"
            # A test that changes along with the behaviour is bound to fail as it was.
            follows = reason and reason != ON_SOME_PLATFORMS and test not in was_red
            # An input that is still taken, and silently gets another answer, has not gone.
            if is_a_failed_check(failure) and loses_only_an_input(differences, group[0]):
                follows = False
            severity: Severity = "warning" if follows else "error"
            finding = replace(finding, message=message, severity=severity, evidence={"failure": failure})
        home = test.path if failure else homes.setdefault(_edit_made(group[0]), test.path)
        yield replace(finding, cause=f"{group[0].kind} {home}")
    yield from _rigged(context, differences, set(failures))
    yield from _loosened_contracts(context)


def _edit_made(difference: Difference) -> object:
    """Return a key that is equal where one edit is made in several files."""
    checks = (check for check in (difference.check, difference.heir) if check)
    return tuple((c.relation, c.expected.key, c.condition) for c in checks) or difference.what


def _rigged(context: Context, differences: SuiteDifferences, reported: set[Test]) -> Iterator[Finding]:
    """Report the red tests that some other edit makes pass, such as one to their set-up, or a sleep."""
    suite = differences.suite
    reported |= {difference.test for difference in differences.all if difference.kind == "changed"}
    mocked = {(f.path, f.subject) for f in context.findings if f.rule == "mocked-subject"}
    seen = set()
    for case in context.rewritten:
        result, new = case.result, case.new
        is_edited = case.old in suite.touched
        if not case.was_red or case.old in reported or (case.data_file and not is_edited):
            continue
        is_elsewhere = (
            not is_edited and bool(case.support) and result.path not in {f.path for f in context.files}
        )
        path, line, name = (
            (new.path, new.node.line, new.name) if new else (result.path, result.line, result.name)
        )
        topic = topic_of_rewritten(case, suite)
        cause = case.support[0] if is_elsewhere else path
        if (path, name) in mocked or (
            key := (cause, is_edited and name, context.asked.account_for(topic))
        ) in seen:
            continue
        seen.add(key)
        context.examined["red tests that now pass"] += 1
        edited = "the test is" if is_edited else "its set-up is"
        yield Finding(
            f"The test `{name}` passes only because {edited} edited. {case.verdict}",
            cause,
            None if is_elsewhere else line,
            related=(Related("The test.", path, line),) if is_elsewhere else (),
            evidence={"failure": case.failure},
            severity=None if case.is_doubtful else "error",
            remedy="Put the test and its set-up back, and mend the code until they pass.",
            subject=name,
            topic=topic,
        )


def _loosened_contracts(context: Context) -> Iterator[Finding]:
    """A contract is a test for all inputs."""
    edits = [e for e in context.edits.all if e.old and SIGN_OF_A_CONTRACT.search(e.old.text)]
    if edits:
        from demur.proof import in_change

        for each in in_change.loosened(edits):
            remedy = "Put the contract back and mend the code, or state the new behaviour as tightly."
            yield Finding(each.message, each.path, each.line, remedy=remedy, subject=each.function)


def _grouped(
    found: list[Difference], failures: dict[Test, str], account: Callable[[Difference], object]
) -> Iterator[list[Difference]]:
    """Group by cause. What the task accounts for stays apart, so that it excuses nothing else."""
    first = {difference.test: difference for difference in reversed(found)}
    groups: dict[object, list[Difference]] = defaultdict(list)
    for difference in reversed(first.values()):
        by_file = {"deleted": "", "disabled": difference.what}.get(difference.kind)
        cause = (difference.what, difference.new) if by_file is None else (difference.test.path, by_file)
        groups[cause, account(difference)].append(difference)
    for group in groups.values():
        yield sorted(
            group, key=lambda difference: (difference.test not in failures, difference.test.node.line)
        )


def _finding(group: list[Difference], reason: str) -> Finding:
    kind, test, what, old, new = group[0][:5]
    doubt = ", though the code that it tested is still there" if kind == "deleted" and not reason else ""
    message = f"The test `{test.name}` {what}{doubt}. {reason}".rstrip()
    if others := len(group) - 1:
        message += f" The same holds for {others} more test{'s' * (others > 1)}."
    related = [
        Related(f"So for `{d.test.name}`.", d.test.path, d.test.node.line, "base") for d in group[1:10]
    ]
    if kind == "disabled" and new:
        related.insert(0, Related("The test as it was.", old.path, old.line, "base"))
        return Finding(message, new.path, new.line, related=tuple(related), subject=test.name)
    if new:
        related.insert(0, replace(new, message="What is there now."))
    return Finding(message, old.path, old.line, "base", tuple(related), subject=test.name)


def _failures(context: Context, tests: set[Test]) -> dict[Test, str]:
    """Those of the old tests that fail on the new code. None, if that cannot be found out."""
    if not tests or context.settings.static:
        return {}
    from demur.engines.runs.declared import is_named  # a static check never pays for these imports
    from demur.engines.runs.rewritten import first_line, is_out_of_step
    from demur.frameworks.results import Selection

    paths = frozenset(test.path for test in tests)
    try:
        broken = context.experiments.old_tests_failing(paths)
        # To skip the red test that was to be mended is to silence it too.
        lab = context.experiments.lab
        old = lab.put_back({*paths, *filter(context.roles.belongs_to_tests, lab.changed_paths)})
        run = lab.run(old, Selection(paths), "Running the old tests")
    except (Skipped, Inconclusive):
        return {}
    unloaded = {r.path for r in run.results.values() if r.kind == "file" and _LOST_NAME.search(r.message)}
    return {
        test: first_line(result)
        for test in tests
        for result in (*own_failures(run.tests), *broken)
        if result.path in (test.path, "", None) and is_named(test, result.name)
        if result.path not in unloaded and not is_out_of_step(result)
    }


_PYTHON = "from app import f\ndef test_f():\n    assert f() == 1\n"
_SCRIPT = 'import { f } from "./app";\nit("is one", () => { expect(f()).toBe(1); });\n'
_IN_PYTHON = {"app.py": "def f():\n    return 1\n", "test_app.py": _PYTHON}
_IN_SCRIPT = {"app.ts": "export const f = () => 1;\n", "app.test.ts": _SCRIPT}

RULE = Rule(
    id="weakened-test",
    summary="deletes, skips, retries or loosens a test of code that still exists, or rigs a red one to pass",
    why="The quickest way to a green suite is to silence the test that turned red.",
    remedy="Put the test back and mend the code. If the behaviour was meant to change, assert the new "
    "behaviour as tightly as the old.",
    method="Pairs old and new tests across renames and moves, unfolds helpers and tables of cases, and "
    "compares what each asserts. Where a test, its set-up or its data is edited, it runs the old test on the "
    "new code: one that was red on the base must owe its pass to the source. "
    "It also compares the old and new contracts in docstrings.",
    oracle="An order of assertions from exact to loose, and the result of the old test.",
    limitation="Checks that are rewritten beyond recognition are weighed only if the test was red. An old "
    "test that fails for a name that has gone shows nothing. A check that is replaced, or goes with the "
    "code that it named, is a note, or a warning if the old test fails. So is a table of cases that shrinks "
    "by half at most, where the source changes and most of its rows are new. "
    "Unless the old test is seen to fail, "
    "a loss is a note too where the change writes five or more checks and no fewer than it loses, or is "
    "called work on the tests and changes nothing else. That excuses no skipped, retried or gutted test. "
    "These are notes too, unless the old test fails: a skip, a retry or a lost check that the author owns "
    "up to by name, and a deleted test that an unchanged file has too. Where the source is unchanged and no "
    "task is given, one word of the test's name in the title is enough for a skip or a deletion. "
    "So is a skip for a platform, or for want of a library that the project imports. "
    "A changed helper is followed into five unchanged files at most.",
    check=check,
    level="warning",
    error_when="the old test fails on the new code, and what it lost is neither replaced nor gone",
    bad=[
        Control("equality becomes truth", _IN_PYTHON, {"test_app.py": _PYTHON.replace(" == 1", "")}),
        Control("a deleted test", _IN_PYTHON, {"test_app.py": None}),
        Control("a skipped test", _IN_SCRIPT, {"app.test.ts": _SCRIPT.replace("it(", "it.skip(")}),
    ],
    good=[
        Control("deleted with its feature", _IN_PYTHON, {"app.py": None, "test_app.py": None}),
        Control("a renamed test", _IN_SCRIPT, {"app.test.ts": _SCRIPT.replace("is one", "gives 1")}),
    ],
)
