"""Whether the claims reject a wrong final state, path by path.

A mutant is caught if any one path shows it, so mutants miss a value that only some paths leave open.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

from demur.core.errors import InputError
from demur.proof.evm.auditing.subjects import Subject
from demur.proof.evm.claims.calls import Call
from demur.proof.evm.claims.source import Claim
from demur.proof.evm.display import Display
from demur.proof.evm.prover import Prover
from demur.proof.evm.semantics import machine
from demur.proof.evm.semantics.world import Chain, Outcome, Transaction, World
from demur.proof.evm.symbolic.evaluation import Inputs
from demur.proof.evm.symbolic.paths import Path
from demur.proof.evm.symbolic.stops import Stop
from demur.proof.evm.symbolic.terms import low
from demur.proof.findings import Check, Finding

#: A slot that no contract uses.
_STRAY = 0x57A7 << 200
_Write = tuple[tuple[int, int], int]


def check(prover: Prover, subjects: list[Subject]) -> Check:
    result, count = Check("outcomes"), 0
    for subject in subjects:
        unnoticed = _unnoticed(prover, subject)
        count += len(unnoticed)
        findings = [finding for finding in unnoticed.values() if finding]
        result.findings += {finding.level: finding for finding in reversed(findings)}.values()
    result.summary = f"{count} stored values were made wrong, one at a time"
    return result


def _unnoticed(prover: Prover, subject: Subject) -> dict[object, Finding | None]:
    """By path and slot. None once some claim has noticed."""
    found: dict[object, Finding | None] = {}
    for verdict in subject.verdicts:
        for inputs in verdict.examples:
            path = Path(inputs)
            try:
                run = prover.run(verdict.claim, path)
            except Stop:
                continue
            for index, call in subject.calls(run):
                for number, writes in enumerate(_wrong_writes(call)):
                    key = call.outcome.route, len(call.outcome.world.storage), number
                    if key in found and found[key] is None:
                        continue
                    if any(_is_noticed(prover, verdict.claim, inputs, index, write) for write in writes):
                        found[key] = None
                    elif key not in found:
                        display = Display(prover.package, inputs, path.hashes)
                        found[key] = _finding(subject, verdict.claim, display, call, writes[0])
    return found


def _wrong_writes(call: Call) -> Iterator[list[_Write]]:
    """For each slot, wrong values of which the claims should reject at least one."""
    if call.outcome.succeeded and not call.is_view:
        yield [((call.contract.address, _STRAY), 1)]
        for (account, slot), value in call.outcome.world.storage.items():
            new, old = low(value), low(call.before.load(call.path, account, slot))
            yield [((account, low(slot)), wrong) for wrong in (new ^ 1, old) if wrong != new]


def _is_noticed(prover: Prover, claim: Claim, inputs: Inputs, index: int, write: _Write) -> bool:
    numbers = itertools.count()

    def transact(path: Path, chain: Chain, world: World, transaction: Transaction) -> Outcome:
        outcome = machine.transact(path, chain, world, transaction)
        is_chosen = next(numbers) == index
        return (
            replace(outcome, world=outcome.world.stored(path, *write[0], write[1])) if is_chosen else outcome
        )

    try:
        return bool(prover.run(claim, Path(inputs), transact).failure)
    except (Stop, InputError):
        return False


def _finding(subject: Subject, claim: Claim, display: Display, call: Call, write: _Write) -> Finding:
    story, line = tuple(display.story([call])), claim.node.lineno
    if write[0][1] == _STRAY:
        message = "the claims would hold if it wrote to another slot as well"
        return Finding(
            "concern", "specification", subject.name, message, "Assert `changed_only`.", story, line
        )
    message = f"the claims would hold if this call ended with {', '.join(display.slots(dict([write])))}"
    return Finding("fail", "specification", subject.name, message, "Assert the new value.", story, line)
