"""From a compiler's hex to the code as deployed, refusing whatever is not that."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping, Sequence

from eth_hash.auto import keccak

from demur.core.errors import InputError
from demur.proof.evm.program import abi, layout
from demur.proof.evm.program.artifact import Artifact
from demur.proof.evm.semantics import opcodes

_PLACEHOLDER = re.compile(r"__.{36}__")
#: How a library begins. Deployment puts its own address in place of the zeros.
_LIBRARY_START = b"\x73" + bytes(20) + b"\x30\x14"
_SOLIDITY_START = bytes.fromhex("6080604052")
_READS_INPUT = {"CALLDATALOAD", "CALLDATASIZE", "CALLDATACOPY"}


def linked(artifact: Artifact, libraries: Mapping[str, int], where: str) -> bytes:
    text = "".join(artifact.code.split())
    text = text[2:] if text[:2].lower() == "0x" else text
    known = {start: name for name, starts in artifact.libraries.items() for start in starts}
    unused = dict(libraries)

    def link(match: re.Match[str]) -> str:
        label = known.get(match.start() // 2) or match[0].strip("_")
        for name, address in libraries.items():
            if label in (name, f"${keccak(name.encode()).hex()[:34]}$") or label.endswith(f":{name}"):
                unused.pop(name, None)
                return f"{address:040x}"
        name = "FILE:NAME" if label.startswith("$") else label.rpartition(":")[2]
        raise InputError(
            f"{where} is not linked to the library {label}. Add the library as a contract, "
            f'and set `libraries = {{ "{name}" = "its name in the package" }}`.'
        )

    text = _PLACEHOLDER.sub(link, text)
    if unused:
        raise InputError(f"{where} has no place for the library {min(unused)}. Remove it from `libraries`.")
    if bad := re.search(r"[^0-9a-fA-F]", text):
        raise InputError(f"{where} is not hex: digit {bad.start() + 1} is {bad[0]!r}.")
    if len(text) % 2:
        raise InputError(f"{where} has an odd number of hex digits ({len(text)}), so it may be cut off.")
    if not text:
        raise InputError(f"{where} has no code, as with an interface or an abstract contract.")
    return bytes.fromhex(text)


def require_runtime(code: bytes, where: str) -> None:
    """Creation code reads no input, and copies out the code that lies after its own last instruction."""
    own = _up_to_data(code)
    names = {instruction.name for instruction in own}
    if {"CODECOPY", "RETURN"} <= names and "CALLDATALOAD" not in names:
        copied = {
            instruction.operand for instruction in own if own[-1].end <= instruction.operand < len(code)
        }
        if any(_is_runtime(code[at:]) for at in copied):
            raise InputError(
                f"{where} is creation code, which deploys a contract. Give the runtime code: "
                "`deployedBytecode`, `--bin-runtime` for solc, or `bytecode_runtime` for Vyper."
            )


def _is_runtime(code: bytes) -> bool:
    starts = (_LIBRARY_START, _SOLIDITY_START)
    return code.startswith(starts) or any(each.name in _READS_INPUT for each in _up_to_data(code))


def _up_to_data(code: bytes) -> list[opcodes.Instruction]:
    """The instructions before the first that can be neither run into nor jumped to."""
    found: list[opcodes.Instruction] = []
    for instruction in opcodes.instructions(code).values():
        has_ended = found and found[-1].name in opcodes.ENDS_BLOCK and found[-1].name != "JUMPI"
        if has_ended and instruction.name != "JUMPDEST":
            break
        found.append(instruction)
    return found


def with_immutables(
    code: bytes, artifact: Artifact, values: Mapping[str, int], address: int, where: str
) -> bytes:
    if code.startswith(_LIBRARY_START):
        code = b"\x73" + address.to_bytes(20) + code[21:]
    places = _immutable_places(code, artifact, where)
    if unknown := set(values) - set(places):
        there = f"It has: {', '.join(places)}" if places else "It has none that are unset"
        raise InputError(f"{where} has no immutable called {min(unknown)}. {there}.")
    unset = [
        name
        for name in places
        if name not in values and not any(any(code[at : at + 32]) for at in places[name])
    ]
    if unset:
        example = ", ".join(f'"{name}" = 0' for name in unset)
        raise InputError(
            f"{where} has immutables that only its constructor sets. "
            f"Give their values, as in `immutables = {{ {example} }}`."
        )
    patched = bytearray(code)
    for name, value in values.items():
        for at in places[name]:
            patched = patched.ljust(at + 32, b"\0")
            patched[at : at + 32] = value.to_bytes(32)
    return bytes(patched)


def _immutable_places(code: bytes, artifact: Artifact, where: str) -> Mapping[str, list[int]]:
    if isinstance(artifact.layout, dict) and artifact.layout.get("code_layout"):  # Vyper appends them
        listed = layout.flattened(artifact.layout["code_layout"], "offset")
        places = {
            f"{name}[{word}]" if item["length"] > 32 else name: [len(code) + item["offset"] + 32 * word]
            for name, item in listed.items()
            for word in range(min(item["length"], 2**16) // 32)
        }
    elif artifact.immutables:
        places = dict(artifact.immutables)
    else:
        places = {f"byte {at}": [at] for at in _unlisted_immutables(code)}
    if any(not 0 <= at < len(code) + 2**16 for starts in places.values() for at in starts):
        raise InputError(f"{where} lists an immutable that lies outside its code.")
    return places


def _unlisted_immutables(code: bytes) -> list[int]:
    """solc pushes 32 zero bytes for nothing else, and Vyper copies from beyond the end for nothing else."""
    listing = opcodes.instructions(code).values()
    before_invalid = list(itertools.takewhile(lambda instruction: instruction.name != "INVALID", listing))
    ahead = max(before_invalid, _up_to_data(code), key=len)
    pushes = (each for each in ahead if each.name == "PUSH32" and each.end <= len(code))
    found = {each.at + 1 for each in pushes if not each.operand}
    for size, offset, _, copy in zip(ahead, ahead[1:], ahead[2:], ahead[3:], strict=False):
        if copy.name == "CODECOPY" and size.operand == 32 and len(code) <= offset.operand < len(code) + 2**15:
            found.add(offset.operand)
    return sorted(found)


def require_matching(code: bytes, entries: Sequence[abi.Entry], where: str) -> None:
    functions = [entry for entry in entries if entry.kind == "function"]
    if absent := [entry.signature for entry in functions if entry.digest[:4].lstrip(b"\0") not in code]:
        more = f" and {len(absent) - 3} more" if len(absent) > 3 else ""
        raise InputError(
            f"the ABI of {where} does not match its code, which has no selector for "
            f"{', '.join(absent[:3])}{more}. Take both from one compilation. "
            "For a proxy, set `implementation`."
        )
