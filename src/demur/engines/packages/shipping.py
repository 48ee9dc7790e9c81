"""Files that published code loads, and that the package leaves out."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cache, partial

from demur.core import globs
from demur.core.findings import Finding, Related
from demur.engines.packages.imported import loading_calls
from demur.model.documents import Computed, Documents, Table, strings, table, tables
from demur.model.edits import Edits
from demur.model.import_graph import ImportGraph
from demur.model.imports import Import, imports_of
from demur.model.manifests import leaves, settings_in
from demur.model.project_layout import folders_above

Ships = Callable[[str], bool]


def left_out(edits: Edits) -> Iterator[Finding]:
    """Yield each new import, in a file that ships, of a file that does not."""
    documents, graph, seen = Documents(edits.head, "head"), ImportGraph(edits.head), set[str]()
    packaging = cache(partial(_packaging, documents))
    for edit in edits.of("source"):
        entries = imports_of(edit.new) if edit.new else []
        exports = [e for e in edit.new.nodes("export") if e.value] if edit.new else []
        entries += [Import(export.value, "", "", export, export) for export in exports]
        calls = loading_calls(edit.new) if edit.new else ()
        entries += [Import(call.arguments[0].value, "", "", call, call) for call in calls]
        for entry in (e for e in entries if edit.touches(e.statement) and not e.is_for_types):
            target = next(iter(graph.loaded_by(edit.path, entry)), "") or _data_file(edits, edit.path, entry)
            if not target or target in seen or target.endswith("/") or entry.statement.enclosing("try"):
                continue
            manifest, is_shipped = packaging(edit.path)
            # A neighbour in a workspace is another package, which ships by itself.
            is_neighbour = not entry.specifier.startswith(".") and _home(edits, target) != _home(
                edits, edit.path
            )
            if manifest and is_shipped(edit.path) and not (is_shipped(target) or is_neighbour):
                seen.add(target)
                yield Finding(
                    f"This file ships and loads {target}, which {manifest} leaves out of the package.",
                    edit.path,
                    entry.statement.line,
                    related=(Related("What ships is listed here.", manifest),),
                    remedy=f"List it in {manifest}, or move it to where the package's files are.",
                    subject=target,
                )


def _home(edits: Edits, path: str) -> str | None:
    """Return the folder of the nearest manifest."""
    names = ("pyproject.toml", "setup.py") if path.endswith(".py") else ("package.json",)
    return next((f for f in folders_above(path) if any(f + name in edits.head.tree for name in names)), None)


def _data_file(edits: Edits, importer: str, entry: Import) -> str:
    path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), entry.specifier))
    is_data = entry.specifier.startswith(("./", "../")) and path.endswith(".json")
    return path if is_data and path in edits.head.tree and not path.endswith("package.json") else ""


def _packaging(documents: Documents, path: str) -> tuple[str, Ships]:
    """Return the manifest that says which files ship, and its answer. It is empty where that is not plain."""
    for folder in folders_above(path):
        name = "pyproject.toml" if path.endswith(".py") else "package.json"
        data, setup = (settings_in(documents, folder + each) for each in (name, "setup.py"))
        if name == "package.json" and data.get("name"):
            patterns = _npm_files(documents, folder, data)
        elif name != "package.json" and (data or setup):
            patterns = _python_files(documents, folder, data, setup)
            name = name if data.get("tool") or not setup else "setup.py"
        else:
            continue
        return folder + name if patterns else "", partial(_ships, folder, patterns)
    return "", bool


def _ships(folder: str, patterns: list[str], path: str) -> bool:
    """The last pattern that matches decides. One that starts with `=` is for `fnmatch`."""
    inside = path.removeprefix(folder)
    for pattern in reversed(patterns) if path.startswith(folder) else ():
        bare = pattern.removeprefix("!")
        is_exact = bare.startswith("=") and fnmatchcase(posixpath.dirname(inside), bare[1:])
        if is_exact or globs.matches(inside, [bare]):
            return not pattern.startswith("!")
    return False


def _npm_files(documents: Documents, folder: str, data: Table) -> list[str]:
    entries = [*leaves([data.get(key) for key in ("main", "exports", "bin")])] or ["index.js"]
    sources = [posixpath.normpath(entry) for entry in entries if not entry.endswith((".json", ".d.ts"))]
    runs_as_written = any(documents.project.find_import(f"{folder}package.json", f"./{s}") for s in sources)
    is_built = any(re.match(r"(dist|build|out)/", source) for source in sources)
    if (
        data.get("private")
        or is_built
        or not runs_as_written
        or ("publishConfig" in data and "directory" in str(data))
    ):
        return []
    if "files" in data:
        return [*strings(data["files"]), *strings(data.get("main")), *leaves(data.get("bin")), "package.json"]
    lines = [line.strip() for line in documents.text(f"{folder}.npmignore").splitlines()]
    return ["**", *(line[1:] if line[0] == "!" else f"!{line}" for line in lines if line and line[0] != "#")]


def _python_files(documents: Documents, folder: str, data: Table, setup: Table) -> list[str]:
    tool = table(data, "tool")
    wheel = table(tool, "hatch", "build", "targets", "wheel")
    if listed := strings([wheel.get("packages"), wheel.get("only-include")]):
        return [] if "force-include" in wheel else listed
    if included := [each for each in tables(table(tool, "poetry").get("packages")) if each]:
        listed = [
            posixpath.join(*strings([each.get("from"), each.get("include")]) or [""]) for each in included
        ]
        return [] if "include" in table(tool, "poetry") else listed
    own = table(tool, "setuptools") or setup
    packages, modules = own.get("packages"), strings([own.get("py-modules"), own.get("py_modules")])
    roots = table(own, "package-dir") or table(own, "package_dir")
    # With these, files that are in no listed package ship as data.
    ships_more = "scm" in str(data.get("build-system")) or _lists_modules(documents, folder)
    if ships_more or roots.keys() - {""}:
        return []
    find = table(packages, "find")
    script = documents.text(f"{folder}setup.py") if setup else ""
    if find.get("namespaces") is False or ("find_packages(" in script and "package_data" not in script):
        return ["**", *(f"!={each}" for each in _folders_without_init(documents, folder))]
    values = [packages, own.get("py_modules"), *(packages if isinstance(packages, list) else ())]
    if "exclude" in find or "find_" in script or any(isinstance(value, Computed) for value in values):
        return []
    names = strings(packages) if isinstance(packages, list) else strings(find.get("include"))
    if isinstance(packages, dict) and not names:
        return []
    tops = strings(find.get("where")) or strings(roots.get("")) or [""]
    paths = [
        f"={posixpath.normpath(posixpath.join(top, n.replace('.', '/')))}" for top in tops for n in names
    ]
    return paths + [posixpath.join(top, f"{name.replace('.', '/')}.py") for top in tops for name in modules]


def _lists_modules(documents: Documents, folder: str) -> bool:
    """Whether MANIFEST.in names Python files of the source, and not only tests, docs and data."""
    patterns = []
    for command, *words in filter(None, map(str.split, documents.text(f"{folder}MANIFEST.in").splitlines())):
        if command == "graft":
            patterns += [f"{word.rstrip('/')}/*" for word in words]
        elif command == "recursive-include":
            patterns += [f"{words[0].rstrip('/')}/*{word}" for word in words[1:]]
        elif command in ("include", "global-include"):
            patterns += [f"*{word}" if command == "global-include" else word for word in words]
    modules = (p for p in documents.tree.entries if p.startswith(folder) and p.endswith(".py"))
    listed = (
        p for p in modules if any(fnmatchcase(p, posixpath.normpath(folder + each)) for each in patterns)
    )
    return any(documents.project.roles.of(path) == "source" for path in listed)


def _folders_without_init(documents: Documents, top: str) -> set[str]:
    """Return the folders of code inside a package that are no packages, which `find_packages` passes by."""
    paths = [path.removeprefix(top) for path in documents.tree.entries if path.startswith(top)]
    packages = {posixpath.dirname(path) for path in paths if path.endswith("/__init__.py")}
    folders = {posixpath.dirname(path) for path in paths if path.endswith(".py")}
    return {folder for folder in folders - packages if posixpath.dirname(folder) in packages}
