"""What a published library offered, and no longer offers in the same form."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import NamedTuple

from demur.core.roles import language_of
from demur.engines.packages.announcements import is_release_notes
from demur.model.callees import CONSTRUCTORS
from demur.model.codebase import Codebase
from demur.model.documents import Documents, table
from demur.model.edits import Edits
from demur.model.import_graph import ImportGraph
from demur.model.manifests import leaves, settings_in
from demur.model.members import commonjs_exports, exported_names, listed_in_all, star_statements, type_members
from demur.model.project import Project, Symbol
from demur.model.project_layout import folders_above
from demur.model.publication import is_published
from demur.model.visibility import is_private, is_special
from demur.syntax.module import Module
from demur.syntax.node import Node

_STAR_DEPTH = 6
_BUILD_TOOLS = ("setuptools", "hatch", "poetry", "flit", "pdm", "uv", "maturin")
#: Python callers name the arguments after so many.
_USUAL_POSITIONS = 4


class Break(NamedTuple):
    name: str
    #: Completes "`name` ...".
    what: str
    path: str
    line: int | None
    is_gone: bool = False
    #: The code says that it would go, or that it is not for users.
    was_deprecated: bool = False
    #: Only a call that passes a long row of options by position meets it.
    is_remote: bool = False

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def changed_word(self) -> str:
        """To name a function is to own up to its going, and not to a change in its parameters."""
        return self.last_name if self.is_gone else self.what.split("`")[1]


class PublicApi:
    def __init__(self, edits: Edits) -> None:
        self._edits, self._base, self._head = edits, edits.base, edits.head
        self._documents = Documents(edits.base, "base")
        self._changed = {edit.old.path: edit for edit in edits.of("source") if edit.old}
        self._names = cache(_names_of)
        self.examined = 0

    def breaks(self) -> Iterator[Break]:
        yield from self._lost_subpaths()
        published = {p: self._touched_names(p) for p in self._changed if is_published(self._documents, p)}
        entries = dict.fromkeys(e for path, names in published.items() if names for e in self._entries(path))
        touched = frozenset(name for names in published.values() for name in names)
        seen: set[tuple[str, str]] = set()
        for entry in entries:
            for name in sorted(self._offered(entry, touched) & touched):
                self.examined += 1
                for found in self._compare(entry, name):
                    if (found.name, found.what) not in seen and self._is_meant_for_users(entry, name):
                        seen.add((found.name, found.what))
                        yield found

    def is_still_documented(self, found: Break) -> bool:
        """Whether a page that the change leaves alone names a definition or a parameter that has gone."""
        changed = {file.path for file in self._edits.files}
        docs = [path for path in self._docs if path not in changed and not is_release_notes(path)]
        is_lost = found.is_gone or found.what.startswith("no longer takes")
        pages = self._base.tree.search_among(docs, [found.changed_word]) if is_lost else []
        return bool(pages and self._base.tree.search_among(pages, [found.last_name]))

    @cached_property
    def _docs(self) -> list[str]:
        pages = (path for path in self._base.tree.entries if path.endswith((".md", ".mdx", ".rst", ".txt")))
        return [path for path in pages if self._base.roles.of(path) == "docs"]

    def _lost_subpaths(self) -> Iterator[Break]:
        for path in (old for old, new in self._edits.files if old and old == new):
            if posixpath.basename(path) != "package.json":
                continue
            old, new = (settings_in(side, path) for side in (self._documents, Documents(self._head, "head")))
            kept = table(new, "exports")
            is_closed = old.get("name") and new.get("exports") and not old.get("private")
            for key in table(old, "exports") if is_closed else ():
                was_offered = key.startswith("./") and old["exports"][key]
                if was_offered and not any(fnmatchcase(key, each) for each in kept) and "*" not in key:
                    yield Break(f"{old['name']}{key[1:]}", "is no longer exported", path, None, True)

    def _touched_names(self, path: str) -> set[str]:
        """Return the names at the top of a file that the change may have altered or taken away."""
        edit = self._changed[path]
        altered = (old for old, new in edit.changed if _outline(old.node) != _outline(new.node))
        seen = (old for old in (*edit.removed, *altered) if not old.node.enclosing("function"))
        names = {old.name.partition(".")[0] for old in seen if not is_private(old.node.value, old.node.flags)}
        types = edit.old.nodes("type") if edit.old else ()
        kept = {t.value: type_members(t).keys() for t in (edit.new.nodes("type") if edit.new else ())}
        names |= {t.value for t in types if type_members(t).keys() - kept.get(t.value, ())}
        if edit.path != path or _exports(edit.old) - _exports(edit.new):
            names |= self._names(self._base, path) - self._names(self._head, path)
        return names

    def _entries(self, path: str) -> Iterator[str]:
        """Yield the files through which users may reach a file's definitions."""
        if language_of(path) == "python":
            above = reversed(ImportGraph(self._base).packages_above(path))
            paths = dict.fromkeys((*above, path))
            yield from (p for p in paths if not any(map(is_private, p.removesuffix(".py").split("/"))))
            return
        manifests = (f"{folder}package.json" for folder in folders_above(path))
        manifest = next(each for each in manifests if settings_in(self._documents, each).get("name"))
        data = settings_in(self._documents, manifest)
        for named in leaves([data.get(key) for key in ("main", "module", "source", "exports")]):
            stem = re.sub(r"(\.d)?\.[cm]?[jt]s$", "", posixpath.normpath(named))
            source = re.sub(r"^(dist|build|lib|out)(/(esm|cjs|types|es|node))?/", "src/", stem)
            found = (self._base.find_import(manifest, f"./{each}") for each in (stem, source, f"src/{stem}"))
            yield from (
                each for each in [next(filter(None, found), "")] if each and not each.endswith(".json")
            )

    def _offered(self, entry: str, wanted: frozenset[str] | None = None) -> set[str]:
        names = self._names(self._base, entry, wanted)
        return {name for name in names if not (is_private(name) or is_special(name))}

    def _is_meant_for_users(self, entry: str, name: str) -> bool:
        """A name in an inner Python module counts if it is listed or documented, or if nothing else is."""
        module = self._base.module(entry)
        tops = ImportGraph(self._base).packages_above(entry)
        if not module or module.language != "python":
            return True
        if entry.startswith("build/"):  # a copy that the build left
            return False
        if not tops:
            return self._is_packaged(entry)
        project = table(settings_in(self._documents, "pyproject.toml"), "project")
        stem = self._base.python_imports.dotted_name(entry)
        if entry == tops[-1]:
            # A program that is written in its `__init__.py` offers a command, and not the names there.
            starts = [str(start).partition(":") for start in table(project, "scripts").values()]
            own = (module.top.get(function, ()) for home, _, function in starts if home == stem)
            if listed_in_all(module) or not any(b.node.kind == "function" for each in own for b in each):
                return True
        # A program that offers only a command lists names for its own use.
        if listed_in_all(module) and ("scripts" not in project or self._offered(tops[-1])):
            return True
        if not (self._offered(tops[-1]) or "scripts" in project or entry.count("/") - tops[-1].count("/")):
            return True
        spellings = [f"{stem}.{name}", f"{stem} import {name}", f"automodule:: {stem}\n", f"::: {stem}\n"]
        return bool(self._base.tree.search_among(self._docs, spellings))

    def _is_packaged(self, path: str) -> bool:
        """Whether a Python file outside any package is built in, and is not a script beside the library."""
        manifests = ("pyproject.toml", "setup.py", "setup.cfg")
        home = next(
            (f for f in folders_above(path) if any(self._documents.has(f + m) for m in manifests)), ""
        )
        top = path.removeprefix(home).partition("/")[0].removesuffix(".py")
        data = settings_in(self._documents, home + manifests[0])
        listed = [data.get("project"), *(table(data, "tool", each) for each in _BUILD_TOOLS)]
        text = "\n".join([str(listed), *(self._documents.text(home + each) for each in manifests[1:])])
        is_named = re.search(rf"(?i)(?<!\w){re.escape(top).replace('_', '[-_]')}(?!\w)", text)
        others = (p for p in self._base.tree.entries if p.startswith(home) and p.endswith("/__init__.py"))
        return top == "src" or bool(is_named) or not any(self._base.roles.of(p) == "source" for p in others)

    def _compare(self, entry: str, name: str) -> Iterator[Break]:
        heir = self._heir_of(entry)
        old, new = self._base.member(Symbol(entry), name), self._head.member(Symbol(heir), name)
        now = self._head.module(heir) if heir in self._head.tree else None
        if name not in self._names(self._head, heir, frozenset([name])) and not (
            now and _may_offer_more(self._head, now, name)
        ):
            place = old if old and old.node and old.path in self._changed and not new else None
            is_moved = not now and not entry.endswith(".py")  # the manifest may name another file now
            if not is_moved:
                module = self._base.module(entry)
                own = exported_names(module).get(name) if module and entry in self._changed else None
                path, line = (
                    (entry, own.line) if own else (place.path, place.node.line) if place else (entry, None)
                )
                is_withdrawn = self._is_deprecated(old) or self._is_now_internal(old)
                yield Break(name, "is no longer exported", path, line, True, is_withdrawn)
        elif old and new and old.node.kind == new.node.kind == "function":
            yield from self._of_function(name, old, new)
        elif old and new and old.node.kind == new.node.kind == "class" and not old.instance:
            yield from self._of_class(name, old, new)
        elif old and new and old.node.kind == new.node.kind == "type":
            yield from self._of_type(name, old, new)

    def _heir_of(self, entry: str) -> str:
        """Return the file that the same import now loads, since a module may become a package and back."""
        stem = entry.removesuffix("/__init__.py").removesuffix(".py")
        forms = (entry, f"{stem}/__init__.py", f"{stem}.py") if entry.endswith(".py") else ()
        return next((path for path in forms if path in self._head.tree), entry)

    def _of_type(self, name: str, old: Symbol, new: Symbol) -> Iterator[Break]:
        kept = type_members(new.node)
        may_inherit = any(str(part.value).startswith("extends") for part in new.node)
        for word, node in type_members(old.node).items() if kept and not may_inherit else ():
            if word not in kept and not is_private(word):
                was_deprecated = self._is_deprecated(Symbol(old.path, word, node))
                yield Break(f"{name}.{word}", "is gone", old.path, node.line, True, was_deprecated)

    def _of_class(self, name: str, old: Symbol, new: Symbol) -> Iterator[Break]:
        code = Codebase(self._head)
        is_open = code.foreign_bases(new) or code.member(new, "__getattr__")
        for word, node in self._base.own_members(old).items():
            is_hidden = is_private(word, node.flags) or (is_special(word) and word not in CONSTRUCTORS)
            if is_hidden or node.enclosing("function"):  # what a method stores is mostly for itself
                continue
            was, now = Symbol(old.path, word, node), code.member(new, word)
            if now is None and not is_open and word not in CONSTRUCTORS:
                yield Break(f"{name}.{word}", "is gone", old.path, node.line, True, self._is_deprecated(was))
            elif now and now.node.kind == node.kind == "function":
                label = name if word in CONSTRUCTORS else f"{name}.{word}"
                yield from self._of_function(label, was, Symbol(now.owner.path, word, now.node))

    def _of_function(self, name: str, old: Symbol, new: Symbol) -> Iterator[Break]:
        is_plain = not ((old.node.flags | new.node.flags) & {"signature", "set"})
        if is_plain and (what := _misfit(old.node, new.node, by_name=old.path.endswith(".py"))):
            is_remote = (
                old.path.endswith(".py")
                and what.endswith("position")
                and _only_shifts_late_options(old.node, new.node)
            )
            yield Break(name, what, new.path, new.node.line, False, self._is_deprecated(old), is_remote)

    def _is_now_internal(self, old: Symbol | None) -> bool:
        """Whether the comment just above its definition now says `@internal`."""
        module = self._head.module(old.path) if old and old.path in self._head.tree else None
        if not (old and module):
            return False
        lines = {binding.node.line for binding in module.top.get(old.name, ())}
        return any(each.end_line + 1 in lines and "@internal" in each.text for each in module.comments)

    def _is_deprecated(self, symbol: Symbol | None) -> bool:
        module = symbol and symbol.node and self._base.module(symbol.path)
        if not (module and symbol):
            return False
        text = "\n".join(module.lines[max(0, symbol.node.line - 6) : symbol.node.end_line])
        return bool(re.search(r"(?i)deprecat|@internal|experimental", text))


