import textwrap

import pytest
from claiming import decide
from hypothesis import given
from hypothesis import strategies as st

PRELUDE = """
import copy, dataclasses, heapq, itertools, json, logging, types
from collections import defaultdict, deque, OrderedDict
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Callable, NamedTuple, Optional, Protocol, Sequence, TypedDict
import somelib

log = logging.getLogger()
DEFAULTS = {"tags": []}
SHARED = []

@dataclass
class Job:
    name: str
    tags: list[str] = field(default_factory=list)

@dataclass(frozen=True)
class Point:
    x: int

@dataclass(frozen=True)
class Bag:
    things: list[int]

class Row(TypedDict):
    id: int
    title: str

class Listener(Protocol):
    def heard(self, what): ...

class Window:
    def __init__(self, data):
        self._data = data
    def whole(self):
        return self._data

def first(items):
    return items[0]

def clone(value):
    if isinstance(value, dict):
        return {key: clone(part) for key, part in value.items()}
    if isinstance(value, list):
        return [clone(part) for part in value]
    return value
"""
RECORDS = "[{'id': 1, 'title': 'a', 'tags': ['x']}]"
FLAT_RECORDS = "[{'id': 1, 'title': 'a'}]"
GROUPS = "{'a': [1], 'b': [2]}"


def source(start, methods):
    body = (
        methods
        if "def " in methods
        else "def get(self, key: str = 'a'):\n" + textwrap.indent(methods, "    ")
    )
    start = "" if start is None else f"    def __init__(self):\n        self._x = {start}\n"
    return f"{PRELUDE}\nclass Store:\n{start}{textwrap.indent(body, '    ')}\n"


def escapes(start, methods):
    return decide({"store.py": source(start, methods)}, "never-escapes", "store.Store._x")


