"""Where one report matches one revision. The signals share these results, so each is computed once."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from servers.git.ranking.files.query import ReportField, ReportQuery
from servers.git.ranking.index.deployed import FramePosition
from servers.git.ranking.index.keys import Floats, Ints, KeyHits, KeyRows, find_keys, top_indices
from servers.git.ranking.index.records import LineKind, PartKind
from servers.git.ranking.index.scoring import KeyCounts, maxima, share_of_best, sums
from servers.git.ranking.index.snapshot import FOCUSED_COMMIT, Snapshot

QUOTED_PAIRS = 3  # four words in a row are a quotation
LETTERS_IN_A_PAIR = 10  # so that a quoted text is about as strong by its key as it would be in the code
SHARED_WITH_COMMIT = 3  # the terms that a commit message must share with the report to count as close


class TraceFrame(NamedTuple):
    position: FramePosition
    depth: int  # 0 for the innermost frame that is ours


class ReportMatches:
    """`*_words` count the report's terms in each document, and `*_match` are BM25 scores scaled to 0 to 1."""

    def __init__(self, snapshot: Snapshot, query: ReportQuery) -> None:
        self.snapshot = snapshot
        self.code = code = snapshot.code
        self.query = query
        self.part_count = len(code.symbol)
        self.file_count = len(code.files)
        self.weights = query.terms.overall
        self.title = query.terms.weights[ReportField.TITLE]
        self.related = query.terms.weights[ReportField.RELATED]

        words = code.terms.find(query.terms.keys)
        kinds = code.line_kind[words.rows]
        self.file_words = self.by_file(words, len(self.weights))
        self.part_words = self.by_part(words.where(kinds != LineKind.IMPORT), len(self.weights))
        self.label_words = self.by_row(code.labels)
        self.path_words = self.by_row(code.paths)
        self.commit_words = self.by_row(snapshot.log.messages)
        self.names = code.names.find(query.names.keys)
        self.file_names = self.by_file(self.names, len(query.names.keys))
        # The parts that the report names, and by which of its names.
        self.definitions = find_keys(code.symbol, query.names.keys)

        self.part_match = share_of_best(self.part_words.bm25(self.weights, code.part_length), 3)
        self.file_match = share_of_best(self.file_words.bm25(self.weights, code.file_length), 3)
        self.commit_match = share_of_best(self.commit_words.bm25(self.weights, snapshot.log.messages.lengths), 5)
        shared = self.commit_words.total((self.weights >= 1) * 1.0)
        self.close_commits = (shared >= SHARED_WITH_COMMIT) & (self.commit_match >= 0.7 * self.commit_match.max())
        self.close_commits &= snapshot.commit_width <= FOCUSED_COMMIT
        self.lines, self.line_match = self._match_lines(words.where(kinds == LineKind.CODE))
        lines, strengths = map(np.concatenate, zip(self._find_quotations(words), *self._find_text_keys(), strict=True))
        self.quote_lines, self.quote_strength = np.sort(lines), strengths[lines.argsort(kind="stable")]

        failures = [list(map(snapshot.paths.trace, failure)) for failure in query.failures]
        traces = [trace for failure in failures for trace in failure]
        self.trace_frames = [
            TraceFrame(position, depth) for trace in traces for depth, position in enumerate(trace.positions)
        ]
        self.crash_sites = []  # for each failure of an application, the file of its original cause's innermost frame
        for failure in failures:
            ours = [trace for trace in failure if trace.positions]
            if ours and all(trace.is_application for trace in ours):
                self.crash_sites.append(ours[0].positions[0].file)
        self.mentions = [positions for path in query.paths if (positions := snapshot.paths.mention(path))]

        self.rough_probability = self._guess_files()
        self.named = self._resolve_names()
        self.called = self.used_by(self.named, 6)
        self.called_indirectly = self.used_by(self.called, 10)

    @cached_property
    def history_words(self) -> KeyCounts:
        """A file's document is the messages of all its focused commits."""
        snapshot, commits = self.snapshot, self.commit_words
        kept = (self.weights[commits.which] > 0) & (snapshot.commit_width[commits.documents] <= FOCUSED_COMMIT)
        widths = snapshot.commit_width[commits.documents[kept]]
        first = snapshot.change_commit.searchsorted(commits.documents[kept])
        # For each kept commit, the indices of its changes: first, first + 1, and so on for its width.
        changes = np.repeat(first - (widths.cumsum() - widths), widths) + np.arange(widths.sum())
        which = np.repeat(commits.which[kept], widths)
        return KeyCounts(which, snapshot.change_file[changes], len(self.weights), self.file_count)

    @cached_property
    def term_strength(self) -> Floats:
        """How much each of the report's terms says about a file that has it."""
        return self.weights * self.file_words.rarity

    def by_part(self, hits: KeyHits, keys: int) -> KeyCounts:
        return KeyCounts(hits.which, self.code.line_part[hits.rows], keys, self.part_count)

    def by_file(self, hits: KeyHits, keys: int) -> KeyCounts:
        return KeyCounts(hits.which, self.code.line_file[hits.rows], keys, self.file_count)

    def by_row(self, text: KeyRows) -> KeyCounts:
        return KeyCounts.by_row(text, self.query.terms.keys)

    def best_in_file(self, part_values: Floats) -> Floats:
        return maxima(self.code.part_file, part_values, self.file_count)

    def words_of(self, file: int) -> Ints:
        """The indices of the report's weighted terms that a file has."""
        start, end = self.file_words.documents.searchsorted((file, file + 1))
        which = self.file_words.which[start:end]
        weighted: Ints = which[self.weights[which] > 0]
        return weighted

    def used_by(self, seeds: Floats, count: int) -> Floats:
        """Passes the weight of the `count` highest functions in `seeds` on to the definitions that they use."""
        names: list[Ints] = [np.zeros(0, np.uint32)]
        weights = [np.zeros(0)]
        for part in self.strongest(seeds, PartKind.FUNCTION, count):
            names.append(used := self.code.names_used(part))
            weights.append(np.full(len(used), seeds[part] / (len(used) + 3) ** 0.5))
        return self.snapshot.to_definitions(np.concatenate(names), np.concatenate(weights))

    def strongest(self, values: Floats, kind: PartKind, count: int) -> list[int]:
        """The `count` parts of one kind with the highest values above zero."""
        parts = ((values > 0) & (self.code.part_kind == kind)).nonzero()[0]
        strongest: list[int] = parts[top_indices(values[parts], count)].tolist()
        return strongest

    def _match_lines(self, words: KeyHits) -> tuple[Ints, Floats]:
        """The lines of code that have any of the report's terms, and a score for each."""
        in_lines = KeyCounts(words.which, words.rows, len(self.weights), len(self.code.line_kind))
        scores = in_lines.total(self.weights * self.part_words.rarity)
        lines = scores.nonzero()[0]
        return lines, scores[lines]

    def _find_quotations(self, words: KeyHits) -> tuple[Ints, Floats]:
        """The lines where code repeats the report word for word, as an error message does, and how rare each is."""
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

    def _find_text_keys(self) -> Iterator[tuple[Ints, Floats]]:
        """The same for the lines that show a quoted text by its key in a translation catalogue."""
        if not self.query.text_keys:
            return
        terms = self.code.terms
        starts = terms.find(np.unique([keys[0] for keys, _ in self.query.text_keys])).at
        for keys, length in self.query.text_keys:
            at = starts
            for offset, key in enumerate(keys):
                at = at[terms.keys.take(at + offset, mode="clip") == key]
            lines = terms.rows[at]
            files = len(np.unique(self.code.line_file[lines]))
            yield lines, np.full(len(lines), length / LETTERS_IN_A_PAIR / max(files, 1))

    def _guess_files(self) -> Floats:
        """A rough probability for each file from words alone. Some signals pass it on to related files."""
        title = share_of_best(self.file_words.bm25(self.title, self.code.file_length), 3)
        history = share_of_best(self.snapshot.to_files(self.commit_match**2) / (self.snapshot.churn + 5), 0.01)
        odds = np.exp(3 * (self.file_match + self.best_in_file(self.part_match) + (title + history) / 2))
        guess: Floats = odds / odds.sum()
        return guess

    def _resolve_names(self) -> Floats:
        """How strongly the report names each part. Parts with the same name share it by their files' probability."""
        parts, which = self.definitions
        fit = self.rough_probability[self.code.part_file[parts]]
        share = fit / sums(which, fit, len(self.query.names.keys))[which]
        weights = self.query.names.overall * np.log1p(self.file_count / (self.file_names.document_frequency + 1)) / 5
        return sums(self.code.part_counted_as[parts], share * weights[which], self.part_count)
