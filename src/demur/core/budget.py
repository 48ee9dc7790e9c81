"""The time that a check has: a deadline for all of it, and a budget that its searches share."""

from __future__ import annotations

import contextlib
import math
import signal
import threading
import time
from collections.abc import Iterator
from contextvars import ContextVar

from demur.core.errors import Inconclusive

#: How long work that watches the deadline has to end by itself, before it is interrupted.
_GRACE_SECONDS = 2


class Deadline:
    """When a whole check must end. `with deadline:` puts it on all that the block starts."""

    def __init__(self, seconds: float = math.inf, reason: str = "the check was cancelled") -> None:
        self._end = time.monotonic() + seconds
        self.reason = reason

    def __enter__(self) -> None:
        self._outer = _CURRENT.set(self)

    def __exit__(self, *exception: object) -> None:
        _CURRENT.reset(self._outer)

    @staticmethod
    def current() -> Deadline:
        """A new thread has none, so ask before starting one."""
        return _CURRENT.get(None) or Deadline()

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def cancel(self) -> None:
        """Bring it forward to now, from any thread."""
        self._end = -math.inf

    def enforce(self) -> None:
        if not self.remaining:
            raise Inconclusive(self.reason)

    @contextlib.contextmanager
    def limiting(self) -> Iterator[None]:
        """Raises `Inconclusive` unless the block ends in time. In the main thread it interrupts the block."""
        self.enforce()
        with contextlib.ExitStack() as alarm:
            if self._end < math.inf and threading.current_thread() is threading.main_thread():
                previous = signal.signal(signal.SIGALRM, lambda *_: self.enforce())
                alarm.callback(signal.signal, signal.SIGALRM, previous)
                alarm.callback(signal.setitimer, signal.ITIMER_REAL, 0)
                # It repeats, since the block may catch the error and go on.
                signal.setitimer(signal.ITIMER_REAL, self.remaining + _GRACE_SECONDS, _GRACE_SECONDS)
            yield
        self.enforce()


_CURRENT: ContextVar[Deadline] = ContextVar("deadline")


class Budget:
    def __init__(self, seconds: float) -> None:
        self.remaining = seconds

    @contextlib.contextmanager
    def spending(self, share: float = 1.0) -> Iterator[float]:
        """Gives the `time.monotonic()` at which this share of what is left runs out."""
        started = time.monotonic()
        try:
            # A search can stop anywhere, and the checks after it cannot.
            yield started + min(self.remaining, Deadline.current().remaining / 2) * share
        finally:
            self.remaining = max(0.0, self.remaining - (time.monotonic() - started))
