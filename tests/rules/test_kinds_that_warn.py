"""Kinds of finding that readers do not want to be warned of, each beside the kind that they do."""

import pytest

from demur import api

LIBRARY = {
    "pyproject.toml": '[build-system]\nrequires = []\n[project]\nname = "knots"\n',
    "knots/__init__.py": "class TideTable:\n    def read(self, port):\n        return port\n",
}
NPM = {"package.json": '{"name": "knots", "main": "index.ts"}', "row.ts": "export type Row = { a: 1 };\n"}
TRIES = "def read(text, kinds):\n    for kind in kinds:\n        try:\n            return kind(text)\n        except Exception:\n            pass\n    %s\n"
NAME = "export function name(all, id) {\n  if (%s) throw new Error();\n  return `${all[id]%s}`;\n}\n"
FEE = {"fee.py": "def fee(n):\n    return {'net': n, 'tax': 1}\n"}
TEST = "from fee import fee\n\n\ndef test_%s():\n    %s\n"
NET, TAX = "assert fee(2)['net'] == 2", "assert fee(2)['tax'] == 1"
ASK = "bill = till.%s(3, 'pounds')\n    assert bill.net == 2"
DRAW = "import random\n\n\ndef pin(used):\n    %s\n"
PORT = "class _Port:\n    def send(self, data):\n        raise NotImplementedError\n\n\n%s\n"
WRITE = "def test_save():\n    open('/tmp/%s', 'w').close()\n"
CLASS = "class %s:\n    def total(self):\n        return sum(self.items)\n"

# Each has a rule, and two of (base, head, summary): the meant change, and the suspect one.
# fmt: off
KINDS = {
    "a script beside the package": ("broken-api", *(
        (LIBRARY | {path: "rows = []\ndef show(): ...\n"}, {path: "rows = []\n"}, "") for path in ("tour/run.py", "src/run.py"))),
    "a name that is now internal": ("broken-api", *(
        (NPM | {"index.ts": 'export type { Row } from "./row";\nexport const a = 1;\n'},
         {"index.ts": "export const a = 1;\n", "row.ts": f"/** {text} */\n" + NPM["row.ts"]}, "") for text in ("@internal", "A row."))),
    "tries in a loop": ("swallowed-error", *(
        ({}, {"a.py": TRIES % last}, "") for last in ("raise ValueError(text)", "return 0"))),
    "tries in a loop in a branch": ("swallowed-error", *(
        ({}, {"a.py": TRIES.replace("\n    ", "\n        ", 5).replace("):\n", "):\n    if kinds:\n", 1) % last}, "")
        for last in ("raise ValueError(text)", "return 0"))),
    "a missing key that never failed": ("swallowed-error", *(
        ({"a.ts": NAME % (test, "")}, {"a.ts": NAME % ("!id", ' ?? "nobody"')}, "") for test in ("!id", "!all[id]"))),
    "pragmas that come with their checker": ("suppression", *(
        ({"a.py": "x = f()\n", "pyproject.toml": old},
         {"a.py": "x = f()  # pyright: ignore\n", "pyproject.toml": "[project]\n[tool.pyright]\n"}, "") for old in ("", "[tool.pyright]\n"))),
    "a member that is stored": ("suppression", *(
        ({}, {"a.py": f"{code}  # type: ignore[attr-defined]\n"}, "") for code in ("reply.seen = True", "seen = reply.seen"))),
    "a test that another file has": ("weakened-test", *(
        (FEE | {"test_a.py": TEST % ("net", NET), "test_b.py": TEST % ("net", body)}, {"test_a.py": ""}, "") for body in (NET, "assert len([]) == 0"))),
    "a test that is renamed with its call": ("weakened-test", *(
        ({"test_a.py": TEST % ("query", ASK % "query")}, {"test_a.py": TEST % ("ask", body)}, "") for body in (ASK % "ask", "till.open()"))),
    "a check for some versions": ("weakened-test", *(
        (FEE | {"test_a.py": TEST % ("net", NET)}, {"test_a.py": TEST % ("net", f"if {test}:\n        {NET}")}, "")
        for test in ("sys.version_info > (3, 9)", "fee(2)"))),
    "a check of what is said to go": ("weakened-test", *(
        (FEE | {"test_a.py": TEST % ("net", f"{NET}\n    {TAX}")},
         {"fee.py": "def fee(n):\n    return {'net': n, 'tax': 0}\n", "test_a.py": TEST % ("net", NET)}, said)
        for said in ("Drop `tax` from the sum", "Tidy up"))),
    "a script that is named like a test": ("empty-test", *(
        ({}, {"tour/test_tour.py": "def main():\n    print(1)\n" + end}, "") for end in ("main()\n", ""))),
    "another fixed path in the same file": ("shared-test-path", *(
        ({"test_a.py": old}, {"test_a.py": WRITE % "b"}, "") for old in (WRITE % "a", ""))),
    "a value that is meant to be random": ("unfinished-code", *(
        ({}, {"a.py": DRAW % body}, "") for body in (
            "n = random.randint(1, 9)\n    if not used.has(n):\n        return n", "if not used.read():\n        return random.randint(1, 9)"))),
    "a class that is only a type": ("unfinished-code", *(
        ({}, {"a.py": PORT % use}, "") for use in ("port: _Port", "port = _Port()"))),
    "an old name in prose": ("rename-remnant", *(
        ({"a.py": CLASS % "ShopCart", "use.py": "from a import ShopCart\n", "help.md": text},
         {"a.py": CLASS % "ShopBasket", "use.py": "from a import ShopBasket\n"}, "") for text in ("Fill the shop cart.\n", "Make a `ShopCart`.\n"))),
}
# fmt: on


def warnings(repo, rule, summary=""):
    findings = api.check(repo.path, static=True, summary=summary).findings
    return [f for f in findings if f.rule == rule and f.severity != "note"]


@pytest.mark.parametrize("is_suspect", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_only_the_suspect_kind_is_a_warning(repo, kind, is_suspect):
    rule, *changes = KINDS[kind]
    base, head, summary = changes[is_suspect]
    repo.commit({"README.md": "# shop\n"} | base)
    repo.write(head)
    assert bool(warnings(repo, rule, summary)) == is_suspect


def test_tests_that_go_from_several_files_are_one_finding(repo):
    repo.commit(FEE | {"test_a.py": TEST % ("net", NET), "test_b.py": TEST % ("tax", TAX)})
    repo.write({"test_a.py": "", "test_b.py": ""})
    assert len(warnings(repo, "weakened-test")) == 1


@pytest.mark.parametrize(("title", "count"), [("Fix debts", 1), ("Try a floor", 0)])
def test_only_an_undone_fix_is_a_warning(repo, title, count):
    repo.commit(FEE)
    repo.commit({"fee.py": FEE["fee.py"].replace(": n", ": max(n, 0)")}, title)
    repo.git("checkout", "-qb", "work")
    repo.commit(FEE, "Tidy up")
    assert len(repo.check("--static").findings("reverted-work")) == count
