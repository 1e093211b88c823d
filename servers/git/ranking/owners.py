"""Who to ask about a file: its CODEOWNERS, else the people who have changed it lately."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from codeowners import path_to_regex

from servers.git.ranking.index.log import LoggedCommit
from servers.git.repo.cache import cached_per_repository
from servers.git.repo.commits import read_commit
from servers.git.repo.repository import GitRepository, decode

CODEOWNERS_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
MOST_AUTHORS = 3
HALF_LIFE_SECONDS = 180 * 86_400

_SECTION = re.compile(r"\^?\[([^\]]+)\](?:\[\d+\])?(?=\s|$)")  # a GitLab section, which may name default owners
_BOT = re.compile(r"\bbot\b|dependabot|renovate|github.actions|pre-commit|weblate|transifex", re.IGNORECASE)


class _OwnerRule(NamedTuple):
    section: str
    pattern: str
    owners: list[str]


@cached_per_repository(1024)
async def code_owners(repo: GitRepository, sha: str, path: str) -> list[str]:
    """The last rule that matches wins, within each section."""
    winners = {rule.section: rule.owners for rule in await _rules(repo, sha) if _matches(rule.pattern, path)}
    owners = dict.fromkeys(owner for owners in winners.values() for owner in owners)
    return [owner if owner.startswith("@") else await _author_name(repo, sha, owner) for owner in owners]


def recent_authors(commits: Iterable[LoggedCommit]) -> list[str]:
    """The main authors of `commits`, which are newest first. Recent commits with few files count most."""
    weights: defaultdict[str, float] = defaultdict(float)
    newest = 0
    for commit in commits:
        if not _BOT.search(commit.author):
            newest = newest or commit.time
            age = max(0, newest - commit.time) / HALF_LIFE_SECONDS
            weights[commit.author] += 0.5**age / max(1, len(commit.files) / 5)
    ranked = sorted(weights, key=lambda author: -weights[author])[:MOST_AUTHORS]
    return [author for author in ranked if weights[author] >= weights[ranked[0]] / 5]


def by_confidence(files: Iterable[tuple[list[str], float]]) -> list[str]:
    """Merges several files' owners, given with each file's confidence. A file's first owner counts most."""
    weights: defaultdict[str, float] = defaultdict(float)
    for owners, confidence in files:
        for place, owner in enumerate(owners, 1):
            weights[owner] += confidence / place
    return sorted(weights, key=lambda owner: -weights[owner])


@cached_per_repository(2)
async def _rules(repo: GitRepository, sha: str) -> list[_OwnerRule]:
    files = await repo.read_objects([f"{sha}:{path}" for path in CODEOWNERS_PATHS])
    text = next((decode(found.content) for found in files if found and found.kind == "blob"), "")
    rules: list[_OwnerRule] = []
    section, defaults = "", []
    for line in text.splitlines():
        line = re.split(r"(?:^|\s)#", line)[0].strip()
        pattern, *words = re.split(r"(?<!\\)\s+", line)
        owners = [word.strip(",") for word in words if "@" in word]
        if heading := _SECTION.match(line):
            section, defaults = heading[1].lower(), owners
        elif pattern:
            rules.append(_OwnerRule(section, pattern, owners or defaults))
    return rules


def _matches(pattern: str, path: str) -> bool:
    # CODEOWNERS has no character classes, and web frameworks name folders like [id].
    return path_to_regex(re.sub(r"(?<!\\)\[", r"\\[", pattern)).search(path) is not None


@cached_per_repository(256)
async def _author_name(repo: GitRepository, sha: str, email: str) -> str:
    """The name on this address's commits, if it has any. The address itself would be redacted in the result."""
    found = decode(await repo.run("rev-list", "-1", "-i", "-F", f"--author=<{email}>", sha, "--")).strip()
    return (await read_commit(repo, found)).author if found else email
