"""Which file of a tree a Python import means."""

from __future__ import annotations

import posixpath
import sys
from functools import cached_property

from demur.change.tree import Tree
from demur.core.roles import guess_role

_MODULE_ENDINGS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
_SOURCE_FOLDERS = ("src/", "lib/", "python/")


class PythonImports:
    """A namespace package has no file, so it is given as its folder with a trailing slash."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def find(self, importer: str, specifier: str) -> str | None:
        name = specifier.lstrip(".")
        if level := len(specifier) - len(name):
            folders = importer.split("/")[:-1]
            if level - 1 > len(folders):
                return None
            return self._at("/".join(folders[: len(folders) - level + 1] + (name.split(".") if name else [])))
        top = name.partition(".")[0]
        found = (self._at(root + name.replace(".", "/")) for root in self._roots(importer, top))
        # `import redis` in a file called redis.py means the library.
        others = (path for path in found if path and (path != importer or "." in name or _is_init(path)))
        return min(others, key=lambda path: path.endswith("/"), default=None)

    def submodule(self, package: str, name: str) -> str | None:
        if not package.endswith(("/", "__init__.py", "__init__.pyi")):
            return None
        return self._at(posixpath.join(posixpath.dirname(package), name))

    def dotted_name(self, path: str) -> str:
        """The name under which a file is most likely imported."""
        parts = posixpath.splitext(path)[0].split("/")
        packages = (n for n in range(len(parts) - 1) if self._is_package("/".join(parts[: n + 1]) + "/"))
        start = next(packages, 0)
        if "src" in parts[:-1] and not self._is_package("/".join(parts[: parts.index("src") + 1]) + "/"):
            start = parts.index("src") + 1
        return ".".join(parts[start:]).removesuffix(".__init__")

    def _at(self, stem: str) -> str | None:
        for ending in _MODULE_ENDINGS:
            if (path := (stem + ending).lstrip("/")) in self._tree:
                return path
        return stem + "/" if stem in self._folders else None

    def _is_package(self, folder: str) -> bool:
        return folder + "__init__.py" in self._tree

    def _roots(self, importer: str, top: str) -> list[str]:
        """The folders that may be on the importer's path, nearest first."""
        if top in sys.stdlib_module_names:
            return [r for r in ("", "src/") if f"{r}{top}.py" in self._tree or self._is_package(f"{r}{top}/")]
        parts = importer.split("/")[:-1]
        above = ["".join(f"{part}/" for part in parts[:n]) for n in range(len(parts), -1, -1)]
        # Roles rest on imports, so only the guess is at hand here.
        if guess_role(importer) == "source":
            # A folder inside a package is part of it, with or without an `__init__.py`.
            packages = [folder for folder in above if folder and self._is_package(folder)]
            above = [folder for folder in above if not folder.startswith(tuple(packages))]
        nearby = [folder + sub for folder in above for sub in ("", *_SOURCE_FOLDERS)]
        elsewhere = self._package_roots.get(top, [])
        roots = [root for root in nearby if not root or not self._is_package(root)]
        return roots + (elsewhere if len(elsewhere) == 1 else [])

    @cached_property
    def _folders(self) -> set[str]:
        """Those with Python somewhere below them."""
        folders: set[str] = set()
        for path in self._tree.entries:
            if path.endswith(".py"):
                while (path := path.rpartition("/")[0]) and path not in folders:
                    folders.add(path)
        return folders

    @cached_property
    def _package_roots(self) -> dict[str, list[str]]:
        """Where each top-level package of a monorepo lives."""
        roots: dict[str, list[str]] = {}
        for folder in sorted(self._folders):
            parent, _, name = folder.rpartition("/")
            outermost = self._is_package(f"{folder}/") and not self._is_package(f"{parent}/")
            is_project = any(
                posixpath.join(home, manifest) in self._tree
                for home in (parent, parent.rpartition("/")[0])
                for manifest in ("pyproject.toml", "setup.py", "setup.cfg")
            ) if outermost else False  # fmt: skip
            if parent and is_project and guess_role(f"{folder}/__init__.py") == "source":
                roots.setdefault(name, []).append(f"{parent}/")
        return roots


def _is_init(path: str) -> bool:
    return posixpath.basename(path).startswith("__init__.")
