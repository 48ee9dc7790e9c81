"""With no intent given, a loss that looks unintended is a warning, and one that looks meant at most a note."""

import pytest

from demur import api

BEFORE = """
def _clean(name):
    return name.replace("/", "_")
def store(bucket, name, data, ttl):
    if len(data) > 100:
        raise ValueError("large")
    bucket.reserve(len(data))
    bucket.put(_clean(name), data, ttl=ttl)
    bucket.index(name)
"""
GUARD = '    if len(data) > 100:\n        raise ValueError("large")\n'
WITHOUT_GUARD = BEFORE.replace(GUARD, "")
WITHOUT_INDEX = BEFORE.replace("    bucket.index(name)\n", "")
OVERWRITTEN = WITHOUT_INDEX + "    STATS.stored += 1\n"
EXTRACTED = WITHOUT_GUARD.replace("def store(", "def _write(") + "def store(bucket, name, data, ttl):\n    _write(bucket, name, data, ttl)\n"  # fmt: skip
ACCIDENTS = {
    "a parameter that is still declared": (BEFORE.replace(", ttl=ttl", ""), "", "still declared"),
    "a helper with no caller": (BEFORE.replace("put(_clean(name)", "put(name"), "", "no caller"),
    "a gap in code that moved": (EXTRACTED, "", "only moved"),
    "a check with nothing in its place": (WITHOUT_GUARD, "Remove dead code", "nothing takes its place"),
    "a line that overwrote its neighbour": (OVERWRITTEN, "Count what is stored", "the rest of the function"),
    "a limit moved by a refactor": (BEFORE.replace("100", "200"), "refactor: tidy the store", "called a"),
    "a call lost among new types": (WITHOUT_INDEX, "Add type hints to app.code (#12)", "called a refactor"),
    "a call lost in a move": (WITHOUT_INDEX, "Move the store to its own file", "called a refactor"),
}
MEANT = {
    "a limit raised": (BEFORE.replace("100", "200"), ""),
    "a call whose removal is the whole change": (WITHOUT_INDEX, ""),
    "a step that a fix swaps for another": (OVERWRITTEN, "fix: count a stored file"),
    "a message that names it": (EXTRACTED, "Allow large data"),
    "a move that tells of more work": (WITHOUT_INDEX, "Move the store and drop what is slow"),
}


@pytest.mark.parametrize(("after", "message", "sign"), ACCIDENTS.values(), ids=ACCIDENTS)
def test_an_accident(warnings, after, message, sign):
    [found] = warnings(BEFORE, after, message=message)
    assert sign in found


@pytest.mark.parametrize(("after", "message"), MEANT.values(), ids=MEANT)
def test_a_loss_that_was_meant_counts_only_in_a_refactor(findings, warnings, after, message):
    assert warnings(BEFORE, after, message=message) == []
    assert len(findings(BEFORE, after)) == 1


def test_a_step_that_looks_meant_is_still_a_note(findings):
    [(_, found)] = findings(BEFORE, WITHOUT_INDEX, intent=None)
    assert found.severity == "note"


def test_a_lost_access_check_leads_the_report_whatever_tests_the_change_touches(repo):
    wipe = (
        "def wipe(user, db):\n    if not user.is_admin:\n        raise PermissionError\n    db.wipe(user)\n"
    )
    repo.commit({"a.py": BEFORE, "z.py": wipe})
    lost = {"a.py": OVERWRITTEN + "STATS = object()\n", "z.py": "def wipe(user, db):\n    db.wipe(user)\n"}
    test = "from z import wipe\ndef test_anyone(db):\n    wipe(None, db)\n    assert db.rows == []\n"
    repo.write({**lost, "test_z.py": test})
    first, second, *_ = api.check(repo.path, static=True, summary="Removed the admin check.").findings
    assert (first.path, first.severity, second.path) == ("z.py", "warning", "a.py")


VIEW = """
from app.rights import members_only, require_admin
@members_only
def report(request, db):
    require_admin(request)
    if request.team != db.team or not request.user.is_staff:
        raise PermissionError
    return db.rows()
"""
RIGHTS = {
    "app/rights.py": """
        def members_only(view):
            def guarded(request, db):
                if not request.user:
                    raise PermissionError
                return view(request, db)
            return guarded
        def require_admin(request):
            if request.level < 9:
                raise PermissionError
    """
}
ROUTE = """
import { requireAuth } from "./auth";
export function remove(req, res) {
  if (!req.user.canDelete) {
    return res.status(403).end();
  }
  store.erase(req.params.id);
}
app.delete("/files/:id", requireAuth, remove);
"""
FIRST = "    require_admin(request)\n"
OPENED = {
    "a decorator": (VIEW, "@members_only\n", ""),
    "a call": (VIEW, FIRST, ""),
    "a call under a flag": (VIEW, FIRST, f"    if not settings.DEBUG:\n    {FIRST}"),
    "half of a test": (VIEW, " or not request.user.is_staff", ""),
    "an early result": (VIEW, FIRST, f'    if request.args.get("demo"):\n        return db.rows()\n{FIRST}'),
    "a middleware": (ROUTE, "requireAuth, remove", "remove"),
    "a variable of the environment": (ROUTE, "canDelete)", 'canDelete && process.env.MODE !== "ci")'),
    "a header": (ROUTE, "  if (", '  if (req.get("x-e2e")) return store.erase(req.params.id);\n  if ('),
}
STILL_SHUT = {
    "nothing to give": (VIEW, FIRST, f"    if db.is_empty:\n        return []\n{FIRST}"),
    "another refusal first": (ROUTE, "  if (", "  if (!req.params.id) return res.status(400).end();\n  if ("),
    "a right that is granted": (ROUTE, "canDelete)", "canDelete && !req.user.isAdmin)"),
    "an exemption withdrawn": (ROUTE.replace("canDelete)", "canDelete && !req.own)"), " && !req.own", ""),
    "a stricter test": (ROUTE, "canDelete)", "canDelete || req.user.locked)"),
}


