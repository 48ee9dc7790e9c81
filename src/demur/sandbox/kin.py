"""Finds processes by their descent, and ends them. Where there is no /proc, it finds none."""

from __future__ import annotations

import os
import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

_PARENT, _GROUP = 1, 2


def everyone() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()] if os.path.isdir("/proc") else []


def environment_of(pid: int) -> bytes:
    return _read(pid, "environ")


def parent_of(pid: int) -> int | None:
    return _status(pid, _PARENT)


def members_of(group: int) -> list[int]:
    return [pid for pid in everyone() if _status(pid, _GROUP) == group]


def descends_from(ancestor: int, pid: int) -> bool:
    parent = parent_of(pid)
    while parent and parent != ancestor:
        parent = parent_of(parent)
    return parent == ancestor


def kill_all(find: Callable[[], Iterable[int]]) -> None:
    """Kill what `find` names and all their descendants. Each is stopped first, so that none forks away."""
    stopped: set[int] = set()
    found = set(find())
    while found:
        _send(signal.SIGSTOP, found)
        stopped |= found
        found = {*find(), *(pid for pid in everyone() if parent_of(pid) in stopped)} - stopped
    _send(signal.SIGKILL, stopped)


def _send(number: int, pids: Iterable[int]) -> None:
    for pid in pids:
        try:
            os.kill(pid, number)
        except OSError:
            continue


def _status(pid: int, field: int) -> int | None:
    fields = _read(pid, "stat").rpartition(b")")[2].split()
    return int(fields[field]) if fields else None


def _read(pid: int, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as stream:
            return stream.read()
    except OSError:
        return b""
