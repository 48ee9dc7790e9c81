"""Makes whole modules that mix the corners of a top level, of the builtins and of a contract's layout."""

import random
import re
import textwrap
from typing import NamedTuple


def choices(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(";;")]


#: For each kind of hole, the forms with no further hole and then those with some.
_FORMS = {
    "int": (
        choices("a ;; a ;; 0 ;; 1 ;; -1 ;; True ;; LIMIT ;; SCALED ;; len(TABLE) ;; len(xs) ;; padded()"),
        choices("""
        6 // <int> ;; (<int> + <int>) ;; <list>[<int>] ;; (<int> or <int>) ;; (<int> < <int>) ;; helper(<int>)
        abs(<int>) ;; saved(<int>, <int>) ;; max(<int>, <int>) ;; pow(<int>, 2) ;; len(<list>) ;; len(<set>)
        sum(<each>) ;; sum(<each>, <int>) ;; sum(<each>, start=<any>) ;; math.prod(<each>) ;; min(<each>)
        max(<each>, default=<any>) ;; min(<each>, key=<call>) ;; max(<int>, <int>, <int>, key=<call>)
        any(<each>) ;; all(<each>) ;; next(<lazy>, <int>) ;; <set>.isdisjoint(<each>)
        <set>.issubset(<each>)
        <set>.issuperset(<each>) ;; (<any> in <dict>.keys()) ;; (<any> in <dict>.items()) ;; (<any> in <list>)
        <dict>.get(<any>, <int>) ;; <list>.count(<any>) ;; <any>.index(<int>) ;; xs.pop() ;; (a := <int>)
        "ab".startswith(<any>) ;; "".endswith(<any>) ;; (<any> is None) ;; bool(<any>) ;; round(<int>)
        (xs.append(<int>) or math).gcd(<int>, 4) ;; isinstance(<any>, bool) ;; (<int> >> 0) ;; (<int> & <int>)
        """),
    ),
    "list": (
        choices("xs ;; xs ;; [1, 0] ;; [True, 1, 0] ;; [2, a] ;; [] ;; TABLE[:]"),
        choices("""
        list(<each>) ;; sorted(<each>) ;; sorted(<each>, key=<call>, reverse=<any>) ;; [<any>, <any>, <int>]
        [<item> for x in <each>] ;; [<item> for x in <each> if <item>] ;; [*<each>, <int>] ;; <list>[::<int>]
        [x for x in <each> for y in (1, 2) for x in [<item>]]
        [y for x in <each> for y in ([1] if x else [y])]
        list(zip(<each>, <each>)) ;; list(enumerate(<each>, <int>)) ;; list(<dict>.items()) ;; <list> * 2
        """),
    ),
    "set": (
        choices("{1} ;; {True} ;; {6} ;; {3, 1, 0} ;; {a, 1} ;; set()"),
        choices("""
        set(<each>) ;; {<item> for x in <each>} ;; (<set> & <set>) ;; (<set> | <set>) ;; (<set> ^ <set>)
        <set>.intersection(<each>) ;; <set>.union(<each>) ;; <set>.difference(<each>) ;; {*<each>, <any>}
        """),
    ),
    "dict": (
        choices("{1: 2} ;; {True: 0, 1: a} ;; {}"),
        choices("{<item>: x for x in <each>} ;; dict(<each>) ;; dict(zip(<each>, <each>)) ;; {<any>: <int>}"),
    ),
    "lazy": (
        choices("(6 // x for x in (1, 0)) ;; (x for x in xs) ;; (len(xs) for x in (1, 2)) ;; map(abs, xs)"),
        choices("""
        (<item> for x in <each>) ;; (<item> for x in <each>) ;; (x for x in <each> if <item>)
        map(<call>, <each>) ;; mapped(<call>, <each>) ;; filter(<call>, <each>) ;; reversed(<list>)
        """),
    ),
    "item": (
        choices("""
        x ;; x ;; 6 // x ;; 6 // x ;; [0][x] ;; x > 0 ;; (x == 3 or 1) ;; x + a ;; xs.pop() ;; (x, 6 // x)
        (None if x else 6 // x) ;; ([x] if x else 6 // x) ;; (xs.append(x) or x) ;; helper(x)
        """),
        [],
    ),
    "fed": (
        choices("""
        sum(<run>) ;; sum(<run>, <any>) ;; min(<run>) ;; max(<run>, key=<call>) ;; set(<run>) ;; dict(<run>)
        any(<run>) ;; all(<run>) ;; {6}.isdisjoint(<run>) ;; {6}.issubset(<run>) ;; {1}.issuperset(<run>)
        {6}.intersection(<run>) ;; {1}.union(<run>) ;; sorted(<run>, key=<call>) ;; [<item> for x in <run>]
        """),
        [],
    ),
    "run": (choices("(<item> for x in <few>) ;; mapped(lambda x: <item>, <few>)"), []),
    "few": (choices("(1, 0) ;; (2, 1, 0) ;; xs ;; {3, 1, 0}"), []),
    "call": (choices("abs ;; helper ;; bool ;; None"), ["(lambda x: <item>)"]),
    "each": ([], choices("<list> ;; <lazy> ;; <lazy> ;; <set>")),
    "any": ([], choices("<int> ;; <int> ;; <int> ;; <list> ;; <odd>")),
    "odd": (
        choices("""
        None ;; "a" ;; ("b", 1) ;; ([], 1) ;; 1.0 ;; 2**40 ;; __doc__ ;; math.nope ;; len({NAN, NAN}) ;; xs[7]
        "a".maketrans("b", "c") ;; f"{a}{True}" ;; [[1, 2, 3], [4]]
        """),
        [],
    ),
}
_BODIES = choices(r"""
return <int> ;; return <int> ;; return <int> ;; return <fed> ;; return <fed> ;; return <fed> ;; return <fed>
return <list> ;; return <set> ;; return <dict> ;; return <any>
try:|  return <int>|except Refused:|  return -5 ;; try:|  return <list>|except ZeroDivisionError:|  return -6
if <int>:|  raise Refused|return <int> ;; if <int>:|  raise Saved("no")|return 1 ;; assert <int>|return 2
try:|  raise Saved|except ValueError:|  return <int> ;; xs.extend(<each>)|return xs ;; xs += <each>|return xs
del xs[<int>::<int>]|return xs ;; xs[::2] = <list>|return xs ;; xs.sort(key=<call>)|return xs
def inner(x: <any>):|  return <item>|return inner(a)
def inner(x: int) -> list[int]:|  return x|return inner(a)
if a > 99:|  def inner(x=(LIMIT := 0)): pass|return LIMIT ;; if a > 99:|  (LIMIT): int|return LIMIT
for x in <set>:|  return x|return None ;; for x in zip((1, 2), <list>):|  xs.append(x[1])|return xs
s = <set>|s &= <set>|return s ;; from math import nope|return 1 ;; b, *c = <list>|return b, c
""")
#: Each may use those above it.
_DEFINITIONS = {
    "math": ["import math"],
    "LIMIT": ["LIMIT = 3", "LIMIT: int = 3", "LIMIT = max(1, 3)"],
    "helper": ["def helper(x):\n  return abs(x) + LIMIT", "helper = lambda x: 6 // x"],
    "SCALED": ["SCALED = LIMIT * 2", "SCALED = abs(-4)", "SCALED = helper(-1)"],
    "TABLE": ["TABLE = [1, 2]", "TABLE = [n for n in range(2)]", "TABLE = (1, 2)"],
    "NAN": ['NAN = float("nan")'],
    "padded": ["def padded(x=abs(-2)):\n  return x", "def padded(*, x=LIMIT):\n  return x"],
    "saved": ["saved = max", "saved = min"],
    "mapped": ["mapped = map"],
    "Saved": ["Saved = ValueError", "Saved = KeyError"],
    "Refused": ["class Refused(ValueError):\n  pass", "class Refused(ArithmeticError):\n  pass"],
}
#: What else may stand at the top level, under the name whose meaning it may bear on.
_TWISTS = {
    "LIMIT": choices("""
    LIMIT = 9 ;; LIMIT += 1 ;; if True:|  LIMIT = 9 ;; for LIMIT in (9,): pass ;; [LIMIT := 9 for _ in "a"]
    locals().update(LIMIT=9) ;; vars()["LIMIT"] = 9 ;; globals()["LIMIT"] = 9 ;; exec("LIMIT = 9")
    def other(x=(LIMIT := 9)): pass ;; other = lambda x=(LIMIT := 9): x ;; from math import inf as LIMIT
    def reset():|  global LIMIT|  LIMIT = 9|reset() ;; if __name__ == "__main__":|  LIMIT = 9
    __name__ = "__main__"|if __name__ == "__main__":|  LIMIT = 9 ;; match 9:|  case LIMIT: pass
    (lambda: 0).__globals__["LIMIT"] = 9 ;; getattr(lambda: 0, "__glob" + "als__").update(LIMIT=9)
    import importlib|me = importlib.import_module(__name__)|me.__setattr__("LIMIT", 9)
    class Settings:|  LIMIT = 9 ;; import logging|log = logging.getLogger(__name__) ;; from string import *
    """),
    "TABLE": choices("""
    min(TABLE, [5]).append(7) ;; sum([], TABLE).append(7) ;; class Grown:|  TABLE += TABLE ;; TABLE[0] = 5
    alias = TABLE|alias += alias ;; TABLE.copy.__self__.clear() ;; size = len(TABLE) ;; other = sorted(TABLE)
    def grow(len):|  len(TABLE)|grow(lambda x: x.append(7)) ;; max([], default=TABLE).append(7)
    """),
    "abs": choices("def abs(x):|  return 7 ;; abs = lambda x: 7 ;; from operator import neg as abs"),
    "max": choices("def max(*given, **named):|  return 7 ;; max = min ;; max = min|del max"),
    "pow": ["from math import *"],
    "ValueError": choices("class ValueError(Exception):|  pass ;; ValueError = KeyError"),
    "helper": choices("""
    def helper(x):|  return 7 ;; helper.__code__ = (lambda x: 7).__code__ ;; helper.note = 1
    def twice(g):|  return lambda x: g(g(x))|@twice|def helper(x):|  return x + 1
    """),
    "padded": ["padded.__defaults__ = (7,)", "import functools|functools.partial(padded)"],
}
_CONDITIONS = choices("__return__ != 1 ;; __return__ != 0 ;; a < 2 ;; bool(__return__) ;; a != LIMIT ;; True")
#: Each says that both conditions hold.
_LAYOUTS = choices(r'''
"""post: {0} and {1}""" ;; """|post: {0}|post: {1}|""" ;; """|post:|  {0}|  {1}|"""
"""Text.||post: {0} and {1}"""
"""post: {0}|     and {1}|""" ;; """|post:|  {0}||  {1}|""" ;; """|post: {0}||    and {1}|"""
"""post:|{0}|{1}|"""
"""|post: {0}|and {1}|""" ;; """|post: {0}|Post: {1} == True|""" ;; """|post: {0}|:post: {1}|"""
"""|post: {0}, {1}|"""
"""|post: {0}|postcondition: {1}|""" ;; """|post: {0}|- post: {1}|""" ;; """|post: ({0}  # why|and {1})|"""
"""post: {0}"""|# post: ({1}) == True ;; """post: {0}"""|"""post: ({1}) == True"""
"""|post: {0}|  # why|  {1}|"""
"""|post: {0}|It is so. post: ({1}) == True|""" ;; """|post: {0}|ensures: ({1}) == True|"""
"""|post[xs]:: {0} and {1}|"""
''')
LIBRARY = "generated_library"


