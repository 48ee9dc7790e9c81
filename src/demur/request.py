"""From what the user asked for to a change and the settings that govern it."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from demur import settings_file
from demur.change.git import Repository
from demur.change.intake import read_change
from demur.change.model import Change
from demur.change.tree import Tree
from demur.errors import InputError
from demur.rules import all_rules
from demur.settings import Settings
from demur.settings_file import SETTINGS_FILES

_MAX_SETTINGS_BYTES = _MAX_ATTACHMENT_BYTES = 5_000_000


@dataclass(frozen=True)
class Request:
    head: str | None = None
    patch: bytes | None = None
    patch_name: str = ""
    staged: bool = False
    config: Path | None = None
    #: Keyed as in the settings, which they override.
    options: Mapping[str, Any] = field(default_factory=dict)
    #: The content for a name in `options` that is no file, such as `-` for standard input.
    texts: Mapping[str, bytes] = field(default_factory=dict)
    #: Settings that were read earlier, to use in place of the base's.
    settings: Settings | None = None

    def with_summary(self, text: str) -> Request:
        options, texts = {**self.options, "summary": "-"}, {"-": text.encode(errors="replace")}
        return replace(self, options=options, texts=texts) if text.strip() else self

    def applied_to(self, settings: Settings) -> Settings:
        return settings_file.updated(settings, self.options, "the command line", all_rules())


def prepare(repository: Repository, request: Request) -> tuple[Change, Settings]:
    change, settings = _change_and_settings(repository, request)
    given = {*request.options.get("violation", ()), request.options.get("summary")}
    attachments = {}
    for name in settings.attachment_names:
        if name in request.texts:
            attachments[name] = request.texts[name]
        elif name in given:
            attachments[name] = read_file(Path(name), _MAX_ATTACHMENT_BYTES)
        elif (standing := posixpath.normpath(name)) in change.base:  # so that the change cannot edit it
            attachments[name] = change.base.read(standing)
        else:
            folder = request.config.parent if request.config else repository.root or Path()
            attachments[name] = read_file(folder / name, _MAX_ATTACHMENT_BYTES)
    return change, replace(settings, attachments=attachments)


def _change_and_settings(repository: Repository, request: Request) -> tuple[Change, Settings]:
    def change_from(base: str | None, settings: Settings) -> Change:
        return read_change(
            repository,
            base=base,
            apart=_own_files(request, settings),
            head=request.head,
            patch=request.patch,
            patch_name=request.patch_name,
            staged=request.staged,
        )

    def with_options(settings: Settings) -> Settings:
        if settings.python and os.sep in settings.python and repository.root:
            settings = replace(settings, python=str(repository.root / Path(settings.python).expanduser()))
        return request.applied_to(settings)

    if chosen := request.settings or (request.config and settings_from(request.config)):
        settings = with_options(chosen)
        return change_from(settings.base, settings), settings
    given = with_options(Settings())
    change = change_from(given.base, given)
    settings = with_options(settings_in(change.base))
    names_its_own_base = "base" in request.options or request.patch is not None or request.staged
    base = given.base if names_its_own_base else settings.base
    if base != given.base or any(Path(name).exists() for name in {*settings.outputs} - {*given.outputs}):
        change = change_from(base, settings)
        settings = with_options(settings_in(change.base))
    return change, settings


def _own_files(request: Request, settings: Settings) -> list[Path]:
    """What the check writes, and the summary and settings that it was handed."""
    names = [*settings.outputs, request.options.get("summary")]
    if request.config and request.config.name not in SETTINGS_FILES:
        names.append(request.config)
    return [Path(name) for name in names if name]


def read_file(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than {limit // 1_000_000} MB, the most that demur reads of it.")
    return data


def settings_from(path: Path) -> Settings:
    return _read(read_file(path, _MAX_SETTINGS_BYTES), str(path))


def settings_in(base: Tree) -> Settings:
    """The base's, so that a change cannot loosen its own gate."""
    for name in SETTINGS_FILES:
        entry = base.entries.get(name)
        if entry and entry.is_file and base.size(name) <= _MAX_SETTINGS_BYTES:
            return _read(base.read(name), name, " in the base")
        if entry and name == "demur.toml":
            raise InputError(
                "demur.toml in the base is not a regular file of a usual size. Pass --config FILE."
            )
    return Settings()


def _read(data: bytes, name: str, where: str = "") -> Settings:
    table = settings_file.table_in(data, name + where, is_pyproject=name.endswith("pyproject.toml"))
    return settings_file.updated(Settings(), table, name + where, all_rules())
