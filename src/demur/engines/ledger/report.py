"""Losses as findings: one for each place, with the old lines beside the new."""

from __future__ import annotations

import textwrap
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace

from demur.core.findings import Finding, Related
from demur.engines.ledger.accounts import Ledger
from demur.engines.ledger.facts import Fact
from demur.engines.ledger.grouping import at_most, grouped, went_with
from demur.engines.ledger.intent import accidents, is_retyped
from demur.engines.ledger.losses import Loss, Weight, quote
from demur.engines.ledger.topics import topics_of
from demur.engines.ledger.totals import FATES
from demur.engines.ledger.units import Side
from demur.engines.task.asked import Asked
from demur.model.edits import Edits
from demur.syntax.module import Module, qualified_name
from demur.syntax.node import Node

_MOST_LINES, _LONGEST_LINE = 6, 160
_MOST_RELATED = 60
#: Of the losses that look meant, only the gravest few are worth a note. The totals count the rest.
_MOST_NOTES = 3
#: Outside a refactor, each rule warns of so many causes, besides access checks. One reshaping is one cause.
_MOST_WARNINGS = 2


def totals_line(what: str, fates: Counter[str]) -> str:
    always = ("kept", "moved", "merged", "weakened", "lost")
    counts = ", ".join(f"{fates[fate]} {fate}" for fate in FATES if fates[fate] or fate in always)
    return f"{fates.total()} old {what}{'s' * (fates.total() != 1)}: {counts}"


def findings_of(
    ledger: Ledger, edits: Edits, asked: Asked, *, is_refactor: bool, is_a_fix: bool
) -> Iterator[tuple[Loss, Finding]]:
    """Judge each loss, and group only those that were judged alike, so that none covers its neighbour."""
    is_called_so = asked.is_called_a_refactor
    signs = {} if is_refactor else accidents(ledger, edits, asked, is_a_fix=is_a_fix)
    losses = [
        loss
        for loss in ledger.losses
        if is_refactor or loss in signs or loss.weight <= Weight.ENTRY or (is_called_so and is_retyped(loss))
    ]
    topics = topics_of(losses)
    accounts = {loss: asked.account_for(topic) for loss, topic in topics.items()}
    causes = [loss for loss in losses if accounts[loss]]
    for loss in losses:  # a branch or a helper that was asked to go takes its steps with it
        if not accounts[loss] and loss.weight > Weight.VALIDATION:
            cause = next((c for c in causes if went_with(loss, c)), loss)
            topics[loss], accounts[loss] = topics[cause], accounts[cause]
    alike: dict[Hashable, list[Loss]] = defaultdict(list)
    for loss in losses:
        alike[accounts[loss], loss in signs, not is_refactor and loss.weight == Weight.ACCESS].append(loss)
    notes, leaders = 0, []
    for group in alike.values():
        causes = sorted(grouped(group), key=_gravest)
        is_foldable = group[0] in signs and group[0].weight != Weight.ACCESS
        leaders += at_most(1 if is_called_so else _MOST_WARNINGS, causes) if is_foldable else causes
    for loss in sorted(leaders, key=_gravest):
        is_meant = not (is_refactor or loss in signs)
        notes += is_meant
        if not is_meant or notes <= _MOST_NOTES:
            gravest = min((loss, *loss.others), key=lambda each: each.weight)
            finding = _finding_of(loss, "" if accounts[loss] else signs.get(loss, ""), ledger.before)
            yield loss, replace(finding, topic=topics[gravest], severity="note" if is_meant else None)


def _gravest(loss: Loss) -> Weight:
    return min(each.weight for each in (loss, *loss.others))


def _finding_of(loss: Loss, sign: str, before: Side) -> Finding:
    fact, helper = loss.fact, _helper_passed_over(loss, before)
    related = list(_related(loss, helper))[:_MOST_RELATED]
    place = helper or fact
    origin = f" The old code had that from {quote(helper)}." if helper else ""
    rank = _gravest(loss) - Weight.OTHER  # other rules' findings have 0, and the lowest leads
    more = f" {len(loss.others)} more went with it." if loss.others else ""
    return Finding(
        loss.message + origin + more + (f" It looks unintended: {sign}." if sign else ""),
        place.module.path,
        place.node.line,
        "base",
        tuple(related),
        evidence={"kind": loss.kind, "fate": "lost" if loss.whole else "weakened", "rank": rank},
        subject=f"{qualified_name(fact.home)} {loss.kind} {fact.module.excerpt(fact.node, 200)}",
        code=lines_around(place.module, place.node),
    )


def _helper_passed_over(loss: Loss, before: Side) -> Fact | None:
    """Return the old call to a surviving function that still has the lost step. The change is at the call."""
    return next((call for call in loss.fact.scope.via if call.callee not in before.unpaired), None)


def _related(loss: Loss, helper: Fact | None) -> Iterator[Related]:
    if loss.lacking:
        module, node = loss.lacking
        yield Related("the new code", module.path, node.line, "head", lines_around(module, node))
    if helper:
        module, node = loss.fact.module, loss.fact.node
        yield Related("the step that it made", module.path, node.line, "base", lines_around(module, node))
    for call in (call for call in loss.fact.scope.via[:1] if call is not helper):
        yield Related("the old code reached it from here", call.module.path, call.node.line, "base")
    for other in loss.others:
        yield Related(other.message, other.fact.module.path, other.fact.node.line, "base")


def _statement(node: Node) -> Node:
    while node.parent is not None and node.parent.kind not in ("block", "module"):
        node = node.parent
    return node


def lines_around(module: Module, node: Node) -> str:
    statement = _statement(node)
    if statement.kind == "item":
        statement = statement.enclosing("with")
    first = statement.line if node.line - statement.line < _MOST_LINES - 1 else node.line
    lines = module.lines[first - 1 : max(statement.end_line, first)]
    shown = textwrap.dedent("\n".join(line[:_LONGEST_LINE] for line in lines[:_MOST_LINES]))
    return shown + "\n…" * (len(lines) > _MOST_LINES)
