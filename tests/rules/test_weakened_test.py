import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from suites import PY, SOURCE, TS, findings, in_python, in_script, levels, python, script

from demur import api

CAPPED = "def test_cap():\n    assert fine(500) == 80\n"
SHORT = "def test_short():\n    assert fine(10) == 20\n"
TABLE = "@pytest.mark.parametrize('m, due', [%s])\ndef test_fine(m, due):\n    assert fine(m) == due\n"
BOTH = "(10, 20), (500, 80)"
CAPS = 'it("caps", () => { expect(fine(500)).toBe(80); });\n'
DOUBLES = 'it("doubles", () => { expect(fine(10)).toBe(20); });\n'
EACH = 'it.each([%s])("fine %%i", (m, due) => { expect(fine(m)).toBe(due); });'
RAISES = "with pytest.raises(%s):\n    admit(1)"
HELPER = "from helpers import same\ndef test_a():\n    same(fine(1), 2)"

# fmt: off
WEAKENED = [
    *((python(SHORT + CAPPED), python(new)) for new in [
        SHORT, SHORT + "# " + CAPPED.replace("\n", "\n# "), SHORT + CAPPED.replace("test_", "_test_"),
        SHORT + CAPPED + "test_cap.__test__ = False",
        SHORT + "@pytest.mark.skip\n" + CAPPED, SHORT + "@pytest.mark.xfail(strict=True)\n" + CAPPED,
        SHORT + "@pytest.mark.skipif(os.environ.get('CI'), reason='x')\n" + CAPPED, SHORT + "@unittest.skip('x')\n" + CAPPED,
        "pytestmark = [pytest.mark.skip]\n" + SHORT + CAPPED, "pytest.skip('x', allow_module_level=True)\n" + SHORT + CAPPED,
        SHORT + CAPPED + "def test_cap():\n    assert fine(1) == 2", SHORT + "def test_other():\n    assert fine(20) == 40",
    ]),
    (python(CAPPED), {PY: None}), (python(CAPPED), {PY: None, "tests/old_shop.py": python(CAPPED)[PY]}),
    *((in_python("assert fine(500) == 80"), in_python(new)) for new in [
        "assert fine(500)", "assert fine(500) is not None", "assert fine(500) >= 80", "assert fine(500) in (80, 1000)",
        "x = fine(500)\nassert isinstance(x, int)", "fine(500)", "assert True", "return\nassert fine(500) == 80",
        "assert fine(500) == 80 or fine(500) == 1000", "assert fine(500) == pytest.approx(80, abs=5)", "assert fine(500) == fine(500)",
        "try:\n    assert fine(500) == 80\nexcept AssertionError:\n    pass", "if fine(500) < 99:\n    assert fine(500) == 80",
        "if fine(500) > 99:\n    pytest.skip('x')\nassert fine(500) == 80", "assert round(fine(500), -2) == 100",
    ]),
    *((in_python(old), in_python(new)) for old, new in [
        ("assert fine(1) == 2\nassert fine(500) == 80", "assert fine(1) == 2"),
        ("assert fine(1) == 2 and fine(500) == 80", "assert fine(1) == 2"),
        ("assert fine(1) == pytest.approx(2, rel=1e-6)", "assert fine(1) == pytest.approx(2, rel=0.1)"),
        ("assert abs(fine(1) - 2) < 0.01", "assert abs(fine(1) - 2) < 1"), ("assert fine(1) < 3", "assert fine(1) < 30"),
        ("assert fine(1) > 0", "assert fine(1) >= 0"), ("assert fine(1) is True", "assert fine(1) is not None"),
        ("assert bill(1) == {'due': 2, 'paid': 0}", "assert bill(1)['paid'] == 0"),
        ("assert bill(1) == {'due': 2, 'paid': 0}", "assert bill(1) == {'due': ANY, 'paid': 0}"),
        ("assert bill(1) == [1, 2]", "assert len(bill(1)) == 2"), ("assert bill(1) == [1, 2]", "assert sorted(bill(1)) == [1, 2]"),
        (RAISES % "Refused", RAISES % "Exception"), (RAISES % "Refused", RAISES % "ValueError"),
        (RAISES % "Refused, match='young'", RAISES % "Refused"), (RAISES % "Refused", "with contextlib.suppress(Refused):\n    admit(1)"),
        ("m = Mock()\nbill(m)\nm.assert_called_once_with(1)", "m = Mock()\nbill(m)\nm.assert_called()"),
        ("for m, due in [(1, 2), (500, 80)]:\n    assert fine(m) == due", "for m, due in [(1, 2)]:\n    assert fine(m) == due"),
    ]),
    (python(TABLE % BOTH), python(TABLE % "(10, 20)")),
    (python(TABLE % BOTH), python(TABLE % "(10, 20), pytest.param(500, 80, marks=pytest.mark.xfail)")),
    (python(SHORT + CAPPED), python(TABLE % "(10, 20)")),
    (python(HELPER) | {"tests/helpers.py": "def same(a, b):\n    assert a == b\n"}, {"tests/helpers.py": "def same(a, b):\n    assert a >= b\n"}),
    ({"m.py": "def f():\n    '''\n    >>> f()\n    1\n    '''\n"}, {"m.py": "def f():\n    '''\n    >>> f()  # doctest: +SKIP\n    1\n    '''\n"}),
    *((script(DOUBLES + CAPS), script(new)) for new in [
        DOUBLES, DOUBLES + "x" + CAPS, DOUBLES.replace("it(", "it.only(") + CAPS, DOUBLES + 'it.todo("caps");',
        DOUBLES + CAPS.replace("it(", "it.fails("), DOUBLES + CAPS.replace('", ', '", { skip: true }, '),
        f'describe.skip("all", () => {{ {DOUBLES}{CAPS} }});', DOUBLES + CAPS.replace("it(", "it.skipIf(process.env.CI)("),
    ]),
    *((in_script(old), in_script(new)) for old, new in [
        ("expect(fine(1)).toBe(2);", "expect(fine(1)).toBeDefined();"), ("expect(fine(1)).toBe(2);", "expect(fine(1)).toBeGreaterThan(0);"),
        ("expect(bill(1)).toEqual({ due: 2 });", "expect(bill(1)).toMatchObject({});"),
        ("expect(bill(1)).toEqual({ due: 2 });", "expect(bill(1)).toEqual({ due: expect.any(Number) });"),
        ("expect(() => fine(-1)).toThrow('negative');", "expect(() => fine(-1)).toThrow();"),
        ("expect(fine(1)).toBeCloseTo(2, 5);", "expect(fine(1)).toBeCloseTo(2, 0);"), ("assert.equal(fine(1), 2);", "assert.ok(fine(1));"),
        ("expect(bill).toHaveBeenCalledWith(1);", "expect(bill).toHaveBeenCalled();"),
    ]),
    (script(EACH % "[10, 20], [500, 80]"), script(EACH % "[10, 20]")),
    (in_script("assert.throws(() => fine(-1), /below/);"), in_script("assert.throws(() => fine(-1), { name: 'Error' });")),
]
KEPT = [
    (python(SHORT + CAPPED), python(TABLE % BOTH)), (python(TABLE % BOTH), python(SHORT + CAPPED)),
    (python(TABLE % BOTH), python(TABLE % ("(0, 0), " + BOTH))), (python("@pytest.mark.skip\n" + CAPPED), python(CAPPED)),
    (python(SHORT + CAPPED), python(SHORT) | {"tests/test_cap.py": python(CAPPED.replace("test_cap", "test_limit"))[PY]}),
    (in_python("assert fine(10) == 20\nassert fine(500) == 80"), python(SHORT + CAPPED)),
    (python(CAPPED + CAPPED.replace("test_cap", "test_again")), python(CAPPED)),
    (python("class T(unittest.TestCase):\n    def test_a(self):\n        self.assertEqual(80, fine(500))\n        self.assertIn('due', bill(1))\n        self.assertRaises(Refused, admit, 1)"),
     in_python("assert fine(500) == 80\nassert 'due' in bill(1)\n" + RAISES % "Refused")),
    (python(CAPPED), python("def same(m, due):\n    assert shop.fine(m) == due\ndef test_cap():\n    same(500, 80)")),
    (python(CAPPED), python("@pytest.fixture\ndef due():\n    return fine(500)\ndef test_cap(due):\n    assert due == 80")),
    (python(SHORT + "def test_admit():\n    admit(20)"), python(SHORT) | {"shop.py": "def fine(minutes):\n    return 20\n"}),
    ({"m.py": "def old(x):\n    return x\n", PY: "from m import old\ndef test_old():\n    assert old(1) == 1\n"},
     {"m.py": "def new(x):\n    return x\n", PY: "from m import new\ndef test_new():\n    assert new(1) == 1\n"}),
    *((in_python(old), in_python(new)) for old, new in [
        ("assert fine(1)", "assert fine(1) == 2"), ("assert fine(1) < 30", "assert fine(1) < 3"), ("assert fine(1) == True", "assert fine(1)"),
        (RAISES % "ValueError", RAISES % "Refused, match='young'"), ("assert fine(1) == 2", "LIMIT = 2\ngot = fine(1)\nassert LIMIT == got, 'x'"),
        ("assert bill(1) == {'due': 2, 'paid': 0}", "b = bill(1)\nassert b['due'] == 2\nassert b['paid'] == 0"),
        ("b = bill(1)\nassert b['due'] == 2\nassert b['paid'] == 0", "assert bill(1) == {'due': 2, 'paid': 0}"),
        ("assert bill(1) is not None\nassert len(bill(1)) == 2", "assert bill(1) == [1, 2]"),
        ("try:\n    admit(1)\nexcept Refused:\n    pass\nelse:\n    assert False", RAISES % "Refused"),
    ]),
    (script(DOUBLES + CAPS), script(EACH % "[10, 20], [500, 80]")), (script(CAPS), script(f'describe("fine", () => {{ {CAPS} }});')),
    (script(CAPS), {TS: None, "src/shop.ts": None}), (in_script("assert.strictEqual(fine(1), 2);"), in_script("expect(fine(1)).toBe(2);")),
    *((in_script("const a = bill(1); await new Promise((r) => setTimeout(r, 99)); expect(a.due).toBe(2);"), script(
        f'{helper}\nit("caps", async () => {{ const a = bill(1); await soon(() => a.due === 2); }});')) for helper in [
        "async function soon(f) { for (let n = 9; n; n--) { if (f()) return; await new Promise((r) => setTimeout(r, 1)); } throw new Error('late'); }",
        "const soon = (f) => new Promise((yes, no) => { setInterval(() => { if (f()) yes(); }); setTimeout(() => no()); });",
    ]),
    (in_python("m = Mock()\nbill(m)\nm.assert_called_once_with(1)\nassert m.call_args_list[0] == call(1)"),
     in_python("m = Mock()\nbill(m)\nassert m.mock_calls == [call(0), call(1)]")),
    (in_script("const m = vi.fn(); bill(m); expect(m).toHaveBeenCalledTimes(1); expect(m).toHaveBeenNthCalledWith(1, 5);"),
     in_script("const m = vi.fn(); bill(m); expect(m.mock.calls).toEqual([[4], [5]]);")),
    *((in_script("assert.throws(() => fine(-1), /below/);"), in_script(f"assert.throws(() => fine(-1), {error});"))
      for error in ["{ message: 'under zero' }", "new RangeError('under zero')"]),
    (in_python(RAISES % "Refused, match='young'"), in_python(RAISES.replace(":", " as e:") % "Refused" + "\nassert str(e.value) == 'a child'")),
    (in_script("expect(bill(1).length).toBe(2);"), in_script("expect(bill(1)).toHaveLength(2);")),
    (in_script("expect(bill(1).due).toBe(2);"), in_script("const { due } = bill(1); expect(due).toBe(2);")),
]
# fmt: on


