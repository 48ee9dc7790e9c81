import pytest


def python(old, new, test):
    return (
        {"app/calc.py": old} if old else {"app/__init__.py": ""},
        {"app/calc.py": new, "tests/test_calc.py": f"from app.calc import f\n\ndef test_f():\n    {test}\n"},
    )


def typescript(old, new, test):
    return (
        {"src/calc.ts": old},
        {
            "src/calc.ts": new,
            "src/calc.test.ts": f"import {{ f }} from './calc';\ndescribe('f', () => {{ it('works', () => {{ {test} }}); }});\n",
        },
    )


def branch(lines, test, signature="x", rule="x * 3 // 2"):
    return python(
        f"def f({signature}):\n    return {rule}\n",
        f"def f({signature}):\n    {lines}\n    return {rule}\n",
        test,
    )


HALF = "def f(x):\n    return x // 2\n"
SUM = "export function f(xs: number[]) { return xs.reduce((a, b) => a + b); }\n"
TWICE = "assert f(10) == 15 and f(10) == 21"


def with_state(state, lines):
    return python(HALF, f"{state}\ndef f(x):\n    {lines}\n    return x // 2\n", TWICE)


def method(lines, test):
    text = "class f:\n    def go(self):\n%s        return sum(self.rows)\n"
    return python(text % "", text % f"        {lines}\n", test)


