"""Prove or audit a target, in whichever language its program is."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from demur.core.errors import InputError
from demur.proof import api, results, solver
from demur.proof.evm import package as bytecode

if TYPE_CHECKING:
    from demur.proof.audit.report import Audit


class Proof(Protocol):
    @property
    def results(self) -> Sequence[results.Result]: ...
    def as_object(self) -> dict[str, Any]: ...
    def as_text(self, verbose: bool = False) -> str: ...


@dataclass(frozen=True)
class _OfPython:
    path: str
    digest: str
    results: Sequence[results.Result]

    def as_object(self) -> dict[str, Any]:
        return results.as_object(self.path, self.digest, self.results)

    def as_text(self, verbose: bool = False) -> str:
        return results.as_text(self.path, self.results, verbose)


def prove(
    target: Path,
    program: str | None = None,
    only: Collection[str] = (),
    second_check: bool = False,
    progress: Callable[[str], None] = lambda step: None,
) -> Proof:
    if _is_bytecode(target, program):
        return bytecode.prove(target, only, second_check, progress)
    solver.require("z3")
    if second_check:
        solver.require("cvc5")
    with api.Session() as session:
        subject = api.load(target, program)
        if not subject.claims:
            raise InputError(f"{target} has no contract. Put a `post:` line in a function's docstring.")
        if unknown := set(only) - {claim.name for claim in subject.claims}:
            raise InputError(f"{target} has no contract for a function `{min(unknown)}`.")
        found = session.prove(subject, only, second_check, progress)
    return _OfPython(str(target / subject.path if target.is_dir() else target), subject.digest, found)


def audit(
    folder: Path, program: str | None, tests: str | None, progress: Callable[[str], None] = lambda step: None
) -> Audit:
    from demur.proof.audit import report, run

    if _is_bytecode(folder, program, tests):
        return report.Audit(*bytecode.audit(folder, progress))
    return run.audit(folder, program, tests, progress=progress)


def _is_bytecode(target: Path, *only_for_python: str | None) -> bool:
    if not bytecode.is_package(target):
        return False
    if any(text is not None for text in only_for_python):
        raise InputError(f"{target} is about bytecode, so it takes neither --program nor --tests.")
    return True
