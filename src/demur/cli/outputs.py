"""Refuses, before any work, an output that cannot be written or that would destroy something."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from demur.change.git import Repository
from demur.change.own_output import (
    Identity,
    holds_own_output,
    identity_of,
    is_code_or_settings,
    is_own_output,
)
from demur.change.private import is_private
from demur.core.errors import InputError

#: `-` is standard input, and None an option that was not given.
Name = str | Path | None


def require_safe(outputs: Mapping[str, Name], inputs: Iterable[Name] = (), *, prints: bool = True) -> None:
    """Check a command's outputs, keyed by option. `prints` says that standard output is one of them."""
    files = {option: Path(name) for option, name in outputs.items() if name}
    read = {identity_of(0 if name == "-" else Path(name)): name for name in inputs if name}
    written: dict[Identity | Path, str] = {}
    for label, descriptor in (("standard output", 1), ("standard error", 2)):
        if stream := identity_of(descriptor):
            if stream in read:
                raise InputError(
                    f"{label} goes to {_shown(read[stream])}, which is an input. Send it elsewhere."
                )
            if prints or descriptor == 2:
                written.setdefault(stream, label)
    for option, path in files.items():
        _require_writable(path)
        identity = identity_of(path)
        if path.exists() and (not identity or path.parent == Path("/dev")):  # a pipe, or /dev/stdout
            continue
        if identity and identity in read:
            loss = f"{_shown(read[identity])}, which is an input"
        elif other := written.get(identity or path.resolve()):
            loss = f"{path}, where {other} goes"
        else:
            loss = _loss_to_a_repository(path)
        if loss:
            raise InputError(f"{option} would overwrite {loss}. Name another file.")
        written[identity or path.resolve()] = option


def files_in(folder: Path) -> list[Path]:
    return [Path(top, name) for top, _, names in os.walk(folder) for name in names]


def _shown(name: str | Path) -> str:
    return "the file on standard input" if name == "-" else str(name)


def _require_writable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder. Name a file.")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {path.parent} does not exist.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied.")


def _loss_to_a_repository(path: Path) -> str:
    """What writing here would destroy of the repository that holds the file, or of the current one."""
    real, identity = Path(os.path.realpath(path)), identity_of(path)
    has_other_names = bool(identity) and real.stat().st_nlink > 1
    for folder in (real.parent, *[Path()] * has_other_names):
        try:
            repository = Repository.open(folder)
        except InputError:
            continue
        with repository:
            root = repository.root
            if root is None:
                if identity and real.is_relative_to(repository.git_dir) and not holds_own_output(real):
                    return f"{path}, which is one of git's own files"
                continue
            for item in repository.index():
                file = f"{root}/{item.path}"
                if file == str(real) or (has_other_names and identity_of(Path(file)) == identity):
                    staged = repository.read_object(item.entry.oid, item.path) if item.entry.is_file else b""
                    return "" if is_own_output(staged) else f"{item.path}, which git tracks"
            if (
                identity
                and real.is_relative_to(root)
                and (is_code_or_settings(real.name) or is_private(real.name))
            ):
                return "" if holds_own_output(real) else f"{path}, which is part of the project"
    return ""
