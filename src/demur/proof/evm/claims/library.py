"""The functions that every claim can use."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from demur.proof.evm.claims import values
from demur.proof.evm.claims.calls import Deployed, Session
from demur.proof.evm.claims.storage import Balance
from demur.proof.evm.claims.values import (
    MOST_ITEMS,
    Failure,
    Function,
    Mistake,
    Object,
    Thing,
    items,
    number,
    truth,
)
from demur.proof.evm.program import abi
from demur.proof.evm.semantics.machine import code_size
from demur.proof.evm.symbolic import terms
from demur.proof.evm.symbolic.data import Data
from demur.proof.evm.symbolic.paths import Path
from demur.proof.evm.symbolic.stops import Unsupported
from demur.proof.evm.symbolic.terms import Value


@dataclass
class _Send(Object):
    session: Session
    kind = "a function"

    def call(self, arguments: Sequence[Thing], keywords: Mapping[str, Thing]) -> Thing:
        if len(arguments) != 2 or not isinstance(target := arguments[0], Deployed):
            raise Mistake("`send` takes a contract and its calldata")
        return self.session.send(target.contract, None, [values.data(arguments[1])], keywords)


def _least(sign: int, *given: Thing) -> Value:
    numbers = [number(each) * sign for each in (items(given[0]) if len(given) == 1 else given)]
    if not numbers:
        raise Failure("it takes the least or the greatest of nothing")
    return functools.reduce(terms.smaller, numbers) * sign


def _range(path: Path, *given: Thing) -> Thing:
    limits = [path.settle(number(each), "the length of a range") for each in given]
    if not 1 <= len(limits) <= 3 or limits[2:] == [0]:
        raise Mistake("`range` takes one to three numbers, and no step of zero")
    if range(*limits)[MOST_ITEMS:]:
        raise Unsupported(f"a range of more than {MOST_ITEMS:,} numbers")
    return list(range(*limits))


def functions(session: Session) -> dict[str, Thing]:
    path = session.path

    def balance(holder: Thing) -> Thing:
        address = values.word(path, holder, "address")
        return Balance(address, session.world.balance(path, address))

    found = [
        Function("len", values.length),
        Function("bool", truth),
        Function("abs", lambda x: _least(-1, x, -number(x))),
        Function("min", functools.partial(_least, 1), None),
        Function("max", functools.partial(_least, -1), None),
        Function("sum", lambda xs: terms.total(0, ((number(x), 1) for x in items(xs)))),
        Function("all", lambda xs: terms.every(map(truth, items(xs)))),
        Function("any", lambda xs: terms.some(map(truth, items(xs)))),
        Function("range", functools.partial(_range, path), None),
        Function("keccak", lambda content: path.hashes.digest(values.data(content))),
        Function("word", lambda x: Data.number(values.word(path, x))),
        Function("error", lambda text: abi.ERROR.encoded([values.data(text)])),
        Function("panic", lambda code: abi.PANIC.encoded([values.word(path, code)])),
        Function("balance", balance),
        Function("code_size", lambda at: code_size(path, session.chain, values.word(path, at, "address"))),
    ]
    return {"send": _Send(session), **{function.name: function for function in found}}
