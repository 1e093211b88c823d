"""An error's signature: lines that two reports of one fault share exactly, however they are worded."""

from collections.abc import Iterator, Sequence

from servers.common.text.library_frames import is_library_frame
from servers.common.text.schema import ParsedError

SIGNATURE_PREFIX = "§ "


def signature(errors: Sequence[ParsedError], sentry_refs: Sequence[str]) -> list[str]:
    """Each error's message, the place where it was raised, and the Sentry references."""
    lines = [*(line for error in errors[:2] for line in _of_error(error.chain()[-1])), *sentry_refs[:5]]
    return [SIGNATURE_PREFIX + " ".join(line.split())[:200] for line in dict.fromkeys(lines)]


def signature_in(text: str) -> frozenset[str]:
    return frozenset(line for line in text.split("\n") if line.startswith(SIGNATURE_PREFIX))


def _of_error(error: ParsedError) -> Iterator[str]:
    if error.message:
        yield f"{error.short_type} {error.message}"
    # Unrelated faults surface in the same library function, so the place is the innermost one outside libraries.
    for frame in error.frames:
        has_file = not frame.file.startswith("<")  # not <stdin> or <string>
        if frame.function and has_file and not is_library_frame(frame):
            file_name = frame.file.replace("\\", "/").rpartition("/")[2]
            yield f"{error.short_type} {file_name} {frame.function}"
            return
