"""Byte strings whose content, length and inner offsets may be unknown. Memory is one of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from demur.proof.evm.symbolic import terms
from demur.proof.evm.symbolic.stops import CutShort
from demur.proof.evm.symbolic.terms import Value, high, low

#: The most bytes that are ever gone through one by one.
LONGEST = 2**20


@dataclass(frozen=True)
class Word:
    """A number as 32 bytes."""

    value: Value


@dataclass(frozen=True)
class Unknown:
    """Bytes that could be anything."""

    table: str


Source: TypeAlias = "bytes | Word | Unknown | Data"


class Patch(NamedTuple):
    start: Value
    size: Value
    source: Source
    offset: Value = 0


@dataclass(frozen=True, eq=False)
class Data:
    """Later patches cover earlier ones, none reaches beyond the size, and every other byte is zero."""

    size: Value = 0
    patches: tuple[Patch, ...] = ()

    @staticmethod
    def of(content: bytes) -> Data:
        return Data(len(content), (Patch(0, len(content), content),) if content else ())

    @staticmethod
    def number(value: Value, size: int = 32) -> Data:
        return Data(size, (Patch(0, size, Word(value), 32 - size),))

    @staticmethod
    def joined(pieces: Iterable[Data]) -> Data:
        size: Value = 0
        patches: list[Patch] = []
        for piece in pieces:
            patches += (patch._replace(start=patch.start + size) for patch in piece.patches)
            size += piece.size
        return Data(size, tuple(patches))

    def cut(self, offset: Value, size: Value) -> Data:
        return Data() if size == 0 else Data(size, (Patch(0, size, self, offset),))

    def patched(self, patch: Patch) -> Data:
        if patch.size == 0:
            return self
        kept = [old for old in self.patches if old.start != patch.start or old.size != patch.size]
        return Data(self.size, (*kept, patch))

    def read(
        self, offset: Value, count: int = 32, is_certain: Callable[[Value], bool] | None = None
    ) -> Value:
        """`count` bytes as a number, the first byte highest. `is_certain` may spare going byte by byte."""
        return _read(self.patches, len(self.patches), offset, count, is_certain)

    def words(self, size: int) -> list[Value]:
        """The first `size` bytes, 32 at a time. The last word may be shorter."""
        if size > LONGEST:
            raise CutShort(f"a byte string of {size:,} bytes is too long to go through")
        return [self.read(at, min(32, size - at)) for at in range(0, size, 32)]

    def known(self) -> bytes | None:
        if not isinstance(self.size, int):
            return None
        words = self.words(self.size)
        return as_bytes(self.size, words) if all(isinstance(word, int) for word in words) else None


def as_bytes(size: int, words: Iterable[Value]) -> bytes:
    return b"".join(low(word).to_bytes(min(32, size - 32 * index)) for index, word in enumerate(words))


def _read(
    patches: tuple[Patch, ...],
    upto: int,
    offset: Value,
    count: int,
    is_certain: Callable[[Value], bool] | None = None,
) -> Value:
    for index in range(upto - 1, -1, -1):
        start, size, source, source_offset = patches[index]
        into = offset - start
        if high(into) + count <= 0:
            continue
        left = size - into
        if high(left) <= 0:
            continue
        if low(into) >= 0 and low(left) >= count:
            return _read_source(source, source_offset + into, count)
        if is_certain:
            if is_certain(terms.either(terms.less(into, 1 - count), terms.less(left, 1))):
                continue
            if is_certain(terms.both(1 - terms.is_negative(into), 1 - terms.less(left, count))):
                return _read_source(source, source_offset + into, count)
        if count == 1:
            inside = terms.both(1 - terms.is_negative(into), terms.less(0, left))
            covered = _read_source(source, source_offset + into, 1)
            return terms.choose(inside, covered, _read(patches, index, offset, 1))
        edges = [edge for edge in (-into, left) if isinstance(edge, int) and 0 < edge < count]
        first = edges[0] if edges else count // 2
        rest = count - first
        head = _read(patches, index + 1, offset, first)
        return head * (1 << 8 * rest) + _read(patches, index + 1, offset + first, rest)
    return 0


def _read_source(source: Source, offset: Value, count: int) -> Value:
    """What lies outside the source is never used, so any answer will do for it."""
    if isinstance(source, Data):
        return source.read(offset, count)
    if isinstance(source, Unknown):
        each = ((terms.entry(source.table, offset + i, 255), 256 ** (count - 1 - i)) for i in range(count))
        return terms.total(0, each)
    last = (32 if isinstance(source, Word) else len(source)) - count
    if isinstance(offset, int):
        if not 0 <= offset <= last:
            return 0
        if isinstance(source, Word):
            return terms.bits(source.value, 8 * (last - offset), 8 * count)
        return int.from_bytes(source[offset : offset + count])
    places = range(max(offset.low, 0), min(offset.high, last) + 1)
    return _select(source, offset, count, places) if places else 0


def _select(source: Source, offset: Value, count: int, places: range) -> Value:
    if len(places) == 1:
        return _read_source(source, places[0], count)
    half = len(places) // 2
    before, after = (_select(source, offset, count, part) for part in (places[:half], places[half:]))
    return terms.choose(terms.less(offset, places[half]), before, after)


def padded_size(size: Value) -> Value:
    """Rounded up to whole words, in the form that the same sum takes in bytecode."""
    return size + 31 - terms.bits(size + 31, 0, 5)
