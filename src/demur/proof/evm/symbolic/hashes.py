"""Keccak, under the assumption that hashes of different inputs lie far from each other and from zero.

A constant whose input is not known may be the hash of anything: compilers work out slots in advance.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from eth_hash.auto import keccak

from demur.proof.evm.symbolic import terms
from demur.proof.evm.symbolic.data import Data, as_bytes
from demur.proof.evm.symbolic.evaluation import POSITION, at_position
from demur.proof.evm.symbolic.terms import Term, Value

APART = 2**64
_RANGE = (APART, 2**256 - APART)


class Hashed(NamedTuple):
    digest: Value
    size: Value
    #: Words where the size is known, and else the byte at `POSITION`.
    content: tuple[Value, ...]


def _of_known(content: bytes) -> Hashed:
    words = Data.of(content).words(len(content))
    return Hashed(int.from_bytes(keccak(content)), len(content), tuple(words))


@cache
def _usual() -> dict[int, Hashed]:
    """What compilers work out in advance most often: where an array starts, and a mapping's key zero."""
    found = (_of_known(slot.to_bytes(size)) for slot in range(256) for size in (32, 64))
    return {terms.low(hashed.digest) // APART: hashed for hashed in found}


def is_hash(term: Term) -> bool:
    return term.op in ("hash", "long hash")


def _of_term(term: Term) -> Hashed:
    return Hashed(term, term.args[0], term.args[1:])


class Hashes:
    """The hashes of one path."""

    def __init__(self) -> None:
        self.known: dict[int, Hashed] = {}

    def digest(self, data: Data) -> Value:
        if not isinstance(data.size, int):
            return terms.make("long hash", (data.size, data.read(POSITION, 1)), *_RANGE)
        words = data.words(data.size)
        if not all(isinstance(word, int) for word in words):
            return terms.make("hash", (data.size, *words), *_RANGE)
        digest = int.from_bytes(keccak(as_bytes(data.size, words)))
        self.known[digest // APART] = Hashed(digest, data.size, tuple(words))
        return digest

    def equal(self, x: Value, y: Value) -> Value:
        """As `terms.equal`, but two hashes are compared by their inputs."""
        plain = terms.equal(x, y)
        if isinstance(plain, int):
            return plain
        first, second = self.near(x), self.near(y)
        if not (first and second) or not isinstance(first.size, int) or not isinstance(second.size, int):
            return plain
        gap = (x - first.digest) - (y - second.digest)
        if max(-terms.low(gap), terms.high(gap)) >= APART:
            return plain
        return terms.both(terms.is_zero(gap), self._same_input(first, second))

    def near(self, value: Value) -> Hashed | None:
        if isinstance(value, int):
            buckets = (value // APART + step for step in (0, -1, 1))
            return next((found for b in buckets if (found := self.known.get(b) or _usual().get(b))), None)
        hashes = [part for part, factor in terms.linear(value)[1] if factor == 1 and is_hash(part)]
        return _of_term(hashes[0]) if hashes else None

    def _same_input(self, x: Hashed, y: Hashed, name: str = "") -> Value:
        if isinstance(x.size, int) and isinstance(y.size, int):
            return terms.every(map(self.equal, x.content, y.content)) if x.size == y.size else 0
        if isinstance(x.size, int):
            x, y = y, x
        if isinstance(y.size, int):
            known = Data.joined(Data.number(w, min(32, y.size - 32 * i)) for i, w in enumerate(y.content))
            each = (terms.equal(at_position(x.content[0], i), known.read(i, 1)) for i in range(y.size))
            return terms.every(itertools.chain([terms.equal(x.size, y.size)], each))
        # It stands for a position at which the inputs differ, if there is one.
        position = terms.variable(f"#difference of hashes {name}", terms.high(x.size))
        agree = terms.equal(at_position(x.content[0], position), at_position(y.content[0], position))
        return terms.both(terms.equal(x.size, y.size), terms.either(1 - terms.less(position, x.size), agree))

    def axioms(self, conditions: Iterable[Value]) -> Iterator[Value]:
        """The assumption, spelt out for each pair of hashes that these conditions depend on."""
        met: dict[Value, Hashed] = {hashed.digest: hashed for hashed in self.known.values()}
        pending = list(conditions)
        while new := [term for term in terms.subterms(pending) if is_hash(term) and term not in met]:
            pending = []
            for term in new:
                for index, other in enumerate(met.values()):
                    same = self._same_input(_of_term(term), other, f"{len(met)} and {index}")
                    gap = term - other.digest
                    apart = terms.either(terms.less(APART - 1, gap), terms.less(gap, 1 - APART))
                    pending.append(terms.choose(same, terms.is_zero(gap), apart))
                met[term] = _of_term(term)
            yield from pending
