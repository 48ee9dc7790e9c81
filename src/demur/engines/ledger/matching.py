"""Which new fact continues which old one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property

from demur.engines.ledger import idioms
from demur.engines.ledger.conditions import is_fixed
from demur.engines.ledger.facts import Fact, Trace
from demur.engines.ledger.logic import Logic
from demur.engines.ledger.losses import is_effect
from demur.engines.ledger.terms import Term, holds
from demur.engines.ledger.units import Side
from demur.model.counterparts import plain
from demur.model.pairing import likeness

#: Of many namesakes, only so many neighbours are weighed against each other.
_WINDOW = 40
_ALIKE = 0.2
_UNNAMED = ("choice", "varying", "stream", "seq", "dict", "each", "op", "item", "text")


def surface(atom: Term) -> Hashable:
    """An atom by the last names of its operands: `a.b.size < 3` and `size < 3` are alike."""
    names = [part.name for part in atom.parts]
    return atom.op, atom.value, *(sorted(names) if atom.op == "eq" else names)


def operands(term: Term) -> set[str]:
    """The names of what a test or a call is directly about."""
    names = set()
    for part in term.parts:
        while part.op in ("keyword", "spread") or (part.op == "op" and part.value in ("len", "=", "typeof")):
            part = part.parts[0]
        if part.op != "const" and not is_fixed(part):
            names.add(part.name)
            if part.op in ("call", "op", "item", "each", "text", "choice", "varying"):
                inner_parts = (inner.parts[0] if inner.op == "keyword" else inner for inner in part.parts)
                names |= {inner.name for inner in inner_parts if inner.op != "const"}
    return names - {"self", "", *_UNNAMED}


class Matching:
    def __init__(self, old: Trace, new: Trace, before: Side, after: Side) -> None:
        self.old, self.new, self.before, self.after = old, new, before, after
        self.successors: dict[Fact, list[Fact]] = {}
        self.origins: dict[Fact, list[Fact]] = {}
        #: Old facts for which something else now stands, so that they are not known to be lost.
        self.rewritten: set[Fact] = set()
        self._same_atom: dict[int, Term] = {}
        self._match_tests()
        self.logic = Logic(self.stand_in)
        self._match_the_rest()
        self._merge_tests()

    def stand_in(self, atom: Term) -> Term:
        if atom.value and atom.op != "unknown":  # asking again is weighed apart, as a `recheck`
            atom = Term(atom.op, "", atom.parts)
        while atom.key in self._same_atom:
            atom = self._same_atom[atom.key]
        return atom

    @cached_property
    def surplus(self) -> list[Fact]:
        """The new facts that continue no old one."""
        return [fact for fact in self.new.facts if fact not in self.origins]

    @cached_property
    def missing(self) -> list[Fact]:
        return [fact for fact in self.old.facts if fact not in self.successors]

    def can_both_happen(self, first: Fact, second: Fact) -> bool:
        logic = self.logic
        return logic.possible(logic.both(logic.of(first.path), logic.of(second.path)))

    def _link(self, old: Fact, new: Fact) -> None:
        self.successors.setdefault(old, []).append(new)
        self.origins.setdefault(new, []).append(old)

    def _link_tests(self, old: Fact, new: Fact) -> None:
        first, second = self.stand_in(old.term), self.stand_in(new.term)
        if first.key != second.key:
            self._same_atom[second.key] = first
        olds, news = self.old.tests[old.term.key], self.new.tests[new.term.key]
        for position in range(max(len(olds), len(news))):
            self._link(olds[min(position, len(olds) - 1)], news[min(position, len(news) - 1)])

    def _pair(
        self,
        olds: Iterable[Fact],
        news: Iterable[Fact],
        group: Callable[[Fact], Hashable],
        score: Callable[[Fact, Fact], float],
    ) -> None:
        """Link the free facts of each group one to one, best scores first. A score of 0 forbids it."""
        groups: dict[Hashable, tuple[list[Fact], list[Fact]]] = defaultdict(lambda: ([], []))
        for side, facts, taken in ((0, olds, self.successors), (1, news, self.origins)):
            for fact in facts:
                if fact not in taken:
                    groups[group(fact)][side].append(fact)
        for left, right in groups.values():
            scored = []
            for i, old in enumerate(left):
                middle = i * len(right) // len(left)
                for j in range(max(0, middle - _WINDOW), min(len(right), middle + _WINDOW)):
                    if points := score(old, right[j]):
                        scored.append((-points, abs(i - j), i, j))
            for _, _, i, j in sorted(scored):
                if left[i] not in self.successors and right[j] not in self.origins:
                    (self._link_tests if left[i].kind == "test" else self._link)(left[i], right[j])

    def _match_tests(self) -> None:
        olds, news = ([tests[0] for tests in trace.tests.values()] for trace in (self.old, self.new))
        self._pair(olds, news, _whenever, lambda old, new: 1 + (old.term.value == new.term.value))
        self._pair(olds, news, lambda fact: fact.term.key, lambda old, new: 1)
        self._pair(olds, news, lambda fact: surface(fact.term), lambda old, new: 1 + _closeness(old, new))
        self._pair(olds, news, _by_labels, lambda old, new: 1 + _closeness(old, new))
        self._pair(olds, news, _spelling, lambda old, new: 1 + _closeness(old, new))
        self._pair(olds, news, lambda fact: (fact.name, fact.term.value), self._renamed_test)

    def _renamed_test(self, old: Fact, new: Fact) -> float:
        orders = [new.term.parts, new.term.parts[::-1]] if old.name == "eq" else [new.term.parts]
        fits = any(all(map(self._may_be_renamed, old.term.parts, parts)) for parts in orders)
        return fits and 0.1 + _closeness(old, new)

    def _may_be_renamed(self, old: Term, new: Term) -> bool:
        if old.name == new.name:
            return True
        if old.op == "const" or new.op == "const":
            return old.op != new.op and is_fixed(old) and is_fixed(new)
        if (old.op in _UNNAMED or new.op in _UNNAMED) and likeness(old.words, new.words) >= 3 * _ALIKE:
            return True
        if any(total.op == "varying" and holds(other, "stream") for total, other in ((old, new), (new, old))):
            return True  # a running total, and the sum or length of a comprehension
        if old.op in _UNNAMED and new.op in _UNNAMED:
            return old.op == new.op or likeness(old.words, new.words) >= _ALIKE
        if old.op == new.op == "attr":
            return self._is_renamed_field(old, new)
        is_swapped = old.name not in self.new.words and new.name not in self.old.words
        return is_swapped and (old.op == new.op or "var" in (old.op, new.op))

    def _is_renamed_field(self, old: Term, new: Term) -> bool:
        owner, other = old.parts[0], new.parts[0]
        if owner.name != other.name and other.op == "var" and other.name in self.old.words - old.words:
            return False  # a field of something else that was there all along
        is_gone, is_fresh = old.value not in self.after.fields, new.value not in self.before.fields
        is_swapped = old.name not in self.new.words and new.name not in self.old.words
        return (is_gone and is_fresh) or (is_swapped and (is_gone or is_fresh))

    def _merge_tests(self) -> None:
        """Copies of one test may have become one, and one may have been copied."""
        kept: dict[Hashable, list[Fact]] = defaultdict(list)
        for tests in self.old.tests.values():
            if tests[0] in self.successors:
                kept[surface(tests[0].term)].append(tests[0])
                kept[surface(self.successors[tests[0]][0].term)].append(tests[0])
        links = []
        for old in (tests[0] for tests in self.old.tests.values() if tests[0] not in self.successors):
            for twin in kept.get(surface(old.term), [])[:_WINDOW]:
                new = self.successors[twin][0]
                if old.term.value != twin.term.value:
                    continue
                is_derived = old.term.words <= new.term.words or twin.term.words <= old.term.words
                if is_derived or new.scope.looped > old.scope.looped or not self.can_both_happen(old, twin):
                    links.append((old, new))
                    break
        for new in (tests[0] for tests in self.new.tests.values() if tests[0] not in self.origins):
            if twins := kept.get(surface(new.term), [])[:_WINDOW]:
                links.append((max(twins, key=lambda twin: _closeness(twin, new)), new))
        for old, new in links:
            self._link_tests(old, new)
        if links:
            self.logic = Logic(self.stand_in)

    def _match_the_rest(self) -> None:
        olds, news = ([fact for fact in trace.facts if fact.kind != "test"] for trace in (self.old, self.new))
        self._pair(olds, news, lambda f: (f.kind, f.term.key, f.path.key, f.module.path), lambda old, new: 1)
        self._pair(olds, news, lambda f: (f.kind, f.term.key), lambda old, new: 1 + self._nearness(old, new))
        self._pair(olds, news, lambda f: (f.kind, f.name), self._namesake)
        self._pair(olds, news, lambda f: (f.kind, f.discarded), self._renamed)
        self._share(olds, news)

    def _nearness(self, old: Fact, new: Fact) -> float:
        same_context = (old.scope.cleanup is None, old.scope.handling is None, old.awaited) == (
            new.scope.cleanup is None,
            new.scope.handling is None,
            new.awaited,
        )
        return 0.4 * likeness(old.path.words, new.path.words) + 0.2 * same_context

    def _namesake(self, old: Fact, new: Fact) -> float:
        closeness = _closeness(old, new)
        if _only_share_a_name(old, new):
            return 0
        if old.kind in ("return", "put") and (closeness < _ALIKE or old.term.op != new.term.op):
            return 0
        if old.kind == "define" and old.module.path != new.module.path and closeness < _ALIKE:
            return 0
        if closeness < 2 * _ALIKE and self.is_borrowed(old) != self.is_borrowed(new):
            return 0
        return 0.01 + closeness + self._nearness(old, new)

    def _renamed(self, old: Fact, new: Fact) -> float:
        """Another name with the same operands, where the old name has gone and the new one is new."""
        if old.kind not in ("call", "write", "enter", "raise") or old.callee or new.callee:
            return 0
        if old.name in self.new.words or new.name in self.old.words or old.incidental != new.incidental:
            return 0
        if old.kind == "write" and _is_same_but_for_the_key(old.term, new.term):
            return 1
        rest = old.term.words - {old.name}, new.term.words - {new.name}
        if old.kind == "call" and (idioms.is_routine(old.term) or len(old.term.parts) != len(new.term.parts)):
            return 0
        gone, fresh = rest[0] - rest[1], rest[1] - rest[0]
        if len(gone) == len(fresh) == 1:  # `setState(a.state)` is now `setStatus(a.status)`
            return int(old.name.replace(min(gone), min(fresh)) == new.name)
        return 0 if gone or fresh else 1

    def _share(self, olds: list[Fact], news: list[Fact]) -> None:
        """Several old facts may have become one, and one may have become several."""
        kept: dict[Hashable, list[Fact]] = defaultdict(list)
        for old in olds:
            if old in self.successors and old.kind in ("call", "write", "enter", "raise", "return"):
                kept[old.kind, old.name].append(old)

        def twins(fact: Fact) -> list[Fact]:
            namesakes = kept.get((fact.kind, fact.name), [])
            near = sorted(namesakes, key=lambda twin: abs(twin.order - fact.order))[:_WINDOW]
            near = [twin for twin in near if not _only_share_a_name(twin, fact)]
            return sorted(near, key=lambda twin: -_closeness(twin, fact))

        for old in [fact for fact in olds if fact not in self.successors]:
            for twin in twins(old)[:4]:
                if self._may_be_merged(old, twin, new := self.successors[twin][0]):
                    self._link(old, new)
                    break
        for new in [fact for fact in news if fact not in self.origins]:
            for twin in twins(new)[:1]:
                is_same = new.term.key in (twin.term.key, self.successors[twin][0].term.key)
                if not is_same and _is_another_use(twin, self.successors[twin][0], new):
                    continue
                if is_same or (
                    new.kind != "return" and not self.can_both_happen(new, self.successors[twin][0])
                ):
                    self._link(twin, new)

    def _may_be_merged(self, old: Fact, twin: Fact, new: Fact) -> bool:
        is_same = old.term.key in (twin.term.key, new.term.key)
        if old.kind == "return" or (is_same and old.kind != "write" and not old.discarded):
            return is_same  # a value that is now worked out once
        if old.scope.handling is not twin.scope.handling:
            both_recover = old.scope.handling and twin.scope.handling
            handlers = self.successors.get(old.scope.handling, ()) if old.scope.handling else ()
            is_earlier = any(new.order < handler.order for handler in handlers)
            runs_after_the_try = not (new.scope.handling or new.scope.handlers or is_earlier)
            return bool(both_recover or new.scope.cleanup or runs_after_the_try) or not is_effect(old)
        return new.scope.looped > old.scope.looped or not self.can_both_happen(old, twin)

    def is_borrowed(self, fact: Fact) -> bool:
        """It lies in a function that both sides have."""
        before, after = self.before.unpaired, self.after.unpaired
        return any(call.callee not in before and call.callee not in after for call in fact.scope.via)


def _only_share_a_name(old: Fact, new: Fact) -> bool:
    """Whether two calls are mere namesakes, like `str.replace` and `os.replace`, or the two `chdir`."""
    first, second = old.term.callee, new.term.callee
    is_manager = second.name.startswith("contextlib.") and first.name != second.name
    return old.kind == "call" and (is_manager or {first.effect, second.effect} == {"pure", "io"})


def _is_another_use(old: Fact, successor: Fact, new: Fact) -> bool:
    """The old call survives as it was, and the same function is now also given something else."""
    before, after = (
        {argument.name for argument in fact.arguments if argument.op != "const"} for fact in (old, new)
    )
    is_whole = old.term.key == successor.term.key and old.path.key == successor.path.key
    return is_whole and bool(before and after) and not before & after


def _is_same_but_for_the_key(old: Term, new: Term) -> bool:
    (place, value), (other_place, other_value) = old.parts, new.parts
    is_entry = place.op == other_place.op == "item" and place.parts[0].key == other_place.parts[0].key
    return is_entry and value.key == other_value.key


def _whenever(fact: Fact) -> Hashable:
    """The same question in the same words, be it asked for the first time or again."""
    return fact.name, fact.node.shape, *[part.key for part in fact.term.parts]


def _by_labels(fact: Fact) -> Hashable:
    return fact.name, fact.term.value, *[plain(part.label) or part.name for part in fact.term.parts]


def _spelling(fact: Fact) -> Hashable:
    constants = [part.name for part in fact.term.parts if part.op == "const"]
    return fact.name, fact.term.value, fact.node.shape, *constants


def _closeness(old: Fact, new: Fact) -> float:
    words = likeness(old.term.words - {old.name}, new.term.words - {new.name})
    same_text = old.node.shape == new.node.shape
    return words + 0.5 * same_text + 0.3 * likeness(operands(old.term), operands(new.term))
