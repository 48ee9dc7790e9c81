"""What a change removed from, or renamed in, the code under test."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from demur.change.tree import Tree
from demur.core.text import decode
from demur.engines.renames.spellings import numbers_of
from demur.engines.tests.constants import identifiers, words
from demur.engines.tests.inventory import stem_of
from demur.engines.tests.model import Test
from demur.engines.tests.terms import Term
from demur.model.counterparts import Counterparts
from demur.model.edits import Edits
from demur.syntax.module import MAX_BYTES, Module, import_origin

#: A shorter literal of the source turns up in other texts by chance.
_TELLING_LENGTH = 12


class SourceChange:
    def __init__(self, edits: Edits) -> None:
        self._edits = edits
        changed = edits.of("source", "tooling", "example")
        before = set().union(*(_declared(edit.old) for edit in changed if edit.old))
        after = set().union(*(_declared(edit.new) for edit in changed if edit.new))
        self._vanished = before - after
        declared = [rename.partition("=") for rename in edits.renames]
        self._old_words = _words_of([*self._vanished, *(old for old, _, _ in declared)])
        self._new_words = _words_of([*(after - before), *(new for _, _, new in declared)])
        removed = [definition for edit in changed for definition in edit.removed]
        gone = [old.node for old in removed if old.node.value in self._vanished]
        counterparts = Counterparts(edits.head, changed if gone else [])
        successors = {old.value: counterparts.of(old).value.new for old in gone}
        self.renamed: dict[str, str] = {name: new.node.value for name, new in successors.items() if new}
        self._removed = self._vanished - self.renamed.keys()
        kept = {new.node.value for edit in changed for new in edit.added} | self.renamed.keys()
        # A method may go while a namesake in another class stays.
        self._methods = {tuple(old.name.split(".")[-2:]) for old in removed if old.node.value not in kept}
        self._deleted = {
            edit.path
            for edit in changed
            if not edit.new and edit.old and not _declared(edit.old) & after - {"self"}
        }

    @cached_property
    def paths(self) -> list[str]:
        """The changed files, other than tests and docs, that differ in more than comments and layout."""
        roles, code = self._edits.roles, {edit.path: edit for edit in self._edits.of()}
        return [
            file.path
            for file in self._edits.files
            if not roles.belongs_to_tests(file.path) and roles.of(file.path) != "docs"
            for edit in [code.get(file.path)]
            if not (edit and edit.old and edit.new and edit.old.root.shape == edit.new.root.shape)
        ]

    @cached_property
    def _texts(self) -> tuple[str, str]:
        """The text of those files, as it was and as it is."""
        files = [file for file in self._edits.files if file.path in self.paths]
        old = "\0".join(_text_of(self._edits.base.tree, file.old_path) for file in files)
        return old, "\0".join(_text_of(self._edits.head.tree, file.new_path) for file in files)

    @cached_property
    def _dropped_literals(self) -> set[str]:
        olds = ((edit.old, edit.removed_lines) for edit in self._edits.of("source") if edit.old)
        nodes = (n for old, lines in olds for n in old.nodes("constant") if n.is_string and n.line in lines)
        texts = {node.value.strip() for node in nodes}
        return {text for text in texts if len(text) >= _TELLING_LENGTH and text not in self._texts[1]}

    def dropped_text(self, text: str) -> bool:
        """Whether the source says this less often than it did, or has lost a literal that is part of it."""
        return self.growth_of(text) < 0 or any(part in text for part in self._dropped_literals)

    def breaks_up(self, text: str, part: str) -> bool:
        """Whether the source no longer joins a text's part to the word beside it, and still has the part."""
        pieces = text.split()
        pairs = (" ".join(pair) for pair in pairwise(pieces))
        seams = [pair for pair in pairs if pair not in part and any(w in part.split() for w in pair.split())]
        return len(part.split()) > 1 and any(self.growth_of(seam) < 0 for seam in seams)

    def growth_of(self, text: str) -> int:
        """Return how much more often the source says this than it did, as whole words."""
        if not any(text in side for side in self._texts):
            return 0
        # A pattern that starts with the literal is searched for many times faster.
        pattern = re.compile(rf"{re.escape(text)}(?<!\w{re.escape(text)})(?!\w)")
        old, new = (len(pattern.findall(side)) for side in self._texts)
        return new - old

    def is_gone(self, names: set[str]) -> bool:
        """Whether one of the names that a test used was removed, not merely moved or renamed."""
        if names & self._removed:
            return True
        return any(len(method) == 2 and names.issuperset(method) for method in self._methods)

    def names_used(self, terms: Iterable[Term]) -> set[str]:
        named = (part for term in terms for part in term.walk())
        return {part.value for part in named if isinstance(part.value, str) and part.kind != "constant"}

    def lost_its_subject(self, test: Test, terms: list[Term]) -> bool:
        keys = {pair.index.value for pair in test.function.find("pair") if pair.index.is_string}
        locals_ = test.module.scopes.bound_in(test.function).keys()
        if self.is_gone(self.names_used(terms) | (identifiers(test.function) - locals_) | keys):
            return True
        bindings = (b for name in test.function.find("name") for b in test.module.lookup(name)[:1])
        origins = {origin[0] for origin in map(import_origin, bindings) if origin} if self._deleted else ()
        return any(self._edits.base.find_import(test.path, origin) in self._deleted for origin in origins)

    def was_option(self, terms: Iterable[Term]) -> bool:
        """Whether a string among the inputs, such as "fax", named code that was removed."""
        strings = {
            p.value
            for term in terms
            for p in term.walk()
            if p.kind == "constant" and isinstance(p.value, str)
        }
        gone = [set(words(name)) for name in self._removed]
        named = [set(words(text)) for text in strings if 2 < len(text) < 30]
        return any(parts and parts <= name for parts in named for name in gone)

    def is_rename(self, old: str, new: str) -> bool:
        """Whether two names or texts differ only in words that the source renamed."""
        if old in self._vanished:
            return True
        before, after = words(old), words(new)
        lost, gained = set(before) - set(after), set(after) - set(before)
        return bool(lost and gained) and lost <= self._old_words and gained <= self._new_words


def _text_of(tree: Tree, path: str | None) -> str:
    is_readable = path and path in tree and tree.entries[path].is_file and tree.size(path) <= MAX_BYTES
    data = tree.read(path) if path and is_readable else b""
    return "" if b"\0" in data else decode(data)


def _words_of(names: list[str]) -> set[str]:
    return {form for word in set(words(" ".join(names))) for form in numbers_of(word)}


def _declared(module: Module) -> set[str]:
    """The names that a test could reach: definitions, constants, fields and parameters."""
    names = {d.node.value for d in module.definitions if not d.node.enclosing("function")}
    names |= {name for name, bindings in module.top.items() if not import_origin(bindings[0])}
    names |= {param.value for param in module.nodes("param")}
    names |= {name for owner in module.nodes("class") for name in module.scopes.bound_in(owner)}
    names |= {node.target.value for node in module.nodes("assign") if node.target.kind == "attribute"}
    return (names | {stem_of(module.path)}) - {""}
