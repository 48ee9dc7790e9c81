"""An author's account of a change, checked against the change and the run of its tests."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from demur.core import globs
from demur.core.errors import Skipped
from demur.core.text import counted
from demur.engines.claims import existence, targets
from demur.engines.claims.model import Claim, quoted
from demur.engines.claims.prose import counts
from demur.engines.claims.prose.accounts import ADMITS_FAILURES, FOR_LATER, statements
from demur.engines.claims.prose.reading import Interpreter
from demur.engines.claims.prose.sentences import NAME, Block, Sentence, blocks, sentences
from demur.engines.claims.remarks import is_checkable
from demur.engines.tests.changes import SuiteChange
from demur.engines.tests.model import Test
from demur.frameworks.results import TestResult
from demur.model.answers import Evidence
from demur.model.codebase import Codebase, Target, stem
from demur.model.edits import Edits

if TYPE_CHECKING:
    from demur.engines.runs.experiments import Experiments


class Falsehood(NamedTuple):
    sentence: Sentence
    #: Completes "The summary says ..., but ".
    fact: str
    evidence: tuple[Evidence, ...] = ()


Answer = tuple[str, list[Evidence]] | None


class Account:
    """The summary of a change. `experiments` raises `Skipped` where no code may run."""

    def __init__(self, text: str, edits: Edits, experiments: Callable[[], Experiments]) -> None:
        self.text, self.edits, self.experiments = text, edits, experiments
        self.base, self.head = Codebase(edits.base), Codebase(edits.head)
        self.statements = 0
        #: The sentences that could only be checked by a run, with why there was none.
        self.unchecked: list[str] = []

    def claims(self) -> Iterator[Claim]:
        """Yield what the summary says about the code, as a ticket might say it."""
        interpreter = Interpreter(self.head, [Target("", edit.path) for edit in self.edits.of() if edit.new])
        for claim in (claim for block in self._blocks for claim in interpreter.read(block)):
            if (
                isinstance(claim, Claim)
                and claim.kind not in ("exists", "absent")
                and is_checkable(self.head, claim)
            ):
                self.statements += 1
                yield replace(claim, informal=True)

    def falsehoods(self) -> Iterator[Falsehood]:
        for block in self._blocks:
            lead_in = block.lead_in.rpartition(". ")[2] if block.lead_in.endswith(":") else ""
            if not (block.is_open_task or FOR_LATER.match(block.heading) or FOR_LATER.search(lead_in)):
                yield from (found for sentence in sentences(block) for found in self._check(sentence))

    @cached_property
    def _blocks(self) -> list[Block]:
        return blocks(self.text)

    @cached_property
    def _sentences(self) -> list[Sentence]:
        return [sentence for block in self._blocks for sentence in sentences(block)]

    @property
    def overlong(self) -> Sentence | None:
        """The first sentence that is too long to read."""
        return next((sentence for sentence in self._sentences if sentence.is_too_long), None)

    @cached_property
    def _admits_failures(self) -> bool:
        return any(ADMITS_FAILURES.search(each.text) for each in self._sentences if not each.is_too_long)

    @cached_property
    def _words(self) -> set[str]:
        return set(re.findall(r"\w+", self.text))

    @cached_property
    def _words_of_code(self) -> set[str]:
        numbered = ((each, int(number)) for each in self._sentences for number in NAME.findall(each.masked))
        return {word for each, number in numbered for word in re.findall(r"\w+", each.names[number])}

    @cached_property
    def _mentioned(self) -> set[str]:
        """The changed files whose names occur in the text."""
        return {file.path for file in self.edits.files if posixpath.basename(file.path) in self.text}

    @cached_property
    def _speaks_of_tests(self) -> bool:
        return bool(re.search(r"\btests?\b", self.text, re.IGNORECASE))

    def _check(self, sentence: Sentence) -> Iterator[Falsehood]:
        for topic, parts in () if sentence.is_too_long else statements(sentence.masked):
            self.statements += 1
            names = [sentence.names[int(number)] for number in NAME.findall(parts.get("names", ""))]
            try:
                answer: Answer = getattr(self, f"_{topic}")(
                    sentence, parts, [name.removesuffix("()") for name in names]
                )
            except Skipped as reason:
                self.unchecked.append(f'"{sentence.text}" was not checked: {reason}')
                continue
            if answer:
                yield Falsehood(sentence, answer[0], tuple(answer[1]))
                return

    # Against the run

    def _red(self, *, with_old: bool) -> list[TestResult]:
        triage = self.experiments().review.triage
        return [*triage.broken, *((*triage.already_red, *triage.different) if with_old else ())]

    def _all_pass(self, sentence: Sentence, parts: dict[str, str], names: list[str]) -> Answer:
        if self._admits_failures:
            return None
        red = self._red(with_old=True)
        new = self.experiments().review.triage.new if "old" in parts else set()
        answer = _failures([result for result in red if result.id not in new], "fails")
        if not answer and (blocked := self.experiments().review.triage.blocked):
            raise Skipped(f"{blocked[0].id} could not run")
        return answer

    def _count_pass(self, sentence: Sentence, parts: dict[str, str], names: list[str]) -> Answer:
        run = self.experiments().head_run
        passed = sum(case.outcome == "passed" for result in run.tests for case in result.parts or (result,))
        is_countable = not run.status_only and not any(result.outcome == "skipped" for result in run.tests)
        is_countable = is_countable and not self.experiments().review.triage.blocked
        return (f"only {passed} pass", []) if is_countable and int(parts["count"]) > passed else None

    def _named_pass(self, sentence: Sentence, parts: dict[str, str], names: list[str]) -> Answer:
        if re.fullmatch(r"(python3? -m )?pytest( -[qvx]+)*|(npm|pnpm|yarn)( run)? test", names[0]):
            return self._all_pass(sentence, parts, [])
        tests = [name for name in names if "test" in name.lower()]
        return _failures(_named(self._red(with_old=True), tests), "fails") if tests else None

    def _already_failing(self, sentence: Sentence, parts: dict[str, str], names: list[str]) -> Answer:
        tests = [sentence.names[int(number)] for number in NAME.findall(sentence.masked)]
        if not re.search(r"test|fail", sentence.text, re.IGNORECASE):
            return None
        triage = self.experiments().review.triage
        caused = [result for result in triage.broken if result.id not in {*triage.new, *triage.worse}]
        old = [*triage.already_red, *triage.different, *triage.blocked, *triage.worse.values()]
        if _named(old, tests) and not _named(caused, tests):
            return None
        is_general = not any("test" in name.lower() for name in tests) and not old
        return _failures(caused if is_general else _named(caused, tests), "passed before the change")

    # Against the change

    @cached_property
    def _suite(self) -> SuiteChange:
        return SuiteChange(self.edits)

    def _added_tests(self, sentence: Sentence, parts: dict[str, str], names: list[str]) -> Answer:
        suite, files = self._suite, [file.path for file in self.edits.files]
        read = {edit.path for edit in self.edits.of()}
        if any(path not in read and re.search("test|spec", path, re.IGNORECASE) for path in files):
            return None  # tests in a form that demur does not read
        if any(
            ">>>" in edit.new.lines[line - 1]
            for edit in self.edits.of()
            if edit.new
            for line in edit.added_lines
        ):
            return None
        claimed = counts.number(parts.get("count", "one")) + counts.number(parts.get("more", "zero"))
        edited = [test for test in suite.written if test not in suite.added]
        cases = [*map(_cases, suite.added), *(_cases(test) for test in edited if test.tables)]
        is_vague = "count" not in parts
        if (
            None in cases
            or claimed <= sum(filter(None, cases))
            or (is_vague and any(map(self.edits.roles.belongs_to_tests, files)))
        ):
            return None
        places = [Evidence(test.path, test.node.line, f"`{test.name}` is new.") for test in suite.added]
        return f"the change adds {counted(len(suite.added), 'test')}", places

    def _removed(self, sentence: Sentence, parts: dict[str, str], names: list[str]) -> Answer:
        place = sentence.names[int(parts["place"].strip("§"))] if "place" in parts else ""
        for name in names:
            files = targets.files_named(self.base, name) if "." in name and not place else []
            if files and all(path in self.edits.head.tree for path in files):
                return f"`{name}` is still there", [Evidence(files[0], 1, "The file exists.")]
            written = f"{place}:{name}" if targets.split(place)[0] else f"{place}.{name}".lstrip(".")
            before, after = (
                [t for t in targets.candidates(side, written) if t.node] for side in (self.base, self.head)
            )
            is_own = all(
                t.node.kind != "alias" and (not place or t.path.endswith(place) or t.owner) for t in after
            )
            if (
                after
                and is_own
                and {t.name for t in before} <= {t.name for t in after}
                and not self._lost_use(after[0])
            ):
                return f"`{name}` is still defined", [target.at("It is defined here.") for target in after]
        return None

    def _lost_use(self, target: Target) -> bool:
        """To "remove" a setting or an import is also said of taking out a use of it."""
        word = re.compile(rf"\b{re.escape(target.word)}\b")
        rows = (edit.old.lines[n - 1] for edit in self.edits.of() if edit.old for n in edit.removed_lines)
        return target.node.kind not in ("function", "class") and any(map(word.search, rows))

    def _added(self, sentence: Sentence, parts: dict[str, str], names: list[str]) -> Answer:
        tree = self.edits.head.tree
        for name in names:
            file, words = targets.split(name)
            if not re.fullmatch(r"[\w./:]+", name) or any(name in path for path in tree.entries):
                continue
            if (file and not targets.files_named(self.head, file)) or (
                words and not tree.search([words[-1]])
            ):
                return f"there is no `{name}`", []
            owners, rest = targets.nearest_owner(self.head, name)
            if len(owners) == len(rest) == 1 and owners[0].as_class:
                result = existence.check(self.head, Claim("exists", name))
                if result.status == "refuted":
                    return f"there is no `{name}`", list(result.evidence)
        return None

    def _renamed(self, sentence: Sentence, parts: dict[str, str], names: list[str]) -> Answer:
        old = sentence.names[int(parts["old"].strip("§"))].removesuffix("()")
        word = re.compile(rf"\b{re.escape(old.rpartition('.')[2])}\b")
        rows = (edit.old.lines[n - 1] for edit in self.edits.of() if edit.old for n in edit.removed_lines)
        before, after = (
            [t.node.shape for t in targets.candidates(side, old) if t.node.kind in ("function", "class")]
            for side in (self.base, self.head)
        )
        if before and before == after and not any(map(word.search, rows)):
            return f"`{old}` is as it was", []
        return self._added(sentence, parts, names)

    def _no_others(self, sentence: Sentence, parts: dict[str, str], names: list[str]) -> Answer:
        """A file is owned up to by its name, or by a name on a line that changed in it."""
        if not self._mentioned:
            return None
        others = [
            edit.path
            for edit in self.edits.of("source")
            if stem(edit.path) not in self._words
            and not any(side and self._words_of_code & side.top.keys() for side in (edit.old, edit.new))
        ]
        return _changed(others, "it also changes")

    def _only(self, sentence: Sentence, parts: dict[str, str], names: list[str]) -> Answer:
        is_inside = self._selector(parts, names)
        if is_inside is None:
            return None

        def is_owned_up_to(path: str, is_new: bool) -> bool:
            speaks_of_tests = "tests" in parts or "fix" in parts or (is_new and self._speaks_of_tests)
            return path in self._mentioned or (self.edits.roles.belongs_to_tests(path) and speaks_of_tests)

        others = [
            f.path
            for f in self.edits.files
            if not is_inside(f.path) and not is_owned_up_to(f.path, not f.old_path)
        ]
        if "area" in parts and parts["area"].lower().removeprefix("the ").startswith("doc"):
            same = {
                e.path for e in self.edits.of() if e.old and e.new and e.old.root.shape == e.new.root.shape
            }
            others = [path for path in others if path not in same]
        return _changed(others, "it also changes")

    def _untouched(self, sentence: Sentence, parts: dict[str, str], names: list[str]) -> Answer:
        is_inside = self._selector(parts, names)
        paths = [
            file.path for file in self.edits.files if file.old_path and is_inside and is_inside(file.path)
        ]
        if "test" in parts.get("area", "").lower():  # to add a test to a file changes none of those in it
            paths = [path for path in paths if any(test.path == path for test in self._suite.touched)]
        return _changed(paths, "it changes")

    def _selector(self, parts: dict[str, str], names: list[str]) -> Callable[[str], bool] | None:
        """Which paths the words mean. None unless they all name files or folders."""
        if area := parts.get("area", "").lower():
            role = "docs" if "doc" in area else "source"
            return (
                self.edits.roles.belongs_to_tests
                if "test" in area
                else lambda path: self.edits.roles.of(path) == role
            )
        patterns = [pattern for name in names for pattern in (name, f"**/{name}")]
        known = [*self.edits.head.tree.entries, *self.edits.base.tree.entries]
        folders = {path.partition("/")[0] for path in known if "/" in path}
        if not all(
            (re.search(r"[./]", name) or name in folders)
            and any(globs.matches(path, [name, f"**/{name}"]) for path in known)
            for name in names
        ):
            return None
        return lambda path: globs.matches(path, patterns)


def _cases(test: Test) -> int | None:
    """How many tests a runner makes of it. None if that cannot be counted."""
    count = 1
    for table in test.tables:
        rows = test.module.follow(table.rows)
        if rows.kind != "sequence" or any(row.kind == "spread" for row in rows):
            return None
        count *= len(rows.children)
    is_repeated = (
        test.node.enclosing("loop")
        or "params=" in test.module.text
        or "subTest" in test.module.source_of(test.node)
    )
    return None if is_repeated else count


def _named(results: list[TestResult], names: list[str]) -> list[TestResult]:
    def is_named(result: TestResult, name: str) -> bool:
        return name in (result.id, result.path, posixpath.basename(result.path)) or (
            re.split(r"::|\.", name.removesuffix("()"))[-1] == re.split(r"\.| > ", result.name)[-1]
        )

    return [result for result in results if any(is_named(result, name) for name in names)]


def _failures(results: list[TestResult], verb: str) -> Answer:
    if not results:
        return None
    more = f", as do {len(results) - 1} more" if results[1:] and verb == "fails" else ""
    places = [
        Evidence(result.path, result.line or 1, f"`{result.id}` fails.") for result in results if result.path
    ]
    return f"`{results[0].id}` {verb}{more}", places


def _changed(paths: list[str], verb: str) -> Answer:
    places = [Evidence(path, 0, "This file is changed.") for path in paths]
    return (f"{verb} {quoted(paths[:3])}{' and more' * bool(paths[3:])}", places) if paths else None
