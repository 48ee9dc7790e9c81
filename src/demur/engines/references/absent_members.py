"""Whether a module or a class certainly lacks a name. Whatever could supply it unseen means no."""

from __future__ import annotations

import builtins
import importlib
import posixpath
import re

from demur.core.patterns import lazy_pattern
from demur.engines.references.missing_modules import MissingModules
from demur.engines.references.removed_names import Removal
from demur.model.codebase import Codebase
from demur.model.members import (
    commonjs_exports,
    commonjs_mentions,
    exported_names,
    is_es_module,
    is_receiver,
    is_stored,
    objects_given,
    star_offers,
    star_statements,
)
from demur.model.names import defined_as
from demur.model.project import Project, Symbol
from demur.syntax.module import MAX_BYTES, Module
from demur.syntax.node import EMPTY, Node

#: Standard modules that are harmless to import, and whose classes show their members.
_INSPECTABLE = ("abc", "enum", "typing", "collections", "collections.abc", "contextlib", "unittest", "math")
_PYTHON_MEMBERS = frozenset("mro register _asdict _replace _fields _field_defaults _make".split())
_ENUM_MEMBERS = frozenset("name value _name_ _value_ _member_map_ _member_names_ _value2member_map_".split())
_MODEL_MEMBERS = lazy_pattern(r"model_|parse_|schema|(dict|json|copy|construct|validate|from_orm)$")
_JAVASCRIPT_MEMBERS = frozenset(
    """constructor prototype name length toString valueOf hasOwnProperty toLocaleString isPrototypeOf
    propertyIsEnumerable call apply bind then catch finally""".split()
)
_ERROR_MEMBERS = ("message", "stack", "cause", "captureStackTrace")
_PLAIN_DECORATORS = ("dataclass", "total_ordering", "final", "unique", "runtime_checkable")
_SETS_ANY_MEMBER = lazy_pattern(
    r"\b(setattr|__setattr__|vars)\(|\.__dict__\b|\bObject\.(assign|defineP\w+|setPrototypeOf)\("
    r"|\bnew Proxy\b|\bthis\b( as \w+\))?\[|\[\w+: string\]"
)
_PYTHON_DEFINITION = lazy_pattern(rb"^(?:def|async def|class) (\w+)", re.MULTILINE)
_TYPESCRIPT_EXPORT = lazy_pattern(
    rb"^export (?:async function|function|abstract class|class|const|interface|type|enum) (\w+)", re.MULTILINE
)
#: Beyond this many files that mention a name, it is too common to be sure about.
_MAX_FILES = 60


