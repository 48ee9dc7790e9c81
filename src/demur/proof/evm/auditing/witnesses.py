"""Second opinions on a proof: py-evm on an example of each path, and cvc5 on each of Z3's refusals."""

from __future__ import annotations

from collections import Counter
from typing import Literal

from demur.core.errors import install_command
from demur.core.text import counted
from demur.proof.evm.prover import Prover, Replay, Verdict
from demur.proof.evm.semantics.world import same_effects
from demur.proof.evm.symbolic.paths import Path
from demur.proof.findings import Check, Finding

_REPORT = "Report this to demur, with the package."


def semantics(prover: Prover, verdicts: list[Verdict]) -> Check:
    result, count = Check("semantics"), 0
    for verdict in verdicts:
        replays = [replay for inputs in verdict.examples if (replay := prover.replay(verdict.claim, inputs))]
        count += len(replays)
        if odd := next((replay for replay in replays if not _agrees(replay)), None):
            message = odd.run.failure or "py-evm and demur's machine end differently"
            # Which of them is right about gas cannot be said, since gas is not modelled.
            reads_gas = bool(odd.own_run.calls and odd.own_run.calls[0].path.counts["gas"])
            level: Literal["fail", "concern"] = "concern" if reads_gas and not odd.run.failure else "fail"
            result.findings.append(
                Finding(level, "proof", verdict.claim.name, message, _REPORT, tuple(odd.story))
            )
    paths = sum(len(verdict.paths) for verdict in verdicts)
    result.summary = f"an example of {count} of {paths} paths was run on py-evm"
    return result


def _agrees(replay: Replay) -> bool:
    path, real, own = Path(replay.inputs), replay.run.calls, replay.own_run.calls
    return (
        not replay.run.failure
        and len(real) == len(own)
        and all(
            x.outcome.succeeded == y.outcome.succeeded
            and x.outcome.data.known() == y.outcome.data.known()
            and same_effects(path, x.outcome.world, y.outcome.world) == 1
            for x, y in zip(real, own, strict=True)
        )
    )


def second_solver(verdicts: list[Verdict]) -> Check:
    """A claim on which cvc5 contradicts Z3 is not proved, so it is not among these."""
    if any(verdict.second_check is None for verdict in verdicts):
        missing = Finding(
            "concern", "proof", "cvc5", "it is not installed", f"Run `{install_command('evm')}`."
        )
        return Check("second solver", "cvc5 was not asked", [missing])
    result, total = Check("second solver"), Counter[str]()
    for verdict in verdicts:
        total.update(answers := verdict.second_check or {})
        if answers["undecided"]:
            message = f"cvc5 gave up on {counted(answers['undecided'], 'step')} of its proof"
            line = verdict.claim.node.lineno
            result.findings.append(
                Finding("concern", "proof", verdict.claim.name, message, "These rest on Z3 alone.", line=line)
            )
    result.summary = f"cvc5 confirmed {total['agreed']} of {counted(total.total(), 'step')}"
    return result
