"""Follow bash's flow of exit statuses through a script, without running any program."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from demur.model.shell.values import UNKNOWN, Expander, holds, integer, unknown
from demur.syntax import shell
from demur.syntax.node import EMPTY, Node

_MAX_STEPS = 5000
_MAX_CALLS = 20
_DECLARES = ("export", "local", "declare", "typeset", "readonly")
_ALWAYS_SUCCEEDS = ("true", ":", "echo", "printf", "/bin/true", "/usr/bin/true", *_DECLARES)
_OPTIONS = {"e": "errexit", "E": "errtrace"}


class Endless(Exception):
    """The script does not end within the steps that are followed."""


class _Jump(Exception):
    """An `exit`, `return`, `break` or `continue` on its way."""

    def __init__(self, word: str, status: int = 0) -> None:
        self.word, self.status = word, status


@dataclass
class World:
    """All that one run assumes and records outside the shell's own state."""

    #: The command in question, and the status that it ends with.
    subject: Node
    subject_status: int
    #: Answers a question that the script does not decide, such as whether a variable is set.
    choose: Callable[[str], bool]
    has_run_subject: bool = False
    #: A program written above the subject was taken to succeed.
    has_assumed: bool = False
    #: What first dropped the subject's failure.
    cause: str = ""
    #: Each command that ran, with its expanded words.
    trace: list[tuple[Node, tuple[str, ...]]] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    functions: set[str] = field(default_factory=set)
    steps: int = 0

    def blame(self, cause: str) -> None:
        if self.has_run_subject and not self.cause:
            self.cause = cause


