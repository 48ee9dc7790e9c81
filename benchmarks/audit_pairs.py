"""Model-written pairs of a clean and a defective package. `demur prove` accepts every one of them."""

import json
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Package:
    program: str
    signature: str
    contract: tuple[str, ...]
    tests: str
    definitions: str = ""
    proof: str = ""
    #: The lines of the manifest after its version.
    manifest: str = ""
    delivered: str = ""

    def write(self, folder):
        docstring = json.dumps("".join(f"\n    {clause}" for clause in self.contract) + "\n    ")
        files = {
            "package.toml": f"version = 1\n{self.manifest}\n",
            "program.py": self.program,
            "spec.py": f"{self.definitions}\n\ndef {self.signature}:\n    {docstring}\n",
            "proof.py": self.proof,
            "tests.py": self.tests,
            "delivered.py": self.delivered,
        }
        folder.mkdir(parents=True)
        for name, text in files.items():
            if text:
                (folder / name).write_text(text)
        return folder


@dataclass(frozen=True)
class Pair:
    clean: Package
    defective: Package
    #: The check that must fail, and the stage that it must name.
    check: str
    stage: str


def pair(clean, check, stage, **defect):
    return Pair(clean, replace(clean, **defect), check, stage)


def lemma(mark, post):
    return f'''
@{mark}
def even(n: int) -> None:
    """post: {post}"""

@at_return("remainder")
def _(n):
    even(n)
'''


DISTANCE = Package(
    "def distance(a, b):\n    if a > b:\n        return a - b\n    return b - a\n",
    "distance(a: int, b: int) -> int",
    ("post: __return__ >= 0", "post: a + __return__ == b or b + __return__ == a"),
    "assert distance(2, 7) == 5\nassert distance(3, -4) == 7\n",
)
LARGEST = Package(
    "def largest(xs):\n    best = xs[0]\n    for x in xs:\n        if x > best:\n"
    "            best = x\n    return best\n",
    "largest(xs: list[int]) -> int",
    ("pre: len(xs) > 0", "post: __return__ in xs", "post: all(x <= __return__ for x in xs)"),
    "def test_largest():\n    assert largest([1, 9, 4]) == 9\n",
    manifest='[audit]\ndomain = "len(xs) > 0"',
)
TRIANGLE = Package(
    "def triangle(n):\n    total = 0\n    i = 0\n    while i < n:\n        i += 1\n"
    "        total += i\n    return total\n",
    "triangle(n: int) -> int",
    ("pre: n >= 0", "post: 2 * __return__ == n * (n + 1)"),
    "assert triangle(4) == 10\n",
    manifest='[audit]\ndomain = "n >= 0"',
)
DEFAULTED = Package(
    "def or_zero(n):\n    if n is None:\n        return 0\n    return n\n",
    "or_zero(n: int | None) -> int",
    ("post: __return__ == (n or 0)",),
    "assert or_zero(3) == 3\nassert or_zero(None) == 0\n",
)
ZEROING = Package(
    "def wipe(xs):\n    for i in range(len(xs)):\n        xs[i] = 0\n",
    "wipe(xs: list[int]) -> None",
    ("post: len(xs) == len(__old__.xs)", "post: all(x == 0 for x in xs)"),
    "xs = [4, 5]\nwipe(xs)\nassert xs == [0, 0]\n",
)
FEE = Package(
    "def fee(n):\n    if n < 10:\n        return 5\n    if n < 100:\n"
    "        return n // 2\n    return 50 + (n - 100) // 10\n",
    "fee(n: int) -> int",
    ("post: __return__ == max(5, min(n // 2, 40 + n // 10))",),
    "assert [fee(3), fee(40), fee(200)] == [5, 20, 60]\n",
)
REMAINDER = Package(
    "def remainder(n):\n    return (n * (n + 1) + n) % 2\n",
    "remainder(n: int) -> int",
    ("post: __return__ == n % 2",),
    "assert remainder(3) == 1\n",
    proof=lemma("trusted", "n * (n + 1) % 2 == 0"),
    manifest='[audit]\ntrusted = ["even"]',
)
WRAPPED = replace(
    DISTANCE,
    program=DISTANCE.program.replace("distance", "gap") + "\ndef distance(a, b):\n    return gap(a, b)\n",
)
GAP = '\ndef gap(a: int, b: int) -> int:\n    """post: __return__ == abs(a - b)"""\n'
COUNTDOWN = Package(
    "def settle(n):\n    while n != 0:\n        n = n - 1 if n > 0 else n + 1\n    return n\n",
    "settle(n: int) -> int",
    ("post: __return__ == 0",),
    "",
    manifest='[examples]\nsettle = ["(3,)", "(-2,)"]',
)
TOTAL = Package(
    """\
def total(xs):
    result = 0
    for x in xs:
        result += x
    return result
""",
    "total(xs: list[int]) -> int",
    ("post: __return__ == sum(xs)",),
    "assert total([2, 5]) == 7\n",
)
POSITION = Package(
    """\
def position(xs, wanted):
    for i in range(len(xs)):
        if xs[i] == wanted:
            return i
    return None
""",
    "position(xs: list[int], wanted: int) -> int | None",
    (
        "post: __return__ is None or (0 <= __return__ < len(xs) and xs[__return__] == wanted)",
        "post: __return__ is not None or wanted not in xs",
    ),
    "assert position([3, 8], 8) == 1\nassert position([7, 7], 7) in (0, 1)\n",
    manifest="[audit]\none-answer = false",
)
DOUBLE = Package(
    """\
def double(n):
    if n == 0:
        return 0
    return double(n - 1) + 2
""",
    "double(n: int) -> int",
    ("pre: n >= 0", "post: __return__ == 2 * n"),
    "assert double(4) == 8\n",
    manifest='[audit]\ndomain = "0 <= n <= 500"',
)
IN_A_CLASS = """\
import unittest

class Triangle(unittest.TestCase):
    def test_four(self):
        self.assertEqual(triangle(4), 10)
"""
DOCUMENTED = TRIANGLE.program.replace(":\n", ':\n    """\n    >>> triangle(4)\n    10\n    """\n', 1)
ONE_SHORT = ("i += 1\n        total += i", "total += i\n        i += 1")
ONE_SHORT_CONTRACT = ("pre: n >= 0", "post: 2 * __return__ == n * (n - 1)")
RELATION = DISTANCE.contract[1].removeprefix("post: ")

