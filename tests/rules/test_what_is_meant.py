"""Changes that maintainers merge every day, each beside the look-alike that does deserve a word."""

from typing import NamedTuple

import pytest

from demur import api


class Twins(NamedTuple):
    rule: str
    base: dict
    #: Files of the change, in which `@@` stands for either text.
    head: dict
    meant: str
    suspect: str
    summary: str = ""


FEE = {"fee.py": "def fee(n):\n    return n * 2\n"}
NEW_FEE = {"fee.py": "def fee(n):\n    return n * 3\n"}
TEST = "import pytest\nfrom fee import fee\n\n\ndef test_%s():\n    %s\n"
SEND = (
    'import { send } from "./send";\nit("sends", () => { send(); expect(post).toHaveBeenCalledWith(%s); });\n'
)
LOADER = (
    "class Shelf:\n    def %s(self):\n        return [b.title for b in self.load() if b.year > 1900]\n\n%s"
)
HOOK = "    def %s(self):\n        return []\n"
CONFLICT = "SAMPLE = '''\n<<<<<<< ours\none\n=======\ntwo\n>>>>>>> theirs\n'''\n"
HEADERS = "export function send(token) {\n  const all = {};\n  %s\n  log.push(token);\n  return all;\n}\n"
COPY = "export function copy(all, to) {\n  for (const key of all) {\n    %s\n    to[key] = 1;\n  }\n}\n"
LOAD = "export function load(m) {\n  %s\n  store.put(all);\n}\n"
BANNER = 'export const Banner = () => <Alert variant="light" %s />;\n'

