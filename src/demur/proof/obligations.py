"""From a function and its contract to the formulas that, with invariants for its loops, say that it holds."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from demur.core.budget import Deadline
from demur.proof.contracts import Clause
from demur.proof.goals import (
    Effects,
    Goal,
    Unmet,
    admitted,
    clause_value,
    fits,
    generic_arguments,
    post_names,
    summarise,
)
from demur.proof.logic import terms as t
from demur.proof.logic.terms import Term
from demur.proof.semantics import aliasing, consumers, shapes
from demur.proof.semantics import values as v
from demur.proof.semantics.bindings import defaults_of
from demur.proof.semantics.forks import Forks
from demur.proof.semantics.interpreter import Summaries
from demur.proof.semantics.loops import Bound, Loop, PathEnd, Widened
from demur.proof.semantics.machine import Decisions
from demur.proof.semantics.records import Number, Opaque
from demur.proof.semantics.scopes import Frame, Function
from demur.proof.semantics.values import Box, Raised, Unsupported, Value

MOST_PATHS = 1500


class TooManyPaths(Unsupported):
    def __init__(self, most: int) -> None:
        super().__init__(f"a function with more than {most} paths")


@dataclass(frozen=True)
class Method:
    """How loops and recursion are dealt with. Every choice is sound."""

    short: int = 3
    #: If not zero, there is no induction, and a path that needs more rounds than this has to be impossible.
    unrolling: int = 0
    #: A recursive call is known by the function's contract. Otherwise, by its equation.
    inductive: bool = True
    #: A helper with a loop is known by its contract, and not by its code.
    summarising: bool = False
    #: The program's `sum` is a loop, and not a recursive definition.
    sums_by_rounds: bool = False


@dataclass(eq=False)
class Obligation:
    """From `facts` and the invariants of `passed`: `goal`, or the invariant of `loop` under `bindings`."""

    #: entry, step, post, raise, call, unsupported, or recursion, which only termination needs.
    kind: str
    line: int
    what: str
    facts: tuple[Term, ...]
    passed: tuple[Loop, ...]
    arguments: tuple[Value, ...]
    goal: Term = t.FALSE
    loop: Loop | None = None
    bindings: Bound = field(default_factory=dict)
    names: Mapping[str, Value] = field(default_factory=dict)
    mentions: tuple[Term, ...] = ()


@dataclass
class Exploration:
    goal: Goal
    method: Method
    effects: Effects = field(default_factory=Effects)
    obligations: list[Obligation] = field(default_factory=list)
    #: The paths depend on the order of a set, or on a call that is not known to be a function or to end.
    is_determined: bool = True
    calls_end: bool = True
    is_complete: bool = True
    #: A path writes to a log, which is no effect that a contract can see.
    logs: bool = False
    #: As `Forks` has them.
    loops_apart: bool = False
    is_loose: bool = False
    paths: int = 0
    #: The additions that stand in for calls.
    summarised: dict[Any, None] = field(default_factory=dict)

    @property
    def loops(self) -> list[Loop]:
        return [each.loop for each in self.obligations if each.kind == "entry" and each.loop]


def explore(
    goal: Goal, summaries: Summaries, method: Method, arguments: Sequence[Value] | None = None, paths: int = 0
) -> Exploration:
    """With `arguments` or a number of `paths`, only a part is explored, which is good for finding inputs."""
    effects = Effects()
    for _ in range(12):
        found = Exploration(goal, method, effects, is_complete=arguments is None and not paths)
        for shared in aliasing.ways_to_share(arguments or generic_arguments(goal)):
            _follow_paths(found, effects, summaries, shared, paths)
            if not found.effects.sees_identity or found.paths > goal.most_paths:
                break
        if found.effects == effects or not any(each.kind == "recursion" for each in found.obligations):
            return found
        effects = found.effects
    raise Unsupported("a recursion whose result keeps changing its type")


def _may_differ_unseen(before: Value, after: Value) -> bool:
    """Equal containers can differ in the order of a dict, and in holding True for 1."""
    if after is before:
        return False
    parts = list(shapes.join(shapes.shape_of(before), shapes.shape_of(after)).walk())
    return any(
        part.kind == "dict" or isinstance(part.kind, Number | Opaque) or consumers.has_equal_kinds(part)
        for part in parts
    )


def _follow_paths(
    found: Exploration,
    assumed: Effects,
    summaries: Summaries,
    arguments: Sequence[Value],
    paths: int,
) -> None:
    loops: dict[tuple[Decisions, int], Loop] = {}
    recorded: dict[tuple[Decisions, int], Obligation] = {}
    pending = [Decisions()]
    for _ in range(paths or MOST_PATHS):
        Deadline.current().enforce()
        found.paths += 1
        if found.paths > found.goal.most_paths:
            if paths:
                break
            raise TooManyPaths(found.goal.most_paths)
        path = _Path(found, assumed, summaries, pending.pop(0 if paths else -1), loops)
        try:
            path.follow(arguments)
            pending += path.pending
        except Widened as widened:
            prefix, depth = widened.loop.place
            for table in (loops, recorded):
                for key in [key for key in table if key[0][: len(prefix)] == prefix]:
                    if table is recorded or key[1] > depth:
                        del table[key]
            pending = [each for each in pending + path.pending if each[: len(prefix)] != prefix] + [prefix]
            path.recorded = {key: each for key, each in path.recorded.items() if len(key[0]) < len(prefix)}
        recorded |= path.recorded
        if not pending:
            break
    if pending and not paths:
        raise TooManyPaths(MOST_PATHS)
    found.obligations += recorded.values()


class _Path(Forks):
    def __init__(
        self,
        found: Exploration,
        assumed: Effects,
        summaries: Summaries,
        script: Decisions,
        loops: dict[tuple[Decisions, int], Loop],
    ) -> None:
        super().__init__(summaries, script)
        self.found, self.goal, self.assumed, self.loops = found, found.goal, assumed, loops
        self.short, self.unrolling = found.method.short, found.method.unrolling
        self.prefers_summaries, self.sums_by_rounds = found.method.summarising, found.method.sums_by_rounds
        self.has_forks = self.goal.has_forks
        self.recorded: dict[tuple[Decisions, int], Obligation] = {}
        self.arguments: tuple[Value, ...] = ()
        self.line = self.goal.function.node.lineno
        #: Those of the outermost call, which hints may speak of.
        self.variables: dict[str, Value] = {}

    def within(self, frame: Frame, action: Callable[[], Any]) -> Any:
        if self.calls == [self.goal.function] and frame.function is self.goal.function and not self.variables:
            self.variables = frame.names
        return super().within(frame, action)

    def record(self, kind: str, what: str, line: int = 0) -> Obligation:
        obligation = Obligation(
            kind, line or self.line, what, tuple(self.facts.terms), self.passed, self.arguments
        )
        obligation.mentions = tuple(self.mentions)
        self.recorded[self.taken, len(self.recorded)] = obligation
        return obligation

    def arrive(self, kind: str, loop: Loop, bindings: Bound) -> None:
        obligation = self.record(kind, "", loop.node.lineno)
        obligation.loop, obligation.bindings = loop, bindings

    def owe(self, goal: Term, what: str) -> None:
        self.record("post", what).goal = goal
        self.facts.add(goal)

    def follow(self, arguments: Sequence[Value]) -> None:
        self.arguments = tuple(arguments)
        try:
            for argument in arguments:
                self.assume(shapes.well_formed(argument))
            self._follow(aliasing.as_objects(self, arguments))
        except Unsupported as problem:
            self.record("call" if isinstance(problem, Unmet) else "unsupported", str(problem), problem.line)
        except RecursionError:
            self.record("unsupported", "code that nests this deeply")
        except PathEnd:
            pass
        self.found.is_determined &= self.is_determined
        self.found.logs |= self.has_logged
        self.found.loops_apart |= self.loops_apart
        self.found.is_loose |= self.is_loose
        self.found.calls_end &= self.calls_end
        self.found.summarised |= dict.fromkeys(self.summarised)

    def _follow(self, passed: list[Value]) -> None:
        goal, before = self.goal, [v.snapshot(argument) for argument in passed]
        boxes = {box: box.content for each in passed for box in v.boxes_in(each) if not box.frozen}
        try:
            if not self.branch(admitted(self, goal, passed)):
                raise PathEnd
            self.is_assuming = not goal.is_lemma
            for clause in goal.contract.pre:
                if not self.branch(
                    self._holds(clause, dict(zip(goal.function.parameters, passed, strict=True)))
                ):
                    raise PathEnd
            self.is_assuming = False
            allowed = self.within(
                Frame(goal.scope),
                lambda: sum((self.exception_classes(c.node) for c in goal.contract.raises), ()),
            )
            try:
                result = self.enter(goal.body or goal.function, passed)
            except Raised as raised:
                if issubclass(raised.kind, allowed):
                    self._note_effects(v.NOTHING, passed, boxes, raised.kind)
                else:
                    self.record("raise", raised.kind.__name__, raised.line)
                return
            self._note_effects(result, passed, boxes)
            names = post_names(goal, passed, before, result)
            for clause in goal.contract.post:
                kept = [box for box in v.boxes_in(names.get(clause.keeps, v.NONE)) if box in boxes]
                if any(_may_differ_unseen(boxes[box], box.content) for box in kept):
                    raise Unsupported(f"a change to `{clause.keeps}` that `==` may not show")
                is_untouched = clause.keeps and all(box.content is boxes[box] for box in kept)
                line, holds = self.line, t.TRUE if is_untouched else self._holds(clause, names)
                obligation, self.line = self.record("post", clause.text, line), line
                obligation.goal, obligation.names = holds, self.variables | names
                self.facts.add(holds)  # it is proved first, so later clauses may lean on it
        finally:
            if any(box.born in self.identified for box in boxes):
                self.found.effects = replace(self.found.effects, sees_identity=True)

    def _holds(self, clause: Clause, names: dict[str, Value]) -> Term:
        merged = clause_value(self, self.goal, clause, names)
        for when, problem in merged.unsupported:
            self.require(t.negate(when), problem)
        return merged.holds

    def _require_defaults_fit(self, passed: list[Value]) -> None:
        """What a call leaves in a default container is the next call's argument."""
        defaults = defaults_of(self.goal.function.node.args)
        for default, shape, argument in zip(defaults, self.goal.shapes, passed, strict=False):
            if default and not isinstance(default, ast.Constant) and not fits([shape], [argument]):
                raise Unsupported(
                    f"leaving values of another type in the default `{ast.unparse(default)[:60]}`"
                )

    def _note_effects(
        self, result: Value, passed: list[Value], boxes: Mapping[Box, Value], raised: type | None = None
    ) -> None:
        self._require_defaults_fit(passed)
        known = self.found.effects
        try:
            shape = shapes.join(known.result, shapes.shape_of(result))
            keep_shapes = fits(self.goal.shapes, passed)
        except Unsupported:
            shape, keep_shapes = known.result, False
        self.found.effects = Effects(
            shape,
            known.raised + ((raised,) if raised and raised not in known.raised else ()),
            known.mutates or any(box.content is not content for box, content in boxes.items()),
            known.shares
            or any(box.frozen or box.stored for box in boxes)
            or any(box.frozen or box in boxes for box in v.boxes_in(result)),
            known.is_modelled and keep_shapes,
            known.sees_identity,
        )

    def call_function(self, function: Function, args: Sequence[Value], keywords: dict[str, Value]) -> Value:
        if self.unrolling and self.protected < 0 and not function.module.is_library:
            return self.enter(function, self.bind(function, args, keywords))
        if function is not self.goal.function or not self.calls or not self.found.method.inductive:
            return super().call_function(function, args, keywords)
        self.require_effects("a recursive call")
        if self.is_in_fork:
            raise Unmet("the two forms may not make the same recursive call")
        bound = [self.force(arg) for arg in self.bind(function, args, keywords)]
        return summarise(self, self.goal, self.assumed, bound, lambda: self._recur(bound))

    def _recur(self, args: list[Value]) -> None:
        obligation = self.record("recursion", self.goal.function.name)
        for shape, unknown, actual in zip(self.goal.shapes, generic_arguments(self.goal), args, strict=True):
            obligation.bindings |= shapes.bind(shape, unknown, actual)
