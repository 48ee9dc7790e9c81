import pytest
from claiming import codebase

from demur.engines.claims.model import Claim, Unread
from demur.engines.claims.prose.reading import Interpreter
from demur.engines.claims.prose.sentences import blocks

CODE = codebase(
    {
        "store/__init__.py": "",
        "store/state.py": """
            LIMIT = 1
            class Store:
                def __init__(self):
                    self._plan, self._log = {}, []
                def _save(self): ...
                def add(self): ...
                def remove(self): ...
        """,
        "store/other.py": "class Other:\n    def remove(self): ...\n",
    }
)
ESCAPES = "`Store._plan` never escapes"
CALLERS = "`Store._save` is only called from `add`, `remove`"
CONFINED = "`LIMIT` is only referenced in `store/state.py`"
ALWAYS = "`Store.add` always calls `_save`"
WORDINGS = {
    ESCAPES: [
        "`Store._plan` is never returned by reference.",
        "The private dict `_plan` never leaves the class.",
        "The `_plan` attribute of `Store` is not exposed to callers.",
        "`Store`'s `_plan` doesn't escape.",
        "No caller can obtain a reference to `self._plan`.",
        "Outside code can't mutate `store.state.Store._plan`, so caching is safe.",
        "Since `Store._plan` is never handed out, we can cache the result.",
        "`Store` never exposes its `_plan`.",
        "**Note:** Store._plan never escapes: callers get copies.",
        "`Store._plan` is private and never leaks outside `Store`.",
        "`Store._plan` is a dict. It is never shared with callers.",
        "No reference to [`Store._plan`](a.py) ever escapes.",
        "# Fix unexpected goals\n\n`_plan` never escapes.",
        "The getters return copies, so `_plan` never escapes.",
        "The design assumes that the contents of `_plan` are never exposed through the public API.",
        "Code outside `Store` is never given a reference to `_plan`.",
        "None of `Store`'s public methods expose `_plan`.",
        "`Store` never leaks `Store._plan` (callers get copies).",
        "| `_plan` | never returned by reference |",
        "We rely on the fact that “Store._plan” is never\nexposed.",
    ],
    CALLERS: [
        "`_save()` is called only by `add()` and `remove()`.",
        "Only `add` and `remove` call `Store._save`.",
        "The only callers of `Store._save` are `add` and `remove`.",
        "`add` and `remove` are the only methods that call `_save`.",
        "Store._save is only ever called from add or remove.",
        "`Store._save` is only called from:\n\n- `add`\n- `remove` (twice)\n",
        "Nothing but `add` and `remove` calls `_save`.",
        "Nothing calls `_save` except `add` and `remove`.",
        "`_save` is a helper that only gets called by `add` and `remove`, both of which hold the lock.",
        "`_save` is only used by `add` and `remove`.",
        "Put it in `_save`, which is only called from `add` and `remove`.",
        "Nothing other than `add` and `remove` calls `_save`.",
        "`_save` is called from `add` and `remove` and nowhere else.",
        "`_save` writes the file. Its only callers are `add` and `remove`.",
        "`_save` is called from exactly two places: `add` and `remove`.",
        "`_save` in `store/state.py` is only called from `add` and `remove` — nothing else touches it.",
    ],
    "`Store._save` has 8 call site(s)": ["Update all 8 call sites of `_save`.", "`_save` has eight call sites.", "There are exactly 8 calls to `Store._save`.", "All 8 call sites of `Store._save` need the new flag."],
    "`Store._save` has 2 caller(s) and is only called from `add`, `remove`": ["`_save` has exactly two callers: `add` and `remove`.", "`_save` has two callers (`add`, `remove`)."],
    "`Store._save` is never called": ["Nothing calls `_save` any more.", "`_save` has no callers."],
    CONFINED: ["`LIMIT` is only used in state.py.", "The constant `LIMIT` is not referenced outside `store.state`.", "Only `store/state.py` reads `LIMIT`.", "All references to `LIMIT` are in `store/state.py`."],
    ALWAYS: ["`add` calls `_save` on every path.", "Every path through `Store.add` calls `self._save()`.", "`add` never returns without calling `_save`.", "`_save` is always called by `add`."],
    "`Store.rename` exists": ["`Store` already has a `rename` method.", "There is a `rename` method on `Store`.", "`Store.rename()` is already implemented."],
    "`Store.rename` does not exist": ["`Store` has no `rename` method yet.", "There is no `Store.rename`.", "`Store.rename` doesn’t exist yet.", "`Store` does not have a `rename()`."],
}  # fmt: skip


