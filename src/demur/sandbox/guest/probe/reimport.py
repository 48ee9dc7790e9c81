"""Imports the project anew in a fork, for a mutant of code that runs on import."""

from __future__ import annotations

import re
import sys
from typing import Any

from .session import file_of


class Reimporter:
    def __init__(self, session: Any, root: str) -> None:
        self._session = session
        files = {name: file_of(module) for name, module in list(sys.modules.items())}
        own = {
            name: file
            for name, file in files.items()
            if file.startswith(root + "/") and "-packages/" not in file
        }
        self._names = [name for name, file in own.items() if not file.endswith("/conftest.py")]
        plugins = map(file_of, session.config.pluginmanager.get_plugins())
        packages = "|".join({re.escape(name.partition(".")[0]) for name in self._names})
        imports = re.compile(
            rf"^\s*(from\s+(\.|({packages})\b)|import\s.*\b({packages})\b)".encode(), re.MULTILINE
        )
        #: Otherwise something that stays would keep the old modules, and disagree with the new ones.
        self.is_possible = (
            "django.conf" not in sys.modules
            and all(file.endswith(".py") for file in own.values())
            and not any(
                not file.endswith("/conftest.py") or imports.search(_content(file))
                for file in plugins
                if file.startswith(root + "/") and "-packages/" not in file
            )
        )

    def forget(self) -> None:
        for name in self._names:
            sys.modules.pop(name, None)

    def collect(self, items: list[Any]) -> list[Any]:
        """The same tests, all of one file, from a new import of it. Nothing if that fails."""
        try:
            fresh = self._session.perform_collect([str(getattr(items[0], "path", None) or items[0].fspath)])
        except Exception:
            return []
        by_id = {item.nodeid: item for item in fresh}
        return [by_id[item.nodeid] for item in items if item.nodeid in by_id]


def _content(file: str) -> bytes:
    with open(file, "rb") as stream:
        return stream.read()
