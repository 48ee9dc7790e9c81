"""When nothing could tell apart what two pieces of code have made of one state."""

from __future__ import annotations

from collections.abc import Mapping

from demur.proof.logic import terms as t
from demur.proof.logic.terms import Term
from demur.proof.semantics import consumers, mappings, records
from demur.proof.semantics import values as v
from demur.proof.semantics.comparison import equal, on_each_side
from demur.proof.semantics.values import Box, Const, Either, Known, Seq, Value


class Sameness:
    """Unlike `==`, it sees types, the order of a dict, and which containers are one."""

    def __init__(self, first_new: int, left_by_first: Mapping[Box, Seq], goes_on: bool) -> None:
        """Boxes from `first_new` on were made by one of the two."""
        self._first_new, self._left, self._goes_on = first_new, left_by_first, goes_on
        #: The sign of a zero or the order of a set may differ. No path that is determined shows those.
        self.is_loose = False
        #: Each that the first has made, with the one that the second has in its place.
        self.pairs: dict[Box, Box] = {}

    def of(self, first: Value, second: Value) -> Term:
        if first is second:
            return t.TRUE
        match first, second:
            case Either(), _:
                return on_each_side(first, lambda side: self.of(side, second))
            case _, Either():
                return on_each_side(second, lambda side: self.of(first, side))
            case Term(), Term() if first.sort == second.sort:
                return t.equal(first, second)
            case Box(), Box():
                return self._of_boxes(first, second)
            case Seq(), Seq() if first.kind == second.kind:
                return self._of_sequences(first, second)
            case Const(), Const():
                return t.constant(first.value is second.value)
        return t.FALSE

    def _of_boxes(self, first: Box, second: Box) -> Term:
        if first in self.pairs or second in self.pairs.values():
            return t.constant(self.pairs.get(first) is second)
        # A frozen one may stand for any other.
        if any(box.frozen or box.born < self._first_new for box in (first, second)):
            return t.FALSE
        self.pairs[first] = second
        return self.of(self._left[first], second.content)

    def _of_sequences(self, first: Seq, second: Seq) -> Term:
        if isinstance(first, Known) and isinstance(second, Known):
            return t.constant(repr(first.data) == repr(second.data))
        # The model has lost the digits of a Decimal, and the order of a TypedDict.
        if first.kind is records.DECIMAL or mappings.is_typed(first):
            return t.FALSE
        if isinstance(first.kind, records.Number):
            self.is_loose = True
            shows_its_sign = self._goes_on and isinstance(second, Known) and not second.data
            return t.FALSE if shows_its_sign else equal(first, second)
        if first.kind == "set":
            self.is_loose, both = True, v.joined(first.as_kind("list"), second.as_kind("list"))
            return equal(first, second) if consumers.are_interchangeable(both) else t.FALSE
        if (as_long := t.equal(first.length, second.length)) is t.FALSE:
            return t.FALSE
        if (count := first.length if second.items is None else second.length).op == "int":
            places = map(t.number, range(count.data))
            return t.conjoin(as_long, *[self.of(first.at(k), second.at(k)) for k in places])
        return t.conjoin(as_long, t.every(t.ZERO, count, lambda k: self.of(first.at(k), second.at(k))))
