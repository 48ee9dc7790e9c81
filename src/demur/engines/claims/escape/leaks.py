"""Which parts of the attribute an outsider has got at, and by which path."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from demur.engines.claims.escape.friends import Friends, friends_of, unfollowed_uses
from demur.engines.claims.escape.heap import INERT, Ref, Thing, TooMuchWork, Value, edges, stores_of
from demur.engines.claims.escape.memory import Exit, runs_again_for
from demur.engines.claims.escape.outsider import Outsider, closure
from demur.model.answers import Evidence
from demur.model.codebase import Codebase, Target, unreadable
from demur.model.project import Symbol
from demur.syntax.node import Node

#: For a class and its subclasses together: about a second.
_MOST_WORK = 250_000
_MOST_SUBCLASSES = 40


class Leak(NamedTuple):
    evidence: Evidence
    #: None if it is certain.
    doubt: Evidence | None
    #: The class, and the public method or attribute through which it goes.
    owner: Symbol | None
    entry: str
    #: It is the caller's own object, kept by reference.
    is_kept: bool = False


@dataclass
class Survey:
    leaks: list[Leak] = field(default_factory=list)
    #: Why the analysis is not complete.
    gaps: list[Evidence] = field(default_factory=list)
    #: The public methods that put something into the attribute, or take a listener.
    writers: dict[str, None] = field(default_factory=dict)
    methods: int = 0
    #: The depth below which the attribute's annotation allows nothing mutable.
    deepest: int | None = None


def survey(code: Codebase, target: Target) -> Survey:
    found = Survey()
    owners: list[Symbol | None] = [target.named_in]
    if target.named_in:
        heirs = [
            heir
            for heir in code.subclasses(target.named_in)
            if not code.project.roles.belongs_to_tests(heir.path)
        ]
        owners += heirs[:_MOST_SUBCLASSES]
        if heirs[_MOST_SUBCLASSES:]:
            found.gaps.append(target.at(f"Only {_MOST_SUBCLASSES} of {len(heirs)} subclasses were followed."))
    else:
        found.gaps += unfollowed_uses(code, target)
    aliases, followed = _play(code, target, owners, found, Friends())
    if target.named_in and not found.gaps and all(leak.doubt for leak in found.leaks):
        _add_friends(code, target, owners, found, friends_of(code, target, aliases, followed))
    return found


def _add_friends(
    code: Codebase, target: Target, owners: list[Symbol | None], found: Survey, friends: Friends
) -> None:
    """A second play, since a friend that may hold a namesake must not make a leak look certain."""
    found.gaps += friends.gaps
    if not friends.receivers:
        return
    second = Survey()
    _play(code, target, owners, second, friends)
    known = {leak.evidence[:2] for leak in found.leaks}
    doubt = next(iter(friends.doubts), None)
    fresh = (leak for leak in second.leaks if leak.evidence[:2] not in known)
    found.leaks += (leak._replace(doubt=leak.doubt or doubt) for leak in fresh)
    found.gaps += second.gaps


def _play(
    code: Codebase, target: Target, owners: list[Symbol | None], found: Survey, friends: Friends
) -> tuple[set[str], set[Node]]:
    """Add what an outsider finds in each class. Gives the attribute's aliases and the functions that ran."""
    aliases: set[str] = set()
    followed: set[Node] = set()
    unmet = dict(friends.receivers)
    work_left = _MOST_WORK
    too_much = target.at("There is too much code behind this class to follow it all.")
    for owner in owners:
        outsider = _Judge(code, target, owner)
        outsider.machine.heap.most_work, outsider.machine.friends = work_left, friends
        try:
            outsider.play()
        except TooMuchWork as stop:
            found.gaps.append(stop.args[0] if stop.args else too_much)
        except RecursionError:
            found.gaps.append(target.at("The code behind it is nested too deep to follow."))
        outsider.machine.heap.most_work = None
        known = {(leak.evidence[:2], sure) for leak in found.leaks for sure in (False, not leak.doubt)}
        found.leaks += (leak for leak in outsider.leaks() if (leak.evidence[:2], not leak.doubt) not in known)
        found.writers |= outsider.writers()
        found.gaps += outsider.borrowed()
        aliases |= outsider.aliases()
        followed |= outsider.machine.followed
        unmet = {node: use for node, use in unmet.items() if node not in outsider.machine.met}
        found.deepest = outsider.deepest_part()
        work_left -= outsider.machine.heap.work
        found.methods = max(found.methods, len(outsider.entries))
        lineage = code.project.mro(owner) if owner else []
        found.gaps += (unreadable(m) for m in (code.module(each.path) for each in lineage) if m.problem)
        if work_left < 0:
            break
        is_empty = not outsider.machine.subject.slots.get(target.word)
        if is_empty and owner is target.named_in and not friends.receivers:
            found.gaps.append(target.at(f"Nothing was seen to give `{target.word}` a value."))
    if work_left < 0 and not found.gaps:
        found.gaps.append(too_much)
    found.gaps += (use.at(f"`{use.module.excerpt(use.node)}` was not followed.") for use in unmet.values())
    return aliases, followed


