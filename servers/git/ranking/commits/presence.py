"""Whether a revision has a change, judged by content. Ancestry alone misses backports, squashes and reverts."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import lru_cache

from servers.git.ranking.index.log import LoggedCommit
from servers.git.repo.cache import cached_per_repository
from servers.git.repo.commits import CommitObject, commits_between, read_commits
from servers.git.repo.diffs import FileChange, read_diffs
from servers.git.repo.releases import Release, first_of, releases_containing
from servers.git.repo.repository import GitRepository, decode
from servers.git.repo.revisions import Deployment

MOST_FILES = 8
MOST_BRANCH_COMMITS = 2000
MOST_COMPARED = 50  # of a branch's commits to the same files, the newest
MOST_RELEASES = 30
BACKPORT_LEAD_SECONDS = 30 * 86_400  # a hotfix may be released before it reaches the main branch
APPLIED_SHARE = 0.8  # a backport is often adapted a little

_REVERT = re.compile(r"^\W*(?:\w+\W+){0,3}?(?:revert|back(?:ed|ing)? ?out|undo|roll(?:ed)? ?back)", re.IGNORECASE)
_COPY = re.compile(r"(?:cherry.?pick|back.?port)[^\n]*?\b([0-9a-f]{7,64})\b", re.IGNORECASE)
_NO_CODE = re.compile(r"\s*(?:$|#(?:\s|$)|//|/\*|\*(?:[\s/]|$))")
_SHA = re.compile(r"\b[0-9a-f]{7,64}\b")


class ChangeState(Enum):
    APPLIED = auto()
    UNDONE = auto()  # the code reads as it did before the change
    UNCLEAR = auto()


def named_shas(text: str) -> tuple[str, ...]:
    """The SHAs in a text. They may be abbreviated, so compare them with str.startswith."""
    return tuple(_SHA.findall(text))


def is_revert(commit: LoggedCommit) -> bool:
    return _REVERT.match(commit.message) is not None or "This reverts commit" in commit.message


def reverts(commit: LoggedCommit, target: LoggedCommit) -> bool:
    if commit.sha == target.sha or not is_revert(commit):
        return False
    is_one_revert_more = commit.message.count("Revert") == target.message.count("Revert") + 1
    quotes_subject = f'"{target.subject}"' in commit.message and is_one_revert_more
    return quotes_subject or target.sha.startswith(named_shas(commit.message))


async def state_at(repo: GitRepository, sha: str, changes: Sequence[FileChange]) -> ChangeState:
    return await _state_at(repo, sha, tuple(change for change in changes if change.hunks)[:MOST_FILES])


@cached_per_repository(256)
async def _state_at(repo: GitRepository, sha: str, changes: tuple[FileChange, ...]) -> ChangeState:
    """Checks each line that the change added or removed against the revision's file, by how often it occurs there."""
    done: list[bool] = []  # for each changed line, whether the revision agrees with the change
    is_restored, is_as_before = False, bool(changes)
    for change in changes:
        here = await repo.read_file(sha, change.path) or await repo.read_file(sha, change.old_path) or b""
        before, after = await repo.read_blobs([change.old_oid, change.oid])
        was, became, now = (_statement_counts(content) for content in (before, after, here))
        gone = [now[line] <= became[line] for line in was - became] if here else []
        done += gone
        done += [now[line] >= became[line] for line in became - was]
        if here == after:
            done.append(True)
        is_restored |= not all(gone)
        text = decode(here)
        is_as_before &= all("\n".join(hunk.side("-")) in text for hunk in change.hunks)
    if not any(done) and (is_restored or is_as_before):
        return ChangeState.UNDONE
    return ChangeState.APPLIED if done and sum(done) >= APPLIED_SHARE * len(done) else ChangeState.UNCLEAR


@lru_cache(maxsize=64)
def _statement_counts(content: bytes) -> Counter[str]:
    return Counter(line for line in statements(decode(content).split("\n")) if len(line) > 3)


def statements(lines: Iterable[str]) -> list[str]:
    """The lines of code, with comments, spaces and the choice of quotes removed."""
    return ["".join(line.split()).replace("'", '"') for line in lines if not _NO_CODE.match(line)]


