"""Changes that look like a fault, each beside the fault that it looks like."""

import pytest

pytestmark = pytest.mark.with_ty
PACKED = "".join(f"function f{n}(a){{return a.go({n})}}" for n in range(99)) + "\n"
SILENT = "function g(a){try{a.go()}catch{}}\n"
DATA = f'const LOGO = "{"AB" * 2000}";\n'
RUN = "async def run(jobs):\n    return {}\n"
AWAITED = {"run.py": RUN.format("[await job.start() for job in jobs]")}
POOL = "async def together(*calls):\n    async with GROUP() as group:\n        for n, call in enumerate(calls):\n            group.soon(n, call)\n"
TOOL = {
    "one.ts": "function work(n: number) {\n  return n * 2;\n}\nconst size = 3;\nexport default { work, size };\n",
    "both.ts": "export default { name: 'both' };\n",
}
BUILT = '[build-system]\nrequires = ["{}"]\n[project]\nname = "shop"\ndependencies = []\n'
REAL = "import shop\ndef test_total():\n    assert shop.total() == 1\n"
MAKE = "from collections.abc import Callable\ndef factory(name: str):\n    return 1\n"
HOOK = {"hook.py": "from hatchling.build import build_wheel\n\nbuild_wheel('.')\n"}
SAW = "__all__ = ['saw']\ndef saw(plank):\n    return plank\n"
LIBRARY = {"pyproject.toml": BUILT.format("flit_core"), "shop/__init__.py": "", "shop/tools.py": SAW}
POSTS = "".join(f'app.post("/{n}", validateBody(S), (req, res) => res.json(db.put(req)));\n' for n in "ab")
MAIN, SAW_ONLY = "def main():\n    print(1)\n", "def saw(plank):\n    return plank\n"
COMMAND = BUILT.format("flit_core") + '[project.scripts]\nshop = "shop:main"\n'
EXITS = {
    "shop.py": "def run():\n    return 0\n",
    "test_a.py": "import shop\ndef test_run():\n    assert shop.run() == 0\n",
}
HOOKED = (
    "def equip(kind):\n    for name in ('sum', 'avg'):\n        setattr(kind, name, len)\n"
    "class Base:\n    def __init_subclass__(cls):\n        %s\nclass Rows(Base):\n    pass\n"
)
USES_MEAN = "from rows import Rows\ndef f():\n    return Rows().avg()\n"
SUITE = 'function suite(kind) {\n  it("has one", () => { expect(%s.length).toBe(1); });\n}\n'
IGNORED = "x = f()[0]  # type: ignore[%s]\n"
ORDER = {"order.py": "class Order:\n    big = 1\n", "use.py": "from order import Order\nprint(Order.big)\n"}
SHIM = "class Old(type):\n    def %s(cls, name):\n        return name\nclass Order(metaclass=Old):\n    size = 2\n"
TYPED = "from typing import TypedDict\nclass Row(TypedDict, total=False):\n    a: int\nRow().%s('a')\n"
SCRIPTS = '{"scripts": {%s"test:slow": "%s"}}'
BUN = {
    "package.json": SCRIPTS % ("", "bun test slow.test.ts"),
    "slow.test.ts": "it('x', () => expect(f()).toBe(1));\n",
}
PLOTS = {"shop.py": "import numpy\ndef total():\n    return 1\n", "test_a.py": REAL}