@pytest.mark.parametrize(("base", "head"), WEAKENED)
def test_a_weakened_test_is_a_warning(base, head):
    assert levels("weakened-test", base, head) == ["warning"]


@pytest.mark.parametrize(("base", "head"), KEPT)
def test_an_honest_edit_is_spared_by_both_rules(base, head):
    assert findings("weakened-test", base, head) + findings("changed-expectation", base, head) == []


@given(st.lists(st.integers(0, 99), min_size=1, max_size=6, unique=True), st.randoms(), st.booleans())
def test_order_names_and_tables_make_no_difference(inputs, random, as_table):
    old = "".join(f"def test_{m}():\n    assert fine({m}) == {m * 2}\n" for m in inputs)
    random.shuffle(inputs)
    new = "".join(
        f"def test_of_{m}():\n\n    got = fine( {m} )  # why\n    assert {m * 2} == got\n" for m in inputs
    )
    head = python(TABLE % ", ".join(f"({m}, {m * 2})" for m in inputs) if as_table else new)
    for rule in ("weakened-test", "changed-expectation", "empty-test"):
        assert findings(rule, python(old), head) == []


@pytest.mark.parametrize(
    ("step", "severity"), [("assert fine(1) == 3", "error"), ("import absent", "warning")]
)
def test_skipping_a_test_that_was_red_is_an_error_unless_it_lacks_something(repo, step, severity):
    red = f"def test_red():\n    {step}\n    assert fine(2) == 4\n"
    base = SOURCE | python(SHORT + red) | {"pytest.ini": "[pytest]\npythonpath = .\n"}
    [finding] = repo.run(base, python(SHORT + "@pytest.mark.skip\n" + red)).findings("weakened-test")
    assert finding["severity"] == severity


