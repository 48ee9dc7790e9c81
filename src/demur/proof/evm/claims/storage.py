"""A contract's storage at one moment, by the names of its variables."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

from demur.proof.evm.claims import values
from demur.proof.evm.claims.values import Failure, Mistake, Object, Thing
from demur.proof.evm.program import abi
from demur.proof.evm.program.contract import Contract
from demur.proof.evm.program.layout import Shape, Variable
from demur.proof.evm.semantics.words import signed, wrapped
from demur.proof.evm.semantics.world import World
from demur.proof.evm.symbolic import terms
from demur.proof.evm.symbolic.data import Data
from demur.proof.evm.symbolic.paths import Path
from demur.proof.evm.symbolic.stops import CutShort, Unsupported
from demur.proof.evm.symbolic.terms import Value

_WORD = Shape("uint256", "value", type=abi.named("uint256"))
_MOST_TEXT_WORDS = 32


def no_such(owner: str, name: str, names: Iterable[str]) -> Mistake:
    close = difflib.get_close_matches(name, list(names), 1)
    return Mistake(f"{owner} has no `{name}`" + (f". Did you mean `{close[0]}`?" if close else ""))


@dataclass
class Storage(Object):
    path: Path
    contract: Contract
    world: World
    kind = "storage"

    def attribute(self, name: str) -> Thing:
        variables = self.contract.layout.variables
        if not variables:
            raise Mistake(
                f"`{self.contract.name}` has no storage layout. Give it `layout`, or read `storage[SLOT]`"
            )
        if name not in variables:
            raise no_such(f"the storage of `{self.contract.name}`", name, variables)
        return self.place(variables[name], 0)

    def item(self, key: Thing) -> Thing:
        return Place(self, _WORD, values.word(self.path, key))

    def place(self, variable: Variable, base: Value) -> Place:
        shape = self.contract.layout.shapes[variable.shape]
        return Place(self, shape, wrapped(base + variable.slot), variable.offset)

    def load(self, slot: Value) -> Value:
        return self.world.load(self.path, self.contract.address, wrapped(slot))


@dataclass
class Place(Object):
    """A variable, or a part of one. It is read when its value is needed."""

    storage: Storage
    shape: Shape
    slot: Value
    offset: int = 0

    def __post_init__(self) -> None:
        self.kind = f"a stored {self.shape.label}"
        self.path, self.layout = self.storage.path, self.storage.contract.layout

    @property
    def mask(self) -> int:
        """The bits of its slot that it takes."""
        if self.shape.form not in ("value", "list"):
            raise Mistake(f"{self.kind} takes more than one slot. Name its parts")
        return (1 << 8 * min(self.shape.size, 32)) - 1 << 8 * self.offset

    def plain(self) -> Thing:
        if self.shape.form == "text":
            return values.as_text(self._text(), self.shape.label.lower().startswith("string"))
        if self.shape.form == "other":
            raise Unsupported(f"reading {self.kind} by name")
        if self.shape.form != "value" or self.shape.type is None:
            return self
        return unpacked(self.storage.load(self.slot), self.shape, self.offset, self.layout.is_vyper)

    def attribute(self, name: str) -> Thing:
        if self.shape.form == "other":
            raise Unsupported(f"reading {self.kind} by name")
        if name not in self.shape.members:
            raise no_such(self.kind, name, self.shape.members)
        return self.storage.place(self.shape.members[name], self.slot)

    def item(self, key: Thing) -> Thing:
        if self.shape.form == "mapping" and self.shape.type:
            return Place(self.storage, self.layout.shapes[self.shape.item], self._entry(self.shape.type, key))
        if self.shape.form not in ("array", "list"):
            return super().item(key)
        index, count = values.number(key), self.length()
        if self.path.decide(terms.is_negative(index)):
            index += count
        if self.path.decide(terms.either(terms.is_negative(index), 1 - terms.less(index, count))):
            raise Failure(f"an index is outside {self.kind}")
        index, item, start = terms.natural(index), self.layout.shapes[self.shape.item], self.slot
        if self.shape.form == "list":
            start = start + 1 if self.layout.is_vyper else self._hash(Data.number(start))
        if item.size > 16:
            return Place(self.storage, item, wrapped(start + index * -(-item.size // 32)))
        per_slot = 32 // item.size
        within = self.path.settle(terms.remainder(index, per_slot), "an index into a packed array")
        return Place(self.storage, item, wrapped(start + terms.quotient(index, per_slot)), within * item.size)

    def length(self) -> Value:
        if self.shape.form not in ("array", "list", "text"):
            return super().length()
        if self.shape.form == "array":
            return self.shape.length
        word = self.storage.load(self.slot)
        if self.shape.form == "list" or self.layout.is_vyper:
            return word
        return terms.bits(word, 1, 255 if self.path.decide(terms.bits(word, 0, 1)) else 7)

    def _hash(self, *pieces: Data) -> Value:
        return self.path.hashes.digest(Data.joined(pieces))

    def _entry(self, of: abi.Type, key: Thing) -> Value:
        fit = values.fitted(self.path, of, key)
        encoded = fit if isinstance(fit, Data) else abi.encode(of, fit)
        if not self.layout.is_vyper:
            return self._hash(encoded, Data.number(self.slot))
        return self._hash(
            Data.number(self.slot), Data.number(self._hash(fit)) if isinstance(fit, Data) else encoded
        )

    def _text(self) -> Data:
        size, word = self.length(), self.storage.load(self.slot)
        if not self.layout.is_vyper and not self.path.decide(terms.bits(word, 0, 1)):
            return Data.number(word).cut(0, size)
        start = self.slot + 1 if self.layout.is_vyper else self._hash(Data.number(self.slot))
        words: list[Data] = []
        while self.path.decide(terms.less(32 * len(words), size)):
            if len(words) == _MOST_TEXT_WORDS:
                raise CutShort(f"{self.kind} was cut short at {32 * len(words)} bytes. Limit its length")
            words.append(Data.number(self.storage.load(start + len(words))))
        return Data.joined(words).cut(0, size)


def unpacked(word: Value, shape: Shape, offset: int, is_vyper: bool) -> Value:
    """The value of a variable, from the whole of its slot."""
    assert shape.type
    raw = terms.bits(word, 8 * offset, 8 * shape.size)
    if shape.type.kind == "bool":
        return terms.nonzero(raw)
    if is_vyper:
        return shape.type.from_word(raw)
    return signed(raw, 8 * shape.size) if shape.type.kind == "int" else raw


@dataclass
class Balance(Object):
    address: Value
    amount: Value
    kind = "a balance"

    def plain(self) -> Thing:
        return self.amount
