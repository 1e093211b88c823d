"""Fit the weights for kind, priority, flags and language, and write them to a folder for TRIAGE_WEIGHTS."""

import argparse
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

import agent
from agent.classify.labels import OTHER_LANGUAGE
from agent.report.schema import Report
from evals.fit.tickets.corpus import MODEL_WRITTEN, LabelledTicket, read_labelled
from evals.fit.tickets.scoring import judge_text, print_by_language
from servers.common.errors import ConfigError

MOST_TICKETS = 15_000  # the fit holds a number for each pair of tickets: about 3 GB at this size
HELD_OUT_WRITERS = ("a", "b", "d", "f", "g")  # each wrote in English
# Always fitted to, as they are no fair sample: two files of short, plain tickets, and three full of misleading words.
GAP_FILLERS = ("e", "h", "i", "j", "k")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals fit-tickets", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="your own labelled tickets, to add to ours")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="for tickets.npz")
    parser.add_argument("--check", action="store_true", help="also cross-validate, which takes six times as long")
    arguments = parser.parse_args(argv)
    if arguments.out.resolve().is_relative_to(Path(agent.__file__).resolve().parent):
        parser.error("--out is inside the installed package. Name another folder")
    if not find_spec("sklearn"):
        raise ConfigError("Fitting needs scikit-learn. Install the `fit` extra: pip install '.[fit]'")
    from evals.fit.tickets.solver import fit_wording

    by_file = {path: read_labelled(path) for path in (*MODEL_WRITTEN, *arguments.files)}
    tickets = [ticket for each in by_file.values() for ticket in each]
    if len(tickets) > MOST_TICKETS:
        raise ConfigError(f"That makes {len(tickets):,} tickets with ours. The most is {MOST_TICKETS:,}.")
    arguments.out.mkdir(parents=True, exist_ok=True)
    if arguments.check:
        folds = assign_folds(by_file)
        judged: list[tuple[LabelledTicket, Report]] = []
        for held_out in range(len(HELD_OUT_WRITERS)):
            model = fit_wording([ticket for ticket, fold in folds if fold != held_out])
            unseen = [ticket for ticket, fold in folds if fold == held_out]
            judged += [(ticket, judge_text(model, ticket.subject, ticket.body)) for ticket in unseen]
        print_by_language(judged)
    fit_wording(tickets).write(arguments.out)
    print(f"Fitted to {len(tickets):,} tickets. To use the weights, set TRIAGE_WEIGHTS to {arguments.out}.")
    return 0


def assign_folds(by_file: Mapping[Path, Sequence[LabelledTicket]]) -> list[tuple[LabelledTicket, int | None]]:
    """English is held out a writer at a time. Another language has one main writer, so a fifth of it is held out."""
    folds: list[tuple[LabelledTicket, int | None]] = []
    for path, tickets in by_file.items():
        writer = path.stem if path in MODEL_WRITTEN else None
        for number, ticket in enumerate(tickets):
            if writer in GAP_FILLERS or ticket.language_label == OTHER_LANGUAGE:
                folds.append((ticket, None))
            elif writer in HELD_OUT_WRITERS and ticket.language == "en":
                folds.append((ticket, HELD_OUT_WRITERS.index(writer)))
            else:
                folds.append((ticket, number % len(HELD_OUT_WRITERS)))
    return folds
