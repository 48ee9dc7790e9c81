from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from demur.core.errors import Inconclusive
from demur.core.findings import Finding, Severity
from demur.core.settings import Settings
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.syntax.module import qualified_name

if TYPE_CHECKING:
    from demur.engines.ledger.losses import Loss


def check(context: Context) -> Iterator[Finding]:
    return lost(context, "guard")


def lost(context: Context, what: str) -> Iterator[Finding]:
    """The ledger's findings about guards or about effects, with its totals as the outcome."""
    context.examined[f"old {what}s"] = 0
    if not context.edits.of("source", "tooling"):
        return
    from demur.engines.ledger import accounts, intent, report  # a change without code never pays for these

    asked, is_refactor = context.asked, context.intent == "refactor"
    is_thorough = is_refactor or asked.is_called_a_refactor
    ledger = context.shared(accounts.ledger_of if is_thorough else accounts.quick_ledger_of)
    fates = ledger.guards if what == "guard" else ledger.effects
    context.examined[f"old {what}s"] = fates.total()
    context.examined["new functions"] = len(ledger.after.unpaired) * (what == "guard")
    context.outcome = report.totals_line(what, fates)
    is_a_fix = context.intent == "fix" or (not context.intent and asked.is_a_fix)
    found = report.findings_of(ledger, context.edits, asked, is_refactor=is_refactor, is_a_fix=is_a_fix)
    for loss, finding in found:
        if loss.is_guard == (what == "guard") and not (is_thorough and _is_proved_harmless(context, loss)):
            is_slight = not context.settings.intent and all(map(intent.is_a_look, (loss, *loss.others)))
            # Much code that is written anew is too hard to pair for a mere promise to make this an error.
            is_unsure = is_refactor and not context.settings.intent and context.edits.is_large
            level: Severity | None = "note" if is_slight else "warning" if is_unsure else None
            yield replace(finding, severity=level) if level else finding
    if ledger.too_tangled:
        context.outcome += f". The paths were too tangled to compare in {', '.join(ledger.too_tangled[:5])}"
    if ledger.too_large:
        raise Inconclusive(
            f"too large to compare: {', '.join(ledger.too_large[:5])}. Of the rest, {context.outcome}"
        )
    if ledger.too_tangled and is_refactor:
        raise Inconclusive(context.outcome)


def _is_proved_harmless(context: Context, loss: Loss) -> bool:
    """Whether each function that lost something is proved to do what it did all the same."""
    edits = {edit.old: edit for edit in context.edits.of("source")}
    return all(
        fact.module in edits and context.proofs.is_unchanged(edits[fact.module], qualified_name(fact.home))
        for fact in (each.fact for each in (loss, *loss.others))
    )


_BEFORE = """
def pay(account, gateway):
    if account.frozen or account.closed:
        raise PermissionError
    gateway.transfer(account)
"""
_HELPER = """
def _refuse(payer):
    if {}:
        raise PermissionError

def pay(account, gateway):
    {}
    {}
"""
_CHECK, _PAY = "_refuse(account)", "gateway.transfer(account)"
_BOTH = "not (not payer.frozen and not payer.closed)"


def _control(name: str, *parts: str) -> Control:
    return Control(name, {"pay.py": _BEFORE}, {"pay.py": _HELPER.format(*parts)}, Settings(intent="refactor"))


RULE = Rule(
    id="dropped-guard",
    summary="loses or weakens a check that the old code made, on any path, or makes it too late",
    why="A deleted check is easy to see in a small diff, and hard to see once the code has changed shape.",
    remedy="Put the check back in front of what it protected. If it was meant to go, waive this finding, "
    "or name it in the task or the summary.",
    method="Lists the tests that the old code made and what each governed, following helpers, decorators and "
    "callers, and accounts for each in the new code. New functions are also compared with the old code that "
    "they resemble. Outside a refactor, a loss that looks meant is at most a note.",
    oracle="The logic of the conditions in both syntax trees. Nothing is run.",
    limitation="A test that was rewritten beyond recognition counts as `rewritten`, not as lost. Types are "
    "not read, so a check that they make needless is still reported. Dead code is exempt.",
    check=check,
    level="warning",
    level_by_intent={"refactor": "error"},
    bad=[
        _control("a helper that lacks one disjunct", "payer.frozen", _CHECK, _PAY),
        _control("a check after the effect", _BOTH, _PAY, _CHECK),
    ],
    good=[_control("a helper with the whole check, after De Morgan", _BOTH, _CHECK, _PAY)],
)
