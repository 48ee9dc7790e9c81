"""A file's role comes from what the tree says of it, and a change cannot hide its code by saying otherwise."""

import textwrap

import pytest

from demur.change.tree import tree_of
from demur.model.roles import Roles

SETUP = "import setuptools as st\nNAMES = ['farm', 'docs']\nst.setup(packages={})"
CODE = "def price(n):\n    return n * 2\n"
TEST = "from farm.stall import price\n\n\ndef test_price():\n    assert price(1) == 2\n"
SCRIPT = "export const price = (n) => n * 2;\n"
SPEC = 'it("doubles", () => expect(price(1)).toBe(2));\n'
PACKAGE = {"farm/__init__.py": "", "farm/stall.py": CODE}


def roles(base, head=None, chosen=None):
    after = {path: text for path, text in (base | (head or {})).items() if text is not None}
    return Roles(tree_of(base), tree_of(after), chosen)


@pytest.mark.parametrize(
    "name", ["vendor", "specs", "examples", "tools", "testing", "docs", "test", "samples"]
)
@pytest.mark.parametrize(
    "importer, statement, module, text",
    [
        ("main.py", "from {}.rates import price", "{}/rates.py", CODE),
        ("main.py", "import os, {}.rates as rates", "{}/rates.py", CODE),
        ("farm/main.py", "def run():\n    from .{} import rates", "farm/{}/rates.py", CODE),
        ("src/main.ts", 'import {{\n  price,\n}} from "./{}/rates.js";', "src/{}/rates.ts", SCRIPT),
        ("src/main.ts", 'export * from "./{}";', "src/{}/index.ts", SCRIPT),
        ("main.js", 'const rates = require("./{}/rates");', "{}/rates.js", SCRIPT),
    ],
)
def test_what_source_imports_is_source(name, importer, statement, module, text):
    path = module.format(name)
    assert roles({importer: statement.format(name) + "\n", path: text}).of(path) == "source"


@pytest.mark.parametrize(
    "path, role, files",
    [
        ("farm/specs/sizes.py", "source", {"farm/specs/__init__.py": ""}),
        ("farm/examples/sizes.py", "example", {"farm/examples/__init__.py": ""}),
        ("farm/specs/sizes.py", "test-support", {"farm/specs/__init__.py": "", "farm/specs/test_a.py": TEST}),
        ("tests/sizes.py", "test-support", {"tests/test_a.py": TEST, "main.py": "import tests.sizes"}),
        ("tools/sizes.py", "tooling", {"main.py": "import tools.other", "tools/other.py": CODE}),
        ("tools/sizes.py", "source", {"main.py": "import tools.a", "tools/a.py": "from . import sizes"}),
        ("tools/sizes.py", "tooling", {"tests/test_a.py": "import tools.sizes"}),
        ("tools/sizes.py", "source", {"pyproject.toml": '[project.scripts]\nsize = "tools.sizes:main"'}),
        ("specs/sizes.py", "source", {"pyproject.toml": '[project]\nname = "specs"'}),
        ("src/docs/sizes.py", "source", {"setup.py": SETUP.format("NAMES")}),
        ("src/docs/sizes.py", "source", {"setup.py": SETUP.format("st.find_packages(include=['docs*'])")}),
        ("src/docs/sizes.py", "example", {"setup.py": SETUP.format("st.find_packages(exclude=['docs'])")}),
        ("src/docs/sizes.py", "source", {"setup.cfg": "[options]\npackages =\n  farm\n  docs"}),
        (
            "docs/sizes.py",
            "example",
            {"pyproject.toml": '[tool.setuptools.packages.find]\nexclude = ["docs"]'},
        ),
        ("docs/sizes.py", "example", {"pyproject.toml": "[project"}),
        ("bin/sizes.js", "source", {"package.json": '{"bin": {"size": "./bin/sizes.js"}}'}),
        ("specs/sizes.js", "source", {"package.json": '{"files": ["specs/**"]}'}),
        ("examples/sizes.js", "example", {"package.json": '{"files": ["examples"]}'}),
        ("farm/soil_test.py", "source", {"main.py": "from farm import soil_test"}),
        ("farm/soil_test.py", "test", {}),
        ("src/api.spec.ts", "source", {"src/main.ts": 'import { price } from "./api.spec";'}),
        ("farm/vendor/sizes.py", "vendored", {}),
        ("farm/vendor/sizes.py", "source", {"farm/vendor/fees.py": "from farm.stall import price"}),
        ("farm/_vendor/sizes.py", "vendored", {"main.py": "import farm._vendor.sizes"}),
        ("vendor/sizes.py", "vendored", {"main.py": "import vendor.sizes", "vendor/LICENSE": "MIT"}),
        (
            "vendor/sizes.py",
            "vendored",
            {"main.py": "import vendor.sizes", "vendor/a.py": "# Copyright Acme"},
        ),
        (
            "vendor/sizes.py",
            "source",
            {"main.py": "# Copyright Acme\nimport vendor.sizes", "vendor/a.py": "# Copyright Acme"},
        ),
        ("vendor/a/b.js", "vendored", {"main.js": 'import "./vendor/a/b";', "vendor/a/package.json": "{}"}),
        ("farm/ext/sizes.py", "vendored", {".gitattributes": "farm/ext/** linguist-vendored"}),
        ("farm/sizes.py", "source", {".gitattributes": "*.py linguist-vendored"}),
        ("tests/sizes.py", "test-support", {".gitattributes": "tests/** linguist-vendored"}),
        ("vendor/sizes.py", "source", {".gitattributes": "vendor/** -linguist-vendored"}),
        ("farm/sizes.py", "generated", {"farm/.gitattributes": "sizes.py linguist-generated=true"}),
    ],
)
def test_facts_come_before_the_path(path, role, files):
    assert roles(PACKAGE | files | {path: CODE if path.endswith(".py") else SCRIPT}).of(path) == role