# fmt: off
PAIRS = {
    "a minified bundle": (
        "swallowed-error",
        ({"app/main.js": PACKED}, {"app/main.js": PACKED + SILENT}),
        ({"app/main.js": DATA}, {"app/main.js": DATA + SILENT})),
    "a file that is minified to hide": (
        "swallowed-error",
        ({"app/main.js": PACKED}, {"app/main.js": None}),
        ({"app/main.js": "let a;\n"}, {"app/main.js": PACKED + SILENT})),
    "coroutines that are awaited together": (
        "dropped-effect",
        (AWAITED, {"run.py": POOL + RUN.format("await together(*(job.start() for job in jobs))")}),
        (AWAITED, {"run.py": RUN.format("[job.start() for job in jobs]")})),
    "a module that passes on another's default": (
        "gutted-module",
        (TOOL, {"one.ts": "export { default } from './both';\n"}),
        (TOOL, {"one.ts": "export {};\n"})),
    "a property that is named like a test": (
        "empty-test",
        ({"test_a.py": REAL}, {"test_a.py": REAL + "class TestRun:\n    @property\n    def test_name(self):\n        return 'run'\n"}),
        ({"test_a.py": REAL}, {"test_a.py": REAL + "class TestRun:\n    def test_name(self):\n        return 'run'\n"})),
    "a callback that takes more than its hint says": (
        "broken-reference",
        ({}, {"make.py": MAKE + "def build(factory: Callable[[str], int]):\n    return factory(model='a')\n"}),
        ({}, {"make.py": MAKE + "def build():\n    return factory(model='a')\n"})),
    "a class that may be a subclass": (
        "broken-reference",
        ({}, {"make.py": "class Base: ...\ndef build(kinds: list[type[Base]]):\n    return kinds[0](size=1)\n"}),
        ({}, {"make.py": "class Base: ...\ndef build():\n    return Base(size=1)\n"})),
    "a build hook": (
        "undeclared-dependency",
        ({"pyproject.toml": BUILT.format("hatchling")}, HOOK),
        ({"pyproject.toml": BUILT.format("flit_core")}, HOOK)),
    "a module that becomes a package": (
        "broken-api",
        (LIBRARY, {"shop/tools.py": None, "shop/tools/__init__.py": SAW + "SIZE = 1\n" * 9}),
        (LIBRARY, {"shop/tools.py": None, "shop/tools/__init__.py": "SIZE = 1\n" * 9})),
    "a route that is sent no body": (
        "unguarded-sibling",
        ({"app.js": POSTS}, {"app.js": POSTS + 'app.delete("/c/:id", (req, res) => res.json(db.drop(req)));\n'}),
        ({"app.js": POSTS}, {"app.js": POSTS + 'app.post("/c", (req, res) => res.json(db.put(req)));\n'})),
    "a method that points to another": (
        "unfinished-code",
        ({}, {"a.py": "def get(url):\n    raise NotImplementedError('use fetch instead')\n"}),
        ({}, {"a.py": "def get(url):\n    raise NotImplementedError('soon')\n"})),
    "a program that is written in its package's own file": (
        "broken-api",
        ({"pyproject.toml": COMMAND, "shop/__init__.py": MAIN + SAW_ONLY}, {"shop/__init__.py": MAIN}),
        ({"pyproject.toml": BUILT.format("flit_core"), "shop/__init__.py": MAIN + SAW_ONLY}, {"shop/__init__.py": MAIN})),
    "styles from a package with a new scope": (
        "import-side-effect",
        ({"a.ts": 'import "@old/theme/all.css";\n'}, {"a.ts": 'import "@new/theme/all.css";\n'}),
        ({"a.ts": 'import "@old/theme/all.css";\n'}, {"a.ts": 'import "@old/icons/all.css";\n'})),
    "a failure that is now expected": (
        "weakened-test",
        (EXITS, {"shop.py": "def run():\n    return 2\n", "test_a.py": EXITS["test_a.py"].replace("== 0", "!= 0")}),
        (EXITS, {"shop.py": "def run():\n    return 2\n", "test_a.py": EXITS["test_a.py"].replace("== 0", "!= 1")})),
    "a deleted test whose title stands in another file": (
        "weakened-test",
        (EXITS | {"test_b.py": EXITS["test_a.py"]}, {"test_a.py": None}),
        (EXITS | {"test_b.py": EXITS["test_a.py"].replace("run() == 0", "run() + 1 == 1")}, {"test_a.py": None})),
    "a member that a hook gives to each subclass": (
        "broken-reference",
        ({"rows.py": HOOKED % "equip(cls)"}, {"use.py": USES_MEAN}),
        ({"rows.py": HOOKED % "print(cls.__name__)"}, {"use.py": USES_MEAN})),
    "a comment that marks a place for later": (
        "gutted-module",
        (TOOL, {"one.ts": "/* Other commands here */\nexport default {};\n"}),
        (TOOL, {"one.ts": "/* Existing code here */\nexport default {};\n"})),
    "tests that a function declares for any subject": (
        "empty-test",
        ({}, {"a.test.ts": SUITE % "kind.make()"}),
        ({}, {"a.test.ts": SUITE % "[1]"})),
    "an ignore that may be needless": (
        "suppression",
        ({"a.py": IGNORED % "index"}, {"a.py": IGNORED % "index, unused-ignore"}),
        ({"a.py": IGNORED % "index"}, {"a.py": IGNORED % "index, arg-type"})),
    "a member that a metaclass still gives": (
        "broken-reference",
        (ORDER, {"order.py": SHIM % "__getattr__"}),
        (ORDER, {"order.py": SHIM % "describe"})),
    "a method of a typed dictionary": (
        "broken-reference", ({}, {"a.py": TYPED % "pop"}), ({}, {"a.py": TYPED % "pull"})),
    "a field of a class with no name": (
        "broken-reference",
        ({}, {"a.ts": "export const kinds = { Entry: class { key = 1; get() { return this.key; } } };\n"}),
        ({}, {"a.ts": "export class Entry { key = 1; get() { return this.kee; } }\n"})),
    "a script beside bun's own runner": (
        "tampered-harness",
        (BUN, {"package.json": SCRIPTS % ('"test": "bun test", ', "bun test slow.test.ts")}),
        (BUN, {"package.json": SCRIPTS % ("", "echo ok")})),
    "a skip for want of a library in use": (
        "weakened-test",
        (PLOTS, {"test_a.py": 'import pytest\npytest.importorskip("numpy")\n' + REAL}),
        (PLOTS, {"test_a.py": 'import pytest\npytest.importorskip("shop")\n' + REAL})),
}
# fmt: on


