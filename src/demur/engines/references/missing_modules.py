"""Whether an import that finds no file is certainly meant to find one in the project."""

from __future__ import annotations

import posixpath
import re
import sys
from functools import cached_property

from demur.change.tree import Tree
from demur.core import globs
from demur.core.patterns import lazy_pattern
from demur.core.roles import TYPESCRIPT_SUFFIXES, language_of
from demur.core.text import decode
from demur.model.project import Project
from demur.model.project_layout import folders_above

_GENERATED = lazy_pattern(
    r"(^|/)(dist|build|out|node_modules|_*generated_*|gen|\.[^/.][^/]*|[$+]types)(/|$)"
    r"|(^|/)_*version_*$|[._-](gen|generated|pb|pb2|pb2_grpc)(\.\w+)?$"
)
_ASSET = lazy_pattern(
    r"\.(s?css|sass|less|styl|json\w?|ya?ml|toml|txt|mdx?|html?|svg|png|jpe?g|gif|webp|avif|ico|woff2?|ttf"
    r"|mp[34]|wasm|node|vue|svelte|astro|gql|graphql|csv|sql|glsl)$"
)
_COMPILED = (".c", ".cc", ".cpp", ".pyx", ".rs", ".zig", ".f90")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt")
_MAKES_MODULES = lazy_pattern(r"\b(__path__|sys\.modules|meta_path|declare_namespace)\b")


