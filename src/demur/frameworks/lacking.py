"""The file of the user's that a test failed for want of, because git ignores it."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from demur.change.model import Change
from demur.frameworks.results import TestResult
from demur.sandbox.untracked import Untracked

_NO_MODULE = re.compile(r"No module named '([\w.]+)'|cannot import name '(\w+)' from '([\w.]+)'")
_NO_FILE = re.compile(
    r"""(?:[Nn]o such file or directory(?::|, \w+)|Cannot find module"""
    r"""|Failed to (?:resolve import|load url)) ['"]?([^'"\s]+)|FileNotFoundError: (\S+) not found"""
)
_SCRIPT_ENDINGS = ("", ".js", ".ts", ".json", ".mjs", ".cjs", "/index.js", "/index.ts")


def with_what_it_lacks(result: TestResult, change: Change, untracked: Mapping[Path, Untracked]) -> TestResult:
    if not result.is_red:
        return result
    parts = tuple(with_what_it_lacks(part, change, untracked) for part in result.parts)
    lacks = next(
        (path for top, found in untracked.items() for path in _lacking(result, change, top, found)), ""
    )
    return replace(result, lacks=lacks, parts=parts)


def _lacking(result: TestResult, change: Change, root: Path, found: Untracked) -> Iterator[str]:
    """The withheld files that a failure misses, and those that set a variable which it misses."""
    text = f"{result.message}\n{result.cause}"
    folders = tuple(path for path in found.withheld if path.endswith("/") and "node_modules/" not in path)
    for path in _missed(text, posixpath.dirname(result.path), found.withheld):
        is_withheld = (path in found.withheld or path.startswith(folders)) and path not in found.files
        if is_withheld and path not in change.base and os.path.isfile(root / path):  # noqa: PTH113 (never raises)
            yield path
    missed = (name for name in result.unset if name in text and name not in os.environ)
    yield from (found.variables[name] for name in missed if name in found.variables)


def _missed(text: str, folder: str, withheld: Sequence[str]) -> Iterator[str]:
    for module, name, package in _NO_MODULE.findall(text):
        stem = (module or f"{package}.{name}").replace(".", "/")
        for top in ("", "src", "lib", folder):
            yield from (posixpath.join(top, stem + ending) for ending in (".py", "/__init__.py"))
    for spelling in map("".join, _NO_FILE.findall(text)):
        for ending in _SCRIPT_ENDINGS:
            yield from (posixpath.normpath(posixpath.join(top, spelling + ending)) for top in ("", folder))
            if spelling.startswith(("./", "../")):  # from a file that the message does not name
                tail = "/" + re.sub(r"^(\.\.?/)+", "", spelling) + ending
                yield from (path for path in withheld if path.endswith(tail))
