"""Hold what a summary says of names to the code on both sides."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from demur.core.roles import language_of
from demur.core.text import decode
from demur.engines.claims import existence, targets
from demur.engines.claims.model import Claim
from demur.engines.summary.assertions import Contradiction, Said
from demur.model.answers import Evidence
from demur.model.codebase import Codebase, Target
from demur.model.edits import Edits
from demur.model.imports import imports_of, removed_imports
from demur.model.uses import Uses
from demur.syntax.module import MAX_BYTES, Definition
from demur.syntax.node import DEFINITIONS

Parts = dict[str, str]


class CodeFacts:
    """Each public method takes a statement of the topic that it is named after."""

    def __init__(self, edits: Edits, base: Codebase, head: Codebase, text: str) -> None:
        self._edits, self._base, self._head, self._text = edits, base, head, text

    def removed(self, said: Said, parts: Parts) -> Contradiction:
        place = said.place(parts)
        for name in said.names_in(parts["names"]):
            files = targets.files_named(self._base, name) if "." in name and "place" not in parts else []
            if files and all(path in self._edits.head.tree for path in files):
                return f"`{name}` is still there", [Evidence(files[0], 1, "The file exists.")]
            written = f"{place}:{name}" if targets.split(place)[0] else f"{place}.{name}".lstrip(".")
            before, after = (_defined(side, written) for side in (self._base, self._head))
            is_own = all(
                t.node.kind != "alias" and (not place or t.path.endswith(place) or t.owner) for t in after
            )
            is_whole = {t.name for t in before} <= {t.name for t in after}
            if after and is_own and is_whole and not self._lost_use(written, after):
                return f"`{name}` is still defined", [target.at("It is defined here.") for target in after]
        return None

    def added(self, said: Said, parts: Parts) -> Contradiction:
        for name in said.names_in(parts["names"]):
            if answer := self._missing(name):
                return answer
            old = _defined(self._base, name)
            if old and self._is_on_no_new_line(name) and all(t.node.kind in DEFINITIONS for t in old):
                return f"`{name}` was there before, and no new line names it", [old[0].at("It is here.")]
        return None

    def exists(self, said: Said, parts: Parts) -> Contradiction:
        """The name is spoken of as a part of the new code."""
        names = (name for name in said.names_in(parts["names"]) if not _is_written(self._base, name))
        return next(filter(None, map(self._missing, names)), None)

    def import_removed(self, said: Said, parts: Parts) -> Contradiction:
        place = said.place(parts)
        edits = [edit for edit in self._edits.of() if edit.path.endswith(place)]
        for name in said.names_in(parts.get("names") or parts["also"]):
            if (place and not edits) or not re.fullmatch(r"[\w./@-]+", name):
                continue
            kept = [
                (e.path, i)
                for e in edits
                if e.new
                for i in imports_of(e.new)
                if name in (i.label, i.specifier)
            ]
            if kept and not self._is_on_a_removed_import(name):
                return f"`{kept[0][0]}` still imports it", [
                    Evidence(kept[0][0], kept[0][1].node.line, "Here.")
                ]
        return None

    def _is_on_a_removed_import(self, name: str) -> bool:
        sides = ((edit.old, edit.new) for edit in self._edits.of() if edit.old)
        gone = (i for old, new in sides for i in (removed_imports(old, new) if new else imports_of(old)))
        return any(name in (entry.label, entry.specifier, entry.name) for entry in gone)

    def file_is_there(self, said: Said, parts: Parts) -> Contradiction:
        [path] = said.names_in(parts["names"])
        known = [*self._edits.head.tree.entries, *self._edits.base.tree.entries]
        folder = path.rpartition("/")[0]
        is_code = folder and language_of(path) and re.fullmatch(r"[\w./-]+", path)
        is_temporary = re.search(r"(?i)delet|remov|temporar|throwaway|scratch|generat", said.sentence.text)
        if not is_code or is_temporary or any(f"/{each}".endswith(f"/{path}") for each in known):
            return None
        return (f"there is no `{path}`", []) if any(each.startswith(f"{folder}/") for each in known) else None

    def stays(self, said: Said, parts: Parts) -> Contradiction:
        for name in said.names_in(parts["names"]):
            word = name.rpartition(".")[2]
            named = (self._edits.head.module(path) for path in self._head.paths_with(word))
            if _defined(self._base, name) and not any(m and m.role == "source" for m in named):
                return f"`{name}` is gone", []
        return None

    def calls(self, said: Said, parts: Parts) -> Contradiction:
        """It may call through others, so this is false only where nothing in the program uses the name."""
        [name], [place] = said.names_in(parts["names"]), said.names_in(parts["place"])
        found = _defined(self._head, name)
        if len(found) != 1 or found[0].node.kind != "function" or not targets.candidates(self._head, place):
            return None
        is_used = any(use.node.kind != "alias" for use in Uses(self._head, found[0], with_tests=False))
        is_a_test = any(
            self._edits.roles.belongs_to_tests(t.path) for t in targets.candidates(self._head, place)
        )
        return (
            None
            if is_used or is_a_test
            else (f"only tests use `{name}`", [found[0].at("It is defined here.")])
        )

    def renamed(self, said: Said, parts: Parts) -> Contradiction:
        [old] = said.names_in(parts["old"])
        before, after = (_shapes(side, old) for side in (self._base, self._head))
        if before and before == after and not self._is_on_a_removed_line(old.rpartition(".")[2]):
            return f"`{old}` is as it was", []
        return self._missing(said.names_in(parts["names"])[0])

    def moved(self, said: Said, parts: Parts) -> Contradiction:
        [place] = said.names_in(parts["place"])
        files = targets.files_named(self._head, place)
        for name in said.names_in(parts["names"]) if targets.split(place)[0] else ():
            now = _defined(self._head, name)
            if now and all(target.path not in files for target in now):
                return f"`{place}` does not define `{name}`", [now[0].at("It is defined here.")]
        return None

    def rewrote(self, said: Said, parts: Parts) -> Contradiction:
        changed = {file.path for file in self._edits.files}
        for name in said.names_in(parts["names"]):
            found = [t for t in _defined(self._head, name) if t.node.kind in DEFINITIONS]
            if found and changed.isdisjoint(t.path for t in found) and not self._mentions(name):
                return f"`{name}` is as it was", [found[0].at("The change does not touch this file.")]
        return None

    def kept(self, said: Said, parts: Parts) -> Contradiction:
        for name in said.names_in(parts["names"]):
            before, after = (_defined(side, name) for side in (self._base, self._head))
            if len(before) == len(after) == 1 and before[0].node.kind == "function":
                old, new = before[0].node, after[0].node
                if "signature" in parts and _parameters(before[0]) != _parameters(after[0]):
                    return f"the parameters of `{name}` change", [after[0].at("It is defined here.")]
                if "signature" not in parts and old.body.shape != new.body.shape:
                    return f"`{name}` is changed", [after[0].at("It is defined here.")]
        return None

    def same_interface(self, said: Said, parts: Parts) -> Contradiction:
        for edit in self._edits.of("source"):
            for old, new in edit.changed:
                was, now = ([p.value for p in side.node.params] for side in (old, new))
                needed = [p for p in new.node.params.children[len(was) :] if not (p.default or p.flags)]
                if _is_offered(old) and (needed or len(now) < len(was)):
                    place = Evidence(edit.path, new.node.line, "It is defined here.")
                    return f"old calls of `{new.name}` no longer fit its parameters", [place]
        return None

    def unused(self, said: Said, parts: Parts) -> Contradiction:
        place = "".join(said.names_in(parts.get("place", "")))
        places = targets.candidates(self._head, place) if place else []
        if place and len(places) != 1:
            return None
        node = places[0].node if places else None
        for name in said.names_in(parts["names"]):
            for use in self._uses(name, [places[0].path] if places else None):
                if not node or node.line <= use.line <= node.end_line:
                    return f"`{use.path}` still uses `{name}`", [use]
        return None

    def version(self, said: Said, parts: Parts) -> Contradiction:
        number = parts["number"]
        return None if any(number in line for line in self._new_lines) else (f"no new line has {number}", [])

    def _uses(self, name: str, among: list[str] | None) -> Iterator[Evidence]:
        found = _defined(self._head, name)
        if len(found) == 1:
            uses = Uses(self._head, found[0], with_tests=False, among=among)
            real = (u for u in uses if u.certainty == "certain" and u.node.kind != "alias")
            yield from (u.at("It is used here.") for u in real if not found[0].node.contains(u.node))
        elif not found and re.fullmatch(r"[\w.]+", name):  # a library's, or one that is gone
            project = self._edits.head
            for path in project.tree.search_among(among or project.tree.entries, [name.rpartition(".")[2]]):
                module = project.module(path) if project.roles.of(path) == "source" else None
                for call in module.nodes("call") if module else ():
                    if module and f"{module.expand(call.callee)}.".startswith(f"{name}."):
                        yield Evidence(path, call.line, "It is called here.")

    def _missing(self, name: str) -> Contradiction:
        tree = self._edits.head.tree
        if not re.fullmatch(r"(--)?\w[\w./:-]*", name) or any(name in path for path in tree.entries):
            return None
        if re.fullmatch(r"[\w-]+(/[\w-]+)+", name):  # a branch, a route or a package
            return None
        spelt = rf"(?<![\w.]){re.escape(name)}\b`?"
        if re.search(rf"(?i){spelt} ?(?:→|->) |\brenamed? `?{spelt} to ", self._text):
            return None  # the messages of squashed commits tell of names that did not last
        file, words = targets.split(name) if self._is_written_as_code(name) else ("", [])
        if file and not targets.files_named(self._head, file):
            return f"there is no `{name}`", []
        if words and self._is_on_no_new_line(words[-1]) and not _is_written(self._head, words[-1]):
            return f"there is no `{name}`", []
        owners, rest = targets.nearest_owner(self._head, name)
        if len(owners) == len(rest) == 1 and owners[0].as_class:
            result = existence.check(self._head, Claim("exists", name))
            if result.status == "refuted":
                return f"there is no `{name}`", list(result.evidence)
        return None

    def _is_written_as_code(self, name: str) -> bool:
        """Products have inner capitals and dots too, as in "PayPal", "macOS" and "Next.js"."""
        spelt = re.escape(name)
        is_marked = re.search(rf"`{spelt}|\b{spelt}(?:\(\)| (?:class|function|method|file)\b)", self._text)
        return bool(is_marked or re.search(r"[_/]|^[a-z]{2,}[A-Z][a-z]|\.(?:py|tsx?|md|toml|json)$", name))

    def _mentions(self, name: str) -> bool:
        return not self._is_on_no_new_line(name) or self._is_on_a_removed_line(name.rpartition(".")[2])

    def _is_on_no_new_line(self, name: str) -> bool:
        """In any case and with any separators, since `--dry-run` may be made from `dry_run`."""
        return _letters(name.rpartition(".")[2]) not in self._new_letters

    @cached_property
    def _new_letters(self) -> str:
        return "\n".join(map(_letters, self._new_lines))

    @cached_property
    def _new_lines(self) -> list[str]:
        def lines(side: Codebase, path: str | None) -> set[str]:
            tree = side.project.tree
            return set(decode(tree.read(path)).split("\n")) if path and tree.size(path) < MAX_BYTES else set()

        sides = ((lines(self._base, old), lines(self._head, new), new) for old, new in self._edits.files)
        return [line for before, after, path in sides for line in (*(after - before), path or "")]

    def _is_on_a_removed_line(self, word: str) -> bool:
        pattern = re.compile(rf"\b{re.escape(word)}\b")
        rows = (edit.old.lines[n - 1] for edit in self._edits.of() if edit.old for n in edit.removed_lines)
        return any(map(pattern.search, rows))

    def _lost_use(self, name: str, found: list[Target]) -> bool:
        """To "remove" is also said of a use: of a setting, an import, or a name that singles out nothing."""
        first = found[0]
        is_vague = name == first.word and (len(found) > 1 or bool(first.owner))
        return (is_vague or first.node.kind not in DEFINITIONS) and self._is_on_a_removed_line(first.word)


def _defined(side: Codebase, name: str) -> list[Target]:
    return [target for target in targets.candidates(side, name) if target.node]


def _is_written(side: Codebase, word: str) -> bool:
    """Whether a file has the word, and not only a longer one such as "unreleased" for "release"."""
    tree, whole = side.project.tree, re.compile(rb"(?<![a-z])%b(?![a-z])" % re.escape(word.encode()))
    paths = tree.search([word])
    return any(not word.islower() or tree.size(p) >= MAX_BYTES or whole.search(tree.read(p)) for p in paths)


def _shapes(side: Codebase, name: str) -> list[int]:
    return [target.node.shape for target in _defined(side, name) if target.node.kind in DEFINITIONS]


def _parameters(target: Target) -> list[object]:
    return [parameter.value for parameter in target.node.params]


def _is_offered(definition: Definition) -> bool:
    node = definition.node
    is_hidden = any(part.startswith(("_", "#")) for part in definition.name.split("."))
    is_exported = definition.module.language == "python" or "export" in node.flags
    return node.kind == "function" and is_exported and not (is_hidden or node.enclosing("function"))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()
