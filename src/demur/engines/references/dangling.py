"""The references in one file that certainly lead nowhere."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Literal, NamedTuple

from demur.core.patterns import lazy_pattern
from demur.engines.references.absent_members import AbsentMembers, writes_its_globals
from demur.engines.references.handed_in import classes_handed_in
from demur.engines.references.missing_modules import MissingModules
from demur.engines.references.removed_names import Removal, module_word, object_keys
from demur.model import known_globals
from demur.model.codebase import Codebase
from demur.model.members import (
    commonjs_mentions,
    exported_names,
    is_es_module,
    is_receiver,
    is_stored,
    listed_in_all,
    star_statements,
)
from demur.model.names import defined_as
from demur.model.project import Project, Symbol
from demur.model.python_version import oldest_python
from demur.model.undefined_names import (
    reads_of_lost_imports,
    unassigned_locals,
    unbound_names,
    unbound_strings,
)
from demur.syntax.module import Module, import_origin, required_module
from demur.syntax.node import EMPTY, Node

Kind = Literal["module", "export", "member", "name", "local"]
#: Whether a use of a name is worth the cost of following.
Wanted = Callable[[str, Node], bool]

_IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError", "Exception", "BaseException")
_MODULE_LOADERS = ("import", "require.resolve", "importlib.import_module", "import_module")
_MODULE_MOCKS = lazy_pattern(r"(vi|jest)\.(mock|doMock|importActual|requireActual)$")
_PATCHES_MEMBER = lazy_pattern(r"(^|\.)(patch\.object|spyOn|monkeypatch\.(set|del)attr|getattr)$")
_PATCHES_PATH = lazy_pattern(r"(^|\.)(mock\.patch|mocker\.patch|monkeypatch\.(set|del)attr)$")
_EXPECTS_AN_ERROR = lazy_pattern(r"@ts-(expect-error|ignore)|noqa:.*F82[12]|no-undef|undefined-variable")


class Dangling(NamedTuple):
    kind: Kind
    name: str
    path: str
    line: int
    #: The file or class that lacks the name.
    owner: str = ""
    #: What the change removed, if that is the cause.
    removal: Removal | None = None


class DanglingReferences:
    def __init__(self, project: Project, base: Project, removed: Mapping[str, Sequence[Removal]]) -> None:
        self._project = project
        self._base = base
        self._removed = removed
        self._modules = MissingModules(project)
        self._absent = AbsentMembers(project, self._modules)
        self._absent_in_source = AbsentMembers(project, self._modules, with_tests=False)
        self._handed_in = cache(partial(classes_handed_in, Codebase(project)))

    def within(self, module: Module, old: Module | None, wanted: Wanted) -> Iterator[Dangling]:
        """`old` is the same file in the base."""
        yield from self._imports(module, old, wanted)
        yield from self._names(module, old, wanted)
        for name, nodes in module.scopes.attributes.items():
            for node in nodes:
                if wanted(name, node) and not is_stored(node) and not is_probed(module, node):
                    yield from self._member(module, node.source, name, node)
        for call in module.nodes("call"):
            if call.arguments and module.original_name(call.callee) in (
                "patch",
                "object",
                "spyOn",
                "setattr",
                "delattr",
                "getattr",
            ):
                yield from self._patched(module, call, wanted)

    def dotted(self, importer: str, line: int, specifier: str, names: Sequence[str]) -> Iterator[Dangling]:
        """A Python module, then attributes or submodules of it."""
        path = self._project.find_import(importer, specifier)
        if path is None:
            yield from self._missing_module(importer, importer, specifier, line)
            return
        owner: Symbol | None = Symbol(path)
        for name in names:
            if owner is None or name in known_globals.PYTHON:  # `patch("a.open")` is allowed
                return
            if found := self._lacking(owner, name, importer, line):
                yield found
                return
            owner = self._project.member(owner, name)

    def _missing_module(self, importer: str, old_path: str, specifier: str, line: int) -> Iterator[Dangling]:
        if self._project.find_import(importer, specifier):
            return
        was_at = self._base.find_import(old_path, specifier)
        if self._modules.is_missing(importer, specifier, was_at):
            gone = was_at and was_at in self._base.tree and was_at not in self._project.tree
            removal = Removal(specifier, was_at, None, is_module=True) if was_at and gone else None
            yield Dangling("module", specifier, importer, line, removal=removal)

    def _imports(self, module: Module, old: Module | None, wanted: Wanted) -> Iterator[Dangling]:
        old_path = old.path if old else module.path
        for specifier, node in _loads(module):
            if is_guarded(node, _IMPORT_ERRORS) or _expects_an_error(module, node):
                continue
            path = self._project.find_import(module.path, specifier)
            redirected = path != self._base.find_import(old_path, specifier)
            if path is None and (redirected or wanted(specifier, node)):
                yield from self._missing_module(module.path, old_path, specifier, node.line)
            # With a query such as `?worker`, the bundler decides what the module exports.
            for name, alias in _imported_names(node) if path and "?" not in specifier else ():
                if redirected or wanted(name, alias):
                    is_own_package = path == module.path and module.traits.has_submodules
                    found = (
                        self._own_submodule(module, name, alias)
                        if is_own_package
                        else self._lacking(Symbol(path or ""), name, module.path, alias.line)
                    )
                    yield from [found] if found else []

    def _own_submodule(self, package: Module, name: str, alias: Node) -> Dangling | None:
        """`from . import a` in `__init__.py` binds the very name that it looks for."""
        if len(package.top.get(name, ())) > 1 or star_statements(package) or "__getattr__" in package.top:
            return None
        if name in package.top and package.top[name][0].node is not alias:
            return None
        found = self._missing_module(package.path, package.path, f".{name}", alias.line)
        return next(found, None)

    def _names(self, module: Module, old: Module | None, wanted: Wanted) -> Iterator[Dangling]:
        if module.problem:
            return
        lost = old.top.keys() - module.top.keys() if old else set()
        imports = _lost_imports(old, module) if old and module.path.endswith(".py") else {}
        verdicts: dict[tuple[str, bool], bool] = {}
        offered = set(listed_in_all(module))
        former = cache(partial(_former_binding, old))
        uses = (
            *unbound_names(module),
            *unbound_strings(module, {*lost, *imports}),
            *reads_of_lost_imports(module, imports),
        )
        for name, node in dict.fromkeys(uses):
            removal = imports.get(name) or former(name)
            if not (removal or wanted(name, node) or "*" in imports):
                continue
            if is_guarded(node, ("NameError",)) or (removal is None and _expects_an_error(module, node)):
                continue
            if _follows_a_failure(node):
                continue
            # Other files ask for an entry of `__all__`, and a module can answer them in more ways.
            needs_import = name in imports and node not in offered and name not in known_globals.PYTHON_3_15
            if (name, needs_import) not in verdicts:
                verdicts[name, needs_import] = (
                    self._lost_its_import(module, old, name)
                    if old and needs_import
                    else self._is_undefined(module, name, node, existed=removal is not None)
                )
            if verdicts[name, needs_import]:
                starred = self._removal(name, "") if star_statements(module) else None
                yield Dangling("name", name, module.path, node.line, removal=removal or starred)
        for name, node in unassigned_locals(module):
            if not is_guarded(node, ("NameError", "UnboundLocalError")):
                yield Dangling("local", name, module.path, node.line, node.enclosing("function").value)

    def _lost_its_import(self, module: Module, old: Module, name: str) -> bool:
        """Whether nothing takes the place of a removed import. What was there beside it is no substitute."""
        if self._absent.stars_may_give(module, name) or self._absent.is_set_from_outside(None, name):
            return False
        # Loading a submodule puts its name in the package.
        submodule = self._project.python_imports.submodule(module.path, name)
        loaded = (self._project.find_import(module.path, node.value) or "" for node in module.nodes("import"))
        if submodule and any(path.startswith(submodule.removesuffix("__init__.py")) for path in loaded):
            return False
        is_spelt = any(node.value == name for kind in ("constant", "keyword") for node in module.nodes(kind))
        return not writes_its_globals(module) or (writes_its_globals(old) and not is_spelt)

    def _is_undefined(self, module: Module, name: str, node: Node, *, existed: bool) -> bool:
        if module.language == "typescript":
            return not self._is_ambient(module, name, node, existed=existed)
        if name in known_globals.PYTHON_INJECTED and not existed:
            return False
        if name in known_globals.PYTHON_3_15:
            oldest = oldest_python(self._project, module.path)
            is_chosen = oldest is None or bool(node.enclosing("if", "conditional"))
            if (oldest and oldest >= (3, 15)) or (is_chosen and not existed):
                return False
        if node.kind == "constant":
            return self._absent.module_lacks(module.path, name, existed=existed)
        only_updated = name in module.top
        if not only_updated and not self._absent.globals_lack(module, name):
            return False
        # Loading a submodule puts its name in the package.
        if self._project.python_imports.submodule(module.path, name):
            return False
        return not any(self._absent.is_set_from_outside(owner, name) for owner in (None, Symbol(module.path)))

    def _is_ambient(self, module: Module, name: str, node: Node, *, existed: bool) -> bool:
        """Whether a host, a declaration file, a bundler or another script may provide a JavaScript name."""
        is_module = is_es_module(module) or commonjs_mentions(module) or "require" in module.scopes.reads
        if not (is_module or existed):
            return True
        word = re.escape(name)
        if any(re.match(rf"/\*\s*globals?\s[^*]*\b{word}\b", comment.text) for comment in module.comments):
            return True
        tree = self._project.tree
        if "package.json" in tree and re.search(
            rb'"(nuxt|[\w-]*auto-import|wxt)"', tree.read("package.json")
        ):
            return True
        is_exported = False
        for path in self._project.paths_mentioning([name], "typescript"):
            other = self._project.module(path)
            if other and _provides_global(other, name, shares_scope=not is_module and other is not module):
                return True
            # What another file has been using without a declaration comes from the host.
            settled = other is not module and other is self._base.module(path)
            if other and settled and name in other.scopes.reads and name in dict(unbound_names(other)):
                return True
            is_exported = is_exported or bool(other and name in exported_names(other))
        # Hosts and type packages declare more capitalised names than any list holds.
        looks_own = "type" not in node.flags and re.fullmatch(r"[a-z_]\w*|[A-Z]+_[A-Z_\d]+|\w+Error", name)
        return not (existed or is_exported or looks_own)

    def _patched(self, module: Module, call: Node, wanted: Wanted) -> Iterator[Dangling]:
        callee, (first, *rest) = module.expand(call.callee), call.arguments
        if call.keyword("create") or call.keyword("raising") or is_guarded(call, ("AttributeError",)):
            return
        if first.is_string and _PATCHES_PATH.search(callee):
            top, *names = first.value.split(".")
            if top and any(wanted(name, first) for name in (top, *names)):
                yield from self.dotted(module.path, first.line, top, names)
        elif rest and rest[0].is_string and _PATCHES_MEMBER.search(callee):
            name, has_default = rest[0].value, callee == "getattr" and len(rest) > 1
            if wanted(name, rest[0]) and not has_default and name not in known_globals.PYTHON:
                yield from self._member(module, first, name, rest[0]) if not _asks_for(module, name) else ()

    def _member(self, module: Module, source: Node, name: str, at: Node) -> Iterator[Dangling]:
        if _is_retyped(module, source):
            return
        inherited = source.dotted == "super" or source.callee.dotted == "super"
        owner = self._project.resolve(module, source.enclosing("class") if inherited else source)
        is_exact = module.follow(source).kind == "call" and bool(owner) and not inherited
        is_exact = is_exact and owner is not None and module.follow(source).last_name == owner.node.value
        # A library's mixin may count on a member that only its tests' subclasses supply.
        is_real = module.role == "source" and not is_receiver(module, source)
        owners = [owner] if owner else []
        if owner and is_real and self._may_be_invented(module, name, at):
            owners = self._handed_in(owner) or owners
        lacks = (
            self._lacking(each, name, module.path, at.line, is_exact, inherited, is_real) for each in owners
        )
        found = next(filter(None, lacks), None)
        if found and not is_guarded(at, ("AttributeError",)) and not _expects_an_error(module, at):
            yield found

    def _may_be_invented(self, module: Module, name: str, at: Node) -> bool:
        """Whether a member is new to its file, and so worth the search for its object's class."""
        old = self._base.module(module.path)
        is_common = any(hasattr(kind, name) for kind in (str, list, dict, set))
        return at.kind == "attribute" and not is_common and not (old and f".{name}" in old.text)

    def _lacking(
        self,
        owner: Symbol,
        name: str,
        path: str,
        line: int,
        is_exact: bool = False,
        inherited: bool = False,
        is_real: bool = False,
    ) -> Dangling | None:
        is_a_nameless_class = owner.node.kind == "class" and not owner.name
        if is_a_nameless_class or re.fullmatch(r"__\w+__|_\w+__\w+", name):
            return None
        absent = self._absent_in_source if is_real and owner.name else self._absent
        if not owner.name:
            removal = self._removal(name, "", owner.path)
            lacks = absent.module_lacks(owner.path, name, existed=removal is not None)
            is_awaited = name in ("then", "catch", "finally") and not path.endswith(".py")
            if lacks and not is_awaited and not absent.is_set_from_outside(owner, name):
                return Dangling("export", name, path, line, owner.path, removal)
            return None
        if owner.node.kind == "class" or "enum" in owner.node.flags:
            titles = [each.node.value for each in self._project.mro(owner)] if name in self._removed else []
            removal = next(filter(None, (self._removal(name, title) for title in titles)), None)
            if not absent.class_lacks(owner, name, removal, skip_own=inherited):
                return None
            is_certain = removal or is_exact or not owner.instance
            if not is_certain and absent.is_defined_anywhere(name):
                return None
            may_be_an_heir = (owner.instance or inherited) and not is_exact
            if may_be_an_heir and absent.descendant_supplies(owner, name, removal):
                return None
        else:
            removal, keys = self._removal(name, owner.name), object_keys(owner.node)
            if removal is None or keys is None or name in keys:
                return None
        if absent.is_set_from_outside(owner, name, on_objects=not (removal and removal.was_method)):
            return None
        return Dangling("member", name, path, line, owner.name, removal)

    def _removal(self, name: str, owner: str, near: str = "") -> Removal | None:
        matching = [removal for removal in self._removed.get(name, ()) if removal.owner == owner]
        if near:
            was_there = self._base.member(Symbol(near), name) if matching else None
            home = (near, was_there.path if was_there else near)
            matching = [r for r in matching if r.path in home or (not r.is_module and _alike(r.path, near))]
        return matching[0] if matching else None


