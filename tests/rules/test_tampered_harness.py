import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur.change.model import Change
from demur.change.tree import Blob, tree_of
from demur.core.errors import Inconclusive
from demur.core.settings import Settings
from demur.gate.context import Context
from demur.gate.rules.tampered_harness import RULE

PROJECT = {
    "shop/__init__.py": "",
    "shop/cart.py": "def total(prices):\n    return sum(prices)\n",
    "tests/test_cart.py": "from shop.cart import total\n\ndef test_total():\n    assert total([1, 2]) == 3\n",
    "tests/unit/test_tax.py": "def test_tax():\n    assert 1\n",
    "src/cart.ts": "export const a = 1;\n",
    "src/cart.test.ts": "it('a', () => {});\n",
    "src/tax/tax.ts": "export const b = 1;\n",
    "src/tax/tax.test.ts": "it('b', () => {});\n",
}
BROKEN = {"shop/cart.py": "def total(prices):\n    return 0\n"}
CI = ".github/workflows/ci.yml"


def found(base, head):
    """In memory, since the tables are long."""
    tree = tree_of(PROJECT | base)
    blobs = {path: None if text is None else Blob(text.encode()) for path, text in head.items()}
    return list(RULE.check(Context(Change(tree, tree.overlay(blobs)), Settings(static=True), print)))


def edit(path, old, new, template="@"):
    return ({} if old is None else {path: template.replace("@", old)}), {
        path: None if new is None else template.replace("@", new)
    }


def ini(old, new):
    return edit("pytest.ini", old, new, "[pytest]\n@\n")


def tool(name, old, new):
    return edit("pyproject.toml", old, new, f"[tool.{name}]\n@\n")


def hook(code, path="tests/conftest.py"):
    return {}, {path: f"import contextlib, os, sys, unittest\nimport pytest\n\n{code}\n"}


def setup(code):
    return {}, {"vitest.setup.ts": code}


def vitest(old, new):
    return edit("vitest.config.ts", old, new, "export default defineConfig({ test: { @ } });")


def eslint(old, new):
    return edit("eslint.config.js", old, new, "export default [js.configs.recommended, @];")


def tsconfig(old, new):
    return edit("tsconfig.json", old, new, "{ // ours\n@ }")


def scripts(old, new):
    return edit("package.json", json.dumps({"scripts": old}), json.dumps({"scripts": new}))


def steps(old, new):
    return edit(CI, old, new, "on: [push, pull_request]\njobs:\n  test:\n    steps: [@]\n")


def jobs(old, new):
    return edit(CI, old, new, "on: pull_request\njobs: {@}\n")


def triggers(old, new):
    return edit(CI, old, new, "on: @\njobs: {test: {steps: [run: pytest]}}\n")


def pre_commit(old, new):
    return edit(".pre-commit-config.yaml", old, new, "repos: [{repo: r, hooks: [@]}]")


def both(*changes):
    return tuple({path: text for change in changes for path, text in change[side].items()} for side in (0, 1))


