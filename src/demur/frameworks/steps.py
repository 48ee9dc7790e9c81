"""The steps of a project's own test script, in package.json or a Makefile."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from demur.change.tree import Tree

_DEPTH = 4
_OTHER_SCRIPT = re.compile(r"(npm|pnpm|yarn)\s+(run\s+)?(-s\s+|--silent\s+)?(?P<name>[\w:.-]+)")
_AND = re.compile(r"""(?:"[^"]*"|'[^']*'|\([^()]*\)|[^&]|(?<!&)&(?!&))+""")
#: These change the shell, so each later step needs them too.
_SETS_THE_SCENE = re.compile(r"(cd|export|set|unset|source|\.)\s")
_MAKE_RULE = re.compile(r"^([\w-]+)[ \t]*:(?!=)([^\n;#]*).*\n((?:\t.*\n|[ \t]*(?:#.*)?\n)*)", re.MULTILINE)
_MAKE_VARIABLE = re.compile(r"^(\w+)[ \t]*[:?]?=[ \t]*(.*)$", re.MULTILINE)
_RUNS_PYTHON_TESTS = re.compile(r"\b(py\.?test|unittest|manage\.py\s+test)\b")
_CHECKER = re.compile(
    r"(?<![\w.-])(mypy|pyright|pyrefly|ty check|ruff check|flake8|pylint|doctest|behave|robot|bats"
    r"|(cargo|go) test|--check|diff|cmp)(?![\w.-])"
)
_LAUNCHER = re.compile(r"^((uv|poetry|pdm|pipenv|hatch) run\s+(--\S+\s+)*|\S*/bin/(?=\w))")
_RUNS_A_FILE = re.compile(
    r"(?:\w+=\S*\s+)*(?:(?:(?:ba)?sh|python[\d.]*|node)\s+(?:-\w\s+)*)?(?:\./)?(?P<path>[\w./-]+)"
)
#: A command, and the files that show that it runs the tests, each with a pattern for its text.
_SUITES = {
    "npm test": ("package.json", rb'"test"\s*:\s*"(?!echo )'),
    "make test": ("Makefile", rb"(?m)^test\s*:"),
    "cargo test": ("Cargo.toml", b""),
    "go test ./...": ("go.mod", b""),
}


def usual_test_command(tree: Tree) -> str | None:
    """The command with which a person would run the project's tests, where the project shows one."""
    shown = (
        text for text, (name, sign) in _SUITES.items() if name in tree and re.search(sign, tree.read(name))
    )
    return next(shown, None)


def package_steps(tree: Tree) -> list[str]:
    """What `npm test` runs, in order, with `pretest` and the scripts that it calls spelt out."""
    try:
        scripts = dict(json.loads(tree.read("package.json"))["scripts"]) if "package.json" in tree else {}
    except (ValueError, KeyError, TypeError, RecursionError):
        return []
    return list(_script_steps(scripts, "test", _DEPTH))


def _script_steps(scripts: dict[str, object], name: str, depth: int) -> Iterator[str]:
    for script in map(scripts.get, (f"pre{name}", name, f"post{name}") if name in scripts else ()):
        scene = ""
        for step in map(str.strip, _AND.findall(script)) if isinstance(script, str) else ():
            other = _OTHER_SCRIPT.fullmatch(step)
            if _SETS_THE_SCENE.match(step):
                scene += f"{step} && "
            elif other and other["name"] in scripts and depth and not scene:
                yield from _script_steps(scripts, other["name"], depth - 1)
            elif step and not re.fullmatch(r"echo\b[^;|>]*", step):
                yield scene + step


def make_checks(tree: Tree) -> list[str]:
    """What `make test` checks beside the Python tests. A step that only make can spell out keeps its `$`."""
    text = tree.read("Makefile").decode(errors="replace") if "Makefile" in tree else ""
    text = re.sub(r"\\\n\s*", " ", text.replace("\r\n", "\n")) + "\n"
    rules = {target: (needs.split(), recipe) for target, needs, recipe in _MAKE_RULE.findall(text)}
    variables = dict(_MAKE_VARIABLE.findall(text))
    steps = [
        _LAUNCHER.sub("", re.sub(r"\$[({](\w+)[)}]", lambda found: variables.get(found[1], found[0]), step))
        for step in _make_steps(rules, "test", _DEPTH)
    ]
    return [step for step in dict.fromkeys(steps) if _is_a_check(step, tree)]


def _make_steps(rules: dict[str, tuple[list[str], str]], target: str, depth: int) -> Iterator[str]:
    needs, recipe = rules.get(target, ([], "")) if depth else ([], "")
    for need in needs:
        yield from _make_steps(rules, need, depth - 1)
    for line in (line.strip().lstrip("@+") for line in recipe.splitlines()):
        if inner := re.fullmatch(r"(make|\$[({]MAKE[)}]) ([\w-]+)", line):
            yield from _make_steps(rules, inner[2], depth - 1)
        elif line and line[0] not in "-#":  # make ignores the failure of a line that starts with a dash
            yield from (line,) if _SETS_THE_SCENE.match(line) else map(str.strip, _AND.findall(line))


def _is_a_check(step: str, tree: Tree) -> bool:
    if _RUNS_PYTHON_TESTS.search(step):
        return "--doctest" in step
    if re.search(r"\b(install|echo|rm|git)\s", step):
        return False
    if path := _own_program(step, tree):
        return not _RUNS_PYTHON_TESTS.search(tree.read(path).decode(errors="replace"))
    return bool(_CHECKER.search(step))


def _own_program(step: str, tree: Tree) -> str | None:
    """The project's file that a step starts, by its path or as a Python module."""
    runs = _RUNS_A_FILE.match(step)
    paths = [runs["path"]] if runs else []
    if runs and "-m" in runs[0].split():
        module = runs["path"].replace(".", "/")
        paths = [f"{root}{module}{end}" for root in ("", "src/") for end in (".py", "/__main__.py")]
    return next((path for path in paths if path in tree), None)
