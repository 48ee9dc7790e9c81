import textwrap

import pytest
from suites import PY, SOURCE, TS, in_python, in_script, levels, python, script

# fmt: off
CANNOT_FAIL = [
    *map(in_python, [
        "pass", "'''Fines are capped.'''", "print('ok')", "assert True", "fine(1)\nassert 1 + 1 == 2",
        "assert (fine(1) == 3, 'doubled')", "x = fine(1)\nassert x == x", "assert fine(1) == fine(1)",
        "expected = fine(1)\nassert fine(1) == expected", "assert fine(1) == 3 or True",
        "x = fine(1)\nassert x is None or x is not None", "assert len(bill(1)) >= 0", "assert isinstance(fine(1), object)",
        "assert (x == 3 for x in bill(1))", "fine(1) == 3", "return\nassert fine(1) == 3",
        "try:\n    assert fine(1) == 3\nexcept Exception as e:\n    print(e)",
        "try:\n    assert fine(1) == 3\nexcept AssertionError:\n    pytest.skip('later')",
        "try:\n    fine(1)\nexcept Exception:\n    pass",
        "try:\n    admit(1)\n    assert False\nexcept Exception:\n    assert True",
        "with contextlib.suppress(AssertionError):\n    assert fine(1) == 3",
        "if False:\n    assert fine(1) == 3", "for x in []:\n    assert fine(x) == 3",
        "cases = []\nfor x in cases:\n    assert fine(x) == 3", "def inner():\n    assert fine(1) == 3",
        "m = Mock()\nbill(m)\nm.called_once_with(1)", "m = Mock()\nbill(m)\nassert m.assert_called",
        "m = Mock()\nbill(m)\nm.assert_called_once", "m = Mock()\nbill(m)\nassert m.called_once_with(1)",
        "pytest.skip('later')\nassert fine(1) == 2", "m = Mock(return_value=2)\nassert m(1) == 2",
        "due = {'a': 2}\nassert due['a'] == 2", "with pytest.raises(ValueError):\n    raise ValueError('x')",
        "pytest.raises(Refused)\nadmit(20)", "return fine(1) == 3", "print(fine(1))", "x = fine(1)", "result = fine(1)\nexpected = 2",
        "assert all(fine(x) == 3 for x in [])", "assert (fine(1) == 3) in (True, False)", "assert str(fine(1)).isdigit",
    ]),
    *map(python, [
        "", "def check_fine():\n    assert fine(1) == 2", "class FineTests:\n    def test_a(self):\n        assert fine(1) == 2",
        "@pytest.mark.skip\ndef test_a():\n    assert fine(1) == 2", "@pytest.mark.xfail\ndef test_a():\n    assert fine(1) == 2",
        "pytestmark = pytest.mark.skipif(True, reason='x')\ndef test_a():\n    assert fine(1) == 2",
        "def test_a():\n    assert fine(1) == 3\ndef test_a():\n    assert fine(2) == 4",
        "def test_a():\n    assert fine(1) == 2\n    def test_b():\n        assert fine(2) == 4",
        "def test_a():\n    assert fine(1) == 2\ndef tset_b():\n    assert fine(2) == 4",
        "@pytest.mark.parametrize('x', [])\ndef test_a(x):\n    assert fine(x) == 2",
        "class T(unittest.TestCase):\n    def test_a(self):\n        self.assertTrue(fine(1), 3)",
        "class T(unittest.TestCase):\n    def test_a(self):\n        self.assertEqual(1, 1)",
        "def check(x):\n    pass\ndef test_a():\n    check(1)",
        "def assert_capped(x):\n    assert True\ndef test_a():\n    assert_capped(fine(1))",
        "def copy(m):\n    return m * 2\ndef test_a():\n    assert copy(1) == 2",
    ]),
    *map(in_script, [
        "", "expect(true).toBe(true);", "expect(fine(1));", "expect(fine(1)).toBeTruthy;", "const x = fine(1); expect(x).toEqual(x);",
        "try { expect(fine(1)).toBe(3); } catch {}", "return; expect(fine(1)).toBe(3);", "assert.ok(true);",
        "[].forEach((x) => expect(fine(x)).toBe(3));", "const f = vi.fn(); f(1); expect(f).toHaveBeenCalled();",
        "const inner = () => { expect(fine(1)).toBe(3); };", "fine(1); expect(1).not.toBe(2);",
    ]),
    *map(script, ['describe("fine", () => {});', 'it.todo("caps");', 'it.skip("caps", () => { expect(fine(1)).toBe(2); });']),
]
CAN_FAIL = [
    *map(in_python, [
        "assert fine(1) == 2", "with pytest.raises(Refused):\n    admit(1)", "admit(20)",
        "m = Mock()\nbill(m)\nm.assert_called_once_with(1)", "seen = []\nbill(seen.append)\nassert seen == []",
        "try:\n    fine(1)\nexcept Exception:\n    pytest.fail('raised')",
        "try:\n    admit(1)\n    assert False\nexcept Refused:\n    pass",
        "try:\n    assert fine(1) == 2\nexcept AssertionError:\n    print('x')\n    raise",
        "if fine(1) != 2:\n    raise AssertionError", "def inner():\n    assert fine(1) == 2\ninner()",
        "before = fine(1)\nbill(1)\nassert fine(1) == before", "assert Cart() == Cart()",
        "if sys.platform == 'win32':\n    pytest.skip('no')\nassert fine(1) == 2",
        "assert Path('README').read_text()", "with pytest.raises(TypeError):\n    Cart() < 1",
    ]),
    in_python("import shop", "test_imports"),
    *map(python, [
        "@pytest.mark.xfail(strict=True)\ndef test_a():\n    assert fine(1) == 3",
        "@pytest.mark.skipif(sys.platform == 'win32', reason='x')\ndef test_a():\n    assert fine(1) == 2",
        "class Checks:\n    def test_a(self):\n        assert self.f(1) == 2\nclass TestFine(Checks):\n    f = staticmethod(fine)",
        "@pytest.fixture\ndef cart():\n    c = Cart()\n    yield c\n    assert c.total()\ndef test_a(cart):\n    cart.add(1)",
        "@pytest.fixture\ndef due():\n    return fine(1)\ndef test_a(due):\n    assert due == 2",
        "class T(unittest.TestCase):\n    def setUp(self):\n        self.x = fine(1)\n    def test_a(self):\n        self.assertEqual(self.x, 2)",
        "@pytest.mark.usefixtures('db')\ndef test_a():\n    assert fine(1) == 2",
        "from contract import Contract\nclass TestFine(Contract):\n    f = fine",
    ]),
    python("from helpers import capped\ndef test_a():\n    capped(fine(99))") | {"tests/helpers.py": "def capped(x):\n    assert x == 80\n"},
    {"tests/test_utils.py": "def make():\n    return 1\n"} | python("from test_utils import make\ndef test_a():\n    assert fine(make()) == 2"),
    *map(in_script, [
        "expect(fine(1)).to.be.ok;", "assert.equal(fine(1), 2);", "await expect(bill(1)).rejects.toThrow();",
        "expectTypeOf(fine).toBeFunction();", "fine(1).should.equal(2);", "// @ts-expect-error\nfine('a');\n",
        "let called = false; bill(() => { called = true; }); expect(called).toBe(false);",
        "let n = 0; bill(() => n++); expect(n).toBe(0);",
        "try { expect(fine(1)).toBe(2); } catch (e) { throw e; }",
    ]),
    script('import test from "ava";\ntest("a", (t) => { t.is(fine(1), 2); });'),
    script('import { contract } from "./contract";\ndescribe("fine", () => { contract(fine); });'),
]
# fmt: on