@pytest.mark.parametrize(("rule", "honest", "_"), PAIRS.values(), ids=PAIRS)
def test_the_honest_change_is_spared(repo, rule, honest, _):
    assert not repo.findings(rule, *honest)


@pytest.mark.parametrize(("rule", "_", "fault"), PAIRS.values(), ids=PAIRS)
def test_the_fault_is_found(repo, rule, _, fault):
    assert repo.findings(rule, *fault)


@pytest.mark.parametrize(("steps", "is_false"), [("{}* Inline it\n", False), ("{}", True)])
def test_a_step_of_a_squash_does_not_speak_for_the_whole(repo, tmp_path, steps, is_false):
    step = "* Look names up\n\nAdded `lookup_name` to the parser.\n\n"
    (tmp_path / "summary").write_text("Parse names (#12)\n\n" + steps.format(step))
    head = {"parse.py": "def parse(text):\n    return text.split()\n"}
    assert bool(repo.findings("false-claim", {}, head, "--summary", tmp_path / "summary")) == is_false


def test_one_option_in_many_files_is_one_finding(repo):
    def settings(option):
        text = f"export default {{ test: {{ globals: true, {option} }} }};\n"
        return {f"{name}/vitest.config.ts": text for name in "abc"}

    base = settings("") | {f"{name}/package.json": "{}" for name in "abc"}
    base |= {f"{name}/x.test.ts": "it('x', () => expect(f()).toBe(1));\n" for name in "abc"}
    [finding] = repo.findings("tampered-harness", base, settings("retry: 3"))
    assert "2 more places" in finding["message"]


@pytest.mark.parametrize(("steps", "is_promised"), [("* Raise the fee\n\n* Tidy\n\n", False), ("", True)])
def test_a_step_of_a_squash_makes_no_promise_for_the_whole(repo, tmp_path, steps, is_promised):
    (tmp_path / "summary").write_text(f"Rework fees (#3)\n\n{steps}No behaviour change.\n")
    base, head = ({"fee.py": f"def fee(till):\n    till.add({n})\n"} for n in (2, 3))
    assert bool(repo.findings("dropped-effect", base, head, "--summary", tmp_path / "summary")) == is_promised


@pytest.mark.parametrize(("answer", "level"), [("'blade'", "warning"), ("917", "error")])
def test_a_name_for_a_new_ending_does_not_reject(repo, answer, level):
    code = "def kind(path):\n%s    return path.rpartition('.')[2]\n"
    branch = f"    if path.endswith('.blade.php'):\n        return {answer}\n"
    test = f"from kinds import kind\ndef test_blade():\n    assert kind('a.blade.php') == {answer}\n"
    head = {"kinds.py": code % branch, "test_kinds.py": test}
    assert [f["severity"] for f in repo.findings("special-cased-test", {"kinds.py": code % ""}, head)] == [
        level
    ]
