"""The steps of a project's own test script, in package.json or a Makefile."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from demur.change.tree import Tree
from demur.core.text import decode
from demur.syntax.shell import split_at_and

_DEPTH = 4
_OTHER_SCRIPT = re.compile(r"(npm|pnpm|yarn)\s+(run\s+)?(-s\s+|--silent\s+)?(?P<name>[\w:.-]+)")
#: These change the shell, so each later step needs them too.
_CHANGES_THE_SHELL = re.compile(r"(cd|export|set|unset|source|\.)\s")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_MAKE_RULE = re.compile(
    r"^(\w[\w -]*?)[ \t]*::?(?![=:])([^\n;#]*)(?:;(.*)|.*)\n((?:\t.*\n|[ \t]*(?:#.*)?\n)*)", re.MULTILINE
)
_MAKE_VARIABLE = re.compile(r"^(?:export )?(\w+)[ \t]*[:?]?=[ \t]*(.*)$", re.MULTILINE)
_RUNS_PYTHON_TESTS = re.compile(
    r"\b(py\.?test|unittest|manage\.py\s+test)\b|(?<![\w.])[tn]ox(?![\w.])", re.IGNORECASE
)
#: What installs, tidies, starts services or shows results. Any other step may be a check.
_CHORE = re.compile(
    r"(\w+=\S*\s+)*(echo|printf|cat|ls|rm|mv|open|xdg-open|sleep|git(?! diff))(\s[^|]*)?(\|\| *(true|:))?$"
    r"|find .*(-delete|\brm )|docker[ -]compose.* (up|down|stop)\b"
    r"|.*( install|(-m |uv )venv|virtualenv|(uv|pdm|pip)[ -]sync|npm ci)(\s|$)"
    r"|(\S+ -m )?coverage (?!run|.*--fail-under)"
)
_COMMAND = re.compile(r"""(?:"[^"]*"|'[^']*'|\([^()]*\)|\{[^{}]*\}|\\;|[^&;]|(?<!&)&(?!&))+""")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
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
        prefix = ""
        for step in split_at_and(script) if isinstance(script, str) else ():
            other = _OTHER_SCRIPT.fullmatch(step)
            if _CHANGES_THE_SHELL.match(step):
                prefix += f"{step} && "
            elif other and other["name"] in scripts and depth and not prefix:
                yield from _script_steps(scripts, other["name"], depth - 1)
            elif step and not re.fullmatch(r"echo\b[^;|>]*", step):
                yield prefix + step


def make_checks(tree: Tree) -> list[str]:
    """What `make test` checks beside the Python tests. A step that only make can spell out keeps its `$`."""
    text = next((decode(tree.read(name)) for name in _MAKEFILES if name in tree), "")
    text = re.sub(r"\\\n\s*", " ", text.replace("\r\n", "\n")) + "\n"
    rules: dict[str, tuple[list[str], str]] = {}
    for targets, needs, first, recipe in _MAKE_RULE.findall(text):
        for target in targets.split():  # each rule of a target adds to it
            old_needs, old_recipe = rules.get(target, ([], ""))
            rules[target] = ([*old_needs, *needs.split()], f"{old_recipe}\n{first}\n{recipe}")
    variables = {"RM": "rm -f", "MAKE": "make", "CURDIR": ".", **dict(_MAKE_VARIABLE.findall(text))}
    steps = (_spelt_out(step, variables) for step in _make_steps(rules, "test", _DEPTH))
    return [step for step in dict.fromkeys(steps) if _is_a_check(step, tree)]


def _spelt_out(step: str, variables: dict[str, str]) -> str:
    for _ in range(_DEPTH):
        step = re.sub(r"\$[({](\w+)[)}]", lambda found: variables.get(found[1], found[0]), step)
    return _LAUNCHER.sub("", step.lstrip("@ "))


def _make_steps(rules: dict[str, tuple[list[str], str]], target: str, depth: int) -> Iterator[str]:
    needs, recipe = rules.get(target, ([], "")) if depth else ([], "")
    for need in needs:
        yield from _make_steps(rules, need, depth - 1)
    for line in (line.strip().lstrip("@+") for line in recipe.splitlines()):
        if inner := re.fullmatch(r"(make|\$[({]MAKE[)}])(?: -s| --[\w-]+)*((?: \w[\w-]*)+)", line):
            for name in inner[2].split():
                yield from _make_steps(rules, name, depth - 1)
        elif line and line[0] not in "-#":  # make ignores the failure of a line that starts with a dash
            yield from _commands_of(line)


def _commands_of(line: str) -> Iterator[str]:
    """Each command of a chain, behind those that set its prefix."""
    prefix = ""
    for step in split_at_and(line):
        if _CHANGES_THE_SHELL.match(step) and ";" not in step:
            prefix += f"{step} && "
        elif step:
            yield prefix + step


def _is_a_check(step: str, tree: Tree) -> bool:
    """Whether it may check more than the run of the Python tests does. Its last command gives its status."""
    last = "".join(_COMMAND.findall(step)[-1:]).strip()
    if not last or _CHORE.match(_QUOTED.sub("", last)):
        return False
    if _RUNS_PYTHON_TESTS.search(last):
        return "--doctest" in last
    if re.match(r"(fi|done|exit)\b", last) and _RUNS_PYTHON_TESTS.search(step):
        return False
    path = _own_program(last, tree)
    return not (path and _RUNS_PYTHON_TESTS.search(decode(tree.read(path))))


def _own_program(step: str, tree: Tree) -> str | None:
    """The project's file that a step starts, by its path or as a Python module."""
    runs = _RUNS_A_FILE.match(step)
    paths = [runs["path"]] if runs else []
    if runs and "-m" in runs[0].split():
        module = runs["path"].replace(".", "/")
        paths = [f"{root}{module}{end}" for root in ("", "src/") for end in (".py", "/__main__.py")]
    return next((path for path in paths if path in tree), None)
