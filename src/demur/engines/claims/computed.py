"""Lookups under computed names, which may reach a definition that they never spell."""

from __future__ import annotations

import re
from collections.abc import Iterator

from demur.core.patterns import lazy_pattern
from demur.core.roles import Language
from demur.model.answers import Evidence
from demur.model.codebase import Codebase, is_callee, stem
from demur.model.project import Symbol
from demur.model.receivers import is_foreign
from demur.model.uses import Uses, namespace_of
from demur.model.visibility import is_private
from demur.syntax.module import Module
from demur.syntax.node import EMPTY, Node

_TYPESCRIPT_WORDS = ("[", "Reflect.get", "Object.values", "Object.entries")
_GETTERS = ("getattr_static", "__getattribute__")
_LOADS_MODULE = ("modules[", "import_module", "__import__")
_GETATTR = r"getattr\((?![^,()]+,\s*[\"']\w+[\"']\s*[,)])"
#: Each starts with plain text, which is found many times faster than a choice between them.
_PYTHON_LOOKUPS = tuple(
    re.compile(pattern.encode())
    for pattern in (
        rf"{_GETATTR}|getattr_static|getattribute__\(|getmembers",
        r"methodcaller\((?![\"']\w+[\"'][,)])",
        r"attrgetter\((?![\"']\w+[\"'][,)])",
        r"globals\(\)",
        r"eval\((?<![\w.].....)",
        r"exec\((?<![\w.].....)",
        r"vars\(\w+\)(\[|\.(get|items|values))",
        r"__dict__(\[|\.(get|items|values))",
    )
)
_CALLED_AT_ONCE = lazy_pattern(rf"{_GETATTR}(?:[^()]|\([^()]*\))*\)\(".encode())
_NAMED_RESULT = lazy_pattern(rf"= {_GETATTR}(?=((?:.*\n?){{1,13}}))".encode())
_TYPESCRIPT_CALLED = lazy_pattern(rb"\]\s*(\?\.|!)?\(|Reflect\.get")
_IMPORTS_WHOLE_MODULE = r"(import|import_module|require)\b.*(?<![\w$])@|^\s*@( as \w+)?,?\s*$|@ import \*"
_PLACEHOLDER = lazy_pattern(r"%[sdr]|\{[^{}]*\}")


def computed_lookups(references: Uses, *, calls_only: bool) -> Iterator[Evidence]:
    """Lazy, since one is enough to withhold `holds`."""
    for path, is_near in _suspect_files(references):
        module = references.code.module(path)
        for node, receiver, name in lookups(module, with_listings=not references.target.owner):
            pattern = name_pattern(module, name)
            if not re.fullmatch(pattern, references.target.word) or _is_spelt(references, node):
                continue
            is_vague = bool(re.fullmatch(pattern, "anything")) and not _quotes(references, module)
            if _may_reach(references, module, node, receiver, is_vague, is_near, calls_only):
                message = (
                    f"`{module.excerpt(node)}` computes a name, which may be `{references.target.word}`."
                )
                yield Evidence(path, node.line, message)


def _quotes(references: Uses, module: Module) -> bool:
    """Whether a file holds the target's name as a text, as a table of names does."""
    word = references.target.word
    texts = (node for node in module.nodes("constant") if node.value == word and node.parent)
    return any(
        not _is_spelt(references, node.parent or EMPTY)
        and (node.parent or EMPTY).index is not node
        and node.enclosing("assign").target.dotted not in ("__all__", "__slots__")
        for node in texts
    )


def _is_spelt(references: Uses, node: Node) -> bool:
    return any(use.node is node for use in references)


def _suspect_files(references: Uses) -> Iterator[tuple[str, bool]]:
    """With whether each is near the target: it names the class or the module."""
    code, target = references.code, references.target
    family = [*code.project.mro(target.owner), *code.subclasses(target.owner)] if target.owner else []
    homes = dict.fromkeys([target.path, *(symbol.path for symbol in family)])
    yield from ((path, True) for path in homes if references.counts(path))
    holder = target.owner.node.value if target.owner else stem(target.path)
    pattern = "" if target.owner else _IMPORTS_WHOLE_MODULE
    naming = set(filter(references.counts, code.paths_with(holder, pattern, references.language)))
    naming |= {use.module.path for use in references if use.node.kind == "alias"}
    naming |= {use.module.path for use in references.module_uses} if not target.owner else set()
    spelt = _spellings(target.word)
    is_plug_in = target.node.kind in ("function", "class") and not is_private(target.word)
    is_python = references.language == "python"
    paths = (path for path in _files_with_lookups(code, references.language) if path not in homes)
    for path in filter(references.counts, paths):
        data = code.project.tree.read(path)
        may_hold_it = target.owner or references.is_module_handed_on or (is_plug_in and _loads_modules(data))
        is_called = may_hold_it and (_calls_a_lookup(data) if is_python else _TYPESCRIPT_CALLED.search(data))
        if path in naming or is_called or spelt.search(data):
            yield path, path in naming


