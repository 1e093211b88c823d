"""Error pages that name a Python exception without a traceback: Django's debug page, and NetBox's and its like."""

import re

from servers.common.text.schema import Frame, ParsedError
from servers.common.text.traces.headline import typed
from servers.common.text.traces.lines import Lines, ParsedTrace, next_lines

PAGE_LINES = 60  # between the summary of Django's page and its traceback

_CLASS = re.compile(r"""<class ['"\u2018]((?:\w++\.)*+[A-Z]\w*+)['"\u2019]>[`*"]*+""")
_NAMES_AN_ERROR = re.compile(
    r"\b(?:exceptions?|errors?|exc)\.|(?:Error|Exception|DoesNotExist|Returned|NotFound|Timeout|Denied|Http404)$"
)
_NOT_THE_MESSAGE = re.compile(r"Python version|NetBox version|If further assistance|Traceback|File \"|<class ")
_TYPE = re.compile(r"Exception Type:\s++((?!EXC_)[A-Za-z_][\w.]*+)(?: at /.*)?")
_LOCATION = re.compile(
    r"Exception Location:\s++(?P<file>.+?)(?: in (?P<old>\w++))?, line (?P<line>\d{1,9})(?:, in (?P<new>\S++))?"
)


def read(lines: Lines, at: int) -> ParsedTrace | None:
    text = lines[at].text
    if "<class " in text:
        return _class_and_message(lines, at)
    return _debug_page(lines, at) if text.startswith("Exception Type:") else None


def _class_and_message(lines: Lines, at: int) -> ParsedTrace | None:
    text = lines[at].text
    found = _CLASS.search(text)
    if not found or not _NAMES_AN_ERROR.search(found[1]) or typed(text[: found.start()]):
        return None
    rest = text[found.end() :]
    if not rest.strip(": "):
        following = next((line.text for _, line in next_lines(lines, at + 1, 1)), "")
        message = "" if _NOT_THE_MESSAGE.match(following) else following
    else:  # in a sentence, only a colon or a quotation shows that a message follows
        is_message = not found.start() or rest.startswith((":", " '", ' "')) or rest[1:2].isupper()
        message = rest.lstrip(":-, ").partition(" Python version:")[0] if is_message else ""
    return ParsedTrace([ParsedError(type=found[1], message=message)], at + 1)


def _debug_page(lines: Lines, at: int) -> ParsedTrace | None:
    named = _TYPE.fullmatch(lines[at].text)
    page = [line.text for _, line in next_lines(lines, at + 1, PAGE_LINES)]
    if not named or not page or not page[0].startswith("Exception Value:"):
        return None
    message = page[0].removeprefix("Exception Value:").strip() or "".join(page[1:2])
    error = ParsedError(type=named[1], message="" if message.startswith("Exception Location:") else message)
    place = next(filter(None, map(_LOCATION.fullmatch, page[:6])), None)
    if place and not any(text.startswith("Traceback (most") for text in page):  # which has this frame and the rest
        error.frames = [Frame(file=place["file"], line=int(place["line"]), function=place["new"] or place["old"])]
    return ParsedTrace([error], at + 1)
