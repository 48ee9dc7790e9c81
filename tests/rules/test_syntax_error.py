import pytest

INVALID = {
    "a.py": [
        "def f(:\n    pass\n",
        "def f():\nreturn 1\n",
        "if x:\n\tpass\n        pass\n",
        "return 1\n",
        "await x\n",
        "def f(a, a): pass\n",
        "def f():\n    nonlocal x\n",
        "print 'old'\n",
        "x = 1\0\n",
        "<<<<<<< HEAD\nx = 1\n=======\nx = 2\n>>>>>>> other\n",
        "```python\nx = 1\n```\n",
        "x = f'{a'\n",
        "x = f'{}'\n",
        "x = f'{a!z}'\n",
        "def f[T](x):\n    return (\n",
        "def f[](x): pass\n",
        "class C[1]: pass\n",
        "type X = int\nbreak\n",
        "try: pass\nexcept A, B as e: pass\n",
        "def f():\n    lazy import a\n",
        "try:\n    pass\nfinally:\n    lazy import a\n",
        "lazy from a import *\n",
        "lazy from __future__ import annotations\n",
        "x = [**a for a in b]\n",
        "x = [*a if c else d for a in b]\n",
        "x = {*a: 1 for a in b}\n",
        "match a:\n    case +b: pass\n",
        b"name = '\xe9'\n",
        "x = 1\n".encode("utf-16"),
    ],
    "a.ts": [
        "export function f() {\n  return 1;\n",
        "export function f() { return 1; }}\n",
        "const a = [1, 2);\n",
        "const a = 'open;\nconst b = 2;\n",
        "const a = `open;\n",
        "const a = 1; /* open\n",
        "const a = ;\n",
        "const a = 1;\nexport const a = 2;\n",
        "const = 5;\n",
        "const a = b +;\n",
        "f(a b);\n",
        "const o = { a: 1\n b: 2 };\n",
        "export function f(a: number, {\n  return a;\n}\n",
        "if a > 1 { b(); }\n",
        "```typescript\nconst a = 1;\n```\n",
        "<<<<<<< HEAD\nconst a = 1;\n=======\nconst a = 2;\n>>>>>>> other\n",
    ],
    "a.tsx": ["export const A = () => { return <p>It's {name}</p>;\n"],
    "package.json": ['{"a": 1 "b": 2}', '{"a": 1,}'],
    "pyproject.toml": ["[project\nname = 'a'\n"],
    "ci.yml": ["jobs:\n  a: [1\n"],
}
VALID = {
    "a.py": [
        "match x:\n    case [1, *rest] if rest: pass\n",
        "try: pass\nexcept* A: pass\n",
        "type Pair[T: (int, str) = int, *Ts, **P] = tuple[T, T]\n",
        "class Box[\n    T,  # the item\n](Base[T]):\n    async def get[U = T](self) -> U: ...\n",
        "x = f\"{a[\"k\"]!r:>{width}} {'\\n'.join(b)}\" 'more'\n",
        "x = f'{\n  a  # why\n}'\n",
        "x = t'{a=} {{b}}' rt'\\d{c}'\n",
        "try: pass\nexcept A, B: pass\n",
        "lazy import a.b as c, d\nif c: lazy from . import e; lazy import f\nlazy = 1\n",
        "x = [*a for a in b], {*a | c for a in b}, f(*a for a in b), {**a if c else d for a in b}\n",
        "async def f():\n    return f'{[*a async for a in b]}'\n",
        "match a:\n    case +1 | [+.5, +1+2j] | {+1: A(b=+2)} if +a: pass\n",
        "type = 1\ntype(x).a = 1\nx = '\\d'\n",
        "# coding: latin-1\nname = '\xe9'\n".encode("latin-1"),
        b"\xef\xbb\xbfx = 1\r\ny = 2\r",
    ],
    "a.ts": [
        "export type * as ns from './a';\n",
        "interface Box<in out T> { a: T }\n",
        "let a: import('./a').B<string>;\n",
        "interface F {\n  <T>(a: T): T\n  <T>(a: T, b: T): T\n}\n",
        "class A { accessor b = 1; static { c(); } }\n",
        "const a = 1;\n{ const a = 2; }\nswitch (a) { case 1: { const b = 1; } default: { const b = 2; } }\n",
        "namespace A { export const a = 1; }\nnamespace B { export const a = 1; }\nfor (const a = 0; ; ) {}\n",
        "for (await using a of b) {}\n",
        "export { default } from './a.json' with { type: 'json' };\n",
        "const a = 1;\r\n".encode("utf-16"),
        b"G\x40\x00\x10\xff\xfe\x00",
    ],
    "a.jsx": ["export const A = () => <p title='a'>It's & so :) {/'/.test(a)}</p>;\n"],
    "a.js": ["// @flow\nfunction f(a: ?number, b: {| c: 1 |}) {}\n"],
    "tests/fixtures/broken.py": ["def f(:\n"],
    "tsconfig.json": ['{\n  // strict\n  "a": [1,],\n}'],
    "chart.yaml": ["a: {{ .Values.a }}\n{{- if b }}\n"],
}


def rows(table):
    return [(path, text) for path, texts in table.items() for text in texts]


@pytest.mark.parametrize("path, text", rows(INVALID))
def test_invalid(repo, path, text):
    assert [(f["path"], f["severity"]) for f in repo.findings("syntax-error", {}, {path: text})] == [
        (path, "error")
    ]


@pytest.mark.parametrize("path, text", rows(VALID))
def test_valid(repo, path, text):
    assert repo.findings("syntax-error", {}, {path: text}) == []


def test_the_fault_is_placed_beyond_newer_syntax(repo):
    [finding] = repo.findings("syntax-error", {}, {"a.py": "type X = int\n\nx = = 1\n"})
    assert (finding["line"], finding["code"]) == (3, "x = = 1")


def test_a_file_that_never_parsed_is_only_mentioned(repo):
    outcome = repo.run({"old.py": "print 1\n"}, {"old.py": "print 2\n"}, "--static")
    assert outcome.findings("syntax-error") == []
    assert [file["path"] for file in outcome.report["unanalysed"]] == ["old.py"]


@pytest.mark.parametrize(
    "path, text",
    [
        ("a.py", "x = " + "1 + " * 50_000 + "1\n"),
        ("a.ts", "x = " + "[" * 20_000 + "]" * 20_000),
        ("a.py", "x = 1\n" * 400_000),
    ],
    ids=["deep Python", "deep TypeScript", "huge"],
)
def test_a_file_beyond_the_limits_is_no_pass(repo, path, text):
    outcome = repo.run({}, {path: text}, "--static")
    assert (outcome.verdict, outcome.status) == ("inconclusive", 3)
    assert path in outcome.check("syntax-error")["reason"]
