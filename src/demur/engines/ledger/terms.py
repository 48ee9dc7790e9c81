"""What an expression stands for, once variables are replaced by what they hold.

| op | value | parts |
| --- | --- | --- |
| const | the constant | |
| var | a parameter of the traced function, or a name from outside it | |
| attr | the attribute | the owner |
| item | | the container, the key |
| call | the callee's last name | the receiver or `ABSENT`, then the arguments |
| keyword, spread | the name of an argument or of a dict's key | the value |
| dict, seq, text | | keywords and spreads; elements; pieces of a string |
| choice | | a condition, the value if it holds, the value if not |
| each | | what is iterated over |
| stream | | the elements of a collection that the code builds itself |
| varying | | the values that a variable has had, in a loop or a closure |
| function, object, op | | code as a value; an instance of a followed class; anything else |

Conditions are terms too: `TRUE`, `FALSE`, and, or, not, and the atoms that `conditions.py` makes.
"""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from demur.model.counterparts import plain
from demur.model.library_effects import Effect

ATOMS = frozenset({"truthy", "none", "eq", "lt", "in", "isa", "unknown"})
CONNECTIVES = frozenset({"and", "or", "not"})
_NAMED = frozenset({"var", "attr", "call", "keyword"})
_MOST_WORDS = 80


class Callee(NamedTuple):
    """What the model knows of a called function."""

    name: str = ""
    effect: Effect = "unknown"
    #: It is the project's own or a listed library function, so no namesake of it is meant.
    is_resolved: bool = False


_UNRESOLVED = Callee()


class Term:
    __slots__ = ("_words", "key", "label", "meaning", "op", "parts", "promises", "size", "truth", "value")

    def __init__(self, op: str, value: Any = "", parts: Sequence[Term] = ()) -> None:
        self.op, self.value, self.parts = op, value, parts
        #: Equal for terms that mean the same.
        self.key: int
        #: How many values a choice is between.
        self.size: int = 1
        if op == "choice":
            self.key = (parts[1].key + parts[2].key) % 2**61  # whatever the order of the tests
            self.size = parts[1].size + parts[2].size
        else:
            spelt = plain(value) if op in _NAMED else repr(value) if op == "const" else value
            self.key = hash((op, spelt, *[part.key for part in parts]))
        #: The variable that last held it.
        self.label = ""
        #: A named table's content, a function's code, an object's fields or a call's `Callee`.
        self.meaning: Any = None
        #: The calls that awaiting this value waits for.
        self.promises: tuple[Any, ...] = ()
        self.truth: Term | None = None
        self._words: frozenset[str] | None = None

    def __repr__(self) -> str:
        return f"{self.op}:{self.value}" + (f"({', '.join(map(repr, self.parts))})" if self.parts else "")

    @property
    def name(self) -> str:
        """What it is called, whatever it was reached through."""
        if self.op in _NAMED:
            return plain(self.value)
        if self.op == "const":
            return repr(self.value)
        if self.op == "item":
            key = self.parts[1]
            return plain(key.value) if key.is_text else self.parts[0].name + "[]"
        if self.op == "each":
            return self.parts[0].name + "[]"
        if self.op == "op" and self.value == "len":
            return "len " + self.parts[0].name
        return plain(self.label) or self.op

    @property
    def callee(self) -> Callee:
        return self.meaning if self.op == "call" and self.meaning else _UNRESOLVED

    @property
    def is_text(self) -> bool:
        return self.op == "const" and isinstance(self.value, str)

    @property
    def is_number(self) -> bool:
        return self.op == "const" and type(self.value) in (int, float)

    @property
    def is_condition(self) -> bool:
        return self.op in ATOMS or self.op in CONNECTIVES

    @property
    def is_built(self) -> bool:
        """A collection that the traced code made, so changing it is no effect."""
        if self.op in ("choice", "varying"):
            return self.size < 20 and all(part.is_built for part in self.parts[self.op == "choice" :])
        return self.op in ("dict", "seq", "stream")

    @property
    def literal(self) -> Term:
        """The content of a named table, or else the term itself."""
        return self.meaning if self.op in ("var", "attr") and self.meaning else self

    @property
    def words(self) -> frozenset[str]:
        """The names and constants that it is made from."""
        pending = [self]  # no recursion: a long function builds one term of thousands of levels
        while self._words is None:
            term = pending[-1]
            parts = term.parts[1:] if term.op == "choice" else term.parts
            if unknown := [part for part in parts if part._words is None]:
                pending += unknown
                continue
            own = {term.name} if term.op in _NAMED or term.op == "const" else set()
            words = own.union(*[part.words for part in parts])
            if len(words) > _MOST_WORDS and term.op not in ("dict", "seq"):
                words = own | {part.name for part in parts}
            pending.pop()._words = frozenset(words - {"self", ""})
        return self._words

    def labelled(self, label: str) -> Term:
        if self.label == label or self.op == "const" or self.is_condition:
            return self
        twin = copy.copy(self)
        twin.label = label
        return twin

    def promising(self, promises: tuple[Any, ...]) -> Term:
        twin = copy.copy(self)
        twin.promises = promises
        return twin

    def entry(self, name: str) -> Term | None:
        """A dict's value under a key, or a call's under a keyword."""
        return next((p.parts[0] for p in reversed(self.parts) if p.op == "keyword" and p.value == name), None)

    def alternatives(self) -> Iterator[Term]:
        if self.op == "choice":
            yield from self.parts[1].alternatives()
            yield from self.parts[2].alternatives()
        else:
            yield self


