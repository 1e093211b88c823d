"""The two tools that start from a report: where the fault is, and which commits caused and fix it."""

from pathlib import Path

from servers.git import schema
from servers.git.locate import Locator
from servers.git.owners import code_owners, recent_authors
from servers.git.repositories import Repositories
from servers.git.revisions import Deployment, choose_revisions

MOST_LOCATIONS = 20
OWNED_FILES = 3
AUTHORED_COMMITS = 30


class Tracer:
    def __init__(self, repos: Repositories, cache_dir: Path) -> None:
        self._repos = repos
        self._locator = Locator(cache_dir)

    async def locate_fault(self, call: schema.LocateFault) -> schema.Located:
        deployments = await choose_revisions(self._repos, call)
        targets = [(each.repo, each.sha) for each in deployments]
        locations = await self._locator.locate(targets, call, min(call.limit, MOST_LOCATIONS))
        return schema.Located(
            revisions=[await each.revision() for each in deployments],
            locations=locations,
            owners=await self._owners({each.repo.name: each for each in deployments}, locations),
        )

    async def _owners(self, deployments: dict[str, Deployment], locations: list[schema.Location]) -> list[str]:
        """Today's owners of the likeliest file, and of any that runs it close."""
        owners: list[str] = []
        for location in locations[:OWNED_FILES]:
            if location.confidence < locations[0].confidence * 0.75:
                break
            deployment = deployments[location.repo]
            listed = await code_owners(deployment.repo, deployment.head, location.path)
            if not listed and not owners:
                log = await self._locator.log(deployment.repo, deployment.head)
                positions = sorted(set(log.changes([location.path])[0].tolist()))[:AUTHORED_COMMITS]
                return recent_authors(log[position] for position in positions)
            owners += listed
        return list(dict.fromkeys(owners))

    async def find_commits(self, call: schema.FindCommits) -> schema.Culprits:
        await choose_revisions(self._repos, call)
        return schema.Culprits(notes=["Commits are not searched yet."])

    def close(self) -> None:
        self._locator.close()
