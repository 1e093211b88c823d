"""What a replay could not see or know, in words for the person who reads its figures."""

from collections.abc import Iterator

from evals.backtest.history import MOST_AROUND
from evals.backtest.replay import TicketReplay

MOST_PROBLEMS = 3


def replay_notes(replay: TicketReplay, *, from_account: bool) -> list[str]:
    return [*_on_tickets(replay, from_account=from_account), *_on_other_sources(replay)]


def replay_problems(replay: TicketReplay) -> Iterator[str]:
    if failure := replay.history.listing_failure:
        yield f"Not all earlier tickets could be read, so there was less to learn from. {failure}"
    for message, count in replay.problems.most_common(MOST_PROBLEMS):
        yield f"On {tickets(count)}, a part of the triage failed: {message}"


def tickets(count: int) -> str:
    return f"{count:,} {'ticket' if count == 1 else 'tickets'}"


def _on_tickets(replay: TicketReplay, *, from_account: bool) -> Iterator[str]:
    history = replay.history
    if history.more_match:
        yield "More tickets match than --limit allows. These are the first that the search gave."
    if unknown := sum(not each.knows_arrival_fields for each in history.replayed):
        why = "their audits could not be read, or are an import's" if from_account else "a database keeps no audits"
        yield (
            f"The fields on arrival are unknown for {tickets(unknown)}, as {why}. These were replayed with today's "
            "subject and with no priority, type, group, assignee, tags, custom fields or problem. Where a form or a "
            "trigger sets those, --apply would change less, and the team's rules on tags would match more."
        )
    yield (
        "An earlier ticket without audits counts as solved only after its last update, which is often its closing. "
        "So routing had less to learn from than it would have had."
    )
    if undated := sum(not each.final.ticket.updated_at for each in history.timelines.values()):
        yield f"There is no updated_at on {tickets(undated)}. These never count as solved, and teach routing nothing."
    if from_account:
        yield (
            "Of earlier tickets that were not replayed, only today's subject and the description were read. Similar "
            "tickets came from a local index, where a live triage uses Zendesk's search and may find fewer."
        )
    if history.lacks_older:
        yield f"Only the {MOST_AROUND:,} tickets up to the last replayed one were read. Older ones taught nothing."
    if applied := sum(any(tag.startswith("triage_") for tag in each.final.ticket.tags) for each in history.replayed):
        yield f"A triage_ tag is on {tickets(applied)}. If --apply set their fields, the agreement is partly our own."


def _on_other_sources(replay: TicketReplay) -> Iterator[str]:
    yield "Sentry was off, because it gives only today's counts and states. A live triage also uses it."
    if not replay.repositories:
        yield "No repository was given, so no files were compared. Pass --repo PATH."
    for repository in replay.repositories:
        name = repository.original.name
        if early := sum(not repository.head_at(each.arrived) for each in replay.history.replayed):
            yield f"{name} has no commit before {tickets(early)}. If it is a shallow clone, run git fetch --unshallow."
        if not all(tag.has_own_date for tag in repository.tags):
            yield f"{name} has lightweight tags, which Git does not date. Each counts from the time of its commit."
