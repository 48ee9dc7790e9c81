"""Shuts a program in with macOS's `sandbox-exec`."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from demur.sandbox.isolation.confinement import Backend, Confinement, name_server_settings

_DEVICES = r'(regex #"^/dev/(null|zero|u?random|tty|ptmx|dtracehelper|std(out|err)|fd/[0-9]+)$")'
_TERMINALS = r'(regex #"^/dev/ttys[0-9]+$")'


def _wrap(program: str, argv: Sequence[str], confinement: Confinement) -> list[str]:
    names: dict[Path, str] = {}

    def under(paths: Iterable[Path]) -> str:
        """Paths go in as parameters, so that no name can change the profile."""
        return " ".join(f'(subpath (param "{names.setdefault(path, f"P{len(names)}")}"))' for path in paths)

    writable = confinement.sources(writable=True)
    readable = [*writable, *confinement.sources(writable=False), name_server_settings()]
    rules = [  # the last rule that matches decides
        "(version 1)",
        "(allow default)",
        "(deny file-write*)",
        f"(allow file-write* {under(writable)} {_DEVICES})",
        f"(deny file-read-data {under(confinement.hidden)})",
        f"(allow file-read-data {under(readable)})",
        "(deny appleevent-send lsopen job-creation user-preference-write signal)",
        "(allow signal (target same-sandbox))",
    ]
    if not confinement.has_network:
        rules += ["(deny network*)", f"(allow network* {under(writable)})"]
    if not confinement.is_sealed:
        rules += [
            f"(allow file-write* {_TERMINALS})",
            '(allow network-bind network-inbound (local ip "localhost:*"))',
            '(allow network-outbound (remote ip "localhost:*"))',
        ]
    parameters = [word for path, name in names.items() for word in ("-D", f"{name}={path}")]
    return [program, *parameters, "-p", "\n".join(rules), *argv]


BACKEND = Backend(
    "sandbox-exec",
    lambda: shutil.which("sandbox-exec", path="/usr/bin"),
    _wrap,
    gap="reach servers on this machine's loopback address",
)
