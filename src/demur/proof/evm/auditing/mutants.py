"""Bytecode with one instruction changed. Every jump target stays where it was."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from demur.proof.evm.auditing.subjects import Route
from demur.proof.evm.semantics import opcodes
from demur.proof.evm.semantics.opcodes import ENDS_BLOCK, OPCODES, TAKES, Instruction

SAMPLED = 8
_SWAPS = dict(
    pair.split(":")
    for pair in "ADD:SUB SUB:ADD MUL:DIV DIV:MUL SDIV:MUL MOD:DIV LT:GT GT:LT SLT:SGT SGT:SLT EQ:LT "
    "AND:OR OR:AND CALLER:ORIGIN CALLVALUE:CALLDATASIZE TIMESTAMP:NUMBER REVERT:RETURN RETURN:REVERT "
    "SLOAD:ISZERO".split()
)
#: A jump away, and a place to come back to.
_DETOUR = 5


@dataclass(frozen=True)
class Mutant:
    address: int
    at: int
    change: str
    code: bytes


def _bytes(names: str) -> bytes:
    return bytes(OPCODES[name] for name in names.split())


def _replaced(code: bytes, target: Instruction, new: bytes) -> bytes | None:
    """Longer code goes at the end, with the neighbours that make room for a jump to it."""
    if len(new) == target.end - target.at:
        return code[: target.at] + new + code[target.end :]
    listing = opcodes.instructions(code)
    ending_at = {instruction.end: instruction for instruction in listing.values()}
    start, end, fixed = target.at, target.end, ("JUMPDEST", "PC", *(ENDS_BLOCK - {"JUMPI"}))
    while end - start < _DETOUR and (before := ending_at.get(start)) and before.name not in fixed:
        start = before.at
    while end - start < _DETOUR and (after := listing.get(end)) and after.name not in fixed:
        end = after.end
    base = code + bytes(33)  # past any PUSH that the code ends in
    if end - start < _DETOUR or end > len(code) or len(base) >= 2**16:
        return None

    def jump(to: int) -> bytes:
        return _bytes("PUSH2") + to.to_bytes(2) + _bytes("JUMP")

    moved = code[start : target.at] + new + code[target.end : end]
    hole = jump(len(base)).ljust(end - start, _bytes("JUMPDEST"))
    return base[:start] + hole + base[end:] + _bytes("JUMPDEST") + moved + jump(end - 1)


def _changes(code: bytes, target: Instruction) -> Iterator[tuple[str, bytes]]:
    name, listing = target.name, opcodes.instructions(code)
    if name in ("SSTORE", "TSTORE") or name.startswith("LOG"):
        yield f"{name} is dropped", _bytes("POP " * TAKES[name])
    elif name == "JUMPI":
        yield "JUMPI never jumps", _bytes("POP POP")
        yield "JUMPI always jumps", _bytes("SWAP1 POP JUMP")
    elif name in _SWAPS:
        yield f"{name} becomes {_SWAPS[name]}", _bytes(_SWAPS[name])
    elif name.startswith("PUSH") and name != "PUSH0":
        pointed, following = listing.get(target.operand), listing.get(target.end)
        # Another shift stores true as 2, which no claim about a bool can tell from 1.
        if not (pointed and pointed.name == "JUMPDEST") and following and following.name != "SHL":
            changed = target.operand ^ 1
            yield f"{target.operand:#x} becomes {changed:#x}", _bytes(name) + changed.to_bytes(int(name[4:]))


def executed(codes: Mapping[int, bytes], route: Route) -> Iterator[tuple[int, Instruction]]:
    return ((address, each) for address, at in route for each in opcodes.straight_from(codes[address], at))


def mutants(codes: Mapping[int, bytes], routes: Iterable[Route], seed: str) -> Iterator[Mutant]:
    """Of each write, log, two-way branch and last check of a path. Then a sample of the rest."""
    places: dict[tuple[int, Instruction], None] = {}
    ways: dict[tuple[int, int], set[bool]] = {}
    last_checks = set()
    for route in routes:
        run = list(executed(codes, route))
        places |= dict.fromkeys(run)
        jumps = [(at, each) for at, each in run if each.name == "JUMPI"]
        last_checks |= set(jumps[-1:])
        for (address, each), (_, following) in itertools.pairwise(run):
            if each.name == "JUMPI":
                ways.setdefault((address, each.at), set()).add(following.at != each.end)
    certain: list[tuple[int, Instruction, str, bytes]] = []
    others = certain.copy()
    for address, each in places:
        taken = ways.get((address, each.at), set())
        for change, new in _changes(codes[address], each):
            if taken != {"always" in change}:  # else it already does
                is_certain = "dropped" in change or len(taken) == 2 or (address, each) in last_checks
                (certain if is_certain else others).append((address, each, change, new))
    for address, each, change, new in certain + random.Random(seed).sample(others, min(SAMPLED, len(others))):
        if code := _replaced(codes[address], each, new):
            yield Mutant(address, each.at, change, code)
