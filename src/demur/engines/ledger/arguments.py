"""Calls, writes and results that survive with less in them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from demur.engines.ledger import idioms
from demur.engines.ledger.conditions import is_fixed
from demur.engines.ledger.facts import Fact
from demur.engines.ledger.losses import Loss, Place, quote
from demur.engines.ledger.matching import Matching
from demur.engines.ledger.terms import Term, const, is_listed
from demur.engines.ledger.units import Side, Unit
from demur.engines.tests.quoting import contrasted
from demur.model import bodies
from demur.model.counterparts import plain
from demur.model.project import Symbol
from demur.model.prose import is_prose_in
from demur.syntax.node import Node

_USUAL_DEFAULTS = (None, "", "r", "rt", "utf-8", "utf8", "strict", 0, 10, -1)
_DEEPEST = 5


class Difference(NamedTuple):
    old: Term
    #: None where nothing stands in its place.
    new: Term | None
    #: How to name it: "the argument `timeout`".
    what: str = ""


def lost_arguments(matching: Matching) -> Iterator[Loss]:
    seen: set[tuple[int, int | None]] = set()
    for old, news in matching.successors.items():
        if old.incidental or old.kind in ("catch", "enter", "put", "raise") or old.name == "all":
            continue
        if any(new.term.key == old.term.key for new in news) or (
            old.callee in matching.before.unpaired and not news[0].callee
        ):
            continue
        found = [list(_Comparison(matching, old, new).differences()) for new in news]
        if (
            old.callee in matching.before.unpaired
        ):  # what the callee does with its arguments is compared there
            found = [[d for d in differences if not d.new and d.old.op == "dict"] for differences in found]
        for difference in found[0] if all(found) else ():
            identity = (difference.old.key, difference.new.key if difference.new else None)
            if identity not in seen or difference.what.startswith("the argument"):
                seen.add(identity)
                yield _loss(old, news[0], difference)
    yield from _unused_parameters(matching)


def _loss(old: Fact, new: Fact, difference: Difference) -> Loss:
    place, before = Place(new.module, new.node), _spelling(difference.old, old)
    names = tuple(re.findall(r"`'?([^`]+?)'?`", f"{difference.what} {before}"))
    if difference.new is None:
        message = f"The new code lacks {difference.what or before} of {quote(old)}."
        return Loss("argument", old, message, place, names=names)
    if difference.what:
        return Loss("call", old, f"{quote(old)} now gets its value without {difference.what}.", place)
    after = _spelling(difference.new, new)
    if difference.old.op == difference.new.op == "const":
        texts = (old.module.traits.literal(term.value) for term in (difference.old, difference.new))
        before, after = (f"`{text}`" for text in contrasted(*texts))
    message = f"Where {quote(old)} had {before}, the new code has {after}."
    return Loss("boundary" if old.kind == "test" else "value", old, message, place, names=names)


def _spelling(term: Term, fact: Fact, noun: str = "") -> str:
    if term.op == "const":
        return f"{noun}`{fact.module.traits.literal(term.value)[:60]}`"
    has_a_name = term.label or term.op in ("var", "attr", "call")
    return f"{noun}`{term.label or term.value}`" if has_a_name else "a value"


class _Comparison:
    """Of one old fact with one new. A call inside either is a fact of its own, so it is not entered."""

    def __init__(self, matching: Matching, old: Fact, new: Fact) -> None:
        self.matching, self.old, self.new = matching, old, new

    def differences(self) -> Iterator[Difference]:
        old, new = self.old.term, self.new.term
        is_merged = len({fact.term.key for fact in self.matching.origins[self.new]}) > 1
        if self.old.kind == "call":
            found = self._call(old, new) if old.name == new.name else iter(())
        elif self.old.kind in ("write", "test"):
            found = self._pairwise(old.parts, new.parts, 1)
        else:
            found = self._between(old, new, 0) if old.op != "const" or self.old.kind == "define" else iter(())
        for difference in found:
            if not (is_merged and difference.old.name in self.new.term.words | self.matching.new.words):
                yield difference

    def _pairwise(self, olds: Sequence[Term], news: Sequence[Term], depth: int) -> Iterator[Difference]:
        for old, new in zip(olds, news, strict=False):
            yield from self._between(old, new, depth)

    def _between(self, old: Term, new: Term, depth: int) -> Iterator[Difference]:
        if old.key == new.key or depth > _DEEPEST:
            return
        if self.old.kind == "write" and new.op in ("var", "attr") and _is_copy_of(old, new):
            yield Difference(old, new, "a copy")
        elif old.op == "call" and any(part.key == new.key for part in old.parts[:2]) and new.op != "const":
            is_elsewhere = old.name in (f.name for f in self.matching.surplus) or (
                old.name == "sorted" and "sort" in self.matching.new.words
            )
            if old.name in idioms.TRANSFORMS and idioms.is_routine(old) and not is_elsewhere:
                yield Difference(old, new, f"`{old.value}`")
        elif "call" in (old.op, new.op) and (key := _key_of(old)) and (other := _key_of(new)):
            yield from self._between(key, other, depth) if key.name not in self.matching.new.words else ()
        elif old.op == new.op == "attr" and old.name == new.name and old.parts[0].op in ("item", "attr"):
            yield from self._between(old.parts[0], new.parts[0], depth + 1)
        elif old.op == "attr" and new.op in ("attr", "item") and self._is_another_field(old, new):
            yield Difference(old, new if new.op == "attr" else new.parts[1])
        elif old.op == new.op == "dict":
            yield from self._entries(old.parts, new, depth, "the key")
        elif old.op == new.op == "seq" and is_listed(old) and is_listed(new):
            yield from self._elements(old, new, depth)
        elif (
            old.op == new.op
            and old.op in ("item", "text", "op", "keyword", "stream")
            and old.value == new.value
        ):
            is_prose = old.op == "text" and any(
                p.is_text and is_prose_in(self.old.module, p.value) for p in old.parts
            )
            if (
                len(old.parts) == len(new.parts)
                and not is_prose
                and old.value not in ("+", "*", "markup", "format")
            ):
                yield from self._pairwise(old.parts, new.parts, depth + 1)
        elif old.op == new.op == "choice":
            yield from self._alternatives(old, new, depth)
        elif self._is_substituted(old, new):
            yield Difference(old, new)

    def _alternatives(self, old: Term, new: Term, depth: int) -> Iterator[Difference]:
        before, after = ({option.key: option for option in term.alternatives()} for term in (old, new))
        olds = [option for key, option in before.items() if key not in after]
        news = [option for key, option in after.items() if key not in before]
        if len(olds) == len(news) == 1:
            yield from self._between(olds[0], news[0], depth + 1)

    def _is_substituted(self, old: Term, new: Term) -> bool:
        if old.op == new.op == "const":
            if old.is_text and new.is_text:
                return self._is_another_key(old.value, new.value)
            return type(old.value) is type(new.value)
        if old.op == new.op == "attr":
            same_enum = is_fixed(old) and is_fixed(new) and old.parts[0].key == new.parts[0].key
            return same_enum and self._survives(old.value) and self._existed(new.value)
        if old.op != "var":
            return False
        parameters = self.matching.old.parameters & self.matching.new.parameters
        if old.name in parameters:
            is_other = new.op == "var" and new.name in parameters
            return is_other or (new.op == "const" and old.name not in self.matching.new.words)
        return new.op == "var" and self.old.discarded and self._is_another_definition(old, new)

    def _is_another_key(self, old: str, new: str) -> bool:
        if " " in old.strip():
            return not is_prose_in(self.old.module, old) and old.lower().split() != new.lower().split()
        before, after = self.matching.before.named, self.matching.after.named
        is_renamed = old in before and new in after and new not in before
        return not is_renamed and old.lower().replace("-", "") not in ("utf8", "ascii", "latin1")

    def _survives(self, name: str) -> bool:
        return bool(self.matching.after.project.paths_mentioning([name]))

    def _existed(self, name: str) -> bool:
        return bool(self.matching.before.project.paths_mentioning([name]))

    def _is_another_definition(self, old: Term, new: Term) -> bool:
        """What was registered still exists, and something else is registered in its place."""
        before, after = (
            _symbol(self.matching.before, self.old, old),
            _symbol(self.matching.after, self.new, new),
        )
        if not before or not after or before[:2] == after[:2] or old.name in self.matching.new.words:
            return False
        survivor = (
            self.matching.after.project.member(Symbol(before.path), before.name) if before.name else None
        )
        return survivor is not None and survivor[:2] == before[:2]

    def _elements(self, old: Term, new: Term, depth: int) -> Iterator[Difference]:
        if len(old.parts) == len(new.parts):
            if {part.key for part in old.parts} != {part.key for part in new.parts}:
                yield from self._pairwise(old.parts, new.parts, depth + 1)
        elif len(old.parts) > len(new.parts) and self.old.kind != "return":
            gone = [part for part in old.parts if not self._is_anywhere(part)]
            had, has = (sum(not p.is_text or p.value != "" for p in term.parts) for term in (old, new))
            if len(gone) <= had - has:  # else a spacer went, and an element was edited
                yield from (
                    Difference(part, None, _spelling(part, self.old, "the element ")) for part in gone[:3]
                )

    def _is_anywhere(self, term: Term) -> bool:
        return (
            term.op == "function" or term.name in self.matching.new.words or term.words <= self.new.term.words
        )

    def _entries(self, olds: Sequence[Term], new: Term, depth: int, noun: str) -> Iterator[Difference]:
        entries = {part.name: part.parts[0] for part in new.parts if part.op == "keyword"}
        known = {part.name for part in olds if part.op == "keyword"}
        old_spreads = [part for part in olds if part.op == "spread"]
        new_spreads = [part for part in new.parts if part.op == "spread"]
        renamed = [value for name, value in entries.items() if name not in known]
        for entry in olds:
            if (
                entry.op == "spread"
                and not new_spreads
                and not renamed
                and entry.parts[0].name not in new.words
            ):
                yield Difference(entry.parts[0], None, f"the spread of {_spelling(entry.parts[0], self.old)}")
            if entry.op != "keyword" or entry.name == "stacklevel":  # that one follows the code's depth
                continue
            value = entry.parts[0]
            if entry.name in entries:
                yield from self._between(value, entries[entry.name], depth + 1)
            elif computed := self._computed_key(new, entry, known):
                yield Difference(const(entry.value), const(computed))
            elif len(new_spreads) <= len(old_spreads) and not (value.op == "const" and value.value is None):
                moved = any(
                    other.key == value.key or other.name == value.name or value.name in other.words
                    for other in renamed
                )
                if not moved and entry.name not in new.words and not self._is_set_later(entry.name):
                    yield Difference(value, None, f"{noun} `{entry.value}`")

    def _computed_key(self, new: Term, entry: Term, known: set[str]) -> str:
        """The key under which a helper now puts the same value, because it was told to."""
        home = self.new.home
        written = {node.value or node.index.value for node in home.find("pair", "keyword")}
        others = (p for p in new.parts if p.op == "keyword" and p.name not in known)
        found = (p.value for p in others if p.parts[0].key == entry.parts[0].key and p.value not in written)
        return next(found, "") if any(pair.index.kind == "name" for pair in home.find("pair")) else ""

    def _is_another_field(self, old: Term, new: Term) -> bool:
        """A helper is told which field to use, and is told another."""
        name = new.value if new.op == "attr" else new.parts[1].value if new.parts[1].is_text else ""
        is_told = any(repr(name) in call.term.words for call in self.new.scope.via)
        return is_told and old.parts[0].key == new.parts[0].key and old.name != plain(name)

    def _is_set_later(self, name: str) -> bool:
        return any(name in (f.name, f.term.name) or f.name == "set" + name for f in self.matching.surplus)

    def _call(self, old: Term, new: Term) -> Iterator[Difference]:
        olds, news = old.parts[1:], new.parts[1:]
        if self._bypasses_its_handle(old.parts[0], new.parts[0]):
            yield Difference(old.parts[0], new.parts[0])
        elif old.parts[0].op in ("item", "attr", "text"):
            yield from self._between(old.parts[0], new.parts[0], 1)
        if idioms.is_routine(old):
            if not olds or (old.parts[0].name, olds[0].op) != (new.parts[0].name, news[0].op if news else ""):
                return
            if old.name not in idioms.EXACT:
                return
        yield from self._between(old.parts[0], new.parts[0], _DEEPEST) if old.parts[0].op == "call" else ()
        positional = [
            [part for part in parts if part.op not in ("keyword", "spread")] for parts in (olds, news)
        ]
        if (
            len(positional[0]) == len(positional[1])
            and _keywords(olds) <= _keywords(news)
            and _spreads(olds) <= _spreads(news)
        ):
            pairs = list(self._pairwise(positional[0], positional[1], 1))
            pairs += self._entries(olds, new, 0, "the argument")
            if not pairs or self._signatures() is None:
                yield from pairs
                return
        if signatures := self._signatures():
            yield from self._by_parameter(*signatures)
            return
        gained = len(positional[1]) - len(positional[0])
        if gained < len(_keywords(olds) - _keywords(news)) or gained <= 0:
            found = self._entries(olds, new, 0, "the argument")
            yield from (
                d
                for d in found
                if d.new or not (_is_usual_default(d.old) or d.old.key in [p.key for p in news])
            )
        room = len(olds) - len(news)
        gone = [p for p in positional[0] if not _is_usual_default(p) and not _is_carried(p, new)]
        if 0 < len(gone) <= room and not _spreads(news):
            yield from (Difference(part, None, f"the argument {_spelling(part, self.old)}") for part in gone)

    def _bypasses_its_handle(self, old: Term, new: Term) -> bool:
        """It went through what a transaction gave, and now goes to what the transaction was opened on."""
        before, after = (
            [lock for lock in fact.scope.held if lock.locks and lock.term.op == "call"]
            for fact in (self.old, self.new)
        )
        was_handle = any(old.key == lock.term.key or old.value == "given 0" for lock in before)
        return was_handle and any(lock.term.parts[0].key == new.key for lock in after)

    def _signatures(self) -> tuple[Unit, Unit] | None:
        old, new = (
            [fact.callee] if fact.callee else side.callees(fact.module, fact.node.callee)
            for side, fact in ((self.matching.before, self.old), (self.matching.after, self.new))
        )
        return (old[0], new[0]) if len(old) == len(new) == 1 else None

    def _by_parameter(self, before: Unit, after: Unit) -> Iterator[Difference]:
        """The callee is known on both sides, so an argument may have become its default or left it."""
        given, passed = _bound(before, self.old.arguments), _bound(after, self.new.arguments)
        parameters = {param.value: param for param in after.parameters}
        old_names = {param.value for param in before.parameters}
        unfilled = [name for name in parameters if name not in passed and name not in old_names]
        takes_any = any("**" in param.flags for param in after.parameters)
        for name, value in given.items():
            if name in passed:
                yield from self._between(value, passed[name], 1)
            elif _spreads(self.new.arguments) or (value.op == "const" and value.value is None):
                continue
            elif name in parameters:
                if not _is_default(after, parameters[name], value):
                    yield Difference(value, None, f"the argument `{name}`")
            elif not _is_carried(value, self.new.term) and (
                (takes_any and name not in old_names) or (unfilled and value.op == "dict")
            ):
                yield Difference(value, None, f"the argument `{name}`")


def _key_of(term: Term) -> Term | None:
    """The string under which something is looked up, however that is spelt."""
    is_look_up = term.op == "item" or (term.op == "call" and term.name.startswith("get"))
    return next((part for part in term.parts[1:2] if part.is_text), None) if is_look_up else None


def _is_copy_of(term: Term, original: Term) -> bool:
    if term.op == "call" and term.value in ("list", "dict", "set"):
        return [part.key for part in term.parts[1:]] == [original.key]
    return term.op in ("seq", "dict") and [p.key for p in term.parts] == [Term("spread", "", (original,)).key]


def _keywords(parts: Sequence[Term]) -> set[str]:
    return {part.name for part in parts if part.op == "keyword"}


def _spreads(parts: Sequence[Term]) -> int:
    return sum(part.op == "spread" for part in parts)


def _is_usual_default(term: Term) -> bool:
    is_empty = term.op in ("dict", "seq") and not term.parts
    return is_empty or (term.op == "const" and term.value is not False and term.value in _USUAL_DEFAULTS)


def _is_carried(argument: Term, call: Term) -> bool:
    """It still reaches the call in some form, or it was a callback."""
    if argument.op == "function" or argument.name == "self":
        return True
    if argument.label and argument.label in (part.label for part in call.parts):
        return True
    return argument.name in call.words or (
        bool(argument.words) and len(argument.words & call.words) * 2 > len(argument.words)
    )


def _bound(callee: Unit, arguments: Sequence[Term]) -> dict[str, Term]:
    names = [
        param.value or f"#{at + 1}"
        for at, param in enumerate(callee.parameters)
        if not param.flags & {"*", "**", "keyword-only"}
    ]
    positional = [term for term in arguments if term.op not in ("keyword", "spread")]
    named = {term.value: term.parts[0] for term in arguments if term.op == "keyword"}
    return dict(zip(names, positional, strict=False)) | named


def _is_default(callee: Unit, param: Node, value: Term) -> bool:
    default = callee.module.follow(param.default)
    if default.kind == "constant" and value.op == "const":
        return bool(default.value == value.value) or (default.value is None and not value.value)
    if (default.kind == "constant" and default.value is None) or not default:
        # It may now be worked out inside the callee.
        inside = value.words <= callee.traits and bool(value.words)
        return (
            _is_usual_default(value)
            or value.name == "False"
            or (inside and value.op != "var" and value.name != plain(param.value))
        )
    return default.kind != "constant" and (
        value.op in ("const", "dict", "seq")
        or is_fixed(value)
        or plain(param.default.last_name) == value.name
    )


def _symbol(side: Side, fact: Fact, term: Term) -> Symbol | None:
    node = next((name for name in fact.node.find("name") if name.value == term.value), None)
    return side.project.resolve(fact.module, node) if node else None


def _unused_parameters(matching: Matching) -> Iterator[Loss]:
    """Still declared, and no longer read."""
    before, after = matching.old.unit, matching.new.unit
    if not before or not after or bodies.hollowness(after.node):
        return
    read = {
        name.value
        for part in (after.node.body, after.node.params)
        for name in part.find("name")
        if "store" not in name.flags
    }
    read |= {a.target.value for a in after.node.body.find("assign") if a.value != "="}
    members = {param.value for param in after.parameters if "member" in param.flags}
    unused = set(bodies.inputs(after.node)) & set(bodies.inputs(before.node)) - read - members
    if read & {"locals", "arguments"}:
        return
    is_wrapped = not all(map(idioms.is_declarative, after.node.decorators))
    for name in sorted(name for name in unused if not (is_wrapped and plain(name) in matching.new.words)):
        uses = [n for n in before.node.body.find("name") if n.value == name and "store" not in n.flags]
        for use in uses:
            holders = (
                f
                for f in matching.old.facts
                if f.kind != "catch" and f.node.kind != "function" and f.node.contains(use)
            )
            holder = min(holders, key=lambda f: (f.node.end_line - f.node.line, f.order), default=None)
            if holder and not holder.incidental:
                message = f"`{after.title}` still takes `{name}` and no longer uses it."
                yield Loss(
                    "parameter",
                    holder,
                    f"{message} It went into {quote(holder)}.",
                    Place(after.module, after.node),
                    whole=holder not in matching.successors,
                    accident=f"`{name}` is still declared",
                )
                break
