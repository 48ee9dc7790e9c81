import json
import shutil
import subprocess
import sys
import sysconfig

import pytest
from sandbox.projects import BROKEN, HONEST, SOURCE, both_ways

TEST = """
    import unittest

    import calc
    import extra


    class Double(unittest.TestCase):
        def test_large(self):
            self.assertEqual(calc.double(3), 6)
    """


def install(repo, source):
    """An environment in the main checkout, with a dependency and an editable install."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.path / ".venv"], check=True)
    packages = sysconfig.get_path("purelib", "venv", {"base": repo.path / ".venv"})
    repo.write({f"{packages}/project.pth": f"{source.path.resolve()}/code\n", f"{packages}/extra.py": ""})


def project(repo, isolation, more=""):
    settings = f'isolation = "{isolation}"\nbudget = 0\n{more}'
    files = {"code/calc.py": SOURCE, "tests/test_calc.py": TEST, ".gitignore": ".venv\n.trees\n"}
    repo.commit({**files, "demur.toml": settings})


@both_ways
@pytest.mark.parametrize("place", [".trees/inner", "../beside"])
def test_the_main_checkouts_environment_runs_the_work_trees_code(repo, isolation, place):
    project(repo, isolation)
    install(repo, repo)
    tree = repo.linked(place)
    tree.write({"code/calc.py": BROKEN["calc.py"]})
    assert "0 != 6" in json.dumps(tree.check().findings("failing-tests"))


def test_a_recorded_interpreter_that_was_installed_from_a_third_work_tree(repo):
    project(repo, "auto", 'python = ".venv/bin/python"\n')
    other, tree = repo.linked("../other"), repo.linked("../own")
    install(repo, other)
    other.write({"code/calc.py": BROKEN["calc.py"]})
    tree.write({"code/calc.py": HONEST["calc.py"]})
    assert tree.check().check("failing-tests")["status"] == "passed"


@both_ways
@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_the_main_checkouts_node_modules_are_lent(repo, isolation):
    source = 'const factor = require("factor");\nexports.double = (n) => n {} factor;\n'
    repo.commit(
        {
            "package.json": json.dumps({"scripts": {"test": "node --test"}}),
            "calc.js": source.format("*"),
            "calc.test.js": """
                const { equal } = require("node:assert");
                require("node:test")("large", () => equal(require("./calc").double(3), 6));
                """,
            ".gitignore": "node_modules\n",
            "demur.toml": f'isolation = "{isolation}"\nbudget = 0\n',
        }
    )
    repo.write({"node_modules/factor/index.js": "module.exports = 2;\n"})
    tree = repo.linked("../beside")
    tree.write({"calc.js": source.format("+")})
    assert "5 == 6" in json.dumps(tree.check().findings("failing-tests"))
