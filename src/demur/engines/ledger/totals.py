"""Count each old guard and effect once, under what became of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from demur.engines.ledger.comparison import Comparison
from demur.engines.ledger.facts import Fact, Trace
from demur.engines.ledger.losses import is_effect
from demur.engines.ledger.matching import Matching
from demur.syntax.module import qualified_name
from demur.syntax.node import Node

#: From best to worst. `rewritten`: something that cannot be compared with it stands in its place.
#: `unused`: it went with code that nothing ran.
FATES = ("kept", "moved", "merged", "rewritten", "unused", "weakened", "lost")


def _counts(fact: Fact) -> bool:
    return (
        not fact.incidental
        and not fact.callee
        and (fact.kind in ("test", "enter", "catch") or is_effect(fact))
    )


class Totals:
    def __init__(self) -> None:
        self._fates: dict[tuple[Node, bool], str] = {}
        #: For each new node, the old nodes that it continues.
        self._continued: dict[Node, set[tuple[Node, bool]]] = {}

    def _note(self, fact: Fact, fate: str) -> None:
        entry = (fact.node, fact.kind == "test")
        self._fates[entry] = max(fate, self._fates.get(entry, fate), key=FATES.index)

    def add_all(self, trace: Trace, fate: str) -> None:
        for fact in filter(_counts, trace.facts):
            self._fates.setdefault((fact.node, fact.kind == "test"), fate)

    def add(self, comparison: Comparison, moved: Collection[Fact]) -> None:
        matching = comparison.matching
        if matching is None:
            return
        for fact in filter(_counts, comparison.old.facts):
            if all(call.callee in matching.before.unpaired for call in fact.scope.via):
                self._note(fact, "moved" if fact in moved else self._fate(matching, fact))
        for loss in comparison.losses:
            entry = (loss.fact.node, loss.is_guard)
            self._fates[entry] = "lost" if loss.whole or self._fates.get(entry) == "lost" else "weakened"

    def _fate(self, matching: Matching, fact: Fact) -> str:
        if fact not in matching.successors:
            return "rewritten"
        new = matching.successors[fact][0]
        self._continued.setdefault(new.node, set()).add((fact.node, fact.kind == "test"))
        is_in_place = (fact.module.path, qualified_name(fact.home)) == (
            new.module.path,
            qualified_name(new.home),
        )
        return "kept" if is_in_place else "moved"

    def counts(self) -> tuple[Counter[str], Counter[str]]:
        """Of guards, and of effects."""
        for entries in self._continued.values():
            for entry in entries if len({node for node, _ in entries}) > 1 else ():
                self._fates[entry] = max("merged", self._fates[entry], key=FATES.index)
        guards = Counter(fate for (_, is_guard), fate in self._fates.items() if is_guard)
        return guards, Counter(self._fates.values()) - guards
