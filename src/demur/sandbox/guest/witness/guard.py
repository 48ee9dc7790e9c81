"""Keeps calls with made-up arguments from acting on the world, and from running for ever.

This is a second line behind the sandbox, against accidents. It does not hold hostile code.
"""

from __future__ import annotations

import contextlib
import os
import resource
import signal
import sys
import time
from typing import Any, Iterator

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_ACTIONS = frozenset(
    "os.remove os.rename os.rmdir os.mkdir os.chmod os.chown os.link os.symlink os.truncate os.utime "
    "os.setxattr os.removexattr os.chdir os.system os.exec os.fork os.forkpty os.posix_spawn os.spawn "
    "os.kill os.killpg subprocess.Popen shutil.rmtree shutil.move shutil.copytree pty.spawn "
    "socket.connect socket.bind socket.sendto socket.sendmsg socket.getaddrinfo socket.gethostbyname "
    "socket.gethostbyaddr socket.getnameinfo webbrowser.open syslog.syslog".split()
)
_SPARE_BYTES = 2**30
#: A call that waits uses no CPU time, so the clock ends it too, though much later on a busy machine.
_WAITING_FACTOR = 10
_SECONDS_TO_IMPORT = 1.5


class Stopped(BaseException):
    """The scenario cannot be compared."""


class Guard:
    #: Why the running scenario was stopped. It is kept here, since code may swallow any exception.
    reason = ""


def _stop(reason: str) -> None:
    Guard.reason = Guard.reason or reason
    raise Stopped


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        if isinstance(arguments[0], int) or (arguments[2] & _WRITING and arguments[0] != os.devnull):
            _stop("writes files")
    elif event == "import" and signal.getitimer(signal.ITIMER_PROF)[0]:
        _start_timers(_SECONDS_TO_IMPORT)
    elif event in _ACTIONS or (event == "sqlite3.connect" and arguments[0] != ":memory:"):
        _stop("acts on files, processes or the network")


def install() -> None:
    with contextlib.suppress(OSError, ValueError), open("/proc/self/statm") as stream:
        limit = int(stream.read().split()[0]) * resource.getpagesize() + _SPARE_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    signal.signal(signal.SIGPROF, lambda *_: _stop("runs too long"))
    signal.signal(signal.SIGALRM, lambda *_: _stop("waits"))
    if "asyncio" in sys.modules:
        _skip_asynchronous_sleeps(sys.modules["asyncio"])
    sys.dont_write_bytecode = True
    sys.addaudithook(_audit)


def skip_sleeps() -> None:
    def sleep(seconds: float) -> None:
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")

    time.sleep = sleep  # type: ignore[assignment]


def _skip_asynchronous_sleeps(asyncio: Any) -> None:
    sleep = asyncio.sleep
    asyncio.sleep = lambda delay, result=None: sleep(0, result)


def _start_timers(seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, seconds, seconds)
    signal.setitimer(signal.ITIMER_REAL, seconds * _WAITING_FACTOR, seconds * _WAITING_FACTOR)
    # A long operation in C is deaf to handlers. This signal has none, and ends the process.
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds * 3)


@contextlib.contextmanager
def limited(seconds: float) -> Iterator[None]:
    Guard.reason = ""
    _start_timers(seconds)
    try:
        yield
    finally:
        _start_timers(0)