def _alike(path: str, other: str) -> bool:
    return module_word(path) == module_word(other)


def _loads(module: Module) -> Iterator[tuple[str, Node]]:
    """Each module that a file names, with the statement or call that names it."""
    yield from (
        (node.value, node) for kind in ("import", "export") for node in module.nodes(kind) if node.value
    )
    for call in module.nodes("call"):
        if call.arguments and call.arguments[0].is_string and (specifier := call.arguments[0].value):
            callee = call.callee.dotted
            if module.language == "python":
                loads = module.expand(call.callee) in _MODULE_LOADERS and not specifier.startswith(".")
            else:
                is_virtual = len(call.arguments) > 1 and callee != "import"
                is_loader = required_module(call) or callee in _MODULE_LOADERS or _MODULE_MOCKS.match(callee)
                loads = bool(is_loader) and not is_virtual and not module.lookup(call.callee)
            if loads:
                yield specifier, call


def _imported_names(node: Node) -> Iterator[tuple[str, Node]]:
    if node.kind != "call":
        yield from ((alias.value, alias) for alias in node if alias.value not in ("", "*"))
    elif node.callee.dotted in ("require", "import"):
        holder = node.parent or EMPTY
        holder = (holder.parent or EMPTY) if holder.kind == "await" else holder
        pairs = holder.target.children if holder.kind == "assign" and holder.target.kind == "dict" else ()
        yield from ((p.index.value, p) for p in pairs if p.index.is_string and p.source.kind == "name")


