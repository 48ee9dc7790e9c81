"""Where one module emits tags, where it dispatches on them, and which it declares as a family.

A tag is a string, an enum member, a named constant or the class of an event.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.model.names import defined_as
from demur.syntax.module import Module, import_origin, module_of
from demur.syntax.node import EMPTY, Node

_DISCRIMINATOR = lazy_pattern(
    r"_*(\w+_|[a-z]+(?=[A-Z]))?([tT]ype|[kK]ind|event|action|tag|op|cmd|command|topic)_*"
)
_EMITS = lazy_pattern(
    r"[_#]*(emit|dispatch|publish|send|post|fire|trigger|notify|broadcast|record|apply|enqueue|put|push"
    r"|append|handle|reduce|commit|raise_event)",
    re.IGNORECASE,
)
_SUBSCRIBES = ("on", "once", "addEventListener", "addListener", "subscribe", "register", "addCase", "handler")
_SPELLING = lazy_pattern(r"[A-Za-z][\w./:-]{1,59}")


class Tag(NamedTuple):
    #: The enum, "class" for the class of an event, or "" for a string or a named constant.
    owner: str
    name: str

    def __str__(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner not in ("", "class") else self.name


class Emission(NamedTuple):
    tag: Tag
    #: The key or the function through which it goes out. Tags of one channel are siblings.
    channel: str
    module: Module
    node: Node


class Dispatcher(NamedTuple):
    """A switch, a chain of tests on one subject, a table, or a module's listeners."""

    module: Module
    node: Node
    tags: frozenset[Tag]


def tag_of(module: Module, node: Node) -> Tag | None:
    while node.kind == "cast" or (
        node.kind == "attribute" and node.value in ("value", "name") and node.source.kind == "attribute"
    ):
        node = node.source
    if node.is_string:
        return Tag("", node.value) if _SPELLING.fullmatch(node.value) else None
    if node.kind not in ("name", "attribute"):
        return None
    name, owner = module.original_name(node), module.original_name(node.source)
    if owner[:1].isupper() and name[:1].isupper():
        return Tag(owner, name)
    return Tag("", name) if name.isupper() and len(name) > 2 else None


def _class_of(node: Node) -> Tag | None:
    name = module_of(node).original_name(node.callee or node) if node.last_name else ""
    return Tag("class", name) if name[:1].isupper() and not name.isupper() else None


def sends(name: str) -> bool:
    """By its name, a call emits what it is given."""
    return bool(_EMITS.match(name)) or (name[:1].isupper() and name.endswith(("Event", "Action", "Message")))


def emissions(module: Module) -> Iterator[Emission]:
    for node in (*module.nodes("pair"), *module.nodes("keyword")):
        key = node.value or node.index.value
        if not isinstance(key, str):
            continue
        is_discriminator = bool(_DISCRIMINATOR.fullmatch(key))
        for value in _values(module, node.source) if is_discriminator else [node.source]:
            tag = tag_of(module, value)
            if (
                tag
                and (tag.owner or is_discriminator)
                and not (_is_in_table(module, node) or _is_an_option(module, node))
            ):
                yield Emission(tag, key, module, node if node.contains(value) else value)
    for owner in module.nodes("class"):  # an event's class that names its own tag
        for field in (member for member in owner.body if member.source.is_string):
            if field.target.value in ("type", "kind") and (tag := tag_of(module, field.source)):
                yield Emission(tag, field.target.value, module, field)
    for call in module.nodes("call"):
        name = module.original_name(call.callee)
        is_an_option = any(text.is_string and text.value.startswith("-") for text in call.arguments[:1])
        for position, argument in enumerate(() if name in _SUBSCRIBES or is_an_option else call.arguments):
            first = (
                argument.children[0]
                if argument.kind == "sequence" and argument.value == "tuple" and argument.children
                else argument
            )
            made = module.follow(first)
            tag = _class_of(made) if made.kind == "call" else tag_of(module, first)
            if tag and (tag.owner not in ("", "class") or (sends(name) and (position < 2 or tag.owner))):
                yield Emission(tag, name, module, argument)
    for node in (*module.nodes("return"), *module.nodes("yield"), *module.nodes("assign")):
        tag = (
            _class_of(node.source)
            if node.kind == "yield" and node.source.kind == "call"
            else tag_of(module, node.source)
        )
        if tag and tag.owner and node.enclosing("function"):
            yield Emission(tag, node.kind, module, node)


