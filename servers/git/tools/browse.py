"""The tools that read a repository. Text is redacted before it is matched or cut, so no secret shows in part."""

import re
from collections.abc import AsyncIterator, Iterable, Sequence
from functools import partial
from itertools import groupby

from servers.common.concurrency import unblocking
from servers.common.deadline import still_working
from servers.common.errors import SourceError
from servers.common.text.redact import redact, redact_code
from servers.common.text.strings import shortened
from servers.common.withheld import is_withheld
from servers.git import schema
from servers.git.repo.blame import blame, ignored_commits
from servers.git.repo.cache import cached_per_repository
from servers.git.repo.commits import CommitObject, newest_commits, read_commit, read_commits
from servers.git.repo.diffs import FileChange, Hunk, read_diffs
from servers.git.repo.releases import first_of, read_releases, releases_containing
from servers.git.repo.repositories import Repositories
from servers.git.repo.repository import FEW_OBJECTS, GitRepository, decode
from servers.git.repo.revisions import resolve

MOST_LINES = 200
MOST_RESULTS = 100
MOST_CHARACTERS = 12_000
LONGEST_LINE = 400
LONGEST_BODY = 2000
LONGEST_ARGUMENT = 1000
LARGEST_FILE_BYTES = 10 << 20
THREAD_CHARACTERS = 50_000  # redacting more than this would hold up other calls

_KEY_MATERIAL = re.compile(r"[A-Za-z0-9+/]{40}")


def shallow_clone_note(repo: GitRepository) -> str:
    return f"{repo.name} is a shallow clone, so its older history is missing. Run `git fetch --unshallow --tags` in it."


async def read_file(repos: Repositories, call: schema.ReadFile) -> schema.FileLines:
    repo, path = repos.named(call.repo), _checked_path(call.path)
    sha = await resolve(repo, call.rev)
    lines = await _file_lines(repo, sha, path)
    shown, more = _page(lines, call.start, call.end)
    code = schema.Excerpt(start=call.start, text="\n".join(shown))
    return schema.FileLines(repo=repo.name, path=path, sha=sha, total_lines=len(lines), code=code, more=more)


async def blame_lines(repos: Repositories, call: schema.Blame) -> schema.Blamed:
    repo, path = repos.named(call.repo), _checked_path(call.path)
    sha = await resolve(repo, call.rev)
    shown, more = _page(await _file_lines(repo, sha, path), call.start, call.end)
    if not shown:
        return schema.Blamed(path=path)
    ignored = await ignored_commits(repo, sha, await repo.resolve("HEAD"))
    origins = await blame(repo, sha, path, call.start, call.start + len(shown) - 1, ignored, 0)
    shas = [origin.sha if origin else "unknown" for origin in origins]
    runs, at = [], 0
    for line_sha, run in groupby(shas):
        count = len(list(run))
        code = schema.Excerpt(start=call.start + at, text="\n".join(shown[at : at + count]))
        runs.append(schema.BlamedLines(sha=line_sha[:12], code=code))
        at += count
    commits = await read_commits(repo, [line_sha for line_sha in dict.fromkeys(shas) if line_sha != "unknown"])
    more = _sentences(more, "unknown" in shas and shallow_clone_note(repo))
    return schema.Blamed(path=path, lines=runs, commits=[commit.summary(repo) for commit in commits], more=more)


async def search_code(repos: Repositories, call: schema.SearchCode) -> schema.Matches:
    query, limit = _checked_query(call.query), min(call.limit, MOST_RESULTS)
    matches: list[schema.Match] = []
    for repo in [repos.named(call.repo)] if call.repo or call.rev else repos:
        async for match in _matches(repo, await resolve(repo, call.rev), query, _checked_path(call.path or "")):
            if len(matches) == limit:
                return schema.Matches(matches=matches, more="More lines match. Lengthen the query, or give a path.")
            matches.append(match)
    return schema.Matches(matches=matches)


async def _matches(repo: GitRepository, sha: str, query: str, under: str) -> AsyncIterator[schema.Match]:
    """git grep only finds the files. Lines are matched after redaction, so that a search cannot reveal a secret."""
    listed = decode(await repo.run("grep", "-l", "-z", "-I", "-i", "-F", "-e", query, sha, "--", under or "."))
    paths = [name.partition(":")[2] for name in listed.split("\0")[:-1]]
    pattern = re.compile(re.escape(query), re.IGNORECASE)
    for path in paths:
        content = await repo.read_file(sha, path)
        lines = await _redacted_lines(content) if content and len(content) <= LARGEST_FILE_BYTES else []
        for number, line in enumerate(lines, 1):
            if found := pattern.search(line):
                text = _clipped(line[max(0, found.end() - LONGEST_LINE + 50) :].strip())
                yield schema.Match(repo=repo.name, path=path, line=number, text=text)


