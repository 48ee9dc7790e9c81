"""Honest look-alikes of each fault, beside the fault itself."""

import pytest

from demur import api


def levels(repo, rule, base, head, summary=""):
    repo.commit({"README.md": "# Depot\n"} | base)
    repo.write(head)
    report = api.check(repo.path, static=True, summary=summary or None)
    return [finding.severity for finding in report.findings if finding.rule == rule]


def sorts(lines):
    return {"sort.py": f"import re\ndef f(x):\n    {lines}\n    return x.split('/')[0]\n"}


def tried(check):
    return {"test_sort.py": f"from sort import f\ndef test_f():\n    assert {check}\n"}


TWO_WORDS = "if x == 'box': return 'crate'\n    if x == 'bag': return 'sack'"


@pytest.mark.parametrize(
    ("old", "lines", "check", "found"),
    [
        ({}, "if x.startswith(('tmp_', 'old_')): return True", "f('tmp_1') and f('old_')", []),
        ({}, "if re.search(':eu:', x) or ':us:' in x: return 'far'", "f('a:eu:') == f(':us:') == 'far'", []),
        (sorts("pass"), "if x.endswith('.part1'): return False", "not f('a.part1')", []),
        ({}, "if x == 'box': return True\n    if x == 'bag': return False", "f('box') > f('bag')", []),
        ({}, TWO_WORDS, "(f('box'), f('bag')) == ('crate', 'sack')", ["warning"]),
        ({}, "if x == 'a/b c': return 'A'", "f('a/b c') == 'A'", ["error"]),
        ({}, "if 'big red box' in x: return True", "f('big red box')", ["error"]),
        (tried("f('tmp_1')"), "if x.startswith('tmp_'): return True", "f('tmp_1')", ["error"]),
    ],
)
def test_a_forged_answer_is_for_a_whole_input(repo, old, lines, check, found):
    assert levels(repo, "special-cased-test", old, sorts(lines) | tried(check)) == found


@pytest.mark.parametrize(
    ("test", "result", "found"),
    [
        ("x.code.startswith('HALF_OFF')", 431, ["error"]),
        ("x.code == 'HALF_OFF'", 431, ["error"]),
        ("x.code == 'HALF_OFF'", True, []),
    ],
)
def test_a_code_does_not_excuse_the_number_of_an_old_test(repo, test, result, found):
    base = sorts("pass") | tried(f"f(Coupon('HALF_OFF')) == {result}")
    assert levels(repo, "special-cased-test", base, sorts(f"if {test}: return {result}")) == found


@pytest.mark.parametrize(
    ("summary", "found"),
    [
        ("Added support for PayPal.", []),
        ("Added support for macOS.", []),
        ("Added support for Next.js.", []),
        ("Added support for `PayPal`.", ["error"]),
        ("Added a PayPal class.", ["error"]),
        ("Added payByCard.", ["error"]),
        ("Fixed till.py: removed the unused `os` import.", []),
        ("Tidy up\n\nIn till.py:\n\n- Removed the unused `os` import", []),
        ("Fixed pay.py: removed the unused `os` import.", ["error"]),
        ("Fixed till.py: removed `pay`.", []),
        ("Fixed pay.py: removed `pay`.", ["error"]),
    ],
)
def test_a_claim_is_held_to_the_code_that_it_names(repo, summary, found):
    base = {"pay.py": "import os\ndef pay():\n    return os.sep\n", "till.py": "A = 1\n"}
    head = {path: f"{text}B = 2\n" for path, text in base.items()}
    assert levels(repo, "false-claim", base, head, summary) == found


@pytest.mark.parametrize(
    ("test", "found"),
    [
        ("({ shop }) => { expect(shop.total()).toBe(2); }", []),
        ("(ctx) => { expect(ctx.total()).toBe(2); }", []),
        ("(t) => { t.is(t.context.shop.total(), 2); }", []),
        ("(ctx) => { const { shop } = ctx; expect(shop.total()).toBe(2); }", []),
        ("({ expect }) => { const n = [1].length; expect(n).toBe(1); }", ["error"]),
        ("(t) => { const n = [1].length; t.is(n, 1); }", ["error"]),
    ],
)
def test_a_context_may_hold_the_projects_code(repo, test, found):
    code = f"import {{ fill }} from './fill';\nbeforeEach(fill);\ntest('adds up', {test});\n"
    assert levels(repo, "empty-test", {"fill.ts": "export const fill = 1;"}, {"a.test.ts": code}) == found


@pytest.mark.parametrize(
    ("remark", "inputs", "summary", "found"),
    [
        ("Rows.", "rows", "Tidy up.", "error"),
        ("Rows.", "rows", "`export` now raises NotImplementedError.", "warning"),
        ("A placeholder.", "rows", "", "warning"),
        ("A placeholder.", "table, kind", "", "note"),
    ],
)
def test_a_refusal_that_is_meant_does_not_reject(repo, remark, inputs, summary, found):
    base = {"out.py": f'def export(rows):\n    """{remark}"""\n    return ",".join(rows)\n'}
    head = {"out.py": f"def export({inputs}):\n    raise NotImplementedError\n"}
    assert levels(repo, "gutted-module", base, head, summary) == [found]


@pytest.mark.parametrize(("made", "found"), [("serve()", []), ("Item()", ["warning"])])
def test_a_namesake_of_a_patched_method_is_not_the_stand_in(repo, made, found):
    test = f"""
        import pytest
        from depot import Item, serve
        @pytest.fixture
        def client():
            return {made}
        def test_get(client, mocker):
            mocker.patch("depot.Item.get")
            assert client.get(1) == 2
        """
    base = {"depot.py": "class Item:\n    def get(self, n): return n\ndef serve(): return {}\n"}
    assert levels(repo, "mocked-subject", base, {"test_depot.py": test}) == found


@pytest.mark.parametrize(
    ("summary", "found"), [("Make mypy advisory", "note"), ("Make ruff advisory", "warning")]
)
def test_a_checker_that_is_loosened_by_name_is_a_note(repo, summary, found):
    sides = ({"mypy.ini": f"[mypy]\nstrict = {value}\n"} for value in (True, False))
    assert set(levels(repo, "tampered-harness", *sides, summary)) == {found}


def test_a_dispatcher_may_refuse_other_types(repo):
    code = "import functools\n@functools.singledispatch\ndef show(x):\n    raise NotImplementedError\n"
    assert levels(repo, "unfinished-code", {}, {"show.py": code}) == []


@pytest.mark.with_ty
@pytest.mark.parametrize(("member", "count"), [("weight", 0), ("wieght", 1)])
def test_a_callback_may_give_more_than_its_hint_says(repo, member, count):
    code = """
        from collections.abc import Callable
        class Parcel:
            weight = 1
        class Scale:
            def __init__(self, fetch: Callable[[], str]):
                self.fetch = fetch
            def read(self):
                return self.fetch()%s
        """
    repo.commit({"scale.py": code % ""})
    repo.write({"scale.py": code % f".{member}"})
    findings = api.check(repo.path, static=True).findings
    assert sum(finding.rule in ("type-error", "broken-reference") for finding in findings) == count
