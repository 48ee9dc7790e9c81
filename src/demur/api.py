"""The public Python API: the names in `__all__`. A module that the manual does not name is private."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from demur.change.git import Repository
from demur.core.errors import InputError
from demur.core.findings import Check, Finding, Related, Report
from demur.core.settings import Intent
from demur.engines.claims.model import ClaimsReport
from demur.engines.claims.model import Result as ClaimResult
from demur.engines.claims.run import check_claims
from demur.gate import pipeline
from demur.gate.request import Request, prepare

__all__ = [
    "Check",
    "ClaimResult",
    "ClaimsReport",
    "Finding",
    "InputError",
    "Related",
    "Report",
    "check",
    "claims",
]

_Path = str | os.PathLike[str]


def check(
    directory: _Path = ".",
    *,
    base: str | None = None,
    head: str | None = None,
    patch: str | bytes | None = None,
    intent: Intent | None = None,
    static: bool | None = None,
    strict: bool | None = None,
    python: _Path | None = None,
    test_cmd: Sequence[str] | None = None,
    lint_cmd: str | None = None,
    scope: Sequence[str] | None = None,
    rename: Sequence[str] | None = None,
    summary: str | None = None,
    task: str | None = None,
    config: _Path | None = None,
    budget: float | None = None,
) -> Report:
    """Gate a change, as `demur check` does. `patch`, `summary` and `task` are texts, not the names of files.

    An argument left at None is taken from the settings. Bad input raises `InputError`.
    """
    options = {
        "base": base,
        "intent": intent,
        "static": static,
        "strict": strict,
        "python": python and os.fspath(python),
        "test-cmd": test_cmd,
        "lint-cmd": lint_cmd,
        "scope": scope,
        "rename": rename,
        "budget": budget,
    }
    request = Request(
        head=head,
        patch=patch.encode(errors="surrogateescape") if isinstance(patch, str) else patch,
        config=Path(config) if config else None,
        options={key: value for key, value in options.items() if value is not None},
    )
    request = request.with_text("summary", summary or "").with_text("task", task or "")
    with Repository.open(Path(directory)) as repository:
        return pipeline.check(*prepare(repository, request))


def claims(
    directory: _Path = ".",
    *,
    file: _Path | None = None,
    text: str | None = None,
    static: bool = False,
    python: _Path | None = None,
) -> ClaimsReport:
    """Test statements about the work tree, as `demur claims` does.

    They come from `text` or `file`, as TOML or prose, or else from the settings.
    """
    if file is not None and text is not None:
        raise InputError("`file` and `text` each hold the claims. Give one of them.")
    interpreter = os.fspath(python) if python else None
    return check_claims(
        Path(directory), Path(file) if file else None, text=text, static=static, python=interpreter
    )
