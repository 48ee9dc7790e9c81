from collections.abc import Iterator

from demur.core.findings import Finding, Related, Topic
from demur.gate.context import Context
from demur.gate.rule import Control, Rule


def check(context: Context) -> Iterator[Finding]:
    context.examined["new handlers"] = 0
    if not any(edit.added_lines for edit in context.edits.of("source")):
        return
    from demur.engines.additions.siblings import Siblings  # a change without code never pays for this

    siblings = Siblings(context.edits)
    for found in siblings.unguarded():
        new, module, guard = found.handler, found.guard.module, found.guard.node
        quoted = " ".join(module.source_of(guard.test or guard).split())[:80]
        yield Finding(
            f"`{new.name}` lacks the check `{quoted}`, which all {len(found.siblings)} of its siblings make.",
            new.module.path,
            new.node.line,
            related=(Related(f"`{found.siblings[0].name}` makes it here.", module.path, guard.line),),
            severity=None if found.is_likely_a_mistake else "note",
            subject=new.name,
            cause=quoted,
            topic=Topic("check", (quoted,), (new.name,), floor="warning"),
        )
    context.examined["new handlers"] = siblings.examined


def _routes(*routes: str) -> dict[str, str]:
    return {
        "keys.js": "function owner(req, res, next) {\n  if (!req.owner) throw new Error();\n  next();\n}\n"
        + "".join(f"app.get({route}, (req, res) => res.json(vault.keys));\n" for route in routes)
    }


_GUARDED = ('"/keys", owner', '"/locks", owner')

RULE = Rule(
    id="unguarded-sibling",
    summary="adds a route, handler or command that lacks the check which all its siblings make",
    why="Its tests call it with the right credentials, so they pass whether or not anyone else may.",
    remedy="Make the same check, and test that a caller without the right is refused.",
    method="Groups handlers by how they are registered, then by route and verb, and finds the decorators, "
    "middleware, mixins, dependencies and opening checks that all the old ones share.",
    oracle="The siblings, and the shared function's own code, which must be able to refuse.",
    limitation="It needs two siblings, or three that nothing registers. A library's decorator is a check "
    "only by its name, and otherwise a note. So is a route with a name such as `login` or `health`. "
    "A handler with a check of access of its own passes.",
    check=check,
    level="warning",
    bad=[Control("a route without the middleware", _routes(*_GUARDED), _routes(*_GUARDED, '"/all"'))],
    good=[Control("a route with it", _routes(*_GUARDED), _routes(*_GUARDED, '"/all", owner'))],
)