def _values(module: Module, node: Node, depth: int = 3) -> Iterator[Node]:
    """What an expression may be: either arm, a local variable's value, or what the module's callers pass."""
    bindings = module.lookup(node) if node.kind == "name" and not node.value.isupper() else []
    if node.kind == "conditional":
        sources = [node.body, node.orelse]
    elif len(bindings) == 1 and bindings[0].node.kind == "param":
        sources = list(_given(module, bindings[0].node))
    else:
        sources = [binding.value for binding in bindings if binding.value]
    if not sources or not depth:
        yield node
    for source in sources if depth else ():
        yield from _values(module, source, depth - 1)


def _given(module: Module, param: Node) -> Iterator[Node]:
    function = param.enclosing("function")
    names = [other.value for other in function.params if other.value not in ("self", "cls", "this")]
    if not function.value or param.value not in names:
        return
    at = names.index(param.value)
    for call in module.nodes("call"):
        if call.last_name == function.value:
            yield from filter(None, [call.keyword(param.value), *call.arguments[at : at + 1]])


def _is_an_option(module: Module, field: Node) -> bool:
    """Whether a field is given to a library's function that sends nothing, and so is for that to read."""
    holder = field.parent or EMPTY
    call = (holder.parent or EMPTY) if holder.kind == "dict" else holder
    root = call.callee
    while root.kind == "attribute":
        root = root.source
    origins = filter(None, map(import_origin, module.lookup(root))) if call.kind == "call" else ()
    is_foreign = any(re.match(r"@?[a-z]", origin[0]) for origin in origins) and module.language != "python"
    return is_foreign and root.value[:1].isupper() and not sends(defined_as(call))


def _is_in_table(module: Module, pair: Node) -> bool:
    key = tag_of(module, pair.index)
    return bool(key and key.owner)


def dispatchers(module: Module) -> Iterator[Dispatcher]:
    groups: dict[tuple[Node, int], list[tuple[Node, Tag]]] = defaultdict(list)
    for subject, at, tag in _tests(module):
        groups[at.enclosing("function") or module.root, module.follow(subject).shape].append((at, tag))
    for tests in groups.values():
        first = min((at for at, _ in tests), key=lambda at: at.span)
        yield Dispatcher(module, first, frozenset(tag for _, tag in tests))
    for table in module.nodes("dict"):
        keys = (
            Tag("", row.value)
            if row.kind == "function"
            else tag_of(module, row.index) or _class_of(row.index)
            for row in table
        )
        if len(tags := frozenset(filter(None, keys))) > 1:
            yield Dispatcher(module, table, tags)
    for rows in module.nodes("sequence"):
        keys = (
            tag_of(module, row.children[0])
            for row in rows
            if row.kind == "sequence" and len(row.children) == 2
        )
        if len(tags := frozenset(filter(None, keys))) > 1:
            yield Dispatcher(module, rows, tags)
    yield from _by_method_name(module)
    listeners = [
        (call, heard)
        for call in module.nodes("call")
        if call.arguments and module.original_name(call.callee) in _SUBSCRIBES
        if (heard := tag_of(module, call.arguments[0]) or _class_of(call.arguments[0]))
    ]
    if listeners:
        yield Dispatcher(module, listeners[0][0], frozenset(tag for _, tag in listeners))


def _by_method_name(module: Module) -> Iterator[Dispatcher]:
    """`getattr(self, f"on_{name}")`."""
    for call in module.nodes("call"):
        if len(call.arguments) > 1 and call.arguments[0].value == "self" and defined_as(call) == "getattr":
            name = module.follow(call.arguments[1])
            if name.kind in ("template", "binary") and name.children and name.children[0].is_string:
                prefix = name.children[0].value
                methods = (m.value for m in call.enclosing("class").body if m.kind == "function")
                tags = {
                    Tag("", method.removeprefix(prefix)) for method in methods if method.startswith(prefix)
                }
                yield Dispatcher(module, call, frozenset(tags))


