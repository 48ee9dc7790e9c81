"""What only looks lost, and what a change gives up on purpose. Each has a slip beside it."""

LOCKED = """
def attach(self, pool):
    with self.lock:
        for job in pool.jobs:
            if hasattr(job, "queue"):
                job.bind(self)
"""
START = """
async function ready(port) { await fetch(port); }
export async function start(port) {
  await ready(port);
  server.listen(port);
}
"""
SEND = "def send(box):\n    box.post(retries=3)\n"
SWITCH = "export function run(s, e) { switch (e.type) { CASES default: return s; } }"


def test_a_like_test_outside_the_lock_does_not_move_the_one_inside(warnings):
    more = '    for job in pool.jobs:\n        if hasattr(job, "title"):\n            job.show()\n'
    assert warnings(LOCKED, LOCKED + more) == []
    assert warnings(LOCKED, LOCKED.replace("with self.lock:", "if True:"))


def test_other_work_in_a_new_callback_is_no_lost_await(warnings):
    after = START.replace("ready(port) { await fetch(port); }", "halt() { await worker.stop(); }")
    handler = 'const quit = () => { halt().finally(leave); }; process.once("SIGINT", quit);'

    def is_told(step):
        return "Nothing waits" in str(warnings(START, after.replace("await ready(port);", step), "start.ts"))

    assert not is_told(handler)
    assert is_told("halt();")


def test_a_call_is_renamed_with_the_field_that_it_takes(findings):
    before = "export function on(data) {\n  open();\n  showPhase(data.phase);\n}\n"
    assert findings(before, before.replace("hase", "eriod"), "on.ts") == []


def test_a_lost_callback_is_named_and_not_the_call_that_stays(findings):
    stamp = "function stamp(request) { request.headers.id = 1; }\n"
    make = "export function make() { return connect({ hooks: [HOOK] }); }\n"
    found = findings(stamp + make.replace("HOOK", "stamp"), make.replace("HOOK", ""), "make.ts")
    assert "no longer gives `stamp` to `connect(" in str([finding.message for _, finding in found])


def test_a_spacer_is_no_element(findings):
    before = "def show(ui, a, b):\n    ui.put([a.title, '', dump(b.rows)])\n"
    after = before.replace("'', dump(b.rows)", "dump(b.rows) + END")
    assert findings(before, after) == []


def test_a_literal_that_is_edited_in_a_wide_refactor_is_a_note(warnings, findings):
    jobs = "".join(f"def job_{n}(io):\n    io.run_{n}(SLOT)\n" for n in range(4))
    before, after = jobs.replace("SLOT", "io.a") + SEND, jobs.replace("SLOT", "io.a, io.b")
    edited = after + SEND.replace("3", "4")
    assert warnings(before, edited, message="Refactor the jobs") == []
    assert findings(before, edited, intent=None, message="Refactor the jobs")
    assert warnings(before, after + SEND.replace("retries=3", ""), message="Refactor the jobs")


def test_an_option_goes_with_the_code_that_read_it(warnings):
    make = "export function make() { return { name: 'a', eager: true }; }\n"
    use = "export function use(p) { open(p); if (p.eager) return; close(p); }\n"
    before, less = {"make.ts": make, "use.ts": use}, {"make.ts": make.replace(", eager: true", "")}
    both = less | {"use.ts": use.replace("if (p.eager) return; ", "")}
    assert warnings(before, both, message="Refactor the plans") == []
    assert warnings(before, less, message="Refactor the plans")


def test_one_library_gives_way_to_another(warnings):
    before = "import { publish } from 'old';\nexport function go(a) {\n  a.open();\n  publish(a.id);\n}\n"
    after = "import { reset } from 'new';\nexport function go(a) {\n  a.open();\n  reset();\n}\n"
    assert warnings(before, after, "go.ts", message="Refactor the store") == []
    assert warnings(before, before.replace("publish(a.id);", ""), "go.ts", message="Refactor the store")


def test_a_small_bundle_has_no_account(findings):
    steps = [f"export function step{n}(a,b){{store.keep(a,b,{n})}}" for n in range(9)]
    for joint, is_read in (("", False), ("\n", True)):
        code = joint.join(steps)
        assert bool(findings(code, code.replace("keep(a,b,", "keep(b,a,"), "hook.js")) == is_read


def test_a_switch_is_no_copy_of_a_list(findings):
    names = ["plain", "tiny", "small", "medium", "large", "huge", "giant", "vast"]
    known = f"""
        export function known() {{
          const raw = process.env.SIZE?.toLowerCase();
          if (!raw) return null;
          const all = {names};
          if (all.includes(raw)) return raw;
          return null;
        }}
    """
    cases = "".join(f"case '{name}': return '{names[n // 2 + 1]}'; " for n, name in enumerate(names[1:]))
    rank = (
        f"export function rank(size) {{ switch (size.toLowerCase()) {{ {cases} default: return 'tiny'; }} }}"
    )
    assert findings({"known.ts": known}, {"known.ts": known + "main();", "rank.ts": rank}) == []


def test_a_constant_for_a_literal_is_no_new_variant(findings):
    def program(a, b, c, head=""):
        emits = "".join(f"bus.emit({{ type: {tag} }}); " for tag in (a, b, c))
        return {
            "send.ts": f"{head}export function send(bus) {{ {emits}}}",
            "run.ts": SWITCH.replace("CASES", f"case {a}: return 1; case {b}: return 2;"),
        }

    kinds = "export const Kind = { UP: 'up', DOWN: 'down', IDLE: 'at-rest' };\n"
    after = program("Kind.UP", "Kind.DOWN", "Kind.IDLE", kinds)
    assert findings(program("'up'", "'down'", "'at-rest'"), after, rules=["unhandled-variant"]) == []
    assert findings(program("'up'", "'down'", "'up'"), after, rules=["unhandled-variant"])


def test_labels_that_share_one_word_with_a_switch_are_not_its_tags(warnings):
    cases = "case 'launch': return 1; case 'halt': return 2; case 'list': return 3;"
    labels = "export function go() { record('launch'); record('crashed'); record('drained'); }"
    assert warnings({"run.ts": SWITCH.replace("CASES", cases)}, {"go.ts": labels}) == []
