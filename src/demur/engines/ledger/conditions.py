"""Conditions in one spelling, so that `not a >= b`, `a < b` and `b > a` are the same atom.

The atoms are truthy(x), none(x), eq(x, y), lt(x, y), in(x, xs), isa(x, type) and unknown.
"""

from __future__ import annotations

from collections.abc import Callable

from demur.engines.ledger.terms import (
    FALSE,
    NONE,
    TRUE,
    Term,
    any_of,
    both,
    const,
    either,
    is_listed,
    negation,
    rows_of,
)
from demur.syntax.traits import Traits

MOST_ROWS = 24
_NEVER_NONE = ("dict", "seq", "stream", "text", "function", "object")


def truth(term: Term) -> Term:
    """The condition under which a value counts as true."""
    if term.truth is None:
        term.truth = _truth(term)
    return term.truth


def _truth(term: Term) -> Term:
    if term.is_condition:
        return term
    if term.op == "const":
        return TRUE if term.value else FALSE
    if term.op == "choice":
        return _for_each_option(term, _truth_of_option)
    if term.op in ("function", "object") or (term.op == "text" and any(p.is_text for p in term.parts)):
        return TRUE
    if term.op == "dict" and term.parts and term.meaning != "filled":
        return TRUE
    return Term("truthy", "", (term,))


def _truth_of_option(option: Term) -> Term:
    """An atom for each row of a table would double the size of a diagram with each row."""
    is_row = is_listed(option) and all(part.op == "const" for part in option.parts)
    return TRUE if is_row else truth(option)


def _for_each_option(term: Term, test: Callable[[Term], Term]) -> Term:
    condition, chosen, other = term.parts
    if_so, if_not = test(chosen), test(other)
    if if_so.key == if_not.key:
        return if_so
    return either(both(condition, if_so), both(negation(condition), if_not))


def _is_partly_known(term: Term) -> bool:
    return term.op == "choice" and any(option.op in ("const", *_NEVER_NONE) for option in term.alternatives())


def _is_table_entry(term: Term) -> bool:
    return term.op == "choice" and all(o.is_number or o.key == NONE.key for o in term.alternatives())


def is_none(term: Term) -> Term:
    if term.op == "const":
        return const(term.value is None)
    if term.op in _NEVER_NONE or term.is_condition:
        return FALSE
    return _for_each_option(term, is_none) if term.op == "choice" else Term("none", "", (term,))


class Comparisons:
    """Python and TypeScript disagree on whether an empty list is true."""

    def __init__(self, traits: Traits) -> None:
        self._traits = traits

    def compare(self, operator: str, left: Term, right: Term) -> Term:
        match operator:
            case "==" | "is":
                return self.equal(left, right)
            case "!=" | "is not":
                return negation(self.equal(left, right))
            case "<" | ">":
                return self._less(left, right) if operator == "<" else self._less(right, left)
            case ">=" | "<=":
                return negation(self._less(left, right) if operator == ">=" else self._less(right, left))
            case "in" | "not in":
                return self.member(left, right) if operator == "in" else negation(self.member(left, right))
        return instance(left, right)

    def equal(self, left: Term, right: Term) -> Term:
        if left.op == right.op == "const":
            return const(left.value == right.value)
        if _rank(left) > _rank(right):
            left, right = right, left
        if right.op == "const" and (special := self._equal_to_constant(left, right)):
            return special
        if left.op == "choice" and all(_rank(option)[0] for option in (right, *left.alternatives())):
            return _for_each_option(left, lambda option: self.equal(option, right))
        if _rank(left)[0] == _rank(right)[0] == 1 and left.parts and right.parts:
            return const(left.key == right.key)  # two members of an enum
        return Term("eq", "", (left, right))

    def _equal_to_constant(self, left: Term, right: Term) -> Term | None:
        value = right.value
        if value is None:
            return is_none(left)
        if is_listed(left):
            return FALSE
        if _is_partly_known(left):
            return _for_each_option(left, lambda option: self.equal(option, right))
        if isinstance(value, bool) and left.is_condition:
            return left if value else negation(left)
        if left.op == "op" and left.value == "typeof":
            return is_none(left.parts[0]) if value == "undefined" else Term("isa", "", (left.parts[0], right))
        if value == 0 and left.op == "op" and left.value == "len":
            return negation(self.filled(left))
        if value == 0 and left.op == "op" and left.value == "%":
            return negation(truth(left))
        if value == -1 and (found := _search(left)):
            return negation(self.member(*found))
        return None

    def filled(self, length: Term) -> Term:
        return truth(length.parts[0] if self._traits.empty_is_false else length)

    def _less(self, left: Term, right: Term) -> Term:
        if left.is_number and right.is_number:
            return const(left.value < right.value)
        if _is_table_entry(right):
            return _for_each_option(right, lambda limit: self._less(left, limit))
        if _is_table_entry(left):
            return _for_each_option(left, lambda limit: self._less(limit, right))
        if NONE.key in (left.key, right.key):
            return FALSE  # the table has no such row
        if left.op == "const" and type(left.value) is int:
            return negation(self._less(right, const(left.value + 1)))
        if right.is_number and right.value in (0, 1) and left.op == "op" and left.value == "len":
            return negation(self.filled(left)) if right.value else FALSE
        if right.is_number and right.value == 0 and (found := _search(left)):
            return negation(self.member(*found))
        return Term("lt", "", (left, right))

    def member(self, element: Term, container: Term) -> Term:
        content = container.literal
        options = content.parts if is_listed(content) else [key for key, _ in rows_of(content)]
        if 0 < len(options) <= MOST_ROWS:
            return any_of(self.equal(element, option) for option in options)
        if container.op == "call" and container.value == "keys" and len(container.parts) == 1:
            container = container.parts[0]
        return Term("in", "", (element, container))


def instance(value: Term, kind: Term) -> Term:
    content = kind.literal
    if is_listed(content) or (content.op == "op" and content.value == "|"):
        return any_of(instance(value, option) for option in content.parts)
    return Term("isa", "", (value, kind))


def is_fixed(term: Term) -> bool:
    """A constant, or what reads as one: `LIMIT`, `Status.Open`."""
    if term.op == "attr":
        return term.value[:1].isupper() or (term.parts[0].op == "var" and term.parts[0].value[:1].isupper())
    return term.op == "const" or (term.op == "var" and term.value.lstrip("_")[:1].isupper())


def _rank(term: Term) -> tuple[int, str]:
    return (2 if term.op == "const" else int(is_fixed(term))), term.name


def _search(term: Term) -> tuple[Term, Term] | None:
    """The element and the container of `xs.indexOf(x)`."""
    is_search = term.op == "call" and term.value in ("indexOf", "find") and len(term.parts) == 2
    return (term.parts[1], term.parts[0]) if is_search else None
