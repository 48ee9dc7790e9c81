"""Each pair differs in the one sign that tells a slip from a removal that was meant."""

from typing import NamedTuple

import pytest


class Pair(NamedTuple):
    before: str
    #: With a SLOT for each of the two fillings.
    after: str
    meant: str
    slip: str
    message: str = ""
    path: str = "app/code.py"


SELL = "def sell(shop, item):\n    shop.open()\n    shop.ring(item)\n    shop.close()\n"
COUNTS = [f"    STATS.count_{n}()\n" for n in range(11)]
SERVE = "def serve(app, port):\n    app.start(quiet=True, backlog=64)\n    return app\n"
WATCH = "def sweep():\n    CACHE.prune()\ndef run(pool):\n    pool.open()\n    pool.spawn(sweep)\n"
FIND = "def find(db, limit):\n    db.open()\n"
FIND_ALL = FIND + "".join(f"    if db.has_{n}:\n        db.skip_{n}(limit)\n" for n in range(4))
TOKEN = "export function keep(box, token) {\n  if (@@) box.set(token);\n}\n"
ROUTES = 'app.get("/a", (q, r) => r.send(a()));\napp.get("/api/jobs/stop", (q, r) => r.send(stop()));\n'
BUTTON = """
export function Row({ api }) {
  const save = async () => { await api.save(); };
  return <Button onClick={save} />;
}
"""
HANDLED = BUTTON.replace("save = async ()", "store = async (id)").replace("{save}", "{() => { SLOT }}")
SCRIPT = "export const db = open();\n@@"
MAIN = "async function main() {\n  await db.migrate();\n}\nmain();\nSLOT"
MODE = "def run(job):\n    if @@:\n        raise ValueError\n    job.start()\n"
SHOW = """
def _put(out, text):
    try:
        out.write(text)
    except UnicodeError:
        pass
def show(out, text):
    _put(out, text)
    out.flush()
"""
BELL = "class Till:\n    def __init__(self):\n        self.log = []\n@@    def sell(self):\n        self.open()\n"
STEPS = "".join(f"def spare_{n}():\n    return {n}\n" for n in range(30))
RUNNER = "import asyncio\nasync def go():\n    await DB.open()\ndef main():\n    DB.prepare()\n    asyncio.run(go())\n"
MAKE = "async function start(dir) {\n  await fs.mkdir(dir);\n}\n"
NAMED = "def keep(box, name):\n    if name:\n        box.put(name)\n"
FLAG = "class Door:\n    def shut(self):\n        self.bolt()\n        self.is_open = False\n        self.dim()\n"
ROUTER = """
def route(path, request):
@@    if path == "/socket" and not request.is_admin:
        raise PermissionError
    return upgrade(request)
"""
FETCH = "export async function label(make) {\n  const text = await make();\n  show(text);\n}\n"
PAIRS = {
    "the write moves into a helper that is used": Pair(
        FLAG,
        FLAG.replace("self.is_open = False", "self.log = 1")
        + "    def _mark(self):\n        self.is_open = False\nSLOT",
        "    def lock(self):\n        self._mark()\n",
        "",
    ),
    "the function is no longer async": Pair(
        FETCH, FETCH.replace("await ", "").replace("async ", "SLOT"), "", "async ", path="label.ts"
    ),
    "a test for emptiness follows the test of the type": Pair(
        NAMED,
        "def keep(box, name):\n    if isinstance(name, str):\n        text = name.strip()\nSLOT        box.put(text)\n",
        "        if not text:\n            return\n",
        "",
    ),
    "what it was called on goes too": Pair(
        BELL.replace("@@", "        self.bell = Bell()\n") + "        self.bell.ring()\n        self.close()\n",
        BELL.replace("@@", "SLOT") + "        self.log.append(1)\n        self.close()\n",
        "",
        "        self.bell = Bell()\n",
    ),
    "the file mostly loses code": Pair(
        SELL + "".join(COUNTS[:3]) + STEPS, SELL + "SLOT", "", STEPS, "Tidy"
    ),
    "a step moves into a coroutine that is run": Pair(
        RUNNER,
        "import asyncio\nasync def go():\n    DB.prepare()\n    await DB.open()\ndef main():\n    SLOT\n",
        "asyncio.run(go())",
        "go()",
    ),
    "a callback takes the place of the await": Pair(
        MAKE, MAKE.replace("await fs.mkdir(dir)", "SLOT"),
        "await new Promise((done) => { fs.mkdir(dir, () => done()); })", "fs.mkdir(dir)", path="start.ts",
    ),
    "a route is registered in another way": Pair(
        ROUTES, ROUTES.replace('app.get("/api/jobs/stop", (q, r) => r.send(stop()));', "SLOT"),
        'app.route("/api/jobs/stop", (c) => c.db.jobs.halt(c.id));',
        'app.post("/api/jobs/stop", (c) => c.db.jobs.halt(c.id));', path="app.ts",
    ),
    "the function is reworked": Pair(
        SELL, SELL.replace("    shop.ring(item)\n", "SLOT").replace("item", "_"), "".join(COUNTS), COUNTS[0]
    ),
    "a refactor has other steps for it": Pair(
        SELL.replace("shop.ring(item)", "shop.total = price(item)"),
        SELL.replace("    shop.ring(item)\n", "    shop.total = item\nSLOT"),
        "".join(COUNTS[:3]),
        "",
        "Tidy the shop",
    ),
    "an argument is now given elsewhere": Pair(
        SERVE,
        SERVE.replace(", backlog=64", "") + "SLOT",
        "def listen(app):\n    app.bind(backlog=64)\n",
        "",
        "Move the options",
    ),
    "an argument is spelt in another way": Pair(
        SERVE, SERVE.replace(", backlog=64", "SLOT"), ", queue=Queue()", "", "Tidy the server"
    ),
    "the function that a step used goes too": Pair(
        WATCH,
        "SLOTdef run(pool):\n    pool.open()\n    STATS.count()\n",
        "",
        "def sweep():\n    CACHE.prune()\n",
    ),
    "a helper is inlined": Pair(
        SHOW, "def show(out, text):\n    out.write(SLOT)\n    out.flush()\n", "ascii_only(text)", "text"
    ),
    "a wording changes": Pair(
        'def show(ui):\n    ui.group("Output files", "plain")\n',
        "def show(ui):\n    ui.group(SLOT)\n",
        '"Files", "plain"',
        '"Output files", "bold"',
        "Tidy the help",
    ),
    "an exit becomes an error": Pair(
        "import sys\ndef run(job):\n    if job.odd:\n        sys.exit(1)\n    job.start()\n",
        "import sys\ndef run(job):\n    if job.odd:\n        SLOT\n    job.start()\n",
        "raise ValueError(job)",
        "STATS.count(job)",
    ),
    "a test of the type comes with a pattern": Pair(
        TOKEN.replace("@@", "token"),
        TOKEN.replace("@@", 'typeof token === "string"SLOT'),
        " && SHAPE.test(token)",
        "",
        path="keep.ts",
    ),
    "a route moves under a prefix": Pair(
        ROUTES,
        ROUTES.splitlines()[0] + '\njobs.get("SLOT", (q, r) => queue.halt(r));\n',
        "/stop",
        "/list",
        path="routes.ts",
    ),
    "a handler in markup cannot wait": Pair(BUTTON, HANDLED, "void store(1);", "store(1); api.quit();", path="row.tsx"),
    "a script ends in its main function": Pair(
        SCRIPT.replace("@@", "await db.migrate();\n"), SCRIPT.replace("@@", MAIN), "", "db.serve();\n", path="cli.ts"
    ),
}  # fmt: skip


