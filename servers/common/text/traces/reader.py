"""Tries each language's reader on each repaired line, and merges repeated errors."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from servers.common.text.schema import ParsedError
from servers.common.text.traces.languages import django, go, php, pytest, python, r, ruby, rust, stacked
from servers.common.text.traces.lines import Lines
from servers.common.text.traces.repair import repair

MOST_FRAMES = 200
MOST_CAUSES = 10
COMPARED_CHARACTERS = 24  # that a shortened repeat of a message must keep

# The last takes any "Type: message", so the stricter ones go first.
_READERS = (
    python.read,
    django.read,
    pytest.read,
    go.read,
    rust.read,
    php.read,
    ruby.read,
    r.read,
    php.read_place,
    stacked.read,
)
_FRAME_TESTS = [language.is_frame for language in (python, stacked, go, php, pytest, ruby, rust)]


def read_errors(passages: Iterable[str]) -> list[ParsedError]:
    streams = (lines for passage in passages for lines in repair(passage, _is_frame))
    errors = _merged([_linked(chain) for lines in streams for chain in _chains(lines)])
    return sorted(errors, key=php.is_minor)


def _is_frame(text: str) -> bool:
    return any(test(text) for test in _FRAME_TESTS)


def _chains(lines: Lines) -> Iterator[list[ParsedError]]:
    at = 0
    while at < len(lines):
        found = None
        for read in _READERS if lines[at].text else ():
            if found := read(lines, at):
                if found.chain:
                    yield found.chain
                break
        at = max(at + 1, found.end if found else 0)


def _linked(chain: list[ParsedError]) -> ParsedError:
    """Turns a list of an error and its causes into one error with nested causes."""
    cause = None
    for error in reversed([*chain[:-1][:MOST_CAUSES], chain[-1]]):  # the original cause is always kept
        frames = [frame for frame, _ in groupby(error.frames)][:MOST_FRAMES]  # recursion repeats a frame
        cause = ParsedError(type=error.type, message=error.message.strip(), frames=frames, cause=cause)
    assert cause
    return cause


def _merged(errors: list[ParsedError]) -> list[ParsedError]:
    """Drop exact repeats, and a mention (in a subject, say) of an error that is also there with its frames."""
    distinct = list({error.to_json(): error for error in errors}.values())
    with_frames = {
        _type_and_message(link, length)
        for error in distinct
        for link in error.chain()
        if error.cause or _has_line(error)
        for length in range(min(len(link.message), COMPARED_CHARACTERS) + 1)
    }
    with_message = {_type_and_message(error, 0) for error in distinct if error.message}

    def is_only_a_mention(error: ParsedError) -> bool:
        if error.cause or _has_line(error):
            return False
        if _type_and_message(error, COMPARED_CHARACTERS) in with_frames:
            return True
        return not error.message and _type_and_message(error, 0) in with_message

    return [error for error in distinct if not is_only_a_mention(error)]


def _has_line(error: ParsedError) -> bool:
    return len(error.frames) > 1 or any(frame.line or not frame.file for frame in error.frames)


def _type_and_message(error: ParsedError, length: int) -> tuple[str, str]:
    return error.short_type, error.message.partition("...")[0].rstrip(".")[:length]
