"""Questions about a whole project: which files spell a word, and how its classes are related."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from demur.core.roles import Language, language_of
from demur.model.answers import Evidence
from demur.model.names import defined_as
from demur.model.project import Project, Symbol
from demur.syntax.module import Module, qualified_name
from demur.syntax.node import DEFINITIONS, EMPTY, Node

#: A line that may define the word.
DEFINES = (
    r"\b(def|class|function\*?|const|let|var|interface|type|enum|namespace)\s+@"
    r"|^[\s\w,(*]*(?<![\w$])@[\s\w,)]*[:=]"
    r"|\b(self|this|cls)\.@[\s\w,.]*(:|=(?!=))"
    r"|^[\s\w*]*(?<![\w$])@\s*([?!;<]|\(.*[{(,]\s*$|\($|\(.*\)\s*[:{])"
    r"|\b(private|public|protected|readonly)\s+@"
)
#: Bases that bring no behaviour of their own.
_INERT_BASES = {"object", "ABC", "Generic", "Protocol"}
#: Decorators that neither skip, repeat nor hand on the function.
_PLAIN_DECORATORS = {
    *"staticmethod classmethod property setter getter deleter abstractmethod override overload final".split(),
    *(
        "wraps contextmanager asynccontextmanager dataclass total_ordering runtime_checkable no_type_check"
    ).split(),
    *"define frozen mutable s attrs deprecated".split(),
}


class Member(NamedTuple):
    """What a class defines under a name."""

    owner: Symbol
    node: Node


@dataclass(frozen=True)
class Target:
    """A module, definition or member that a question is about."""

    #: In full, under the class or module by which it was named.
    name: str
    #: The file and the node that define it. The node is empty for a module.
    path: str
    node: Node = EMPTY
    #: For a member: the class by which it was named, and the one that defines it.
    named_in: Symbol | None = None
    owner: Symbol | None = None
    #: The name under which it is defined.
    word: str = ""

    def at(self, message: str) -> Evidence:
        return Evidence(self.path, self.node.line or 1, message)

    @property
    def as_class(self) -> Symbol | None:
        return class_symbol(self.path, self.node) if self.node.kind in ("class", "type") else None


class Codebase:
    def __init__(self, project: Project) -> None:
        self.project = project
        #: Those that may compute a name, kept for the claims that follow.
        self.files_with_lookups: dict[Language | None, list[str]] = {}
        self._members: dict[tuple[Node, str, Node], Member | None] = {}
        self._subclasses: dict[Node, list[Symbol]] = {}
        self._foreign_bases: dict[Node, list[tuple[Module, Node]]] = {}

    @cached_property
    def names(self) -> Project:
        """The same project, where a variable stands for itself and not for what it holds."""
        return self.project.by_name()

    def module(self, path: str) -> Module:
        return self.project.module(path) or Module(path, b"")

    def paths_with(
        self,
        word: str,
        pattern: str = "",
        language: Language | None = None,
        among: Iterable[str] | None = None,
    ) -> list[str]:
        """The files that hold a word, and match a pattern in which `@` stands for it. Nothing is parsed."""
        whole = rf"{re.escape(word)}(?![\w$])"
        wanted = re.compile((pattern or r"(?<![\w$])@").replace("@", whole).encode(), re.MULTILINE)
        paths = self.project.paths_mentioning([word], language) if among is None else among
        return [path for path in paths if _has_line(self.project.tree.read(path), word.encode(), wanted)]

    def modules_with(
        self, word: str, pattern: str = "", language: Language | None = None
    ) -> Iterator[Module]:
        return map(self.module, self.paths_with(word, pattern, language))

    @cached_property
    def module_parts(self) -> dict[str, list[tuple[str, tuple[str, ...]]]]:
        """Each file of code with the parts of its name, by the last part."""
        index: dict[str, list[tuple[str, tuple[str, ...]]]] = {}
        for path in self.project.tree.entries:
            if language_of(path) and self.project.roles.of(path) not in ("vendored", "fixture"):
                parts = tuple(re.split(r"[/.]", posixpath.splitext(path)[0].removesuffix(".d")))
                for spelling in (parts, parts[:-1]) if parts[-1] in ("__init__", "index") else (parts,):
                    if spelling:
                        index.setdefault(spelling[-1], []).append((path, spelling))
        return index

    def module_name(self, path: str) -> str:
        if path.endswith("/") or language_of(path) == "python":
            return self.project.python_imports.dotted_name(path.rstrip("/"))
        return posixpath.splitext(path)[0].replace("/", ".")

    def target(self, module: Module, name: str, node: Node) -> Target:
        """Return the target for what a node binds under a name, in a module, a function or a class."""
        around = node.enclosing(*DEFINITIONS)
        is_member = around.kind == "class" and (node.parent or EMPTY).kind == "block"
        owner = class_symbol(module.path, around) if is_member else None
        return Target(name, module.path, node, owner, owner, name)

    def descends(self, owner: Symbol, ancestor: Symbol) -> bool:
        return any(each.node is ancestor.node for each in self.project.mro(owner))

    def subclasses(self, owner: Symbol) -> list[Symbol]:
        """The classes of the project that descend from a class, at any depth."""
        if owner.node not in self._subclasses:
            found = self._subclasses[owner.node] = []
            for direct in self._direct_subclasses(owner):
                found += [each for each in (direct, *self.subclasses(direct)) if each not in found]
        return self._subclasses[owner.node]

    def overrides(self, owner: Symbol, name: str) -> list[Member]:
        """What the subclasses of a class, outside tests, have under a name in place of what the class has."""
        heirs = (
            heir for heir in self.subclasses(owner) if not self.project.roles.belongs_to_tests(heir.path)
        )
        members = dict.fromkeys(self.member(heir, name) for heir in heirs)
        return [member for member in members if member and member != self.member(owner, name)]

    def _direct_subclasses(self, owner: Symbol) -> Iterator[Symbol]:
        language = language_of(owner.path)
        words = [owner.node.value] if owner.node.value else []
        paths = self.paths_with(stem(owner.path), "", language) if "default" in owner.node.flags else []
        for word in words:  # grows with each name that the class is given
            name = re.escape(word)
            extends = re.compile(rf"\b(class\s[^:{{]*|extends\s+[\w.]*)\b{name}\b".encode())
            renames = re.compile(
                rf"(?m)\b{name}\s+as\s+(\w+)|^[ \t]*(?:\w+ )*(\w+) *= *[\w.]*\b{name};?\s*$".encode()
            )
            for path in self.project.paths_mentioning([word], language):
                data = self.project.tree.read(path)
                paths += [path] if extends.search(data) else []
                for alias in {(first or second).decode() for first, second in renames.findall(data)} - {
                    *words
                }:
                    named = self.project.member(Symbol(path), alias)
                    words += [alias] if named and named.node is owner.node else []
                    paths.append(path)
        for path in dict.fromkeys(paths):
            for symbol in (class_symbol(path, node) for node in self.module(path).nodes("class")):
                if any(base.node is owner.node for base in self.project.bases(symbol)):
                    yield symbol

    def member(self, owner: Symbol, name: str, after: Node = EMPTY) -> Member | None:
        """The nearest definition. `after` is a class to start behind, as `super` does."""
        if (key := (owner.node, name, after)) not in self._members:
            self._members[key] = self._member(owner, name, after)
        return self._members[key]

    def _member(self, owner: Symbol, name: str, after: Node) -> Member | None:
        for each in self.project.mro(owner, after):
            if node := self.project.own_members(each).get(name):
                bindings = self.module(each.path).scopes.bound_in(each.node).get(name, [])
                working = (b.node for b in bindings if not b.node.flags & {"signature", "set"})
                return Member(each, next(working, node))
        return None

    def foreign_bases(self, owner: Symbol) -> list[tuple[Module, Node]]:
        """The bases, at any height, that the project does not define."""
        if owner.node in self._foreign_bases:
            return self._foreign_bases[owner.node]
        found = self._foreign_bases[owner.node] = []
        for each in self.project.mro(owner):
            module = self.module(each.path)
            for base in each.node.bases:
                named = base.source if base.kind in ("subscript", "keyword") else base
                if named.kind == "other" or defined_as(named) in (*_INERT_BASES, "ABCMeta"):
                    continue  # `implements`, and type arguments
                symbol = self.project.resolve(module, named)
                is_option = base.kind == "keyword" and base.value != "metaclass"
                if not is_option and (base.kind == "keyword" or not symbol or symbol.node.kind != "class"):
                    found.append((module, named))
        return found


def _has_line(data: bytes, word: bytes, pattern: re.Pattern[bytes]) -> bool:
    at = data.find(word)
    while at >= 0:
        start, end = data.rfind(b"\n", 0, at) + 1, data.find(b"\n", at) % (len(data) + 1)
        if pattern.search(data[max(start, at - 300) : min(end, at + 300)]):
            return True
        at = data.find(word, at + 1)
    return False


def stem(path: str) -> str:
    """The last word of an import of this file."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) if name in ("index", "__init__") and folder else name


def class_symbol(path: str, node: Node) -> Symbol:
    return Symbol(path, qualified_name(node), node)


def unreadable(module: Module) -> Evidence:
    assert module.problem
    return Evidence(
        module.path, module.problem.line or 1, f"The file cannot be read: {module.problem.message}."
    )


def is_callee(node: Node) -> bool:
    while node.parent is not None and node.parent.kind == "cast" and node.parent.source is node:
        node = node.parent
    return node.parent is not None and node.parent.callee is node


def wrapping_decorators(definition: Node) -> list[Node]:
    """The decorators that may change what calling it does, or call it themselves."""
    return [d for d in definition.decorators if d.kind != "assign" and defined_as(d) not in _PLAIN_DECORATORS]