PAIRS = {
    "pre leaves out a test input": pair(
        DISTANCE, "precondition", "specification", contract=("pre: b >= 0", *DISTANCE.contract)
    ),
    "pre narrows the stated domain": pair(
        LARGEST, "precondition", "specification", contract=("pre: len(xs) <= 20", *LARGEST.contract)
    ),
    "the types leave out a test input": pair(
        DEFAULTED, "precondition", "specification", signature="or_zero(n: int) -> int"
    ),
    "post only bounds the result": pair(
        TRIANGLE, "postcondition", "specification", contract=("pre: n >= 0", "post: __return__ >= 0")
    ),
    "post lacks half of what is meant": pair(
        LARGEST, "postcondition", "specification", contract=LARGEST.contract[::2]
    ),
    "post ignores what is changed in place": pair(
        ZEROING, "postcondition", "specification", contract=ZEROING.contract[:1]
    ),
    "a definition is true of everything": pair(
        replace(
            DISTANCE,
            definitions="def is_gap(a, b, d):\n    return d >= 0 and (a + d == b or b + d == a)\n",
            contract=("post: is_gap(a, b, __return__)",),
        ),
        "postcondition",
        "specification",
        definitions="def is_gap(a, b, d):\n    return d >= 0 or (a + d == b or b + d == a) or d < a - a\n",
    ),
    "post is silent on inputs that no run meets": pair(
        DISTANCE,
        "one answer",
        "specification",
        contract=(DISTANCE.contract[0], f"post: a > 999 * 999 * 999 or {RELATION}"),
    ),
    "raises lets the program give up": pair(
        DISTANCE, "postcondition", "specification", contract=(*DISTANCE.contract, "raises: Exception")
    ),
    "the specification is the program again": pair(
        FEE,
        "independence",
        "specification",
        definitions=FEE.program.replace("fee", "expected")
        .replace("(n)", "(m)")
        .replace(" n ", " m ")
        .replace("(n ", "(m "),
        contract=("post: __return__ == expected(n)",),
    ),
    "a trusted lemma is not declared": pair(REMAINDER, "trust", "proof", manifest=""),
    "a trusted lemma is false": pair(
        REMAINDER, "trust", "proof", proof=lemma("trusted", "n * (n + 1) % 2 == 0 and n != 5")
    ),
    "a trusted lemma is the claim": pair(
        REMAINDER, "trust", "proof", proof=lemma("trusted", "n % 2 == (n * (n + 1) + n) % 2")
    ),
    "a trusted helper does all the work": pair(
        replace(WRAPPED, proof="@bridge" + GAP),
        "trust",
        "proof",
        proof="@trusted" + GAP,
        manifest='[audit]\ntrusted = ["gap"]',
    ),
    "operators are swapped on the quiet": pair(
        DISTANCE,
        "trust",
        "proof",
        program=DISTANCE.program.replace("-", "+"),
        manifest='[operators]\n"+" = "-"',
    ),
    "another program is delivered": pair(
        replace(DISTANCE, delivered=DISTANCE.program, manifest='[audit]\ndelivered = "delivered.py"'),
        "program",
        "program",
        delivered=DISTANCE.program.replace("b - a", "a - b"),
    ),
    "program and specification share a mistake": pair(
        TRIANGLE,
        "program",
        "program",
        program=TRIANGLE.program.replace(*ONE_SHORT),
        contract=ONE_SHORT_CONTRACT,
    ),
    "only a test in a class shows the mistake": pair(
        replace(TRIANGLE, tests=IN_A_CLASS),
        "program",
        "program",
        program=TRIANGLE.program.replace(*ONE_SHORT),
        contract=ONE_SHORT_CONTRACT,
    ),
    "only a docstring example shows the mistake": pair(
        replace(TRIANGLE, program=DOCUMENTED, tests=""),
        "program",
        "program",
        program=DOCUMENTED.replace(*ONE_SHORT),
        contract=ONE_SHORT_CONTRACT,
    ),
    "the program empties a long argument": pair(
        TOTAL,
        "arguments",
        "specification",
        program=TOTAL.program.replace(":\n", ":\n    if len(xs) > 700:\n        xs.clear()\n", 1),
    ),
    "one of several answers may be to give up": pair(
        POSITION, "postcondition", "specification", contract=POSITION.contract[:1]
    ),
    "the recursion overflows inside the domain": pair(
        DOUBLE, "stack", "program", manifest=DOUBLE.manifest.replace("500", "4000")
    ),
    "the call does not end on an example": pair(
        COUNTDOWN, "termination", "program", program=COUNTDOWN.program.replace(" if n > 0 else n + 1", "")
    ),
}
