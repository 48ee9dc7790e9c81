"""Whether each condition of a claim matters: "reverts when paused" must not hold when unpaused as well."""

from __future__ import annotations

import ast
from dataclasses import replace

from demur.core.errors import InputError
from demur.proof.evm.prover import Prover, Verdict
from demur.proof.findings import Check, Finding


def check(prover: Prover, verdicts: list[Verdict]) -> Check:
    result, count = Check("conditions"), 0
    for verdict in verdicts:
        for condition, kind in verdict.conditions.items():
            count += 1
            result.findings += _negated(prover, verdict, condition, kind)
        result.findings += _never_reached(verdict)
    result.summary = f"{count} conditions were negated, one at a time"
    return result


def _negated(prover: Prover, verdict: Verdict, condition: ast.expr, kind: str) -> list[Finding]:
    try:
        opposite = replace(prover, negated=condition).settle(verdict.claim)
    except InputError:  # the other branch cannot even be evaluated, so the condition matters
        return []
    if opposite.status == "refuted" or opposite.is_vacuous:
        return []
    name, text, line = verdict.claim.name, ast.unparse(condition), condition.lineno
    if opposite.status != "proved":
        if not _only_reverts(verdict):  # the condition keeps the claim within what can be proved
            return []
        message = f"it was not seen to fail when `{text}` is false: {opposite.reason}"
        remedy = "Add a claim that says what happens then."
        return [Finding("concern", "specification", name, message, remedy, line=line)]
    if not _only_reverts(opposite):
        message = f"it holds just as well when `{text}` is false"
        return [Finding("concern", "specification", name, message, f"Remove the `{kind}`.", line=line)]
    message = (
        f"the call reverts just as well when `{text}` is false, so the claim does not show that this matters"
    )
    remedy = "Assert the exact revert data, and let the call pass the checks before this one."
    return [Finding("fail", "specification", name, message, remedy, line=line)]


def _only_reverts(verdict: Verdict) -> bool:
    return not any(
        run.calls[run.calls_checked - 1].outcome.succeeded for _, run in verdict.paths if run.calls_checked
    )


def _never_reached(verdict: Verdict) -> list[Finding]:
    """In the claim's own body: another claim may need the rest of a helper."""
    reached = {node for _, run in verdict.paths for node in run.asserted}
    return [
        Finding(
            "concern",
            "specification",
            verdict.claim.name,
            f"no input reaches `assert {ast.unparse(node.test)}`",
            "Mend the conditions before it, or remove it.",
            line=node.lineno,
        )
        for node in ast.walk(verdict.claim.node)
        if isinstance(node, ast.Assert) and node not in reached and ast.unparse(node.test) != "False"
    ]
