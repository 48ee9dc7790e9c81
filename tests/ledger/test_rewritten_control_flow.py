"""Loops, guards and clean-ups in another form. Each row: the old code, a refactor with a slot, what belongs there, a slip."""

import ast
import random
from textwrap import dedent

import pytest

PYTHON = {
    "skips become one filter": ("""
        def names(users):
            found = []
            for user in users:
                if not user.active:
                    continue
                if user.email is None:
                    continue
                found.append(user.name.strip())
            return found
        """, """
        def names(users):
            return [u.name.strip() for u in users if SLOT]
        """, "u.active and u.email is not None", "u.active"),
    "skips become a filter by De Morgan": ("""
        def names(users):
            found = []
            for user in users:
                if user.banned or user.age < 18:
                    continue
                found.append(user.name)
            return found
        """, """
        def names(users):
            return [u.name for u in users if not u.banned SLOT u.age >= 18]
        """, "and", "or"),
    "a skip becomes a filter of the other polarity": ("""
        def remind(users, mail):
            for user in users:
                if user.muted:
                    continue
                mail.send(user)
        """, """
        def remind(users, mail):
            for user in [u for u in users if SLOT u.muted]:
                mail.send(user)
        """, "not", ""),
    "one loop with a skip becomes two comprehensions": ("""
        def split(rows):
            small, large = [], []
            for row in rows:
                if row is None:
                    continue
                if row.size < 10:
                    small.append(row)
                    continue
                large.append(row)
            return small, large
        """, """
        def split(rows):
            rows = [row for row in rows SLOT]
            return [r for r in rows if r.size < 10], [r for r in rows if r.size >= 10]
        """, "if row is not None", ""),
    "a skip of what a lookup did not find": ("""
        def prices(skus, shop):
            found = {}
            for sku in skus:
                item = shop.lookup(sku)
                if item is None:
                    continue
                if not item.listed:
                    continue
                found[sku] = item.price
            return found
        """, """
        def prices(skus, shop):
            items = {sku: shop.lookup(sku) for sku in skus}
            return {sku: item.price for sku, item in items.items() if item is not None SLOT}
        """, "and item.listed", ""),
    "a skip before a sort": ("""
        def notify(users, mail):
            due = []
            for user in users:
                if user.muted:
                    continue
                due.append(user)
            due.sort(key=rank)
            for user in due:
                mail.send(user)
        """, """
        def notify(users, mail):
            for user in sorted((u for u in users SLOT), key=rank):
                mail.send(user)
        """, "if not u.muted", ""),
    "a skip in a count": ("""
        def check(rows):
            bad = 0
            for row in rows:
                if row.ok:
                    continue
                bad += 1
            if bad > 3:
                raise ValueError(bad)
        """, """
        def check(rows):
            if sum(1 for row in rows SLOT) > 3:
                raise ValueError("many")
        """, "if not row.ok", ""),
    "a skip while text is joined": ("""
        def query(options):
            text = ""
            for key in options:
                if options[key] is None or key in ("page", "size"):
                    continue
                text += f"&{key}={options[key]}"
            return text
        """, """
        def query(options):
            return "".join(f"&{k}={v}" for k, v in options.items() if v is not None and k not in (SLOT))
        """, "'page', 'size'", "'page',"),
    "a skip after a local value": ("""
        def settings(lines):
            found = []
            for line in lines:
                line = line.strip()
                if not line or line.startswith("#"):
                    continue
                found.append(parse(line))
            return found
        """, """
        def settings(lines):
            stripped = (line.strip() for line in lines)
            return [parse(line) for line in stripped if SLOT]
        """, "line and not line.startswith('#')", "line"),
    "a skip of a value that is stripped twice": ("""
        def settings(lines):
            found = []
            for raw in lines:
                text = raw.strip()
                if text == "":
                    continue
                if text[0] == "#":
                    continue
                found.append(text)
            return found
        """, """
        def settings(lines):
            return [text for raw in lines if (text := raw.strip()) SLOT]
        """, "and not text.startswith('#')", ""),
    "a skip becomes a filter of a dict": ("""
        def public(options):
            kept = {}
            for key, value in options.items():
                if key.startswith("_"):
                    continue
                if value is None:
                    continue
                kept[key] = value
            return kept
        """, """
        def public(options):
            return {k: v for k, v in options.items() if not k.startswith("_") SLOT}
        """, "if v is not None", ""),
    "a filter in the guard of a case": ("""
        def mark(nodes, out):
            for node in nodes:
                if isinstance(node, Leaf) and node.key in [n.key for n in node.peers if n.live]:
                    out.mark(node)
        """, """
        def mark(nodes, out):
            for node in nodes:
                match node:
                    case Leaf() if node.key in [n.key for n in node.peers if SLOT n.live]:
                        out.mark(node)
        """, "", "not"),
    "a skip in a sum": ("""
        def total(lines):
            amount = 0
            for line in lines:
                if line.cancelled or line.count <= 0:
                    continue
                amount += line.price * line.count
            return amount
        """, """
        def total(lines):
            return sum(line.price * line.count for line in lines if not line.cancelled SLOT)
        """, "and line.count > 0", ""),
    "a skip before an effect": ("""
        def remind(users, mail):
            sent = 0
            for user in users:
                if user.muted:
                    continue
                if user.balance >= 0:
                    continue
                mail.send(user)
                sent += 1
            return sent
        """, """
        def remind(users, mail):
            owing = [user for user in users if not user.muted SLOT]
            for user in owing:
                mail.send(user)
            return len(owing)
        """, "and user.balance < 0", ""),
    "a skip in nested loops": ("""
        def parts(orders, known):
            seen = set()
            for order in orders:
                if order.state != "open":
                    continue
                for item in order.items:
                    if item.sku not in known:
                        continue
                    seen.add(item.sku)
            return sorted(seen)
        """, """
        def parts(orders, known):
            return sorted({i.sku for o in orders if o.state == "open" for i in o.items SLOT})
        """, "if i.sku in known", ""),
    "a skip in a generator": ("""
        def live(rows):
            for row in rows:
                if row["deleted"]:
                    continue
                yield row["id"]
        """, """
        def live(rows):
            return (row["id"] for row in rows SLOT)
        """, "if not row['deleted']", ""),
    "a skip in a search": ("""
        def first(rows, wanted):
            for row in rows:
                if row.hidden:
                    continue
                if row.name == wanted:
                    return row
            return None
        """, """
        def first(rows, wanted):
            return next((row for row in rows if SLOT row.name == wanted), None)
        """, "not row.hidden and", ""),
    "a skip while a field is filled": ("""
        class Index:
            def load(self, rows):
                self.rows = []
                for row in rows:
                    if not row.valid:
                        continue
                    self.rows.append(row)
        """, """
        class Index:
            def load(self, rows):
                self.rows = [row for row in rows SLOT]
        """, "if row.valid", ""),
    "a skip while a field's dict is filled": ("""
        class Index:
            def load(self, rows):
                self.by_id = {}
                for row in rows:
                    if not row.valid:
                        continue
                    self.by_id[row.id] = row
        """, """
        class Index:
            def load(self, rows):
                self.by_id = {row.id: row for row in rows SLOT}
        """, "if row.valid", ""),
    "a skip while an argument is extended": ("""
        def collect(rows, into):
            for row in rows:
                if row.size > 10:
                    continue
                into.append(row.name)
        """, """
        def collect(rows, into):
            into.extend([row.name for row in rows SLOT])
        """, "if row.size <= 10", ""),
    "a skip that logged": ("""
        import logging
        log = logging.getLogger(__name__)
        def sizes(files, store):
            found = []
            for file in files:
                if file.size < 1:
                    log.debug("skipping %s", file)
                    continue
                found.append(store.put(file))
            if not found:
                raise ValueError("nothing")
            return found
        """, """
        def sizes(files, store):
            found = [store.put(file) for file in files SLOT]
            if not found:
                raise ValueError("nothing")
            return found
        """, "if file.size >= 1", ""),
    "a skip in a loop over indexes": ("""
        def odd(rows):
            found = []
            for i in range(len(rows)):
                if rows[i] is None:
                    continue
                if i % 2 == 0:
                    continue
                found.append((i, rows[i]))
            return found
        """, """
        def odd(rows):
            return [(i, row) for i, row in enumerate(rows) if SLOT i % 2]
        """, "row is not None and", ""),
    "a skip before an await": ("""
        async def pages(urls, http):
            found = []
            for url in urls:
                if not url.startswith("https"):
                    continue
                page = await http.fetch(url)
                found.append(page)
            return found
        """, """
        async def pages(urls, http):
            return [SLOT http.fetch(url) for url in urls if url.startswith("https")]
        """, "await ", ""),
    "guards merge while a chain becomes a table of rates": ("""
        def fee(zone, weight):
            if weight <= 0:
                raise ValueError("weight")
            if weight > 30:
                raise ValueError("weight")
            if zone == "home":
                rate = 2
            elif zone == "near":
                rate = 5
            elif zone == "far":
                rate = 9
            else:
                raise ValueError("zone")
            return rate * weight
        """, """
        RATES = {"home": 2, "near": 5, "far": 9}
        def fee(zone, weight):
            if SLOT or zone not in RATES:
                raise ValueError("bad parcel")
            return RATES[zone] * weight
        """, "not 0 < weight <= 30", "weight <= 0"),
    "guards merge while a chain becomes a lookup that may fail": ("""
        def fee(zone, weight):
            if weight is None:
                raise ValueError("weight")
            if weight < 0:
                raise ValueError("weight")
            if zone == "home":
                return 2 * weight
            if zone == "near" or zone == "border":
                return 5 * weight
            raise ValueError(zone)
        """, """
        RATES = {"home": 2, "near": 5, "border": 5}
        def fee(zone, weight):
            if weight is None SLOT:
                raise ValueError("weight")
            try:
                return RATES[zone] * weight
            except KeyError:
                raise ValueError(zone) from None
        """, "or weight < 0", ""),
    "the guards of each branch become one": ("""
        def apply(kind, account, amount):
            if kind == "deposit":
                if amount <= 0:
                    raise ValueError("amount")
                account.credit(amount)
            elif kind == "withdraw":
                if amount <= 0:
                    raise ValueError("amount")
                account.debit(amount)
            else:
                raise ValueError(kind)
        """, """
        ACTIONS = {"deposit": lambda a, n: a.credit(n), "withdraw": lambda a, n: a.debit(n)}
        def apply(kind, account, amount):
            action = ACTIONS.get(kind)
            if action is None SLOT:
                raise ValueError(kind)
            action(account, amount)
        """, "or amount <= 0", ""),
    "the limits of each branch go into the table": ("""
        def order(plan, seats, shop):
            if plan == "free":
                if seats > 3:
                    raise ValueError("seats")
                shop.charge(0)
            elif plan == "team":
                if seats > 50:
                    raise ValueError("seats")
                shop.charge(8)
            else:
                raise KeyError(plan)
        """, """
        PLANS = {"free": (3, 0), "team": (SLOT, 8)}
        def order(plan, seats, shop):
            if plan not in PLANS:
                raise KeyError(plan)
            most, price = PLANS[plan]
            if seats > most:
                raise ValueError("seats")
            shop.charge(price)
        """, "50", "500"),
    "the limits go into a table of records": ("""
        def order(plan, seats, shop):
            if plan == "free" and seats > 3:
                raise ValueError("seats")
            if plan == "team" and seats > 50:
                raise ValueError("seats")
            shop.book(plan, seats)
        """, """
        MOST = {"free": 3, "team": SLOT}
        def order(plan, seats, shop):
            if plan in MOST and seats > MOST[plan]:
                raise ValueError("seats")
            shop.book(plan, seats)
        """, "50", "51"),
    "guards merge while thresholds become rows": ("""
        def grade(score):
            if score < 0:
                raise ValueError(score)
            if score > 100:
                raise ValueError(score)
            if score >= 90:
                return "A"
            elif score >= 75:
                return "B"
            return "C"
        """, """
        GRADES = ((90, "A"), (SLOT, "B"))
        def grade(score):
            if not 0 <= score <= 100:
                raise ValueError(score)
            return next((letter for least, letter in GRADES if score >= least), "C")
        """, "75", "76"),
    "guards merge while a chain becomes a table of operators": ("""
        def compute(sign, a, b):
            if not isinstance(a, int):
                raise TypeError
            if not isinstance(b, int):
                raise TypeError
            if sign == "+":
                return a + b
            elif sign == "/":
                if b == 0:
                    raise ValueError("zero")
                return a / b
            raise ValueError(sign)
        """, """
        import operator
        SIGNS = {"+": operator.add, "/": operator.truediv}
        def compute(sign, a, b):
            if not all(isinstance(n, int) for n in (a, b)):
                raise TypeError
            if sign not in SIGNS SLOT:
                raise ValueError(sign)
            return SIGNS[sign](a, b)
        """, "or (sign == '/' and b == 0)", ""),
    "empty and missing merge before a table with a default": ("""
        def label(code, out):
            if code is None:
                return
            if code == "":
                return
            if code == "n":
                out.write("new")
            elif code in ("o", "p"):
                out.write("open")
            else:
                out.write("other")
        """, """
        LABELS = {"n": "new", "o": "open", "p": "open"}
        def label(code, out):
            SLOT
            out.write(LABELS.get(code, "other"))
        """, "if not code: return", "pass"),
    "required keys become a list": ("""
        def submit(form, queue):
            if "name" not in form:
                raise ValueError("name")
            if "mail" not in form:
                raise ValueError("mail")
            if form["kind"] == "a":
                queue.put("first")
            elif form["kind"] == "b":
                queue.put("second")
        """, """
        NEEDED = (SLOT)
        QUEUES = {"a": "first", "b": "second"}
        def submit(form, queue):
            missing = [key for key in NEEDED if key not in form]
            if missing:
                raise ValueError(missing[0])
            if name := QUEUES.get(form["kind"]):
                queue.put(name)
        """, "'name', 'mail'", "'name',"),
    "guards merge while a chain becomes a table of methods": ("""
        class Door:
            def handle(self, event, user):
                if user is None:
                    raise PermissionError
                if not user.active:
                    raise PermissionError
                if event == "open":
                    self.motor.up()
                elif event == "close":
                    self.motor.down()
                    self.bell.ring()
                else:
                    raise ValueError(event)
            def state(self):
                return self.motor.state
        """, """
        class Door:
            def handle(self, event, user):
                if not (user SLOT):
                    raise PermissionError
                steps = {"open": self.motor.up, "close": self._close}
                if event not in steps:
                    raise ValueError(event)
                steps[event]()
            def _close(self):
                self.motor.down()
                self.bell.ring()
            def state(self):
                return self.motor.state
        """, "and user.active", ""),
    "guards merge while a chain over two values becomes a table": ("""
        def rate(zone, fast, weight):
            if weight <= 0:
                raise ValueError
            if zone != "home" and zone != "far":
                raise ValueError
            if zone == "home" and fast:
                return 4
            elif zone == "home":
                return 2
            elif fast:
                return 9
            return 6
        """, """
        RATES = {("home", True): 4, ("home", False): 2, ("far", True): 9, ("far", False): 6}
        def rate(zone, fast, weight):
            if SLOT (zone, bool(fast)) not in RATES:
                raise ValueError
            return RATES[zone, bool(fast)]
        """, "weight <= 0 or", ""),
    "guards merge while a chain over types becomes a table": ("""
        def dump(value, out):
            if out is None:
                raise ValueError
            if out.closed:
                raise ValueError
            if isinstance(value, int):
                out.number(value)
            elif isinstance(value, str):
                out.text(value)
            else:
                raise TypeError
        """, """
        WRITERS = {int: "number", str: "text"}
        def dump(value, out):
            if out is None SLOT:
                raise ValueError
            for kind, method in WRITERS.items():
                if isinstance(value, kind):
                    getattr(out, method)(value)
                    return
            raise TypeError
        """, "or out.closed", ""),
    "a guard of one branch merges with the table's": ("""
        from enum import Enum
        class Unit(Enum):
            G = 1
            KG = 2
            LB = 3
        def grams(amount, unit):
            if amount is None:
                return 0
            if amount < 0:
                return 0
            if unit is Unit.G:
                return amount
            if unit is Unit.KG:
                return amount * 1000
            if unit is Unit.LB:
                return amount * 453
            return 0
        """, """
        from enum import Enum
        class Unit(Enum):
            G = 1
            KG = 2
            LB = 3
        FACTORS = {Unit.G: 1, Unit.KG: 1000, Unit.LB: 453}
        def grams(amount, unit):
            factor = FACTORS.get(unit)
            if not factor or amount is None SLOT:
                return 0
            return amount * factor
        """, "or amount < 0", ""),
    "guards and a chain become a table of rules": ("""
        def check(user):
            if not user.name:
                raise ValueError("name")
            elif len(user.name) > 20:
                raise ValueError("name")
            elif user.age < 18:
                raise ValueError("age")
            user.save()
        """, """
        RULES = [(lambda u: not u.name SLOT, "name"), (lambda u: u.age < 18, "age")]
        def check(user):
            for fails, field in RULES:
                if fails(user):
                    raise ValueError(field)
            user.save()
        """, "or len(u.name) > 20", ""),
    "a file that is put in place": ("""
        import os
        def save(path, text):
            with open(path + ".new", "w") as file:
                file.write(text)
            return os.replace(path + ".new", path)
        """, """
        from os import replace as swap
        def save(path, text):
            draft = (path + "|new").replace("|", ".")
            with open(draft, "w") as file:
                file.write(text)
            SLOT
        """, "return swap(draft, path)", "return None"),
    "a path of unknown type that is put in place": ("""
        def save(self, text):
            self.draft.write_text(text)
            self.draft.replace(self.path)
        """, """
        def _write(draft, text):
            draft.write_text(text)
        def save(self, text):
            _write(self.draft, text)
            SLOT
        """, "self.draft.replace(self.path)", ""),
    "two writes become one print": ("""
        import sys
        def show(name, total):
            sys.stdout.write("Dear " + name)
            sys.stdout.write(f", you owe {total}\\n")
            sys.stdout.flush()
        """, """
        def show(name, total):
            print(f"Dear {name}SLOT", flush=True)
        """, ", you owe {total}", ""),
    "closing one of two": ("""
        def rows(pool):
            link = pool.connect()
            cursor = link.cursor()
            try:
                return cursor.run()
            finally:
                cursor.close()
                link.close()
        """, """
        from contextlib import closing, nullcontext
        def rows(pool):
            with closing(pool.connect()) as link, SLOT(link.cursor()) as cursor:
                return cursor.run()
        """, "closing", "nullcontext"),
    "a patched environment": ("""
        import os
        def run(task, meter):
            before = os.environ.get("MODE")
            os.environ["MODE"] = "dry"
            try:
                task()
            finally:
                if before is None:
                    del os.environ["MODE"]
                else:
                    os.environ["MODE"] = before
        """, """
        import os
        from unittest import mock
        def run(task, meter):
            SLOT
                task()
        """, "with mock.patch.dict(os.environ, {'MODE': 'dry'}):", "if True:"),
    "caught warnings": ("""
        import warnings
        def run(task):
            before = warnings.filters[:]
            warnings.simplefilter("ignore")
            try:
                task()
            finally:
                warnings.filters[:] = before
        """, """
        import warnings
        def run(task):
            with warnings.catch_warnings():
                SLOT
                task()
        """, "warnings.simplefilter('ignore')", "pass"),
    "closing": ("""
        import sqlite3
        def rows(path):
            db = sqlite3.connect(path)
            try:
                return db.execute("select 1").fetchall()
            finally:
                db.close()
        """, """
        import sqlite3
        from contextlib import closing as ending
        def rows(path):
            with SLOT(sqlite3.connect(path)) as db:
                return db.execute("select 1").fetchall()
        """, "ending", ""),
    "closing what may not have been opened": ("""
        def send(net, data):
            link = None
            try:
                link = net.dial()
                link.push(data)
            finally:
                if link is not None:
                    link.close()
        """, """
        import contextlib
        def send(net, data):
            with contextlib.SLOT(net.dial()) as link:
                link.push(data)
        """, "closing", "nullcontext"),
    "closing is no commit": ("""
        def store(db, row):
            try:
                db.insert(row)
            finally:
                db.commit()
                db.close()
        """, """
        from contextlib import closing
        def store(db, row):
            with closing(db):
                try:
                    db.insert(row)
                finally:
                    SLOT
        """, "db.commit()", "pass"),
    "aclosing": ("""
        async def head(feed):
            stream = feed.open()
            try:
                return await stream.read()
            finally:
                await stream.aclose()
        """, """
        import contextlib
        async def head(feed):
            async with contextlib.SLOT(feed.open()) as stream:
                return await stream.read()
        """, "aclosing", "nullcontext"),
    "suppress": ("""
        import os
        def publish(path, site):
            try:
                site.upload(path)
            finally:
                try:
                    os.remove(path)
                except (FileNotFoundError, PermissionError):
                    pass
        """, """
        import os
        from contextlib import suppress as ignoring
        def publish(path, site):
            try:
                site.upload(path)
            finally:
                with ignoring(SLOT):
                    os.remove(path)
        """, "FileNotFoundError, PermissionError", "FileNotFoundError"),
    "an exit stack with callbacks": ("""
        def run(pool, job, meter):
            worker = pool.take()
            try:
                meter.start()
                try:
                    worker.do(job)
                finally:
                    meter.stop()
            finally:
                pool.give(worker)
        """, """
        from contextlib import ExitStack
        def run(pool, job, meter):
            with ExitStack() as stack:
                worker = pool.take()
                stack.callback(pool.give, worker)
                meter.start()
                SLOT
                worker.do(job)
        """, "stack.callback(meter.stop)", "pass"),
    "an exit stack of files": ("""
        def merge(paths, out):
            files = []
            try:
                for path in paths:
                    files.append(open(path))
                for file in files:
                    out.write(file.read())
            finally:
                for file in files:
                    if not file.closed:
                        file.close()
        """, """
        import contextlib
        def merge(paths, out):
            with contextlib.ExitStack() as stack:
                files = [SLOT(open(path)) for path in paths]
                for file in files:
                    out.write(file.read())
        """, "stack.enter_context", ""),
    "an exit stack with a lock": ("""
        def bump(self, shared):
            if shared:
                self.gate.acquire()
            try:
                self.count += 1
            finally:
                if shared:
                    self.gate.release()
        """, """
        from contextlib import ExitStack
        def bump(self, shared):
            with ExitStack() as stack:
                if shared:
                    SLOT
                self.count += 1
        """, "stack.enter_context(self.gate)", "pass"),
    "a lock or no lock": ("""
        def bump(self, shared):
            if shared:
                self.gate.acquire()
            try:
                self.count += 1
            finally:
                if shared:
                    self.gate.release()
        """, """
        from contextlib import nullcontext
        def bump(self, shared):
            with SLOT nullcontext():
                self.count += 1
        """, "self.gate if shared else", ""),
    "chdir": ("""
        import os
        def build(folder, make):
            before = os.getcwd()
            os.chdir(folder)
            try:
                make.run()
            finally:
                os.chdir(before)
        """, """
        import contextlib
        def build(folder, make):
            with contextlib.SLOT(folder):
                make.run()
        """, "chdir", "nullcontext"),
    "a temporary folder": ("""
        import os, shutil, tempfile
        def build(make):
            folder = tempfile.mkdtemp(prefix="b")
            try:
                make.run(os.path.join(folder, "out"))
            finally:
                make.report()
                if os.path.isdir(folder):
                    shutil.rmtree(folder, ignore_errors=True)
        """, """
        import os
        from tempfile import TemporaryDirectory
        def build(make):
            with TemporaryDirectory(prefix="b") as folder:
                try:
                    make.run(os.path.join(folder, "out"))
                finally:
                    SLOT
        """, "make.report()", "pass"),
    "a temporary file": ("""
        import os, tempfile
        def scan(data, tool):
            handle, path = tempfile.mkstemp(suffix=".bin")
            try:
                with os.fdopen(handle, "wb") as file:
                    file.write(data)
                return tool.scan(path)
            finally:
                os.unlink(path)
        """, """
        import tempfile
        def scan(data, tool):
            with tempfile.NamedTemporaryFile("wb", suffix=".bin"SLOT) as file:
                file.write(data)
                file.flush()
                return tool.scan(file.name)
        """, "", ", delete=False"),
    "redirected output": ("""
        import io, sys
        def capture(task):
            buffer = io.StringIO()
            before = sys.stdout
            sys.stdout = buffer
            try:
                task()
            finally:
                sys.stdout = before
            return buffer.getvalue()
        """, """
        import contextlib, io
        def capture(task):
            with contextlib.SLOT(io.StringIO()) as buffer:
                task()
            return buffer.getvalue()
        """, "redirect_stdout", "redirect_stderr"),
    "a lock by any name": ("""
        import threading
        class Tally:
            def __init__(self):
                self._turn = threading.RLock()
            def bump(self, disk):
                self._turn.acquire()
                try:
                    self.count += 1
                    disk.save(self.count)
                finally:
                    self._turn.release()
        """, """
        import threading
        class Tally:
            def __init__(self):
                self._turn = threading.RLock()
            def bump(self, disk):
                with self._turn:
                    self.count += 1
                SLOTdisk.save(self.count)
        """, "    ", ""),
    "an async lock": ("""
        async def bump(self):
            await self.turn.acquire()
            try:
                await self.disk.save()
            finally:
                self.turn.release()
        """, """
        async def bump(self):
            async with self.turn:
                pass
            SLOTawait self.disk.save()
        """, "    ", ""),
    "a pool": ("""
        from concurrent.futures import ThreadPoolExecutor
        def run(jobs, meter):
            pool = ThreadPoolExecutor(4)
            try:
                return list(pool.map(work, jobs))
            finally:
                pool.shutdown(wait=True)
                meter.stop()
        """, """
        from concurrent.futures import ThreadPoolExecutor
        def run(jobs, meter):
            try:
                with ThreadPoolExecutor(4) as pool:
                    return list(pool.map(work, jobs))
            finally:
                SLOT
        """, "meter.stop()", "pass"),
    "a file that may not have been opened": ("""
        def save(path, text, meter):
            file = None
            try:
                file = open(path, "w")
                file.write(text)
            finally:
                if file:
                    file.flush()
                    file.close()
                meter.release()
        """, """
        def save(path, text, meter):
            try:
                with open(path, "w") as file:
                    file.write(text)
            finally:
                SLOT
        """, "meter.release()", "pass"),
    "a decimal context": ("""
        import decimal
        def share(a, b):
            context = decimal.getcontext()
            before = context.prec
            context.prec = 6
            try:
                return a / b
            finally:
                context.prec = before
        """, """
        import decimal
        def share(a, b):
            with decimal.localcontext() as context:
                SLOT
                return a / b
        """, "context.prec = 6", "pass"),
    "coroutines of a class become functions": ("""
        class Sync:
            def __init__(self, store):
                self.store = store
            async def _save(self, row):
                await self.store.put(row)
            async def run(self, rows):
                for row in rows:
                    await self._save(row)
        """, """
        async def save(store, row):
            await store.put(row)
        async def run(store, rows):
            for row in rows:
                SLOTsave(store, row)
        """, "await ", ""),
    "a small coroutine becomes a function": ("""
        class Feed:
            def __init__(self, link):
                self.link = link
            async def get(self, key):
                return await self.link.get(key)
            async def close(self):
                await self.link.close()
        """, """
        async def get(link, key):
            return await link.get(key)
        async def close_feed(link):
            SLOTlink.close()
        """, "await ", ""),
    "a coroutine returns what it used to await": ("""
        class Feed:
            def __init__(self, link):
                self.link = link
            async def _load(self, key):
                return await self.link.fetch(key)
            async def read(self, key):
                if not key:
                    raise KeyError(key)
                return await self._load(key)
        """, """
        async def _load(link, key):
            return await link.fetch(key)
        async def read(link, key):
            if not key:
                raise KeyError(key)
            return SLOT _load(link, key)
        """, "await ", ""),
    "a coroutine's result goes into another call": ("""
        class Feed:
            def __init__(self, link, cache):
                self.link, self.cache = link, cache
            async def load(self, key):
                return await self.link.fetch(key)
            async def refresh(self, key):
                page = await self.load(key)
                self.cache[key] = page
                await self.link.announce(key, page)
        """, """
        async def load_page(link, key):
            return await link.fetch(key)
        async def refresh_page(link, cache, key):
            page = SLOT load_page(link, key)
            cache[key] = page
            await link.announce(key, page)
        """, "await ", ""),
    "a coroutine that only sleeps": ("""
        import asyncio
        class Retry:
            async def pause(self, n):
                await asyncio.sleep(n)
            async def run(self, job):
                await self.pause(1)
                await job.start()
                await self.pause(1)
        """, """
        import asyncio
        async def pause(n):
            await asyncio.sleep(n)
        async def run(job):
            await pause(1)
            await job.start()
            SLOTpause(1)
        """, "await ", ""),
    "a coroutine that only checks and counts": ("""
        class Till:
            def __init__(self):
                self.open = True
            async def check(self, amount):
                if amount < 0:
                    raise ValueError(amount)
            async def take(self, bank, amount):
                await self.check(amount)
                await bank.move(amount)
        """, """
        async def check(amount):
            if amount < 0:
                raise ValueError(amount)
        async def take(bank, amount):
            SLOTcheck(amount)
            await bank.move(amount)
        """, "await ", ""),
    "a renamed coroutine in another file": ({"app/jobs.py": """
        class Jobs:
            def __init__(self, db, bus):
                self.db, self.bus = db, bus
            async def finish(self, job):
                if job.done:
                    return
                await self.db.update("jobs", job.id, state="done")
                await self.bus.publish("finished", job.id)
        """, "app/api.py": """
        from app.jobs import Jobs
        async def post(request):
            jobs = Jobs(request.db, request.bus)
            await jobs.finish(request.job)
            return "ok"
        """}, {"app/jobs.py": """
        async def finish_job(db, bus, job):
            if job.done:
                return
            await db.update("jobs", job.id, state="done")
            await bus.publish("finished", job.id)
        """, "app/api.py": """
        from app import jobs as work
        async def post(request):
            SLOTwork.finish_job(request.db, request.bus, request.job)
            return "ok"
        """}, "await ", ""),
    "a coroutine that only changes state": ("""
        class Tally:
            def __init__(self):
                self.counts = {}
            async def add(self, key):
                self.counts[key] = self.counts.get(key, 0) + 1
            async def count(self, keys):
                for key in keys:
                    await self.add(key)
                return len(self.counts)
        """, """
        async def add(counts, key):
            counts[key] = counts.get(key, 0) + 1
        async def count(counts, keys):
            for key in keys:
                SLOTadd(counts, key)
            return len(counts)
        """, "await ", ""),
    "a coroutine that only computes": ("""
        class Quote:
            def __init__(self, rate):
                self.rate = rate
            async def tax(self, net):
                return net * self.rate
            async def total(self, net):
                return {"net": net, "tax": await self.tax(net)}
        """, """
        async def tax_of(rate, net):
            return net * rate
        async def total_of(rate, net):
            return {"net": net, "tax": SLOTtax_of(rate, net)}
        """, "await ", ""),
    "a coroutine in a clean-up": ("""
        class Session:
            def __init__(self, link):
                self.link = link
            async def close(self):
                await self.link.close()
            async def ask(self, text):
                try:
                    return await self.link.ask(text)
                finally:
                    await self.close()
        """, """
        async def close(link):
            await link.close()
        async def ask(link, text):
            try:
                return await link.ask(text)
            finally:
                SLOTclose(link)
        """, "await ", ""),
    "coroutines that were gathered": ("""
        import asyncio
        class Crawl:
            def __init__(self, http):
                self.http = http
            async def one(self, url):
                return await self.http.get(url)
            async def all(self, urls):
                pages = await asyncio.gather(*(self.one(url) for url in urls))
                return pages
        """, """
        import asyncio
        async def one(http, url):
            return await http.get(url)
        async def crawl(http, urls):
            pages = SLOTasyncio.gather(*(one(http, url) for url in urls))
            return pages
        """, "await ", ""),
    "a caller of the old class": ("""
        class Mailer:
            def __init__(self, smtp):
                self.smtp = smtp
            async def send(self, to):
                await self.smtp.deliver(to)
        async def welcome(smtp, user):
            mailer = Mailer(smtp)
            await mailer.send(user.mail)
            user.greeted = True
        """, """
        async def send_mail(smtp, to):
            await smtp.deliver(to)
        async def welcome(smtp, user):
            SLOTsend_mail(smtp, user.mail)
            user.greeted = True
        """, "await ", ""),
}  # fmt: skip
TYPESCRIPT = {
    "skips become a filter": ("""
        export function names(users) {
          const found = [];
          for (const user of users) {
            if (!user.active) continue;
            if (user.age < 18) continue;
            found.push(user.name.trim());
          }
          return found;
        }
        """, """
        export function names(users) {
          return users.filter((u) => u.active SLOT).map((u) => u.name.trim());
        }
        """, "&& u.age >= 18", ""),
    "a skip after a local value": ("""
        export function settings(lines) {
          const found = [];
          for (const raw of lines) {
            const line = raw.trim();
            if (line === "" || line.startsWith("#")) continue;
            found.push(parse(line));
          }
          return found;
        }
        """, """
        export function settings(lines) {
          return lines.map((l) => l.trim()).filter(Boolean)SLOT.map(parse);
        }
        """, ".filter((l) => !l.startsWith('#'))", ""),
    "a skip while a field is filled": ("""
        export class Index {
          load(rows) {
            this.rows = [];
            for (const row of rows) {
              if (!row.valid) continue;
              this.rows.push(row);
            }
          }
        }
        """, """
        export class Index {
          load(rows) { this.rows = rows.SLOT; }
        }
        """, "filter((row) => row.valid)", "slice()"),
    "guards merge while a chain becomes a table": ("""
        export function order(plan, seats, shop) {
          if (seats < 1) throw new Error("seats");
          if (plan === "free") {
            if (seats > 3) throw new Error("seats");
            shop.charge(0);
          } else if (plan === "team") {
            if (seats > 50) throw new Error("seats");
            shop.charge(8);
          } else throw new Error("plan");
        }
        """, """
        const PLANS = { free: { most: 3, price: 0 }, team: { most: SLOT, price: 8 } };
        export function order(plan, seats, shop) {
          const row = PLANS[plan];
          if (!row || seats < 1 || seats > row.most) throw new Error("order");
          shop.charge(row.price);
        }
        """, "50", "60"),
    "a skip becomes a filter of the other polarity": ("""
        export function ids(rows) {
          const found = [];
          for (const row of rows) {
            if (row.hidden) continue;
            found.push(row.id);
          }
          return found;
        }
        """, """
        export const ids = (rows) => rows.filter((row) => SLOTrow.hidden).map((row) => row.id);
        """, "!", ""),
    "a file that is put in place": ("""
        import fs from "node:fs";
        export function save(path, text) {
          fs.writeFileSync(`${path}.new`, text);
          fs.renameSync(`${path}.new`, path);
          process.stdout.write(`saved ${path}\\n`);
        }
        """, """
        import { writeFileSync as put, renameSync as move } from "fs";
        export function save(path, text) {
          put(`${path}.new`, text);
          SLOT
          console.log(`saved ${path}`);
        }
        """, "move(`${path}.new`, path);", ""),
    "a disposable stack": ("""
        export function run(pool, job) {
          const worker = pool.take();
          try { worker.do(job); } finally { pool.give(worker); }
        }
        """, """
        export function run(pool, job) {
          using stack = new DisposableStack();
          const worker = pool.take();
          SLOT
          worker.do(job);
        }
        """, "stack.defer(() => pool.give(worker));", ""),
    "async methods become functions": ("""
        export class Sync {
          constructor(private store: Store) {}
          private async save(row) { await this.store.put(row); }
          async run(rows) {
            for (const row of rows) await this.save(row);
          }
        }
        """, """
        async function save(store: Store, row) { await store.put(row); }
        export async function run(store: Store, rows) {
          for (const row of rows) SLOTsave(store, row);
        }
        """, "await ", ""),
    "an async method's result goes into another call": ("""
        export class Feed {
          constructor(private link: Link) {}
          async load(key) { return await this.link.fetch(key); }
          async refresh(key) {
            const page = await this.load(key);
            await this.link.announce(key, page);
          }
        }
        """, """
        export async function loadPage(link: Link, key) { return await link.fetch(key); }
        export async function refreshPage(link: Link, key) {
          const page = SLOT loadPage(link, key);
          await link.announce(key, page);
        }
        """, "await ", ""),
}  # fmt: skip
ROWS = {f"{name} ({path})": (path, *row) for path, rows in (("app/code.py", PYTHON), ("src/code.ts", TYPESCRIPT)) for name, row in rows.items()}  # fmt: skip


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
def test_the_faithful_refactor_passes(slot_findings, row):
    path, before, after, right, _ = row
    assert slot_findings(before, after, right, path) == []


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
def test_the_slip_is_found(slot_findings, row):
    path, before, after, _, slip = row
    assert slot_findings(before, after, slip, path)


