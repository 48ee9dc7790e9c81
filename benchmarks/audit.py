"""Does the audit pass each clean package, and fail each defective one for the right reason?"""

import sys
import tempfile
from pathlib import Path

from audit_pairs import PAIRS

from demur.proof.api import Session
from demur.proof.audit.run import audit


def faults(pair, folder, session):
    for name, package in (("clean", pair.clean), ("defective", pair.defective)):
        found = audit(package.write(folder / name), session=session)
        said = [(check.name, finding) for check in found.checks for finding in check.findings]
        failed = {(check, finding.stage) for check, finding in said if finding.level == "fail"}
        if found.checks[0].findings:
            yield f"the {name} package does not prove: {found.checks[0].findings[0].evidence}"
        elif said if name == "clean" else (pair.check, pair.stage) not in failed:
            yield f"the {name} package got {found.verdict}: {[(c, f.message, f.evidence) for c, f in said]}"


def main():
    right = 0
    with tempfile.TemporaryDirectory() as scratch, Session() as session:
        for name, pair in PAIRS.items():
            wrong = list(faults(pair, Path(scratch, name), session))
            right += not wrong
            print(f"{name}: {'; '.join(wrong) or f'fails {pair.check}, back to the {pair.stage}'}")
    print(f"{right} of {len(PAIRS)} pairs")
    return right < len(PAIRS)


if __name__ == "__main__":
    sys.exit(main())
