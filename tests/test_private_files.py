"""An untracked `.env` or key is named at most, and never shown."""

import json

from demur.core.settings_file import FORMATS
from support import demur

SECRET = "s3cr3t-4f9a71c2e8"
PEM = "-----BEGIN EC {0}-----\n{1}\n-----END EC {0}-----\n".format("PRIVATE KEY", SECRET)
PRIVATE = {
    ".env": f"TOKEN={SECRET}\n",
    "web/.env.local": f"TOKEN={SECRET}\n",
    "deploy/prod.env": f"TOKEN={SECRET}\n",
    "deploy/robot": PEM,
    "account.json": json.dumps({"private_key": PEM}),
    ".npmrc": f"//registry.example/:_authToken={SECRET}\n",
}


def test_no_report_or_receipt_holds_an_untracked_secret(repo, tmp_path):
    repo.commit({"app.py": "x = 1\n"})
    repo.write({**PRIVATE, "app.py": "x = 2\n", ".env.example": "TOKEN=\n"})
    receipt = tmp_path / "receipt.json"
    for name in FORMATS:
        outcome = demur("check", repo.path, "--static", "--format", name, "--receipt", receipt)
        assert outcome.status == 0 and SECRET not in outcome.out
    assert SECRET not in receipt.read_text()
    assert set(json.loads(receipt.read_text())["patch"]["files"]) == {"app.py", ".env.example"}
    assert {f["path"] for f in repo.check("--static").findings("stray-file")} == set(PRIVATE)
    assert demur("replay", receipt, repo.path).status == 0


def test_an_untracked_env_file_does_not_hide_the_last_commit(repo):
    repo.commit({"app.py": "x = 1\n"})
    repo.commit({"app.py": "x = (\n"})
    repo.write({".env": PRIVATE[".env"]})
    assert repo.check("--static").verdict == "reject"


def test_one_that_is_staged_is_part_of_the_change(repo):
    repo.commit({"app.py": "x = 1\n"})
    repo.write({".env.test": "MODE=test\n"})
    repo.git("add", ".env.test")
    assert [file["path"] for file in repo.check("--static").report["unanalysed"]] == [".env.test"]
