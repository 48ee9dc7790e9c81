"""Loops by induction: one round, from an arbitrary state, stands for them all.

What a round can change is learnt by trying. Whenever a round ends having changed more than its head
allowed for, the head is widened and all the paths through it are taken again.
"""

from __future__ import annotations

import ast
from abc import abstractmethod
from dataclasses import dataclass, field

from demur.proof.logic import terms as t
from demur.proof.logic.terms import Symbol, Term
from demur.proof.semantics import shapes
from demur.proof.semantics import values as v
from demur.proof.semantics.bindings import own_nodes
from demur.proof.semantics.expressions import Deferred
from demur.proof.semantics.interpreter import Interpreter
from demur.proof.semantics.iteration import Source
from demur.proof.semantics.machine import Decisions
from demur.proof.semantics.scopes import Frame, Function, loops_of
from demur.proof.semantics.shapes import Shape
from demur.proof.semantics.values import Box, Const, Seq, Value

#: The number of rounds that are complete.
DONE = "__done__"
Bound = dict[Symbol, tuple[tuple[Term, ...], Term]]


#: A variable, a container, or a field of an object.
_Place = str | Box | tuple[Box, int]


class PathEnd(Exception):
    """Nothing further on this path needs looking at."""


@dataclass(eq=False)
class Loop:
    """A loop, as reached by one path."""

    node: ast.For | ast.While
    function: Function
    #: The decisions that lead to it, and how many loops they pass.
    place: tuple[Decisions, int]
    variables: dict[str, Shape] = field(default_factory=dict)
    #: Variables whose container something else may refer to.
    shared: set[str] = field(default_factory=set)
    #: Variables that a round may read before it assigns them.
    live: set[str] = field(default_factory=set)
    changed_boxes: dict[int, Shape] = field(default_factory=dict)
    #: The same for the fields of objects, by the number of the box and of the field.
    changed_fields: dict[tuple[int, int], Shape] = field(default_factory=dict)
    frozen_boxes: set[int] = field(default_factory=set)

    #: The variables at the head, and the symbols among them that differ from round to round.
    names: dict[str, Value] = field(default_factory=dict)
    varying: dict[str, Value] = field(default_factory=dict)
    entry: Bound = field(default_factory=dict)
    done: Term = t.ZERO
    #: How many rounds a `for` has.
    rounds: Term | None = None
    #: The serial of the last symbol, and the number of facts, that exist at the head.
    serial: int = 0
    facts: int = 0

    @property
    def number(self) -> int:
        """Among the loops of its function, from 1."""
        return loops_of(self.function.node).index(self.node) + 1


class Widened(Exception):
    def __init__(self, loop: Loop) -> None:
        self.loop = loop


class Induction(Interpreter):
    loops: dict[tuple[Decisions, int], Loop]
    passed: tuple[Loop, ...]
    #: A `for` with at most this many rounds is followed one by one.
    short = 3

    @abstractmethod
    def arrive(self, kind: str, loop: Loop, bindings: Bound) -> None:
        """The path reaches a loop's head, in a state that has to meet its invariant."""

    def loop(self, node: ast.For | ast.While, source: Source | None) -> None:
        rounds = source.view().length if source else None
        is_short = rounds is not None and rounds.op == "int" and rounds.data <= self.short
        if is_short or self.unrolling or self.protected >= 0:
            return super().loop(node, source)
        assert self.frame.function
        # A generator cannot make a list longer that is not its own.
        if source is None or self.foreign < 0 or any(box.born >= self.foreign for box in source.live):
            self.before_possible_divergence()
        place = self.taken, len(self.passed)
        loop = self.loops.setdefault(place, Loop(node, self.frame.function, place))
        head = _Head(self, loop)
        self.arrive("entry", loop, loop.entry)
        self.passed += (loop,)
        self.assume(t.conjoin(*map(shapes.well_formed, loop.varying.values())))
        loop.rounds, loop.facts = t.unclamped(source.view().length) if source else None, len(self.facts.terms)
        if source and isinstance(node, ast.For):
            loop.names |= _upcoming(
                node.target, v.elements(v.snapshot(source.view().as_kind("tuple"))).at(loop.done)
            )
        if not self.next_round(node, source, loop.done):
            return self.block(node.orelse)
        if self.round(node):
            self.line = node.lineno
            self.arrive("step", loop, head.after_round())
            raise PathEnd
        return None


