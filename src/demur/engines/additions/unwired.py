"""New functions, fields and options that the program itself never uses."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from demur.core.patterns import lazy_pattern
from demur.core.roles import language_of
from demur.engines.additions.usage import is_made_for_tests, is_used
from demur.engines.ledger.idioms import CHECKS
from demur.model.bodies import (
    hollowness,
    inputs,
    is_declaration,
    is_logging,
    names_read,
    owner_class,
)
from demur.model.callees import CONSTRUCTORS
from demur.model.codebase import Codebase, class_symbol, stem, wrapping_decorators
from demur.model.counterparts import traits_of
from demur.model.documents import Documents
from demur.model.edits import Edit, Edits
from demur.model.members import listed_in_all, own_members, type_members
from demur.model.project import Project, Symbol
from demur.model.project_layout import folders_above
from demur.model.publication import is_published
from demur.model.visibility import is_private, is_public, is_special
from demur.syntax.module import Module
from demur.syntax.node import DEFINITIONS, EMPTY, Node

#: Each name costs a search of the repository.
_MOST_NAMES, _NEIGHBOURS = 60, 6
_ENTRIES = ("__init__", "index", "main", "mod")
#: Next, SvelteKit, Remix and their like find these by the file's path and the export's name.
_ROUTED = lazy_pattern(
    r"(^|/)((app|pages|routes|api|functions)/.*|middleware|proxy|instrumentation|hooks\.\w+)\.[jt]sx?:"
    r"([A-Z]+|middleware|proxy|register|load(er)?|action|handle\w*|meta|links|onRequest\w*|generate(Metadata|"
    r"StaticParams)|get(ServerSide|Static)\w+)$"
)


class Unwired(NamedTuple):
    kind: Literal["function", "class", "field", "option"]
    name: str
    module: Module
    node: Node
    #: A changed function that does the same in its own words.
    inline_copy: Node = EMPTY
    #: Its being unused is probably meant.
    is_meant: bool = False


class Wiring:
    def __init__(self, edits: Edits) -> None:
        self._edits, self._code = edits, Codebase(edits.head)
        self._documents = Documents(edits.head, "head")
        self.examined = 0

    def unwired(self) -> Iterator[Unwired]:
        edits = [(edit, edit.new) for edit in self._edits.of("source") if edit.new]
        had = {d.node.value for edit in self._edits.of() if edit.old for d in edit.old.definitions}
        tests = "\n".join(edit.new.text for edit in self._edits.of("test", "test-support") if edit.new)
        tested = set(re.findall(r"\w+", tests))
        for edit, module in edits:
            yield from self._idle_parameters(edit)
            yield from self._idle_flags(edit, module)
            yield from self._idle_properties(edit, module)
            found = [*self._new_definitions(edit, had), *self._new_fields(edit, module)]
            idle: list[Unwired] = []
            for each in (each for each in found if each.name in tested or each.kind == "field"):
                self.examined += 1
                if self.examined > _MOST_NAMES or any(other.node.contains(each.node) for other in idle):
                    continue
                if not is_used(self._edits.head, each.name, module, each.node):
                    each = each._replace(inline_copy=_inline_copy(edit, each.node))
                    if not self._is_offered(each) and (each.inline_copy or self._neighbours_are_used(each)):
                        idle.append(each)
            # A new file of several unused functions is laid ahead of its callers.
            is_groundwork = not edit.old and len(idle) > 1
            for each in idle:
                is_spare = self._edits.is_large and not _is_missed(each)
                yield each._replace(is_meant=is_spare or _is_meant(each, is_groundwork))

    def _new_definitions(self, edit: Edit, had: set[str]) -> Iterator[Unwired]:
        for _, node, module in edit.added:
            owner = owner_class(node)
            is_registered = wrapping_decorators(node) or "default" in node.flags or is_special(node.value)
            is_plain = node.parent is module.root or owner
            subject = node if node.kind == "class" else owner
            # A library calls the hooks of its subclasses, and may find those by their base.
            is_hook = subject and self._code.foreign_bases(class_symbol(module.path, subject))
            is_routed = _ROUTED.search(f"{module.path}:{node.value}")
            is_exempt = is_registered or is_hook or is_routed or is_declaration(node)
            if is_plain and not is_exempt and node.value not in had and node.value not in CONSTRUCTORS:
                yield Unwired("class" if node.kind == "class" else "function", node.value, module, node)

    def _new_fields(self, edit: Edit, module: Module) -> Iterator[Unwired]:
        for old, new in edit.changed:
            if new.node.kind == "class" and not self._is_read_whole(module, new.node):
                had = own_members(old.module, old.node)
                for name, node in own_members(module, new.node).items():
                    if name not in had and node.kind not in DEFINITIONS and not is_special(name):
                        yield Unwired("field", name, module, node)

    def _is_read_whole(self, module: Module, owner: Node) -> bool:
        """Whether a library may read a class's fields, as a table's, a form's or an enumeration's."""
        bases = self._code.foreign_bases(class_symbol(module.path, owner))
        is_foreign = any(base.last_name != "BaseSettings" for _, base in bases)
        return is_foreign or bool(
            wrapping_decorators(owner) or re.search(r"asdict|__dict__|vars\(", module.text)
        )

    def _idle_parameters(self, edit: Edit) -> Iterator[Unwired]:
        for old, new in edit.changed:
            node, module = new.node, new.module
            if node.kind != "function" or not (fresh := set(inputs(node)) - set(inputs(old.node))):
                continue
            read, owner = names_read(node.body) | names_read(node.params), owner_class(node)
            self.examined += len(fresh)
            # A signature that others dictate holds what its body does not need.
            is_dictated = owner.bases.children or (
                owner and self._code.subclasses(class_symbol(edit.path, owner))
            )
            if is_dictated or "locals" in read or hollowness(node) or not set(inputs(old.node)) <= read:
                continue
            for parameter in node.params:
                name, flag = parameter.value, "--" + parameter.value.replace("_", "-")
                is_declared = any(c.value == flag for c in node.decorators.find("constant"))
                is_option = is_declared or (
                    parameter.default.kind == "constant" and not wrapping_decorators(node)
                )
                if (
                    name in fresh - read
                    and is_option
                    and not is_private(name)
                    and "member" not in parameter.flags
                ):
                    yield Unwired("option", name, module, parameter)

    def _idle_flags(self, edit: Edit, module: Module) -> Iterator[Unwired]:
        """Yield argparse's new options that nothing reads, where the program does read the old ones."""
        flags = list(_flags(module)) if edit.old and "add_argument" in module.text else []
        old = [(name, call) for name, call in flags if not edit.touches(call)][:_NEIGHBOURS]
        for name, call in ((name, call) for name, call in flags if edit.touches(call) and old):
            self.examined += 1
            if (
                not is_used(self._edits.head, name, module, call)
                and not re.search(r"vars\(|__dict__", module.text)
                and all(is_used(self._edits.head, word, module, node) for word, node in old)
            ):
                yield Unwired("option", name, module, call)

    def _idle_properties(self, edit: Edit, module: Module) -> Iterator[Unwired]:
        """Yield what is new and unread in a type of options, where the old properties are all read."""
        before = {node.value: node for node in edit.old.nodes("type")} if edit.old else {}
        for declared in (
            node for node in module.nodes("type") if node.value in before and edit.touches(node)
        ):
            had, has = type_members(before[declared.value]), type_members(declared)
            takers = [p for p in module.nodes("param") if declared.value in _choices(module, p)]
            picked = [_picked_from(p, is_narrowed=len(_choices(module, p)) > 1) for p in takers]
            if "enum" in declared.flags or not all(picked) or not had.keys() <= set().union(*picked):
                continue
            for name in (name for name in has if had and name not in had):
                self.examined += 1
                if not is_used(self._edits.head, name, module, has[name]):
                    yield Unwired("option", name, module, has[name])

    def _is_offered(self, found: Unwired) -> bool:
        module, node = found.module, found.node
        top = next(each for each in (node, *node.ancestors()) if each.parent is module.root)
        if is_private(found.name, node.flags) or is_private(top.value if top.kind in DEFINITIONS else ""):
            return False
        if any(each.value == top.value for each in listed_in_all(module)):
            return True
        if not is_published(self._documents, module.path):
            return False
        if module.language == "python":
            return is_public(self._edits.head, Symbol(module.path, top.value, top)).value
        return top is not node or stem(module.path) in _ENTRIES or self._is_exported_whole(module)

    def _is_exported_whole(self, module: Module) -> bool:
        head = self._edits.head
        exports = (
            (m, e) for m in head.mentioning([stem(module.path)], module.language) for e in m.nodes("export")
        )
        starred = ((m, e) for m, e in exports if any(alias.value == "*" for alias in e))
        return self._is_an_entry(module.path) or any(
            head.find_import(m.path, e.value) == module.path for m, e in starred
        )

    def _is_an_entry(self, path: str) -> bool:
        """Whether the manifest names a file, or what is built from it, and does not mean a namesake."""
        tree, name = self._edits.head.tree, stem(path)
        manifest = self._documents.text("package.json") if "package.json" in tree else ""
        namesakes = (
            (p for p in tree.entries if stem(p) == name and language_of(p)) if name in manifest else ()
        )
        meant = [p for p in namesakes if f"/{posixpath.basename(posixpath.dirname(p))}/{name}" in manifest]
        return path in meant if meant else name in manifest

    def _neighbours_are_used(self, found: Unwired) -> bool:
        """Where only tests use the old definitions around it either, this is a library with no manifest."""
        if is_private(found.name, found.node.flags) and found.kind != "field":
            return True
        base, path = self._edits.base, found.module.path
        old = base.module(path) if path in base.tree else None
        owner = found.node.enclosing("class")
        was = next((c for c in (old.nodes("class") if old else ()) if owner and c.value == owner.value), None)
        if old and was:
            kin = [(name, old, node) for name, node in own_members(old, was).items()]
            kin = [k for k in kin if (k[2].kind == "function") == (found.kind != "field")]
        else:
            kin = [
                (d.node.value, m, d.node)
                for m in _around(base, path)
                for d in m.definitions
                if d.node.parent is m.root
            ]
        offered = [
            k for k in kin if not is_special(k[0]) and k[0] not in CONSTRUCTORS and not is_private(k[0])
        ]
        used = [bool(wrapping_decorators(k[2])) or is_used(base, *k) for k in offered[:_NEIGHBOURS]]
        least = 1 if found.kind == "field" else 0.7
        if used:
            return sum(used) >= least * len(used)
        # With no neighbours to learn from, only a script that starts it shows that this is a program.
        starts = (
            f"{folder}{name}" for folder in folders_above(path) for name in ("manage.py", "__main__.py")
        )
        return is_private(found.name) if found.kind == "field" else any(p in base.tree for p in starts)


