"""Finds the definitions in a source file, and the lines that are comments or imports."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from servers.git.ranking.index.grammars import GRAMMARS, load_grammar

if TYPE_CHECKING:
    from tree_sitter import Node

_COMPONENT_SCRIPT = re.compile(rb"(?ms)^[ \t]*<script\b[^\n]{0,300}?>(.*?)(?:</script>|\Z)")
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
    if suffix in ("vue", "svelte"):
        source = _scripts_only(source)
    grammar = GRAMMARS.get(suffix)
    return _parsed(source, grammar) if grammar else _by_indentation(source)


def _scripts_only(component: bytes) -> bytes:
    """A component's scripts on their own lines, with its markup and styles left blank."""
    pieces = _COMPONENT_SCRIPT.split(component)
    pieces[::2] = [b"\n" * markup.count(b"\n") for markup in pieces[::2]]
    return b"".join(pieces)


def _parsed(source: bytes, grammar: str) -> Outline:
    from tree_sitter import Parser, QueryCursor

    language, query = load_grammar(grammar)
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
