"""What is to be proved of a function, and how a call makes use of it once it is."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from demur.proof.contracts import OLD, RESULT, Clause, Contract
from demur.proof.logic import terms as t
from demur.proof.logic.terms import Term
from demur.proof.semantics import aliasing, shapes, signatures
from demur.proof.semantics import values as v
from demur.proof.semantics.comparison import truth
from demur.proof.semantics.interpreter import Interpreter
from demur.proof.semantics.loops import PathEnd
from demur.proof.semantics.machine import Merged
from demur.proof.semantics.scopes import Frame, Function, Module
from demur.proof.semantics.shapes import Shape
from demur.proof.semantics.values import Box, Raised, Unsupported, Value

_AS_SHAPED = signatures.Signature((), ())


@dataclass(frozen=True)
class Goal:
    function: Function
    contract: Contract
    shapes: tuple[Shape, ...]
    #: Where the contract's names are looked up.
    scope: Module
    #: A lemma says only that `pre` implies `post`, so any `body` that ends may serve as its proof.
    is_lemma: bool = False
    body: Function | None = None
    #: The types as they are written, which may admit fewer values than `shapes`.
    signature: signatures.Signature = _AS_SHAPED
    #: The function has forks, whose two forms have to do the same.
    has_forks: bool = False
    #: How many paths are followed in all, over each way in which the arguments can be shared.
    most_paths: int = 6000


@dataclass(frozen=True)
class Effects:
    """What a call may do, beyond what its contract says."""

    result: Shape = shapes.NOTHING
    raised: tuple[type[BaseException], ...] = ()
    mutates: bool = False
    #: The result, or an argument, may come to hold an argument.
    shares: bool = False
    #: The result has a shape, and the arguments keep theirs.
    is_modelled: bool = True
    #: The call or its contract changes an argument, or asks whether it and another container are one.
    sees_identity: bool = False


def generic_arguments(goal: Goal) -> list[Value]:
    pairs = zip(goal.function.parameters, goal.shapes, strict=True)
    return [shapes.arbitrary(shape, name, shapes.unknowns(0)) for name, shape in pairs]


def clause_value(m: Interpreter, goal: Goal, clause: Clause, names: dict[str, Value]) -> Merged:
    frame, calls = Frame(goal.scope, names), m.calls
    m.calls, saw_copies, m.sees_copies = [], m.sees_copies, OLD in clause.text
    try:
        return m.merge(lambda: m.within(frame, lambda: m.test(clause.node)))
    finally:
        m.calls, m.sees_copies = calls, saw_copies


def post_names(goal: Goal, args: Sequence[Value], before: Sequence[Value], result: Value) -> dict[str, Value]:
    names = goal.function.parameters
    old = {f"{OLD}.{name}": value for name, value in zip(names, before, strict=True)}
    return {"_": result, **old, **dict(zip(names, args, strict=True)), RESULT: result}


def admitted(m: Interpreter, goal: Goal, args: Sequence[Value]) -> Term:
    is_made = goal.function.name != "__post_init__"
    pairs = zip(goal.signature.declared, args, strict=False)
    return t.conjoin(*[signatures.admitted(m, declared, arg, is_made) for declared, arg in pairs])


def precondition(m: Interpreter, goal: Goal, args: Sequence[Value]) -> Term:
    """True only where `pre` is sure to hold."""
    names = dict(zip(goal.function.parameters, args, strict=True))
    line = m.line
    holds = m.all_of(lambda each=each: clause_value(m, goal, each, names).holds for each in goal.contract.pre)
    m.line = line
    return t.conjoin(admitted(m, goal, args), holds)


def postcondition(m: Interpreter, goal: Goal, names: dict[str, Value]) -> Term:
    """False only where `post` is sure to fail."""
    line, values = m.line, [clause_value(m, goal, clause, names) for clause in goal.contract.post]
    m.line = line
    return t.conjoin(*[t.disjoin(each.holds, *[when for when, _ in each.unsupported]) for each in values])


def fits(argument_shapes: Sequence[Shape], args: Sequence[Value]) -> bool:
    return all(
        shapes.join(s, shapes.shape_of(arg)) == s for s, arg in zip(argument_shapes, args, strict=True)
    )


def summarise(
    m: Interpreter, goal: Goal, effects: Effects, args: list[Value], called: Callable[[], None] = lambda: None
) -> Value:
    """A call, by the function's contract alone."""
    name = goal.function.name
    m.require_effects(f"a call of {name}(), which is not known to be pure and to end,")
    if not fits(goal.shapes, args) or not effects.is_modelled:
        raise Unsupported(f"calling {name}() with, or for, values of other types than it is annotated with")
    m.before_possible_divergence()
    if effects.sees_identity:
        _require_types_apart(goal, args)
        m.identified |= {box.born for arg in args for box in v.boxes_in(arg)}
    if not m.branch(precondition(m, goal, args)):
        if goal.is_lemma:
            return t.TRUE
        raise Unmet(f"the call of {name}() may not meet its precondition")
    called()
    before = [v.snapshot(arg) for arg in args]
    if effects.mutates:
        _forget(m, goal, args)
    if effects.shares:
        v.freeze(v.listed("tuple", args))
    for kind in effects.raised:
        if m.branch(truth(m.arbitrary(shapes.BOOL, f"({name}() raises {kind.__name__})"))):
            raise Raised(kind)
    if effects.result == shapes.NOTHING:
        raise PathEnd
    result = m.force(m.arbitrary(effects.result, f"{name}(...)"))
    result = m.new(result.content) if isinstance(result, Box) and not effects.shares else result
    m.assume(postcondition(m, goal, post_names(goal, args, before, result)))
    return t.TRUE if goal.is_lemma else result


class Unmet(Unsupported):
    """A call outside the precondition of a function that is known only by its contract."""


def _require_types_apart(goal: Goal, args: list[Value]) -> None:
    """A proof assumes that containers of different types are not one, which an empty one can be."""
    if any(place.is_nested for arg in args for place in aliasing.places(arg)):
        raise Unsupported(
            f"passing {goal.function.name}() an object whose containers it may change or compare"
        )
    for (shape, arg), (other_shape, other) in itertools.permutations(zip(goal.shapes, args, strict=True), 2):
        for box in v.boxes_in(other):
            may_be_one = isinstance(arg, Box) and (arg is box or (arg.frozen and box.frozen))
            is_covered = box is other and shape == other_shape
            if may_be_one and not is_covered and v.kind_of(arg) == v.kind_of(box):
                raise Unsupported(f"passing {goal.function.name}() what may be one container as two types")


def _forget(m: Interpreter, goal: Goal, args: list[Value]) -> None:
    boxes = [box for arg in args for box in v.boxes_in(arg)]
    if len(set(boxes)) < len(boxes):
        raise Unsupported(f"passing one container twice to {goal.function.name}(), which changes it")
    for name, shape, arg in zip(goal.function.parameters, goal.shapes, args, strict=True):
        if isinstance(arg, Box):
            v.freeze(arg.content)
            after = m.arbitrary(shape, f"{name}'")
            if not isinstance(after, Box):
                raise Unsupported(f"changing the optional argument `{name}` in a summarised call")
            m.change(arg, after.content)
