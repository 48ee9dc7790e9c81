"""Results to standard output or a file, and progress to standard error."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from demur.core.errors import Inconclusive, InputError
from demur.report.words import printable

_QUIET_SECONDS = 2.0
_REMINDER_SECONDS = 30.0


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def show(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # `| head` has read enough, and the exit status still carries the verdict.
        if not isinstance(error, BrokenPipeError):
            raise Inconclusive(f"cannot write to standard output: {error.strerror}.") from None


def save(name: str, text: str) -> None:
    try:
        Path(name).write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise InputError(f"cannot write {name}: {error.strerror}.") from None


@contextlib.contextmanager
def progress(every: float = 0) -> Iterator[Callable[[str], None]]:
    """Say nothing in a short run. In a long one, say each step, and now and then that it goes on.

    Steps that come within `every` seconds of the last one that was said are passed over.
    """
    started = said = time.monotonic()
    finished = threading.Event()
    step = "reading the change"

    def say() -> None:
        print(f"demur: {printable(step)} ({time.monotonic() - started:.0f} s)", file=sys.stderr, flush=True)

    def report(text: str) -> None:
        nonlocal step, said
        step, now = text, time.monotonic()
        if now - started > _QUIET_SECONDS and now - said >= every:
            said = now
            say()

    def remind() -> None:
        pause = _QUIET_SECONDS
        while not finished.wait(pause):
            say()
            pause = _REMINDER_SECONDS

    threading.Thread(target=remind, daemon=True).start()
    try:
        yield report
    finally:
        finished.set()
