"""Undoes what a run did to the files in some folders. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
import weakref
from typing import Iterable, Iterator

#: They are lent, or hold caches that notice an edit themselves.
_LEFT_ALONE = ("__pycache__", "node_modules")
_LARGEST_SAVED = 16 << 20


class Snapshot:
    """The files as they are on creation. It follows no symlink and enters no other file system."""

    def __init__(self, folders: Iterable[str]) -> None:
        self._folders = list(folders)
        self._store = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the snapshot)
        weakref.finalize(self, self._store.close)
        self._known: dict[str, os.stat_result] = {}
        self._offsets: dict[str, int] = {}
        self._links: dict[str, str] = {}
        self._environments: set[str] = set()
        for path, status in self._walk():
            self._known[path] = status
            if stat.S_ISLNK(status.st_mode):
                self._links[path] = os.readlink(path)
            elif os.path.exists(os.path.join(path, "pyvenv.cfg")):
                self._environments.add(path)
            elif (
                stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_SAVED and os.access(path, os.R_OK)
            ):
                self._offsets[path] = self._store.tell()
                with open(path, "rb") as file:
                    self._store.write(file.read(status.st_size))
        self._store.flush()

    def restore(self) -> bool:
        """Return whether all is as it was."""
        try:
            intact = {path for path, status in self._walk() if self._keep_or_remove(path, status)}
            return all(path in intact or self._put_back(path, old) for path, old in self._known.items())
        except OSError:
            return False

    def _walk(self) -> Iterator[tuple[str, os.stat_result]]:
        """A folder comes before what it holds, and is entered only if the caller left it there."""
        folders = [(top, os.stat(top).st_dev) for top in self._folders]
        while folders:
            folder, device = folders.pop()
            if folder in self._environments or not os.access(folder, os.R_OK | os.X_OK):
                continue
            for entry in list(os.scandir(folder)):
                if entry.name not in _LEFT_ALONE:
                    status = entry.stat(follow_symlinks=False)
                    yield entry.path, status
                    if stat.S_ISDIR(status.st_mode) and status.st_dev == device:
                        folders.append((entry.path, device))

    def _keep_or_remove(self, path: str, now: os.stat_result) -> bool:
        """Remove what is new or of another kind. Return whether the path needs nothing more."""
        old = self._known.get(path)
        if old is not None and stat.S_IFMT(old.st_mode) == stat.S_IFMT(now.st_mode):
            if path not in self._links:
                if old.st_mode != now.st_mode:
                    os.chmod(path, stat.S_IMODE(old.st_mode))
                is_same = (old.st_size, old.st_mtime_ns) == (now.st_size, now.st_mtime_ns)
                return is_same or not stat.S_ISREG(now.st_mode)
            if os.readlink(path) == self._links[path]:
                return True
        (shutil.rmtree if stat.S_ISDIR(now.st_mode) else os.unlink)(path)
        return False

    def _put_back(self, path: str, old: os.stat_result) -> bool:
        if path in self._links:
            os.symlink(self._links[path], path)
            return True
        if stat.S_ISDIR(old.st_mode):
            os.mkdir(path)
        elif path in self._offsets:
            with open(path, "wb") as file:  # in place, since the test runner may hold it open
                file.write(os.pread(self._store.fileno(), old.st_size, self._offsets[path]))
        else:
            return False
        os.chmod(path, stat.S_IMODE(old.st_mode))
        os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
        return True
