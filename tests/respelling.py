"""The same change in other words: other names, imports under aliases, and another layout."""

import builtins
import keyword
import posixpath
import re
from dataclasses import replace

from demur.core.roles import language_of
from demur.syntax.module import Module, import_origin

_SCRIPT_WORDS = {"console", "describe", "expect", "function", "it", "process", "test", "this", "throw", "vi"}
_RESERVED = {*keyword.kwlist, *dir(builtins), *_SCRIPT_WORDS}
#: Names that a language or a runner gives a meaning to.
_CONVENTION = re.compile(
    r"__\w+__|_|self|cls|default|main|index|conftest|pytest\w*|(set_?up|tear_?down)\w*|tests?", re.IGNORECASE
)
#: What a name says by its form: that it is private, or a test.
_FORM = re.compile(r"_*(test_|Test)?")
_RUNNER_GLOBALS = ("describe", "it", "test", "expect", "vi")


def respelt(control, word, random):
    """Return the control with `word` in each of the user's names, aliased imports and another layout."""
    control = renamed(control, word, random)
    control = aliased(control, word)
    # A patch fits only the layout that it was made for.
    return control if control.settings.violation else reformatted(control, random)


def renamed(control, word, random):
    """Rename the user's definitions, variables and files, wherever the control mentions them."""
    taken = {name for side in _sides(control) for item in side.items() for name in _words(item)}
    declared = _words(control.settings.rename)
    names = sorted(name for name in _own_names(control) if name.lower() not in declared)
    random.shuffle(names)
    stems, new = {}, {}
    for name in names:
        form = _FORM.match(name)[0]
        if name[len(form) :] not in stems:
            stem = _styled(word, name[len(form) :], taken)
            stems[name[len(form) :]] = stem
            taken.add(stem)
        new[name] = form + stems[name[len(form) :]]

    def respell(value):
        if isinstance(value, str):
            return re.sub(r"(?<![\w\\])\w+(?![\"']\{)", lambda found: new.get(found[0], found[0]), value)
        if isinstance(value, bytes):
            return respell(value.decode()).encode()
        if isinstance(value, dict):
            return {respell(key): respell(item) for key, item in value.items()}
        return tuple(map(respell, value)) if isinstance(value, tuple) else value

    mentions = ("claim", "scope", "lint_cmd", "violation", "summary", "attachments")
    settings = replace(control.settings, **{key: respell(getattr(control.settings, key)) for key in mentions})
    base, head, earlier = (respell(dict(side)) for side in _sides(control))
    return replace(control, base=base, head=head, earlier=earlier, settings=settings)


def aliased(control, word):
    """Import everything under another name, except what a file may pass on to its own importers."""
    modules = list(_modules(control))
    imported = {
        name for module in modules for node in module.nodes("import") for name in _words([node.value])
    }
    aliases = {}
    for module in modules:
        names = aliases.setdefault(module.path, {})
        for node in () if _stem(module.path) in imported else module.nodes("alias"):
            if node.value != "*" and (node.value or "." not in node.parent.value):
                names.setdefault(node.target.value, f"{word}_{len(names)}")
        for name in _runner_globals(module):
            names.setdefault(name, f"{word}_{len(names)}")
    return _rewritten(control, lambda module: _with_aliases(module, aliases[module.path]))


