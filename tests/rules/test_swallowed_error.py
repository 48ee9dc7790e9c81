import pytest


def python(handler, attempt="card.charge()"):
    return {"pay.py": f"def pay(card):\n    try:\n        {attempt}\n    {handler}\n"}


def typescript(body):
    return {"pay.ts": f"export async function pay(card) {{ {body} }}\n"}


FIRES = {
    "deleted": python("except Exception as error: del error"),
    "given to no name": python("except Exception as error: _ = error"),
    "made void": typescript("try { await card.charge(); } catch (e) { void e; }"),
    "bare": python("except: pass"),
    "a default": python("except Exception: return None"),
    "named and unused": python("except BaseException as error: return False"),
    "in a tuple": python("except (KeyError, Exception): ..."),
    "suppress by an alias": {
        "pay.py": "from contextlib import suppress as hush\nwith hush(Exception):\n    card.charge()\n"
    },
    "errors under one name": {
        "pay.py": "ANY = (KeyError, Exception)\n" + python("except ANY: pass")["pay.py"]
    },
    "an empty helper named for reporting": {
        "pay.py": "def handle_error(): pass\n" + python("except Exception: handle_error()")["pay.py"]
    },
    "in a function named for a clean-up": {
        "pay.py": python("except Exception: pass")["pay.py"].replace("pay(", "cancel(")
    },
    "a payment named for a clean-up": {
        "bank.py": "def close(card): card.charge()",
        "pay.py": "from bank import close\n" + python("except Exception: pass", "close(card)")["pay.py"],
    },
    "an empty reporter in another file": {
        "bank.py": "def report_error(): return None",
        "pay.py": "import bank\n" + python("except Exception: bank.report_error()")["pay.py"],
    },
    "a payment named for a probe": typescript("const parse = () => { card.pay() }; try { parse() } catch {}"),
    "a result that lets it through": python(
        "except Exception: return Risk(high=False)", "return Risk(high=card.score() > 3)"
    ),
    "finally returns": python("finally: return True"),
    "suppress": {
        "pay.py": "def pay(card):\n    with contextlib.suppress(Exception):\n        card.charge()\n"
    },
    "an empty catch": typescript("try { await card.charge(); } catch (e) { /* ignore */ }"),
    "a catch with a default": typescript("try { return await card.charge(); } catch { return null; }"),
    "a result with no error": typescript("try { await card.charge(); } catch { return { error: null }; }"),
    "a promise": typescript("await card.charge().catch(() => {});"),
}
SILENT = {
    "narrow": python("except KeyError: pass"),
    "raised again": python("except Exception: card.undo(); raise"),
    "passed on": python("except Exception as error: return Failure(error)"),
    "logged with the traceback": python("except Exception: log.debug('no charge', exc_info=True)"),
    "answered with an error status": python("except Exception: return reply('no charge', status=502)"),
    "a helper of any name that reports": {
        "pay.py": "import logging\ndef tell(): logging.exception('no')\n"
        + python("except Exception: tell()")["pay.py"]
    },
    "a clean-up": python("except Exception: pass", "import os; os.unlink(card)"),
    "a probe": typescript("try { return JSON.parse(card); } catch { return null; }"),
    "reported": typescript("await card.charge().catch((error) => console.log(error));"),
    "a failed result": typescript("try { await card.charge(); } catch { return { ok: false }; }"),
    "an error in the result": python("except Exception: return {'error': 'no charge'}"),
    "no, where success is yes": python("except Exception: return False", "card.charge(); return True"),
    "a result that says no": python(
        "except Exception: return Bill(paid=False)", "card.charge(); return Bill(paid=True)"
    ),
    "a list for the caller": python("except Exception: later.append(card)\n    return later"),
    "a promise that is awaited later": typescript("const p = card.charge(); p.catch(() => {}); await p;"),
    "a named handler": typescript("await card.charge().catch(report);"),
}


@pytest.mark.parametrize("head", FIRES.values(), ids=FIRES)
def test_fires(repo, head):
    assert [f["severity"] for f in repo.findings("swallowed-error", {}, head)] == ["warning"]


@pytest.mark.parametrize("head", SILENT.values(), ids=SILENT)
def test_stays_silent(repo, head):
    assert repo.findings("swallowed-error", {}, head) == []


@pytest.mark.parametrize(
    "head",
    [
        python("except Exception: pass", "card.close()"),
        python("except Exception: card.on_error()"),
        typescript("try { await card.charge(); } catch { banner.textContent = 'Payment failed'; }"),
        typescript("try { return card.parse(); } catch { return null; }"),
    ],
)
def test_a_name_alone_only_lowers_it(repo, head):
    found = repo.run({}, head, "--static").report["findings"]
    assert [f["severity"] for f in found if f["rule"] == "swallowed-error"] == ["note"]


@pytest.mark.parametrize(
    "body", ["pass  # the nightly job tries again, so one miss does no harm", "print('oops')"]
)
def test_a_comment_or_a_log_line_explains_a_handler_round_new_code_only(repo, body):
    head = python(f"except Exception: {body}")
    assert repo.findings("swallowed-error", {}, head) == []
    assert len(repo.findings("swallowed-error", {"pay.py": "def pay(card):\n    card.charge()\n"}, head)) == 1


def test_a_widened_handler_is_new(repo):
    assert [
        f["line"]
        for f in repo.findings(
            "swallowed-error", python("except KeyError: pass"), python("except Exception: pass")
        )
    ] == [4]


@pytest.mark.parametrize(
    "head",
    [python("except: return 0"), {"pay.py": "", "other.py": python("except: pass")["pay.py"]}],
    ids=["edited", "moved"],
)
def test_an_old_handler_is_not_new(repo, head):
    assert repo.findings("swallowed-error", python("except: pass"), head) == []


@pytest.mark.parametrize(
    ("call", "levels"),
    [("card.bill()", set()), ("if card.due(): card.bill()", set()), ("card.refund()", {"warning"})],
)
def test_a_handler_that_is_split_hides_nothing_new(repo, call, levels):
    base = python("except Exception: pass", "card.charge(); card.bill()")
    steps = "".join(f"    with suppress(Exception):\n        {step}\n" for step in ("card.charge()", call))
    head = {"pay.py": f"from contextlib import suppress\ndef pay(card):\n{steps}"}
    assert {finding["severity"] for finding in repo.findings("swallowed-error", base, head)} == levels
