"""Tells the sweeper what must not outlast this process, since SIGKILL leaves no time to clear up."""

from __future__ import annotations

import contextlib
import json
import os
import secrets
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from demur.sandbox import files, sweeper
from demur.sandbox.own_programs import own_environment, own_program


class _Line:
    """The pipe to this process's sweeper, which is started on first use."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pipe: int | None = None

    def tell(self, kind: str, name: str, groups: Sequence[int] | None) -> None:
        with self._lock, contextlib.suppress(BrokenPipeError):
            if self._pipe is None:
                self._pipe = _start_sweeper()
            os.write(self._pipe, json.dumps([kind, name, groups]).encode() + b"\n")

    def let_go(self) -> None:
        """A fork gets a sweeper of its own, and must not keep its parent's waiting."""
        if self._pipe is not None:
            os.close(self._pipe)
        self._lock, self._pipe = threading.Lock(), None


def _start_sweeper() -> int:
    """As an orphan in a session of its own, so that a kill of demur's group or children misses it."""
    reading, writing = os.pipe()
    subprocess.run(
        ["/bin/sh", "-c", 'exec 3<&0; "$@" <&3 &', "sh", *own_program(sweeper.__name__)],
        cwd="/",
        env=own_environment(),
        stdin=reading,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        check=True,
    )
    os.close(reading)
    return writing


_line = _Line()
os.register_at_fork(after_in_child=_line.let_go)


def note_command(mark: str, groups: Sequence[int] = ()) -> None:
    _line.tell("command", mark, groups)


def end_command(mark: str, groups: Sequence[int]) -> None:
    sweeper.end_command(mark, groups)
    _line.tell("command", mark, None)


def new_folder() -> Path:
    """A private temporary folder. The sweeper knows of it before it exists."""
    folder = Path(tempfile.gettempdir()).resolve() / f"demur-{secrets.token_urlsafe(6)}"
    _line.tell("folder", str(folder), ())
    folder.mkdir(0o700)
    return folder


def remove_folder(folder: Path) -> None:
    files.remove_tree(folder)
    if not folder.exists():
        _line.tell("folder", str(folder), None)


@contextlib.contextmanager
def temporary_folder() -> Iterator[Path]:
    folder = new_folder()
    try:
        yield folder
    finally:
        remove_folder(folder)
