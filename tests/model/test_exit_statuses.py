import random
import shutil
import subprocess

import pytest

from demur.model.shell.failures import why_hidden
from demur.syntax import shell


def reason(script, options=("errexit",), **more):
    command = next(c for c in shell.commands(shell.parse(script)) if "pytest" in c.value)
    return why_hidden(command, frozenset(options), **more)


HIDDEN = {
    'pytest || true\necho "it gave $?"': "`|| true`",
    "pytest || true\nexit $?": "`|| true`",
    "pytest || cat report.txt": "`|| cat`",
    "pytest || [ $? -eq 1 ]": "`|| [`",
    'set +e\npytest\ncode=$?\necho "$code"': "the command after it",
    "pytest && coverage xml\necho done": "the command after it",
    "(pytest || exit 1) || echo sorry": "`|| exit 1`",
    "if ! pytest; then echo red; fi": "`!`",
    "if pytest; then echo green; else echo red; fi": "`if`",
    "trap 'exit 0' EXIT\npytest": "`trap`",
    "trap 'exit 0' ERR\npytest": "`trap`",
    "pytest &\nwait": "background",
    "# no pipefail here\npytest 2>&1 | tee log": "the pipe into `tee`",
    "set -o pipefail\nset +o pipefail\npytest | cat": "the pipe",
    "pytest <<END || true\nexit 1\nEND": "`|| true`",
    "check() {\n  local out=$(pytest)\n}\ncheck": "discards",
    'quietly() { "$@" || true; }\nquietly pytest': "`|| true`",
    "check() { pytest; }\necho skipped": "never reaches",
    "if false; then pytest; fi": "never reaches",
    "exit 0\npytest": "after `exit 0`",
    'pytest || true\n[ -f report.xml ] || exit 1\nif [ -z "$TOKEN" ]; then exit 2; fi': "`|| true`",
    'pytest || echo "red=yes" >> "$GITHUB_OUTPUT"': "`|| echo`",
    "if ($env:CI) { dir }\npytest || true": "`|| true`",
}
NOTICED = [
    "pytest || code=$?\nupload\nexit ${code:-0}",
    'pytest || red=yes\nif [[ -n "$red" && $STRICT != no ]]; then exit 1; fi',
    "pytest || ((bad += 1))\n((bad == 0))",
    "set +e\npytest\nbad=$((bad + $?))\nexit $bad",
    'pytest || reds+=(unit)\n[ "${#reds[@]}" -eq 0 ]',
    "pytest || [ $? -eq 5 ]",
    "pytest || case $? in 5) echo none;; *) exit 1;; esac",
    "pytest || { cat log; exit 1; }",
    "pytest || pytest --last-failed",
    "pytest | tee log\nexit ${PIPESTATUS[0]}",
    'pytest &\npids+=($!)\nfor pid in "${pids[@]}"; do wait "$pid"; done',
    "pytest || touch red\ntest ! -f red",
    "set +e\npytest\necho $? > status\nexit $(cat status)",
    "set +e\npytest\n./finish.sh $?",
    "trap 'code=$?; rm -r out; exit $code' EXIT\npytest",
    "set +e\ntrap 'bad=1' ERR\npytest\necho done\nexit $bad",
    "until pytest; do sleep 1; done",
    'if [ -n "$DOCS_ONLY" ]; then exit 0; fi\npytest',
    "if [ \"$COMPUTED\" = a ]; then :; elif [ '$COMPUTED' = b ]; then pytest; fi",
    "build\nif [ $? -ne 0 ]; then pytest; fi",
    "if ! { build && pytest; }; then exit 1; fi",
    "command -v uv || pytest",
    'check() { pytest; }\ncase "$1" in test) check;; esac',
    'check() { pytest; }\n"$@"',
    "check() { pytest; }",
    'source lib.sh\npytest || die "red"',
    'retry() { for n in 1 2; do "$@" && return; done; return 1; }\nretry pytest',
    "cat <<END\nset +e\nexit 0\nEND\npytest\necho done",
    "echo 'a || true; exit 0'; pytest # || true",
    "loop() { loop; }\nloop\npytest",
]


