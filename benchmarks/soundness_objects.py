"""Makes modules of everyday code: classes, floats, money, patterns, formats and arguments that are one."""

import random
import re
import textwrap

from soundness_grammar import LIBRARY, Generated, choices, filled, lines

#: Each may use those above it. The first form is the plain one.
_DEFINITIONS = {
    **{name: [f"import {name}"] for name in ("math", "logging", "decimal", "operator", "itertools", "re")},
    **{name: [f"from dataclasses import {name}"] for name in ("dataclass", "field", "replace")},
    **{name: [f"from collections import {name}"] for name in ("Counter", "defaultdict")},
    **{name: [f"from enum import {name}"] for name in ("Enum", "IntEnum", "StrEnum", "auto")},
    **{
        name: [f"from typing import {name}"]
        for name in """NamedTuple TypedDict NotRequired Literal Sequence Iterable Mapping TypeVar NewType
        Optional cast Generic""".split()
    },
    "Decimal": ["from decimal import Decimal"],
    "Fraction": ["from fractions import Fraction"],
    "log": ["log = logging.getLogger('generated')|log.disabled = True"],
    "T": ["T = TypeVar('T')"],
    "Held": ["@dataclass|class Held(Generic[T]):|  item: T"],
    "NEXT": choices("""
    NEXT = {0: [1], 1: [0, 2]} ;; NEXT = {0: [1], 1: [0]}|def grow():|  NEXT[0].append(3)|grow()
    ROW = [1]|NEXT = {0: ROW, 1: [2]}|ROW.append(2) ;; NEXT = {0: {1}, 1: set()}
    """),
    "Cents": ["Cents = NewType('Cents', int)"],
    "Tier": choices("""
    class Tier(Enum):|  LOW = 1|  MID = 2|  TOP = 3|  def rate(self):|    return self.value * 5
    class Tier(Enum):|  LOW = auto()|  MID = auto()|  TOP = 1|  def rate(self):|    return len(self.name)
    class Tier(IntEnum):|  LOW = 0|  MID = 2|  TOP = 1|  def rate(self):|    return self + 1
    class Tier(str, Enum):|  LOW = ''|  MID = 'a'|  TOP = 'b'|  def rate(self):|    return len(self)
    class Tier(StrEnum):|  LOW = auto()|  MID = 'a'|  TOP = auto()|  def rate(self):|    return 1
    """),
    "Span": choices("""
    class Span(NamedTuple):|  start: int|  end: int = 7|  def size(self):|    return self.end - self.start
    """),
    "Line": [
        "@dataclass(frozen=True, order=True)|class Line:|  cents: int|  count: int = 1",
        "@dataclass(frozen=True, slots=True)|class Line:|  cents: int|  count: int = field(default=2)",
        "@dataclass(frozen=True)|class Line:|  cents: int|  count: int = field(default=1, compare=False)",
        "@dataclass(order=True)|class Line:|  cents: int|  count: int = 1",
        "@dataclass(frozen=True)|class Line:|  cents: int|  count: int = 1|  def __post_init__(self):"
        "|    if self.count < -5:|      raise ValueError",
        "@dataclass(frozen=True)|class Line:|  cents: int|  count: int = 1|  def __post_init__(self):"
        "|    if self.count < 0:|      raise ValueError|    object.__setattr__(self, 'count', -self.count)",
        "class Priced:|  def __eq__(self, other):|    return False|  def __lt__(self, other):|    return True"
        "|@dataclass(frozen=True, order=True)|class Line(Priced):|  cents: int|  count: int = 1",
        "@dataclass(frozen=True, order=True)|class Priced:|  cents: int|  count: int = 1"
        "|@dataclass(frozen=True)|class Line(Priced):|  def __gt__(self, other):|    return True",
        "@dataclass(frozen=True)|class Line:|  cents: int|  count: int = 1|  def __bool__(self):"
        "|    return self.cents > 1|  def __eq__(self, other):|    return self.cents == other.cents",
    ],
    "Short": [
        "class Short(ValueError):|  def __init__(self, by):|    super().__init__(f'{by}')|    self.by = by",
        "class Short(KeyError):|  by = 4",
        "class Short(Exception):|  def __init__(self, by):|    self.by = 6 // by",
    ],
    "Cart": [
        f"{head}|  LIMIT = 3|  def add(self, n):|    self.items.append(n)|    self.total += n"
        "|    return self.total"
        "|  def take(self, n):|    if n > self.total:|      raise Short(n - self.total)|    self.total -= n"
        "|    return n|  @property|  def size(self):|    return len(self.items)|  @size.setter"
        "|  def size(self, n):|    self.items = [0] * n|  @staticmethod|  def fee(n):|    return n // 2"
        f"|  @classmethod|  def empty(cls):|    return cls(0, []){tail}"
        for head in (
            "@dataclass|class Cart:|  total: int|  items: list[int] = field(default_factory=list)",
            "class Cart:|  def __init__(self, total: int, items: list[int]):|    self.total = total"
            "|    self.items = items",
            "class Cart:|  def __init__(self, total: int, items: list[int]):|    self.total: int = +total"
            "|    self.items: list[int] = list(items)",
        )
        for tail in (
            "",
            "|  def __len__(self):|    return self.total|  def __contains__(self, n):|    return n > 1",
            "|  def __add__(self, n):|    return self.add(n)|  def __getitem__(self, n):|    return -n",
        )
    ],
    "Big": ["@dataclass|class Big(Cart):|  LIMIT = 9|  def add(self, n):|    return super().add(2 * n)"],
    "Row": ["class Row(TypedDict):|  size: int|  note: NotRequired[str]"],
    "evens": choices("""
    def evens(given):|  for n in given:|    if n % 2 == 0:|      yield n
    def evens(given):|  yield 1|  yield from given|  yield 6 // len(given)
    def evens(given):|  for n in range(3):|    yield len(given)
    def evens(given):|  yield given.pop()|  yield 0
    def evens(given):|  n = 0|  while True:|    yield n|    n += 1|    if n > 5:|      return
    """),
    "tuned": choices("""
    def tuned(cart):|  return cart ;; def tuned(cart):|  cart.LIMIT = 5|  return cart
    def tuned(cart):|  setattr(cart, 'LIMIT', 5)|  return cart
    def tuned(cart):|  cart.fee = abs|  return cart
    """),
    "clipped": [
        f"def clipped(given: list[int], most: int):|  'post: {post}'|  count = 0|  for n in given:"
        "|    count += n < most|  return count"
        for post in ("0 <= __return__ <= len(given)", "__return__ < len(given)")
    ],
    "joined": ["def joined(one, other):|  other.items = one.items|  return other"],
}
_FLOATS = choices("""
0.0 ;; -0.0 ;; 0.1 ;; -2.5 ;; 3.0 ;; 0.5 ;; 1.5 ;; 2.675 ;; 1e16 ;; 1.7e308 ;; -1.7e308 ;; 5e-324
9007199254740992.0 ;; float('inf') ;; -float('inf') ;; float('nan')
""")
_DECIMALS = [
    f"Decimal('{each}')"
    for each in f"0 -0.00 1 2.5 0.125 -7.005 19.99 1e27 {'9' * 30} 1e-40 inf nan snan".split()
]
_INTEGERS = choices("0 ;; 1 ;; 2 ;; 3 ;; -1 ;; -7 ;; 12 ;; 1000")
_CARTS = choices("Cart(0, []) ;; Cart(5, [2, 3]) ;; Cart(1, [1]) ;; Cart(-2, [0, 4, 4])")
_TEXTS = choices(
    "'' ;; 'a' ;; 'a:b:c' ;; ' B a' ;; '12' ;; '\\xdf:' ;; 'MID' ;; 'a-1._K\\u212a' ;; 'a\\nb\\r\\n'"
)
NUMERALS = choices(r"""
'1.5' ;; '-2.675' ;; '+.5' ;; '7.' ;; '-0' ;; '1_000' ;; '1__0' ;; '1e22' ;; '1E-400' ;; '1e400' ;; '0x10'
'-Infinity' ;; 'inf' ;; 'nan' ;; '-NaN7' ;; 'sNaN' ;; '1,5' ;; '.' ;; '-' ;; '' ;; ' 12\n' ;; '1 2' ;; '1\0'
'\u0661.\u0665' ;; '\xb2' ;; '\u22121' ;; '\ud800' ;; '9' * 40 ;; '1e' + '9' * 20
""")
_REGEXES = r"""
\d+ [-_.:]+ \s* a|: (\w)(:b)? (?i)[a-k]+
(?=(a:))a ^.$ (a)|(1) [^a]{2,} (\w)\W+\1? (?i:A)(\S*) a{2,}|B \b (?:(a)|:|b)+
""".split()
_LISTS = choices("[] ;; [1, 0] ;; [3, 1, 2] ;; [2, 2, -1, 2]")
#: Each parameter's type, and its values, which may name the parameters before it.
_PARAMETERS = {
    "a": ("int", _INTEGERS),
    "b": ("Cents", _INTEGERS),
    "big": ("int", [*_INTEGERS, "2**53 + 1", "-10**30", "2**1024 - 2**970", "2**1024 - 2**970 - 1"]),
    "xs": ("list[int]", _LISTS),
    "s": ("str", _TEXTS),
    "numeral": ("str", NUMERALS),
    "x": ("float", _FLOATS),
    "y": ("float", _FLOATS),
    "fs": ("list[float]", ["[]", "[0.1, 0.2, 0.3]", "[1e16, 1.0, -1e16]", "[2.0, float('nan'), 1.0]"]),
    "d": ("Decimal", _DECIMALS),
    "e": ("Decimal", _DECIMALS),
    "q": ("Fraction", choices("Fraction(0) ;; Fraction(1, 3) ;; Fraction(-5, 2) ;; Fraction(7, 2)")),
    "tier": ("Tier", choices("Tier.LOW ;; Tier.MID ;; Tier.TOP")),
    "span": ("Span", choices("Span(0, 0) ;; Span(1) ;; Span(5, 2)")),
    "line": ("Line", choices("Line(0) ;; Line(1, 2) ;; Line(3, 1)")),
    "order": ("list[Line]", choices("[] ;; [Line(1, 2)] ;; [Line(3), Line(1, 2), Line(3, 0)]")),
    "cart": ("Cart", [*_CARTS, "Cart(3, xs)"]),
    "other": ("Optional[Cart]", [*_CARTS[:2], "None", "cart", "cart", "Cart(1, cart.items)"]),
    "row": ("Row", ["{'size': 2}", "{'size': 0, 'note': 'a'}"]),
    "mode": ("Literal['up', 'down', 0]", ["'up'", "'down'", "0"]),
    "things": ("Sequence[T]", [*_LISTS, "(4, None)", "()"]),
    "bag": ("list", [*_LISTS, "[None, 1]"]),
    "shelf": ("dict", ["{}", "{1: 2}", "{0: None, 2: 1}"]),
    "thing": ("T", ["None", "1", "2"]),
    "once": ("Iterable[int]", [*_LISTS, "(1, 2)"]),
    "table": ("Mapping[str, int]", ["{}", "{'a': 1}", "{'': 0, 'a': 2, 'MID': 2}"]),
    "held": ("Held[int]", ["Held(0)", "Held(2)"]),
    "grid": ("list[list[int]]", ["[]", "[[1, 2], [3, 4]]", "[[1], [2, 3]]", "[[0, 1]] * 2"]),
    "tally": ("defaultdict[int, int]", ["defaultdict(int)", "defaultdict(int, {1: 2})"]),
    "data": ("bytes", choices(r"b'' ;; b'a' ;; b'\xc3\x9f1' ;; b'a\xff'")),
    "kept": ("frozenset[int]", ["frozenset()", "frozenset({0, 1})"]),
    "seen": ("Counter[int]", ["Counter()", "Counter([1, 1, 2])", "Counter({3: 0})"]),
}
_FORMS = {
    "int": (
        choices("""
        a ;; a ;; b ;; 0 ;; 1 ;; 3 ;; True ;; big ;; len(xs) ;; cart.total ;; cart.size ;; cart.LIMIT
        Cart.LIMIT ;; row['size'] ;; len(things) ;; sum(once) ;; len(Tier) ;; other.total ;; tier.rate()
        span.size() ;; len(bag) ;; len(shelf)
        """),
        choices("""
        <int> - <int> ;; <line>.cents ;; <line>.count ;; <span>.end ;; <span>[<int>] ;; <cart>.add(<int>)
        <cart>.take(<int>) ;; <cart>.fee(<int>) ;; len(<cart>) ;; (<cart> + <int>) ;; <cart>[<int>]
        <cart>.size ;; int(<number>) ;; round(<number>) ;; math.floor(<number>) ;; math.ceil(<number>)
        math.trunc(<number>) ;; <tier>.rate() ;; (<tier> + 1) ;; len(<str>) ;; Counter(<list>)[<int>]
        seen[<int>] ;; table.get(<str>, 5) ;; sum(n.cents * n.count for n in order) ;; cast(int, <int>)
        (<fraction> // <fraction>) ;; data[<int>] ;; held.item ;; tally[<int>] ;; seen.total()
        len(NEXT[<int>]) ;; len(<bytes>) ;; sum(<lazy>) ;; next(iter(<list>), <int>) ;; max(<lazy>)
        round(<int>, <int>) ;; clipped(<list>, <int>) ;; <bool> ;; <bool>
        """),
    ),
    "bool": (
        [],
        choices("""
        (<number> <order> <number>) ;; (<number> <order> <number>) ;; (<line> <order> <line>)
        (<any> == <any>) ;; (<tier> <order> <tier>) ;; (<span> <order> (<int>, <int>)) ;; (<cart> is <cart>)
        (<cart> == <cart>) ;; (<tier> is <tier>) ;; (not <any>) ;; (<any> in [<any>, <any>])
        (<int> in <cart>) ;; ('note' in row) ;; isinstance(<any>, <type>) ;; (type(<any>) is <type>)
        math.isnan(<number>) ;; math.isfinite(<number>) ;; math.isclose(<float>, <float>)
        <float>.is_integer() ;; <decimal>.is_finite() ;; <decimal>.is_zero() ;; (thing in things)
        (<int> in NEXT.get(<int>, ())) ;; (Counter(<list>) == seen) ;; (<int> in <bytes>) ;; (<any> in kept)
        any(<lazy>) ;; isinstance(<any>, <type> | <type>) ;; (thing is None) ;; (<list> is <list>)
        (<float> in fs) ;; (<line> in order) ;; (thing in bag) ;; (thing in shelf)
        (<keys> <order> <keys>) ;; (<keys> is <keys>)
        """),
    ),
    "bytes": (["data", "b'a'"], choices("<str>.encode() ;; <str>.encode('ascii') ;; <bytes>[<int>:]")),
    "lazy": (
        choices("evens(xs) ;; evens(cart.items) ;; kept ;; data"),
        choices("""
        evens(<list>) ;; (<int> for n in <lazy>) ;; (n + m for n, m in itertools.pairwise(<lazy>))
        (n for n, _ in zip(<lazy>, <list>, strict=True)) ;; frozenset(<list>) ;; dict.fromkeys(<lazy>)
        itertools.chain(<lazy>, <list>) ;; map(sum, zip(*grid))
        """),
    ),
    "keys": (
        choices("seen.keys() ;; tally.keys() ;; NEXT.keys() ;; {a, 1} ;; kept ;; xs"),
        choices("""
        dict.fromkeys(<list>).keys() ;; set(<list>) ;; (<keys> - <keys>) ;; (<keys> & <keys>)
        (<keys> ^ <keys>) ;; (<keys> | <keys>) ;; {tally[a]} ;; {seen.pop(1, 0)}
        """),
    ),
    "order": (choices("< ;; <= ;; > ;; >= ;; == ;; !="), []),
    "op": (choices("+ ;; - ;; * ;; /"), []),
    "type": (choices("int ;; str ;; float ;; tuple ;; dict ;; Cart ;; Tier ;; Line ;; Decimal"), []),
    "number": ([], choices("<float> ;; <float> ;; <decimal> ;; <fraction> ;; <int>")),
    "float": (
        choices("x ;; x ;; y ;; 0.1 ;; 0.0 ;; 2.0 ;; math.inf ;; 1e308"),
        choices("""
        (<float> <op> <float>) ;; (<float> <op> <float>) ;; (<int> <op> <float>) ;; (<int> / <int>)
        (-<float>) ;; abs(<float>) ;; float(<number>) ;; round(<float>, 2) ;; min(<float>, <number>)
        max(<float>, <float>) ;; sum(fs) ;; (<float> ** <int>) ;; max(fs) ;; fs[<int>] ;; math.sqrt(<number>)
        math.fabs(<number>) ;; math.copysign(1, <float>) ;; (<float> % <float>) ;; (<int> % <float>)
        float(<numeral>) ;; ((x - y) <op> (y - x))
        """),
    ),
    "decimal": (
        choices("d ;; d ;; e ;; Decimal('0.10') ;; Decimal(3)"),
        choices("""
        (<decimal> <op> <decimal>) ;; (<decimal> <op> <number>) ;; (-<decimal>) ;; (+<decimal>)
        abs(<decimal>) ;; Decimal(<number>) ;; (<decimal> // <decimal>) ;; (<decimal> % <number>)
        <decimal>.scaleb(-2) ;; round(<decimal>, 1)
        <decimal>.quantize(Decimal('0.01'), rounding=<rounding>) ;; <decimal>.quantize(<decimal>)
        <decimal>.to_integral_value(<rounding>) ;; min(<decimal>, <number>) ;; sum([<decimal>, <decimal>])
        sum((Decimal(n) / 3 for n in xs), <decimal>) ;; Decimal(<numeral>) ;; ((d - e) <op> (e - d))
        """),
    ),
    "rounding": (
        [f"decimal.ROUND_{x}" for x in "UP DOWN FLOOR CEILING HALF_UP HALF_DOWN HALF_EVEN 05UP".split()],
        [],
    ),
    "fraction": (
        choices("q ;; Fraction(1, 2)"),
        choices("""
        (<fraction> <op> <number>) ;; (<fraction> % <fraction>) ;; Fraction(<int>, <int>)
        Fraction(<number>) ;; round(<fraction>, 1) ;; abs(<fraction>)
        """),
    ),
    "str": (
        choices("s ;; s ;; 'a' ;; mode"),
        choices("""
        f"{<plain>:<spec>}" ;; f"{<plain>}" ;; <tier>.name ;; re.sub(<regex>, <new>, <str>)
        re.split(<regex>, <str>)[-1] ;; re.compile(<regex>, re.I).findall(<str>)[0]
        (re.<how>(<regex>, <str>) or 'no')[<int>] ;; <bytes>.decode() ;; repr(<any>) ;; f"{<plain>:>{a}}"
        f"{<plain>!r:4}" ;; '{:<spec>}{}'.format(<plain>, <any>) ;; ('%<spec>' % <any>)
        ('%s%3s' % (<any>, <any>)) ;; <str>.title() ;; <str>.center(<int>) ;; str(<any>)
        row.get('note', <str>) ;; <str>.split(':', 1)[<int>] ;; <str>.rsplit(':', 1)[0] ;; (<str> + <tier>)
        """),
    ),
    "numeral": (choices("numeral ;; numeral ;; numeral[1:] ;; ('-' + numeral) ;; s ;; str(a)"), []),
    "regex": ([f"r'{each}'" for each in _REGEXES], []),
    "how": (["search", "match", "fullmatch"], []),
    "new": (["''", "'-'", "'ab'", r"r'\1'"], []),
    "plain": (choices("a ;; a ;; big ;; s ;; tier ;; x ;; d ;; span ;; True"), []),
    "spec": ("02d 5 >4 *^6 +d 04 <3 , .1 .2f +07.1f ,.1f .0% f 0>3 x -03d s".split(), []),
    "tier": (
        choices("tier ;; tier ;; Tier.LOW ;; Tier.TOP"),
        choices("Tier(<int>) ;; Tier[<str>] ;; Tier(<str>) ;; list(Tier)[<int>] ;; Tier(<tier>.value)"),
    ),
    "span": (["span"], choices("Span(<int>) ;; Span(end=<int>, start=<int>) ;; <span>._replace(end=<int>)")),
    "line": (
        choices("line ;; line ;; Line(1)"),
        choices("""
        Line(<int>, <int>) ;; replace(<line>, count=<int>) ;; order[<int>] ;; max(<line>, <line>)
        min(order) ;; max(order, key=lambda n: n.cents)
        """),
    ),
    "cart": (
        choices("cart ;; cart ;; other"),
        choices("Cart(<int>, <list>) ;; Cart.empty() ;; Big(<int>, <list>) ;; (other or cart)"),
    ),
    "list": (
        choices("xs ;; cart.items ;; other.items ;; [1, a]"),
        choices("""
        <cart>.items ;; list(<span>) ;; [n.cents for n in sorted(order, key=operator.attrgetter('count'))]
        list(Counter(<list>).values()) ;; sorted(table.values()) ;; list(seen) ;; [*once] ;; list(<lazy>)
        [n for _, n in Counter(<list>).most_common(<int>)] ;; sorted(<list>, key=lambda n: <int> * n)
        sorted(<list>, key=lambda n: (n % 2, -n), reverse=<bool>)
        """),
    ),
    "any": (
        [],
        choices("""
        <int> ;; <int> ;; <number> ;; <number> ;; <bool> ;; <str> ;; <tier> ;; <span> ;; <line> ;; <cart>
        <list> ;; <more>
        """),
    ),
    "more": (
        choices("""
        None ;; thing ;; table ;; max(table, key=table.get) ;; {**row, 'size': a} ;; dict(table, k=1)
        <bytes> ;; kept ;; ({1: a} | dict(zip(xs, xs[1:]))) ;; {**table, s: 0} ;; defaultdict(int, seen)
        things[1:] ;; sorted(fs) ;; sorted(order) ;; {line, Line(1)} ;; {x: 1, y: 2} ;; (a, 7)
        {tier: 1}.get(a) ;; {span: 1}.get((0, 0)) ;; Counter(s) ;; dict(seen) ;; seen ;; {1: 2} ;; {d, 1}
        (<keys> - <keys>) ;; bag[1:] ;; shelf.get(thing) ;; [float(n) for n in numeral.split('.')]
        """),
        [],
    ),
    "step": (
        [],
        choices(r"""
        cart.total = <int> ;; <cart>.total += <int> ;; cart.items = <list> ;; <list>.append(<int>)
        cart.size = a ;; <cart>.add(<int>) ;; row['size'] += <int> ;; row['note'] = <str> ;; seen[<int>] += 1
        del seen[<int>] ;; seen.update(<list>) ;; line.cents = <int> ;; log.info('%s', <any>)
        log.debug(f"{<plain>:<spec>}") ;; cart += <int>
        """),
    ),
    "pattern": (
        choices("""
        Span(0, r) ;; Span(end=r) ;; Line(r, 1) ;; Line(count=r) ;; Cart(total=r) ;; Tier.LOW as r ;; int(r)
        [r, *_] ;; [_, r] ;; {'a': r} ;; {'note': r, 'size': 0} ;; (0, *r) ;; str() | None as r
        float() as r ;; 0 | 'up' as r ;; Cart(r, [_, *_])
        """),
        [],
    ),
}
_BODIES = choices(r"""
return <any> ;; return <any> ;; return <any> ;; return <number> ;; return <bool> ;; return <str>
<step>|return <int> ;; <step>|<step>|return <list> ;; return <float> ;; return <decimal>
<step>|return cart.total, cart.LIMIT, other and other.size
match <any>:|  case <pattern>:|    return r|  case <pattern> if a:|    return r, 1|return None
try:|  <cart>.take(<int>)|except Short as error:|  return error.by|return -1
try:|  return <number>|except ArithmeticError:|  return None ;; raise Short(<int>)
for n in xs[:]:|  <step>|return <int> ;; r = <number>|for n in xs:|  r = r <op> n|return r
r = defaultdict(list)|for n in xs:|  r[n % 2].append(<int>)|return r
r = defaultdict(int)|for n in order:|  r[n.cents] += n.count|return r[<int>], r
r = {}|for n in xs:|  r.setdefault(n > 1, []).append(n)|return r
r = [[0] * 2 for _ in xs]|r[<int>][a] = <int>|return r ;; r = [[0] * 2] * len(xs)|r[0][a] = 1|return r
r = [[] for _ in xs]|held = r[0]|r[a].append(1)|return held
r = []|for n in <lazy>:|  <step>|  r.append(n)|return r ;; r = (<int> for n in <list>)|<step>|return list(r)
r = (n + a for n in xs)|a = 1|return sum(r) ;; r = (n for n in xs)|return sum(r), sum(r)
r = [n[:] for n in grid]|r[0][a] = 5|return r
""")
_TILL = "@dataclass|class Till:|  'inv: {}'|  basket: Cart|  def f(self{}):|    'post: True'"
_INVARIANTS = choices("self.basket.total >= 0 ;; len(self.basket.items) < 3 ;; self.basket.total != 1")


