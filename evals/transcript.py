"""Tells a trial as a list of steps, in the order that they happened."""

import json
import shlex
from collections.abc import Iterator
from datetime import datetime

from evals.case import Case
from evals.observed import Observed
from evals.results import Actor, Step
from evals.world import wire
from servers.common.text.strings import shortened

LONGEST_STEP = 12_000
LONGEST_TITLE = 160


def transcript(case: Case, seen: Observed) -> list[Step]:
    written = [
        ticket.model_dump(mode="json", exclude_defaults=True) for ticket in case.tickets if ticket.id == case.ticket
    ]
    timed = sorted([*_tool_calls(seen), *_model_turns(seen)], key=lambda pair: pair[0])
    return [
        *(_step("user", f"ticket {case.ticket}: {ticket['subject']}", ticket) for ticket in written),
        _step("user", shlex.join(["python", "-m", "agent", *seen.argv])),
        *(step for _, step in timed),
        *(_step("agent", f"note on ticket {note.ticket_id}", note.body) for note in seen.notes),
        _step("agent", f"exit {seen.exit}: {_outcome_summary(seen)}", _without_evidence(seen) or seen.log),
    ]


def _tool_calls(seen: Observed) -> Iterator[tuple[float, Step]]:
    for call in seen.tool_calls:
        title = f"{call['server']}.{call['tool']}: {call['outcome']}, {1000 * call['seconds']:.0f} ms"
        yield datetime.fromisoformat(call["timestamp"]).timestamp(), _step("agent", title, call["arguments"])


def _model_turns(seen: Observed) -> Iterator[tuple[float, Step]]:
    exchanges = seen.traffic.exchanges
    results = {key: text for exchange in exchanges for key, text in wire.results_in(exchange.request).items()}
    for number, exchange in enumerate(exchanges):
        if not number:
            title = f"first request to the model, {exchange.characters:,} characters"
            yield exchange.at, _step("agent", title, wire.said_by("user", exchange.request))
        if exchange.status != 200:
            yield exchange.at, _step("model", f"HTTP {exchange.status or 'failure'}", exchange.reply or "")
        elif text := wire.said_by("assistant", exchange.reply):
            yield exchange.at, _step("model", text)
        for key, (name, given) in wire.calls_in(exchange.reply).items():
            arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
            answer = f"\n\nThe model was told:\n{results[key]}" if key in results else ""
            yield exchange.at, _step("model", f"{name} {arguments}", arguments + answer)


def _outcome_summary(seen: Observed) -> str:
    said = (seen.output.get(field) for field in ("status", "verdict", "summary", "answer"))
    return ", ".join(map(str, filter(None, said))) or "no result"


def _without_evidence(seen: Observed) -> dict[str, object]:
    return {name: value for name, value in seen.output.items() if value and name not in ("evidence", "cites")}


def _step(actor: Actor, title: str, body: object = None) -> Step:
    text = title if body is None else body if isinstance(body, str) else json.dumps(body, indent=1, ensure_ascii=False)
    return Step(actor=actor, title=" ".join(title[:LONGEST_TITLE].split()), body=shortened(text, LONGEST_STEP))
