"""Obligations that no solver closes, as files of a package's `lean/` folder."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping

from demur.proof.logic.smt import Script
from demur.proof.solver import lean

_HEADER = "-- Its first premise is the negated goal. Replace `sorry`, and change nothing above it.\n"


def _stated(script: Script) -> tuple[str, str]:
    statement = lean.statement(str(script), script.labels)
    return f"Obligation_{hashlib.sha256(statement.encode()).hexdigest()[:12]}.lean", statement


def template(script: Script) -> tuple[str, str]:
    """A file's name, which comes from what it states, and its text."""
    name, statement = _stated(script)
    return name, f"{_HEADER}{statement}\ntheorem proof : claim := by\n  unfold claim\n  sorry\n"


class LeanProofs:
    def __init__(self, files: Mapping[str, str]) -> None:
        self.files = files
        self._faults: dict[str, str | None] = {}

    @property
    def problems(self) -> list[str]:
        return [f"lean/{name} does not count: {fault}." for name, fault in self._faults.items() if fault]

    def accepts(self, script: Script) -> bool:
        name, statement = _stated(script)
        if name in self.files and name not in self._faults:
            self._faults[name] = lean.fault_of(statement, self.files[name])
        return name in self._faults and self._faults[name] is None
