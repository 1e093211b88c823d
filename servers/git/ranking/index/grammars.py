"""The tree-sitter grammar for each file suffix, and the query that finds its definitions, comments and imports."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Query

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
    "ruby": """
        (method name: (_) @name) @function
        (singleton_method name: (_) @name) @function
        (class name: (_) @name) @type
        (module name: (_) @name) @type
        (comment) @prose
    """,
    "php": """
        (function_definition name: (_) @name) @function
        (method_declaration name: (_) @name) @function
        (class_declaration name: (_) @name) @type
        (interface_declaration name: (_) @name) @type
        (trait_declaration name: (_) @name) @type
        (enum_declaration name: (_) @name) @type
        (namespace_use_declaration) @import
        (comment) @prose
    """,
    "c_sharp": """
        (method_declaration name: (_) @name) @function
        (constructor_declaration name: (_) @name) @function
        (local_function_statement name: (_) @name) @function
        (class_declaration name: (_) @name) @type
        (struct_declaration name: (_) @name) @type
        (interface_declaration name: (_) @name) @type
        (enum_declaration name: (_) @name) @type
        (record_declaration name: (_) @name) @type
        (using_directive) @import
        (comment) @prose
    """,
    "kotlin": """
        (function_declaration name: (_) @name) @function
        (class_declaration name: (_) @name) @type
        (object_declaration name: (_) @name) @type
        (import) @import
        [(line_comment) (block_comment)] @prose
    """,
    "swift": """
        (function_declaration "func" . (simple_identifier) @name) @function
        (init_declaration "init" @name) @function
        (property_declaration name: (_) @name computed_value: (_)) @function
        (class_declaration name: (_) @name) @type
        (protocol_declaration name: (_) @name) @type
        (import_declaration) @import
        [(comment) (multiline_comment)] @prose
    """,
    "c": _C,
    "cpp": f"{_C} (class_specifier name: (_) @name body: (_)) @type",
}
GRAMMARS = {
    suffix: grammar
    for grammar, suffixes in {
        "python": "py pyi pyw",
        "javascript": "js jsx mjs cjs",
        "typescript": "ts mts cts vue svelte",
        "tsx": "tsx",
        "go": "go",
        "java": "java",
        "rust": "rs",
        "ruby": "rb rake",
        "php": "php phtml",
        "c_sharp": "cs",
        "kotlin": "kt kts",
        "swift": "swift",
        "c": "c",
        "cpp": "h cc cpp cxx hh hpp hxx inl ipp cu mm",
    }.items()
    for suffix in suffixes.split()
}
# A wheel that holds several grammars has a function for each.
_SHARED_WHEELS = {"typescript": "typescript", "tsx": "typescript", "php": "php"}


@cache
def load_grammar(grammar: str) -> tuple["Language", "Query"]:
    from tree_sitter import Language, Query

    wheel = import_module(f"tree_sitter_{_SHARED_WHEELS.get(grammar, grammar)}")
    language = Language(getattr(wheel, f"language_{grammar}" if grammar in _SHARED_WHEELS else "language")())
    return language, Query(language, _QUERIES[grammar])