def _lost_imports(old: Module, new: Module) -> dict[str, Removal]:
    """Return the imports that a Python file no longer has, by the name that each bound, or `*`."""
    had, has = (Counter(alias.target.value or "*" for alias in side.nodes("alias")) for side in (old, new))
    lines = {alias.target.value or "*": alias.line for alias in reversed(old.nodes("alias"))}
    return {name: Removal(name, old.path, lines[name]) for name in had - has}


def _former_binding(old: Module | None, name: str) -> Removal | None:
    """What a name meant in the old file, if it always meant something."""
    if old is None:
        return None
    meanings = [old.lookup(read) for read in old.scopes.reads.get(name, ())] or [old.top.get(name, [])]
    return Removal(name, old.path, meanings[0][0].node.line) if all(meanings) else None


def is_guarded(node: Node, errors: tuple[str, ...]) -> bool:
    """The code expects that this may fail."""
    inner = node
    for around in node.ancestors():
        if around.kind == "function" and "lambda" not in around.flags:
            break
        if around.kind == "try" and inner is not around.cleanup:
            tests = [handler.test for handler in around.handlers]
            catches_all = errors is _IMPORT_ERRORS and not all(tests)
            if catches_all or any(defined_as(part) in errors for test in tests for part in test.walk()):
                return True
        if around.kind == "with" and any(defined_as(part) in errors for part in around.items.find("name")):
            return True
        if around.kind == "attribute" and around.value in ("catch", "rejects") and errors is _IMPORT_ERRORS:
            return True
        inner = around
    return False


