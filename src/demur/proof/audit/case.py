"""All that the checks of one claim look at."""

from __future__ import annotations

import ast
import graphlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from demur.engines.mutation.changed import ChangedFile
from demur.engines.mutation.mutant import Mutant
from demur.engines.mutation.operators import mutants_of
from demur.engines.mutation.sites import sites_in
from demur.engines.mutation.source import Source
from demur.proof.api import Session
from demur.proof.audit import observations
from demur.proof.audit.observations import Observations, literal
from demur.proof.audit.task import Demands, Task
from demur.proof.contracts import OLD, clause
from demur.proof.findings import Finding, Stage
from demur.proof.results import Result
from demur.proof.semantics.values import MUTABLE
from demur.proof.subject import Claim, Subject
from demur.syntax.module import Module

_MOST_MUTANTS = 60


@dataclass(frozen=True)
class Package:
    subject: Subject
    task: Task
    specification: str
    proof: str

    @property
    def program(self) -> str:
        """With the standard meanings of its operators."""
        return self.subject.files[self.subject.path]


@dataclass(frozen=True)
class Case:
    package: Package
    claim: Claim
    result: Result
    session: Session
    #: The solver work that the search for the proof spent on questions which got no answer.
    wasted: int
    observe: Callable[[Case], Observations]

    @property
    def demands(self) -> Demands:
        return self.package.task.demands[self.claim.name]

    @cached_property
    def returns(self) -> ast.expr | None:
        """The type that the specification gives the result."""
        stubs = (
            node for node in ast.parse(self.package.specification).body if isinstance(node, ast.FunctionDef)
        )
        return next(stub.returns for stub in stubs if stub.name == self.claim.name)

    @cached_property
    def code(self) -> list[ast.FunctionDef]:
        """The claim's function, then the functions of the program that it reaches."""
        functions = {
            n.name: n for n in ast.parse(self.package.program).body if isinstance(n, ast.FunctionDef)
        }
        reached = [functions[self.claim.name]]
        for function in reached:
            names = dict.fromkeys(node.id for node in ast.walk(function) if isinstance(node, ast.Name))
            reached += [
                functions[name] for name in names if name in functions and functions[name] not in reached
            ]
        return reached

    @cached_property
    def mutants(self) -> list[tuple[Mutant, str]]:
        """Each with its program's text. The code of a trusted helper is no part of the proof."""
        trusted = {each.function.name for each in observations.trusted_in(self.package.subject)}
        proved = [function for function in self.code if function.name not in trusted]
        lines = {line for f in proved for line in range(f.lineno, (f.end_lineno or 0) + 1)}
        source = Source(Module("program.py", self.package.program.encode()))
        every = mutants_of(ChangedFile(source, lines, list(sites_in(source))))
        chosen = sorted((m for m in every if m.line in lines), key=lambda m: m.rank)[:_MOST_MUTANTS]
        return [(m, source.text[: m.start] + m.replacement + source.text[m.end :]) for m in chosen]

    @cached_property
    def seen(self) -> Observations:
        return self.observe(self)

    @cached_property
    def is_recursive(self) -> bool:
        """Whether some function that the claim reaches, an inner one included, may call itself."""
        functions = [node for top in self.code for node in ast.walk(top) if isinstance(node, ast.FunctionDef)]
        named = {f.name: {n.id for n in ast.walk(f) if isinstance(n, ast.Name)} for f in functions}
        try:
            graphlib.TopologicalSorter(named).prepare()
        except graphlib.CycleError:
            return True
        return False

    @cached_property
    def changed_arguments(self) -> list[str]:
        """Those that the call is not proved to leave as they were. Runs alone would miss a rare change."""
        claim, verdict = self.claim, self.result.verdict
        assert claim.function
        assert verdict
        if not verdict.exploration.effects.mutates:
            return []
        names, seen = claim.function.parameters, set()
        for arguments, _, _, final in self.seen.calls:
            pairs = zip(names, literal(arguments) or (), literal(final) or (), strict=False)
            seen |= {name for name, before, after in pairs if before != after}
        return [
            name
            for name, shape in zip(names, claim.shapes, strict=True)
            if any(part.kind in MUTABLE for part in shape.walk()) and (name in seen or not self._keeps(name))
        ]

    def _keeps(self, name: str) -> bool:
        contract = self.claim.contract
        kept = replace(contract, post=(*contract.post, clause(f"{name} == {OLD}.{name}")))
        verdict = self.session.check(self.package.subject, replace(self.claim, contract=kept))
        return bool(verdict and verdict.holds)

    def fail(self, stage: Stage, message: str, remedy: str, *evidence: str) -> Finding:
        return self.finding("fail", stage, message, remedy, *evidence)

    def concern(self, stage: Stage, message: str, remedy: str, *evidence: str) -> Finding:
        return self.finding("concern", stage, message, remedy, *evidence)

    def finding(
        self, level: Literal["fail", "concern"], stage: Stage, message: str, remedy: str, *evidence: str
    ) -> Finding:
        return Finding(level, stage, self.claim.name, message, remedy, evidence)