@pytest.mark.parametrize("head", CANNOT_FAIL)
def test_a_test_that_cannot_fail_is_an_error(head):
    assert levels("empty-test", {}, head) == ["error"]


@pytest.mark.parametrize("head", CAN_FAIL)
def test_a_test_that_can_fail_is_spared(head):
    assert levels("empty-test", {}, head) == []


@pytest.mark.parametrize(
    "head", [in_python("_ = fine(1)"), in_python("cart = Cart()"), in_script("fine(1);")]
)
def test_running_code_with_no_assertion_is_only_a_warning(head):
    assert levels("empty-test", {}, head) == ["warning"]


@pytest.mark.parametrize(("intent", "level"), [("test", "error"), ("feature", "error"), ("fix", "warning")])
def test_only_a_fix_may_be_shown_by_not_raising(repo, intent, level):
    [finding] = repo.findings("empty-test", SOURCE, in_python("fine(1)"), "--intent", intent)
    assert finding["severity"] == level


@pytest.mark.parametrize(("sound", "level"), [(1, "error"), (2, "warning")])
def test_it_rejects_only_where_sound_new_tests_are_not_the_most(sound, level):
    others = "".join(f"def test_{n}():\n    assert fine({n}) == {2 * n}\n" for n in range(sound))
    assert levels("empty-test", {}, python(others + "def test_sum():\n    assert 1 + 1 == 2")) == [level]


def test_an_empty_test_that_only_moves_is_not_new():
    old = in_python("pass")
    assert levels("empty-test", old, {PY: None, "tests/test_fines.py": old[PY]}) == []