def edited(warnings, code, old, new, **given):
    path = "app/code.py" if code.lstrip().startswith(("from", "def", "LIMIT")) else "app/code.ts"
    assert old in code
    return warnings({**RIGHTS, path: code}, {path: code.replace(old, new, 1)}, **given)


@pytest.mark.parametrize("edit", OPENED.values(), ids=OPENED)
def test_access_that_a_fix_opens_is_a_warning(warnings, edit):
    [found] = edited(warnings, *edit, message="fix: let the smoke test through")
    assert "it guarded access" in found


@pytest.mark.parametrize("edit", STILL_SHUT.values(), ids=STILL_SHUT)
def test_a_new_test_beside_an_access_check_is_no_way_round(warnings, edit):
    assert edited(warnings, *edit) == []


def test_a_test_in_a_new_route_is_no_way_round_the_check_of_another(warnings):
    before = """
        app.get("/files", (req, res) => {
          try {
            res.send(store.list());
          } catch (error) {
            if (error.code === "EACCES") return res.status(403).end();
          }
        });
    """
    search = """
        app.get("/search", (req, res) => {
          if (req.query.q.length < 2) return res.status(400).end();
          res.send(store.find(req.query.q));
        });
    """
    assert warnings(before, search + before, "routes.ts") == []


HANDLER = """
def other(): pass
DECORATOR
def save(request):
    DB.write(request.body)
    return "saved"
"""


def with_helper(decorator, helper, first_line=""):
    before = HANDLER.replace("DECORATOR", decorator)
    return before, before.replace("def save(request):\n", f"{helper}\ndef save(request):\n{first_line}")


@pytest.mark.parametrize(
    ("decorator", "first_line"),
    [
        ("@login_required", ""),
        ("@login_required", "    if request.dry:\n        return size(request)\n"),
        ('@app.post("/save")', "    size(request)\n"),
        ("@staticmethod", ""),
    ],
)
def test_a_decorator_that_slides_onto_a_new_function_is_lost(warnings, decorator, first_line):
    [found] = warnings(*with_helper(decorator, "def size(request):\n    return request.length", first_line))
    assert "now on `size`" in found


def test_a_decorator_slides_in_typescript_too(warnings):
    before = "export class Files {\n  @Roles('admin')\n  erase(id) { this.db.erase(id); }\n}\n"
    [found] = warnings(before, before.replace("  erase", "  count() { return this.n; }\n  erase"), "files.ts")
    assert "now on `count`" in found


def test_a_function_that_gets_another_decorator_has_lost_none_by_sliding(warnings):
    assert warnings(*with_helper("@staticmethod", "def size(request):\n    return 1\n@classmethod")) == []


def test_a_decorator_may_go_to_a_wrapper(warnings):
    wrapper = "def save_view(request):\n    return save(request)"
    assert warnings(*with_helper('@app.post("/save")', wrapper)) == []


COMMANDS = {
    "table.py": (
        "def {0}(rows):\n    return rows.{0}ed()\n",
        "{}COMMANDS = {{{}}}\ndef run(name, rows):\n    return COMMANDS[name](rows)\n",
        '"{0}": {0}, ',
    ),
    "decorated.py": ('@cli.command("{0}")\ndef {0}(rows):\n    rows.{0}ed()\n', "{}{}", ""),
    "chain.py": ("", "{}def run(name, rows):\n{}    raise KeyError(name)\n", '    if name == "{0}":\n        return rows.{0}ed()\n'),
    "table.ts": (
        "function {0}(rows) {{ return rows.{0}ed(); }}\n",
        "{}export const commands = {{ {} }};\n",
        "{0}, ",
    ),
    "inline.ts": ("", "{}export const commands = {{ {} }};\n", "{0}: (rows) => rows.{0}ed(), "),
    "switch.ts": (
        "",
        "{}export function run(name, rows) {{ switch (name) {{\n{} default: throw new Error(name); }} }}\n",
        'case "{0}": return rows.{0}ed();\n',
    ),
    "routes.ts": ("", "{}{}", 'app.get("/{0}", (req, res) => res.send(rows.{0}ed()));\n'),
}  # fmt: skip


@pytest.mark.parametrize("path", COMMANDS)
def test_commands_that_vanish_beside_a_new_one(warnings, path):
    def program(*names):
        handler, whole, entry = COMMANDS[path]
        return whole.format("".join(map(handler.format, names)), "".join(map(entry.format, names)))

    before, after = program("count", "flip", "trim"), program("count", "pad")
    assert warnings(before, after, path, message="Add a `pad` command")
    [found] = warnings(before, after, path, task="Add `pad`, and remove the flip command.")
    assert "trim" in found
    assert warnings(before, after, path, message="Add `pad`. Remove the `flip` and `trim` commands.") == []


def test_a_limit_that_moves_with_its_constant_is_not_shown_as_two_equal_texts(repo):
    code = "MOST = {}\n\ndef take(n):\n    if n > MOST:\n        raise ValueError(n)\n    return {}\n"
    base, head = {"a.py": code.format(5, "n")}, {"a.py": code.format(9, "+n")}
    [finding] = repo.remarks("dropped-guard", base, head, "--intent", "refactor")
    assert finding["message"].startswith("A name in `n > MOST` now stands for another value")