def read(text):
    interpreter = Interpreter(CODE)
    return [reading for block in blocks(text) for reading in interpreter.read(block)]


def statements(text):
    return [r.statement.replace("store.state.", "") for r in read(text) if isinstance(r, Claim)]


@pytest.mark.parametrize(
    ("text", "meaning"), [(text, key) for key, texts in WORDINGS.items() for text in texts]
)
def test_wordings(text, meaning):
    assert statements(text) == [meaning]


@pytest.mark.parametrize(
    ("text", "meanings"),
    [
        ("`_plan` and `_log` never escape.", [ESCAPES, ESCAPES.replace("plan", "log")]),
        (
            "The following attributes never escape:\n- `_plan`\n- `_log`",
            [ESCAPES, ESCAPES.replace("plan", "log")],
        ),
        ("`_plan` never escapes. Nor does `_log`.", [ESCAPES, ESCAPES.replace("plan", "log")]),
        ("Neither `_plan` nor `_log` is ever exposed.", [ESCAPES, ESCAPES.replace("plan", "log")]),
        (
            "`_plan` never escapes, `add` always calls `_save`, and no other module uses `LIMIT`.",
            [ESCAPES, ALWAYS, CONFINED],
        ),
        ("`Store` has an `add` method but no `undo`.", ["`Store.add` exists", "`Store.undo` does not exist"]),
        ("`_plan` never escapes, and `add` always calls `_save`.", [ESCAPES, ALWAYS]),
        (
            "`_save` is only called from `add` and `remove`; `LIMIT` is only used in `store/state.py`.",
            [CALLERS, CONFINED],
        ),
        (
            "`Store.add` exists, but `Store.rename` does not exist.",
            ["`Store.add` exists", "`Store.rename` does not exist"],
        ),
    ],
)
def test_several_claims_in_a_sentence(text, meanings):
    assert statements(text) == meanings


@pytest.mark.parametrize(
    "text",
    [
        "`_plan` should never escape.",
        "Make sure that `_plan` never escapes.",
        "If `_plan` never escapes, we can cache it.",
        "Return a copy, so `_plan` never escapes.",
        "Change `Store.add`, so `_plan` never escapes.",
        "It is not true that `_plan` never escapes.",
        "Is `_save` only called from `add`?",
        "`_save` is called from `add`.",
        "`_save` is only called from `add` and a few others.",
        "`_save` is only called from `add` when the store is dirty.",
        "`_save` is only called from `add`, except in tests.",
        "`_save` is only called from tests.",
        "`add` does not always call `_save`.",
        "In debug mode, `add` always calls `_save`.",
        "`add` always calls `_save` after failing.",
        "`add` never returns `None`.",
        "`add` never returns `_plan`.",
        "`add` should copy, so `_plan` never escapes.",
        "`_save` is never called directly.",
        "`_save` has no other callers.",
        "Nothing else calls `_save`.",
        "`_save` has no direct callers.",
        "`_plan` is private.",
        "`add` calls `_save` when `remove` runs.",
        "`remove` always calls `_save`.",
        "`json.dumps` is only called from `add`.",
        "Update the 2 call sites of `_save` in `add`.",
        "## Acceptance criteria\n\n- `_plan` never escapes.",
    ],
)
def test_what_is_no_claim_is_listed(text):
    readings = read(text)
    assert readings and not any(isinstance(reading, Claim) for reading in readings)


@pytest.mark.parametrize(
    "markdown",
    [
        "1. See:\n\n   ````md\n   ```\n   @\n   ```\n   ````",
        "> ~~~\n> @\n> ~~~",
        "- ```\n  @\n  ```",
        "<!--\n\n@\n\n-->",
        "~~Once:\n@~~",
        '[a link](https://example.org "@")',
    ],
)
def test_what_markdown_sets_aside_is_not_read(markdown):
    assert statements(markdown.replace("@", "`_plan` never escapes.")) == []