@pytest.mark.parametrize("pair", PAIRS.values(), ids=PAIRS)
def test_only_the_slip_is_a_warning(warnings, pair):
    def found(filling):
        return warnings(pair.before, pair.after.replace("SLOT", filling), pair.path, message=pair.message)

    assert found(pair.meant) == []
    assert found(pair.slip)


def test_a_parameter_may_outlive_a_body_that_is_written_anew(warnings):
    assert warnings(FIND_ALL, FIND + "    return db.everything\n") == []
    assert warnings(FIND + "    return db.rows(limit)\n", FIND + "    return db.rows()\n")


def test_in_a_redesign_only_a_loss_that_stands_out_is_a_warning(warnings):
    def program(body):
        return "".join(f"def job_{n}(io):\n    io.open()\n" + body.replace("#", str(n)) for n in range(7))

    before = program("    if io.has_#:\n        io.read_#()\n") + SERVE
    assert warnings(before, program("") + SERVE, message="Simplify the jobs") == []
    [found] = warnings(before, program("") + SERVE.replace(", backlog=64", ""), message="Simplify the jobs")
    assert "`backlog`" in found


@pytest.mark.parametrize(
    ("test", "is_access"), [('job.mode == "forbidden"', False), ('job.role != "admin"', True)]
)
def test_a_state_that_is_called_forbidden_is_no_right(warnings, test, is_access):
    [found] = warnings(MODE.replace("@@", test), "def run(job):\n    job.start()\n")
    assert ("guarded access" in found) == is_access


