"""Parses the stack traces of a log's highest-ranked errors, and shortens them to fit a digest."""

import re
from collections.abc import Iterator
from itertools import chain

from servers.common.text.library_frames import is_library_frame
from servers.common.text.redact import Redactor
from servers.common.text.redact.rules import re2_pattern
from servers.common.text.schema import Frame, ParsedError
from servers.common.text.traces import parse_errors
from servers.zendesk.attachments.entries import EXCEPTION, FRAME, excerpt
from servers.zendesk.attachments.groups import LineContext, MessageGroup
from servers.zendesk.attachments.levels import LogLevel

FRAMES_SHOWN = (10, 5, 3, 3)  # for the first error, the second, and so on; there are no more errors than this
MOST_PARSED = 12
MOST_CAUSES = 3
LONGEST_MESSAGE = 240
_GAP = 12  # other lines in a row that a trace may hold: a long message, or another thread's entries
_WITHIN_A_TRACE = rf"{FRAME}|^(?:[ \t>E]|-+>|$)|\.[A-Za-z]{{1,4}}[:#]\d|\.py in |\w\(\w+(?:\.\w+)?:\d+\)"


def errors_of(
    crashes: list[ParsedError], groups: list[MessageGroup], stray: LineContext | None, redactor: Redactor
) -> list[ParsedError]:
    found: dict[tuple[str | None, str], ParsedError] = {}
    for error in chain(crashes, _candidates(groups, stray, redactor)):
        found.setdefault(_identity(error), error)
        causes = {_identity(cause) for each in found.values() for cause in each.chain()[1:]}
        found = {identity: each for identity, each in found.items() if identity not in causes or each.cause}
        if len(found) > len(FRAMES_SHOWN):
            break
    return [_cut_to_fit(error, frames, redactor) for error, frames in zip(found.values(), FRAMES_SHOWN, strict=False)]


def _identity(error: ParsedError) -> tuple[str | None, str]:
    return error.type, error.frames[0].to_json() if error.frames else re.sub(r"\d+", "", error.message)


def _candidates(groups: list[MessageGroup], stray: LineContext | None, redactor: Redactor) -> Iterator[ParsedError]:
    """Best first: errors with a trace, then those that are only named."""
    traced: set[str | None] = set()
    for error in _traced(groups, redactor):
        traced.update(each.type for each in error.chain())
        yield error
    if stray and not traced:
        for error in _parse(_trace_text(stray), redactor):
            traced.update(each.type for each in error.chain())
            yield error
    for group in groups[:MOST_PARSED]:
        if group.level >= LogLevel.ERROR:
            yield from (error for error in parse_errors(group.message)[:1] if error.type and error.type not in traced)


def _traced(groups: list[MessageGroup], redactor: Redactor) -> Iterator[ParsedError]:
    """The errors that have a trace. Each group's first trace comes before any group's second."""
    contexts = [(place, group, context) for group in groups for place, context in enumerate(group.traces.values())]
    parsed: dict[tuple[bytes, ...], list[ParsedError]] = {}
    for _, group, context in sorted(contexts, key=lambda each: each[0])[:MOST_PARSED]:
        text = _trace_text(context)
        outline = tuple(re2_pattern(rf"{FRAME}|\w*(?:{EXCEPTION})").findall(text))
        if outline not in parsed:  # an entry and the last line of its trace are two groups with one trace
            parsed[outline] = [
                error for error in _parse(text, redactor) if error.type and (error.frames or error.cause)
            ]
        # A context may also hold its neighbours' traces, cut at its edges. The fullest copy is the whole one.
        if errors := parsed[outline]:
            yield max(
                errors,
                key=lambda error: (
                    _match_with_line(error, group.message),
                    sum(len(each.frames) for each in error.chain()),
                ),
            )


def _match_with_line(error: ParsedError, line: str) -> int:
    return max(
        bool(each.type and each.type in line) + bool(each.message and each.message[:40] in line)
        for each in error.chain()
    )


def _parse(text: bytes, redactor: Redactor) -> list[ParsedError]:
    return parse_errors(redactor(text.decode(errors="replace")))


def _trace_text(context: LineContext) -> bytes:
    before = _until_frames_end(context.before.split(b"\n")[-2::-1])
    after = _until_frames_end(context.after.split(b"\n")[1:])
    return b"\n".join([*reversed(before), context.line, *after])


def _until_frames_end(lines: list[bytes]) -> list[bytes]:
    """Drops the lines after the trace, which ends at a gap of more than _GAP other lines."""
    last = 0
    for place, line in enumerate(lines):
        if re2_pattern(_WITHIN_A_TRACE).search(line):
            last = place
        elif place - last > _GAP:
            return lines[: last + _GAP // 2]
    return lines


def _cut_to_fit(error: ParsedError, most: int, redactor: Redactor) -> ParsedError:
    """Limits causes, frames and lengths. Redacts again, as the parser rejoins text that wrapping had split."""
    links = error.chain()
    cut = None
    for each in reversed(links if len(links) <= MOST_CAUSES else [*links[: MOST_CAUSES - 1], links[-1]]):
        frames = [
            Frame(
                file=redactor(frame.file)[-200:],
                line=frame.line,
                function=frame.function and redactor(frame.function)[-200:],
            )
            for frame in _most_useful_frames(each.frames, most if len(links) == 1 else most // 2 + 1)
        ]
        message = excerpt(redactor(each.message), 0, LONGEST_MESSAGE)
        cut = ParsedError(type=each.type and redactor(each.type)[-200:], message=message, frames=frames, cause=cut)
    assert cut
    return cut


def _most_useful_frames(frames: list[Frame], most: int) -> list[Frame]:
    """Keeps the innermost frame, then prefers the application's own to those of libraries."""
    places = sorted(range(len(frames)), key=lambda place: place > 0 and is_library_frame(frames[place]))
    return [frames[place] for place in sorted(places[:most])]