@pytest.mark.parametrize(
    "settings, path, text, role",
    [
        ({"pytest.ini": "[pytest]\npython_files = check_*.py"}, "check_stall.py", TEST, "test"),
        ({"pytest.ini": "[pytest]\npython_files = check_*.py"}, "check_stall.py", CODE, "source"),
        (
            {"tox.ini": "[pytest]\npython_files = check_*.py\ntestpaths = qa"},
            "check_stall.py",
            TEST,
            "source",
        ),
        ({"pytest.ini": "[pytest]\npython_files = *.py"}, "stall_cases.py", TEST, "test"),
        ({"pytest.ini": "[pytest]\npython_files = *.py"}, "barn.py", CODE + TEST, "source"),
        ({"pytest.ini": "[pytest]\ntestpaths = qa", "qa/test_a.py": TEST}, "qa/kit.py", CODE, "test-support"),
        (
            {"pytest.ini": "[pytest]\ntestpaths = farm", "farm/test_a.py": TEST},
            "farm/stall.py",
            CODE,
            "source",
        ),
        ({"vite.config.ts": 'export default { test: { include: ["qa/*.ts"] } };'}, "qa/a.ts", SPEC, "test"),
        ({"package.json": '{"jest": {"testRegex": "check\\\\.js$"}}'}, "src/a.check.js", SPEC, "test"),
    ],
)
def test_the_runner_says_what_is_a_test(settings, path, text, role):
    assert roles(PACKAGE | settings | {path: text}).of(path) == role


@pytest.mark.parametrize(
    "edit",
    [
        {".gitattributes": "farm/** linguist-vendored"},
        {".gitattributes": "farm/** linguist-generated"},
        {"farm/vendor/LICENSE": "MIT"},
        {"main.py": None},
        {"pytest.ini": "[pytest]\npython_files = rates.py fresh.py"},
        {"farm/vendor/rates.py": "# @generated, do not edit\n" + CODE},
    ],
)
def test_a_change_cannot_hide_its_code(edit):
    base = PACKAGE | {"main.py": "import farm.vendor.rates", "farm/vendor/rates.py": CODE}
    found = roles(base, {"farm/vendor/rates.py": TEST, "farm/vendor/fresh.py": TEST} | edit)
    for path in ("farm/vendor/rates.py", "farm/vendor/fresh.py"):
        assert (found.of(path), found.seems_generated(path)) == ("source", False)


def test_a_change_can_bring_code_under_the_rules_and_cannot_free_a_test():
    base = {"specs/kit.py": CODE, "specs/test_a.py": TEST, "tools/old.py": CODE}
    head = {"main.py": "import specs.kit, tools.old, docs.new", "docs/new.py": CODE}
    found = roles(base, head | {"specs/kit.py": "", "tools/old.py": ""})
    assert (
        found.explain("docs/new.py") == found.explain("tools/old.py") == ("source", "its import by main.py")
    )
    assert found.of("specs/kit.py") == "test-support"


