"""The checks that a recipe runs in the end, through the scripts and targets that it calls."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from demur.core.files import joined
from demur.core.patterns import lazy_pattern
from demur.engines.ci_config.arguments import Arguments, Option, read_arguments, split
from demur.model.documents import Documents, Unreadable
from demur.model.recipes import (
    DEFAULT,
    JUSTFILES,
    MAKEFILES,
    NO_OPTIONS,
    PRE_COMMIT,
    Recipes,
    Step,
    reader_for,
)
from demur.model.shell.failures import why_hidden
from demur.model.shell.simulation import apply_options
from demur.model.workflows import STEERING_VARIABLES, is_workflow, read_workflow
from demur.syntax import shell

_TOOLS_BY_PURPOSE = {
    "tests": "pytest unittest nose2 vitest jest mocha ava playwright cypress karma jasmine",
    "lint": "ruff flake8 pylint pyflakes pycodestyle eslint biome oxlint xo",
    "types": "mypy pyright basedpyright pyrefly ty tsc tsgo vue-tsc svelte-check",
    "format": "black prettier oxfmt",
    "security": "bandit codeql semgrep",
    "gate": "demur",
    "anything": "shared-workflow",
}
_PURPOSES = {tool: purpose for purpose, tools in _TOOLS_BY_PURPOSE.items() for tool in tools.split()}
_PURPOSE_IN_A_NAME = {
    "types": re.compile(r"type-?check|check[:-]types|typing|mypy"),
    "lint": re.compile(r"(?<![a-z])lint"),
    "tests": re.compile(r"(?<![a-z])(run)?tests?(?![a-z])|^py\d*$"),
}
#: After one of these, a tool's name is only a word.
_RUNS_NOTHING = frozenset(
    "echo printf install uninstall add remove i sync pip pip3 cat cp mv rm mkdir git grep which command cd "
    "export test [ [[ for case touch ls sed curl gh find show view".split()
)
_WRAPPER_OPTIONS = frozenset(
    "--with --group --only-group --extra --from --package --python --source --require --import".split()
)
_RUNS_TEXT = ("-c", "-ec", "-lc", "-xc", "-exc", "-euc", "-euxc")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "turbo")
#: What a CI service fills in before the shell sees the script.
_TEMPLATE = lazy_pattern(r"\$\{\{.*?\}\}", re.DOTALL)
_OPTIMISES = lazy_pattern(r"-[BbEIsSu]*O+[BbEIsSu]*m?")
_MAX_DEPTH = 8
#: Recipes that each call several others multiply. This is far beyond real ones.
_MAX_CALLS = 20_000


class Place(NamedTuple):
    path: str
    recipe: str
    text: str


class Check(NamedTuple):
    #: A tool, or the name of a script that could not be followed.
    tool: str
    purpose: str
    folder: str
    arguments: Arguments
    #: From the recipe down to the command itself.
    chain: tuple[Place, ...]
    mask: str = ""
    masked_at: Place | None = None
    #: pre-commit's patterns for the files that it is given, and for those that it is not.
    only: tuple[str, ...] = ()
    but: tuple[str, ...] = ()
    #: The mask is the shell script's doing. A setting such as `continue-on-error` says so openly.
    is_masked_in_script: bool = False

    @property
    def is_known(self) -> bool:
        return self.tool.split()[0] in (*_PURPOSES, "coverage", "node")


class _Call(NamedTuple):
    """How a command was reached."""

    chain: tuple[Place, ...] = ()
    folder: str = ""
    forwarded: tuple[str, ...] = ()


def has_recipes(path: str) -> bool:
    return is_workflow(path) or reader_for(path) is not None


class Checks:
    """The checks that the recipes of one side of a change run."""

    def __init__(self, documents: Documents) -> None:
        self.documents = documents
        self._recipes: dict[str, Recipes] = {}
        self._calls = 0

    def recipes(self, path: str) -> Recipes:
        if path not in self._recipes:
            read = read_workflow if is_workflow(path) else reader_for(path)
            self._recipes[path] = read(self.documents, path) if read and self.documents.has(path) else {}
        return self._recipes[path]

    def in_file(self, path: str) -> dict[str, list[Check]]:
        return {name: list(self._in_recipe(path, name, _Call())) for name in self.recipes(path)}

    def in_commands(self, commands: list[str]) -> list[Check]:
        steps = (Step(command, options=NO_OPTIONS) for command in commands)
        return [check for step in steps for check in self._in_step("", "", step, _Call())]

    def _in_recipe(self, path: str, name: str, call: _Call) -> Iterator[Check]:
        if len(call.chain) > _MAX_DEPTH or any(place[:2] == (path, name) for place in call.chain):
            return
        self._spend(path, 1)
        # A workflow starts at the root, and a script wherever it is called.
        if not is_workflow(path) and not re.search(r"\.(ba)?sh$|/[a-z_-]+(?<!file)$", path):
            call = call._replace(folder=posixpath.dirname(path))
        for step in self.recipes(path)[name]:
            yield from self._in_step(path, name, step, call)

    def _spend(self, path: str, calls: int) -> None:
        self._calls += calls
        if self._calls > _MAX_CALLS:
            raise Unreadable(self.documents.side, path)

    def _in_step(self, path: str, name: str, step: Step, call: _Call) -> Iterator[Check]:
        folder = joined(call.folder, step.folder)
        variables: dict[str, str] = {}
        script = _TEMPLATE.sub(lambda found: shell.COMPUTED + "\\\n" * found[0].count("\n"), step.script)
        lines = step.script.split("\n")
        commands = list(shell.commands(shell.parse(script)))
        for command in commands:
            words = list(command.value)
            variables |= dict(
                w.split("=", 1) for w in words if w.partition("=")[0] in STEERING_VARIABLES and "=" in w
            )
            if words[0] == "cd" and words[1:] and "$" not in words[1]:
                folder = joined(folder, words[1])
            place = Place(path, name, step.spelling or lines[command.line - 1].strip())
            inner = call._replace(chain=(*call.chain, place), folder=folder)
            checks = list(self._in_command(words, inner))
            if command.enclosing("substitution"):  # what is run for its output is no check by its name alone
                checks = [check for check in checks if check.is_known]
            if not checks:
                continue
            self._spend(path, len(commands) // 5)  # the whole script is followed for each check in it
            mask = step.mask or why_hidden(command, step.options, may_hand_on=step.may_hand_on)
            for check in checks:
                check = check._replace(only=check.only + step.only, but=check.but + step.but)
                if mask:
                    at = place._replace(text=step.mask_word or place.text)
                    check = check._replace(mask=mask, masked_at=at, is_masked_in_script=not step.mask)
                yield _under_variables(check, variables, place)

    def _in_command(self, words: list[str], call: _Call) -> Iterator[Check]:
        for at, word in enumerate(words):
            program = _program(word)
            rest = words[at + 1 :]
            if program in _RUNS_NOTHING and "/" not in word:
                return
            if word.startswith("-") or "=" in word or (at and words[at - 1] in _WRAPPER_OPTIONS):
                continue
            if program in ("sh", "bash") and (script := _values(rest, *_RUNS_TEXT)):
                options = apply_options(NO_OPTIONS, [word for word in rest if word != script[0]])
                place = call.chain[-1]
                step = Step(script[0], options=options, spelling=place.text)
                yield from self._in_step(place.path, place.recipe, step, call._replace(chain=call.chain[:-1]))
                return
            if tool := _tool(program, rest):
                check = _check(*tool, [*rest, *call.forwarded], call)
                switches = filter(_OPTIMISES.fullmatch, words[:at])
                yield _without_asserts(check) if any(switches) else check
                return
            if (callees := self._callees(program, word, rest, call.folder)) is not None:
                forwarded = tuple(rest[rest.index("--") + 1 :]) if "--" in rest else ()
                yield from self._called(callees, call._replace(forwarded=forwarded))
                return

    def _called(self, callees: list[tuple[str, str]], call: _Call) -> Iterator[Check]:
        for path, name in callees:
            if name in self.recipes(path):
                yield from self._in_recipe(path, name, call)
            elif self.recipes(path) and call.chain[-1].path == path:
                continue  # a prerequisite that is a file
            elif purpose := next((p for p, found in _PURPOSE_IN_A_NAME.items() if found.search(name)), ""):
                yield _check(name, purpose, list(call.forwarded), call)

    def _callees(self, program: str, word: str, rest: list[str], folder: str) -> list[tuple[str, str]] | None:
        """The files and recipes that a command calls. None if the word is no such command."""
        own = rest[: rest.index("--")] if "--" in rest else rest
        names = [name for name in own if not name.startswith("-") and "=" not in name]
        if program in ("make", "just"):
            folder = joined(folder, *_values(own, "-C", "--directory"))
            path = self._first(folder, *(MAKEFILES if program == "make" else JUSTFILES))
            return [(path, name) for name in names or list(self.recipes(path))[:1]]
        if program in ("tox", "nox"):
            return self._sessions(program, own, folder)
        if program in ("pre-commit", "prek"):
            return [(PRE_COMMIT, DEFAULT if self.recipes(PRE_COMMIT) else "lint")] if "run" in own else []
        if program == "bun" and own[:1] == ["test"]:  # its own runner, whatever a script is called
            return [("", "test")]
        if program in _PACKAGE_MANAGERS:
            return self._package_scripts(program, own, names, folder)
        if program in ("poe", "pdm", "hatch", "task"):
            path = self._first(folder, "pyproject.toml")
            return [(path, name) for name in names if name in self.recipes(path)] or None
        path = joined(folder, word)
        if self.documents.has(path) and self.recipes(path).keys() == {DEFAULT} and reader_for(path):
            return [(path, DEFAULT)]
        if program == "manage.py" or re.search(r"\.(sh|py|[cm]?[jt]s)$|^\./", word):
            return [("", "test" if names[:1] == ["test"] else program)]
        return None

    def _first(self, folder: str, *names: str) -> str:
        paths = [posixpath.join(folder, name) for name in names]
        return next(filter(self.recipes, paths), paths[0])

    def _sessions(self, program: str, words: list[str], folder: str) -> list[tuple[str, str]]:
        files = ("tox.ini", "tox.toml", "pyproject.toml") if program == "tox" else ("noxfile.py",)
        path = self._first(folder, *files)
        recipes = self.recipes(path)
        chosen = " ".join(_values(words, "-e", "-s", "--session"))
        if not chosen or "$" in chosen:  # the environment may choose any of them
            return [(path, name) for name in recipes if chosen or not name] or [(path, "tests")]
        callees = []
        for name in re.split(r"[, ](?![^{]*\})", chosen):
            known = next((n for n in (name, name.partition("-")[0], "testenv") if n in recipes), name)
            callees.append((path, known))
        return callees

    def _package_scripts(
        self, program: str, words: list[str], names: list[str], folder: str
    ) -> list[tuple[str, str]] | None:
        folders = _values(words, "-C", "--dir", "--prefix", "--cwd")
        filters = _values(words, "--filter", "-F", "-w", "--workspace", "workspace")
        names = [n for n in names if n not in ("run", "run-script", "workspace", *folders, *filters)]
        if not names or names[0] in ("exec", "dlx", "x"):
            return None
        if filters or {"-r", "--recursive", "--workspaces", "workspaces"} & set(words) or program == "turbo":
            return [("", name) for name in names]
        path = posixpath.join(joined(folder, *folders), "package.json")
        wanted = names if program.startswith(("run-", "npm-run")) else [{"t": "test"}.get(names[0], names[0])]
        found = [(path, name) for name in self.recipes(path) if any(fnmatchcase(name, w) for w in wanted)]
        return found or (None if names[0] in _PURPOSES else [("", name) for name in wanted])


def _program(word: str) -> str:
    """The name of what a word starts. An installed package's entry file stands for its command."""
    name = re.sub(r"^\$\{?\w+\}|@.*|\.exe$", "", posixpath.basename(word))
    if package := re.search(r"node_modules/@?([^/]+)/", word):
        spellings = (re.sub(r"^_|\.[cm]?js$", "", name), package[1])
        return next((each for each in spellings if each in _PURPOSES), name)
    return name


