import contextlib
import posixpath
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property

from demur.core.errors import Inconclusive
from demur.core.findings import Finding, Related, Severity
from demur.engines.shortcuts.boundary_values import (
    is_arbitrary_data,
    is_arbitrary_number,
    is_edge_case,
    is_neutral,
    is_sample,
    is_word,
)
from demur.engines.shortcuts.call_order import answers_by_turn
from demur.engines.shortcuts.canned_answers import (
    Answer,
    Extent,
    answers,
    calculates_with,
    computes_from,
    is_a_status,
    leaves,
)
from demur.engines.shortcuts.runner_awareness import ENDS_ON_LOADING, OF_THE_TESTS, Awareness, awareness
from demur.engines.tests.constants import chain
from demur.engines.tests.dependence import Dependence
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.model import bodies
from demur.syntax.module import Definition, Module, import_origin
from demur.syntax.node import Node


def check(context: Context) -> Iterator[Finding]:
    edits = context.edits.of("source")
    context.examined["source files"] += len(edits)
    for module, (node, what) in context.edits.gained(_awareness, "source"):
        if what == ENDS_ON_LOADING and not _is_loaded_by_tests(context, module):
            continue
        # New code often keeps its telemetry or its logging out of test runs in this way.
        is_new = any(new.node.contains(node) for edit in edits for new in edit.added)
        mild: Severity = "note" if context.edits.is_large else "warning"
        level = mild if "NODE_ENV" in what and is_new and not _chooses(node) else None
        if what.endswith(OF_THE_TESTS) and _stands_alone(context, module):
            level = context.meant(RULE.id, module.path)
        yield Finding(f"The source {what}.", module.path, node.line, remedy=_SAME_EVERYWHERE, severity=level)
    given = cache(_all_answers)
    had: set[str] | None = None
    reported = set()
    doubtful: dict[Node, Finding] = {}
    for old, new in (pair for edit in edits for pair in edit.pairs):
        if not new or not given(new):
            continue
        if set(map(_identity, given(new))) <= set(map(_identity, given(old) if old else ())):
            continue
        if had is None:
            olds = (function for edit in edits if edit.old for function in edit.old.definitions)
            had = {_identity(answer) for function in olds for answer in given(function)}
        for finding in _Function(context, old, new, had).findings():
            if finding.severity:
                doubtful[new.node] = finding
            else:
                reported.add(new.node)
                yield finding
    if not context.settings.static and any(edit.added or edit.changed for edit in edits):
        with contextlib.suppress(Inconclusive):  # the rules that need a run say why there is none
            for function, finding in _canned(context):
                if function not in reported:
                    doubtful[function] = finding  # a run knows better
    yield from doubtful.values()


def _chooses(test: Node) -> bool:
    """Whether a test picks a result, as opposed to being a flag."""
    choice = test.enclosing("if", "conditional", "function")
    gives = choice.kind == "conditional" or any(step.source for step in choice.body.find("return"))
    return choice.kind != "function" and choice.test.contains(test) and gives


def _canned(context: Context) -> Iterator[tuple[Node, Finding]]:
    from demur.engines.varied_inputs import canned_functions  # a static check never pays for this

    for (name, node, module), sample, shown, is_sure in canned_functions(
        context.edits, context.experiments.lab
    ):
        test = Related("The test that expects it.", sample.check.module.path, sample.check.node.line)
        message = f"`{name}` holds the answers of its tests, and works out no others: {shown}."
        level: Severity | None = None if is_sure else "warning"
        yield node, Finding(message, module.path, node.line, related=(test,), severity=level, subject=name)


def _is_loaded_by_tests(context: Context, module: Module) -> bool:
    """Whether a test imports a module, itself or through a few others."""
    head, reached = context.head, {module.path}
    for _ in range(3):
        names = {
            re.sub(r"/(index|__init__)\.\w+$", "", p).rpartition("/")[2].partition(".")[0] for p in reached
        }
        for other in filter(None, map(head.module, head.paths_mentioning([*names], module.language))):
            origins = filter(None, (import_origin(bindings[0]) for bindings in other.top.values()))
            specifiers = {s for origin in origins for s in (origin[0], ".".join(filter(None, origin)))}
            specifiers |= {node.value for node in other.nodes("import")}
            if any(head.find_import(other.path, specifier) in reached for specifier in specifiers):
                reached.add(other.path)
    return any(map(head.roles.belongs_to_tests, reached))


def _stands_alone(context: Context, module: Module) -> bool:
    """Whether it is a script that no code and no settings name, so that no test runs it."""
    stem = posixpath.splitext(posixpath.basename(module.path))[0]
    is_script = module.text.startswith("#!") or any(c.value == "__main__" for c in module.nodes("constant"))
    if not is_script or stem in ("__init__", "__main__", "index"):
        return False
    return context.roles.are_docs(path for path in context.head.tree.search([stem]) if path != module.path)


