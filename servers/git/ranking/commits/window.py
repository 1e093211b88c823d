"""The releases between which a fault came in, according to the ticket and to Sentry."""

from dataclasses import dataclass
from math import inf

from servers.git.repo.commits import commits_between
from servers.git.repo.releases import Release
from servers.git.repo.revisions import Deployment

WINDOW_BONUS = 2.5  # in log-odds, for a commit in `likely`; set by judgment


@dataclass(frozen=True)
class ReleaseWindow:
    last_good: Release | None = None  # as the ticket says; no commit in it is a suspect
    since_good: frozenset[str] | None = None  # the commits that the customer has and last_good lacks
    began_after: Release | None = None  # the release before the first bad one, or else last_good
    likely: frozenset[str] = frozenset()  # the commits from there to the first bad release
    too_late: frozenset[str] = frozenset()  # the commits after the first bad release
    reported_at: float = inf  # no commit made after the ticket is a suspect


async def window_of(deployment: Deployment, first_bad: str | None, reported_at: int | None) -> ReleaseWindow:
    """`first_bad` is a SHA. It excludes no commit, since a fault can return or go unseen for a while."""
    repo, releases, versions = deployment.repo, deployment.releases, deployment.versions
    good = releases.named(versions.last_good or "", deployment.name)
    since_good = await commits_between(repo, good.sha, deployment.sha) if good else None
    if not since_good:
        good = since_good = None
    if from_ticket := releases.named(versions.first_bad or "", deployment.name):
        first_bad = from_ticket.sha
    too_late = await commits_between(repo, first_bad, deployment.sha) if first_bad else frozenset()
    if since_good and since_good <= too_late:  # it was seen, then fixed, and has come back
        first_bad, too_late = None, frozenset()
    bad = releases.at(first_bad) if first_bad else None
    previous = releases.before(bad) if bad else None
    start = max(filter(None, (good, previous)), key=lambda release: release.order, default=None)
    likely = await commits_between(repo, start.sha, deployment.sha) - too_late if start else frozenset()
    return ReleaseWindow(good, since_good, start, likely, too_late, inf if reported_at is None else reported_at)
