"""How often does `demur check`, with the tests on, reject a merged commit or fail to decide?

It takes the newest commits that change code in five projects of `commits/projects.jsonl`, checked out under
$PROJECTS as for `projects.py`. Each one's message is its summary. Whether a rejection is wrong takes reading.
A commit of a JavaScript project gets the packages of its own lock file, in a clone under `.bench/`.
"""

import argparse
import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import peers
from projects import git, reasons

PROJECTS = ("theskumar/python-dotenv", "python-poetry/cleo", "jd/tenacity", "unjs/ufo", "omgovich/colord")
LOCKS = ("pnpm-lock.yaml", "package-lock.json")


def with_own_packages(checkout, commit):
    """A checkout that has what the commit's author had. A later linter may not even read its settings."""
    lock = next((name for name in LOCKS if git(checkout, "ls-tree", commit, name).stdout), None)
    if not lock:
        return checkout
    clone = peers.FOLDER / "merged" / checkout.name
    if not clone.exists():
        subprocess.run(["git", "clone", "--quiet", checkout, clone], check=True, capture_output=True)
    git(clone, "checkout", "--quiet", "--force", commit).check_returncode()
    installed, wanted = clone / ".git/installed", git(clone, "rev-parse", f"{commit}:{lock}").stdout
    if not installed.exists() or installed.read_text() != wanted:
        installed.unlink(missing_ok=True)
        shutil.rmtree(clone / "node_modules", ignore_errors=True)
        command = ["npm", "ci", "--no-audit"]
        if lock == "pnpm-lock.yaml":
            pnpm = json.loads((clone / "package.json").read_text())["packageManager"].partition("+")[0]
            command = ["npx", "--yes", pnpm, "install", "--frozen-lockfile"]
        done = subprocess.run([*command, "--ignore-scripts"], cwd=clone, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"The packages of {commit} were not installed:\n{done.stdout}{done.stderr}")
        installed.write_text(wanted)
    return clone


def check(checkout, commit, more):
    command = [*peers.DEMUR, "check", "--base", f"{commit}^", "--head", commit, "--summary", "-", *more]
    summary = git(checkout, "log", "-1", "--format=%B", commit).stdout
    env = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    done = subprocess.run(
        [*command, "--format", "json"], cwd=checkout, input=summary, env=env, capture_output=True, text=True
    )
    return json.loads(done.stdout) if done.stdout else {"verdict": done.stderr, "findings": [], "checks": []}


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `demur check`.")
    parser.add_argument("--only", default="", metavar="TEXT", help="projects with this in their name")
    parser.add_argument("--commits", type=int, default=20, help="how many of each project")
    parser.add_argument("--pick", action="append", metavar="SHA", help="only this one of them (repeatable)")
    options, more = parser.parse_known_args()
    verdicts, warned = Counter(), 0
    for project in (name for name in PROJECTS if options.only in name):
        checkout = Path(os.environ.get("PROJECTS", ".bench/projects"), project.replace("/", "+"))
        listing = git(
            checkout, "rev-list", "--first-parent", f"-{options.commits}", "HEAD", "--", "*.py", "*.ts"
        )
        for commit in listing.stdout.split()[::-1]:
            if options.pick and not commit.startswith(tuple(options.pick)):
                continue
            report = check(with_own_packages(checkout, commit), commit, more)
            warnings = sorted({f["rule"] for f in report["findings"] if f["severity"] == "warning"})
            verdicts[report["verdict"]] += 1
            warned += bool(warnings)
            print(project, commit[:10], report["verdict"], *warnings, flush=True)
            for reason in reasons(report):
                print("   ", reason, flush=True)
    print(
        f"{verdicts['reject']} of {verdicts.total()} merged commits rejected, "
        f"{verdicts['inconclusive']} inconclusive, {warned} with a warning"
    )


if __name__ == "__main__":
    main()
