import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur.engines.renames.spellings import Name

RULE = "rename-remnant"
BASE = {
    "shop/__init__.py": "",
    "shop/pay.py": "class GiftCard:\n    pass\n\n\ndef redeem_gift_card(gift_card: GiftCard):\n    return gift_card\n",
}
HEAD = {
    "shop/pay.py": "class Voucher:\n    pass\n\n\ndef redeem_voucher(voucher: Voucher):\n    return voucher\n"
}
IMPORT = "from shop.pay import Voucher\n"

LEFT = {
    "shop/limits.py": "MAX_GIFT_CARD_CENTS = 5\n",
    "shop/keys.py": "KEY = 'last.giftCards'\n",
    "shop/escaped.py": "TEXT = 'sold:\\ngift_card'\n",
    "shop/comment.py": "# Each gift\n# card expires.\n",
    "shop/unmarked.py": IMPORT + "GiftCard = Voucher\n",
    "shop/beside_an_alias.py": IMPORT + "# Deprecated alias.\nGiftCard = Voucher\nGIFT_CARD_FEE = 1\n",
    "shop/other_deprecation.py": "import warnings\n\n\ndef total(rows, old=None):\n    if old:\n        warnings.warn('old', DeprecationWarning)\n    return rows['gift_card']\n",
    "shop/formerly.py": "# Formerly GiftCard.\nclass Voucher:\n    table = 'gift_cards'\n",
    "shop/history.py": "def gift_card_history(): ...\n",
    "shop/own_attribute.py": "import os\nFEE = os.environ['GIFT_CARD_FEE']\n",
    "shop/chosen.py": "import stripe as gift_cards\ngift_cards.create()\n",
    "shop/gift_card_fees.py": "FEE = 1\n",
    "web/gift-cards/index.ts": "export const a = 1;\n",
    "web/api.ts": "export const get = () => fetch('/api/gift-cards');\n",
    "web/acronym.ts": "export class HTTPGiftCardAPI {}\n",
    "web/env.ts": "export const fee = process.env.GIFT_CARD_FEE;\n",
    "web/style.css": ".gift-card__title { color: red }\n",
    "templates/pay.html": "<p>{{ order.giftcard }}</p>\n",
    "sql/report.sql": "SELECT * FROM GIFT_CARDS;\n",
    "config/app.yaml": "gift-card:\n  enabled: true\n",
    "docs/guide.md": "# Paying\n\nGift cards never expire.\n",
    "docs/bom.md": b"\xef\xbb\xbfA gift card.\r\n",
    "docs/wide.md": "A gift card.\r\n".encode("utf-16"),
    "docs/latin.md": b"Caf\xe9 gift card.\n",
    "img/GiftCard.png": b"\x89PNG\0\0",
}  # fmt: skip
SPARED = {
    "shop/longer.py": "gift_cardboard = regift_card = 1\n",
    "shop/two_things.py": "def f(gift):\n    return gift.card\n",
    "shop/compat.py": IMPORT + "GiftCard = Voucher\n",
    "shop/inline.py": IMPORT + "GiftCard = Voucher  # kept for old callers\n__all__ = ['GiftCard', 'Voucher']\n",
    "shop/several.py": "from shop import pay\n\n# Backwards compatibility\nGiftCard = pay.Voucher\nredeem_gift_card = pay.redeem_voucher\n",
    "shop/wrapper.py": "import warnings\nfrom shop import pay\n\n\ndef redeem_gift_card(gift_card):\n    warnings.warn(\n        'use redeem_voucher', DeprecationWarning\n    )\n    return pay.redeem_voucher(gift_card)\n",
    "shop/parameter.py": "import warnings\n\n\ndef pay(voucher=None, gift_card=None):\n    if gift_card is not None:\n        warnings.warn('use voucher', DeprecationWarning)\n        voucher = gift_card\n    return voucher\n",
    "shop/subclass.py": "import warnings\n" + IMPORT + "\n\nclass GiftCard(Voucher):\n    def __init__(self):\n        warnings.warn('use Voucher', DeprecationWarning)\n",
    "shop/documented.py": IMPORT + 'GiftCard = Voucher\n"""Deprecated."""\n',
    "shop/lazy.py": "import warnings\n" + IMPORT + "\n\ndef __getattr__(name):\n    if name == 'GiftCard':\n        warnings.warn(name, DeprecationWarning)\n        return Voucher\n",
    "shop/gift_card.py": '"""Deprecated: use shop.pay."""\nfrom shop.pay import Voucher as GiftCard\n',
    "shop/library.py": "import stripe\nfrom square.gift_cards import GiftCardsApi\n\nGiftCardsApi(stripe.GiftCard.create(gift_card_id=1))\n",
    "shop/migrations/0001_gift_card.py": "TABLE = 'gift_card'\n",
    "tests/test_aliases.py": "from shop.compat import GiftCard\n",
    "web/old.ts": "import { Voucher } from './api';\n/**\n * @deprecated Use Voucher.\n */\nexport type GiftCard = Voucher;\n",
    "web/sdk.ts": "import { GiftCardClient } from 'square';\nexport const client = new GiftCardClient();\n",
    "alembic/versions/1a2b_add.py": "TABLE = 'gift_card'\n",
    "db/V2__gift_card.sql": "CREATE TABLE gift_card ();\n",
    "CHANGES.rst": "Add gift cards.\n",
    "docs/release-notes/1.0.md": "Add gift cards.\n",
    "docs/terms.md": "Vouchers (formerly gift cards) never expire.\n\nSee https://en.wikipedia.org/wiki/Gift_card.\n",
    "package-lock.json": '{"name": "gift-card"}\n',
    "vendor/lib.py": "gift_card = 1\n",
    "data.bin": b"\0gift_card",
}  # fmt: skip


