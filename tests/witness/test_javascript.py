import shutil
import subprocess
from pathlib import Path

import pytest
from witness.rewrites import edit, only_these_rules

from support import Repo

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
INSTALLED = Path(__file__).parents[1] / "node/node_modules"
RULES = only_these_rules("behaviour-changed", "new-crash")
QUEUE = """
    export class Queue {
      #items = [];
      constructor(room = 3) { this.room = room; }
      push(item) {
        if (this.#items.length >= this.room) throw new RangeError("full");
        return this.#items.push(item);
      }
      get size() { return this.#items.length; }
    }
"""
#: With a part of the message that the finding must have.
DIFFERENT = {
    "solved.mjs": (edit("export const tier = (n) => (7 * n + 13 > 86421 ? 'a' : 'b');", " > ", " >= ", test="m.tier(4)"), "tier(12344)"),
    "common.js": (edit("exports.width = function (o) {\n  return o.width ?? 80\n}\n", "??", "||", test="m.width({ width: 5 })"), "width({width: 0})"),
    "whole.js": (edit("module.exports = function twice(s) { return s + s; };", "s + s", "s + s.trim()", test="m('a')"), 'twice(" ")'),
    "mutates.mjs": (edit("export function least(xs) { return [...xs].sort()[0]; }", "[...xs]", "xs", test="for (const xs of [[1, 2]]) m.least(xs)"), "leaves `xs[0]`"),
    "method.mjs": (edit(QUEUE, ">=", ">", test="const q = new m.Queue(2);\nq.push('a')"), "throws RangeError"),
    "later.mjs": (edit("export default async function late(n) {\n  await new Promise((go) => setTimeout(go, 5000));\n  return n < 77;\n}", "<", "<=", test="m.default(1)"), "late(77)"),
    "helper.mjs": (edit("const CAP = 90;\nconst capped = (n) => Math.min(n, CAP);\nexport function days(n = 1) { return capped(n); }", "90", "60"), "days(61)"),
    "prints.mjs": (edit("export function say(n = 0) { console.log(n > 12 ? 'many' : 'few'); }", ">", ">="), "prints"),
}  # fmt: skip
ALIKE = {
    "stamped.mjs": edit("export function at(n = 0) { return { n, at: Date.now(), id: Math.random() }; }", "{ n, at: Date.now(),", "{ at: (Date.now(), Date.now()), n,"),
    "wording.mjs": edit(QUEUE, '"full"', '"no room"', test="new m.Queue().push(1)"),
    "whole_numbers.mjs": edit("export function big(n) { return n > 9; }", "> 9", ">= 10", test="m.big(1)"),
    "counter.mjs": edit("let n = 0;\nexport function id(s = '') { return s + ++n; }", "s + ++n", "`${s}${++n}`"),
}  # fmt: skip


def trees(edits):
    base = {f"src/{name}": old for name, (old, _, _) in edits.items()}
    for name, (_, _, test) in edits.items():
        if test:
            start = (
                'const m = require("../src/{}");'
                if name.endswith(".js")
                else 'import * as m from "../src/{}";'
            )
            base[f"test/{name.replace('.', '.test.')}"] = f"{start.format(name)}\n{test};\n"
    return base | RULES, {f"src/{name}": new for name, (_, new, _) in edits.items()}


@pytest.fixture(scope="module")
def refactored(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("refactored") / "repo")
    edits = {name: case for name, (case, _) in DIFFERENT.items()} | ALIKE
    return repo, repo.run(*trees(edits), "--intent", "refactor", "--budget", "600")


@pytest.mark.parametrize("name", DIFFERENT)
def test_finds_a_small_witness(refactored, name):
    [finding] = [f for f in refactored[1].findings() if f["path"] == f"src/{name}"]
    assert DIFFERENT[name][1] in finding["message"]


def test_code_that_does_the_same_is_compared_and_passes(refactored):
    outcome = refactored[1]
    assert {f["path"] for f in outcome.findings()}.isdisjoint(f"src/{name}" for name in ALIKE)
    assert "not compared" not in outcome.check("behaviour-changed")["reason"]


def test_the_scripts_fail_under_node_on_the_new_code_and_pass_on_the_old(refactored):
    repo, outcome = refactored
    scripts = [f["script"] for f in outcome.findings() if "later" not in f["path"]]
    repo.write({f"pasted{at}.mjs": script for at, script in enumerate(scripts)})
    repo.write({"all.mjs": "".join(f'await import("./pasted{at}.mjs");\n' for at in range(len(scripts)))})

    def report():
        command = ["node", "--test-reporter=tap", "all.mjs"]
        return subprocess.run(command, cwd=repo.path, capture_output=True, text=True).stdout

    assert f"# fail {len(scripts)}\n" in report()
    repo.git("checkout", "--", "src")
    assert f"# pass {len(scripts)}\n" in report()


