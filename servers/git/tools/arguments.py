"""Checks the paths and texts that a caller gives the Git tools."""

import re

from servers.common.errors import SourceError
from servers.common.withheld import is_withheld

LONGEST_ARGUMENT = 1000


def checked_path(path: str) -> str:
    """The path as git stores it. Empty means the whole repository."""
    parts = [part for part in _one_line(path, "path").replace("\\", "/").split("/") if part not in ("", ".")]
    if path.startswith(("-", "/", "\\")) or ".." in parts or re.match(r"[A-Za-z]:[/\\]", path):
        raise SourceError("invalid", "That path is not allowed. Give one from the repository's top, as in src/app.py.")
    if is_withheld("/".join(parts)):
        raise SourceError(
            "denied", f"{path} is withheld, as files of its kind hold secrets. Open it in your own clone."
        )
    return "/".join(parts)


def checked_query(query: str) -> str:
    if not query.strip():
        raise SourceError("invalid", "The query is empty. Give the text to look for.")
    return _one_line(query.strip(), "query")


def _one_line(text: str, name: str) -> str:
    if len(text) > LONGEST_ARGUMENT or re.search(r"[\0\n\r\ud800-\udfff]", text):
        raise SourceError("invalid", f"The {name} must be one line of at most {LONGEST_ARGUMENT:,} characters.")
    return text
