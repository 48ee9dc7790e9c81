"""A contract as it is deployed."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

from demur.proof.evm.program.abi import Entry
from demur.proof.evm.program.layout import Layout


@dataclass(frozen=True, eq=False)
class Contract:
    name: str
    address: int
    code: bytes
    entries: tuple[Entry, ...]
    layout: Layout
    #: The digest that the manifest gives for the code, if any.
    pinned: str = ""

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.code).hexdigest()
