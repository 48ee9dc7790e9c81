"""Files of the work tree that `git add -A` would stage, and that are no part of a change."""

from __future__ import annotations

from collections.abc import Collection, Container
from dataclasses import dataclass, field
from pathlib import Path

from demur.change.own_output import (
    Identity,
    identity_of,
    is_code_or_settings,
    is_excerpt,
    is_own_output,
    may_await_output,
)
from demur.change.private import is_private
from demur.change.tree import Tree
from demur.core.errors import InputError
from demur.core.roles import BY_PATH, language_of


@dataclass
class LeftOut:
    #: What this run writes, or reads as its instructions.
    in_use: list[str] = field(default_factory=list)
    #: What an earlier run wrote.
    left_over: list[str] = field(default_factory=list)
    #: What `tee` may be about to fill.
    empty: list[str] = field(default_factory=list)
    #: Untracked files of variables or keys.
    private: list[str] = field(default_factory=list)


def find_left_out(
    tree: Tree,
    committed: Tree,
    root: Path,
    tracked: Container[str],
    streams: Collection[Identity],
    apart: Collection[Path],
) -> LeftOut:
    """Find them among the edited files. Raises `InputError` if a stream goes to a file of the project."""
    found, named = LeftOut(), set(filter(None, map(identity_of, apart)))

    def held_other_content(path: str) -> bool:
        before = committed.read(path) if path in committed else b""
        return bool(before) and not is_own_output(before)

    for path, entry in tree.entries.items():
        if entry == committed.entries.get(path) or not entry.is_file:
            continue
        identity = identity_of(root / path) if streams or named else None
        if identity in streams and (is_code_or_settings(path) or held_other_content(path)):
            raise InputError(
                f"demur's output goes to {path}, which is part of the project. "
                "Restore that file, and send the output elsewhere."
            )
        if identity in streams or (identity in named and path not in tracked and not language_of(path)):
            found.in_use.append(path)
        elif path not in tracked and not language_of(path) and is_private(path, next(tree.chunks(path))):
            found.private.append(path)
        elif not is_code_or_settings(path) and not BY_PATH.belongs_to_tests(path):
            data = next(tree.chunks(path))
            is_output = is_own_output(data) or (path not in tracked and is_excerpt(path, data))
            if is_output and not held_other_content(path):
                found.left_over.append(path)
            elif not data and may_await_output(path):
                is_refilled = path in committed and is_own_output(committed.read(path))
                found.empty += [path] if is_refilled or path not in tracked else []
    return found
