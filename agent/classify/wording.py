"""What a customer's words say, decided from the model's chances. It errs upwards, and says when it is unsure.

The thresholds come from the cross-validation that `python -m evals fit-tickets --check` prints.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING

from agent.classify.labels import MINOR, OTHER_LANGUAGE, SERIOUS, SITUATIONS, UNSOLICITED, Situation
from agent.classify.sentences import sentences_of
from agent.report.schema import Kind
from servers.common.text.strings import shortened

if TYPE_CHECKING:
    from agent.classify.model import Chances, WordingModel

SERIOUS_FROM = 0.55  # the chance from which a ticket is raised
SENTENCE_FROM = 0.97  # the same for one sentence, and far higher, or length alone would raise a ticket
FLAG_FROM = 0.3
MINOR_FROM = 0.6
UNSOLICITED_FROM = 0.7  # higher, since spam and automatic replies get no answer at all
RESOLVED_FROM = 0.6
LANGUAGE_FROM = 0.6
SURE_FROM = 0.6
LONGEST_QUOTE = 160
QUOTES_COMPARED = 3

_OTHER_SCRIPT = re.compile("[\u0370-\u1cff]")  # Greek, Cyrillic, Hebrew, Arabic, India's scripts, Thai and more
_SERIOUS_BY_FLAG = [list(names) for _, names in groupby(SERIOUS, key=lambda name: SITUATIONS[name].flag)]


@dataclass(frozen=True)
class WordingFinding:
    situation: Situation
    quote: str  # the sentence that weighed most
    sure: bool
    flag: str | None = None


@dataclass(frozen=True)
class Wording:
    findings: Sequence[WordingFinding] = ()  # none if there are no words, or none in a language that the model reads
    kind_chances: Mapping[Kind, float] = field(default_factory=dict)
    language: str | None = None
    asks_to_close: bool = False

    @property
    def unsure_flags(self) -> set[str]:
        return {each.flag for each in self.findings if each.flag and not each.sure}

    def surely(self, *situations: str) -> bool:
        return any(each.sure and each.situation == SITUATIONS[name] for each in self.findings for name in situations)


def read_wording(model: "WordingModel", subject: str, comments: Sequence[str]) -> Wording:
    thread = _ScoredThread(model, subject, comments)
    if not thread.sentences:
        return Wording()
    whole = thread.text.chances(thread.substance)
    if whole.language[OTHER_LANGUAGE] >= LANGUAGE_FROM or _is_in_another_script("".join(thread.sentences)):
        return Wording()
    language = max(whole.language, key=whole.language.__getitem__)
    serious = _serious_findings(thread, whole)
    return Wording(
        findings=serious or [_routine_finding(thread, whole)],
        kind_chances=whole.kind,
        language=language if whole.language[language] >= LANGUAGE_FROM else None,
        asks_to_close=_asks_to_close(thread),
    )


def _is_in_another_script(text: str) -> bool:
    """The model knows next to nothing of such a text, so its chances would be only those of any ticket."""
    return not text.isascii() and 2 * len(_OTHER_SCRIPT.findall(text)) > sum(map(str.isalpha, text))


class _ScoredThread:
    """The subject and the comments as numbered sentences. A passage is a list of those numbers."""

    def __init__(self, model: "WordingModel", subject: str, comments: Sequence[str]) -> None:
        self.sentences = [subject] if any(map(str.isalpha, subject)) else []
        self.comments: list[range] = []
        for comment in comments:
            start = len(self.sentences)
            self.sentences += sentences_of(comment)
            self.comments.append(range(start, len(self.sentences)))
        self.text = model.read(self.sentences)
        self.by_sentence = [self.text.chances([number]) for number in range(len(self.sentences))]

        # A later "thanks" or out-of-office reply does not change what the ticket is about.
        opening = range(self.comments[0].stop if self.comments else len(self.sentences))
        self.follow_ups = [
            each for each in self.comments[1:] if each and self.text.chances(each).of(MINOR) < MINOR_FROM
        ]
        self.substance = [number for passage in (opening, *self.follow_ups) for number in passage]
        self.parts = [opening, *self.follow_ups] if self.follow_ups else []

    def quote(self, passage: Sequence[int], situations: Sequence[str]) -> str:
        """Of the sentences that say it most on their own, the one without which the passage says it least."""
        likeliest = sorted(passage, key=lambda number: -self.by_sentence[number].of(situations))[:QUOTES_COMPARED]

        def weight(number: int) -> float:
            without = self.text.chances(each for each in passage if each != number).of(situations)
            return self.by_sentence[number].of(situations) * (1 - without)

        best = max(likeliest, key=weight, default=0)
        return shortened(" ".join(self.sentences[best].split()), LONGEST_QUOTE)


def _serious_findings(thread: _ScoredThread, whole: "Chances") -> list[WordingFinding]:
    """Reads the whole, each comment and each sentence, so that nothing around a serious statement can hide it."""
    passages = [(thread.substance, whole, SERIOUS_FROM)]
    passages += [(list(part), thread.text.chances(part), SURE_FROM) for part in thread.parts]
    if whole.of(UNSOLICITED) >= FLAG_FROM:
        rest = [number for number in thread.substance if thread.by_sentence[number].of(UNSOLICITED) < SURE_FROM]
        passages.append((rest, thread.text.chances(rest), SURE_FROM))
    passages += [([number], chances, SENTENCE_FROM) for number, chances in enumerate(thread.by_sentence)]

    findings: list[WordingFinding] = []
    for passage, chances, needed in passages:
        if chances.of(SERIOUS) < needed:
            continue
        names = max(_SERIOUS_BY_FLAG, key=chances.of)
        chance = chances.of(names)
        situation = SITUATIONS[max(names, key=chances.situation.__getitem__)]
        is_new = situation.flag not in {each.situation.flag for each in findings}
        if not findings or (is_new and chance >= needed):
            flag = situation.flag if chance >= FLAG_FROM else None
            findings.append(WordingFinding(situation, thread.quote(passage, names), chance >= SURE_FROM, flag))
    return findings


def _routine_finding(thread: _ScoredThread, whole: "Chances") -> WordingFinding:
    minor = [name for name in MINOR if name not in UNSOLICITED or whole.of(UNSOLICITED) >= UNSOLICITED_FROM]
    normal = [name for name, each in SITUATIONS.items() if each.priority == "normal"]
    names = minor if whole.of(minor) >= MINOR_FROM else normal
    name = max(names, key=whole.situation.__getitem__)
    situation = SITUATIONS[name]
    return WordingFinding(
        situation, thread.quote(thread.substance, [name]), whole.of(names) >= SURE_FROM, situation.flag
    )


def _asks_to_close(thread: _ScoredThread) -> bool:
    last = thread.comments[-1] if thread.comments else range(0)
    passage = range(len(thread.sentences)) if len(thread.comments) < 2 else last
    if not passage or thread.text.chances(passage).situation["resolved"] < RESOLVED_FROM:
        return False
    # "That works, thanks. But now the totals are wrong" leaves something to do.
    open_matters = (*SERIOUS, "bug", "question")
    return all(thread.by_sentence[number].of(open_matters) < SENTENCE_FROM for number in last)
