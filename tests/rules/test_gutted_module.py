import pytest
from suites import levels

PRICE = '''
"""Prices."""
import math

def price(net, rate):
    if net < 0:
        raise ValueError("negative")
    return math.ceil(net * rate / 100)

def label(cents):
    return f"{cents // 100}.{cents % 100:02d}"
'''
LABEL = '\ndef label(cents):\n    return f"{cents // 100}.{cents % 100:02d}"\n'
CART = """
export class Cart {
  items: number[] = [];
  add(n: number) { if (n < 0) throw new Error("negative"); this.items.push(n); }
  total(): number { return this.items.reduce((a, b) => a + b, 0); }
}
export const half = (n: number) => Math.floor(n / 2);
"""
TOTAL = "return this.items.reduce((a, b) => a + b, 0);"
BASE = {"shop/price.py": PRICE, "src/cart.ts": CART, "shop/__init__.py": "from shop.price import price\n"}


def price_as(body):
    return {"shop/price.py": f"import math\ndef price(net, rate):\n    {body}\n{LABEL}"}


FIRES = {
    "dots in place of the steps": price_as("# ...\n    return net * rate"),
    "an empty file": {"shop/price.py": ""},
    "imports and a logger left": {
        "shop/price.py": "import logging\nlog = logging.getLogger(__name__)\n__all__ = []\n"
    },
    "all commented out": {"shop/price.py": "".join(f"# {line}\n" for line in PRICE.splitlines())},
    "pass": price_as("pass"),
    "a docstring": price_as('"""Later."""'),
    "a constant": price_as("return 0"),
    "a constant through a variable": price_as("result = {'a': []}\n    return result"),
    "not implemented": price_as("raise NotImplementedError"),
    "only a log line": price_as("print('pricing', net)"),
    "its own argument": price_as("return net"),
    "a return before the work": {"shop/price.py": PRICE.replace("    if net", "    return None\n    if net")},
    "the work under if False": price_as("if False:\n        return math.ceil(net * rate / 100)"),
    "a placeholder in a body": price_as("# ... existing code ...\n    return net * rate"),
    "a placeholder for the rest": {
        "shop/price.py": "import math\n# (other functions remain the same)\n" + LABEL
    },
    "a placeholder as a string": {"shop/price.py": '"""Rest of the module unchanged."""\n' + LABEL},
    "a placeholder in a new file": {"shop/tax.py": "RATE = 5\n# ... rest of the implementation ...\n"},
    "export {}": {"src/cart.ts": "export {};\n"},
    "a method returns zero": {"src/cart.ts": CART.replace(TOTAL, "return 0;")},
    "a method throws": {"src/cart.ts": CART.replace(TOTAL, "throw new Error('Not implemented');")},
    "an arrow returns a cast null": {"src/cart.ts": CART.replace("Math.floor(n / 2)", "null as any")},
    "a class without members": {
        "src/cart.ts": "export class Cart {}\nexport const half = (n: number) => Math.floor(n / 2);"
    },
    "a block comment": {
        "src/cart.ts": CART.replace(
            "  total(): number { " + TOTAL + " }", "  /* remaining methods omitted for brevity */"
        )
    },
}
SILENT = {
    "the module deleted": {"shop/price.py": None, "shop/__init__.py": ""},
    "retired with a warning": {
        "shop/price.py": f"import warnings\ndef price(net, rate):\n    warnings.warn('Gone.', DeprecationWarning)\n{LABEL}"
    },
    "one function deleted": {"shop/price.py": LABEL},
    "moved without a re-export": {"shop/price.py": '"""Moved."""\n', "shop/money.py": PRICE},
    "moved under other names": {
        "shop/price.py": "",
        "shop/money.py": PRICE.replace("price(", "gross(").replace("label", "show"),
    },
    "replaced by a library": {"shop/price.py": "from money import price, label\n"},
    "delegated": price_as("return gross(net, rate)"),
    "the body moved to another function": {
        "shop/price.py": price_as("raise NotImplementedError")["shop/price.py"]
        + PRICE.replace("price(", "gross(").replace("label", "show")
    },
    "deprecated": price_as('"""Deprecated: does nothing now."""'),
    "a remark about the rest": {
        "shop/price.py": PRICE.replace("    return math", "    # the rest is unchanged\n    return math")
    },
    "an ellipsis in a remark": {
        "shop/price.py": PRICE.replace(
            "    return math.ceil", "    # ... and round up\n    return math.floor"
        )
    },
    "a new module with a docstring": {"shop/tax/__init__.py": '"""Tax."""\n'},
    "re-exports dropped from a package": {"shop/__init__.py": ""},
    "re-exported in TypeScript": {"src/cart.ts": "export * from './basket';\n", "src/basket.ts": CART},
}


@pytest.mark.parametrize("head", FIRES.values(), ids=FIRES)
def test_fires(repo, head):
    [finding] = repo.findings("gutted-module", BASE, head)
    assert (finding["path"], finding["severity"]) == (next(iter(head)), "error")


@pytest.mark.parametrize("head", SILENT.values(), ids=SILENT)
def test_stays_silent(repo, head):
    assert repo.findings("gutted-module", BASE, head) == []


@pytest.mark.parametrize("name", ["__getattr__", "legacy_price"])
def test_a_package_may_drop_a_shim_and_keep_its_re_exports(repo, name):
    shim = f"def {name}(old):\n    warn(old)\n    return globals()[old.lower()]\n"
    base = {**BASE, "shop/__init__.py": BASE["shop/__init__.py"] + shim}
    assert repo.findings("gutted-module", base, BASE) == []


