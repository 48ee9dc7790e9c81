"""What a project declares, ships and offers."""

import json
import sys

import pytest

from demur import api


def npm(**keys):
    return {"package.json": json.dumps({"name": "reef", **keys})}


def python(more="", needs=()):
    project = f'[project]\nname = "reef"\nversion = "1.0"\ndependencies = {list(needs)}\n'
    return {"pyproject.toml": f"[build-system]\nrequires = []\n{project}{more}", "reef/__init__.py": ""}


def levels(repo, rule, base, head):
    outcome = repo.run(base, head, "--static", "--python", sys.executable)
    assert outcome.check(rule)["status"] != "inconclusive", outcome.check(rule)["reason"]
    return [finding["severity"] for finding in outcome.report["findings"] if finding["rule"] == rule]


E, W, N = ["error"], ["warning"], ["note"]
DEPENDENCIES = {
    "made up": (python(), {"reef/a.py": "def f():\n    import coral_tools"}, E),
    "for one kind of input": (python(), {"reef/a.py": "def f(x):\n    if x == 1:\n        import coral"}, W),
    "on one platform": (
        python(),
        {"reef/a.py": "import sys\ndef f(x):\n    if x and sys.platform == 'os2':\n        import coral"},
        [],
    ),
    "npm, for development, where tsc builds": (
        {**npm(main="dist/a.js", scripts={"build": "tsc"}, devDependencies={"kelp": "1"})},
        {"src/a.ts": 'import "kelp";'},
        W,
    ),
    "npm, for development, and bundled": (
        {**npm(main="dist/a.js", scripts={"build": "tsc && rollup -c"}, devDependencies={"kelp": "1"})},
        {"src/a.ts": 'import "kelp";'},
        [],
    ),
    "installed by chance": (python(), {"reef/a.py": "import pluggy"}, W),
    "under its distribution's name": (python(needs=["PyYAML>=6"]), {"reef/a.py": "import yaml"}, []),
    "declared and not installed": (python(needs=["Pillow"]), {"reef/a.py": "from PIL import Image"}, []),
    "an extra": (python("optional-dependencies.x = ['pluggy']"), {"reef/a.py": "import pluggy"}, []),
    "an extra that the package needs": (
        python("optional-dependencies.x = ['pluggy']"),
        {"reef/a.py": "import pluggy", "reef/__init__.py": "from . import a"},
        W,
    ),
    "the package's own name": (
        {"requirements.txt": ""},
        {"app/__init__.py": "import app.a", "app/a.py": ""},
        [],
    ),
    "in a file of its name": (python(), {"reef/pluggy.py": "import pluggy"}, W),
    "under a name much like its own": (
        python(needs=["django-filter", "google-cloud-storage"]),
        {"reef/a.py": "import django_filters, google.cloud"},
        [],
    ),
    "only a group": (python("[dependency-groups]\ndev = ['pluggy']"), {"reef/a.py": "import pluggy"}, W),
    "optional": (python(), {"reef/a.py": "try:\n    import coral\nexcept ImportError:\n    pass"}, []),
    "the standard library's and its own": (python(), {"reef/a.py": "import tomllib, reef"}, []),
    "a test's": (python(), {"tests/test_a.py": "import pytest"}, []),
    "dropped": ({**python(needs=["PyYAML"]), "reef/a.py": "import yaml"}, python(), W),
    "a list saved on Windows": (
        {"requirements.txt": "PyYAML # x\r\n".encode("utf-16")},
        {"a.py": "import yaml"},
        [],
    ),
    "no manifest": ({"b.py": ""}, {"a.py": "import coral"}, []),
    "npm": (npm(), {"a.ts": 'export { x } from "@coral/x/y";'}, W),
    "npm, in an expression": (npm(), {"a.js": 'exports.a = () => require("kelp").grow();'}, W),
    "npm, dropped": ({**npm(dependencies={"kelp": "1"}), "a.js": 'require("kelp");'}, npm(), W),
    "npm, types": (npm(devDependencies={"@types/kelp": "1"}), {"a.ts": 'import type { K } from "kelp";'}, []),
    "npm, built in or aliased": (
        {**npm(), "vite.config.js": 'export default { resolve: { alias: { "@ui": "x" } } };'},
        {"a.js": 'import "fs/promises"; import "node:test"; import "#own"; import "@ui/button";'},
        [],
    ),
    "npm, a neighbour's": (
        {
            "api/package.json": '{"name": "api", "dependencies": {"kelp": "1"}}',
            "api/a.js": 'import "kelp";',
            "web/package.json": '{"name": "web"}',
        },
        {"web/a.js": 'import "kelp";'},
        W,
    ),
    "npm, from the workspace's top": (
        {**npm(devDependencies={"kelp": "1"}), "web/package.json": '{"name": "web"}'},
        {"web/a.js": 'import "kelp";'},
        [],
    ),
}


