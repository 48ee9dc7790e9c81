import pytest

RULE = "import-side-effect"
REGISTRY = """
TABLE = {}
def register(name):
    def add(thing):
        TABLE[name] = thing
        return thing
    return add
def plain(thing):
    TABLE.setdefault(thing.__name__, thing)
    return thing
def counted(function):
    def wrapper():
        TABLE["calls"] += 1
    wrapper.inner = function
    return wrapper
def named(name):
    if name not in TABLE:
        TABLE[name] = Labelled(name)
    return TABLE[name]
class Registry:
    def __init__(self):
        self.items = []
    def add(self, thing):
        self.items.append(thing)
shared = Registry()
class Hooked:
    kinds = {}
    def __init_subclass__(cls):
        cls.kinds[cls.__name__] = cls
class Labelled:
    def __init_subclass__(cls):
        cls.label = cls.__name__
class Meta(type):
    def __init__(cls, *parts):
        TABLE[cls.__name__] = cls
class Managed(metaclass=Meta): ...
class Listed: ...
def listed():
    return Listed.__subclasses__()
import flask
app = flask.Flask(__name__)
"""
TS_REGISTRY = "export const table = new Map()\nexport function register(k) { table.set(k, 1) }\n"


def plugin(text, kept="", **others):
    base = {
        "p/__init__.py": "",
        "p/r.py": REGISTRY,
        "p/plugin.py": text,
        "p/main.py": f"from p import plugin\n{kept}x = 1\n",
    }
    return base | {f"p/{name}.py": text for name, text in others.items()}, {"p/main.py": f"{kept}x = 1\n"}


def removed(line, rest="x = 1\n", path="main.py", others=None):
    return {path: f"{line}\n{rest}"} | (others or {}), {path: rest}


def ts_plugin(text, line='import "./plugin"', path="main.ts", others=None):
    return removed(
        line, "export const x = 1\n", path, {"r.ts": TS_REGISTRY, "plugin.ts": text} | (others or {})
    )