async def history(repos: Repositories, call: schema.History) -> schema.Commits:
    repo, path = repos.named(call.repo), _checked_path(call.path or "")
    query, limit = call.query and _checked_query(call.query), min(call.limit, MOST_RESULTS)
    sha = await resolve(repo, call.rev)
    since = call.since and await resolve(repo, call.since)
    commits = await _history(repo, sha, since, path, query, limit + 1)
    if len(commits) > limit:
        more = f"There are older commits. Ask again with rev={commits[limit].sha[:12]}."
    else:
        more = shallow_clone_note(repo) if repo.shallow_commits() else ""
    return schema.Commits(commits=[commit.summary(repo) for commit in commits[:limit]], more=more or None)


@cached_per_repository(256)
async def _history(
    repo: GitRepository, sha: str, since: str | None, path: str, query: str | None, count: int
) -> list[CommitObject]:
    if not (since or path or query):
        return await newest_commits(repo, sha, count)
    options = ["-i", "-F", f"--grep={query}"] if query else [f"--max-count={count}"]
    if path and await repo.read_file(sha, path) is not None:
        options.append("--follow")
    revisions = [sha, f"^{since}"] if since else [sha]
    shas = decode(await repo.run("log", "--format=%H", *options, *revisions, "--", *filter(None, [path]))).split()
    commits: list[CommitObject] = []
    for start in range(0, len(shas), FEW_OBJECTS):
        page = await read_commits(repo, shas[start : start + FEW_OBJECTS])
        commits += [commit for commit in page if not query or query.lower() in redact(commit.message).lower()]
        if len(commits) >= count:
            break
    return commits


async def show_commit(repos: Repositories, call: schema.ShowCommit) -> schema.CommitDetail:
    repo, path = repos.named(call.repo), _checked_path(call.path or "")
    commit = await read_commit(repo, await resolve(repo, call.rev))
    body = redact(commit.message).partition("\n")[2].strip()
    detail = schema.CommitDetail(**dict(commit.summary(repo)), body=_clipped(body, LONGEST_BODY))
    if call.find_release:
        release = first_of(await releases_containing(repo, commit.sha, (await read_releases(repo)).series_of(None)))
        detail.release = release.tag if release else None
    if commit.sha in repo.shallow_commits():
        detail.more = shallow_clone_note(repo)
        return detail
    diff = (await read_diffs(repo, [commit.sha], [path] if path else []))[commit.sha]
    if not (diff.files or diff.whole):
        raise SourceError("unavailable", f"{repo.name} lacks a file of that commit. Give a path, or clone it again.")
    detail.files = [change.path for change in diff.files[:MOST_RESULTS]]
    lines, cut = await _patch(repo, diff.files)
    detail.diff = "\n".join(lines)
    rest = "Use read_file for the rest." if len(diff.files) == 1 else "Give a path to see one file's changes."
    detail.more = _sentences(
        len(diff.files) > MOST_RESULTS and f"Only {MOST_RESULTS} of {len(diff.files)} files are listed.",
        (cut or not diff.whole) and f"The diff was cut. {rest}",
    )
    return detail


async def _patch(repo: GitRepository, changes: Sequence[FileChange]) -> tuple[list[str], bool]:
    """The lines that fit, and whether any were left out."""
    lines: list[str] = []
    room = MOST_CHARACTERS
    async for part in _patch_parts(repo, changes):
        fitting = _lines_within(part, room)
        lines += fitting
        room -= sum(len(line) + 1 for line in fitting)
        if len(fitting) < len(part):
            return lines, True
    return lines, False


async def _patch_parts(repo: GitRepository, changes: Sequence[FileChange]) -> AsyncIterator[list[str]]:
    """Each file's header and each redacted hunk, as lists of lines."""
    for change in changes:
        old = f"a/{change.old_path}" if change.old_oid.strip("0") else "/dev/null"
        yield [f"--- {old}", f"+++ b/{change.path}" if change.oid.strip("0") else "+++ /dev/null"]
        if change.withheld:
            yield ["(withheld: files of this kind hold secrets)"]
        elif "\nBinary files " in change.patch:
            yield ["(binary, or too large to compare)"]
        for hunk in change.hunks:
            old_lines = await _redacted_side(repo, change.old_oid, hunk, "-")
            new_lines = await _redacted_side(repo, change.oid, hunk, "+")
            before, after = iter(old_lines), iter(new_lines)
            lines = [f"@@ -{hunk.old_start},{len(old_lines)} +{hunk.new_start},{len(new_lines)} @@"]
            for sign in (line[0] for line in hunk.lines):
                was = next(before, "") if sign != "+" else ""
                now = next(after, "") if sign != "-" else ""
                lines.append(sign + (was if sign == "-" else now))
            yield lines