def _loads_modules(data: bytes) -> bool:
    return any(word.encode() in data for word in _LOADS_MODULE)


def _spellings(word: str) -> re.Pattern[bytes]:
    """The word in quotes, or one of its ends where that is joined to something or given a name."""
    starts = "|".join(re.escape(word[:n]) for n in range(1 if word[0] == "_" else 3, len(word) + 1))
    ends = "|".join(re.escape(word[n:]) for n in range(1, len(word) - 2)) or "(?!)"
    quote = "[\"'`]"
    joined = rf"(?:{starts})(?:[{{%]|\$\{{|{quote}\s*\+)"
    added = rf"(?:(?<=\}})|(?<=\+ .)|(?<== .)(?=[_A-Z])|(?<=\+.)|(?<=.)%s|\{{\}})(?:{ends})(?:[{{%$]|{quote})"
    named = rf"(?<== .)(?:{starts}){quote}"
    return re.compile(rf"[\"'`}}](?:{joined}|{added}|{named}|{re.escape(word)}{quote})".encode())


def _files_with_lookups(code: Codebase, language: Language | None) -> list[str]:
    """Small ones first: one doubt is enough, and to parse a file costs more than all else here."""
    if language not in code.files_with_lookups:
        read = code.project.tree.read
        paths = code.project.paths_mentioning(("(",) if language == "python" else _TYPESCRIPT_WORDS, language)
        if language == "python":
            paths = [path for path in paths if _has_lookup(read(path))]
        code.files_with_lookups[language] = sorted(paths, key=lambda path: len(read(path)))
    return code.files_with_lookups[language]


def _has_lookup(data: bytes) -> bool:
    return any(pattern.search(data) for pattern in _PYTHON_LOOKUPS)


def _calls_a_lookup(data: bytes) -> bool:
    if b"methodcaller(" in data or _CALLED_AT_ONCE.search(data):
        return True
    for match in _NAMED_RESULT.finditer(data):
        names = re.findall(rb"\w+", data[max(0, match.start() - 80) : match.start()])
        if names and names[-1] + b"(" in match[1]:
            return True
    return False


def lookups(module: Module, *, with_listings: bool) -> Iterator[tuple[Node, Node, Node]]:
    """The expression, what it looks in, and the name that it looks for. A listing gives every name."""
    for call in module.nodes("call"):
        name, arguments = _called(module, call), call.arguments
        last = name.rpartition(".")[2] or call.callee.last_name
        if (name in ("getattr", "Reflect.get") or last in _GETTERS) and len(arguments) > 1:
            yield call, arguments[0], arguments[1]
        elif last == "__getattribute__" and arguments:
            yield call, call.callee.source, arguments[0]
        elif arguments and (last == "getmembers" or (with_listings and name in _TYPESCRIPT_WORDS)):
            yield call, arguments[0], EMPTY
        elif (
            with_listings
            and last in ("items", "values")
            and (holder := _namespace(module, call.callee.source))
        ):
            yield call, holder, EMPTY
        elif last in ("methodcaller", "attrgetter") and arguments:
            yield call, EMPTY, arguments[0]
        elif name in ("eval", "exec"):
            yield call, module.root, EMPTY
        elif (
            call.callee.last_name == "get"
            and arguments
            and (holder := _namespace(module, call.callee.source))
        ):
            yield call, holder, arguments[0]
    for node in module.nodes("subscript"):
        holder = node.source if module.traits.keys_are_attributes else _namespace(module, node.source)
        if holder and (node.parent or EMPTY).target is not node:
            yield node, holder, node.index


