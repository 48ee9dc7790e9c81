"""Which ignored files a build is known to have made, and from which of a change's files."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from demur.change.model import Change
from demur.change.tree import SUBMODULE
from demur.core.roles import language_of
from demur.core.text import decode
from demur.model.roles import Roles
from demur.sandbox.files import read_regular

EXTENSION_SUFFIXES = (".so", ".pyd", ".dylib", ".dll", ".node", ".wasm")
_HEADER_BYTES = 2_000
_LARGEST_READ = 2_000_000
_METADATA = re.compile(r"\.(egg|dist)-info/")
_COMPILED = re.compile(r"\.(mo|so(\.\d+)+)$")
_BUILD_SETTINGS = ("pyproject.toml", "setup.py", "setup.cfg")
#: As setuptools-scm, hatch-vcs, PDM and Versioneer spell it.
_VERSION_FILE = re.compile(
    r"""(?:write[_-]to|version[_-]file(?:_source)?|versionfile_source)["']?\s*[=:]\s*["']?([\w./-]+)"""
)
_ONLY_A_VERSION = re.compile(
    r"""\s*((export )?(const )?(_*version_*(: \w+)? = )+)?["']?v?\d+\.\d[\w.+-]*["']?;?\s*""", re.IGNORECASE
)
_COMMENTS = re.compile(r'''(\s*(#.*|//.*|/\*(?s:.*?)(\*/|\Z)|"""(?s:.*?)("""|\Z)|["']use strict["'];?))*''')
_SAYS_GENERATED = re.compile(
    r"@generated|\bauto-?generated|\bautomatically generated|\bgenerated (automatically|by|from|with)\b"
    r"|\bgenerated\b.*\bdo not (edit|modify)",
    re.IGNORECASE,
)
#: What compilers add to the name of their source.
_AFFIX = re.compile(r"^(ui|rc)_|(_pb2(_grpc)?|(_grpc)?_pb|_ui|_rc|_gen|_generated)$")
_SOURCES_OF_PYTHON = (".proto", ".ui", ".qrc")
_SOURCES_OF_SCRIPT = (".proto", ".ts", ".tsx", ".mts", ".cts", ".coffee", ".pegjs", ".peggy")