class AbsentMembers:
    """Without `with_tests`, what only a test supplies, on a mock or a fake, does not count."""

    def __init__(self, project: Project, modules: MissingModules, *, with_tests: bool = True) -> None:
        self._with_tests = with_tests
        self._project = project
        self._code = Codebase(project)
        self._modules = modules
        self._plain: dict[str, set[bytes]] = {}

    def module_lacks(self, path: str, name: str, *, existed: bool) -> bool:
        """`existed` says that the change removed something of this name."""
        if not existed and self._plainly_defines(path, name):
            return False
        if path.endswith(("/", "__init__.py", "__init__.pyi")):
            if self._project.python_imports.submodule(path, name) or (path.endswith("/") and not existed):
                return False
            lacks = path.endswith("/") or self._lacks(self._project.module(path), name, set())
            stem = posixpath.join(posixpath.dirname(path), name)
            return lacks and not self._modules.may_be_built(stem, existed=existed)
        return self._lacks(self._project.module(path), name, set())

    def _plainly_defines(self, path: str, name: str) -> bool:
        """Most new imports are right, and the text shows that at a fraction of the cost of parsing."""
        if path not in self._plain:
            tree = self._project.tree
            is_readable = path in tree and tree.size(path) <= MAX_BYTES
            pattern = _PYTHON_DEFINITION if path.endswith(".py") else _TYPESCRIPT_EXPORT
            self._plain[path] = set(pattern.findall(tree.read(path))) if is_readable else set()
        return name.encode(errors="replace") in self._plain[path]

    def globals_lack(self, module: Module, name: str) -> bool:
        """For a bare name in Python that its file does not bind."""
        is_open = "__path__" in module.top or module.path.endswith(".pyi") or writes_its_globals(module)
        return not is_open and not self.stars_may_give(module, name)

    def stars_may_give(self, module: Module, name: str) -> bool:
        """Whether one of a module's star imports may bring a name."""
        return not self._stars_lack(module, name, set())

    def _lacks(self, module: Module | None, name: str, seen: set[str]) -> bool:
        if module is None or module.problem or name in exported_names(module) or _is_open(module, name):
            return False
        return self._stars_lack(module, name, seen)

    def _stars_lack(self, module: Module, name: str, seen: set[str]) -> bool:
        seen.add(module.path)
        for star in star_statements(module):
            path = self._project.find_import(module.path, star.value)
            source = self._project.module(path)
            if source is None:
                if not _library_lacks(module, star.value, name):
                    return False
            elif path not in seen and star_offers(source, name):
                submodule = self._project.python_imports.submodule(source.path, name)
                if (submodule and "__all__" in source.top) or not self._lacks(source, name, seen):
                    return False
        return True

    def class_lacks(
        self, owner: Symbol, name: str, removal: Removal | None, *, skip_own: bool = False
    ) -> bool:
        lineage = self._project.mro(owner)
        if any(name in self._project.own_members(symbol) for symbol in lineage[skip_own:]):
            return False
        return not any(self._may_supply(symbol, name, removal) for symbol in lineage)

    def _may_supply(self, owner: Symbol, name: str, removal: Removal | None) -> bool:
        module = self._project.module(owner.path)
        if module is None or module.problem or "ambient" in owner.node.flags:
            return True
        if name in (_PYTHON_MEMBERS if module.language == "python" else _JAVASCRIPT_MEMBERS):
            return True
        members = self._project.own_members(owner)
        is_merged = module.language == "typescript" and len(module.top.get(owner.name, ())) > 1
        if is_merged or "__getattr__" in members or "__getattribute__" in members:
            return True
        if not removal and _hands_on_its_heirs(members.get("__init_subclass__")):
            return True
        # Setting members by computed names is no substitute for a method that was just removed.
        if not (removal and removal.was_method) and _SETS_ANY_MEMBER.search(module.source_of(owner.node)):
            return True
        decorators = [defined_as(node) for node in owner.node.decorators if node.kind != "assign"]
        if not removal and any(decorator not in _PLAIN_DECORATORS for decorator in decorators):
            return True
        return any(self._base_may_supply(module, base, name, removal) for base in owner.node.bases)

    def _base_may_supply(self, module: Module, base: Node, name: str, removal: Removal | None) -> bool:
        existed = removal is not None
        if base.kind == "other":  # `implements`, or type arguments
            return False
        if base.kind == "keyword":
            maker = self._project.resolve(module, base.source) if base.value == "metaclass" else None
            lineage = self._project.mro(maker) if maker and maker.node.kind == "class" else []
            if any("__getattr__" in self._project.own_members(each) for each in lineage):
                return True
            return base.value == "metaclass" and defined_as(base.source) != "ABCMeta" and not existed
        base = base.source if base.kind == "subscript" else base
        known = self._project.resolve(module, base)
        if known and known.node.kind == "class" and not known.instance:
            return known.node is base.enclosing("class")
        dotted = module.expand(base)
        if module.language == "typescript" and dotted == "Error":
            return name in _ERROR_MEMBERS
        if dotted.endswith(".TypedDict"):
            return hasattr(dict, name)
        if dotted == "pydantic.BaseModel" and existed:
            return bool(_MODEL_MEMBERS.match(name))
        if module.language == "python" and (standard := _standard_class(dotted)) not in (None, type):
            is_enum_member = dotted.startswith("enum.") and name in _ENUM_MEMBERS
            is_inner_state = not existed and (name.startswith("_") or name in ("data", "maps"))
            is_inner_state = is_inner_state and dotted.startswith(("unittest", "coll"))
            return is_enum_member or is_inner_state or hasattr(standard, name)
        # What was removed may have overridden a library's member, but hardly a private or renamed one.
        return not (removal and (removal.was_renamed or name.startswith(("_", "#"))))

    def descendant_supplies(self, owner: Symbol, name: str, removal: Removal | None) -> bool:
        """The object may be of a subclass, or the class a mixin."""
        return not all(self.class_lacks(heir, name, removal) for heir in self.heirs(owner))

    def heirs(self, owner: Symbol) -> list[Symbol]:
        return [heir for heir in self._code.subclasses(owner) if self._counts(heir.path)]

    def _counts(self, path: str) -> bool:
        return self._with_tests or not self._project.roles.belongs_to_tests(path)

    def _mentioning(self, name: str) -> list[str]:
        return list(filter(self._counts, self._project.paths_mentioning([name])))

    def is_set_from_outside(self, owner: Symbol | None, name: str, *, on_objects: bool = True) -> bool:
        """Some file assigns an attribute of this name to what may be the owner, or an object of it."""
        quoted = re.escape(name)
        sets = re.compile(
            rf"\.{quoted}\b[^\n=(]*=(?!=)|(setattr|Property|stubGlobal)\([^\n]*[\"']{quoted}[\"']".encode()
        )
        paths = [p for p in self._mentioning(name) if sets.search(self._project.tree.read(p))]
        paths = paths if owner else self._project.tree.search_among(paths, ["builtin"])
        modules = filter(None, map(self._project.module, paths))
        return len(paths) > _MAX_FILES or any(
            self._may_be(module, target, owner, on_objects)
            for module in modules
            for target in objects_given(module, name)
        )

    def _may_be(self, module: Module, target: Node, owner: Symbol | None, on_objects: bool) -> bool:
        if owner is None:
            return target.last_name in ("builtins", "__builtins__", "__builtin__")
        if is_receiver(module, target):
            return False
        known = self._project.resolve(module, target)
        if known and (not known.name or known.node.kind == "class"):
            is_owner = (known.path, known.name) == (owner.path, owner.name)
            return is_owner and (on_objects or not known.instance)
        return bool(owner.name) and (on_objects or target.last_name == "prototype")

    def is_defined_anywhere(self, name: str) -> bool:
        """Whether any file gives anything a member of this name."""
        paths = self._mentioning(name)
        return len(paths) > _MAX_FILES or any(
            _defines_member(module, name) for module in filter(None, map(self._project.module, paths))
        )