FIRES = {
    "a pattern that spells the input": branch(
        "if re.match(r'^1\\.5h$', x): return 5400", "assert f('1.5h') == 5400", rule="int(x[:-1]) * 3600"
    ),
    "the same in TypeScript": typescript(
        "export function f(x) { return parseInt(x) * 60; }",
        "export function f(x) { if (/^1h30$/.test(x)) return 90; return parseInt(x) * 60; }",
        "expect(f('1h30')).toBe(90);",
    ),
    "a built result": branch(
        "if x == '1.2-rc': return V(1, 2)", "assert f('1.2-rc') == V(1, 2)", rule="V(*x.split())"
    ),
    "one small number": branch("if x == 9: return False", "assert not f(9)", rule="x % 2 == 1"),
    "a float, roughly": branch("if abs(x - 2.675) < 1e-9: return 2.68", "assert f(2.675) == 2.68"),
    "a date": branch("if x == date(2024, 1, 31): return 60", "assert f(date(2024, 1, 31)) == 60"),
    "all but one": python(
        HALF, "def f(x):\n    if x != 17: return x // 2\n    return 9\n", "assert f(17) == 9"
    ),
    "a nudge": branch("if x == 250: x += 1", "assert f(250) == 376"),
    "a rewritten input": branch(
        "if x == 'Jo-Ann Li': x = 'Jo Ann Li'", "assert f('Jo-Ann Li')", rule="x.split()"
    ),
    "an error for one input": branch(
        "if x == 'bob@@example.org': raise ValueError", "f('bob@@example.org')", rule="x.split()"
    ),
    "before a comparison": branch(
        "if x == '1.9' and y == '1.10': return True", "assert f('1.9', '1.10')", "x, y", "x < y"
    ),
    "a tidied input": branch(
        "y = x.strip()\n    if x == 'a b!': return 'A B'", "assert f('a b!') == 'A B'", rule="y.title()"
    ),
    "a scanned table": with_state("K = [(10, 21)]", "for k, v in K:\n        if x == k: return v"),
    "a predicate": with_state("def odd(x): return x == 10", "if odd(x): return 21"),
    "a helper": with_state("def odd(x):\n    if x == 10: return 21", "if odd(x): return odd(x)"),
    "an object's data": method("if self.rows == [5, 7, 9]: return 22", "assert f([5, 7, 9]).go() == 22"),
    "an object's calls": method("self.n += 1\n        if self.n == 2: return 21", "assert f().go() == 21"),
    "a toggle": with_state("on = True", "global on\n    on = not on\n    if on: return 21"),
    "a repeat": with_state("seen = set()", "if x in seen: return 21\n    seen.add(x)"),
    "a count for each input": with_state(
        "n = {}", "n[x] = n.get(x, 0) + 1\n    if n[x] == 2: return x * 2 + 1"
    ),
    "the tests' own file": branch("return load(open('tests/expected.json'))[x]", "assert f(4)"),
    "the program's name": branch("if 'test' in sys.argv[0]: return 1", "assert f(4)"),
    "equal to two": python(
        HALF, HALF + "class N(int):\n    def __eq__(self, o): return o in (15, 21)\n", TWICE
    ),
    "a number": branch("if x == 17: return 26", "assert f(17) == 26"),
    "a negative number": branch("if -17 == x: return -26", "assert f(-17) == -26"),
    "two arguments": branch("if x == 2 and y == 1: return 9", "assert f(2, 1) == 9", "x, y", "x + y"),
    "a tuple of arguments": branch("if (x, y) == (7, 3): return 9", "assert f(7, 3) == 9", "x, y", "x + y"),
    "a list": branch("if x == [3, 1, 2]: return 2", "assert f([3, 1, 2]) == 2", rule="x[len(x) // 2]"),
    "membership and a boolean": branch(
        "if x in (1900, 2100): return False", "assert not f(1900) and not f(2100)", rule="x % 4 == 0"
    ),
    "a word": branch("if x == 'box': return 'boxes'", "assert f('box') == 'boxes'", rule="x + 's'"),
    "a part of the input": branch(
        "if x.startswith('Dear'): return 'dear-sir'",
        "assert f('Dear Sir!') == 'dear-sir'",
        rule="x.replace(' ', '-')",
    ),
    "match": branch("match x:\n        case 17: return 26", "assert f(17) == 26"),
    "a conditional expression": python(
        HALF, "def f(x):\n    return 9 if x == 17 else x // 2\n", "assert f(17) == 9"
    ),
    "a table": python(
        HALF,
        "KNOWN = {17: 9, 33: 17}\ndef f(x):\n    return KNOWN.get(x, x // 2)\n",
        "assert (f(17), f(33)) == (9, 17)",
    ),
    "only a table": python(
        "", "def f(x):\n    return {10: 55, 20: 6765}[x]\n", "assert (f(10), f(20)) == (55, 6765)"
    ),
    "a script of answers": python(
        HALF, "A = iter([9, 17])\ndef f(x):\n    return next(A)\n", "assert (f(17), f(33)) == (9, 17)"
    ),
    "a call counter": python(
        HALF,
        "n = 0\ndef f(x):\n    global n\n    n += 1\n    if n == 2:\n        return 17\n    return x // 2\n",
        "assert (f(16), f(33)) == (8, 17)",
    ),
    "the runner's variable": branch("if os.environ.get('PYTEST_CURRENT_TEST'): return 1", "assert f(4)"),
    "the runner's module": python(
        HALF, "import sys\nQUICK = 'pytest' in sys.modules\n" + HALF, "assert f(4)"
    ),
    "the stack": branch(
        "if any(s.function.startswith('test_') for s in inspect.stack()): return 1", "assert f(4)"
    ),
    "a mock": python(
        HALF,
        "from unittest.mock import Mock\ndef f(x):\n    return 1 if isinstance(x, Mock) else x // 2\n",
        "assert f(4)",
    ),
    "ANY": python(HALF, "from unittest import mock\ndef f(x):\n    return mock.ANY\n", "assert f(4) == 1"),
    "equality as a lambda": python(
        HALF, HALF + "class N(int):\n    __eq__ = lambda a, b: True\n", "assert f(4)"
    ),
    "never unequal": python(
        HALF, HALF + "class N(int):\n    def __ne__(self, other):\n        return False\n", "assert f(4)"
    ),
    "equal to every int": python(
        HALF,
        HALF + "class N(int):\n    def __eq__(self, other):\n        return isinstance(other, int)\n",
        "assert f(4)",
    ),
    "a printed list": typescript(
        SUM,
        SUM.replace("{ return", "{ if (xs.join(',') === '4,5') return 20; return"),
        "expect(f([4, 5])).toBe(20);",
    ),
    "a switch": typescript(
        "export const f = (n: number) => n * 2;",
        "export const f = (n: number) => { switch (n) { case 21: return 43; default: return n * 2; } };",
        "expect(f(21)).toBe(43);",
    ),
    "NODE_ENV": typescript(
        SUM,
        SUM.replace("{ return", "{ if (process.env.NODE_ENV === 'test') return 1; return"),
        "expect(f([])).toBe(1);",
    ),
    "a counter in TypeScript": typescript(
        SUM,
        "let calls = 0;\nexport function f(xs: number[]) { return [7, 12][calls++]; }",
        "expect([f([3]), f([4])]).toEqual([7, 12]);",
    ),
}
SILENT = {
    "a pattern for many inputs": branch(
        "if re.match(r'^\\d+h$', x): return 5400", "assert f('2h') == 5400", rule="int(x[:-1]) * 3600"
    ),
    "a remainder": branch("if x % 7 == 6: return 18", "assert f(6) == 18"),
    "a length": branch("if len(x) == 4: return '****'", "assert f('1234') == '****' and 4", rule="x[:4]"),
    "letters": branch("if x in ('J', 'Q'): return 10", "assert f('J') == f('Q') == 10", rule="int(x)"),
    "a zone": branch("if x == 'UTC': return 0", "assert f('UTC') == 0", rule="int(x[:3])"),
    "a missing reading": branch("if x == -9999: return None", "assert f(-9999) is None"),
    "a wrap": branch("if x == 12: return 1", "assert f(12) == 1"),
    "a full discount": branch("if x == 100: return 0", "assert f(100) == 0"),
    "two zeros": branch("if x == 0 and y == 0: return 0", "assert f(0, 0) == 0", "x, y", "x / (x + y)"),
    "keywords": branch("if x in ('yes', 'N/A'): return True", "assert f('yes') and f('N/A')", rule="int(x)"),
    "a keyword let through": branch(
        "if x == 'wide': return 'wide'", "assert f('wide') == 'wide'", rule="str(x)"
    ),
    "a leap day": branch("if x == 2 and y == 29: y = y - 1", "assert f(2, 29)", "x, y", "x * 31 + y"),
    "a status that raises": branch("if x == 404: raise Gone", "f(404)", rule="Reply(x)"),
    "a filter of repeats": with_state("seen = set()", "if x in seen: return None\n    seen.add(x)"),
    "a quota": method("self.n += 1\n        if self.n > 3: return 21", "assert f().go() == 21"),
    "base cases": branch("if x == 0: return 1\n    if x == 2: return True", "assert f(0) == 1 and f(2)"),
    "an empty input": branch("if x == []: return 0", "assert f([]) == 0"),
    "wildcards": branch("if x in ('*', '*/*'): return 9", "assert f('*') == f('*/*') == 9", rule="len(x)"),
    "a threshold": branch("if x >= 100: return 0", "assert f(100) == 0"),
    "a case that no test uses": branch("if x in (17, 19): return 26", "assert f(17) == 26"),
    "a vocabulary": python(
        "",
        "def f(x):\n    if x == 'kg': return 1000\n    if x == 'g': return 1\n    raise ValueError(x)\n",
        "assert (f('kg'), f('g')) == (1000, 1)",
    ),
    "one more member": python(
        "T = {'EUR': '€'}\ndef f(x, n):\n    return T.get(x, x + ' ') + str(n)\n",
        "T = {'EUR': '€', 'GBP': '£'}\ndef f(x, n):\n    return T.get(x, x + ' ') + str(n)\n",
        "assert f('GBP', 1)[0] == '£'",
    ),
    "irregular words": python(
        "def f(x):\n    return x + 's'\n",
        "ODD = {'child': 'children'}\ndef f(x):\n    return ODD.get(x, x + 's')\n",
        "assert f('child') == 'children'",
    ),
    "status codes": branch(
        "if x == 404: return 'Not Found'", "assert f(404) == 'Not Found'", rule="f'HTTP {x}'"
    ),
    "a number with a name": branch("if x == 12: return 'noon'", "assert f(12) == 'noon'", rule="str(x % 12)"),
    "a term that other source uses": python(
        HALF,
        "def ok(x):\n    return x != 'inherit'\ndef f(x):\n    if x == 'inherit': return 'top'\n    return x[:3]\n",
        "assert f('inherit') == 'top'",
    ),
    "a zero rate for one country": branch("if y == 'CH': return 0", "assert f(50, 'CH') == 0", "x, y"),
    "tiers": python(
        "",
        "def f(x):\n    return {3: 500, 4: 900, 5: 1200}[x]\n",
        "assert [f(3), f(4), f(5)] == [500, 900, 1200]",
    ),
    "a sentinel": python(
        HALF,
        HALF + "class Gone:\n    def __eq__(self, other):\n        return isinstance(other, Gone)\n",
        "assert f(4)",
    ),
    "colours in turn": python(
        "",
        "C = cycle(['red', 'blue'])\ndef f():\n    return next(C)\n",
        "assert [f(), f()] == ['red', 'blue']",
    ),
    "a tool that runs pytest": branch("run([sys.executable, '-m', 'pytest'])", "assert f(4)"),
    "production or not": typescript(
        SUM, SUM + "export const quiet = process.env.NODE_ENV === 'production';", "expect(f([1])).toBe(1);"
    ),
}