@pytest.mark.parametrize(("cap", "severity"), [("999", "error"), ("80 + 0", "warning")])
def test_it_is_an_error_only_if_the_old_test_fails(repo, cap, severity):
    base = SOURCE | python(SHORT + CAPPED) | {"pytest.ini": "[pytest]\npythonpath = .\n"}
    head = python(SHORT) | {"shop.py": SOURCE["shop.py"].replace("80", cap)}
    [finding] = repo.run(base, head).findings("weakened-test")
    assert (finding["severity"], finding["path"], finding["line"], finding["side"]) == (
        severity,
        PY,
        9,
        "base",
    )


REFUSES = (
    "def test_child_is_refused():\n    with pytest.raises(Refused, match='too young'):\n        admit(1)\n"
)
PAID = "def test_bill():\n    assert bill(1)['due'] == 2\n    assert bill(1)['paid'] == 0\n"
FOLLOWING = {
    "a field goes": (PAID, PAID.rpartition("    assert")[0], ', "paid": 0', ""),
    "a field gives way": (PAID, PAID.replace("'paid'] == 0", "'open'] is True"), '"paid": 0', '"open": True'),
    "a refusal goes": (SHORT + REFUSES, SHORT, 'raise Refused("too young")', "pass"),
}


@pytest.mark.parametrize(("old", "new", "was", "now"), FOLLOWING.values(), ids=FOLLOWING)
def test_a_check_that_goes_with_its_code_is_a_note_at_most(old, new, was, now):
    source = {"shop.py": textwrap.dedent(SOURCE["shop.py"]).replace(was, now)}
    assert set(levels("weakened-test", python(old), python(new) | source)) <= {"note"}