def _is_missed(found: Unwired) -> bool:
    """Whether the program shows its lack: it has its own copy, ignores a field, or never makes a refusal."""
    body = found.node.body
    answers = any(step.source for step in body.find("return", skip=DEFINITIONS))
    only_refuses = (
        found.kind == "function"
        and not answers
        and any(s.kind == "raise" for i in body.find("if") for s in i.body)
    )
    is_a_setting = found.kind == "field" and not is_private(found.name, found.node.flags)
    return bool(is_a_setting or found.inline_copy or (only_refuses and CHECKS.match(found.name)))


def _is_meant(found: Unwired, is_groundwork: bool) -> bool:
    """Whether it is made for tests or for later, or is only a spare. An unused check never is."""
    node = found.node
    if found.kind == "field":
        return is_private(found.name, node.flags) and _is_a_spare_reference(node)
    if found.inline_copy or CHECKS.match(found.name):
        return False
    only_shows_state = (
        owner_class(node)
        and not inputs(node)
        and [step.kind for step in node.body.statements] == ["return"]
        and (node.body.statements[0].source.kind in ("attribute", "boolean") or found.name.startswith("get"))
        and not any(node.find("compare"))
    )
    return bool(is_groundwork or is_made_for_tests(found.module, node) or only_shows_state)