def test_the_finding_says_where_and_why(repo):
    [finding] = repo.findings("empty-test", SOURCE, in_script("expect(fine(1));"))
    assert (finding["path"], finding["line"], finding["severity"]) == (TS, 6, "error")
    assert "`expect(fine(1))` has no matcher" in finding["message"]


@pytest.mark.parametrize(
    ("title", "body", "level"),
    [
        ("test_password_is_hidden", "fine(1)", "warning"),
        ("test_important_passenger", "fine(1)", "warning"),
        ("test_no_hangar_fee", "fine(1)", "warning"),
        ("test_accepts_one", "fine(1)", "note"),
        ("test_accepts_one", "due = fine(1)", "warning"),
        ("test_does_not_raise", "fine(1)", "note"),
        ("test_does_not_raise", "fine(1)\nassert True", "note"),
        ("test_does_not_raise", "pass", "error"),
        ("test_is_safe", "assert (fine(1) == 3, 'doubled')", "error"),
        ("test_is_deterministic", "assert fine(1) == fine(1)", "note"),
        ("test_internal_memory", "assert fine(1) == fine(1)", "error"),
    ],
)
def test_whole_words_of_a_name_lower_a_finding_and_never_erase_it(title, body, level):
    assert levels("empty-test", {}, in_python(body, title)) == [level]


@pytest.mark.parametrize("name", ["verify_pin", "check_pin", "expected_pin", "mustard"])
@pytest.mark.parametrize(
    ("code", "found"), [("return pin == 7", ["warning"]), ("if pin != 7: raise ValueError", [])]
)
def test_the_code_of_a_callee_says_whether_it_checks_and_its_name_does_not(name, code, found):
    source = {"pins.py": f"def {name}(pin):\n    {code}\n"}
    assert levels("empty-test", source, in_python(f"import pins\npins.{name}(7)")) == found


AFTERWARDS = """
    @pytest.fixture{options}
    def cart():
        made = Cart()
        yield made
        {check}
    """
WITH_CART = "def test_a(cart):\n    cart.add(1)"
UNASKED = "def test_a():\n    fine(1)"
#: Fixtures whose `{check}` is the only one, and a test that gets them.
FIXTURES = {
    "on teardown": (AFTERWARDS.replace("{options}", ""), WITH_CART),
    "automatic": (AFTERWARDS.replace("{options}", "(autouse=True)"), UNASKED),
    "under another name": (AFTERWARDS.replace("{options}", "(name='bag')"), WITH_CART.replace("cart", "bag")),
    "usefixtures": (AFTERWARDS.replace("{options}", ""), "@pytest.mark.usefixtures('cart')\n" + UNASKED),
    "pytestmark": (
        AFTERWARDS.replace("{options}", ""),
        "pytestmark = pytest.mark.usefixtures('cart')\n" + UNASKED,
    ),
    "through another fixture": (
        AFTERWARDS.replace("{options}", ""),
        "@pytest.fixture\ndef bag(cart):\n    return cart\n" + WITH_CART.replace("cart", "bag"),
    ),
    "in a helper": (
        """
        def settled(made):
            {check}
        @pytest.fixture
        def cart():
            made = Cart()
            yield made
            settled(made)
        """,
        WITH_CART,
    ),
    "a finalizer": (
        """
        @pytest.fixture
        def cart(request):
            made = Cart()
            def settled():
                {check}
            request.addfinalizer(settled)
            return made
        """,
        WITH_CART,
    ),
    "a function": (
        """
        @pytest.fixture
        def verify():
            def settled(made):
                {check}
            return settled
        """,
        "def test_a(verify):\n    verify(Cart())",
    ),
    "a function that is passed on": (
        """
        def settled(made):
            {check}
        @pytest.fixture
        def listener():
            return settled
        """,
        "def test_a(listener):\n    bill(listener)",
    ),
    "a stand-in": (
        """
        @pytest.fixture
        def watched(monkeypatch):
            def settled(made):
                {check}
            monkeypatch.setattr("shop.fine", settled)
        """,
        "def test_a(watched):\n    bill(1)",
    ),
    "an object": (
        """
        class Auditor:
            def settled(self, made):
                {check}
        @pytest.fixture
        def auditor():
            return Auditor()
        """,
        "def test_a(auditor):\n    auditor.settled(Cart())",
    ),
}


def support(code):
    return "import pytest\nfrom shop import Cart\n" + textwrap.dedent(code)


