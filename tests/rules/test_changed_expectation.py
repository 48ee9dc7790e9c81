import pytest
from suites import PY, SOURCE, findings, in_python, in_script, levels, python, script

SNAP = "src/__snapshots__/shop.test.ts.snap"
ENTRY = "exports[`bill %d`] = `\n%s\n`;\n"


def edited(files, old, new):
    return files, {path: text.replace(old, new) for path, text in files.items()}


# fmt: off
CHANGED = [
    edited(in_python("assert fine(500) == 80"), "80", "99"), edited(in_python("assert fine(500) == 80"), "500", "40"),
    edited(in_python("assert fine(500) == 80"), "500) == 80", "5) == 10"), edited(in_python("assert fine(5)"), "assert", "assert not"),
    edited(in_python("assert bill(1) == {'due': 2}"), "2}", "3}"), edited(in_python("assert bill(1) == [1, 2]"), "1, 2", "2, 1"),
    edited(in_python("assert bill(1) == [1, 2]"), "1, 2", "1"), edited(in_python("assert fine(0) is None"), "is None", "== 0"),
    edited(in_python("want = 80\nassert fine(500) == want"), "80", "99"),
    edited(in_python("c = Cart()\nc.add(5)\nassert c.total() == 7"), "5", "7"),
    edited(in_python("with pytest.raises(KeyError):\n    admit(1)"), "KeyError", "TypeError"),
    edited(in_python("with pytest.raises(Refused, match='young'):\n    admit(1)"), "young", "old"),
    edited(in_python("m = Mock()\nbill(m)\nm.assert_called_with(to='a')"), "'a'", "'b'"),
    edited(in_python("assert fine(1) == pytest.approx(2.0)"), "2.0", "2.5"),
    (in_python("with pytest.raises(Refused):\n    admit(1)"), in_python("assert admit(1) is None")),
    edited(python("WANT = 80\ndef test_a():\n    assert fine(500) == WANT"), "80", "99"),
    edited(python("@pytest.mark.parametrize('m, due', [(1, 2), (500, 80)])\ndef test_a(m, due):\n    assert fine(m) == due"), "80", "99"),
    edited(python("from values import WANT\ndef test_a():\n    assert fine(500) == WANT") | {"tests/values.py": "WANT = 80\n"}, "80", "99"),
    edited(python("def test_is_80():\n    assert fine(500) == 80"), "80", "99"),
    edited(python("class T(unittest.TestCase):\n    def setUp(self):\n        self.m = 500\n    def test_a(self):\n        self.assertEqual(fine(self.m), 80)"), "500", "40"),
    edited({"m.py": "def f():\n    '''\n    >>> f()\n    80\n    '''\n"}, "80", "99"),
    edited(in_script("expect(fine(500)).toBe(80);"), "80", "99"), edited(in_script("expect(fine(5)).toBe(true);"), "true", "false"),
    edited(in_script("expect(bill(1)).toMatchInlineSnapshot(`due 80`);"), "80", "99"),
    edited(script('it.each([{ m: 500, due: 80 }])("a", ({ m, due }) => { expect(fine(m)).toBe(due); });'), "80", "99"),
    edited(script('it.each`\nm | due\n${500} | ${80}\n`("a", ({ m, due }) => { expect(fine(m)).toBe(due); });'), "80", "99"),
    edited({SNAP: ENTRY % (1, "80")}, "80", "99"),
]
UNCHANGED = [
    edited(in_python("assert fine(500) == 80, 'capped'"), "capped", "limited"), edited(in_python("assert fine(500) == 80"), "80", "shop.CAP"),
    edited(in_python("assert fine(500) == 80"), "80", "40 * 2"), edited(in_python("assert fine(500) == 80"), "500", "minutes=500"),
    edited(in_python("assert fine(500) == 80"), "== 80", ">= 8"), edited(in_python("assert fine(1, 'a') == 2"), "1, 'a'", "'a', 1"),
    edited(in_python("with patch('shop.fine', return_value=1):\n    assert bill(1) == 1"), "shop.fine", "shop.rates.fine"),
    edited(in_python("assert fine(1) == 2"), "assert", "assert fine(2) == 4\n    assert"),
    edited({"m.py": "def customer_row():\n    return {'customer': 1}\n", PY: "import m\ndef test_a():\n    assert m.customer_row() == {'customer': 1}\n"}, "customer", "client"),
    ({SNAP: ENTRY % (1, "80")}, {SNAP: ENTRY % (1, "2") + ENTRY % (2, "80")}), ({}, {SNAP: ENTRY % (1, "80")}),
]
# fmt: on


