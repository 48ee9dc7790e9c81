"""Trees as fixtures, as folders, as archives and as commits."""

from __future__ import annotations

import difflib
import gzip
import io
import os
import re
import stat
import subprocess
import tarfile
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path

from demur.change.tree import EXECUTABLE, FILE, SUBMODULE, SYMLINK, Blob, Tree, differing_paths
from demur.core.errors import Inconclusive
from demur.core.text import decode
from demur.sandbox import files

FIXTURES = Path(__file__).parent / "fixtures"
Files = Mapping[str, Blob | None]
_HEADING = re.compile(r"^-- (\S+) --\n", re.MULTILINE)
_TAR_MODES = {FILE: 0o644, EXECUTABLE: 0o755}
_MAX_FILE_BYTES = 100_000_000
_MAX_DIFFED = 500_000


@cache
def _sections(fixture: str) -> dict[str, str]:
    _, *pieces = _HEADING.split((FIXTURES / f"{fixture}.txt").read_text(encoding="utf-8"))
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


def sections(fixture: str, prefix: str = "") -> dict[str, str]:
    """The files under `prefix` in a fixture, which is one text with a `-- path --` line before each file."""
    return {
        name.removeprefix(prefix): text
        for name, text in _sections(fixture).items()
        if name.startswith(prefix)
    }


def with_texts(tree: Tree, texts: Mapping[str, str]) -> Tree:
    return tree.overlay({path: Blob(text.encode()) for path, text in texts.items()})


def with_tree(tree: Tree, other: Tree) -> Tree:
    """A file of `tree` gives way where `other` needs a folder, and the reverse."""
    folders = {folder for path in other.entries for folder in _folders_of(path)}
    clashing = (
        path for path in tree.entries if path in folders or any(each in other for each in _folders_of(path))
    )
    return tree.overlay({**dict.fromkeys(clashing), **{path: other.blob(path) for path in other.entries}})


def _folders_of(path: str) -> Iterator[str]:
    return (path[: slash.start()] for slash in re.finditer("/", path))


def text_of(tree: Tree, path: str) -> str:
    return decode(tree.read(path)) if path in tree else ""


def changes(old: Tree, new: Tree) -> dict[str, Blob | None]:
    return {path: new.blob(path) for path in differing_paths(old, new)}


def diff(old: Tree, new: Tree) -> str:
    """For reading. What is graded is the tree itself."""
    lines = (
        line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"
        for path in differing_paths(old, new)
        for line in difflib.unified_diff(
            _diffable(old, path),
            _diffable(new, path),
            f"a/{path}" if path in old else "/dev/null",
            f"b/{path}" if path in new else "/dev/null",
        )
    )
    return "".join(lines)


def _diffable(tree: Tree, path: str) -> list[str]:
    text = text_of(tree, path)
    if len(text) > _MAX_DIFFED or "\0" in text:
        return [f"(binary or large: {tree.entries[path].oid})\n"]
    return text.splitlines(keepends=True)


def walk(top: Path, skips: Callable[[str], bool], prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """Regular files and symlinks, in order. No symlink is followed."""
    pending = [prefix]
    while pending:
        folder = pending.pop()
        try:
            entries = sorted(os.scandir(top / folder), key=lambda entry: entry.name)
        except OSError:
            continue
        for entry in entries:
            path = folder + entry.name
            if entry.is_dir(follow_symlinks=False):
                pending += [] if skips(path + "/") else [path + "/"]
            elif (entry.is_symlink() or entry.is_file()) and not skips(path):
                yield path, entry.stat(follow_symlinks=False)


def blob_at(file: Path, status: os.stat_result) -> Blob:
    if stat.S_ISLNK(status.st_mode):
        return Blob(os.fsencode(file.readlink()), SYMLINK)
    return Blob(files.read_regular(file, _MAX_FILE_BYTES), EXECUTABLE if status.st_mode & 0o100 else FILE)


def write(tree: Tree, folder: Path) -> None:
    for path, entry in tree.entries.items():
        if entry.mode != SUBMODULE and (target := files.vacant(folder, path)):
            if entry.mode == SYMLINK:
                target.symlink_to(os.fsdecode(tree.read(path)))
            else:
                target.write_bytes(tree.read(path))
                target.chmod(_TAR_MODES[entry.mode])


def pack(contents: Files) -> bytes:
    """A .tar.gz that is the same for the same files. A deleted file is an empty member that is marked so."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.PAX_FORMAT) as archive:
        for path, blob in sorted(contents.items()):
            member, data = tarfile.TarInfo(path), blob.data if blob else b""
            member.size, member.mode = len(data), _TAR_MODES.get(blob.mode if blob else FILE, 0o644)
            if blob is None or blob.mode not in _TAR_MODES:
                member.pax_headers = {"comment": blob.mode if blob else "deleted"}
            archive.addfile(member, io.BytesIO(data))
    return gzip.compress(buffer.getvalue(), compresslevel=4, mtime=0)


def unpack(data: bytes) -> dict[str, Blob | None]:
    contents: dict[str, Blob | None] = {}
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        for member in archive:
            stream = archive.extractfile(member)
            mode = member.pax_headers.get("comment", EXECUTABLE if member.mode & 0o100 else FILE)
            contents[member.name] = Blob(stream.read(), mode) if stream and mode != "deleted" else None
    return contents


def commit(tree: Tree, folder: Path) -> None:
    """Make `folder` a repository whose one commit holds `tree`, with the same id wherever that is done."""
    stream = [b"commit refs/heads/main\ncommitter demur <demur@example.invalid> 0 +0000\ndata 5\nStart\n"]
    for path, entry in tree.entries.items():
        name = b'"%b"' % re.sub(rb'["\\\n]', lambda found: b"\\%03o" % found[0][0], os.fsencode(path))
        if entry.mode != SUBMODULE:
            data = tree.read(path)
            stream.append(b"M %b inline %b\ndata %d\n%b\n" % (entry.mode.encode(), name, len(data), data))
    script = "git init -q --template= -b main && git fast-import --quiet && git read-tree HEAD"
    # The user's git settings and a hook's variables stay out.
    env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(
        ["/bin/sh", "-c", script], cwd=folder, env=env, input=b"".join(stream), capture_output=True
    )
    if done.returncode:
        raise Inconclusive(f"git cannot make a repository: {done.stderr.decode(errors='replace').strip()}")