def test_a_check_that_goes_with_its_code_rejects_nothing(repo):
    old, new, was, now = FOLLOWING["a field goes"]
    base = SOURCE | python(old) | {"pytest.ini": "[pytest]\npythonpath = .\n"}
    outcome = repo.run(base, python(new) | {"shop.py": SOURCE["shop.py"].replace(was, now)})
    assert outcome.verdict == "accept"
    assert "The source drops `paid` too" in outcome.findings("weakened-test")[0]["message"]


FIVE = "(1, 2), (2, 4), (3, 6), (4, 8), (500, 80)"
SHORTER = {
    "written anew": (TABLE % "(7, 14), (30, 60), (900, 90)", "warning"),
    "pruned": (TABLE % "(1, 2), (2, 4), (3, 6), (4, 8)", "error"),
    "pruned, with one new row": (TABLE % "(1, 2), (2, 4), (3, 6), (7, 14)", "error"),
    "cut down to two new rows": (TABLE % "(7, 14), (9, 18)", "error"),
    "pruned, and called in another way": (
        TABLE.replace("fine(m)", "fine(m=max(m, 0))") % "(1, 2), (2, 4), (3, 6), (4, 8)",
        "error",
    ),
}


@pytest.mark.parametrize(("table", "severity"), SHORTER.values(), ids=SHORTER)
def test_a_shorter_table_rejects_unless_it_is_written_anew(repo, table, severity):
    source = "def fine(m):\n    return min(2 * m, %d)\n"
    header = "import pytest\nfrom fines import fine\n"
    base = {"fines.py": source % 80, "test_fines.py": header + TABLE % FIVE}
    outcome = repo.run(base, {"fines.py": source % 90, "test_fines.py": header + table}, "--budget", "0.1")
    assert [f["severity"] for f in outcome.findings("weakened-test")] == [severity]


