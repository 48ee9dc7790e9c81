"""New code that is not used, not guarded as its siblings are, or written again."""

import textwrap

import pytest


def joined(*parts):
    return "\n\n".join(textwrap.dedent(part).strip() for part in parts) + "\n"


def said(repo, rule, base, head):
    return [finding["message"].split("`")[1] for finding in repo.findings(rule, base, head)]


SHIP = """
    class Dock:
        def __init__(self):
            self.crates = []

        def load(self, crate):
            self.crates.append(crate)

    def ship(crate):
        Dock().load(crate)
"""
MAIN = """
    import argparse
    from app.dock import ship

    parser = argparse.ArgumentParser()
    parser.add_argument("--crate")
    ship(parser.parse_args().crate)
"""
APP = {"app/__init__.py": "", "app/dock.py": joined(SHIP), "app/__main__.py": joined(MAIN)}
INSPECT = "def inspect(crate):\n    assert crate"
TEST = {
    "tests/test_new.py": "from app.dock import *\n\ndef test_new():\n    assert inspect(1) or Dock().seal()\n"
}
LIBRARY = '[build-system]\nrequires = []\n[project]\nname = "app"\n'
SCRIPT = {
    "package.json": '{"name": "app", "private": true}',
    "src/dock.ts": "export function ship(crate: number) { return [crate]; }\n",
    "src/main.ts": 'import { ship } from "./dock";\nship(1);\n',
}
NEW_SCRIPT = {
    "src/dock.ts": SCRIPT["src/dock.ts"] + "export function inspect(crate: number) { return crate > 0; }\n",
    "src/dock.test.ts": 'import { inspect } from "./dock";\nit("is", () => expect(inspect(1)).toBe(true));\n',
}
TOW = "interface How { knots: number }\nexport function tow(how: How) { return pull(how.knots); }\n"
EITHER = """interface Options { size?: number }
function pack(options: Options | number) {
  const { size } = typeof options === "number" ? { size: options } : options;
  return size;
}
"""
HANDED_ON = EITHER.replace("return size", "return send(size, options)")
UNWIRED = {
    "a function": (APP, {"app/dock.py": joined(SHIP, INSPECT), **TEST}, ["inspect"]),
    "imported and not called": (
        APP,
        {"app/checks.py": INSPECT, "app/dock.py": joined("from app.checks import inspect", SHIP), **TEST},
        ["inspect"],
    ),
    "a method": (
        APP,
        {
            "app/dock.py": SHIP.replace(
                "    def load", "    def seal(self):\n            return 1\n\n        def load"
            ),
            **TEST,
        },
        ["seal"],
    ),
    "a field": (APP, {"app/dock.py": SHIP.replace("= []", "= []\n            self.limit = 9")}, ["limit"]),
    "a parameter": (
        APP,
        {"app/dock.py": SHIP.replace("ship(crate)", "ship(crate, dry_run=False)")},
        ["dry_run"],
    ),
    "a flag": (
        APP,
        {"app/__main__.py": MAIN.replace('crate")', 'crate")\n    parser.add_argument("--dry-run")')},
        ["dry_run"],
    ),
    "typescript": (SCRIPT, NEW_SCRIPT, ["inspect"]),
    "a program's first class": (
        {"manage.py": "", "app/settings.py": "HOOKS = []"},
        {"app/dock.py": "class Dock:\n    limit = 9", **TEST},
        ["Dock"],
    ),
    "a property of options": (
        {**SCRIPT, "src/tow.ts": TOW},
        {"src/tow.ts": TOW.replace("knots: number", "knots: number; dryRun?: boolean")},
        ["dryRun"],
    ),
    "options that are handed on": (
        {**SCRIPT, "src/tow.ts": TOW.replace("pull(", "pull(how, ")},
        {"src/tow.ts": TOW.replace("pull(", "pull(how, ").replace("number", "number; dryRun?: boolean")},
        [],
    ),
    "found by a framework": (
        SCRIPT,
        {"src/routes/crates/+server.ts": "export function POST() { return 1; }", "src/a.test.ts": "POST();"},
        [],
    ),
    "said to be for tests": (APP, {"app/dock.py": joined(SHIP, f"# For tests.\n{INSPECT}"), **TEST}, []),
    "a view of an object's state": (
        APP,
        {
            "app/dock.py": SHIP.replace(
                "    def load",
                "    def get_all(self):\n            return list(self.crates)\n\n        def load",
            ),
            "tests/test_new.py": "from app.dock import Dock\n\ndef test_new():\n    assert not Dock().get_all()",
        },
        [],
    ),
    "groundwork": (APP, {"app/crane.py": joined(INSPECT, "def seal():\n    return 1"), **TEST}, []),
    "called": (APP, {"app/dock.py": joined(SHIP + "        inspect(crate)", INSPECT), **TEST}, []),
    "registered": (APP, {"app/dock.py": joined(SHIP, "@app.command()\n" + INSPECT), **TEST}, []),
    "named in settings": (
        APP,
        {"app/dock.py": joined(SHIP, INSPECT), "hooks.yaml": "on: app.dock.inspect", **TEST},
        [],
    ),
    "a library's": ({**APP, "pyproject.toml": LIBRARY}, {"app/dock.py": joined(SHIP, INSPECT), **TEST}, []),
    "beside others that only tests use": (
        {"app/dock.py": joined(SHIP)},
        {"app/dock.py": joined(SHIP, INSPECT), **TEST},
        [],
    ),
    "a namesake of an entry point": (
        {
            **SCRIPT,
            "package.json": '{"name": "app", "exports": "./plugins/dock.js"}',
            "src/plugins/dock.ts": "",
        },
        NEW_SCRIPT,
        ["inspect"],
    ),
    "in an entry point": (
        {**SCRIPT, "package.json": '{"name": "app", "exports": "./dist/dock.js"}'},
        NEW_SCRIPT,
        [],
    ),
    "an option of a union": (
        {**SCRIPT, "src/o.ts": EITHER},
        {"src/o.ts": EITHER.replace("}\n", "; fast?: boolean }\n", 1)},
        ["fast"],
    ),
    "an option that is handed on": (
        {**SCRIPT, "src/o.ts": HANDED_ON},
        {"src/o.ts": HANDED_ON.replace("}\n", "; fast?: boolean }\n", 1)},
        [],
    ),
    "exported by a package": (
        {
            **SCRIPT,
            "package.json": '{"name": "app", "main": "x.js"}',
            "src/index.ts": 'export * from "./dock";',
        },
        NEW_SCRIPT,
        [],
    ),
}


