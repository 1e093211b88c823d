"""Logs whose records are not one to a line: CSV, journald's export, and JSON that is indented or wrapped in a reply."""

import csv
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from servers.common.text.redact.tables import secret_columns
from servers.zendesk.attachments.blocks import lines_in
from servers.zendesk.attachments.levels import LEVEL_FIELDS, level_in
from servers.zendesk.attachments.limits import LARGEST_RECORD, MB, MOST_CONTAINERS, FileSkipped
from servers.zendesk.attachments.records import MESSAGE_FIELDS, MOST_FIELDS
from servers.zendesk.attachments.unpack import DAMAGED

HEADER_LINES = 5  # a title, or PowerShell's #TYPE line, may come before a table's header

_JSON_ARRAY = r'\s*\[\s*\{\s*"'
_OTLP = r'\s*\{\s*"resource_?[lL]ogs"'
_OTLP_RECORDS = r'"log_?[rR]ecords"\s*:\s*\['
_REPLY_RECORDS = r'"(?:data|logs|hits|events|records|messages|entries)"\s*:\s*\[(?=\s*\{)'
_STATES_A_LEVEL = r'(?i)"(?:(?:log\.)?level\w{0,11}|severity\w{0,7}|priority|status|s)"\s*:'
_HAS_A_MESSAGE = r'(?i)"(?:\w{0,6}message|msg|body)"\s*:'
_NEXT_ITEM = re.compile(r"[\s,]*+(.)")
_EVENT_ID = r"(?:event|ereignis)[ -]?id|id d.{1,5}v[eé]n.*|イベント id"


def as_json_lines(head: str, pieces: Iterator[str]) -> Iterator[str] | None:
    """One line of JSON for each record, or None if the text that starts with `head` is in none of these forms."""
    records = _json_records(head, pieces) or _journal_records(head, pieces) or _table_records(head, pieces)
    if records is None:
        return None
    encode = json.JSONEncoder(ensure_ascii=False).encode
    return (encode(record) + "\n" for record in records)


def _json_records(head: str, pieces: Iterator[str]) -> Iterator[Any] | None:
    if re.match(_JSON_ARRAY, head) and not re.search(r"(?m)^\[.*\]\n.", head):  # and not a line of a log
        return json_items(pieces, r"\[")
    if re.match(_OTLP, head):
        return json_items(pieces, _OTLP_RECORDS, repeats=True)
    if not (head.lstrip().startswith("{") and re.search(_STATES_A_LEVEL, head) and re.search(_HAS_A_MESSAGE, head)):
        return None
    if re.match(r"\s*\{\n", head) and "\n}\n{\n" in head:
        return json_items(pieces, None)
    listed = re.search(_REPLY_RECORDS, head)
    is_reply = listed and "}\n{" not in head and not re.search(_HAS_A_MESSAGE, head[: listed.start()])
    return json_items(pieces, _REPLY_RECORDS, repeats=True) if is_reply else None


def json_items(pieces: Iterator[str], opening: str | None, *, repeats: bool = False) -> Iterator[Any]:
    """The items of the JSON array that `opening` begins, one at a time, so that memory holds only one.

    With `repeats`, those of every such array. With no `opening`, the values that follow one another in the text.
    """
    decoder, start = json.JSONDecoder(strict=False), re.compile(opening or "")
    text, at, opened, closed = "", 0, not opening, False
    while more := _read_at_least(pieces, len(text) - at):  # doubling, so that a large item is not parsed over and over
        text, at = text[at:] + more, 0
        if len(text) > 2 * LARGEST_RECORD or text.count("[") + text.count("{") > MOST_CONTAINERS:
            raise FileSkipped(
                f"JSON that is damaged, or has an entry larger than the limit of {LARGEST_RECORD // MB} MB"
            )
        while found := _NEXT_ITEM.match(text, at) if opened else start.search(text, at):
            if not opened:
                at, opened = found.end(), True
            elif found[1] == "]":
                if not repeats:
                    return
                at, opened, closed = found.end(), False, True
            else:
                try:
                    record, at = decoder.raw_decode(text, found.start(1))
                except (ValueError, RecursionError):
                    break
                yield record
    is_whole = closed and not opened if opening else not text[at:].strip()
    if not is_whole:
        raise FileSkipped(f"JSON that is {DAMAGED}")


def _read_at_least(pieces: Iterator[str], characters: int) -> str:
    taken = []
    for piece in pieces:
        taken.append(piece)
        characters -= len(piece)
        if characters < 0:
            break
    return "".join(taken)


def _journal_records(head: str, pieces: Iterator[str]) -> Iterator[dict[str, str]] | None:
    """`journalctl -o export` writes NAME=value on each line, and a blank line after each record."""

    def records() -> Iterator[dict[str, str]]:
        record: dict[str, str] = {}
        for line in lines_in(pieces):
            if record and (line.startswith("__CURSOR=") or len(record) > MOST_FIELDS):
                yield record
                record = {}
            if field := re.fullmatch(r"([A-Z_\d]++)=(.*)", line):
                record[field[1]] = field[2]
            elif line and line != "MESSAGE":  # a message of several lines follows its name and its length
                record.setdefault("MESSAGE", line[8:])
        yield record

    return records() if head.startswith("__CURSOR=") else None


def _table_records(head: str, pieces: Iterator[str]) -> Iterator[dict[str, str]] | None:
    for skipped, line in enumerate(head.split("\n")[:HEADER_LINES]):
        delimiter = max(",;\t", key=line.count)
        names = [name.strip().strip('"').lower() for name in line.split(delimiter)]
        has_text = any(name in MESSAGE_FIELDS or re.fullmatch(_EVENT_ID, name) for name in names)
        if has_text and not set(names).isdisjoint(LEVEL_FIELDS) and len(names) <= MOST_FIELDS:
            # A column of secrets is masked by its place, so such a table stays as it is.
            return None if secret_columns(line.encode(errors="ignore")) else _rows(lines_in(pieces), skipped, delimiter)
    return None


def _rows(lines: Iterator[str], skipped: int, delimiter: str) -> Iterator[dict[str, str]]:
    for _ in range(skipped):
        next(lines, "")
    rows = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        # The Event Viewer gives its last column, the message, no name.
        names = [name.strip()[:100] or "message" for name in [*next(rows, []), ""]]
        # A level's number is read by whether there is a provider.
        level_columns = [name for name in names if name.lower() in (*LEVEL_FIELDS, "providername")]
        for row in filter(any, rows):
            cells = [*row[: len(names) - 1], delimiter.join(row[len(names) - 1 :])]
            record: dict[str, str] = {}
            for name, cell in zip(names, cells, strict=False):
                if cell:
                    record[name] = f"{record[name]} {cell}" if name in record else cell
            if level := _level_name(tuple((name, record[name]) for name in level_columns if name in record)):
                record["level"] = level
            yield record
    except csv.Error:
        raise FileSkipped(f"a table that is {DAMAGED}") from None


@lru_cache(maxsize=64)  # a table has few levels and many rows
def _level_name(cells: tuple[tuple[str, str], ...]) -> str | None:
    level = level_in({name.lower(): cell for name, cell in cells})
    if level is None:
        return None
    return level.name.lower() if level else "info"
