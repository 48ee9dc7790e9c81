"""Freezes a study by digest before its first cell, once its controls hold."""

from __future__ import annotations

import platform
import shlex
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from demur import __version__
from demur.core import installation
from demur.core.errors import Inconclusive, InputError
from demur.gate.receipt import digest_of
from demur.hosts import kit
from demur.trial import toolchain
from demur.trial.archive import Archive, sha256
from demur.trial.design import Control, Design, Subject
from demur.trial.journal import now
from demur.trial.plan import COMPLETED, Plan
from demur.trial.prompts import system_prompt
from demur.trial.study import Arm
from demur.trial.workshop import Workshop

GRADER_VERSION = 1
_HERE = Path(__file__).parent
#: The cap is the one setting that may change while a run goes on. The journal records each value.
_NOT_DESIGN = ("cap", "prediction", "stopping-rule")


@cache
def _source_digest() -> str:
    sources = sorted([*_HERE.glob("designs/*.py"), _HERE / "transcript.py"])
    return sha256(b"\0".join(file.read_bytes().replace(b"\r\n", b"\n") for file in sources))


def grader_of(design: Design) -> dict[str, Any]:
    parts = [_source_digest(), installation.source_digest() if design.graded_by_demur else None]
    return {"version": GRADER_VERSION, "digest": digest_of(parts)}


def digests_of(plan: Plan) -> dict[str, str]:
    study = plan.study
    settings = {key: value for key, value in study.table.items() if key not in _NOT_DESIGN}
    has_demur = any(arm.demur or plan.subjects[0].task(arm).needs_demur for arm in study.arms)
    demur = [installation.source_digest(), *map(kit.text_of, kit.names())] if has_demur else None
    return {
        "design": digest_of([settings, asdict(study.bounds), [cell.id for cell in plan.cells], demur]),
        "predictions": digest_of([asdict(prediction) for prediction in study.predictions]),
        "stopping rule": digest_of(study.stopping_rule),
        "fixtures": digest_of([_fixture(subject, arm) for subject in plan.subjects for arm in study.arms]),
        "grader": grader_of(plan.design)["digest"],
    }


def _fixture(subject: Subject, arm: Arm) -> list[Any]:
    task = subject.task(arm)
    digests = [tree and tree.digest() for tree in (task.tree, task.base, subject.hidden)]
    return [*digests, system_prompt(task, arm), task.history, task.turns, task.verdicts]


def folder_for(plan: Plan, top: Path, is_calibration: bool) -> Path:
    """A calibration is there to be changed, so each version of it gets a folder of its own."""
    name = f"protocol-{plan.study.protocol}"
    if is_calibration:
        name += "-calibration-" + digest_of(digests_of(plan))[-8:]
    return top / plan.study.name / name


def require_tools(plan: Plan) -> None:
    if absent := toolchain.absent(tool for subject in plan.subjects for tool in subject.needs):
        raise Inconclusive(f"{plan.study.name} needs {' and '.join(absent)}. Run `demur trial setup`.")


def controls_of(plan: Plan, workshop: Workshop, progress: Callable[[str], None]) -> list[Control]:
    require_tools(plan)
    controls: dict[tuple[str, str], Control] = {}
    for subject in plan.subjects:
        progress(f"controls of {subject.name}")
        for control in subject.controls(workshop):
            controls.setdefault((control.claim, control.tree), control)
    return [*controls.values(), *_reach_controls(plan, workshop)]


def _reach_controls(plan: Plan, workshop: Workshop) -> Iterator[Control]:
    """Look for the hidden files from inside, as an agent would."""
    for environment, subject in {subject.environment: subject for subject in plan.subjects}.items():
        tasks = {arm.demur: subject.task(arm) for arm in plan.study.arms}
        for has_demur, task in tasks.items():
            if not workshop.is_isolated(task.tree, environment):
                continue
            room = workshop.room_for_agent(task.tree, environment, None, has_demur or task.needs_demur)
            try:
                places = shlex.join(map(str, [_HERE / "fixtures", *environment.secret]))
                done = room.run(f"find {places} -type f -size +0 2>/dev/null | head -3; echo looked")
            finally:
                workshop.clear(room)
            claim = "hidden files are out of a cell's reach" + " when it has demur" * has_demur
            yield Control(claim, task.tree.digest(), done.output.strip() == "looked", done.tail())


def ensure_registered(
    plan: Plan, archive: Archive, workshop: Workshop, is_calibration: bool, progress: Callable[[str], None]
) -> None:
    study, digests = plan.study, digests_of(plan)
    if archive.is_registered:
        if changed := [
            part for part, digest in archive.registration["digests"].items() if digests[part] != digest
        ]:
            raise InputError(
                f"{archive.folder} was registered with another {' and '.join(changed)}. Undo the change, or "
                f"start a run of its own with `protocol = {study.protocol + 1}` (--protocol)."
            )
        return
    controls = controls_of(plan, workshop, progress)
    if failed := [control for control in controls if not control.holds]:
        raise Inconclusive(
            f"{len(failed)} of {len(controls)} controls failed, so no cell ran. It is not so that "
            f"{failed[0].claim}. {failed[0].detail}"
        )
    first = plan.subjects[0]
    archive.register(
        {
            "study": study.name,
            "protocol": study.protocol,
            "phase": "calibration" if is_calibration else "registered",
            "scripted": study.is_scripted,
            "registered": now(),
            "digests": digests,
            "grader": grader_of(plan.design),
            "stopping_rule": study.stopping_rule,
            "settings": study.table,
            "bounds": asdict(study.bounds),
            "isolated": workshop.is_isolated(first.task(study.arms[0]).tree, first.environment),
            "measures": [measure._asdict() for measure in (COMPLETED, *plan.design.measures)],
            "rotated": plan.design.rotated,
            "cells": {cell.id: {**cell.factors, "repeat": str(cell.repeat)} for cell in plan.cells},
            "controls": [{"claim": control.claim, "tree": control.tree} for control in controls],
            "versions": {
                "demur": __version__,
                "python": platform.python_version(),
                "inspect-ai": version("inspect-ai"),
            },
        }
    )
