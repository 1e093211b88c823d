"""The commits that cite a ticket, and the files that they changed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import urlsplit

from evals.backtest.past_repository import is_source
from evals.backtest.timeline import Timeline
from servers.git.repo.repository import GitRepository, decode

MOST_FILES = 30  # a larger commit is a release or a merge of many fixes, and says nothing of where one fault was

_NUMBER = r"\d{1,18}(?![^\W_]|\.\d)"
_MORE_NUMBERS = rf"(?:(?:, ?| ?[&/] ?|,? and )#{_NUMBER})*"
# A bare #1042 is more often a pull request, and so is the "(#1042)" that ends a squashed commit's subject.
_CITATIONS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<![^\W_])(?:zd|zendesk|ticket)(?:[ -](?:id|no\.?|number|issue))?[ :#_-]{{0,3}}({_NUMBER}{_MORE_NUMBERS})",
        rf"\b(?:tickets|support (?:request|case)s?):? ?#({_NUMBER}{_MORE_NUMBERS})",
        rf"#({_NUMBER}) (?:\(|in |on |from )(?:zendesk|zd)\b",
    )
]
_ADDRESS = re.compile(rf"([\w.:-]{{1,260}})/(?:agent/(?:#/)?tickets|(?:hc/(?:[\w-]+/)?)?requests|tickets)/({_NUMBER})")


def cited_tickets(message: str, host: str | None) -> set[int]:
    """An address counts only on the account's `host`, or on any of Zendesk's if that is unknown."""
    lists = [found for pattern in _CITATIONS for found in pattern.findall(message)]
    for its_host, number in _ADDRESS.findall(message.lower()):
        if its_host == host if host else its_host.endswith(".zendesk.com"):
            lists.append(number)
    return {int(number) for each in lists for number in re.findall(r"\d+", each)}


async def fixed_files(repo: GitRepository, tickets: Sequence[Timeline]) -> dict[int, set[str]]:
    """By ticket, the source files that later commits citing it changed, on any branch. New files are left out."""
    arrivals = {each.id: each.arrived.timestamp() for each in tickets}
    host = next((urlsplit(each.final.url).netloc for each in tickets if each.final.url), None)
    since = f"--max-age={max(0, int(min(arrivals.values())))}"
    log = await repo.run("log", "-z", "--format=%H %ct %B", since, "HEAD", "--branches", "--remotes", "--tags", "--")
    files: dict[int, set[str]] = defaultdict(set)
    for entry in decode(log).split("\0")[:-1]:
        sha, time, message = entry.split(" ", 2)
        cited = [each for each in cited_tickets(message, host) if each in arrivals and arrivals[each] <= int(time)]
        if cited and (changed := await _changed_sources(repo, sha)):
            for ticket_id in cited:
                files[ticket_id].update(changed)
    return files


async def _changed_sources(repo: GitRepository, sha: str) -> list[str]:
    options = ("-r", "-z", "--name-only", "--no-commit-id", "--no-renames", "--diff-merges=first-parent")
    paths = decode(await repo.run("diff-tree", *options, "--diff-filter=MD", sha, "--")).split("\0")[:-1]
    return list(filter(is_source, paths)) if len(paths) <= MOST_FILES else []