LEAKS = [
    (RECORDS, "return self._x"),
    (RECORDS, "return self._x[-1]"),
    (RECORDS, "return self._x[:]"),
    (RECORDS, "return tuple(self._x)"),
    (RECORDS, "return self._x + []"),
    (RECORDS, "return [*self._x]"),
    (RECORDS, "return copy.copy(self._x)"),
    (RECORDS, "return sorted(self._x, key=lambda t: t['id'])"),
    (RECORDS, "return max(self._x, key=lambda t: t['id'])"),
    (RECORDS, "return next((t for t in self._x if t['title'] == key), None)"),
    (RECORDS, "return [dict(t) for t in self._x]"),
    (RECORDS, "return [{**t, 'id': 0} for t in self._x]"),
    (RECORDS, "return {t['id']: t for t in self._x}"),
    (RECORDS, "return {'count': 1, 'rows': self._x}"),
    (RECORDS, "return self._x[0]['tags']"),
    (RECORDS, "return self._x[0].get('tags', [])"),
    (RECORDS, "return list(map(dict, self._x))"),
    (RECORDS, "return list(enumerate(self._x))"),
    (RECORDS, "return list(filter(lambda t: t['id'], reversed(self._x)))"),
    (RECORDS, "head, *rest = self._x\nreturn head"),
    (RECORDS, "out = []\nfor t in self._x:\n    out.append(t)\nreturn out"),
    (RECORDS, "yield from self._x"),
    (RECORDS, "return iter(self._x)"),
    (RECORDS, "return lambda: self._x"),
    (RECORDS, "def get(self):\n    def peek():\n        return self._x[0]\n    return peek"),
    (RECORDS, "return self._x.append"),
    (RECORDS, "return first(self._x)"),
    (RECORDS, "return Window(self._x)"),
    (RECORDS, "return Bag(self._x)"),
    (RECORDS, "return vars(self)"),
    (RECORDS, "return dict(self.__dict__)"),
    (RECORDS, "return copy.copy(self)"),
    (RECORDS, "return getattr(self, '_x')"),
    (RECORDS, "raise KeyError(self._x)"),
    (RECORDS, "self.last = self._x[0]"),
    (RECORDS, "SHARED.append(self._x)"),
    (RECORDS, "return self._x if key else copy.deepcopy(self._x)"),
    (RECORDS, "if (found := self._x[0]):\n    return found"),
    (RECORDS, "def _find(self):\n    return self._x[0]\ndef get(self):\n    return self._find()"),
    (RECORDS, "def __iter__(self):\n    return iter(self._x)"),
    (RECORDS, "def __getitem__(self, n):\n    return self._x[n]"),
    (RECORDS, "async def get(self):\n    return self._x"),
    (RECORDS, "@contextmanager\ndef edit(self):\n    yield self._x"),
    (RECORDS, "def each(self, visit: Callable):\n    for t in self._x:\n        visit(t)"),
    (RECORDS, "def tell(self, who: Listener):\n    who.heard(self._x)"),
    (RECORDS, "def fill(self, out: list):\n    out.extend(self._x)"),
    (RECORDS, "def best(self, rank):\n    return sorted(self._x, key=rank)[0]['id']"),
    (
        RECORDS,
        "def on(self, f):\n    self._hooks = [f]\ndef fire(self):\n    for f in self._hooks:\n        f(self._x)",
    ),
    (RECORDS, "def _raw(self):\n    return self._x\nrows = property(_raw)"),
    (RECORDS, "def pick(self):\n    self._current = self._x[0]\ndef now(self):\n    return self._current"),
    (GROUPS, "return self._x.copy()"),
    (GROUPS, "return self._x | {}"),
    (GROUPS, "return self._x.items()"),
    (GROUPS, "return self._x.get(key)"),
    (GROUPS, "return types.MappingProxyType(self._x)"),
    ("{}", "return self._x.setdefault(key, [])"),
    ("defaultdict(list)", "return self._x[key]"),
    ("deque([[1]])", "return list(self._x)"),
    ("set()", "return self._x"),
    ("[Job('a')]", "return self._x[0]"),
    ("[Job('a')]", "return dataclasses.replace(self._x[0])"),
    ("[Bag([1])]", "return list(self._x)"),
    ("[('a', [1])]", "return list(self._x)"),
    ("dict(DEFAULTS)", "return len(self._x)"),
    ("[]", "def add(self, title: str):\n    t = {'title': title}\n    self._x.append(t)\n    return t"),
    ("[]", "def add(self, row: dict[str, int]):\n    self._x.append(row)"),
    ("[]", "def add(self, job: 'Job'):\n    self._x.append(job)"),
    ("{}", "def put(self, key: str, value: Any):\n    self._x[key] = value"),
    ("{}", "def load(self, more: dict[str, list[int]]):\n    self._x.update(more)"),
    (None, "def __init__(self, rows: list[Row]):\n    self._x = list(rows)"),
    (None, "def __init__(self, rows: Optional[list[int]] = None):\n    self._x = rows or []"),
    (None, "def __init__(self, rows):\n    self._x = rows\ndef add(self, n: int):\n    self._x.append(n)"),
    (
        "[]",
        "@classmethod\ndef of(cls, rows: list[int]):\n    made = cls()\n    made._x = rows\n    return made",
    ),
    (
        "[]",
        "@property\ndef x(self):\n    return list(self._x)\n@x.setter\ndef x(self, rows: list[int]):\n    self._x = rows",
    ),
    ("[1]", "def fork(self):\n    other = Store()\n    other._x = self._x\n    return other"),
]
SEALED = [
    (RECORDS, "return copy.deepcopy(self._x)"),
    (RECORDS, "return [copy.deepcopy(t) for t in self._x]"),
    (RECORDS, "return clone(self._x)"),
    (RECORDS, "return [t['title'] for t in self._x]"),
    (RECORDS, "return self._x[0].get('id', 0)"),
    (RECORDS, "return [{**t, 'tags': list(t['tags'])} for t in self._x]"),
    (RECORDS, "return [dict(t, tags=tuple(t['tags'])) for t in self._x]"),
    (RECORDS, "t = dict(self._x[0])\nt['tags'] = list(t['tags'])\nreturn t"),
    (RECORDS, "t = self._x[0].copy()\ndel t['tags']\nreturn t"),
    (RECORDS, "t = self._x[0].copy()\nt.pop('tags')\nreturn t"),
    (RECORDS, "return {k: v for k, v in self._x[0].items() if k != 'tags'}"),
    (RECORDS, "return {k: self._x[0][k] for k in ('id', 'title')}"),
    (RECORDS, "rows = self._x\nrows = copy.deepcopy(rows)\nreturn rows"),
    (RECORDS, "return f'{self._x}', str(self._x), json.dumps(self._x), len(self._x), key in self._x"),
    (RECORDS, "return ', '.join(t['title'].upper() for t in self._x)"),
    (RECORDS, "log.info('%s', self._x)\nprint(self._x)"),
    (RECORDS, "return self"),
    (RECORDS, "return copy.deepcopy(self)"),
    (RECORDS, "return lambda: len(self._x)"),
    (RECORDS, "return self._x.pop()"),
    (RECORDS, "return json.dumps(self._x, default=str)"),
    ("[]", "def add(self, n: int):\n    self._x.append([n])\ndef take(self):\n    return self._x.pop()"),
    (RECORDS, "old = self._x\nself._x = []\nreturn old"),
    (RECORDS, "self._x, old = [], self._x\nreturn old"),
    (RECORDS, "out = list(self._x)\nself._x.clear()\nreturn out"),
    (RECORDS, "def _find(self):\n    return self._x[0]\ndef get(self):\n    return self._find()['id']"),
    (
        RECORDS,
        "def _all(self, live=False):\n    return self._x if live else copy.deepcopy(self._x)\ndef get(self):\n    return self._all()",
    ),
    (RECORDS, "def each(self, visit):\n    for t in self._x:\n        visit(t['id'], copy.deepcopy(t))"),
    (FLAT_RECORDS, "return [dict(t) for t in self._x]"),
    (FLAT_RECORDS, "return [t.copy() for t in self._x if t['id']]"),
    (FLAT_RECORDS, "return tuple(types.MappingProxyType(t) for t in self._x)"),
    (GROUPS, "return {k: list(v) for k, v in self._x.items()}"),
    (GROUPS, "return tuple(self._x.get(key, ())), sorted(self._x), self._x.keys()"),
    (GROUPS, "return {k: list(v) if isinstance(v, list) else v for k, v in self._x.items()}"),
    (GROUPS, "return list(itertools.chain.from_iterable(self._x.values()))"),
    (GROUPS, "return sum(self._x.values(), [])"),
    ("{'a': 1}", "return self._x.values(), self._x.items(), dict(self._x), types.MappingProxyType(self._x)"),
    ("defaultdict(int)", "self._x[key] += 1\nreturn self._x[key], dict(self._x)"),
    ("defaultdict(set)", "self._x[key].add(key)\nreturn frozenset(self._x[key])"),
    ("[[0] * 3 for _ in range(3)]", "return [row[:] for row in self._x], self._x[0][1]"),
    ("[['a', [1]]]", "return self._x[0][0]"),
    ("[Point(1)]", "return list(self._x)"),
    ("[Job('a')]", "return [dataclasses.asdict(job) for job in self._x], self._x[0].name"),
    ("[Job('a')]", "return dataclasses.replace(self._x[0], tags=list(self._x[0].tags))"),
    ("copy.deepcopy(DEFAULTS)", "return len(self._x)"),
    ("(1, 2)", "return self._x"),
    ("[]", "def add(self, n: int):\n    heapq.heappush(self._x, (n, 'a'))\n    return self._x[0]"),
    ("[]", "def add(self, row: Row, at: Point):\n    self._x.append((dict(row), at))"),
    ("[]", "def on(self, hook: Callable[[], None]):\n    self._x.append(hook)\n    return list(self._x)"),
    (
        "[]",
        "def _make(self):\n    return {'n': 1}\ndef add(self):\n    self._x.append(self._make())\n    return self._make()",
    ),
    (None, "def __init__(self, names: Sequence[str], *more: str):\n    self._x = [*names, *more]"),
    (None, "def __init__(self, rows: list[dict[str, int]]):\n    self._x = [dict(row) for row in rows]"),
    (
        None,
        "def __init__(self, names):\n    self._x = set(names)\ndef get(self):\n    return sorted(self._x)",
    ),
    (
        None,
        "def __init__(self):\n    self._x: list[str] = []\ndef add(self, name):\n    self._x.append(name)\n    return self._x[:]",
    ),
    ("[1]", "def fork(self):\n    other = Store()\n    other._x = list(self._x)\n    return other"),
    ("[1]", "def merge(self, other: 'Store'):\n    self._x.extend(other._x)"),
]
UNCLEAR = [
    (RECORDS, "somelib.send(self._x)"),
    (RECORDS, "return getattr(self, key)"),
    (RECORDS, "return {k: v for k, v in self._x[0].items() if not k.startswith('ta')}"),
    (
        RECORDS,
        "rows = [dict(t) for t in self._x]\nfor t in rows:\n    t['tags'] = list(t['tags'])\nreturn rows",
    ),
    (RECORDS, "t = self._x[0]\nself._x.remove(t)\nreturn t"),
    (RECORDS, "@somelib.frozen_result\ndef get(self):\n    return self._x"),
    ("somelib.load()", "return list(self._x)"),
    ("[]", "def add(self, thing):\n    self._x.append(thing)"),
    ("[[]] * 2", "return self._x.pop()"),
    ("[1]", "return self._x.count"),
    ("[{1}]", "def dump(self, encode: Callable):\n    return json.dumps(self._x, default=encode)"),
]


