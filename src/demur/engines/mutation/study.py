"""How far the tests hold the lines that a change brings."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from demur.core.budget import Budget
from demur.core.errors import Inconclusive, Skipped
from demur.core.findings import LineStatus
from demur.core.roles import Language, language_of
from demur.engines.mutation.carry_over import CarryOver
from demur.engines.mutation.coverage import measure
from demur.engines.mutation.distinguishing import Comparison, Distinguisher
from demur.engines.mutation.mutant import Mutant, Verdict
from demur.engines.mutation.operators import mutants_of
from demur.engines.mutation.search import Search
from demur.engines.mutation.sites import Site
from demur.engines.mutation.store import Store
from demur.engines.mutation.survivor_ranking import MOST_FINDINGS, ranked_survivors
from demur.engines.mutation.watchlist import Watchlist
from demur.engines.mutation.worker import Worker
from demur.engines.runs.experiments import Experiments
from demur.frameworks.commands import test_files
from demur.frameworks.reach import NO_TEST
from demur.model.project import Project

#: Of the budget. The rest is for running survivors beside the original.
_SHARE_FOR_TESTS = 0.85
_LEAST_SECONDS, _MOST_SECONDS = 2, 15
_MOST_COMPARED = 2 * MOST_FINDINGS


@dataclass(frozen=True)
class Outcome:
    #: All the mutants of lines that run. Those without a verdict were not tried.
    mutants: list[Mutant]
    verdicts: dict[Mutant, Verdict]
    reused: int
    #: The survivors that are worth a test, the most informative first.
    survivors: list[Mutant]
    #: Of those that were run beside the original. The ones that it rules out are not among `survivors`.
    comparisons: dict[Mutant, Comparison]


class Study:
    def __init__(
        self,
        watchlist: Watchlist,
        project: Project,
        experiments: Experiments,
        budget: Budget,
        line_status: dict[str, dict[int, LineStatus]],
    ) -> None:
        """Measure coverage. `line_status` is filled in now, and again once mutants have been tried."""
        self._lab = lab = experiments.lab
        self._project = project
        self._budget = budget
        self._line_status = line_status
        self.baseline = experiments.working_head_run()
        if experiments.review.triage.broken:
            raise Inconclusive("the change makes tests fail. Mend those first")
        is_opaque = bool(self.baseline.status_only)
        self.files = [f for f in watchlist.files if is_opaque or self._has_tests(f.source.module.language)]
        if not self.files:
            raise Skipped("no tests were run in the language of the changed lines")
        self._worker = Worker(lab.suite(lab.change.head), self.baseline, (file.source for file in self.files))
        with budget.spending() as deadline:
            self.coverage = measure(watchlist, self.files, self._worker, deadline, lab)
        self._record({})

    def _has_tests(self, language: Language) -> bool:
        languages = {language_of(test.path) for test in self.baseline.tests}
        return language in languages or (
            None in languages and bool(test_files(self._lab.change.head, self._lab.roles, language))
        )

    def mutants(self) -> list[Mutant]:
        found = [mutant for file in self.files for mutant in mutants_of(file)]
        for mutant in found:
            if mutant.kind == "body":
                self.coverage.add_twin(mutant.site)
        passing = {NO_TEST, *(test.id for test in self.baseline.tests if test.outcome == "passed")}
        return [
            mutant for mutant in found if not passing.isdisjoint(self.coverage.tests.get(mutant.site, ()))
        ]

    def search(self) -> Search:
        return Search(self._lab, self._worker, self.coverage, CarryOver(self._project))

    def distinguisher(self) -> Distinguisher:
        return Distinguisher(self._lab, self.baseline)

    def outcome(self, is_proved_equal: Callable[[Mutant], bool] = lambda _: False) -> Outcome:
        mutants = self.mutants()
        if not mutants:
            return Outcome([], {}, 0, [], {})
        search, store = self.search(), Store(self._lab, self.baseline)
        search.verdicts.update(store.load(mutants))
        reused = len(search.verdicts)
        if reused < len(mutants):
            self._lab.progress(f"Trying {len(mutants) - reused} mutants of the changed lines")
        with self._budget.spending(_SHARE_FOR_TESTS) as deadline:
            search.run(mutants, deadline)
        with self._budget.spending() as deadline:
            comparisons = self._compare(search, is_proved_equal, deadline)
        store.save(search.verdicts)
        equal = {mutant for mutant, comparison in comparisons.items() if comparison.is_proved_equal}
        self._record({mutant: verdict for mutant, verdict in search.verdicts.items() if mutant not in equal})
        survivors = ranked_survivors(search.verdicts, self.coverage, search.ruled_out)
        survivors[:MOST_FINDINGS] = sorted(
            survivors[:MOST_FINDINGS], key=lambda mutant: not comparisons.get(mutant, Comparison()).witness
        )
        return Outcome(mutants, search.verdicts, reused, survivors, comparisons)

    def _compare(
        self, search: Search, is_proved_equal: Callable[[Mutant], bool], deadline: float
    ) -> dict[Mutant, Comparison]:
        """Run each survivor that would be reported beside the original. One that is alike makes room."""
        comparisons: dict[Mutant, Comparison] = {}
        distinguisher = self.distinguisher()
        while (now := time.monotonic()) < deadline - _LEAST_SECONDS and len(comparisons) < _MOST_COMPARED:
            shown = ranked_survivors(search.verdicts, self.coverage, search.ruled_out)[:MOST_FINDINGS]
            if not (waiting := [mutant for mutant in shown if mutant not in comparisons]):
                break
            share = max(_LEAST_SECONDS, (deadline - now) / min(len(waiting), 3))
            comparison = distinguisher.compare(mutant := waiting[0], now + min(share, _MOST_SECONDS))
            if not comparison.witness and is_proved_equal(mutant):
                comparison = Comparison(is_proved_equal=True)
            comparisons[mutant] = comparison
            if comparison.rules_out:
                search.ruled_out.add(mutant)
                search.confirm(deadline)
        return comparisons

    def _record(self, verdicts: dict[Mutant, Verdict]) -> None:
        outcomes = defaultdict(set)
        for mutant, verdict in verdicts.items():
            if mutant.kind != "body":
                outcomes[mutant.site].add(verdict.outcome)
        for file in self.files:
            last: dict[int, Site] = {}
            for site in file.sites:  # a lambda comes after the statement that holds it, and has the last word
                status: LineStatus = "pinned" if outcomes[site] - {"unsure"} == {"killed"} else "run"
                if site in self.coverage.tests or self.coverage.is_unreached(site):
                    status = status if site in self.coverage.tests else "unreached"
                    known = self._line_status.setdefault(site.path, {})
                    for line in sorted(file.added_lines.intersection(site.lines)):
                        is_shared = line in last and last[line].function is site.function
                        known[line] = "run" if is_shared and known[line] != status else status
                        last[line] = site
