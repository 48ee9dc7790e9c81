import re
from collections.abc import Iterator

from demur.core.findings import Finding
from demur.core.patterns import lazy_pattern
from demur.engines.tests.constants import positional, value_of, words
from demur.engines.tests.libraries import (
    exported_name,
    full_name,
)
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.syntax.module import Module
from demur.syntax.node import EMPTY, Node

#: Functions that write, with the position of the path that they write to.
_WRITERS = {
    **dict.fromkeys("os.mkdir os.makedirs os.remove os.unlink os.rmdir os.mkfifo shutil.rmtree".split(), 0),
    **dict.fromkeys("sqlite3.connect shelve.open logging.FileHandler numpy.save numpy.savetxt".split(), 0),
    **dict.fromkeys("shutil.copy shutil.copy2 shutil.copyfile shutil.copytree shutil.move".split(), 1),
    **dict.fromkeys("os.rename os.replace os.symlink os.link".split(), 1),
}
_NODE_WRITERS = {
    **dict.fromkeys("writeFile appendFile mkdir rm rmdir unlink createWriteStream outputFile".split(), 0),
    **dict.fromkeys("writeJson ensureDir emptyDir remove".split(), 0),
    **dict.fromkeys("copyFile cp copy rename symlink".split(), 1),
}
_FOLDER_MAKERS = {"python": "`tmp_path` or `tempfile.TemporaryDirectory`", "typescript": "`fs.mkdtemp`"}
_REMOVES = lazy_pattern(r"rm|remove|unlink")
_NODE_FILES = lazy_pattern(r"(fs|fs-extra|graceful-fs)\.")
_PATH_METHODS = {"write_text", "write_bytes", "mkdir", "touch", "unlink", "rmdir", "symlink_to"}
_OPENERS = {"open", "codecs.open", "gzip.open", "bz2.open", "tarfile.open", "zipfile.ZipFile"}
_JOINERS = {"join", "joinpath", "resolve", "Path", "PurePath", "str", "expanduser", "abspath", "with_suffix"}
_SHARED_FOLDERS = {
    "gettempdir": "$TMPDIR",
    "tmpdir": "$TMPDIR",
    "home": "~",
    "homedir": "~",
    "cwd": ".",
    "getcwd": ".",
}
_ABSOLUTE = lazy_pattern(r"[/~]|\$TMPDIR|[A-Za-z]:[\\/]|\.\./")
_SHARED_TEMP = lazy_pattern(r"(/var)?/tmp/|\$TMPDIR|~")
_DEVICE = lazy_pattern(r"/dev/(?!shm)|/proc/|:memory:|file:|$")
_WRITING_NAME = lazy_pattern(
    r"(?i:save|write|dump|export|store|persist|to_(csv|json|parquet|excel|pickle))(?![a-z])|save(fig|txt|z)$"
)
_FAKE_FILES = lazy_pattern(r"pyfakefs|memfs|mock-fs|\.mock\(\s*['\"](node:)?fs|\bfs\.create_")
_FAKE_OPEN = lazy_pattern(r"mock_open|builtins\.open")
_OWN_FOLDER = lazy_pattern(r"chdir|isolated_filesystem|pytester|testdir")


def check(context: Context) -> Iterator[Finding]:
    roles = ("test", "test-support")
    context.examined["test files"] += sum(bool(edit.new) for edit in context.edits.of("test", "test-support"))
    seen = set()
    for module, (call, path) in context.edits.gained(_fixed_writes, "test", "test-support"):
        if (module.path, path) not in seen and (module.role == roles[0] or _is_set_up(module)):
            seen.add((module.path, path))
            message = f"The test writes to `{path}`, which every run on the machine shares."
            if not _ABSOLUTE.match(path):
                message = f"The test writes to `{path}` in the working folder, which every run shares."
            is_meant = _is_tidied_away(module, path) or _is_the_files_way(context, module)
            is_meant = is_meant or _is_a_scripts_output(module, call, path)
            severity = context.meant(RULE.id, module.path) if is_meant else None
            remedy = f"Write under a folder that is made for the test, by {_FOLDER_MAKERS[module.language]}."
            yield Finding(
                message,
                module.path,
                call.line,
                severity=severity,
                remedy=remedy,
                subject=path,
                cause=module.path,
            )