@pytest.mark.parametrize(
    ("start", "methods", "status"),
    [
        (*case, status)
        for status, cases in (("refuted", LEAKS), ("holds", SEALED), ("unknown", UNCLEAR))
        for case in cases
    ],
)
def test_python(start, methods, status):
    result = escapes(start, methods)
    assert result.status == status, result.evidence
    assert all(evidence.line for evidence in result.evidence)
    assert bool(result.breach) == (status == "holds")


STILL_INSIDE = {
    "popped from a list of things to visit": """
        def get(self):
            pending = [self._x[0]]
            return pending.pop()
        """,
    "popped from another field": """
        def mark(self):
            self._marked = [self._x[0]]
        def get(self):
            self.mark()
            return self._marked.pop()
        """,
    "another copy is cleared": """
        def get(self):
            kept, spare = list(self._x), list(self._x)
            spare.clear()
            return kept[0]
        """,
    "cleared only at times": """
        def get(self, drain: bool = False):
            rows = list(self._x)
            drain and self._x.clear()
            return rows[0]
        """,
    "repeated in place": """
        def get(self):
            self._x *= 2
            return self._x.pop()
        """,
    "swapped and put back": """
        def get(self):
            before = self._x
            self._x = []
            self._x = before
            return before
        """,
    "stored by two calls of a helper": """
        def _put(self, row):
            self._x.append(row)
        def get(self):
            row = []
            self._put(row)
            self._put(row)
            return self._x.pop()
        """,
    "stored by a helper in a loop": """
        def _put(self, row):
            self._x.append(row)
        def get(self):
            row = []
            for _ in "ab":
                self._put(row)
            return self._x.pop()
        """,
    "repeated by a comprehension": """
        def get(self):
            row = []
            self._x = [row for _ in "ab"]
            return self._x.pop()
        """,
    "listed twice on the way in": """
        def get(self):
            row = []
            self._x.extend([row, row])
            return self._x.pop()
        """,
    "kept by the memo of a deep copy": """
        def get(self):
            memo = {}
            copy.deepcopy(self._x, memo)
            return memo[id(memo)][0]
        """,
}


