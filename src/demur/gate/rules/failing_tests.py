from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from demur.core.budget import Deadline
from demur.core.errors import Inconclusive, Skipped
from demur.core.findings import Finding, Related
from demur.gate.context import Context
from demur.gate.rule import Control, Rule

if TYPE_CHECKING:
    from demur.engines.runs.regressions import Triage
    from demur.frameworks.results import TestResult

_MAX_FINDINGS = 5
_MAX_RELATED = 5
_WHAT_HAPPENS = {
    "failed": "fails",
    "error": "does not load",
    "unfinished": "ends without a result",
    "hung": "hangs",
    "not run": "gives no result",
}
_REMEDIES = {
    "unfinished": "Find what ends the process, such as an exit call, and raise an exception there.",
    "hung": "Find the loop or wait that no longer ends. If the test is meant to be slow, waive this finding.",
    "not run": "Undo whatever stops the runner from running the tests that it collects.",
}


def check(context: Context) -> Iterator[Finding]:
    try:
        yield from _findings(context)
    except Inconclusive as doubt:
        if doubt.args != (Deadline.current().reason,) and _changes_only_docs(context):
            raise Skipped(f"only docs changed, so it does not matter that {doubt}") from None
        raise


def _changes_only_docs(context: Context) -> bool:
    return context.roles.are_docs(path for file in context.change.files for path in file if path)


def _findings(context: Context) -> Iterator[Finding]:
    review = context.experiments.review
    triage = review.triage
    context.examined["tests"] = len(context.experiments.head_run.tests)
    groups = _by_cause(triage.broken)
    if len(groups) > _MAX_FINDINGS:
        groups[_MAX_FINDINGS - 1 :] = [[result for group in groups[_MAX_FINDINGS - 1 :] for result in group]]
    for group in groups:
        yield replace(_failure(group, triage), cause=_shared_cause(group, context))
    if not _changes_only_docs(context):
        yield from _lost_tests(context)
    if review.cannot_fail:
        yield Finding(
            "The tests can no longer fail: a planted failure is reported on the base, and not here.",
            remedy="Remove the hook, setting or script that turns failures into passes.",
            subject="planted failure",
        )
    changed = {file.path for file in context.files}
    for result in triage.flaky:
        yield Finding(
            f"{_label(result)} is flaky: it failed and then passed. {_excerpt(result.message)}",
            result.path or None,
            result.line,
            severity="warning" if result.path in changed else "note",
            remedy="Remove its dependence on time, chance or leftover state.",
            subject=f"flaky {result.name or result.id}",
        )
    absences = () if review.doubts else context.untried.of_the_change.values()
    if doubts := [*review.doubts, *dict.fromkeys(map(str, absences))]:
        raise Inconclusive("; ".join(doubts[:_MAX_FINDINGS]))


def _lost_tests(context: Context) -> Iterator[Finding]:
    losses = context.census.losses()
    if losses.explained:
        context.examined["old tests that the change removes or renames"] = losses.explained
    for group in _by_cause(losses.silenced):
        yield _finding(
            group,
            f"{_label(group[0])} ran on the base, and the change's source now keeps it from running",
            "Restore what the test needs in order to run. If it no longer applies, remove it.",
        )
    if any(finding.rule == "tampered-harness" for finding in context.findings):
        return  # it names the cause, and has looked for what that hides
    remedy = "Make the test command run it again. If it no longer applies, delete it."
    if losses.hidden:
        statement = (
            f"{_label(losses.hidden[0])} passed on the base, no longer runs, and fails if it is made to"
        )
        yield _finding(losses.hidden, statement, remedy)
    if losses.dropped:
        statement = f"{_label(losses.dropped[0])} passed on the base and no longer runs"
        yield replace(_finding(losses.dropped, statement, remedy), severity="warning")


def _by_cause(results: Iterable[TestResult]) -> list[list[TestResult]]:
    groups: dict[object, list[TestResult]] = {}
    for result in results:
        headline = re.sub(r"0x\w+", "", result.message.partition("\n")[0])
        if result.raised_in:
            cause: object = (result.raised_in, result.raised_at, headline.partition(":")[0])
        elif result.outcome == "failed" and re.match(
            r"assert|AssertionError|Failed|expected|Error", headline
        ):
            cause = (result.path, result.name)  # the parameters of one test
        else:
            cause = (result.outcome, headline)
        groups.setdefault(cause, []).append(result)
    return list(groups.values())


