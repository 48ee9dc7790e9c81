"""A replayed run in words: the starting state by the names of its variables, and each call decoded."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from demur.proof.evm.claims.calls import Call
from demur.proof.evm.claims.storage import unpacked
from demur.proof.evm.manifest import Package
from demur.proof.evm.program import abi
from demur.proof.evm.program.contract import Contract
from demur.proof.evm.program.layout import Layout, Shape, Variable
from demur.proof.evm.semantics.world import BALANCES, CODE_SIZES, Log
from demur.proof.evm.symbolic.data import Data, as_bytes
from demur.proof.evm.symbolic.evaluation import Inputs
from demur.proof.evm.symbolic.hashes import APART, Hashes
from demur.proof.evm.symbolic.terms import low

_ADDRESS, _NUMBER = abi.named("address"), abi.named("uint256")
_LONGEST_SHOWN = 200
#: A name, its shape, and its offset in the slot.
_Found = tuple[str, Shape, int]


class Display:
    def __init__(self, package: Package, inputs: Inputs, hashes: Hashes) -> None:
        self.contracts: Mapping[int, Contract] = {each.address: each for each in package.contracts.values()}
        self.inputs, self.hashes = inputs, hashes

    def value(self, of: abi.Type, value: abi.Argument) -> str:
        if isinstance(value, list):
            shown = ", ".join(self.value(*pair) for pair in zip(of.members(len(value)), value, strict=True))
            return f"[{shown}]" if of.kind == "array" else f"({shown}{',' * (len(value) == 1)})"
        if isinstance(value, Data):
            content = value.known() or b""
            return repr(content) if any(content) or len(content) < 5 else f"bytes({len(content)})"
        number = low(value)
        if of.kind == "address" and number in self.contracts:
            return self.contracts[number].name
        if of.kind == "address" and number < 2**32:
            return hex(number)
        if of.kind in ("address", "fixed bytes"):
            return f"{number:#0{2 + of.bits // 4}x}"
        if of.kind == "bool" and number < 2:
            return str(bool(number))
        if 0 < 2**256 - number < 2**32:
            return f"2**256 - {2**256 - number}"
        return str(number) if number < 2**128 else hex(number)

    def story(self, calls: list[Call]) -> list[str]:
        start = [*self.slots(self.inputs.storage), *self._accounts()]
        lines = [f"start: {line}" for line in start] or ["start: all storage is zero"]
        for call in calls:
            lines += [f"call: {self.call(call)}", f"  {self._ending(call)}"]
            lines += (f"  logs {self._log(log)}" for log in call.outcome.world.logs)
            lines += (f"  sets {line}" for line in self._changes(call))
        return lines

    def call(self, call: Call) -> str:
        settings = [
            f"{name}={self.value(_ADDRESS if name in ('sender', 'origin', 'coinbase') else _NUMBER, value)}"
            for name, value in call.settings.items()
            if value != 0 or name == "sender"
        ]
        if call.entry is None:
            return f"send({call.contract.name}, {_hex(call.transaction.data)}, {', '.join(settings)})"
        return (
            f"{call.contract.name}.{call.entry.name}({self._listed(call.entry, call.arguments)}) with "
            + ", ".join(settings)
        )

    def _listed(self, entry: abi.Entry, arguments: list[abi.Argument]) -> str:
        names = entry.input_names or [""] * len(arguments)
        each = zip(names, entry.inputs.parts, arguments, strict=True)
        return ", ".join(f"{name}{'=' * bool(name)}{self.value(of, value)}" for name, of, value in each)

    def _ending(self, call: Call) -> str:
        data = call.outcome.data
        content = data.known() or b""
        if call.outcome.succeeded:
            if call.entry and content and (found := _decoded(call.entry.outputs, content)) is not None:
                return "returns " + ", ".join(map(self.value, call.entry.outputs.parts, found))
            return f"returns {_hex(data)}" if content else "returns"
        errors = [
            entry for each in self.contracts.values() for entry in each.entries if entry.kind == "error"
        ]
        for entry in (abi.ERROR, abi.PANIC, *errors):
            if content[:4] == entry.digest[:4] and (found := _decoded(entry.inputs, content[4:])) is not None:
                return f"reverts with {entry.name}({self._listed(entry, found)})"
        return f"reverts with {_hex(data) if content else 'no data'}"

    def _log(self, log: Log) -> str:
        contract = self.contracts[log.address]
        for entry in contract.entries:
            if (
                log.topics[:1] == (int.from_bytes(entry.digest),)
                and sum(entry.indexed) == len(log.topics) - 1
            ):
                parts = list(zip(entry.inputs.parts, entry.indexed, strict=True))
                rest = _decoded(
                    abi.tuple_of([of for of, indexed in parts if not indexed]), log.data.known() or b""
                )
                if rest is not None and all(of.bits for of, indexed in parts if indexed):
                    topics, others = iter(log.topics[1:]), iter(rest)
                    arguments = [
                        of.from_word(next(topics)) if indexed else next(others) for of, indexed in parts
                    ]
                    return f"{contract.name}.{entry.name}({self._listed(entry, arguments)})"
        return f"{contract.name}: topics {[hex(low(topic)) for topic in log.topics]}, data {_hex(log.data)}"

    def _accounts(self) -> Iterator[str]:
        for table, name in ((BALANCES, "balance"), (CODE_SIZES, "code_size")):
            for address, amount in self.inputs.tables.get(table, {}).items():
                if amount and not (table == CODE_SIZES and address in self.contracts):
                    yield f"{name}({self.value(_ADDRESS, address)}) = {amount}"

    def _changes(self, call: Call) -> Iterator[str]:
        for (account, slot), value in call.outcome.world.storage.items():
            old = low(call.before.load(call.path, account, slot))
            before = set(self.slots({(account, low(slot)): old}))
            changed = [line for line in self.slots({(account, low(slot)): low(value)}) if line not in before]
            if old != value:
                yield from changed or [
                    f"{self.contracts[account].name}.storage[{low(slot):#x}] = {low(value):#x}"
                ]

    def slots(self, storage: Mapping[tuple[int, int], int]) -> Iterator[str]:
        for (account, slot), word in storage.items():
            contract = self.contracts[account]
            found = [each for each in self._named(contract.layout, slot) if each[1].form in ("value", "list")]
            for name, shape, offset in found:
                if shape.form == "list" or shape.type is None:
                    yield f"len({contract.name}.storage.{name}) = {word}"
                else:
                    value = unpacked(word, shape, offset, contract.layout.is_vyper)
                    yield f"{contract.name}.storage.{name} = {self.value(shape.type, value)}"
            if not found:
                yield f"{contract.name}.storage[{slot if slot < 2**16 else hex(slot)}] = {word:#x}"

    def _named(self, layout: Layout, slot: int) -> Iterator[_Found]:
        """All that begins in this slot."""
        for name, variable in layout.variables.items():
            yield from _within(layout, name, variable, slot)
        hashed = self.hashes.near(slot)
        if hashed is None or not isinstance(hashed.size, int) or hashed.size < 32:
            return
        content, start = as_bytes(hashed.size, hashed.content), low(hashed.digest)
        parent, key = (content[:32], content[32:]) if layout.is_vyper else (content[-32:], content[:-32])
        for name, shape, _ in self._named(layout, int.from_bytes(parent)):
            if shape.form == "mapping" and shape.type:
                value = shape.type.from_word(int.from_bytes(key)) if shape.type.bits else Data.of(key)
                entry = f"{name}[{self.value(shape.type, value)}]"
                yield from _within(layout, entry, Variable(start, 0, shape.item), slot)
            elif shape.form == "list" and not key and 0 <= slot - start < APART:
                yield from _elements(layout, name, shape, start, slot)


def _within(layout: Layout, name: str, variable: Variable, slot: int) -> Iterator[_Found]:
    shape = layout.shapes[variable.shape]
    if not variable.slot <= slot < variable.slot + -(-shape.size // 32):
        return
    if slot == variable.slot:
        yield name, shape, variable.offset
    for member, inner in shape.members.items():
        yield from _within(layout, f"{name}.{member}", inner._replace(slot=variable.slot + inner.slot), slot)
    if shape.form == "array" or (shape.form == "list" and slot > variable.slot):
        yield from _elements(layout, name, shape, variable.slot + (shape.form == "list"), slot)


def _elements(layout: Layout, name: str, shape: Shape, start: int, slot: int) -> Iterator[_Found]:
    size = layout.shapes[shape.item].size
    per_slot, slots = max(32 // size, 1), -(-size // 32)
    row = (slot - start) // slots
    for column in range(per_slot):
        if (index := row * per_slot + column) < (shape.length or APART):
            yield from _within(
                layout, f"{name}[{index}]", Variable(start + row * slots, column * size, shape.item), slot
            )


def _hex(data: Data) -> str:
    content = data.known() or b""
    return f"0x{content[:_LONGEST_SHOWN].hex()}{'...' * (len(content) > _LONGEST_SHOWN)}"


def _decoded(of: abi.Type, content: bytes) -> list[abi.Argument] | None:
    """A tuple of words and byte strings, if these bytes are exactly its encoding."""
    if not all(part.bits or part.kind in ("bytes", "string") for part in of.parts):
        return None
    data = Data.of(content)
    found: list[abi.Argument] = []
    for index, part in enumerate(of.parts):
        word = low(data.read(32 * index))
        found.append(
            part.from_word(word) if part.bits else Data.of(content[word + 32 :][: low(data.read(word))])
        )
    return found if abi.encode(of, found).known() == content else None
