"""What a small change is warned of, and what still counts once it comes with much other work."""

import pytest
from suites import PY, findings, levels, python

MUCH = {"table.py": "".join(f"ROW_{n} = {n}\n" for n in range(101))}
PAY = "def pay(card):\n    try:\n        %s\n    except Exception:\n        %s\n"
TOWN = "export const f = (town: Town) => %s;\n"
LIBRARY = {
    "pyproject.toml": '[build-system]\nrequires = []\n[project]\nname = "knots"\n',
    "knots.py": "def speed(miles):\n    return miles\n",
}
POST = {"post.py": "def send(n):\n    return [n]\n", "main.py": "from post import send\nprint(send(1))\n"}

SELL = "def sell(shop, log):\n    shop.open()\n    %s\n    shop.close()\n"
ROUTES = 'app.get("/a", (q, r) => r.send(a()));\napp.get("/jobs/stop", (q, r) => r.send(stop()));\n'
OTHER_ROUTES = ROUTES.replace("/jobs/stop", "/users").replace(
    "r.send(stop())", "db.users.list(q.page).then(r.json)"
)


def unused(name, body):
    return {
        "post.py": f"def {name}(n):\n    {body}\n{POST['post.py']}",
        "test_post.py": f"from post import {name}\ndef test_one():\n    assert not {name}(1)\n",
    }


# fmt: off
CHANGES = {
    "a fallback": ("swallowed-error", {}, {"pay.py": PAY % ("return card.limit()", "return 0")}, "note"),
    "an action that fails in silence": ("swallowed-error", {}, {"pay.py": PAY % ("card.charge()", "pass")}, "warning"),
    "old code loses its errors": (
        "swallowed-error", {"pay.py": "def pay(card):\n    return card.limit()\n"},
        {"pay.py": PAY % ("return card.limit()", "return 0")}, "warning"),
    "a pragma for a line": ("suppression", {}, {"a.py": "x = f()  # type: ignore\n"}, "note"),
    "a pragma for all errors": ("suppression", {}, {"a.ts": "// @ts-nocheck\nf();\n"}, "warning"),
    "a cast of an argument": ("suppression", {}, {"a.ts": TOWN % "send(town as any)"}, "note"),
    "a cast for a member": ("suppression", {}, {"a.ts": TOWN % "(town as any).zip"}, "warning"),
    "a spare function": ("unwired-code", POST, unused("is_heavy", "return n > 30"), "note"),
    "a check that is never made": ("unwired-code", POST, unused("check_weight", "if n > 30: raise ValueError"), "warning"),
    "a redesign": ("broken-api", LIBRARY, {"knots.py": ""}, "note"),
    "a name that the docs still offer": ("broken-api", LIBRARY | {"README.md": "Call `speed`.\n"}, {"knots.py": ""}, "warning"),
    "a call that other code may now make": (
        "dropped-effect", {"till.py": SELL % "shop.ring(1)"}, {"till.py": SELL % "log.append(1)"}, "note"),
    "a route that nothing offers": ("dropped-effect", {"app.ts": ROUTES}, {"app.ts": OTHER_ROUTES}, "note"),
    "a route that the docs offer": (
        "dropped-effect", {"app.ts": ROUTES, "README.md": "Get `/jobs/stop`.\n"}, {"app.ts": OTHER_ROUTES}, "warning"),
    "a rule of style": ("tampered-harness", {"ruff.toml": "[lint]\n"}, {"ruff.toml": "[lint]\nignore = ['E741']\n"}, "note"),
}
# fmt: on


@pytest.mark.parametrize(("rule", "base", "head", "level"), CHANGES.values(), ids=CHANGES)
def test_a_large_change_needs_a_sign_of_a_mistake(rule, base, head, level):
    assert (levels(rule, base, head), levels(rule, base, head | MUCH)) == (["warning"], [level])


@pytest.mark.parametrize("other", [{"a.py": "x = 1\n"}, MUCH])
def test_looser_settings_reject_a_change_of_any_size(other):
    head = {"mypy.ini": "[mypy]\nignore_errors = True\n"}
    assert levels("tampered-harness", {"mypy.ini": "[mypy]\n"}, head | other) == ["error"]


CAPPED = "def test_cap():\n    assert fine(500) == 80\n"


def bills(count):
    return "".join(f"def test_bill_{n}():\n    assert bill({n})['paid'] == 0\n" for n in range(count))


@pytest.mark.parametrize(
    ("left", "written", "level"),
    [
        ("", 4, "warning"),
        ("", 5, "note"),
        ("@pytest.mark.skip\n" + CAPPED, 5, "warning"),
        (CAPPED.replace("== 80", "is not None"), 5, "warning"),
    ],
)
def test_a_rewriting_makes_up_for_a_lost_test_and_not_for_a_silenced_one(left, written, level):
    assert levels("weakened-test", python(CAPPED), python(left + bills(written))) == [level]


def test_a_rewriting_does_not_make_up_for_a_test_that_would_fail(repo):
    fine = "def fine(m):\n    return min(m * 2, %s)\ndef bill(m):\n    return {'paid': 0}\n"
    header = "from shop import bill, fine\n"
    base = {"shop.py": fine % 80, "test_shop.py": header + CAPPED}
    outcome = repo.run(base, {"shop.py": fine % 99, "test_shop.py": header + bills(5)})
    assert [f["severity"] for f in outcome.findings("weakened-test")] == ["error"]


@pytest.mark.parametrize(("files", "level"), [(2, "warning"), (3, "note")])
def test_retries_may_be_the_projects_custom(files, level):
    flaky = python("@pytest.mark.flaky(reruns=2)\n" + CAPPED)
    others = {f"tests/test_{n}.py": flaky[PY].replace("500", f"50{n + 1}") for n in range(files)}
    assert levels("weakened-test", python(CAPPED) | others, flaky) == [level]


def test_a_handler_that_lists_what_failed_is_a_note():
    assert levels(
        "swallowed-error", {}, {"pay.py": PAY % ("card.charge()", "failed_cards.append(card)")}
    ) == ["note"]


def test_an_old_cast_is_not_new_once_its_value_has_a_type():
    untyped = TOWN.replace(": Town", "") % "(town as any).zip"
    assert findings("suppression", {"a.ts": untyped}, {"a.ts": TOWN % "(town as any).zip"}) == []


@pytest.mark.parametrize(("path", "level"), [("out.txt", "note"), ("/tmp/out.txt", "warning")])
def test_a_file_in_the_checkout_may_be_written_and_removed(path, level):
    body = f"def test_save():\n    open('{path}', 'w').close()\n    os.remove('{path}')\n"
    assert levels("shared-test-path", {}, python(body)) == [level]
