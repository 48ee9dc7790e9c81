"""Injects a breach of what the tests claim to guard, and sees whether one of them fails."""

from __future__ import annotations

import time
from dataclasses import dataclass

from demur.change.model import Change
from demur.change.patch import apply_patch
from demur.change.tree import Tree
from demur.core.errors import Inconclusive, InputError
from demur.engines.mutation.changed import ChangedFile
from demur.engines.mutation.coverage import measure
from demur.engines.mutation.sites import sites_in
from demur.engines.mutation.source import Source
from demur.engines.mutation.watchlist import Watchlist
from demur.engines.mutation.worker import Worker
from demur.engines.runs.experiments import Experiments
from demur.engines.runs.lab import PATIENCE_SECONDS, SLOWDOWN, Lab
from demur.frameworks.results import Run, Selection, TestResult
from demur.model.edits import Edit, Edits

_MADE_UP = "violations"


@dataclass(frozen=True)
class Injection:
    #: Where the violation is, on the head's lines. A file that it adds has none.
    path: str
    line: int | None
    caught_by: list[TestResult]
    #: Test ids, with `NO_TEST` for what happens outside one. None where it cannot be told.
    executed_by: list[str] | None = None
    read_by: list[str] | None = None


def inject(experiments: Experiments, name: str, patch: bytes) -> Injection:
    """Run the tests with a violation in place. Raises `Inconclusive` if that gives no answer."""
    lab = experiments.lab
    head = lab.change.head
    tree = _applied(head, name, patch)
    change = Change(head, tree)
    edits = Edits(change, change.files)
    for edit in edits.all:
        problem = edit.new and edit.new.compile_problem
        if problem and problem.kind == "invalid":
            raise Inconclusive(
                f"{name} leaves {edit.path} with a syntax error, which any test would notice. Mend it"
            )
    lab.scratch.admit(_MADE_UP)
    baseline = experiments.working_head_run()
    if tree.digest() != lab.change.base.digest():  # which is the project's own code
        lab.scratch.seal(lab.suite(tree).workspace, _MADE_UP)
    files = [file for edit in edits.of() if (file := _changed_file(edit))]
    watchlist = Watchlist(files, [file.new_path for file in change.files if file.new_path])
    if watch := watchlist.watch():
        lab.watch(tree, watch)
    run = lab.run(tree, None, f"Running the tests with {name} injected")
    own = {file.path for file in change.files}
    shut_out = _shut_out(lab, run, baseline)
    catchers = [test for test in _catchers(lab, tree, run, baseline, own, name) if test.id not in shut_out]
    path, line = _place(change, edits)
    if catchers:
        return Injection(path, line, catchers)
    if shut_out:
        raise Inconclusive(
            f"{shut_out[0]} cannot try {name}: it needs the network or shared memory, which violations lack"
        )
    _require_an_answer(run, baseline, own, name)
    worker = Worker(lab.suite(tree), run, (file.source for file in files))
    coverage = measure(watchlist, files, worker, time.monotonic() + lab.scratch.settings.timeout, lab)
    executed = sorted(set().union(*coverage.tests.values()))
    read = sorted(set().union(*(run.reach.tests.get(slot, ()) for slot in watchlist.reads.values())))
    return Injection(
        path,
        line,
        [],
        executed_by=executed if executed or not coverage.unknown else None,
        read_by=read if read or not run.unprobed else None,
    )


def _applied(head: Tree, name: str, patch: bytes) -> Tree:
    try:
        applied = apply_patch(head, patch, name)
    except InputError as error:
        raise Inconclusive(f"not applied: {str(error).rstrip('.')}") from None
    if applied.already_applied or applied.tree.digest() == head.digest():
        raise Inconclusive(f"not applied: the new code already holds {name}. Write it against the new code")
    return applied.tree


def _changed_file(edit: Edit) -> ChangedFile | None:
    """Return the sites that a violation edits. For a deleted line, that is the nearest statement."""
    if edit.new is None:
        return None
    source = Source(edit.new)
    sites = sites_in(source)
    chosen = [site for site in sites if not edit.added_lines.isdisjoint(site.lines)]
    if not chosen:
        edited = [new.node for _, new in edit.changed if new.node.kind == "function"]
        near = [site for site in sites if site.function in edited]
        first = min(edit.removed_lines, default=0)
        chosen = [site for site in near if site.lines[-1] >= first][:1] or near[-1:]
    # Defining a function is not executing it.
    chosen = [site for site in chosen if site.function] or chosen
    return ChangedFile(source, edit.added_lines, chosen) if chosen else None


def _place(change: Change, edits: Edits) -> tuple[str, int | None]:
    for edit in edits.of():
        if edit.old and edit.new:
            after = (edit.kept_lines.get(line - 1, 1) for line in sorted(edit.added_lines))
            return edit.old.path, min(edit.removed_lines, default=None) or next(after, None)
    return change.files[0].old_path or change.files[0].path, None


def _shut_out(lab: Lab, run: Run, baseline: Run) -> list[str]:
    """The tests that stop passing in a sealed workspace, even with no violation in it."""
    lost = [
        result
        for result in run.results.values()
        if result.outcome != "passed"
        if (before := baseline.counterpart(result, run)) and before.outcome == "passed"
    ]
    if not (lost and lab.scratch.sealing_may_fail_tests):
        return []
    suite = lab.spare_suite(lab.change.head)
    suite.is_linted = True
    lab.scratch.seal(suite.workspace, _MADE_UP)
    control = suite.run(None, lambda _, silent: silent > PATIENCE_SECONDS + SLOWDOWN * baseline.seconds)
    return [
        test.id for test in lost if not (same := control.counterpart(test, run)) or same.outcome != "passed"
    ]


def _catchers(lab: Lab, tree: Tree, run: Run, baseline: Run, own: set[str], name: str) -> list[TestResult]:
    """What passes without the violation and fails twice with it, other than tests that it edits."""
    red = [
        result
        for result in run.results.values()
        if result.is_red
        and result.outcome != "not run"
        and not (result.path in own and lab.roles.belongs_to_tests(result.path))
        if (before := baseline.counterpart(result, run)) and before.outcome == "passed"
        if result.kind == "test" or _is_a_check(lab, result, run)
    ]
    if not red:
        return []
    for selection in dict.fromkeys((Selection.of(red), None)):  # it may fail only in company
        again = lab.rerun(tree, selection, f"Retrying what {name} made fail")
        if steady := [r for r in red if (now := again.counterpart(r, run)) and now.is_red]:
            return steady
    raise Inconclusive(f"{red[0].id} failed once with {name} injected and then passed. Make it steady")


def _is_a_check(lab: Lab, result: TestResult, run: Run) -> bool:
    """Return whether a red result is a failed check, as opposed to a project that no longer loads."""
    if result.kind == "file":
        return result.message.startswith("AssertionError") and lab.roles.belongs_to_tests(result.raised_in)
    return result.id in run.status_only or result.outcome == "failed"


def _require_an_answer(run: Run, baseline: Run, own: set[str], name: str) -> None:
    if run.foreign:
        raise Inconclusive(
            f"the tests loaded {next(iter(run.foreign))} from outside the copy that holds {name}"
        )
    for test in baseline.tests:
        now = run.counterpart(test, baseline)
        if test.outcome == "passed" and ((now and now.is_red) or (now is None and not run.tests)):
            reason = " ".join(now.message.split())[:200] if now else "no test ran"
            cause = "edits the test that fails" if test.path in own else "stops the tests from running"
            raise Inconclusive(f"{name} {cause} ({test.id}: {reason}), which does not try the guard. Mend it")
