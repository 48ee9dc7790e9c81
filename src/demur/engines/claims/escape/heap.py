"""Abstract objects, and the references between them.

One object stands for all that one expression makes under one chain of calls. The heap only grows, and
knows no order of events, so it covers every order in which a caller may use the methods.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from demur.model.answers import Evidence
from demur.model.project import Symbol
from demur.syntax.module import Module
from demur.syntax.node import Node

#: `hidden` is a private variable of a module.
Origin = Literal["own", "caller", "global", "hidden"]
#: The slots for members under a computed key, and for the keys themselves.
ANY, KEYS = ("any",), ("keys",)
#: `map` is JavaScript's. `view` is an iterator or a view, and `proxy` a mapping that cannot be written.
MUTABLE = ("list", "dict", "set", "map")
MAPPINGS = ("dict", "map", "proxy")
CONTAINERS = (*MUTABLE, "tuple", "view", "proxy")
#: Nothing can be changed through them.
INERT = ("atom", "constant", "class", "module", "library")
_LONGEST_TRAIL = 8


class TooMuchWork(Exception):
    """The analysis was given up before it had seen everything."""


class Type(NamedTuple):
    module: Module
    node: Node


@dataclass(eq=False)
class Thing:
    kind: str
    origin: Origin = "own"
    made: Evidence = Evidence("", 0, "")  # noqa: RUF009 (a tuple)
    #: The calls under which it was made.
    context: tuple[Hashable, ...] = ()
    slots: dict[Hashable, Value] = field(default_factory=dict)
    #: The value of a constant, the code of a function, the name of a method or of a library's member.
    data: Any = None
    symbol: Symbol | None = None
    #: Its parts were not seen being made, so they come into being when read. `parts` has their types.
    is_open: bool = False
    parts: dict[Hashable, Type] = field(default_factory=dict)
    depth: int = 0
    #: What the code's use of it shows: `mutated`, `container`, `scalar`, `anything`, `reordered`, `copy`.
    signs: set[Hashable] = field(default_factory=set)
    #: The slots of a copy that were written again, perhaps with a deeper copy.
    rewritten: dict[Hashable, Evidence] = field(default_factory=dict)
    #: Each place that stores it.
    holders: set[Hashable] = field(default_factory=set)
    #: Those that store it without having read it from the attribute.
    first_stores: set[Node] = field(default_factory=set)
    #: The things that one statement may put it into more than once, or put it back into.
    repeated_in: set[Thing] = field(default_factory=set)
    #: The calls under which each statement writes it.
    written_under: dict[Node, tuple[Hashable, ...]] = field(default_factory=dict)


class Ref(NamedTuple):
    """How an expression comes to refer to a thing."""

    #: The steps from the attribute, or from a parameter. Empty for what comes from neither.
    trail: tuple[Evidence, ...] = ()
    doubt: Evidence | None = None
    #: It was taken out of where it had been.
    detached: bool = False

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        return self.detached, self.doubt is not None, not self.trail

    def outranks(self, other: Ref) -> bool:
        """`self.rank < other.rank`, spelt out because it is the innermost step of the analysis."""
        if self.detached != other.detached:
            return other.detached
        if (self.doubt is None) != (other.doubt is None):
            return self.doubt is None
        return bool(self.trail) and not other.trail

    def then(self, edge: Ref) -> Ref:
        if (self.trail or not edge.trail) and (self.doubt or not edge.doubt) and not edge.detached:
            return self
        return Ref(self.trail or edge.trail, self.doubt or edge.doubt, self.detached or edge.detached)


Value = dict[Thing, Ref]
ATOM: Value = {Thing("atom"): Ref()}


def one(thing: Thing) -> Value:
    return {thing: Ref()}


def join(values: Iterable[Value]) -> Value:
    joined: Value = {}
    for value in values:
        if not joined:
            joined.update(value)
            continue
        for thing, ref in value.items():
            known = joined.get(thing)
            if known is None or (known is not ref and ref.outranks(known)):
                joined[thing] = ref
    return joined


def doubted(value: Value, doubt: Evidence | None) -> Value:
    if doubt is None:
        return value
    return {thing: ref if ref.doubt else Ref(ref.trail, doubt, ref.detached) for thing, ref in value.items()}


def detached(value: Value) -> Value:
    return {thing: ref._replace(detached=True) for thing, ref in value.items()}


def stepped(value: Value, step: Evidence) -> Value:
    def longer(ref: Ref) -> Ref:
        grows = 0 < len(ref.trail) < _LONGEST_TRAIL and step not in ref.trail
        return Ref((*ref.trail, step), ref.doubt, ref.detached) if grows else ref

    return {thing: longer(ref) for thing, ref in value.items()}


def is_inert(value: Value) -> bool:
    return all(thing.kind in INERT for thing in value)


def keys_of(index: Value) -> list[Hashable]:
    """The slots that an index may select."""
    return [thing.data if thing.kind == "constant" else ANY for thing in index] or [ANY]


class Heap:
    def __init__(self) -> None:
        self._things: dict[Hashable, Thing] = {}
        #: Grows with every new fact, so that the analysis knows when it is done.
        self.version = 0
        #: References handled so far: a measure of work that is the same on every machine.
        self.work = 0
        #: One step over many things with many parts could take minutes, so it too can be cut short.
        self.most_work: int | None = None

    def spend(self, work: int) -> None:
        self.work += work
        if self.most_work is not None and self.work > self.most_work:
            raise TooMuchWork

    def thing(self, identity: Hashable, kind: str, **details: Any) -> Thing:
        if (identity, kind) not in self._things:
            self._things[identity, kind] = Thing(kind, **details)
        return self._things[identity, kind]

    def __iter__(self) -> Iterator[Thing]:
        return iter(list(self._things.values()))

    def constant(self, value: object) -> Value:
        return one(self.thing((type(value), value), "constant", data=value))

    def put(self, holder: Thing, key: Hashable, value: Value, place: Node | None = None) -> None:
        slot = holder.slots.setdefault(key, {})
        self.spend(len(value))
        for thing, ref in value.items():
            if place is not None:
                thing.holders.add((holder, place))
                if not ref.trail:
                    thing.first_stores.add(place)
            if thing not in slot or ref.outranks(slot[thing]):
                slot[thing] = ref
                self.version += 1


def stores_of(thing: Thing) -> list[tuple[Thing, Node]]:
    return [entry for entry in thing.holders if isinstance(entry, tuple)]


def edges(thing: Thing) -> Iterator[tuple[Hashable, Thing, Ref]]:
    for key, value in list(thing.slots.items()):
        doubt = thing.rewritten.get(key) or thing.rewritten.get(ANY)
        yield from ((key, part, ref) for part, ref in doubted(value, doubt).items())
