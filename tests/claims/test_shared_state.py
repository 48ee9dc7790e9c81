"""Private state that gets out round the class's own methods: by a function, a cache or a descriptor."""

import re

import pytest
from claiming import decide, files_of

IMPORTS = "import copy, functools, operator, sys\nimport somelib\n"
CONSTRUCTOR = "    def __init__(self):\n        self._items = [[1]]\n"


def status(text):
    """Of `Crate._items`. The class and its constructor are added where the text has none."""
    files = files_of(text, "crate.py")
    source = files["crate.py"] if "class Crate" in files["crate.py"] else "class Crate:\n" + files["crate.py"]
    before, head, rest = re.split(r"(class Crate.*\n)", source)
    has_constructor = "def __init__" in f"\n{rest}".partition("\nclass ")[0]
    files["crate.py"] = IMPORTS + before + head + ("" if has_constructor else CONSTRUCTOR) + rest
    return decide(files, "never-escapes", "crate.Crate._items").status


LEAKS = {
    "a mangled name": """
        class Crate:
            def __init__(self):
                self._items = self.__rows = [[1]]
        def rows(crate):
            return crate._Crate__rows
        """,
    "a cached class": """
        @functools.cache
        class Start:
            def __init__(self):
                self.rows = [[1]]
        class Crate:
            def __init__(self):
                self._items = Start().rows
        """,
    "a singleton": """
        class Start:
            _one = None
            def __new__(cls):
                cls._one = cls._one or super().__new__(cls)
                return cls._one
            def __init__(self):
                self.rows = [[1]]
        class Crate:
            def __init__(self):
                self._items = Start().rows
        """,
    "a module's function": """
        def items_of(crate: Crate):
            return crate._items
        """,
    "a module's function with no annotation": """
        def first_of(crate):
            return crate._items[0]
        """,
    "a module's function that copies only the top": """
        def items_of(crate: Crate):
            return list(crate._items)
        """,
    "a private function behind a public one": """
        def _raw(crate):
            return crate._items
        def items_of(crate):
            return _raw(crate)
        """,
    "a function that calls a private method": """
        class Crate:
            def _raw(self):
                return self._items
        def items_of(crate: Crate):
            return crate._raw()
        """,
    "a function that calls a private method of anything": """
        class Crate:
            def _raw(self):
                return self._items
        def items_of(crate):
            return crate._raw()
        """,
    "a function that makes the object": """
        def fresh():
            crate = Crate()
            return crate, crate._items
        """,
    "a function that puts its argument in": """
        def filled(items: list[list[int]]):
            crate = Crate()
            crate._items = items
            return crate
        """,
    "a function that adds its argument": """
        def push(crate: Crate, row: list[int]):
            crate._items.append(row)
        """,
    "a function that adds to anything": """
        def push(crate, row: list[int]):
            crate._items.append(row)
        """,
    "a function over many": """
        def all_items(crates: list[Crate]):
            return [crate._items for crate in crates]
        """,
    "a function and a shared object": """
        _ONE = Crate()
        def items():
            return _ONE._items
        """,
    "a module's variable": """
        ONE = Crate()
        ITEMS = ONE._items
        """,
    "a module's lambda": """
        items_of = lambda crate: crate._items
        """,
    "an attribute getter": """
        items_of = operator.attrgetter("_items")
        """,
    "getattr in a function": """
        def items_of(crate):
            return getattr(crate, "_items")
        """,
    "vars in a function": """
        def state_of(crate: Crate):
            return vars(crate)
        """,
    "a computed name in a function": """
        def field(crate: Crate, name: str):
            return getattr(crate, "_" + name)
        """,
    "a closure": """
        def viewer(crate: Crate):
            def view():
                return crate._items
            return view
        """,
    "a friend class": """
        class Inspector:
            def __init__(self, crate: Crate):
                self._crate = crate
            def look(self):
                return self._crate._items
        """,
    "a friend class that owns one": """
        class Depot:
            def __init__(self):
                self._crate = Crate()
            def look(self):
                return self._crate._items
        """,
    "a static method": """
        class Crate:
            @staticmethod
            def peek(crate):
                return crate._items
        """,
    "a class method": """
        class Crate:
            @classmethod
            def peek(cls, crate: "Crate"):
                return crate._items
        """,
    "a class method that makes one": """
        class Crate:
            @classmethod
            def fresh(cls):
                crate = cls()
                return crate, crate._items
        """,
    "a class method that keeps its argument": """
        class Crate:
            @classmethod
            def of(cls, items: list[list[int]]):
                crate = cls()
                crate._items = items
                return crate
        """,
    "a class method and a registry": """
        class Crate:
            _all = []
            def __init__(self):
                self._items = [[1]]
                Crate._all.append(self)
            @classmethod
            def newest(cls):
                return cls._all[-1]._items
        """,
    "a function and a registry": """
        _ALL = []
        class Crate:
            def __init__(self):
                self._items = [[1]]
                _ALL.append(self)
        def newest():
            return _ALL[-1]._items
        """,
    "a function that is made a method": """
        def _peek(self):
            return self._items
        class Crate:
            peek = _peek
        """,
    "a function that is made a method afterwards": """
        def _peek(self):
            return self._items
        Crate.peek = _peek
        """,
    "a function that is made a property": """
        def _peek(self):
            return self._items
        class Crate:
            items = property(_peek)
        """,
    "a private method that is published afterwards": """
        class Crate:
            def _raw(self):
                return self._items
        raw = Crate._raw
        """,
    "an operator that is an alias": """
        class Crate:
            def _at(self, n):
                return self._items[n]
            __getitem__ = _at
        """,
    "a table of private methods": """
        class Crate:
            def _raw(self):
                return self._items
            _TABLE = {"raw": _raw}
            def run(self, name: str):
                return self._TABLE[name](self)
        """,
    "a table of bound methods": """
        class Crate:
            def _raw(self):
                return self._items
            def run(self, name: str):
                return {"raw": self._raw}[name]()
        """,
    "a method chosen by name": """
        class Crate:
            def _get_raw(self):
                return self._items
            def run(self, name: str):
                return getattr(self, "_get_" + name)()
        """,
    "a descriptor": """
        class Field:
            def __get__(self, obj, kind):
                return obj._items
        class Crate:
            items = Field()
        """,
    "a descriptor that learns its name": """
        class Field:
            def __set_name__(self, kind, name):
                self.name = "_" + name
            def __get__(self, obj, kind):
                return getattr(obj, self.name)
        class Crate:
            items = Field()
        """,
    "a property that a function makes": """
        def field(name):
            return property(lambda self: getattr(self, "_" + name))
        class Crate:
            items = field("items")
        """,
    "a class decorator": """
        def with_items(kind):
            kind.items = property(lambda self: self._items)
            return kind
        @with_items
        class Crate:
            pass
        """,
    "a method's decorator": """
        def with_state(method):
            def wrapper(self):
                return method(self), self._items
            return wrapper
        class Crate:
            @with_state
            def size(self):
                return len(self._items)
        """,
    "a fallback for attributes": """
        class Crate:
            def __getattr__(self, name):
                return getattr(self._items, name)
        """,
    "functools.cache": """
        @functools.cache
        def load(name: str) -> list[list[int]]:
            return [[1]]
        class Crate:
            def __init__(self):
                self._items = load("a")
        """,
    "lru_cache behind a shallow copy": """
        @functools.lru_cache(maxsize=None)
        def load(name: str):
            return [[1]]
        class Crate:
            def __init__(self):
                self._items = list(load("a"))
        """,
    "a cache under another name": """
        from functools import lru_cache as remember
        @remember(8)
        def load(name: str):
            return [[1]]
        class Crate:
            def __init__(self):
                self._items = load("a")
        """,
    "a cache that is applied by a call": """
        def _load(name: str):
            return [[1]]
        load = functools.cache(_load)
        class Crate:
            def __init__(self):
                self._items = load("a")
        """,
    "a cached static method": """
        class Crate:
            def __init__(self):
                self._items = self.load()
            @staticmethod
            @functools.cache
            def load():
                return [[1]]
        """,
    "a cached method": """
        class Crate:
            def __init__(self):
                self._items = self.load()
            @functools.cache
            def load(self):
                return [[1]]
        """,
    "a cached property": """
        class Crate:
            def __init__(self):
                self._items = self.start
            @functools.cached_property
            def start(self):
                return [[1]]
        """,
    "a library's cache": """
        @somelib.memoize
        def load():
            return [[1]]
        class Crate:
            def __init__(self):
                self._items = load()
        """,
    "a home-made cache in a module's dict": """
        _SEEN = {}
        def load(name: str):
            if name not in _SEEN:
                _SEEN[name] = [[1]]
            return _SEEN[name]
        class Crate:
            def __init__(self):
                self._items = load("a")
        """,
    "a home-made cache in a decorator": """
        def remembered(function):
            seen = {}
            def wrapper(name):
                if name not in seen:
                    seen[name] = function(name)
                return seen[name]
            return wrapper
        @remembered
        def load(name):
            return [[1]]
        class Crate:
            def __init__(self):
                self._items = load("a")
        """,
    "a home-made cache in a default": """
        def load(name, seen={}):
            return seen.setdefault(name, [[1]])
        class Crate:
            def __init__(self):
                self._items = load("a")
        """,
    "a mutable default": """
        def load(items=[]):
            return items
        class Crate:
            def __init__(self):
                self._items = load()
        """,
    "a home-made cache on the function": """
        def load():
            if not hasattr(load, "items"):
                load.items = [[1]]
            return load.items
        class Crate:
            def __init__(self):
                self._items = load()
        """,
    "a home-made cache in a global": """
        _items_once = None
        def load():
            global _items_once
            if _items_once is None:
                _items_once = [[1]]
            return _items_once
        class Crate:
            def __init__(self):
                self._items = load()
        """,
    "a home-made cache in a closure": """
        def _loader():
            items = [[1]]
            def load():
                return items
            return load
        load = _loader()
        class Crate:
            def __init__(self):
                self._items = load()
        """,
    "a home-made cache in a class": """
        class Loader:
            _seen = {}
            @classmethod
            def load(cls, name: str):
                return cls._seen.setdefault(name, [[1]])
        class Crate:
            def __init__(self):
                self._items = Loader.load("a")
        """,
    "a cache in the class itself": """
        class Crate:
            _seen = {}
            def __init__(self):
                self._items = self.load("a")
            @classmethod
            def load(cls, name: str):
                return cls._seen.setdefault(name, [[1]])
        """,
    "a public variable of the class": """
        class Crate:
            START = [[1]]
            def __init__(self):
                self._items = self.START
        """,
    "a public variable of another class": """
        class Defaults:
            ITEMS = [[1]]
        class Crate:
            def __init__(self):
                self._items = Defaults.ITEMS
        """,
    "a library's function": """
        class Crate:
            def __init__(self):
                self._items = somelib.settings()
        """,
    "a library's variable": """
        class Crate:
            def __init__(self):
                self._items = sys.path
        """,
    "a method of the caller's object": """
        class Source:
            def __init__(self):
                self._rows = [[1]]
            def rows(self):
                return self._rows
        class Crate:
            def __init__(self, source: Source):
                self._items = source.rows()
        """,
    "a reflected operator": """
        class Grab:
            def __radd__(self, items):
                return items
        class Crate:
            def get(self):
                return self._items + Grab()
        """,
    "another operator": """
        class Sink:
            def __lshift__(self, items):
                self.last = items
        class Crate:
            def send(self, sink: Sink):
                sink << self._items
        """,
    "an operator on the object itself": """
        class Crate:
            def __neg__(self):
                return self._items
        """,
    "another file": """
        # other.py
        def items_of(crate):
            return crate._items
        """,
    "another file, through the module's alias": """
        # other.py
        import crate as boxes
        def items_of(box: boxes.Crate):
            return box._items
        """,
    "a part from a cache on the function": """
        def load():
            if not hasattr(load, "row"):
                load.row = [1]
            return load.row
        class Crate:
            def __init__(self):
                self._items = [load()]
        """,
    "a part from a cache in a global": """
        _row = None
        def load():
            global _row
            if _row is None:
                _row = [1]
            return _row
        class Crate:
            def __init__(self):
                self._items = [load()]
        """,
    "a part from a cache on a class": """
        class Loader:
            _row = None
            @classmethod
            def load(cls):
                if cls._row is None:
                    cls._row = [1]
                return cls._row
        class Crate:
            def __init__(self):
                self._items = [Loader.load()]
        """,
    "a part from a cache in a nonlocal": """
        def _loader():
            row = None
            def load():
                nonlocal row
                if row is None:
                    row = [1]
                return row
            return load
        load = _loader()
        class Crate:
            def __init__(self):
                self._items = [load()]
        """,
    "a part from a cache that is applied by a call": """
        def _load():
            return [1]
        load = functools.lru_cache(maxsize=1)(_load)
        class Crate:
            def __init__(self):
                self._items = [load()]
        """,
    "a part from a cache that is an object": """
        class Memo:
            def __init__(self):
                self._row = None
            def get(self):
                if self._row is None:
                    self._row = [1]
                return self._row
        MEMO = Memo()
        class Crate:
            def __init__(self):
                self._items = [MEMO.get()]
        """,
    "a part from a cache that rebinds the function": """
        def load():
            return [1]
        load = functools.cache(load)
        class Crate:
            def __init__(self):
                self._items = [load()]
        """,
    "a cache that is a dataclass's factory": """
        import dataclasses
        @functools.cache
        def load():
            return [[1]]
        @dataclasses.dataclass
        class Crate:
            _items: list = dataclasses.field(default_factory=load)
            # def __init__ is generated
        """,
    "a cached class method of another class": """
        class Themes:
            @classmethod
            @functools.lru_cache
            def load(cls):
                return [[1]]
        class Crate:
            def __init__(self):
                self._items = Themes.load()
        """,
    "a private cache that a public function shares": """
        @functools.cache
        def _load():
            return [[1]]
        def defaults():
            return _load()
        class Crate:
            def __init__(self):
                self._items = _load()
        """,
    "a private cached method that a public one shares": """
        class Crate:
            def __init__(self):
                self._items = self._load()
            @functools.cache
            def _load(self):
                return [[1]]
            def defaults(self):
                return self._load()
        """,
    "a private cached property that a public one shares": """
        class Crate:
            def __init__(self):
                self._items = self._start
            @functools.cached_property
            def _start(self):
                return [[1]]
            def defaults(self):
                return self._start
        """,
    "an alias in another field": """
        class Crate:
            def __init__(self):
                self._items = [[1]]
                self._top = self._items[0]
        def top_of(crate):
            return crate._top
        """,
    "a pattern": """
        def items_of(crate):
            match crate:
                case Crate(_items=items):
                    return items
        """,
    "a generator function": """
        def rows(crate):
            yield from crate._items
        """,
    "a function that calls back": """
        def visit(crate: Crate, visitor):
            visitor(crate._items)
        """,
    "a function that stores in a global": """
        LAST = None
        def note(crate):
            global LAST
            LAST = crate._items
        """,
    "a deep chain of private functions": """
        def _d(c): return c._items
        def _c(c): return _d(c)
        def _b(c): return _c(c)
        def _a(c): return _b(c)
        def items_of(c): return _a(c)
        """,
    "a function that shares between two": """
        def clone(crate: Crate):
            other = Crate()
            other._items = crate._items
            return other
        """,
    "a function that reads __dict__": """
        def items_of(crate):
            return crate.__dict__["_items"]
        """,
    "a nested class": """
        class Crate:
            class Door:
                def open(self, crate):
                    return crate._items
        """,
    "a private property": """
        class Crate:
            @property
            def _raw(self):
                return self._items
        def items_of(crate):
            return crate._raw
        """,
    "a bound private method that a function returns": """
        class Crate:
            def _raw(self):
                return self._items
        def getter(crate):
            return crate._raw
        """,
    "an alias of a private method that a function calls": """
        class Crate:
            def _raw(self):
                return self._items
            _get = _raw
        def items_of(crate):
            return crate._get()
        """,
    "a partial method": """
        class Crate:
            def _at(self, n):
                return self._items[n]
            first = functools.partialmethod(_at, 0)
        """,
    "a class that is made inside a function": """
        def make():
            class Door:
                def open(self, crate):
                    return crate._items
            return Door()
        """,
    "a function under a condition": """
        if sys.platform:
            def items_of(crate):
                return crate._items
        """,
    "a method under a condition": """
        class Crate:
            if sys.platform:
                def items(self):
                    return self._items
        """,
    "a lambda in the class": """
        class Crate:
            items = property(lambda self: self._items)
        """,
    "a method whose receiver has another name": """
        class Crate:
            def items(me):
                return me._items
        """,
    "a subclass's static method": """
        class Big(Crate):
            @staticmethod
            def peek(crate: Crate):
                return crate._items
        """,
    "a registered implementation": """
        @functools.singledispatch
        def contents(thing):
            return None
        @contents.register
        def _(crate: Crate):
            return crate._items
        """,
    "a registered method": """
        class Crate:
            @functools.singledispatchmethod
            def get(self, key):
                return None
            @get.register
            def _(self, key: int):
                return self._items[key]
        """,
    "the state for pickle, through a function": """
        class Crate:
            def __getstate__(self):
                return self._items
        def state_of(crate: Crate):
            return crate.__getstate__()
        """,
    "a context manager class": """
        class Editing:
            def __init__(self, crate):
                self.crate = crate
            def __enter__(self):
                return self.crate._items
            def __exit__(self, *error):
                pass
        """,
}
SEALED = {
    "a function that only looks": """
        def size_of(crate: Crate) -> int:
            return len(crate._items)
        """,
    "a function that copies": """
        def items_of(crate):
            return [list(row) for row in crate._items]
        """,
    "a function that fills in numbers": """
        def filled(n: int):
            crate = Crate()
            crate._items.append([n])
            return crate
        """,
    "a function about a namesake": """
        class Shelf:
            def __init__(self):
                self._items = []
            def items(self):
                return self._items
        def items_of(shelf: Shelf):
            return shelf._items
        """,
    "a private helper that a method uses": """
        def _total(crate):
            return sum(map(sum, _rows(crate)))
        def _rows(crate):
            return crate._items
        class Crate:
            def total(self):
                return _total(self)
        """,
    "a friend class that only looks": """
        class Inspector:
            def __init__(self, crate: Crate):
                self._crate = crate
            def size(self):
                return len(self._crate._items)
        """,
    "a loader with no cache": """
        def load():
            return [[1]]
        class Crate:
            def __init__(self):
                self._items = load()
        """,
    "a copy of what is cached": """
        @functools.cache
        def load():
            return [[1]]
        class Crate:
            def __init__(self):
                self._items = copy.deepcopy(load())
        """,
    "a cache of what cannot change": """
        @functools.cache
        def load():
            return (1, 2)
        class Crate:
            def __init__(self):
                self._items = [load()]
        """,
    "a cached method that gives a number": """
        class Crate:
            @functools.cache
            def size(self):
                return len(self._items)
        """,
    "a class method that makes one and fills it": """
        class Crate:
            @classmethod
            def of(cls, n: int):
                crate = cls()
                crate._items.append([n])
                return crate
        """,
    "a function that copies into another": """
        def clone(crate: Crate):
            other = Crate()
            other._items = copy.deepcopy(crate._items)
            return other
        """,
    "a method that copies into another": """
        class Crate:
            def clone(self):
                other = Crate()
                other._items = [list(row) for row in self._items]
                return other
            def __eq__(self, other):
                return self._items == other._items
        """,
    "a function about a shared object that only looks": """
        _ONE = Crate()
        def size():
            return len(_ONE._items)
        """,
    "a private function that nobody calls": """
        def _rows(crate):
            return crate._items
        """,
}
MODULE_LEAKS = {
    "a variable that a function assigns anew": """
        _ROWS = []
        def reset():
            global _ROWS
            _ROWS = []
        def rows():
            return _ROWS
        """,
    "a public alias": """
        _ROWS = []
        ROWS = _ROWS
        """,
    "globals": """
        _ROWS = []
        def find(name):
            return globals()[name]
        """,
    "the module's alias": """
        _ROWS = []
        # other.py
        import crate as boxes
        def rows():
            return boxes._ROWS
        """,
}


@pytest.mark.parametrize("text", LEAKS.values(), ids=LEAKS)
def test_a_leak_never_holds(text):
    assert status(text) in ("refuted", "unknown")


@pytest.mark.parametrize("text", SEALED.values(), ids=SEALED)
def test_code_that_only_looks_or_copies_leaves_the_claim_standing(text):
    assert status(text) == "holds"


@pytest.mark.parametrize("name", ["a module's function", "a friend class", "a descriptor"])
def test_a_plain_leak_is_refuted(name):
    assert status(LEAKS[name]) == "refuted"


def test_what_may_be_a_namesake_refutes_nothing():
    text = """
        class Shelf:
            def __init__(self):
                self._items = []
        def items_of(thing):
            return thing._items
        """
    assert status(text) == "unknown"


@pytest.mark.parametrize("text", MODULE_LEAKS.values(), ids=MODULE_LEAKS)
def test_a_leak_of_a_modules_variable_never_holds(text):
    assert decide(files_of(text, "crate.py"), "never-escapes", "crate._ROWS").status in ("refuted", "unknown")