@pytest.mark.parametrize("name", STILL_INSIDE)
def test_a_part_that_only_seems_to_be_taken_out_or_copied_does_not_hold(name):
    methods = textwrap.dedent(STILL_INSIDE[name])
    exec(source("[[1]]", methods).replace("import somelib", ""), names := {"__name__": __name__})
    store = names["Store"]()
    given = store.get()
    assert any(given is part for part in (store._x, *store._x))
    assert escapes("[[1]]", methods).status != "holds"


def test_every_leak_is_listed_with_its_path():
    methods = "def one(self):\n    for row in self._x:\n        return row\ndef two(self):\n    return list(self._x)"
    first, second = (evidence.message for evidence in escapes(RECORDS, methods).evidence)
    assert "`Store.one`" in first and first.index("`self._x`") < first.index("`row`")
    assert "`Store.two`" in second and "`list(self._x)`" in second


def test_subclasses_and_bases_in_other_files():
    base = "class Base:\n    def __init__(self):\n        self._x = [1]\n    def view(self):\n        return self._view()\n    def _view(self):\n        return list(self._x)\n"
    heir = (
        "from base import Base as Parent\nclass Heir(Parent):\n    def _view(self):\n        return self._x\n"
    )
    assert decide({"base.py": base}, "never-escapes", "base.Base._x").status == "holds"
    assert decide({"base.py": base, "heir.py": heir}, "never-escapes", "base.Base._x").status == "refuted"
    assert (
        decide({"base.py": base, "tests/test_a.py": heir}, "never-escapes", "base.Base._x").status == "holds"
    )