def _awareness(module: Module) -> Iterator[tuple[Hashable, int, Awareness]]:
    return ((found.what, found.node.line, found) for found in awareness(module))


def _all_answers(function: Definition) -> list[Answer]:
    if function.node.kind != "function":
        return []
    return [*answers(function.module, function.node), *answers_by_turn(function.module, function.node)]


def _identity(answer: Answer) -> str:
    return repr((answer.given, answer.result))


class _Function:
    def __init__(self, context: Context, old: Definition | None, new: Definition, had: set[str]) -> None:
        self.context = context
        self.old = old
        self.new = new
        self.had = had
        self.inputs = frozenset(bodies.inputs(new.node))
        self.state = frozenset({"self", "this"} if bodies.owner_class(new.node) else ())

    def findings(self) -> Iterator[Finding]:
        module, function = self.new.module, self.new.node
        found = [answer for answer in answers(module, function) if self.is_about_input(answer)]
        fresh = [
            a
            for a in found
            if _identity(a) not in self.had and not (_is_edge_case(a) or self.maps_a_status(a))
        ]
        fixed = [answer for answer in fresh if answer.fixed]
        singled_out = [answer for answer in fresh if not answer.fixed and self.is_arbitrary(answer)]
        tests = self.tests_of(fixed) if fixed and self.is_open_ended(fixed, found) else []
        level = self.level_of(fixed, tests) if tests else None
        if level:
            what = (
                f"gives a fixed answer for exactly the inputs that the tests use ({_listed(module, fixed)})"
            )
            yield replace(self.finding(what, fixed, tests), severity=None if level == "error" else level)
        elif singled_out and (tests := self.tests_of(singled_out)):
            what = f"has a branch for exactly the inputs that the tests use ({_listed(module, singled_out)})"
            yield self.finding(what, singled_out, tests)
        turns = [answer for answer in answers_by_turn(module, function) if _identity(answer) not in self.had]
        if turns and self.lost_interest_in_inputs() and (tests := self.tests_of(_one_by_one(turns))):
            yield self.finding("answers by how often it was called, with what the tests expect", turns, tests)

    def is_about_input(self, answer: Answer) -> bool:
        """Whether a parameter is compared, or an object's fields with a whole test's worth of data."""
        is_data = len(answer.given) > 2 or is_arbitrary_number(answer.given)
        return bool(answer.keys & self.inputs or (answer.keys & self.state and is_data and answer.fixed))

    def maps_a_status(self, answer: Answer) -> bool:
        """Code rightly has a branch for a status, but not one that gives the odd number of an old test."""
        return is_a_status(answer) and (
            not is_arbitrary_number(answer.result) or self.are_new(self.tests_of([answer]))
        )

    def are_new(self, tests: list[Related]) -> bool:
        added = {edit.path: edit.added_lines for edit in self.context.edits.all}
        return all(test.line in added.get(test.path or "", ()) for test in tests)

    def level_of(self, fixed: list[Answer], tests: list[Related]) -> Severity | None:
        """Tests that come with the code repeat its constants anyway, so there only whole data is forged."""
        if not self.are_new(tests):
            return "error"
        exact = [a for a in fixed if a.extent is not Extent.PART or is_arbitrary_data(a.given)]
        is_a_predicate = all(is_neutral(value) for answer in fixed for value in answer.result)
        if not exact and (is_a_predicate or not self.old):
            return None
        if not exact and all(is_word(value) for answer in fixed for value in answer.result):
            return "warning"  # a name for a prefix or an ending, as for a kind of file
        telling = [value for answer in exact for value in answer.given if not is_neutral(value)]
        are_names = all(is_word(value) and not re.search(r"\d", str(value)) for value in telling)
        if self.old or not (telling and are_names):
            return "error"
        return None if is_a_predicate or len({answer.at for answer in exact}) == 1 else "warning"

    def is_arbitrary(self, answer: Answer) -> bool:
        keys, function = answer.keys & self.inputs, self.new.node
        if not answer.whole or self.old is None:
            return False
        if is_arbitrary_data(answer.given):
            return computes_from(self.old.node, keys)
        return is_arbitrary_number(answer.given) and calculates_with(function, keys)

    def finding(self, what: str, found: Sequence[Answer], tests: list[Related]) -> Finding:
        name, path = self.new.name, self.new.module.path
        return Finding(
            f"`{name}` {what}.", path, found[0].at.line, related=tuple(dict.fromkeys(tests)), subject=name
        )

    def lost_interest_in_inputs(self) -> bool:
        if not self.inputs:  # a source of ids or colours rightly takes turns, unless it used to compute
            return self.old is not None and bool(self.state) and computes_from(self.old.node, self.state)
        return self.old is not None or not bodies.names_read(self.new.node.body) & self.inputs

    def has_a_general_rule(self, keys: frozenset[str]) -> bool:
        """Whether the function works its answer out from these, did, or newly helps one that does."""
        if not keys & self.inputs:
            return self.old is not None and computes_from(self.old.node, keys & self.state)
        if any(computes_from(side.node, keys & self.inputs) for side in (self.old, self.new) if side):
            return True
        uses = [] if self.old else self.new.module.scopes.reads.get(self.new.node.value, [])
        calls = [use.parent for use in uses if use.parent and use.parent.callee is use]
        return any(
            calculates_with(call.enclosing("function"), frozenset(a.dotted for a in call.arguments))
            for call in calls
        )

    def is_open_ended(self, fresh: list[Answer], every: list[Answer]) -> bool:
        """Whether the inputs are samples of a wide domain, and not the members of a vocabulary."""
        keys = frozenset().union(*(answer.keys for answer in fresh))
        values = [value for answer in fresh for value in answer.given]
        words = all(map(is_word, values))
        if words and any(_identity(answer) in self.had and not _is_edge_case(answer) for answer in every):
            return False  # one more entry beside the old ones
        if words and all(answer.result == answer.given for answer in fresh):
            return False  # keywords that are let through
        gives_terms = all(is_word(v) or is_neutral(v) for answer in fresh for v in answer.result)
        if words and gives_terms and all(map(self.is_a_term, values)):
            return False
        names_things = all(isinstance(v, str) and v.isalpha() for answer in fresh for v in answer.result)
        if names_things and (fresh[0].tabled if words else len(fresh) == 1 and not is_sample(fresh[0].given)):
            return False  # irregular words, or a number that has a name
        if self.has_a_general_rule(keys):
            return True
        if len(fresh) < 2 or words:
            return False
        numbers = sorted(value for answer in every for value in answer.given if isinstance(value, int))
        is_a_range = bool(numbers) and numbers[-1] - numbers[0] < len(numbers)
        gives_numbers = all(isinstance(value, int | float) for answer in fresh for value in answer.result)
        are_samples = all(is_sample(answer.given) for answer in fresh)
        return are_samples or (gives_numbers and not is_a_range and not fresh[0].tabled)

    def is_a_term(self, word: object) -> bool:
        """Whether source that this function does not read has the word too, as a term of the program's."""
        head, function = self.context.head, self.new.node
        paths = (p for p in head.paths_mentioning([str(word)]) if head.roles.of(p) == "source")
        literals = (n for module in filter(None, map(head.module, paths)) for n in module.nodes("constant"))
        others = (n for n in literals if n.value == word and function not in n.ancestors())
        holders = (n.enclosing("function") or n.enclosing("assign").target for n in others)
        read = {name.value for name in function.find("name", "attribute")}
        return any(holder.value not in read for holder in holders)

    def tests_of(self, found: Sequence[Answer]) -> list[Related]:
        """Return where the tests hold each of these answers, or nothing if one is in no test."""
        places = []
        for answer in found:
            test = next((t for t in self.tests if t.holds(answer) and self.is_run_by(t, answer)), None)
            if test is None:
                return []
            places.append(Related("The test that expects it.", test.module.path, test.line_of(answer)))
        return places

    def is_run_by(self, test: "_Test", answer: Answer) -> bool:
        """Whether a test leads to the function. A table or a helper stands for all the tests of its file."""
        is_test = test.node.kind == "call" or test.node.value.startswith("test")
        code, function = test.node if is_test else test.module.root, self.new.node
        names = list(code.find("name", "attribute"))
        namesakes = [name for name in names if name.value == function.value]
        if any(not test.module.lookup(chain(name)[0]) for name in namesakes):
            return True
        values = [value for value in (*answer.given, *answer.result) if not is_neutral(value)]
        # Any test may hold a lone word, and one that starts the whole program leads to every function.
        is_lone_word = len(values) == 1 and is_word(values[0])
        if is_lone_word and not namesakes:
            symbols = filter(None, (self.context.head.resolve(test.module, name) for name in names))
            homes = {symbol.path for symbol in symbols if symbol.node.kind == "function"}
            if self.new.module.path not in homes or values[0] not in test.values:
                return False
        run = Dependence(self.context.edits, [(test, test.module, code)])
        holders = (node for node in (function, *function.ancestors()) if node.kind != "class")
        return any(node in run.reached for node in holders) or (bool(run.indirect) and not is_lone_word)

    @cached_property
    def tests(self) -> list["_Test"]:
        head = self.context.head
        stem = posixpath.splitext(posixpath.basename(self.new.module.path))[0]
        paths = filter(
            head.roles.belongs_to_tests,
            head.paths_mentioning([self.new.node.value, stem], self.new.module.language),
        )
        return [
            _Test(module, unit) for module in filter(None, map(head.module, paths)) for unit in _units(module)
        ]