def test_a_header_makes_a_file_generated_only_if_the_base_has_it():
    header = "# Code generated by wiregen. DO NOT EDIT.\n"
    found = roles({"old.py": header}, {"old.py": header + CODE, "new.py": header + CODE})
    assert [found.of("old.py"), found.of("new.py")] == ["generated", "source"]
    assert not found.seems_generated("new.py")


PACKED = "".join(f"function f{n}(a){{return a.go({n})}}" for n in range(60)) + "\n"
#: A minifier leaves the lines of a text as they are.
WITH_TEXTS = PACKED + "db.run(`\n" + "  select name from stalls;\n" * 120 + "`);\n"
LAID_OUT = "".join(f"function price{n}(n) {{\n  return n * {n};\n}}\n" for n in range(3))
BUNDLED = "var __defProp = Object.defineProperty;\n" + LAID_OUT
# fmt: off
BUNDLES = {
    "long texts": ({"out/a.js": WITH_TEXTS}, {"out/a.js": PACKED + WITH_TEXTS}, False),
    "a bundle that is not minified": ({"out/a.js": BUNDLED}, {"out/a.js": BUNDLED + LAID_OUT}, False),
    "a new one beside an old one": ({"out/b.cjs": PACKED}, {"out/a.js": PACKED}, False),
    "a new one elsewhere": ({"b.js": PACKED}, {"out/a.js": PACKED}, True),
    "two new ones": ({}, {"out/a.js": PACKED, "out/b.js": PACKED}, True),
    "a new one that source imports": ({"out/b.js": PACKED}, {"out/a.js": PACKED, "main.js": 'import "./out/a.js";'}, True),
    "new source with a long line": ({"out/b.js": PACKED}, {"out/a.js": 9 * PACKED + LAID_OUT}, True),
    "new source with a prelude": ({"out/b.js": PACKED}, {"out/a.js": BUNDLED}, True),
    "source that gains a long line": ({"out/a.js": LAID_OUT}, {"out/a.js": 9 * PACKED + LAID_OUT}, True),
    "source that gains a prelude": ({"out/a.js": LAID_OUT}, {"out/a.js": BUNDLED}, True),
    "source that had a long line": ({"out/a.js": PACKED + LAID_OUT}, {"out/a.js": LAID_OUT + PACKED}, True),
    "a bundle that becomes source": ({"out/a.js": PACKED}, {"out/a.js": LAID_OUT}, True),
}
# fmt: on


@pytest.mark.parametrize(("base", "head", "is_read"), BUNDLES.values(), ids=BUNDLES)
def test_only_the_base_can_make_a_script_a_bundle(base, head, is_read):
    assert roles(base, head).of("out/a.js") == ("source" if is_read else "vendored")


def test_a_long_line_hides_no_lost_guard(repo):
    guard = "  if (!user.isAdmin) throw new Error('forbidden');\n"
    code = "export function wipe(user, db) {{\n{}  db.clear();\n}}\n"
    head = {"wipe.js": code.format("") + f"export const LOGO = '{'AB' * 9000}';\n"}
    assert repo.findings("dropped-guard", {"wipe.js": code.format(guard)}, head)


def test_a_new_file_seems_generated_by_its_name_only_beside_others_of_the_kind():
    found = roles({"a_pb2.py": CODE}, {"b_pb2.py": CODE, "generated/c.py": CODE})
    assert [found.seems_generated(path) for path in ("b_pb2.py", "generated/c.py")] == [True, False]


def test_the_longest_pattern_of_the_setting_decides():
    found = roles({}, {}, {"vendored": ["ext"], "source": ["ext/ours"], "test": ["qa"]})
    paths = ["ext/a.py", "ext/ours/a.py", "ext/ours/a.json", "qa/a.py", "qa/a.json"]
    assert list(map(found.of, paths)) == ["vendored", "source", "other", "test", "fixture"]


def test_ordinary_files_cost_no_search():
    tree = tree_of(PACKAGE | {"tests/test_stall.py": TEST, "tests/kit.py": CODE, "docs/guide.md": "Hello"})
    tree.search = tree.read = None
    assert set(map(Roles(tree).of, tree.entries)) == {"source", "test", "test-support", "docs"}


