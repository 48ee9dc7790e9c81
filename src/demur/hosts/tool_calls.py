"""The paths that an agent's tool calls named, read from its transcript."""

from __future__ import annotations

import contextlib
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

_EDITOR = re.compile(r"(?<!todo)(edit|write|patch|replace|delete)", re.IGNORECASE)
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_WORD = re.compile(r""""([^"\n]+)"|'([^'\n]+)'|([^\s"';&|<>()=]+)""")
_PATH_KEYS = ("file_path", "notebook_path", "path", "target_file", "workdir", "working_directory")
_COMMAND_KEYS = ("command", "cmd")


@dataclass
class Call:
    #: Where it is in the transcript, in bytes.
    offset: int
    #: As the agent spelt them, or from its folder where the transcript tells that.
    paths: set[Path]
    #: The tool edits the files that it names. Any other may have only read them.
    edits: bool
    #: When it started and ended. Infinite where the transcript does not tell.
    start: float
    end: float = math.inf


def calls_in(transcript: Path | None) -> list[Call]:
    calls: dict[object, Call] = {}
    for offset, record in _records(transcript):
        moment = math.inf
        with contextlib.suppress(KeyError, TypeError, ValueError):
            moment = datetime.fromisoformat(record["timestamp"]).timestamp()
        for block in _blocks(record):
            key = str(block.get("call_id") or block.get("tool_use_id") or block.get("id") or len(calls))
            if isinstance(name := block.get("name"), str):
                given = block.get("input") or block.get("arguments")
                paths = {Path(str(record.get("cwd", "")), each) for each in _names(given)}
                calls[key] = Call(offset, paths, bool(_EDITOR.search(name)), moment)
            elif key in calls:
                calls[key].end = moment
    return list(calls.values())


def _records(transcript: Path | None) -> Iterator[tuple[int, dict[str, Any]]]:
    if transcript is None or not transcript.is_file():
        return
    with transcript.open("rb") as file:
        for line in file:
            if b"tool_use" in line or b"call_id" in line:
                with contextlib.suppress(ValueError):  # it may still be being written
                    if isinstance(record := json.loads(line), dict):
                        yield file.tell() - len(line), record


def _blocks(record: dict[str, Any]) -> list[dict[str, Any]]:
    """Claude Code and Cursor list calls and results in a message. Codex gives each a record."""
    message = record.get("message")
    blocks = message.get("content") if isinstance(message, dict) else [record.get("payload")]
    return [block for block in blocks if isinstance(block, dict)] if isinstance(blocks, list) else []


def _names(given: object) -> Iterator[str]:
    if isinstance(given, str):
        yield from _PATCHED_FILE.findall(given)
        with contextlib.suppress(ValueError):
            given = json.loads(given)
    if isinstance(given, dict):
        yield from (given[key] for key in _PATH_KEYS if isinstance(given.get(key), str))
        yield from _PATCHED_FILE.findall(str(given.get("input", "")))
        for command in filter(None, map(given.get, _COMMAND_KEYS)):
            text = " ".join(map(str, command)) if isinstance(command, list) else str(command)
            yield from map("".join, _WORD.findall(text))
