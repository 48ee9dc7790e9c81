import pytest

SWITCH = "export function reduce(s, e) { switch (e.type) { case 'added': return 1; case 'removed': return 2; MORE default: return s; } }"
EMITS = "export const a = (bus) => bus.emit({ type: 'added' }), r = (bus) => bus.emit({ type: 'removed' });\n"
CLEARS = "export const c = (bus) => bus.emit({ type: 'cleared' });"
ENUM = "class Kind(Enum):\n OPEN = 1\n SHUT = 2\n"
SENDS = "from app.kinds import Kind\ndef go(q):\n q.put(Kind.OPEN)\n q.put(Kind.SHUT)\n"
PY_ENUM = (
    {"app/kinds.py": ENUM, "app/send.py": SENDS},
    {"app/kinds.py": ENUM + " AJAR = 3\n", "app/send.py": SENDS + " q.put(Kind.AJAR)\n"},
)
EVENTS = "class Event: pass\nclass Paid(Event): pass\nclass Sent(Event): pass\n"
PUBLISHES = "from app.events import *\ndef go(bus):\n bus.publish(Paid())\n bus.publish(Sent())\n"
DICTS = "def go(log):\n log.append({'kind': 'credit'})\n log.append({'kind': 'debit'})\n"
TS_ENUM = "export enum Op { Add, Drop }"
POSTS = (
    "import { Op } from './op';\nexport function go(w) { w.post({ op: Op.Add }); w.post({ op: Op.Drop }); }\n"
)
NAMES = "export function go(bus) { bus.emit('opened', 1); bus.emit('closed', 2); }\n"

#: The old files, the new files, the dispatcher's path, its code with a slot, and the case for the new tag.
ROWS = {
    "a reducer in another package": ({"packages/core/emit.ts": EMITS}, {"packages/core/emit.ts": EMITS + CLEARS}, "packages/ui/reduce.ts", SWITCH, "case 'cleared': return 0;"),
    "a chain of tests": ({"e.ts": EMITS}, {"e.ts": EMITS + CLEARS}, "r.ts", "export function r({ type }) { if (type === 'added') up(); else if (type === 'removed') down(); MORE }", "else if (type === 'cleared') zero();"),
    "a table of handlers": ({"e.ts": EMITS}, {"e.ts": EMITS + CLEARS}, "r.ts", "const H = { added: () => 1, removed() { return 2; }, MORE };\nexport const r = (e) => H[e.type]?.();", "cleared: () => 0"),
    "a TypeScript enum": ({"op.ts": TS_ENUM, "p.ts": POSTS}, {"op.ts": TS_ENUM.replace("Drop", "Drop, Move"), "p.ts": POSTS + "export const m = (w) => w.post({ op: Op.Move });"}, "w.ts", "export function on(m) { switch (m.op) { case Op.Add: a(); break; case Op.Drop: d(); break; MORE } }", "case Op.Move: v();"),
    "listeners": ({"g.ts": NAMES}, {"g.ts": NAMES + "export const f = (bus) => bus.emit('failed');"}, "l.ts", "bus.on('opened', up); bus.on('closed', down); MORE", "bus.on('failed', down);"),
    "a match on an enum": (*PY_ENUM, "app/take.py", "def take(k):\n match k:\n  case Kind.OPEN: up()\n  case Kind.SHUT MORE: down()\n  case _: pass", "| Kind.AJAR"),
    "a dict on an enum": (*PY_ENUM, "app/take.py", "STEPS = {Kind.OPEN: up, Kind.SHUT: down, MORE}", "Kind.AJAR: up"),
    "classes of events": ({"app/events.py": EVENTS, "app/go.py": PUBLISHES}, {"app/events.py": EVENTS + "class Lost(Event): pass\n", "app/go.py": PUBLISHES + " bus.publish(Lost())\n"}, "app/fold.py", "def fold(s, e):\n if isinstance(e, Paid):\n  return 1\n if isinstance(e, (Sent, MORE)):\n  return 2\n return s", "Lost"),
    "dicts with a kind": ({"app/go.py": DICTS}, {"app/go.py": DICTS + " log.append({'kind': 'refund'})\n"}, "books/sum.py", "def total(e):\n kind = e['kind']\n if kind == 'credit':\n  return 1\n elif kind in ('debit', MORE):\n  return -1\n return 0", "'refund'"),
}  # fmt: skip


def variants(findings, before, after, **options):
    return [finding for rule, finding in findings(before, after, **options) if rule == "unhandled-variant"]


@pytest.mark.parametrize(("before", "after", "path", "dispatcher", "case"), ROWS.values(), ids=ROWS)
def test_a_new_tag_needs_its_case(findings, before, after, path, dispatcher, case):
    before = before | {path: dispatcher.replace("MORE", "")}
    [found] = variants(findings, before, after)
    assert (found.side, [place.path for place in found.related]) == ("head", [path])
    assert variants(findings, before, after | {path: dispatcher.replace("MORE", case)}) == []


@pytest.mark.parametrize(("before", "after", "path", "dispatcher", "case"), ROWS.values(), ids=ROWS)
def test_a_tag_that_is_still_emitted_keeps_its_case(findings, before, after, path, dispatcher, case):
    whole = before | after | {path: dispatcher.replace("MORE", case)}
    assert len(variants(findings, whole, {path: dispatcher.replace("MORE", "")})) == 1


