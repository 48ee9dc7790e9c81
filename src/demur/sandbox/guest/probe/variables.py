"""Notices the environment variables that the project's code looks for and does not find."""

from __future__ import annotations

import os
import sys
from types import CodeType
from typing import Any, Callable, Collection

_PLUMBING = ("os", "collections.abc", "_collections_abc")


class UnsetVariables:
    def __init__(self, is_own: Callable[[str], bool], withheld: Collection[str]) -> None:
        """`withheld` names the variables that the user has set."""
        self._is_own = is_own
        self._withheld = withheld
        #: Each unset name, with the project's code that asked for it and gave no default.
        self._readers: dict[str, set[CodeType]] = {}
        self._missed_by_the_project: set[str] = set()
        environ = type(os.environ)
        plain = environ.__getitem__

        def __getitem__(mapping: Any, name: Any) -> Any:
            try:
                return plain(mapping, name)
            except KeyError:
                self._note(name)
                raise

        environ.__getitem__ = __getitem__  # type: ignore[method-assign]

    def _note(self, name: Any) -> None:
        frame, has_default = sys._getframe(2), False
        while frame.f_back and frame.f_globals.get("__name__") in _PLUMBING:
            has_default = has_default or frame.f_locals.get("default") is not None
            frame = frame.f_back
        if isinstance(name, str):
            readers = self._readers.setdefault(name, set())
            if self._is_own(frame.f_code.co_filename):
                self._missed_by_the_project.add(name)
                if not has_default:
                    readers.add(frame.f_code)

    def behind(self, message: str, stack: Collection[CodeType]) -> list[str]:
        """The unset variables that a failure names, or that the code on its stack asked for."""
        files = {code.co_filename for code in stack}
        words = "".join(c if c.isalnum() or c == "_" else " " for c in message).split()
        return sorted(
            name
            for name, readers in self._readers.items()
            if (name in words and name.isupper())
            or (name in self._withheld and name in self._missed_by_the_project)
            or any(
                code in stack or (code.co_name == "<module>" and code.co_filename in files)
                for code in readers
            )
        )