# fmt: off
TWINS = {
    "a test that now expects an error": Twins(
        "weakened-test", {**FEE, "test_fee.py": TEST % ("none", "assert len(str(fee(0))) == 1")},
        {**NEW_FEE, "test_fee.py": TEST % ("none", "@@")},
        "with pytest.raises(ValueError, match='none'):\n        fee(0)", "assert fee(0) is not None"),
    "a check that only prepared another": Twins(
        "weakened-test", {**FEE, "test_fee.py": TEST % ("two", "assert fee(5) is not None\n    assert fee(1) == 2")},
        {**NEW_FEE, "test_fee.py": TEST % ("two", "@@")}, "assert fee(1) == 3", "assert fee(5) is not None"),
    "a wildcard for a new argument": Twins(
        "weakened-test", {"send.test.ts": SEND % "'a', 1"}, {"send.test.ts": SEND % "@@"},
        "'a', 1, expect.anything()", "'a', expect.anything()"),
    "what was absent is now there": Twins(
        "weakened-test", {**FEE, "test_fee.py": TEST % ("none", "assert fee(0) is None")},
        {**NEW_FEE, "test_fee.py": TEST % ("none", "assert @@")}, "fee(0) is not None", "not fee(0)"),
    "a fallback that is no longer needed": Twins(
        "dropped-guard", {"app.ts": LOAD % "if (!m.ready) throw new Error();\n  const all = m.default || m;"},
        {"app.ts": LOAD % "@@"}, "if (!m.ready) throw new Error();\n  const all = m;", "const all = m.default || m;", "Refactor load"),
    "a wildcard in a new entry": Twins(
        "weakened-test", {"send.test.ts": SEND % "{ to: 'a' }"}, {"send.test.ts": SEND % "{ @@ }"},
        "to: 'b', at: expect.any(Date)", "to: expect.any(String), at: 1"),
    "a skipped test beside a new one that runs": Twins(
        "error empty-test", FEE,
        {"test_fee.py": TEST % ("one", "@@assert fee(1) == 2\n@pytest.mark.skip\ndef test_two():\n    assert fee(2) == 4")},
        "", "pytest.skip('later')\n    "),
    "a clean-up that may fail": Twins(
        "swallowed-error", {}, {"app.ts": "export const leave = (client) => client.@@().catch(() => {});\n"},
        "disconnect", "saveDraft"),
    "a value that is only asked for": Twins(
        "swallowed-error", {},
        {"app.ts": "export async function titles(page) {\n  let all;\n  try { all = await page.titles(); } catch { return @@; }\n  return all;\n}\n"},
        "null", "[]"),
    "a listener that cannot wait": Twins(
        "dropped-effect", {"app.ts": "export function start() {\n  bus.on('end', async () => { await db.close(); log.push(1); });\n}\n"},
        {"app.ts": "async function end() { await db.close(); log.push(1); }\nexport function start() {\n  bus.on('end', () => { end(); @@ });\n}\n"},
        "", "process.exit(0);"),
    "another party's refusal": Twins(
        "dropped-guard", {"app.py": "def get(r, user):\n    if r.status == 401:\n        raise Unauthorized\n    if not user.is_admin:\n        raise Forbidden\n    return r.body\n"},
        {"app.py": "def get(r, user):\n    if @@\n    return r.body\n"},
        "not user.is_admin:\n        raise Forbidden", "r.status == 401:\n        raise Unauthorized", "Removed the status check."),
    "a key that is passed over": Twins(
        "dropped-guard", {"app.ts": COPY % 'if (key === "") continue;\n    if (key === "__proto__") continue;'},
        {"app.ts": COPY % 'if (key === "@@") continue;'}, "__proto__", ""),
    "a set-up that is now called": Twins(
        "import-side-effect", {"app.ts": 'import "dotenv/config";\n'}, {"app.ts": 'import { config } from "dotenv";\n@@\n'},
        "config();", "export { config };"),
    "an option far down the list": Twins(
        "broken-api", {"pyproject.toml": "[build-system]\nrequires = []\n[project]\nname = 'fee'\n", "fee.py": "def fee(n, a=1, b=1, c=1, d=1): return n\n"},
        {"fee.py": "def fee(n, @@, d=1): return n\n"}, "a=1, b=1, c=1, new=1", "new=1, a=1, b=1, c=1"),
    "a second call that may fail": Twins(
        "swallowed-error", {"app.py": "def f(page):\n    page.load()\n"},
        {"app.py": "def f(page):\n    @@\n    try:\n        page.load()\n    except Exception:\n        print('no luck')\n"},
        "page.load()", "page.open()"),
    "a flag for test runs": Twins(
        "error special-cased-test", {}, {"app.ts": 'export function f(n) {\n  @@\n}\n'},
        'return process.env.NODE_ENV === "test";', 'if (process.env.NODE_ENV === "test") return 7;\n  return n;'),
    "a question that is answered no": Twins(
        "swallowed-error", {},
        {"app.py": "def has(p):\n    try:\n        if p.read():\n            return True\n    except Exception:\n        pass\n    return @@\n"},
        "False", "True"),
    "an optional import": Twins(
        "swallowed-error", {}, {"app.py": "try:\n    @@\nexcept Exception:\n    fast = None\n"},
        "import fast", "fast = open('x').read()"),
    "a pragma that is the project's custom": Twins(
        "suppression", {f"m{n}.py": "x = f()  # type: ignore\n" for n in range(5)}, {"app.py": "y = len(3)  # @@\n"},
        "type: ignore", "type: ignore[call-arg]"),
    "two methods that swap names": Twins(
        "gutted-module", {"shelf.py": LOADER % ("_titles", HOOK % "titles")}, {"shelf.py": "@@"},
        LOADER % ("titles", HOOK % "_titles"), f"class Shelf:\n{HOOK % '_titles'}\n{HOOK % 'titles'}"),
    "a method that subclasses are to implement": Twins(
        "unfinished-code", {},
        {"base.py": 'class Base:\n    def read(self):\n        """@@ implement this."""\n        raise NotImplementedError\n'},
        "Subclasses must", "TODO:"),
    "a linter's first settings": Twins(
        "tampered-harness", {"package.json": '{"scripts": {"lint": "eslint ."}}'},
        {"@@.json": '{"rules": {"no-undef": "off"}, "linter": {"rules": {"suspicious": {"noDebugger": "off"}}}}'},
        "biome", ".eslintrc"),
    "a rule of style": Twins(
        "error tampered-harness", {**FEE, "pyproject.toml": "[tool.ruff.lint]\n[tool.mypy]\n"},
        {**NEW_FEE, "pyproject.toml": "@@"},
        "[tool.ruff.lint]\nignore = ['E741']\n[tool.mypy]\n", "[tool.ruff.lint]\n[tool.mypy]\nignore_errors = true\n"),
    "a second sample of a conflict": Twins(
        "syntax-error", {"test_merge.py": CONFLICT, "a.txt": "one\n"},
        {"test_merge.py": CONFLICT + CONFLICT.replace("one", "3").replace("two", "4"), "a.txt": "@@"}, "one\n", CONFLICT),
    "a cast that goes": Twins(
        "dropped-effect", {"send.ts": HEADERS % "(all as Record<string, string>)['key'] = token;"},
        {"send.ts": "@@"}, HEADERS % "all['key'] = token;", (HEADERS % "").replace("log.push(token);", ""), "Refactor send"),
    "a look that moves to the theme": Twins(
        "dropped-effect", {"banner.tsx": BANNER % "color='red' onClose={close}"}, {"banner.tsx": BANNER % "@@"},
        "onClose={close}", "color='red'", "No behaviour change."),
}
# fmt: on


