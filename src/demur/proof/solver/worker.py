"""The process in which a solver runs, so that its crash, hang or hunger ends only this process.

It reads one JSON request a line, and answers each with one line of JSON: what the solver printed,
and the CPU seconds that it took.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import signal
import sys
import threading
import time
from typing import Any

_MEMORY_BYTES = 3 * 2**30


class _Z3:
    def __init__(self) -> None:
        self.z3: Any = importlib.import_module("z3")

    def start(self, effort: int, options: dict[str, str]) -> None:
        self.z3.reset_params()
        # After a mere reset, whether a hard question gets an answer depends on those before it.
        self.context = self.z3.Context()
        settings = {"rlimit": str(effort), **options}
        self.run("".join(f"(set-option :{name} {value})" for name, value in settings.items()))

    def run(self, script: str) -> str:
        try:
            return str(self.z3.Z3_eval_smtlib2_string(self.context.ref(), script))
        except self.z3.Z3Exception as error:
            return error.value.decode() if isinstance(error.value, bytes) else f'(error "{error.value}")'


class _Cvc5:
    def __init__(self) -> None:
        self.cvc5: Any = importlib.import_module("cvc5")

    def start(self, effort: int, options: dict[str, str]) -> None:
        terms = self.cvc5.TermManager()
        self.solver, self.symbols = self.cvc5.Solver(terms), self.cvc5.SymbolManager(terms)
        for name, value in {"rlimit-per": str(effort), "produce-models": "true", **options}.items():
            self.solver.setOption(name, value)

    def run(self, script: str) -> str:
        parser = self.cvc5.InputParser(self.solver, self.symbols)
        parser.setStringInput(self.cvc5.InputLanguage.SMT_LIB_2_6, script, "query")
        printed = []
        try:
            while not (command := parser.nextCommand()).isNull():
                printed.append(command.invoke(self.solver, self.symbols))
        except RuntimeError as error:
            printed.append(f'(error "{error}")')
        return "".join(printed)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def main(name: str) -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a solver prints by itself is no answer
    backend = _Z3() if name == "z3" else _Cvc5()
    for line in sys.stdin:
        request, started = json.loads(line), time.process_time()
        # The signal ends this process, even in the middle of the solver's own code.
        signal.setitimer(signal.ITIMER_PROF, request["seconds"])
        if "effort" in request:
            backend.start(request["effort"], request["options"])
        printed = backend.run(request["script"])
        print(json.dumps([printed, time.process_time() - started]), file=answers, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