class _Judge(Outsider):
    def _doubt(self, thing: Thing, *refs: Ref) -> Evidence | None:
        if doubt := next(filter(None, (ref.doubt for ref in refs)), None):
            return doubt
        what = f"{'a part of ' * bool(thing.depth)}{thing.made.message or 'what is made here'}"
        unknown = thing.made._replace(
            message=f"Whether {what} can be changed is not known. An annotation would tell."
        )
        return None if self._mutability(thing) else unknown

    def leaks(self) -> Iterator[Leak]:
        subject = self.machine.subject
        owned = self._owned(subject)
        twins = [thing for thing in self.machine.heap if self.machine.is_twin(thing)]
        found = [leak for holder in (subject, *twins) for leak in self._kept(self._owned(holder))]
        holders = self._holders_of(owned)
        for exit in self._exits():
            found += self._through(exit, owned) if not holders.isdisjoint(exit.value) else ()
        for twin in twins:  # `return made, made._items`
            own = {t: ref for t, ref in self._owned(twin).items() if t not in owned and t.origin == "own"}
            holders = self._holders_of(own) - {twin}
            for exit in self._exits():
                leaks = self._through(exit, own, twin) if not holders.isdisjoint(exit.value) else ()
                found += (leak._replace(doubt=leak.doubt or leak.evidence) for leak in leaks)
        best = {
            leak.evidence[:2]: leak
            for leak in sorted(found, key=lambda leak: (not leak.doubt, not leak.is_kept))
        }
        yield from sorted(best.values(), key=lambda leak: leak.evidence)

    def borrowed(self) -> Iterator[Evidence]:
        """What a library gave and did not plainly make, so that others may have it."""
        for thing in self.machine.subject.slots.get(self.target.word, {}):
            if thing.kind == "library":
                yield self.target.at(f"It may be `{thing.data}`, which anyone can reach.")
            elif "lent" in thing.signs and thing in self._owned(self.machine.subject):
                yield thing.made._replace(
                    message="A library gives this object, and may give it to others too."
                )

    def _holders_of(self, owned: Value) -> set[Thing]:
        """All from which a part may be reached. Most of what is handed out is not among it."""
        parents: dict[Thing, list[Thing]] = {}
        for thing in self.machine.heap:
            if thing.kind not in ("self", "cell", *INERT):
                for part in (
                    p for slot in (*thing.slots.values(), self._results.get(thing, {})) for p in slot
                ):
                    parents.setdefault(part, []).append(thing)
        found, queue = set(owned), list(owned)
        for thing in queue:
            fresh = set(parents.get(thing, ())) - found
            found |= fresh
            queue += fresh
        return found

    def _kept(self, owned: Value) -> Iterator[Leak]:
        kept = (thing for thing in owned if thing.origin != "own" and self._mutability(thing))
        inside_kept = closure(
            {part: ref for thing in kept for _, part, ref in edges(thing) if part is not thing}
        )
        for thing, ref in owned.items():
            if thing.origin == "own" or self._mutability(thing) is False:
                continue
            stores = [place for holder, place in stores_of(thing) if holder.origin == "own"]
            if not stores and thing in inside_kept:
                continue  # a part of something that is reported itself
            place = ref.trail[-1] if ref.trail else thing.made
            doubt = self._doubt(thing, ref)
            if thing.origin == "caller":
                what = f"{'a part of ' * bool(thing.depth)}{thing.made.message or 'another object'}"
                message = f"It keeps {what} by reference{_path(ref)}."
            else:
                message = "It shares this object, which belongs to a module or a class."
                doubt = doubt or (place._replace(message=message) if thing.origin == "hidden" else None)
            entry = thing.made.message.rpartition(" of ")[2].strip("`")
            yield Leak(place._replace(message=message), doubt, self.owner, entry, is_kept=True)

    def _through(self, exit: Exit, owned: Value, twin: Thing | None = None) -> Iterator[Leak]:
        roots = (twin or self.machine.subject).slots.get(self.target.word, {})
        for thing, ref in self._reach(exit.value, owned, twin).items():
            if thing not in owned or self._mutability(thing) is False:
                continue
            if thing.origin != "own" and not any(self.target.word in step.message for step in ref.trail):
                continue  # the caller gets its own object back, which is reported as kept
            doubt = self._doubt(thing, ref, owned[thing])
            if ref.detached:
                if self._is_stored_once(thing, owned):
                    continue
                doubt = doubt or exit.place._replace(message="It was taken out, but may be stored twice.")
            subject = f"`{self.target.word}` itself" if thing in roots else "A live part"
            evidence = exit.place._replace(message=f"{subject} {exit.place.message}{_path(ref)}.")
            yield Leak(evidence, doubt or (None if exit.is_sure else evidence), self.owner, exit.entry)

    def _is_stored_once(self, thing: Thing, owned: Value) -> bool:
        """Whether taking it out of one place is sure to take it out of the attribute."""
        places = {at for holder, at in stores_of(thing) if holder in owned}
        places |= thing.first_stores if places else set()
        return (
            len(places) <= 1
            and not any(runs_again_for(thing, place) for place in places)
            and thing.repeated_in.isdisjoint([self.machine.subject, *owned])
            and "many times" not in thing.holders
        )

    def writers(self) -> dict[str, None]:
        subject = self.machine.subject
        owned = self._owned(subject)
        is_heard = any("the caller supplies" in exit.place.message for exit in self.machine.exits.values())

        def takes_listener(holder: Thing, key: Hashable) -> bool:
            given = (t for t in holder.slots.get(key, ()) if t.origin == "caller")
            return is_heard and any(thing.kind in ("callback", "unknown", "instance") for thing in given)

        return {
            entry: None
            for (holder, key), entries in self.machine.writers.items()
            if holder in owned
            or (holder is subject and key == self.target.word)
            or takes_listener(holder, key)
            for entry in entries
        }


def _path(ref: Ref) -> str:
    steps = list(dict.fromkeys(f"{step.message} (line {step.line})" for step in ref.trail))
    return ": " + " → ".join(steps) if steps else ""
