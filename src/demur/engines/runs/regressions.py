"""Sorts red results: caused by the change, red before, kept from running, or flaky."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace

from demur.change.tree import Tree
from demur.core.patterns import lazy_pattern
from demur.engines.runs.lab import Lab
from demur.engines.runs.obstacles import obstacle_of
from demur.engines.runs.old_failures import Likeness, compare_failures, exception_of, gist
from demur.frameworks.results import Run, Selection, TestResult

RETRIES = 2
#: For a test that fails now and then on the base too.
_FURTHER_RETRIES = 8
#: What vitest, jest, mocha, bun, node and pytest-timeout say of their own limit.
_OUT_OF_TIME = lazy_pattern(r"(?i)(timed out (in|after)|timeout of) \d+ ?ms|\bTimeout (\(>|>)\d")
#: A busy machine can make a test this many times slower.
_LOAD = 4


@dataclass
class Triage:
    #: Red on every try. They passed on the base, or else they are in `new` or `worse`.
    broken: list[TestResult] = field(default_factory=list)
    new: set[str] = field(default_factory=set)
    #: The ids of those in `broken` that pass when they run alone.
    order_dependent: set[str] = field(default_factory=set)
    #: For those in `broken` that were red on the base for another reason, that failure.
    worse: dict[str, TestResult] = field(default_factory=dict)
    #: They fail in their own bodies, as they did on the base.
    already_red: list[TestResult] = field(default_factory=list)
    #: They were red on the base, and now fail in another way that may be better or worse.
    different: list[TestResult] = field(default_factory=list)
    #: Something that is not the change's doing kept them from running.
    blocked: list[TestResult] = field(default_factory=list)
    flaky: list[TestResult] = field(default_factory=list)
    #: They ran out of their runner's time, which they came near to on the base.
    short_of_time: list[TestResult] = field(default_factory=list)


class Comparison:
    """One run, on the head or a variant of it, beside the base."""

    def __init__(self, lab: Lab, tree: Tree, run: Run, scope: Selection | None) -> None:
        self._lab = lab
        self._tree = tree
        self._run = run
        self._scope = scope
        base = lab.change.base
        #: A test that moved out of one of these is not a new test.
        self._left_files = frozenset(
            path
            for path in lab.changed_paths
            if path in base and path not in tree and lab.roles.of(path) == "test"
        )

    def red_results(self) -> list[TestResult]:
        """Return the red results, without the tests that never ran because another one stopped the run."""
        red = [result for result in self._run.results.values() if result.is_red]
        stopped = any(result.outcome in ("hung", "unfinished") for result in red)
        return [result for result in red if not (stopped and result.outcome == "not run")]

    def triage(self, suspects: list[TestResult]) -> Triage:
        triage = Triage()
        old: dict[Likeness, list[TestResult]] = {"same": triage.already_red, "blocked": triage.blocked}
        fresh: list[TestResult] = []
        for result, before in zip(suspects, self.on_the_base(suspects), strict=True):
            if before and before.is_red and self._compare(before, result)[0] not in old:
                before = self._in_the_whole_base(result)  # it may need the tests that come before it
            if before and before.is_red:
                likeness, result = self._likeness(before, result)
                old.get(likeness, triage.different if likeness == "different" else fresh).append(result)
                if likeness == "worse" and not result.parts:
                    triage.worse[result.id] = before
            else:
                fresh.append(result)
                if before is None or before.outcome == "skipped":
                    triage.new.add(result.id)
        neighbours = {gist(result) for result in triage.blocked}
        unable = {r.id: r for r in fresh if _is_not_to_blame(r, r.id in triage.new, neighbours)}
        triage.blocked += unable.values()
        fresh = [result for result in fresh if result.id not in unable]
        triage.broken = self._persisting(fresh, alone=True)
        confirmed = {result.id for result in triage.broken}
        passing_alone = [result for result in fresh if result.id not in confirmed]
        in_company = {result.id for result in self._persisting(passing_alone, alone=False)}
        for result in passing_alone:
            if result.id not in in_company:
                triage.flaky.append(result)
            elif (before := self._in_the_whole_base(result)) and before.is_red:
                old.get(self._compare(before, result)[0], triage.different).append(result)
            else:
                triage.broken.append(result)
                triage.order_dependent.add(result.id)
        self._excuse_bad_luck(triage)
        return triage

    def _excuse_bad_luck(self, triage: Triage) -> None:
        """Give the base as many tries. A test that fails in one of them gets more chances to pass here."""
        never_green = {*triage.new, *triage.worse}
        failed = (r for r in triage.broken if r.outcome == "failed" and r.id not in self._run.steps)
        old = [result for result in failed if result.id not in never_green]
        for alone in (True, False):
            suspects = [result for result in old if alone != (result.id in triage.order_dependent)]
            selection = self._in_the_base(suspects) if alone else None
            if not suspects or (selection is not None and not selection.paths):
                continue
            purpose = "Retrying on the base, in case the test is flaky"
            runs = [self._lab.rerun(self._lab.change.base, selection, purpose) for _ in range(RETRIES)]
            unsteady = [
                r for r in suspects if any((was := self._find(run, r)) and was.is_red for run in runs)
            ]
            still_red = self._persisting(unsteady, alone, _FURTHER_RETRIES)
            for result in unsteady:
                if result not in still_red:
                    triage.broken.remove(result)
                    triage.flaky.append(result)
            for result in suspects:
                if result in triage.broken and self._was_near_its_limit(result, runs):
                    triage.broken.remove(result)
                    triage.short_of_time.append(result)

    def _was_near_its_limit(self, result: TestResult, base_runs: list[Run]) -> bool:
        before = filter(None, (self._find(run, result) for run in base_runs))
        is_near = any(_LOAD * was.seconds > result.seconds > 0 for was in before)
        return is_near and bool(_OUT_OF_TIME.search(result.message))

    def _compare(self, before: TestResult, result: TestResult) -> tuple[Likeness, TestResult]:
        return compare_failures(before, result, is_edited=not self._has_same_code(result))

    def _has_same_code(self, result: TestResult) -> bool:
        return self._tree.entries.get(result.path) == self._lab.change.base.entries.get(result.path)

    def _likeness(self, before: TestResult, result: TestResult) -> tuple[Likeness, TestResult]:
        """Compare a failure with the base's. A message that varies anyway counts by exception and place."""
        likeness, narrowed = self._compare(before, result)
        if likeness == "different" and before.got_to == result.got_to and result.outcome != "hung":
            run = self._lab.rerun(self._tree, Selection.of([result]), "Retrying what failed")
            again = run.counterpart(result, self._run)
            is_alike = again and again.is_red and exception_of(again) == exception_of(result)
            if again and is_alike and compare_failures(again, result)[0] == "different":
                likeness = "same"
        return likeness, narrowed

    def on_the_base(self, results: list[TestResult]) -> list[TestResult | None]:
        selection = self._in_the_base(results)
        if selection is not None and not selection.paths:
            return [None] * len(results)
        run = self._lab.run(self._lab.change.base, selection, "Running the same tests on the base")
        return [self._find(run, result) for result in results]

    def _in_the_base(self, results: list[TestResult]) -> Selection | None:
        """Return what to run on the base to find these tests."""
        base = self._lab.change.base
        selection = Selection.of(results)
        if selection is None:
            return None
        is_new = any(path not in base for path in selection.paths)
        return Selection(
            frozenset(path for path in selection.files if path in base)
            | (self._left_files if is_new else set()),
            frozenset(test for test in selection.tests if test[0] in base),
        )

    def _in_the_whole_base(self, result: TestResult) -> TestResult | None:
        return self._find(self._lab.run(self._lab.change.base, None, "Running all tests on the base"), result)

    def _find(self, base_run: Run, result: TestResult) -> TestResult | None:
        found = base_run.counterpart(result, self._run if self._has_same_code(result) else None)
        if found is None and result.path and result.path not in self._lab.change.base:
            moved = (result.id.replace(result.path, path, 1) for path in sorted(self._left_files))
            return next((base_run.results[id] for id in moved if id in base_run.results), None)
        if found is None and result.kind == "command" and "setup-cmd" in base_run.results:
            return base_run.results["setup-cmd"]
        if (
            found is None
            and result.kind == "command"
            and base_run.results
            and result.id not in self._run.steps
        ):
            return replace(result, outcome="passed")
        return found

    def _persisting(self, results: list[TestResult], alone: bool, retries: int = RETRIES) -> list[TestResult]:
        """Return the results that are red on every retry. A hang is costly, so it is retried once."""
        for attempt in range(retries):
            # A copy takes each step once, so to retry a step would only run all the tests again.
            tests = (result for result in results if result.id not in self._run.steps)
            retried = [result for result in tests if not (attempt and result.outcome == "hung")]
            if not retried:
                break
            selection = Selection.of(retried) if alone else self._scope
            purpose = "Retrying what failed" if alone else "Running again, in case the order of tests matters"
            again = self._lab.rerun(self._tree, selection, purpose)
            outcomes = {result.id: again.counterpart(result, self._run) for result in retried}
            results = [result for result in results if not _has_recovered(result, outcomes.get(result.id))]
        return results


def _has_recovered(result: TestResult, now: TestResult | None) -> bool:
    passed = {part.id for part in now.parts if part.outcome == "passed"} if now else set()
    red = {part.id for part in result.parts if part.is_red}
    return bool(now and now.outcome == "passed") or bool(red and red <= passed)


def _is_not_to_blame(result: TestResult, is_new: bool, neighbours: set[str]) -> bool:
    """Whether what stops a test that was not red on the base lies in the machine, and not in the change."""
    obstacle = obstacle_of(result)
    if obstacle is None or result.kind == "command":
        return False
    if obstacle.kind in ("disk", "isolation"):
        return True
    if is_new:
        return obstacle.kind in ("variable", "service") or gist(result) in neighbours
    # The user has it, and demur's clean environment does not.
    return obstacle.kind == "variable" and any(
        n in os.environ and n in result.message for n in obstacle.names
    )
