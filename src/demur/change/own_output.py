"""Tells what demur wrote, or is writing, from the files of a change."""

from __future__ import annotations

import os
import posixpath
import stat
from pathlib import Path

from demur.core.patterns import lazy_pattern
from demur.core.roles import language_of

#: A file's device and inode, which all of its names share.
Identity = tuple[int, int]

_OPENING_BYTES = 600
_OPENINGS = (
    rb"(demur: )?(ACCEPT|REJECT|INCONCLUSIVE)  .*\d+ files? changed",
    rb"demur: \S+ \S",  # progress, or a refusal
    rb"## demur: (accept|reject|inconclusive)\n",
    rb"<!doctype html>\n.*<title>demur: ",
    rb'\{\s*"schema": ?"demur\.[a-z.]+/\d',
    rb'(?s:\{\s*"_type":.*"predicateType": ?"urn:demur:)',
    rb'(?s:\{\s*"\$schema":.*"driver": ?\{\s*"name": ?"demur")',
    rb"change[ ,]+verdict[ ,]+errors[ ,]+warnings",
    rb"The receipt (holds:|does not hold\.)",
    rb"# Scope of the proof in .*\n\nThe audit's verdict is ",
)
_OPENING = lazy_pattern(b"|".join(_OPENINGS))
#: What is left of a report that went through `tail`, `grep` or `jq`.
_EXCERPT = lazy_pattern(
    rb"(?m:^(error|warning|note) [a-z-]+  .*\[[0-9a-f]{16}\]$)"
    rb"|(?m:^  (skipped {7}|(inconclusive|not analysed)  )\S)"
    rb'|"schema": ?"demur\.[a-z.]+/\d|"fingerprint": ?"[0-9a-f]{16}"|\A"?(accept|reject|inconclusive)"?\n\Z'
)
_SETTINGS_SUFFIXES = (".toml", ".yml", ".yaml", ".ini", ".cfg")
_OUTPUT_SUFFIXES = ("", ".txt", ".log", ".out", ".err", ".md", ".html", ".json", ".jsonl", ".sarif", ".csv")


def is_code_or_settings(path: str) -> bool:
    return bool(language_of(path)) or path.endswith(_SETTINGS_SUFFIXES)


def is_own_output(data: bytes) -> bool:
    """Whether content starts as one of demur's reports, receipts, tables or logs does."""
    return bool(_OPENING.match(data[:_OPENING_BYTES]))


def is_excerpt(path: str, data: bytes) -> bool:
    """Whether a file that is named like an output holds part of a report. A page may only quote one."""
    return may_await_output(path) and not path.endswith((".md", ".html")) and bool(_EXCERPT.search(data))


def holds_own_output(file: Path) -> bool:
    if not identity_of(file) or not os.access(file, os.R_OK):
        return False
    with file.open("rb") as stream:
        return is_own_output(stream.read(_OPENING_BYTES))


def may_await_output(path: str) -> bool:
    """Whether an empty file of this name could be one that `tee` or a shell has opened for demur."""
    name = posixpath.basename(path)
    return not name.startswith(".") and posixpath.splitext(name)[1] in _OUTPUT_SUFFIXES


def identity_of(file: Path | int) -> Identity | None:
    """The identity of the regular file behind a name or a descriptor, if there is one."""
    try:
        status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def redirections() -> set[Identity]:
    """The files that standard output and standard error go to."""
    return set(filter(None, map(identity_of, (1, 2))))