def respelt(*programs):
    """The programs with nonsense for their own variables, functions and imports, in the same letter case."""
    trees = [ast.parse(program) for program in programs]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    fields = {ast.Name: "id", ast.arg: "arg", ast.FunctionDef: "name", ast.AsyncFunctionDef: "name"}
    named = [(node, fields[type(node)]) for node in nodes if type(node) in fields]
    aliases = [node for node in nodes if isinstance(node, ast.alias)]
    own = {getattr(n, field) for n, field in named if not isinstance(getattr(n, "ctx", None), ast.Load)}
    own -= {node.attr for node in nodes if isinstance(node, ast.Attribute)} | {"self", "__init__"}
    chance = random.Random(1)
    names = {
        name: "".join(chance.choices("JKQVWXZ" if name.isupper() else "jkqvwxz", k=7))
        for name in sorted(own | {alias.asname or alias.name for alias in aliases})
    }
    for node, field in named:
        setattr(node, field, names.get(getattr(node, field), getattr(node, field)))
    for alias in aliases:
        alias.asname = names[alias.asname or alias.name]
    return [ast.unparse(tree) for tree in trees]


ONE_FILE = {name: row for name, row in PYTHON.items() if isinstance(row[0], str)}


@pytest.mark.parametrize("row", ONE_FILE.values(), ids=ONE_FILE)
def test_spelling_changes_no_verdict(findings, row):
    before, after, right, slip = row
    faithful, faulty = (
        respelt(dedent(before), dedent(after).replace("SLOT", text)) for text in (right, slip)
    )
    assert not findings(*faithful)
    assert findings(*faulty)
