import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur.change.model import Change
from demur.change.tree import tree_of
from demur.engines.references.broken_references import broken_references
from demur.model.edits import Edits

RULE = "broken-reference"
F, G = "def f():\n    return 1\n", "def g():\n    return 1\n"
CART = (
    "class Cart:\n    def __init__(self):\n        self.items = []\n    def total(self):\n        return 1\n"
)
CART_RENAMED = CART.replace("total", "amount")
TS_F, TS_G = "export function f() { return 1 }\n", "export function g() { return 1 }\n"
TS_CART = "export class Cart {\n  items = []\n  total() { return 1 }\n}\n"


def renamed(user, **others):
    """`p.a.f` becomes `g`, and `user` stays as it is."""
    files = {f"p/{name}.py": text for name, text in others.items()}
    return {"p/__init__.py": "", "p/a.py": F, "p/b.py": user} | files, {"p/a.py": G}


def method_renamed(user):
    return {"p/__init__.py": "", "p/a.py": CART, "p/b.py": "from p.a import Cart\n" + user}, {
        "p/a.py": CART_RENAMED
    }


def edited(old, new, path="a.py", others=None):
    return {path: old} | (others or {}), {path: new}


def added(text, others=None, path="p/b.py"):
    return {"p/__init__.py": "", "p/a.py": F} | (others or {}), {path: text}


def ts_renamed(user, others=None):
    return {"src/a.ts": TS_F, "src/b.ts": user} | (others or {}), {"src/a.ts": TS_G}


def ts_method_renamed(user):
    return {"a.ts": TS_CART, "b.ts": 'import { Cart } from "./a"\n' + user}, {
        "a.ts": TS_CART.replace("total", "sum")
    }


def ts_added(text, others=None):
    return {"src/a.ts": TS_F} | (others or {}), {"src/b.ts": "export {}\n" + text}