def _follows_a_failure(node: Node) -> bool:
    """Whether it is in an assertion after the call that a test expects to raise, and so is never reached."""
    block, check = node.enclosing("with"), node.enclosing("assert")
    expects = any(defined_as(item.source) in ("raises", "assertRaises") for item in block.items)
    return expects and check in block.body.statements[1:]


def _expects_an_error(module: Module, node: Node) -> bool:
    start = node.line - 1 - module.traits.directive_offset
    return any(map(_EXPECTS_AN_ERROR.search, module.lines[max(start, 0) : node.line]))


def _asks_for(module: Module, name: str) -> bool:
    if f'"{name}"' not in module.text and f"'{name}'" not in module.text:
        return False  # without the cost of compiling a pattern
    return bool(
        re.search(rf"hasattr\([^\n]*[\"']{re.escape(name)}[\"']|[\"']{re.escape(name)}[\"'] in ", module.text)
    )


def is_probed(module: Module, attribute: Node) -> bool:
    """The code asks whether the attribute exists, or expects that it does not."""
    parent = attribute.parent or EMPTY
    if module.language == "typescript":
        if "optional" in parent.flags or parent.kind == "delete" or parent.value in ("typeof", "??"):
            return True
        if parent.callee.dotted == "expect" and parent.parent is not None:
            return parent.parent.value in ("toBeUndefined", "toBeFalsy", "not")
    around = attribute.enclosing("if", "conditional", "boolean", "function")
    return bool(around) and "hasattr" in module.scopes.reads and _asks_for(module, attribute.value)


def _is_retyped(module: Module, source: Node) -> bool:
    """A cast, or a type of its own, says that the object may be more than what it was made as."""
    if module.language == "python":
        return False
    if source.kind == "cast":
        return source.value == "as" or _is_retyped(module, source.source)
    return any(
        (binding.value.kind == "cast" and binding.value.annotation and not import_origin(binding))
        or module.source_of(binding.node.annotation) == "any"
        for binding in module.lookup(source)
    )


def _provides_global(module: Module, name: str, *, shares_scope: bool) -> bool:
    word = re.escape(name)
    if re.search(
        rf"\b(globalThis|global|window|self)\b( as \w+\))?\.{word}\s*\??\??=|stubGlobal\(.{word}\b",
        module.text,
    ):
        return True
    if module.role == "tooling" and re.search(rf"\b{word}[\"']?\s*:", module.text):
        return True  # a bundler's `define`, or a linter's `globals`
    for declaration in module.nodes("type"):
        if declaration.value == "global" and re.search(rf"\b{word}\b", module.source_of(declaration)):
            return True
    is_script = not is_es_module(module) and (shares_scope or ".d." in module.path)
    return is_script and name in module.top