def reformatted(control, random):
    """Break lines before arguments and statements, and change quotes, indentation and line ends."""
    indent, line_end = random.choice(["  ", "\t", " " * 8]), random.choice(["\n", "\r\n"])

    def reformat(module):
        edits = [(_start(node), _start(node), "\n") for node in _breaks(module)]
        for node in module.nodes("constant"):
            if plain := re.fullmatch(r"""(["'])([^"'\\\n]*)\1""", module.source_of(node)):
                quote = "'" if plain[1] == '"' else '"'
                edits += [] if node.enclosing("template") else [(*_ends(node), quote + plain[2] + quote)]
        text = re.sub(r"(?m)^(    )+", lambda found: indent * (len(found[0]) // 4), _edited(module, edits))
        return text.replace("\n", line_end)

    return _rewritten(control, reformat)


def _styled(word, like, taken):
    """Return an unused name that holds the word, in the letter case of `like`."""
    choices = [word, *(f"{first}_{word}" for first in ("the", "my")), *(f"{word}_{n}x" for n in range(99))]
    if like.isupper():
        choices = [choice.upper() for choice in choices]
    elif like[:1].isupper():
        choices = [choice.title().replace("_", "") for choice in choices]
    return next(choice for choice in choices if choice not in taken and choice not in _RESERVED)


def _own_names(control):
    own, foreign = set(), set()
    for module in _modules(control):
        own.add(_stem(module.path))
        for scope in module.root.walk():
            is_test = scope.kind == "function" and scope.value.startswith("test")
            for name, (binding, *_) in module.scopes.bound_in(scope).items():
                # A test's parameter names a fixture.
                if is_test and binding.node.kind == "param":
                    foreign.add(name)
                elif not import_origin(binding):
                    own.add(name)
        own |= {node.target.value for node in module.nodes("assign") if node.target.source.dotted == "self"}
    return {name for name in own - foreign - _RESERVED if not _CONVENTION.fullmatch(name)}


def _runner_globals(module):
    is_test = module.language == "typescript" and ".test." in module.path
    return [name for name in _RUNNER_GLOBALS if is_test and name in module.scopes.reads.keys() - module.top]


def _with_aliases(module, aliases):
    edits = []
    for node in module.nodes("name"):
        is_imported = all(map(import_origin, module.lookup(node)))
        if node.value in aliases and is_imported and node.parent.kind != "alias":
            edits.append((*_ends(node), aliases[node.value]))
    for node in module.nodes("alias"):
        if alias := aliases.get(node.target.value):
            written = module.source_of(node).partition(" as ")[0]
            is_default = module.language == "typescript" and node.value == "default"
            is_namespace = module.language == "typescript" and not node.value
            if is_default or is_namespace:
                edits.append((*_ends(node.target), alias))
            else:
                edits.append((*_ends(node), f"{written} as {alias}"))
    names = ", ".join(f"{name} as {aliases[name]}" for name in _runner_globals(module))
    return (f'import {{ {names} }} from "vitest";\n' if names else "") + _edited(module, edits)


def _breaks(module):
    """Yield the nodes before which a line may end."""
    for call in module.nodes("call"):
        if not call.enclosing("template"):
            yield from (node for node in call.arguments if node.kind != "comprehension")
    for function in module.nodes("function") if module.language == "typescript" else ():
        yield from (node for node in function.body if module.source_of(node).endswith(";"))


def _edited(module, edits):
    """Return the text with each (start, end, replacement) made. The controls are ASCII."""
    starts = [0, 0, *(found.end() for found in re.finditer("\n", module.text))]
    text = module.text
    for (line, column), (end_line, end_column), new in sorted(edits, reverse=True):
        text = text[: starts[line] + column] + new + text[starts[end_line] + end_column :]
    return text


def _start(node):
    return node.line, node.column


def _ends(node):
    return _start(node), (node.end_line, node.end_column)


def _rewritten(control, rewrite):
    def side(files):
        modules = {module.path: module for module in _code(files)}
        return {path: rewrite(modules[path]) if path in modules else text for path, text in files.items()}

    return replace(control, base=side(control.base), head=side(control.head), earlier=side(control.earlier))


def _sides(control):
    return control.base, control.head, control.earlier


def _modules(control):
    return (module for side in _sides(control) for module in _code(side))


def _code(files):
    return [Module(path, text.encode()) for path, text in files.items() if text and language_of(path)]


def _stem(path):
    return posixpath.basename(path).partition(".")[0]


def _words(texts):
    return {word for text in texts for word in re.findall(r"\w+", text or "")}
