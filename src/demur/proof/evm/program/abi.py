"""The types, functions, events and errors of an ABI, and their standard encoding."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

from eth_hash.auto import keccak

from demur.proof.evm.semantics.words import signed, wrapped
from demur.proof.evm.symbolic import terms
from demur.proof.evm.symbolic.data import Data, padded_size
from demur.proof.evm.symbolic.terms import Value

#: A number, a byte string, or a list of these for an array or a tuple.
Argument: TypeAlias = "Value | Data | list[Argument]"
Kind = Literal["uint", "int", "address", "bool", "fixed bytes", "bytes", "string", "array", "tuple", "other"]


@dataclass(frozen=True)
class Type:
    name: str
    kind: Kind
    #: Of a type that fits a word.
    bits: int = 0
    #: A tuple's members, or an array's one element type.
    parts: tuple[Type, ...] = ()
    length: int | None = None

    @property
    def is_dynamic(self) -> bool:
        is_open = self.kind in ("bytes", "string") or (self.kind == "array" and self.length is None)
        return is_open or any(part.is_dynamic for part in self.parts)

    @property
    def limits(self) -> tuple[int, int]:
        least = -(1 << self.bits - 1) if self.kind == "int" else 0
        return least, least + (1 << self.bits) - 1

    def members(self, count: int) -> tuple[Type, ...]:
        return self.parts * count if self.kind == "array" else self.parts

    def word(self, value: Value) -> Value:
        return wrapped(value * (1 << 256 - self.bits) if self.kind == "fixed bytes" else value)

    def from_word(self, word: Value) -> Value:
        """Of a word that a contract padded properly. Any other gives a value that is out of range."""
        if self.kind == "fixed bytes":
            return (
                terms.bits(word, 256 - self.bits, self.bits) + terms.bits(word, 0, 256 - self.bits) * 2**256
            )
        return signed(word) if self.kind == "int" else word


def tuple_of(parts: Sequence[Type]) -> Type:
    return Type(f"({','.join(part.name for part in parts)})", "tuple", parts=tuple(parts))


def array_of(item: Type, length: int | None = None) -> Type:
    return Type(f"{item.name}[{'' if length is None else length}]", "array", parts=(item,), length=length)


def named(name: str) -> Type:
    """An elementary type. Its kind is `other` if it is none that is modelled."""
    if name in ("address", "bool"):
        return Type(name, "address", 160) if name == "address" else Type(name, "bool", 1)
    if name in ("bytes", "string"):
        return Type(name, "bytes" if name == "bytes" else "string")
    if match := re.fullmatch(r"(uint|int|bytes)([1-9][0-9]{0,2})", name):
        size = int(match[2])
        if match[1] == "bytes" and size <= 32:
            return Type(name, "fixed bytes", 8 * size)
        if match[1] != "bytes" and size <= 256 and size % 8 == 0:
            return Type(name, "uint" if match[1] == "uint" else "int", size)
    return Type(name, "other")


def _parsed(name: str, components: Sequence[Mapping[str, Any]]) -> Type:
    if match := re.fullmatch(r"(.+)\[([0-9]{0,9})\]", name):
        return array_of(_parsed(match[1], components), int(match[2]) if match[2] else None)
    return _parameters(components) if name == "tuple" else named(name)


def _parameters(listed: Sequence[Mapping[str, Any]]) -> Type:
    return tuple_of([_parsed(item["type"], item.get("components", ())) for item in listed])


@dataclass(frozen=True)
class Entry:
    """A function, an event or an error."""

    kind: str
    name: str
    inputs: Type
    input_names: tuple[str, ...] = ()
    outputs: Type = Type("()", "tuple")
    indexed: tuple[bool, ...] = ()
    mutability: str = "nonpayable"
    is_anonymous: bool = False

    @property
    def signature(self) -> str:
        return self.name + self.inputs.name

    @cached_property
    def digest(self) -> bytes:
        return keccak(self.signature.encode())

    def encoded(self, arguments: list[Argument]) -> Data:
        return Data.joined([Data.of(self.digest[:4]), encode(self.inputs, arguments)])


ERROR = Entry("error", "Error", tuple_of([named("string")]))
PANIC = Entry("error", "Panic", tuple_of([named("uint256")]))


def entries(listed: Sequence[Mapping[str, Any]]) -> tuple[Entry, ...]:
    """Raises KeyError, TypeError or AttributeError for JSON that is no ABI."""
    found = []
    for item in listed:
        if (kind := item.get("type", "function")) in ("function", "event", "error"):
            inputs = item.get("inputs", ())
            older = "payable" if item.get("payable") else "view" if item.get("constant") else "nonpayable"
            entry = Entry(
                kind,
                str(item["name"]),
                _parameters(inputs),
                tuple(str(each.get("name") or "") for each in inputs),
                _parameters(item.get("outputs", ())),
                tuple(bool(each.get("indexed")) for each in inputs),
                str(item.get("stateMutability", older)),
                bool(item.get("anonymous")),
            )
            found.append(entry)
    return tuple(dict.fromkeys(found))


def padded(data: Data) -> Data:
    return Data(padded_size(data.size), data.patches)


def encode(of: Type, value: Argument) -> Data:
    """The value must fit the type."""
    if isinstance(value, Data):
        return Data.joined([Data.number(value.size), padded(value)])
    if not isinstance(value, list):
        return Data.number(of.word(value))
    members = [
        (part.is_dynamic, encode(part, item))
        for part, item in zip(of.members(len(value)), value, strict=True)
    ]
    offset = terms.total(0, ((32 if is_dynamic else data.size, 1) for is_dynamic, data in members))
    heads, tails = [], []
    for is_dynamic, data in members:
        heads.append(Data.number(offset) if is_dynamic else data)
        if is_dynamic:
            tails.append(data)
            offset += data.size
    count = [Data.number(len(value))] if of.kind == "array" and of.length is None else []
    return Data.joined([*count, *heads, *tails])


def decode_static(of: Type, data: Data, offset: int = 0) -> tuple[Argument, int]:
    """The value of a type of fixed size, and the offset after it."""
    if of.bits:
        return of.from_word(data.read(offset)), offset + 32
    items = []
    for part in of.members(of.length or 0):
        item, offset = decode_static(part, data, offset)
        items.append(item)
    return items, offset
