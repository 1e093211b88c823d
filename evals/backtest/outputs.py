"""The JSON file, the page and the terminal's summary. In each, whatever came from a ticket stays text."""

from collections.abc import Iterator
from pathlib import Path

from evals.backtest.comparison import LEADS
from evals.backtest.notes import tickets
from evals.backtest.results import Aspect, Backtest, Share, Standing
from evals.backtest.scoring import ASPECTS, ENOUGH_TICKETS
from evals.templates import percent, template_environment
from servers.common.text.clean import printable

PAGE, JSON_FILE = "index.html", "backtest.json"

TITLES: dict[Aspect, str] = {
    "priority": "Priority",
    "type": "Type",
    "group": "Group",
    "problem": "Linked problem",
    "files": "Files of the fix",
}
MEANINGS: dict[Aspect, str] = {
    "priority": "the priority that the ticket ended with",
    "type": "its type; a problem counts as an incident",
    "group": "the group that solved it",
    "problem": f"the problem, or a ticket of it, is in the first {LEADS} similar ones",
    "files": f"a commit that cites the ticket changed one of the first {LEADS} files",
}
NOTHING_TO_COMPARE: dict[Aspect, str] = {
    "priority": "no ticket ended with a priority",
    "type": "no ticket ended with a type",
    "group": "no ticket ended in a group",
    "problem": "no ticket is linked to a problem that was known by then",
    "files": "no commit was found that cites one of these tickets",
}
STANDINGS: dict[Standing, str] = {
    "better": "better than the baseline",
    "worse": "worse than the baseline",
    "unclear": "no clear difference",
    "too_few": "too few tickets to tell",
}


def write_backtest(backtest: Backtest, folder: Path) -> None:
    templates = template_environment()
    templates.filters |= {"percent": percent, "interval": _interval, "tickets": tickets}
    page = templates.get_template("backtest/page.html.j2").render(
        backtest=backtest,
        by_id={each.id: each for each in backtest.tickets},
        titles=TITLES,
        meanings=MEANINGS,
        nothing_to_compare=NOTHING_TO_COMPARE,
        standings=STANDINGS,
        enough=ENOUGH_TICKETS,
    )
    (folder / JSON_FILE).write_text(backtest.model_dump_json(indent=1), encoding="utf-8")
    (folder / PAGE).write_text(page, encoding="utf-8")


def summary_lines(backtest: Backtest, folder: Path) -> Iterator[str]:
    first, last = backtest.tickets[0].arrived, backtest.tickets[-1].arrived
    left_out = f"; {len(backtest.skipped):,} left out" if backtest.skipped else ""
    yield f"Replayed {tickets(len(backtest.tickets))}, from {first:%Y-%m-%d} to {last:%Y-%m-%d}{left_out}."
    if backtest.demo:
        yield "The demo is invented, so its figures say nothing of real tickets."
    yield from map(printable, backtest.problems)
    yield f"\n{'':17}{'Agreed (95% interval)':29}Baseline"
    for aspect in ASPECTS:
        if score := backtest.scores.get(aspect):
            baseline = percent(score.baseline_agreed.value)
            yield f"{TITLES[aspect]:17}{_rate(score.agreed):29}{baseline:>4}  {STANDINGS[score.standing]}"
        else:
            yield f"{TITLES[aspect]:17}{NOTHING_TO_COMPARE[aspect]}"
    yield "\n--apply would have set"
    for aspect, applied in backtest.applied.items():
        agreed = f"; the team agreed on {_rate(applied.agreed).lstrip()}" if applied.agreed else ""
        yield f"  the {aspect} of {tickets(applied.changed)}{agreed}"
    yield f"\nThe worst misses, and what the replay could not see: {folder / PAGE}"


def _rate(share: Share) -> str:
    return f"{percent(share.value):>4} of {share.of:,} ({_interval(share)})"


def _interval(share: Share) -> str:
    return f"{percent(share.low)} to {percent(share.high)}"