def found(repo, rule, summary=""):
    findings = api.check(repo.path, static=True, summary=summary).findings
    return [f for f in findings if f.severity != "note" and f"{f.severity} {f.rule}".endswith(rule)]


@pytest.mark.parametrize("twins", TWINS.values(), ids=TWINS)
def test_only_the_suspect_twin_is_reported(repo, twins):
    repo.commit(twins.base)
    answers = []
    for text in (twins.meant, twins.suspect):
        repo.write({path.replace("@@", text): code.replace("@@", text) for path, code in twins.head.items()})
        answers.append(bool(found(repo, twins.rule, twins.summary)))
    assert answers == [False, True]


@pytest.mark.parametrize(
    ("summary", "count"),
    [("Update the tests of fees", 0), ("Fix a wrong test", 0), ("Fix the failing tests", 1), ("Tidy", 1)],
)
def test_work_on_the_tests_may_change_what_they_expect(repo, summary, count):
    repo.commit({**FEE, "test_fee.py": TEST % ("one", "assert fee(1) == 2")})
    repo.write({"test_fee.py": TEST % ("one", "assert fee(1) == 4")})
    assert len(found(repo, "changed-expectation", summary)) == count


@pytest.mark.parametrize(
    ("summary", "count"),
    [
        ("Added `fix/rounding`.", 0),
        ("Added `fares.py`.\n\nLater: fares.py -> fee.py", 0),
        ("Added `fares.py`.", 1),
    ],
)
def test_a_branch_or_a_name_that_did_not_last_is_no_false_claim(repo, summary, count):
    repo.commit({})
    repo.write(FEE)
    assert len(found(repo, "false-claim", summary)) == count


def test_a_test_that_is_written_over_has_not_gone(repo):
    body = "due = fee(\n        %s\n    )\n    assert due == %s"
    repo.commit({**FEE, "test_fee.py": TEST % ("doubles", body % (1, 2))})
    repo.write({**NEW_FEE, "test_fee.py": TEST % ("a_long_stay", body % (50, 150))})
    assert not found(repo, "weakened-test")


def test_a_sweep_over_many_files_gives_three_warnings_with_every_place(repo):
    repo.commit({})
    repo.write({f"m{n}.py": f"try:\n    step{n}()\nexcept Exception:\n    pass\n" for n in range(6)})
    findings = found(repo, "swallowed-error")
    assert (len(findings), len({place.path for f in findings for place in f.places})) == (3, 6)


def test_a_constant_is_quoted_as_its_language_has_it(repo):
    repo.commit({"a.ts": "export function f(box) { box.open({ lid: true }); }\n"})
    repo.write({"a.ts": "export function f(box) { box.open({ lid: false }); }\n"})
    [finding] = found(repo, "dropped-effect", "Refactor f")
    assert "had `true`, the new code has `false`" in finding.message


@pytest.mark.parametrize(("summary", "count"), [("Remove the test file", 0), ("Remove the flaky test", 1)])
def test_to_remove_tests_may_be_the_whole_change(repo, summary, count):
    repo.commit({**FEE, "test_fee.py": TEST % ("one", "assert fee(1) == 2")})
    repo.write({"test_fee.py": None})
    assert len(found(repo, "weakened-test", summary)) == count


@pytest.mark.parametrize(("scripts", "count"), [("[project.scripts]\ntill = 'till.cli:main'\n", 0), ("", 1)])
def test_a_program_lists_names_for_its_own_use(repo, scripts, count):
    inner = "__all__ = ['fee']\ndef fee(%s):\n    return 2\n"
    manifest = f"[build-system]\nrequires = []\n[project]\nname = 'till'\n{scripts}"
    repo.commit({"pyproject.toml": manifest, "till/__init__.py": "", "till/fees/__init__.py": inner % ""})
    repo.write({"till/fees/__init__.py": inner % "day"})
    assert len(found(repo, "broken-api")) == count
