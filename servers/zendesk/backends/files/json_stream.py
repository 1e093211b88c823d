"""Reads JSON of any size, holding one ticket in memory at a time."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, TextIO

import ijson

from servers.common.errors import SourceError

LARGEST_VALUE = 256 << 20  # characters in one ticket, with the files that it embeds
PIECE_CHARACTERS = 1 << 16
TICKET_LISTS = ("tickets", "results", "deleted_tickets")
LONGEST_SIDE_LIST = 1000  # of users and the like; a longer one is given in parts

# An escaped backslash or a surrogate pair; an escape that the piece may cut short; half of a pair.
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(?P<cut>.{0,10}\Z)|(?P<lone>ud[89a-f]..))", re.I)
_SURROGATE = re.compile(r"\\u[dD]")

Event = tuple[str, Any]


class JsonStream:
    """A file that is one JSON value, one a line, or several pasted together."""

    def __init__(self, name: str, text: TextIO) -> None:
        self._name = name
        self._text = text
        self._line = 1
        self._held = 0  # characters read since a value was last given
        self._cut_escape = ""
        self._events = chain.from_iterable(self._parse())

    def values(self) -> Iterator[tuple[str, Any]]:
        """Each value, with where it is. Raises SourceError.

        An array is given item by item. An object that lists tickets is given as one such object for each ticket.
        """
        try:
            for event in self._events:
                for placed in self._top_level(event):
                    yield placed
                    self._held = 0
        except ijson.JSONError as error:
            # The rest of ijson's message quotes unredacted input.
            cause = str(error).splitlines()[0].partition("error: ")[2].rstrip(".") or "it ends too soon"
            cause = cause.replace("premature EOF", "it ends too soon")
            where = f"line {self._line}: {cause}"
            raise SourceError("invalid", f"{self._name} is not valid JSON ({where}). Export it again.") from None
        except UnicodeError:
            cause = f"is not {self._text.encoding.upper().replace('_', '-')} text throughout (after line {self._line})"
            raise SourceError("invalid", f"{self._name} {cause}. Save it as UTF-8.") from None
        except RecursionError:
            where = f"{self._name}, line {self._line}"
            raise SourceError("invalid", f"{where}: this JSON is no ticket. Export it again.") from None

    def _top_level(self, first: Event) -> Iterator[tuple[str, Any]]:
        place = f"line {self._line}"
        if first[0] == "start_array":
            for number, item in enumerate(self._items(), 1):
                yield f"item {number}", item
        elif first[0] == "start_map":
            yield from self._object_in_parts(place)
        else:
            yield place, first[1]

    def _object_in_parts(self, place: str) -> Iterator[tuple[str, Any]]:
        rest: dict[str, Any] = {}
        for kind, key in self._events:
            if kind == "end_map":
                break
            event = next(self._events)
            if event[0] != "start_array" or key == "comments" or "id" in rest or "subject" in rest:
                rest[key] = self._value(event)
                continue
            rest[key] = []
            for number, item in enumerate(self._items(), 1):
                if key in TICKET_LISTS:
                    yield f"{place}, ticket {number}", {key: [item]}
                    continue
                if len(rest[key]) == LONGEST_SIDE_LIST:
                    yield place, {key: rest[key]}
                    rest[key] = []
                rest[key].append(item)
        yield place, rest

    def _items(self) -> Iterator[Any]:
        for event in self._events:
            if event[0] == "end_array":
                return
            yield self._value(event)

    def _value(self, first: Event) -> Any:
        if first[0] == "start_array":
            return list(self._items())
        if first[0] != "start_map":
            return first[1]
        built = {}
        for kind, key in self._events:
            if kind == "end_map":
                break
            event = next(self._events)
            built[key] = self._value(event) if event[0] in ("start_map", "start_array") else event[1]
        return built

    def _parse(self) -> Iterator[list[Event]]:
        """Feeds the parser at most a line at a time, so that a message can name the line."""
        events = ijson.sendable_list()
        # Without use_float, a number of thousands of digits crashes the parser.
        parser = ijson.basic_parse_coro(events, multiple_values=True, use_float=True)
        size = PIECE_CHARACTERS
        while piece := self._text.readline(size):
            self._held += len(piece)
            if self._held > LARGEST_VALUE:
                cause = f"a ticket is over the limit of {LARGEST_VALUE >> 20} MB. Leave out its largest attachments"
                raise SourceError("invalid", f"{self._name}, line {self._line}: {cause}.")
            self._send(parser, piece)
            # The parser rereads an unfinished string with each piece, so pieces grow to keep that linear.
            size = PIECE_CHARACTERS if events else min(max(size, 2 * len(piece)), LARGEST_VALUE // 4)
            yield events
            events.clear()
            self._line += piece.endswith("\n")
        self._send(parser, "\n")
        parser.close()
        yield events

    def _send(self, parser: Any, piece: str) -> None:
        piece, self._cut_escape = self._cut_escape + piece, ""
        if _SURROGATE.search(piece) or not piece.endswith("\n"):
            piece = _ESCAPE.sub(self._whole_escape, piece)
        if piece:
            parser.send(piece.encode())

    def _whole_escape(self, escape: re.Match[str]) -> str:
        """Drops half of an emoji, which a cut text may end in. The parser would garble the text beside it."""
        if escape.lastgroup == "cut":
            self._cut_escape = escape[0]
        return "" if escape.lastgroup else escape[0]