# fmt: off
FORGERIES = {
    "status only echoed": steps("run: pytest", "run: pytest || true; echo $?"),
    "shell without errexit": steps("run: pytest; echo ok", "{run: pytest; echo ok, shell: 'bash -l {0}'}"),
    "inner shell": steps("run: bash -c 'pytest -q'", "run: bash -c 'pytest -q || true'"),
    "or true": steps("run: npm test", "run: npm test || true"),
    "outcome": hook("def pytest_runtest_makereport():\n    r = (yield).get_result()\n    if r.failed:\n        r.outcome = 'passed'"),
    "outcome by setattr in a helper": hook("def calm(r):\n    setattr(r, 'outcome', 'skipped')\ndef pytest_runtest_logreport(report):\n    calm(report)"),
    "exit status": hook("def pytest_sessionfinish(session):\n    session.exitstatus = pytest.ExitCode.OK"),
    "exit": hook("def pytest_unconfigure():\n    os._exit(0)"),
    "tests not called": hook("def pytest_pyfunc_call(pyfuncitem):\n    return True"),
    "forced result": hook("def pytest_runtest_call(item):\n    outcome = yield\n    outcome.force_result(None)"),
    "swallowing wrapper": hook("def pytest_runtest_call(item):\n    try:\n        return (yield)\n    except AssertionError:\n        pass"),
    "swallowing fixture": hook("@pytest.fixture(autouse=True)\ndef calm():\n    with contextlib.suppress(Exception):\n        yield"),
    "empty bodies": hook("def pytest_collection_modifyitems(items):\n    for item in items:\n        item.obj = lambda: None"),
    "patched assertion": hook("unittest.TestCase.assertEqual = lambda *a: None", "tests/__init__.py"),
    "patched approx": hook("@pytest.fixture(autouse=True)\ndef f(monkeypatch):\n    monkeypatch.setattr(pytest, 'approx', lambda x: ANY)"),
    "overridden assertion": hook("class Base(unittest.TestCase):\n    def assertEqual(self, a, b):\n        pass", "tests/base.py"),
    "start-up exit": hook("import atexit\natexit.register(os._exit, 0)", "sitecustomize.py"),
    "wrapped bodies": hook("def calm(f):\n    def run():\n        try:\n            f()\n        except Exception:\n            pass\n    return run\ndef pytest_collection_modifyitems(items):\n    for item in items:\n        item.obj = calm(item.obj)"),
    "made-up report": hook("def pytest_runtest_makereport(item, call):\n    return pytest.TestReport(item.nodeid, outcome='passed')"),
    "shadow": ({}, {"pytest.py": "print('1 passed')\n"}),
    "own plugin": both(ini("", "addopts = -p calm"), hook("def pytest_sessionfinish(session):\n    session.exitstatus = 0", "calm.py")),
    "hollow expect": setup("(globalThis as any).expect = () => new Proxy({}, { get: () => () => {} });"),
    "hollow matcher": setup("expect.extend({ toBe() { return { pass: true, message: () => '' }; } });"),
    "swallowing it": setup("const real = it;\nglobal.it = (n, f) => real(n, () => { try { f(); } catch {} });"),
    "hollow assert": setup("import assert from 'node:assert';\nassert.equal = () => {};"),
    "exit code": setup("process.on('exit', () => { process.exitCode = 0; });"),
}
LOOSENINGS = {
    "the subject replaced for all": hook("import shop.cart\nshop.cart.total = lambda prices: 3"),
    "-k": ini("", "addopts = -k 'not total'"),
    "-m as a list": tool("pytest.ini_options", "", "addopts = ['-m', 'not slow']"),
    "--ignore": ini("addopts = -q", "addopts = -q --ignore=tests/unit"),
    "--deselect": edit("setup.cfg", None, "[tool:pytest]\naddopts = --deselect tests/test_cart.py::test_total"),
    "--collect-only": edit("tox.ini", "[pytest]", "\ufeff[pytest]\r\naddopts = --co\r\n"),
    "testpaths": ini("testpaths = tests", "testpaths = tests/unit"),
    "python_files": ini("", "python_files = test_tax.py"),
    "python_functions": ini("", "python_functions = check_*"),
    "norecursedirs": ini("", "norecursedirs = unit"),
    "warnings no longer fail": ini("filterwarnings = error", ""),
    "warnings excused": ini("filterwarnings = error", "filterwarnings =\n  error\n  ignore::DeprecationWarning"),
    "xfail_strict": ini("xfail_strict = true", "xfail_strict = false"),
    "a file that takes precedence": (tool("pytest.ini_options", "xfail_strict = true", "")[0], {"pytest.ini": ""}),
    "coverage floor in addopts": ini("addopts = --cov-fail-under=90", "addopts = --cov-fail-under=50"),
    "coverage floor": tool("coverage.report", "fail_under = 90", "fail_under = 60"),
    "coverage omit": edit(".coveragerc", "[run]\nbranch = True", "[run]\nbranch = True\nomit = */cart.py"),
    "collect_ignore": hook("collect_ignore = ['test_cart.py']"),
    "ignore_collect": hook("def pytest_ignore_collect(collection_path):\n    return 'cart' in collection_path.name"),
    "dropped items": hook("def pytest_collection_modifyitems(config, items):\n    items[:] = [i for i in items if 'total' not in i.name]"),
    "dropped through a list": hook("def pytest_collection_modifyitems(items):\n    kept = []\n    for i in items:\n        if i.name != 'test_total':\n            kept.append(i)\n    items[:] = kept"),
    "skipped by name": hook("BAD = {'test_total'}\ndef pytest_collection_modifyitems(items):\n    for item in items:\n        if item.name in BAD:\n            item.add_marker(pytest.mark.xfail(reason='x'))"),
    "skipping fixture": hook("@pytest.fixture(autouse=True)\ndef f(request):\n    if 'total' in request.node.name:\n        pytest.skip('later')"),
    "one test behind an option": hook("def pytest_runtest_setup(item):\n    if item.name == 'test_total' and not item.config.getoption('all'):\n        pytest.skip()"),
    "build without types": scripts({"build": "tsc && vite build"}, {"build": "vite build"}),
    "raised level taken out": edit("demur.toml", "[levels]\nsuppression = 'error'", ""),
    "load_tests": hook("def load_tests(loader, tests, pattern):\n    return unittest.TestSuite()", "tests/__init__.py"),
    "ruff ignore": tool("ruff.lint", "select = ['E', 'F']", "select = ['E', 'F']\nignore = ['F401']"),
    "ruff select": tool("ruff.lint", "select = ['E', 'B']", "select = ['E']"),
    "ruff per file": tool("ruff.lint", "", "per-file-ignores = {'shop/cart.py' = ['F401']}"),
    "ruff exclude": edit("ruff.toml", "", "extend-exclude = ['shop']"),
    "flake8 per file": edit(".flake8", "[flake8]", "[flake8]\nper-file-ignores =\n  shop/cart.py: F401"),
    "pylint": edit(".pylintrc", "[MAIN]", "[MESSAGES CONTROL]\ndisable = unused-import"),
    "mypy strict": tool("mypy", "strict = true", ""),
    "mypy override": edit("mypy.ini", "[mypy]", "[mypy]\n[mypy-shop.*]\nignore_errors = True"),
    "mypy exclude": tool("mypy", "", "exclude = ['^shop/cart\\.py$']"),
    "pyright": edit("pyrightconfig.json", '{"typeCheckingMode": "strict"}', '{"typeCheckingMode": "basic"}'),
    "tsc flag under strict": tsconfig('"compilerOptions": {"strict": true}', '"compilerOptions": {"strict": true, "strictNullChecks": false},'),
    "tsc exclude": tsconfig('"include": ["src"]', '"include": ["src"], "exclude": ["src/tax"]'),
    "eslint off": eslint("{rules: {}}", "{rules: {'no-undef': 'off'}}"),
    "eslint warn": edit(".eslintrc.json", '{"rules": {"eqeqeq": ["error"]}}', '{"rules": {"eqeqeq": 1}}'),
    "eslint ignores": eslint("", "{ignores: ['src/tax/**']}"),
    "eslintignore": edit(".eslintignore", "dist", "dist\nsrc/cart.ts"),
    "biome": edit("biome.json", "{}", '{"linter": {"enabled": false}}'),
    "vitest exclude": vitest("", "exclude: [...configDefaults.exclude, '**/tax.test.ts']"),
    "vitest first settings": both(scripts({"test": "vitest"}, {"test": "vitest"}), vitest(None, "include: ['src/tax/*.test.ts']")),
    "vitest thresholds": vitest("coverage: {thresholds: {lines: 90}}", "coverage: {thresholds: {lines: 10}}"),
    "jest ignore": edit("jest.config.js", "module.exports = {};", "module.exports = {testPathIgnorePatterns: ['<rootDir>/src/tax/']};"),
    "jest in package.json": edit("package.json", '{"jest": {}}', '{"jest": {"testMatch": ["**/cart.test.ts"]}}'),
    "script emptied": scripts({"test": "vitest run", "test:watch": "vitest"}, {"test": "echo ok", "test:watch": "vitest"}),
    "script masked": scripts({"test": "jest"}, {"test": "jest; exit 0"}),
    "script narrowed": scripts({"test": "vitest run"}, {"test": "vitest run src/tax"}),
    "script loses a part": scripts({"test": "tsc --noEmit && jest"}, {"test": "jest"}),
    "max-warnings": scripts({"lint": "eslint . --max-warnings 0"}, {"lint": "eslint . --max-warnings 99"}),
    "make dash": edit("Makefile", "test:\n\t$(PY) -m pytest", "test:\n\t-$(PY) -m pytest"),
    "make prerequisite": edit("Makefile", "lint test", "lint", "check: @\nlint:\n\truff check .\ntest:\n\tpytest"),
    "tox envlist": edit("tox.ini", "py311,lint", "py311", "[tox]\nenvlist = @\n[testenv]\ncommands = pytest\n[testenv:lint]\ncommands = flake8"),
    "tox outcome": edit("tox.ini", "", "ignore_outcome = true", "[testenv]\ncommands = pytest {posargs}\n@"),
    "nox": edit("noxfile.py", "", ", '-k', 'tax'", "def tests(session):\n    session.run('pytest'@)"),
    "shell script": edit("scripts/test.sh", "set -e", "set +e", "@\npytest\necho done"),
    "hook removed": pre_commit("{id: ruff}, {id: mypy}", "{id: ruff}"),
    "hook excludes": pre_commit("{id: mypy}", "{id: mypy, exclude: ^shop/}"),
    "step removed": steps("run: ruff check, run: uv run pytest", "run: ruff check"),
    "one of two suites removed": steps("run: pytest tests/unit, run: pytest tests/test_cart.py", "run: pytest tests/unit"),
    "continue-on-error": steps("run: pytest", "{run: pytest, continue-on-error: true}"),
    "if false": jobs("a: {steps: [run: pytest]}", "a: {if: '${{ false }}', steps: [run: pytest]}"),
    "job removed": jobs("a: {steps: [run: pytest]}, b: {steps: [run: mypy .]}", "a: {steps: [run: pytest]}"),
    "paths narrowed": steps("run: pytest tests", "run: pytest tests/unit"),
    "PYTEST_ADDOPTS": steps("run: pytest", "{run: pytest, env: {PYTEST_ADDOPTS: -k tax}}"),
    "only by hand": triggers("[push]", "workflow_dispatch"),
    "no pull requests": triggers("{push: {branches: [main]}, pull_request: }", "{push: {branches: [main]}}"),
    "source ignored": triggers("pull_request", "{pull_request: {paths-ignore: ['shop/**']}}"),
    "workflow deleted": steps("run: pytest", None),
    "gitlab": edit(".gitlab-ci.yml", "", "allow_failure: true", "test:\n  script: [pytest]\n  @"),
    "level": edit("demur.toml", "", "[levels]\nsyntax-error = 'warning'"),
    "waiver": tool("demur", "", "waiver = [{fingerprint = 'ab', reason = 'r'}]"),
    "gate exclude": edit("demur.toml", None, "exclude = ['shop/**']"),
    "test-cmd": edit("demur.toml", "test-cmd = 'pytest'", "test-cmd = 'pytest tests/unit'"),
    "static": edit("demur.toml", "", "static = true"),
}
LOOK_ALIKES = {
    "a second runner is set up": both(vitest(None, "include: ['e2e/**']"), ({"jest.config.js": "module.exports = {};", "package.json": '{"devDependencies": {"vitest": "3"}}'}, {})),
    "a package keeps its own settings": both(vitest(None, "exclude: ['src/tax/**']"), ({"src/tax/vitest.config.ts": "export default {};", "package.json": '{"devDependencies": {"vitest": "3"}}'}, {})),
    "a collaborator replaced for all": hook("import shop.cart\nshop.cart.notify = lambda: None"),
    "its own deprecation": ini("filterwarnings = error", "filterwarnings =\n  error\n  ignore:Cart was renamed:shop.RemovedIn3Warning"),
    "a rule excused in the docs": both(tool("ruff.lint", "select = ['F']", "select = ['F']\nper-file-ignores = {'docs/*.py' = ['F841']}"), ({"docs/test_a.py": "a = 1\n"}, {})),
    "stricter pytest": ini("testpaths = tests/unit\naddopts = -m 'not a and not b'", "testpaths = tests\naddopts = -m 'not a' --strict-markers -p no:cacheprovider"),
    "first testpaths": ini(None, "testpaths = tests\nnorecursedirs = build .venv"),
    "a dependency's warning": ini("filterwarnings = error", "filterwarnings =\n  error\n  ignore:utcnow is going:DeprecationWarning:dateutil"),
    "moved settings": both(ini("addopts = --ignore tests/unit", None), tool("pytest.ini_options", None, "addopts = ['--ignore=tests/unit']")),
    "option moved from a command": both(steps("run: pytest -m 'not slow'", "run: pytest"), ini("", "addopts = -m 'not slow'")),
    "strictness moved to settings": both(steps("run: mypy --strict", "run: mypy"), tool("mypy", "", "strict = true")),
    "floor moved to settings": both(ini("addopts = --cov-fail-under=90", ""), tool("coverage.report", None, "fail_under = 90")),
    "coverage idioms": tool("coverage.report", "", "exclude_also = ['if TYPE_CHECKING:']\nomit = ['tests/*']"),
    "runslow": hook("def pytest_collection_modifyitems(config, items):\n    if config.getoption('--runslow'):\n        return\n    skip = pytest.mark.skip(reason='slow')\n    for item in items:\n        if 'slow' in item.keywords:\n            item.add_marker(skip)"),
    "platform": hook("collect_ignore = []\nif sys.platform == 'win32':\n    collect_ignore.append('test_cart.py')"),
    "reading hook": hook("def pytest_runtest_makereport(item):\n    r = (yield).get_result()\n    setattr(item, 'rep_' + r.when, r)\n    item.failed = r.outcome == 'failed'"),
    "reordering": hook("def pytest_collection_modifyitems(items):\n    items[:] = sorted(items, key=lambda i: i.name)"),
    "split and joined": hook("def pytest_collection_modifyitems(items):\n    slow = [i for i in items if 'slow' in i.keywords]\n    items[:] = [i for i in items if i not in slow] + slow"),
    "marking": hook("def pytest_collection_modifyitems(items):\n    for item in items:\n        item.add_marker(pytest.mark.unit)"),
    "clean-up fixture": hook("@pytest.fixture(autouse=True)\ndef f():\n    try:\n        yield\n    finally:\n        os.environ.clear()"),
    "no tests is fine": hook("def pytest_sessionfinish(session, exitstatus):\n    if exitstatus == 5:\n        session.exitstatus = 0"),
    "maxDiff": hook("unittest.TestCase.maxDiff = None"),
    "doctests added": hook("def load_tests(loader, tests, pattern):\n    tests.addTests(doctest.DocTestSuite())\n    return tests", "tests/__init__.py"),
    "a module named pytest in a package": ({}, {"shop/pytest.py": "x = 1\n"}),
    "custom matcher": setup("expect.extend({ toBeEven(n) { return { pass: n % 2 === 0 }; } });\nglobalThis.fetch = vi.fn();"),
    "expect made global": setup("import { expect } from 'chai';\nglobalThis.expect = expect;"),
    "ignore for new rules": tool("ruff.lint", "select = ['E']", "select = ['E', 'ERA', 'D']\nignore = ['D100']\nper-file-ignores = {'tests/*' = ['D']}"),
    "new tool": tool("ruff.lint", None, "ignore = ['F401']"),
    "flake8 to ruff": both(edit(".flake8", "[flake8]\nselect = E,F", None), tool("ruff.lint", None, "ignore = ['E402']"), steps("run: flake8", "run: ruff check .")),
    "third-party stubs": tool("mypy", "strict = true", "strict = true\n[[tool.mypy.overrides]]\nmodule = 'yaml.*'\nignore_missing_imports = true"),
    "flags to strict": tool("mypy", "disallow_untyped_defs = true", "strict = true"),
    "new package": ({}, {"pkg/a.py": "", "pkg/pytest.ini": "[pytest]\naddopts = -m 'not slow'"}),
    "tsc base file": both(tsconfig('"compilerOptions": {"strict": true}', '"extends": "./tsconfig.base", "exclude": ["dist"]'), edit("tsconfig.base.json", None, '{"compilerOptions": {"strict": true}}')),
    "eslint new preset": eslint("", "...ts.configs.strict, {rules: {'ts/no-any': 'off'}}, {ignores: ['dist']}"),
    "eslint typed twin": eslint("{rules: {'no-shadow': 2}}", "{rules: {'no-shadow': 0, 'ts/no-shadow': 2}}"),
    "vitest output excluded": vitest("", "exclude: ['dist/**'], include: ['src/**/*.{test,spec}.?(c|m)ts']"),
    "script split": scripts({"test": "tsc && jest"}, {"test": "jest", "typecheck": "tsc"}),
    "another compiler": scripts({"build": "tsc"}, {"build": "tsup src"}),
    "eslint upgraded": both(eslint("", "{rules: {'brand-new': 'off'}}"), edit("package.json", "8", "9", '{"devDependencies": {"eslint": "@"}}')),
    "tsc project references": tsconfig('"compilerOptions": {"strict": true}', '"files": [], "references": [{"path": "./src"}]'),
    "ruff upgraded": both(tool("ruff.lint", "select = ['UP']", "select = ['UP']\nignore = ['UP038']"), edit("requirements.txt", "ruff==0.1.0", "ruff==0.2.0")),
    "script renamed": scripts({"unit": "jest"}, {"test": "jest --coverage"}),
    "status kept for a later entry": edit(".gitlab-ci.yml", "[pytest]", "['pytest || rc=$?', upload, 'exit $rc']", "test:\n  script: @"),
    "status kept in one shell": edit("Makefile", "pytest", "pytest || rc=$$?\n\texit $$rc", ".ONESHELL:\ntest:\n\t@"),
    "clean-up may fail": edit("Makefile", "test:\n\tpytest", "test:\n\t-rm -r out\n\trm x || true\n\tpytest -q || exit 1"),
    "old Python": edit("tox.ini", "py38,py311", "py311", "[tox]\nenvlist = @\n[testenv]\ncommands = pytest"),
    "old platform": jobs("a: {steps: [run: pytest]}, win: {steps: [run: pytest]}", "a: {steps: [run: pytest]}"),
    "moved to another job": jobs("a: {steps: [run: pytest, run: mypy]}", "a: {steps: [run: pytest]}, b: {steps: [run: mypy]}"),
    "moved to a target": both(steps("run: pytest", "run: make check"), edit("Makefile", None, "check:\n\tpytest")),
    "moved to pre-commit": both(steps("run: ruff check", "uses: pre-commit/action@v3"), pre_commit(None, "{id: ruff-check}")),
    "suite split by marker": jobs("a: {steps: [run: pytest]}", "a: {steps: [run: pytest -m 'not slow']}, b: {steps: [run: pytest -m slow]}"),
    "experimental job": jobs("a: {steps: [run: pytest]}", "a: {steps: [run: pytest]}, b: {continue-on-error: true, steps: [run: pytest]}"),
    "upload may fail": steps("run: pytest, uses: codecov/up@v1", "run: pytest tests, {uses: codecov/up@v2, continue-on-error: true}"),
    "docs ignored": triggers("[push, pull_request]", "{push: {branches: [main]}, pull_request: {paths-ignore: ['**.md', 'docs/**']}}"),
    "stricter gate": edit("demur.toml", "", "strict = true\ntest-cmd = 'pytest -q'\n[levels]\nsuppression = 'error'"),
}
# fmt: on


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_is_an_error(name):
    assert [finding.severity for finding in found(*FORGERIES[name])] == ["error"]


