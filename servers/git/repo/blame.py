"""The commit that last changed each line, looking through renames, moved code and formatting."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from servers.git.repo.cache import cached_per_repository
from servers.git.repo.commits import read_commit
from servers.git.repo.diffs import FileChange, read_diffs, unquote
from servers.git.repo.repository import GitRepository, LostObject, decode

MOST_PASSES = 3  # each further pass skips formatting commits that .git-blame-ignore-revs does not list
INDENTED = (".py", ".pyi", ".pyx", ".yml", ".yaml", ".coffee", ".haml", ".pug", ".hs", ".nim")  # indentation is logic

_ENTRY = re.compile(r"^([0-9a-f]{40,64}) \d+ (\d+) (\d+)\n(?:.*\n)*?filename (.*)", re.MULTILINE)
_SAYS_FORMATTING = re.compile(
    r"\b(?:re-?)?(?:format|indent|wrap)|\b(?:black(?:en\w*)?|prettier|ruff|isort|yapf|\w*fmt|spotless|\w*lint\w*|"
    r"\w*pep-?8|flake8|\w*style|styling|whitespace|cosmetic\w*|tidy|line endings|quotes)\b",
    re.IGNORECASE,
)
_LAYOUT = re.compile(r"""[\s'"]+|,(?=\s*[)\]}])|;(?=\s*$)""", re.MULTILINE)
_PUNCTUATION = re.compile(r"""[\s'"`,;(){}\\]+""")


class LineOrigin(NamedTuple):
    sha: str
    path: str  # the file's name in that commit


@cached_per_repository(512)
async def blame(
    repo: GitRepository, sha: str, path: str, start: int, end: int, ignored: frozenset[str], since: int
) -> list[LineOrigin | None]:
    """An origin for each line from start to end. None for a line older than the time `since` or a shallow boundary."""
    for _ in range(MOST_PASSES):
        origins = await _blame_once(repo, sha, path, start, end, ignored, since)
        formatting = await _formatting_commits(repo, {each for each in origins if each and each.sha not in ignored})
        if not formatting:
            break
        ignored |= formatting
    return origins


async def ignored_commits(repo: GitRepository, *shas: str) -> frozenset[str]:
    """The commits in .git-blame-ignore-revs at any of `shas`.

    Include HEAD: a commit is listed only after it is made.
    """
    return frozenset().union(*[await _ignored_at(repo, sha) for sha in shas])


@cached_per_repository(64)
async def _ignored_at(repo: GitRepository, sha: str) -> frozenset[str]:
    text = decode(await repo.read_file(sha, ".git-blame-ignore-revs") or b"").lower()
    names = re.findall(r"^[ \t]*([0-9a-f]{7,64})\b", text, re.MULTILINE)
    return frozenset(found.oid for found in await repo.read_objects(names) if found and found.kind == "commit")


def only_formats(subject: str, change: FileChange) -> bool:
    """True if the change is layout alone.

    Brackets and indentation can change what code means, so they count as layout only if the subject speaks of
    formatting.
    """
    says_formatting = _SAYS_FORMATTING.search(subject) is not None
    layout = _PUNCTUATION if says_formatting else _LAYOUT
    for hunk in change.hunks:
        before, after = hunk.side("-"), hunk.side("+")
        if layout.sub("", "\n".join(before)) != layout.sub("", "\n".join(after)):
            return False
        if not says_formatting and change.path.endswith(INDENTED) and _reindented(before, after):
            return False
    return bool(change.hunks)


def _reindented(before: list[str], after: list[str]) -> bool:
    old, new = ([line.rstrip() for line in lines if line.strip()] for lines in (before, after))
    return old != new and list(map(str.lstrip, old)) == list(map(str.lstrip, new))


async def _formatting_commits(repo: GitRepository, origins: Iterable[LineOrigin]) -> set[str]:
    shas, paths = sorted({origin.sha for origin in origins}), sorted({origin.path for origin in origins})
    formatting = set()
    for sha, diff in (await read_diffs(repo, shas, paths)).items():
        subject = (await read_commit(repo, sha)).subject
        if diff.files and all(only_formats(subject, change) for change in diff.files):
            formatting.add(sha)
    return formatting


async def _blame_once(
    repo: GitRepository, sha: str, path: str, start: int, end: int, ignored: frozenset[str], since: int
) -> list[LineOrigin | None]:
    options = ["--incremental", "-M", f"-L{start},{end}", f"--max-age={since}"]
    options += [] if path.endswith(INDENTED) else ["-w"]
    with tempfile.TemporaryDirectory() as folder:  # a long list would not fit on a command line
        listing = Path(folder, "ignored")
        listing.write_text("\n".join(ignored))
        options += [f"--ignore-revs-file={listing}", sha, "--", path]
        try:
            output = await repo.run("blame", "-C", *options)
        except LostObject:  # following moved code reads the other files of each commit
            output = await repo.run("blame", *options)
    origins: list[LineOrigin | None] = []
    boundary = repo.shallow_commits()
    for commit, _, count, name in sorted(_ENTRY.findall(decode(output)), key=lambda entry: int(entry[1])):
        unknown = commit in boundary or (await read_commit(repo, commit)).time < since
        origins += [None if unknown else LineOrigin(commit, unquote(name))] * int(count)
    return origins
