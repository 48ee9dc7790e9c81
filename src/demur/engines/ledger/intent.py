"""Which losses to speak of. Outside a refactor, most are what the author meant."""

from __future__ import annotations

import re
from collections.abc import Sequence

from demur.core.patterns import lazy_pattern
from demur.engines.ledger.accounts import Ledger
from demur.engines.ledger.comparison import Comparison
from demur.engines.ledger.grouping import grouped
from demur.engines.ledger.guards import decision
from demur.engines.ledger.losses import Loss, surely_acts
from demur.engines.ledger.matching import Matching
from demur.syntax.module import qualified_name

_CALLS_ITSELF_A_REFACTOR = lazy_pattern(r"\W*(\w+: *)?(refactor|extract|split|move|inline)", re.IGNORECASE)
_MEANS_TO_REMOVE = lazy_pattern(
    r"\b(remov|drop|delet|revert|allow|relax|deprecat|disabl|no longer|don'?t)", re.I
)
_ABOUT_ACCESS = lazy_pattern(
    r"auth(?!or\b)|permission|forbidden|denied|admin|owner|csrf|40[13]", re.IGNORECASE
)
#: A change with more causes of loss than this is a redesign.
_MOST_SLIPS = 3
#: The share of the old function that must survive for the rest to be missed.
_FAITHFUL = 0.8


def every_loss(ledger: Ledger) -> list[Loss]:
    return [loss for comparison in ledger.comparisons for loss in comparison.losses] + ledger.copies


def accidents(ledger: Ledger, messages: Sequence[str], *, touches_tests: bool) -> list[Loss]:
    """Those with a sign that the author did not see them, which `Loss.accident` then names."""
    is_deliberate = any(_MEANS_TO_REMOVE.search(message.partition("\n")[0]) for message in messages)
    is_refactor = any(map(_CALLS_ITSELF_A_REFACTOR.match, messages))
    are_few = len(grouped(every_loss(ledger))) <= _MOST_SLIPS and not is_deliberate
    for comparison in ledger.comparisons:
        for loss in comparison.losses if comparison.matching and are_few else ():
            sign = _sign(ledger, comparison, loss, is_refactor)
            if not sign and not touches_tests and _guarded_access(loss):
                sign = "it guarded access, and no test or message speaks of that"
            loss.accident = loss.accident or sign
    return [
        loss
        for loss in every_loss(ledger)
        if loss.accident and (are_few or loss.kind == "await" or loss in ledger.copies)
    ]


def _sign(ledger: Ledger, comparison: Comparison, loss: Loss, is_refactor: bool) -> str:
    matching, fact = comparison.matching, loss.fact
    callee = fact.callee if loss.whole else None
    survivor = ledger.before.partner.get(callee) if callee else None
    if survivor and survivor.is_private and not any(ledger.after.uses(survivor)):
        return f"`{survivor.title}` is left with no caller"
    if matching is None or not _is_weighty(loss) or not _is_faithful(matching):
        return ""
    if _moved_around(matching, loss):
        return "the code around it only moved"
    return "the commit calls itself a refactor" if is_refactor else ""


def _is_weighty(loss: Loss) -> bool:
    fact = loss.fact
    if fact.kind == "define":
        return False  # a constant's new value is in plain sight
    if loss.kind == "guard":
        return any(decision(fact.node).body.find("raise", "return", "continue"))
    return loss.kind not in ("call", "write") or (
        surely_acts(fact) and (fact.discarded or fact.kind == "write")
    )


def _is_faithful(matching: Matching) -> bool:
    """Nearly all of the old code is there, and next to nothing is new."""
    kinds = ("test", "call", "write", "raise")
    old = [f for f in matching.old.facts if f.kind in kinds and not f.callee and not f.incidental]
    fresh = sum(f.kind in kinds and not f.callee and not f.incidental for f in matching.surplus)
    gone = sum(fact not in matching.successors for fact in old)
    return (
        gone <= max(3, (1 - _FAITHFUL) * len(old))
        and gone < len(old)
        and fresh <= (1 - _FAITHFUL) * len(old) / 2
    )


def _moved_around(matching: Matching, loss: Loss) -> bool:
    """What stood next to it is now in another function or file, where a diff does not show the gap."""
    order = (loss.protected or loss.fact).order
    for old in matching.old.facts[max(0, order - 3) : order + 5]:
        for new in matching.successors.get(old, ())[:1]:
            places = ((fact.module.path, qualified_name(fact.home)) for fact in (old, new))
            if len(set(places)) > 1 and old.kind != "return":
                return True
    return False


def _guarded_access(loss: Loss) -> bool:
    statement = decision(loss.fact.node)
    refuses = loss.kind == "validator" or (loss.is_guard and any(statement.body.find("raise")))
    return (
        refuses
        and loss.whole
        and bool(_ABOUT_ACCESS.search(loss.fact.module.source_of(statement or loss.fact.node)))
    )
