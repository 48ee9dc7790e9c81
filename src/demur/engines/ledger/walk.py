"""The state of a walk through one function: its variables, the path so far, and the facts met."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from demur.engines.ledger.conditions import Comparisons
from demur.engines.ledger.facts import Fact, Kind, Scope, Trace
from demur.engines.ledger.terms import (
    ABSENT,
    FALSE,
    SELF,
    TRUE,
    Term,
    atoms_of,
    both,
    choice,
    either,
    negation,
)
from demur.engines.ledger.units import Side, Unit
from demur.model.project import Symbol
from demur.syntax.module import Module
from demur.syntax.node import Node

#: A variable is known by the identity of its list of bindings.
Variable = int


@dataclass
class Frame:
    """One running function."""

    module: Module
    node: Node
    receiver: Term = SELF
    #: The condition under which it was called.
    outer: Term = TRUE
    returns: list[tuple[Term, Term]] = field(default_factory=list)
    yields: list[Term] = field(default_factory=list)
    #: The paths that left the innermost loop or `switch` early.
    breaks: list[Term] = field(default_factory=list)
    continues: list[Term] = field(default_factory=list)
    raises: bool = False
    #: What it returns goes to code that is not followed.
    is_outermost: bool = False
    #: For a context manager: walks the body of the `with` when it yields.
    resume: Callable[[Term], None] | None = None


@dataclass(eq=False)
class Closure:
    """A function as a value."""

    module: Module
    node: Node
    receiver: Term
    #: Its decorators have been dealt with.
    bare: bool = False
    walked: bool = False
    #: A wrapper passes `self` on as the first argument.
    takes_receiver: bool = False
    #: The arguments that `partial` or `bind` gave it.
    bound: Sequence[Term] = ()


class Shallow(frozenset[str]):
    """As the names to follow: do not enter long functions, not even those that only this side has."""


class Branch(NamedTuple):
    entered: Term
    left: Term
    changes: dict[Variable, Term]
    value: Term


class Walk(ABC):
    def __init__(self, side: Side, unit: Unit | None, module: Module, follow: Collection[str]) -> None:
        """`follow` names the functions to enter, besides those that only this side has."""
        self.side, self.follow = side, follow
        self.trace = Trace(unit)
        self.frame = Frame(module, module.root)
        #: The class of `self`, where that inherits the traced method.
        self.receiver_class: Symbol | None = None
        self.active: list[Node] = []
        self.scope = Scope()
        #: Since the running function began.
        self.path = TRUE
        self.values: dict[Variable, Term] = {}
        self.constants: dict[Node, Term] = {}
        self.closures: list[tuple[Term, Term, Scope]] = []
        self._journal: list[tuple[Variable, Term | None]] = []
        self._unknowns = 0
        self._tested: dict[int, Fact] = {}
        self._seen_atoms: set[int] = set()
        #: The place in the trace of the last point at which other code may have run.
        self.last_pause = -1
        self._last_change: dict[str, int] = {}

    @abstractmethod
    def value(self, node: Node) -> Term: ...

    @abstractmethod
    def run(self, statements: Sequence[Node]) -> None: ...

    @abstractmethod
    def call(self, node: Node) -> Term: ...

    @abstractmethod
    def invoke(self, function: Term, arguments: Sequence[Term], at: Node) -> Term: ...

    @abstractmethod
    def release(self, term: Term, receiver: Fact | None) -> None:
        """Walk the functions in a value that goes to code that is not followed."""

    @property
    def module(self) -> Module:
        return self.frame.module

    @property
    def python(self) -> bool:
        return self.frame.module.language == "python"

    @property
    def comparisons(self) -> Comparisons:
        return Comparisons(self.module.traits)

    def emit(self, kind: Kind, name: str, term: Term, node: Node, *, incidental: bool = False) -> Fact:
        path, facts = both(self.frame.outer, self.path), self.trace.facts
        fact = Fact(kind, name, term, node, self.module, path, self.scope, len(facts), incidental=incidental)
        if path is not FALSE:
            facts.append(fact)
        return fact

    def changed(self, name: str) -> None:
        self._last_change[name] = len(self.trace.facts)

    def tested(self, condition: Term, node: Node, *, incidental: bool = False) -> Term:
        """Record the atoms that a piece of code tests."""
        atom = condition.parts[0] if condition.op == "not" else condition
        atoms = atoms_of(atom)
        if len(atoms) == 1 and atoms[0] is atom and atom.op != "unknown":
            fresh = self._retested(atom, node)
            self._seen_atoms.add(fresh.key)
            self._tested[atom.key] = self.emit("test", atom.op, fresh, node, incidental=incidental)
            return fresh if atom is condition else negation(fresh)
        for atom in atoms:
            if atom.key not in self._seen_atoms and atom.op != "unknown":
                self._seen_atoms.add(atom.key)
                self.emit("test", atom.op, atom, node, incidental=incidental)
        return condition

    def _retested(self, atom: Term, node: Node) -> Term:
        """A test that repeats an earlier one is another atom if the answer may have changed since."""
        earlier = self._tested.get(atom.key)
        if earlier is None:
            return atom
        reads_state = any(
            part.kind in ("attribute", "call", "subscript") or (part.kind == "name" and self.is_shared(part))
            for part in node.walk()
        )
        since = max(self.last_pause, *(self._last_change.get(part.name, -1) for part in atom.parts))
        if not reads_state or since <= earlier.order:
            return earlier.term
        if all(known.key != earlier.term.key for known in atoms_of(both(self.frame.outer, self.path))):
            return earlier.term
        return Term(atom.op, earlier.term.value + "again", atom.parts)

    def is_shared(self, name: Node) -> bool:
        """A variable that another function assigns to."""
        bindings = self.module.lookup(name)
        return len(bindings) > 1 and len({b.node.enclosing("function") for b in bindings}) > 1

    def unknown(self) -> Term:
        """A condition that the code does not spell out, such as whether a call raises."""
        self._unknowns += 1
        return Term("unknown", (id(self.side), self._unknowns))

    def store(self, variable: Variable, term: Term) -> None:
        self._journal.append((variable, self.values.get(variable)))
        self.values[variable] = term

    def branch(self, condition: Term, walk: Callable[[], Term | None]) -> Branch:
        """Walk code that runs only under a condition, then undo what it did to variables and the path."""
        before, mark = self.path, len(self._journal)
        self.path = entered = both(before, condition)
        value = (walk() if entered is not FALSE else None) or ABSENT
        changes = {variable: self.values[variable] for variable, _ in self._journal[mark:]}
        while len(self._journal) > mark:
            variable, previous = self._journal.pop()
            if previous is None:
                del self.values[variable]
            else:
                self.values[variable] = previous
        left, self.path = self.path, before
        return Branch(entered, left, changes, value)

    def fork(
        self, condition: Term, if_so: Callable[[], Term | None], if_not: Callable[[], Term | None]
    ) -> Term:
        first, second = self.branch(condition, if_so), self.branch(negation(condition), if_not)
        if first.left is not first.entered or second.left is not second.entered:
            self.path = either(first.left, second.left)
        decided = FALSE if first.left is FALSE else TRUE if second.left is FALSE else condition
        self.merge(decided, first.changes, second.changes)
        return choice(decided, first.value, second.value)

    def merge(self, condition: Term, first: dict[Variable, Term], second: dict[Variable, Term]) -> None:
        for variable in first | second:
            known = self.values.get(variable) or first.get(variable) or second[variable]
            self.store(variable, choice(condition, first.get(variable, known), second.get(variable, known)))

    @contextmanager
    def within(self, **changes: Any) -> Iterator[None]:
        before = self.scope
        self.scope = before._replace(**changes)
        try:
            yield
        finally:
            self.scope = before
