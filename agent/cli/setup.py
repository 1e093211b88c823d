"""What the commands share: options and environment variables turned into servers and a model."""

from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from agent.classify.model import configured_model
from agent.connect.failure import CallFailed
from agent.connect.servers import Servers, connect
from agent.model.budget import Budget
from agent.process import Process
from agent.rules.team import Team, read_team
from agent.ticket_ref import TicketNumber
from agent.triage import Triage
from servers.build import DEMO_TEAM_FILE
from servers.common.errors import ConfigError
from servers.common.folders import make_writable
from servers.common.settings import Settings
from servers.git.schema import History

if TYPE_CHECKING:
    from agent.model.judge import ModelJudge


def settings_from(options: Namespace, process: Process) -> Settings:
    return Settings(
        env=process.env,
        repos=options.repo,
        demo=options.demo,
        allow_writes=getattr(options, "post", False),
        allow_routing=getattr(options, "apply", False),
        screenshots=getattr(options, "screenshots", False),
    )


def configs_from(options: Namespace, process: Process) -> list[Path]:
    # The variable names real servers, which the demo must not reach.
    default = None if getattr(options, "demo", False) else process.env.get("TRIAGE_MCP_CONFIG")
    return options.mcp_config or ([Path(default)] if default else [])


def team_from(options: Namespace, process: Process) -> Team | None:
    """Raises ConfigError."""
    default = DEMO_TEAM_FILE if options.demo else process.env.get("TRIAGE_TEAM", "").strip()
    path = options.team or default
    return read_team(Path(path).expanduser()) if path else None


def model_name(options: Namespace, process: Process) -> str | None:
    name = options.model or process.env.get("TRIAGE_MODEL") or "none"
    return None if name == "none" else name


def model_from(options: Namespace, process: Process) -> AbstractAsyncContextManager["ModelJudge | None"]:
    transcripts: Path | None = getattr(options, "transcript", None)
    if transcripts:
        make_writable(transcripts, "--transcript")
    if not (name := model_name(options, process)):
        return nullcontext()
    from agent.model.judge import open_judge  # the model SDKs take longer to import than a triage takes

    limits = {each.name: limit for each in fields(Budget) if (limit := getattr(options, f"max_{each.name}", None))}
    return open_judge(name, process.env, Budget(**limits), transcripts)


@asynccontextmanager
async def triage_from(options: Namespace, process: Process, settings: Settings) -> AsyncIterator[Triage]:
    """Raises ConfigError."""
    team = team_from(options, process)
    wording_model = configured_model(settings)
    async with (
        model_from(options, process) as model,
        connect(settings, configs_from(options, process), with_extras=bool(model)) as servers,
    ):
        if options.query or any(isinstance(ref, TicketNumber) for ref in options.tickets):
            require_ticket_source(servers)
        await check_revs(options.rev, servers)
        yield Triage(
            servers=servers,
            process=process,
            revs=options.rev,
            model=model,
            team=team,
            wording_model=wording_model,
            post=options.post,
            apply=options.apply,
            transcripts=options.transcript,
        )


def require_ticket_source(servers: Servers) -> None:
    if not servers.has("zendesk"):
        raise ConfigError(
            "No ticket source is configured. Set ZENDESK_SUBDOMAIN and its credentials, or TRIAGE_TICKETS_DB; "
            "or pass a ticket file, or --demo."
        )


async def check_revs(revs: list[str], servers: Servers) -> None:
    """Raises ConfigError for an unknown revision. A Git server that is down is left for each report to mention."""
    if revs and not servers.has("git"):
        raise ConfigError("--rev needs a repository. Pass --repo PATH.")
    for named in revs:
        repo, _, rev = named.rpartition("=")
        if not rev.strip():
            raise ConfigError("--rev is empty. Give a tag, branch or commit.")
        try:
            await servers.call(History(repo=repo or None, rev=rev, limit=1))
        except CallFailed as failure:
            if failure.kind in ("not_found", "invalid"):
                raise ConfigError(f"--rev {named}: {failure}") from None
