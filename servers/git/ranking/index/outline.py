"""Finds the definitions in a source file, and the lines that are comments or imports."""

import re
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

_C = """
(function_definition declarator: (_) @name) @function
(preproc_function_def name: (_) @name) @function
(struct_specifier name: (_) @name body: (_)) @type
(enum_specifier name: (_) @name body: (_)) @type
(preproc_include) @import
(comment) @prose
"""
_SCRIPT = """
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @function
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @function
(assignment_expression
  left: [(identifier) @name (member_expression property: (_) @name)]
  right: [(arrow_function) (function_expression)]) @function
(arguments (function_expression name: (_) @name) @function)
(return_statement (function_expression name: (_) @name) @function)
(class_declaration name: (_) @name) @type
(import_statement) @import
(comment) @prose
"""
_TYPED_SCRIPT = f"""{_SCRIPT}
(public_field_definition name: (_) @name value: (arrow_function)) @function
(abstract_class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
"""
_QUERIES = {
    "python": """
        (function_definition name: (_) @name) @function
        (class_definition name: (_) @name) @type
        [(import_statement) (import_from_statement)] @import
        (expression_statement (string) @prose)
        (comment) @prose
    """,
    "javascript": f"{_SCRIPT} (field_definition property: (_) @name value: (arrow_function)) @function",
    "typescript": _TYPED_SCRIPT,
    "tsx": _TYPED_SCRIPT,
    "go": """
        (function_declaration name: (_) @name) @function
        (method_declaration
          receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @function
        (type_spec name: (_) @name) @type
        (import_declaration) @import
        (comment) @prose
    """,
    "java": """
        (method_declaration name: (_) @name) @function
        (constructor_declaration name: (_) @name) @function
        (class_declaration name: (_) @name) @type
        (interface_declaration name: (_) @name) @type
        (enum_declaration name: (_) @name) @type
        (record_declaration name: (_) @name) @type
        (import_declaration) @import
        [(line_comment) (block_comment)] @prose
    """,
    "rust": """
        (function_item name: (_) @name) @function
        (macro_definition name: (_) @name) @function
        (impl_item type: (_) @name) @type
        (struct_item name: (_) @name) @type
        (enum_item name: (_) @name) @type
        (trait_item name: (_) @name) @type
        (use_declaration) @import
        [(line_comment) (block_comment)] @prose
    """,
    "c": _C,
    "cpp": f"{_C} (class_specifier name: (_) @name body: (_)) @type",
}
GRAMMARS = {
    suffix: grammar
    for grammar, suffixes in {
        "python": "py pyi pyw",
        "javascript": "js jsx mjs cjs",
        "typescript": "ts mts cts",
        "tsx": "tsx",
        "go": "go",
        "java": "java",
        "rust": "rs",
        "c": "c",
        "cpp": "h cc cpp cxx hh hpp hxx inl ipp cu mm",
    }.items()
    for suffix in suffixes.split()
}
_KEYWORD_DEFINITION = rb"([ \t]*)(?:[a-z]+ ){0,4}(?:defp?|cp?def|function|func?|sub) +(?:self\.)?(\w+[?!]?)"


class Definition(NamedTuple):
    name: str  # with its class, as in `Cart.total`
    start: int
    end: int
    is_function: bool
    is_local: bool = False  # defined inside a function


@dataclass
class Outline:
    """Lines count from 1, and a span includes its last line. An outer definition comes before those inside it."""

    definitions: list[Definition] = field(default_factory=list)
    prose: list[tuple[int, int]] = field(default_factory=list)  # comments and docstrings
    imports: list[tuple[int, int]] = field(default_factory=list)


def outline(source: bytes, suffix: str) -> Outline:
    grammar = GRAMMARS.get(suffix)
    return _parsed(source, grammar) if grammar else _by_indentation(source)


def _parsed(source: bytes, grammar: str) -> Outline:
    from tree_sitter import Parser, QueryCursor

    language, query = _load_grammar(grammar)
    found = Outline()
    named: list[tuple[Node, str, bool]] = []
    for _, captures in QueryCursor(query).matches(Parser(language).parse(source).root_node):
        if "prose" in captures:
            node = captures["prose"][0]
            before_on_line = source[node.start_byte - node.start_point[1] : node.start_byte]
            if not before_on_line.strip():
                found.prose.append(_span(node))
        elif "import" in captures:
            found.imports.append(_span(captures["import"][0]))
        elif name := ".".join(filter(None, map(_plain_name, captures.get("owner", []) + captures["name"]))):
            is_function = "function" in captures
            named.append((captures["function" if is_function else "type"][0], name, is_function))

    enclosing: list[tuple[int, Definition]] = []
    for node, name, is_function in sorted(named, key=lambda entry: entry[0].start_byte):
        while enclosing and enclosing[-1][0] <= node.start_byte:
            enclosing.pop()
        outer = enclosing[-1][1] if enclosing else None
        definition = Definition(
            f"{outer.name}.{name}" if outer else name,
            *_span(node),
            is_function,
            is_local=bool(outer and (outer.is_function or outer.is_local)),
        )
        enclosing.append((node.end_byte, definition))
        found.definitions.append(definition)
    return found


@cache
def _load_grammar(grammar: str) -> tuple["Language", "Query"]:
    from tree_sitter import Language, Query

    if grammar in ("typescript", "tsx"):
        language = Language(getattr(import_module("tree_sitter_typescript"), f"language_{grammar}")())
    else:
        language = Language(import_module(f"tree_sitter_{grammar}").language())
    return language, Query(language, _QUERIES[grammar])


def _span(node: "Node") -> tuple[int, int]:
    """A node's first and last line, counting from 1. A node that ends at column 0 ends on the line before."""
    (first, _), (last, column) = node.start_point, node.end_point
    return first + 1, max(first + 1, last + 1 if column else last)


def _plain_name(node: "Node") -> str:
    """The name inside a declarator or a type: `*Cart<T>::total(int n)` is `Cart.total`."""
    text = (node.text or b"").decode(errors="replace")
    if text.isidentifier():
        return text
    bare = re.sub(r"<[^()]*>|\[[^()]*\]|'\w+|\b(?:mut|const|dyn)\b", "", text[:300].lstrip("(")).partition("(")[0]
    return ".".join(re.findall(r"[~#$]?\w+", bare)[-2:])


def _by_indentation(source: bytes) -> Outline:
    """For a language with no grammar here: a function runs from its keyword until the indentation drops back."""
    lines = source.split(b"\n")
    starts = re.compile(_KEYWORD_DEFINITION)
    found = Outline()
    for start, line in enumerate(lines, 1):
        if not (match := starts.match(line)):
            continue
        end = start
        for number in range(start + 1, len(lines) + 1):
            if not (text := lines[number - 1].lstrip()):
                continue
            if len(lines[number - 1]) - len(text) <= len(match[1]) and not text.startswith((b"{", b")")):
                end = number if text.startswith((b"}", b"end")) else end
                break
            end = number
        found.definitions.append(Definition(match[2].decode(), start, end, is_function=True))
    return found