@pytest.mark.parametrize(
    "markdown",
    [
        "```\n<!--\n```\n@\n\n-->",
        "> ```\n> code\n\n@",
        "<details>\n<summary>Why.</summary>\n\n@\n</details>",
        "Why | What\n--- | ---\n\n• @",
    ],
)
def test_prose_beside_markup_is_read_at_its_line(markdown):
    [claim] = [r for r in read(markdown.replace("@", "`_plan` never escapes.")) if isinstance(r, Claim)]
    assert claim.line == 4


def test_code_blocks_and_comments_are_not_prose():
    assert read("```\n`_plan` never escapes.\n```\n<!-- `_plan` never escapes. -->\nNo code here.") == []


SHAPES = {
    ESCAPES: [
        "`Store._plan` is fully encapsulated.",
        "Clients have no way to get at `_plan`.",
        "`Store` only ever hands out copies of `_plan`.",
        "No public method gives callers a live reference to `_plan`.",
        "`_plan` is unreachable from outside code.",
        "The state lives in `Store._plan`. The dict never leaves the class.",
        "`_plan`, which holds the steps, is never leaked to consumers.",
        "I checked, and `_plan` stays inside `Store`.",
        "## `Store._plan`\n\nIt is never handed out.",
        "Every accessor returns a deep copy of `_plan`.",
    ],
    CALLERS: [
        "All calls to `_save` come from `add` and `remove`.",
        "Apart from `add` and `remove`, nothing calls `_save`.",
        "`_save` has no callers other than `add` and `remove`.",
        "`_save` is invoked exclusively by `add` and `remove`.",
        "A grep shows that `_save` is only called from `add` and `remove`.",
        "`_save` isn't called anywhere except `add` and `remove`.",
        "| helper | only called from |\n| --- | --- |\n| `_save` | `add`, `remove` |",
    ],
    CONFINED: [
        "`LIMIT` is confined to `store/state.py`.",
        "No file other than `store/state.py` mentions `LIMIT`.",
        "Every use of `LIMIT` is in `store/state.py`.",
        "`store/state.py` is the only module that uses `LIMIT`.",
        "`LIMIT` appears only in `store/state.py`.",
    ],
    ALWAYS: [
        "`add` is guaranteed to call `_save`.",
        "`add` unconditionally calls `_save` before it returns.",
        "No path through `add` skips `_save`.",
        "Whenever `add` runs, it calls `_save`.",
        "Every call to `add` ends up calling `_save`.",
        "`add` goes through `_save` no matter what.",
    ],
    "`Store.rename` exists": ["`Store` already provides `rename`.", "We already have `Store.rename`."],
    "`Store.rename` does not exist": [
        "`Store` lacks a `rename` method.",
        "`Store.rename` has yet to be written.",
        "`Store.rename` was removed in the last release.",
    ],
}


@pytest.mark.parametrize(
    ("text", "meaning"), [(text, key) for key, texts in SHAPES.items() for text in texts]
)
def test_synonyms_padding_and_words_that_refer_back(text, meaning):
    assert statements(text) == [meaning]


@pytest.mark.parametrize(
    "text",
    [
        "`_plan` is usually encapsulated.",
        "`_plan` is not fully encapsulated.",
        "`_plan` must stay inside `Store`.",
        "`_plan` used to be fully encapsulated.",
        "We thought that `_plan` never escapes.",
        "Callers can get at `_plan`.",
        "Callers never modify `_plan`.",
        "`Store` hands out copies of `_plan` in some cases.",
        "Not every accessor returns a copy of `_plan`.",
        "- [ ] `_plan` never escapes",
        "After this change:\n\n- `add` always calls `_save`",
        "Ideally, all calls to `_save` come from `add`.",
        "Most calls to `_save` come from `add` and `remove`.",
        "Not all calls to `_save` come from `add`.",
        "`_save` is not only called from `add`.",
        "`_save` has callers other than `add`.",
        "`_save` is only called from `add`, but `remove` calls it too.",
        "`LIMIT` is not confined to `store/state.py`.",
        "`LIMIT` is used outside `store/state.py`.",
        "`add` is not guaranteed to call `_save`.",
        "`add` almost always calls `_save`.",
        "One path through `add` skips `_save`.",
        "`add` can return without calling `_save`.",
        "`add` always calls `_save` unless the store is frozen.",
        "`Store.rename` will be added.",
        "`Store.add` is to be removed.",
        "`_plan` and `_log` are dicts. It is never exposed.",
    ],
)
def test_what_is_hedged_wished_or_denied_is_no_claim(text):
    assert statements(text) == []