def test_a_script_throws(warnings):
    before = "export function run(job) {\n  if (job.odd) throw new Error('odd');\n  job.start();\n}\n"
    [found] = warnings(before, "export function run(job) {\n  job.start();\n}\n", "run.ts")
    assert "it threw `Error`" in found


def test_a_dispatcher_that_already_picks_its_tags_gives_a_note(warnings):
    def sender(*kinds):
        sends = "".join(f'  bus.emit({{ type: "{kind}" }});\n' for kind in kinds)
        return {"send.ts": f"export function send(bus) {{\n{sends}}}\n"}

    cases = 'case "opened": return 1; case "closed": return 2;'
    reducer = {"count.ts": f"export function count(event) {{ switch (event.type) {{ {cases} }} }}\n"}
    assert warnings(reducer | sender("opened", "closed"), sender("opened", "closed", "paused"))
    older = ("opened", "closed", "ticked")
    assert warnings(reducer | sender(*older), sender(*older, "paused")) == []


def test_a_variable_that_is_now_filled_in_one_way_is_still_tested(findings):
    code = """
        async function locate(db, key) { if (db.isOld) return db.legacy; return db.rows[key]; }
        export async function save(db, key) {
          const root = await locate(db, key);
          if (!root) throw new Error("none");
          db.put(root);
        }
    """
    found = findings(
        code,
        code.replace("await locate(db, key)", "db.rows[key]").replace("async function locate", "//"),
        "save.ts",
    )
    assert found and not [finding for _, finding in found if "lacks `root`" in finding.message]


def test_a_coroutine_may_become_a_stream(warnings):
    before = "async def _work(job):\n    await job.step()\nasync def run(job):\n    await _work(job)\n"
    after = "async def _work(job):\n    yield await job.step()\nasync def run(job):\n    %s\n"
    assert warnings(before, after % "async for event in _work(job):\n        yield event") == []
    assert warnings(before, after % "_work(job)")


def test_long_texts_are_quoted_where_they_differ(warnings):
    code = "def load(disk):\n    disk.read('" + "folder/" * 12 + "%s')\n"
    [found] = warnings(code % "old", code % "new", message="Refactor load")
    assert "/old'`" in found and "/new'`" in found


@pytest.mark.parametrize(
    ("text", "is_found"), [("delete from seats where sold", True), ("There are seats for sale", False)]
)
def test_a_query_is_no_wording(warnings, text, is_found):
    code = "def clear(db):\n    db.send('%s')\n"
    found = warnings(code % text, code % text.rpartition(" ")[0], message="Refactor clear")
    assert bool(found) == is_found


def test_a_callback_for_progress_does_not_wait(warnings):
    after = MAKE.replace("await fs.mkdir(dir)", "fs.mkdir(dir, (done) => show(done))")
    assert warnings(MAKE, after, "start.ts")


@pytest.mark.parametrize(("door", "is_found"), [('path == "/health"', False), ("request.debug", True)])
def test_another_route_is_no_way_round_this_ones_check(warnings, door, is_found):
    after = ROUTER.replace("@@", f"    if {door}:\n        return serve(request)\n")
    assert bool(warnings(ROUTER.replace("@@", ""), after)) == is_found


@pytest.mark.parametrize(("other", "is_found"), [("    else:\n    ", False), ("", True)])
def test_a_lock_is_not_held_in_the_other_branch(warnings, other, is_found):
    code = "def save(db):\n    if db.shared:\n        db.lock.acquire()\n" + other + "    db.write()\n"
    after = "def save(db):\n    if not db.shared:\n        db.write()\n    else:\n        db.lock.acquire()\n"
    assert any("ran under" in each for each in warnings(code, after, message="Refactor save")) == is_found