class _Head:
    def __init__(self, m: Induction, loop: Loop) -> None:
        self.m, self.loop, self.frame = m, loop, m.frame
        self.outer = list(m.boxes)
        self.parts: list[tuple[Shape, Value, _Place]] = []
        loop.entry, loop.varying = {}, {}
        names, targets = m.frame.names, _targets(loop.node)
        for born in loop.frozen_boxes:
            self.outer[born].frozen = True
        owned = {name for name in loop.variables if name not in loop.shared and self._is_owned(name)}
        for born in loop.changed_boxes:
            box = self.outer[born]
            unknown = self._arbitrary(_name_of(box, names), loop.changed_boxes[born], box.content, box)
            assert isinstance(unknown, Box)
            box.content = unknown.content
        for (born, position), shape in loop.changed_fields.items():
            box = self.outer[born]
            name = f"{_name_of(box, names)}.{getattr(box.content.kind, 'fields', ())[position]}"
            unknown = self._arbitrary(name, shape, before := v.parts_of(box)[position], (box, position))
            v.freeze(before)
            box.content = v.replaced(box.content, t.number(position), unknown)
        for name in loop.variables:
            before = names.get(name, v.UNBOUND)
            if name not in loop.live and (name in targets or before is v.UNBOUND or _is_deferred(before)):
                names[name] = Const(Deferred(lambda name=name: self._revive(name)))  # type: ignore[misc]
                continue
            demand(before)
            unknown = self._arbitrary(name, loop.variables[name], before, name)
            if name not in owned:
                loop.shared.add(name)
                v.freeze(before)
            names[name] = m.new(unknown.content) if name in owned and isinstance(unknown, Box) else unknown
        m.serial += 1
        loop.done = t.apply(Symbol(DONE + "'" * len(m.passed), t.INT, 0, serial=m.serial))
        loop.entry[loop.done.data], loop.serial = ((), t.ZERO), m.serial
        loop.names = self._visible()
        self.names = dict(names)
        self.boxes = [(box.content, box.frozen) for box in self.outer]

    def _visible(self) -> dict[str, Value]:
        found = {f"__old__.{name}": value for name, value in self.frame.passed.items()} | {
            DONE: self.loop.done
        }
        frame: Frame | None = self.frame
        while frame:
            found = {n: v.snapshot(x) for n, x in frame.names.items() if not _is_deferred(x)} | found
            frame = frame.parent
        return found

    def _arbitrary(self, name: str, shape: Shape, before: Value, place: _Place) -> Value:
        shape = shapes.join(shape, shapes.shape_of(before))
        self.m.serial += 1
        unknown = shapes.arbitrary(shape, name, shapes.unknowns(self.m.serial))
        _freeze_inside(before)
        self.loop.entry |= shapes.bind(shape, unknown, before)
        self.loop.varying[name + "'" * (name in self.loop.varying)] = unknown
        self.parts.append((shape, unknown, place))
        return unknown

    def _revive(self, name: str) -> None:
        self.loop.live.add(name)
        self.loop.variables[name] = shapes.NOTHING
        raise Widened(self.loop)

    def _is_owned(self, name: str) -> bool:
        """Whether this variable is the only way to its container."""
        box = self.frame.names.get(name)
        if not isinstance(box, Box) or box.frozen or box.stored or box.born < self.frame.first_box:
            return False
        return sum(value is box for value in self.frame.names.values()) == 1

    def after_round(self) -> Bound:
        loop, names = self.loop, self.frame.names
        if changed := [n for n, x in names.items() if x is not self.names.get(n) and n not in loop.variables]:
            loop.variables |= dict.fromkeys(changed, shapes.NOTHING)
            loop.changed_boxes, loop.changed_fields, loop.frozen_boxes = {}, {}, set()
            raise Widened(loop)
        bindings: Bound = {loop.done.data: ((), loop.done + 1)}
        widened = False
        for shape, unknown, place in self.parts:
            if isinstance(place, tuple):
                v.freeze(value := v.parts_of(place[0])[place[1]])
            else:
                value = place if isinstance(place, Box) else names.get(place, v.UNBOUND)
            demand(value)
            wider = shapes.join(shape, shapes.shape_of(value))
            _freeze_inside(value)
            if isinstance(place, Box):
                loop.changed_boxes[place.born] = wider
            elif isinstance(place, tuple):
                loop.changed_fields[place[0].born, place[1]] = wider
            else:
                loop.variables[place] = wider
                widened |= self._loses_ownership(place, value)
            if wider == shape:
                bindings |= shapes.bind(shape, unknown, value)
            widened |= wider != shape
        if self._learn_boxes() or widened:
            raise Widened(loop)
        return bindings

    def _loses_ownership(self, name: str, value: Value) -> bool:
        if name in self.loop.shared:
            v.freeze(value)
        elif not (isinstance(value, Box) and self._is_owned(name) and value.born >= len(self.outer)):
            self.loop.shared.add(name)
            return True
        return False

    def _learn_boxes(self) -> bool:
        loop = self.loop
        known = len(loop.changed_boxes) + len(loop.changed_fields) + len(loop.frozen_boxes)
        for box, (content, frozen) in zip(self.outer, self.boxes, strict=True):
            if box.content is not content and v.record_of(box):
                for position, (old, new) in enumerate(zip(v.parts_of(content), v.parts_of(box), strict=True)):
                    if old is not new:
                        loop.changed_fields.setdefault((box.born, position), shapes.shape_of(new))
            elif box.content is not content:
                loop.changed_boxes.setdefault(box.born, shapes.shape_of(box))
            if box.frozen and not frozen:
                loop.frozen_boxes.add(box.born)
        return known != len(loop.changed_boxes) + len(loop.changed_fields) + len(loop.frozen_boxes)


