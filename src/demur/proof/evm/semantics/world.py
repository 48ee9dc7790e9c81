"""What a call starts from and what it leaves. Nothing here is ever changed, so to roll back is to keep it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from demur.proof.evm.symbolic import terms
from demur.proof.evm.symbolic.data import Data
from demur.proof.evm.symbolic.paths import WORD, Path
from demur.proof.evm.symbolic.terms import Value

ADDRESS = 2**160 - 1
MOST_ETHER = 2**128 - 1
MOST_CODE = 2**20
BALANCES, CODE_SIZES, BLOCK_HASHES = "#balance", "#code size", "#block hash"
#: What a transaction can learn of its surroundings, each with its largest value.
SURROUNDINGS = {
    "origin": ADDRESS,
    "gasprice": WORD,
    "coinbase": ADDRESS,
    "timestamp": WORD,
    "number": WORD,
    "prevrandao": WORD,
    "gaslimit": WORD,
    "chainid": WORD,
    "basefee": WORD,
}
Slots = Mapping[tuple[int, Value], Value]


@dataclass(frozen=True)
class Chain:
    fork: str
    #: By address. Any other address may hold any code.
    codes: Mapping[int, bytes]


@dataclass(frozen=True)
class Log:
    address: int
    topics: tuple[Value, ...]
    data: Data


@dataclass(frozen=True)
class World:
    """The differences from the starting state, which the path holds."""

    storage: Slots = field(default_factory=dict)
    #: Changes of ether balances, by address.
    credits: tuple[tuple[Value, Value], ...] = ()
    transient: Slots = field(default_factory=dict)
    logs: tuple[Log, ...] = ()

    def load(self, path: Path, account: int, slot: Value) -> Value:
        slot = path.slot(account, slot)
        return (
            self.storage[account, slot]
            if (account, slot) in self.storage
            else path.first_value(account, slot)
        )

    def stored(self, path: Path, account: int, slot: Value, value: Value) -> World:
        return replace(self, storage={**self.storage, (account, path.slot(account, slot)): value})

    def balance(self, path: Path, address: Value) -> Value:
        total = path.entry(BALANCES, address, MOST_ETHER)
        for other, amount in self.credits:
            total += terms.choose(terms.equal(address, other), amount, 0)
        return total

    def paid(self, payer: Value, payee: Value, amount: Value) -> World:
        return (
            self if amount == 0 else replace(self, credits=(*self.credits, (payer, -amount), (payee, amount)))
        )


@dataclass(frozen=True)
class Transaction:
    to: int
    sender: Value
    value: Value
    data: Data
    surroundings: Mapping[str, Value]


@dataclass(frozen=True)
class Outcome:
    succeeded: bool
    #: What was returned, or reverted with.
    data: Data
    world: World
    #: Each address and position at which a run of instructions began.
    route: tuple[tuple[int, int], ...] = ()


def same_log(path: Path, x: Log, y: Log) -> Value:
    if x.address != y.address or len(x.topics) != len(y.topics):
        return 0
    return terms.every([*map(path.hashes.equal, x.topics, y.topics), path.same_bytes(x.data, y.data)])


def same_effects(path: Path, x: World, y: World) -> Value:
    """Whether storage, balances and logs are the same."""
    if len(x.logs) != len(y.logs):
        return 0
    slots = dict.fromkeys([*x.storage, *y.storage])
    addresses = dict.fromkeys(address for address, _ in (*x.credits, *y.credits))
    return terms.every(
        [
            *(terms.equal(x.load(path, *slot), y.load(path, *slot)) for slot in slots),
            *(terms.equal(x.balance(path, address), y.balance(path, address)) for address in addresses),
            *(same_log(path, *pair) for pair in zip(x.logs, y.logs, strict=True)),
        ]
    )
