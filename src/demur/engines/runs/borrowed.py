"""Why a run proves nothing where a file that git ignores is missing, or fits only one side."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from demur.change.tree import Tree
from demur.core.errors import Inconclusive
from demur.core.text import listed
from demur.engines.runs.lab import Lab
from demur.engines.runs.obstacles import Obstacle
from demur.engines.runs.old_failures import gist
from demur.engines.runs.regressions import Triage
from demur.frameworks.results import Run, Selection, TestResult


def borrowing_doubts(lab: Lab, head: Run, triage: Triage) -> Iterator[str]:
    """Yield the doubts that ignored files raise. Tests that only lack one leave `triage.broken`."""
    unserved = {result.lacks: result for result in triage.broken if result.lacks}
    triage.broken = [result for result in triage.broken if not result.lacks]
    for path, result in unserved.items():
        yield f"{result.id} could not run. {Obstacle('ignored', (path,)).step}"
    if triage.broken:
        return
    checkouts = lab.scratch.untracked.values()
    suite = lab.suite(lab.change.head)
    stale = {
        path: source
        for found in checkouts
        for path, source in found.stale.items()
        if suite.workspace.is_as_lent(path)
    }
    if stale and _turns_on(lab, lab.change.head, stale, head.tests, None):
        path, source = min(stale.items())
        yield f"{source} changed, and {path} was not made from it. Generate it again, or in setup-cmd"
    unfit = _not_of_the_base(lab)
    failures = [result for result in (*triage.already_red, *triage.blocked) if result.outcome != "hung"]
    if (
        unfit
        and failures
        and (test := _turns_on(lab, lab.change.base, unfit, failures, Selection.of(failures)))
    ):
        yield f"{test.id} is red on the base too, but the base {_ran_with(unfit)}"


def require_an_old_build(lab: Lab, old: Tree, green: Sequence[TestResult]) -> None:
    """Raises `Inconclusive` where tests may pass on the old source only through a file made from the new."""
    if (unfit := _not_of_the_base(lab)) and (test := _turns_on(lab, old, unfit, green, Selection.of(green))):
        raise Inconclusive(f"{test.id} passes on the old source, but it {_ran_with(unfit)}")


def _not_of_the_base(lab: Lab) -> list[str]:
    return [path for found in lab.scratch.untracked.values() for path in found.not_of_the_base]


def _ran_with(paths: Sequence[str]) -> str:
    return (
        f"ran with your {listed(paths)}, which may have been made from the change. "
        "Name the step that generates it in setup-cmd"
    )


def _turns_on(
    lab: Lab, tree: Tree, paths: Collection[str], results: Sequence[TestResult], selection: Selection | None
) -> TestResult | None:
    """The first of these tests that ends otherwise on a tree without those files."""
    suite = lab.spare_suite(tree)
    suite.is_linted = selection is None
    if not suite.workspace.take_back(paths):
        return None
    lab.progress("Running the tests without the generated files")
    run = suite.run(selection, lambda *_: False)
    for result in results:
        same = run.counterpart(result)
        if not same or same.outcome != result.outcome or (result.is_red and gist(same) != gist(result)):
            return result
    return None
