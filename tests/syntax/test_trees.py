import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur.core.lines import matching_lines
from demur.syntax import python, python_reader
from demur.syntax.module import Module


def first(path, text):
    module = Module(path, text.encode())
    assert module.compile_problem is None
    return module.root.children[0]


@pytest.mark.parametrize(
    "in_python, in_typescript",
    [
        ("a.b(c, 1)[0]", "a.b(c, 1)[0];"),
        ("a and not b or c == None", "a && !b || c === null;"),
        ("if a:\n    f()\nelif b:\n    g()", "if (a) f(); else if (b) { g(); }"),
        ("x += b if a else 'c'", "x += a ? b : `c`;"),
        ("f({'a': [1, *b]})", "f({ a: [1, ...b] });"),
        ("while a:\n    break", "while (a) break;"),
        ("def f(a, b=2):\n    raise a", "function f(a, b = 2) { throw a; }"),
        ("async def f():\n    return await g(f'a{b}')", "async function f() { return await g(`a${b}`); }"),
    ],
)
def test_both_languages_lower_to_one_tree(in_python, in_typescript):
    assert repr(first("a.py", in_python)) == repr(first("a.ts", in_typescript))


@pytest.mark.parametrize(
    "path, one, other",
    [
        ("a.py", "x = 1", "x = 1.0"),
        ("a.py", "x = 1", "x = True"),
        ("a.py", "a[1:]", "a[:1]"),
        ("a.ts", "a == b", "a === b"),
        ("a.ts", "a?.b", "a.b"),
    ],
)
def test_shapes_tell_near_twins_apart(path, one, other):
    assert first(path, one).shape != first(path, other).shape


def test_shapes_ignore_layout_comments_and_docstrings():
    assert (
        first("a.py", "def f(a):\n    'Why.'\n    return (a +\n  1)  # so").shape
        == first("a.py", "def f(a): return a + 1").shape
    )


def test_newer_syntax_keeps_its_names_and_lines():
    module = Module(
        "a.py", b'class Box[\n  T: Item\n]:\n    label = t"""{names["a"]}\n{width}"""\n    size = unit\n'
    )
    assert {name: nodes[0].line for name, nodes in module.scopes.reads.items() if name != "Item"} == {
        "names": 4,
        "width": 5,
        "unit": 6,
    }
    assert "Item" in module.scopes.reads


@pytest.mark.parametrize(
    "path, text",
    [("a.py", "a = '# no'  # yes\n'''\n# no\n'''"), ("a.ts", "a = '// no' + /[//]no/ + `/* no */`; // yes")],
)
def test_a_comment_mark_in_a_string_is_no_comment(path, text):
    assert [comment.text.strip("#/ ") for comment in Module(path, text.encode()).comments] == ["yes"]


pieces = st.sampled_from(
    ["a", " ", "{{", "}}", "\\n", "#", "'", "{x}", "{x.y['k']}", "{f(x, z=1)}", "{x != y}", "{(lambda: 1)}"]
)


@given(st.lists(pieces, max_size=6), st.sampled_from(["f", "rf"]))
def test_respelling_an_f_string_keeps_its_meaning(parts, prefix):
    text = f'v = {prefix}"{"".join(parts)}" "end"\n'
    native, _ = python_reader.parse(text)
    respelt, _ = python_reader.parse(text + "try: pass\nexcept A, B: pass\n")
    assert repr(python.lower(respelt).children[0]) == repr(python.lower(native).children[0])


@given(
    st.sampled_from(["a.py", "a.ts", "a.tsx"]),
    st.lists(
        st.sampled_from([*"(){}[]<>'\"`/\\#:=,.\n ", "f'", "${", "def ", "type ", "except ", "const ", "a"]),
        max_size=14,
    ),
)
def test_any_text_gives_a_tree_or_a_problem(path, parts):
    module = Module(path, "".join(parts).encode())
    assert module.root.kind == "module"
    assert module.parsed or module.problem.message


@given(st.lists(st.sampled_from("abcdefgh")), st.lists(st.sampled_from("abcdefgh")))
def test_matched_lines_are_equal_and_in_order(old, new):
    kept = sorted(matching_lines(old, new).items())
    assert all(new[b - 1] == old[a - 1] for b, a in kept)
    assert [a for _, a in kept] == sorted({a for _, a in kept})
    assert bool(kept) == bool(set(old) & set(new))


def test_what_python_3_15_added_keeps_its_meaning_and_its_columns():
    module = Module(
        "a.py", "lazy import a; import b\nx = 'é', [*c for c in a], {**c for c in [d for d in b]}\n".encode()
    )
    assert [(node.value, "lazy" in node.flags) for node in module.nodes("import")] == [
        ("a", True),
        ("b", False),
    ]
    assert [
        (node.value, node.children[0].kind, module.source_of(node)) for node in module.nodes("comprehension")
    ] == [
        ("list", "spread", "[*c for c in a]"),
        ("dict", "spread", "{**c for c in [d for d in b]}"),
        ("list", "name", "[d for d in b]"),
    ]