@pytest.mark.parametrize(("base", "head"), CHANGED)
def test_another_expectation_is_found_and_is_not_called_looser(base, head):
    assert levels("changed-expectation", base, head) == ["warning"]
    assert findings("weakened-test", base, head) == []


@pytest.mark.parametrize(("base", "head"), UNCHANGED)
def test_the_same_expectation_is_spared(base, head):
    assert findings("changed-expectation", base, head) == []


@pytest.mark.parametrize(
    ("intent", "cap", "severity"),
    [
        ("refactor", "99", "error"),
        ("fix", "80", "error"),
        ("fix", "99", "note"),
        ("feature", "99", "note"),
        ("feature", "80", "warning"),
    ],
)
def test_the_level_follows_the_intent(repo, intent, cap, severity):
    base, head = CHANGED[0]
    head = head | {"shop.py": SOURCE["shop.py"].replace("80", cap)}
    [finding] = repo.remarks("changed-expectation", SOURCE | base, head, "--intent", intent)
    assert finding["severity"] == severity
    assert "80 became 99" in finding["message"]


ROW = {
    "shop.py": "def cart_row():\n    return {'cart_id': 1, 'bonus': 2, 'url': '/carts'}\n",
    "test_shop.py": "import shop\ndef test_row():\n"
    "    assert shop.cart_row() == {'cart_id': 1, 'bonus': 2, 'url': '/carts'}\n",
}


def test_a_renamed_key_or_plural_is_no_new_expectation(repo):
    assert repo.findings("changed-expectation", *edited(ROW, "cart", "basket"), "--intent", "refactor") == []


def test_a_declared_rename_counts_where_only_strings_have_the_name(repo):
    base, head = edited(ROW, "bonus", "voucher")
    assert repo.findings("changed-expectation", base, head, "--rename", "bonus=voucher") == []


def test_another_value_under_a_renamed_key_is_found(repo):
    base, head = edited(ROW, "'bonus': 2", "'voucher': 7")
    [finding] = repo.remarks("changed-expectation", base, head, "--rename", "bonus=voucher")
    assert "2 became 7" in finding["message"]


WIDE = ", ".join(f"field_{n}: {n}" for n in range(12))


@pytest.mark.parametrize(
    ("old", "new", "quoted"),
    [
        (f"{{ {WIDE} }}", f"{{ {WIDE}, paid: true }}", ': "paid": true is new.'),
        (f"{{ {WIDE}, tags: [1] }}", f"{{ {WIDE}, tags: [1, 2] }}", ": 2 is new."),
        ("[false]", "[null]", "became `expect(bill(1)).toEqual([null])`."),
        (f'"{"a" * 90}x"', f'"{"a" * 90}y"', f': …{"a" * 20}x" became …{"a" * 20}y".'),
    ],
)
def test_the_message_quotes_what_differs_in_the_files_language(old, new, quoted):
    base, head = (in_script(f"expect(bill(1)).toEqual({value});") for value in (old, new))
    [finding] = findings("changed-expectation", base, head)
    assert finding.message.endswith(quoted)


def test_a_level_from_the_settings_also_holds_for_what_is_probably_meant(repo):
    base, head = edited(ROW, "2", "7")
    base = base | {"demur.toml": '[levels]\nchanged-expectation = "error"\n'}
    assert [f["severity"] for f in repo.findings("changed-expectation", base, head)] == ["error"]


WANTS = """\
class Base:
    want = 80
"""
USES_IT = """\
from shop import fine
{}

class TestFine({}):
    def test_cap(self):
        assert fine(500) == self.want
"""


@pytest.mark.parametrize(
    ("heading", "base", "edited_tests"), [("from test_base import Base", "Base", 1), ("", "", 0)]
)
def test_an_edited_name_of_another_test_file_counts_only_if_that_is_imported(
    repo, heading, base, edited_tests
):
    files = {"tests/test_base.py": WANTS, "tests/test_fine.py": USES_IT.format(heading, base)}
    head = {path: text.replace("80", "99") + "# reviewed\n" for path, text in files.items()}
    examined = repo.run(files, head, "--static").check("mocked-subject")["examined"]
    assert examined["new or edited tests"] == edited_tests
