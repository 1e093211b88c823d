"""search_code: lines by text or regular expression, and files by path. No result depends on a redacted value."""

import re
from collections.abc import AsyncIterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple

import re2

from servers.common.concurrency import unblocking
from servers.common.errors import SourceError
from servers.git import schema
from servers.git.ranking.index.roles import FileRole, role_of
from servers.git.repo.repositories import Repositories
from servers.git.repo.repository import GitRepository, TreeEntry, decode
from servers.git.repo.revisions import resolve
from servers.git.tools.arguments import checked_path, checked_query
from servers.git.tools.file_text import (
    LARGEST_FILE_BYTES,
    LONGEST_LINE,
    MOST_CHARACTERS,
    MOST_RESULTS,
    THREAD_CHARACTERS,
    clipped,
    definitions_in,
    is_text,
    redacted_lines,
)

MOST_CONTEXT = 30
FILES_AT_ONCE = 200

# Any other file, such as data or a catalogue, comes just before the tests.
_ORDER: dict[FileRole | None, int] = {
    FileRole.CODE: 0,
    FileRole.TEMPLATE: 1,
    FileRole.AUXILIARY: 2,
    FileRole.RESOURCE: 3,
    FileRole.PROSE: 4,
    FileRole.TEST: 6,
}
_OTHER_FILES = 5


class _FileHits(NamedTuple):
    path: str
    lines: list[str]  # redacted
    ends: dict[int, int]  # by line number, the column at which the match ends


async def search_code(repos: Repositories, call: schema.SearchCode) -> schema.Matches:
    pattern, limit = checked_path(call.path or ""), min(call.limit, MOST_RESULTS)
    chosen = [repos.named(call.repo)] if call.repo or call.rev else list(repos)
    targets = [(repo, await resolve(repo, call.rev)) for repo in chosen]
    if pattern and not call.query:
        return await _list_files(targets, pattern, limit)
    query, context = checked_query(call.query), min(call.context, MOST_CONTEXT)
    find = _regex_hits if call.regex else _text_hits
    matches: list[schema.Match] = []
    room = MOST_CHARACTERS
    for repo, sha in targets:
        async for file in find(repo, sha, query, await _files_matching(repo, sha, pattern)):
            async for match in _matches_in(repo, file, context):
                room -= len(match.code.text if match.code else match.text)
                if len(matches) == limit or (matches and room < 0):
                    return schema.Matches(matches=matches, more="More lines match. Lengthen the query, or give a path.")
                matches.append(match)
    return schema.Matches(matches=matches)


async def _list_files(targets: Sequence[tuple[GitRepository, str]], pattern: str, limit: int) -> schema.Matches:
    found = [(repo.name, file.path) for repo, sha in targets for file in await _files_matching(repo, sha, pattern)]
    more = f"{len(found)} files match. Narrow path, or raise limit." if len(found) > limit else None
    return schema.Matches(files=[schema.RepoFile(repo=repo, path=path) for repo, path in found[:limit]], more=more)


async def _files_matching(repo: GitRepository, sha: str, pattern: str) -> list[TreeEntry]:
    """The file or folder of that name; otherwise the paths whose end, or a folder in which, the pattern matches."""
    files = await repo.tree(sha)
    if pattern:
        glob = pattern.lower().replace("[", "[[]").replace("**/", "*")  # [id].tsx is a file's name
        named = [file for file in files if f"{file.path}/".startswith(f"{pattern}/")]
        files = named or [file for file in files if fnmatchcase(f"/{file.path.lower()}/", f"*/{glob}/*")]
    return sorted(files, key=lambda file: _ORDER.get(role_of(file.path), _OTHER_FILES))


async def _text_hits(repo: GitRepository, sha: str, query: str, files: Sequence[TreeEntry]) -> AsyncIterator[_FileHits]:
    """git grep only finds the files. Lines are matched after redaction, so that a search cannot reveal a secret."""
    listed = decode(await repo.run("grep", "-l", "-z", "-I", "-i", "-F", "-e", query, sha, "--"))
    paths = {name.partition(":")[2] for name in listed.split("\0")[:-1]}
    pattern = re.compile(re.escape(query), re.IGNORECASE)
    for file in files:
        if file.path in paths and file.size <= LARGEST_FILE_BYTES:
            lines = await redacted_lines((await repo.read_blobs([file.oid]))[0])
            ends = {number: found.end() for number, found in enumerate(map(pattern.search, lines), 1) if found}
            yield _FileHits(file.path, lines, ends)


async def _regex_hits(repo: GitRepository, _: str, query: str, files: Sequence[TreeEntry]) -> AsyncIterator[_FileHits]:
    """Only lines that redaction leaves alone can match.

    Redacting every file first would be slow. Choosing files by their raw text, and then matching redacted lines, would
    let `GUESS|\\[secret\\]` tell whether the guess is right.
    """
    pattern = _compiled(query)
    files = [file for file in files if file.size <= LARGEST_FILE_BYTES]
    for start in range(0, len(files), FILES_AT_ONCE):
        batch = files[start : start + FILES_AT_ONCE]
        for file, content in zip(batch, await repo.read_blobs([file.oid for file in batch]), strict=True):
            if not is_text(content):
                continue
            raw = await unblocking(partial(_matching_lines, pattern, content), small=len(content) <= THREAD_CHARACTERS)
            if raw:
                lines = await redacted_lines(content)
                ends = {number: end for number, (line, end) in raw.items() if lines[number - 1 : number] == [line]}
                yield _FileHits(file.path, lines, ends)


def _compiled(query: str) -> Any:
    options = re2.Options()
    options.case_sensitive = False
    options.never_nl = True  # a match that ran over a line's end could hide the next line's
    options.log_errors = False
    try:
        return re2.compile(f"(?m){query}".encode(), options)
    except re2.error as error:
        cause = decode(error.args[0]) if isinstance(error.args[0], bytes) else error
        raise SourceError("invalid", f"The query is not RE2 syntax ({cause}). It has no look-around.") from None


def _matching_lines(pattern: Any, content: bytes) -> dict[int, tuple[str, int]]:
    """By number, each line that matches, with the column at which its first match ends."""
    text = content.replace(b"\r\n", b"\n").removeprefix(b"\xef\xbb\xbf")
    if not pattern.search(text):
        return {}
    matching, start = {}, 0
    for number, line in enumerate(text.split(b"\n"), 1):
        # In place, not on a copy: `\A` must mean the same as above, or the first search would tell of other lines.
        if found := pattern.search(text, start, start + len(line)):
            matching[number] = decode(line), len(decode(text[start : found.end()]))
        start += len(line) + 1
    return matching


async def _matches_in(repo: GitRepository, file: _FileHits, context: int) -> AsyncIterator[schema.Match]:
    definitions = await definitions_in(file.path, file.lines) if file.ends else []
    for number, end in file.ends.items():
        text = clipped(file.lines[number - 1][max(0, end - LONGEST_LINE + 50) :].strip())
        enclosing = [each.name for each in definitions if each.start <= number <= each.end]
        match = schema.Match(repo=repo.name, path=file.path, line=number, text=text)
        match.function = enclosing[-1] if enclosing else None
        if context:
            start = max(1, number - context)
            around = map(clipped, file.lines[start - 1 : number + context])
            match.code = schema.Excerpt(start=start, text="\n".join(around))
        yield match
