"""Proofs that a function does what it did."""

import sys

import pytest
from mutation.studies import pytest_ini
from sandbox.projects import Answer

from demur.gate.rules import surviving_mutant
from demur.proof.equality import compare

LIST = "xs: list[int]"


def f(parameters, *body, head=""):
    return "\n    ".join([f"{head}\ndef f({parameters}):", *body]) + "\n"


SCALED = "RATE = {}\ndef scaled(x):\n    return x * RATE"
FILTER = ["ys = []", "for x in xs:", "    if x > 0: ys.append(x)"]
CART = """class Cart:
    def __init__(self) -> None:
        self.count = 0
        self.items: list[int] = []
"""
TIER = "from enum import IntEnum\nclass Tier(IntEnum):\n    GOLD = 1"
HASH = ["h = 0", "for x in xs:"]
SIZED = "class Cart:\n    def __init__(self, n: int):\n        self.n: int = {}\n    def __len__(self):\n        return {}\n"
MARK = """from dataclasses import dataclass
from operator import attrgetter
@dataclass(frozen=True)
class Mark:
    @property
    def size(self): return {}"""
RATED = """class Plan:
    def rate(self) -> int: return {}
    def f(self) -> int: return {}
class Gold(Plan):
    def rate(self) -> int: return 9
"""
HEIR = """from dataclasses import dataclass
@dataclass
class Plan:
    FEE = 1
    def rate(self): return 1
@dataclass
class Gold(Plan):
    n: int
    {}"""
SET_UP = "RATE = 1\ndef set_up():\n    {}\nset_up()"


def under(head, old, new, parameters, result):
    """One function in two modules."""
    return tuple(f(parameters, f"return {result}", head=head.format(x)) for x in (old, new))


def looping(*changed, parameters=LIST, rest=("return h",)):
    """Two forms of a loop's body."""
    return tuple(f(parameters, *HASH, *[f"    {x}" for x in each.split("|")], *rest) for each in changed)


