"""One report against one revision: the matches that several signals share, each computed once."""

from typing import NamedTuple

import numpy as np

from servers.git.ranking.files.query import ReportField, ReportQuery
from servers.git.ranking.index.deployed import FramePosition
from servers.git.ranking.index.keys import Floats, Ints, KeyHits, KeyRows, find_keys, top_indices
from servers.git.ranking.index.records import LineKind, PartKind
from servers.git.ranking.index.scoring import KeyCounts, maxima, share_of_best, sums
from servers.git.ranking.index.snapshot import FOCUSED_COMMIT, Snapshot

QUOTED_PAIRS = 3  # four words in a row are a quotation
SHARED_WITH_COMMIT = 3  # words, for its message to be like the report


class TraceFrame(NamedTuple):
    place: FramePosition
    depth: int  # 0 for the innermost frame that is ours


class ReportMatches:
    def __init__(self, snapshot: Snapshot, query: ReportQuery) -> None:
        self.snapshot = snapshot
        self.code = code = snapshot.code
        self.query = query
        self.parts = len(code.symbol)
        self.files = len(code.files)
        self.weights = query.terms.overall
        self.title = query.terms.weights[ReportField.TITLE]

        words = code.terms.find(query.terms.keys)
        kinds = code.line_kind[words.rows]
        self.file_words = self.by_file(words, len(self.weights))
        self.part_words = self.by_part(words.where(kinds != LineKind.IMPORT), len(self.weights))
        self.label_words = self.by_row(code.labels)
        self.path_words = self.by_row(code.paths)
        self.commit_words = self.by_row(snapshot.log.messages)
        self.names = code.names.find(query.names.keys)
        self.file_names = self.by_file(self.names, len(query.names.keys))
        self.definitions = find_keys(
            code.symbol, query.names.keys
        )  # the parts that the report names, and by which name

        self.part_match = share_of_best(self.part_words.bm25(self.weights, code.part_length), 3)
        self.file_match = share_of_best(self.file_words.bm25(self.weights, code.file_length), 3)
        self.commit_match = share_of_best(self.commit_words.bm25(self.weights, snapshot.log.messages.lengths), 5)
        shared = self.commit_words.total((self.weights >= 1) * 1.0)
        self.close_commits = (shared >= SHARED_WITH_COMMIT) & (self.commit_match >= 0.7 * self.commit_match.max())
        self.close_commits &= snapshot.commit_width <= FOCUSED_COMMIT
        self.lines, self.line_match = self._match_lines(words.where(kinds == LineKind.CODE))
        self.quote_lines, self.quote_strength = self._find_quotations(words)

        failures = [list(map(snapshot.paths.trace, failure)) for failure in query.failures]
        traces = [trace for failure in failures for trace in failure]
        self.trace_frames = [TraceFrame(place, depth) for trace in traces for depth, place in enumerate(trace.places)]
        origins = [[trace for trace in failure if trace.places] for failure in failures]
        self.crash_sites = [
            traces[0].places[0].file for traces in origins if traces and all(trace.is_application for trace in traces)
        ]
        self.mentions = [places for path in query.paths if (places := snapshot.paths.mention(path))]

        self.rough_probability = self._guess_files()
        self.named = self._resolve_names()
        self.called = self.used_by(self.named, 6)
        self.called_indirectly = self.used_by(self.called, 10)

    def by_part(self, hits: KeyHits, keys: int) -> KeyCounts:
        return KeyCounts(hits.which, self.code.line_part[hits.rows], keys, self.parts)

    def by_file(self, hits: KeyHits, keys: int) -> KeyCounts:
        return KeyCounts(hits.which, self.code.line_file[hits.rows], keys, self.files)

    def by_row(self, stream: KeyRows) -> KeyCounts:
        hits = stream.find(self.query.terms.keys)
        return KeyCounts(hits.which, hits.rows, len(self.weights), len(stream.lengths))

    def best_in_file(self, part_values: Floats) -> Floats:
        return maxima(self.code.part_file, part_values, self.files)

    def words_of(self, file: int) -> Ints:
        """Which of the report's words a file has."""
        start, end = self.file_words.documents.searchsorted((file, file + 1))
        which = self.file_words.which[start:end]
        weighted: Ints = which[self.weights[which] > 0]
        return weighted

    def used_by(self, seeds: Floats, count: int) -> Floats:
        """Passes the weight of the strongest functions to the definitions that they use."""
        names: list[Ints] = [np.zeros(0, np.uint32)]
        weights = [np.zeros(0)]
        for part in self.strongest(seeds, PartKind.FUNCTION, count):
            names.append(used := self.code.names_used(part))
            weights.append(np.full(len(used), seeds[part] / (len(used) + 3) ** 0.5))
        return self.snapshot.to_definitions(np.concatenate(names), np.concatenate(weights))

    def strongest(self, values: Floats, kind: PartKind, count: int) -> list[int]:
        parts = ((values > 0) & (self.code.part_kind == kind)).nonzero()[0]
        strongest: list[int] = parts[top_indices(values[parts], count)].tolist()
        return strongest

    def _match_lines(self, words: KeyHits) -> tuple[Ints, Floats]:
        """The lines of code that hold any of the report's words, and how much they hold."""
        tally = KeyCounts(words.which, words.rows, len(self.weights), len(self.code.line_kind))
        scores = tally.total(self.weights * self.part_words.rarity)
        lines = scores.nonzero()[0]
        return lines, scores[lines]

    def _find_quotations(self, words: KeyHits) -> tuple[Ints, Floats]:
        """Where code runs word for word as the report does, such as an error's text, and how rare each run is."""
        first = (words.at[1:] == words.at[:-1] + 1).nonzero()[0]
        kept, pairs = find_keys(words.which[first] * len(self.weights) + words.which[first + 1], self.query.pairs)
        hits = KeyHits(pairs, words.rows[first[kept]], words.at[first[kept]])
        document_frequency = self.by_file(hits, len(self.query.pairs)).document_frequency
        hits = hits.where(self.code.line_kind[hits.rows] == LineKind.CODE)
        starts_run = np.ones(len(hits.at), np.bool_)
        starts_run[1:] = hits.at[1:] != hits.at[:-1] + 1
        run = starts_run.cumsum() - 1
        is_long = np.bincount(run) >= QUOTED_PAIRS
        return hits.rows[starts_run][is_long], sums(run, 1 / document_frequency[hits.which], len(is_long))[is_long]

    def _guess_files(self) -> Floats:
        """A rough probability for each file, from words alone, for the signals that spread it to neighbours."""
        title = share_of_best(self.file_words.bm25(self.title, self.code.file_length), 3)
        history = share_of_best(self.snapshot.to_files(self.commit_match**2) / (self.snapshot.churn + 5), 0.01)
        odds = np.exp(3 * (self.file_match + self.best_in_file(self.part_match) + (title + history) / 2))
        guess: Floats = odds / odds.sum()
        return guess

    def _resolve_names(self) -> Floats:
        """How strongly the report names each part. Of several with one name, it means the one whose file fits."""
        parts, which = self.definitions
        fit = self.rough_probability[self.code.part_file[parts]]
        share = fit / sums(which, fit, len(self.query.names.keys))[which]
        weights = self.query.names.overall * np.log1p(self.files / (self.file_names.document_frequency + 1)) / 5
        return sums(self.code.part_counted_as[parts], share * weights[which], self.parts)
