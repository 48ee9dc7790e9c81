"""What identifies this copy of demur, and where it may keep a cache."""

from __future__ import annotations

import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_PARSERS = ("tree_sitter", "tree_sitter_bash", "tree_sitter_typescript", "markdown_it", "yaml")


@cache
def source_digest() -> str:
    """The same for the same demur, wherever it is installed."""
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(_PACKAGE).as_posix() for path in _PACKAGE.rglob("*.py")):
        content = (_PACKAGE / name).read_bytes().replace(b"\r\n", b"\n")
        digest.update(b"%b\0%d\0%b" % (name.encode(), len(content), content))
    return "sha256:" + digest.hexdigest()


def _stamps(folder: str) -> Iterator[str]:
    """What changes whenever a source file does. It costs a tenth of reading them."""
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            status = entry.stat()
            yield f"{entry.path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _stamps(entry.path)


@cache
def installation_digest() -> str:
    """Changes with demur's source, with Python, and whenever a parser is installed anew."""
    parts = [*sorted(_stamps(str(_PACKAGE))), sys.version]
    for name in _PARSERS:
        spec = importlib.util.find_spec(name)
        origin = spec and spec.origin
        parts.append(f"{origin} {Path(origin).stat().st_mtime_ns}" if origin else "missing")
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()


def cache_folder() -> Path:
    """It may not exist, and may not be writable."""
    chosen = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (chosen if chosen.is_absolute() else Path(os.path.expanduser("~/.cache"))) / "demur"  # noqa: PTH111
