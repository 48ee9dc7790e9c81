"""Losses as findings: one for each place, with the old lines beside the new."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator

from demur.core.findings import Finding, Related
from demur.engines.ledger.losses import Loss
from demur.engines.ledger.totals import FATES
from demur.syntax.module import Module, qualified_name
from demur.syntax.node import Node

_MOST_LINES, _LONGEST_LINE = 6, 160
_MOST_RELATED = 60


def totals_line(what: str, fates: Counter[str]) -> str:
    always = ("kept", "moved", "merged", "weakened", "lost")
    counts = ", ".join(f"{fates[fate]} {fate}" for fate in FATES if fates[fate] or fate in always)
    return f"{fates.total()} old {what}{'s' * (fates.total() != 1)}: {counts}"


def finding_of(loss: Loss, *, explain_accident: bool = False) -> Finding:
    fact = loss.fact
    related = list(_related(loss))[:_MOST_RELATED]
    more = f" {len(loss.others)} more went with it." if loss.others else ""
    return Finding(
        loss.message + more + f" It looks unintended: {loss.accident}." * explain_accident,
        fact.module.path,
        fact.node.line,
        "base",
        tuple(related),
        evidence={"kind": loss.kind, "fate": "lost" if loss.whole else "weakened"},
        subject=f"{qualified_name(fact.home)} {loss.kind} {fact.module.excerpt(fact.node, 200)}",
        code=lines_around(fact.module, fact.node),
    )


def _related(loss: Loss) -> Iterator[Related]:
    if loss.lacking:
        module, node = loss.lacking
        yield Related("the new code", module.path, node.line, "head", lines_around(module, node))
    for call in loss.fact.scope.via[:1]:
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
