"""The changes of a batch: commits, branches, patch files or SWE-bench predictions."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from demur.change.branches import find_default_branch
from demur.change.git import Repository
from demur.change.model import MAX_PATCH_BYTES
from demur.change.own_output import holds_own_output, identity_of, redirections
from demur.core.errors import InputError
from demur.core.files import read_file
from demur.core.text import decode_text

_MAX_TABLE_BYTES = 2_000_000_000
_ONLY_PATCHES = (".patch", ".diff", ".eml", ".mbox")
_PATCH_SUFFIXES = (*_ONLY_PATCHES, ".md", ".txt", "")


@dataclass(frozen=True)
class Item:
    name: str
    folder: Path
    base: str | None = None
    head: str | None = None
    patch: bytes | None = None
    #: Why it cannot be checked.
    fault: str = ""

    def key(self, steering: str) -> str:
        """The same only for the same change, checked in the same way."""
        digest = hashlib.sha256(repr((self.name, self.base, self.head, steering)).encode())
        digest.update(self.patch or b"")
        digest.update(self.fault.encode(errors="backslashreplace"))  # once that is mended, it is new work
        return digest.hexdigest()[:24]


def commits(repository: Repository, span: str) -> Iterator[Item]:
    """Oldest first. A merge counts as one change: all that it brought in."""
    old, dots, new = span.partition("..")
    ends = (
        [f"^{repository.resolve(old or 'HEAD')}", repository.resolve(new.removeprefix(".") or "HEAD")]
        if dots
        else []
    )
    for commit in reversed(repository.first_parent_line(ends or [repository.resolve(span)])):
        parents = repository.commit(commit).parents
        yield Item(commit, _folder(repository), parents[0] if parents else None, commit)


def branches(repository: Repository, patterns: Sequence[str], base: str | None) -> Iterator[Item]:
    default = find_default_branch(repository)
    if base is None and default is None:
        raise InputError("there is no default branch to compare the branches with. Name one with --base.")
    against = base or (default.tips[0].name if default else "")
    commit = repository.resolve(against)
    bases = {against, *(tip.name for tip in default.tips)} if default else {against}
    refs = repository.refs(["refs/heads", "refs/remotes"])
    tips = {ref.split("/", 2)[2]: oid for ref, (oid, target) in refs.items() if not target}
    if unknown := [pattern for pattern in patterns if not any(fnmatchcase(name, pattern) for name in tips)]:
        raise InputError(f"no branch matches {unknown[0]!r}. `git branch --all` lists them.")
    for name, tip in tips.items():
        if name not in bases and any(fnmatchcase(name, pattern) for pattern in patterns):
            yield Item(name, _folder(repository), commit, tip)


def patch_files(folder: Path) -> list[Path]:
    """The files of a folder that are named like patches, but for demur's own output."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. --patches takes a folder of patch files.")
    streams = redirections()
    return [
        path
        for path in sorted(folder.rglob("*"))
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        if not path.is_dir() and path.suffix.lower() in _PATCH_SUFFIXES
        if path.suffix.lower() in _ONLY_PATCHES
        or not (identity_of(path) in streams or holds_own_output(path))
    ]


def patches(repository: Repository, folder: Path, files: Sequence[Path], base: str | None) -> Iterator[Item]:
    commit = repository.resolve(base or "HEAD")
    for path in files:
        item = Item(path.relative_to(folder).as_posix(), _folder(repository), commit)
        try:
            yield replace(item, patch=read_file(path, MAX_PATCH_BYTES))
        except InputError as error:
            yield replace(item, fault=str(error))


def predictions(file: Path, tasks_file: Path, clones: Path) -> Iterator[Item]:
    """`clones` is the one repository of all the tasks, or a folder that holds their clones."""
    if not clones.is_dir():
        raise InputError(
            f"{clones} is not a folder. Name the tasks' repository, or a folder of their clones."
        )
    tasks = {
        str(task.get("instance_id")): (str(task.get("repo") or ""), task.get("base_commit"))
        for _, task in _rows(tasks_file)
        if task
    }
    if not any(base for _, base in tasks.values()):
        raise InputError(f"{tasks_file} holds no task. It must be JSON or JSON Lines, with `base_commit`.")
    if not any("instance_id" in row and "model_patch" in row for _, row in _rows(file)):
        raise InputError(
            f"{file} holds no prediction. It must be JSON or JSON Lines, "
            "with `instance_id` and `model_patch`."
        )
    for number, row in _rows(file):
        if "instance_id" not in row:
            yield Item(f"{file.name}:{number}", clones, fault="this is no prediction with an `instance_id`.")
            continue
        instance, model, patch = (
            str(row["instance_id"]),
            row.get("model_name_or_path"),
            row.get("model_patch"),
        )
        name = f"{instance} ({model})" if model else instance
        project, base = tasks.get(instance, ("", None))
        if not isinstance(base, str):
            yield Item(name, clones, fault=f"{tasks_file.name} has no `base_commit` for this instance.")
        elif "model_patch" not in row or not isinstance(patch, str | None):
            yield Item(name, clones, fault="its `model_patch` is missing, or is not text.")
        else:
            clone, data = _clone(clones, project), (patch or "").encode(errors="replace")
            yield Item(name, clone, base, patch=data, fault=_lack(clone, project, base))


def _lack(clone: Path, project: str, base: str) -> str:
    try:
        with Repository.open(clone) as repository:
            if repository.find_commit(base):
                return ""
    except InputError:
        pass
    return f"no clone of {project or 'its repository'} has the commit {base[:12]}. Clone or fetch it."


def _folder(repository: Repository) -> Path:
    return repository.root or repository.git_dir


def _clone(clones: Path, project: str) -> Path:
    owner, _, name = project.replace("..", "").strip("/").rpartition("/")
    spellings = [owner + joint + name for joint in ("/", "__", "+")] if owner else []
    found = (clones / each for each in (*spellings, name) if each)
    return next((path for path in found if (path / ".git").exists() or (path / "HEAD").is_file()), clones)


def _rows(file: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """From JSON Lines, a JSON list, or an object keyed by instance. A damaged row comes out empty."""
    data = read_file(file, _MAX_TABLE_BYTES)
    if data.startswith(b"PAR1"):
        raise InputError(f"{file} is Parquet. Export it as JSON Lines, for example with `Dataset.to_json`.")
    text = decode_text(data)
    whole = _parsed(text)
    if isinstance(whole, dict) and all(isinstance(row, dict) for row in whole.values()):
        whole = [{"instance_id": key, **row} for key, row in whole.items()]
    if isinstance(whole, list | dict):
        rows = enumerate(whole if isinstance(whole, list) else [whole], 1)
        yield from ((number, row if isinstance(row, dict) else {}) for number, row in rows)
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield number, row if isinstance(row := _parsed(line), dict) else {}


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
