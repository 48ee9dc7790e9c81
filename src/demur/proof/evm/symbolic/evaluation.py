"""Putting values into terms."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from eth_hash.auto import keccak

from demur.proof.evm.symbolic import terms
from demur.proof.evm.symbolic.data import LONGEST, as_bytes
from demur.proof.evm.symbolic.stops import CutShort
from demur.proof.evm.symbolic.terms import Term, Value

#: A hash of unknown length holds its input as one term: the byte at this position.
POSITION = terms.variable("#position", 2**64)
_BUILDERS: dict[str, Callable[..., Value]] = {
    "product": lambda x, y: x * y,
    "quotient": lambda x, y: terms.quotient(terms.natural(x), terms.natural(y)),
    "remainder": lambda x, y: terms.remainder(terms.natural(x), terms.natural(y)),
    "bits": terms.bits,
    "and": terms.both,
    "or": terms.either,
    "xor": terms.differing,
    "shl": terms.shifted_left,
    "shr": terms.shifted_right,
    "zero": terms.is_zero,
    "negative": terms.is_negative,
    "choice": terms.choose,
    "entry": terms.entry,
}


def _rebuilt(term: Term, inner: Callable[[Value], Value]) -> Value:
    if term.op == "sum":
        return terms.total(term.args[0], ((inner(part), factor) for part, factor in term.args[1]))
    return _BUILDERS[term.op](*(inner(arg) if isinstance(arg, Term) else arg for arg in term.args))


def at_position(byte: Value, position: Value) -> Value:
    done: dict[Value, Value] = {POSITION: position}

    def inner(value: Value) -> Value:
        if value not in done:
            if isinstance(value, int) or value.op in ("variable", "hash", "long hash"):
                return value
            done[value] = _rebuilt(value, inner)
        return done[value]

    return inner(byte)


@dataclass
class Inputs:
    """A value for everything that was unknown. What is not listed is zero."""

    variables: dict[str, int] = field(default_factory=dict)
    tables: dict[str, dict[int, int]] = field(default_factory=dict)
    #: By account and slot.
    storage: dict[tuple[int, int], int] = field(default_factory=dict)

    def evaluator(self) -> Callable[[Value], int]:
        """It computes real hashes, whatever the solver took them to be."""
        done: dict[Term, int] = {}

        def evaluate(value: Value) -> int:
            if isinstance(value, int):
                return value
            if value not in done:
                done[value] = self._evaluate(value, evaluate)
            return done[value]

        return evaluate

    def _evaluate(self, term: Term, evaluate: Callable[[Value], int]) -> int:
        match term.op:
            case "variable":
                return self.variables.get(term.args[0], 0)
            case "entry":
                return self.tables.get(term.args[0], {}).get(evaluate(term.args[1]), 0)
            case "hash":
                return int.from_bytes(keccak(as_bytes(term.args[0], map(evaluate, term.args[1:]))))
            case "long hash":
                if (size := evaluate(term.args[0])) > LONGEST:
                    raise CutShort(f"a hash of {size:,} bytes is too long to compute")
                content = bytes(evaluate(at_position(term.args[1], index)) for index in range(size))
                return int.from_bytes(keccak(content))
        return terms.low(_rebuilt(term, evaluate))
