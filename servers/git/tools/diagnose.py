"""The two tools that start from a report: where the fault is, and which commits caused and fix it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from servers.common.concurrency import both, together
from servers.git import schema
from servers.git.ranking.commits.cause_candidates import cause_candidates
from servers.git.ranking.commits.fixes import FixSearch, find_fix
from servers.git.ranking.commits.later import later_commits
from servers.git.ranking.commits.located_report import LocatedReport, read_located_report
from servers.git.ranking.commits.suspects import rank_suspects
from servers.git.ranking.commits.window import window_of
from servers.git.ranking.files.area import likely_area
from servers.git.ranking.files.locator import Locator
from servers.git.ranking.owners import MOST_AUTHORS, by_confidence, code_owners, recent_authors
from servers.git.ranking.submodules import submodule_note
from servers.git.ranking.weight_files import RankingWeights
from servers.git.repo.repositories import Repositories
from servers.git.repo.repository import PartialClone
from servers.git.repo.revisions import Deployment, choose_revisions, opened_at, sentry_release
from servers.git.tools.arguments import checked_path
from servers.git.tools.history import shallow_clone_note

MOST_LOCATIONS = 60
MOST_SUSPECTS = 5
LEAST_SHARE = 0.15  # the probability that a further repository needs for its history to be searched
OWNED_FILES = 3  # the top files whose owners may be listed
AUTHORED_COMMITS = 30  # a file's latest commits, whose authors stand in where CODEOWNERS names nobody


class Diagnoser:
    def __init__(self, repos: Repositories, cache_dir: Path, weights: RankingWeights) -> None:
        self._weights = weights
        self._repos = repos
        self.locator = Locator(cache_dir, weights)

    async def locate_fault(self, call: schema.LocateFault) -> schema.Located:
        deployments = await choose_revisions(self._repos, call)
        if call.owners_of:
            return await self._owners_alone(deployments, call.owners_of)
        targets = [(each.repo, each.sha) for each in deployments]
        locations = await self.locator.locate(targets, call, min(call.limit, MOST_LOCATIONS))
        area = likely_area(locations)
        by_name = {each.repo.name: each for each in deployments}
        has_lead = any(each.confidence >= schema.LIKELY_FILE for each in ([area] if area else locations))
        notes = [await submodule_note(*each, call, by_name, has_lead=has_lead) for each in targets]
        return schema.Located(
            revisions=[await each.revision() for each in deployments],
            locations=locations,
            area=area,
            owners=await self._owners(by_name, locations[: len(area.paths)] if area else _front_runners(locations)),
            notes=[note for note in notes if note],
        )

    async def _owners_alone(self, deployments: Sequence[Deployment], files: Sequence[str]) -> schema.Located:
        locations = [
            schema.Location(repo=self._repos.named(repo).name, path=checked_path(path), confidence=1 / place)
            for place, (repo, _, path) in enumerate((file.partition(":") for file in files[:OWNED_FILES]), 1)
        ]
        owners = await self._owners({each.repo.name: each for each in deployments}, locations)
        return schema.Located(revisions=[], owners=owners)

    async def _owners(self, deployments: dict[str, Deployment], locations: list[schema.Location]) -> list[str]:
        """Those that CODEOWNERS names at HEAD, or else recent authors. The owner of the most confidence comes first."""
        named, authors = [], []
        for location in locations:
            deployment = deployments[location.repo]
            if listed := await code_owners(deployment.repo, deployment.head, location.path):
                named.append((listed, location.confidence))
            elif not named:
                log = await self.locator.log(deployment.repo, deployment.head)
                positions = sorted(set(log.changes([location.path])[0].tolist()))[:AUTHORED_COMMITS]
                authors.append((recent_authors(log[position] for position in positions), location.confidence))
        return by_confidence(authors)[:MOST_AUTHORS] if authors else by_confidence(named)

    async def find_commits(self, call: schema.FindCommits) -> schema.Culprits:
        located_reports = await self.located_reports(call)
        findings = await together(*(self._search(each, report, call) for each, report in located_reports))
        suspects = sorted((suspect for found in findings for suspect in found.suspects), key=lambda s: -s.confidence)
        fixed_by = next((found.fixed_by for found in findings if found.fixed_by), None)
        possible = [fix for found in findings for fix in found.possible_fixes]
        possible.sort(key=lambda fix: (fixed_by is None or fix.sha != fixed_by.sha, -fix.confidence))
        return schema.Culprits(
            suspects=suspects[:MOST_SUSPECTS],
            fixed_by=fixed_by,
            possible_fixes=possible[: schema.MOST_POSSIBLE_FIXES],
            last_good=next((found.last_good for found in findings if found.last_good), None),
            notes=[note for found in findings for note in found.notes],
        )

    async def located_reports(self, call: schema.FaultCall[Any]) -> list[tuple[Deployment, LocatedReport]]:
        """The report as located in each repository, likeliest first. Unlikely repositories are left out."""
        deployments = await choose_revisions(self._repos, call)
        ranking = await self.locator.rank([(each.repo, each.sha) for each in deployments], call)
        located_reports = [(each, await read_located_report(each.repo, call, ranking)) for each in deployments]
        located_reports.sort(key=lambda pair: -pair[1].probability)
        return located_reports[:1] + [pair for pair in located_reports[1:] if pair[1].probability >= LEAST_SHARE]

    async def _search(self, deployment: Deployment, report: LocatedReport, call: schema.FindCommits) -> schema.Culprits:
        try:
            return await self._search_history(deployment, report, call)
        except PartialClone as gap:
            return schema.Culprits(notes=[str(gap)])

    async def _search_history(
        self, deployment: Deployment, report: LocatedReport, call: schema.FindCommits
    ) -> schema.Culprits:
        repo = deployment.repo
        first_bad = await sentry_release(repo, self._repos, call.first_bad)
        window = await window_of(deployment, first_bad[0] if first_bad else None, opened_at(call))
        history = await self.locator.log(repo, deployment.sha)
        candidates, search = await both(
            cause_candidates(deployment, history, report, window), self._find_fix(deployment, report, call.references)
        )
        return schema.Culprits(
            suspects=await rank_suspects(deployment, candidates, window, search.claimed, self._weights, MOST_SUSPECTS),
            fixed_by=search.fixed_by,
            possible_fixes=search.possible,
            last_good=window.last_good.tag if window.last_good else None,
            notes=[*search.notes, *_gaps(deployment)],
        )

    async def _find_fix(self, deployment: Deployment, report: LocatedReport, references: Sequence[str]) -> FixSearch:
        later = await later_commits(deployment, self.locator.log)
        return await find_fix(deployment, later, report, references, self._weights)

    def close(self) -> None:
        self.locator.close()


def _front_runners(locations: list[schema.Location]) -> list[schema.Location]:
    """The likeliest file, and any that is nearly as likely."""
    return [each for each in locations[:OWNED_FILES] if each.confidence >= 0.75 * locations[0].confidence]


def _gaps(deployment: Deployment) -> Iterator[str]:
    """Notes on what could not be searched, and how to put that right."""
    if deployment.repo.shallow_commits():
        yield shallow_clone_note(deployment.repo)
    if deployment.chosen_by == "default" and (version := deployment.versions.current):
        advice = "Fetch the tags, or name the customer's revision."
        yield f"No tag of {deployment.repo.name} matches {version}, so no later fix was looked for. {advice}"