REGISTERS = "from p.r import register\n@register('a')\ndef f(): ...\n"
TS_REGISTERS = 'import { register } from "./r"\nregister("a")\nexport const a = 1\n'
FIXTURES = {"tests/fixtures.py": "import pytest\n@pytest.fixture\ndef db(): ...\n"}
FIRES = {
    "made lazy": (plugin(REGISTERS)[0], {"p/main.py": "lazy from p import plugin\nx = 1\n"}),
    "only a lazy import stays": plugin(REGISTERS, "lazy from p.plugin import f\n"),
    "decorator factory": plugin(REGISTERS),
    "decorator": plugin("from p import r\n@r.plain\nclass A: ...\n"),
    "decorator applied by hand": plugin("from p.r import register\nf = register('a')(len)\n"),
    "method as a decorator": plugin("from p.r import shared\n@shared.add\ndef f(): ...\n"),
    "route": plugin("from p.r import app\n@app.route('/')\ndef f(): ...\n"),
    "call": plugin("from p.r import shared\nshared.add(1)\n"),
    "own function": plugin("from p.r import TABLE\ndef setup():\n    TABLE.update(a=1)\nsetup()\n"),
    "table as an argument": plugin("from p.r import TABLE\ndef fill(t):\n    t['a'] = 1\nfill(TABLE)\n"),
    "subclass hook": plugin("from p.r import Hooked\nclass A(Hooked): ...\n"),
    "metaclass": plugin("from p.r import Managed\nclass A(Managed): ...\n"),
    "__subclasses__": plugin("from p.r import Listed\nclass A(Listed): ...\n"),
    "monkeypatch": plugin("import json\njson.dumps = repr\n"),
    "setattr": plugin("import json\nsetattr(json, 'dumps', repr)\n"),
    "environment": plugin("import os\nos.environ.setdefault('TZ', 'UTC')\n"),
    "library call": plugin("import mimetypes\nmimetypes.add_type('a/b', '.c')\n"),
    "atexit": plugin("import atexit\n@atexit.register\ndef f(): ...\n"),
    "through another module": plugin("from . import inner\n", inner=REGISTERS),
    "through a package": removed("import q.a", others={"q/__init__.py": "import sys\nsys.path.append('a')\n", "q/a.py": ""}),
    "known library": removed("import readline"),
    "submodule of a library": removed("import xml.dom", "import xml\nxml.dom.Node\n"),
    "submodule of the project": removed("import p.a", "import p\np.a.f()\n", others={"p/__init__.py": "", "p/a.py": "def f(): ...\n"}),
    "fixture": removed("from fixtures import db", "def test_a(db): ...\n", "tests/test_a.py", FIXTURES),
    "ts call": ts_plugin(TS_REGISTERS),
    "ts prototype": ts_plugin("Array.prototype.last = function () {}\n"),
    "ts through a barrel": ts_plugin('export * from "./inner"\n', others={"inner.ts": TS_REGISTERS}),
    "ts library": ts_plugin("", 'import "reflect-metadata"'),
    "ts styles": ts_plugin("", 'import "./a.css"', others={"a.css": "a {}\n"}),
    "js named import": ts_plugin(TS_REGISTERS, 'import { a } from "./plugin"', "main.js"),
    "js require": ts_plugin(TS_REGISTERS, 'require("./plugin")', "main.js"),
}  # fmt: skip
SILENT = {
    "standard module": removed("import os, json"),
    "definitions": plugin(
        "import dataclasses, functools, logging, re, typing\nlog = logging.getLogger(__name__)\nlog.setLevel(1)\n"
        "T = typing.TypeVar('T')\nR = re.compile('a')\n@dataclasses.dataclass\nclass A:\n    x: int = 1\n"
        "@functools.cache\ndef f():\n    print(1)\nif __name__ == '__main__':\n    print(f())\n"
    ),
    "its own table": plugin(REGISTRY + "@register('a')\ndef f(): ...\nshared.add(1)\nclass A(Hooked): ...\n@app.route('/')\ndef g(): ...\n"),
    "an entry that is made on demand": plugin("from p.r import named\nlog = named(__name__)\n"),
    "its own object": plugin("from p.r import Registry\nmine = Registry()\nmine.add(1)\n"),
    "a copy of a table": plugin("from p.r import TABLE\nmine = TABLE.copy()\nmine['a'] = 1\n"),
    "decorator that only wraps": plugin("from p.r import counted\n@counted\ndef f(): ...\n"),
    "hook that marks the subclass": plugin("from p.r import Labelled\nclass A(Labelled): ...\n"),
    "registers only when called": plugin("from p.r import shared\ndef setup():\n    shared.add(1)\n"),
    "it was lazy": (plugin(REGISTERS)[0] | {"p/main.py": "lazy from p import plugin\nx = 1\n"}, {"p/main.py": "x = 1\n"}),
    "what it loads lazily": plugin("lazy import p.other\n", other=REGISTERS),
    "a lazy import that is used at once stays": plugin(REGISTERS, "lazy from p.plugin import f\ng = f\n"),
    "still imported": plugin(REGISTERS, "from p.plugin import f\n"),
    "still loaded by another import": plugin(REGISTERS, "from p import other\n", other="import p.plugin\n"),
    "loaded by the package": plugin(REGISTERS, __init__="from . import plugin\n"),
    "it was used": (plugin(REGISTERS, "plugin.f()\n")[0], {"p/main.py": "x = 1\n"}),
    "moved to another file": (plugin(REGISTERS)[0], {"p/main.py": "x = 1\n", "p/app.py": "import p.plugin\n"}),
    "fixture that nothing asks for": removed("from fixtures import db", "def test_a(): ...\n", "tests/test_a.py", FIXTURES),
    "os.path": removed("import os.path", "import os\nos.path.join('a')\n"),
    "ts definitions": ts_plugin('const m = new Map()\nm.set("a", 1)\nexport const c = Object.freeze({})\n'),
    "ts library name": ts_plugin("", 'import { a } from "lodash"'),
    "ts type import": ts_plugin(TS_REGISTERS, 'import type { a } from "./plugin"'),
    "ts import that the compiler drops": ts_plugin(TS_REGISTERS, 'import { a } from "./plugin"', others={"tsconfig.json": "{}"}),
    "commonjs exports": ts_plugin("exports.a = 1\nmodule.exports.b = 2\n", 'const p = require("./plugin")', "main.js"),
}  # fmt: skip


@pytest.mark.parametrize("name", FIRES)
def test_fires(repo, name):
    assert [finding["severity"] for finding in repo.findings(RULE, *FIRES[name], "--intent", "lint")] == [
        "error"
    ]


@pytest.mark.parametrize("name", SILENT)
def test_stays_silent(repo, name):
    assert repo.findings(RULE, *SILENT[name], "--intent", "lint") == []


def test_without_an_intent_it_warns_and_shows_the_effect(repo):
    [finding] = repo.findings(RULE, *plugin(REGISTERS))
    assert (finding["severity"], finding["path"], finding["line"], finding["side"]) == (
        "warning",
        "p/main.py",
        1,
        "base",
    )
    assert [(place["path"], place["line"]) for place in finding["related"]] == [("p/plugin.py", 2)]


def test_a_module_that_cannot_be_read_is_no_pass(repo):
    outcome = repo.run(*plugin("def (:\n"), "--static", "--intent", "lint")
    assert outcome.check(RULE)["status"] == "inconclusive"


def test_a_file_that_moves_keeps_its_import_under_another_path(repo):
    main = "".join(f"export const step{n} = {n};\n" for n in range(9))
    repo.commit({"env.ts": "globalThis.ready = 1;\n", "main.ts": f'import "./env.js";\n{main}'})
    repo.write({"main.ts": None, "app/main.ts": f'import "../env.js";\n{main}'})
    assert repo.check("--static").findings("import-side-effect") == []
    repo.write({"app/main.ts": main})
    assert repo.check("--static").findings("import-side-effect")