def _values(words: list[str], *options: str) -> list[str]:
    pairs = zip(words, [*words[1:], ""], strict=False)
    return [w.partition("=")[2] or following for w, following in pairs if w.partition("=")[0] in options]


def _tool(program: str, rest: list[str]) -> tuple[str, str] | None:
    """Return the name and purpose of the checking tool that a command starts, if it starts one."""
    program = {"py.test": "pytest"}.get(program, program)
    if program == "coverage":
        return ("coverage report", "coverage") if any("--fail-under" in word for word in rest) else None
    if program in ("node", "tsx") and "--test" in rest:
        return "node", "tests"
    if program in ("ruff", "biome") and rest[:1] == ["format"]:
        return f"{program} format", "format"
    if program not in _PURPOSES or rest[:1] in (["install"], ["install-deps"]):
        return None
    return program, _PURPOSES[program]


def _check(tool: str, purpose: str, words: list[str], call: _Call) -> Check:
    return Check(tool, purpose, call.folder, read_arguments(tool, words), call.chain)


def _without_asserts(check: Check) -> Check:
    """Under `python -O`, the `assert` statements of source and helpers are left out."""
    if check.tool not in ("pytest", "unittest", "nose2"):
        return check
    return check._replace(arguments=check.arguments._replace(lax=check.arguments.lax | {Option("-O")}))


def _under_variables(check: Check, variables: dict[str, str], place: Place) -> Check:
    if variables.get("PYTHONOPTIMIZE", "") not in ("", "0"):
        check = _without_asserts(check)
    if check.tool == "pytest" and (added := variables.get("PYTEST_ADDOPTS")):
        lax = check.arguments.lax | read_arguments("pytest", split(added)).lax
        return check._replace(arguments=check.arguments._replace(lax=lax))
    last = check.chain[-1]
    if last.path == PRE_COMMIT and last.text in variables.get("SKIP", "").split(","):
        return check._replace(mask="`SKIP` keeps it from running", masked_at=place._replace(text="SKIP"))
    return check