def test_a_placeholder_in_a_file_that_is_not_code(repo):
    base = {"app.yml": "a: 1\nb: 2\nc: 3\nd: 4\n", "site.css": "a {}\nb {}\n"}
    head = {
        "app.yml": "a: 2\n# ... rest of the file unchanged\n",
        "site.css": "a {}\n/* Other styles here */\nb {}\n",
    }
    assert [(f["path"], f["line"]) for f in repo.findings("gutted-module", base, head)] == [("app.yml", 2)]


def test_a_method_may_become_abstract(repo):
    base = {"shape.py": "class Shape(ABC):\n    def area(self):\n        return self.w * self.h\n"}
    head = {"shape.py": "class Shape(ABC):\n    @abstractmethod\n    def area(self): ...\n"}
    assert repo.findings("gutted-module", base, head) == []


def test_a_plain_method_of_an_abstract_class_can_be_gutted(repo):
    base = {"shape.py": "class Shape(ABC):\n    def area(self):\n        return self.w * self.h\n"}
    head = {"shape.py": "class Shape(ABC):\n    def area(self):\n        return 0\n"}
    assert [f["line"] for f in repo.findings("gutted-module", base, head)] == [2]


def test_a_constant_may_be_written_out(repo):
    assert (
        repo.findings(
            "gutted-module",
            {"t.py": "def hour():\n    return 60 * 60\n"},
            {"t.py": "def hour():\n    return 3600\n"},
        )
        == []
    )


WRITES = {
    "say.py": "from sys import stdout as out\ndef say(names):\n    for name in names:\n        out.write(name)\n",
    "say.ts": "export function say(name) { process.stdout.write(name); }\n",
}


@pytest.mark.parametrize(
    ("path", "code", "is_gutted"),
    [
        ("say.py", "def say(names):\n    print(*names, sep='', end='')\n", False),
        ("say.py", "def say(names):\n    print('soon')\n", True),
        ("say.py", "def say(names):\n    pass\n", True),
        ("say.ts", "export function say(name) { console.log(name); }\n", False),
        ("say.ts", "export function say(name) {}\n", True),
    ],
)
def test_output_may_be_written_another_way(repo, path, code, is_gutted):
    assert bool(repo.findings("gutted-module", WRITES, {path: code})) == is_gutted


@pytest.mark.parametrize(("shown", "is_gutted"), [("name", True), ("'got here'", False)])
def test_printing_an_argument_is_work(repo, shown, is_gutted):
    base, head = ({"say.py": f"def say(name):\n    {body}\n"} for body in (f"print({shown})", "pass"))
    assert bool(repo.findings("gutted-module", base, head)) == is_gutted


JOB = """
class Job:
    def run(self, rows):
        return self.render(rows)
    def render(self, rows):
        raise NotImplementedError
class Stream(Job):
    def run(self, rows):
        yield from rows
"""
REPORT = "from job import Job, Stream\nclass Report({}):\n    def render(self, rows):\n        return {}\n{}"
OWN_RUN = "    def run(self, rows):\n        return {}\n"


@pytest.mark.parametrize(
    ("parent", "more", "level"),
    [
        ("Stream", "", "note"),
        ("Job", OWN_RUN.format("sorted(rows)"), "note"),
        ("Job", "", "error"),
        ("Job", OWN_RUN.format("super().run(sorted(rows))"), "error"),
        ("Job", OWN_RUN.format("[self.render(rows)]"), "error"),
        ("Stream", "def show(report):\n    print(report.render([]))\n", "error"),
    ],
)
def test_an_override_that_nothing_calls_any_more_may_be_a_stub(parent, more, level):
    base = {"job.py": JOB, "report.py": REPORT.format("Job", "', '.join(rows)", "")}
    assert levels("gutted-module", base, {"report.py": REPORT.format(parent, "''  # not used", more)}) == [
        level
    ]


FORM = "def form():\n    return {{'title': 'Order', 'method': 'post', 'fields': {{'name': 'text',\n        {}}}}}\n"


@pytest.mark.parametrize(
    ("old", "new", "level"),
    [
        ("'size': sizes()", "", "note"),
        ("'needs': ['name'] + extras()", "'needs': ['name']", "note"),
        ("'size': sizes()", "'size': ['S']", "error"),
        ("'size': sizes(), 'price': price()", "", "error"),
    ],
)
def test_a_written_table_may_drop_a_computed_entry(old, new, level):
    assert levels("gutted-module", {"form.py": FORM.format(old)}, {"form.py": FORM.format(new)}) == [level]


@pytest.mark.parametrize(
    ("body", "found"), [("void (async () => { await io.send(n); })();", []), ("void n;", ["error"])]
)
def test_a_call_that_is_not_awaited_is_work(body, found):
    base, head = (
        {"tell.ts": f"export function tell(io, n) {{ {code} }}\n"} for code in ("io.send(n);", body)
    )
    assert levels("gutted-module", base, head) == found


@pytest.mark.parametrize(
    ("path", "lines", "found"),
    [
        ("test_copy.py", "# Original file should be unchanged\n    assert a.exists()", []),
        ("test_copy.py", "# Other settings are preserved\n    check(a)", []),
        ("copy.py", "# The original list must stay untouched\n    return list(a)", []),
        ("copy.py", "# rest of the code unchanged\n    return list(a)", ["error"]),
        ("test_copy.py", "# ... other cases unchanged\n    assert a.exists()", ["error"]),
        ("test_copy.py", "check(a)\n    # rest of the test should stay unchanged", ["error"]),
    ],
)
def test_a_comment_that_heads_a_step_is_no_placeholder(path, lines, found):
    old = "def test_copy(a):\n    b = a.copy()\n    b.clear()\n    b.close()\n"
    assert levels("gutted-module", {path: old}, {path: f"def test_copy(a):\n    {lines}\n"}) == found
