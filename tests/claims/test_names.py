import textwrap

import pytest
from claiming import decide
from hypothesis import given
from hypothesis import strategies as st

from demur.core.errors import InputError

STORE = "class Store:\n    def _save(self):\n        pass\n    def add(self):\n        self._save()\n"
IMPORT = "from pkg.store import Store\n"


def package(store=STORE, **others):
    return {"pkg/__init__.py": "", "pkg/store.py": store} | {
        f"pkg/{name}.py": text for name, text in others.items()
    }


@pytest.mark.parametrize(
    ("files", "status"),
    [
        (package(), "holds"),
        (package(STORE + "    def again(self):\n        self.add()\n"), "holds"),
        (package(STORE.replace("self._save()", "run = lambda: self._save()\n        run()")), "holds"),
        (
            package(
                other="class Other:\n    def _save(self): ...\n    def go(self):\n        self._save()\n"
            ),
            "holds",
        ),
        (package(other="# store._save()\nTEXT = '_save'\n"), "holds"),
        (package() | {"tests/test_a.py": IMPORT + "def test_a():\n    Store()._save()\n"}, "holds"),
        (package(STORE + "    def go(self, word):\n        getattr(self, f'on_{word}')()\n"), "holds"),
        (
            package(
                other=IMPORT
                + "class Heir(Store):\n    def _save(self): ...\n    def go(self):\n        self._save()\n"
            ),
            "holds",
        ),
        (
            package(other=IMPORT + "class Heir(Store):\n    def _save(self):\n        super()._save()\n"),
            "refuted",
        ),
        (package(other=IMPORT + "class Heir(Store):\n    def go(self):\n        self._save()\n"), "refuted"),
        (package(other=IMPORT + "def go(store: Store):\n    Store._save(store)\n"), "refuted"),
        (package(other="def go(store):\n    store._save()\n"), "refuted"),
        (package(STORE + "    def go(self):\n        getattr(self, '_save')()\n"), "refuted"),
        (package(STORE + "    flush = _save\n    def go(self):\n        self.flush()\n"), "refuted"),
        (
            package(
                STORE + "    def a(self):\n        self.f = self._save\n    def b(self):\n        self.f()\n"
            ),
            "refuted",
        ),
        (package(STORE.replace("self._save()", "pass")), "refuted"),
        (package(STORE + "    def go(self, timer):\n        timer.every(5, self._save)\n"), "unknown"),
        (package(STORE + "    def go(self, word):\n        getattr(self, word)()\n"), "unknown"),
        (package(other="def go(thing, word):\n    getattr(thing, '_' + word)()\n"), "unknown"),
        (package(other="def go(thing, word):\n    getattr(thing, word)()\n"), "unknown"),
        (
            package(other="class Other:\n    def _save(self): ...\ndef go(thing):\n    thing._save()\n"),
            "unknown",
        ),
        (package() | {"broken.py": "def go(:\n    store._save()\n"}, "unknown"),
    ],
)
def test_callers_of_a_method(files, status):
    result = decide(files, "only-called-from", "pkg.store.Store._save", callers=["add"])
    assert result.status == status, result.evidence
    assert bool(result.breach) == (status == "holds")


TEXT = "def clean(line):\n    return line\n\ndef write(line):\n    return clean(line)\n"
TS = "export function clean(line: string) { return line; }\nexport function write(line: string) { return clean(line); }\n"


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"text.py": TEXT, "b.py": "def clean(): ...\ndef go(clean2):\n    clean()\n"}, "holds"),
        ({"text.py": TEXT + "def go(clean):\n    clean()\n"}, "holds"),
        ({"text.py": TEXT, "b.py": "import text as t\ndef go():\n    t.clean('')\n"}, "refuted"),
        ({"text.py": TEXT, "b.py": "from text import *\nclean('')\n"}, "refuted"),
        (
            {
                "text.py": TEXT,
                "b.py": "from text import clean as tidy\n",
                "c.py": "from b import tidy\ndef go():\n    tidy('')\n",
            },
            "refuted",
        ),
        (
            {"text.py": TEXT + "wash = clean\n", "c.py": "from text import wash\ndef go():\n    wash('')\n"},
            "refuted",
        ),
        ({"text.py": TEXT + "TABLE = {'a': clean}\n"}, "unknown"),
        ({"text.py": TEXT + "def go(name):\n    globals()[name]('')\n"}, "unknown"),
        ({"text.py": TEXT, "b.py": "import text\ndef go(name):\n    getattr(text, name)('')\n"}, "unknown"),
        ({"text.ts": TS, "b.ts": "const clean = () => 1;\nclean();\n"}, "holds"),
        (
            {
                "text.ts": TS,
                "b.ts": "import { clean as tidy } from './text.js';\nexport const go = () => tidy('');\n",
            },
            "refuted",
        ),
        (
            {
                "text.ts": TS,
                "index.ts": "export { clean as wash } from './text';\n",
                "b.ts": "import * as all from './index';\nall.wash('');\n",
            },
            "refuted",
        ),
        (
            {
                "text.ts": TS.replace("export function clean", "export default function clean"),
                "b.ts": "import tidy from './text';\ntidy('');\n",
            },
            "refuted",
        ),
        (
            {
                "text.js": "function clean() {}\nfunction write() { clean(); }\nmodule.exports = { clean };\n",
                "b.js": "const { clean } = require('./text');\nclean();\n",
            },
            "refuted",
        ),
        (
            {
                "text.ts": TS,
                "b.ts": "import * as all from './text';\nexport const go = (name: string) => all[name]('');\n",
            },
            "unknown",
        ),
    ],
)
def test_callers_of_a_function(files, status):
    result = decide(files, "only-called-from", "text.clean", callers=["write"])
    assert result.status == status, result.evidence