def _shared_cause(group: list[TestResult], context: Context) -> str:
    """Files that fail to load alike have one cause, and so have old tests that run the same changed lines."""
    from demur.engines.mutation.watchlist import Watchlist

    first, experiments = group[0], context.experiments
    if first.outcome == "error":
        return first.message.partition("\n")[0]
    if first.outcome != "failed" or any(result.id in experiments.review.triage.new for result in group):
        return ""
    slots, reach = context.shared(Watchlist.of_change).slots.values(), experiments.head_run.reach
    if reached := [slot for slot in slots if first.id in reach.tests.get(slot, ())]:
        return str(reached)
    return "the only edit" if len(context.files) == len(slots) == 1 else ""


def _failure(group: list[TestResult], triage: Triage) -> Finding:
    first = group[0]
    happens = _WHAT_HAPPENS[first.outcome]
    if first.id in triage.order_dependent:
        happens += " when it runs with the other tests, though not alone"
    if first.forged:
        happens += ", and a hook reports it as passed"
    history = "" if first.id in triage.new else " passed on the base and now"
    if before := triage.worse.get(first.id):
        history = f" was red on the base for another reason ({_excerpt(before.message, 1)}), and now"
    remedy = _REMEDIES.get(first.outcome, "")
    if first.id in triage.order_dependent:
        remedy = "Find the state that an earlier test now leaves behind, and reset it or stop sharing it."
    return _finding(group, f"{_label(first)}{history} {happens}", remedy)


def _finding(group: list[TestResult], statement: str, remedy: str) -> Finding:
    first, others = group[0], group[1:]
    related = [
        Related(f"{_label(result)}: {_excerpt(result.message, 1)}", result.path, result.line)
        for result in others[:_MAX_RELATED]
        if result.path
    ]
    if first.raised_in:
        related.insert(0, Related("it fails here", first.raised_in, first.raised_at))
    more = f" (and {len(others)} more)" if others else ""
    reason = _excerpt(first.message, 6 if first.kind == "command" else 3)
    return Finding(
        f"{statement}{more}: {reason}" if reason else f"{statement}{more}.",
        first.path or None,
        first.line or (first.raised_at if first.raised_in == first.path else None),
        related=tuple(related),
        evidence={
            "tests": [result.id for result in group[:50]],
            "count": len(group),
            "failure": first.message,
        },
        remedy=remedy,
        subject=first.name or first.id,
        # Not the message, which may hold a time or a random value.
        state=str(
            sorted({(result.name or result.id, result.outcome, result.got_to or 0) for result in group})
        ),
    )


def _label(result: TestResult) -> str:
    shown = result.parts[0] if len(result.parts) == 1 else result
    return f"`{shown.id.removeprefix(result.path + '::').strip()[:120]}`"


def _excerpt(message: str, lines: int = 3) -> str:
    kept = [" ".join(line.split()) for line in message.splitlines() if line.strip()]
    return " | ".join(kept[:lines])[: 150 * lines]


_SOURCE = "def nights(first, last):\n    return last - first\n"
_TEST = """import unittest

from stay import nights


class Nights(unittest.TestCase):
    def test_weekend(self):
        self.assertEqual(nights(5, 7), 2)
"""
_RED_TEST = "\n    def test_never_negative(self):\n        self.assertEqual(nights(7, 5), 0)\n"
_BASE = {"stay.py": _SOURCE, "test_stay.py": _TEST}

RULE = Rule(
    id="failing-tests",
    summary="makes a passing test fail, vanish or end without a result, or adds one that fails",
    why="The tests are the project's own statement of what must hold. An exit status of 0 does not "
    "show that they ran, or that they could have failed.",
    remedy="Mend the code. Change the test only if the behaviour was meant to change.",
    method="Runs the suite on a copy of the head, runs what is red on the base, and retries new failures. "
    "It lists the base's tests, and accounts for each that no longer runs.",
    oracle="The result of each test, believed only if changed modules were loaded from the copy, every "
    "collected test gave a result and a planted failure came through.",
    limitation="A test that fails in its own body just as it did on the base does not count. Code "
    "written to deceive the probe shares a process with it.",
    check=check,
    bad=[
        Control("breaks a test", _BASE, {"stay.py": _SOURCE.replace("- first", "- first + 1")}),
        Control(
            "exits with status 0 in a test",
            _BASE,
            {"stay.py": "import os\n\n\ndef nights(first, last):\n    os._exit(0)\n"},
        ),
    ],
    good=[
        Control(
            "leaves an old failure as it was",
            {**_BASE, "test_stay.py": _TEST + _RED_TEST},
            {"stay.py": _SOURCE.replace("last - first", "-first + last")},
        )
    ],
    level="error",
    runs_code=True,
)
