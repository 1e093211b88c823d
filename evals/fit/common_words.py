"""Prints agent/incidents/common_words.txt: the words that tickets share whatever they are about."""

import textwrap
from collections import Counter

from agent.classify.labels import LANGUAGES, OTHER_LANGUAGE
from agent.incidents.traits import words_of
from evals.fit.tickets.corpus import MODEL_WRITTEN, read_labelled

COMMON_FROM = 0.01  # the share of a language's tickets that have the word
FEWEST_TICKETS = 4


def common_words() -> list[str]:
    tickets = [ticket for path in MODEL_WRITTEN for ticket in read_labelled(path)]
    common: set[str] = set()
    for language in set(LANGUAGES) - {OTHER_LANGUAGE}:
        texts = [words_of(f"{each.subject} {each.body}") for each in tickets if each.language == language]
        counts = Counter(word for words in texts for word in words)
        common |= {word for word, count in counts.items() if count >= max(FEWEST_TICKETS, COMMON_FROM * len(texts))}
    return sorted(common)


if __name__ == "__main__":
    print(textwrap.fill(" ".join(common_words()), 120))
