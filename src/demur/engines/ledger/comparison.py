"""One old trace against one new trace."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from demur.engines.ledger.arguments import lost_arguments
from demur.engines.ledger.bypasses import with_bypasses
from demur.engines.ledger.effects import lost_effects
from demur.engines.ledger.facts import Fact, Trace
from demur.engines.ledger.guards import decision, lost_guards
from demur.engines.ledger.logic import TooHard
from demur.engines.ledger.losses import Loss, Place, is_effect
from demur.engines.ledger.managers import mark_managed
from demur.engines.ledger.matching import Matching
from demur.engines.ledger.paths import misplaced_guards
from demur.engines.ledger.protections import lost_protections
from demur.engines.ledger.units import Side
from demur.engines.ledger.walk import Shallow
from demur.syntax.node import Node

#: Makes a trace that follows the functions of these names too.
Tracer = Callable[[Collection[str]], Trace]
_WIDER_VIEWS = 2
#: The facts that a wider view may add. Among more, anything finds a likeness, and in quadratic time.
_MOST_WIDENING = 1000
#: The share of a function that must turn up in its caller for it to count as inlined.
_INLINED = 0.34


@dataclass(eq=False)
class Comparison:
    old: Trace
    new: Trace
    #: None where the code was too large to compare.
    matching: Matching | None = None
    losses: list[Loss] = field(default_factory=list)
    #: Each step is accounted for, but not the paths on which it runs.
    is_tangled: bool = False


def compare(before: Side, after: Side, old: Tracer, new: Tracer, *, thorough: bool) -> Comparison:
    """A loss stands only if it still does once the functions that might make up for it are followed.

    `thorough` also follows a call that merely gave way to another, to see whether they do the same.
    """
    follow: set[str] = set()
    comparison = compare_traces(before, after, old(follow), new(follow))
    if comparison.matching is None:
        shallow = compare_traces(before, after, old(Shallow()), new(Shallow()))
        return shallow if shallow.matching and _hides_nothing(shallow, shallow.matching) else comparison
    for _ in range(_WIDER_VIEWS):
        matching = comparison.matching
        if not matching or not (
            comparison.losses or (thorough and not follow and any(map(is_effect, matching.rewritten)))
        ):
            break
        if not (more := (_worth_following(matching) | _predicates(comparison)) - follow):
            break
        follow |= more
        old_view, new_view = old(follow), new(follow)
        growth = len(old_view.facts) - len(matching.old.facts), len(new_view.facts) - len(matching.new.facts)
        if max(growth) > _MOST_WIDENING:
            break
        wider = compare_traces(before, after, old_view, new_view)
        if wider.matching is None or wider.is_tangled > comparison.is_tangled:
            break
        comparison = wider
    return comparison


def compare_traces(before: Side, after: Side, old: Trace, new: Trace) -> Comparison:
    if not (old.complete and new.complete):
        return Comparison(old, new)
    try:
        matching = Matching(old, new, before, after)
        mark_managed(matching)
        checks = (lost_guards, lost_effects, lost_protections, lost_arguments)
        found = [loss for check in checks for loss in check(matching)]
    except TooHard:
        return Comparison(old, new)
    try:
        found, is_tangled = with_bypasses(matching, [*found, *misplaced_guards(matching)]), False
    except TooHard:
        is_tangled = True
    matching.logic.forget()
    explained = {loss.fact for loss in found if loss.kind == "lock"}
    losses = [
        loss
        for loss in found
        if _is_its_own(matching, loss) and not (loss.kind == "call" and loss.fact in explained)
    ]
    for loss in losses:
        loss.lacking = loss.lacking or _nearest(matching, loss.fact)
    return Comparison(old, new, matching, losses, is_tangled)


def _hides_nothing(shallow: Comparison, matching: Matching) -> bool:
    """Whether no helper that was too long to enter holds old steps, or may hold those that are missing."""
    lacks_steps = bool(shallow.losses or matching.rewritten)
    arrived = matching.surplus if lacks_steps else []
    return not any(
        fact.kind == "call" and not fact.callee and fact.term.value in side.unpaired_names
        for side, facts in ((matching.before, matching.missing), (matching.after, arrived))
        for fact in facts
    )


def _is_its_own(matching: Matching, loss: Loss) -> bool:
    """A function that survives has an account of its own, unless it was inlined here."""
    if loss.whole and not loss.protected and loss.fact in matching.rewritten and loss.kind != "parameter":
        return False
    borrowed = [call for call in loss.fact.scope.via if call.callee not in matching.before.unpaired]
    if not borrowed:
        return True
    if loss.protected:
        return len(borrowed) == 1 and not matching.is_borrowed(loss.protected)
    if len(borrowed) > 1 or borrowed[0] in matching.successors or loss.kind == "skipped":
        return False
    inner = [
        fact for fact in matching.old.inner[borrowed[0]] if fact.kind != "return" and not fact.incidental
    ]
    successors = (matching.successors.get(fact, ()) for fact in inner)
    inlined = sum(any(not matching.is_borrowed(new) for new in news) for news in successors)
    refuses = any(decision(loss.fact.node).body.find("raise"))
    return inlined >= _INLINED * len(inner) or (refuses and borrowed[0].discarded)


def _worth_following(matching: Matching) -> set[str]:
    """Functions that only one side calls here, and those to which the change added something."""
    names = set()
    for side, trace, opposite, matched in (
        (matching.before, matching.old, matching.new, matching.successors),
        (matching.after, matching.new, matching.old, matching.origins),
    ):
        for fact in trace.facts:
            if (
                fact.kind == "test"
                and fact.node.kind == "attribute"
                and fact.term.parts[0].name not in opposite.words
            ):
                names |= {u.name for u in side.callees(fact.module, fact.node) if "get" in u.node.flags}
            if fact.callee and fact not in matched and fact.name in opposite.words:
                names.add(fact.callee.name)  # such as a callback whose copies were made one
            if fact.kind != "call" or fact.callee or fact.incidental:
                continue
            name, node = fact.term.value, fact.node
            is_one_sided = fact not in matched and not any(call in matched for call in fact.scope.via)
            has_grown = side is matching.after and any(
                unit in side.grown for unit in side.named.get(name, ())
            )
            is_ill_matched = any(other.callee or other.name != fact.name for other in matched.get(fact, ()))
            if (is_one_sided or has_grown or is_ill_matched) and len(
                side.callees(fact.module, node.callee or node)
            ) == 1:
                names.add(name)
            if fact not in matched or len(matched[fact][0].term.parts) != len(fact.term.parts):
                names |= {a.last_name for a in node.arguments if a.dotted and _is_function(side, fact, a)}
    return names


def _predicates(comparison: Comparison) -> set[str]:
    """A path that no longer asks a function may spell out what that function tests."""
    subjects = (loss.fact.term.parts[0] for loss in comparison.losses if loss.kind == "path")
    return {subject.value for subject in subjects if subject.op == "call"}


def _is_function(side: Side, fact: Fact, argument: Node) -> bool:
    return argument.last_name in side.named and bool(side.callees(fact.module, argument))


def _nearest(matching: Matching, lost: Fact) -> Place | None:
    """What became of the code next to it, above all of the code that it came before."""
    facts = matching.old.facts
    after, before = facts[lost.order + 1 : lost.order + 40], facts[max(0, lost.order - 40) : lost.order]
    for fact in (*after, *reversed(before)):
        if fact in matching.successors and fact.node.kind != "function" and fact.module is lost.module:
            new = matching.successors[fact][0]
            if new.node.kind != "function" and (fact.home is lost.home or not fact.scope.via):
                return Place(new.module, new.node)
    unit = matching.new.unit
    return Place(unit.module, unit.node) if unit else None
