"""One report against one revision: the matches that several signals share, each computed once."""

from typing import NamedTuple

import numpy as np

from servers.git.ranking.files.clues import Clues, Field
from servers.git.ranking.index.deployed import Place
from servers.git.ranking.index.records import Line, Part
from servers.git.ranking.index.scoring import Tally, maxima, relative, sums
from servers.git.ranking.index.snapshot import FOCUSED_COMMIT, Snapshot
from servers.git.ranking.index.streams import Floats, Hits, Ints, Stream, best, find

QUOTED_PAIRS = 3  # four words in a row are a quotation
SHARED_WITH_COMMIT = 3  # words, for its message to be like the report


class Sighting(NamedTuple):
    place: Place
    depth: int  # 0 for the innermost frame that is ours


class Search:
    def __init__(self, snapshot: Snapshot, clues: Clues) -> None:
        self.snapshot = snapshot
        self.code = code = snapshot.code
        self.clues = clues
        self.parts = len(code.symbol)
        self.files = len(code.files)
        self.weights = clues.terms.overall
        self.title = clues.terms.weights[Field.TITLE]

        words = code.terms.find(clues.terms.keys)
        kinds = code.line_kind[words.rows]
        self.file_words = self.by_file(words, len(self.weights))
        self.part_words = self.by_part(words.where(kinds != Line.IMPORT), len(self.weights))
        self.label_words = self.by_row(code.labels)
        self.path_words = self.by_row(code.paths)
        self.commit_words = self.by_row(snapshot.log.messages)
        self.names = code.names.find(clues.names.keys)
        self.file_names = self.by_file(self.names, len(clues.names.keys))
        self.definitions = find(code.symbol, clues.names.keys)  # the parts that the report names, and by which name

        self.part_match = relative(self.part_words.bm25(self.weights, code.part_length), 3)
        self.file_match = relative(self.file_words.bm25(self.weights, code.file_length), 3)
        self.commit_match = relative(self.commit_words.bm25(self.weights, snapshot.log.messages.lengths), 5)
        shared = self.commit_words.total((self.weights >= 1) * 1.0)
        self.close_commits = (shared >= SHARED_WITH_COMMIT) & (self.commit_match >= 0.7 * self.commit_match.max())
        self.close_commits &= snapshot.commit_width <= FOCUSED_COMMIT
        self.lines, self.line_match = self._match_lines(words.where(kinds == Line.CODE))
        self.quote_lines, self.quote_strength = self._find_quotations(words)

        failures = [list(map(snapshot.paths.trace, failure)) for failure in clues.failures]
        traces = [trace for failure in failures for trace in failure]
        self.sightings = [Sighting(place, depth) for trace in traces for depth, place in enumerate(trace.places)]
        origins = [[trace for trace in failure if trace.places] for failure in failures]
        self.crash_sites = [
            traces[0].places[0].file for traces in origins if traces and all(trace.is_application for trace in traces)
        ]
        self.mentions = [places for path in clues.paths if (places := snapshot.paths.mention(path))]

        self.first_guess = self._guess_files()
        self.named = self._resolve_names()
        self.called = self.used_by(self.named, 6)
        self.called_next = self.used_by(self.called, 10)

    def by_part(self, hits: Hits, keys: int) -> Tally:
        return Tally(hits.which, self.code.line_part[hits.rows], keys, self.parts)

    def by_file(self, hits: Hits, keys: int) -> Tally:
        return Tally(hits.which, self.code.line_file[hits.rows], keys, self.files)

    def by_row(self, stream: Stream) -> Tally:
        hits = stream.find(self.clues.terms.keys)
        return Tally(hits.which, hits.rows, len(self.weights), len(stream.lengths))

    def best_in_file(self, part_values: Floats) -> Floats:
        return maxima(self.code.part_file, part_values, self.files)

    def words_of(self, file: int) -> Ints:
        """Which of the report's words a file has."""
        start, end = self.file_words.documents.searchsorted((file, file + 1))
        which = self.file_words.which[start:end]
        telling: Ints = which[self.weights[which] > 0]
        return telling

    def used_by(self, seeds: Floats, count: int) -> Floats:
        """Passes the weight of the strongest functions to the definitions that they use."""
        names: list[Ints] = [np.zeros(0, np.uint32)]
        weights = [np.zeros(0)]
        for part in self.strongest(seeds, Part.FUNCTION, count):
            names.append(used := self.code.names_used(part))
            weights.append(np.full(len(used), seeds[part] / (len(used) + 3) ** 0.5))
        return self.snapshot.to_definitions(np.concatenate(names), np.concatenate(weights))

    def strongest(self, values: Floats, kind: Part, count: int) -> list[int]:
        parts = ((values > 0) & (self.code.part_kind == kind)).nonzero()[0]
        strongest: list[int] = parts[best(values[parts], count)].tolist()
        return strongest

    def _match_lines(self, words: Hits) -> tuple[Ints, Floats]:
        """The lines of code that hold any of the report's words, and how much they hold."""
        tally = Tally(words.which, words.rows, len(self.weights), len(self.code.line_kind))
        scores = tally.total(self.weights * self.part_words.rarity)
        lines = scores.nonzero()[0]
        return lines, scores[lines]

    def _find_quotations(self, words: Hits) -> tuple[Ints, Floats]:
        """Where code runs word for word as the report does, such as an error's text, and how rare each run is."""
        first = (words.at[1:] == words.at[:-1] + 1).nonzero()[0]
        kept, pairs = find(words.which[first] * len(self.weights) + words.which[first + 1], self.clues.pairs)
        hits = Hits(pairs, words.rows[first[kept]], words.at[first[kept]])
        spread = self.by_file(hits, len(self.clues.pairs)).spread
        hits = hits.where(self.code.line_kind[hits.rows] == Line.CODE)
        starts_run = np.ones(len(hits.at), np.bool_)
        starts_run[1:] = hits.at[1:] != hits.at[:-1] + 1
        run = starts_run.cumsum() - 1
        is_long = np.bincount(run) >= QUOTED_PAIRS
        return hits.rows[starts_run][is_long], sums(run, 1 / spread[hits.which], len(is_long))[is_long]

    def _guess_files(self) -> Floats:
        """A rough probability for each file, from words alone, for the signals that spread it to neighbours."""
        title = relative(self.file_words.bm25(self.title, self.code.file_length), 3)
        history = relative(self.snapshot.to_files(self.commit_match**2) / (self.snapshot.churn + 5), 0.01)
        odds = np.exp(3 * (self.file_match + self.best_in_file(self.part_match) + (title + history) / 2))
        guess: Floats = odds / odds.sum()
        return guess

    def _resolve_names(self) -> Floats:
        """How strongly the report names each part. Of several with one name, it means the one whose file fits."""
        parts, which = self.definitions
        fit = self.first_guess[self.code.part_file[parts]]
        share = fit / sums(which, fit, len(self.clues.names.keys))[which]
        weights = self.clues.names.overall * np.log1p(self.files / (self.file_names.spread + 1)) / 5
        return sums(self.code.part_holder[parts], share * weights[which], self.parts)
