"""The packages that the manifests above a file declare."""

from __future__ import annotations

import contextlib
import re
from functools import cache
from typing import NamedTuple

from demur.core.errors import MissingContent
from demur.core.patterns import lazy_pattern
from demur.model.documents import Documents, Unreadable, strings, table, tables
from demur.model.manifests import leaves, settings_in
from demur.model.project_layout import folders_above

_LIST = lazy_pattern(r"([\w.-]*(requirements|constraints)[\w.-]*|(requirements|reqs)/[\w.-]+)\.(txt|in)")
_FREE_FORM = ("setup.py", "Pipfile", "environment.yml", "environment.yaml", "pixi.toml")
_LOCKS = (
    "uv.lock",
    "poetry.lock",
    "pdm.lock",
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
)


class Declared(NamedTuple):
    #: The nearest file that declares dependencies. Empty where the project keeps no such record.
    manifest: str
    #: Those that users get or may ask for, and those for development alone.
    shipped: frozenset[str]
    development: frozenset[str]
    #: Those of the shipped ones that come only with an extra.
    extras: frozenset[str] = frozenset()

    @property
    def all(self) -> frozenset[str]:
        return self.shipped | self.development


def is_manifest(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name in ("package.json", "pyproject.toml", "setup.cfg", *_FREE_FORM) or bool(_LIST.search(path))


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


class Declarations:
    """What one side of the change declares. Each folder's manifests are read once."""

    def __init__(self, documents: Documents) -> None:
        self._in_folder = cache(
            lambda folder, is_python: (_python if is_python else _node)(documents, folder)
        )

    def above(self, path: str, *, is_python: bool) -> Declared:
        found = [self._in_folder(folder, is_python) for folder in folders_above(path)]
        return Declared(
            next((each.manifest for each in found if each.manifest), ""),
            frozenset(name for each in found for name in each.shipped),
            frozenset(name for each in found for name in each.development),
            next((each.extras for each in found if each.manifest), frozenset()),
        )


def is_locked(documents: Documents, path: str, name: str) -> bool:
    """Whether a lock file names a package, which then exists and comes with another."""
    locks = [
        folder + lock for folder in folders_above(path) for lock in _LOCKS if documents.has(folder + lock)
    ]
    spellings = {f'"{name}"', f'"{canonical(name)}"', f'/{name}"', f" {name}@", f"'{name}@", f'"{name}@'}
    try:
        return bool(documents.tree.search_among(locks, spellings))
    except MissingContent:  # a partial clone may lack so large a file
        return True


def _node(documents: Documents, folder: str) -> Declared:
    data = settings_in(documents, f"{folder}package.json")
    kinds = {key: set(table(data, key)) for key in data if key.lower().endswith("dependencies")}
    shipped = {name for key, names in kinds.items() if key != "devDependencies" for name in names}
    manifest = f"{folder}package.json" if kinds or "name" in data else ""
    own = strings(data.get("name"))
    return Declared(manifest, frozenset((*shipped, *own)), frozenset(kinds.get("devDependencies", ())))


def _python(documents: Documents, folder: str) -> Declared:
    data, cfg = (settings_in(documents, folder + name) for name in ("pyproject.toml", "setup.cfg"))
    project, tool = table(data, "project"), table(data, "tool")
    poetry = table(tool, "poetry")
    shipped = [*leaves([project.get("dependencies"), project.get("name")])]
    extras = _names([*leaves(project.get("optional-dependencies"))]) - _names(shipped)
    shipped += table(poetry, "dependencies")
    groups = (table(group, "dependencies") for group in tables(list(table(poetry, "group").values())))
    development = [
        *leaves([data.get("dependency-groups"), *(tool.get(name) for name in ("uv", "pdm", "hatch"))])
    ]
    development += leaves(table(data, "build-system").get("requires"))
    development += (name for each in (*groups, table(poetry, "dev-dependencies")) for name in each)
    is_static = project and "dependencies" not in strings(project.get("dynamic"))
    manifests = ["pyproject.toml"] if is_static or "dependencies" in poetry else []
    if listed := [
        *leaves([table(cfg, "options").get("install_requires"), cfg.get("options.extras_require")])
    ]:
        shipped += "\n".join(listed).splitlines()
        manifests.append("setup.cfg")
    inside = (path.removeprefix(folder) for path in documents.tree.entries if path.startswith(folder))
    for name in (
        name for name in inside if name.count("/") < 2 and (name in _FREE_FORM or _LIST.fullmatch(name))
    ):
        with contextlib.suppress(Unreadable):
            text = documents.text(folder + name)
            shipped += re.findall(r"[\w.-]+", text) if name in _FREE_FORM else _requirements(text)
            manifests += [name] if "/" not in name or _LIST.fullmatch(name.partition("/")[0] + ".txt") else []
    manifest = folder + manifests[0] if manifests else ""
    return Declared(
        manifest, _names(shipped) | extras, _names(development), extras if is_static else frozenset()
    )


def _requirements(text: str) -> list[str]:
    """Return each line, or for an address the name at its end."""
    lines = (re.sub(r"(^|\s)#.*", "", line) for line in text.splitlines())
    return [
        re.sub(r"^(?!\S+ *@ ).*(?:egg=|/)([\w-]+).*", r"\1", line) if "://" in line else line
        for line in lines
    ]


def _names(requirements: list[str]) -> frozenset[str]:
    found = (re.match(r"\s*([A-Za-z0-9][\w.-]*)", line) for line in requirements)
    return frozenset(canonical(match[1]) for match in found if match)