@pytest.mark.parametrize(("base", "head", "found"), DEPENDENCIES.values(), ids=DEPENDENCIES)
def test_dependencies(repo, base, head, found):
    assert levels(repo, "undeclared-dependency", base, head) == found


INNER = {
    "reef/__init__.py": "from reef.tide.low import x",
    "reef/tide/__init__.py": "",
    "reef/tide/low.py": "x = 1",
}
FINDS = {
    "setup.py": "from setuptools import *\nsetup(name='reef', packages=find_packages())",
    "reef/__init__.py": "",
}
SHARED = {"lib/index.js": 'require("../util/x");', "util/x.js": ""}
ESM = npm(type="module")
SHIPPING = {
    "a package that is not listed": (python("[tool.setuptools]\npackages = ['reef']"), INNER, E),
    "one that is found": (python("[tool.setuptools.packages.find]\ninclude = ['reef*']"), INNER, []),
    "a folder that is no package": (FINDS, {p: t for p, t in INNER.items() if t}, E),
    "a package that setup.py finds": (FINDS, INNER, []),
    "a package of the workspace": (
        python(
            "[tool.hatch.build.targets.wheel]\npackages = ['reef']\n[tool.uv.workspace]\nmembers = ['sea']"
        ),
        {
            "reef/__init__.py": "import shoal",
            "sea/shoal/__init__.py": "",
            "sea/pyproject.toml": "[project]\nname = 'shoal'",
        },
        [],
    ),
    "a module beside the package": (
        python("[tool.hatch.build.targets.wheel]\npackages = ['reef']"),
        {"reef/__init__.py": "import shoal", "shoal.py": ""},
        E,
    ),
    "a MANIFEST.in of data": (
        {
            **python("[tool.setuptools]\npackages = ['reef']"),
            "MANIFEST.in": "include reef/py.typed\ngraft tests",
        },
        INNER,
        E,
    ),
    "a MANIFEST.in of code": (
        {**python("[tool.setuptools]\npackages = ['reef']"), "MANIFEST.in": "recursive-include reef *.py"},
        INNER,
        [],
    ),
    "data outside `files`": (
        npm(main="a.js", files=["a.js"]),
        {"a.js": 'const d = require("./d/a.json");', "d/a.json": "1"},
        E,
    ),
    "loaded in an expression": (
        npm(main="a.js", files=["a.js"]),
        {"a.js": 'exports.b = require("./b");', "b.js": ""},
        E,
    ),
    "data inside `files`": (
        npm(main="a.js", files=["d"]),
        {"a.js": 'const d = require("./d/a.json");', "d/a.json": "1"},
        [],
    ),
    "outside `files`": ({**npm(main="lib/index.js", files=["lib"]), "lib/index.js": ""}, SHARED, E),
    "inside `files`": (
        {**npm(main="lib/index.js", files=["lib", "util/*.js"]), "lib/index.js": ""},
        SHARED,
        [],
    ),
    "ignored": ({**npm(main="lib/index.js"), "lib/index.js": "", ".npmignore": "util/\n"}, SHARED, E),
    "bundled": ({**npm(main="dist/index.js", files=["dist", "lib"]), "lib/index.js": ""}, SHARED, []),
    "`__dirname` in a module": (ESM, {"a.js": "export const here = () => __dirname;"}, E),
    "`require` that is only declared": (ESM, {"a.ts": 'declare const require: any;\nrequire("fs");'}, E),
    "its own `require`": (ESM, {"a.js": 'const require = (x) => x;\nrequire("fs");'}, []),
    "CommonJS by its name": (ESM, {"a.cjs": 'module.exports = require("fs");'}, []),
}


@pytest.mark.parametrize(("base", "head", "found"), SHIPPING.values(), ids=SHIPPING)
def test_what_ships(repo, base, head, found):
    assert levels(repo, "broken-reference", base, head) == found


