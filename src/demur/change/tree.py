"""A set of files, read on demand. Paths are relative, with forward slashes."""

from __future__ import annotations

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from demur.change.words import any_of, encoded

FILE, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"


class Entry(NamedTuple):
    mode: str
    #: The git object id of the content.
    oid: str

    @property
    def is_file(self) -> bool:
        return self.mode in (FILE, EXECUTABLE)


class Blob(NamedTuple):
    data: bytes
    mode: str = FILE
    #: For a submodule with uncommitted work, whose `data` then names no commit.
    edits: SubmoduleEdits | None = None


class SubmoduleEdits(NamedTuple):
    #: Empty where `files` are all that it holds.
    commit: str
    #: None for a deleted file.
    files: Mapping[str, Blob | None]


class Tree(ABC):
    hash_name = "sha1"

    @property
    @abstractmethod
    def entries(self) -> Mapping[str, Entry]: ...

    @abstractmethod
    def read(self, path: str) -> bytes:
        """A file's content, a symlink's target, or a submodule's commit id."""

    def size(self, path: str) -> int:
        return len(self.read(path))

    def search(self, words: Collection[str], suffixes: tuple[str, ...] = ()) -> list[str]:
        """The files with one of these endings, or any, whose text contains one of these strings. Sorted."""
        return self.search_among(self.entries, words, suffixes)

    def search_among(
        self, paths: Iterable[str], words: Collection[str], suffixes: tuple[str, ...] = ()
    ) -> list[str]:
        """Like `search`, by reading each of these files."""
        files = [path for path in paths if path.endswith(suffixes or "") and self.entries[path].is_file]
        if not files or not words:
            return []
        needles = encoded(words)
        pattern, overlap = re.compile(any_of(needles)), max(map(len, needles))
        return sorted(path for path in files if _holds(self.chunks(path), pattern, overlap))

    def chunks(self, path: str) -> Iterator[bytes]:
        """What `read` gives, in pieces where the tree can avoid holding it all."""
        yield self.read(path)

    def __contains__(self, path: str) -> bool:
        return path in self.entries

    def blob(self, path: str) -> Blob | None:
        entry = self.entries.get(path)
        return Blob(self.read(path), entry.mode) if entry else None

    def submodule(self, path: str) -> Tree | None:
        """The files of the submodule at this path. None if its commit is not on this machine."""
        blob = self.blob(path)
        if blob is None or blob.edits is None:
            return blob and self.submodule_at(path, blob.data.decode())
        committed = self.submodule_at(path, blob.edits.commit) if blob.edits.commit else EmptyTree()
        return committed and committed.overlay(blob.edits.files)

    def submodule_at(self, path: str, commit: str) -> Tree | None:
        return None

    def whole_blob(self, path: str) -> Blob | None:
        """Like `blob`, with a submodule's files inside it, so that it outlives the repository."""
        blob = self.blob(path)
        if blob and blob.mode == SUBMODULE and (inner := self.submodule(path)):
            return blob._replace(edits=SubmoduleEdits("", {p: inner.whole_blob(p) for p in inner.entries}))
        return blob

    def overlay(self, files: Mapping[str, Blob | None]) -> Tree:
        """This tree with some files replaced, added or, for None, deleted."""
        return OverlayTree(self, files)

    def digest(self) -> str:
        """Equal for equal files, wherever they are stored."""
        listing = "".join(f"{mode} {oid} {path}\0" for path, (mode, oid) in sorted(self.entries.items()))
        return "sha256:" + hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()


def _holds(chunks: Iterable[bytes], pattern: re.Pattern[bytes], overlap: int) -> bool:
    window = b""
    for chunk in chunks:
        window = window[-overlap:] + chunk
        if pattern.search(window):
            return True
    return False


def differing_paths(old: Tree, new: Tree) -> list[str]:
    """The paths that only one tree has, or that hold another content or mode. Sorted."""
    before, after = old.entries, new.entries
    changed = [path for path, entry in after.items() if before.get(path) != entry]
    return sorted([*changed, *(before.keys() - after.keys())])


def object_id(blob: Blob, hash_name: str) -> str:
    if blob.mode == SUBMODULE:
        return blob.data.decode()
    return hashlib.new(hash_name, b"blob %d\0%b" % (len(blob.data), blob.data)).hexdigest()


class EmptyTree(Tree):
    @property
    def entries(self) -> Mapping[str, Entry]:
        return {}

    def read(self, path: str) -> bytes:
        raise KeyError(path)


class OverlayTree(Tree):
    def __init__(self, below: Tree, files: Mapping[str, Blob | None]) -> None:
        self.below = below
        self.files = files
        self.hash_name = below.hash_name

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        entries = dict(self.below.entries)
        for path, blob in self.files.items():
            if blob is None:
                entries.pop(path, None)
            else:
                entries[path] = Entry(blob.mode, object_id(blob, self.hash_name))
        return entries

    def read(self, path: str) -> bytes:
        if path not in self.files:
            return self.below.read(path)
        if (blob := self.files[path]) is None:
            raise KeyError(path)
        return blob.data

    def blob(self, path: str) -> Blob | None:
        return self.files[path] if path in self.files else self.below.blob(path)

    def submodule_at(self, path: str, commit: str) -> Tree | None:
        return self.below.submodule_at(path, commit)

    def size(self, path: str) -> int:
        return len(self.read(path)) if path in self.files else self.below.size(path)

    def search(self, words: Collection[str], suffixes: tuple[str, ...] = ()) -> list[str]:
        own = self.search_among((path for path, blob in self.files.items() if blob), words, suffixes)
        return sorted(own + [path for path in self.below.search(words, suffixes) if path not in self.files])


def tree_of(texts: Mapping[str, str]) -> Tree:
    return EmptyTree().overlay({path: Blob(text.encode()) for path, text in texts.items()})