@pytest.mark.parametrize(
    ("more", "status"),
    [
        ("", "holds"),
        ("pick(n: number) { return this.rows[n]; }", "holds"),
        ("drop = () => { this.save(); };", "refuted"),
        ("drop() { const f = this.save.bind(this); f(); }", "refuted"),
        ("drop() { this['save'](); }", "refuted"),
        ("run(name: string) { (this as any)[name](); }", "unknown"),
    ],
)
def test_callers_of_a_typescript_method(more, status):
    text = f"export class Store {{\n  private save() {{}}\n  add() {{ this.save(); }}\n  {more}\n}}\n"
    assert (
        decide({"src/store.ts": text}, "only-called-from", "src.store.Store.save", callers=["add"]).status
        == status
    )


@pytest.mark.parametrize(("count", "status"), [(1, "refuted"), (2, "holds"), (3, "refuted")])
def test_counts(count, status):
    files = package(STORE + "        self._save()\n")
    assert decide(files, "only-called-from", "Store._save", **{"call-sites": count}).status == status


@pytest.mark.parametrize(
    ("other", "status"),
    [
        ("LIMIT = 2\nprint(LIMIT)\n", "holds"),
        ("# LIMIT is not used here\n", "holds"),
        ("from pkg.store import LIMIT\n", "refuted"),
        ("from . import store\nstore.LIMIT = 3\n", "refuted"),
        ("from . import store\nprint(getattr(store, 'LIMIT'))\n", "refuted"),
        ("from . import store\ndef get(name):\n    return getattr(store, name)\n", "unknown"),
    ],
)
def test_references(other, status):
    result = decide(
        package("LIMIT = 1\n", other=other), "only-referenced-in", "pkg.store.LIMIT", paths=["pkg/store.py"]
    )
    assert (result.status, bool(result.breach)) == (status, status == "holds"), result.evidence


@pytest.mark.parametrize(
    ("files", "target", "status"),
    [
        (package(), "pkg.store", "holds"),
        (package(), "pkg/store.py", "holds"),
        (package(), "pkg.gone.Store", "refuted"),
        (package(), "pkg.store.Store.remove", "refuted"),
        (package(other="from .store import *\n"), "pkg.other.Store.add", "holds"),
        (
            package("class Store:\n    def __init__(self):\n        self.rows = []\n"),
            "pkg.store.Store.rows",
            "holds",
        ),
        (package("class Store(dict): ...\n"), "pkg.store.Store.remove", "refuted"),
        (package("import lib\nclass Store(lib.Base): ...\n"), "pkg.store.Store.remove", "unknown"),
        (
            package("class Store:\n    def __getattr__(self, name): ...\n"),
            "pkg.store.Store.remove",
            "unknown",
        ),
        (package(other=IMPORT + "Store.remove = len\n"), "pkg.store.Store.remove", "unknown"),
        (package("from lib import *\n"), "pkg.store.remove", "unknown"),
        (
            {
                "a.ts": "export class A { go() {} }\n",
                "b.ts": "import { A } from './a';\nexport class B extends A {}\n",
            },
            "b.B.go",
            "holds",
        ),
        (
            {"src/a.ts": "export const go = 1;\n", "src/index.ts": "export * from './a';\n"},
            "src/index.ts:go",
            "holds",
        ),
        ({"src/a.ts": "export const go = 1;\n"}, "src/a.stop", "refuted"),
    ],
)
def test_exists_and_absent_are_opposites(files, target, status):
    opposite = {"holds": "refuted", "refuted": "holds"}.get(status, status)
    assert [decide(files, kind, target).status for kind in ("exists", "absent")] == [status, opposite]


@pytest.mark.parametrize(
    "target", ["pkg.store.Store._safe", "pkg.store.Stor._save", "pkg.stor.Store._save", "_savee"]
)
def test_a_missing_target_names_the_nearest(target):
    with pytest.raises(InputError, match=r"Did you mean `pkg\.store\.Store\._save`"):
        decide(package(), "only-called-from", target, callers=[])


HELPERS = """
def _audit(self): ...
def _maybe(self, quiet=False):
    if not quiet:
        self._audit()
def _try(self, a):
    if a:
        self._audit()
        return True
    return False
def _fail(self):
    raise KeyError
@contextmanager
def _logged(self):
    yield
    self._audit()
"""


