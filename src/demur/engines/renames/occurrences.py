"""Where a file holds an old name, and whether it should stay there."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.engines.renames.aliases import marked_lines
from demur.engines.renames.documents import Document, history_kind
from demur.engines.renames.spellings import Name, words_of
from demur.syntax.module import Module, import_origin
from demur.syntax.node import Node

LONGER_WORD, ADDRESS, ALIAS = "part of a longer word", "part of a web address", "a marked compatibility alias"
_ADDRESS = lazy_pattern(r"https?://(?!localhost|127\.0\.0\.1|testserver|[{$])[^\s'\"`<>)]+")
_SET_PHRASE = lazy_pattern(
    r"\b(order by|group by|in order (to|for|that)|out of order|(primary|foreign) key|user[- ]agent"
    r"|content-type|(create|alter|drop) (table|index|view)|use client)\b"
    r"|--rename[ =]\S+|^rename\s*=.*",
    re.IGNORECASE,
)
_BUILT_IN = frozenset("console document window Math JSON Object Array Promise process navigator Intl".split())
_BUILT_IN_METHODS = {
    *dir(dict),
    *dir(list),
    *dir(str),
    "entries",
    "getItem",
    "setItem",
    "removeItem",
    "indexOf",
}
_FRAMEWORK_GLOBALS = ("settings", "g", "request", "current_app", "session", "config", "env")
_LOCAL_SPECIFIER = lazy_pattern(r"[.~#/]|@/|\$")
_LONGEST_LINE = 5000


class Rename(NamedTuple):
    old: Name
    new: Name
    #: It was given with `--rename`, not inferred.
    declared: bool = False


def rename_of(old: str, new: str) -> Rename:
    # From `getUser` to `get_user`, the style is all that changes.
    restyled = "".join(words_of(old)) == "".join(words_of(new)) or words_of(new)[-1:] == (f"{old.lower()}s",)
    return Rename(Name(old, restyled), Name(new, restyled), declared=True)


class Occurrence(NamedTuple):
    match: re.Match[str]
    line: int
    #: The whole identifier that it is part of.
    word: str
    #: Why it should stay, or nothing.
    stays: str


class Scan:
    def __init__(self, document: Document, rename: Rename) -> None:
        self.document, self._rename = document, rename

    def occurrences(self) -> Iterator[Occurrence]:
        """Also those inside longer words. One inside the new name is none."""
        document, (old, new, _) = self.document, self._rename
        holds_old = old.pattern.search(new.text) is not None
        renamed = {at for m in new.whole(document.text) for at in range(*m.span())} if holds_old else set()
        for match in old.pattern.finditer(document.text):
            if not renamed.issuperset(range(*match.span())):
                line, word = document.line_at(match.start()), document.word_at(match)
                yield Occurrence(match, line, word, self._reason_to_stay(match, line, word))

    def _reason_to_stay(self, match: re.Match[str], line: int, word: str) -> str:
        document = self.document
        if not self._rename.old.stands_alone(match):
            return LONGER_WORD
        if history := history_kind(document.path):
            return f"part of {history}"
        text, column = document.lines[line - 1], match.start() - document.starts[line - 1]
        if len(text) > _LONGEST_LINE:
            text, column = text[max(0, column - 200) : column + 200], min(column, 200)
        for pattern, reason in ((_ADDRESS, ADDRESS), (_SET_PHRASE, "part of a set phrase")):
            if any(found.start() <= column < found.end() for found in pattern.finditer(text)):
                return reason
        if line in self._marked:
            return ALIAS
        if (line, word) in self._foreign_names:
            return "a name that belongs to a library"
        if " " in match[0] or "\n" in match[0] or keyword.iskeyword(word):
            in_code = document.module and not self._is_text(line, match[0].split()[0])
            return "code that only reads like the name" if in_code else ""
        return ""

    def _is_text(self, line: int, word: str) -> bool:
        module = self.document.module
        assert module
        names = (
            node for node in (*module.nodes("name"), *module.nodes("attribute")) if node.end_line == line
        )
        return not keyword.iskeyword(word) and not any(node.value.endswith(word) for node in names)

    @cached_property
    def _marked(self) -> set[int]:
        return marked_lines(self.document, self._rename.old, self._rename.new)

    @cached_property
    def _foreign_names(self) -> set[tuple[int, str]]:
        """By line: what is imported from outside the project, its attributes, and its keyword arguments."""
        module = self.document.module
        if module is None:
            return set()
        holds_old = self._rename.old.pattern.search
        foreign: set[tuple[int, str]] = set()
        own: set[tuple[int, str]] = set()
        for statement in module.nodes("import"):
            if self._is_library(module, statement.value):
                names = [*re.findall(r"\w+", statement.value), *(alias.value for alias in statement)]
                foreign.update(
                    (n, name) for n in range(statement.line, statement.end_line + 1) for name in names
                )
        for kind in ("name", "attribute", "keyword"):
            for node in module.nodes(kind):
                if holds_old(node.value) and node.parent and node.parent.kind != "alias":
                    place = (node.end_line if kind == "attribute" else node.line, node.value)
                    (foreign if self._is_of_a_library(module, node) else own).add(place)
        return foreign - own

    def _is_of_a_library(self, module: Module, node: Node) -> bool:
        if node.kind == "keyword":
            callee = node.parent.callee if node.parent else node
            # These pass their keywords on to the project's own fields and templates.
            passes_on = re.search(
                "render|replace|evolve|Namespace|Mock|dict|format|url_for|reverse", callee.last_name
            )
            return (
                not passes_on
                and callee.kind != "keyword"
                and bool(callee.dotted)
                and self._is_imported(module, callee, is_called=True)
            )
        is_called = node.kind == "attribute" and node.parent is not None and node.parent.callee is node
        if is_called and node.value in _BUILT_IN_METHODS:
            return not self._is_defined_somewhere(node.value)
        return self._is_imported(module, node, is_called=False)

    def _is_defined_somewhere(self, method: str) -> bool:
        modules = self.document.project.mentioning([f" {method}("])
        return any(function.value == method for module in modules for function in module.nodes("function"))

    def _is_imported(self, module: Module, node: Node, is_called: bool) -> bool:
        root = node
        while root.kind == "attribute":
            root = root.source
        if root.kind != "name":
            return False
        bindings = module.lookup(root)
        if not bindings:
            return module.language == "typescript" and root.value in _BUILT_IN and ".env." not in node.dotted
        origin = import_origin(bindings[0])
        if not origin or not self._is_library(module, origin[0]):
            return False
        # A name that the import chose is the project's own, and so is what it hangs on a framework's globals.
        is_chosen = (
            node is root and not is_called and root.value not in (origin[1], origin[0].partition(".")[0])
        )
        return not is_chosen and root.value not in _FRAMEWORK_GLOBALS

    def _is_library(self, module: Module, specifier: str) -> bool:
        project = self.document.project
        if _LOCAL_SPECIFIER.match(specifier) or project.find_import(module.path, specifier):
            return False
        if module.language == "python":
            top = specifier.partition(".")[0]
            renamed = self._rename.old.pattern.sub("_".join(self._rename.new.words), top)
            return not any(project.find_import(module.path, name) for name in (top, renamed))
        return True