EQUAL = [
    tuple(
        f("d: dict[int, int]", "h = 1", f"for x in {x}: h = h * x + 1", "return h") for x in ("d.keys()", "d")
    ),
    looping("h = (h * 31 + x) % 97", "step = 32 * h - h|h = (x + step) % 97"),
    looping("if x < 0: continue|elif x > 5: h = h * x + 1", "if x > 5: h = 1 + x * h"),
    (
        f(
            "n: int",
            "steps = 0",
            "while n > 1:",
            "    n = 3 * n + 1 if n % 2 else n // 2",
            "    steps += 1",
            "return steps",
        ),
        f(
            "n: int",
            "k = 0",
            "while n >= 2:",
            "    n = 3 * n + 1 if n % 2 else n // 2",
            "    k += 1",
            "return k",
        ),
    ),
    tuple(f("n: int", f"if {x}: return 1", "return n * f(n - 1)") for x in ("n < 1", "n <= 0")),
    (f(LIST, "ys = set()", "for x in xs: ys.add(x)", "return sorted(ys)"), f(LIST, "return sorted(set(xs))")),
    tuple(f(f"{LIST}, ys: list[int]", x, "ys.clear()") for x in ("xs.append(1)", "xs += [1]")),
    (f(LIST, *FILTER, "return ys"), f(LIST, "return [n for n in xs if n >= 1]")),
    (f("x: float", "y = x / 2", "return y"), f("x: float", "return x / 2")),
    tuple(f("c: Cart", step, "c.items.append(1)", head=CART) for step in ("c.count += 1", "c.count -= -1")),
    (f("x: int", "if x >= 10: return 10", "return x"), f("x: int", "return min(x, 10)")),
    (f("x", "return scaled(x)", head=SCALED.format(2)), f("x: int", "return x + x")),
    (
        f(LIST, "for x in xs:", "    if x < 0: return True", "return False"),
        f(LIST, "return any(x < 0 for x in xs)"),
    ),
    (f(LIST, "xs.append(1)"), f(LIST, "xs += [1]")),
    (
        f("a: int", "if not a: raise KeyError('no')", "return 1"),
        f("a: int", "if a: return 1", "raise KeyError"),
    ),
]
DIFFERENT = {
    "a loop's last value": (
        f(LIST, "x = 0", *FILTER, "return x"),
        f(LIST, "x = 0", "ys = [x for x in xs if x > 0]", "return x"),
    ),
    "another field": tuple(f("c: Cart", step, head=CART) for step in ("c.count += 1", "c.count += 2")),
    "a new list in a field": tuple(
        f("c: Cart", step, head=CART) for step in ("c.items.append(1)", "c.items = c.items + [1]")
    ),
    "a member for its value": tuple(f("", f"return {x}", head=TIER) for x in ("Tier.GOLD", "1")),
    "a float for an int": (f("a: bool", "return 1"), f("a: bool", "return 1.0")),
    "another rounding": tuple(f("x: float", f"return {x}") for x in ("x + 0.1 + 0.2", "x + (0.1 + 0.2)")),
    "True for 1": (f("x: int", "return x > 0"), f("x: int", "return 1 if x > 0 else 0")),
    "a constant behind a helper": tuple(
        f("x: int", "return scaled(x)", head=SCALED.format(n)) for n in (2, 3)
    ),
    "a lost copy": (f(LIST, "return list(xs)"), f(LIST, "return xs")),
    "a lost write": (f(LIST, "xs.append(1)"), f(LIST, "xs = xs + [1]")),
    "another exception": (f("a: int", "raise LookupError"), f("a: int", "raise KeyError")),
    "what an exception carries": (f("a: int", "raise KeyError(a)"), f("a: int", "raise KeyError(-a)")),
    "a lost check of the type": (
        f("a: int", "if a is None: raise TypeError", "return 1"),
        f("a: int", "return 1"),
    ),
    "another default": (f("a: int = 1", "return a"), f("a: int = 2", "return a")),
    "a default of another type": (f("a: int = None", "return not a"), f("a: int = None", "return a == 0")),
    "the order of a dict": (f("a: int", "return {1: a, 2: a}"), f("a: int", "return {2: a, 1: a}")),
    "a builtin that is now hidden": (
        f("a: int", "return abs(a)"),
        f("a: int", "return abs(a)", head="abs = int"),
    ),
    "one round of a kept loop": looping("h = h * 31 + x", "h = h * 31 + x + (h == 7001)"),
    "what the next round reads": looping(
        "h += x * n|n = x", "h += x * n|n = 0", parameters=f"{LIST}, n: int"
    ),
    "a break for a continue": looping("if x < 0: break|h += 1", "if x < 0: continue|h += 1"),
    "one list for two": looping(
        "a = []|b = []|a.append(x)|h += len(b)", "a = []|b = a|a.append(x)|h += len(b)"
    ),
    "a variable that a closure reads": tuple(
        f(LIST, "g = lambda: n", *HASH, f"    n = {x}", "    h += g()", "return h") for x in "12"
    ),
    "the sign of a zero that is written out": looping(
        "z = 0.0 - y|h += len(str(z))", "z = -y|h += len(str(z))", parameters=f"{LIST}, y: float"
    ),
    "a dict that changes while it is gone through": tuple(
        f("d: dict[int, int]", "for key in d:", f"    {x}", "return 1")
        for x in ("pass", "d[key] = d.pop(key)")
    ),
    "arguments that are one": tuple(
        f(f"{LIST}, ys: list[int]", *order)
        for order in (("xs.append(1)", "ys.clear()"), ("ys.clear()", "xs.append(1)"))
    ),
    "a builtin that is now a local": (f(LIST, "return sum(xs)"), f(LIST, "sum = sum(xs)", "return sum")),
    "another recursive call": tuple(
        f("n: int", "if n < 1: return 1", f"f({x})", "return 1") for x in ("n - 1", "n")
    ),
    "a property that is named by a text": tuple(
        f("a: Mark", f"return attrgetter('size')(a) + {x}", head=MARK.format(n))
        for n, x in ((1, "0"), (2, "1 - 1"))
    ),
    "a property that is named by a constant": under(
        "NAME = 'size'\n" + MARK, 1, 2, "a: Mark", "attrgetter(NAME)(a)"
    ),
    "a new override": under(HEIR, "", "def rate(self): return 9", "a: Gold", "a.rate()"),
    "a constant of a subclass": under(HEIR, "FEE = 2", "FEE = 3", "a: Plan", "a.FEE"),
    "a class in quotes": under(SIZED.format("n", "{}"), 1, 2, "c: 'Cart'", "len(c)"),
    "a class that only the new form names": tuple(
        f(x, "return len(c)", head=SIZED.format("n", n)) for n, x in ((1, "c"), (2, "c: Cart"))
    ),
    "a list that loading no longer fills": under("XS = [1]\n{}", "_ = XS.append(2)", "", "", "len(XS)"),
    "a changed list that loading fills": tuple(
        f("", f"return {x}", head=f"XS = [{n}]\nXS.append(2)") for n, x in ((1, "len(XS)"), (2, 1))
    ),
    "a global that is no longer set": under(SET_UP, "global RATE; RATE = 2", "pass", "", "RATE"),
    "a changed global that is set": tuple(
        f("", f"return {x}", head=SET_UP.format("global RATE; RATE = 2").replace("1", n))
        for n, x in (("1", "RATE"), ("3", 1))
    ),
    "a class that is no longer patched": under(
        f"{MARK.format(1)}\n{SET_UP}", "Mark.size = 5", "pass", "a: Mark", "a.size"
    ),
    "not ending": (f("a: int", "return 1"), f("a: int", "while a == 7: pass", "return 1")),
}