TRUE, FALSE, NONE = Term("const", True), Term("const", False), Term("const", None)
ABSENT, SELF = Term("op", "absent"), Term("var", "self")
MOST_ALTERNATIVES = 32


def const(value: Any) -> Term:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return TRUE if value is True else FALSE if value is False else Term("const", value)


def keyword(name: str, value: Term) -> Term:
    return Term("keyword", name, (value,))


def negation(condition: Term) -> Term:
    if condition.op == "const":
        return FALSE if condition.value else TRUE
    return condition.parts[0] if condition.op == "not" else Term("not", "", (condition,))


def both(first: Term, second: Term) -> Term:
    if first is FALSE or second is FALSE:
        return FALSE
    return second if first is TRUE else first if second is TRUE else Term("and", "", (first, second))


def either(first: Term, second: Term) -> Term:
    if first is TRUE or second is TRUE:
        return TRUE
    return second if first is FALSE else first if second is FALSE else Term("or", "", (first, second))


def any_of(conditions: Iterable[Term]) -> Term:
    result = FALSE
    for condition in conditions:
        result = either(result, condition)
    return result


def atoms_of(condition: Term) -> list[Term]:
    found, seen, stack = [], set(), [condition]
    while stack:
        term = stack.pop()
        if term.key not in seen:
            seen.add(term.key)
            if term.op in CONNECTIVES:
                stack += reversed(term.parts)
            elif term.op in ATOMS:
                found.append(term)
    return found


def choice(condition: Term, chosen: Term, other: Term) -> Term:
    if condition is FALSE:
        return other
    if condition is TRUE or chosen is other:
        return chosen
    if chosen.op == other.op == "dict" and chosen.meaning == other.meaning == "filled":
        return Term("dict", "", list({part.key: part for part in (*other.parts, *chosen.parts)}.values()))
    if chosen.size + other.size > MOST_ALTERNATIVES:
        made = Term("varying", "", (chosen, other))
        made.size = MOST_ALTERNATIVES
    else:
        made = Term("choice", "", (condition, chosen, other))
    made.label = chosen.label or other.label
    made.promises = (*chosen.promises, *other.promises)[:MOST_ALTERNATIVES]
    return made


def attribute(owner: Term, name: str) -> Term:
    content = owner.literal
    is_record = content.op == "dict" or (content.op == "call" and content.value[:1].isupper())
    if is_record and (value := content.entry(name)):
        return value
    if owner.op == "object" and name in owner.meaning:
        field: Term = owner.meaning[name]
        return field
    if owner.op == "choice" and any(option.op == "dict" for option in owner.alternatives()):
        condition, chosen, other = owner.parts
        chosen, other = (o if o.key == NONE.key else attribute(o, name) for o in (chosen, other))
        return choice(condition, chosen, other)
    return Term("op", "len", (owner,)) if name in ("length", "size") else Term("attr", name, (owner,))


def item(container: Term, key: Term) -> Term:
    content = container.literal
    if key.is_text and content.op == "dict" and (value := content.entry(key.value)):
        return value
    if key.op == "const" and type(key.value) is int:
        if is_listed(content) and 0 <= key.value < len(content.parts):
            return content.parts[key.value]
        if content.op == "choice" and any(option.op == "seq" for option in content.alternatives()):
            condition, chosen, other = content.parts
            chosen, other = (o if o.key == NONE.key else item(o, key) for o in (chosen, other))
            return choice(condition, chosen, other)
    if key.key == position(container).key:
        return Term("each", "", (container,))
    return Term("item", "", (container, key))


def position(sequence: Term) -> Term:
    """Return the term for each index of a sequence."""
    return Term("each", "", (Term("op", "len", (sequence,)),))


def holds(term: Term, op: str, depth: int = 3) -> bool:
    """Whether a value is of this kind, or is made directly from one that is."""
    return term.op == op or (depth > 0 and any(holds(part, op, depth - 1) for part in term.parts))


def is_listed(term: Term) -> bool:
    """A sequence with each of its elements written out."""
    return term.op == "seq" and bool(term.parts) and all(part.op != "spread" for part in term.parts)


def rows_of(table: Term) -> list[tuple[Term, Term]]:
    """The keys and values of a dict that is written out in full, or else nothing."""
    content = table.literal
    if content.op != "dict" or content.meaning == "filled" or any(p.op == "spread" for p in content.parts):
        return []
    return [
        (const(part.value), part.parts[0]) if part.op == "keyword" else (part.parts[0], part.parts[1])
        for part in content.parts
    ]


def row(key: Term, value: Term) -> Term:
    return keyword(key.value, value) if key.is_text else Term("op", "row", (key, value))


def text(pieces: Iterable[Term]) -> Term:
    """One string, however it was put together."""
    joined: list[Term] = []
    for piece in (part for whole in pieces for part in (whole.parts if whole.op == "text" else [whole])):
        if piece.is_text and joined and joined[-1].is_text:
            joined[-1] = const(joined[-1].value + piece.value)
        elif not piece.is_text or piece.value:
            joined.append(piece)
    if all(piece.is_text for piece in joined):
        return joined[0] if joined else const("")
    return Term("text", "", joined[:_MOST_WORDS])
