"""One backtest, from its options to its outputs."""

import tempfile
import time
from argparse import Namespace
from collections import Counter
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from pathlib import Path

from agent.classify.model import configured_model
from agent.cli.setup import model_from, model_name, settings_from, team_from
from agent.process import Exit, Process
from agent.triage import Triage
from evals.backtest.archive import AccountArchive, Archive, open_archive
from evals.backtest.demo import solved_demo
from evals.backtest.history import DeskHistory, HistoryReader
from evals.backtest.notes import replay_notes, replay_problems
from evals.backtest.outputs import summary_lines, write_backtest
from evals.backtest.past_repository import PastRepository
from evals.backtest.past_tickets import PastTickets
from evals.backtest.progress import ProgressLines
from evals.backtest.replay import TicketReplay
from evals.backtest.results import Backtest, SkippedTicket
from evals.backtest.scoring import applied_scores, aspect_scores, priority_gaps, worst_misses
from evals.revision import revision
from servers.common.errors import ConfigError, SourceError
from servers.common.folders import make_writable
from servers.common.text.clean import printable
from servers.git.repo.repositories import configured_repositories
from servers.zendesk import query


async def run_backtest(options: Namespace, process: Process) -> Exit:
    """Raises ConfigError."""
    progress = ProgressLines(process.stderr)
    try:
        # Only its owner can enter this folder, which will hold the tickets unredacted.
        with tempfile.TemporaryDirectory(prefix="triage-backtest-") as scratch:
            backtest = await _backtest(options, process, Path(scratch), progress)
    except SourceError as error:
        progress.clear()
        print(f"error: {printable(str(error))}", file=process.stderr)
        return Exit.FAILED
    progress.clear()
    write_backtest(backtest, options.out)
    print(*summary_lines(backtest, options.out), sep="\n", file=process.stdout)
    return Exit.OK


async def _backtest(options: Namespace, process: Process, scratch: Path, progress: ProgressLines) -> Backtest:
    started, began = datetime.now(UTC), time.monotonic()
    settings, team = settings_from(options, process), team_from(options, process)
    if settings.demo:
        settings = solved_demo(scratch / "demo").settings(settings)
    wording_model = configured_model(settings)
    async with AsyncExitStack() as stack:
        model = await stack.enter_async_context(model_from(options, process))
        archive = open_archive(settings, scratch)
        stack.push_async_callback(archive.close)
        repositories = []
        for number, original in enumerate(configured_repositories(settings) or ()):
            stack.push_async_callback(original.close)
            repositories.append(await PastRepository.of(original, scratch / f"repository-{number}"))
        make_writable(options.out, "--out")

        history = await _read_history(archive, options, progress)
        desk = PastTickets(scratch / "tickets.db", history, archive, progress)
        stack.push_async_callback(desk.close)
        replay = TicketReplay(
            history=history,
            desk=desk,
            repositories=repositories,
            settings=settings,
            triage_with=lambda servers: Triage(
                servers=servers, process=process, model=model, team=team, wording_model=wording_model
            ),
            progress=progress,
        )
        await replay.run()

    skipped = sorted([*history.skipped, *replay.failed], key=lambda each: each.id)
    if not replay.replayed:
        raise SourceError("not_found", _why_nothing_was_replayed(skipped))
    gaps = priority_gaps(replay.replayed)
    return Backtest(
        revision=revision(),
        started=started,
        seconds=round(time.monotonic() - began, 1),
        query=printable(options.query),
        model=model_name(options, process) or "none",
        demo=options.demo,
        scores=aspect_scores(replay.replayed),
        priority_higher=sum(gap > 0 for gap in gaps),
        priority_lower=sum(gap < 0 for gap in gaps),
        applied=applied_scores(replay.replayed),
        tags=dict(Counter(tag for each in replay.replayed for tag in each.tags).most_common()),
        worst_misses=worst_misses(replay.replayed),
        notes=replay_notes(replay, from_account=isinstance(archive, AccountArchive)),
        problems=list(replay_problems(replay)),
        skipped=skipped,
        tickets=replay.replayed,
    )


async def _read_history(archive: Archive, options: Namespace, progress: ProgressLines) -> DeskHistory:
    try:
        history = await HistoryReader(archive, progress).read(query.parse(options.query), options.limit)
    except SourceError as error:
        if error.kind == "invalid":
            raise ConfigError(f"--query: {error}") from None
        raise
    if not history.replayed:
        raise SourceError("not_found", _why_nothing_was_replayed(history.skipped))
    return history


def _why_nothing_was_replayed(skipped: list[SkippedTicket]) -> str:
    if not skipped:
        return "No solved ticket matches --query."
    return f"No ticket that matches --query could be replayed. Take #{skipped[0].id}: {skipped[0].reason}"
