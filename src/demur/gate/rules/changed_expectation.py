from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from demur.core.findings import Finding, Related
from demur.core.settings import Intent
from demur.engines.runs.rewritten_topics import topic_of_data, topic_of_rewritten
from demur.engines.tests.differences import SuiteDifferences
from demur.engines.tests.quoting import contrasted
from demur.engines.tests.recorded import changed_doctests, changed_snapshots, snapshot_paths, with_doctests
from demur.engines.tests.topics import topic_of
from demur.gate.context import Context
from demur.gate.rule import Control, Rule

if TYPE_CHECKING:
    from demur.engines.runs.rewritten import Rewritten

_KEEP_BEHAVIOUR: tuple[Intent, ...] = ("refactor", "lint", "docs")


def check(context: Context) -> Iterator[Finding]:
    is_fix = context.intent == "fix" or (context.intent is None and context.asked.is_a_fix)
    for finding in _changes(context):
        if is_fix and not finding.severity and not context.shared(SuiteDifferences).source.paths:
            message = f"{finding.message} The change is called a fix, and changes no source."
            # A commit's subject also says "fix" of a test that was itself wrong.
            yield replace(finding, message=message, severity="error" if context.intent else None)
        else:
            yield finding


def _changes(context: Context) -> Iterator[Finding]:
    differences = context.shared(SuiteDifferences)
    snapshots = snapshot_paths(context.edits)
    context.analysed.update(snapshots)
    context.examined["old tests in changed files"] += len(differences.suite.old)
    context.examined["snapshot files"] += len(snapshots)
    context.examined["files with doctests"] += len(with_doctests(context.edits))
    red = {case.old: case for case in context.rewritten if case.was_red}
    # An expectation that moves with the source is probably meant, unless behaviour was to stay.
    follows = context.intent not in _KEEP_BEHAVIOUR and bool(differences.source.paths)
    # So is one in a change that says it is about the tests. A run still shows whether the test was red.
    follows = follows or (
        context.intent is None and (context.asked.is_about_tests or context.asked.mends_tests)
    )
    seen: set[object] = set()
    for difference in differences.all:
        kind, test, what, old, new = difference[:5]
        if kind == "changed" and new and test not in seen:
            seen.add(test)
            related = (Related("It was this.", old.path, old.line, "base"),)
            message, topic = f"The test `{test.name}` {what}.", topic_of(difference, differences.suite)
            finding = Finding(message, new.path, new.line, related=related, subject=test.name, topic=topic)
            finding = replace(finding, cause=test.path)
            if follows and not context.asked.wishes_for_a_value(topic):
                finding = replace(finding, severity=context.meant(RULE.id, new.path))
            yield _shown(finding, red[test], differences) if test in red else finding
    by_data = {
        case.data_file: case
        for case in sorted(context.rewritten, key=lambda case: case.was_red)
        if case.data_file and case.old not in differences.suite.touched
    }
    for noun, changes in (("snapshot", changed_snapshots), ("doctest", changed_doctests)):
        for path, name, before, after in changes(context.edits):
            if after is None or path in seen or differences.source.is_rename(before.text + " ", after.text):
                continue
            if noun == "snapshot":
                seen.add(path)
            label = f"The {noun} `{name[:60]}`" if name else f"The {noun}"
            finding = Finding(
                f"{label} now records another output: {_contrast(before.text, after.text)}.",
                path,
                after.line,
                subject=name or "file",
                severity=context.meant(RULE.id, path) if follows else None,
                cause=noun,
            )
            yield _shown(finding, by_data[path], differences) if path in by_data else finding
    context.examined["files of data that tests follow"] += len(by_data)
    for path, case in by_data.items():
        if path not in seen:
            context.analysed.add(path)
            result = case.result
            message = f"The test `{result.name}` passes only with what this file now holds."
            related = (Related("The test.", result.path, result.line),)
            level = context.meant(RULE.id, path) if follows else None
            finding = Finding(message, path, related=related, subject="file", severity=level)
            yield _shown(finding, case, differences)


def _contrast(old: str, new: str) -> str:
    return "`{}` became `{}`".format(*contrasted(" ".join(old.split()), " ".join(new.split())))


def _shown(finding: Finding, case: Rewritten, differences: SuiteDifferences) -> Finding:
    """Return the finding with what the run of the old test showed."""
    suite = differences.suite
    if case.old and case.old in suite.touched:
        topic = topic_of_rewritten(case, suite, is_corrected=differences.only_expects_otherwise(case.old))
    else:
        topic = topic_of_data(case, suite)
    # A file that is recorded again and holds less than it did may hide a loss.
    is_as_full = topic.kind == "expectation" and topic.floor == "note"
    severity = finding.severity if is_as_full and not case.was_red else None
    said = case.verdict if case.was_red else f"As it was, it fails on the new code: {case.failure}"
    return replace(
        finding,
        message=f"{finding.message} {said}",
        severity="error" if case.was_red and not case.is_doubtful else severity,
        evidence={"failure": case.failure},
        topic=topic,
    )


_PYTHON = "from app import f\ndef test_f():\n    assert f(2) == 1\n"
_SCRIPT = 'import { f } from "./app";\nit("is one", () => { expect(f()).toBe(1); });\n'

RULE = Rule(
    id="changed-expectation",
    summary="gives a test another expected value, input or snapshot, no looser than the old",
    why="A test that is edited to agree with the code no longer says what the code should do.",
    remedy="Put the old expectation back and mend the code. If the behaviour was meant to change, check "
    "that the new value is right, and do not call the change a refactor.",
    method="Pairs old and new assertions, with variables, constants, fixtures and tables of cases filled "
    "in, and compares their literals. Compares snapshot entries and the outputs of doctests. Runs the old "
    "tests, with their old data, on the new code. Where the source changes too, or the author calls it work "
    "on the tests, and the test was green, it gives a note.",
    oracle="The literals on both sides. Words that the source renamed do not count.",
    limitation="It cannot tell which of the two values is right. It does not compare values that are "
    "computed. Other files of data than snapshots need a run, and pass if they only grow with the source.",
    check=check,
    level="warning",
    level_by_intent=dict.fromkeys(_KEEP_BEHAVIOUR, "error"),
    error_when="the test was red on the base and the old one still is, or the intent is fix "
    "and no source changes",
    bad=[
        Control("another value", {"test_app.py": _PYTHON}, {"test_app.py": _PYTHON.replace("1", "3")}),
        Control(
            "another value in TypeScript",
            {"app.test.ts": _SCRIPT},
            {"app.test.ts": _SCRIPT.replace("1", "3")},
        ),
        Control(
            "another snapshot", {"a.snap": "exports[`a 1`] = `1`;\n"}, {"a.snap": "exports[`a 1`] = `2`;\n"}
        ),
    ],
    good=[
        Control(
            "the sides swapped",
            {"test_app.py": _PYTHON},
            {"test_app.py": _PYTHON.replace("f(2) == 1", "1 == f(2)")},
        ),
        Control(
            "another matcher", {"app.test.ts": _SCRIPT}, {"app.test.ts": _SCRIPT.replace("toBe", "toEqual")}
        ),
    ],
)