def test_finds_each_spelling_and_spares_what_should_stay(repo):
    findings = repo.findings(RULE, BASE | LEFT | SPARED, HEAD, "--rename", "gift_card=voucher")
    assert sorted(finding["path"] for finding in findings) == sorted(LEFT)
    assert {finding["severity"] for finding in findings} == {"error"}


def test_a_finding_lists_every_line_and_offers_the_new_spelling(repo):
    base = BASE | {"a.sql": "--\nSELECT MAX_GIFT_CARDS\nFROM gift_card;\n"}
    [finding] = repo.findings(RULE, base, HEAD, "--rename", "GiftCard=StoreCredit")
    assert (finding["line"], [place["line"] for place in finding["related"]]) == (2, [3])
    assert "`MAX_STORE_CREDITS`" in finding["remedy"]


@pytest.mark.parametrize(
    ("renames", "before", "after", "left"),
    [
        (["category=tag"], "categories", "categories", True),
        (["person=member"], "all_people", "all_people", True),
        (["users=members"], "user_id", "user_id", True),
        (["cart=shopping_cart"], "cart", "ShoppingCart", False),
        (["cart=shopping_cart"], "cart cart", "shopping_cart cart", True),
        (["getUser=get_user"], "getUser", "get_user", False),
        (["getUser=get_user"], "getUser", "getUser", True),
        (["order=purchase"], "order ORDER BY x", "purchase ORDER BY x", False),
        (["draft=post", "post=article"], "draft\npost", "post\narticle", False),
        (["a+b=sum"], "a+b", "a+b", True),
        (["größe=size"], "MAX größe", "MAX größe", True),
    ],
)
def test_shapes_of_a_rename(repo, renames, before, after, left):
    options = [part for rename in renames for part in ("--rename", rename)]
    assert bool(repo.findings(RULE, {"q.sql": before}, {"q.sql": after + "\n"}, *options)) == left


BROKEN = {
    "eggs.py": "CARTON_SIZE = 12\n",
    "maths.md": "Ask Descartes about the cart.\n",
    "CHANGELOG.md": "## 1.0\n\n- Add a cart.\n",
    "migrations/0001_initial.sql": "CREATE TABLE cart (id INT);\n",
    "sdk.py": "import shopify\n\ncart = shopify.Cart()\n",
    "alias.py": "Basket = 1\nCart = Basket  # deprecated alias\n",
    "links.md": "See https://shopify.dev/docs/cart\n",
}
UNHARMED = {
    "keys.py": "cartid = subcart = my_cart = 1\n",
    "NEWS.md": "## Unreleased\n\n- Add a cart.\n",
    "old.py": "def f(cart):\n    # Deprecated: do not pass a cart here.\n    return cart\n",
}


def test_a_blind_replacement(repo):
    base = BROKEN | UNHARMED
    head = {
        p: t.replace("cart", "basket").replace("Cart", "Basket").replace("CART", "BASKET")
        for p, t in base.items()
    }
    findings = repo.findings(RULE, base, head, "--rename", "cart=basket")
    assert sorted(finding["path"] for finding in findings) == sorted(BROKEN)
    assert "`CARTON_SIZE` into `BASKETON_SIZE`" in next(
        f["message"] for f in findings if f["path"] == "eggs.py"
    )