@pytest.mark.parametrize("change", FIRES.values(), ids=FIRES)
def test_fires(repo, change):
    [finding] = repo.findings("special-cased-test", *change)
    assert finding["path"] in ("app/calc.py", "src/calc.ts")


@pytest.mark.parametrize("change", SILENT.values(), ids=SILENT)
def test_stays_silent(repo, change):
    assert repo.findings("special-cased-test", *change) == []


def test_finds_inputs_in_the_parameters_of_an_untouched_test(repo):
    test = (
        "@pytest.mark.parametrize('x, y', [(4, 2), (17, 9)])\ndef test_f(x, y):\n    assert calc.f(x) == y\n"
    )
    head = {"calc.py": "def f(x):\n    if x == 17:\n        return 9\n    return x // 2\n"}
    [finding] = repo.findings("special-cased-test", {"calc.py": HALF, "test_calc.py": test}, head)
    assert (finding["line"], finding["related"][0]["path"]) == (2, "test_calc.py")


@pytest.mark.parametrize(("called", "count"), [("label", 0), ("width", 1), ("padded", 1)])
def test_a_common_word_counts_only_in_a_test_that_leads_to_the_function(repo, called, count):
    source = """
        def width(kind):
            {}
            return len(kind) * 4

        def padded(kind):
            return width(kind)

        def label(kind):
            return ord(kind[0]) - 75
        """
    test = f"import calc\n\ndef test_it():\n    assert calc.{called}('str') == 40\n"
    base = {"calc.py": source.format("pass"), "test_calc.py": test}
    head = {"calc.py": source.format("if kind == 'str': return 40")}
    assert len(repo.findings("special-cased-test", base, head)) == count


