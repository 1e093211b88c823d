"""Whether a file's text parses. Nothing in it is run."""

import ast
import json
import tomllib
import warnings
from collections.abc import Callable

from servers.git.ranking.index.grammars import GRAMMARS, load_grammar
from servers.git.ranking.index.roles import suffix_of


def parse_failure(path: str, text: str) -> str | None:
    """Where the text stops parsing, or None if it parses. Call this only if `has_parser`."""
    suffix = suffix_of(path)
    if suffix not in _STRICT_PARSERS:
        return _grammar_failure(GRAMMARS[suffix], text)
    try:
        _STRICT_PARSERS[suffix](text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return " ".join(str(error).split())[:200] or "it is nested too deeply"
    return None


def has_parser(path: str) -> bool:
    suffix = suffix_of(path)
    # A component's grammar is only that of its scripts.
    return suffix in _STRICT_PARSERS or (suffix in GRAMMARS and suffix not in ("vue", "svelte"))


def _grammar_failure(grammar: str, text: str) -> str | None:
    from tree_sitter import Parser

    node = Parser(load_grammar(grammar)[0]).parse(text.encode()).root_node
    if not node.has_error:
        return None
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return f"near line {node.start_point[0] + 1}"


def _parse_python(text: str) -> None:
    with warnings.catch_warnings(action="ignore"):
        ast.parse(text)


def _parse_yaml(text: str) -> None:
    import yaml

    try:
        list(yaml.parse(text, yaml.SafeLoader))
    except yaml.YAMLError as error:
        raise ValueError(error) from None


# tree-sitter's Python grammar accepts wrong indentation, which is the likeliest mistake in an edit.
_STRICT_PARSERS: dict[str, Callable[[str], object]] = {
    "py": _parse_python,
    "json": json.loads,
    "toml": tomllib.loads,
    "yaml": _parse_yaml,
    "yml": _parse_yaml,
}
