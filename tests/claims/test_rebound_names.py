"""Claims about a name that is aliased, or bound in more than one way."""

import pytest
from claiming import decide

PROJECT = {
    "disk.py": "def write(row): pass",
    "cloud.py": "def write(row): pass",
    "main.py": """
        import disk
        def main(): disk.write(1)
        """,
    "front.py": """
        if REMOTE:
            import cloud as backend
            from cloud import write
        else:
            import disk as backend
            from disk import write
        """,
}
OTHER_CALLERS = {
    "a fallback import": """
        try:
            from turbo import write as put
        except ImportError:
            from disk import write as put
        def other(): put(1)
        """,
    "one of two modules": """
        from front import backend
        def other(): backend.write(1)
        """,
    "one of two functions": """
        from front import write as put
        def other(): put(1)
        """,
    "a module that is swapped later": """
        import disk, cloud as backend
        def go_offline():
            global backend
            backend = disk
        def other(): backend.write(1)
        """,
    "a loader under another name": """
        from importlib import import_module as Load
        def other(): Load("disk").write(1)
        """,
    "a lookup under another name": """
        import disk
        from operator import methodcaller as call
        def other(): call("write", 1)(disk)
        """,
    "a library's function under a builtin's name": """
        import disk
        from pool import later as sorted
        def main(): sorted(disk.write)
        """,
}


@pytest.mark.parametrize("text", OTHER_CALLERS.values(), ids=OTHER_CALLERS)
def test_a_caller_behind_an_alias_is_not_overlooked(text):
    result = decide(PROJECT | {"other.py": text}, "only-called-from", "disk.write", callers=["main"])
    assert result.status != "holds"
    assert "other.py" in {place.path for place in result.evidence}


def test_an_alias_that_only_shares_the_name_is_no_caller():
    other = """
        import cloud as disk
        def other(): disk.write(1)
        """
    result = decide(PROJECT | {"other.py": other}, "only-called-from", "disk.write", callers=["main"])
    assert result.status == "holds"


@pytest.mark.parametrize(
    ("start", "call", "status"),
    [
        ("import cloud as backend", "backend.write", "holds"),
        ("from front import backend", "backend.write", "unknown"),
        ("from front import write", "write", "unknown"),
        ("import front", "front.write", "unknown"),
    ],
)
def test_a_call_is_sure_only_if_every_binding_leads_there(start, call, status):
    job = f"""
        {start}
        def run(): {call}(1)
        """
    assert decide(PROJECT | {"job.py": job}, "always-calls", "job.run", calls="cloud.write").status == status


@pytest.mark.parametrize(("stored", "status"), [("put", "unknown"), ("log", "holds")])
def test_a_borrowed_function_may_be_replaced_on_the_object(stored, status):
    job = f"""
        import disk
        class Job:
            put = disk.write
            def run(me): me.put()
            def mute(me): me.{stored} = print
        """
    assert (
        decide(PROJECT | {"job.py": job}, "always-calls", "job.Job.run", calls="disk.write").status == status
    )
