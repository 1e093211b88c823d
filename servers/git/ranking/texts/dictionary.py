"""Translates a report word by word into English, with a dictionary learnt from the product's own catalogues.

For the words that they lack there is glossary.csv, which holds words that most applications have.
"""

import csv
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from servers.git.ranking.texts.formats import PLACEHOLDER
from servers.git.ranking.texts.languages import content_words, stem_in

LONGEST_TEXT = 300  # a longer one says little about which word means which
LEAST_AGREEMENT = 0.25
DOUBT = 1  # so that words that meet in only one long entry are not taken to agree
RUNNER_UP = 0.75  # a second meaning is kept if it agrees this well beside the first
SHORTEST_PIECE = 4  # of a compound word


class Dictionary:
    """A word means the English word that appears in the same entries as it does, and in few others."""

    def __init__(self, language: str, pairs: Iterable[tuple[str, str]]) -> None:
        """`pairs` holds each text in `language`, and the same text in English."""
        self._language = language
        self._spelling: dict[str, str] = {}  # an English word for each stem
        self._english_weight: defaultdict[str, float] = defaultdict(float)
        self._entries: defaultdict[str, list[list[str]]] = defaultdict(list)  # by foreign stem: the English stems
        for foreign, english in dict.fromkeys(pairs):
            if foreign == english or len(english) > LONGEST_TEXT:
                continue
            words = {stem_in(word, "en"): word for word in content_words(PLACEHOLDER.sub(" ", english).lower(), "en")}
            self._spelling |= words
            for each in words:
                self._english_weight[each] += 1 / len(words)
            for each in {stem_in(word, language) for word in content_words(PLACEHOLDER.sub(" ", foreign), language)}:
                if words:
                    self._entries[each].append(list(words))

    def translate(self, text: str) -> str:
        """The English for each line's words. An unknown word is kept, as it may be a name."""
        lines = (content_words(line, self._language) for line in text.splitlines())
        meanings = self.meanings(text)
        return "\n".join(" ".join(meanings[word] for word in line) for line in lines)

    def meanings(self, text: str) -> dict[str, str]:
        """The English for each of the text's words, in their order."""
        return {word: self._meaning(word) for word in dict.fromkeys(content_words(text, self._language))}

    def _meaning(self, word: str) -> str:
        return " ".join(self._look_up(word) or self._look_up_pieces(word) or [word])

    def _look_up(self, word: str) -> list[str]:
        stem = stem_in(word, self._language)
        return self._learnt(stem) or _glossary(self._language).get(stem, [])

    def _learnt(self, stem: str) -> list[str]:
        entries = self._entries.get(stem, [])
        shared: defaultdict[str, float] = defaultdict(float)
        for entry in entries:
            for each in entry:
                shared[each] += 1 / len(entry)  # a short entry is better evidence
        own = sum(1 / len(entry) for entry in entries)
        # Dice's coefficient.
        agreement = {each: 2 * both / (own + self._english_weight[each] + DOUBT) for each, both in shared.items()}
        best = sorted(agreement, key=lambda each: -agreement[each])[:2]
        least = max(LEAST_AGREEMENT, RUNNER_UP * max(agreement.values(), default=0))
        return [self._spelling[each] for each in best if agreement[each] >= least]

    def _look_up_pieces(self, word: str) -> list[str]:
        """The meanings of the longest known start and end of a compound, such as Rechnungsexport."""
        if self._language not in ("de", "nl", "sv", "ja") or len(word) > 40:
            return []
        shortest = SHORTEST_PIECE - (self._language == "ja")
        cuts = range(1, len(word) - shortest + 1)
        start = next(filter(None, (self._look_up(word[:-cut]) for cut in cuts)), [])
        end = next(filter(None, (self._look_up(word[cut:]) for cut in cuts)), [])
        return list(dict.fromkeys(start + end))


@cache
def _glossary(language: str) -> dict[str, list[str]]:
    """The English words for each stem. It is empty for a language that has no column."""
    meanings: dict[str, list[str]] = {}
    for row in csv.DictReader(files(__package__).joinpath("glossary.csv").read_text("utf-8").splitlines()):
        for stem in {stem_in(word, language) for word in content_words(row.get(language, ""), language)}:
            meanings.setdefault(stem, []).append(row["en"])
    return meanings
