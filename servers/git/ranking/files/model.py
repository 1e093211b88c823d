"""Weighs the signals: three linear models, whose weights `python -m evals bench refit` writes to weights.json."""

import json
from dataclasses import dataclass
from functools import cache
from math import exp
from pathlib import Path
from typing import NamedTuple

import numpy as np

from servers.git.ranking.files import file_signals, part_signals, support
from servers.git.ranking.files.matches import ReportMatches
from servers.git.ranking.index.keys import Bools, Floats, Ints
from servers.git.ranking.index.records import PartKind

WEIGHTS_FILE = Path(__file__).parents[1] / "weights" / "files.json"
# The weights come from libraries, whose innermost frame often just rejects what it was given. An application's is
# more often the fault, so it gets this share of the probability outright.
CRASH_SITE_SHARE = 0.6
SIGNALS = {
    "part": [signal.__name__ for signal in (*part_signals.EVIDENCE, *part_signals.TRAITS)],
    "file": [*(signal.__name__ for signal in (*file_signals.EVIDENCE, *file_signals.TRAITS)), "best_part", "rivals"],
    "support": [*(signal.__name__ for signal in support.EVIDENCE), "constant"],
}


@dataclass(frozen=True)
class FileWeights:
    part: Floats
    file: Floats
    support: Floats

    def to_json(self) -> str:
        models = {
            model: dict(zip(names, getattr(self, model).round(3).tolist(), strict=True))
            for model, names in SIGNALS.items()
        }
        return json.dumps(models, indent=2) + "\n"


class Probabilities(NamedTuple):
    parts: Floats  # each within its file
    files: Floats  # within the repository
    odds: float  # that the report points into the repository


@cache
def fitted_weights() -> FileWeights:
    saved = json.loads(WEIGHTS_FILE.read_bytes())
    return FileWeights(**{model: np.array([saved[model][name] for name in names]) for model, names in SIGNALS.items()})


@dataclass(frozen=True)
class SignalValues:
    """The value of every signal. Parts are in the order of their files, and every file has one."""

    parts: Ints  # their numbers in the snapshot
    part_file: Ints
    part_values: Floats
    file_values: Floats
    crash_sites: Bools  # of files
    support_values: Floats
    detail: float
    frame_odds: float

    @classmethod
    def of(cls, matches: ReportMatches) -> "SignalValues":
        parts = (matches.code.part_kind != PartKind.LOCAL).nonzero()[0]
        part_values = [signal(matches) for signal in (*part_signals.EVIDENCE, *part_signals.TRAITS)]
        # The root spreads out weak evidence, which is all that most reports give.
        file_values: list[Floats | Bools] = [np.sqrt(signal(matches)) for signal in file_signals.EVIDENCE]
        file_values += [signal(matches) for signal in file_signals.TRAITS]
        crash_sites = np.zeros(matches.files, np.bool_)
        crash_sites[matches.crash_sites] = True
        return cls(
            parts,
            matches.code.part_file[parts],
            np.array(part_values, np.float64).T[parts],
            np.array(file_values, np.float64).T,
            crash_sites,
            support_values(matches),
            support.detail(matches),
            support.frame_odds(matches),
        )

    def weigh_parts(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each part's probability within its file, and the files' values with what their parts add."""
        scores = self.part_values @ weights
        starts = self.part_file.searchsorted(np.arange(len(self.file_values)))
        top = np.maximum.reduceat(scores, starts)
        odds = np.exp(scores - top[self.part_file])
        total = np.add.reduceat(odds, starts)
        return odds / total[self.part_file], np.column_stack([self.file_values, top / 4, np.log(total) / 4])

    def weigh(self, weights: FileWeights) -> Probabilities:
        parts, file_values = self.weigh_parts(weights.part)
        scores = file_values @ weights.file
        files = np.exp(scores - scores.max())
        files /= files.sum()
        if self.crash_sites.any():
            sites = files * self.crash_sites
            files = (1 - CRASH_SITE_SHARE) * files + CRASH_SITE_SHARE * sites / sites.sum()
        odds = exp(self.support_values @ weights.support)
        if not self.frame_odds:
            belongs = odds / (1 + odds) * self.detail**2 / (self.detail**2 + 2)
            odds = belongs / (1 - belongs) + 1e-6
        return Probabilities(parts, files, odds * (self.frame_odds or 1))


def support_values(matches: ReportMatches) -> Floats:
    return np.array([*(signal(matches) for signal in support.EVIDENCE), 1])
