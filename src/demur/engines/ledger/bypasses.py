"""Access checks that are still written down, and that no longer stand in the way."""

from __future__ import annotations

from collections.abc import Iterator

from demur.engines.ledger.facts import Fact
from demur.engines.ledger.guards import decision, whole_test
from demur.engines.ledger.logic import NEVER
from demur.engines.ledger.losses import Loss, Place, Weight, is_effect, quote
from demur.engines.ledger.matching import Matching
from demur.engines.ledger.weights import (
    RIGHTS_IF_REFUSED,
    checks_access,
    denies_access,
    is_refusing,
    refusal_of,
    words_in,
)
from demur.syntax.node import EMPTY

#: A test of these grants a right to somebody, as features do, unless it also has a word of the second kind.
_GRANTS = RIGHTS_IF_REFUSED - {"authorization", "password"} | {"can", "public", "shared", "member", "members"}
_BACK_DOORS = frozenset("test testing debug dev skip bypass disabled env environ header headers".split())


def with_bypasses(matching: Matching, losses: list[Loss]) -> list[Loss]:
    """Add the way round an access check, in place of what says less of the same path."""
    if not (bypass := next(_bypasses(matching), None)):
        return losses
    test = whole_test(bypass.fact.node)
    return [bypass, *(loss for loss in losses if whole_test(loss.fact.node) is not test)]


def _bypasses(matching: Matching) -> Iterator[Loss]:
    """Yield the access checks that a new test lets a caller go round."""
    logic = matching.logic
    fresh = {logic.variable(f.term): f for f in matching.surplus if f.kind == "test" and not f.incidental}
    for check, refusal in _access_checks(matching) if fresh else ():
        refused, stays = logic.of(refusal.path), matching.successors[refusal]
        if logic.support(refused) & {logic.variable(f.term) for f in matching.missing if f.kind == "test"}:
            continue  # the check itself was rewritten
        stopped = logic.any_of(f.path for f in (*stays, *matching.new.facts) if f in stays or _stops(f))
        # Whether a call raises is another unknown on each side, and is no way round.
        unknowns = {variable for variable in logic.support(stopped) if logic.atoms[variable].op == "unknown"}
        way_round = logic.both(refused, logic.negation(logic.for_some(unknowns, stopped)))
        # A new test elsewhere in the trace, as in another route's handler, does not lead past this check.
        deciding = logic.support(way_round) & logic.support(logic.any_of(f.path for f in stays))
        doors = [test for variable, test in fresh.items() if variable in deciding]
        doors = [door for door in doors if not _is_a_sibling_route(door, check)]
        if doors and logic.possible(way_round) and _gains_by_it(matching, way_round, doors[0]):
            door = whole_test(doors[0].node)
            words = words_in(test.node for test in doors)
            is_granted = words & _GRANTS and not words & _BACK_DOORS
            yield Loss(
                "path",
                check,
                f"{quote(doors[0], door)} now opens a way round {quote(check, whole_test(check.node))}.",
                Place(doors[0].module, door),
                protected=refusal,
                names=tuple(sorted(words)),
                weight=Weight.CONDITION if is_granted else Weight.ACCESS,
            )


def _is_a_sibling_route(door: Fact, check: Fact) -> bool:
    """Whether both compare one subject with a value, and so only choose between handlers."""
    subjects = (
        {test.children[0].shape for test in whole_test(fact.node).find("compare") if test.value == "=="}
        for fact in (door, check)
    )
    is_a_path = any(text.is_string and "/" in text.value for text in whole_test(door.node).walk())
    return is_a_path and not next(subjects).isdisjoint(next(subjects))


def _access_checks(matching: Matching) -> Iterator[tuple[Fact, Fact]]:
    """Yield each old access check that survives, with the fact by which it refuses."""
    own = [f for f in matching.old.facts if f in matching.successors and not matching.is_borrowed(f)]
    ends = {fact.node: fact for fact in own if fact.kind in ("raise", "return", "call")}
    for fact in own:
        if fact.kind == "test" and decision(fact.node) and (refusal := refusal_of(fact.node)):
            end = next((ends[step] for step in reversed(refusal) if step in ends), None)
            if end and denies_access(whole_test(fact.node), refusal):
                yield fact, end
        elif fact.kind == "call" and fact.discarded and checks_access(fact, matching.before):
            yield fact, fact


def _stops(fact: Fact) -> bool:
    if fact.kind == "raise":
        return not fact.scope.handling
    return fact.kind == "return" and is_refusing(fact.node)


def _gains_by_it(matching: Matching, way_round: int, door: Fact) -> bool:
    """Whether the way round leads to a result or an effect, or the function is nothing but the check."""
    logic = matching.logic
    gains = [fact for fact in matching.new.facts[door.order :] if _is_a_gain(fact)]
    return not gains or any(logic.both(way_round, logic.of(fact.path)) != NEVER for fact in gains)


def _is_a_gain(fact: Fact) -> bool:
    if fact.kind != "return":
        return is_effect(fact) and (fact.discarded or fact.kind == "write") and not is_refusing(fact.node)
    given = fact.node.source if fact.node.kind == "return" else EMPTY
    is_empty = not (given.value if given.kind == "constant" else given.children or given.kind == "name")
    return not (fact.name or is_empty or _stops(fact))