@pytest.mark.parametrize(("base", "head", "names"), UNWIRED.values(), ids=UNWIRED)
def test_unwired_code(repo, base, head, names):
    assert said(repo, "unwired-code", base, head) == names


def test_a_file_that_a_partial_clone_lacks_does_not_matter(repo):
    repo.commit({**APP, "chart.bin": "depths"})
    repo.commit({"app/dock.py": joined(SHIP, INSPECT), **TEST})
    blob = repo.git("rev-parse", "HEAD:chart.bin").strip()
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert len(repo.check("--static", "--base", "HEAD^", "--head", "HEAD").findings("unwired-code")) == 1


KEEPER = """
    from fastapi import Depends
    from flask_login import login_required
    from typing import Annotated

    def keeper(user):
        if user.job != "keeper":
            raise LookupError(user)

    def session():
        return connect()

    Keeper = Annotated[str, Depends(keeper)]
"""
STYLES = {
    "a dependency": "@api.get('/{0}')\ndef {0}(db=Depends(session), who=Depends(keeper)):\n    return db.{0}()",
    "a decorator's option": "@api.post('/{0}', dependencies=[Depends(keeper)])\ndef {0}():\n    return db.{0}()",
    "a library's decorator": "@api.route('/{0}')\n@login_required\ndef {0}():\n    return db.{0}()",
    "an alias": "@api.get('/{0}')\ndef {0}(who: Keeper):\n    return db.{0}()",
    "a right each": "@api.route('/{0}')\n@permission_required('{0}')\ndef {0}():\n    return db.{0}()",
    "a mixin": "class {0}(LoginRequiredMixin, ListView):\n    model = Lamp",
    "a view's rights": "class {0}(ModelViewSet):\n    permission_classes = [IsKeeper]\n    model = Lamp",
    "a call": "@cli.command()\ndef {0}(user):\n    keeper(user)\n    return db.{0}()",
    "a test": "def {0}(request):\n    if not request.user.on_duty:\n        return Reply(403)\n    return db.{0}()",
    "a plain answer": "def {0}(message):\n    if not is_admin(message):\n        return 'no'\n    return db.{0}()",
}
BARE = {
    "a plain answer": ("    if not is_admin(message):\n        return 'no'\n", ""),
    "a dependency": (", who=Depends(keeper)", ""),
    "a decorator's option": (", dependencies=[Depends(keeper)]", ""),
    "a library's decorator": ("@login_required\n", ""),
    "an alias": ("who: Keeper", "who: str"),
    "a right each": ("@permission_required('{0}')", "@cached(60)"),
    "a mixin": ("LoginRequiredMixin, ", ""),
    "a view's rights": ("    permission_classes = [IsKeeper]\n", ""),
    "a call": ("    keeper(user)\n", ""),
    "a test": ("    if not request.user.on_duty:\n        return Reply(403)\n", ""),
}


