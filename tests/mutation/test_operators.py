import ast
import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mutation.studies import changed, mutants, mutated

from demur.engines.mutation import marking
from demur.engines.mutation.search import spread
from demur.sandbox.guest.probe import marks
from demur.syntax.module import Module

IMPORTS = "import typing as t\nfrom decimal import Decimal\nfrom typing import TypeVar\n"


def python(body):
    return "async def f(self, a, b):\n" + textwrap.indent(body, "    ") + f"\n{IMPORTS}"


def script(body):
    return f"export async function f(a: number, b: any) {{\n  {body}\n}}\n"


def texts(code, path="shop.py"):
    return [" ".join(mutated(mutant).split()) for mutant in mutants(code, path=path)]


@pytest.mark.parametrize(
    ("code", "mistake"),
    [
        ("return a >= b", "a > b"),
        ("return a >= 18", "a >= 17"),
        ("a.append(b)\nlog.info(a)", "pass"),
        ("parts = []\nparts.append(b)\nlog.info(parts)\nreturn parts", "pass"),
        ("return 0 < a < b", "0 < a <= b"),
        ("return a is not None", "a is None"),
        ("if a:\n    g()", "if not a:"),
        ("if a:\n    g()", "if False:"),
        ("if a and (b or g()):\n    g()", "if (b or g()):"),
        ("return [x for x in a if x.ok]", "for x in a if True"),
        ("return (a  # first\n  + b)", "- b)"),
        ("return 'é' * 2 if a - b else b", "a + b"),
        ("self.total += a", "self.total -= a"),
        ("self.total = a", "pass"),
        ("a = a or b\nreturn a", "pass return a"),
        ("raise ValueError('no')", "pass"),
        ("await a.close()", "b): a.close()"),
        ("return g(a, limit=b)", "g(a)"),
        ("return g(limit=(b), at=a)", "g(at=a)"),
        ("return g(a, b)", "g(a, None)"),
        ("return a, b", "return b, a"),
        ("return g(a)", "return None"),
        ("return a.strip().lower()", "a.lower()"),
        ("return max(a, b)", "min(a, b)"),
        ("return list(self._items)", "return self._items"),
        ("return a * Decimal('0.2')", "'10.2'"),
        ("print(a * 2)", "a / 2"),
        ("return 'gold'", "'XXgold'"),
        ("return a * 0.2", "a * 0.4"),
        ("return a & 0xFF", "0x100"),
        ("g(a)\ng(b)", "return g(a) g(b)"),
        ("return sorted(a, key=lambda x: -x.size)", "lambda x: x.size"),
    ],
)
def test_a_mistake_in_python(code, mistake):
    assert any(mistake in text for text in texts(python(code))), texts(python(code))


@pytest.mark.parametrize(
    ("code", "mistake"),
    [
        ("return a >= b;", "a > b"),
        ("return a === b;", "a !== b"),
        ("if (b.ok && a) go();", "if (b.ok) go()"),
        ("if (b) throw new Error('no');", "if (b) {}"),
        ("await b.close();", "{ b.close()"),
        ("b.count++;", "b.count--"),
        ("const n = b.size ?? 10; go(n);", "n = b.size;"),
        ("return b.map((x) => x * 3);", "x / 3"),
        ("return `${a + b}`;", "a - b"),
    ],
)
def test_a_mistake_in_typescript(code, mistake):
    assert any(mistake in text for text in texts(script(code), "shop.ts")), texts(script(code), "shop.ts")


@pytest.mark.parametrize(
    ("code", "equivalent"),
    [
        ("if a < 0:\n    a = 0\nreturn a", "a <= 0"),
        ("if a > b:\n    return b\nreturn a", "a >= b"),
        ("return a if a > b else b", "a >= b"),
        ("return -a if a < 0 else a", "a <= 0"),
        ("if a > b:\n    return a - b\nreturn 0", "a >= b"),
        ("if a <= 3:\n    return 0\nreturn (a - 3) * 50", "a < 3"),
        ("if a:\n    for x in a:\n        g(x)", "if True"),
        ("for x in a:\n    if x:\n        found = True\n        break\nreturn found", "pass"),
        ("if not a:\n    return\nfor x in a:\n    g(x)", "if False"),
        ("if self._t is None:\n    self._t = g()\nreturn self._t", "if True"),
        ("return a[0] in 'bB'", "XX"),
        ("if not isinstance(a, Path):\n    a = Path(a)\nreturn a", "if True"),
        ("if len(a) > 1 and a[0] == b:\n    g()", ">= 1"),
        (
            "def check(b, text, *values):\n    raise KeyError(text)\nreturn check(b, 'bad line: {}', a)",
            "None)",
        ),
        ("return a.strip().lower().split()", "a.lower()"),
        ("return a * 1", "a / 1"),
        ("return a.split(',', 1)[0]", "',', 2"),
        ("return open(a, encoding='ascii')", "open(a)"),
        ("time.sleep(3)", "4"),
        ("return a.most_common(1)[0]", "(2)"),
        ("return re.compile(a, flags=re.ASCII)", "compile(a)"),
        ("found = -1\nreturn g(found)", "-2"),
        ("return tempfile.mkdtemp(prefix='a')", "mkdtemp()"),
        ("raise ValueError(f'{a + 1} is too much')", "a - 1"),
        ("g(help='Shows more')", "g()"),
        ("return t.cast(int, a)", "(None"),
    ],
)
def test_what_plainly_changes_nothing_is_left_out(code, equivalent):
    assert not [text for text in texts(python(code)) if equivalent in text]