def _name_of(box: Box, names: dict[str, Value]) -> str:
    found = dict(names)
    for name, value in names.items():
        if (kind := v.record_of(value)) and v.entries(value) is value:
            found |= {f"{name}.{x}": part for x, part in zip(kind.fields, v.parts_of(value), strict=True)}
    return next(
        (name for name, x in found.items() if v.entries(x) is box), f"<{box.content.kind} {box.born}>"
    )


def _freeze_inside(value: Value) -> None:
    if isinstance(value, Box | Seq):
        v.freeze(value.content if isinstance(value, Box) else value)


def _is_deferred(value: Value) -> bool:
    return isinstance(value, Const) and isinstance(value.value, Deferred)


def demand(value: Value) -> None:
    if isinstance(value, Const) and isinstance(value.value, Deferred):
        value.value.demand()


def _upcoming(target: ast.expr, item: Value) -> dict[str, Value]:
    """What a `for` is about to assign, so that hints can speak of it."""
    if isinstance(target, ast.Tuple):
        return {
            k: x for n, part in enumerate(target.elts) for k, x in _upcoming(part, v.part(item, n)).items()
        }
    return {target.id: item} if isinstance(target, ast.Name) else {}


def _targets(node: ast.For | ast.While) -> set[str]:
    nodes = own_nodes([node.target]) if isinstance(node, ast.For) else ()
    return {part.id for part in nodes if isinstance(part, ast.Name)}
