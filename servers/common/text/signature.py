"""Lines that two reports of one fault tend to share exactly, however differently they are worded."""

import re
from collections.abc import Iterator, Sequence

from servers.common.text.schema import ParsedError

MARK = "§ "
_LIBRARY = re.compile(r"(?:site|dist)-packages|node_modules|/lib/python|/vendor/|/rustc/|^node:|^<")
_RUNTIME = ("java.", "jdk.", "sun.", "kotlin.", "System.", "runtime.", "core::", "std::")


def signature(errors: Sequence[ParsedError], sentry_refs: Sequence[str]) -> list[str]:
    """Each error's message, the place where it was raised, and the Sentry references."""
    lines = [*(line for error in errors[:2] for line in _of_error(error.chain()[-1])), *sentry_refs[:5]]
    return [MARK + " ".join(line.split())[:200] for line in dict.fromkeys(lines)]


def signature_in(text: str) -> frozenset[str]:
    return frozenset(line for line in text.split("\n") if line.startswith(MARK))


def _of_error(error: ParsedError) -> Iterator[str]:
    if error.message:
        yield f"{error.short_type} {error.message}"
    # Unrelated faults surface in the same library function, so the place is the innermost one outside libraries.
    for frame in error.frames:
        path = frame.file.replace("\\", "/")
        if frame.function and not (_LIBRARY.search(path) or frame.function.startswith(_RUNTIME)):
            yield f"{error.short_type} {path.rpartition('/')[2]} {frame.function}"
            return
