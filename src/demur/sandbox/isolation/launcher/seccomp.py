"""The seccomp filter, which refuses some system calls and hands others over to be judged."""

from __future__ import annotations

import ctypes
import errno
import os
import struct

from demur.sandbox.isolation.launcher import kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _ASK, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_X32_CALLS = 0x40000000
_SET_FILTER, _WITH_LISTENER = 1, 1 << 3
#: Or a signal could make a call fail that never does so outside.
_UNINTERRUPTED = 1 << 5
_RECEIVE, _SEND, _GO_AHEAD = 0xC0502100, 0xC0182101, 1
_QUESTION = struct.Struct("=QIIiIQ6Q")
#: Unix, IPv4, IPv6, and netlink, through which a program learns its own addresses.
_FAMILIES = (1, 2, 10, 16)
#: The requests behind `chattr`, which need no more than a file that is open for reading.
_SET_FILE_FLAGS = (0x40086602, 0x401C5820)
#: Other ways to the same ends. A program falls back from these as it does on an old kernel.
_ABSENT = (
    *("io_uring_setup", "openat2", "setxattrat", "removexattrat", "file_setattr"),
    *("mq_unlink", "add_key", "keyctl"),
)


def filter_this_thread(judged: Iterable[str]) -> int:
    """Returns the descriptor on which the `judged` calls arrive."""
    absent, refused = _step(_RETURN, _FAIL | errno.ENOSYS), _step(_RETURN, _FAIL | errno.EACCES)
    allowed, asked = _step(_RETURN, _ALLOW), _step(_RETURN, _ASK)
    bodies = dict.fromkeys(_ABSENT, absent) | dict.fromkeys(judged, asked)
    bodies["socket"] = _argument(0) + b"".join(_when(family, allowed) for family in _FAMILIES) + refused
    bodies["ioctl"] = _argument(1) + b"".join(_when(flags, refused) for flags in _SET_FILE_FLAGS) + allowed
    if "sendto" in bodies:  # without an address it goes where `connect` was allowed to
        bodies["sendto"] = _argument(5) + _when(0, allowed) + asked
    for name, flags in (("open", 1), ("openat", 2)):  # early Landlock takes this for reading
        bodies[name] = _argument(flags) + _step(_AND, os.O_TRUNC | os.O_ACCMODE)
        bodies[name] += _when(os.O_TRUNC, refused) + allowed
    program = _step(_LOAD, _ARCHITECTURE) + _step(_IF_EQUAL, kernel.ARCHITECTURE, 1, 0) + absent
    program += _step(_LOAD, _NUMBER) + _step(_IF_AT_LEAST, _X32_CALLS, 0, 1) + absent
    program += b"".join(_when(kernel.NUMBERS[n], body) for n, body in bodies.items() if n in kernel.NUMBERS)
    steps = ctypes.create_string_buffer(program + allowed)
    header = struct.pack("HP", len(steps) // len(allowed), ctypes.addressof(steps))
    return kernel.call("seccomp", _SET_FILTER, _WITH_LISTENER | _UNINTERRUPTED, header)


def answer_calls(listener: int, judge: Callable[[int, str, list[int]], int]) -> None:
    """`judge` gets the caller, the call and its arguments, and gives an error number, or 0 to allow it."""
    names = {number: name for name, number in kernel.NUMBERS.items()}
    while True:
        question = ctypes.create_string_buffer(_QUESTION.size)
        try:
            kernel.call("ioctl", listener, _RECEIVE, question)
            ticket, caller, _, number, _, _, *arguments = _QUESTION.unpack(question.raw)
            try:
                error = judge(caller, names[number], arguments)
            except Exception:  # arguments that cannot be read cannot be allowed
                error = errno.EACCES
            kernel.call(
                "ioctl", listener, _SEND, struct.pack("=QqiI", ticket, 0, -error, 0 if error else _GO_AHEAD)
            )
        except (FileNotFoundError, InterruptedError):  # the caller has ended
            continue


def _step(operation: int, value: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("=HBBI", operation, skip_if_so, skip_if_not, value)


def _argument(index: int) -> bytes:
    return _step(_LOAD, _ARGUMENTS + 8 * index)


def _when(value: int, body: bytes) -> bytes:
    return _step(_IF_EQUAL, value, 0, len(body) // 8) + body