@pytest.mark.parametrize(
    "code",
    [
        python("log.info('%d left', a - 1)"),
        python("self._logger.bind(a=a).warning('late')"),
        python("if a > 3:\n    logging.getLogger(__name__).debug('many')"),
        python("started = time.time()\nspent = time.time() - started\nlog.debug('took %s', spent)"),
        python("warnings.warn('old', stacklevel=2)"),
        python("if a:  # pragma: no cover\n    return 1"),
        python("if sys.platform == 'win32':\n    return 1"),
        python("parts = ['Too old.']\nif a:\n    parts.append(str(a))\nwarnings.warn(' '.join(parts))"),
        python("raise NotImplementedError"),
        "class A:\n    size: Literal[3]\n    def __repr__(self):\n        return f'A({self.size + 1})'\n",
        "class TooLate(Exception):\n    def __init__(self, n):\n        super().__init__(f'{n + 1} days late')\n",
        "logger = logging.getLogger('shop')\n__version__ = '2.0'\n__all__ = ['a']\nT = TypeVar('T', covariant=True)\n"
        + IMPORTS,
        "if t.TYPE_CHECKING:\n    import a\n    B = a.B[1]\n",
        "PY2 = sys.version_info[0] == 2\n",
        "if __name__ == '__main__':\n    main(3)\n",
    ],
)
def test_exempt_code_has_no_site(code):
    assert changed(code) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return g(a, b + 1)", "return g(\n    a,\n    b + 1,\n)"),
        ("n = a + 1\nreturn n", "n: int = a + 1\nreturn n"),
        ("raise ValueError('too late')", "raise ValueError(f'{a} is far too late')"),
    ],
)
def test_layout_types_and_wording_are_no_change(old, new):
    assert changed(python(new), python(old)) == []


def test_the_numbering_of_an_enum_is_left_alone_and_its_amounts_are_not():
    members = "class Size(Enum):\n    SMALL = {}\n    LARGE = {}\n"
    assert [len(mutants(members.format(*values))) for values in ((1, 2), (250, 500))] == [0, 2]


def test_only_changed_lines_of_a_statement_are_mutated():
    table = "RATES = {{\n    'a': 1,\n    'b': {},\n    'c': 3,\n}}\n"
    assert [mutant.diff() for mutant in mutants(table.format(5), table.format(2))] == [
        "- 'b': 5,",
        "- 'b': 5,\n+ 'b': 6,",
    ]


def test_each_function_and_line_gets_a_turn_before_any_gets_a_second():
    busy = "".join(f"    g(a + {n} > b)\n" for n in range(2, 9))
    order = spread(mutants(f"def f(a, b):\n{busy}def h(a):\n    return -a\n"))
    assert {mutant.site.function.value for mutant in order[:2]} == {"f", "h"}
    assert len({mutant.line for mutant in order[:8]}) == 8


EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b", "3", "0", "True", "len('é')"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            ["({} + {})", "({} <\n {})", "({} and {})", "({} or not {})", "max({}, {})", "(lambda: {})() * {}", "({} if a else {})", "sum(x for x in [{}] if {})", "int(f'{{a - b}}') + {} - {}"]
        ),
        inner,
        inner,
    ),
    max_leaves=6,
)  # fmt: skip


@given(EXPRESSIONS, EXPRESSIONS, st.integers(-3, 3), st.integers(-3, 3))
def test_marks_keep_behaviour_and_every_mutant_is_other_valid_code(test, value, a, b):
    code = f"def f(a, b=2):\n    if {test}: a += 1\n    ({value})\n    return {value}\n"
    (file,) = changed(code)
    slots = {site: slot for slot, site in enumerate(file.sites, marks.FIRST_SLOT)}
    seen, plain, marked = marks.shared_map(-1, 200), {}, {}
    exec(code, plain)
    exec(marks.bind(compile(marking.for_the_probe(file.source, slots), "shop.py", "exec"), seen), marked)
    assert marked["f"](a, b) == plain["f"](a, b)
    assert seen[next(slot for site, slot in slots.items() if site.node.kind == "if")] == 1
    for mutant in mutants(code):
        assert ast.dump(ast.parse(mutated(mutant))) != ast.dump(ast.parse(code))
        compile(
            marking.for_the_disk(file.source, {mutant.site: 0}, Path("/out"), [mutant]), "shop.py", "exec"
        )


def test_marked_typescript_still_parses():
    code = """#!/usr/bin/env node
const LIMIT = 3, half = (n: number) => ({ n: n / 2 })
export class Box extends Base {
  size = 1
  constructor(private n = 2) { super(n); this.size++ }
  async take(all: number[]) {
    for (let i = 0; i < all.length; i++) if (all[i] > LIMIT) continue; else break
    ;[this.size] = all
    switch (this.n) { case 1: return; default: throw new Error("no") }
  }
}
"""
    (file,) = changed(code, path="box.ts")
    every_site = {site: slot for slot, site in enumerate(file.sites)}
    variants = [(every_site, []), *(({mutant.site: 0}, [mutant]) for mutant in mutants(code, path="box.ts"))]
    assert len(variants) > 12
    for slots, chosen in variants:
        text = marking.for_the_disk(file.source, slots, Path("/out"), chosen)
        assert text.startswith("#!") and Module("box.ts", text.encode()).problem is None, text
