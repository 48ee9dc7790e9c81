"""Whether the claims notice broken code. A mutant that behaves differently must not prove."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

from demur.core.errors import InputError
from demur.proof.evm.auditing.mutants import Mutant, executed, mutants
from demur.proof.evm.auditing.subjects import Subject
from demur.proof.evm.claims.calls import Transact
from demur.proof.evm.claims.values import Failure
from demur.proof.evm.prover import Prover, Verdict
from demur.proof.evm.semantics import machine, reference
from demur.proof.evm.semantics.world import Chain, Outcome, Transaction, World, same_effects
from demur.proof.evm.symbolic.paths import Path
from demur.proof.evm.symbolic.stops import Excluded, Stop
from demur.proof.findings import Check, Finding

Fate = Literal["caught", "equivalent", "undecided", "survived"]
_MOST_SHOWN = 2


def check(
    prover: Prover, verdicts: list[Verdict], subjects: list[Subject], progress: Callable[[str], None]
) -> Check:
    result, total = Check("mutants"), Counter[Fate]()
    for subject in subjects:
        progress(f"trying mutants of {subject.name}")
        fates, survivors = Counter[Fate](), []
        for mutant in mutants(prover.package.chain.codes, subject.routes, subject.name):
            fate, finding = _Trial(prover, subject, mutant).fate(verdicts)
            fates[fate] += 1
            survivors += [finding] if finding else []
        result.findings += sorted(survivors, key=lambda finding: finding.level != "fail")[:_MOST_SHOWN]
        if not fates["caught"] and not survivors:
            message = f"none of its {fates.total()} mutants was seen to fail the claims"
            result.findings.append(Finding("concern", "specification", subject.name, message, "Assert more."))
        total += fates
    counts = ", ".join(f"{total[fate]} {fate}" for fate in ("caught", "equivalent", "undecided", "survived"))
    result.summary = f"{total.total()} mutants: {counts}"
    return result


def _side_by_side(
    run: Transact, changed: Chain, is_exact: bool, path: Path, chain: Chain, world: World, call: Transaction
) -> Outcome:
    """Unless it `is_exact`, any two reverts are alike."""
    first, second = run(path, chain, world, call), run(path, changed, world, call)
    if (
        first.succeeded != second.succeeded
        or not path.decide(same_effects(path, first.world, second.world))
        or ((first.succeeded or is_exact) and not path.decide(path.same_bytes(first.data, second.data)))
    ):
        raise Failure("the mutant behaves differently")
    return first


class _Trial:
    def __init__(self, prover: Prover, subject: Subject, mutant: Mutant) -> None:
        self.original, self.subject, self.mutant = prover, subject, mutant
        contracts = prover.package.contracts.values()
        self.name = next(contract.name for contract in contracts if contract.address == mutant.address)
        self.changed = replace(prover, package=prover.package.with_code(self.name, mutant.code))

    def fate(self, verdicts: list[Verdict]) -> tuple[Fate, Finding | None]:
        own = self.subject.verdicts
        if any(map(self._fails_on_examples, own)):
            return "caught", None
        difference = self._difference(own, is_exact=True)
        if difference is None:
            return "equivalent", None
        others = [each for each in verdicts if each not in own and self._runs_into(each)]
        if not all(map(self._still_proves, own + others)):
            return "caught", None
        if difference.status != "refuted":
            return "undecided", None
        worse = self._difference(own, is_exact=False)
        if worse and worse.status == "refuted":
            return "survived", self._finding("fail", "behaves differently", worse)
        return "survived", self._finding("concern", "reverts with other data", difference)

    def _runs_into(self, verdict: Verdict) -> bool:
        codes, place = self.original.package.chain.codes, (self.mutant.address, self.mutant.at)
        routes = {call.outcome.route for _, run in verdict.paths for call in run.calls}
        return any((at, each.at) == place for route in routes for at, each in executed(codes, route))

    def _fails_on_examples(self, verdict: Verdict) -> bool:
        for inputs in verdict.examples:
            try:
                if self.changed.run(verdict.claim, Path(inputs)).failure:
                    return True
            except Excluded:
                continue
            except (Stop, InputError):  # it can no longer be proved on this input
                return True
        return False

    def _still_proves(self, verdict: Verdict) -> bool:
        try:
            return self.changed.settle(verdict.claim).status == "proved"
        except InputError:  # the claim reached a line that it cannot evaluate
            return False

    def _difference(self, verdicts: list[Verdict], *, is_exact: bool) -> Verdict | None:
        """None if the two programs are proved alike on all that these claims call."""
        chain = self.changed.package.chain
        comparer = replace(
            self.original,
            transact=partial(_side_by_side, machine.transact, chain, is_exact),
            transact_for_real=partial(_side_by_side, reference.transact, chain, is_exact),
        )
        unsettled = None
        for verdict in verdicts:
            if (compared := comparer.settle(verdict.claim)).status == "refuted":
                return compared
            unsettled = compared if compared.status != "proved" else unsettled
        return unsettled

    def _finding(self, level: Literal["fail", "concern"], what: str, difference: Verdict) -> Finding:
        assert difference.counterexample
        claim, inputs = difference.claim, difference.counterexample.inputs
        first, second = (prover.replay(claim, inputs) for prover in (self.original, self.changed))
        story = [*(first.story if first else ()), "the mutant:"]
        story += (line for line in (second.story if second else ()) if not line.startswith("start: "))
        return Finding(
            level,
            "specification",
            self.subject.name,
            f"if {self.mutant.change} at byte {self.mutant.at} of `{self.name}`, "
            f"it {what}, and the claims still hold",
            "Assert the result, the revert data, the logs, the new values and `changed_only`.",
            tuple(story),
            claim.node.lineno,
        )
