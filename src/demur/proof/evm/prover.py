"""Settling one claim. Only `Prover.settle` says `proved`, and only after py-evm has run the claim once."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from demur.proof.evm.claims.calls import Session, Transact
from demur.proof.evm.claims.interpreter import Interpreter, Run
from demur.proof.evm.claims.source import Claim
from demur.proof.evm.display import Display
from demur.proof.evm.manifest import Package
from demur.proof.evm.program import abi
from demur.proof.evm.semantics import machine, reference
from demur.proof.evm.symbolic.evaluation import Inputs
from demur.proof.evm.symbolic.oracle import Oracle, Question
from demur.proof.evm.symbolic.paths import Path, SymbolicPath, explore
from demur.proof.evm.symbolic.stops import Excluded, Stop, Unsupported

#: Once a proof is out of reach, the search for a counterexample goes on for this many paths.
_PATHS_AFTER_DOUBT = 200
_MOST_EXAMPLES_TRIED = 20
_MOST_EXAMPLES = 100


@dataclass(frozen=True)
class Replay:
    inputs: Inputs
    #: On py-evm.
    run: Run
    #: On demur's own machine.
    own_run: Run
    display: Display

    @property
    def is_plain(self) -> bool:
        return max(self.inputs.variables.values(), default=0) < 2**200

    def arguments(self, claim: Claim) -> str:
        """An expression for the tuple of the claim's arguments."""
        types = abi.tuple_of([parameter.type for parameter in claim.parameters])
        return self.display.value(types, list(self.run.arguments.values()))

    @property
    def story(self) -> list[str]:
        return self.display.story(self.run.calls)


@dataclass(eq=False)
class Verdict:
    claim: Claim
    status: Literal["proved", "refuted", "unknown", "unsupported"] = "unknown"
    reason: str = ""
    counterexample: Replay | None = None
    #: Of a proved claim: a run on py-evm that reached an assertion.
    witness: Replay | None = None
    is_vacuous: bool = False
    #: The questions to which Z3 said no, and how a second solver answered them.
    refusals: list[Question] = field(default_factory=list)
    second_check: dict[str, int] | None = None
    #: The paths on which the claim ran to its end.
    paths: list[tuple[SymbolicPath, Run]] = field(default_factory=list)

    @cached_property
    def examples(self) -> list[Inputs]:
        """One for each path, or for as many as is reasonable."""
        chosen = self.paths[:: max(len(self.paths) // _MOST_EXAMPLES, 1)]
        return [inputs for path, _ in chosen if (inputs := path.example())]

    @property
    def conditions(self) -> dict[ast.expr, str]:
        runs = [run for _, run in self.paths] + ([self.counterexample.run] if self.counterexample else [])
        return {node: kind for run in runs for node, kind in run.conditions.items()}


@dataclass(frozen=True)
class Prover:
    package: Package
    oracle: Oracle
    #: Whether to spend time on making a counterexample plain.
    is_for_reading: bool = True
    #: The audit proves claims with one condition negated, and with two programs side by side.
    negated: ast.expr | None = None
    transact: Transact = machine.transact
    transact_for_real: Transact = reference.transact

    def run(self, claim: Claim, path: Path, transact: Transact | None = None) -> Run:
        session = Session(path, self.package.chain, transact or self.transact)
        return Interpreter(session, self.package.claims, self.package.contracts, self.negated).run(claim)

    def replay(self, claim: Claim, inputs: Inputs | None) -> Replay | None:
        if inputs is None:
            return None
        path = Path(inputs)
        try:
            own_run = self.run(claim, path)  # first, since it notes every hash for the display
            run = self.run(claim, Path(inputs), self.transact_for_real)
        except Stop:
            return None
        return Replay(inputs, run, own_run, Display(self.package, inputs, path.hashes))

    def settle(self, claim: Claim) -> Verdict:
        verdict, doubts, left = Verdict(claim), list[Stop](), _PATHS_AFTER_DOUBT
        self.oracle.refusals.clear()
        paths = explore(self.oracle, lambda path: self.run(claim, path))
        for path, result in paths:
            if isinstance(result, Run) and not result.failure:
                verdict.paths.append((path, result))
            elif isinstance(result, Excluded) or path.is_impossible():
                pass
            elif isinstance(result, Stop):
                doubts.append(result)
            elif replay := self._refutation(claim, path):
                verdict.status = "refuted"
                verdict.counterexample = (
                    self._plainest(claim, replay, paths) if self.is_for_reading else replay
                )
                verdict.reason = verdict.counterexample.run.failure
                return verdict
            else:
                doubts.append(_unconfirmed(result))
            if doubts and not (left := left - 1):
                break
        verdict.refusals = list(self.oracle.refusals)
        if doubts:
            doubt = next((each for each in doubts if isinstance(each, Unsupported)), doubts[0])
            verdict.status = "unsupported" if isinstance(doubt, Unsupported) else "unknown"
            verdict.reason = str(doubt)
        elif problem := self._vacuity(verdict):
            verdict.reason, verdict.is_vacuous = (
                problem,
                not any(run.calls_checked for _, run in verdict.paths),
            )
        else:
            verdict.status = "proved"
        return verdict

    def _refutation(self, claim: Claim, path: SymbolicPath) -> Replay | None:
        for is_for_reading in dict.fromkeys([self.is_for_reading, False]):
            replay = self.replay(claim, path.example(is_for_reading=is_for_reading))
            if replay and replay.run.failure:
                return replay
        return None

    def _plainest(
        self, claim: Claim, first: Replay, paths: Iterator[tuple[SymbolicPath, Run | Stop]]
    ) -> Replay:
        """A counterexample that needs a huge number often hides one that needs none."""
        if not first.is_plain:
            for path, result in itertools.islice(paths, _MOST_EXAMPLES_TRIED):
                replay = isinstance(result, Run) and result.failure and self._refutation(claim, path)
                if replay and replay.is_plain:
                    return replay
        return first

    def _vacuity(self, verdict: Verdict) -> str:
        if not verdict.paths:
            return "no input meets its conditions, so it says nothing"
        checked = [path for path, run in verdict.paths if run.calls_checked]
        if not checked:
            return "no input reaches an assertion after a call, so it says nothing about the code"
        for path in checked[:_MOST_EXAMPLES_TRIED]:
            if replay := self.replay(verdict.claim, path.example()):
                if replay.run.failure:
                    return f"py-evm contradicts the proof at {replay.run.failure}: {'; '.join(replay.story)}"
                if replay.run.calls_checked:
                    verdict.witness = replay
                    return ""
        return "no input was found that meets its conditions on py-evm"


def _unconfirmed(run: Run) -> Stop:
    return Stop(
        f"it may fail at {run.failure}, but no input was found that shows it on py-evm. "
        "The solver may have given up, or the code may use gas, or a constant slot that could be any hash: "
        "for that, compute the slot with `keccak` at the top of the claims"
    )