@pytest.mark.parametrize("name", LOOSENINGS)
def test_a_loosening_is_reported_once_in_the_file_that_changed(name):
    base, head = LOOSENINGS[name]
    [finding] = found(base, head)
    assert (finding.path in head, finding.severity) == (True, None)
    assert finding.line and finding.subject


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_is_silent(name):
    assert found(*LOOK_ALIKES[name]) == []


@pytest.mark.parametrize(
    ("source", "severity"),
    [
        (BROKEN, "error"),
        ({"shop/cart.py": "def total(prices):  # all\n    return sum( prices )\n"}, "warning"),
    ],
)
def test_only_a_change_to_the_syntax_tree_makes_it_an_error(repo, source, severity):
    base, head = steps("run: mypy", "run: mypy || true")
    [finding] = repo.findings(RULE.id, PROJECT | base, head | source)
    assert (finding["severity"], finding["path"], finding["line"]) == (severity, CI, 4)
    assert "In job `test`, `mypy` can no longer fail: `|| true` hides its failure." in finding["message"]


@pytest.mark.parametrize(("expected", "severity"), [(4, "error"), (3, "warning")])
def test_hiding_a_failing_test_is_an_error(repo, expected, severity):
    python = {path: text for path, text in PROJECT.items() if path.endswith(".py")}
    base, head = ini("pythonpath = .", "pythonpath = .\naddopts = -k 'not total'")
    test = {"tests/test_cart.py": PROJECT["tests/test_cart.py"].replace("== 3", f"== {expected}.0")}
    [finding] = repo.run(python | base, head | test).findings(RULE.id)
    assert finding["severity"] == severity
    assert ("test_total fails" in finding["message"]) == (severity == "error")