@pytest.mark.parametrize("script", HIDDEN)
def test_a_hidden_failure_has_its_cause(script):
    assert HIDDEN[script] in reason(script)


@pytest.mark.parametrize("script", NOTICED)
def test_a_failure_that_can_end_the_script_is_not_hidden(script):
    assert reason(script) == ""


def test_a_later_step_may_act_on_what_the_job_is_told():
    assert reason('pytest || echo "red=yes" >> "$GITHUB_OUTPUT"', may_hand_on=True) == ""
    assert reason('pytest || true\necho "ran=yes" >> "$GITHUB_OUTPUT"', may_hand_on=True)


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("a 'b && c' > d && (e && f) && g | h", ["a 'b && c' > d", "(e && f)", "g | h"]),
        ("a && b || c && d", ["a && b || c", "d"]),
        ("a && b; c", ["a && b; c"]),
    ],
)
def test_a_line_is_split_only_where_each_part_must_succeed(line, parts):
    assert shell.split_at_and(line) == parts


AROUND = [
    "@ || #", "@ && #", "# && @", "# || @", "@ | cat", "@ 2>&1 | cat > /dev/null", "! @", "( @ )", "{ @; }",
    "@; #", "#; @", "@\n#", "@\n#\n#", "if @; then #; fi", "if ! @; then #; else #; fi", "if #; then @; fi",
    "if false; then #; elif @; then #; else #; fi", "out=$( @ )", "export out=$( @ )", "echo \"$( @ )\"",
    "f%() { @; }; f%", "f%() { @; #; }; f% || #", "f%() { @; return $?; }; f%; #", "f%() { local rc=0; @ || rc=1; }; f%",
    "@ & wait", "@ & wait $!", "for n in 1 2; do @; done", "for n in 1 2; do @ && break; done", "while @; do break; done",
    "@ || rc=$?; #", "@; rc=$?; #", "@ <<END || #\nexit 1\nEND\n#", "@ <<END | cat\ntext\nEND\n#",
    "@; case $? in 0) # ;; *) # ;; esac", "@ | cat; rc=${PIPESTATUS[0]}; #",
]  # fmt: skip
OTHERS = [
    "true", "true", "echo $?", "false", "exit 0", "exit 1", "exit $?", "exit", "exit $rc", "rc=1", "rc=$?",
    "set +e", "set -e", "set -o pipefail", "[ $rc -eq 0 ]", '[[ "$rc" != 0 ]]', "(( rc == 0 ))", "rc=$((rc + 1))",
    "trap 'exit 0' EXIT", "trap 'exit $rc' EXIT", "trap 'rc=1' ERR", "trap 'echo bye' EXIT",
]  # fmt: skip


def made_up_script(rng):
    script = "pytest"
    for depth in range(rng.randint(1, 3)):
        first, *rest = rng.choice(AROUND).replace("%", str(depth)).split("#")
        around = first + "".join(rng.choice(OTHERS) + part for part in rest)
        script = around.replace("@", f"{{ {script}\n}}" if depth else script)
    return "\n".join(
        ["rc=0", rng.choice(["set -e", "set -eo pipefail", ":"]), script, rng.choice([*OTHERS, ""])]
    )


def status_in_bash(script, status):
    program = f"pytest() {{ return {status}; }}\n{script}"
    return subprocess.run(["bash", "-c", program], stdin=subprocess.DEVNULL, capture_output=True).returncode


@pytest.mark.skipif(not shutil.which("bash"), reason="it compares with bash")
def test_bash_agrees_on_made_up_scripts():
    rng, seen = random.Random(14), set()
    for _ in range(300):
        script = made_up_script(rng)
        if status_in_bash(script, 0) == 0:
            is_hidden = status_in_bash(script, 1) == 0
            assert bool(reason(script, ())) == is_hidden, script
            seen.add(is_hidden)
    assert seen == {True, False}