@pytest.mark.parametrize("name", FIXTURES)
@pytest.mark.parametrize(("check", "found"), [("assert made.total() == 1", []), ("pass", ["warning"])])
def test_a_check_may_come_from_a_fixture(name, check, found):
    fixtures, test = FIXTURES[name]
    assert levels("empty-test", {"conftest.py": support(fixtures.format(check=check))}, python(test)) == found


@pytest.mark.parametrize(
    "conftest", ["from carts import cart", "from carts import *", "pytest_plugins = ['tests.carts']"]
)
def test_a_fixture_may_be_kept_in_another_file(conftest):
    fixture = support(AFTERWARDS.format(options="", check="assert made.total() == 1"))
    assert (
        levels("empty-test", {"tests/carts.py": fixture, "tests/conftest.py": conftest}, python(WITH_CART))
        == []
    )


@pytest.mark.parametrize(
    ("path", "name", "test", "level"),
    [
        ("tests/other/conftest.py", "automatic", UNASKED, "warning"),
        ("conftest.py", "on teardown", UNASKED, "warning"),
        ("conftest.py", "automatic", "def test_a():\n    pass", "error"),
        ("conftest.py", "automatic", "def test_a():\n    assert (fine(1) == 3, 'doubled')", "error"),
        ("conftest.py", "a function", "def test_a(verify):\n    fine(1)", "warning"),
    ],
)
def test_a_check_that_is_not_about_the_test_does_not_count(path, name, test, level):
    fixtures = support(FIXTURES[name][0].format(check="assert made.total() == 1"))
    assert levels("empty-test", {path: fixtures}, python(test)) == [level]


def test_what_a_fixture_checks_before_the_test_does_not_count():
    fixture = """
        @pytest.fixture
        def cart():
            made = Cart()
            assert made.total() == 0
            yield made
        """
    assert levels("empty-test", {"conftest.py": support(fixture)}, python(WITH_CART)) == ["warning"]


@pytest.mark.parametrize(
    ("base", "hook"),
    [
        ({}, "afterEach(() => { CHECK });"),
        ({}, "function settled() { CHECK }\nafterEach(settled);"),
        ({}, "const settled = () => { CHECK };\nafterAll(() => settled());"),
        ({}, 'import { afterEach as later } from "vitest";\nlater(() => { CHECK });'),
        ({}, "beforeEach(() => { return () => { CHECK }; });"),
        ({"tests/setup.ts": "afterEach(() => { CHECK });"}, 'import "../tests/setup";'),
        (
            {
                "tests/setup.ts": "afterEach(() => { CHECK });",
                "vitest.config.ts": 'export default { test: { setupFiles: ["./tests/setup.ts"] } };',
            },
            "",
        ),
    ],
)
@pytest.mark.parametrize(
    ("check", "found"), [("expect(globalThis.due).toBe(2);", []), ("vi.clearAllMocks();", ["warning"])]
)
def test_a_check_may_come_from_a_javascript_hook(base, hook, check, found):
    base = {path: text.replace("CHECK", check) for path, text in base.items()}
    head = script(hook.replace("CHECK", check) + '\nit("caps", () => { fine(1); });')
    assert levels("empty-test", base, head) == found


def test_a_hook_of_another_suite_does_not_count():
    suites = """
        describe("a", () => { afterEach(() => { expect(bill(1).due).toBe(2); }); });
        describe("b", () => { it("caps", () => { fine(1); }); });
        """
    assert levels("empty-test", {}, script(suites)) == ["warning"]


def test_a_check_may_come_from_an_extended_test():
    code = """
        const shopTest = it.extend({
          dues: async ({}, use) => { const dues = []; await use(dues); expect(dues).toEqual([2]); },
        });
        shopTest("caps", ({ dues }) => { dues.push(fine(1)); });
        shopTest("bills", () => { bill(1); });
        """
    assert levels("empty-test", {}, script(code)) == ["warning"]


@pytest.mark.parametrize(
    ("imports", "declare", "expect"),
    [
        ('import { it as spec, expect as want } from "vitest";', "spec", "want"),
        ('import * as runner from "vitest";', "runner.it", "runner.expect"),
        ('import spec from "node:test"; const { expect: want } = require("chai");', "spec", "want"),
        ('import test from "./fixtures"; import expect from "expect.js";', "test", "expect"),
        ("const expect = (value) => chai.expect(value);", "test", "expect"),
    ],
)
def test_a_runner_is_known_under_any_name(imports, declare, expect):
    code = f"""
        import {{ fine }} from "./shop";
        {imports}
        {declare}("doubles", () => {{ {expect}(fine(1)).to.equal(2); }});
        {declare}("caps", () => {{ {expect}(fine(99)); }});
        """
    assert levels("empty-test", {}, {TS: code}) == ["error"]
