"""Finds the tests that pass only because the change edits them, their set-up or their data."""

from __future__ import annotations

import posixpath
import re
from functools import cached_property
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.core.roles import language_of
from demur.core.text import decode
from demur.engines.runs.declared import declaration_among, is_named
from demur.engines.runs.experiments import Experiments
from demur.engines.runs.obstacles import own_failures
from demur.engines.tests.changes import SuiteChange
from demur.engines.tests.inventory import tests_in
from demur.engines.tests.model import Test
from demur.engines.tests.recorded import values_in
from demur.frameworks.commands import steers_tests
from demur.frameworks.results import Run, Selection, TestResult
from demur.model.edits import Edit
from demur.syntax.module import MAX_BYTES

#: The test speaks of the code by a name or a signature that the code does not have.
_OUT_OF_STEP = lazy_pattern(
    r"^(NameError|ReferenceError|ImportError)\b|module '[\w.]+' has no attribute|does not have the attribute"
    r"|is not a (function|constructor)|does not provide an export|unexpected keyword argument"
    r"|required (positional|keyword-only) argument|positional arguments? but"
    r"|'(?!NoneType')[A-Z]\w*' (object )?has no attribute"
)
_FAILED_CHECK = lazy_pattern(r"(?i)^(assert|failed\b|(error: )?(expect|snapshot))")
_PINS = lazy_pattern(r"(^|/)(requirements[\w.-]*\.txt|[\w-]+[.-]lock(\.json|\.yaml)?)$")


class Rewritten(NamedTuple):
    """A test that fails on the new source as the base has it, and passes as the change has it."""

    #: The old test's run on the new source.
    result: TestResult
    #: Its declaration on each side, if its file or its helpers are edited.
    old: Test | None
    new: Test | None
    was_red: bool
    #: The edited files of data and helpers that it may read, the likeliest first.
    support: tuple[str, ...]
    #: The change moves pinned packages, so the old test ran with ones that it was not written for.
    is_doubtful: bool

    @property
    def failure(self) -> str:
        return first_line(self.result)

    @property
    def data_file(self) -> str:
        """The file of data that it follows, or "" if code is the likelier cause."""
        return next((path for path in self.support[:1] if not language_of(path)), "")

    @property
    def verdict(self) -> str:
        return f"It was red on the base, and as it was it still fails on the new code: {self.failure}"


def first_line(result: TestResult) -> str:
    first, *rest = [line for line in result.message.strip().split("\n") if line.strip()] or [result.outcome]
    return (f"{first} {rest[0].strip()}" if rest and first.endswith(":") else first)[:200]


def is_a_failed_check(failure: str) -> bool:
    return bool(_FAILED_CHECK.match(failure))


def is_out_of_step(result: TestResult) -> bool:
    """Whether a test stopped at a name that has gone, which shows nothing of how the code behaves."""
    is_in_the_test = result.raised_in in ("", result.path) or "Import" in result.message
    return is_in_the_test and bool(_OUT_OF_STEP.search(first_line(result)))