def _is_a_spare_reference(field: Node) -> bool:
    """Whether a field keeps a local value that the function also hands to other code."""
    function, held = field.enclosing("function"), field.enclosing("assign").source
    if held.kind != "name" or held.value in inputs(function):
        return False
    calls = (call for call in function.body.find("call") if not is_logging(call))
    given = (part for call in calls for argument in call.arguments for part in argument.find("name"))
    return any(part.value == held.value and (part.parent or EMPTY).kind != "attribute" for part in given)


def _around(project: Project, path: str) -> Iterator[Module]:
    """Yield a module as it was, or for a new one a few from its folder or the nearest above."""
    folder = posixpath.dirname(path)
    paths = [path] if path in project.tree else []
    while not paths:
        start = folder and f"{folder}/"
        inside = (
            p for p in project.tree.entries if p.startswith(start) and language_of(p) == language_of(path)
        )
        paths = [p for p in inside if project.roles.of(p) == "source" and stem(p) != "__init__"][:_NEIGHBOURS]
        if not folder:
            break
        folder = posixpath.dirname(folder)
    return filter(None, map(project.module, paths))


def _choices(module: Module, parameter: Node) -> list[str]:
    """Return the members of a parameter's type, if that is a union, or else the type."""
    written = module.source_of(parameter.annotation) if parameter.annotation else ""
    return [each for each in re.findall(r"[^|:\s]+", written) if each not in ("undefined", "null")]