def _outline(node: Node) -> object:
    """Return what callers depend on. While that stays, no entry point need be read."""
    fields = [s.target.dotted for s in node.body if s.kind == "assign"] if node.kind == "class" else []
    return node.kind, node.flags, node.params.shape, node.bases.shape, fields


def _exports(module: Module | None) -> set[tuple[str, str]]:
    """Return what decides the names that a module offers, without following an import."""
    if module is None:
        return set()
    return {
        *((node.enclosing("import").value, name) for name, node in exported_names(module).items()),
        *(("*", star.value) for star in star_statements(module)),
        *(("listed", each.value) for each in listed_in_all(module)),
    }


def _names_of(project: Project, path: str, wanted: frozenset[str] | None = None, depth: int = 0) -> set[str]:
    """Return what a file offers. Behind `export *`, a file is read only if it may offer a wanted name."""
    if depth and wanted is not None and path in project.tree:
        text = project.tree.read(path)
        if not (any(name.encode() in text for name in wanted) or re.search(rb"export\s+(type\s+)?\*", text)):
            return set()
    module = project.module(path) if path in project.tree else None
    if module is None or depth > _STAR_DEPTH:
        return set()
    names = exported_names(module)
    if listed := listed_in_all(module):
        return {each.value for each in listed}
    if module.language == "python":  # what a module imports is for itself, unless it is a package's own
        is_package = path.endswith("__init__.py")
        sources = {
            name: node.enclosing("import").value for name, node in names.items() if node.kind == "alias"
        }
        own = {name for name, source in sources.items() if is_package and project.find_import(path, source)}
        return (names.keys() - sources.keys()) | own
    starred = (
        project.find_import(path, star.value) for star in star_statements(module) if star.kind == "export"
    )
    return set(names).union(*(_names_of(project, each, wanted, depth + 1) for each in starred if each))


