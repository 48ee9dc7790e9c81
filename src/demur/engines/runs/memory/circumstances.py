"""All that a command's results may depend on, apart from the tree."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

from demur.core.stamps import stamp, stamp_of_all
from demur.core.store import key_of
from demur.sandbox.node_packages import packages_holding
from demur.sandbox.scratch import Scratch


class Circumstances:
    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._stamp = cache(stamp_of_all)

    def of(self, folder: str, language: str | None) -> str:
        """Return a key for a command in this folder. Without a language, it may use any packages."""
        scratch, interpreter = self._scratch, self._scratch.interpreter_for(folder)
        checkouts = [*scratch.untracked, *filter(None, [scratch.root])]
        packages = [
            path
            for path in interpreter.import_paths
            if path.name.endswith("-packages")
            or not any(map(path.resolve().is_relative_to, (*checkouts, *interpreter.prefixes)))
        ]
        modules = [top / path for top, found in scratch.untracked.items() for path in found.node_modules]
        installed = [interpreter.executable, *packages, *(modules if language != "python" else ())]
        return key_of(self._common, interpreter, list(map(self._stamp, installed)))

    @cached_property
    def _common(self) -> str:
        scratch, settings = self._scratch, self._scratch.settings
        lent = [top / path for top, found in scratch.untracked.items() for path in found.files]
        named = [Path(word) for word in scratch.words_of_commands() if word.startswith("/")]
        # A folder's own time changes with a lock file, and not with a program that is rewritten.
        folders = filter(os.path.isabs, os.environ.get("PATH", "").split(os.pathsep))
        # git puts its helpers on the PATH of a hook, which is to share its results with other checks.
        own = (folder for folder in folders if folder != os.environ.get("GIT_EXEC_PATH"))
        programs = [path for folder in own for path in sorted(Path(folder).glob("*"))]
        return key_of(
            (
                scratch.root,
                scratch.isolation,
                settings.setup_cmd,
                settings.services,
                settings.timeout,
                sorted(settings.roles.items()),
            ),
            (sorted(scratch.inherited.items()), sorted(self._relinked_packages())),
            [(path, stamp(path)) for path in (*lent, *named)],
            [(path, stamp(path, is_read=False)) for path in programs],
        )

    def _relinked_packages(self) -> Iterator[str]:
        """Yield the changed packages whose installed copies the sandbox replaces with the tree's."""
        change = self._scratch.change
        for name, folder in packages_holding(change.head, (file.path for file in change.files)).items():
            for top, found in self._scratch.untracked.items():
                places = (top / modules / name for modules in found.node_modules)
                if any(place.exists() and place.resolve() != top / folder for place in places):
                    yield name
