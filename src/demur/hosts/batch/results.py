"""One line of JSON for each change, in a file that survives a kill."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from demur.change.git import Repository
from demur.core.errors import InputError, explained
from demur.core.tables import require_version
from demur.gate import pipeline
from demur.gate.request import Request, prepare
from demur.hosts.batch.items import Item
from demur.report.as_json import as_object

_FORMAT, _VERSION = "demur.batch", 1
SCHEMA = f"{_FORMAT}/{_VERSION}"
_MAX_LINE_BYTES = 200_000_000
_OPENING = json.dumps({"schema": SCHEMA})[:-1].encode()
_REST_ON_A_COMMAND = ("failing-tests", "lint-not-fixed")
#: What demur and the system say of a process that was stopped, or that ran out of something.
_CUT_SHORT = re.compile(
    r"\bhangs\b|ends without a result|was stopped|was killed|No space left|quota exceeded|MemoryError"
    r"|Cannot allocate memory|Too many open files|Resource temporarily unavailable|\bE(NOSPC|NOMEM|MFILE)\b"
    r"|exited with status (127|137)"
)


class Job(NamedTuple):
    item: Item
    key: str
    request: Request


class Row(NamedTuple):
    """All that the table needs of a result, so that memory does not grow with the reports."""

    name: str
    verdict: str
    errors: int
    warnings: int
    first: str
    #: False where a trouble that may pass, such as a full disk or a missing tool, could be behind it.
    is_final: bool


def run(job: Job) -> str:
    item = job.item
    if item.fault:
        return failure(job, item.fault)
    options = {**job.request.options, **({"base": item.base} if item.base else {})}
    request = replace(job.request, head=item.head, patch=item.patch, patch_name=item.name, options=options)
    try:
        with Repository.open(item.folder) as repository:
            report = pipeline.check(*prepare(repository, request))
    except Exception as error:  # one bad item must not end the batch
        return failure(job, str(explained(error) or f"{type(error).__name__}: {error}"))
    return _line(job, report.verdict, None, as_object(report))


def failure(job: Job, cause: str) -> str:
    return _line(job, "error", cause, None)


def _line(job: Job, verdict: str, error: str | None, report: dict[str, Any] | None) -> str:
    result = {"schema": SCHEMA, "name": job.item.name, "key": job.key, "verdict": verdict, "error": error}
    return json.dumps({**result, "report": report}, default=str) + "\n"


def row_of(line: str | bytes) -> tuple[str, Row]:
    result = json.loads(line)
    report = result["report"] or {"findings": [], "checks": []}
    found = [finding for finding in report["findings"] if finding["severity"] != "note"]
    reasons = [
        *(f"{f['rule']} {f['path'] or ''}".strip() + f":{f['line']}" * bool(f["line"]) for f in found),
        *(f"{c['rule']}: {c['reason']}" for c in report["checks"] if c["status"] == "inconclusive"),
    ]
    errors = sum(finding["severity"] == "error" for finding in found)
    first = result["error"] or next(iter(reasons), "")
    counts = errors, len(found) - errors
    return result["key"], Row(result["name"], result["verdict"], *counts, first[:300], _is_final(result))


def _is_final(result: dict[str, Any]) -> bool:
    if result["verdict"] not in ("accept", "reject"):
        return False
    report = result["report"]
    messages = (f["message"] for f in report["findings"] if f["rule"] in _REST_ON_A_COMMAND)
    gaps = (check for check in report["checks"] if check["status"] == "inconclusive")
    return not any(gaps) and not any(map(_CUT_SHORT.search, messages))


@contextlib.contextmanager
def journal(path: Path) -> Iterator[tuple[dict[str, Row], Callable[[str], None]]]:
    """The latest result that the file holds for each key, and a function that adds one for good."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file, so no batch could resume from it. Name a file.")
    with path.open("a+b") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # unlike flock, workers do not inherit it
        except OSError:
            raise InputError(f"another batch is writing {path}. Wait for it, or name another file.") from None

        def add(line: str) -> None:
            file.write(line.encode())
            file.flush()
            os.fsync(file.fileno())

        file.seek(0)
        rows: dict[str, Row] = {}
        whole, line = 0, b"\n"
        for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE_BYTES), b""), 1):
            try:
                if text := line.removeprefix(b"\xef\xbb\xbf").strip():
                    rows.update([_stored(text, f"{path}:{number}")])
            except (ValueError, KeyError, TypeError, RecursionError):
                is_whole = line.endswith(b"\n") or len(line) == _MAX_LINE_BYTES
                if is_whole or not _OPENING.startswith(line[: len(_OPENING)]):
                    raise InputError(f"{path}:{number} is no result of a batch. Name another file.") from None
                file.truncate(whole)  # a kill cut it short
                break
            whole += len(line)
        else:
            add("" if line.endswith(b"\n") else "\n")
        yield rows, add


def _stored(line: bytes, place: str) -> tuple[str, Row]:
    kind, _, version = str(json.loads(line)["schema"]).partition("/")
    if kind == _FORMAT:
        require_version(version, _VERSION, place)
    return row_of(line)
