"""A file's text as the tools show it. It is redacted before it is matched or cut, so no secret shows in part."""

from collections.abc import Iterable
from functools import partial

from servers.common.concurrency import unblocking
from servers.common.deadline import still_working
from servers.common.errors import SourceError
from servers.common.text.redact import redact_code
from servers.common.text.strings import shortened
from servers.git.ranking.index.outline import Definition, outline
from servers.git.ranking.index.roles import suffix_of
from servers.git.repo.cache import cached_per_repository
from servers.git.repo.repository import GitRepository, decode

MOST_RESULTS = 100
MOST_CHARACTERS = 12_000
LONGEST_LINE = 400
LARGEST_FILE_BYTES = 10 << 20
LARGEST_PARSED_BYTES = 1 << 20
THREAD_CHARACTERS = 50_000  # redacting or parsing more than this would hold up other calls


def is_text(content: bytes) -> bool:
    return b"\0" not in content[:8000] and len(content) <= LARGEST_FILE_BYTES


@cached_per_repository(32)
async def file_lines(repo: GitRepository, sha: str, path: str) -> list[str]:
    content = await repo.read_file(sha, path) if path else None
    if content is None:
        raise await _no_such_file(repo, sha, path)
    if not is_text(content):
        raise SourceError(
            "invalid", f"{path} is binary or larger than {LARGEST_FILE_BYTES >> 20} MB. Read another file."
        )
    return await redacted_lines(content)


async def definitions_in(path: str, lines: list[str]) -> list[Definition]:
    """Its functions and types, outer ones first. A file too large to parse has none."""
    source = "\n".join(lines).encode()
    if len(source) > LARGEST_PARSED_BYTES:
        return []
    found = await unblocking(partial(outline, source, suffix_of(path)), small=len(source) <= THREAD_CHARACTERS)
    return found.definitions


async def _no_such_file(repo: GitRepository, sha: str, path: str) -> SourceError:
    paths = [entry.path for entry in await repo.tree(sha)]
    folder = f"{path}/" if path else ""
    inside = dict.fromkeys(each.removeprefix(folder).partition("/")[0] for each in paths if each.startswith(folder))
    if inside:
        return SourceError("invalid", f"{path or '.'} is a folder. Name a file. It holds: {', '.join([*inside][:50])}.")
    namesakes = [each for each in paths if each.rpartition("/")[2].lower() == path.rpartition("/")[2].lower()]
    advice = f"Try: {', '.join(namesakes[:5])}." if namesakes else "Find it with search_code, or give another rev."
    return SourceError("not_found", f"{repo.name} has no file {path} at {sha[:12]}. {advice}")


async def redacted_lines(content: bytes) -> list[str]:
    return await redacted_text(decode(content).removesuffix("\n")) if content else []


async def redacted_text(text: str) -> list[str]:
    text = text.replace("\r\n", "\n").removesuffix("\r")
    text = await unblocking(partial(redact_code, text), small=len(text) <= THREAD_CHARACTERS)
    still_working()
    return text.split("\n")  # not splitlines: git counts only line feeds


def lines_within(lines: Iterable[str], room: int) -> list[str]:
    fitting = []
    for line in map(clipped, lines):
        room -= len(line) + 1
        if room < 0:
            break
        fitting.append(line)
    return fitting


def clipped(text: str, longest: int = LONGEST_LINE) -> str:
    return shortened(text, longest, mark=" [cut]")


def sentences(*sentences: str | bool | None) -> str | None:
    """Joins the arguments that are strings, so that a caller can pass `condition and "Sentence."`."""
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str)) or None
