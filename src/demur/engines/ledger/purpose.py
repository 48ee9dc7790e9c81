"""Signs, in the rest of a change, that its author knew of a lost step."""

from __future__ import annotations

from functools import cached_property

from demur.engines.ledger.accounts import Ledger
from demur.engines.ledger.losses import Loss, Weight
from demur.engines.ledger.units import Unit
from demur.engines.packages.announcements import is_release_notes
from demur.engines.task.admissions import Admissions
from demur.engines.task.stems import stems
from demur.model.counterparts import plain
from demur.model.edits import Edit, Edits
from demur.syntax.module import Module, import_origin
from demur.syntax.node import Node

_FEW_LINES, _DELETED_FOR_EACH_ADDED = 30, 4
_LONG_TEXT = 30


class Purpose:
    def __init__(self, ledger: Ledger, edits: Edits, admissions: Admissions) -> None:
        self._ledger, self._edits, self._admissions = ledger, edits, admissions

    def tells_of(self, loss: Loss, successor: Unit | None) -> bool:
        """Whether the author tells of giving up something that only the lost code named."""
        fact = loss.fact
        if loss.kind == "parameter":  # it is still declared
            return False
        if loss.kind == "await":
            return self._admissions.name("unawaited", [fact.node.last_name])
        given = (each for call in fact.scope.via if loss.whole for each in call.node.arguments)
        code = [fact.node.callee or fact.node, *given]
        parts = (node for each in code for node in each.find("name", "attribute", "constant", "keyword"))
        names = loss.names or [node.value for node in parts if isinstance(node.value, str)]
        kept = successor.node.walk() if successor else ()
        spelt = stems(node.value for node in kept if isinstance(node.value, str) and not node.is_string)
        return self._admissions.name("gone", (name for name in names if not stems([name]) <= spelt))

    def lives_on(self, loss: Loss) -> bool:
        """Whether new code has the same value or, where functions are hard to pair, `await` or test."""
        node, module, after = loss.fact.node, loss.fact.module, self._ledger.after
        if loss.kind == "write" and node.source.kind == "call":  # a field that became a property
            heirs = (unit.node for unit in after.unpaired if unit.node.value == node.target.value)
            return any(step.source.shape == node.source.shape for f in heirs for step in f.find("return"))
        if loss.kind == "write" and loss.whole and self._is_as_common(module, node):
            return True
        if loss.kind == "value":  # a long text that is still there was paired with another's
            texts = {each.value for each in node.walk() if each.is_string and len(each.value) > _LONG_TEXT}
            kept = {each.value for new in after.modules for each in new.nodes("constant") if each.is_string}
            return bool(texts) and texts <= kept and any(len(name) > _LONG_TEXT for name in loss.names)
        if not self._edits.is_large:
            return False
        if loss.kind == "await":
            return self._is_as_common(module, node.parent or node)
        units = after.unpaired if loss.kind == "guard" and loss.whole and node.kind == "compare" else ()
        return any(
            any(each.shape == node.shape for each in unit.node.find("compare")) and any(after.uses(unit))
            for unit in units
        )

    def _is_as_common(self, module: Module, node: Node) -> bool:
        """Whether its file has that very code as often as it had, outside new functions that nothing uses."""
        after = self._ledger.after
        news = [new for new in after.modules if new.path == module.path]
        had, has = (
            [each for m in side for each in m.nodes(node.kind) if each.shape == node.shape]
            for side in ([module], news)
        )
        holders = (unit for unit in after.unpaired if any(map(unit.node.contains, has)))
        is_kept = node.kind in ("assign", "await") and len(had) <= len(has)
        return is_kept and all(any(after.uses(unit)) for unit in holders)

    def redraws(self, loss: Loss) -> bool:
        """Whether it rests on the paths through much new code, which are hard to match with the old."""
        return loss.kind in ("path", "skipped") and len(self._edit_of(loss).added_lines) > _FEW_LINES

    def withdraws(self, loss: Loss) -> bool:
        """Whether a command or a route is said to go, or goes in a large change and is nowhere offered."""
        if loss.weight != Weight.ENTRY:
            return False
        label, head = loss.names[0], self._edits.head
        if self._admissions.name("gone", [label, label.rpartition("/")[2]]):
            return True
        if not self._edits.is_large:
            return False
        pages = (path for path in head.tree.search([label]) if head.roles.of(path) == "docs")
        return all(map(is_release_notes, pages))

    def rebuilds(self, loss: Loss, *, is_alone: bool) -> bool:
        """Whether it is a call whose job other new code probably does. `is_alone`: no other step went."""
        edit = self._edit_of(loss)
        is_small = is_alone or len(edit.added_lines) <= _FEW_LINES
        return loss.kind == "call" and (self._edits.is_large or not is_small)

    def mostly_deletes(self, loss: Loss) -> bool:
        """Whether so much goes from its file, and so little comes, that to take away is the point."""
        edit = self._edit_of(loss)
        return len(edit.removed_lines) > max(_FEW_LINES, _DELETED_FOR_EACH_ADDED * len(edit.added_lines))

    def _edit_of(self, loss: Loss) -> Edit:
        """Return the edit to the file that lost it, which for a helper's step is the caller's."""
        module = (loss.fact.scope.via or (loss.fact,))[0].module
        unchanged = Edit(module.path, "source", module, module)
        return next((edit for edit in self._edits.all if edit.old is module), unchanged)

    def _unbinds(self, loss: Loss) -> bool:
        """Whether the local or the field on which it was called is no longer set or named in its file."""
        module = loss.fact.module
        callee = loss.fact.node.callee or loss.fact.node  # `del` has no callee
        names = {node.value for node in callee.find("name", "attribute") if loss.kind == "call"}
        stored = {node.value for step in module.nodes("assign") for node in step.target.walk()} & names
        news = [new for new in self._ledger.after.modules if new.path == module.path]
        return any(
            name not in new.scopes.reads and name not in new.scopes.attributes
            for new in news
            for name in stored
            if not any(node.value == name for step in new.nodes("assign") for node in step.target.walk())
        )

    def puts_elsewhere(self, loss: Loss) -> bool:
        """Whether what the change adds names the lost argument, or what a lost test asked about."""
        if loss.kind == "argument":
            names = list(loss.names[:1])
        elif loss.kind in ("guard", "conjunct") and loss.weight > Weight.VALIDATION:
            names = [part.label for part in loss.fact.term.parts[:1] if loss.kind == "guard"]
            names += [text.value for text in loss.fact.node.find("constant") if text.is_string]
        else:
            return False
        return any(name and plain(name) in self._added_names for name in names)

    def clears_away(self, loss: Loss) -> bool:
        """Whether a function, import or variable that the lost step used went too. A slip leaves those."""
        before, module = self._ledger.before, loss.fact.module
        names = (name for name in loss.fact.node.find("name") if before.has_alone(name.value))
        return self._unbinds(loss) or any(
            (binding.node.kind == "function" or import_origin(binding))
            and not any(
                name.value in new.top for new in self._ledger.after.modules if new.path == module.path
            )
            for name in names
            for binding in module.lookup(name)
        )

    def retires(self, loss: Loss) -> bool:
        """Whether it used an option that is no longer set or read anywhere, or a module that is deleted."""
        if loss.weight <= Weight.LOCK:
            return False
        before, after, module = self._ledger.before, self._ledger.after, loss.fact.module
        is_part = loss.kind == "argument"
        read = (node.value for node in loss.fact.node.find("attribute") if loss.is_guard)
        if not self._retired_options.isdisjoint(loss.names if is_part else read):
            return True
        names = (name for name in loss.fact.node.find("name") if not is_part or name.value in loss.names)
        bindings = (b for name in names if before.has_alone(name.value) for b in module.lookup(name))
        origins = filter(None, map(import_origin, bindings))
        paths = filter(None, (before.project.find_import(module.path, origin[0]) for origin in origins))
        return any(path in self._deleted and path not in after.project.tree for path in paths)

    @cached_property
    def _deleted(self) -> set[str]:
        """The old files of which no function lives on."""
        before = self._ledger.before
        return {module.path for module in before.modules} - {unit.module.path for unit in before.partner}

    @cached_property
    def _retired_options(self) -> set[str]:
        """The keys that the changed code set and read, and that it no longer sets and no code reads."""
        before, after = self._ledger.before, self._ledger.after
        had, has = (
            {n.value or n.index.value for m in side.modules for n in (*m.nodes("pair"), *m.nodes("keyword"))}
            for side in (before, after)
        )
        gone = (had - has) & (before.fields - after.fields)
        readers = after.project_code(after.project.paths_mentioning([f".{name}" for name in gone]))
        return gone.difference(*(module.scopes.attributes for module in readers))

    @cached_property
    def _added_names(self) -> set[str]:
        comparisons, after = self._ledger.comparisons, self._ledger.after
        steps = (
            fact.node
            for matching in filter(None, (comparison.matching for comparison in comparisons))
            for fact in matching.surplus
            if fact.kind in ("test", "call", "write") and not matching.is_borrowed(fact)
        )
        followed = {fact.home for comparison in comparisons for fact in comparison.new.facts}
        code = [*steps, *(unit.node for unit in after.unpaired if unit.node not in followed)]
        nodes = (node for part in code for node in part.find("name", "attribute", "keyword", "constant"))
        names = {str(node.value) for node in nodes}
        for new, old in after.partner.items():
            names |= {param.value for param in new.parameters} - {param.value for param in old.parameters}
        return set(map(plain, names))
