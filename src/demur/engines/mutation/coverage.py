"""Which tests run each site."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from demur.core.store import Store, key_of
from demur.engines.mutation.changed import ChangedFile
from demur.engines.mutation.sites import Site
from demur.engines.mutation.watchlist import Watchlist
from demur.engines.mutation.worker import OutOfTime, Worker
from demur.engines.runs.lab import Lab
from demur.frameworks.reach import NO_TEST
from demur.frameworks.results import Run, Selection
from demur.frameworks.runners.vitest import TESTS_TYPES
from demur.sandbox.guest.probe.marks import INSTALLED, OUT_OF_SIGHT
from demur.syntax.node import DEFINITIONS


@dataclass
class Coverage:
    sites: list[Site]
    baseline: Run
    #: The files that the change edits.
    changed_paths: Collection[str]
    #: The ids of the tests that run each site that runs at all. `NO_TEST` may be among them.
    tests: dict[Site, set[str]] = field(default_factory=dict)
    #: Sites that run in a process that a fork of the test runner would not change.
    elsewhere: set[Site] = field(default_factory=set)
    #: For a site in a script, the test files that run it, where the runner names them all.
    files: dict[Site, set[str]] = field(default_factory=dict)
    #: The files of which it is not known what does not run, each with the reason.
    unknown: dict[str, str] = field(default_factory=dict)

    @property
    def unreached(self) -> list[Site]:
        return [site for site in self.sites if self.is_unreached(site)]

    def add_twin(self, twin: Site) -> None:
        """Credit another span of a site's statement with that site's tests."""
        site = next((site for site in self.tests if site.code is twin.code), None)
        if site is not None:
            self.tests[twin] = self.tests[site]
            if site in self.files:
                self.files[twin] = self.files[site]
            if site in self.elsewhere:
                self.elsewhere.add(twin)

    def is_unreached(self, site: Site) -> bool:
        return site not in self.tests and site.path not in self.unknown

    def outlives_a_test(self, site: Site) -> bool:
        """Return whether a site runs on import or between tests, so that any test may depend on it."""
        return not site.function or NO_TEST in self.tests[site]

    def neighbours(self, site: Site) -> list[str]:
        """Return the test files that are changed, named after the site's file or run it, likeliest first."""
        stem = PurePosixPath(site.path).stem.strip("_")
        owner = next((node for node in site.node.ancestors() if node.kind in DEFINITIONS), site.node)
        in_file = [other for other in self.tests if other.path == site.path]
        far = set().union(*(self.tests[other] for other in in_file))
        near = set().union(*(self.tests[o] for o in in_file if owner.line <= o.node.line <= owner.end_line))
        scores: Counter[str] = Counter()
        for test in self.baseline.tests:
            is_named = stem in test.path.rpartition("/")[2]
            signs = 4 * (test.id in near) + (test.path in self.changed_paths) + is_named + (test.id in far)
            scores[test.path] = max(scores[test.path], signs * (test.outcome == "passed"))
        return [path for path, score in scores.most_common() if score]


def measure(
    watchlist: Watchlist,
    files: Sequence[ChangedFile],
    worker: Worker,
    deadline: float,
    lab: Lab,
) -> Coverage:
    """Return which tests run each site, from the baseline and one more run for what the probe missed."""
    reach, coverage = (
        worker.baseline.reach,
        Coverage([site for file in files for site in file.sites], worker.baseline, lab.changed_paths),
    )
    for site in coverage.sites:
        slot = watchlist.slots[site]
        if slot in reach.tests:
            coverage.tests[site] = reach.tests[slot]
        if slot in reach.in_children:
            coverage.elsewhere.add(site)
    unwatched = reach.tests.get(OUT_OF_SIGHT, set())
    if INSTALLED not in reach.tests or _is_opaque(worker.baseline):
        unwatched = {NO_TEST}
    for is_python, tests in ((True, unwatched), (False, {NO_TEST})):
        open_files = [
            file
            for file in files
            if file.source.is_python == is_python and not all(site in coverage.tests for site in file.sites)
        ]
        if open_files and tests:
            try:
                _measure_once(coverage, open_files, tests, worker, deadline, lab)
            except OutOfTime:
                reason = "--budget ran out before the lines that the tests run were known"
                coverage.unknown |= {file.source.path: reason for file in open_files}
    return coverage


