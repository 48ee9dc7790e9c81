"""One tree, written out in scratch space."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from pathlib import Path

from demur.change.tree import EXECUTABLE, SUBMODULE, SYMLINK, Tree
from demur.errors import Inconclusive
from demur.sandbox import files
from demur.sandbox.isolation.confinement import Mount
from demur.sandbox.untracked import Untracked

_CODE = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".mk", "Makefile", "package.json")
_CALLS_GIT = re.compile(
    rb"""["'`(]git[ "']|(import|from) (git|pygit2|setuptools_scm)\b|\(shell git |^\s*@?git """, re.MULTILINE
)
#: What tools write into node_modules.
_NODE_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")


class Workspace:
    """`copy` holds the files. `tmp`, `home` and `out` are the other places that a program may write."""

    def __init__(self, folder: Path, tree: Tree, mounted_at: Path | None) -> None:
        self.folder = folder
        self.tree = tree
        self.copy, self.tmp, self.home, self.out = (folder / name for name in ("copy", "tmp", "home", "out"))
        #: The path at which programs see the copy.
        self.location = mounted_at or self.copy
        self.mounts = [Mount(self.copy, self.location, writable=True)]
        self.mounts += [Mount(place, place, writable=True) for place in (self.tmp, self.home, self.out)]
        self.calls_git = False
        for mount in self.mounts:
            mount.source.mkdir(parents=True)
        for path, entry in tree.entries.items():
            # Bytecode that was committed could be run in place of its source.
            if "__pycache__/" not in path:
                self._create(path, entry.mode)

    def _create(self, path: str, mode: str) -> None:
        try:
            target = files.vacant(self.copy, path)
            if target is None:
                raise Inconclusive(f"{path} cannot be copied: it lies under a symlink, a file or .git")
            if mode == SUBMODULE:
                target.mkdir()
            elif mode == SYMLINK:
                target.symlink_to(os.fsdecode(self.tree.read(path)))
            else:
                data = self.tree.read(path)
                target.write_bytes(data)
                if mode == EXECUTABLE:
                    target.chmod(0o755)
                if not self.calls_git and path.endswith(_CODE) and b"git" in data:
                    self.calls_git = bool(_CALLS_GIT.search(data))
        except (OSError, ValueError) as error:
            raise Inconclusive(f"{path} cannot be written to scratch space: {error}") from None

    def borrow(self, root: Path, untracked: Untracked, isolated: bool) -> None:
        """Add what the user's work tree has beside its tracked files. The tree's own files come first."""
        for path in untracked.files:
            if target := files.vacant(self.copy, path):
                with contextlib.suppress(OSError):
                    shutil.copy2(root / path, target, follow_symlinks=False)
        for path in untracked.environments:
            if not isolated and (target := files.vacant(self.copy, path)):
                target.symlink_to(root / path)
        for path in untracked.node_modules:
            if target := files.vacant(self.copy, path):
                lent = self.folder / "lent" / path if isolated else root / path
                self.mounts.append(Mount(root / path, lent))
                _mirror(root / path, target, lent)

    def scrub(self, text: str) -> str:
        """Text without scratch paths, so that it reads the same for every run."""
        text = text.replace(f"file://{self.location}/", "").replace(f"{self.location}/", "")
        return text.replace(str(self.folder), "<scratch>")


def _mirror(original: Path, target: Path, lent: Path) -> None:
    """A writable node_modules of links. Those to the repository's own packages lead into the copy."""
    target.mkdir()
    for entry in original.iterdir():
        if entry.name in _NODE_CACHES:
            continue
        if entry.is_symlink():
            (target / entry.name).symlink_to(entry.readlink())
        elif entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
            _mirror(entry, target / entry.name, lent / entry.name)
        elif entry.is_dir():
            (target / entry.name).symlink_to(lent / entry.name)
        else:
            shutil.copy2(entry, target / entry.name)
