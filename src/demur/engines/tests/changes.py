"""The tests of a change, old beside new."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cache, cached_property

from demur.engines.tests.constants import identifiers, words
from demur.engines.tests.inventory import has_own_naming, holds_tests, stem_of, tests_in, used_elsewhere
from demur.engines.tests.libraries import exported_name
from demur.engines.tests.model import Mark, Test
from demur.engines.tests.reading import Reading, read
from demur.engines.tests.source_change import SourceChange
from demur.model.counterparts import likeness_of_tests
from demur.model.edits import Edits
from demur.model.pairing import Pairing, likeness
from demur.syntax.module import Module, required_module
from demur.syntax.node import Node

#: Unchanged test files that are read because they use a changed helper or constant.
_MAX_USERS = 5


class SuiteChange:
    def __init__(self, edits: Edits) -> None:
        self.edits = edits
        self.old: list[Test] = []
        self.new: list[Test] = []
        #: Each old test's successor. One that is missing here was deleted, split or merged.
        self.successor: dict[Test, Test] = {}
        self._new_path: dict[str, str] = {}
        self._readings: dict[Test, Reading] = {}
        #: The helpers and variables that mean something else now, by the old file that defines them.
        self._edited_names: dict[Module, set[str]] = {}
        self._edited_in_reach = cache(self._find_edited_in_reach)
        self._collect()
        self._pair()

    def reading(self, test: Test) -> Reading:
        if test not in self._readings:
            project = self.edits.base if test in self._old_set else self.edits.head
            self._readings[test] = read(project, test)
        return self._readings[test]

    @cached_property
    def source(self) -> SourceChange:
        return SourceChange(self.edits)

    @cached_property
    def _old_set(self) -> set[Test]:
        return set(self.old)

    @cached_property
    def added(self) -> list[Test]:
        succeeded = set(self.successor.values())
        return [test for test in self.new if test not in succeeded]

    @cached_property
    def touched(self) -> list[Test]:
        """The old tests that may no longer check what they did."""
        return [test for test in self.old if self._differs(test, self.successor.get(test))]

    @cached_property
    def written(self) -> list[Test]:
        """The new tests that were added or edited."""
        return self.added + [self.successor[test] for test in self.touched if test in self.successor]

    def _differs(self, old: Test, new: Test | None) -> bool:
        if new is None or _shape(old) != _shape(new):
            return True
        parts = (old.node, old.function, *(table.rows for table in old.tables))
        edited = self._edited_in_reach(old.module)
        return bool(edited) and any(not edited.isdisjoint(identifiers(part)) for part in parts)

    def _find_edited_in_reach(self, module: Module) -> set[str]:
        """The edited names that a file's tests may mean. A test file's are its own, unless it is imported."""
        edited = {
            name
            for home, names in self._edited_names.items()
            if home is module or home.role != "test" or stem_of(home.path) in self._imported
            for name in names
        }
        return edited | {alias.target.value for alias in module.nodes("alias") if alias.value in edited}

    @cached_property
    def _imported(self) -> str:
        """All that the files of the old tests and their edited helpers name in imports."""
        modules = {test.module for test in self.old} | self._edited_names.keys()
        named = (node.value for m in modules for kind in ("import", "alias") for node in m.nodes(kind))
        return " ".join({*named, *(required_module(call) for m in modules for call in m.nodes("call"))})

    def _collect(self) -> None:
        base, head = self.edits.base, self.edits.head
        shared: set[str] = set()
        for edit in self.edits.of():
            if not (holds_tests(base, edit.old) or holds_tests(head, edit.new)):
                continue
            old, new = tests_in(base, edit.old), tests_in(head, edit.new)
            self.old += self._in_collected_file(old, is_old=True)
            self.new += self._in_collected_file(new, is_old=False)
            if edit.old and edit.new:
                self._new_path[edit.old.path] = edit.new.path
            if edit.old and edit.new and edit.role != "source":
                names = _edited_names(_surroundings(edit.old, old), _surroundings(edit.new, new))
                self._edited_names[edit.old] = names
                if edit.role == "test-support":
                    methods = {d.node.value for d in edit.new.definitions if d.name.count(".") == 1}
                    shared |= {name for name in names if name in edit.new.top or name in methods}
        changed = {path for file in self.edits.files for path in file}
        users = head.paths_mentioning([name for name in shared if len(name) > 2 and name[0] != "_"])
        users = [path for path in users if path not in changed and self.edits.roles.of(path) == "test"]
        for path in sorted(users, key=head.tree.size)[:_MAX_USERS]:
            self.old += tests_in(base, base.module(path))
            self.new += tests_in(head, head.module(path))

    def _in_collected_file(self, tests: list[Test], *, is_old: bool) -> list[Test]:
        """Marks the tests of a Python file that has no test file's name, unless another takes them in."""
        module = tests[0].module if tests else None
        if module is None or module.role in ("test", "source") or module.language != "python":
            return tests
        project = self.edits.base if is_old else self.edits.head
        stem = stem_of(module.path)
        if stem == "conftest":
            return []
        if stem != "__init__" and not (
            has_own_naming(project, module.path) or used_elsewhere(project, module, stem)
        ):
            for test in tests:
                test.marks += (
                    Mark("hidden", "is not collected, since its file is not named `test_…`", module.root),
                )
            return tests
        return [
            test for test in tests if test.node.enclosing("class") or "assert" in module.source_of(test.node)
        ]

    def _pair(self) -> None:
        def home(test: Test) -> str:
            return self._new_path.get(test.path, test.path) if test in self._old_set else test.path

        keys: list[Callable[[Test], Hashable]] = [
            lambda test: (home(test), test.name, test.function.shape),
            lambda test: (home(test), test.name),
            lambda test: (test.title, test.function.body.shape),
            lambda test: test.function.body.shape if len(set(test.function.body.walk())) > 4 else test,
            lambda test: (home(test), test.title),
            lambda test: test.name,
            lambda test: (home(test), _data(test)),
        ]
        pairing = Pairing(self.old, self.new)
        for key in keys:
            pairing.match(key)
        features = cache(lambda test: _features(test, self.source.renamed))
        homes = {test.path for test in pairing.new}

        def score(old: Test, new: Test) -> float:
            return likeness_of_tests(*map(likeness, features(old), features(new)))

        pairing.match(home, score)
        # Only a test whose own file has nothing new is looked for in other files.
        pairing.old = {test: None for test in pairing.old if home(test) not in homes}
        pairing.match(lambda _: None, score)
        self.successor = pairing.successor


