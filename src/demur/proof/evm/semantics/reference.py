"""The same transaction on py-evm, which shares no code with demur's machine. Every value must be known."""

from __future__ import annotations

import importlib
import itertools
import sys
from functools import cache
from typing import Any

from demur.proof.evm.semantics.machine import MEMORY_SIZE
from demur.proof.evm.semantics.world import (
    BALANCES,
    BLOCK_HASHES,
    CODE_SIZES,
    Chain,
    Log,
    Outcome,
    Transaction,
    World,
)
from demur.proof.evm.symbolic.data import Data
from demur.proof.evm.symbolic.paths import Path
from demur.proof.evm.symbolic.stops import CutShort
from demur.proof.evm.symbolic.terms import Value, low

_GAS = 2**63
_MOST_CHARGES = 2_000_000
_MOST_MEMORY = 2**24


def _module(name: str) -> Any:
    limit = sys.getrecursionlimit()
    try:
        return importlib.import_module(name)
    finally:
        sys.setrecursionlimit(limit)  # py-evm raises it so far that an endless recursion crashes Python


@cache
def _state_class(fork: str) -> Any:
    """The fork's own state, which also notes what is written and stops a run that would never end."""
    base = getattr(_module("eth.vm.forks"), f"{fork.title()}VM").get_state_class()

    class Computation(base.computation_class):  # type: ignore[name-defined,misc]
        def consume_gas(self, amount: int, reason: str) -> None:
            if next(self.state.charges) > _MOST_CHARGES:
                raise CutShort("the run on py-evm was too long")
            super().consume_gas(amount, reason)

        def extend_memory(self, start_position: int, size: int) -> None:
            if size and _MOST_MEMORY < start_position + size <= MEMORY_SIZE:
                raise CutShort("the run on py-evm needs too much memory")
            super().extend_memory(start_position, size)

    class State(base):  # type: ignore[valid-type,misc]
        computation_class = Computation

        def __init__(self, *arguments: Any) -> None:
            self.charges = itertools.count()
            self.written: dict[tuple[bytes, int], None] = {}
            self.funded: dict[bytes, None] = {}
            super().__init__(*arguments)

        def set_storage(self, address: bytes, slot: int, value: int) -> None:
            self.written[address, slot] = None
            super().set_storage(address, slot, value)

        def set_balance(self, address: bytes, balance: int) -> None:
            self.funded[address] = None
            super().set_balance(address, balance)

    return State


def _address(value: Value) -> bytes:
    return low(value).to_bytes(20)


def _state(path: Path, chain: Chain, world: World, around: dict[str, int]) -> Any:
    tables = path.inputs.tables
    recent = (tables.get(BLOCK_HASHES, {}).get(around["number"] - age, 0) for age in range(1, 257))
    context = _module("eth.vm.execution_context").ExecutionContext(
        coinbase=_address(around["coinbase"]),
        timestamp=around["timestamp"],
        block_number=around["number"],
        difficulty=around["prevrandao"],
        mix_hash=around["prevrandao"].to_bytes(32),
        gas_limit=around["gaslimit"],
        prev_hashes=(digest.to_bytes(32) for digest in recent),
        chain_id=around["chainid"],
        base_fee_per_gas=around["basefee"],
        excess_blob_gas=0,
    )
    database, root = _module("eth.db.atomic").AtomicDB(), _module("eth.constants").BLANK_ROOT_HASH
    state = _state_class(chain.fork)(database, context, root)
    outside = {address: bytes(size) for address, size in tables.get(CODE_SIZES, {}).items()}
    for address, code in {**outside, **chain.codes}.items():
        state.set_code(_address(address), code)
    for (account, slot), value in [*path.inputs.storage.items(), *world.storage.items()]:
        state.set_storage(_address(account), low(slot), low(value))
    for holder in [*tables.get(BALANCES, {}), *(holder for holder, _ in world.credits)]:
        state.set_balance(_address(holder), low(world.balance(path, holder)))
    state.written.clear()
    state.funded.clear()
    state.lock_changes()
    return state


def transact(path: Path, chain: Chain, world: World, transaction: Transaction) -> Outcome:
    around = {name: low(value) for name, value in transaction.surroundings.items()}
    state = _state(path, chain, world, around)
    message = _module("eth.vm.message").Message(
        gas=_GAS,
        to=_address(transaction.to),
        sender=_address(transaction.sender),
        value=low(transaction.value),
        data=transaction.data.known(),
        code=chain.codes[transaction.to],
    )
    context = state.get_transaction_context_class()(around["gasprice"], _address(around["origin"]))
    run = state.computation_class.apply_message(state, message, context)
    written = {(int.from_bytes(at), slot): state.get_storage(at, slot) for at, slot in state.written}
    gains = {int.from_bytes(at): state.get_balance(at) for at in state.funded}
    credits = tuple((at, balance - world.balance(path, at)) for at, balance in gains.items())
    logs = tuple(Log(int.from_bytes(at), topics, Data.of(data)) for at, topics, data in run.get_log_entries())
    end = World(dict([*world.storage.items(), *written.items()]), world.credits + credits, logs=logs)
    return Outcome(run.is_success, Data.of(bytes(run.output)), end)