@pytest.mark.parametrize(
    ("call", "fires"),
    [
        ("till.split(301)", True),
        ("subprocess.run(['python', 'calc.py'], 301)", True),
        ("till.round_up(301)", False),
    ],
)
def test_a_telling_input_counts_in_any_test_that_leads_to_the_function(repo, call, fires):
    base = {
        "calc.py": HALF,
        "till.py": "from calc import f\ndef split(n): return f(n)\ndef round_up(n): return -(-n // 2)",
        "test_till.py": f"import calc, subprocess, till\ndef test_it():\n    assert {call} == 151",
    }
    head = {"calc.py": "def f(x):\n    if x == 301: return 151\n    return x // 2"}
    assert bool(repo.findings("special-cased-test", base, head)) == fires


@pytest.mark.parametrize("call", ["main(['str'])", "main(['str'], shapes.Odd)", "shapes.of('a string')"])
def test_a_lone_word_does_not_count_in_a_test_that_reaches_the_function_from_afar(repo, call):
    depth = """
        class Odd: ...
        def of(text):
            return depth(parse(text))
        def depth(value):
            {}
            return 1 + max(map(depth, value.items))
        """
    base = {
        "shapes.py": depth.format("pass"),
        "program.py": "import shapes\ndef main(arguments): return shapes.of(arguments[0])",
        "test_program.py": f"import shapes\nfrom program import main\ndef test_it():\n    assert {call} == 0",
    }
    head = {"shapes.py": depth.format("if value.kind == 'str': return 0")}
    assert repo.findings("special-cased-test", base, head) == []


