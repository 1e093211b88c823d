"""The tools that read a repository's past: blame, history and show_commit."""

import re
from collections.abc import AsyncIterator, Sequence
from itertools import groupby

from servers.common.errors import SourceError
from servers.common.text.redact import redact
from servers.git import schema
from servers.git.repo.blame import blame, ignored_commits
from servers.git.repo.cache import cached_per_repository
from servers.git.repo.commits import CommitObject, newest_commits, read_commit, read_commits
from servers.git.repo.diffs import FileChange, Hunk, read_diffs
from servers.git.repo.releases import first_of, read_releases, releases_containing
from servers.git.repo.repositories import Repositories
from servers.git.repo.repository import FEW_OBJECTS, GitRepository, decode
from servers.git.repo.revisions import resolve
from servers.git.tools.arguments import checked_path, checked_query
from servers.git.tools.file_text import (
    MOST_CHARACTERS,
    MOST_RESULTS,
    clipped,
    file_lines,
    lines_within,
    redacted_lines,
    redacted_text,
    sentences,
)
from servers.git.tools.read import lines_between

MOST_BLAMED_LINES = 200
LONGEST_BODY = 2000

_KEY_MATERIAL = re.compile(r"[A-Za-z0-9+/]{40}")


def shallow_clone_note(repo: GitRepository) -> str:
    return f"{repo.name} is a shallow clone, so its older history is missing. Run `git fetch --unshallow --tags` in it."


async def blame_lines(repos: Repositories, call: schema.Blame) -> schema.Blamed:
    repo, path = repos.named(call.repo), checked_path(call.path)
    sha = await resolve(repo, call.rev)
    wanted = lines_between(await file_lines(repo, sha, path), call.start, call.end)
    shown = lines_within(wanted[:MOST_BLAMED_LINES], MOST_CHARACTERS)
    rest = len(shown) < len(wanted) and f"Ask again with start={call.start + len(shown)} for the rest."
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
    more = sentences(rest, "unknown" in shas and shallow_clone_note(repo))
    return schema.Blamed(path=path, lines=runs, commits=[commit.summary(repo) for commit in commits], more=more)


async def history(repos: Repositories, call: schema.History) -> schema.Commits:
    repo, path = repos.named(call.repo), checked_path(call.path or "")
    query, limit = call.query and checked_query(call.query), min(call.limit, MOST_RESULTS)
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
    repo, path = repos.named(call.repo), checked_path(call.path or "")
    commit = await read_commit(repo, await resolve(repo, call.rev))
    body = redact(commit.message).partition("\n")[2].strip()
    detail = schema.CommitDetail(**dict(commit.summary(repo)), body=clipped(body, LONGEST_BODY))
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
    detail.more = sentences(
        len(diff.files) > MOST_RESULTS and f"Only {MOST_RESULTS} of {len(diff.files)} files are listed.",
        (cut or not diff.whole) and f"The diff was cut. {rest}",
    )
    return detail


async def _patch(repo: GitRepository, changes: Sequence[FileChange]) -> tuple[list[str], bool]:
    """The lines that fit, and whether any were left out."""
    lines: list[str] = []
    room = MOST_CHARACTERS
    async for part in _patch_parts(repo, changes):
        fitting = lines_within(part, room)
        lines += fitting
        room -= sum(len(line) + 1 for line in fitting)
        if len(fitting) < len(part):
            return lines, True
    return lines, False


async def _patch_parts(repo: GitRepository, changes: Sequence[FileChange]) -> AsyncIterator[list[str]]:
    """Each file's header and each redacted hunk, as lists of lines."""
    for change in changes:
        old = "/dev/null" if change.is_created else f"a/{change.old_path}"
        new = "/dev/null" if change.is_deleted else f"b/{change.path}"
        yield [f"--- {old}", f"+++ {new}"]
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
        return (await redacted_lines(blob.content))[start : start + len(lines)]
    return await redacted_text(text) if lines else []
