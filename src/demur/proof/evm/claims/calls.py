"""Contracts and calls, as a claim sees them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from demur.proof.evm.claims import values
from demur.proof.evm.claims.storage import Balance, Place, Storage, no_such
from demur.proof.evm.claims.values import Failure, Function, Mistake, Object, Thing
from demur.proof.evm.program import abi
from demur.proof.evm.program.contract import Contract
from demur.proof.evm.semantics import machine
from demur.proof.evm.semantics.world import ADDRESS, SURROUNDINGS, Chain, Log, Outcome, Transaction, World
from demur.proof.evm.symbolic import terms
from demur.proof.evm.symbolic.data import Data
from demur.proof.evm.symbolic.paths import WORD, Path
from demur.proof.evm.symbolic.stops import Unsupported
from demur.proof.evm.symbolic.terms import Value

Transact = Callable[[Path, Chain, World, Transaction], Outcome]
#: What a claim may set for a call, each with its largest value.
SETTINGS = {"sender": ADDRESS, "value": WORD, **SURROUNDINGS}


@dataclass
class Session:
    """The state of the chain while one claim runs on one path."""

    path: Path
    chain: Chain
    transact: Transact = machine.transact
    #: For settings that a call leaves out. Without one, a setting may have any value.
    defaults: Mapping[str, Value] = field(default_factory=dict)
    world: World = field(default_factory=World)
    calls: list[Call] = field(default_factory=list)

    def send(
        self,
        contract: Contract,
        entry: abi.Entry | None,
        arguments: list[abi.Argument],
        keywords: Mapping[str, Thing],
    ) -> Call:
        """Without an entry, the one argument is the calldata."""
        if unknown := set(keywords) - set(SETTINGS):
            raise Mistake(f"arguments go by position, and `{min(unknown)}` is none of: {', '.join(SETTINGS)}")
        given = {name: self._setting(name, keywords[name]) for name in keywords}
        if entry and entry.mutability != "payable":
            given.setdefault("value", 0)
        settings = {name: given[name] if name in given else self._default(name) for name in SETTINGS}
        sender, value = settings.pop("sender"), settings.pop("value")
        self.fund(sender, value)
        data = entry.encoded(arguments) if entry else values.data(values.as_thing(arguments[0]))
        transaction = Transaction(contract.address, sender, value, data, settings)
        outcome = self.transact(self.path, self.chain, self.world, transaction)
        self.calls.append(Call(self.path, contract, entry, arguments, transaction, self.world, outcome))
        self.world = outcome.world
        return self.calls[-1]

    def fund(self, sender: Value, value: Value) -> None:
        """No transaction sends more than its sender holds."""
        if value != 0:
            self.path.assume(1 - terms.less(self.world.balance(self.path, sender), value))

    def _setting(self, name: str, thing: Thing) -> Value:
        return values.word(self.path, thing, "address" if SETTINGS[name] == ADDRESS else "uint256")

    def _default(self, name: str) -> Value:
        if name in self.defaults:
            return self.defaults[name]
        return self.path.unknown(f"#{name} {0 if name == 'chainid' else len(self.calls)}", SETTINGS[name])


@dataclass
class Deployed(Object):
    session: Session
    contract: Contract
    kind = "a contract"

    def plain(self) -> Thing:
        return self.contract.address

    def attribute(self, name: str) -> Thing:
        if name == "storage":
            return Storage(self.session.path, self.contract, self.session.world)
        if found := [entry for entry in self.contract.entries if entry.name == name]:
            return _Member(self, found)
        if name in self.contract.layout.variables:
            raise Mistake(f"`{name}` is in storage: write `{self.contract.name}.storage.{name}`")
        if not self.contract.entries:
            raise Mistake(f"`{self.contract.name}` has no ABI. Give it `abi`, or call it with `send`")
        raise no_such(
            f"the ABI of `{self.contract.name}`", name, [entry.name for entry in self.contract.entries]
        )

    def item(self, key: Thing) -> Thing:
        signatures = {entry.signature: entry for entry in self.contract.entries}
        if not isinstance(key, str) or key not in signatures:
            raise no_such(
                f"the ABI of `{self.contract.name}`", key if isinstance(key, str) else "?", signatures
            )
        return _Member(self, [signatures[key]])


@dataclass
class _Member(Object):
    """Calling a function sends a transaction. An event gives its log, and an error its revert data."""

    owner: Deployed
    overloads: list[abi.Entry]
    kind = "a member of an ABI"

    def call(self, arguments: Sequence[Thing], keywords: Mapping[str, Thing]) -> Thing:
        fitting = [entry for entry in self.overloads if len(entry.inputs.parts) == len(arguments)]
        session, contract = self.owner.session, self.owner.contract
        if len(fitting) != 1:
            forms = " or ".join(f'`{contract.name}["{entry.signature}"]`' for entry in self.overloads)
            raise Mistake(f"{len(arguments)} arguments {'fit each of' if fitting else 'do not fit'} {forms}")
        entry = fitting[0]
        given = [
            values.fitted(session.path, *pair) for pair in zip(entry.inputs.parts, arguments, strict=True)
        ]
        if entry.kind == "function":
            return session.send(contract, entry, given, keywords)
        if keywords:
            raise Mistake(f"`{entry.name}` takes its arguments by position")
        return entry.encoded(given) if entry.kind == "error" else _log(session.path, contract, entry, given)


def _log(path: Path, contract: Contract, event: abi.Entry, given: list[abi.Argument]) -> Log:
    topics: list[Value] = [] if event.is_anonymous else [int.from_bytes(event.digest)]
    rest = []
    for of, is_indexed, argument in zip(event.inputs.parts, event.indexed, given, strict=True):
        if not is_indexed:
            rest.append((of, argument))
        elif isinstance(argument, list):
            raise Unsupported("an event with an indexed array or struct")
        else:
            topics.append(path.hashes.digest(argument) if isinstance(argument, Data) else of.word(argument))
    data = abi.encode(abi.tuple_of([of for of, _ in rest]), [argument for _, argument in rest])
    return Log(contract.address, tuple(topics), data)


@dataclass
class Call(Object):
    path: Path
    contract: Contract
    entry: abi.Entry | None
    arguments: list[abi.Argument]
    transaction: Transaction
    before: World
    outcome: Outcome
    kind = "a call"

    @property
    def is_view(self) -> bool:
        return self.entry is not None and self.entry.mutability in ("view", "pure")

    @property
    def settings(self) -> dict[str, Value]:
        return {
            "sender": self.transaction.sender,
            "value": self.transaction.value,
            **self.transaction.surroundings,
        }

    def attribute(self, name: str) -> Thing:
        if name == "result":
            return self._result()
        known: dict[str, Thing] = {
            "succeeded": int(self.outcome.succeeded),
            "reverted": int(not self.outcome.succeeded),
            "data": self.outcome.data,
            "logs": list(self.outcome.world.logs),
            "returned": Function(name, self._returned, None),
            "reverted_with": Function(name, self._reverted_with),
            "changed_only": Function(name, self._changed_only, None),
            **self.settings,
        }
        if name not in known:
            raise no_such("a call", name, [*known, "result"])
        return known[name]

    def _outputs(self) -> abi.Type:
        if self.entry is None:
            raise Mistake("a call made with `send` has no ABI. Look at its `data`")
        return self.entry.outputs

    def _result(self) -> Thing:
        outputs, data = self._outputs(), self.outcome.data
        if outputs.is_dynamic:
            raise Mistake("a result of variable size has no `result`. Use `returned(...)` or `data`")
        if not self.outcome.succeeded:
            raise Failure("it needs the result of a call that reverted")
        result, size = abi.decode_static(outputs, data)
        if self.path.decide(terms.less(data.size, size)):
            raise Failure(f"the call returned too few bytes for {outputs.name}")
        found = values.items(values.as_thing(result))
        return found[0] if len(found) == 1 else found or None

    def _returned(self, *expected: Thing) -> Value:
        if not self.outcome.succeeded:
            return 0
        encoded = abi.encode(self._outputs(), values.fitted(self.path, self._outputs(), list(expected)))
        return self.path.same_bytes(self.outcome.data, encoded)

    def _reverted_with(self, reason: Thing) -> Value:
        given = values.data(reason)
        expected = abi.ERROR.encoded([given]) if isinstance(given, values.Text) else given
        return 0 if self.outcome.succeeded else self.path.same_bytes(self.outcome.data, expected)

    def _changed_only(self, *places: Thing) -> Value:
        """Every other bit of every contract's storage is as it was, and so is every other balance."""
        path, before, after = self.path, self.before, self.outcome.world
        free: dict[tuple[int, Value], int] = {}
        holders = []
        for place in places:
            if isinstance(place, Place):
                account = place.storage.contract.address
                key = account, path.slot(account, place.slot)
                free[key] = free.get(key, 0) | place.mask
            elif isinstance(place, Balance):
                holders.append(place.address)
            else:
                raise Mistake("`changed_only` takes places, such as `before.balances[to]` or `balance(to)`")
        kept = []
        for key, value in after.storage.items():
            if mask := WORD & ~free.get(key, 0):
                kept.append(terms.equal(terms.both(value, mask), terms.both(before.load(path, *key), mask)))
        if self.outcome.succeeded:
            before = before.paid(self.transaction.sender, self.transaction.to, self.transaction.value)
        for address in dict.fromkeys(address for address, _ in (*before.credits, *after.credits)):
            same = terms.equal(after.balance(path, address), before.balance(path, address))
            kept.append(terms.some([same, *(terms.equal(address, holder) for holder in holders)]))
        return terms.every(kept)