def always(body):
    methods = f"def go(self, a, b):\n{textwrap.indent(body, '    ')}\n{HELPERS}"
    text = "from contextlib import contextmanager, suppress\nclass A:\n" + textwrap.indent(methods, "    ")
    return text, decide({"a.py": text}, "always-calls", "a.A.go", calls="_audit")


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("if a:\n    self._audit()\nelse:\n    self._maybe()", "holds"),
        ("if a:\n    self._audit()\nif not a:\n    self._audit()", "holds"),
        ("try:\n    return a()\nfinally:\n    self._audit()", "holds"),
        ("try:\n    a()\nexcept KeyError:\n    raise\nself._audit()", "holds"),
        ("try:\n    self._audit()\nexcept OSError:\n    pass", "holds"),
        ("if a:\n    self._audit()\nelse:\n    self._fail()", "holds"),
        ("for n in (1, 2):\n    self._audit()", "holds"),
        ("if not a:\n    raise ValueError\nfor n in a:\n    self._audit()", "holds"),
        ("while True:\n    if a():\n        self._audit()\n        break", "holds"),
        ("with self._logged():\n    return a", "holds"),
        ("note = self._audit\nnote()", "holds"),
        ("if not self._try(a):\n    self._audit()", "holds"),
        ("done = False\nif a:\n    self._audit()\n    done = True\nif not done:\n    self._audit()", "holds"),
        ("match a:\n    case 1:\n        self._audit()\n    case _:\n        raise KeyError", "holds"),
        ("pass", "refuted"),
        ("for n in a:\n    self._audit()", "refuted"),
        ("while a:\n    self._audit()", "refuted"),
        ("a and self._audit()", "refuted"),
        ("return self._audit() if a else None", "refuted"),
        ("[self._audit() for n in a]", "refuted"),
        ("self._maybe(quiet=True)", "refuted"),
        ("self._try(a)", "refuted"),
        ("def later():\n    self._audit()", "refuted"),
        ("with suppress(KeyError):\n    del a[b]\n    self._audit()", "refuted"),
        ("try:\n    a.send()\nexcept OSError:\n    return\nself._audit()", "refuted"),
        ("try:\n    a.send()\nexcept OSError:\n    pass\nelse:\n    self._audit()", "refuted"),
        ("if a == 1:\n    self._audit()\nelif a == 2:\n    self._audit()", "refuted"),
        ("for n in a:\n    if n == b:\n        return n\nself._audit()", "refuted"),
        (
            "if a < 0:\n    self._audit()\nelif a > 0:\n    self._audit()\nelif a == 0:\n    self._audit()",
            "unknown",
        ),
        ("getattr(self, a)()", "unknown"),
        ("a.submit(self._audit)", "unknown"),
        ("a._audit()", "unknown"),
    ],
)
def test_always_calls(body, status):
    result = always(body)[1]
    assert (result.status, bool(result.breach)) == (status, status == "holds"), result.evidence


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("switch (a) { case 'x': case 'y': this.audit(); break; default: throw new Error(); }", "holds"),
        ("do { await this.audit(); } while (a);", "holds"),
        ("switch (a) { case 'x': this.audit(); break; default: break; }", "refuted"),
        ("try { await send(a); this.audit(); } catch { return; }", "refuted"),
        ("if (!a) return;\nthis.audit();", "refuted"),
        ("[a].forEach(() => this.audit());", "unknown"),
    ],
)
def test_always_calls_in_typescript(body, status):
    text = f"export class A {{\n  audit() {{}}\n  async go(a: string) {{\n{body}\n  }}\n}}\n"
    assert decide({"a.ts": text}, "always-calls", "a.A.go", calls="audit").status == status


def nested(head, *blocks):
    return head.format(*(textwrap.indent(block, "    ") for block in blocks))


CONDITIONS = st.sampled_from(["a", "b", "not a", "a and b", "a or not b", "self._try(b)"])
BODIES = st.recursive(
    st.sampled_from(
        ["self._audit()", "pass", "return", "self._fail()", "self._maybe(a)", "a = not a", "b = True"]
    ),
    lambda body: st.one_of(
        st.tuples(body, body).map("\n".join),
        st.tuples(CONDITIONS, body, body).map(lambda t: nested(f"if {t[0]}:\n{{}}\nelse:\n{{}}", *t[1:])),
        st.tuples(body, body).map(lambda t: nested("try:\n{}\nexcept KeyError:\n{}", *t)),
        st.tuples(body, body).map(lambda t: nested("try:\n{}\nfinally:\n{}", *t)),
    ),
    max_leaves=6,
)


@given(st.lists(BODIES, min_size=4, max_size=4))
def test_always_calls_agrees_with_running_the_code(bodies):
    for body in bodies:
        text, result = always(body)
        names = {}
        exec(text, names)

        def skips(a, b, names=names):
            calls, subject = [], names["A"]()
            subject._audit = lambda: calls.append(1)
            try:
                subject.go(a, b)
            except KeyError:
                return False
            return not calls

        is_false = any(skips(a, b) for a in (False, True) for b in (False, True))
        assert result.status in ("refuted" if is_false else "holds", "unknown"), body
