"""The program that outlives demur, to end the commands and remove the folders that demur could not."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import sys
import time
from collections.abc import Collection
from pathlib import Path

from demur.sandbox import files, kin

#: Inherited by all that a command starts, so that a daemon which leaves the process group is still found.
MARK = "DEMUR_PROCESS"
#: Seconds between attempts on a folder, in which a process that was killed may yet finish a write.
_PAUSES = (0, 0.1, 0.5, 2)


def end_command(mark: str, groups: Collection[int]) -> None:
    """Kill these process groups, whatever bears the mark, and all that descends from either."""
    needle = f"{MARK}={mark}".encode()
    live = [group for group in groups if _signal_group(group, signal.SIGSTOP)]
    kin.kill_all(
        lambda: [
            *(pid for group in live for pid in kin.members_of(group)),
            *(pid for pid in kin.everyone() if needle in kin.environment_of(pid)),
        ]
    )
    for group in live:
        _signal_group(group, signal.SIGKILL)


def _signal_group(group: int, number: int) -> bool:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
        return True
    return False


def main() -> None:
    """Each line of the input adds or drops something to sweep. The input ends when demur does."""
    held: dict[str, dict[str, list[int]]] = {"command": {}, "folder": {}}
    for line in sys.stdin:
        with contextlib.suppress(ValueError):  # demur was killed in the middle of it
            kind, name, groups = json.loads(line)
            if groups is None:
                held[kind].pop(name, None)
            else:
                held[kind][name] = groups
    for mark, groups in held["command"].items():
        end_command(mark, groups)
    for folder in map(Path, held["folder"]):
        for pause in _PAUSES:
            if folder.exists():
                time.sleep(pause)
                files.remove_tree(folder)
