"""What is known on one path through a function, so that impossible paths are not taken."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from demur.syntax.module import Module
from demur.syntax.node import EMPTY, Node

_OPPOSITES = {"!=": "==", "is not": "is", "not in": "in", ">=": "<", "<=": ">"}
_RECEIVERS = ("self.", "this.")
_KEEP_LENGTH = ("enumerate", "sorted", "reversed", "list", "tuple", "set")


class Fact(NamedTuple):
    #: The shape of the condition.
    key: int
    is_true: bool
    #: The dotted names that it reads.
    reads: frozenset[str]
    #: For a comparison, its operator and the shapes of its operands.
    operator: str = ""
    operands: tuple[int, ...] = ()


@dataclass(frozen=True)
class Facts:
    known: frozenset[Fact] = frozenset()

    def truth(self, test: Node) -> bool | None:
        if test.kind == "constant":
            return bool(test.value)
        if test.kind in ("await", "cast") or (test.kind, test.value) == ("assign", ":="):
            return self.truth(test.source)
        wanted = _fact(test, True)
        for fact in self.known:
            if fact.key == wanted.key:
                return fact.is_true == wanted.is_true
            asks_for_none = wanted.operator == "is" and test.children[1].value is None
            if asks_for_none and fact.is_true and fact.key == test.children[0].shape:
                return not wanted.is_true  # what is true is not None
        return None

    def given(self, test: Node, is_true: bool) -> Facts:
        return self if test.kind == "constant" else Facts(self.known | {_fact(test, is_true)})

    def may_contradict(self, module: Module, test: Node) -> bool:
        """Whether an earlier condition on the same value may already settle this one."""
        new = _fact(test, True)
        subject = (
            test.children[0] if test.kind == "compare" else test.arguments[0] if test.arguments else test
        )
        for fact in self.known:
            if subject.shape in fact.operands or (new.operands and fact.key == subject.shape):
                are_choices = {fact.operator, new.operator} <= {
                    "==",
                    "is",
                    "in",
                    "isinstance",
                } and not fact.is_true
                if not (are_choices and is_open_ended(module, subject)):
                    return True
        return False

    def assigned(self, assignment: Node) -> Facts:
        truth = (
            self.truth(assignment.source) if assignment.value in ("=", ":=") and assignment.source else None
        )
        facts = self.without(assignment.target)
        if truth is not None and assignment.target.dotted:
            return facts.given(assignment.target, truth)
        if assignment.target.dotted and assignment.source.kind in ("compare", "boolean", "unary"):
            # The name now stands for a condition on these values, which ties later tests of either together.
            operands = (assignment.target.shape, *(part.shape for part in assignment.source.find("name")))
            reads = _reads(assignment.target)
            read_form = Node("name", assignment.target.value).shape
            return Facts(facts.known | {Fact(assignment.shape, True, reads, "tied", (*operands, read_form))})
        return facts

    def without(self, changed: Node) -> Facts:
        names = _reads(changed)
        return Facts(frozenset(fact for fact in self.known if not _overlap(fact.reads, names)))

    def without_stores(self, loop: Node) -> Facts:
        facts = self.without(loop.target)
        for assignment in loop.find("assign"):
            facts = facts.without(assignment.target)
        return facts

    def after_call(self, call: Node) -> Facts:
        """A method may change its receiver, unless it is called only for its answer."""
        is_statement = call.parent is not None and call.parent.kind == "block"
        receiver = call.callee.source
        return (
            self.without(receiver) if is_statement and receiver.dotted not in ("", "self", "this") else self
        )

    def passed(self, call: Node, function: Node) -> Facts:
        """What a helper knows at its start."""
        on_self = call.callee.source.dotted in ("self", "this")
        facts = Facts(frozenset(fact for fact in self.known if on_self and _is_about_receiver(fact)))
        if call.kind != "call" or any(argument.kind == "spread" for argument in call.arguments):
            return facts
        params = [param for param in function.params if param.value not in ("self", "cls")]
        positional = [argument for argument in call.arguments if argument.kind != "keyword"]
        for position, param in enumerate(params):
            by_position = position < len(positional) and "keyword-only" not in param.flags
            given = positional[position] if by_position else call.keyword(param.value) or param.default
            if given and not param.flags & {"*", "**"} and (truth := self.truth(given)) is not None:
                facts = facts.given(Node("name", param.value), truth)
                if given.kind == "constant" and given.value is None:
                    facts = facts.given(
                        Node("compare", "is", [Node("name", param.value), Node("constant", None)]), True
                    )
        return facts

    def returned_from(self, inner: Facts, call: Node, truth: bool | None) -> Facts:
        known = {fact for fact in self.known if fact.key != call.shape}
        if call.callee.source.dotted in ("self", "this"):
            known = {fact for fact in known if not _is_about_receiver(fact)}
            known |= {fact for fact in inner.known if _is_about_receiver(fact)}
        facts = Facts(frozenset(known))
        return facts if truth is None or not is_tested(call) else facts.given(call, truth)


def _fact(test: Node, is_true: bool) -> Fact:
    if test.kind == "compare":
        operator = _OPPOSITES.get(test.value, test.value)
        operands = tuple(operand.shape for operand in test)
        varying = tuple(operand.shape for operand in test if operand.kind != "constant")
        return Fact(
            hash((operator, operands)), is_true == (operator == test.value), _reads(test), operator, varying
        )
    if test.callee.dotted == "isinstance" and test.arguments:
        return Fact(test.shape, is_true, _reads(test), "isinstance", (test.arguments[0].shape,))
    shape = Node("name", test.value).shape if test.kind == "name" else test.shape  # whether read or stored
    return Fact(shape, is_true, _reads(test))


def _reads(node: Node) -> frozenset[str]:
    parts = node.find("name", "attribute")
    return frozenset(p.dotted for p in parts if p is node or (p.parent or EMPTY).kind != "attribute") - {""}


def _overlap(some: frozenset[str], others: frozenset[str]) -> bool:
    return any(f"{a}.".startswith(f"{b}.") or b.startswith(f"{a}.") for a in some for b in others)


def _is_about_receiver(fact: Fact) -> bool:
    return bool(fact.reads) and all(name.startswith(_RECEIVERS) for name in fact.reads)


def is_tested(call: Node) -> bool:
    """Whether the value of a call may steer what happens next."""
    parent = call.parent or EMPTY
    return is_tested(parent) if parent.kind == "await" else parent.kind != "block"


def runs_once(module: Module, iterable: Node, facts: Facts) -> bool | None:
    """True if a loop over it has a turn, False if it may well have none, and None if that is unclear."""
    if facts.truth(iterable):
        return True
    node = module.follow(iterable)
    if node.callee.dotted in _KEEP_LENGTH and node.arguments:
        return runs_once(module, node.arguments[0], facts)
    if node.callee.last_name in ("items", "values", "keys") and not node.arguments:
        return runs_once(module, node.callee.source, facts)
    if node.kind in ("sequence", "dict"):
        return any(child.kind != "spread" for child in node)
    if node.callee.dotted == "range":
        limits = [module.follow(argument) for argument in node.arguments]
        if all(
            limit.kind == "constant" and isinstance(limit.value, int) and limit.value for limit in limits[-1:]
        ):
            return (len(limits) == 1 and limits[0].value > 0) or None
        return False if len(limits) == 1 and not limits[0].last_name.isupper() else None
    is_constrained = any(_overlap(fact.reads, _reads(iterable)) for fact in facts.known)
    return (
        None
        if node.is_string or node.last_name.isupper() or node.last_name == "split" or is_constrained
        else False
    )


def takes_all(case: Node) -> bool:
    captures = case.target.value == "MatchAs" and all(part.kind == "name" for part in case.target)
    return not case.test and (not case.target or captures)


def is_open_ended(module: Module, subject: Node) -> bool:
    """Whether it is a parameter with more values than any list of cases could name."""
    bindings = module.lookup(subject)
    if len(bindings) != 1 or bindings[0].node.kind != "param":
        return False
    annotation = bindings[0].node.annotation
    return not annotation or module.source_of(annotation) in (
        "str",
        "int",
        "string",
        "number",
        "object",
        "Any",
    )
