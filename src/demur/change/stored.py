"""Trees that are read from a repository's object store."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Protocol

from demur.change.corpus import Corpus
from demur.change.tree import SUBMODULE, Entry, Tree
from demur.change.words import encoded


class ObjectStore(Protocol):
    """What a tree asks of the repository that holds it."""

    hash_name: str

    @property
    def corpus(self) -> Corpus: ...
    def read_object(self, oid: str, path: str, /) -> bytes: ...
    def object_size(self, oid: str, /) -> int | None: ...
    def list_tree(self, commit: str, /) -> Mapping[str, Entry]: ...
    def submodule_tree(self, path: str, commit: str, /) -> Tree | None: ...
    def grep(self, commit: str, needles: tuple[bytes, ...], suffixes: tuple[str, ...], /) -> set[str]: ...


class StoredTree(Tree):
    """A tree whose contents are in the repository's object store."""

    def __init__(self, repository: ObjectStore) -> None:
        self.repository = repository
        self.hash_name = repository.hash_name

    def read(self, path: str) -> bytes:
        mode, oid = self.entries[path]
        return oid.encode() if mode == SUBMODULE else self.repository.read_object(oid, path)

    def size(self, path: str) -> int:
        mode, oid = self.entries[path]
        size = None if mode == SUBMODULE else self.repository.object_size(oid)
        return len(self.read(path)) if size is None else size

    def submodule_at(self, path: str, commit: str) -> Tree | None:
        return self.repository.submodule_tree(path, commit)


class CommitTree(StoredTree):
    def __init__(self, repository: ObjectStore, commit: str) -> None:
        super().__init__(repository)
        self.commit = commit
        self._searches: dict[tuple[tuple[bytes, ...], tuple[str, ...]], list[str]] = {}

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        return self.repository.list_tree(self.commit)

    def search(self, words: Collection[str], suffixes: tuple[str, ...] = ()) -> list[str]:
        needles = tuple(encoded(words))
        if not needles:
            return []
        if any(not needle or re.search(rb"[\r\n\0]", needle) for needle in needles):
            return super().search(words, suffixes)
        if (needles, suffixes) not in self._searches:
            files = {p: e.oid for p, e in self.entries.items() if p.endswith(suffixes or "") and e.is_file}
            found = self.repository.corpus.search(files, needles)
            if found is None:
                found = self.repository.grep(self.commit, needles, suffixes)
            self._searches[needles, suffixes] = sorted(found & files.keys())
        return list(self._searches[needles, suffixes])
