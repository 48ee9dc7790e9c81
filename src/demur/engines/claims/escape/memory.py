"""Reading, writing and copying abstract objects, and the record of what is handed to outsiders."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from demur.engines.claims.escape.heap import (
    ANY,
    ATOM,
    INERT,
    KEYS,
    MAPPINGS,
    Heap,
    Origin,
    Ref,
    Thing,
    Value,
    doubted,
    is_inert,
    join,
    one,
    stepped,
)
from demur.engines.claims.escape.typed import Annotations
from demur.model.answers import Evidence
from demur.model.codebase import Codebase
from demur.syntax.module import Module, qualified_name
from demur.syntax.node import Node

Variables = dict[Hashable, Value]
_NOT_COPIED = (*INERT, "function", "method", "callback", "getter", "super")


@dataclass(eq=False)
class Frame:
    """One function, under one chain of calls."""

    module: Module
    function: Node
    context: tuple[Hashable, ...]
    #: The public method that the outsider called.
    entry: str
    #: The frame of the function around it.
    outer: Frame | None = None
    receiver: Value = field(default_factory=dict)
    origin: Origin = "own"
    #: None where the code cannot be reached.
    variables: Variables | None = field(default_factory=dict)
    returned: list[tuple[Node, Value]] = field(default_factory=list)
    yielded: list[tuple[Node, Value]] = field(default_factory=list)
    #: The variables at each `break` and `continue` of the innermost loop.
    jumps: list[Variables] = field(default_factory=list)

    def at(self, node: Node, message: str = "") -> Evidence:
        return Evidence(self.module.path, node.line, message or _quoted(self.module, node))

    @property
    def name(self) -> str:
        return qualified_name(self.function)


@lru_cache(maxsize=4096)
def _quoted(module: Module, node: Node) -> str:
    return f"`{module.excerpt(node)}`"


def note_repeats(frame: Frame, node: Node, holder: Thing, value: Value) -> None:
    """A write may repeat if it puts back what was taken out, or can run again for the same object."""
    for thing, ref in value.items():
        if thing.kind in INERT:
            continue
        calls = [step[0] for step in frame.context if isinstance(step, tuple) and step not in thing.context]
        if (
            ref.detached
            or thing.context[:1] != frame.context[:1]
            or thing.written_under.setdefault(node, frame.context) != frame.context
            or any(isinstance(call, Node) and runs_again_for(thing, call) for call in calls)
        ):
            thing.repeated_in.add(holder)


def runs_again_for(thing: Thing, place: Node) -> bool:
    """Whether the place is in a loop that the thing was made outside of."""
    loop = place if place.kind == "comprehension" else place.enclosing("loop", "comprehension", "function")
    made_at = [thing.made.line, *(step[0].line for step in thing.context[1:] if isinstance(step, tuple))]
    return loop.kind in ("loop", "comprehension") and not any(
        loop.line <= at <= loop.end_line for at in made_at
    )


class Exit(NamedTuple):
    """A value that comes into other hands."""

    value: Value
    #: Its message completes "A live part ...".
    place: Evidence
    entry: str
    is_sure: bool = True


class Memory:
    def __init__(self, code: Codebase) -> None:
        self.code = code
        self.heap = Heap()
        self.annotations = Annotations(code, self.heap)
        #: The project's functions that were called and run.
        self.followed: set[Node] = set()
        self.exits: dict[Hashable, Exit] = {}
        #: For each thing that is written to, the public methods that do so.
        self.writers: dict[tuple[Thing, Hashable], dict[str, None]] = {}

    def new(self, frame: Frame, node: Node, kind: str, tag: Hashable = None) -> Thing:
        identity = (frame.context, node, tag)
        made = Evidence(frame.module.path, node.line, "")
        return self.heap.thing(identity, kind, origin=frame.origin, made=made, context=frame.context)

    def container(self, frame: Frame, node: Node, kind: str, members: Value, tag: Hashable = None) -> Value:
        thing = self.new(frame, node, kind, tag)
        self.heap.put(thing, ANY, stepped(members, frame.at(node)), node)
        return one(thing)

    def pair(self, frame: Frame, node: Node, parts: Iterable[Value], tag: Hashable = "pair") -> Value:
        thing = self.new(frame, node, "tuple", tag)
        for position, part in enumerate(parts):
            self.heap.put(thing, position, part)
        return one(thing)

    def unknown(self, frame: Frame, node: Node, made_from: Value) -> Value:
        """The result of code that cannot be followed. It may be, or hold, anything that went in."""
        thing = self.new(frame, node, "unknown")
        thing.is_open = True
        thing.signs |= {"wraps" for part in made_from if part.kind == "function"}
        doubt = frame.at(node, f"What `{frame.module.excerpt(node)}` gives cannot be followed.")
        inputs = {part: ref for part, ref in made_from.items() if part.kind not in (*_NOT_COPIED, "self")}
        self.heap.put(thing, ANY, doubted(inputs, doubt))
        return one(thing)

    def hand_out(self, frame: Frame, node: Node, value: Value, how: str, *, is_sure: bool = True) -> None:
        if not is_inert(value):
            known = self.exits.get((frame.entry, node, how))
            value = join([known.value, value]) if known else value
            self.heap.version += known is None or len(value) != len(known.value)
            self.exits[frame.entry, node, how] = Exit(value, frame.at(node, how), frame.entry, is_sure)

    def read(self, value: Value, keys: Iterable[Hashable] = (ANY,)) -> Value:
        keys = list(keys)
        self.heap.spend(len(value))
        return join(
            {part: ref.then(edge) for part, edge in self._slot(thing, key).items()}
            for thing, ref in list(value.items())
            for key in keys
        )

    def _slot(self, thing: Thing, key: Hashable) -> Value:
        if thing.kind in INERT:
            return ATOM
        is_position = isinstance(key, int) and thing.kind not in MAPPINGS
        is_fixed = "reordered" not in thing.signs and (not thing.is_open or key in thing.parts)
        if is_position and (str(key).startswith("-") or not is_fixed):
            key = ANY
        if thing.is_open:
            self.annotations.part(thing, key)
        if key is KEYS:
            return join([thing.slots.get(KEYS, {}), ATOM])
        if key is ANY:
            return join(self._kept(thing, each) for each in list(thing.slots) if each is not KEYS)
        computed = self._kept(thing, ANY)
        if key in thing.slots and not is_position:
            computed = doubted(computed, thing.made._replace(message=f"A computed key may be {key!r}."))
        return join([self._kept(thing, key), computed])

    def _kept(self, thing: Thing, key: Hashable) -> Value:
        self.heap.spend(len(thing.slots.get(key, ())))
        return doubted(thing.slots.get(key, {}), thing.rewritten.get(key) or thing.rewritten.get(ANY))

    def members(self, value: Value) -> Value:
        """What a loop over it gives."""
        return join(self.read({t: ref}, [KEYS if t.kind in MAPPINGS else ANY]) for t, ref in value.items())

    def items(self, frame: Frame, node: Node, value: Value) -> Value:
        """A pair for each key that is known, so that a filter on the keys can be followed."""
        pairs = []
        for thing, ref in value.items():
            self.read({thing: ref})
            for key in [key for key in thing.slots if key is not KEYS]:
                name = self.read({thing: ref}, [KEYS]) if key is ANY else self.heap.constant(key)
                member = {part: ref.then(edge) for part, edge in self._kept(thing, key).items()}
                pairs.append(self.pair(frame, node, [name, member], ("item", key)))
        return join(pairs)

    def write(self, frame: Frame, node: Node, holders: Value, keys: Iterable[Hashable], value: Value) -> None:
        keys = list(keys)
        value = stepped(value, frame.at(node))
        for holder, ref in holders.items():
            if holder.kind in INERT:
                continue
            if holder.origin != "own" and holder.origin != frame.origin:
                whose = "the caller's object" if holder.origin == "caller" else "a variable of the module"
                self.hand_out(frame, node, value, f"is stored in {whose}", is_sure=holder.origin != "hidden")
            if not ref.doubt:
                holder.signs.add("mutated")
            note_repeats(frame, node, holder, value)
            for key in keys:
                self.writers.setdefault((holder, key), {})[frame.entry] = None
                self.heap.put(holder, key, doubted(value, ref.doubt), node)

    def note_rewrite(self, frame: Frame, node: Node, holders: Value, keys: Iterable[Hashable]) -> None:
        """A write to a shallow copy may replace a live part, which a heap that only grows cannot show."""
        doubt = frame.at(node, f"`{frame.module.excerpt(node)}` may replace the live part in the copy.")
        for holder in holders:
            if "copy" in holder.signs and holder.context[:1] == frame.context[:1]:
                holder.rewritten.update(dict.fromkeys(keys, doubt))

    def copy_into(
        self, frame: Frame, node: Node, copy: Thing, value: Value, skip: Iterable[Hashable] = ()
    ) -> None:
        """A shallow copy keeps each key."""
        copy.signs.add("copy")
        skipped = set(skip)
        for thing, ref in list(value.items()):
            self.read({thing: ref}, [ANY, KEYS] if thing.is_open else [])
            for key in [key for key in thing.slots if key not in skipped]:
                parts = {part: ref.then(edge) for part, edge in self._kept(thing, key).items()}
                self.heap.put(copy, key, stepped(parts, frame.at(node)), node)

    def shallow_copy(self, frame: Frame, node: Node, value: Value) -> Value:
        copies = []
        for thing, ref in list(value.items()):
            if thing.kind in _NOT_COPIED:
                copies.append({thing: ref})
                continue
            kind = {"proxy": "dict", "self": "instance"}.get(thing.kind, thing.kind)
            copy = self.new(frame, node, kind, thing.symbol)
            copy.symbol = thing.symbol
            copy.signs |= thing.signs & {"reordered", "mutated"}
            self.copy_into(frame, node, copy, {thing: ref})
            copies.append(one(copy))
        return join(copies)

    def deep_copy(self, frame: Frame, node: Node, value: Value, origin: Origin | None = None) -> Value:
        twins: dict[Thing, Thing] = {}

        def twin(thing: Thing) -> Thing:
            if thing.kind in _NOT_COPIED:
                return thing
            if thing not in twins:
                # A copy of a copy is named after the first original, or a stored copy would have no end.
                source = thing.data if isinstance(thing.data, Thing) else thing
                copy = self.new(
                    frame, node, "instance" if thing.kind == "self" else thing.kind, ("deep", source)
                )
                twins[thing] = copy
                copy.data, copy.symbol, copy.origin = source, thing.symbol, origin or frame.origin
                copy.is_open, copy.parts, copy.depth = thing.is_open, thing.parts, thing.depth
                copy.signs |= thing.signs & {"reordered", "mutated", "scalar", "anything", "container"}
                for key, parts in list(thing.slots.items()):
                    self.heap.put(
                        copy, key, {twin(part): Ref(doubt=ref.doubt) for part, ref in list(parts.items())}
                    )
            return twins[thing]

        return {twin(thing): Ref(doubt=ref.doubt) for thing, ref in list(value.items())}