def test_a_tag_renamed_on_one_side_only(findings):
    before = {"e.ts": EMITS, "r.ts": SWITCH.replace("MORE", "")}
    [found] = variants(findings, before, {"e.ts": EMITS.replace("removed", "deleted")})
    assert "`deleted`" in found.message


def test_a_reducer_that_picks_a_few_tags_need_not_take_one_that_another_handles(findings):
    more = "export const m = (bus) => bus.emit({ type: 'moved' });\n"
    other = "export function other(e) { switch (e.type) { case 'moved': return 1; MORE } }"
    before = {"e.ts": EMITS + more, "r.ts": SWITCH.replace("MORE", ""), "o.ts": other.replace("MORE", "")}
    after = {"e.ts": EMITS + more + CLEARS, "o.ts": other.replace("MORE", "case 'cleared': return 0;")}
    assert variants(findings, before, after) == []


def test_a_complete_reducer_must_take_it_even_so(findings):
    logger = SWITCH.replace("reduce", "describe")
    before = {"e.ts": EMITS, "r.ts": SWITCH.replace("MORE", ""), "o.ts": logger.replace("MORE", "")}
    after = {"e.ts": EMITS + CLEARS, "o.ts": logger.replace("MORE", "case 'cleared': return 0;")}
    assert [found.related[0].path for found in variants(findings, before, after)] == ["r.ts"]


def test_a_default_that_hands_the_event_on(findings):
    hands_on = SWITCH.replace("MORE", "").replace("return s;", "return rest(s, e);")
    rest = "export function rest(s, e) { return e.type === 'cleared' ? 0 : s; }"
    assert (
        variants(findings, {"e.ts": EMITS, "r.ts": hands_on}, {"e.ts": EMITS + CLEARS, "rest.ts": rest}) == []
    )


def test_an_emission_that_only_moved(findings):
    before = {"e.ts": EMITS + CLEARS, "r.ts": SWITCH.replace("MORE", "")}
    assert variants(findings, before, {"e.ts": EMITS, "c.ts": CLEARS}) == []


SHIPPING = """
def ship(order):
    if order["kind"] == "van":
        return QUEUE.put(order, lane=1)
    if order["kind"] == "rail":
        return QUEUE.put(order, lane=2)
    QUEUE.put(order, lane=3)
"""


def shipments(*kinds):
    return {"send.py": "def send(bus):\n" + "".join(f'    bus.emit({{"kind": "{k}"}})\n' for k in kinds)}


def test_the_code_after_the_tests_is_the_case_of_one_variant_only(findings):
    base, three = {"ship.py": SHIPPING}, shipments("van", "rail", "post")
    assert variants(findings, base | shipments("van", "rail"), three) == []
    assert variants(findings, base | three, shipments("van", "rail", "post", "drone"))


def test_with_no_intent_a_full_switch_or_a_lost_case_is_a_warning(warnings):
    plain, full = (SWITCH.replace("MORE", more) for more in ("", 'case "cleared": return {};'))
    assert warnings({"e.ts": EMITS, "r.ts": plain}, {"e.ts": EMITS + CLEARS})
    assert warnings({"e.ts": EMITS + CLEARS, "r.ts": full}, {"r.ts": plain})


@pytest.mark.parametrize(
    ("last", "is_found"),
    [("throw parcel.error", False), ("return post(parcel.label)", False), ("throw Error()", True)],
)
def test_a_default_may_deal_with_the_rest(findings, last, is_found):
    route = """export function route(parcel) {
      switch (parcel.kind) {
        case "van": return drive(parcel.label);
        case "rail": return load(parcel.label);
        %s
      }
      %s
    }""" % ((f"default: {last};", "") if "post" in last else ("", last))
    old = 'export const a = () => emit({ kind: "van" }), b = () => emit({ kind: "rail" });\n'
    new = old + 'export const c = (error) => emit({ kind: "lost", error });\n'
    assert bool(variants(findings, {"e.ts": old, "r.ts": route}, {"e.ts": new})) == is_found


@pytest.mark.parametrize(("between", "is_found"), [("", True), ("}\nexport class Bell {", False)])
def test_each_class_has_its_own_events(findings, between, is_found):
    door = 'export class Door {\n  a() { this.emit("opened"); }\n  b() { this.emit("closed"); }\n%s}\n'
    watch = 'export function see(e) { switch (e) { case "opened": return 1; case "closed": return 2; } }\n'
    head = {"door.ts": door % (between + '\n  c() { this.emit("sounded"); }\n')}
    assert bool(variants(findings, {"door.ts": door % "", "watch.ts": watch}, head)) == is_found


def test_an_old_migration_is_no_dispatcher(findings):
    choices = 'CHOICES = [("van", "Van"), ("rail", "Rail")]\n'
    old, new = shipments("van", "rail"), shipments("van", "rail", "post")
    assert variants(findings, {"app/migrations/0001_first.py": choices} | old, new) == []
    assert variants(findings, {"app/models.py": choices} | old, new)
