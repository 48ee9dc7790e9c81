"""The Landlock rules: what may be read and written."""

from __future__ import annotations

import os
import stat
import struct

from demur.sandbox.isolation.launcher import kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER, _TRUNCATE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 14
_READING = _EXECUTE | _READ_FILE | _READ_FOLDER
_ON_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
#: The first version forbids every move from one folder to another, which few suites survive.
_OLDEST_VERSION, TRUNCATION_VERSION = 2, 3
_ASK_VERSION, _PATH_BENEATH = 1, 1


def version() -> int:
    found = kernel.call("landlock_create_ruleset", 0, 0, _ASK_VERSION)
    if found < _OLDEST_VERSION:
        raise OSError(0, "it needs Linux 5.19 or later")
    return found


def restrict_this_thread(readable: Iterable[str], writable: Iterable[str]) -> None:
    everything = _TRUNCATE - 1 | (_TRUNCATE if version() >= TRUNCATION_VERSION else 0)
    ruleset = kernel.call("landlock_create_ruleset", struct.pack("Q", everything), 8, 0)
    for paths, rights in ((readable, _READING), (writable, everything)):
        for path in paths:
            try:
                place = os.open(path, os.O_PATH)
            except OSError:
                continue
            granted = rights if stat.S_ISDIR(os.fstat(place).st_mode) else rights & _ON_A_FILE
            kernel.call("landlock_add_rule", ruleset, _PATH_BENEATH, struct.pack("=Qi", granted, place), 0)
            os.close(place)
    kernel.call("landlock_restrict_self", ruleset, 0)
    os.close(ruleset)