@pytest.mark.parametrize("style", STYLES)
def test_a_handler_without_its_siblings_check(repo, style):
    old = [STYLES[style].format(name) for name in ("lamps", "oil", "logs")]
    new = [STYLES[style].format("keys"), STYLES[style].replace(*BARE[style]).format("fog")]
    base, head = ({"light.py": joined(KEEPER, *each)} for each in (old, old + new))
    assert said(repo, "unguarded-sibling", base, head) == ["fog"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (STYLES["a call"], "@cli.command()\ndef fog(user):\n    return lamps(user)"),
        (STYLES["a library's decorator"], "@api.route('/fog')\n@signed\ndef fog():\n    return db.fog()"),
        (STYLES["a library's decorator"], "@api.route('/ping')\ndef ping():\n    return 'ok'"),
        (STYLES["a library's decorator"], "@api.route('/signup')\ndef join():\n    return db.add()"),
        (STYLES["a mixin"], "class fog(lamps, DetailView):\n    model = Fog"),
        (
            "@api.get('/{0}')\ndef {0}(db=Depends(session)):\n    return db.{0}()",
            "@api.get('/x')\ndef x():\n    f()",
        ),
        (
            "@api.get('/{0}')\ndef {0}(id):\n    row = db.get(id)\n    if not row:\n        raise Gone()\n    return row",
            "@api.get('/all')\ndef every():\n    return db.all()",
        ),
    ],
)
def test_a_handler_that_owes_no_check(repo, old, new):
    old = [old.format(name) for name in ("lamps", "oil", "logs")]
    base, head = ({"light.py": joined(KEEPER, *each)} for each in (old, [*old, new]))
    assert said(repo, "unguarded-sibling", base, head) == []


def test_views_that_write_are_siblings_among_open_ones(repo):
    view = "class {}({}View):\n    model = Lamp".format
    old = [
        view("lamps", "List"),
        view("add", "LoginRequiredMixin, Create"),
        view("drop", "LoginRequiredMixin, Delete"),
    ]
    new = [view("edit", "Update"), view("one", "Detail")]
    base, head = ({"light.py": joined(*each)} for each in (old, old + new))
    assert said(repo, "unguarded-sibling", base, head) == ["edit"]


def test_routes_are_siblings_by_prefix_and_by_folder(repo):
    routes = ['"/home"', '"/me/a", auth', '"/me/b", auth']
    code = "const auth = (q, s, n) => { if (!q.user) return s.sendStatus(401); n(); };\n"
    old, new = (
        code + "".join(f"app.get({r}, (q, s) => s.json(db.x));\n" for r in each)
        for each in (routes, [*routes, '"/me/c"', '"/faq"'])
    )
    check = "  const s = await session();\n  if (!s?.user) return Response.json({}, { status: 401 });\n"
    route = "export async function GET() {{\n{}  return db.all();\n}}\n"
    base = {"site.js": old, **{f"app/api/{name}/route.ts": route.format(check) for name in "ab"}}
    head = {"site.js": new, "app/api/c/route.ts": route.format("")}
    assert sorted(said(repo, "unguarded-sibling", base, head)) == ["GET", "GET /me/c"]


SERVER = """
    const { requireAuth } = require("./auth");
    const lamps = require("./lamps");
    const signedIn = t.procedure.use(({ ctx, next }) => { if (!ctx.user) throw new Error(); return next(); });
"""
GUARDED = 'app.get("/a", requireAuth, lamps.list); app.put("/b", requireAuth, lamps.light);'
MOUNTED = 'app.use(requireAuth); app.get("/a", lamps.list); app.put("/b", lamps.light);'
PROCEDURES = "a: signedIn.query(() => db.a()), b: signedIn.input(id).mutation(() => db.b()) });"
SERVERS = {
    "a controller's method": ("{}", GUARDED, 'app.post("/c", lamps.trim);', ["POST /c"]),
    "a wrapped function": ("{}", GUARDED, 'app.post("/c", caught(async () => db.c()));', ["POST /c"]),
    "only a validator": ("{}", GUARDED, 'app.post("/c", validate(shape), lamps.trim);', ["POST /c"]),
    "above the middleware": ("{}", MOUNTED, 'app.post("/c", lamps.trim);', ["POST /c"]),
    "in a chain": ("app\n{}", GUARDED.replace("; app", "")[3:], '.post("/c", lamps.trim)', ["POST /c"]),
    "a procedure": ("router({{\n{}", PROCEDURES, "c: publicProcedure.query(() => db.c()),", ["c"]),
    "a guarded procedure": ("router({{\n{}", PROCEDURES, "c: signedIn.query(() => db.c()),", []),
    "under a guarded prefix": ("{}", GUARDED, 'app.use("/c", requireAuth); app.get("/c/d", lamps.trim);', []),
    "another right": ("{}", GUARDED, 'app.post("/c", adminOnly, lamps.trim);', []),
}