def _may_offer_more(project: Project, module: Module, name: str) -> bool:
    if module.language == "python":
        return bool(
            name in module.top or "__getattr__" in module.top or project.member(Symbol(module.path), name)
        )
    is_foreign = any(not project.find_import(module.path, star.value) for star in star_statements(module))
    return is_foreign or commonjs_exports(module) is None


def _only_shifts_late_options(old: Node, new: Node) -> bool:
    """Whether options only come or go far down the list, and the others keep their order."""
    before, after = ([p for p in side.params if p.value not in ("self", "cls")] for side in (old, new))
    was, now = ([p.value for p in side] for side in (before, after))
    at = _USUAL_POSITIONS
    are_options = all(p.default or p.flags & {"*", "**"} for p in after[at:])
    return (
        are_options and was[:at] == now[:at] and [n for n in was if n in now] == [n for n in now if n in was]
    )


def _misfit(old: Node, new: Node, *, by_name: bool) -> str:
    """Return how a call that fitted the old parameters may miss the new ones, or ""."""
    before, after = ([p for p in side.params if not p.flags & {"*", "**"}] for side in (old, new))
    rest = {flag for parameter in new.params for flag in parameter.flags}
    was, now = ([p.value for p in side if "keyword-only" not in p.flags] for side in (before, after))
    names = [parameter.value for parameter in after]
    if by_name and ("async" in old.flags) != ("async" in new.flags) and not new.decorators.children:
        return "is now `async`" if "async" in new.flags else "is no longer `async`"
    for at, parameter in enumerate(before):
        word = parameter.value
        is_keyword = by_name and not is_private(word) and "positional-only" not in parameter.flags
        if is_keyword and word not in (*names, "self", "cls") and "**" not in rest:
            return f"no longer takes `{word}`"
        if word and word in was and word in now and now.index(word) != at:
            return f"takes `{word}` in another position"
        if word in was and word in names and word not in now and "*" not in rest:
            return f"takes `{word}` only by name"
        keys = {pair.index.value for pair in parameter.target if pair.kind == "pair"}
        kept = after[at].target if at < len(after) else None
        if kept and all(p.kind == "pair" for p in kept) and (lost := keys - {p.index.value for p in kept}):
            return f"no longer takes `{min(lost)}`"
    required = [[p for p in side if not p.default and "optional" not in p.flags] for side in (before, after)]
    added = [p.value for p in required[1] if p.value not in [q.value for q in required[0]]]
    return f"now needs `{added[-1]}`" if added and len(required[1]) > len(required[0]) else ""
