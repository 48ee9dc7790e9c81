"""The repositories that an MCP server serves, and the checkout that one call is about."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from demur.change.branches import find_default_branch, find_fork
from demur.change.checkouts import checkouts_of, shared_folder, top_of
from demur.change.git import Repository
from demur.change.intake import read_change
from demur.core.errors import InputError
from demur.core.files import with_home
from demur.core.settings import Settings
from demur.gate.request import settings_from, settings_in


class Choice(NamedTuple):
    checkout: Path
    settings: Settings
    #: Other checkouts that hold work, where the agent did not say which is its own.
    rivals: Sequence[Path] = ()


class Projects:
    def __init__(self, start: Path, config: Path | None) -> None:
        if not start.is_dir():
            raise InputError(f"{start} is not a directory. Name a folder of a git repository.")
        # Claude Code names the project, and does not promise to start a server in it.
        self._start = (start if start != Path() else Path(os.environ.get("CLAUDE_PROJECT_DIR", ""))).resolve()
        self._config = settings_from(config) if config else None
        self._settings: dict[Path, Settings] = {}
        self._first_heads: dict[Path, str | None] = {}
        if top := _repository_at(self._start):
            self._settings_of(top)

    def choose(self, directory: str | None, roots: Sequence[Path]) -> Choice:
        """The checkout that holds `directory`, or else the first with work. `roots` are the client's."""
        folders = [*roots, self._start]
        homes = list(dict.fromkeys(filter(None, map(_repository_at, folders))))
        checkouts = list(dict.fromkeys([*homes, *(each for home in homes for each in checkouts_of(home))]))
        if directory:
            place = ((homes or folders)[0] / with_home(directory)).resolve()
            top = _repository_at(place) if place.exists() else None
            if top is None:
                raise InputError(f"{place} is not in a git repository. Give the folder that you work in.")
            # A repository brings its own settings, and with them its own commands.
            is_open = any(top.is_relative_to(root) for root in folders if not _repository_at(root))
            if homes and top not in checkouts and not is_open:
                raise InputError(f"{top} is no work tree of the project. Run `demur check` there.")
            return Choice(top, self._settings_of(top))
        if not homes:
            raise InputError(
                "the server was started outside a repository. Give the `directory` that you work in."
            )
        working = [each for each in checkouts if self._holds_work(each)] if len(checkouts) > 1 else []
        first, *rivals = working or homes[:1]
        return Choice(first, self._settings_of(first), rivals)

    def _settings_of(self, checkout: Path) -> Settings:
        """Read once for a repository, so that no later commit, base or work tree can bring in others."""
        key = shared_folder(checkout)
        if key not in self._settings:
            with Repository.open(checkout) as repository:
                self._first_heads.setdefault(checkout, repository.find_commit("HEAD"))
                commit = _last_merged(repository)
                merged = None if self._config or not commit else settings_in(repository.tree(commit))
                self._settings[key] = self._config or merged or Settings()
        return self._settings[key]

    def _holds_work(self, checkout: Path) -> bool:
        """Uncommitted, unmerged, or committed since the server first saw it."""
        with Repository.open(checkout) as repository:
            head = repository.find_commit("HEAD")
            if head != self._first_heads.setdefault(checkout, head) or head != _last_merged(repository):
                return True
            others = checkouts_of(checkout)  # one that lies inside and is not ignored looks like a new file
            return any(
                checkout / file.path not in others for file in read_change(repository, base=head).files
            )


def _repository_at(folder: Path) -> Path | None:
    """The top of a work tree, or a bare repository."""
    return top_of(folder) or (
        folder if (folder / "HEAD").is_file() and (folder / "objects").is_dir() else None
    )


def _last_merged(repository: Repository) -> str | None:
    head, default = repository.find_commit("HEAD"), find_default_branch(repository)
    fork = find_fork(repository, default.tips, [head]) if head and default else None
    return fork[1] if fork else head