def test_a_plain_rename_of_a_concept_is_a_warning(repo):
    base = BASE | {"sql/report.sql": LEFT["sql/report.sql"], "CHANGES.rst": SPARED["CHANGES.rst"]}
    assert [(f["path"], f["severity"]) for f in repo.findings(RULE, base, HEAD)] == [
        ("sql/report.sql", "warning")
    ]


def test_a_plain_rename_of_one_function_is_followed_by_its_exact_name(repo):
    base = {
        "a.ts": "export function loadUser() {}\n",
        "a.md": "Call `loadUser`.\n",
        "b.md": "To load user data\n",
    }
    findings = repo.findings(RULE, base, {"a.ts": "export function fetchUser() {}\n"})
    assert [finding["path"] for finding in findings] == ["a.md"]


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ({"a.py": "def run(): ...\n", "a.md": "run it\n"}, {"a.py": "def start(): ...\n"}),
        ({"a.py": "def load_all(): ...\n", "b.py": "def load_all(): ...\n"}, {"a.py": "def read_all(): ...\n"}),
        ({"a.py": "def f():\n    row_count = 1\n", "a.md": "row_count\n"}, {"a.py": "def f():\n    n_rows = 1\n"}),
        ({"a.py": "def load_all(): ...\n", "a.md": "load_all\n"}, {"a.py": "def read_all(): ...\nload_all = read_all\n"}),
        ({"a.py": "class Item: ...\ndef get_item(): ...\n", "a.md": "An item.\n" * 9}, {"a.py": "class Row: ...\ndef get_row(): ...\n"}),
    ],
    ids=["a common word", "a namesake", "a local", "an alias", "a word with other uses"],
)  # fmt: skip
def test_what_is_no_plain_rename(repo, base, head):
    assert repo.findings(RULE, base, head) == []


def test_a_method_of_a_built_in_type_is_not_the_concept(repo):
    base = {"a.py": "def f(item):\n    return item.items()\n"}
    assert (
        repo.findings(RULE, base, {"a.py": "def f(row):\n    return row.items()\n"}, "--rename", "item=row")
        == []
    )


def test_a_name_that_never_was_is_pointed_out(repo):
    outcome = repo.run(BASE, HEAD, "--static", "--rename", "cupon=voucher")
    assert [f["severity"] for f in outcome.report["findings"] if f["rule"] == RULE] == ["note"]


def camel(words):
    return words[0] + "".join(word.capitalize() for word in words[1:])


STYLES = [
    "_".join,
    "-".join,
    " ".join,
    camel,
    lambda words: "_".join(words).upper(),
    lambda words: camel(["", *words]),
]
WORDS = st.lists(st.text("bcdfgaeiou", min_size=3, max_size=6), min_size=1, max_size=3)


@given(WORDS, st.sampled_from(STYLES), st.sampled_from(STYLES))
def test_any_style_is_found_from_any_other_and_never_in_a_longer_word(words, given_as, written_as):
    name = Name(given_as(words))
    text = written_as(["max", *words, "total"])
    assert list(name.whole(text))
    assert any(needle in text for needle in name.needles())
    assert not list(name.whole(written_as([*words[:-1], words[-1] + "xy"])))


@pytest.mark.parametrize(
    ("script", "count"), [("TOOL_VERSION=3\necho $TOOL_VERSION\n", 0), ("grep TOOL_VERSION a.py\n", 1)]
)
def test_a_scripts_own_variable_is_no_remnant(repo, script, count):
    source = "{0} = 3\nprint({0})\n"
    base = {"a.py": source.format("TOOL_VERSION"), "get.sh": script}
    assert len(repo.findings("rename-remnant", base, {"a.py": source.format("PINNED_RELEASE")})) == count


@pytest.mark.parametrize(
    ("page", "level"), [("docs/2020-03-01-outage.md", "note"), ("docs/use.md", "warning")]
)
def test_a_dated_page_tells_of_its_own_day(repo, page, level):
    source = "{0} = 3\nprint({0})\n"
    base = {"a.py": source.format("TOOL_VERSION"), page: "See `TOOL_VERSION`.\n"}
    found = repo.remarks("rename-remnant", base, {"a.py": source.format("PINNED_RELEASE")})
    assert [finding["severity"] for finding in found] == [level]