def _is_opaque(run: Run) -> bool:
    """Return whether a command may have started Python without the probe, as tox does."""
    return bool(run.status_only) or (
        bool(run.unprobed) and all(command in run.unprobed for command in run.commands)
    )


def _measure_once(
    coverage: Coverage, files: list[ChangedFile], tests: set[str], worker: Worker, deadline: float, lab: Lab
) -> None:
    """Take what an earlier check measured of the same sites, or else measure them and keep that."""
    sites = [site for file in files for site in file.sites if site not in coverage.tests]
    store, basis = Store("coverage", lab.scratch.settings, lab.change.root), lab.basis()
    key = key_of(basis, [(site.path, site.start, site.end, site.form) for site in sites], sorted(tests))
    if basis and (kept := store.get(key)):
        for site, (ids, paths) in zip(sites, kept, strict=True):
            if ids is not None:
                coverage.tests[site] = set(ids)
                coverage.elsewhere.add(site)
            if paths is not None:
                coverage.files[site] = set(paths)
        return
    lab.progress("Finding which changed lines the tests run")
    _measure_on_disk(coverage, files, tests, worker, deadline, lab)
    if basis and not coverage.unknown:
        found = (coverage.tests, coverage.files)
        store.put(key, [[sorted(each[site]) if site in each else None for each in found] for site in sites])


def _measure_on_disk(
    coverage: Coverage,
    files: list[ChangedFile],
    tests: set[str],
    worker: Worker,
    deadline: float,
    lab: Lab,
) -> None:
    baseline = worker.baseline
    chosen = [baseline.results.get(test) for test in tests]
    selection = Selection.of(filter(None, chosen)) if all(chosen) else None
    if not any(file.source.is_python for file in files):
        selection = _without_tests_of_types(lab.readers_of([file.source.path for file in files]), baseline)
    sites = [site for file in files for site in file.sites if site not in coverage.tests]
    marked = worker.run(sites, (), selection, deadline)
    by_file = defaultdict(set)
    for test in baseline.tests:
        by_file[test.path].add(test.id)
    by_file.pop("", None)
    for site, paths in marked.ran.items():
        coverage.tests[site] = {test for path in paths for test in by_file.get(path, tests)}
        coverage.elsewhere.add(site)
        tree = worker.suite.tree
        if all(path in by_file or (path in tree and lab.roles.of(path) == "test") for path in paths):
            coverage.files[site] = paths
    # A test that fails over the marks themselves, such as one that lints, does not run the code.
    if len(marked.failures) > 1 or (
        marked.failures and not any(r.outcome == "passed" for r in marked.run.tests)
    ):
        reason = f"{marked.failures[0]} fails once the changed lines are marked"
        coverage.unknown |= {file.source.path: reason for file in files}
    elif (
        not marked.ran
        and not any(file.source.is_python for file in files)
        and not _marks_work(files, worker, selection, deadline)
    ):
        reason = "the tests load it, and its marks leave no trace"
        coverage.unknown |= {file.source.path: reason for file in files}


def _without_tests_of_types(selection: Selection | None, baseline: Run) -> Selection | None:
    """They run no line, and the type checker that they start may take longer than all the rest."""
    paths = selection.paths if selection else frozenset(test.path for test in baseline.tests)
    others = frozenset(path for path in paths if not TESTS_TYPES.search(path))
    return Selection(others) if others and others != paths and "" not in others else selection


def _marks_work(
    files: list[ChangedFile], worker: Worker, selection: Selection | None, deadline: float
) -> bool:
    """Return whether a run that left no mark can be believed.

    It can if a mark that is set on loading shows, or if no test loads the files.
    """
    ends = [
        replace(f.sites[0], form="before", start=len(f.source.text), end=len(f.source.text)) for f in files
    ]
    if worker.run(ends, (), selection, deadline).ran:
        return True
    return not worker.notices_the_loss_of((file.source for file in files), selection, deadline)