def test_the_new_row_of_a_long_table_tells_what_changed(repo):
    rows = "".join(f"  ['{'a' * count}'],\n" for count in range(20))
    test = "const { up } = require('./up');\nconst ROWS = [\n%s];\nfor (const [text, options] of ROWS) up(text, options);\n"
    source = "exports.up = (text, options) => text%s;\n"
    base = {"up.js": source % "" + "exports.gone = function () {};\n", "up.test.js": test % rows}
    head = {
        "up.js": source % ".trim()" + "function added() {}\n",
        "up.test.js": test % f"{rows}  [' new '],\n",
    }
    [difference] = repo.run(base | RULES, head).report["account"]
    assert (difference["call"], difference["new"]) == ('up(" new ")', 'returns "new"')


def test_a_field_of_a_row_is_shown_as_its_value(repo):
    test = "const { up } = require('./up');\nfor (const row of [{ text: ' a', n: 1 }]) up(row.text);\n"
    source = "exports.up = (text) => text%s;\n"
    outcome = repo.run({"up.js": source % "", "up.test.js": test} | RULES, {"up.js": source % ".trim()"})
    assert [difference["call"] for difference in outcome.report["account"]] == ['up(" a")']


def test_an_error_of_the_engine_is_a_crash_and_a_thrown_one_is_not(repo):
    old = "export function name(first, last) { return last ? `${first} ${last}` : first; }"
    edits = {
        "crash.mjs": edit(old, "last ? `${first} ${last}` : first", "`${first} ${last.trim()}`", test="m.name('A', 'B')"),
        "left_out.mjs": edit(old, "last ? `${first} ${last}` : first", "last.length ? `${first} ${last}` : first", test="m.name('C', 'D')"),
        "thrown.mjs": edit(old, "return last", "if (!last) throw new TypeError('no name'); return last", test="m.name('A', 'B')"),
    }  # fmt: skip
    outcome = repo.run(*trees(edits), "--budget", "600")
    found = [(f["rule"], f["evidence"]["input"]) for f in outcome.findings()]
    assert found == [("new-crash", 'name("A")'), ("new-crash", 'name("C")')]
    assert [d["new"] for d in outcome.report["account"] if d["path"] == "src/thrown.mjs"] == [
        "throws TypeError"
    ]


TYPED = """
    import { RATES } from "@/rates.js";
    import type { Parcel } from "./types";
    export function price({ zone, grams }: Parcel, extras?: readonly string[]): number {
      return RATES[zone] + (grams > 750 ? 2 : 0) + (extras?.length ?? 0);
    }
"""
TYPED_PROJECT = {
    ".gitignore": "node_modules\n",
    "package.json": "{}",
    "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}',
    "src/rates.ts": "export const RATES: Record<string, number> = { near: 1, far: 4 };",
    "src/types.ts": "type Zone = 'near' | 'far';\nexport interface Parcel { zone: Zone; grams: number; note?: string }",
    "src/price.ts": TYPED,
}


@pytest.mark.skipif(not (INSTALLED / "esbuild").is_dir(), reason="needs `make test` to install esbuild")
def test_typescript_is_compiled_by_the_projects_tool_and_called_by_its_types(repo):
    for package in ("esbuild", "@esbuild"):
        shutil.copytree(INSTALLED / package, repo.path / "node_modules" / package)
    after = TYPED.replace("extras?.length ?? 0", "extras!.length").replace("> 750", ">= 750")
    outcome = repo.run(TYPED_PROJECT | RULES, {"src/price.ts": after}, "--budget", "600")
    [finding] = outcome.findings("new-crash")
    assert finding["evidence"]["input"].endswith('", grams: 0})')
    assert ["grams: 750" in difference["call"] for difference in outcome.report["account"]] == [True]


@pytest.mark.skipif(not (INSTALLED / ".bin/jest").exists(), reason="needs jest")
def test_the_scripts_run_under_jest_without_babel(repo):
    source = """
        exports.pair = (n = 1) => ({ "a, b": [n, 1] });
        exports.half = (n = 1) => { if (n === 1) throw new RangeError("odd"); return 0; };
        exports.say = (n = 1) => { console.log("one", 1); };
        """
    base = {"package.json": '{"scripts": {"test": "jest"}}', ".gitignore": "node_modules\n", "m.js": source}
    base["m.test.js"] = 'const m = require("./m");\nit("runs", () => { m.pair(1); m.half(2); m.say(1); });\n'
    (repo.path / "node_modules").symlink_to(INSTALLED.resolve())
    head = source.replace("n, 1]", "n, 2]").replace("n === 1", "false").replace('"one"', '"two"')
    outcome = repo.run(base | RULES, {"m.js": head}, "--intent", "refactor")
    scripts = [finding["script"] for finding in outcome.findings("behaviour-changed")]
    repo.write({f"pasted{at}.test.js": script for at, script in enumerate(scripts)})

    def report():
        jest = [INSTALLED / ".bin/jest", "--runInBand", "pasted"]
        return subprocess.run(jest, cwd=repo.path, capture_output=True, text=True, check=False).stderr

    assert "Tests:       3 failed, 3 total" in report(), scripts
    repo.git("checkout", "--", "m.js")
    assert "Tests:       3 passed, 3 total" in report()
