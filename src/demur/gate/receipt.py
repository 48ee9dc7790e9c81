"""The stored record of one check: what was checked, how, and with what result."""

from __future__ import annotations

import base64
import hashlib
import json
import platform
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from demur import __version__
from demur.change.model import Change
from demur.change.patch.paths import path_fault
from demur.change.tree import EXECUTABLE, FILE, SUBMODULE, SYMLINK, Blob, SubmoduleEdits
from demur.core import installation, settings_file
from demur.core.errors import InputError
from demur.core.findings import Check, Report
from demur.core.settings import Settings
from demur.core.tables import require_version
from demur.core.text import decode_text
from demur.gate import attestation
from demur.gate.rules import all_rules
from demur.report.as_json import as_object

FORMAT, VERSION = "demur.receipt", 1
MAX_BYTES = 500_000_000
#: Stands for the work tree's folder, so that a receipt holds at another path.
_ROOT = "{root}"


def write(change: Change, settings: Settings, report: Report) -> str:
    table = _portable_settings(settings, change.root)
    attachments = {name: _packed(data) for name, data in settings.attachments.items()}
    outcome = as_object(report)
    paths = [path for file in change.files for path in file if path]
    document = {
        "schema": f"{FORMAT}/{VERSION}",
        "verdict": report.verdict,
        "description": report.description,
        "demur": {
            "version": __version__,
            "digest": installation.source_digest(),
            "python": platform.python_version(),
        },
        "base": {"commit": change.base_commit, "digest": change.base.digest()},
        "head": {"commit": change.head_commit, "digest": change.head.digest()},
        "patch": {
            "digest": patch_digest(change),
            "file_digest": change.patch_digest,
            "repairs": list(change.repairs),
            "already_in_base": change.already_in_base,
            "messages": list(change.messages),
            # No clone has work that was never committed, so it travels with the receipt.
            "files": None if change.head_commit else _packed_files({p: change.head.blob(p) for p in paths}),
        },
        "settings": {"digest": settings_digest(table, attachments), "values": table},
        "attachments": attachments,
        "checks": [_described(check) for check in report.checks],
        **{key: outcome[key] for key in ("findings", "unanalysed", "tests", "notes")},
    }
    return json.dumps(document, indent=2, default=str) + "\n"


