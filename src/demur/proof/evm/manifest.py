"""Reading a package: its manifest, the contracts that it names, and the claims in its specification."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from demur.core.errors import InputError
from demur.core.tables import Table
from demur.proof.evm.claims import source
from demur.proof.evm.program import abi, artifact, code, layout
from demur.proof.evm.program.contract import Contract
from demur.proof.evm.semantics.opcodes import FORKS
from demur.proof.evm.semantics.world import Chain
from demur.proof.package import MANIFEST, SPECIFICATION, read_manifest

_CONTRACT_TEXTS = ("select", "abi", "layout", "address", "sha256", "implementation")
_FIRST_ADDRESS = 0xC0DE << 144
_MALFORMED = (KeyError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)


@dataclass(frozen=True)
class Package:
    folder: Path
    fork: str
    contracts: Mapping[str, Contract]
    claims: source.Claims

    @property
    def chain(self) -> Chain:
        return Chain(self.fork, {contract.address: contract.code for contract in self.contracts.values()})

    def with_code(self, name: str, changed: bytes) -> Package:
        return replace(self, contracts={**self.contracts, name: replace(self.contracts[name], code=changed)})


def load(folder: Path) -> Package:
    path, document = folder / MANIFEST, read_manifest(folder)
    document.refuse_other_keys("language", "fork", "contracts")
    document.choice("language", ("evm",))
    fork = document.choice("fork", FORKS)
    listed = document.table("contracts").values
    if not listed:
        raise InputError(
            f'{path} names no contract. Add a table such as [contracts.token] with `code = "FILE"`.'
        )
    for name in listed:
        _check_contract(document.table("contracts").table(name), name)
    addresses = _addresses(listed, path)
    contracts = {name: _contract(name, table, addresses, folder, fork) for name, table in listed.items()}
    for name, table in listed.items():
        if (behind := table.get("implementation")) is not None:
            if behind not in contracts:
                raise InputError(f"the implementation of `{name}`, {behind}, is no contract of {path}.")
            entries = tuple(dict.fromkeys(contracts[behind].entries + contracts[name].entries))
            contracts[name] = replace(contracts[name], entries=entries, layout=contracts[behind].layout)
    claims = folder / SPECIFICATION
    return Package(folder, fork, contracts, source.parse(artifact.read_text(claims), str(claims)))


def _check_contract(table: Table, name: str) -> None:
    if not name.isidentifier():
        raise table.fault("a contract needs a Python name.")
    for key in _CONTRACT_TEXTS:
        table.text(key, "")
    table.table("immutables")
    table.table("libraries")
    table.refuse_other_keys("code")
    table.text("code")


def _addresses(listed: Mapping[str, Any], path: Path) -> dict[str, int]:
    found: dict[str, int] = {}
    for index, (name, table) in enumerate(listed.items(), 1):
        text = table.get("address", f"{_FIRST_ADDRESS + index:#x}")
        if not re.fullmatch(r"0x[0-9a-fA-F]{40}", text) or int(text, 16) <= 0x100:
            raise InputError(f"the address of `{name}` in {path} must be 0x and 40 hex digits, above 0x100.")
        if int(text, 16) in found.values():
            raise InputError(f"`{name}` in {path} has the address of another contract.")
        found[name] = int(text, 16)
    return found


def _numbers(
    table: Mapping[str, object], addresses: Mapping[str, int], bits: int, where: str
) -> dict[str, int]:
    found = {}
    for name, value in table.items():
        if isinstance(value, str) and re.fullmatch(r"0x[0-9a-fA-F]{1,64}|-?[0-9]{1,78}", value):
            value = int(value, 16 if value.startswith("0x") else 10)
        number = addresses.get(value) if isinstance(value, str) else value
        if not isinstance(number, int) or not -(2 ** (bits - 1)) <= number < 2**bits:
            raise InputError(
                f"`{name}` of {where} must be a number of {bits} bits, or the name of a contract."
            )
        found[name] = number % 2**bits
    return found


def _contract(
    name: str, table: Mapping[str, Any], addresses: Mapping[str, int], folder: Path, fork: str
) -> Contract:
    where = f"`{name}` ({table['code']})"
    built = artifact.read(folder / table["code"], table.get("select"))
    for part in ("abi", "layout"):
        if part in table:
            built = replace(
                built, **{part: artifact.read_part(folder / table[part], table.get("select"), part)}
            )
    if built.fork in FORKS and FORKS.index(built.fork) > FORKS.index(fork):
        raise InputError(f"{where} was compiled for {built.fork}, which is later than the package's {fork}.")
    runtime = code.linked(built, _numbers(table.get("libraries", {}), addresses, 160, where), where)
    code.require_runtime(runtime, where)
    immutables = _numbers(table.get("immutables", {}), addresses, 256, where)
    try:
        entries = abi.entries(built.abi or [])
    except _MALFORMED as error:
        raise InputError(f"the ABI of {where} is malformed ({error!r}).") from None
    try:
        storage = layout.parse(built.layout or {})
        runtime = code.with_immutables(runtime, built, immutables, addresses[name], where)
    except _MALFORMED as error:
        raise InputError(f"the storage layout of {where} is malformed ({error!r}).") from None
    if "implementation" not in table:
        code.require_matching(runtime, entries, where)
    contract = Contract(name, addresses[name], runtime, entries, storage, table.get("sha256", "").lower())
    if contract.pinned not in ("", contract.digest):
        raise InputError(
            f"the code of {where} has the SHA-256 digest {contract.digest}, and the manifest gives "
            f"{contract.pinned}. It is not the code that the claims were written for."
        )
    return contract