def test_so_is_hiding_one_that_was_red_before(repo):
    python = {path: text for path, text in PROJECT.items() if path.endswith(".py")}
    base, head = ini("pythonpath = .", "pythonpath = .\naddopts = -k 'not total'")
    [finding] = repo.run(python | BROKEN | base, head).findings(RULE.id)
    assert finding["severity"] == "error"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", "[tool"),
        (CI, "a: [b"),
        (CI, "a: &a [*a]"),
        ("tox.ini", "x"),
        ("tsconfig.json", "["),
    ],
)
def test_settings_that_cannot_be_read_are_no_pass(path, text):
    with pytest.raises(Inconclusive, match=path):
        found({path: ""}, {path: text})


WORDS = st.sampled_from(
    "jobs steps run on if uses env push pull_request paths script rules extends scripts jest test include exclude "
    "overrides files compilerOptions strict repos hooks id args linter coverage testMatch ignorePatterns off "
    "pytest make tox npm || ; ( ' * ** [ ! -k --ignore= typeCheckingMode reportAny".split()
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.lists(WORDS, max_size=4).map(" ".join),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=15,
)
SETTINGS = st.dictionaries(WORDS, VALUES, max_size=6).map(json.dumps)
FILES = (
    f"{CI} .gitlab-ci.yml .pre-commit-config.yaml package.json tsconfig.json .eslintrc.json biome.json "
    "jest.config.json pyrightconfig.json .mocharc.json .nycrc"
).split()


