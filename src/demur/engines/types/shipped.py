"""Runs ty, which comes with demur. It reads the code and the installed packages, and runs neither."""

from __future__ import annotations

import json
import os
import posixpath
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from demur.change.checkouts import main_checkout
from demur.change.model import Change
from demur.change.tree import Tree
from demur.core.budget import Deadline
from demur.core.errors import Skipped
from demur.core.files import with_home
from demur.core.settings import Settings
from demur.core.store import Store, key_of
from demur.engines.types.affected import python_files, with_imports
from demur.engines.types.diagnostics import Diagnostic, UnionCall, diagnostics_in
from demur.model.project_layout import folders_above

CONCISE = r"^(?P<path>.+?):(?P<line>\d+):(?P<column>\d+): (?:%s)\[(?P<code>[\w-]+)\] (?P<message>.*)"
NEWEST = (3, 15)
_SECONDS = 60
_OF_A_UNION = (
    r"^ *--> (.+?):(\d+):(\d+)\n(?:.+\n)*?info: Union variant `(.+)` is incompatible with this call site\n"
    r"info: Attempted to call union type `(.+)`"
)
CALLS = (
    *("missing-argument", "unknown-argument", "too-many-positional-arguments"),
    *("parameter-already-assigned", "positional-only-parameter-as-kwarg"),
)
MEMBERS = ("missing-attribute", "missing-module-member")
#: These fail whenever they run, if the types are as they are declared.
CRASHES = (
    *("not-callable", "not-iterable", "not-subscriptable", "unsupported-operator", "invalid-await"),
    *("invalid-context-manager", "abstract-class-instantiation", "invalid-typed-dict-key"),
)
#: These are common in sound code, and tell only on a line that the change leaves as it was.
MISMATCHES = ("invalid-argument-type", "missing-union-attribute")


class Ty:
    """ty for one project, which imports from these folders of the tree."""

    def __init__(self, change: Change, settings: Settings, folder: str, roots: Sequence[str]) -> None:
        self._store = Store("types", settings, change.root)
        self._seconds = min(_SECONDS, settings.timeout)
        self._roots = roots
        #: The project's `site-packages`, if it has any.
        self.packages = _packages(change, settings, folder)

    def errors(
        self, tree: Tree, paths: Sequence[str], version: tuple[int, int] = NEWEST, *, alone: bool = False
    ) -> list[Diagnostic]:
        """`alone` leaves out the installed packages. Raises `Skipped` if ty gives no answer."""
        if not paths:
            return []
        program, packages = _program(), None if alone else self.packages
        stamps = [(place, place.stat().st_mtime_ns) for place in (program, packages) if place]
        content = [(path, tree.entries[path].oid) for path in sorted(python_files(tree))]
        common = key_of(stamps, content, self._roots, version)
        keys = {path: key_of(common, path) for path in paths}
        known = self._store.get_bytes(keys.values())
        if unknown := [path for path in paths if keys[path] not in known]:
            found: dict[str, list[Diagnostic]] = {path: [] for path in unknown}
            output = self._run(program, tree, unknown, version, packages, "concise")
            for each in filter(_may_matter, diagnostics_in(output, CONCISE % "error|warning")):
                found.get(each.path, []).append(each)
            fresh = {keys[path]: json.dumps(found[path]).encode() for path in unknown}
            self._store.put_bytes(fresh)
            known |= fresh
        return [Diagnostic(*each) for key in keys.values() for each in json.loads(known[key])]

    def union_calls(self, tree: Tree, paths: list[str]) -> list[UnionCall]:
        """Only ty's long format says that what it names is one of several possible callees."""
        output = self._run(_program(), tree, paths, NEWEST, self.packages, "full")
        found = re.findall(_OF_A_UNION, output, re.MULTILINE)
        return [UnionCall(path, int(line), int(column), *types) for path, line, column, *types in found]

    def _run(
        self,
        program: Path,
        tree: Tree,
        paths: list[str],
        version: tuple[int, int],
        packages: Path | None,
        form: str,
    ) -> str:
        from demur.sandbox import files, leftovers
        from demur.sandbox.process import Processes

        with leftovers.temporary_folder() as top:
            copy, site = top / "copy", top / "env/lib/python{}.{}/site-packages".format(*version)
            copy.mkdir()
            site.parent.mkdir(parents=True)
            site.symlink_to(packages) if packages else site.mkdir()
            for path, content in with_imports(tree, paths).items():
                if target := files.vacant(copy, path):
                    target.write_bytes(content)
            roots = [str(copy / root) for root in self._roots if root and (copy / root).is_dir()]
            environment = {
                "root": [*roots, str(copy)],
                "python": str(top / "env"),
                "python-version": "{}.{}".format(*version),
                "python-platform": "all",
            }
            lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in environment.items())
            (top / "ty.toml").write_bytes(os.fsencode("\n".join(("[environment]", *lines))))
            options = f"--config-file ../ty.toml --output-format {form} --exit-zero --no-respect-ignore-files"
            argv = [str(program), "check", *options.split(), "--", *paths]
            seconds = min(self._seconds, Deadline.current().remaining / 3)
            done = Processes().run(argv, copy, {"HOME": str(top)}, seconds, limit=1 << 26)
        if done.status or done.hung:
            raise Skipped(f"ty {done.ending}")
        return done.output


def _may_matter(error: Diagnostic) -> bool:
    if error.code == "import-not-found":  # for a whole package, or the project's own module, others speak
        return bool(re.search(r"`\w+\.", error.message))
    return error.code in (*CALLS, *MEMBERS, *CRASHES, *MISMATCHES) or "`CoroutineType[" in error.message


def _program() -> Path:
    try:
        from ty import find_ty_bin

        return Path(find_ty_bin())
    except (ImportError, FileNotFoundError):
        raise Skipped("ty is missing. Reinstall demur") from None


def _packages(change: Change, settings: Settings, folder: str) -> Path | None:
    """Find an environment by its files alone, since asking its interpreter would run it."""
    if change.root is None:
        return None
    if settings.python:
        named = change.root / with_home(shutil.which(settings.python) or settings.python)
        prefixes = [named, named.parent.parent]
    else:
        tops = [change.root, *filter(None, [main_checkout(change.root)])]
        above = list(folders_above(posixpath.join(folder, "")))
        prefixes = [top / each / name for each in above for top in tops for name in (".venv", "venv", "env")]
        prefixes += map(Path, filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX"))))
    found = (site for prefix in prefixes for site in sorted(prefix.glob("lib/python3*/site-packages")))
    return next((site.absolute() for site in found if site.is_dir()), None)
