"""What stops happening when an import that looked unused is removed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from demur.core.patterns import lazy_pattern
from demur.engines.loading.load_effects import Effect, LoadEffects
from demur.model.edits import Edits
from demur.model.import_graph import ImportGraph, running_imports
from demur.model.imports import Import, imports_of, removed_imports, uses
from demur.model.members import exported_names
from demur.model.names import defined_as
from demur.model.project import Symbol
from demur.syntax.module import Module, module_of
from demur.syntax.node import EMPTY, Node

#: Libraries that are imported for what loading them does.
_FOR_EFFECT = lazy_pattern(
    r"(readline|rlcompleter|sitecustomize|usercustomize|encodings\.\w+|pillow_avif|pillow_jxl|pint_pandas"
    r"|pint_xarray|rioxarray|cf_xarray|hvplot\.\w+|janitor|swifter|pandas_ta|tensorflow_text|hdf5plugin"
    r"|scienceplots|ale_py|mpl_toolkits\.mplot3d|sklearn\.experimental\.enable_\w+|pip_system_certs"
    r"|\w+\.(auto|autoload|autoinit)|dotenv/config|reflect-metadata|core-js(/.+)?|zone\.js|.*polyfill.*"
    r"|.+/register|@testing-library/jest-dom.*)(\.Axes3D)?"
)
#: Submodules that their package does not load.
_LAZY_PACKAGES = lazy_pattern(
    r"(xml|urllib|concurrent|email|http|importlib|logging|unittest|multiprocessing|ctypes|tkinter|html"
    r"|xmlrpc|wsgiref|dbm|curses|matplotlib|PIL|dateutil|lxml|google)\."
)


class LostEffects:
    def __init__(self, edits: Edits, reach: int | None) -> None:
        """`reach` is how many modules to read behind each import, or None for all."""
        self._edits = edits
        self._head = edits.head
        self._reach = reach
        self._graph = ImportGraph(edits.head)
        self._effects: dict[str, Effect | None] = {}
        #: Modules behind a removed import that could not be parsed.
        self.unread: list[str] = []

    def unused_and_removed(self, old: Module, new: Module) -> list[Import]:
        removed = [entry for entry in removed_imports(old, new, lazy=False) if not entry.is_for_types]
        bound = {entry.local for entry in imports_of(new)}
        return [
            entry
            for entry in removed
            if not _lost_with_its_function(entry, new)
            # `import a.b` beside `import a` binds nothing of its own.
            and ((_is_dotted(entry) and entry.local in bound) or not any(uses(old, entry)))
        ]

    def of(self, entry: Import, new: Module) -> Effect | None:
        staying, written_in = self._staying(entry, new), module_of(entry.node).path  # the file may have moved
        loads = self._graph.loaded_by(written_in, entry)
        direct = [new.path, *self._graph.packages_above(new.path)]
        direct += [path for other in staying for path in self._graph.loaded_by(new.path, other)]
        if found := self._fixture(entry, new):
            return found
        if self._is_erased(entry, new) or self._moved(entry, new, loads):
            return None
        if not loads:
            return self._library(entry, new, staying)
        for path in islice(self._graph.reached(loads, direct), self._reach):
            effect = self._effect_of(path) or (self._relied_on(entry, new) if path == loads[0] else None)
            if effect and path not in self._graph.reached(direct):
                return effect
        return None

    def _staying(self, entry: Import, new: Module) -> list[Import]:
        name = entry.statement.enclosing("function").value
        return running_imports(
            new, next((f for f in new.nodes("function") if name and f.value == name), None)
        )

    def _effect_of(self, path: str) -> Effect | None:
        if path not in self._effects:
            module = self._head.module(path)
            if module is None:
                is_style = re.search(r"\.(s?css|sass|less|styl)$", path) and ".module." not in path
                self._effects[path] = Effect(path, 1, "adds its styles to the page") if is_style else None
            else:
                self.unread += [] if module.parsed else [path]
                self._effects[path] = LoadEffects(self._head, module).first() or self._for_effect(module)
        return self._effects[path]

    def _for_effect(self, module: Module) -> Effect | None:
        for entry in running_imports(module):
            if not self._head.find_import(module.path, entry.specifier) and _is_for_effect(entry):
                return Effect(module.path, entry.statement.line, f"loads `{entry.specifier}` for its effect")
        return None

    def _library(self, entry: Import, new: Module, staying: list[Import]) -> Effect | None:
        wanted = _full_name(entry) if new.traits.has_submodules else entry.specifier
        loaded = [_full_name(other) if new.traits.has_submodules else other.specifier for other in staying]
        if any(other == wanted or other.startswith(wanted + ".") for other in loaded):
            return None
        # A file that the change deleted has no effect left to lose.
        if self._edits.base.find_import(module_of(entry.node).path, entry.specifier):
            return None
        if self._leaves_with_its_package(entry) or self._is_now_called(entry):
            return None
        if self._came_from_a_renamed_package(entry, staying):
            return None
        if _is_for_effect(entry):
            return Effect("", 0, "is imported only for what loading it does")
        return self._relied_on(entry, new) if _LAZY_PACKAGES.match(wanted) else None

    def _came_from_a_renamed_package(self, entry: Import, staying: list[Import]) -> bool:
        """Whether a new import loads a file of the same name, as when a package gets another scope."""
        had = {other.specifier for other in imports_of(module_of(entry.node))}
        folder, _, file = entry.specifier.rpartition("/")
        fresh = (other.specifier for other in staying if other.specifier not in had)
        return "/" in folder and any(each.endswith(f"{folder[folder.index('/') :]}/{file}") for each in fresh)

    def _is_now_called(self, entry: Import) -> bool:
        """Whether the file now calls it through the package, as `dotenv/config` becomes `config()`."""
        package, _, inner = entry.specifier.rpartition("/")
        edit = next(edit for edit in self._edits.all if edit.old is module_of(entry.node))
        gained = removed_imports(edit.new, edit.old) if edit.new and edit.old and package else []
        calls = (
            {edit.new.original_name(call.callee) for call in edit.new.nodes("call")} if edit.new else set()
        )
        return inner in calls and any(other.specifier == package for other in gained)

    def _leaves_with_its_package(self, entry: Import) -> bool:
        """Whether it is a file of a package, such as its styles, whose names the change gives up too."""
        package = re.match(r"(@[^/]+/)?[^/]+(?=/)", entry.specifier)
        if package is None:
            return False
        had, has = (
            any(i.specifier == package[0] for module in side if module for i in imports_of(module))
            for side in ([e.old for e in self._edits.all], [e.new for e in self._edits.all])
        )
        spelt = [f"{quote}{package[0]}{quote}" for quote in "'\""]
        return had and not has and not self._head.paths_mentioning(spelt)

    def _relied_on(self, entry: Import, new: Module) -> Effect | None:
        """`a.b.c` works after `import a` only if something loads `a.b`."""
        if not new.traits.has_submodules:
            return None
        loads = self._graph.loaded_by(new.path, entry)
        dotted = self._head.python_imports.dotted_name(loads[0]) if loads else _full_name(entry)
        last = dotted.rpartition(".")[2]
        others = self._head.mentioning([dotted + "."], "python") if loads and "." in dotted else ()
        for module in (new, *others):
            for attribute in module.scopes.attributes.get(last, ()):
                if module.expand(attribute) == dotted and not self._loads_itself(module, dotted, loads):
                    return Effect(module.path, attribute.line, f"is what makes `{dotted}` available")
        return None

    def _loads_itself(self, module: Module, dotted: str, loads: list[str]) -> bool:
        if any(f"{_full_name(entry)}.".startswith(f"{dotted}.") for entry in imports_of(module)):
            return True
        return bool(loads) and loads[0] in self._graph.reached([module.path])

    def _is_erased(self, entry: Import, new: Module) -> bool:
        """TypeScript's compiler drops an unused import, unless it is told not to."""
        if (
            not entry.local
            or entry.statement.kind != "import"
            or not new.path.endswith((".ts", ".tsx", ".mts"))
        ):
            return False
        names = ("verbatimModuleSyntax", "preserveValueImports", "importsNotUsedAsValues")
        if all(self._head.typescript_imports.option(new.path, name) is False for name in names):
            return True
        source = self._head.module(self._head.find_import(new.path, entry.specifier))
        declared = exported_names(source).get(entry.name, EMPTY) if source else EMPTY
        return bool(declared.flags & {"interface", "type"})

    def _moved(self, entry: Import, new: Module, loads: list[str]) -> bool:
        """Another changed file took the import over."""
        takers = self._gained.get(loads[0] if loads else _full_name(entry), ())
        return any(taker is not new and taker.role in (new.role, "source") for taker in takers)

    @cached_property
    def _gained(self) -> dict[str, list[Module]]:
        """The changed files that newly load a file or a library."""
        takers: dict[str, list[Module]] = {}
        for edit in self._edits.of():
            if edit.new:
                for entry in removed_imports(edit.new, edit.old) if edit.old else imports_of(edit.new):
                    if entry.is_lazy:
                        continue
                    loads = self._graph.loaded_by(edit.path, entry)
                    takers.setdefault(loads[0] if loads else _full_name(entry), []).append(edit.new)
        return takers

    def _fixture(self, entry: Import, new: Module) -> Effect | None:
        """pytest finds fixtures, hooks and tests among the names of a test file."""
        if new.language != "python" or new.role not in ("test", "test-support") or not entry.name:
            return None
        if entry.local in new.top:
            return None
        source = self._head.module(self._head.find_import(new.path, entry.specifier))
        names = list(source.top) if source and entry.name == "*" else [entry.name]
        for name in names if source else ():
            known = source and self._head.member(Symbol(source.path), name)
            if known and (what := self._given_to_pytest(known.node, known.path, entry.local or name, new)):
                return Effect(known.path, known.node.line, what)
        return None

    def _given_to_pytest(self, node: Node, home: str, name: str, new: Module) -> str:
        is_conftest = new.path.endswith("conftest.py")
        if is_conftest and name.startswith("pytest_"):
            return f"gives pytest the hook `{name}`"
        if new.role == "test" and node.kind in ("function", "class") and re.match(r"test_|Test[A-Z]", name):
            return f"gives pytest the test `{name}`" if _holds_tests(node) else ""
        fixture = next((d for d in node.decorators if defined_as(d) == "fixture"), None)
        if fixture is None or self._in_a_conftest(name, home, new):
            return ""
        name = fixture.keyword("name").value or name
        is_asked_for = any(n.value == name for kind in ("param", "constant") for n in new.nodes(kind))
        needed = is_conftest or is_asked_for or fixture.keyword("autouse").value is True
        return f"gives pytest the fixture `{name}`" if needed else ""

    def _in_a_conftest(self, name: str, home: str, new: Module) -> bool:
        dotted = self._head.python_imports.dotted_name(home)
        for conftest in self._conftests_above(new.path):
            is_plugin = any(
                dotted == s.value for b in conftest.top.get("pytest_plugins", ()) for s in b.value.walk()
            )
            if conftest is not new and (name in conftest.top or is_plugin):
                return True
        return False

    def _conftests_above(self, path: str) -> Iterator[Module]:
        folders = path.split("/")[:-1]
        paths = ("/".join([*folders[:depth], "conftest.py"]) for depth in range(len(folders) + 1))
        return filter(None, map(self._head.module, paths))


def _holds_tests(node: Node) -> bool:
    return node.kind == "function" or any(
        member.value.startswith("test") for member in node.body.find("function")
    )


def _lost_with_its_function(entry: Import, new: Module) -> bool:
    function = entry.statement.enclosing("function")
    return bool(function) and not any(function.value == other.value != "" for other in new.nodes("function"))


def _is_dotted(entry: Import) -> bool:
    return not entry.name and entry.specifier.startswith(f"{entry.local}.")


def _full_name(entry: Import) -> str:
    return f"{entry.specifier}.{entry.name}" if entry.name not in ("", "*") else entry.specifier


def _is_for_effect(entry: Import) -> bool:
    is_bare = not entry.local and not entry.name and not entry.specifier.startswith("node:")
    return is_bare or any(_FOR_EFFECT.fullmatch(name) for name in (entry.specifier, _full_name(entry)))