@pytest.mark.parametrize(("frame", "old", "new", "names"), SERVERS.values(), ids=SERVERS)
def test_a_new_route_of_a_server(repo, frame, old, new, names):
    base, head = ({"site.js": joined(SERVER, frame.format(each))} for each in (old, f"{new}\n{old}"))
    assert said(repo, "unguarded-sibling", base, head) == names


SLUG = """
    export function slug(title: string) {
      if (!title) return "untitled";
      return title.normalize("NFKD").toLowerCase().trim().replace(/[^a-z0-9]+/g, "-").slice(0, 60);
    }
"""


@pytest.mark.parametrize(
    ("edit", "is_found"),
    [
        (('.normalize("NFKD")', ""), True),
        (('if (!title) return "untitled";', ""), True),
        (("a-z0-9", "a-z"), True),
        (("toLowerCase", "toUpperCase"), False),
        (("", ""), False),
    ],
)
def test_a_function_written_again(repo, edit, is_found):
    copy = (
        SLUG.replace("slug", "toPath").replace(*edit).replace("title", "name").replace("unnamed", "untitled")
    )
    assert said(repo, "duplicated-code", {"a.ts": SLUG}, {"b.ts": copy}) == ["toPath"] * is_found


@pytest.mark.parametrize("keeps_the_check", [True, False])
def test_a_long_copy_may_swap_a_helper(repo, keeps_the_check):
    check = "        if key == '__class__':\n            continue\n"
    old = (
        "def read(text):\n    found = {}\n    for pair in text.lstrip('?').split('&'):\n"
        f"        key, _, value = pair.partition('=')\n{check}"
        "        found.setdefault(key.lower(), []).extend(unquote(value).splitlines())\n    return found\n"
    )
    new = old.replace("read", "parse").replace("unquote", "decode").replace(check, check * keeps_the_check)
    assert said(repo, "duplicated-code", {"a.py": old}, {"b.py": new}) == ["parse"] * (not keeps_the_check)


def test_a_copy_of_plain_branches(repo):
    fix = "    if n == 11:\n        return 'many'\n"
    rest = "".join(
        f"    if n < {n}:\n        return '{word}'\n" for n, word in ((2, "one"), (3, "two"), (5, "few"))
    )
    base = {"a.py": f"def form(n):\n{fix}{rest}    return form(n % 10)\n"}
    head = {"b.py": f"def plural(n):\n{rest}    return plural(n % 10)\n"}
    assert said(repo, "duplicated-code", base, head) == ["plural"]


def test_a_generic_function_written_again(repo):
    copy = SLUG.replace("slug", "toPath").replace('.normalize("NFKD")', "")
    assert said(repo, "duplicated-code", {"a.ts": SLUG.replace("slug", "slug<T>")}, {"b.ts": copy}) == [
        "toPath"
    ]


def test_a_long_fix_does_not_hide_the_copy(repo):
    fix = "    text = html.unescape(text).expandtabs(4).encode('latin-1', 'replace').decode()\n"
    rest = "    words = text.casefold().split(';')\n    words.sort()\n    return ' '.join(words)\n"
    base, head = {"a.py": f"def tidy(text):\n{fix}{rest}"}, {"b.py": f"def neat(text):\n{rest}"}
    assert said(repo, "duplicated-code", base, head) == ["neat"]


@pytest.mark.parametrize(("use", "found"), [("self.crates.append(bay)", []), ("bay.clear()", ["_bay"])])
def test_a_private_field_may_keep_a_spare_reference(repo, use, found):
    steps = "\n            ".join(["= []", "bay = dict()", use, "self._bay = bay"])
    assert said(repo, "unwired-code", APP, {"app/dock.py": SHIP.replace("= []", steps)}) == found
