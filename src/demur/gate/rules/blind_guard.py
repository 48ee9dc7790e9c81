from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING

from demur.core.errors import Inconclusive, Skipped
from demur.core.findings import Finding, Related
from demur.core.settings import Settings
from demur.engines.mutation.wording import named
from demur.gate.context import Context
from demur.gate.rule import Control, Rule

if TYPE_CHECKING:
    from demur.engines.mutation.violations import Injection

_MOST_TESTS = 50
_MOST_RELATED = 3


def check(context: Context) -> Iterator[Finding]:
    if not context.settings.violation:
        raise Skipped("no --violation was given")
    from demur.engines.mutation.violations import inject  # a static check never pays for this import

    accounts, doubts = [], []
    for given in dict.fromkeys(context.settings.violation):
        name = PurePath(given).name
        context.examined["violations"] += 1
        try:
            injection = inject(context.experiments, name, context.settings.attachments[given])
        except (Skipped, Inconclusive) as error:  # it was asked for, so having no tests is no excuse
            doubts.append(str(error))
            continue
        if injection.caught_by:
            accounts.append(f"{name} is caught by {named(test.id for test in injection.caught_by)}")
            yield from _caught_by_others(context, name, injection)
        else:
            yield _blind(context, name, injection)
    context.outcome = "; ".join([*accounts, *doubts])
    if doubts:
        raise Inconclusive(context.outcome)


def _blind(context: Context, name: str, injection: Injection) -> Finding:
    executed, read = injection.executed_by, injection.read_by
    if executed:
        contact = f"It was executed {_by(executed)}" + (f" and read {_by(read)}." if read else ".")
        remedy = "Make one of those tests assert what the violation breaks, and see it fail with the patch."
    elif read:
        contact = f"Its file was read {_by(read)}."
        remedy = "Make the scan recognise this form of the breach, and see it fail with the patch."
    else:
        unknown = [verb for verb, tests in (("executed", executed), ("read", read)) if tests is None]
        known = [verb for verb in ("executed", "read") if verb not in unknown]
        contact = f"No test {' or '.join(known)} it. " if known else ""
        contact += f"It is not known whether one {' or '.join(unknown)} it." if unknown else ""
        remedy = ""
    tests = [context.experiments.head_run.results.get(test) for test in (*(executed or ()), *(read or ()))]
    changed = {file.path for file in context.files}
    places = {(test.path, test.line): test.name for test in tests if test and test.path in changed}
    return Finding(
        f"The tests stay green with {name} injected. {contact}".strip(),
        injection.path,
        injection.line,
        related=tuple(Related(f"`{test}` stays green", *place) for place, test in places.items())[
            :_MOST_RELATED
        ],
        evidence={"violation": name, "executed_by": _listed(executed), "read_by": _listed(read)},
        remedy=remedy,
        subject=name,
    )


def _by(tests: list[str]) -> str:
    return f"by {named(tests)}" if any(tests) else "during the run"


def _listed(tests: list[str] | None) -> list[str] | None:
    return tests and [test or "(outside any test)" for test in tests[:_MOST_TESTS]]


def _caught_by_others(context: Context, name: str, injection: Injection) -> Iterator[Finding]:
    brought = {
        file.new_path for file in context.files if file.new_path and context.roles.of(file.new_path) == "test"
    }
    if brought and all(test.path and test.path not in brought for test in injection.caught_by):
        yield Finding(
            f"{name} is caught by {named(test.id for test in injection.caught_by)}, and by no test in the "
            "files that the change edits.",
            injection.path,
            injection.line,
            severity="note",
            subject=name,
        )


_TEST = """import unittest

from queue_desk import first


class First(unittest.TestCase):
    def test_leaves_the_queue_alone(self):
        queue = ["Ada", "Bo"]
        before = {}
        first(queue)
        self.assertEqual(queue, before)
"""
_BASE = {"queue_desk.py": "def first(queue):\n    return queue[0]\n"}
_PATCH = b"""--- a/queue_desk.py
+++ b/queue_desk.py
@@ -1,2 +1,2 @@
 def first(queue):
-    return queue[0]
+    return queue.pop(0)
"""
_INJECTED = Settings(violation=("pops.diff",), attachments={"pops.diff": _PATCH})

RULE = Rule(
    id="blind-guard",
    summary="keeps its tests green with a --violation injected",
    why="A test that was never seen to fail on the fault that it is named for may not be able to.",
    remedy="Add a test that executes or scans what the violation changes, and see it fail with the patch.",
    method="Applies each violation to a copy of the head and runs the suite, recording which tests "
    "execute its lines or read its files.",
    oracle="A test that passes on the head fails twice with the violation in place.",
    limitation="It does not know that the test fails for the intended reason. A violation that does not "
    "apply in full, or stops the tests from loading, is inconclusive. Reads are seen only in Python.",
    check=check,
    bad=[Control("compares a list with itself", _BASE, {"test_desk.py": _TEST.format("queue")}, _INJECTED)],
    good=[Control("compares it with a copy", _BASE, {"test_desk.py": _TEST.format("queue[:]")}, _INJECTED)],
    level="error",
    runs_code=True,
)