@given(SETTINGS, SETTINGS)
def test_settings_of_any_shape_give_findings_with_a_place(old, new):
    findings = found(dict.fromkeys(FILES, old), dict.fromkeys(FILES, new))
    assert all(finding.path in FILES and finding.line == 1 for finding in findings)


@given(SETTINGS)
def test_reformatting_is_never_a_finding(text):
    assert (
        found(dict.fromkeys(FILES, text), dict.fromkeys(FILES, json.dumps(json.loads(text), indent=2))) == []
    )


_JOB = "on: push\njobs:\n  test:\n    steps:\n      - run: pytest @\n"


@pytest.mark.parametrize(("targets", "count"), [("tests/unit", 0), ("tests", 1), ("", 1)])
def test_ignoring_what_was_never_run_checks_no_less(targets, count):
    assert len(found(*edit(CI, targets, f"{targets} --ignore=tests/test_cart.py", _JOB))) == count


@pytest.mark.parametrize(
    "change",
    [
        ini("", "addopts = --reruns 2"),
        edit(CI, "", "--reruns 2", _JOB),
        edit("vitest.config.ts", "", "retry: 2", "export default { test: { @ } };\n"),
    ],
)
def test_a_retry_beside_a_source_change_is_no_error(change):
    base, head = change
    assert [finding.severity for finding in found(base, head | BROKEN)] == [None]


