"""Kind, priority, flags and language, as the agent judges them with no model, on tickets that it was not fitted to."""

import argparse
import json
import os
import time
from pathlib import Path
from typing import Any

from agent.classify.model import WordingModel, configured_model
from agent.investigate.classification import classify
from evals.fit.tickets.corpus import read_labelled
from evals.fit.tickets.scoring import RAISED, evidence_from_text, f1, judge_text, print_by_language, share
from servers.common.settings import Settings

TRACKER_KINDS = ("bug", "feature", "question")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals bench tickets", description=__doc__)
    add = parser.add_argument
    add("--desk", type=Path, metavar="FILE", help="JSON lines with subject, body, language, kind, priority and flags")
    add("--bugs", type=Path, metavar="FILE", help="bug reports: JSON lines with title and body")
    add("--kinds", type=Path, metavar="FILE", help="JSON lines with title, body and label (bug, feature or question)")
    options = parser.parse_args(argv)
    if not (options.desk or options.bugs or options.kinds):
        parser.error("name at least one file")
    model = configured_model(Settings(env=os.environ))
    if options.desk:
        print_by_language([(each, judge_text(model, each.subject, each.body)) for each in read_labelled(options.desk)])
    if options.bugs:
        _bug_reports(model, _rows(options.bugs))
    if options.kinds:
        _tracker_kinds(model, _rows(options.kinds))
    return 0


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def _bug_reports(model: WordingModel, rows: list[dict[str, Any]]) -> None:
    reports = [judge_text(model, row["title"], row["body"]) for row in rows]
    raised, bugs = share([each.priority in RAISED for each in reports]), share([each.kind == "bug" for each in reports])
    unclassified = [evidence_from_text(row["title"], row["body"]) for row in rows]
    began = time.process_time()
    for evidence in unclassified:
        classify(evidence, model)
    milliseconds = 1000 * (time.process_time() - began) / max(len(rows), 1)
    print(f"{len(rows)} bug reports: {raised:.1%} raised, {bugs:.1%} taken for bugs, {milliseconds:.2f} ms of CPU each")


def _tracker_kinds(model: WordingModel, rows: list[dict[str, Any]]) -> None:
    pairs = [(row["label"], judge_text(model, row["title"], row["body"] or "").kind) for row in rows]
    scores = {kind: f1([(label == kind, guess == kind) for label, guess in pairs]) for kind in TRACKER_KINDS}
    each = ", ".join(f"{kind} {score:.3f}" for kind, score in scores.items())
    print(f"{len(rows)} issues: macro-F1 {share(list(scores.values())):.3f} ({each})")
