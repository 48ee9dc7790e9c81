"""The uncommitted work that an agent found when it began, which is not its change."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from demur.change.model import Change
from demur.change.tree import SUBMODULE, Blob, Tree, differing_paths, object_id
from demur.hosts.memory import EarlierFile, folder_of_memories

_MOST_BYTES = 256 << 20


def set_aside(pending: Change) -> dict[str, EarlierFile]:
    """Keep a copy of each uncommitted file, the smallest first, and return what `without` needs."""
    base, head = pending.base, pending.head
    paths = differing_paths(base, head)
    found = {path: (_oid(base, path), "", "") for path in paths if path not in head}
    sizes = {path: head.size(path) for path in paths if path in head and head.entries[path].mode != SUBMODULE}
    room = _MOST_BYTES
    with contextlib.suppress(OSError):
        folder_of_memories().mkdir(parents=True, exist_ok=True, mode=0o700)
        for path in sorted(sizes, key=sizes.__getitem__):
            if (room := room - sizes[path]) < 0:
                break
            mode, oid = head.entries[path]
            (folder_of_memories() / oid).write_bytes(head.read(path))
            found[path] = (_oid(base, path), mode, oid)
    return found


def without(earlier: dict[str, EarlierFile], change: Change) -> Change:
    """Return the change from the base with that work in it."""
    base, head = change.base, change.head
    files: dict[str, Blob | None] = {}
    for path, (committed, mode, oid) in earlier.items():
        # Work that was stashed is no longer there to excuse, and a base that moved on may hold it.
        if _oid(base, path) != committed or base.entries.get(path) == head.entries.get(path):
            continue
        with contextlib.suppress(OSError):
            blob = Blob((folder_of_memories() / oid).read_bytes(), mode) if oid else None
            if blob is None or object_id(blob, base.hash_name) == oid:
                files[path] = blob
    return replace(change, base=base.overlay(files), base_commit=None) if files else change


def _oid(tree: Tree, path: str) -> str:
    return tree.entries[path].oid if path in tree else ""
