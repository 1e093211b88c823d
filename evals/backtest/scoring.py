"""From replayed tickets to rates, and to the misses that would have done the most harm."""

from collections import Counter
from collections.abc import Sequence
from math import comb
from typing import get_args

from evals.backtest.results import (
    AppliedScore,
    Aspect,
    AspectOutcome,
    AspectScore,
    ReplayedTicket,
    Share,
    Standing,
    WorstMiss,
)
from evals.scores import wilson
from servers.common.ticket_fields import PRIORITIES

ASPECTS: tuple[Aspect, ...] = get_args(Aspect)
APPLIED: tuple[Aspect, ...] = ("priority", "type", "group")
ENOUGH_TICKETS = 30  # with fewer, an interval can span more than a third of the scale
SIGNIFICANCE = 0.05
MOST_MISSES = 20
MISSES_OF_A_KIND = 5  # so that one common kind does not hide the others

# Worst first.
HARMS = (
    MISSED_URGENT := "An urgent ticket was rated lower",
    WRONG_MOVE := "It would have been moved to another group",
    FAR_TOO_LOW := "Its priority was rated two levels too low",
    FALSE_ALARM := "It would have been marked urgent, or two levels too high",
    WRONG_FILES := "The fix was in other files",
    MISSED_PROBLEM := "Its problem ticket was not found",
    WRONG_TYPE := "It would have been given another type",
    WRONG_GROUP := "Another group was suggested, without a move",
)


def share(outcomes: Sequence[bool]) -> Share:
    low, high = wilson(sum(outcomes) / len(outcomes), len(outcomes))
    return Share(count=sum(outcomes), of=len(outcomes), low=round(low, 4), high=round(high, 4))


def aspect_scores(tickets: Sequence[ReplayedTicket]) -> dict[Aspect, AspectScore]:
    compared = {aspect: [each.outcomes[aspect] for each in tickets if each.outcomes[aspect].team] for aspect in ASPECTS}
    return {aspect: _score(aspect, outcomes) for aspect, outcomes in compared.items() if outcomes}


def _score(aspect: Aspect, outcomes: Sequence[AspectOutcome]) -> AspectScore:
    baselines = {name: [each.baselines[name] for each in outcomes] for name in outcomes[0].baselines}
    if aspect in APPLIED:
        # With little history the commonest value so far is a poor guess, which would flatter the triage.
        [(commonest, _)] = Counter(each.team[0] for each in outcomes).most_common(1)
        baselines[f"always {commonest}, the commonest in the end"] = [each.team == [commonest] for each in outcomes]
    baseline = max(baselines, key=lambda name: sum(baselines[name]))
    ours, plain = [each.agrees for each in outcomes], baselines[baseline]
    return AspectScore(
        agreed=share(ours),
        unanswered=sum(not each.triage for each in outcomes),
        baseline=baseline,
        baseline_agreed=share(plain),
        standing=standing(ours, plain),
    )


def standing(ours: Sequence[bool], plain: Sequence[bool]) -> Standing:
    """Both answered the same tickets, so only those on which they differ count."""
    if len(ours) < ENOUGH_TICKETS:
        return "too_few"
    pairs = Counter(zip(ours, plain, strict=True))
    won, lost = pairs[True, False], pairs[False, True]
    chance = 2 * sum(comb(won + lost, fewer) for fewer in range(min(won, lost) + 1)) / 2 ** (won + lost)
    if chance > SIGNIFICANCE:
        return "unclear"
    return "better" if won > lost else "worse"


def applied_scores(tickets: Sequence[ReplayedTicket]) -> dict[Aspect, AppliedScore]:
    scores = {}
    for aspect in APPLIED:
        changed = [each.outcomes[aspect] for each in tickets if each.outcomes[aspect].would_apply]
        agreements = [each.agrees for each in changed if each.team]
        scores[aspect] = AppliedScore(changed=len(changed), agreed=share(agreements) if agreements else None)
    return scores


def priority_gaps(tickets: Sequence[ReplayedTicket]) -> list[int]:
    """By how many levels the triage was above the team, on each ticket that ended with a priority."""
    return [_levels_too_high(each.outcomes["priority"]) for each in tickets if each.outcomes["priority"].team]


def worst_misses(tickets: Sequence[ReplayedTicket]) -> list[WorstMiss]:
    """Within a kind, the widest gap in priority comes first, and then the newest ticket."""
    misses: list[tuple[int, WorstMiss]] = []
    for ticket in reversed(tickets):
        for aspect, outcome in ticket.outcomes.items():
            if outcome.team and not outcome.agrees and (harm := _harm(aspect, outcome)):
                gap = abs(_levels_too_high(outcome)) if aspect == "priority" else 0
                misses.append((gap, WorstMiss(ticket_id=ticket.id, aspect=aspect, harm=harm)))
    misses.sort(key=lambda pair: -pair[0])
    kinds = ([miss for _, miss in misses if miss.harm == harm][:MISSES_OF_A_KIND] for harm in HARMS)
    return [miss for kind in kinds for miss in kind][:MOST_MISSES]


def _harm(aspect: Aspect, miss: AspectOutcome) -> str | None:
    match aspect:
        case "priority" if miss.team == ["urgent"]:
            return MISSED_URGENT
        case "priority" if _levels_too_high(miss) <= -2:
            return FAR_TOO_LOW
        case "priority" if miss.would_apply and (miss.triage == ["urgent"] or _levels_too_high(miss) >= 2):
            return FALSE_ALARM
        case "group" if miss.triage:
            return WRONG_MOVE if miss.would_apply else WRONG_GROUP
        case "type" if miss.would_apply:
            return WRONG_TYPE
        case "problem":
            return MISSED_PROBLEM
        case "files":
            return WRONG_FILES
    return None


def _levels_too_high(priority: AspectOutcome) -> int:
    """0 if the team's priority is none of Zendesk's, as in a database that was filled from another desk."""
    levels: dict[str, int] = {name: level for level, name in enumerate(PRIORITIES)}
    ours = levels[priority.triage[0]]
    return ours - levels.get(priority.team[0], ours)