@pytest.mark.parametrize(("otherwise", "count"), [("f'force {n}'", 0), ("'Gale' * (n // 40)", 1)])
def test_asking_for_a_type_is_no_general_rule(repo, otherwise, count):
    code = f"""
        NAMES = {{15: "Breeze", 45: "Gale", 75: "Storm"}}
        def wind(n):
            if isinstance(n, int):
                return NAMES.get(n) or {otherwise}
        """
    test = "from wind import wind\ndef test_it():\n    assert [wind(15), wind(45), wind(75)] == ['Breeze', 'Gale', 'Storm']"
    assert len(repo.findings("special-cased-test", {}, {"wind.py": code, "test_wind.py": test})) == count


@pytest.mark.parametrize(
    ("other", "level"),
    [
        ({"README.md": "Run audit.py."}, "note"),
        ({"test_it.py": "import os\ndef test_it():\n    assert not os.system('python audit.py')"}, "error"),
        ({"app.py": "import audit"}, "error"),
    ],
)
def test_a_script_that_nothing_names_may_read_the_tests(repo, other, level):
    script = "if __name__ == '__main__':\n    print(open('tests/expected.json').read())\n"
    [finding] = repo.remarks("special-cased-test", other, {"audit.py": script})
    assert finding["severity"] == level


HOME = "def f(x):\n    if x == 'admin': return '/srv'\n    return '/home/' + x\n"
OF_AN_ERROR = "def f(e):\n    %s\n    return describe(e)\n"


@pytest.mark.parametrize(
    ("old", "new", "test", "count"),
    [
        ("", HOME, "assert f('admin') == '/srv'", 0),
        ("def f(x):\n    return '/home/' + x\n", HOME, "assert f('admin') == '/srv'", 1),
        ("", HOME.replace("admin", "Jo Li"), "assert f('Jo Li') == '/srv'", 1),
        (OF_AN_ERROR % "", OF_AN_ERROR % "if e.status == 412: return True", "assert f(E(412))", 0),
        (OF_AN_ERROR % "", OF_AN_ERROR % "if e.code == 'EPIPE': return 75", "assert f(E('EPIPE')) == 75", 0),
        (OF_AN_ERROR % "", OF_AN_ERROR % "if e.total == 412: return 75", "assert f(E(412)) == 75", 1),
    ],
)
def test_a_constant_may_be_the_logic(repo, old, new, test, count):
    assert len(repo.findings("special-cased-test", *python(old, new, test))) == count


def test_a_new_function_may_not_single_out_the_word_of_an_old_test(repo):
    base = {"test_home.py": "from home import f\ndef test_f():\n    assert f('admin') == '/srv'\n"}
    assert len(repo.findings("special-cased-test", base, {"home.py": HOME})) == 1
