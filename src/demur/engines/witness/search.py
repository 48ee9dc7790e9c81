"""Looks for inputs on which the old code and the new differ."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from demur.engines.runs.lab import Lab
from demur.engines.witness.plan import Plan
from demur.engines.witness.runs import Harness
from demur.engines.witness.targets import Survey, Target
from demur.engines.witness.units import Unit

#: Of the time that is left when the tests are needed, the share that they may take.
_RECORDING_SHARE = 0.4
#: A private function that this many inputs got to through its callers has been judged by them.
_WELL_REACHED = 30


@dataclass(frozen=True)
class Witness:
    target: Target
    #: The changed definition that the input most likely shows to be at fault.
    cause: Unit
    line: int
    #: The calls, and what each side does then.
    input: str
    old: str
    new: str
    script: str
    #: Why it may not matter, or nothing.
    doubt: str


@dataclass
class Search:
    witnesses: list[Witness] = field(default_factory=list)
    compared: list[Target] = field(default_factory=list)
    inputs: int = 0
    #: Why each of the others could not be compared, by itself or through a caller.
    missed: dict[Target, str] = field(default_factory=dict)
    #: What should have run and could not, such as a module that cannot be imported.
    failures: list[str] = field(default_factory=list)
    out_of_time: bool = False
    #: `path:line` of statements in changed functions that no input ran.
    unreached: list[str] = field(default_factory=list)


def search(survey: Survey, lab: Lab, deadline: float) -> Search:
    """Annotations and constants come first. The tests are run only where those fall short."""
    plan, harness = Plan(survey), Harness(lab)
    results: dict[Target, dict[str, Any]] = {}
    by_reference = {reference: target for target, reference in plan.references.items()}

    def run(targets: list[Target], until: float) -> None:
        lab.progress("Running the old code beside the new")
        done = {plan.references[t]: r for t, r in results.items() if t not in targets}
        settings = plan.for_the_search() | {
            "targets": [plan.entry(target) for target in targets],
            "settled": [reference for reference, result in done.items() if result.get("settled")],
            "faulty": [reference for reference, result in done.items() if result.get("witness")],
        }
        for result in harness.search(settings, plan.import_roots(), until):
            target = by_reference[result["reference"]]
            if result["status"] == "compared" or results.get(target, {}).get("status") != "compared":
                results[target] = result

    is_typed = all(target.typed for target in survey.targets if target.changed)
    run(survey.targets, _part_of_the_time(deadline, 0.7 if is_typed else 0.5))
    wanting = [
        t
        for t in survey.targets
        if t not in results or results[t].get("wants_calls") or results[t]["status"] == "no time"
    ]
    if wanting and time.monotonic() < deadline:
        paths = {target.old.module.path for target in wanting}
        harness.record(plan.for_recording(wanting), paths, _part_of_the_time(deadline, _RECORDING_SHARE))
        if harness.recorded:
            run(wanting, deadline)
    return _summary(survey, results)


def _part_of_the_time(deadline: float, share: float) -> float:
    now = time.monotonic()
    return now + (deadline - now) * share


def _times_run(unit: Unit, result: dict[str, Any]) -> int:
    return max((result.get("lines", {}).get(line, 0) for line in _lines_of(unit)), default=0)


def _summary(survey: Survey, results: dict[Target, dict[str, Any]]) -> Search:
    found = Search(witnesses=list(_witnesses(survey, results)))
    hit = {line for result in results.values() for line in result.get("lines", ())}
    for target in survey.targets:
        result = results.get(target, {"status": "no time", "reason": "the budget ran out"})
        if result["status"] == "compared":
            found.compared.append(target)
            found.inputs += result["inputs"]
            if not result["witness"]:
                found.unreached += (
                    p for p in result["unreached"] if p not in hit and p not in found.unreached
                )
        elif result["status"] != "needless" and not any(_times_run(target.new, r) for r in results.values()):
            found.missed[target] = result["reason"]
            found.out_of_time |= result["status"] == "no time"
            if result["status"] == "failed" and target.changed:
                found.failures.append(result["reason"])
    return found


def _witnesses(survey: Survey, results: dict[Target, dict[str, Any]]) -> Iterator[Witness]:
    """One for each cause, and through a public function where there is a choice."""
    shown = [(target, result["witness"]) for target, result in results.items() if result.get("witness")]
    blamed: set[Unit] = set()
    for target, witness in sorted(
        shown, key=lambda s: (bool(s[1].get("doubt")), s[0].private, len(s[0].causes))
    ):
        ran = set(witness["lines"])
        suspects = [unit for unit in target.causes if unit.node.kind != "function" or _lines_of(unit) & ran]
        faulty = {other.new for other, _ in shown}
        others = [unit for unit in suspects if unit is not target.new and unit in faulty]
        cause = next(iter([*others, *(u for u in suspects if u.node.kind != "alias")]), target.new)
        if cause in blamed or (not target.changed and not blamed.isdisjoint(suspects)):
            continue
        blamed.add(cause)
        doubt = witness.get("doubt", "")
        by_callers = (_times_run(cause, result) for other, result in results.items() if not other.private)
        if target.private and max(by_callers, default=0) >= _WELL_REACHED:
            doubt = "it is private, and no input to its callers showed a difference"
        added = next((edit.added_lines for edit in survey.edits if edit.new is cause.module), set())
        lines = [n for node in cause.nodes for n in range(node.line, node.end_line + 1) if n in added]
        line = next(
            (n for n in lines if f"{cause.module.path}:{n}" in ran), lines[0] if lines else cause.node.line
        )
        yield Witness(
            target, cause, line, witness["input"], witness["old"], witness["new"], witness["script"], doubt
        )


def _lines_of(unit: Unit) -> set[str]:
    return {f"{unit.module.path}:{n}" for node in unit.nodes for n in range(node.line, node.end_line + 1)}