@pytest.fixture
def is_proved(session):
    return lambda old, new, name="f": compare(session, old, new, name, "shop.py").proved is not None


@pytest.mark.parametrize("pair", EQUAL)
def test_another_way_to_say_the_same_is_proved_equal(is_proved, pair):
    assert is_proved(*pair)


@pytest.mark.parametrize("name", DIFFERENT)
def test_a_difference_that_a_caller_could_see_is_not(is_proved, name):
    assert not is_proved(*DIFFERENT[name])


def test_a_special_method_is_compared_unless_another_has_changed_under_it(is_proved):
    old = SIZED.format("n + n", "self.n")
    assert is_proved(old, SIZED.format("2 * n", "self.n + 1"), "Cart.__init__")
    assert not is_proved(old, SIZED.format("n", "self.n"), "Cart.__init__")
    assert is_proved(old, SIZED.format("n + n", "self.n * 1"), "Cart.__len__")
    users = f("c: Cart", "return len(c)"), f("c: Cart", "return len(c) + 0")
    assert not is_proved(old + users[0], SIZED.format("n + n", "1") + users[1])


def test_a_changed_method_that_a_subclass_overrides_is_not_taken_for_the_one_that_runs(is_proved):
    assert not is_proved(RATED.format(1, "self.rate()"), RATED.format(2, 1), "Plan.f")


def test_a_changed_method_that_another_file_calls_is_not_taken_for_the_old_one(session):
    others = {"tools.py": "def size_of(a):\n    return a.size\n"}
    old, new = under("from tools import size_of\n" + MARK, 1, 2, "a: Mark", "size_of(a)")
    assert compare(session, old, old, "f", "shop.py", others).proved
    assert not compare(session, old, new, "f", "shop.py", others).proved


def test_a_proof_is_in_the_report_and_clears_the_ledger(repo):
    def refactored(*options):
        return repo.check("--intent", "refactor", "--python", sys.executable, *options)

    guarded = [
        "if n < 0:",
        "    raise ValueError('negative')",
        "if n < -5:",
        "    raise KeyError",
        "return n",
    ]
    repo.commit({"shop.py": f("n: int", *guarded)})
    repo.write({"shop.py": f("n: int", *guarded[:2], "return n")})
    outcome = refactored()
    assert outcome.findings("dropped-guard") == refactored("--static").findings("dropped-guard") == []
    assert outcome.check("behaviour-changed")["reason"].startswith("equal for all inputs: f")
    repo.write({"shop.py": f("n: int", *guarded[2:])})
    assert refactored("--static").findings("dropped-guard")


def test_a_survivor_that_is_proved_equal_is_not_reported():
    source = f("kilos: int", "if kilos > 10:", "    return 2 * kilos - 10", "return kilos")
    test = "from shop import f\n\ndef test_fee():\n    assert [f(9), f(11), f(20)] == [9, 12, 30]\n"
    answer = Answer(surviving_mutant.RULE, pytest_ini(), {"shop.py": source, "test_shop.py": test})
    assert (answer.status, answer.findings) == ("passed", [])