async def _redacted_side(repo: GitRepository, oid: str, hunk: Hunk, sign: str) -> list[str]:
    lines = hunk.side(sign)
    text = "\n".join(lines)
    # A hunk may begin in the middle of a private key, which only the whole file shows to be one.
    if _KEY_MATERIAL.search(text) and (blob := await repo.read_object(oid)) and blob.kind == "blob":
        start = (hunk.old_start if sign == "-" else hunk.new_start) - 1
        return (await _redacted_lines(blob.content))[start : start + len(lines)]
    return await _redacted(text) if lines else []


@cached_per_repository(32)
async def _file_lines(repo: GitRepository, sha: str, path: str) -> list[str]:
    content = await repo.read_file(sha, path) if path else None
    if content is None:
        raise await _no_such_file(repo, sha, path)
    if b"\0" in content[:8000] or len(content) > LARGEST_FILE_BYTES:
        raise SourceError(
            "invalid", f"{path} is binary or larger than {LARGEST_FILE_BYTES >> 20} MB. Read another file."
        )
    return await _redacted_lines(content)


async def _no_such_file(repo: GitRepository, sha: str, path: str) -> SourceError:
    paths = [entry.path for entry in await repo.tree(sha)]
    folder = f"{path}/" if path else ""
    inside = dict.fromkeys(each.removeprefix(folder).partition("/")[0] for each in paths if each.startswith(folder))
    if inside:
        return SourceError("invalid", f"{path or '.'} is a folder. Name a file. It holds: {', '.join([*inside][:50])}.")
    namesakes = [each for each in paths if each.rpartition("/")[2].lower() == path.rpartition("/")[2].lower()]
    advice = f"Try: {', '.join(namesakes[:5])}." if namesakes else "Find it with search_code, or give another rev."
    return SourceError("not_found", f"{repo.name} has no file {path} at {sha[:12]}. {advice}")


async def _redacted_lines(content: bytes) -> list[str]:
    return await _redacted(decode(content).removesuffix("\n")) if content else []


async def _redacted(text: str) -> list[str]:
    text = text.replace("\r\n", "\n").removesuffix("\r")
    text = await unblocking(partial(redact_code, text), small=len(text) <= THREAD_CHARACTERS)
    still_working()
    return text.split("\n")  # not splitlines: git counts only line feeds


def _page(lines: list[str], start: int, end: int | None) -> tuple[list[str], str | None]:
    if start > max(1, len(lines)) or (end is not None and end < start):
        raise SourceError("invalid", f"The file has {len(lines)} lines. Give a start and an end within them, in order.")
    wanted = lines[start - 1 : end]
    shown = _lines_within(wanted[:MOST_LINES], MOST_CHARACTERS)
    return shown, f"Ask again with start={start + len(shown)} for the rest." if len(shown) < len(wanted) else None


def _lines_within(lines: Iterable[str], room: int) -> list[str]:
    fitting = []
    for line in map(_clipped, lines):
        room -= len(line) + 1
        if room < 0:
            break
        fitting.append(line)
    return fitting


def _clipped(text: str, longest: int = LONGEST_LINE) -> str:
    return shortened(text, longest, mark=" [cut]")


def _sentences(*sentences: str | bool | None) -> str | None:
    """Joins the arguments that are strings, so that a caller can pass `condition and "Sentence."`."""
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str)) or None


def _checked_path(path: str) -> str:
    """The path as git stores it. Empty means the whole repository."""
    parts = [part for part in _checked(path, "path").replace("\\", "/").split("/") if part not in ("", ".")]
    if path.startswith(("-", "/", "\\")) or ".." in parts or re.match(r"[A-Za-z]:[/\\]", path):
        raise SourceError("invalid", "That path is not allowed. Give one from the repository's top, as in src/app.py.")
    if is_withheld("/".join(parts)):
        raise SourceError(
            "denied", f"{path} is withheld, as files of its kind hold secrets. Open it in your own clone."
        )
    return "/".join(parts)


def _checked_query(query: str) -> str:
    if not query.strip():
        raise SourceError("invalid", "The query is empty. Give the text to look for.")
    return _checked(query.strip(), "query")


def _checked(text: str, name: str) -> str:
    if len(text) > LONGEST_ARGUMENT or re.search(r"[\0\n\r\ud800-\udfff]", text):
        raise SourceError("invalid", f"The {name} must be one line of at most {LONGEST_ARGUMENT:,} characters.")
    return text