def _tests(module: Module) -> Iterator[tuple[Node, Node, Tag]]:
    """The subject, the place and the tag of each test for a tag."""
    for switch in module.nodes("switch"):
        for case in switch.body:
            yield from ((switch.test, switch, tag) for tag in _pattern_tags(module, case.target))
    for test in module.nodes("compare"):
        left, right = test.children
        for subject, other in ((left, right), (right, left)):
            options = other.children if other.kind == "sequence" else [other]
            read = _class_of if test.value == "instanceof" else lambda node: tag_of(module, node)
            yield from ((subject, test, tag) for tag in map(read, options) if tag)
    for call in module.nodes("call"):
        if len(call.arguments) == 2 and module.original_name(call.callee) == "isinstance":
            classes = (_class_of(node) for node in call.arguments[1].find("name", "attribute"))
            yield from ((call.arguments[0], call, tag) for tag in classes if tag)


def _pattern_tags(module: Module, pattern: Node) -> Iterator[Tag]:
    if pattern.kind != "other":
        yield from filter(None, [tag_of(module, pattern)])
    elif pattern.value.startswith("MatchClass"):
        yield from filter(None, [_class_of(pattern.children[0])])
        yield from (tag for part in pattern.children[1:] for tag in _pattern_tags(module, part))
    elif pattern.value == "MatchMapping":
        half = len(pattern.children) // 2
        yield from (tag for part in pattern.children[half:] for tag in _pattern_tags(module, part))
    else:
        yield from (tag for part in pattern for tag in _pattern_tags(module, part))


def family(module: Module, tag: Tag) -> set[Tag]:
    """The tags that this module declares together with one: in an enum, a union or under one base class."""
    if tag.owner == "class":
        return _sibling_classes(module, tag.name)
    found: set[Tag] = set()
    if tag.owner:
        for owner in (*module.nodes("class"), *module.nodes("type"), *module.nodes("assign")):
            if tag.owner in (owner.value, owner.target.last_name):
                found |= {Tag(tag.owner, name) for name in _member_names(owner)}
        return found
    for literal in module.nodes("constant"):
        if literal.is_string and literal.value == tag.name and (union := _union_around(literal)):
            field = _field_of(literal)
            strings = (n for n in union.walk() if n.is_string and _field_of(n) == field)
            found |= {Tag("", node.value) for node in strings}
        elif literal.is_string and literal.value == tag.name and (field := _field_of(literal)):
            members = {sibling.name for sibling in _sibling_classes(module, literal.enclosing("type").value)}
            strings = (n for n in module.nodes("constant") if n.is_string and _field_of(n) == field)
            found |= {Tag("", node.value) for node in strings if node.enclosing("type").value in members}
    return found


def spellings(module: Module, owner: str) -> dict[str, str]:
    """The strings that the members of an enum, or of an object of constants, stand for."""
    declarations = (*module.nodes("class"), *module.nodes("type"), *module.nodes("assign"))
    return {
        member.target.last_name or str(member.index.value): member.source.value
        for declaration in declarations
        if owner in (declaration.value, declaration.target.last_name)
        for member in declaration.find("assign", "pair", skip=("function",))
        if member.source.is_string
    }


def _member_names(owner: Node) -> Iterator[str]:
    for node in owner.walk(skip=("function",)):
        if node.kind == "other" and node.value.startswith("property_identifier "):
            yield node.value.split()[-1]
        elif node.kind == "assign" and node is not owner:
            yield node.target.last_name
        elif node.kind == "pair":
            yield str(node.index.value)


def _union_around(literal: Node) -> Node:
    unions = [
        node
        for node in literal.ancestors()
        if (node.kind, node.value) == ("other", "union_type")
        or (node.kind == "subscript" and defined_as(node.source) == "Literal")
    ]
    return unions[-1] if unions else EMPTY


def _field_of(literal: Node) -> str:
    fields = (
        n for n in literal.ancestors() if n.kind == "other" and n.value.startswith("property_signature")
    )
    return next((str(field.children[0].value) for field in fields), "")


def _sibling_classes(module: Module, name: str) -> set[Tag]:
    classes = module.nodes("class")
    bases = {defined_as(base) for node in classes if node.value == name for base in node.bases}
    bases -= {"", "object", "BaseModel", "NamedTuple", "TypedDict", "Exception", "Error"}
    names = {node.value for node in classes if bases.intersection(map(defined_as, node.bases))}
    for alias in (*module.nodes("type"), *(a for a in module.nodes("assign") if a.parent is module.root)):
        is_union = alias.source.kind in ("binary", "subscript") or "type" in alias.flags
        members = (
            {node.value for node in alias.find("name") if "store" not in node.flags} if is_union else set()
        )
        names |= members - {"Union"} if name in members else set()
    return {Tag("class", sibling) for sibling in names}
