"""The record of a run's events. Lines are only ever added, so that a kill loses at most the last."""

from __future__ import annotations

import contextlib
import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from demur.core.errors import InputError
from demur.core.files import read_file

_MAX_BYTES = 500_000_000


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Journal:
    def __init__(self, file: Path) -> None:
        self._file = file
        data = read_file(file, _MAX_BYTES) if file.exists() else b""
        self._is_torn = bool(data) and not data.endswith(b"\n")
        self.events: list[dict[str, Any]] = []
        for line in data.splitlines():
            with contextlib.suppress(ValueError, RecursionError):  # a line that a kill cut short
                self.events.append(json.loads(line))
        if not all(isinstance(event, dict) and "event" in event for event in self.events):
            raise InputError(f"{file} is damaged: one of its lines is no event.")

    def add(self, kind: str, *, durable: bool = False, **fields: Any) -> None:
        event = {"event": kind, "at": now(), **fields}
        with self._file.open("a", encoding="utf-8") as stream:
            stream.write("\n" * self._is_torn + json.dumps(event) + "\n")
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        self._is_torn = False
        self.events.append(event)

    def of(self, *kinds: str) -> list[dict[str, Any]]:
        return [event for event in self.events if event["event"] in kinds]