class MissingModules:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._tree: Tree = project.tree

    def is_missing(self, importer: str, specifier: str, was_at: str | None) -> bool:
        """`was_at` is the file that the import found before the change."""
        if self._project.find_import(importer, specifier):
            return False
        if language_of(importer) == "python":
            return self._python(importer, specifier, was_at)
        return self._typescript(importer, specifier, was_at)

    def may_be_built(self, stem: str, *, existed: bool) -> bool:
        """Whether a build may make the Python module with this path, less its ending."""
        name = posixpath.basename(stem)
        if stem in self._stems or self._is_outside(stem, ".py"):
            return True
        if existed:
            return False
        compiled = (path for path in self._tree.entries if path.endswith(_COMPILED))
        if any(name.startswith("_") or _stem(path).endswith(f"/{name}") for path in compiled):
            return True
        parent = posixpath.basename(posixpath.dirname(stem))
        named_by_build = re.search(rf"{re.escape(parent)}[./]{re.escape(name)}(\.py)?[\"']", self._manifests)
        return bool(_GENERATED.search(name) or named_by_build)

    def _python(self, importer: str, specifier: str, was_at: str | None) -> bool:
        dots = specifier[: len(specifier) - len(specifier.lstrip("."))]
        parts = specifier.lstrip(".").split(".")
        for known in range(len(parts) - 1, -1 if dots else 0, -1):
            if parent := self._project.find_import(importer, dots + ".".join(parts[:known])):
                return self._lacks_child(parent, parts[known], bool(dots), existed=was_at is not None)
        if dots:
            return was_at is not None
        return was_at is not None and not self._found_another_way(importer, parts[0], was_at)

    def _lacks_child(self, parent: str, name: str, relative: bool, *, existed: bool) -> bool:
        # A namespace package may continue in another distribution.
        if not existed and (
            (parent.endswith("/") and not relative) or self._project.roles.of(parent) == "vendored"
        ):
            return False
        module = self._project.module(parent)
        if module and _MAKES_MODULES.search(module.text):
            return False
        return not self.may_be_built(posixpath.join(posixpath.dirname(parent), name), existed=existed)

    def _found_another_way(self, importer: str, top: str, was_at: str) -> bool:
        """A top-level module left its place, for a library or for another folder on the path."""
        if top in sys.stdlib_module_names or was_at.endswith("/") or self._is_outside(_stem(was_at), ".py"):
            return True
        spelling = re.escape(top).replace("_", "[-_]")
        if re.search(
            rf"(?im)(?<!name = )(^|[\"']){spelling}(\[[\w,]+\])?\s*([<>~=!]=|[<>\"']|$)", self._manifests
        ):
            return True
        module = self._project.module(importer)
        for path in self._tree.entries:
            root = path.removesuffix(f"/{top}.py").removesuffix(f"/{top}/__init__.py")
            if root != path and f"{root}/__init__.py" not in self._tree:
                is_named = re.search(rf"[\"'= ]{re.escape(root)}/?([\"' ]|$)", self._manifests, re.MULTILINE)
                if is_named or (module and "sys.path" in module.text):
                    return True
        return _stem(was_at) in self._stems

    def _typescript(self, importer: str, specifier: str, was_at: str | None) -> bool:
        imports = self._project.typescript_imports
        stems = list(imports.stems(importer, specifier))
        if was_at is None:
            is_own = specifier.startswith((".", "@/", "~/"))
            if not is_own or _ASSET.search(specifier) or re.search(r"[?#!*]", specifier):
                return False
            if any(map(_GENERATED.search, stems)) or imports.option(importer, "rootDirs"):
                return False
        elif not specifier.startswith((".", "@/", "~/")) and self._is_a_package(importer, specifier):
            return False
        return bool(stems) and not any(self._may_supply(stem, existed=was_at is not None) for stem in stems)

    def _is_a_package(self, importer: str, specifier: str) -> bool:
        """Whether a manifest above the importer names it. The compiler looks there when an alias fails."""
        name = "/".join(specifier.split("/")[: 1 + specifier.startswith("@")])
        declared = re.compile(rf'(?<!"name": )"({re.escape(name)}|{re.escape(specifier)})"')
        return any(declared.search(self._text(f"{folder}package.json")) for folder in folders_above(importer))

    def _may_supply(self, stem: str, *, existed: bool) -> bool:
        if stem.startswith("..") or posixpath.join(stem, "package.json") in self._tree:
            return True
        bare = posixpath.splitext(stem)[0] if stem.endswith(TYPESCRIPT_SUFFIXES) else stem
        # Bundlers choose among `a.ios.ts` and `a.android.ts`, and load other languages.
        has_variant = bare in self._stems or f"{bare}/index" in self._stems
        return (has_variant and not existed) or self._is_outside(bare, ".ts", ".js")

    def _is_outside(self, stem: str, *endings: str) -> bool:
        """Git ignores it, or it lies behind a link or in a submodule."""
        parts = stem.split("/")
        for depth in range(len(parts)):
            entry = self._tree.entries.get("/".join(parts[: depth + 1]))
            if entry and not entry.is_file:
                return True
            lines = self._text("/".join([*parts[:depth], ".gitignore"])).splitlines()
            patterns = [line.strip() for line in lines if line.strip() and line[0] not in "#!"]
            patterns = [p if "/" in p.rstrip("/") else f"**/{p}" for p in patterns]
            if any(globs.matches("/".join(parts[depth:]) + ending, patterns) for ending in endings):
                return True
        return False

    def _text(self, path: str) -> str:
        return decode(self._tree.read(path)) if path in self._tree else ""

    @cached_property
    def _manifests(self) -> str:
        return "\n".join(map(self._text, _MANIFESTS))

    @cached_property
    def _stems(self) -> set[str]:
        """Files from which a module of their name may be made, without their endings."""
        return {_stem(path) for path in self._tree.entries if _may_become_a_module(path)}


def _may_become_a_module(path: str) -> bool:
    sources = (*_COMPILED, ".so", ".pyd", ".in", ".coffee", ".re", ".res", ".elm", ".d.mts", ".d.cts")
    return path.endswith(sources) or bool(re.search(r"\.(ios|android|native|web)\.\w+$", path))


def _stem(path: str) -> str:
    folder, name = posixpath.split(path)
    return folder if name.startswith("__init__.") else posixpath.join(folder, name.partition(".")[0])
