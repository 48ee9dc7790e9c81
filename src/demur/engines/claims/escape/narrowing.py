"""What a condition tells about the variables in each of its branches."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from demur.engines.claims.escape.heap import ATOM, INERT, Thing, Value, doubted, join
from demur.engines.claims.escape.memory import Frame, Variables
from demur.engines.claims.escape.typed import IMMUTABLE
from demur.syntax.node import Node

Branches = tuple[Variables | None, Variables | None]
#: The kinds of thing that are certainly of a type.
_OF_TYPE = {
    **dict.fromkeys(("dict", "MutableMapping"), ("dict",)),
    **dict.fromkeys(("list", "MutableSequence", "Array"), ("list",)),
    **dict.fromkeys(("set", "MutableSet", "Set"), ("set",)),
    "Mapping": ("dict", "proxy"),
    "Sequence": ("list", "tuple"),
    "tuple": ("tuple",),
    "frozenset": (),
    "Map": ("map",),
}
_ASKS_FOR_TYPE = ("type", "hasattr", "callable", "isinstance", "is_dataclass")


def merged(*branches: Variables | None) -> Variables | None:
    reached = [branch for branch in branches if branch is not None]
    if len(reached) < 2:
        return dict(reached[0]) if reached else None
    names = {name: None for branch in reached for name in branch}
    return {name: join(branch.get(name, {}) for branch in reached) for name in names}


class Narrowing:
    def __init__(
        self, evaluate: Callable[[Frame, Node], Value], variable: Callable[[Frame, Node], Hashable]
    ) -> None:
        self.evaluate, self.variable = evaluate, variable

    def branches(self, frame: Frame, test: Node) -> Branches:
        """The variables where it is true, and where it is false. None for a branch that is never taken."""
        if frame.variables is None:
            return None, None
        if (test.kind, test.value) == ("unary", "not"):
            return self.branches(frame, test.source)[::-1]
        if test.kind == "boolean" and test.value != "??":
            settled = []
            for operand in test:
                true, false = self.branches(frame, operand)
                frame.variables, done = (true, false) if test.value == "and" else (false, true)
                settled.append(done)
            return (
                (frame.variables, merged(*settled))
                if test.value == "and"
                else (merged(*settled), frame.variables)
            )
        value = self.evaluate(frame, test)
        variables = frame.variables or {}
        if split := self._by_type(frame, test, variables):
            return split
        truth = self._truth(frame, test, value)
        if truth is None and self._selects_parts(frame, test, variables):
            doubt = frame.at(test, f"Which parts pass `{frame.module.excerpt(test)}` cannot be told.")
            variables = {
                name: held if _is_self(held) else doubted(held, doubt) for name, held in variables.items()
            }
        return (None if truth is False else dict(variables)), (None if truth else dict(variables))

    def _truth(self, frame: Frame, test: Node, value: Value) -> bool | None:
        if test.kind in ("name", "constant"):
            truths = {bool(thing.data) if thing.kind == "constant" else None for thing in value}
            return truths.pop() if len(truths) == 1 else None
        if test.kind != "compare" or test.children[0].kind != "name":
            return None
        left, right = (self.evaluate(frame, operand) for operand in test)
        if test.value in ("in", "not in") and len(right) == 1:
            holder = next(iter(right))
            if holder.is_open or "mutated" in holder.signs or holder.kind not in ("tuple", "list", "set"):
                return None
            right = join(holder.slots.values())
        elif test.value not in ("==", "!=", "is", "is not") or len(right) != 1:
            return None
        if len(left) != 1 or not right or any(thing.kind != "constant" for thing in (*left, *right)):
            return None
        is_among = any(thing.data == next(iter(left)).data for thing in right)
        return is_among == (test.value in ("==", "is", "in"))

    def _selects_parts(self, frame: Frame, test: Node, variables: Variables) -> bool:
        """Whether it asks about a type, or about a known key, in a way that is not understood."""
        if any(call.callee.dotted in _ASKS_FOR_TYPE for call in test.find("call")):
            return True
        for name in test.find("name"):
            held = list(variables.get(self.variable(frame, name), ()))
            is_looped = any(binding.node.kind == "loop" for binding in frame.module.lookup(name))
            if is_looped and len(held) == 1 and isinstance(held[0].data, str) and held[0].kind == "constant":
                return True
        return any(node.value == "typeof" for node in test.find("unary"))

    def _by_type(self, frame: Frame, test: Node, variables: Variables) -> Branches | None:
        subject, types, is_negated = _type_test(test)
        if subject is None:
            return None
        name = self.variable(frame, subject) if subject.kind == "name" else None
        if name not in variables:
            return dict(variables), dict(variables)
        sides: tuple[Value, Value] = ({}, {})
        for thing, ref in variables[name].items():
            answer = _is_of(thing, types)
            if answer is not False:
                sides[0].update(ATOM if types <= IMMUTABLE and thing.kind != "constant" else {thing: ref})
            if answer is not True:
                sides[1][thing] = ref
            if answer is None and thing.kind not in (*INERT, "unknown"):
                doubt = frame.at(test, f"Which parts pass `{frame.module.excerpt(test)}` cannot be told.")
                for side in sides:
                    side.update(doubted({thing: ref}, doubt) if thing in side else {})
        true, false = ({**variables, name: side} for side in sides)
        return (false, true) if is_negated else (true, false)


def _is_self(value: Value) -> bool:
    return any(thing.kind == "self" for thing in value)


def _type_test(test: Node) -> tuple[Node | None, set[str], bool]:
    """What is asked about, the types, and whether the test is for not being of them."""
    if test.callee.dotted == "isinstance" and len(test.arguments) == 2:
        named = test.arguments[1]
        return (
            test.arguments[0],
            {n.last_name for n in named.find("name", "attribute", skip=("attribute",))},
            False,
        )
    if test.callee.dotted == "Array.isArray" and test.arguments:
        return test.arguments[0], {"Array"}, False
    if test.kind == "compare":
        left, right = test.children
        if test.value == "instanceof":
            return left, {right.last_name}, False
        if (
            left.callee.dotted == "type"
            and len(left.arguments) == 1
            and test.value in ("is", "==", "is not", "!=")
        ):
            return left.arguments[0], {right.last_name}, test.value in ("is not", "!=")
    return None, set(), False


def _is_of(thing: Thing, types: set[str]) -> bool | None:
    if thing.kind in (*INERT, "unknown"):
        return False if thing.kind != "unknown" and types <= _OF_TYPE.keys() - {"Sequence", "tuple"} else None
    if thing.symbol and thing.symbol.node.value in types:
        return True
    if any(thing.kind in _OF_TYPE.get(name, ()) for name in types):
        return True
    is_plain = thing.kind != "instance" or not (thing.symbol and thing.symbol.node.bases.children)
    is_known = types <= {*_OF_TYPE, *IMMUTABLE} - {"Callable", "Hashable"}
    return False if is_known and is_plain else None
