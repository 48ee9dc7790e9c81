"""The steps of a run, in order: controls, registration, cells, measurement and the page."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from demur.core.errors import Inconclusive
from demur.trial import measuring, registration
from demur.trial.archive import Archive
from demur.trial.journal import now
from demur.trial.plan import Plan
from demur.trial.report import as_page
from demur.trial.report.summary import Summary, summarise
from demur.trial.runner import Runner
from demur.trial.workshop import Workshop


class Outcome(NamedTuple):
    summary: Summary
    page: Path
    #: Why any cell was left unrun or unmeasured, with the remedy.
    problems: list[str]


@contextlib.contextmanager
def workshop_for(plan: Plan, archive: Archive) -> Iterator[Workshop]:
    study = plan.study
    only_scripts = all(agent.is_scripted for agent in study.agents)
    # Every run in the same place holds finished trees, and so the answers.
    secret = _archives_around(archive.folder.absolute())
    is_off = study.isolation == "off"
    with contextlib.closing(Workshop("off" if is_off else "auto", secret)) as workshop:
        first = plan.subjects[0]
        if not (
            only_scripts or is_off or workshop.is_isolated(first.task(study.arms[0]).tree, first.environment)
        ):
            raise Inconclusive(
                "cells need bubblewrap, which does not work here. "
                "Without it an agent can reach the hidden tests, "
                "your files and the network. Install it or, in a throwaway container, "
                'set `isolation = "off"`.'
            )
        yield workshop


def _archives_around(folder: Path) -> list[Path]:
    others = (file.parent for file in folder.parent.parent.glob("*/*/registration.json"))
    return [folder, *others]


def run(
    plan: Plan,
    archive: Archive,
    progress: Callable[[str], None],
    *,
    calibration: bool = False,
    jobs: int = 1,
    replace: bool = False,
) -> Outcome:
    with archive.locked(), workshop_for(plan, archive) as workshop:
        runner = Runner(plan, archive, workshop, progress)
        registration.ensure_registered(plan, archive, workshop, calibration, progress)
        problems = runner.run(jobs, replace)
        problems += measuring.measure(plan, archive, workshop, progress)
        return _outcome(archive, problems)


def register(plan: Plan, archive: Archive, progress: Callable[[str], None]) -> None:
    with archive.locked(), workshop_for(plan, archive) as workshop:
        registration.ensure_registered(plan, archive, workshop, False, progress)


def probe(plan: Plan, archive: Archive, progress: Callable[[str], None]) -> dict[str, str | None]:
    with archive.locked(), workshop_for(plan, archive) as workshop:
        return Runner(plan, archive, workshop, progress).probe()


def measure_again(plan: Plan, archive: Archive, progress: Callable[[str], None]) -> Outcome:
    with archive.locked(), workshop_for(plan, archive) as workshop:
        return _outcome(archive, measuring.measure(plan, archive, workshop, progress, again=True))


def _outcome(archive: Archive, problems: list[str]) -> Outcome:
    summary = summarise(archive)
    text = as_page.render(summary).encode(errors="replace")
    pages = sorted(archive.folder.glob("report-*.html"))
    if not pages or pages[-1].read_bytes() != text:
        pages.append(archive.folder / f"report-{now()[:23].replace(':', '-')}.html")
        pages[-1].write_bytes(text)
    return Outcome(summary, pages[-1], problems)