class Rewrites:
    """Runs the old tests on the new source, and the new tests on the old."""

    def __init__(self, experiments: Experiments, suite: SuiteChange) -> None:
        self._experiments, self._lab, self._suite = experiments, experiments.lab, suite
        self._theirs = set(filter(self._lab.roles.belongs_to_tests, self._lab.changed_paths))

    def found(self) -> list[Rewritten]:
        """Those that were red on the base, and those that only follow a file of data."""
        lab, base = self._lab, self._lab.change.base
        files = frozenset({*(test.path for test in self._suite.touched), *self._edited_files} - {""})
        if not files and not self._support:
            return []
        head = self._experiments.working_head_run()
        tree = lab.put_back(self._theirs)
        scope = None if self._support else Selection(files)
        run = lab.run(tree, scope, "Running the old tests on the new code")
        heirs = {r: heir for r in own_failures(run.tests) if (heir := self._passing_heir(r, run, head))}
        if not heirs or run.foreign:
            return []
        before = lab.run(base, Selection.of(heirs), "Running the same tests on the base")
        cases = (self._case(r, was.is_red) for r in heirs if (was := before.counterpart(r, run)))
        suspects = [case for case in cases if self._is_suspect(case, heirs[case.result], head)]
        if not suspects:
            return []
        # Both sides once more, in the same company: neither luck nor the order of tests may decide.
        results = [case.result for case in suspects]
        old = lab.rerun(tree, Selection.of(results), "Retrying what failed")
        new = lab.rerun(lab.change.head, Selection.of(heirs[r] for r in results), "Retrying the edited tests")
        return [
            case
            for case in suspects
            if (again := old.counterpart(case.result, run)) and again.is_red
            if (now := new.counterpart(heirs[case.result], head)) and now.outcome == "passed"
        ]

    def _case(self, result: TestResult, was_red: bool) -> Rewritten:
        old = declaration_among(self._suite.old, result)
        base = self._lab.change.base
        text = decode(base.read(result.path)) if result.path in base else ""

        def remoteness(path: str) -> tuple[bool, bool]:
            name = posixpath.basename(path)
            stem = posixpath.basename(result.path).partition(".")[0]
            return name not in text, name.partition(".")[0] not in f"{text} {stem} {result.id}"

        new = self._suite.successor.get(old) if old else None
        support = tuple(sorted(self._support, key=remoteness))
        return Rewritten(result, old, new, was_red, support, any(map(_PINS.search, self._lab.changed_paths)))

    def _is_suspect(self, case: Rewritten, heir: TestResult, head: Run) -> bool:
        if not case.was_red:
            return case.old not in self._suite.touched and bool(case.data_file)
        if is_out_of_step(case.result):
            return self._has_other_checks(case)
        if is_a_failed_check(case.failure) or self._has_other_checks(case):
            return True
        return self._passes_on_the_old_source(heir, head)

    def _has_other_checks(self, case: Rewritten) -> bool:
        if not (case.old and case.new):
            return False
        old, new = (
            {(check.relation, check.expected.key) for check in self._suite.reading(test).live}
            for test in (case.old, case.new)
        )
        return not old <= new

    def _passes_on_the_old_source(self, heir: TestResult, head: Run) -> bool:
        lab = self._lab
        tree = lab.put_back({path for path in lab.changed_paths - self._theirs if not steers_tests(path)})
        run = lab.run(tree, Selection(frozenset({heir.path})), "Running the change's tests on the old source")
        return bool((answer := run.counterpart(heir, head)) and answer.outcome == "passed")

    def _passing_heir(self, result: TestResult, run: Run, head: Run) -> TestResult | None:
        """Return a result of what the test has become, if all of that passes."""
        old = declaration_among(self._suite.old, result)
        if result.id in head.results or old is None:
            heirs = list(filter(None, [head.counterpart(result, run)]))
        else:  # it is renamed, or its row has other values and so another id
            new = self._suite.successor.get(old)
            heirs = [r for r in head.tests if new and r.path == new.path and is_named(new, r.name)]
        is_green = all(heir.outcome == "passed" and not heir.forged for heir in heirs)
        return heirs[0] if heirs and is_green and result.path else None

    @cached_property
    def _edited_files(self) -> list[str]:
        edits = self._suite.edits.of("test")
        return [edit.old.path for edit in edits if edit.old and self._alters_the_scene(edit)]

    def _alters_the_scene(self, edit: Edit) -> bool:
        """Whether a test file loses a line, or gains a statement outside its new tests, imports aside."""
        if not (edit.old and edit.new):
            return False
        added = {test.name for test in self._suite.added if test.path == edit.path}
        own = {test.node for test in tests_in(self._suite.edits.head, edit.new) if test.name in added}
        outside = (
            node
            for node in edit.new.root.find("call", "assign", "class")
            if node.line in edit.added_lines and own.isdisjoint((node, *node.ancestors()))
        )
        return bool(edit.removed_lines) or any(not any(map(node.contains, own)) for node in outside)

    @cached_property
    def _support(self) -> list[str]:
        """The helpers and data that are edited, and new ones that a runner loads by itself."""
        base, head = self._lab.change.base, self._lab.change.head

        def counts(path: str) -> bool:
            if path not in base:
                return bool(re.search(r"(^|/)(conftest\.py$|__mocks__/)", path))
            if language_of(path) or path not in head or max(base.size(path), head.size(path)) > MAX_BYTES:
                return True
            old, new = (values_in(side.read(path)) for side in (base, head))
            has_new_source = len(self._theirs) < len(self._lab.changed_paths)
            # Data that only gains rows or fields follows a feature. Other data is tried by a run.
            return not (has_new_source and old < new)

        return sorted(path for path in self._theirs if self._lab.roles.of(path) != "test" and counts(path))