def _defines_member(module: Module, name: str) -> bool:
    return (
        any(map(is_stored, module.scopes.attributes.get(name, ())))
        or any(name in module.scopes.bound_in(node) for node in module.nodes("class"))
        or any(node.value == name for kind in ("constant", "keyword") for node in module.nodes(kind))
        or any(node.value == name and "signature" in node.flags for node in module.nodes("function"))
        or any(node.value == f"property_identifier {name}" for node in module.nodes("other"))
    )


def _is_open(module: Module, name: str) -> bool:
    """The module may have names that its text does not show."""
    if module.language == "typescript":
        if commonjs_mentions(module):
            return name == "default" or not commonjs_exports(module) or is_es_module(module)
        is_declaration = ".d." in posixpath.basename(module.path)
        aliases_a_namespace = re.search(rf"\bexport\s+import\s+{re.escape(name)}\b", module.text)
        is_script = not is_es_module(module) and bool(module.root.children) and module.path.endswith("js")
        return is_declaration or is_script or "export=" in module.top or bool(aliases_a_namespace)
    if "__path__" in module.top or module.path.endswith(".pyi"):
        return True
    if any(_may_answer(binding.node, name) for binding in module.top.get("__getattr__", ())):
        return True
    return writes_its_globals(module)


def writes_its_globals(module: Module) -> bool:
    """Whether a Python module may give itself names as it runs."""
    reads = module.scopes.reads
    calls = [
        node.parent or EMPTY for word in ("globals", "exec", "vars", "locals") for node in reads.get(word, ())
    ]
    if any(call.kind == "call" and _may_write_globals(call) for call in calls):
        return True
    own_entry = (node.parent or EMPTY for node in module.scopes.attributes.get("modules", ()))
    return any(node.index.dotted == "__name__" for node in own_entry) or any(
        word in module.text for word in ("global_enum", "._convert_(")
    )


def _may_answer(hook: Node, name: str) -> bool:
    """False for a `__getattr__` that only compares its argument with other names, and else raises."""
    if hook.kind != "function" or not hook.params.children or hook.body.children[-1].kind != "raise":
        return True
    argument = hook.params.children[0].value
    for read in (node for node in hook.body.find("name") if node.value == argument):
        parent = read.parent or EMPTY
        is_other = parent.value == "==" and any(side.is_string and side.value != name for side in parent)
        if not (is_other or read.enclosing("raise")):
            return True
    return False


def _may_write_globals(call: Node) -> bool:
    word, parent = call.callee.dotted, call.parent or EMPTY
    if word != "globals" and (call.enclosing("function") or (word == "vars" and call.arguments)):
        return False
    only_reads = (parent.kind == "subscript" and not is_stored(parent)) or parent.kind in (
        "compare",
        "spread",
    )
    return not only_reads and parent.last_name not in ("get", "items", "keys", "values", "copy")


def _standard_class(dotted: str) -> object:
    home, _, name = dotted.rpartition(".")
    if not home:
        return getattr(builtins, name, None)
    return getattr(importlib.import_module(home), name, None) if home in _INSPECTABLE else None


def _library_lacks(module: Module, specifier: str, name: str) -> bool:
    if module.traits.declares_exports:
        return name == "default"
    return specifier in _INSPECTABLE and not hasattr(importlib.import_module(specifier), name)


def _hands_on_its_heirs(hook: Node | None) -> bool:
    """Whether an `__init_subclass__` gives the new class to a function, which may add members to it."""
    calls = hook.body.find("call") if hook else ()
    return any(
        call.callee.dotted not in ("getattr", "hasattr", "issubclass", "super")
        and call.callee.kind == "name"
        and any(argument.dotted == "cls" for argument in call.arguments)
        for call in calls
    )
