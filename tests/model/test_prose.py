"""Rewording a message needs no test. Editing a query, a command or a pattern does."""

import textwrap

import pytest
from mutation.studies import changed

HEADER = "import logging, re, subprocess, sys\nlog = logging.getLogger()\n"


def is_a_change(code, path):
    if path.endswith(".py"):
        program = f"{HEADER}def run(db, name):\n{textwrap.indent(code, '    ')}\n"
    else:
        program = f"export function run(db, name) {{\n{code}\n}}\n"
    old, new = (program.replace("TEXT", text) for text in ("late books", "lost books"))
    return bool(changed(new, old, path))


@pytest.mark.parametrize(
    "path, code",
    [
        ("a.py", "db.execute('select id from TEXT')"),
        ("a.py", "db.execute(f'drop table {name} -- TEXT')"),
        ("a.py", "query = 'pragma TEXT'\nlog.info(query)\ndb.execute(query)"),
        ("a.py", "message = 'RETR TEXT'\ndb.send(message)"),
        ("a.py", "subprocess.run('grep -c TEXT', shell=True)"),
        ("a.py", "return re.match('TEXT (.*)', name)"),
        ("a.py", "return name.strftime('%d TEXT')"),
        ("a.py", "return db['TEXT']"),
        ("a.py", "return name == 'TEXT'"),
        ("a.py", "return 'TEXT of {}'.format(name)"),
        ("a.py", "def go(sql):\n    db.execute(sql)\ngo('vacuum TEXT')"),
        ("a.ts", "return db.query(`select * from TEXT where a = ${name}`);"),
        ("a.ts", 'const command = "ls TEXT";\ndb.exec(command);'),
        ("a.ts", 'return new RegExp("^TEXT$").test(name);'),
    ],
)
def test_a_string_that_the_program_acts_on_is_code(path, code):
    assert is_a_change(code, path)


@pytest.mark.parametrize(
    "path, code",
    [
        ("a.py", "raise LookupError('no TEXT')"),
        ("a.py", "raise db.Refused(404, f'{name} has TEXT')"),
        ("a.py", "sys.exit('too many TEXT')"),
        ("a.py", "db.add_argument('--all', help='with TEXT')"),
        ("a.py", "return _('TEXT')"),
        ("a.py", "return {'message': 'no TEXT'}"),
        ("a.py", "text = 'no TEXT for {}'.format(name)\nraise KeyError(text)"),
        ("a.py", "def fail(why):\n    db.close()\n    raise OSError(why)\nfail('no TEXT')"),
        ("a.ts", 'throw new RangeError("no TEXT");'),
        ("a.ts", 'return Promise.reject(new Error("no TEXT"));'),
        ("a.tsx", 'return <p title="TEXT">{name ? "some TEXT" : "no TEXT"}</p>;'),
    ],
)
def test_a_message_is_prose(path, code):
    assert not is_a_change(code, path)