def is_half_read(text):
    return any(isinstance(reading, Unread) and reading.is_half_read for reading in read(text))


@pytest.mark.parametrize(
    "text",
    [
        "`add` is defined in `state.py` and returns nothing.",
        "`add` is defined in `state.py` and takes two arguments.",
        "`add` is defined in `state.py`, unused.",
        "`add` is defined in `state.py`; it is dead code.",
        "`add` is defined in `state.py` but unused.",
        "`add` is defined in `state.py` but never used.",
        "`add` is defined in `state.py`, so nothing else can see it.",
        "`add` is defined in `state.py` (and nowhere used).",
        "`add` (unused) is defined in `state.py`.",
        "`add`, which nothing uses, is defined in `state.py`.",
        "`add`, an unused helper, is defined in `state.py`.",
        "`add` — dead code — is defined in `state.py`.",
        "`add` exists and is thread-safe.",
        "`add` exists, though unused.",
        "`add` exists and nobody needs it.",
        "`add` exists and the tests cover it.",
        "`add` exists and covers the empty case.",
        "`add` exists because the command line calls it.",
        "`add` exists, as the command line needs it.",
        "`add` exists and the command line needs it.",
        "`add` exists, and it would raise on an empty store.",
        "`add` exists, and it will return the plan.",
        "`add` exists: it sorts the plan.",
        "`add` is an unused helper that is only called from `remove`.",
        "`_save` is a pure function that is only called from `add`.",
        "Nothing uses `LIMIT`, which is defined in `state.py`.",
        "Although unused, `add` is defined in `state.py`.",
        "Since nothing uses it, `add` is defined in `state.py`.",
        "Surprisingly, nothing uses it, and `add` exists.",
        "The store is never written and `add` exists.",
        "`Store` has an `add` method that nobody calls.",
        "`Store` has an `add` method that sorts the plan.",
        "`Store` has an `add` method for this that nobody calls.",
        "There is an unused `add` method on `Store`.",
        "There is a `Store.add` that takes no lock.",
        "All 8 call sites of `_save` pass a flag.",
        "All 8 call sites of `_save` hold the lock and `add` exists.",
        "Update all 8 call sites of `_save`, none of which is in a test.",
        "`add` always calls `_save` after taking the lock.",
        "`add` always calls `_save` and then returns.",
        "`add` always calls `_save`, holding the lock.",
        "`add` always calls `_save` first.",
        "`add` always calls `_save` as its first step.",
        "`_plan` never escapes and is never written.",
        "`_plan` never escapes and stays sorted.",
        "`_plan` never escapes, so it is always sorted.",
        "`_save` is only called from `add` and `remove`, both of which hold the lock.",
        "`_save` is only called from `add` (which holds the lock).",
        "`_save` is only called from `Store.add` and from nowhere in the tests.",
        "Use the existing `add` to sort, which nothing calls today.",
        "Reuse the existing `add` for the sorting that nobody does.",
        "The fact that nothing uses it shows that `add` exists.",
        "`add` exists in `state.py` only.",
        "`add` is only defined in `state.py`.",
        "The unused helper (`add`) is defined in `state.py`.",
        "The dead function, `add`, is defined in `state.py`.",
        "`Store.undo` was removed in v2 and nothing mentions it.",
        "`add` exists (see above, nothing calls it).",
    ],
)
def test_no_part_of_a_sentence_is_dropped_unmentioned(text):
    assert is_half_read(text) or not statements(text)


@pytest.mark.parametrize(
    "text",
    [
        "`LIMIT` is only used in `state.py`, so it can be raised.",
        "This is safe because `_plan` never escapes.",
        "Since `_plan` never escapes, we can cache it.",
        "`_save` is only called from `add` and `remove`, so put the lock in `_save`.",
        "`_save` has two callers (`add`, `remove`).",
        "Update all 8 call sites of `_save`.",
    ],
)
def test_a_conclusion_or_a_request_leaves_a_sentence_whole(text):
    assert statements(text) and not is_half_read(text)


def test_a_sentence_that_refers_back_to_code_is_listed():
    assert [each.sentence for each in read("`LIMIT` exists. Nobody needs it.")][1:] == ["Nobody needs it."]
