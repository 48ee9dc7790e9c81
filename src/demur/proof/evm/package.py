"""The entry points: proving and auditing a folder. Importing this loads neither a solver nor py-evm."""

from __future__ import annotations

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

from demur.core.errors import InputError, require_extra
from demur.proof.package import MANIFEST, read_manifest

if TYPE_CHECKING:
    from demur.proof.evm.auditing.scope import Audit
    from demur.proof.evm.manifest import Package
    from demur.proof.evm.report import Proof


def _folder(target: str | Path) -> Path:
    path = Path(target)
    return path.parent if path.name == MANIFEST else path


def is_package(target: str | Path) -> bool:
    """Whether this folder, or manifest, is about EVM bytecode. A malformed manifest is an InputError."""
    folder = _folder(target)
    table = read_manifest(folder).values if (folder / MANIFEST).exists() else {}
    return str(table.get("language")).lower() == "evm" or "fork" in table or "contracts" in table


def load(target: str | Path) -> Package:
    for module in ("eth", "eth_hash", "Crypto", "z3"):
        require_extra(module, "evm")
    from demur.proof.evm import manifest

    return manifest.load(_folder(target))


def prove(
    target: str | Path,
    only: Collection[str] = (),
    second_check: bool = False,
    progress: Callable[[str], None] = lambda step: None,
) -> Proof:
    """Settle each claim, or `only` those of these names."""
    package = load(target)
    if unknown := set(only) - {claim.name for claim in package.claims.claims}:
        raise InputError(f"{package.claims.path} has no claim `{min(unknown)}`.")
    if second_check:
        require_extra("cvc5", "evm")
    from demur.proof.evm import session

    return session.prove(package, only, second_check, progress)


def audit(target: str | Path, progress: Callable[[str], None] = lambda step: None) -> Audit:
    package = load(target)
    from demur.proof.evm import session

    return session.audit(package, progress)