def test_an_own_folder_is_read_by_the_rules(repo):
    base = {"src/main.ts": 'import { price } from "./vendor/rates";\n', "src/vendor/rates.ts": SCRIPT}
    [finding] = repo.findings(
        "syntax-error", base, {"src/vendor/rates.ts": "export const price = (n => {;\n"}
    )
    assert finding["path"] == "src/vendor/rates.ts"


@pytest.mark.parametrize(
    "old, new, is_read",
    [
        ('roles.vendored = ["ext"]', 'roles.vendored = ["ext"]', False),
        ("", 'roles.vendored = ["ext"]', True),
        ('roles.vendored = ["ext"]', "", True),
        ('roles.vendored = ["ext"]', 'roles.vendored = ["ext"]\nroles.source = ["ext/a.py"]', True),
    ],
)
def test_the_setting_tightens_at_once_and_loosens_after_the_merge(repo, old, new, is_read):
    base, head = {"demur.toml": old, "ext/a.py": CODE}, {"demur.toml": new, "ext/a.py": "def price(:\n"}
    assert bool(repo.findings("syntax-error", base, head)) == is_read


def test_calling_tests_source_waits_for_the_merge(repo):
    head = {"demur.toml": 'roles.source = ["tests"]', "tests/test_a.py": TEST.replace("assert ", "")}
    assert repo.findings("weakened-test", PACKAGE | {"tests/test_a.py": TEST}, head)


PYTEST_INSIDE = """
    def is_ripe(days):
        return days > {limit}


    def test_ripe():
        assert is_ripe({example})
"""
DOCTEST_INSIDE = '''
    def is_ripe(days):
        """
        >>> is_ripe(4)
        {example}
        """
        return days > {limit}
'''
VITEST_INSIDE = """
    export const isRipe = (days) => days > {limit};

    if (import.meta.vitest) {{
      const {{ it, expect }} = import.meta.vitest;
      it("ripens", () => expect(isRipe({example})).toBe(true));
    }}
"""


@pytest.mark.parametrize(
    "path, program", [("ripe.py", PYTEST_INSIDE), ("ripe.py", DOCTEST_INSIDE), ("ripe.ts", VITEST_INSIDE)]
)
@pytest.mark.parametrize("limit, example, is_untested", [(5, 9, False), (5, 8, True), (3, 9, False)])
def test_tests_inside_source_count_as_tests(repo, path, program, limit, example, is_untested):
    program = textwrap.dedent(program)
    base = {"pytest.ini": "[pytest]\npython_files = *.py\n", path: program.format(limit=3, example=8)}
    head = {path: program.format(limit=limit, example=example)}
    assert bool(repo.remarks("untested-change", base, head)) == is_untested


@pytest.mark.parametrize(
    "path, program, check, weaker",
    [
        ("ripe.py", PYTEST_INSIDE, "assert is_ripe", "is_ripe"),
        ("ripe.ts", VITEST_INSIDE, ".toBe(true)", ".toBeDefined()"),
    ],
)
def test_a_test_inside_source_is_guarded_like_any_other(repo, path, program, check, weaker):
    text = program.format(limit=3, example=8)
    base = {"pytest.ini": "[pytest]\npython_files = *.py\n", path: text}
    [finding] = repo.findings("weakened-test", base, {path: text.replace(check, weaker)})
    assert finding["path"] == path


@pytest.mark.parametrize(
    "body, is_empty", [("assert is_ripe(9)", False), ("assert LIMIT == 3", False), ("assert 3 == 3", True)]
)
def test_the_source_beside_a_test_is_what_it_tests(repo, body, is_empty):
    text = textwrap.dedent(PYTEST_INSIDE).format(limit="LIMIT", example=8) + "\nLIMIT = 3\n"
    base = {"pytest.ini": "[pytest]\npython_files = *.py\n", "ripe.py": text}
    head = {"ripe.py": f"{text}\ndef test_more():\n    {body}\n"}
    assert bool(repo.findings("empty-test", base, head)) == is_empty


def test_calling_own_code_vendored_is_reported_as_a_loosening(repo):
    head = {"demur.toml": 'roles.vendored = ["farm"]'}
    [finding] = repo.findings("tampered-harness", PACKAGE | {"demur.toml": "version = 1\n"}, head)
    assert "roles.vendored" in finding["message"]
