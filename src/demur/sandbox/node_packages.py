"""The JavaScript packages that a change edits, and what tests may load in their place."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterable
from typing import Any

from demur.change.tree import Tree
from demur.core.roles import language_of

#: What follows a package's name where it stands for a folder, and not for a published version.
_LOCAL = re.compile(r"(file|link|portal|workspace):|[./]")
_OUTPUT_FOLDERS = ("dist", "build", "out", "lib", "cjs", "esm")
_RUNNABLE = (".js", ".mjs", ".cjs")


def _manifest(tree: Tree, folder: str) -> dict[str, Any]:
    try:
        manifest = json.loads(tree.read(posixpath.join(folder, "package.json")))
    except (KeyError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def _package_of(tree: Tree, path: str) -> str:
    """Return the nearest folder above whose `package.json` has a name, or else the top."""
    folder = posixpath.dirname(path)
    while folder and "name" not in _manifest(tree, folder):
        folder = posixpath.dirname(folder)
    return folder


def packages_holding(tree: Tree, paths: Iterable[str]) -> dict[str, str]:
    """Return the folder of each package that holds one of these scripts, by its name."""
    folders = {_package_of(tree, path) for path in paths if language_of(path) == "typescript"}
    names = {folder: _manifest(tree, folder).get("name") for folder in sorted(folders)}
    return {name: folder for folder, name in names.items() if isinstance(name, str)}


def wants_the_published(tree: Tree, folder: str, name: str) -> bool:
    """Whether the package in this folder depends on a published version of that one."""
    manifest = _manifest(tree, folder)
    tables = (table for key, table in manifest.items() if key.lower().endswith("dependencies"))
    wanted = (table[name] for table in tables if isinstance(table, dict) and name in table)
    return "workspaces" not in manifest and any(not _LOCAL.match(str(version)) for version in wanted)


def unchanged_builds(tree: Tree, source: str, changed: set[str]) -> list[str]:
    """Return the tracked files that a build makes from this one, unless the change has made them anew."""
    package, (stem, suffix) = _package_of(tree, source), posixpath.splitext(source)
    inside = posixpath.relpath(stem, package or ".")
    builds = [[stem + ending for ending in _RUNNABLE if stem + ending in tree and suffix not in _RUNNABLE]]
    for name in _OUTPUT_FOLDERS if inside.startswith("src/") else ():
        folder = posixpath.join(package, name, "")
        files = [path for path in tree.entries if path.startswith(folder) and path.endswith(_RUNNABLE)]
        has_twin = any(posixpath.splitext(path)[0].endswith(inside.removeprefix("src")) for path in files)
        if has_twin or name == "dist":  # a bundle has another name, but `lib` and `build` may be hand-written
            builds.append(files)
    return [path for files in builds if changed.isdisjoint(files) for path in files]