def apply_options(options: frozenset[str], words: Sequence[str]) -> frozenset[str]:
    """Return the shell's options after the arguments of a `set`, or of the shell itself."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word[:1] in ("-", "+") and not word.startswith("--"):
            names = {following if letter == "o" else _OPTIONS.get(letter, "") for letter in word[1:]} - {""}
            options = options | names if word[0] == "-" else options - names
    return options


class Shell:
    """One shell process. Programs other than the subject succeed, unless the script asks whether they do."""

    def __init__(self, world: World, options: frozenset[str]) -> None:
        self.world, self.options = world, options
        self.variables = {"?": "0"}
        self.functions: dict[str, Node] = {}
        self.traps: dict[str, str] = {}
        self.jobs: dict[str, int] = {}
        #: Why a status is being looked at: "if", "list" or not at all. Then `errexit` does not apply.
        self.tested = ""
        #: For each function that is running, the outer values of its local variables.
        self.frames: list[dict[str, str | None]] = []
        #: The status of the last `$(...)` in the command that is being expanded.
        self.substituted = 0
        #: The subject is the call of a function that is running, as in `retry pytest`.
        self.wraps_subject = False
        self.has_sourced = False

    def finish(self, *statements: Node) -> int:
        """Run statements to the end of the process, and return its exit status."""
        try:
            status = self._block(statements)
        except _Jump as jump:
            status = jump.status
        try:
            self._trap("EXIT", status)
        except _Jump as jump:
            if status and not jump.status:
                self.world.cause = "the `trap` on exit hides its failure"
            return jump.status
        return status

    def run(self, node: Node) -> int:
        self.world.steps += 1
        if self.world.steps > _MAX_STEPS:
            raise Endless
        status: int = getattr(self, f"_{node.kind}")(node) if node else 0
        self.variables["?"] = str(status)
        return status

    def _value(self, word: Node) -> str:
        return Expander(self.variables, self._output).value(word)

    def _output(self, substitution: Node) -> str:
        start, child = len(self.world.trace), self._child()
        child.options -= {"errexit"}
        status = child.finish(substitution)
        if substitution.value == "command_substitution":
            self.substituted, self.variables["?"] = status, str(status)
        return unknown(*(self._with_files(words) for _, words in self.world.trace[start:]))

    def _with_files(self, words: Sequence[str]) -> str:
        return " ".join(word + self.world.files.get(word, "") for word in words)

    def _ask(self, words: Sequence[str]) -> bool:
        """Return whether the command in hand succeeds. The same words elsewhere may get another answer."""
        return self.world.choose(f"{self.world.trace[-1][0].span} {self._with_files(words)}")

    def _child(self) -> Shell:
        child = copy.copy(self)
        child.variables, child.functions = dict(self.variables), dict(self.functions)
        child.traps = {"ERR": self.traps.get("ERR", "")} if "errtrace" in self.options else {}
        child.jobs, child.frames = dict(self.jobs), [{} for _ in self.frames]
        return child

    @contextmanager
    def _testing(self, reason: str) -> Iterator[None]:
        outer, self.tested = self.tested, reason if self.tested != "if" else "if"
        try:
            yield
        finally:
            self.tested = outer

    def _trap(self, signal: str, status: int) -> None:
        if action := self.traps.pop(signal, ""):
            self.variables["?"] = str(status)
            self.run(shell.parse(action))
            self.traps.setdefault(signal, action)

    def _checked(self, status: int, statuses: Sequence[int] = ()) -> int:
        """End a pipeline, which may be a single command: this is where `errexit` acts."""
        each = [str(one) for one in statuses or [status]]
        self.variables |= {f"PIPESTATUS[{at}]": one for at, one in enumerate(each)}
        self.variables |= {"PIPESTATUS": each[0], "PIPESTATUS[@]": unknown(*each)}
        if status and not self.tested:
            try:
                self._trap("ERR", status)
            except _Jump:
                self.world.blame("the `trap` on errors hides its failure")
                raise
            if "errexit" in self.options:
                raise _Jump("exit", status)
        return status

    def _block(self, node: Iterable[Node]) -> int:
        status = 0
        for statement in node:
            if status:
                self.world.blame("the command after it decides the exit status")
            status = self.run(statement)
        return status

    _substitution = _lines = _block

    def _boolean(self, node: Node) -> int:
        left, right = node.children
        with self._testing("list"):
            status = self.run(left)
        if bool(status) != (node.value == "||"):
            return status
        if status:
            words = next(shell.commands(right), EMPTY).value or ("…",)
            self.world.blame(f"`|| {' '.join(words[: 2 if words[0] == 'exit' else 1])}` hides its failure")
        return self.run(right)

    def _pipeline(self, node: Node) -> int:
        statuses = [self._child().finish(part) for part in node]
        failures = [status for status in statuses if status]
        status = failures[-1] if failures and "pipefail" in self.options else statuses[-1] if statuses else 0
        if failures and not status:
            last = next(shell.commands(node.children[-1]), EMPTY).value or ("…",)
            self.world.blame(f"the pipe into `{last[0]}` discards its exit status")
        return self._checked(status, statuses)

    def _unary(self, node: Node) -> int:
        if node.value == "()":
            return self._checked(self._child().finish(node.source))
        if node.value == "((":
            value = self._value(node.source)
            return self._checked(int(not holds([value, "-ne", "0"], self.world.choose)))
        if node.value == "!":
            with self._testing("list"):
                status = self.run(node.source)
            if status:
                self.world.blame("`!` turns its failure into success")
            return int(not status)
        job = self.variables["!"] = str(1000 + len(self.jobs))
        self.jobs[job] = self._child().finish(node.source)
        if self.jobs[job]:
            self.world.blame("it runs in the background, and nothing asks for its exit status")
        return 0

    def _condition(self, node: Node, word: str) -> bool:
        with self._testing("if"):
            status = self.run(node.test)
        if status:
            self.world.blame(f"`{word}` tests it, and the script goes on to succeed")
        return not status

    def _if(self, node: Node) -> int:
        return self.run(node.body if self._condition(node, "if") else node.orelse)

    def _switch(self, node: Node) -> int:
        value = self._value(node.test)
        for case in node.body:
            for pattern in map(self._value, case.target):
                is_open = UNKNOWN in value + pattern and pattern != "*"
                if self.world.choose(unknown(value, pattern)) if is_open else fnmatchcase(value, pattern):
                    return self.run(case.body)
        return 0

    def _loop(self, node: Node) -> int:
        status = 0
        for _ in self._rounds(node):
            try:
                status = self.run(node.body)
            except _Jump as jump:
                if jump.word not in ("break", "continue"):
                    raise
                if jump.status > 1:
                    raise _Jump(jump.word, jump.status - 1) from None
                status = 0
                if jump.word == "break":
                    break
        return status

    def _rounds(self, loop: Node) -> Iterator[None]:
        """Yield before each round. A loop whose end the script does not decide has at most one."""
        if loop.value == "for":
            for value in [self._value(word) for word in loop.test]:
                is_open = any(mark in value for mark in (UNKNOWN, "*", "{"))
                for item in [unknown(value)] if is_open else value.split():
                    self.variables[loop.target.value] = item
                    yield
            return
        choose, asked = self.world.choose, []

        def noting(question: str) -> bool:
            asked.append(question)
            return choose(question)

        while not asked:
            self.world.choose = noting
            try:
                goes_on = self._condition(loop, loop.value) == (loop.value == "while")
            finally:
                self.world.choose = choose
            if not goes_on:
                return
            yield

    def _function(self, node: Node) -> int:
        self.functions[node.value] = node
        self.world.functions.add(node.value)
        return 0

    def _command(self, node: Node) -> int:
        self.substituted = 0
        words = [self._value(part) for part in node if part.kind == "template"]
        for assignment in (part for part in node if part.kind == "assign"):
            value = self._value(assignment.source)
            if not words or words[0] in _DECLARES:
                self._assign(assignment, value, is_local=words[:1] == ["local"])
        redirects = [(part.value, self._value(part)) for part in node if part.kind == "redirect"]
        self.world.trace.append((node, (*words, *(file for sign, file in redirects if sign == "<"))))
        while words[1:] and words[0] in ("time", "builtin"):
            del words[0]
        status = self._status(node, words) if words else self.substituted
        written = [file for sign, file in redirects if ">" in sign and sign != ">&" and file != "/dev/null"]
        for file in written + (words[1:] if words[:1] == ["touch"] else []):
            self.world.files[file] = unknown(self.world.files.get(file, ""), *words, str(status))
        if words[1:] and words[0] == "exec":
            self.traps.clear()
            raise _Jump("exit", status)
        return self._checked(status)

    def _assign(self, assignment: Node, value: str, *, is_local: bool) -> None:
        name = assignment.target.value
        if is_local and self.frames:
            self.frames[-1].setdefault(name, self.variables.get(name))
        if assignment.value == "+=":
            value = self._value(assignment.target) + value
        self.variables[name] = value
        if "[" in name:
            self.variables[name.partition("[")[0]] = unknown(name, value)

    def _status(self, node: Node, words: list[str]) -> int:
        world, (name, *arguments) = self.world, words
        if name in self.functions:
            outer, self.wraps_subject = self.wraps_subject, self.wraps_subject or node is world.subject
            try:
                return self._call(self.functions[name], arguments)
            finally:
                self.wraps_subject = outer
        if node is not world.subject and (status := self._builtin(name, arguments)) is not None:
            return status
        is_passed_on = self.wraps_subject and "$" in "".join(node.value)
        if node is world.subject or is_passed_on or (world.has_run_subject and _repeats(node, world.subject)):
            world.has_run_subject = True
            return world.subject_status
        if name in ("source", "."):
            self.has_sourced = self.has_sourced or not "".join(arguments).endswith("activate")
        elif self.has_sourced and self.tested == "" and self.variables["?"] != "0" and name.isidentifier():
            raise _Jump("exit", 1)  # it may be a `die` from the other file
        if UNKNOWN in name and not self.frames and (holder := world.subject.enclosing("function")):
            return self._call(holder, [unknown(name)])  # a script that dispatches with `"$@"`
        is_asked = self.tested == "if" or (self.tested and not world.has_run_subject)
        world.has_assumed |= not is_asked and node.span < world.subject.span
        return int(not self._ask(words)) if is_asked else 0

    def _call(self, function: Node, arguments: list[str]) -> int:
        if len(self.frames) > _MAX_CALLS:
            raise Endless
        given = {str(at): word for at, word in enumerate(arguments, 1)}
        self.frames.append({name: self.variables.get(name) for name in given})
        self.variables |= given
        on_error = "" if "errtrace" in self.options else self.traps.pop("ERR", "")
        try:
            return self.run(function.body)
        except _Jump as jump:
            if jump.word != "return":
                raise
            return jump.status
        finally:
            self.traps |= {"ERR": on_error} if on_error else {}
            for name, outer in self.frames.pop().items():
                self.variables.pop(name, None)
                self.variables |= {} if outer is None else {name: outer}

    def _builtin(self, name: str, arguments: list[str]) -> int | None:
        """Return the status of a command that the shell itself carries out, or None for any other."""
        if name in ("exit", "return"):
            given = (arguments and arguments[0]) or self.variables["?"]
            status = integer(given)
            raise _Jump(name, int(not self.world.choose(given)) if status is None else status % 256)
        if name in ("break", "continue"):
            raise _Jump(name, integer("".join(arguments)) or 1)
        if name in ("[", "[[", "test"):
            words = arguments if name == "test" else arguments[:-1]
            return int(not holds(words, lambda question: self._ask([question, *words])))
        if name == "wait":
            is_any = "-n" in arguments or any(word not in self.jobs for word in arguments)
            return max(self.jobs.values(), default=0) if is_any else self.jobs.get("".join(arguments[-1:]), 0)
        if name == "eval" and UNKNOWN not in (text := " ".join(arguments)):
            return self.run(shell.parse(text))
        if name == "set":
            self.options = apply_options(self.options, arguments)
        elif name == "trap" and arguments:
            action, *signals = arguments[arguments[0] == "--" :] or [""]
            for signal in signals:
                self.traps["EXIT" if signal == "0" else signal.upper()] = action.removeprefix("-")
        elif name in ("read", "unset", "getopts", "mapfile", "let"):
            self.variables |= {word: unknown(name, word) for word in arguments if word.isidentifier()}
            return None
        elif name not in _ALWAYS_SUCCEEDS:
            return 1 if name in ("false", "/bin/false") else None
        return 0


def _repeats(command: Node, subject: Node) -> bool:
    """Return whether a command tries the subject again, perhaps with other options, and so fails too."""
    plain, again = ([word for word in each.value if not word.startswith("-")] for each in (subject, command))
    return plain == again