def _called(module: Module, call: Node) -> str:
    """The name of what is called, through imports and plain aliases."""
    if module.language != "python":
        return call.callee.dotted
    return (module.expand(module.follow(call.callee)) or call.callee.dotted).removeprefix("builtins.")


def _namespace(module: Module, node: Node) -> Node:
    return module.root if node.callee.dotted == "globals" else namespace_of(node)


def _may_reach(
    references: Uses,
    module: Module,
    node: Node,
    receiver: Node,
    is_vague: bool,
    is_near: bool,
    calls_only: bool,
) -> bool:
    code, target = references.code, references.target
    if receiver is module.root:
        is_code = node.callee.dotted in ("eval", "exec")
        if is_code or target.owner:
            return is_code and is_near
        return target.word in module.top or code.names.member(Symbol(module.path), target.word) is not None
    symbol = code.project.resolve(module, receiver) if receiver else None
    is_known = symbol is not None and symbol.node.kind in ("class", "empty")
    if target.owner and is_known:
        return references.reaches(module, receiver) is not None and (
            not calls_only or _may_be_called(module, node)
        )
    if symbol and is_known:
        return not symbol.name and code.names.member(symbol, target.word) is not None
    if is_foreign(code, module, receiver) or module.follow(receiver).kind == "dict":
        return False
    if not target.owner:
        if references.is_module_handed_on and _is_called(module, node):
            return True
        return not is_vague or (
            _may_load(references, module, receiver) and (is_near or _is_called(module, node))
        )
    if receiver.kind == "attribute" and module.traits.keys_are_attributes:
        return not is_vague  # a table of callbacks, into which only a spelt reference could have put it
    is_passed_in = any(binding.node.kind == "param" for binding in module.lookup(receiver))
    may_be_it = is_near or is_passed_in or not is_private(target.word, target.node.flags)
    return not is_vague or (may_be_it and _is_called(module, node))


def _may_load(references: Uses, module: Module, receiver: Node) -> bool:
    """Whether it is a module that is fetched by a name which may be that of the target's."""
    loader = module.follow(receiver)
    if not any(word in module.source_of(loader) for word in _LOADS_MODULE):
        return False
    name = loader.index or next(iter(loader.arguments), EMPTY)
    home = references.code.module_name(references.target.path)
    if name.dotted == "__name__":
        return references.code.names.member(Symbol(module.path), references.target.word) is not None
    # A package may export it again, and a relative name is the end of one in full.
    starts = (home.rsplit(".", count)[0] for count in range(home.count(".") + 1))
    return any(re.search(f"(?:{name_pattern(module, name)})$", start) for start in starts)


def _is_called(module: Module, node: Node) -> bool:
    parent = node.parent or EMPTY
    if parent.kind == "assign" and parent.target.kind == "name":
        reads = module.scopes.reads.get(parent.target.value, ())
        return any(is_callee(read) and node.enclosing("function").contains(read) for read in reads)
    return is_callee(node)


def _may_be_called(module: Module, node: Node) -> bool:
    """Anything but a value that is plainly only looked at."""
    parent = node.parent or EMPTY
    is_shown = parent.kind == "call" and parent.callee.dotted in ("repr", "str", "len", "isinstance", "hash")
    return not is_shown and parent.kind not in ("compare", "template", "binary", "unary")


def name_pattern(module: Module, name: Node) -> str:
    """A regular expression for all that an expression may come to."""
    node = module.follow(name)
    if node.kind == "constant":
        return re.escape(str(node.value))
    if node.kind == "template" or (node.kind, node.value) == ("binary", "+"):
        return "".join(name_pattern(module, part) for part in node)
    if node.kind == "conditional":
        return f"(?:{name_pattern(module, node.body)}|{name_pattern(module, node.orelse)})"
    form = node.callee.source if node.callee.last_name == "format" else EMPTY
    form = node.children[0] if (node.kind, node.value) == ("binary", "%") else form
    if form.is_string:
        return ".*".join(map(re.escape, _PLACEHOLDER.split(form.value)))
    bindings = module.lookup(node)
    if len(bindings) == 1 and bindings[0].node.kind == "loop" and bindings[0].node.target.kind == "name":
        choices = module.follow(bindings[0].node.test)
        if choices.kind == "sequence" and all(choice.is_string for choice in choices):
            return f"(?:{'|'.join(re.escape(choice.value) for choice in choices)})"
    return ".*"
