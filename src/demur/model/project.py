"""A tree as code: its modules, and what their names refer to across files."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from demur.change.tree import Tree
from demur.core.roles import BY_PATH, PYTHON_SUFFIXES, TYPESCRIPT_SUFFIXES, Language, PathRoles, language_of
from demur.model.c3 import merge_orders
from demur.model.members import (
    commonjs_mentions,
    is_receiver_parameter,
    own_members,
    star_offers,
    star_statements,
)
from demur.model.python_imports import PythonImports
from demur.model.typescript_imports import TypeScriptImports
from demur.syntax.module import MAX_BYTES, Module, import_origin, qualified_name, required_module
from demur.syntax.node import DEFINITIONS, EMPTY, Node
from demur.syntax.scopes import Binding

#: Parsed files by path and object id. Base and head share one, so an unchanged file is parsed once.
ModuleCache = dict[tuple[str, str], Module]
_SUFFIXES: dict[Language | None, tuple[str, ...]] = {
    "python": PYTHON_SUFFIXES,
    "typescript": TYPESCRIPT_SUFFIXES,
    None: PYTHON_SUFFIXES + TYPESCRIPT_SUFFIXES,
}
_MAX_STEPS = 40
_NOTHING = ("None", "null", "undefined")


class Symbol(NamedTuple):
    """Something that the project defines."""

    path: str
    #: Qualified within its file, and "" for the module itself.
    name: str = ""
    #: What binds it: a function, class, assignment, parameter and so on.
    node: Node = EMPTY
    #: The expression stands for an object of this class, not for the class.
    instance: bool = False


class Project:
    def __init__(self, tree: Tree, roles: PathRoles = BY_PATH, cache: ModuleCache | None = None) -> None:
        self.tree = tree
        self.roles = roles
        self.python_imports = PythonImports(tree)
        self.typescript_imports = TypeScriptImports(tree)
        self._cache = {} if cache is None else cache
        self._found: dict[tuple[str, str], str | None] = {}
        self._active: set[object] = set()
        self._members: dict[Node, dict[str, Node]] = {}
        self._orders: dict[Node, list[Symbol | str]] = {}
        self._follows_values = True

    def with_tree(self, tree: Tree) -> Project:
        """Another tree, whose unchanged files are not parsed again."""
        return Project(tree, self.roles, self._cache)

    def by_name(self) -> Project:
        """The same code, where a variable stands for itself and not for what it holds."""
        project = self.with_tree(self.tree)
        project.python_imports, project._found = self.python_imports, self._found
        project._follows_values = False
        return project

    def module(self, path: str | None) -> Module | None:
        """None unless the path is a regular file in a language that demur reads."""
        entry = self.tree.entries.get(path or "")
        if not path or entry is None or not entry.is_file or not language_of(path):
            return None
        if (path, entry.oid) not in self._cache:
            data = self.tree.read(path) if self.tree.size(path) <= MAX_BYTES else None
            self._cache[path, entry.oid] = Module(path, data, self.roles)
        return self._cache[path, entry.oid]

    def paths_mentioning(self, words: Collection[str], language: Language | None = None) -> list[str]:
        """The project's own code files whose text holds one of the words. Nothing is parsed."""
        paths = self.tree.search(words, _SUFFIXES[language]) if words else []
        return [path for path in paths if self.roles.of(path) not in ("vendored", "fixture")]

    def mentioning(self, words: Collection[str], language: Language | None = None) -> Iterator[Module]:
        return filter(None, map(self.module, self.paths_mentioning(words, language)))

    def find_import(self, importer: str, specifier: str) -> str | None:
        """The file that an import means, or None if it is not in the tree."""
        if (importer, specifier) not in self._found:
            imports = self.python_imports if language_of(importer) == "python" else self.typescript_imports
            self._found[importer, specifier] = imports.find(importer, specifier)
        return self._found[importer, specifier]

    def resolve(self, module: Module, node: Node) -> Symbol | None:
        """What an expression refers to, through imports, re-exports, aliases, `self` and base classes.

        None for whatever lies outside the project or cannot be followed.
        """
        if node in self._active or len(self._active) > _MAX_STEPS:
            return None
        self._active.add(node)
        try:
            return self._resolve(module, node)
        finally:
            self._active.discard(node)

    def member(self, owner: Symbol, name: str) -> Symbol | None:
        """An export or submodule of a module, or a member of a class, inherited ones included."""
        if (owner, name) in self._active:
            return None
        self._active.add((owner, name))
        try:
            return self._class_member(owner, name) if owner.name else self._module_member(owner.path, name)
        finally:
            self._active.discard((owner, name))

    def own_members(self, owner: Symbol) -> dict[str, Node]:
        """What a class or an enum defines itself."""
        if owner.node not in self._members:
            module = self.module(owner.path)
            has_members = module is not None and owner.node.kind in ("class", "type")
            self._members[owner.node] = own_members(module, owner.node) if module and has_members else {}
        return self._members[owner.node]

    def bases(self, owner: Symbol) -> list[Symbol]:
        """A class's direct base classes, as far as the project defines them."""
        return [base for base in self._bases(owner) if isinstance(base, Symbol)]

    def mro(self, owner: Symbol, after: Node = EMPTY) -> list[Symbol]:
        """A class and its ancestors in the project, in the order in which members are looked up.

        `after` is a class to start behind, as `super` does.
        """
        order = [each for each in self._order(owner) if isinstance(each, Symbol)]
        return order[next((at + 1 for at, each in enumerate(order) if each.node is after), 0) :]

    def ancestor_names(self, owner: Symbol) -> list[str]:
        """The name of each ancestor. One from outside the project has its import spelt out."""
        return [each if isinstance(each, str) else each.node.value for each in self._order(owner)[1:]]

    def _bases(self, owner: Symbol) -> Iterator[Symbol | str]:
        module = self.module(owner.path)
        for base in owner.node.bases:
            named = base.source if base.kind == "subscript" else base
            if module is None or named.kind in ("keyword", "other"):
                continue  # a metaclass, `implements` or type arguments
            found = self.resolve(module, named)
            if found and found.node.kind == "class" and found.node is not owner.node:
                yield Symbol(found.path, found.name, found.node)
            else:
                yield module.expand(module.follow(named)) or module.source_of(named)

    def _order(self, owner: Symbol) -> list[Symbol | str]:
        """Bases from outside the project take part by name, since they can change the order of the others."""
        if owner.node not in self._orders:
            owner = Symbol(owner.path, qualified_name(owner.node) or owner.name, owner.node)
            self._orders[owner.node] = [owner]  # against cycles
            # The answer is kept, so it must not depend on the question that led here.
            active, self._active = self._active, set()
            orders = [
                self._order(b) if isinstance(b, Symbol) else [b] for b in self._bases(owner) if b != "object"
            ]
            self._active = active
            self._orders[owner.node] = [owner, *(each for each in merge_orders(orders) if each != owner)]
        return self._orders[owner.node]

    def _resolve(self, module: Module, node: Node) -> Symbol | None:
        if node.kind in ("cast", "await"):
            return self.resolve(module, node.source)
        if node.kind in DEFINITIONS:
            return Symbol(module.path, qualified_name(node), node)
        if node.kind == "attribute":
            if node.source.callee.dotted == "super" and (own := self._receiver(module, node)):
                return self._class_member(own, node.value, after=own.node)
            owner = self.resolve(module, node.source)
            found = owner and self.member(owner, node.value)
            is_property = found and owner and owner.instance and "get" in found.node.flags
            # A property stands for itself, except as the owner of a further attribute.
            if found and is_property and node.parent is not None and node.parent.kind == "attribute":
                return self._returned(found) or found
            return found
        if node.kind == "call":
            return self._call_result(module, node)
        if node.kind != "name":
            return None
        if node.value in module.traits.receiver_keywords:
            return self._receiver(module, node, inherited=node.value == "super")
        if bindings := module.lookup(node):
            return self._bound(module, bindings)
        return self._starred(module, node.value) if module.language == "python" else None

    def _call_result(self, module: Module, call: Node) -> Symbol | None:
        loads = call.callee.dotted == "import" and call.arguments and call.arguments[0].is_string
        if specifier := call.arguments[0].value if loads else required_module(call):
            return self._imported(module, specifier, "")
        if call.callee.dotted == "super":
            return self._receiver(module, call, inherited=True)
        made = self.resolve(module, call.callee)
        if made is None or made.instance:
            return None
        return made._replace(instance=True) if made.node.kind == "class" else self._returned(made)

    def _returned(self, function: Symbol) -> Symbol | None:
        """An object of the class that a function is annotated to return."""
        module = self.module(function.path)
        is_plain = function.node.kind == "function" and "generator" not in function.node.flags
        return self._annotated(module, function.node.annotation) if module and is_plain else None

    def _annotated(self, module: Module, annotation: Node) -> Symbol | None:
        """An object of the one class that an annotation names, where `None` does not count."""
        if annotation.kind == "subscript" and module.original_name(annotation.source) in (
            "Optional",
            "Final",
        ):
            return self._annotated(module, annotation.index)
        if (annotation.kind, annotation.value) in (("binary", "|"), ("other", "union_type")):
            choices = [part for part in annotation if module.source_of(part) not in _NOTHING]
            return self._annotated(module, choices[0]) if len(choices) == 1 else None
        if annotation.is_string and module.traits.quotes_types:
            bindings = module.scopes.lookup(annotation.value, annotation)
            named = self._bound(module, bindings) if _are_declarations(bindings) else None
        else:
            is_generic = (annotation.kind, annotation.value) == ("other", "generic_type")
            named = self.resolve(module, annotation.children[0] if is_generic else annotation)
        return named._replace(instance=True) if named and named.node.kind == "class" else None

    def _receiver(self, module: Module, node: Node, *, inherited: bool = False) -> Symbol | None:
        owner = node.enclosing("class")
        if not module.traits.explicit_self and not _sees_this_of(owner, node):
            return None
        symbol = Symbol(module.path, qualified_name(owner), owner, instance=True) if owner else None
        return next(iter(self.bases(symbol)), None) if symbol and inherited else symbol

    def _bound(self, module: Module, bindings: list[Binding]) -> Symbol | None:
        # Of `try: import x` and `except ImportError: x = None`, the import says more.
        binding = next((b for b in bindings if import_origin(b)), None) or next(
            (b for b in reversed(bindings) if b.node.kind in DEFINITIONS), bindings[-1]
        )
        node = binding.node
        if origin := import_origin(binding):
            return self._imported(module, *origin)
        if node.kind in (*DEFINITIONS, "type"):
            return Symbol(module.path, qualified_name(node), node)
        follows = len(bindings) == 1 and self._follows_values
        if known := self._value_of(module, binding) if follows else None:
            return known
        scope = qualified_name(node)
        return Symbol(module.path, f"{scope}.{binding.name}" if scope else binding.name, node)

    def _value_of(self, module: Module, binding: Binding) -> Symbol | None:
        """What a variable or parameter that is bound once holds."""
        node = binding.node
        if module.traits.explicit_self and is_receiver_parameter(node):
            return self._receiver(module, node.enclosing("function"))
        if binding.value and (value := self.resolve(module, binding.value)):
            return value
        is_whole = node.target.kind in ("name", "empty") and not node.flags & {"*", "**"}
        return self._annotated(module, node.annotation) if node.annotation and is_whole else None

    def _imported(self, module: Module, specifier: str, name: str) -> Symbol | None:
        path = self.find_import(module.path, specifier)
        if path is None:
            return None
        return self.member(Symbol(path), name) if name else Symbol(path)

    def _module_member(self, path: str, name: str) -> Symbol | None:
        module = self.module(path)
        if module and module.traits.declares_exports:
            return self._exported(module, name)
        own = self._bound(module, module.top[name]) if module and name in module.top else None
        submodule = None if own else self.python_imports.submodule(path, name)
        if own or submodule:
            return own or Symbol(submodule or "")
        return self._starred(module, name) if module else None

    def _starred(self, module: Module, name: str) -> Symbol | None:
        for star in star_statements(module):
            path = self.find_import(module.path, star.value)
            if path and path in self.tree and not path.endswith(".py"):
                text = self.tree.read(path)  # a barrel may have hundreds of files behind it
                if name.encode() not in text and not re.search(rb"export\s*(type\s*)?\*|require\(", text):
                    continue
            source = self.module(path)
            if source and star_offers(source, name) and (found := self.member(Symbol(source.path), name)):
                return found
        return None

    def _exported(self, module: Module, name: str) -> Symbol | None:
        for statement in module.root:
            if name == "default" and "default" in statement.flags:
                return self._bound(module, module.top.get(statement.value) or module.top.get(name) or [
                    Binding(name, statement)
                ])  # fmt: skip
            for alias in statement if statement.kind == "export" else ():
                if alias.target.value != name:
                    continue
                if statement.value:
                    return self._imported(module, statement.value, alias.value)
                return self._bound(module, module.top[alias.value]) if alias.value in module.top else None
        bindings = module.top.get(name, [])
        named = any("export" in b.node.flags and "default" not in b.node.flags for b in bindings)
        if named or (bindings and commonjs_mentions(module)):
            return self._bound(module, bindings)
        return self._starred(module, name)

    def _class_member(self, owner: Symbol, name: str, after: Node = EMPTY) -> Symbol | None:
        if owner.node.kind not in ("class", "type"):
            return None
        if not after and name in self.own_members(owner):
            return self._own_member(owner, name)  # without reading the files of its bases
        definers = (each for each in self.mro(owner, after) if name in self.own_members(each))
        return next((self._own_member(each, name) for each in definers), None)

    def _own_member(self, owner: Symbol, name: str) -> Symbol | None:
        module = self.module(owner.path)
        if module is None:
            return None
        if bindings := module.scopes.bound_in(owner.node).get(name):
            return self._bound(module, bindings)
        node = self.own_members(owner)[name]
        if node.parent is not None and node.parent.kind == "assign" and node.parent.target is node:
            node = node.parent
        held = self.resolve(module, node.source) if node.kind == "assign" else None
        if not (held and held.instance):
            held = self._annotated(module, node.annotation)
        return held or Symbol(owner.path, f"{owner.name}.{name}", node)


def _are_declarations(bindings: list[Binding]) -> bool:
    return bool(bindings) and all(binding.node.kind in ("class", "alias") for binding in bindings)


def _takes_another_this(owner: Node, method: Node) -> bool:
    """Whether a method declares `this: T`, for anything but its own class."""
    declared = (param.annotation for param in method.params if param.value == "this")
    return any(hint.dotted not in (owner.value, "this") for hint in declared)


def _sees_this_of(owner: Node, node: Node) -> bool:
    """Only arrow functions keep the `this` of the method around them."""
    for around in node.ancestors():
        if around is owner:
            break
        if around.kind == "function" and "lambda" not in around.flags:
            return around.parent is owner.body and not _takes_another_this(owner, around)
    return True