class Origins:
    """What can be told of the ignored files of one checkout."""

    def __init__(self, change: Change, roles: Roles, root: Path) -> None:
        self._change, self.roles, self._root = change, roles, root
        self._changed = {path for file in change.files for path in file if path}

    def is_generated(self, path: str) -> bool:
        if path.endswith(EXTENSION_SUFFIXES) or _COMPILED.search(path) or self._describes_the_package(path):
            return True
        if not language_of(path):
            return False
        folder, stem = posixpath.dirname(path), _stem(path)
        is_compiled = any(
            posixpath.dirname(twin) == folder or (stem != _AFFIX.sub("", stem) and not language_of(twin))
            for twin in self._twins(path)
        )
        return is_compiled or bool(_SAYS_GENERATED.search(self._header(path)))

    def changed_sources(self, path: str) -> list[str]:
        """The change's files that this one is made from, as far as that can be told."""
        if self._describes_the_package(path):
            return []
        name, header = posixpath.basename(path), self._header(path)
        named = set(re.findall(r"[\w-]+(?:\.\w+)+", header))
        sources = {*self._twins(path), *(p for p in self._inputs if posixpath.basename(p) in named)}
        sources.update(module for module in self._changed_submodules if path.startswith(f"{module}/"))
        for script, text in self._scripts.items():
            is_its_generator = posixpath.basename(script) in named
            if is_its_generator or (language_of(script) and re.search(rf"""{re.escape(name)}["']""", text)):
                sources.add(script)
            else:  # a recipe names both in one rule
                text = "".join(line for line in re.split(r"\n(?!\t)", text) if name in line)
            sources.update(p for p in self._data if posixpath.basename(p) in text)
        return sorted(sources & self._changed)

    def is_made_from_the_head(self, path: str, source: str) -> bool:
        """Whether the checkout holds the head's source, and the file is no older than that."""
        head = self._change.head
        if source not in head or not self._is_newer(path, source):
            return False
        expected = head.read(source)
        found = read_regular(self._root / source, 2 * len(expected) + 1)
        return found.replace(b"\r\n", b"\n") == expected.replace(b"\r\n", b"\n")

    def may_follow_the_change(self, path: str) -> bool:
        """Whether code or data of unknown origin was written after one of the change's files."""
        if self._describes_the_package(path) or path.endswith(EXTENSION_SUFFIXES) or self._twins(path):
            return False
        return any(
            self._is_newer(path, source) for source in self._inputs if not self.roles.belongs_to_tests(source)
        )

    def _is_newer(self, path: str, other: str) -> bool:
        try:
            return (self._root / path).stat().st_mtime_ns >= (self._root / other).stat().st_mtime_ns
        except OSError:
            return False

    def _describes_the_package(self, path: str) -> bool:
        if _METADATA.search(path) or path in self._version_files:
            return True
        if _stem(path).strip("_").lower() != "version":
            return False
        text = self._opening(path)
        return bool(_ONLY_A_VERSION.fullmatch(text) or _SAYS_GENERATED.search(self._header(path)))

    def _opening(self, path: str) -> str:
        return decode(read_regular(self._root / path, _HEADER_BYTES))

    def _header(self, path: str) -> str:
        """The comments that a file starts with."""
        comments = _COMMENTS.match(self._opening(path))
        return comments[0] if comments else ""

    def _twins(self, path: str) -> list[str]:
        """Tracked files of the same name that a compiler turns into a file of this kind."""
        kinds = {"python": _SOURCES_OF_PYTHON, "typescript": _SOURCES_OF_SCRIPT, None: ()}[language_of(path)]
        if path.endswith(".mo"):
            kinds = (".po",)
        elif path.endswith((".ts", ".tsx")) and not path.endswith(".d.ts"):
            kinds = (".proto",)
        stems = {
            _stem(path),
            _AFFIX.sub("", _stem(path)),
            *(path.split("/")[-3:-2] if kinds == (".po",) else ()),
        }
        twins = [twin for stem in stems for twin in self._by_stem.get(stem, ()) if twin.endswith(kinds)]
        return [twin for twin in twins if posixpath.dirname(twin) == posixpath.dirname(path)] or twins

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in {*self._change.base.entries, *self._change.head.entries}:
            if not path.endswith(".d.ts"):
                found[_stem(path)].append(path)
        return found

    @cached_property
    def _version_files(self) -> set[str]:
        """Those that the base's build names. The change must not be able to name a file of the user's."""
        base = self._change.base
        return {
            posixpath.normpath(posixpath.join(posixpath.dirname(path), top, name))
            for path, entry in base.entries.items()
            if entry.is_file and posixpath.basename(path) in _BUILD_SETTINGS
            for name in _VERSION_FILE.findall(decode(base.read(path)))
            for top in ("", "src")
        }

    @cached_property
    def _changed_submodules(self) -> list[str]:
        entries = self._change.head.entries
        return [path for path in self._changed if path in entries and entries[path].mode == SUBMODULE]

    @cached_property
    def _inputs(self) -> list[str]:
        return [path for path in self._changed if self.roles.of(path) != "docs"]

    @cached_property
    def _data(self) -> list[str]:
        return [path for path in self._inputs if not language_of(path)]

    @cached_property
    def _scripts(self) -> dict[str, str]:
        """The text of each file that could be a generator which is changed, or which reads changed data."""
        head = self._change.head
        readers = head.search([posixpath.basename(path) for path in self._data])
        return {
            path: decode(head.read(path))
            for path in (*readers, *filter(language_of, self._inputs))
            if path in head
            and self.roles.of(path) not in ("docs", "test")
            and head.size(path) <= _LARGEST_READ
        }


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]