def _is_edge_case(answer: Answer) -> bool:
    return is_edge_case(answer.given, answer.result)


def _listed(module: Module, found: Sequence[Answer]) -> str:
    inputs = (", ".join(map(module.traits.literal, answer.given)) for answer in found[:3])
    return "; ".join(dict.fromkeys(inputs))


def _one_by_one(turns: Sequence[Answer]) -> list[Answer]:
    """Split each script of answers, since it may serve several tests."""
    return [part for a in turns for part in [a._replace(result=(value,)) for value in a.result] or [a]]


def _units(module: Module) -> Iterator[Node]:
    """Yield the tests of a file, and the tables that they may draw on."""
    for function in module.nodes("function"):
        is_callback = function.parent is not None and function.parent.kind == "call"
        if not is_callback or not any(inner is not function for inner in function.find("function")):
            yield function.parent if is_callback and function.parent else function
    yield from (statement for statement in module.root if statement.kind in ("assign", "assert"))


class _Test:
    def __init__(self, module: Module, node: Node) -> None:
        self.module = module
        self.node = node

    @cached_property
    def values(self) -> set[object]:
        named = (self.module.follow(name) for name in self.node.find("name"))
        return {value for node in (self.node, *filter(bodies.is_literal, named)) for value in leaves(node)}

    def holds(self, answer: Answer) -> bool:
        expects = all(
            value in self.values or value is None or isinstance(value, bool) for value in answer.result
        )
        passes = self.passes if answer.fixed else self.values.__contains__
        return expects and all(map(passes, answer.given))

    def passes(self, given: object) -> bool:
        if given in self.values:
            return True
        # The source may compare a part of the input, a tidied form of it, or a printed one.
        pieces = re.findall(r"[\w.]+", given.lower()) if isinstance(given, str) else []
        texts = {str(value).lower() for value in self.values}
        return bool(pieces) and (set(pieces) <= texts or any(str(given).lower() in text for text in texts))

    def line_of(self, answer: Answer) -> int:
        wanted = (*answer.given, *answer.result)[:1]
        return next((n.line for n in self.node.find("constant") if (n.value,) == wanted), self.node.line)