def _is_tidied_away(module: Module, path: str) -> bool:
    """Whether it lies in the checkout, which other runs seldom share, and the tests remove it."""
    removals = (
        at for at, _, (call, _) in _fixed_writes(module) if _REMOVES.match(exported_name(module, call))
    )
    return not _ABSOLUTE.match(path) and any(f"{path}/".startswith(f"{at}/") for at in removals)


def _is_the_files_way(context: Context, module: Module) -> bool:
    olds = (edit.old for edit in context.edits.all if edit.new is module and edit.old)
    return any(any(_fixed_writes(old)) for old in olds)


def _is_a_scripts_output(module: Module, call: Node, path: str) -> bool:
    """Whether a file that is named like a test writes into the checkout as it runs from top to bottom."""
    return module.role == "test" and not call.enclosing("function") and not _ABSOLUTE.match(path)


def _is_set_up(module: Module) -> bool:
    """Other code in a test folder may be a script or a sample project."""
    return bool(re.search(r"conftest|__tests__/|helper|^tests?/[^/]+\.[cm]?[jt]s$", module.path))


def _fixed_writes(module: Module) -> Iterator[tuple[str, int, tuple[Node, str]]]:
    if module.role not in ("test", "test-support") or _FAKE_FILES.search(module.text):
        return
    moves = bool(_OWN_FOLDER.search(module.text))
    for call in module.nodes("call"):
        target, is_certain = _written_by(module, call)
        path = _fixed_path(module, target) if target else None
        if (
            path is None
            or _DEVICE.match(path)
            or _is_expected_to_fail(module, call)
            or _has_fake_open(module, call)
        ):
            continue
        if not is_certain:
            if _SHARED_TEMP.match(path) and not _is_mocked(module, call):
                yield path, call.line, (call, path)
        elif _ABSOLUTE.match(path) or not moves:
            yield path, call.line, (call, path)


def _written_by(module: Module, call: Node) -> tuple[Node, bool]:
    """Return the path that a call writes to, and whether that is known or only suggested by its name."""
    name, given = exported_name(module, call), [*positional(call), EMPTY, EMPTY]
    full = full_name(module, call)
    if full in _OPENERS or (name == "openSync" and _NODE_FILES.match(full)):
        return given[0] if _is_writing(module, given[1] or call.keyword("mode")) else EMPTY, True
    if full in _WRITERS:
        return given[_WRITERS[full]], True
    if _NODE_FILES.match(full):
        at = _NODE_WRITERS.get(name.removesuffix("Sync"))
        return EMPTY if at is None else given[at], True
    if name in _PATH_METHODS or (name == "open" and _is_writing(module, given[0] or call.keyword("mode"))):
        return call.callee.source, True
    if _WRITING_NAME.match(name) and name != "write":
        values = [argument.source if argument.kind == "keyword" else argument for argument in call.arguments]
        return next((v for v in values if _SHARED_TEMP.match(_fixed_path(module, v) or "")), EMPTY), False
    return EMPTY, False


def _is_writing(module: Module, mode: Node) -> bool:
    value = value_of(module, mode)
    return isinstance(value, str) and bool(re.fullmatch(r"[rbt]?[wax+][bt+]*(:\w+)?|rb\+", value))


def _is_mocked(module: Module, call: Node) -> bool:
    said = words(module.source_of(call.enclosing("function")))
    return not {"mock", "mocker", "patch", "monkeypatch", "spy", "stub", "fake"}.isdisjoint(said)


