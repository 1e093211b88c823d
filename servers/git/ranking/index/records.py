"""The record that the index keeps of one file. It depends only on the content, so all revisions share it."""

from array import array
from enum import IntEnum

import numpy as np

from servers.git.ranking.index.keys import (
    END_OF_ROW,
    distinct_keys,
    encode_names,
    encode_terms,
    hash_key,
    join_columns,
    split_words,
    term_row,
)
from servers.git.ranking.index.outline import Definition, outline

SOURCE_COLUMNS = 8
PASSAGE_COLUMNS = 2
PASSAGE_WORDS = 400
LONGEST_MEAN_LINE = 300  # past this a file is minified, or data
LONGEST_OUTER_FUNCTION = 300  # in lines; a longer one is a wrapper, so its inner functions are ranked separately


class LineKind(IntEnum):
    CODE = 0
    PROSE = 1
    IMPORT = 2


class PartKind(IntEnum):
    """A file is ranked in parts: each function, each type without its functions, and the rest of the module."""

    MODULE = 0
    TYPE = 1
    FUNCTION = 2
    LOCAL = 3  # a definition whose lines count towards the function around it


def source_record(content: bytes, suffix: str) -> bytes:
    """Packs a source file as the columns that CodeIndex unpacks."""
    content = text_or_empty(content) + b"\n"
    line_count = content.count(b"\n")
    found = outline(content, suffix) if len(content) > 1 else outline(b"", "")
    kinds = np.zeros(line_count, np.uint8)
    for kind, spans in ((LineKind.PROSE, found.prose), (LineKind.IMPORT, found.imports)):
        for start, end in spans:
            kinds[start - 1 : end] = kind

    line_parts = np.zeros(line_count, np.int32)
    # Five numbers for each part: start, end, kind, the part around it, and whether it is a function.
    parts = array("i", (1, line_count, PartKind.MODULE, 0, 0))
    for number, definition in enumerate(found.definitions, 1):
        outer = int(line_parts[definition.start - 1])
        outer_start, outer_end = parts[5 * outer : 5 * outer + 2]
        is_local = definition.is_local and outer_end - outer_start < LONGEST_OUTER_FUNCTION
        part = PartKind.LOCAL if is_local else PartKind.FUNCTION if definition.is_function else PartKind.TYPE
        parts.extend((definition.start, definition.end, part, outer, definition.is_function))
        if not is_local:
            line_parts[_start_with_comment(definition, kinds, suffix) - 1 : definition.end] = number

    names = ["", *(definition.name for definition in found.definitions)]
    words = split_words(content)
    return join_columns(
        encode_terms(words),
        encode_names(words),
        kinds.tobytes(),
        line_parts.tobytes(),
        parts.tobytes(),
        array("I", [hash_key(piece) for name in names for piece in f"..{name}".split(".")[-2:]]).tobytes(),
        b"".join(term_row(name.rpartition(".")[2]) for name in names),
        "\n".join(names).encode(),
    )


def passage_record(content: bytes) -> bytes:
    """A test file, as passages of distinct words."""
    words = split_words(text_or_empty(content).replace(b"\n", b" "))
    passages = [dict.fromkeys(words[start : start + PASSAGE_WORDS]) for start in range(0, len(words), PASSAGE_WORDS)]
    return join_columns(
        b"".join(distinct_keys(encode_terms(passage)) + END_OF_ROW for passage in passages),
        b"".join(encode_names(passage) + END_OF_ROW for passage in passages),
    )


def text_or_empty(content: bytes) -> bytes:
    """The content, or nothing for a binary or minified file."""
    is_text = b"\0" not in content[:8000] and len(content) <= LONGEST_MEAN_LINE * (content.count(b"\n") + 10)
    return content if is_text else b""


def _start_with_comment(definition: Definition, kinds: np.ndarray, suffix: str) -> int:
    """The definition's first line, including the comment above it. Python has docstrings instead."""
    start = definition.start
    while not suffix.startswith("py") and start > 1 and kinds[start - 2] == LineKind.PROSE:
        start -= 1
    return start
