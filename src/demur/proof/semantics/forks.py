"""Runs two forms of some statements from one state, which they have to leave alike.

In a function that has the old form and the new form of another, all else is then run once, for both.
"""

from __future__ import annotations

import ast
from abc import abstractmethod
from collections.abc import Collection
from typing import NamedTuple

from demur.proof.logic import terms as t
from demur.proof.logic.terms import Term
from demur.proof.semantics import values as v
from demur.proof.semantics.interpreter import Break, Continue, Return
from demur.proof.semantics.loops import Induction, PathEnd, demand
from demur.proof.semantics.sameness import Sameness
from demur.proof.semantics.values import Raised, Unsupported, Value

Ending = Return | Break | Continue | Raised | None


class Fork(NamedTuple):
    """It must not stand in a `try`, which would see the variables that an exception leaves behind."""

    first: list[ast.stmt]
    second: list[ast.stmt]
    #: The variables that both forms have, and that may be read later.
    shared: Collection[str]
    #: Those that only the first form of the function has.
    own: Collection[str]

    def written(self) -> ast.If:
        """CPython runs the second form. To any other proof, it is outside the subset."""
        names = [ast.Constant(" ".join(sorted(each))) for each in (self.shared, self.own)]
        mark = ast.UnaryOp(ast.Not(), ast.Tuple([ast.Constant(...), *names], ast.Load()))
        return ast.If(mark, self.first or [ast.Pass()], self.second)


def fork_of(node: ast.If) -> Fork | None:
    match node.test:
        case ast.UnaryOp(ast.Not(), ast.Tuple([ast.Constant(x), ast.Constant(str(a)), ast.Constant(str(b))])):
            return Fork(node.body, node.orelse, a.split(), b.split()) if x is ... else None
    return None


class Forks(Induction):
    has_forks = False
    is_in_fork = False
    #: Only one of two forms may have run a loop, so they are alike only if it ends.
    loops_apart = False
    is_loose = False

    @abstractmethod
    def owe(self, goal: Term, what: str) -> None:
        """The path goes on as if the goal held, which has to be proved."""

    def _do_If(self, node: ast.If) -> None:
        if self.has_forks and len(self.calls) == 1 and (fork := fork_of(node)):
            self._fork(fork)
        else:
            super()._do_If(node)

    def _run(self, statements: list[ast.stmt]) -> Ending:
        passed, self.is_in_fork = self.passed, True
        try:
            self.block(statements)
        except (Return, Break, Continue, Raised) as ending:
            return ending
        finally:
            self.is_in_fork = False
            self.loops_apart |= self.passed != passed
        return None

    def _fork(self, fork: Fork) -> None:
        names, contents = self.frame.names, dict(self.watch())
        at_start = dict(names)
        first = self._run(fork.first)
        its_names, its_contents = dict(names), dict(self.watch())
        names.clear()
        names.update(at_start)
        for box, content in contents.items():
            box.content = content
        second = self._run(fork.second)
        if type(first) is not type(second) or getattr(first, "kind", 0) is not getattr(second, "kind", 0):
            self.owe(t.FALSE, "both forms end in the same way")
            raise PathEnd
        compared: list[tuple[Value, Value]] = [(its_contents[box], box.content) for box in contents]
        goes_on = not isinstance(second, Return | Raised)
        if isinstance(first, Return) and isinstance(second, Return):
            compared.append((first.value, second.value))
        for name in fork.shared if goes_on else ():
            compared.append(sides := (its_names.get(name, v.UNBOUND), names.get(name, v.UNBOUND)))
            for side in sides if sides[0] is not sides[1] else ():
                demand(side)
        same = Sameness(len(contents), its_contents, goes_on)
        self.owe(t.conjoin(*[same.of(*each) for each in compared]), "both forms leave all alike")
        self.is_loose |= same.is_loose
        for box, content in contents.items():
            if its_contents[box] is not content and box.content is content:
                box.content = content.as_kind(content.kind)  # an iterator may have noticed
        for name in (each for each in fork.own if goes_on and each in its_names):
            value = names[name] = its_names[name]
            if value is not at_start.get(name) and not _stands_alone(value, same):
                raise Unsupported(f"the variable `{name}`, which holds what both forms go on to use")
        if second:
            raise second


def _stands_alone(value: Value, same: Sameness) -> bool:
    """Whether it has no new box for which the second form's now stands, nor may lead to one unseen."""
    is_opaque = isinstance(value, v.Code) or (
        v.kind_of(value) == "object" and not isinstance(value, v.Either)
    )
    return not (is_opaque and same.pairs) and same.pairs.keys().isdisjoint(v.boxes_in(value))