CORE = """
def dive(depth, gas='air'):
    return depth

def inner(a):
    return a

class Boat:
    berths: int = 2

    def moor(self):
        return 1
"""
LIBRARY = {**python(), "reef/__init__.py": "from reef.core import Boat, dive", "reef/core.py": CORE}
SCRIPT = "export function dive(depth: number, gas: string) { return depth; }\nexport const MAX = 40;\n"
PACKAGE = {**npm(main="dist/index.js"), "src/index.ts": 'export * from "./core";', "src/core.ts": SCRIPT}
TYPES = "export interface Gear { mask: string; fins?: boolean }\nexport enum Gas { Air, Nitrox }\n"
TYPED = {**PACKAGE, "src/core.ts": TYPES}
SUBPATHS = npm(exports={".": "./a.js", "./gas": "./gas.js"})
RENAMED = {"reef/core.py": CORE.replace("gas", "mix")}
API = {
    "a keyword": (LIBRARY, RENAMED, W),
    "announced": (LIBRARY, {**RENAMED, "CHANGELOG.md": "- `dive` takes `mix`."}, N),
    "not published": ({**LIBRARY, "pyproject.toml": "[project]\nname = 'reef'"}, RENAMED, []),
    "a new required one": (LIBRARY, {"reef/core.py": CORE.replace("'air'", "'air', *, buddy")}, W),
    "a method": (LIBRARY, {"reef/core.py": CORE.replace("moor", "tie")}, W),
    "a field": (LIBRARY, {"reef/core.py": CORE.replace("berths", "beds")}, W),
    "now a coroutine": (LIBRARY, {"reef/core.py": CORE.replace("def dive", "async def dive")}, W),
    "said not to break": (LIBRARY, {**RENAMED, "CHANGELOG.md": "- A non-breaking tidy-up."}, W),
    "a property": (TYPED, {"src/core.ts": TYPES.replace("fins", "flippers")}, W),
    "an enum's member": (TYPED, {"src/core.ts": TYPES.replace(", Nitrox", "")}, W),
    "an inherited property": (TYPED, {"src/core.ts": TYPES.replace("{ mask: string;", "extends Kit {")}, []),
    "a subpath": (SUBPATHS, npm(exports={".": "./a.js"}), W),
    "a subpath under a pattern": (SUBPATHS, npm(exports={".": "./a.js", "./*": "./*.js"}), []),
    "an export": (LIBRARY, {"reef/__init__.py": "from reef.core import dive"}, W),
    "an inner function": (LIBRARY, {"reef/core.py": CORE.replace("inner", "other")}, []),
    "a move": (
        LIBRARY,
        {"reef/core.py": None, "reef/b.py": CORE, "reef/__init__.py": "from reef.b import *"},
        [],
    ),
    "built to the top": (
        {**PACKAGE, **npm(main="./index.js")},
        {"src/core.ts": SCRIPT.replace("MAX", "LIMIT")},
        W,
    ),
    "moved behind two stars": (
        {
            **PACKAGE,
            "src/index.ts": 'export * from "./core"; export * from "./all";',
            "src/all.ts": 'export * from "./b";',
            "src/b.ts": "",
        },
        {"src/core.ts": "", "src/b.ts": SCRIPT},
        [],
    ),
    "behind a star": (PACKAGE, {"src/core.ts": SCRIPT.replace("MAX", "LIMIT")}, W),
    "reordered": (
        PACKAGE,
        {"src/core.ts": SCRIPT.replace("depth: number, gas: string", "gas: string, depth: number")},
        W,
    ),
    "a parameter's name in TypeScript": (PACKAGE, {"src/core.ts": SCRIPT.replace("gas", "mix")}, []),
}


@pytest.mark.parametrize(("base", "head", "found"), API.values(), ids=API)
def test_public_api(repo, base, head, found):
    assert levels(repo, "broken-api", base, head) == found


@pytest.mark.parametrize(
    ("summary", "level"),
    [
        ("Remove the max-depth option", "note"),
        ("Tidy\n\n- Remove the unused\n  max-depth option", "note"),
        ("Replace 'max' with 'greatest' in names", "note"),
        ("Remove a typo from the max depth docs", "warning"),
        ("Replace the max with a constant", "warning"),
    ],
)
def test_a_break_may_be_owned_up_to_in_other_words(repo, summary, level):
    repo.commit(python() | {"reef/__init__.py": "def dive(max_depth=1):\n    return max_depth\n"})
    repo.write({"reef/__init__.py": "def dive(greatest_depth=1):\n    return greatest_depth\n"})
    findings = api.check(repo.path, static=True, summary=summary).findings
    assert [finding.severity for finding in findings if finding.rule == "broken-api"] == [level]
