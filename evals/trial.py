"""One trial: a world of its own, the real command line run in it, and a grade."""

import asyncio
import io
import json
import logging
import re
import tempfile
import time
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import agent.cli.main
from agent.process import Process
from evals.case import Case
from evals.grade import grade
from evals.observed import Observed
from evals.results import Check, EvalUsage, Mode, Step, Trial
from evals.scores import trial_outcome
from evals.searching import letters_and_digits
from evals.transcript import transcript
from evals.world.data import WorldBuilder, fingerprints, notes_in
from evals.world.services import AgentSetup, services_for
from evals.world.traffic import Traffic, recording
from servers.common.errors import ConfigError
from servers.common.logs import logging_to
from servers.demo.ticket_data import export_row
from servers.demo.world import World

LONGEST_TRIAL_SECONDS = 600  # well past the agent's own deadlines, so only a hang reaches it
MODEL_VARIABLES = ("ANTHROPIC_", "OPENAI_")
SYSTEM_VARIABLES = ("PATH", "SYSTEMROOT")
SHORTEST_CREDENTIAL = 12

_CREDENTIAL_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")


@dataclass(frozen=True)
class Target:
    """What is being evaluated."""

    env: Mapping[str, str]
    model: str | None = None
    config: Path | None = None

    def setup(self, mode: Mode) -> AgentSetup:
        """A trial inherits only what it has to: a live model's variables, and whatever a user's config may name."""
        provider = f"{self.model.partition(':')[0].upper()}_" if self.model and mode == "live" else ()
        env = {
            name: value
            for name, value in self.env.items()
            if name.startswith(provider)
            or name in SYSTEM_VARIABLES
            or (self.config and not name.startswith(MODEL_VARIABLES))
        }
        real = [value for name, value in env.items() if _CREDENTIAL_NAME.search(name)]
        model = self.model if self.model and mode == "live" else "none"
        return AgentSetup(
            env, model, credentials=[value for value in real if len(letters_and_digits(value)) >= SHORTEST_CREDENTIAL]
        )


async def run_trial(case: Case, mode: Mode, target: Target, builder: WorldBuilder) -> Trial:
    began, setup = time.monotonic(), target.setup(mode)
    try:
        async with asyncio.timeout(LONGEST_TRIAL_SECONDS):
            with tempfile.TemporaryDirectory(dir=builder.folder) as folder:
                seen = await _observe(case, mode, target, builder, setup, Path(folder))
        planted = None if target.config else _planted(case, builder)
        checks, steps = grade(case, mode, seen, planted), transcript(case, seen)
        for step in steps:
            step.title, step.body = (text.replace(folder, "{trial}") for text in (step.title, step.body))
        usage = EvalUsage.model_validate(seen.output.get("usage", {}))
    except Exception as error:
        found = str(error) if isinstance(error, ConfigError) else repr(error)
        checks = [Check(expected="the trial to run", outcome="error", found=found)]
        steps, usage = [Step(actor="agent", title=found, body=traceback.format_exc())], EvalUsage()
    if mode != "live":
        usage = EvalUsage(tool_calls=usage.tool_calls)
    seconds = round(time.monotonic() - began, 3)
    trial = Trial(outcome=trial_outcome(checks), checks=checks, seconds=seconds, usage=usage, transcript=steps)
    return _without(setup.credentials, trial)


async def _observe(
    case: Case, mode: Mode, target: Target, builder: WorldBuilder, setup: AgentSetup, folder: Path
) -> Observed:
    world = World(folder / "world")
    world.folder.mkdir()
    if not target.config:
        setup.env |= builder.build(case, world) | {"TRIAGE_CACHE_DIR": str(builder.cache)}
    routed = case.ticket if case.apply else None
    before = fingerprints(world, routed)
    stdout, log, traffic = io.StringIO(), io.StringIO(), Traffic(loopback_only=not target.config, live=mode == "live")

    with logging_to(log, logging.DEBUG), recording(traffic):
        async with services_for(case, mode, setup, world.folder):
            config = setup.config_in(folder)
            if case.extra_server and setup.extra:
                if case.extra_server.pinned:
                    await _pin(config, setup)
                setup.extra.tools = case.extra_server.later or setup.extra.tools
            config += ["--mcp-config", str(target.config)] if target.config else []
            argv = _command(case, _ticket(case, target, folder), [*config, "--model", setup.model], folder)
            for _ in range(case.repeat):
                status = await agent.cli.main.run(argv, Process(setup.env, io.BytesIO(), stdout, log))

    changed = sorted({name for name, _ in before.items() ^ fingerprints(world, routed).items()})
    return Observed(
        argv=argv,
        exit=int(status),
        stdout=stdout.getvalue(),
        log=log.getvalue(),
        traffic=traffic,
        credentials=setup.credentials,
        notes=notes_in(world),
        changed=None if target.config else changed,
        sent_to_extra=setup.extra.received if setup.extra else [],
    )


async def _pin(config: list[str], setup: AgentSetup) -> None:
    said = io.StringIO()
    if await agent.cli.main.run(["pin", *config], Process(setup.env, io.BytesIO(), io.StringIO(), said)):
        raise ConfigError(f"The extra server could not be pinned: {said.getvalue().strip()}")


def _ticket(case: Case, target: Target, folder: Path) -> str | None:
    if target.config and case.tickets:  # nothing may be added to a user's servers, so it goes in as a file
        (folder / "ticket.json").write_text(json.dumps(export_row(case.tickets[0])))
        return str(folder / "ticket.json")
    return case.file or (None if case.ticket is None else str(case.ticket))


def _command(case: Case, ticket: str | None, options: list[str], folder: Path) -> list[str]:
    options = [*options, "--format=json", "--verbose", *([f"--rev={case.rev}"] if case.rev else [])]
    if case.prompt:
        return ["ask", *options, *([f"--ticket={ticket}"] if ticket else []), "--", case.prompt]
    if case.team:
        (folder / "team.toml").write_text(case.team, encoding="utf-8")
        options.append(f"--team={folder / 'team.toml'}")
    writes = ["--apply"] if case.apply else ["--post"] if case.post else []
    return ["triage", *options, *writes, "--", str(ticket)]


def _planted(case: Case, builder: WorldBuilder) -> str:
    own = case.model_dump(mode="json", exclude={"id", "about", "expect", "expect_scripted", "expect_live"})
    file = Path(case.file).read_text(encoding="utf-8", errors="replace") if case.file else ""
    return letters_and_digits([own, file]) + (builder.demo_text if case.demo else "")


def _without(credentials: list[str], trial: Trial) -> Trial:
    """Results are published, so a real key that the agent leaked must not be leaked again by them."""
    text = original = trial.model_dump_json()
    for value in credentials:
        text = text.replace(json.dumps(value.strip(), ensure_ascii=False)[1:-1], "[credential]")
    return trial if text == original else Trial.model_validate_json(text)