def _uses(name, text):
    return re.search(rf"(?<![\w.'])({name})\b(?![='])", text)


def _inputs(names, chance):
    """One tuple of arguments."""
    given = []
    for name in names:
        options = _PARAMETERS[name][1]
        known = [x for x in options if not any(_uses(n, x) for n in _PARAMETERS if n not in names)]
        given.append(chance.choice(known))
    return f"({''.join(f'({name} := {x}), ' for name, x in zip(names, given, strict=True))})"


def _with_definitions(statements, chance, is_plain):
    """The name and text of each definition that they lead to, in an order in which they can be loaded."""
    found = []
    for name, forms in reversed(_DEFINITIONS.items()):
        if _uses(name, "\n".join([*[text for _, text in found], *statements])):
            form = forms[0] if is_plain or chance.random() < 0.3 else chance.choice(forms)
            found.insert(0, (name, lines(form)))
    return found


def module_with(body, chance, count=4, is_plain=False):
    """A function with this body, the parameters and definitions that it names, and `count` inputs."""
    names = [name for name in _PARAMETERS if _uses(name, body)]
    inputs = [_inputs(names, chance) for _ in range(count)]
    typed = [f"{name}: {_PARAMETERS[name][0]}" for name in names]
    statements = [f"def f({', '.join(typed)}):\n  'post: True'\n{textwrap.indent(body, '  ')}"]
    invariant = "True"
    if not is_plain and "cart" in names and (roll := chance.random()) < 0.2:
        change = "other is None or joined(cart, other)" if "other" in names else "tuned(cart)"
        inputs = [f"({each}, {change})[0]" for each in inputs]
        statements.append(f"# {change}")
    elif not is_plain and "cart" in names and roll < 0.45:
        invariant = chance.choice(_INVARIANTS)
        head = lines(_TILL).format(invariant, "".join(f", {each}" for each in typed))
        statements = [f"{head}\n{textwrap.indent(body, '    ')}"]
        inputs = [f"({each}, Till(cart), {', '.join(names)})[1:]" for each in inputs]
    definitions, library = _with_definitions(statements, chance, is_plain), ""
    texts = [text for _, text in definitions]
    if not is_plain and definitions and chance.random() < 0.25:
        moved = chance.randint(1, len(definitions))
        library = "\n".join(texts[:moved]) + "\n"
        texts[:moved] = [
            text if text.startswith(("import ", "from ")) else f"from {LIBRARY} import {name}"
            for name, text in definitions[:moved]
        ]
    return Generated("\n".join(texts + statements) + "\n", invariant, tuple(inputs), invariant, library)


def generate(seed):
    chance = random.Random(seed)
    return module_with(filled(_FORMS, chance, lines(chance.choice(_BODIES)), 2), chance)
