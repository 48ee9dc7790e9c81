"""The instructions of each fork, and how code divides into them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

FORKS = ("byzantium", "petersburg", "istanbul", "berlin", "london", "paris", "shanghai", "cancun", "prague")
#: Runs of consecutive opcodes, each with the number of words that it takes from the stack.
_RUNS = {
    0x00: "STOP:0 ADD:2 MUL:2 SUB:2 DIV:2 SDIV:2 MOD:2 SMOD:2 ADDMOD:3 MULMOD:3 EXP:2 SIGNEXTEND:2",
    0x10: "LT:2 GT:2 SLT:2 SGT:2 EQ:2 ISZERO:1 AND:2 OR:2 XOR:2 NOT:1 BYTE:2 SHL:2 SHR:2 SAR:2",
    0x20: "KECCAK256:2",
    0x30: "ADDRESS:0 BALANCE:1 ORIGIN:0 CALLER:0 CALLVALUE:0 CALLDATALOAD:1 CALLDATASIZE:0 CALLDATACOPY:3 "
    "CODESIZE:0 CODECOPY:3 GASPRICE:0 EXTCODESIZE:1 EXTCODECOPY:4 RETURNDATASIZE:0 RETURNDATACOPY:3 "
    "EXTCODEHASH:1",
    0x40: "BLOCKHASH:1 COINBASE:0 TIMESTAMP:0 NUMBER:0 PREVRANDAO:0 GASLIMIT:0 CHAINID:0 SELFBALANCE:0 "
    "BASEFEE:0 BLOBHASH:1 BLOBBASEFEE:0",
    0x50: "POP:1 MLOAD:1 MSTORE:2 MSTORE8:2 SLOAD:1 SSTORE:2 JUMP:1 JUMPI:2 PC:0 MSIZE:0 GAS:0 JUMPDEST:0 "
    "TLOAD:1 TSTORE:2 MCOPY:3",
    0x5F: " ".join(f"PUSH{size}:0" for size in range(33)),
    0x80: " ".join(f"DUP{depth}:{depth}" for depth in range(1, 17)),
    0x90: " ".join(f"SWAP{depth}:{depth + 1}" for depth in range(1, 17)),
    0xA0: " ".join(f"LOG{topics}:{topics + 2}" for topics in range(5)),
    0xF0: "CREATE:3 CALL:7 CALLCODE:7 RETURN:2 DELEGATECALL:6 CREATE2:4",
    0xFA: "STATICCALL:6",
    0xFD: "REVERT:2 INVALID:0 SELFDESTRUCT:1",
}
_ADDED = {
    "petersburg": "SHL SHR SAR EXTCODEHASH CREATE2",
    "istanbul": "CHAINID SELFBALANCE",
    "london": "BASEFEE",
    "shanghai": "PUSH0",
    "cancun": "TLOAD TSTORE MCOPY BLOBHASH BLOBBASEFEE",
}
_LAST_PRECOMPILE = {"byzantium": 8, "petersburg": 8, "cancun": 10, "prague": 17}
_LISTED = [
    (first + index, item[: item.index(":")], item[item.index(":") + 1 :])
    for first, run in _RUNS.items()
    for index, item in enumerate(run.split())
]
OPCODES = {name: opcode for opcode, name, _ in _LISTED}
TAKES = {name: int(takes) for _, name, takes in _LISTED}
ENDS_BLOCK = frozenset("STOP JUMP JUMPI RETURN REVERT INVALID SELFDESTRUCT".split())


class Instruction(NamedTuple):
    at: int
    name: str
    #: What a PUSH pushes.
    operand: int
    end: int


@cache
def names(fork: str) -> dict[int, str]:
    later = " ".join(_ADDED.get(name, "") for name in FORKS[FORKS.index(fork) + 1 :]).split()
    return {opcode: name for name, opcode in OPCODES.items() if name not in later}


def last_precompile(fork: str) -> int:
    return _LAST_PRECOMPILE.get(fork, 9)


@lru_cache(maxsize=64)
def instructions(code: bytes, fork: str = FORKS[-1]) -> dict[int, Instruction]:
    """By position. An opcode that the fork lacks is INVALID."""
    found, at, known = {}, 0, names(fork)
    while at < len(code):
        size = code[at] - 0x5F if 0x60 <= code[at] <= 0x7F else 0
        operand = int.from_bytes(code[at + 1 : at + 1 + size].ljust(size, b"\0"))
        found[at] = Instruction(at, known.get(code[at], "INVALID"), operand, at + 1 + size)
        at += 1 + size
    return found


def straight_from(code: bytes, at: int) -> Iterator[Instruction]:
    """What runs from here up to the next jump or halt."""
    listing = instructions(code)
    while instruction := listing.get(at):
        yield instruction
        if instruction.name in ENDS_BLOCK:
            return
        at = instruction.end