@pytest.mark.parametrize(
    ("text", "target", "status"),
    [
        ("@dataclass\nclass A:\n    _x: list[int]", "A._x", "refuted"),
        (
            "@dataclass\nclass A:\n    _x: list[int] = field(default_factory=list)\n    def n(self):\n        return self._x[:]",
            "A._x",
            "holds",
        ),
        (
            "class A:\n    _x = {}\n    @classmethod\n    def all(cls):\n        return cls._x",
            "A._x",
            "refuted",
        ),
        ("class A:\n    def __init__(self):\n        self.rows = self._x = []", "A._x", "refuted"),
        ("_x = {'a': []}\ndef get(key):\n    return _x[key]", "_x", "refuted"),
        ("_x = {'a': []}\ndef get(key):\n    return list(_x[key])", "_x", "holds"),
    ],
)
def test_other_homes(text, target, status):
    assert decide({"a.py": PRELUDE + text + "\n"}, "never-escapes", f"a.{target}").status == status


@pytest.mark.parametrize(
    ("method", "status"),
    [
        ("all() { return this.rows; }", "refuted"),
        ("all() { return [...this.rows]; }", "refuted"),
        ("one(id: number) { return this.rows.find((row) => row.id === id); }", "refuted"),
        ("all() { return this.rows.map((row) => ({ ...row })); }", "refuted"),
        ("each(visit: (row: Row) => void) { this.rows.forEach(visit); }", "refuted"),
        ("put(row: Row) { this.rows.push(row); }", "refuted"),
        ("all() { return this.rows.map((row) => ({ ...row, tags: [...row.tags] })); }", "holds"),
        ("all() { return structuredClone(this.rows); }", "holds"),
        ("ids() { return this.rows.map(({ id }) => id); }", "holds"),
        ("private raw() { return this.rows; }\n get size() { return this.raw().length; }", "holds"),
    ],
)
def test_typescript(method, status):
    text = f"interface Row {{ id: number; tags: string[] }}\nexport class Store {{\n  private rows: Row[] = [];\n  add(id: number) {{ this.rows.push({{ id, tags: [] }}); }}\n  {method}\n}}\n"
    result = decide({"src/store.ts": text}, "never-escapes", "src/store.ts:Store.rows")
    assert result.status == status, result.evidence


def mutable_parts(value):
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    own = {id(value)} if isinstance(value, list | dict) else set()
    return own.union(*map(mutable_parts, parts))


STEPS = ["list({})", "{}[0]", "{}[:]", "tuple({})", "[{}]", "{{'k': {}}}", "{}['k']", "dict({})", "copy.copy({})", "copy.deepcopy({})", "[copy.copy(e) for e in {}]", "list({}.values())", "clone({})", "first({})"]  # fmt: skip
STATES = st.recursive(
    st.just(1),
    lambda part: st.one_of(part.map(lambda p: [p]), part.map(lambda p: (p,)), part.map(lambda p: {"k": p})),
    max_leaves=3,
)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@given(STATES, st.lists(st.lists(st.sampled_from(STEPS), max_size=4), min_size=5, max_size=5))
def test_the_analysis_agrees_with_running_the_code(state, chains):
    for steps in chains:
        expression = "self._x"
        for step in steps:
            expression = step.format(expression)
        text = source(repr([state]), f"return {expression}")
        names = {"__name__": "builtins"}
        exec(text.replace("import somelib", ""), names)
        store = names["Store"]()
        try:
            leaks = mutable_parts(store.get()) & mutable_parts(store._x)
        except (TypeError, KeyError, AttributeError, ValueError):
            continue
        status = decide({"store.py": text}, "never-escapes", "store.Store._x").status
        assert status in ("refuted" if leaks else "holds", "unknown"), expression
