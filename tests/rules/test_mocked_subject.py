import pytest
from suites import in_python, in_script, levels, python, script

# fmt: off
MOCKED = [
    in_python("with patch('shop.fine', return_value=2):\n    assert shop.fine(1) == 2"),
    in_python("with patch('shop.fine', return_value=2) as m:\n    assert m(1) == 2"),
    in_python("with patch.object(Cart, 'total', return_value=2):\n    c = Cart()\n    c.add(2)\n    assert c.total() == 2", "test_total"),
    in_python("c = Cart()\nc.total = Mock(return_value=2)\nassert c.total() == 2", "test_sum"),
    python("@patch('shop.fine')\ndef test_fine(m):\n    m.return_value = 2\n    assert m(1) == 2"),
    python("def test_cap(monkeypatch):\n    monkeypatch.setattr(shop, 'fine', lambda m: 2)\n    assert shop.fine(1) == 2"),
    python("@pytest.fixture(autouse=True)\ndef fake(mocker):\n    mocker.patch('shop.fine')\ndef test_fine():\n    assert shop.fine(1)"),
    in_script("vi.spyOn(shop, 'fine').mockReturnValue(2); expect(shop.fine(1)).toBe(2);"),
    script("vi.mock('./shop', () => ({ fine: vi.fn(() => 2) }));\nit('caps', () => { expect(fine(1)).toBe(2); });"),
    in_python("c = Mock(spec=Cart)\nc.total.return_value = 2\nassert c.total() == 2", "test_total"),
    python("class Fake(Cart):\n    def total(self): return 2\ndef test_total():\n    assert Fake().total() == 2"),
]
REAL = [
    in_python("c = Mock(spec=Cart)\nc.total.return_value = 2\nassert fine(c.total()) == 4"),
    in_python("with patch('shop.fine', return_value=2):\n    assert shop.bill(1)['due'] == 2", "test_bill_uses_fine"),
    in_python("with patch('shop.fine', wraps=fine) as m:\n    assert shop.fine(1) == 2"),
    in_python("with patch('time.time', return_value=2):\n    assert fine(1) == 2"),
    in_python("with patch.object(Cart, 'add'):\n    c = Cart()\n    c.add(1)\n    assert c.total() == 2", "test_total"),
    in_script("const spy = vi.spyOn(shop, 'fine'); expect(shop.fine(1)).toBe(2);"),
    script("import { load } from './db';\nvi.mock('./db');\nit('caps', () => { vi.mocked(load).mockReturnValue(1); expect(fine(load())).toBe(2); });"),
    script("vi.mock('./shop', async (real) => ({ ...(await real()), bill: vi.fn() }));\nit('fine', () => { expect(fine(1)).toBe(2); });"),
]
# fmt: on


@pytest.mark.parametrize("head", MOCKED)
def test_a_replaced_subject_is_a_warning(head):
    assert levels("mocked-subject", {}, head) == ["warning"]


@pytest.mark.parametrize("head", REAL)
def test_collaborators_and_spies_are_spared(head):
    assert levels("mocked-subject", {}, head) == []


def test_a_subject_that_was_already_replaced_is_not_the_fault_of_the_change():
    head = {path: text.replace("2", "3") for path, text in MOCKED[0].items()}
    assert levels("mocked-subject", MOCKED[0], head) == []


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("from unittest.mock import patch as swap\nimport shop as s\n", ["warning"]),
        ("from shop import Cart as swap\nimport shop as s\n", []),
    ],
)
def test_a_patcher_is_known_by_where_it_comes_from(code, found):
    test = """def test_fine():
    with swap.object(s, "fine", return_value=2):
        assert s.fine(1) == 2
"""
    assert levels("mocked-subject", {}, python(code + test)) == found


@pytest.mark.parametrize(
    ("name", "value", "found"), [("kept", "shop.fine", []), ("real", "abs", ["warning"])]
)
def test_a_stand_in_passes_through_by_what_it_calls(name, value, found):
    test = f"""def test_fine(monkeypatch):
    {name} = {value}
    monkeypatch.setattr(shop, "fine", lambda m: {name}(m))
    assert shop.fine(1) == 2
"""
    assert levels("mocked-subject", {}, python(test)) == found