class Generated(NamedTuple):
    #: A module with a function `f`.
    text: str
    #: What its contract says, as one expression.
    post: str = "True"
    #: Expressions for tuples of arguments.
    inputs: tuple[str, ...] = ("0, []", "1, [1, 0]", "2, [3, 1, 2]")
    #: The inputs that its contract admits.
    pre: str = "True"
    #: The text of the module `LIBRARY`, which it may import.
    library: str = ""


def filled(forms, chance, form, depth):
    def hole(found):
        leaves, branches = forms[found[1]]
        if not leaves:
            return filled(forms, chance, chance.choice(branches), depth)
        is_leaf = not branches or chance.random() > (0, 0.35, 0.9)[max(depth, 0)]
        return filled(forms, chance, chance.choice(leaves if is_leaf else branches), depth - 1)

    return re.sub(r"<(\w+)>", hole, form)


def generate(seed):
    chance = random.Random(seed)
    conditions = chance.sample(_CONDITIONS, 2)
    layout = chance.choice(_LAYOUTS if chance.random() < 0.15 else _LAYOUTS[:4])
    body = lines(layout).format(*conditions) + "\n" + filled(_FORMS, chance, lines(chance.choice(_BODIES)), 2)
    function = "def f(a: int, xs: list[int]):\n" + textwrap.indent(body, "  ")
    statements = [function]
    for name in reversed(_DEFINITIONS):
        if re.search(rf"\b{name}\b", "\n".join(statements)):
            statements.insert(0, chance.choice(_DEFINITIONS[name]))
    twists = [each for name in _TWISTS if name in "\n".join(statements) for each in _TWISTS[name]]
    for twist in chance.sample(twists, min(len(twists), chance.choice((0, 0, 1, 1, 2)))):
        statements.insert(len(statements) - chance.choice((0, 0, 1, len(statements))), lines(twist))
    return Generated("\n".join(statements) + "\n", " and ".join(conditions))


def lines(form):
    return re.sub(r"(?<! )\|", "\n", form)