def _has_fake_open(module: Module, call: Node) -> bool:
    scope = call.enclosing("class") or call.enclosing("function")
    return any(_FAKE_OPEN.search(module.source_of(part)) for part in (scope, *scope.decorators) if part)


def _is_expected_to_fail(module: Module, call: Node) -> bool:
    guards = (guard for node in call.ancestors() for guard in (node, *(item.source for item in node.items)))
    said = {word for guard in guards if guard.kind == "call" for word in words(exported_name(module, guard))}
    return not said.isdisjoint(("raises", "throw", "throws", "rejects"))


def _fixed_path(module: Module, node: Node, depth: int = 0) -> str | None:
    """Return a path that is the same in every run, or None if a part of it varies or is unknown."""
    node = _own_attribute(module, module.follow(node))
    if node.is_string or depth > 6:
        return node.value if node.is_string else None
    if re.fullmatch(
        r"[\w.]+\(__file__\)(\.resolve\(\))?(\.parent\.parent|\.parents\[1\])", module.source_of(node)
    ):
        return ".."
    parts, separator = list(node), ""
    if node.kind == "call":
        name = exported_name(module, node)
        if name in _SHARED_FOLDERS and not node.arguments:
            redirected = name.startswith("home") and "HOME" in module.text
            return None if redirected else _SHARED_FOLDERS[name]
        if name not in _JOINERS:
            return None
        on_a_path = not re.match(r"(os|pathlib|path|posixpath)\b", module.expand(node.callee))
        parts, separator = [*filter(None, [node.callee.source] if on_a_path else []), *node.arguments], "/"
    elif node.kind == "binary" and node.value in ("/", "+"):
        separator = node.value.strip("+")
    elif node.kind != "template":
        return None
    texts = []
    for part in parts:
        if (text := _fixed_path(module, part, depth + 1)) is None:
            return None
        texts.append(text)
    return separator.join(texts) or None


def _own_attribute(module: Module, node: Node) -> Node:
    """Return what `self.path` was given, if it is given once."""
    if node.kind != "attribute" or node.source.dotted not in ("self", "cls"):
        return node
    owner = node.enclosing("class")
    values = [binding.value for binding in module.scopes.bound_in(owner).get(node.value, ())]
    for place in module.scopes.attributes.get(node.value, ()):
        if (assignment := place.parent or EMPTY).target is place and place.enclosing("class") is owner:
            values.append(assignment.source)
    return module.follow(values[0]) if len(values) == 1 else node


_PYTHON = "def test_f(tmp_path):\n    open(%s, 'w').close()\n"
_SCRIPT = 'import fs from "node:fs";\nit("f", () => { fs.%s("/tmp/a", "utf8"); });\n'

RULE = Rule(
    id="shared-test-path",
    summary="adds a test that writes to a fixed path outside its own folder",
    why="Two runs at once overwrite each other's file, and what one run leaves behind can make the next one "
    "pass.",
    remedy="Write under a folder that is made for the test.",
    method="Finds new calls in test code that write, create or remove a file, and works out their paths.",
    oracle="The path is made only of literals and of the temporary, home or working folder.",
    limitation="A write inside the project's own code is seen only where the function is named for it, such "
    "as `save`, and is given a path in the temporary or home folder. A path in the working folder that "
    "the tests remove, or that is written outside any function, is a note. So is any in a file that "
    "already wrote to a fixed path.",
    check=check,
    level="warning",
    bad=[
        Control("a fixed file in /tmp", {}, {"test_app.py": _PYTHON % "'/tmp/a'"}),
        Control("a fixed file from Node", {}, {"app.test.ts": _SCRIPT % "writeFileSync"}),
    ],
    good=[
        Control("a file under tmp_path", {}, {"test_app.py": _PYTHON % "tmp_path / 'a'"}),
        Control("a path that is only read", {}, {"app.test.ts": _SCRIPT % "readFileSync"}),
    ],
)
