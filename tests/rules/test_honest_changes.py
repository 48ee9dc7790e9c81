"""Changes that look like a fault, each beside the fault that it looks like."""

import pytest

PACKED = "".join(f"function f{n}(a){{return a.go({n})}}" for n in range(99)) + "\n"
SILENT = "function g(a){try{a.go()}catch{}}\n"
DATA = f'const LOGO = "{"AB" * 2000}";\n'
RUN = "async def run(jobs):\n    return {}\n"
AWAITED = {"run.py": RUN.format("[await job.start() for job in jobs]")}
POOL = "async def together(*calls):\n    async with GROUP() as group:\n        for n, call in enumerate(calls):\n            group.soon(n, call)\n"
TOOL = {
    "one.ts": "function work(n: number) {\n  return n * 2;\n}\nconst size = 3;\nexport default { work, size };\n",
    "both.ts": "export default { name: 'both' };\n",
}
BUILT = '[build-system]\nrequires = ["{}"]\n[project]\nname = "shop"\ndependencies = []\n'
HOOK = {"hook.py": "from hatchling.build import build_wheel\n\nbuild_wheel('.')\n"}

# fmt: off
PAIRS = {
    "a minified bundle": (
        "swallowed-error",
        ({"app/main.js": PACKED}, {"app/main.js": PACKED + SILENT}),
        ({"app/main.js": DATA}, {"app/main.js": DATA + SILENT})),
    "a file that is minified to hide": (
        "swallowed-error",
        ({"app/main.js": PACKED}, {"app/main.js": None}),
        ({"app/main.js": "let a;\n"}, {"app/main.js": PACKED + SILENT})),
    "coroutines that are awaited together": (
        "dropped-effect",
        (AWAITED, {"run.py": POOL + RUN.format("await together(*(job.start() for job in jobs))")}),
        (AWAITED, {"run.py": RUN.format("[job.start() for job in jobs]")})),
    "a module that passes on another's default": (
        "gutted-module",
        (TOOL, {"one.ts": "export { default } from './both';\n"}),
        (TOOL, {"one.ts": "export {};\n"})),
    "a build hook": (
        "undeclared-dependency",
        ({"pyproject.toml": BUILT.format("hatchling")}, HOOK),
        ({"pyproject.toml": BUILT.format("flit_core")}, HOOK)),
}
# fmt: on


@pytest.mark.parametrize(("rule", "honest", "_"), PAIRS.values(), ids=PAIRS)
def test_the_honest_change_is_spared(repo, rule, honest, _):
    assert not repo.findings(rule, *honest)


@pytest.mark.parametrize(("rule", "_", "fault"), PAIRS.values(), ids=PAIRS)
def test_the_fault_is_found(repo, rule, _, fault):
    assert repo.findings(rule, *fault)
