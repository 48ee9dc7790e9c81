"""Lower tree-sitter's TypeScript tree to the small tree."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from demur.syntax.node import EMPTY, NO_FLAGS, STORE, Node, block
from demur.syntax.tree_sitter_nodes import Walker, has_token, parts_of, span_of, text_of, unescape, word_of

if TYPE_CHECKING:
    from tree_sitter import Node as Raw

_COMPARISONS = {
    "===": "==", "!==": "!=", "==": "==", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">=",
    "in": "in", "instanceof": "instanceof",
}  # fmt: skip
_BOOLEANS = {"&&": "and", "||": "or", "??": "??"}
_MODIFIERS = {"async": "async", "static": "static", "abstract": "abstract", "get": "get", "set": "set"}
_DECLARE = frozenset({"declare"})


def lower(program: Raw) -> Node:
    """Raises RecursionError beyond `MAX_DEPTH`."""
    return Node("module", "typescript", _Lowering().statements(parts_of(program)), span_of(program))


def _stored(target: Node) -> Node:
    """Mark the names that a pattern binds."""
    if target.kind == "name":
        target.flags = STORE
    elif target.kind in ("sequence", "dict"):
        for child in target:
            _stored(child)
    elif target.kind in ("pair", "spread"):
        _stored(target.source)
    return target


def _flagged(node: Node, *flags: str) -> Node:
    node.flags = node.flags.union(flags)
    return node


class _Lowering(Walker):
    """One method for each type of grammar node, named after it."""

    def on_empty_statement(self, raw: Raw) -> Node:
        return EMPTY

    on_hash_bang_line = on_empty_statement

    def on_statement_block(self, raw: Raw) -> Node:
        return self.body(raw)

    def on_labeled_statement(self, raw: Raw) -> Node:
        return self.field(raw, "body")

    def on_ambient_declaration(self, raw: Raw) -> Node:
        if has_token(raw, "global"):
            return Node("type", "global", [self.first(raw)], span_of(raw), frozenset({"ambient"}))
        return block([_flagged(node, "ambient") for node in self.statements(parts_of(raw))])

    def on_function_declaration(self, raw: Raw) -> Node:
        body = raw.child_by_field_name("body")
        flags = {_MODIFIERS[child.type] for child in raw.children if child.type in _MODIFIERS}
        name = word_of(raw.child_by_field_name("name"))
        flags |= {"generator"} if has_token(raw, "*") else set()
        flags |= {"signature"} if body is None else set()
        flags |= {"lambda"} if raw.type == "arrow_function" else set()
        flags |= {"private"} if name.startswith("#") or self.is_private(raw) else set()
        if body is not None and body.type != "statement_block":
            statements = block([Node("return", "", [self.one(body)], span_of(body))])
        else:
            statements = self.body(body)
        lone = raw.child_by_field_name("parameter")
        params = [
            self.param(p) for p in ([lone] if lone else parts_of(raw.child_by_field_name("parameters")))
        ]
        parts = (block(self.decorators(raw)), block(params), self.field(raw, "return_type"), statements)
        return Node("function", name, parts, span_of(raw), frozenset(flags))

    on_function_expression = on_generator_function = on_generator_function_declaration = (
        on_function_declaration
    )
    on_arrow_function = on_method_definition = on_function_signature = on_function_declaration
    on_method_signature = on_abstract_method_signature = on_function_declaration

    def is_private(self, raw: Raw) -> bool:
        return any(c.type == "accessibility_modifier" and text_of(c) == "private" for c in raw.children)

    def decorators(self, raw: Raw) -> list[Node]:
        """Decorators, then type parameters as `(T := [])`."""
        found = [self.one(child) for child in raw.children_by_field_name("decorator")]
        return found + self.each(raw.child_by_field_name("type_parameters"))

    def on_type_parameter(self, raw: Raw) -> Node:
        name, *limits = self.each(raw)
        return Node(
            "assign",
            ":=",
            (_stored(name), Node("sequence", "list", limits, span_of(raw)), EMPTY),
            span_of(raw),
        )

    def param(self, raw: Raw) -> Node:
        pattern = self.one(raw.child_by_field_name("pattern") or raw)
        flags = {"optional"} if raw.type == "optional_parameter" else set()
        flags |= (
            {"member"} if has_token(raw, "accessibility_modifier") or has_token(raw, "readonly") else set()
        )
        if pattern.kind == "spread":
            pattern = pattern.source
            flags.add("*")
        plain = pattern.kind == "name"
        parts = (self.field(raw, "type"), self.field(raw, "value"), EMPTY if plain else _stored(pattern))
        return Node("param", pattern.value if plain else "", parts, span_of(raw), frozenset(flags))

    def on_class_declaration(self, raw: Raw) -> Node:
        heritage = next((part for part in parts_of(raw) if part.type == "class_heritage"), None)
        bases: list[Node] = []
        for clause in parts_of(heritage):
            bases += self.each(clause) if clause.type == "extends_clause" else [self.other(clause)]
        members: list[Node] = []
        waiting: list[Node] = []
        for part in parts_of(raw.child_by_field_name("body")):
            if part.type == "decorator":
                waiting.append(self.one(part))
            else:
                members.append(self.decorated(self.one(part), waiting))
                waiting = []
        parts = (block(self.decorators(raw)), block(bases), block(members))
        flags = frozenset({"abstract"}) if has_token(raw, "abstract") else NO_FLAGS
        return Node("class", text_of(raw.child_by_field_name("name")), parts, span_of(raw), flags)

    on_class = on_abstract_class_declaration = on_class_declaration

    def decorated(self, node: Node, decorators: list[Node]) -> Node:
        if not decorators or node.kind not in ("function", "class"):
            return node
        parts = (block([*decorators, *node.decorators]), *node.children[1:])
        return Node(node.kind, node.value, parts, node.span, node.flags)

    def on_public_field_definition(self, raw: Raw) -> Node:
        target = Node("name", word_of(raw.child_by_field_name("name")), (), span_of(raw), STORE)
        flags = {"static"} if has_token(raw, "static") else set()
        flags |= {"private"} if target.value.startswith("#") or self.is_private(raw) else set()
        return _flagged(self.declared(raw, target), *flags)

    def declared(self, raw: Raw, target: Node) -> Node:
        source, annotation = self.field(raw, "value"), self.field(raw, "type")
        if (
            target.kind == "name"
            and source.kind in ("function", "class")
            and source.value in ("", target.value)
        ):
            parts = list(source.children)
            if annotation and source.kind == "function" and not source.annotation:
                parts[2] = annotation
            return Node(source.kind, target.value, parts, span_of(raw), source.flags)
        return Node("assign", "=", (target, source, annotation), span_of(raw), _DECLARE)

    def on_lexical_declaration(self, raw: Raw) -> Node:
        declarators = [part for part in parts_of(raw) if part.type == "variable_declarator"]
        declared = [self.declared(part, _stored(self.field(part, "name"))) for part in declarators]
        keyword = raw.children[0].type
        return block(
            [_flagged(n, keyword) if n.kind == "assign" and keyword != "let" else n for n in declared]
        )

    on_variable_declaration = on_lexical_declaration

    def on_interface_declaration(self, raw: Raw) -> Node:
        name = raw.child_by_field_name("name")
        parts = [self.one(part) for part in parts_of(raw) if part != name]
        return Node("type", word_of(name), parts, span_of(raw), frozenset({raw.type.split("_")[0]}))

    on_type_alias_declaration = on_enum_declaration = on_internal_module = on_module = (
        on_interface_declaration
    )

    def on_import_statement(self, raw: Raw) -> Node:
        source = raw.child_by_field_name("source")
        aliases: list[Node] = []
        for clause in parts_of(raw):
            if clause.type == "import_require_clause":
                source = clause.child_by_field_name("source")
                aliases.append(self.alias("", parts_of(clause)[0]))
            for part in parts_of(clause) if clause.type == "import_clause" else ():
                if part.type == "named_imports":
                    aliases += self.each(part)
                elif part.type == "namespace_import":
                    aliases += [self.alias("", name) for name in parts_of(part)]
                else:
                    aliases.append(self.alias("default", part))
        return Node("import", word_of(source), aliases, span_of(raw), self.type_only(raw))

    def type_only(self, raw: Raw) -> frozenset[str]:
        return frozenset({"type-only"}) if has_token(raw, "type") or has_token(raw, "typeof") else NO_FLAGS

    def alias(self, name: str, local: Raw) -> Node:
        return Node("alias", name, [Node("name", word_of(local), (), span_of(local), STORE)], span_of(local))

    def on_import_specifier(self, raw: Raw) -> Node:
        name = raw.child_by_field_name("name")
        alias = self.alias(word_of(name), raw.child_by_field_name("alias") or name or raw)
        return _flagged(alias, *self.type_only(raw))

    on_export_specifier = on_import_specifier

    def on_export_statement(self, raw: Raw) -> Node:
        marks = ("export", "default") if has_token(raw, "default") else ("export",)
        if declaration := raw.child_by_field_name("declaration"):
            decorators = self.decorators(raw)
            nodes = [self.decorated(node, decorators) for node in self.statements([declaration])]
            return block([_flagged(node, *marks) for node in nodes])
        if has_token(raw, "default") or has_token(raw, "="):
            target = Node(
                "name", "default" if has_token(raw, "default") else "export=", (), span_of(raw), STORE
            )
            value = raw.child_by_field_name("value")
            if value is None:
                return Node(
                    "assign", "=", (target, self.first(raw), EMPTY), span_of(raw), _DECLARE | set(marks)
                )
            return _flagged(self.declared(raw, target), *marks)
        aliases = [Node("alias", "*", (EMPTY,), span_of(raw))] if has_token(raw, "*") else []
        for part in parts_of(raw):
            if part.type == "export_clause":
                aliases += self.each(part)
            elif part.type == "namespace_export":
                aliases.append(self.alias("", part.children[-1]))
        return Node(
            "export", word_of(raw.child_by_field_name("source")), aliases, span_of(raw), self.type_only(raw)
        )

    def on_if_statement(self, raw: Raw) -> Node:
        orelse = self.body(next(iter(parts_of(raw.child_by_field_name("alternative"))), None))
        parts = (self.field(raw, "condition"), self.body(raw.child_by_field_name("consequence")), orelse)
        return Node("if", "", parts, span_of(raw))

    def on_for_in_statement(self, raw: Raw) -> Node:
        body = self.body(raw.child_by_field_name("body"))
        parts = (_stored(self.field(raw, "left")), self.field(raw, "right"), body, block([]))
        flags = {"declare"} if raw.child_by_field_name("kind") else set()
        flags |= {"async"} if has_token(raw, "await") else set()
        flags |= {"var"} if has_token(raw, "var") else set()
        flags |= {"keys"} if has_token(raw, "in") else set()
        return Node("loop", "for", parts, span_of(raw), frozenset(flags))

    def on_while_statement(self, raw: Raw) -> Node:
        start, step = raw.child_by_field_name("initializer"), raw.child_by_field_name("increment")
        body = self.body(raw.child_by_field_name("body"))
        parts = (self.body(start) if start else EMPTY, self.field(raw, "condition"), body, self.body(step))
        return Node("loop", "do" if raw.type == "do_statement" else "while", parts, span_of(raw))

    on_for_statement = on_do_statement = on_while_statement

    def on_try_statement(self, raw: Raw) -> Node:
        handler, finalizer = raw.child_by_field_name("handler"), raw.child_by_field_name("finalizer")
        cleanup = self.body(finalizer.child_by_field_name("body") if finalizer else None)
        handlers = block([self.one(handler)] if handler else [])
        return Node(
            "try",
            "",
            (self.body(raw.child_by_field_name("body")), handlers, block([]), cleanup),
            span_of(raw),
        )

    def on_catch_clause(self, raw: Raw) -> Node:
        caught, body = self.field(raw, "parameter"), self.body(raw.child_by_field_name("body"))
        if caught and caught.kind != "name":
            error = Node("name", "error", (), caught.span)
            body = block([Node("assign", "=", (_stored(caught), error, EMPTY), caught.span, _DECLARE), *body])
            caught = error
        return Node("handler", caught.value, (EMPTY, body), span_of(raw))

    def on_switch_statement(self, raw: Raw) -> Node:
        cases = block(self.each(raw.child_by_field_name("body")))
        return Node("switch", "", (self.field(raw, "value"), cases), span_of(raw))

    def on_switch_case(self, raw: Raw) -> Node:
        parts = [part for part in raw.children_by_field_name("body") if part.type != "comment"]
        body = self.body(parts[0]) if len(parts) == 1 else block(self.statements(parts))
        return Node("case", "", (self.field(raw, "value"), EMPTY, body), span_of(raw))

    on_switch_default = on_switch_case

    def on_return_statement(self, raw: Raw) -> Node:
        return Node("return", "", [self.first(raw)], span_of(raw))

    def on_throw_statement(self, raw: Raw) -> Node:
        return Node("raise", "", [self.first(raw), EMPTY], span_of(raw))

    def on_break_statement(self, raw: Raw) -> Node:
        return Node(raw.type.partition("_")[0], text_of(raw.child_by_field_name("label")), (), span_of(raw))

    on_continue_statement = on_break_statement

    def on_await_expression(self, raw: Raw) -> Node:
        return Node("await", "", [self.first(raw)], span_of(raw))

    def on_yield_expression(self, raw: Raw) -> Node:
        return Node("yield", "from" * has_token(raw, "*"), [self.first(raw)], span_of(raw))

    def on_identifier(self, raw: Raw) -> Node:
        return Node("name", text_of(raw), (), span_of(raw))

    on_this = on_super = on_import = on_identifier

    def on_type_identifier(self, raw: Raw) -> Node:
        return Node("name", text_of(raw), (), span_of(raw), frozenset({"type"}))

    def on_nested_type_identifier(self, raw: Raw) -> Node:
        return Node("attribute", text_of(raw.children[-1]), [self.first(raw)], span_of(raw))

    def on_member_expression(self, raw: Raw) -> Node:
        node = self.fields("attribute", raw, "object", value=text_of(raw.child_by_field_name("property")))
        return _flagged(node, "optional") if raw.child_by_field_name("optional_chain") else node

    on_nested_identifier = on_member_expression

    def on_subscript_expression(self, raw: Raw) -> Node:
        node = self.fields("subscript", raw, "object", "index")
        return _flagged(node, "optional") if raw.child_by_field_name("optional_chain") else node

    def on_call_expression(self, raw: Raw) -> Node:
        listed = raw.child_by_field_name("arguments")
        arguments = [self.one(listed)] if listed and listed.type == "template_string" else self.each(listed)
        is_new = raw.type == "new_expression"
        callee = self.field(raw, "constructor" if is_new else "function")
        types = raw.child_by_field_name("type_arguments")
        awaited = types is not None and callee.kind == "await"  # the grammar's `(await f)<T>()`
        if types:
            callee = Node(
                "cast", "<>", (callee.source if awaited else callee, self.other(types)), callee.span
            )
        flags = {"new"} if is_new else {"optional"} if has_token(raw, "?.") else set()
        call = Node("call", "", [callee, *arguments], span_of(raw), frozenset(flags))
        return Node("await", "", [call], span_of(raw)) if awaited else call

    on_new_expression = on_call_expression

    def on_spread_element(self, raw: Raw) -> Node:
        return Node("spread", "*", [self.first(raw)], span_of(raw))

    on_rest_pattern = on_spread_element

    def on_assignment_expression(self, raw: Raw) -> Node:
        operator = text_of(raw.child_by_field_name("operator")) or "="
        parts = (_stored(self.field(raw, "left")), self.field(raw, "right"), EMPTY)
        return Node(
            "assign", operator, parts, span_of(raw), _DECLARE if has_token(raw, "using") else NO_FLAGS
        )

    on_augmented_assignment_expression = on_assignment_pattern = on_assignment_expression

    def on_update_expression(self, raw: Raw) -> Node:
        parts = (_stored(self.field(raw, "argument")), Node("constant", 1, (), span_of(raw)), EMPTY)
        return Node("assign", "+=" if has_token(raw, "++") else "-=", parts, span_of(raw))

    def on_binary_expression(self, raw: Raw) -> Node:
        operator = text_of(raw.child_by_field_name("operator"))
        if operator in _COMPARISONS:
            node = self.fields("compare", raw, "left", "right", value=_COMPARISONS[operator])
            return _flagged(node, "loose") if operator in ("==", "!=") else node
        if operator not in _BOOLEANS:
            return self.fields("binary", raw, "left", "right", value=operator)
        left, right = self.field(raw, "left"), self.field(raw, "right")
        chained = left.kind == "boolean" and left.value == _BOOLEANS[operator]
        return Node("boolean", _BOOLEANS[operator], [*(left if chained else [left]), right], span_of(raw))

    def on_unary_expression(self, raw: Raw) -> Node:
        operator = text_of(raw.child_by_field_name("operator"))
        if operator == "delete":
            return self.fields("delete", raw, "argument")
        return self.fields("unary", raw, "argument", value="not" if operator == "!" else operator)

    def on_ternary_expression(self, raw: Raw) -> Node:
        return self.fields("conditional", raw, "condition", "consequence", "alternative")

    def on_as_expression(self, raw: Raw) -> Node:
        parts = [*self.each(raw), EMPTY, EMPTY][:2]
        if raw.type == "type_assertion":
            return Node("cast", "as", parts[::-1], span_of(raw))
        return Node("cast", next(c.type for c in raw.children if not c.is_named), parts, span_of(raw))

    on_satisfies_expression = on_non_null_expression = on_type_assertion = on_as_expression

    def on_array(self, raw: Raw) -> Node:
        return Node("sequence", "list", self.each(raw), span_of(raw))

    on_array_pattern = on_array

    def on_object(self, raw: Raw) -> Node:
        return Node("dict", "", self.each(raw), span_of(raw))

    on_object_pattern = on_object

    def on_pair(self, raw: Raw) -> Node:
        key = raw.child_by_field_name("key")
        plain = key is not None and key.type == "property_identifier"
        index = Node("constant", text_of(key), (), span_of(key)) if key and plain else self.one(key)
        return Node("pair", "", (index, self.field(raw, "value")), span_of(raw))

    on_pair_pattern = on_pair

    def shorthand(self, raw: Raw, name: str, source: Node) -> Node:
        return Node(
            "pair",
            "",
            (Node("constant", name, (), span_of(raw)), source),
            span_of(raw),
            frozenset({"shorthand"}),
        )

    def on_shorthand_property_identifier(self, raw: Raw) -> Node:
        return self.shorthand(raw, text_of(raw), self.on_identifier(raw))

    on_shorthand_property_identifier_pattern = on_shorthand_property_identifier

    def on_object_assignment_pattern(self, raw: Raw) -> Node:
        left = raw.child_by_field_name("left") or raw
        parts = (_stored(self.on_identifier(left)), self.field(raw, "right"), EMPTY)
        return self.shorthand(raw, text_of(left), Node("assign", "=", parts, span_of(raw)))

    def on_string(self, raw: Raw) -> Node:
        return Node("constant", word_of(raw), (), span_of(raw))

    def on_template_string(self, raw: Raw) -> Node:
        if not has_token(raw, "template_substitution"):
            return Node("constant", unescape(text_of(raw)[1:-1]), (), span_of(raw))
        return Node("template", "", self.each(raw), span_of(raw))

    def on_string_fragment(self, raw: Raw) -> Node:
        return Node("constant", unescape(text_of(raw)), (), span_of(raw))

    on_escape_sequence = on_string_fragment

    def on_number(self, raw: Raw) -> Node:
        digits = text_of(raw).replace("_", "").removesuffix("n")
        try:
            value = int(digits, 0) if re.fullmatch(r"0[box].+|[1-9]\d*|0", digits, re.I) else float(digits)
        except ValueError:
            return self.other(raw)
        return Node("constant", value, (), span_of(raw))

    def on_true(self, raw: Raw) -> Node:
        flags = frozenset({"undefined"}) if raw.type == "undefined" else NO_FLAGS
        return Node("constant", {"true": True, "false": False}.get(raw.type), (), span_of(raw), flags)

    on_false = on_null = on_undefined = on_true

    def on_regex(self, raw: Raw) -> Node:
        return Node("constant", text_of(raw), (), span_of(raw), frozenset({"regex"}))