def read(data: bytes, name: str) -> dict[str, Any]:
    try:
        document = attestation.unwrapped(json.loads(decode_text(data)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not a receipt: it is not JSON ({error}).") from None
    kind, _, version = str(document.get("schema") if isinstance(document, dict) else "").partition("/")
    if kind != FORMAT:
        raise InputError(f"{name} is not a receipt. `demur check --receipt FILE` writes one.")
    require_version(version, VERSION, name)
    if missing := _misfit(document, _SHAPE):
        raise InputError(f"{name} is damaged: `{missing.lstrip('.')}` is missing or has the wrong type.")
    return dict(document)


def digest_of(value: object) -> str:
    return "sha256:" + hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def patch_digest(change: Change) -> str:
    """Of the difference itself, in whatever form it arrived."""
    paths = sorted({path for file in change.files for path in file if path})
    return digest_of([(path, change.base.entries.get(path), change.head.entries.get(path)) for path in paths])


def settings_of(document: dict[str, Any], name: str, root: Path | None) -> Settings:
    settings = settings_file.updated(Settings(), document["settings"]["values"], name, all_rules())
    try:
        attachments = {key: _unpacked(text) for key, text in document["attachments"].items()}
    except (ValueError, TypeError, zlib.error):
        raise InputError(f"{name} is damaged: its `attachments` cannot be unpacked.") from None
    if missing := set(settings.attachment_names) - set(attachments):
        raise InputError(f"{name} is damaged: {min(missing)} is not among its `attachments`.")
    return _with_paths(replace(settings, attachments=attachments), _ROOT, str(root or Path.cwd()))


def settings_digest(table: dict[str, Any], attachments: dict[str, str]) -> str:
    # Tools that pass JSON on write 900.0 as 900.
    numbers = {key: int(v) for key, v in table.items() if isinstance(v, float) and v.is_integer()}
    return digest_of([table | numbers, attachments])


def files_of(document: dict[str, Any], name: str) -> dict[str, Blob | None]:
    try:
        return _unpacked_files(document["patch"]["files"] or {}, name)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, zlib.error):
        raise InputError(f"{name} is damaged: the files under `patch.files` cannot be unpacked.") from None


def _unpacked_files(files: dict[str, Any], name: str) -> dict[str, Blob | None]:
    def blob(packed: dict[str, Any]) -> Blob:
        if packed["mode"] not in (FILE, EXECUTABLE, SYMLINK, SUBMODULE):
            raise ValueError
        edits = packed.get("edits")
        inner = edits and SubmoduleEdits(str(edits["commit"]), _unpacked_files(edits["files"], name))
        return Blob(_unpacked(packed["data"]), packed["mode"], inner or None)

    for path in files:
        if fault := path_fault(path):
            raise InputError(f"{name} is damaged: the path {path[:200]!r} {fault}.")
    return {path: blob(packed) if packed else None for path, packed in files.items()}


def _packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode()


def _unpacked(text: str) -> bytes:
    return zlib.decompressobj().decompress(base64.b64decode(text), MAX_BYTES)


def _packed_files(blobs: Mapping[str, Blob | None]) -> dict[str, Any]:
    def packed(blob: Blob) -> dict[str, Any]:
        fields: dict[str, Any] = {"mode": blob.mode, "data": _packed(blob.data)}
        if blob.edits:
            fields["edits"] = {"commit": blob.edits.commit, "files": _packed_files(blob.edits.files)}
        return fields

    return {path: packed(blob) if blob else None for path, blob in blobs.items()}


def _portable_settings(settings: Settings, root: Path | None) -> dict[str, Any]:
    steering = replace(
        settings, base=None, format=Settings.format, output=None, receipt=None, attestation=None
    )
    if steering.python and "/" in steering.python:
        steering = replace(steering, python=str(Path(steering.python).absolute()))
    return settings_file.as_table(_with_paths(steering, str(root), _ROOT) if root else steering)


def _with_paths(settings: Settings, old: str, new: str) -> Settings:
    def moved(text: str) -> str:
        return text.replace(f"{old}/", f"{new}/")

    return replace(
        settings,
        python=settings.python and moved(settings.python),
        lint_cmd=settings.lint_cmd and moved(settings.lint_cmd),
        setup_cmd=tuple(map(moved, settings.setup_cmd)),
        test_cmd=tuple(map(moved, settings.test_cmd)),
    )


def _described(check: Check) -> dict[str, Any]:
    rule = all_rules()[check.rule]
    return {
        "rule": check.rule,
        "status": check.status,
        "reason": check.reason,
        "method": rule.method,
        "oracle": rule.oracle,
        "control": {
            "known_bad": [control.name for control in rule.bad],
            "look_alike": [control.name for control in rule.good],
            "seen": "by `demur controls`; in this run, by what its method says"
            if rule.runs_code
            else "in this installation, before the rule was trusted",
        },
        "denominator": dict(check.examined),
        "limitation": rule.limitation,
    }


_TREE = {"commit": str | None, "digest": str}
_SHAPE = {
    "verdict": str,
    "description": str,
    "demur": {"version": str, "digest": str},
    "base": _TREE,
    "head": _TREE,
    "patch": {"digest": str, "already_in_base": bool, "messages": [str], "files": dict | None},
    "settings": {"digest": str, "values": dict},
    "attachments": dict,
    "checks": [{"rule": str, "status": str}],
    "findings": [{"rule": str, "severity": str, "fingerprint": str, "path": str | None}],
}


def _misfit(value: Any, shape: Any, place: str = "") -> str:
    """The first place at which a value lacks the shape, or ""."""
    if isinstance(shape, dict) and isinstance(value, dict):
        misfits = (_misfit(value.get(key, ...), part, f"{place}.{key}") for key, part in shape.items())
    elif isinstance(shape, list) and isinstance(value, list):
        misfits = (_misfit(item, shape[0], place) for item in value)
    else:
        return "" if not isinstance(shape, dict | list) and isinstance(value, shape) else place
    return next(filter(None, misfits), "")