GETATTR = "def __getattr__(name):\n    if name == 'f':\n        return 1\n    raise AttributeError(name)\n"
PATHS = {"tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}'}
OLD_PYTHON, NEW_PYTHON = (
    {"pyproject.toml": f"[project]\nrequires-python = '>={v}'\n"} for v in ("3.9", "3.15")
)
MARKER = "from unittest.mock import sentinel\nx = sentinel\n", "x = sentinel\n"
FIRES = {
    "a builtin of a Python that the project does not need": added("x = frozendict(a=1)\n", OLD_PYTHON),
    "a lost import that is named like a new builtin": edited(*MARKER),
    "lazy import": renamed("lazy from p.a import f\n"),
    "name in an unpacking comprehension": added("x = [*missing for a in ()]\n"),
    "from-import": renamed("from p.a import f\n"),
    "relative import with an alias": renamed("from .a import f as h\n"),
    "import in a function": renamed("def h():\n    from p.a import f\n"),
    "module attribute": renamed("import p.a\np.a.f()\n"),
    "aliased module": renamed("from p import a as m\nx = m.f\n"),
    "star import": renamed("from p.a import *\nf()\n"),
    "star chain": renamed("from p import f\n", __init__="from .a import *\n"),
    "re-export": renamed("", __init__="from .a import f\n"),
    "patch string": renamed("from unittest import mock\n@mock.patch('p.a.f')\ndef test(m): ...\n"),
    "patch.object": renamed("from unittest.mock import patch\nfrom p import a\npatch.object(a, 'f')\n"),
    "monkeypatch": renamed("def test(monkeypatch):\n    monkeypatch.setattr('p.a.f', 1)\n"),
    "only for type checking": renamed("import typing\nif typing.TYPE_CHECKING:\n    from p.a import f\n"),
    "entry point": ({"p/__init__.py": "", "p/a.py": F, "pyproject.toml": '[project.scripts]\nx = "p.a:f"\n'}, {"p/a.py": G}),
    "deleted module": (renamed("import p.a\n")[0], {"p/a.py": None}),
    "deleted submodule": (renamed("from p import a\n")[0], {"p/a.py": None}),
    "deleted submodule in its package": (renamed("", __init__="from . import a\n")[0], {"p/a.py": None}),
    "moved module": (renamed("from .a import f\n")[0], {"p/a.py": None, "p/c.py": F}),
    "deleted top-level module": ({"a.py": F, "b.py": "import a\n"}, {"a.py": None}),
    "deleted module of a namespace": ({"p/a.py": F, "p/b.py": "from p.a import f\n"}, {"p/a.py": None}),
    "module became a package": (renamed("from p.a import f\n")[0], {"p/a.py": None, "p/a/__init__.py": "x = 1\n"}),
    "left out of __all__": ({"a.py": "__all__ = ['f']\n" + F, "b.py": "from a import *\nf()\n"}, {"a.py": "__all__ = []\n" + F}),
    "still in __all__": edited("__all__ = ['f']\n" + F, "__all__ = ['f']\n"),
    "same file": edited(F + "x = f()\n", G + "x = f()\n"),
    "removed import": edited("import os\ndef f():\n    return os.sep\n", "def f():\n    return os.sep\n"),
    "removed import in a quoted type": edited("from x import Y\ndef f(y: 'Y'): ...\n", "def f(y: 'Y'): ...\n"),
    "renamed parameter": edited("def f(a):\n    return a\n", "def f(b):\n    return a\n"),
    "local unbound in a handler": edited(
        "def f(a):\n    try:\n        a = int(a)\n    except ValueError:\n        print(a)\n",
        "def f(b):\n    try:\n        a = int(b)\n    except ValueError:\n        print(a)\n",
    ),
    "counter never started": edited("def f(xs):\n    n = 0\n    for x in xs:\n        n += x\n", "def f(xs):\n    for x in xs:\n        n += x\n"),
    "method on self": edited(CART + "    def h(self):\n        self.total()\n", CART_RENAMED + "    def h(self):\n        self.total()\n"),
    "method on a new object": method_renamed("Cart().total()\n"),
    "method on a variable": method_renamed("def h():\n    c = Cart()\n    c.total()\n"),
    "method on a parameter": method_renamed("def h(c: 'Cart'):\n    c.total()\n"),
    "method on an optional": method_renamed("def h(c: Cart | None):\n    c.total()\n"),
    "method on a result": method_renamed("def make() -> Cart: ...\nmake().total()\n"),
    "method on a field": method_renamed("class S:\n    def __init__(self, c: Cart):\n        self.c = c\n    def h(self):\n        self.c.total()\n"),
    "method in a subclass": method_renamed("class S(Cart):\n    def h(self):\n        self.total()\n"),
    "method through super": method_renamed("class S(Cart):\n    def total(self):\n        super().total()\n"),
    "method of a library's subclass": edited("import lib\nclass A(lib.B):\n    def f(self): ...\nA().f()\n", "import lib\nclass A(lib.B):\n    def g(self): ...\nA().f()\n"),
    "method that a test replaces": method_renamed("def h(fake):\n    fake.total = 1\n    Cart().total()\n"),
    "__getattr__ for another name": (renamed("from p.a import f\n")[0], {"p/a.py": GETATTR.replace("'f'", "'h'")}),
    "attribute": (method_renamed("Cart().items\n")[0], {"p/a.py": CART.replace("items", "rows")}),
    "dropped base class": edited(CART + "class S(Cart): ...\n", CART + "class S: ...\n", others={"b.py": "from a import S\nS().total()\n"}),
    "enum member": edited("import enum\nclass C(enum.Enum):\n    A = 1\n    B = 2\n", "import enum\nclass C(enum.Enum):\n    A = 1\n", others={"b.py": "from a import C\nC.B\n"}),
    "new import of no name": added("from p.a import nothing\n"),
    "new import of no module": added("from p.nothing import f\n"),
    "new relative import of no module": added("from .nothing import f\n"),
    "new attribute of a module": added("from p import a\na.nothing()\n"),
    "new name": added("def h():\n    return json.dumps(1)\n"),
    "new method call": added("class A:\n    def h(self):\n        self._nothing()\n"),
    "ts import": ts_renamed('import { f } from "./a.js"\n'),
    "ts namespace": ts_renamed('import * as a from "./a"\na.f()\n'),
    "ts re-export": ts_renamed('export { f as h } from "./a"\n'),
    "ts barrel": ts_renamed('import { f } from "."\n', {"src/index.ts": 'export * from "./a"\n'}),
    "ts path alias": ts_renamed('import { f } from "@/a"\n', PATHS),
    "ts dynamic import": ts_renamed('export async function h() { const { f } = await import("./a") }\n'),
    "ts spy": ts_renamed('import * as a from "./a"\nvi.spyOn(a, "f")\n'),
    "ts no longer exported": (ts_renamed('import { f } from "./a"\n')[0], {"src/a.ts": "function f() {}\n"}),
    "ts default": ({"a.ts": "export default function f() {}\n", "b.ts": 'import f from "./a"\n'}, {"a.ts": TS_F}),
    "ts type": ({"a.ts": "export interface A {}\n", "b.ts": 'import type { A } from "./a"\n'}, {"a.ts": "export interface B {}\n"}),
    "ts deleted file": (ts_renamed('import "./a"\n')[0], {"src/a.ts": None}),
    "ts deleted index": ({"d/index.ts": TS_F, "d/e/b.ts": 'import { f } from ".."\n'}, {"d/index.ts": None}),
    "ts moved importer": (ts_renamed('import { f } from "./a"\n')[0], {"src/b.ts": None, "src/c/b.ts": 'import { f } from "./a"\n'}),
    "ts same file": edited(TS_F + "f()\n", TS_G + "f()\n", "a.ts"),
    "ts removed import": edited('import { A } from "x"\nexport let a: A\n', "export let a: A\n", "a.ts"),
    "ts removed variable": edited("let n = 0\nexport const f = () => { n += 1 }\n", "export const f = () => { n += 1 }\n", "a.ts"),
    "ts component": edited('import { Row } from "x"\nexport const a = <Row />\n', "export const a = <Row />\n", "a.tsx"),
    "ts this": edited("export class A { f() {} h() { this.f() } }\n", "export class A { h() { this.f() } }\n", "a.ts"),
    "ts method": ts_method_renamed("const c = new Cart()\nc.total()\n"),
    "ts injected field": ts_method_renamed("class S { constructor(private c: Cart) {} h() { this.c.total() } }\n"),
    "ts enum member": edited("export enum C { A, B = 2 }\n", "export enum C { A }\n", "a.ts", {"b.ts": 'import { C } from "./a"\nC.B\n'}),
    "ts key of a constant": edited("export const c = { a: 1, b: 2 } as const\n", "export const c = { a: 1 } as const\n", "a.ts", {"b.ts": 'import { c } from "./a"\nc.b\n'}),
    "ts new import of no name": ts_added('import { nothing } from "./a"\n'),
    "ts new import of no file": ts_added('import { f } from "./nothing"\n'),
    "ts new name": ts_added("formatDate(1)\n"),
    "ts forgotten import": ts_added("new Cart()\n", {"src/c.ts": TS_CART}),
    "commonjs": edited("module.exports = { f, g }\nfunction f() {}\nfunction g() {}\n", "module.exports = { g }\nfunction g() {}\n", "a.js", {"b.js": 'const { f } = require("./a")\n'}),
}  # fmt: skip
SILENT = {
    "an assertion after an expected error": added(
        "import pytest\nwith pytest.raises(ValueError):\n    n = int('x')\n    assert n == unset\n"
    ),
    "a workspace package that an alias no longer finds": (
        {"tsconfig.json": '{"compilerOptions": {"paths": {"@w/core": ["./core/a.ts"]}}}', "core/a.ts": TS_F},
        {
            "app/package.json": '{"dependencies": {"@w/core": "*"}}',
            "app/tsconfig.json": '{"compilerOptions": {"baseUrl": "."}}',
            "app/b.ts": 'import { f } from "@w/core";',
        },
    ),
    "new builtins and modules": added("import profiling.sampling, math.integer\nx = frozendict(), ImportCycleError\n"),
    "an import gives way to a new builtin": edited(*MARKER, others=NEW_PYTHON),
    "a module in the place of a standard one": ({"statistics.py": F}, {"a.py": "from statistics import f\n"}),
    "unused": renamed(""),
    "namesake": renamed("from p.c import f\nf()\n", c=F),
    "local namesake": renamed("from p import a\ndef h(a):\n    return a.f()\n"),
    "in a comment and a string": renamed("# p.a.f\nx = 'p.a.f'\n"),
    "guarded import": renamed("try:\n    from p.a import f\nexcept ImportError:\n    f = None\n"),
    "probed": renamed("from p import a\nif hasattr(a, 'f'):\n    a.f()\n"),
    "expected to be gone": renamed("import pytest\nfrom p import a\nwith pytest.raises(AttributeError):\n    a.f\n"),
    "patch that creates": renamed("from unittest.mock import patch\npatch('p.a.f', create=True)\n"),
    "alias kept": (renamed("from p.a import f\n")[0], {"p/a.py": G + "f = g\n"}),
    "re-exported by a star": (renamed("from p.a import f\n")[0], {"p/a.py": "from .c import *\n", "p/c.py": F}),
    "taken from a library": (renamed("from p.a import f\n")[0], {"p/a.py": "from lib import *\n"}),
    "module __getattr__": (renamed("from p.a import f\n")[0], {"p/a.py": "def __getattr__(name): ...\n"}),
    "__getattr__ for this name": (renamed("from p.a import f\n")[0], {"p/a.py": GETATTR}),
    "globals": (renamed("from p.a import f\n")[0], {"p/a.py": "globals().update(f=1)\n"}),
    "module became a package": (renamed("from p.a import f\n")[0], {"p/a.py": None, "p/a/__init__.py": F}),
    "copy replaced by the library": ({"six.py": F, "b.py": "import six\n"}, {"six.py": None, "requirements.txt": "six>=1\n"}),
    "now a builtin": edited("from io import open\nopen('a')\n", "open('a')\n"),
    "broken before": edited("import p.no\nx = y\n", "z = 1\nimport p.no\nx = y + 1\n", others={"p/__init__.py": ""}),
    "broken before it moved": ({"a.py": F + "def h():\n    return y\n"}, {"a.py": F, "b.py": "def h():\n    return y\n"}),
    "method moved to a base": (method_renamed("Cart().total()\n")[0], {"p/a.py": CART.replace("Cart", "B") + "class Cart(B): ...\n"}),
    "method of another class": method_renamed("class O:\n    def total(self): ...\nO().total()\ndef h(x):\n    x.total()\n"),
    "override of a library's method": edited("import lib\nclass A(lib.B):\n    def f(self): ...\nA().f()\n", "import lib\nclass A(lib.B): ...\nA().f()\n"),
    "override of a builtin's method": edited("class A(dict):\n    def get(self): ...\nA().get()\n", "class A(dict): ...\nA().get()\n"),
    "left to subclasses": edited("class A:\n    def f(self): ...\n    def h(self): self.f()\n", "class A:\n    def h(self): self.f()\n", others={"b.py": "from a import A\nclass B(A):\n    def f(self): ...\n"}),
    "class __getattr__": (method_renamed("Cart().total()\n")[0], {"p/a.py": CART.replace("total(self", "__getattr__(self, n")}),
    "attribute became a property": (method_renamed("Cart().items\n")[0], {"p/a.py": "class Cart:\n    @property\n    def items(self): ...\n"}),
    "mixin": added("class M:\n    def h(self):\n        return self.x\nclass A(M):\n    def __init__(self):\n        self.y, self.x = 1, 2\n"),
    "set from outside": added("class A: ...\na = A()\na.x = 1\nprint(a.x)\n"),
    "library": added("import numpy.linalg\nfrom requests import nothing\n"),
    "library named like the file": added("import redis\nredis.Redis()\n", path="tools/redis.py"),
    "generated version": added("from ._version import v\nfrom p import _version\n"),
    "ignored module": added("from p.local import x\n", {".gitignore": "local.py\n"}),
    "extension": added("from p import fast\nfrom p.fast import x\n", {"p/fast.pyx": ""}),
    "stub": added("from p.native import x\n", {"p/native.pyi": "x: int\n"}),
    "namespace package": added("from google.cloud import storage\n", {"google/mine.py": ""}),
    "builtins of other versions": added("print(PythonFinalizationError, WindowsError, __file__)\n"),
    "global made in a function": added("def h():\n    global x\n    x = 1\ndef i():\n    return x\n"),
    "scopes": added("def h[T](xs: T):\n    match xs:\n        case [a, *b]:\n            return [y for x in b if (y := x + a)]\n"),
    "assigned in an earlier round": added("def h(xs):\n    for x in xs:\n        if x:\n            print(last)\n        last = x\n"),
    "ts re-exported": (ts_renamed('import { f } from "./a"\n')[0], {"src/a.ts": 'export { g as f } from "./c"\n', "src/c.ts": TS_G}),
    "ts star of a library": (ts_renamed('import { f } from "./a"\n')[0], {"src/a.ts": 'export * from "lib"\n'}),
    "ts file became a folder": (ts_renamed('import { f } from "./a"\n')[0], {"src/a.ts": None, "src/a/index.ts": TS_F}),
    "ts namesake": ts_renamed('import { f } from "lib"\nf()\n'),
    "ts expected to be gone": ts_renamed('import * as a from "./a"\nexpect(a.f).toBeUndefined()\n'),
    "ts now a global": edited('import { URL } from "url"\nexport const u = new URL("")\n', 'export const u = new URL("")\n', "a.ts"),
    "ts cast": ts_method_renamed("const c = new Cart();\n(c as any).total()\n"),
    "ts inherited": (ts_method_renamed("new Cart().total()\n")[0], {"a.ts": "class B { total() {} }\nexport class Cart extends B {}\n"}),
    "ts this of an object": ts_added("class A { h() { return { x: 1, i() { return this.x } } } }\n"),
    "ts host globals": ts_added("setTimeout(() => fetch(new OffscreenCanvas(process.env.A)), __DEV__)\n"),
    "ts declared global": ts_added("track(1)\n", {"types.d.ts": "declare function track(a: number): void\n"}),
    "ts global that other files use": ts_added("host.reset()\n", {"src/c.ts": "export const c = host.get()\n"}),
    "ts bundler query": ts_added('import Worker from "./a?worker"\n'),
    "package that extends its path": added("from p import other\n", {"p/__init__.py": "__path__ = list(__path__)\n"}),
    "ts tested with typeof": ts_added('if (typeof host !== "undefined") host()\n'),
    "ts names in types": ts_added("type A<T> = { [k in keyof T]: (a: T, ...rest: T[]) => a is T } & { [key: string]: [first: 1] }\n"),
    "ts hoisted": ts_added("function h(xs) { for (var x of xs) { var y = x } return [x, y, i()]; function i() {} }\n"),
    "ts assets and builds": ts_added('import "./a.css"\nimport s from "./a.svg?url"\nimport { x } from "../dist/x"\n'),
    "ts path alias": ts_added('import { f } from "@/a"\nimport { x } from "@scope/lib"\n', PATHS),
    "ts from commonjs": ts_added('import c, { x } from "./c"\n', {"src/c.js": "module.exports = make()\n"}),
    "jsx tags": ({}, {"a.tsx": "export const a = <div><my-tag x:y='1' /></div>\n"}),
}  # fmt: skip


def broken(base, head):
    after = {path: text for path, text in (base | head).items() if text is not None}
    change = Change(tree_of(base), tree_of(after))
    edits = Edits(change, change.files)
    assert edits.of() == edits.all
    return broken_references(edits).found


@pytest.mark.parametrize("name", FIRES)
def test_fires(name):
    assert broken(*FIRES[name])


@pytest.mark.parametrize("name", SILENT)
def test_stays_silent(name):
    assert broken(*SILENT[name]) == []


def test_a_removed_name_is_one_finding_at_its_old_place_with_each_use(repo):
    base, head = renamed("from p.a import f\n", c="from p import a\n\na.f()\n")
    [finding] = repo.findings(RULE, base, head)
    assert (finding["severity"], finding["path"], finding["line"], finding["side"]) == (
        "error",
        "p/a.py",
        1,
        "base",
    )
    assert [(place["path"], place["line"]) for place in finding["related"]] == [("p/b.py", 1), ("p/c.py", 3)]


def test_a_name_that_never_existed_is_reported_where_it_is_used(repo):
    [finding] = repo.findings(RULE, *ts_added('import { nothing } from "./a"\n'))
    assert (finding["path"], finding["line"], finding["side"]) == ("src/b.ts", 2, "head")
    assert "`nothing`" in finding["message"]


def test_a_common_name_is_found_without_parsing_its_namesakes():
    base, _ = renamed("from p.shipping import f\n", shipping=F)
    base |= {f"q/m{n}.py": F for n in range(30)}
    change = Change(tree_of(base), tree_of(base | {"p/shipping.py": G}))
    result = broken_references(Edits(change, change.files))
    assert [use.path for use in result.found] == ["p/b.py"]
    assert result.files_read == 2


NAMES = st.sets(st.sampled_from(["alpha", "beta", "gamma", "delta"]))


@given(used=NAMES, removed=NAMES, python=st.booleans())
def test_exactly_the_names_both_used_and_removed_are_reported(used, removed, python):
    define, use, ending = (
        ("{} = 1\n", "from a import {}\n", "py")
        if python
        else ("export const {} = 1\n", 'import {{ {} }} from "./a"\n', "ts")
    )
    names = used | removed | {"kept"}
    base = {f"a.{ending}": "".join(map(define.format, names)), f"b.{ending}": "".join(map(use.format, used))}
    found = broken(base, {f"a.{ending}": "".join(map(define.format, names - removed))})
    assert {use.name for use in found} == used & removed


#: Files that need their first line, by what else they hold.
NEED_THEIR_IMPORT = {
    "a hook for missing attributes": """
        import errno
        def code(): return errno.EPIPE
        def __getattr__(name): return OLD[name]
        """,
    "its globals handed on": """
        import errno
        def run(text): return eval(text, globals()), errno.EPIPE
        """,
    "a submodule of the package": """
        from . import a
        def call(): return a.f()
        """,
    "a name with underscores": """
        from tool import __version__
        def banner(): return f"v{__version__}"
        """,
    "a builtin of Python 2 in a branch": """
        from functools import reduce
        def fold(step, items): return reduce(step, items) if items else None
        """,
    "a field named like its type": """
        from datetime import date
        class Row:
            date: date
        """,
    "a method named like its type": """
        from datetime import date
        class Row:
            def date(self) -> date: return self.when
        """,
    "a class attribute that repeats it": """
        from json import JSONEncoder
        class Api:
            JSONEncoder = JSONEncoder
        """,
    "a subclass that takes its name": """
        from json import JSONEncoder
        class JSONEncoder(JSONEncoder): pass
        """,
    "a variable that wraps it": """
        from json import loads
        loads = staticmethod(loads)
        """,
    "another import of it further down": """
        from math import pi
        TURN = 2 * pi
        from cmath import pi
        """,
    "a star": """
        from math import *
        def side(area): return sqrt(area)
        """,
    "a test that replaces it": """
        import time
        def now(): return time.time()
        """,
}


@pytest.mark.parametrize("text", NEED_THEIR_IMPORT.values(), ids=NEED_THEIR_IMPORT)
def test_a_removed_import_that_is_still_needed(text):
    text = textwrap.dedent(text).lstrip()
    base = {"p/__init__.py": text, "p/a.py": F, "test_p.py": "import p\np.time = None\n"}
    assert [use.path for use in broken(base, {"p/__init__.py": text.partition("\n")[2]})] == ["p/__init__.py"]


REPLACE_AN_IMPORT = {
    "a definition further down": """
        def call(): return a.f()
        class a: f = int
        """,
    "a forward reference": """
        from __future__ import annotations
        def call(it: a): pass
        class a:
            def copy(self) -> a: pass
        """,
    "an import from the submodule": """
        from .a import f
        def call(): return a.f()
        """,
    "a hook that loads it for others": """
        __all__ = ["a"]
        def __getattr__(name): return __import__(name)
        """,
    "a name set as the module runs": """
        globals().update(a=__import__("tool"))
        def call(): return a.f()
        """,
}


@pytest.mark.parametrize("text", REPLACE_AN_IMPORT.values(), ids=REPLACE_AN_IMPORT)
def test_a_removed_import_that_something_replaces(text):
    base = {"p/__init__.py": "from . import a", "p/a.py": F}
    assert broken(base, {"p/__init__.py": textwrap.dedent(text)}) == []


@pytest.mark.parametrize(("declared", "count"), [("this: Host", 0), ("this: Step", 1), ("", 1)])
def test_a_method_may_declare_another_this(repo, declared, count):
    step = f"import type {{ Host }} from 'host';\nexport class Step {{ run({declared}) {{ return [1].map(() => this.input()); }} }}\n"
    assert len(repo.findings("broken-reference", {"a.ts": ""}, {"step.ts": step})) == count


@pytest.mark.parametrize(("folder", "count"), [("_vendored", 0), ("vendored_orders", 1)])
def test_a_vendored_package_may_be_there_in_part(repo, folder, count):
    head = {f"{folder}/__init__.py": "from .testing import fake\n"}
    assert len(repo.findings("broken-reference", {"a.py": ""}, head)) == count