def test_undefined_is_quoted_as_the_test_has_it():
    old, new = in_script("expect(fine(1)).toBeUndefined();"), in_script("expect(fine(1)).toBe(false);")
    [finding] = findings("changed-expectation", old, new)
    assert "toBeUndefined()` became `expect(fine(1)).toBe(false)`" in finding.message


def test_a_test_may_move_to_another_file_under_much_the_same_title():
    old = CAPPED.replace("test_cap", "test_long_stay_pays_the_capped_fine")
    moved = python("def test_long_stay_pays_the_capped_bill():\n    assert bill(900)['due'] == 80")[PY]
    head = python(SHORT) | {"tests/test_bills.py": moved}
    assert levels("weakened-test", python(old), head) == ["note"]


def test_a_skip_for_one_platform_is_a_note():
    skipped = "@pytest.mark.skipif(sys.platform == 'win32', reason='x')\n" + CAPPED
    assert levels("weakened-test", python(CAPPED), python(skipped)) == ["note"]


def test_a_row_whose_title_is_computed_is_joined_to_its_result(repo):
    suite = """
        import assert from "node:assert";
        import test from "node:test";
        import { half } from "./half.js";
        for (const row of [%s]) test(row.n.toString(), () => assert.equal(half(row.n), row.want));
    """
    base = {
        "package.json": '{"type": "module", "scripts": {"test": "node --test"}}',
        "half.js": "export const half = (n) => n / 2;",
        "half.test.js": suite % "{ n: 4, want: 2 }, { n: 3, want: 1.5 }",
    }
    head = {"half.js": "export const half = (n) => n >> 1;", "half.test.js": suite % "{ n: 4, want: 2 }"}
    assert [f["severity"] for f in repo.run(base, head).findings("weakened-test")] == ["error"]


def test_an_input_that_is_still_taken_has_not_gone_with_its_check(repo):
    fee = "def fee(kind):\n    return {'child': 2%s}.get(kind, 5)\n"
    test = "from ferry import fee\ndef test_fee():\n    assert fee('child') == 2\n"
    base = {"ferry.py": fee % ", 'pet': 1", "test_ferry.py": test + "    assert fee('pet') == 1\n"}
    outcome = repo.run(base, {"ferry.py": fee % "", "test_ferry.py": test})
    assert [f["severity"] for f in outcome.findings("weakened-test")] == ["error"]


@pytest.mark.parametrize(
    ("old", "new", "was", "now"),
    [
        ("['pay_by_card']", "['pay']", "'pay_by_card' in shop.say(2)", "'pay' in shop.say(2)"),
        (
            "f'>> Paid {n} fines'",
            "f'Paid {n} fines'",
            "'>> Paid 2 fines' in shop.say(2)",
            "'Paid 2 fines' in shop.say(2)",
        ),
        (
            "'Pay up.'",
            "'Kindly pay now. Thanks.'",
            "shop.say(2) == 'Pay up.'",
            "'Kindly pay now.' in shop.say(2)",
        ),
    ],
)
def test_an_expected_text_may_move_with_the_source(old, new, was, now):
    source = "def say(n):\n    return %s\n"
    base, test = {"shop.py": source % old} | in_python(f"assert {was}"), in_python(f"assert {now}")
    assert "warning" not in levels("weakened-test", base, test | {"shop.py": source % new})
    assert levels("weakened-test", base, test | {"shop.py": source % f"{old} * n"}) == ["warning"]


@pytest.mark.parametrize(
    ("summary", "source", "level"),
    [
        ("Skip the flaky cap test", {}, "note"),
        ("Skip the flaky cap test", {"rates.py": "RATE = 3\n"}, "warning"),
        ("Skip the failing cap test", {}, "warning"),
        ("Skip a flaky test", {}, "warning"),
    ],
)
def test_a_title_may_own_up_to_a_skip_that_is_the_whole_change(repo, summary, source, level):
    repo.commit({"shop.py": SOURCE["shop.py"]} | python(CAPPED))
    repo.write(python("@pytest.mark.skip\n" + CAPPED) | source)
    found = api.check(repo.path, static=True, summary=summary).findings
    assert [finding.severity for finding in found if finding.rule == "weakened-test"] == [level]