async def was_copied(repo: GitRepository, commit: LoggedCommit, changes: Sequence[FileChange], onto: str) -> bool:
    """Whether `onto` has a commit that says it is a copy of this one, has its subject, or makes the same change.

    The branch is what `onto` has and the commit lacks, not what HEAD lacks: HEAD may have merged it since.
    """
    branch = await _branch_commits(repo, onto, commit.sha)
    subject = bare_subject(commit.message)
    for other in branch.values():
        has_same_subject = bare_subject(other.message) == subject and len(subject.split()) > 3
        if has_same_subject or commit.sha.startswith(tuple(_COPY.findall(other.message))):
            return True
    changes = changes[:MOST_FILES]
    wanted = _changed_statements(changes)
    if not (branch and wanted):
        return False
    paths = [change.path for change in changes]
    listing = await repo.run("rev-list", "--no-merges", f"-{MOST_COMPARED}", onto, f"^{commit.sha}", "--", *paths)
    diffs = await read_diffs(repo, [sha for sha in decode(listing).split() if sha in branch], paths)
    shared = (wanted & _changed_statements(diff.files) for diff in diffs.values())
    return any(each.total() >= APPLIED_SHARE * wanted.total() for each in shared)


def _changed_statements(changes: Sequence[FileChange]) -> Counter[tuple[str, str]]:
    """Each with its sign. Those that only moved are left out."""
    added = Counter(statements(line for change in changes for line in change.added))
    removed = Counter(statements(line for change in changes for line in change.removed))
    signed = (("+", added - removed), ("-", removed - added))
    return Counter({(sign, line): count for sign, lines in signed for line, count in lines.items() if len(line) > 3})


@cached_per_repository(64)
async def _branch_commits(repo: GitRepository, tip: str, other: str) -> dict[str, CommitObject]:
    """By SHA, the commits that `tip` has and `other` lacks. Reverts and reverted commits are left out."""
    commits = await read_commits(repo, sorted(await commits_between(repo, other, tip))[:MOST_BRANCH_COMMITS])
    undone = tuple(sha for commit in commits if _REVERT.match(commit.message) for sha in named_shas(commit.message))
    return {each.sha: each for each in commits if not each.sha.startswith(undone) and not _REVERT.match(each.message)}


def bare_subject(message: str) -> str:
    """Without a branch's prefix or a pull request's number."""
    return re.sub(r"^(?:\[[^\]]*\]\s*)+|(?:\s*\(#\d+\))+$", "", message.partition("\n")[0]).strip().lower()


async def release_with_fix(
    deployment: Deployment, commit: LoggedCommit, changes: Sequence[FileChange]
) -> Release | None:
    """The nearest later release that has the fix or a backport of it. A stable release is preferred."""
    repo = deployment.repo
    later = await _later_releases(deployment, changes)
    possible = [release for release in later if release.time >= commit.time - BACKPORT_LEAD_SECONDS]
    nearest = sorted(possible, key=lambda each: (not each.stable, each.order))[:MOST_RELEASES]
    descended = await releases_containing(repo, commit.sha, nearest)
    for release in nearest:
        state = await state_at(repo, release.sha, changes)
        if state is ChangeState.APPLIED:
            return release
        if state is ChangeState.UNCLEAR and (
            release in descended or await was_copied(repo, commit, changes, release.sha)
        ):
            return release
    return first_of(await releases_containing(repo, commit.sha, possible)) if len(possible) > MOST_RELEASES else None


async def _later_releases(deployment: Deployment, changes: Sequence[FileChange]) -> list[Release]:
    """The releases that the customer could upgrade to. An older branch is left out, even if it has a backport."""
    own = deployment.release
    series = deployment.releases.series_for(own, (change.path for change in changes))
    if own:
        return [release for release in series if release.order > own.order]
    first = min(
        await releases_containing(deployment.repo, deployment.sha, series), key=lambda each: each.order, default=None
    )
    return [release for release in series if not first or release.order >= first.order]
