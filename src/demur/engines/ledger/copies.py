"""New code that copies old code which survives, and leaves out one of its checks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from demur.engines.ledger.comparison import Comparison, compare_traces
from demur.engines.ledger.facts import Fact
from demur.engines.ledger.guards import decision, whole_test
from demur.engines.ledger.losses import Loss, is_effect
from demur.engines.ledger.matching import Matching
from demur.engines.ledger.tracing import trace_function
from demur.engines.ledger.units import Resemblance, Side, Unit
from demur.model.counterparts import plain, traits_of
from demur.model.effects import guessed_effect
from demur.syntax.node import Node

_LEAST_TRAITS, _LEAST_STEPS = 3, 4
#: A function that lacks more conditions than this was written for another purpose.
_MOST_LACKED = 2
#: The share of a copy's traits that its original has, and the other way round.
_OF_THE_COPY, _OF_THE_ORIGINAL = 0.55, 0.45
#: Each search reads the whole repository once, and each file found is parsed.
_MOST_SEARCHES, _WORDS_A_FUNCTION, _MOST_FILES = 120, 5, 24


def lacking_in_copies(before: Side, after: Side, comparisons: list[Comparison]) -> Iterator[Loss]:
    accounted = {
        new.node for c in comparisons if c.matching for new in c.matching.origins if not new.incidental
    }
    fresh = [
        unit for unit in after.unpaired if len(unit.traits) >= _LEAST_TRAITS and _is_new(unit, accounted)
    ]
    additions = dict(filter(None, map(_addition, comparisons)))
    fresh += additions
    if not fresh:
        return
    originals = Resemblance([*before.partner, *_untouched(before, fresh)])
    for copy in fresh:
        others = (unit for unit in originals.candidates(copy, 3) if unit is not additions.get(copy))
        found = [
            _lacking(before, after, original, copy, is_addition=copy in additions)
            for original in others
            if _is_copy(copy, original)
        ]
        # Where it has several originals, a check that only some of them make is not expected of it.
        if found and all(losses is None or losses for losses in found):
            yield from next(filter(None, found), [])


def _addition(comparison: Comparison) -> tuple[Unit, Unit | None] | None:
    """What an old function gained, as if it were a function of its own, and what that function was."""
    unit, matching = comparison.new.unit, comparison.matching
    gained = _steps(matching.surplus) if matching else []
    tests = [fact for fact in gained if fact.kind == "test"]
    if not unit or not tests or len(gained) < _LEAST_STEPS:
        return None
    addition = Unit(unit.project, unit.module, unit.node)
    addition.parts = [fact.node for fact in gained]
    return addition, comparison.old.unit


def _steps(facts: list[Fact]) -> list[Fact]:
    return [f for f in facts if (f.kind == "test" or is_effect(f)) and not (f.incidental or f.scope.via)]


def _is_new(unit: Unit, accounted: set[Node]) -> bool:
    """Most of it continues no old code, so it was not moved here."""
    nodes = list(unit.node.body.find("call", "compare", skip=("class",)))
    return sum(node in accounted for node in nodes) * 2 < len(nodes)


def _is_copy(copy: Unit, original: Unit) -> bool:
    shared = len(copy.traits & original.traits)
    enough = max(_LEAST_TRAITS, _OF_THE_COPY * len(copy.traits), _OF_THE_ORIGINAL * len(original.traits))
    return shared >= enough and (shared > _LEAST_TRAITS or copy.traits < original.traits)


def _untouched(before: Side, fresh: list[Unit]) -> Iterator[Unit]:
    """The functions of the unchanged files that hold several of a new function's rarer words."""
    changed = {module.path for module in before.modules}
    searched: dict[str, list[str]] = {}
    best: Counter[str] = Counter()
    for unit in fresh:
        votes: Counter[str] = Counter()
        words = _rare_words(unit)
        for word in words:
            if word not in searched and len(searched) < _MOST_SEARCHES:
                searched[word] = before.project.paths_mentioning([word], unit.module.language)
            votes.update(searched.get(word, ()))
        known = sum(bool(searched.get(word)) for word in words)
        elsewhere = [
            (n, path)
            for path, n in votes.items()
            if path not in changed and before.project.roles.of(path) == "source"
        ]
        for count, path in sorted(elsewhere, key=lambda found: (-found[0], found[1]))[:2]:
            if count >= max(2, min(3, known), known - 1):
                best[path] = max(best[path], count)
    for module in before.project_code(path for path, _ in best.most_common(_MOST_FILES)):
        functions = (d.node for d in module.definitions if d.node.kind == "function")
        yield from (before.unit(module, node) for node in functions)


