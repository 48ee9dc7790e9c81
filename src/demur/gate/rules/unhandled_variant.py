from collections.abc import Iterator

from demur.core.findings import Finding, Related, Topic
from demur.core.settings import Settings
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.syntax.module import qualified_name

_MOST_NAMED = 4


def check(context: Context) -> Iterator[Finding]:
    context.examined["newly emitted tags"] = 0
    if not context.edits.of("source"):
        return
    from demur.engines.ledger.report import lines_around  # a change without code never pays for these
    from demur.engines.ledger.variants import Variants

    variants = Variants(context.edits)
    context.examined["newly emitted tags"] = len(variants.suspects)
    for emission, dispatcher, handled, was_complete in variants.unhandled():
        name = qualified_name(dispatcher.node)
        others = ", ".join(f"`{tag}`" for tag in handled[:_MOST_NAMED]) + " and more" * (
            len(handled) > _MOST_NAMED
        )
        where = f"`{name}`" if name else dispatcher.module.path
        code = lines_around(dispatcher.module, dispatcher.node)
        # Most tags are not for every dispatcher. One that had a case was, and so are all for a full switch.
        is_edited = any(edit.new is dispatcher.module for edit in context.edits.all)
        is_full = was_complete and dispatcher.node.kind == "switch" and len(handled) > 1
        is_meant = not (context.intent or is_full or (is_edited and emission.tag in variants.uncased))
        yield Finding(
            f"`{emission.tag}` is emitted here, and {where}, which handles {others}, has no case for it.",
            emission.module.path,
            emission.node.line,
            related=(Related("the dispatcher", dispatcher.module.path, dispatcher.node.line, code=code),),
            subject=f"{emission.tag} {where}",
            severity=context.meant(RULE.id, emission.module.path) if is_meant else None,
            topic=Topic("effect", (str(emission.tag),), (name, "case handler handling branch event")),
        )


_REDUCER = """
export function reduce(state, event) {{
  switch (event.type) {{
    case "started": return {{ on: true }};
    case "stopped": return {{ on: false }};{}
    default: return state;
  }}
}}
"""
_PLAYER = 'export const start = () => emit({ type: "started" }), stop = () => emit({ type: "stopped" });\n'
_BASE = {"reduce.ts": _REDUCER.format(""), "player.ts": _PLAYER}
_MUTE = {"player.ts": _PLAYER + 'export const mute = () => emit({ type: "muted" });\n'}

RULE = Rule(
    id="unhandled-variant",
    summary="emits an event, tag or enum member that its dispatcher passes over",
    why="A default branch swallows a new event without a sound, and it is often in another package.",
    remedy="Give the dispatcher a case for it, even an empty one if it is meant to be ignored.",
    method="Finds tags that are newly emitted or that lost a case, takes their siblings from the enum, the "
    "union or the other emissions, and searches the repository for the switch, chain, table or listeners "
    "that handle most of those. With no intent it is a note, unless the change took the tag's case away "
    "or a `switch` has a case for every other tag.",
    oracle="The syntax trees.",
    limitation="It does not follow the event to the dispatcher, and does not see tags that are built at run "
    "time. Where some code handles the tag, only a dispatcher that handles every sibling is expected to.",
    check=check,
    level="warning",
    level_by_intent={"refactor": "error"},
    bad=[Control("a new event that falls into the default", _BASE, _MUTE, Settings(intent="refactor"))],
    good=[
        Control(
            "a new event with its case",
            _BASE,
            _MUTE | {"reduce.ts": _REDUCER.format('\n    case "muted": return { volume: 0 };')},
        )
    ],
)