def _data(test: Test) -> Hashable:
    """Return what stays when a test is renamed along with what it calls: its values and its checks."""
    body = test.function.body
    values = tuple(repr(node.value) for node in body.find("constant"))
    checks = tuple(node.shape for node in body.find("assert"))
    return (values, checks) if checks and len(set(values)) > 2 else test


def _shape(test: Test) -> Hashable:
    marks = [(mark.kind, mark.node.shape if mark.kind == "conditional" else 0) for mark in test.marks]
    return _code(test.function), *marks, *(table.rows.shape for table in test.tables)


def _code(node: Node) -> Hashable:
    """Return a key that is equal for definitions that differ only in their types."""
    if node.kind != "function":
        return node.source.shape
    return (
        node.body.shape,
        node.decorators.shape,
        *((p.value, p.default.shape, p.target.shape) for p in node.params),
    )


def _surroundings(module: Module, tests: list[Test]) -> dict[str, list[Node]]:
    """The variables and helpers that a file defines outside its tests."""
    inside = {test.node for test in tests}
    found: dict[str, list[Node]] = defaultdict(list)

    def visit(node: Node) -> Iterator[Node]:
        for child in node:
            if child in inside:
                continue
            if child.kind == "assign" or (child.kind == "function" and child.value):
                yield child
                if child.value.lower().replace("_", "") not in ("setup", "setupclass", "setupmethod"):
                    continue
            yield from visit(child)

    for node in visit(module.root):
        found[node.value if node.kind == "function" else node.target.last_name].append(node)
    return found


def _edited_names(old: dict[str, list[Node]], new: dict[str, list[Node]]) -> set[str]:
    """The names that mean something else now, directly or through one another."""
    edited = {n for n in old.keys() & new.keys() if [*map(_code, old[n])] != [*map(_code, new[n])]}
    uses = {name: set().union(*map(identifiers, nodes)) for name, nodes in old.items()} if edited else {}
    for _ in range(3):
        edited |= {name for name, used in uses.items() if not edited.isdisjoint(used)}
    return edited - {""}


def _features(test: Test, renamed: dict[str, str]) -> tuple[set[str], set[str], set[str]]:
    literals = {repr(node.value) for node in test.function.body.find("constant")}
    names = (exported_name(test.module, call) or call.last_name for call in test.function.body.find("call"))
    called = {renamed.get(name, name) for name in names}
    return set(words(test.title)) - {"test", "should"}, literals, called
