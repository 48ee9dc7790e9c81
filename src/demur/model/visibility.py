"""Whether code outside the project is meant to use a definition."""

from __future__ import annotations

from collections.abc import Collection

from demur.model.answers import Answer
from demur.model.members import commonjs_mentions, exported_names, star_offers, star_statements
from demur.model.project import Project, Symbol


def is_special(name: str) -> bool:
    """Whether the language gives this name a meaning, as it does `__init__`."""
    return name.startswith("__") and name.endswith("__")


def is_private(name: str, flags: Collection[str] = ()) -> bool:
    """Whether a name or its modifiers mark a definition as private."""
    return "private" in flags or (name.startswith(("_", "#")) and not is_special(name))


def is_public(project: Project, symbol: Symbol) -> Answer[bool]:
    """Whether a definition is offered to others. A no is certain where the definition itself says so."""
    module, parts = project.module(symbol.path), symbol.name.split(".")
    if module is None or is_private(parts[-1], symbol.node.flags):
        return Answer(False, "certain")
    if module.traits.declares_exports:
        is_exported = (
            symbol.node.parent is not module.root
            or symbol.node in exported_names(module).values()
            or any(alias.value == symbol.name for export in module.nodes("export") for alias in export)
            or any(
                binding.source.dotted == symbol.name for binding in module.root if "default" in binding.flags
            )
            or bool(commonjs_mentions(module))
        )
        return Answer(is_exported, "likely" if is_exported else "certain")
    # An object of a private class, or a name in a private module, may still be handed out.
    if any(map(is_private, parts)) or not (is_special(parts[0]) or star_offers(module, parts[0])):
        return Answer(False, "likely")
    steps = symbol.path.removesuffix(".py").split("/")
    hidden = next((at for at, step in enumerate(steps) if is_private(step)), None)
    if hidden is None:
        return Answer(True, "likely")
    packages = (project.module("/".join([*steps[:end], "__init__.py"])) for end in range(hidden + 1))
    return Answer(any(p and (parts[0] in p.top or star_statements(p)) for p in packages), "likely")