def _rare_words(unit: Unit) -> list[str]:
    nodes = [node for part in unit.parts for node in part.walk()]
    words = {node.value for node in nodes if node.kind == "attribute" or node.is_string}
    words |= {node.last_name for node in nodes if node.kind == "call"}
    usable = (
        w
        for w in words
        if 2 < len(w) < 60 and w.isprintable() and w.isascii() and guessed_effect(w) != "pure"
    )
    return sorted(usable, key=lambda word: (" " in word, -len(word), word))[:_WORDS_A_FUNCTION]


def _lacking(
    before: Side, after: Side, original: Unit, copy: Unit, *, is_addition: bool
) -> list[Loss] | None:
    """None if it is no copy after all."""
    names = dict(
        zip(
            (p.value for p in copy.parameters[::-1]),
            (p.value for p in original.parameters[::-1]),
            strict=False,
        )
    )
    renamed = {new: old for new, old in names.items() if new not in names.values() and old not in names}
    new = trace_function(after, copy, (), renamed)
    old = trace_function(before, original, {fact.callee.name for fact in new.facts if fact.callee}, {})
    comparison = compare_traces(before, after, old, new)
    matching = comparison.matching
    if matching is None or _delegates(matching, original):
        return None
    steps = [fact for fact in _steps(new.facts) if not is_addition or fact.node in copy.parts]
    copied = sum(fact in matching.origins for fact in steps)
    if copied < max(2, _OF_THE_COPY * len(steps)):
        return None
    if len({fact.node for step in steps for fact in matching.origins.get(step, ())}) < 2:
        return None  # it only asks about the members of one list
    takes_over = not is_addition and _is_superseded(before, after, original)
    is_whole = not is_addition and copied >= 0.8 * len(steps) and copied >= 3
    losses = [
        loss
        for loss in comparison.losses
        if loss.is_guard
        and not loss.fact.scope.via
        and (loss.kind == "conjunct" or takes_over or (is_whole and _guards_copied_code(matching, loss)))
    ]
    if is_addition:
        losses = [
            loss for loss in losses if loss.lacking and any(map(loss.lacking.node.contains, copy.parts))
        ]
    is_close = len({whole_test(loss.fact.node) for loss in losses}) <= _MOST_LACKED
    for loss in losses:
        verb = "has" if is_addition else "is"
        loss.message = f"`{copy.title}` {verb} a near-copy of `{original.title}`. {loss.message}"
        is_slip = takes_over or (
            loss.kind == "conjunct" and copied >= 4 and _is_a_check_of_its_own(loss, copy)
        )
        loss.accident = "the original has it" if is_slip and is_close else ""
    return losses if takes_over or is_close else None


def _is_a_check_of_its_own(loss: Loss, copy: Unit) -> bool:
    """Whether it asks a function that the copy never calls, about a value that the copy has too."""
    call = loss.fact.node
    is_asked = call.kind == "call" and plain(call.last_name) not in copy.traits
    return is_asked and traits_of(call.arguments) <= copy.traits


def _delegates(matching: Matching, original: Unit) -> bool:
    """It calls the original, and not as a fallback: on a path that also runs the last of the copied code."""
    copied = [fact for fact in _steps(matching.new.facts) if fact in matching.origins]
    calls = (fact for fact in matching.surplus if fact.kind == "call" and fact.term.value == original.name)
    acts = [fact for fact in copied if fact.kind != "test"] or copied
    return any(not acts or matching.can_both_happen(call, acts[-1]) for call in calls)


def _guards_copied_code(matching: Matching, loss: Loss) -> bool:
    statement = decision(loss.fact.node)
    leaves = statement.body.children and statement.body.children[-1].kind in ("raise", "return", "continue")
    subjects = {part.name for part in loss.fact.term.parts} | loss.fact.term.words
    is_applicable = loss.kind == "validator" or bool(leaves)
    return (loss.kind in ("late", "boundary") and loss.fact.name == "lt") or (
        is_applicable and bool(subjects & matching.new.words)
    )


def _is_superseded(before: Side, after: Side, original: Unit) -> bool:
    """The change takes away a use of the original, or of its class."""

    def mentions(side: Side, name: str) -> int:
        return sum(
            len(m.scopes.reads.get(name, ())) + len(m.scopes.attributes.get(name, ())) for m in side.modules
        )

    # The uses of a namesake that the change removes say nothing of the original.
    names = [
        name for name in (original.name, original.owner.value) if name and name not in before.unpaired_names
    ]
    return any(mentions(after, name) < mentions(before, name) for name in names)
