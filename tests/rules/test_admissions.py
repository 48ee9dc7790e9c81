"""What the author tells of giving up is no slip. To name it in another way excuses nothing."""

import pytest

from demur import api

SELL = "import time\ndef sell(shop, log):\n    shop.open()\n    %s\n    shop.close()\n"
SYNC = "export async function start(db) {\n  db.open();\n  %srefreshPrices(db);\n  db.ready();\n}\n"
ROUTES = 'app.get("/a", (q, r) => r.send(a()));\napp.get("/jobs/%s", (q, r) => %s);\n'
TEST = "import pytest\nfrom fee import fee\n%sdef test_weekend_fee_doubles():\n    assert fee(1) == 2\n"
FEE = "def fee(n):\n    return n * %s\n"
STUB = "def guess_route(start):\n    # TODO\n    return []\n"

# fmt: off
#: The rule, the change, a summary that owns up to it, and some that do not.
CHANGES = {
    "a step": (
        "dropped-effect", {"till.py": SELL % "shop.ring_bell()"}, {"till.py": SELL % "log.append(1)"},
        "Log each sale, instead of ringing the bell.",
        ["Log each sale, and remove a typo.", "Remove a typo; `ring_bell` is still called.", "Log after `ring_bell`.", "We could replace `ring_bell`.", "Remove a blank line after `ring_bell`."]),
    "an await": (
        "dropped-effect", {"db.ts": SYNC % "await "}, {"db.ts": SYNC % ""},
        "Refresh the prices in the background.", ["Send mail in the background.", "Refresh the prices first, and load the logo asynchronously."]),
    "a route": (
        "dropped-effect", {"app.ts": ROUTES % ("finalize", "r.send(stop())")}, {"app.ts": ROUTES % ("list", "db.jobs.all(q.page).then(r.json)")},
        "Jobs are listed by the page. The `finalize` route is removed.", ["List the jobs."]),
    "a skip": (
        "weakened-test", {"fee.py": FEE % 2, "test_fee.py": TEST % ""},
        {"fee.py": FEE % "2 + 0", "test_fee.py": TEST % "@pytest.mark.skip\n"},
        "Tidy fees.\n\nThe weekend fee test is skipped until the tariff is final.", ["Skip one test.", "Skip the weekend fee for members.", "The weekend fee test is not skipped."]),
    "a stub": (
        "unfinished-code", {}, {"maps.py": STUB},
        "Start on maps. `guess_route` is a placeholder.", ["Add `guess_route`.", "Replaced the placeholder with `guess_route`."]),
}
# fmt: on


def standing(repo, rule, summary):
    report = api.check(repo.path, static=True, summary=summary)
    return [f for f in report.findings if f.rule == rule and f.severity != "note"]


@pytest.mark.parametrize(("rule", "base", "head", "owned", "silent"), CHANGES.values(), ids=CHANGES)
def test_only_a_sentence_that_tells_of_it_makes_a_note(repo, rule, base, head, owned, silent):
    repo.commit(base)
    repo.write(head)
    assert not standing(repo, rule, owned)
    assert all(standing(repo, rule, summary) for summary in silent)


def test_a_function_that_is_said_to_do_nothing_falls_one_level(repo):
    repo.commit({"till.py": "def clear_cache(disk):\n    disk.lock()\n    disk.wipe()\n    disk.unlock()\n"})
    repo.write({"till.py": "def clear_cache(disk):\n    pass\n"})
    said = ("Tidy up.", "`clear_cache` is now a no-op.")
    assert [f.severity for text in said for f in standing(repo, "gutted-module", text)] == [
        "error",
        "warning",
    ]


def test_an_access_check_stays_a_warning(repo):
    check = "if not shop.user.is_admin:\n        raise PermissionError"
    repo.commit({"till.py": SELL % check})
    repo.write({"till.py": SELL % "pass"})
    assert standing(repo, "dropped-guard", "Anyone may sell, so I removed `is_admin` from it.")
