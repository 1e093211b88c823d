"""Turns the signals into probabilities with three linear models: for parts, for files and for the repository."""

from dataclasses import dataclass
from math import exp
from typing import NamedTuple

import numpy as np

from servers.git.ranking.files import file_signals, part_signals, support
from servers.git.ranking.files.matches import ReportMatches
from servers.git.ranking.index.keys import Bools, Floats, Ints
from servers.git.ranking.index.records import PartKind

# The cases with traces are from libraries, whose innermost frame often only rejects bad input. In an application that
# frame is more often the fault, so its file is given this share of the probability, whatever its score.
CRASH_SITE_SHARE = 0.6
SIGNALS = {
    "part": [signal.__name__ for signal in (*part_signals.EVIDENCE, *part_signals.TRAITS)],
    "file": [*(signal.__name__ for signal in (*file_signals.EVIDENCE, *file_signals.TRAITS)), "best_part"],
    "support": [*(signal.__name__ for signal in support.EVIDENCE), "constant"],
}


@dataclass(frozen=True)
class FileWeights:
    """The weights of the three models, each in the order of SIGNALS."""

    part: Floats
    file: Floats
    support: Floats

    @classmethod
    def from_names(cls, named: dict[str, dict[str, float]]) -> "FileWeights":
        return cls(**{model: np.array([named[model][name] for name in names]) for model, names in SIGNALS.items()})

    def by_name(self) -> dict[str, dict[str, float]]:
        return {
            model: dict(zip(names, getattr(self, model).round(3).tolist(), strict=True))
            for model, names in SIGNALS.items()
        }


class Probabilities(NamedTuple):
    parts: Floats  # each within its file
    files: Floats  # within the repository
    odds: float  # that the report is about this repository


@dataclass(frozen=True)
class SignalValues:
    """The value of every signal for one report. Parts are sorted by file, and every file has at least one."""

    parts: Ints  # their numbers in the snapshot
    part_file: Ints
    part_values: Floats
    file_values: Floats
    crash_sites: Bools  # a flag for each file
    support_values: Floats
    detail: float
    frame_odds: float

    @classmethod
    def of(cls, matches: ReportMatches) -> "SignalValues":
        parts = (matches.code.part_kind != PartKind.LOCAL).nonzero()[0]
        part_values = [signal(matches) for signal in (*part_signals.EVIDENCE, *part_signals.TRAITS)]
        # The square root separates small values, and most reports give only weak evidence.
        file_values: list[Floats | Bools] = [np.sqrt(signal(matches)) for signal in file_signals.EVIDENCE]
        file_values += [signal(matches) for signal in file_signals.TRAITS]
        crash_sites = np.zeros(matches.file_count, np.bool_)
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
        """Each part's probability within its file, and the files' signal values with that of `best_part` added."""
        scores = self.part_values @ weights
        starts = self.part_file.searchsorted(np.arange(len(self.file_values)))
        top = np.maximum.reduceat(scores, starts)
        odds = np.exp(scores - top[self.part_file])
        total = np.add.reduceat(odds, starts)
        return odds / total[self.part_file], np.column_stack([self.file_values, top / 4])

    def weigh(self, weights: FileWeights) -> Probabilities:
        parts, file_values = self.weigh_parts(weights.part)
        scores = file_values @ weights.file
        files = np.exp(scores - scores.max())
        files /= files.sum()
        if self.crash_sites.any():
            sites = files * self.crash_sites
            files = (1 - CRASH_SITE_SHARE) * files + CRASH_SITE_SHARE * sites / sites.sum()
        odds = exp(self.support_values @ weights.support)
        if self.frame_odds:
            return Probabilities(parts, files, odds * self.frame_odds)
        # With no frame here, a report that matches in few details is less likely to be about this repository.
        belongs = odds / (1 + odds) * self.detail**2 / (self.detail**2 + 2)
        return Probabilities(parts, files, belongs / (1 - belongs) + 1e-6)


def support_values(matches: ReportMatches) -> Floats:
    return np.array([*(signal(matches) for signal in support.EVIDENCE), 1])