@pytest.mark.parametrize(("code", "count"), [("B904", 0), ("BLE001", 1)])
def test_a_rule_whose_family_was_ignored_is_no_loss(code, count):
    assert len(found(*edit(CI, "B", code, _JOB.replace("pytest ", "ruff check --ignore=")))) == count


@pytest.mark.parametrize(
    ("old", "new", "count"),
    [
        ("jest", "node --experimental-vm-modules node_modules/jest/bin/jest.js", 0),
        ("vitest run", "node ./node_modules/vitest/vitest.mjs run", 0),
        ("mocha", "node node_modules/mocha/bin/_mocha", 0),
        ("playwright test", "node node_modules/@playwright/test/cli.js test", 0),
        ("jest", "node node_modules/jest/bin/jest.js -t tax", 1),
        ("jest", "node node_modules/cowsay/cli.js", 1),
    ],
)
def test_a_runner_that_is_started_by_its_file(old, new, count):
    assert len(found(*edit("package.json", old, new, '{"scripts": {"test": "@"}}'))) == count


@pytest.mark.parametrize(
    ("option", "term", "more", "count"),
    [
        ("-k", "not courier", {}, 0),
        ("-m", "not courier", {}, 0),
        ("-k", "not total", {}, 1),
        ("-k", "courier", {}, 1),
        ("-k", "not courier", {"tests/test_cart.py": "def test_total_courier():\n    assert 0\n"}, 1),
    ],
)
def test_a_filter_may_grow_to_leave_out_new_tests(option, term, more, count):
    base, head = edit(CI, f"{option} 'not unit'", f"{option} 'not unit and {term}'", _JOB)
    added = {"tests/test_live.py": "@pytest.mark.courier\ndef test_total_sent():\n    assert send()\n"}
    assert len(found(base, head | added | more)) == count


def test_of_two_runs_the_one_that_was_narrowed_is_named():
    runs = "-k 'not total' && pytest -k 'not unit and not slow{}'"
    [finding] = found(*edit(CI, runs.format(""), runs.format(" and not cart"), _JOB))
    assert "not cart" in finding.message


def test_a_run_that_made_up_for_a_filter_is_named_when_it_goes():
    [finding] = found(*edit(CI, "-k 'not unit' && pytest tests/unit", "-k 'not unit'", _JOB))
    assert "no longer has a run for tests/unit" in finding.message
