import pytest

from demur.change.tree import tree_of
from demur.model.project import Project
from demur.syntax.module import Module

CART = "class Cart:\n    def add(self): ...\n"
TS_CART = "export class Cart { add() {} }\n"
PATHS = '{"compilerOptions": {"baseUrl": ".", "paths": {"*": ["types/*"], "@/*": ["src/*"]}}} // comment'


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("m.py", "x = 1\ndef f(x):\n    x", 2),
        ("m.py", "x = 1\nclass A:\n    x = 2\n    def f(self):\n        x", 1),
        ("m.py", "x = 1\ndef f(x=\n      x): ...", 1),
        ("m.py", "x = 1\n[0 for x in\n x]", 1),
        ("m.py", "def f():\n    global x\n    def x(): ...\nx", 3),
        ("m.py", "def f():\n    [(x := 1) for _ in ()]\n    x", 2),
        ("m.py", "[0 for x in ()]\nx", None),
        ("m.ts", "let x\n{ let x }\nx", 1),
        ("m.ts", "function f() {\n  { var x }\n  x }", 2),
        ("m.ts", "for (var x of []) {}\nx", 1),
        ("m.ts", "for (const x of []) {}\nx", None),
        ("m.ts", "class A { x = 1\n  f() { x } }", None),
        ("m.ts", "const { a: [x = 1] } = b\nx", 1),
    ],
)
def test_the_last_x_is_bound_on_this_line(path, text, line):
    module = Module(path, text.encode())
    bindings = module.lookup(module.scopes.reads["x"][-1])
    assert [binding.node.line for binding in bindings] == ([line] if line else [])


@pytest.mark.parametrize(
    ("importer", "specifier", "others", "expected"),
    [
        ("tests/t.py", "p.a", ["src/p/__init__.py"], "src/p/a.py"),
        ("p/q/m.py", "..a", [], "p/a.py"),
        ("p/m.py", "p", ["p.py"], "p/__init__.py"),
        ("p/m.py", "json", ["p/__init__.py", "p/json.py"], None),
        ("p/q/m.py", "requests", ["p/__init__.py", "p/q/requests.py"], None),
        ("tools/redis.py", "redis", [], None),
        ("tests/t.py", "helpers", [], "tests/helpers.py"),
        ("a/m.py", "b", ["libs/b/pyproject.toml"], "libs/b/src/b/__init__.py"),
        ("m.ts", "./a.js", ["a.js"], "a.ts"),
        ("m.ts", "./a", [], "a/index.tsx"),
        ("a/m.ts", ".", ["a.ts"], "a/index.ts"),
        ("m.ts", ".", [], "index.ts"),
        ("src/m.ts", "@/a", ["types/@/a.ts"], "src/a.ts"),
        ("src/m.ts", "react", [], None),
    ],
)
def test_an_import_finds_its_file(importer, specifier, others, expected):
    files = dict.fromkeys(filter(None, [importer, expected, *others]), "")
    settings = {"tsconfig.json": '{"extends": "./shared"}', "shared.json": PATHS}
    assert Project(tree_of(files | settings)).find_import(importer, specifier) == expected


@pytest.mark.parametrize(
    ("text", "others", "found"),
    [
        ("import p.a as m\nm.Cart.add", {}, True),
        ("from p import Cart\nCart().add", {"p/__init__.py": "from .a import *\n"}, True),
        ("from p import Cart\nCart().add", {"p/__init__.py": "from .a import *\n", "p/a.py": "__all__ = []\n" + CART}, False),
        ("from p.a import Cart\nclass B(Cart):\n    def f(this):\n        this.add", {}, True),
        ("from p.a import Cart\ndef f(c: Optional['Cart']):\n    c.add", {}, True),
        ("from p.a import Cart\ndef f(*c: Cart):\n    c.add", {}, False),
        ("from p.a import Cart\ndef f(c: Cart | int):\n    c.add", {}, False),
        ("from p.a import Cart\nclass B:\n    @property\n    def c(self) -> Cart: ...\nB().c.add", {}, True),
        ("from p.b import Cart\nCart.add", {"p/b.py": "from m import Cart\n"}, False),
        ('import { C } from "./b"\nnew C().add', {"b.ts": 'export { Cart as C } from "./a"\n'}, True),
        ('import C from "./a"\nC.add', {"a.ts": "class Cart { add() {} }\nexport default Cart\n"}, True),
        ('import { Cart } from "./a"\nCart.add', {"a.ts": "export default class Cart { add() {} }\n"}, False),
        ('const { Cart } = require("./a");\nCart.add', {}, True),
        ('import { Cart } from "./a"\nfunction f(c: Cart<1> | null) { c.add }', {}, True),
        ('import { Cart } from "./a"\nclass B extends Cart { f() { return () => this.add } }', {}, True),
        ('import { Cart } from "./a"\nclass B extends Cart { f() { return function () { this.add } } }', {}, False),
    ],
)  # fmt: skip
def test_an_attribute_is_followed_to_its_definition(text, others, found):
    path = "m.ts" if '"./' in text else "m.py"
    project = Project(tree_of({"p/__init__.py": "", "p/a.py": CART, "a.ts": TS_CART, path: text} | others))
    module = project.module(path)
    symbol = project.resolve(module, module.scopes.attributes["add"][-1])
    assert (symbol and symbol.name) == ("Cart.add" if found else None)
