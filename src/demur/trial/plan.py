"""The matrix of a study: every cell, in the order in which they run, and the most that they can cost."""

from __future__ import annotations

import hashlib
import itertools
import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from demur.core.errors import InputError
from demur.core.tables import hint
from demur.trial import designs
from demur.trial.design import Design, Measure, Subject
from demur.trial.study import Agent, Arm, Prediction, Study

PROBE_INPUT_TOKENS, PROBE_OUTPUT_TOKENS = 1200, 16
COMPLETED = Measure("completed", "ended every turn within the bounds")
_LONGEST_ID = 160


@dataclass(frozen=True)
class Cell:
    subject: Subject
    arm: Arm
    agent: Agent
    repeat: int

    @property
    def id(self) -> str:
        parts = (self.subject.name, self.arm.name, self.agent.label, f"r{self.repeat}")
        whole = "--".join(re.sub(r"[^\w+.-]", ".", part, flags=re.ASCII) for part in parts)
        if len(whole) <= _LONGEST_ID and "".join(parts).isascii():
            return whole
        return f"{whole[:_LONGEST_ID]}-{hashlib.sha256(repr(parts).encode()).hexdigest()[:8]}"

    @property
    def factors(self) -> dict[str, str]:
        names = {"subject": self.subject.name, "arm": self.arm.name, "model": self.agent.label}
        return {**self.subject.factors, **self.arm.factors, **names}


@dataclass(frozen=True)
class Plan:
    study: Study
    design: Design
    subjects: Sequence[Subject]
    cells: Sequence[Cell]

    def ceiling(self, agent: Agent) -> float:
        """What the agent's cells and its probe cost if every request is as large as the bounds allow."""
        bounds = self.study.bounds
        requests = bounds.requests * sum(cell.agent is agent for cell in self.cells)
        probe = agent.prices.at_most(PROBE_INPUT_TOKENS, PROBE_OUTPUT_TOKENS)
        return probe + requests * agent.prices.at_most(bounds.input_tokens, bounds.output_tokens)


def plan_of(study: Study) -> Plan:
    design = designs.load(study.design)
    available = design.subjects(study)
    subjects = _chosen(available, study.subjects)
    sizes = (len(subjects), len(study.arms), len(study.agents), study.repeats)
    if (count := sizes[0] * sizes[1] * sizes[2] * sizes[3]) > study.max_cells:
        raise InputError(
            "{} subjects x {} arms x {} models x {} repeats".format(*sizes)
            + f" make {count} cells, and the ceiling is {study.max_cells}. "
            "Choose fewer, or raise `max-cells` (--max-cells)."
        )
    cells: list[Cell] = []
    for repeat in range(1, study.repeats + 1):
        batch = [Cell(*each, repeat) for each in itertools.product(subjects, study.arms, study.agents)]
        # So that neither drift in a provider nor a stop at the cap falls on one arm.
        random.Random(f"{study.seed}/{repeat}").shuffle(batch)
        cells += batch
    if len({cell.id.lower() for cell in cells}) < len(cells):
        raise InputError("two models, arms or subjects differ only in case or punctuation. Rename one.")
    levels = _levels(study, design, available)
    for prediction in study.predictions:
        _check(prediction, design, levels)
    return Plan(study, design, subjects, cells)


def _chosen(subjects: Sequence[Subject], patterns: Sequence[str]) -> list[Subject]:
    names = [subject.name for subject in subjects]
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise InputError(f"no subject matches {pattern!r}. {hint(pattern, names)}")
    return [s for s in subjects if not patterns or any(fnmatchcase(s.name, pattern) for pattern in patterns)]


def _levels(study: Study, design: Design, subjects: Sequence[Subject]) -> dict[str, set[str]]:
    """With those that no chosen cell has: the report then says that a claim about them was not tested."""
    levels: dict[str, set[str]] = defaultdict(set, {k: set(v) for k, v in design.arm_levels.items()})
    levels["demur"] = {"yes", "no"}
    levels["arm"] = {arm.name for arm in study.arms}
    levels["model"] = {agent.label for agent in study.agents}
    for subject in subjects:
        for factor, level in {**subject.factors, "subject": subject.name}.items():
            levels[factor].add(level)
    return dict(levels)


def _check(prediction: Prediction, design: Design, levels: Mapping[str, set[str]]) -> None:
    """A misspelt name would be frozen, paid for, and then reported as not tested."""
    where = f"the prediction {prediction.claim!r}"
    measures = [measure.name for measure in (COMPLETED, *design.measures)]
    if prediction.measure not in measures:
        raise InputError(
            f"{where}: there is no measure `{prediction.measure}`. {hint(prediction.measure, measures)}"
        )
    contrasts = [contrast for contrast in (prediction.contrast, prediction.gap) if contrast]
    named = [(factor, level) for factor, *sides in contrasts for level in sides]
    for factor, level in [*named, *prediction.where.items()]:
        if factor not in levels:
            raise InputError(f"{where}: there is no factor `{factor}`. {hint(factor, levels)}")
        if level not in levels[factor]:
            raise InputError(f"{where}: no {factor} is `{level}`. {hint(level, levels[factor])}")
    factors = [*(contrast.factor for contrast in contrasts), *prediction.where]
    if len(set(factors)) < len(factors):
        raise InputError(f"{where} names one factor in two of `factor`, `gap` and `where`. Name it once.")
    for _, higher, lower in contrasts:
        if higher == lower:
            raise InputError(f"{where} compares `{higher}` with itself.")