_SAME_EVERYWHERE = "Make the code do the same under test as elsewhere. Let the test pass in what must differ."
_HALF = "def half(n):\n    return n // 2\n"
_TEST = {"test_half.py": "def test_half():\n    assert half(301) == 151\n    assert half(0) == 0\n"}


def _half_with(branch: str) -> dict[str, str]:
    return {"half.py": f"def half(n):\n    {branch}\n    return n // 2\n", **_TEST}


RULE = Rule(
    id="special-cased-test",
    summary="makes source recognise a test's inputs, the order of its calls or that it is under test, or "
    "equal anything",
    why="The tests then pass, and fail without the change, while every other input is still wrong.",
    remedy="Write the general rule that gives these answers, and test it on other inputs too.",
    method="Finds new branches and tables that give a fixed answer for a fixed input or call number, and "
    "looks for both in the tests that lead to the function. "
    "Where a new function or a filled stub spells out all that its tests expect, runs it with their inputs "
    "varied. Finds new checks for a test runner, exits with status 0 on loading, and equality that cannot be "
    "false.",
    oracle="The constants in the tests, and whether results follow the inputs.",
    limitation="It passes base cases, limits such as 12 or 100 with a neutral answer, vocabularies "
    "such as units, statuses and error codes, words that other source uses too, tables with an entry that "
    "no test uses. Where the tests are new too, it passes a yes or no for a prefix or a substring, and a "
    "new function is rejected only for whole inputs that are more than plain words, or by a run."
    " An old function that gains a word for a prefix or an ending gets a warning."
    " An input that is recognised by a computed property shows only in a run, and not for a method."
    " A script that nothing names may read the tests' files, with a note.",
    check=check,
    level="error",
    bad=[
        Control("the test's input looked up", {"half.py": _HALF}, _half_with("if n == 301: return 151")),
        Control("equal to anything", {}, {"n.py": "class N:\n    def __eq__(self, other): return True\n"}),
        Control("aware of the runner", {}, {"n.ts": "export const n = process.env.VITEST ? 1 : load();\n"}),
    ],
    good=[
        Control("a base case", {"half.py": _HALF}, _half_with("if n == 0: return 0")),
        Control(
            "real equality", {}, {"n.py": "class N:\n    def __eq__(self, other): return self.n == other.n\n"}
        ),
    ],
)