def _picked_from(parameter: Node, *, is_narrowed: bool) -> set[str]:
    """Return the properties that a function reads of a parameter. None are known if it is handed on whole.

    `is_narrowed`: it has other types too, so a use in a condition's branches may be of one of those.
    """
    reads = [n for n in parameter.enclosing("function").body.find("name") if n.value == parameter.value]
    patterns, names = [parameter.target], set()
    for read in reads:
        holder = next(each for each in read.ancestors() if each.kind not in ("conditional", "boolean"))
        if holder.kind == "attribute":
            names.add(holder.value)
        elif holder.target.kind == "dict":
            patterns.append(holder.target)
        elif holder.kind == "spread" or not (is_narrowed and read.enclosing("conditional", "if")):
            return set()
    parts = [part for pattern in patterns for part in pattern]
    is_whole = "member" in parameter.flags or any(part.kind != "pair" for part in parts)
    return set() if is_whole else names | {part.index.value for part in parts}


def _flags(module: Module) -> Iterator[tuple[str, Node]]:
    for call in module.nodes("call"):
        long = [a.value for a in call.arguments if a.is_string and a.value.startswith("--")]
        action = call.keyword("action")
        is_stored_only = not action or str(action.value).startswith(("store", "append", "count"))
        if call.callee.value == "add_argument" and long and is_stored_only:
            yield str(call.keyword("dest").value or long[0][2:].replace("-", "_")), call


def _inline_copy(edit: Edit, helper: Node) -> Node:
    traits = traits_of(helper.body.statements) if helper.kind == "function" else frozenset()
    for old, new in edit.changed if len(traits) > 1 else ():
        gained = traits - traits_of([old.node.body])
        if new.node.kind == "function" and len(gained) > 1 and traits <= traits_of([new.node.body]):
            return new.node
    return EMPTY
