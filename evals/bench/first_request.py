"""Whether a model's first request names the file at fault, and how large it is."""

import asyncio
import io
import json
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, quantiles

import httpx2

from agent.connect.servers import connect
from agent.model.budget import Budget
from agent.model.judge import ModelJudge
from agent.model.providers.client import ModelClient
from agent.model.providers.endpoint import build_endpoint, read_account
from agent.process import Process
from agent.triage import Triage
from evals.bench.apps import case_ticket
from evals.bench.ranking.cases import BugCase, case_parser, git_only_settings, load_cases, rewind, scratch_repository
from evals.world import wire

MADE_UP_ACCOUNT = {"ANTHROPIC_API_KEY": "made-up", "ANTHROPIC_BASE_URL": "http://model.invalid"}


@dataclass(frozen=True)
class FirstRequest:
    case: BugCase
    body: str  # as sent to the Messages API

    @property
    def leads(self) -> list[str]:
        """The lines after the JSON evidence, so that a path in the ticket itself does not count."""
        return wire.said_by("user", json.loads(self.body)).split("\n")[2:]

    @property
    def names_file(self) -> bool:
        return any(is_mapped(path, self.leads) for path in self.case.gold_files)

    @property
    def shows_file(self) -> bool:
        return any(line.startswith(f"== {path}:") for path in self.case.gold_files for line in self.leads)


def is_mapped(path: str, lines: Sequence[str]) -> bool:
    folder, _, name = path.rpartition("/")
    entry = re.compile(rf"{re.escape(folder or '.')}/: (?:.*, )?{re.escape(name)}(?: \(|,|$)")
    return any(map(entry.match, lines))


def main(argv: list[str]) -> int:
    arguments = case_parser("bench first_request", __doc__).parse_args(argv)
    cases = load_cases(arguments.cases)
    groups = {}
    for repo in sorted({case.repo for case in cases}, key=str.lower):
        groups[repo] = asyncio.run(_first_requests([case for case in cases if case.repo == repo], arguments.clones))
    groups["all"] = [request for requests in groups.values() for request in requests]
    print(f"{'':32}{'cases':>6}{'file named %':>14}{'code shown %':>14}{'mean size':>11}{'90th percentile':>17}")
    for label, requests in groups.items():
        sizes = [len(each.body) for each in requests]
        named, shown = mean(each.names_file for each in requests), mean(each.shows_file for each in requests)
        high = quantiles(sizes, n=10, method="inclusive")[-1] if len(sizes) > 1 else sizes[0]
        print(f"{label:32}{len(requests):6}{100 * named:14.1f}{100 * shown:14.1f}{mean(sizes):11,.0f}{high:17,.0f}")
    return 0


async def _first_requests(cases: Sequence[BugCase], clones: Path) -> list[FirstRequest]:
    """Runs the real client against a transport that keeps each request and ends the run. Nothing leaves the process."""
    bodies: list[str] = []

    def keep(request: httpx2.Request) -> httpx2.Response:
        bodies.append(request.content.decode())
        return httpx2.Response(200, json=wire.anthropic_reply([("submit_findings", {"summary": "Measured."})]))

    account = read_account("anthropic", MADE_UP_ACCOUNT)
    with scratch_repository(clones, cases[0], cases[0].base_commit) as path:
        async with (
            httpx2.AsyncClient(transport=httpx2.MockTransport(keep)) as http,
            connect(git_only_settings(path)) as servers,
        ):
            model = ModelJudge(ModelClient(account, build_endpoint(account, http)), Budget(), None)
            triage = Triage(servers=servers, process=Process({}, io.BytesIO(), sys.stdout, sys.stderr), model=model)
            for case in cases:
                rewind(path, clones, case, case.base_commit)
                await triage(case_ticket(case, case.title, case.body))
    return [FirstRequest(case, body) for case, body in zip(cases, bodies, strict=True)]
