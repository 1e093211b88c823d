"""Picks out what our agents answered on a solved ticket. A private note never counts."""

import re

from servers.common.text.clean import PLACEHOLDER
from servers.common.text.strings import shortened
from servers.common.text.terms import terms
from servers.zendesk.precedent import answer_cues as cues
from servers.zendesk.schema import Comment

LONGEST_ANSWER = 500
FEWEST_TERMS = 3
COMMENTS_READ = 20  # the last ones
TEXT_READ = 3000

_SENTENCE_END = re.compile(r"(?<=[^\s\d][.!?])\s+|(?<=[\d.]{2}\d[.!?])\s+|(?<=[。\uff01\uff1f])|\n")
_CLAUSE_END = re.compile(r"(?<=[,;:])\s+|(?<=\s[-\u2013\u2014])\s+|\s+(?=(?:so|but|and (?:I|we))\b)")
_PLACEHOLDER_NUMBER = re.compile(r"(?<=[a-z])-\d+(?=\])")


def answer_in(comments: list[Comment]) -> str | None:
    """From a redacted thread: the last reply with a remedy, or else with any substance, unless it did not help."""
    answers: list[str] = []
    for comment in comments[1:][-COMMENTS_READ:]:
        text = comment.text[:TEXT_READ].replace("\u2019", "'")
        if comment.private:
            continue
        if comment.by.startswith("agent"):
            answers += filter(None, [_substance(text)])
        elif comment.by != "system" and cues.DID_NOT_HELP.search(text):
            answers.clear()
    best = [each for each in answers if cues.REMEDY.search(each)] or answers
    # In another ticket's report, [name-1] would be taken for that ticket's requester.
    return shortened(_PLACEHOLDER_NUMBER.sub("", best[-1]), LONGEST_ANSWER) if best else None


def _substance(reply: str) -> str:
    """The reply without its greeting, courtesies, questions and signature, or nothing if too little is left."""
    first_line, _, rest = cues.GREETING.sub("", reply.strip()).strip().partition("\n")
    body = f"{first_line}\n{cues.SIGN_OFF.split(rest, maxsplit=1)[0]}"
    kept = " ".join(filter(_has_words, map(_without_courtesies, _SENTENCE_END.split(body))))
    if len(_terms(kept)) < FEWEST_TERMS and not (cues.REMEDY.search(kept) and len(kept.split()) >= FEWEST_TERMS):
        return ""
    return " ".join(kept.split())


def _without_courtesies(sentence: str) -> str:
    sentence = sentence.strip()
    if sentence.endswith(("?", "\uff1f", "か。")) and not cues.SUGGESTION.search(sentence):
        return ""
    if not cues.NO_ANSWER.search(sentence):
        return sentence
    # "Sorry about that, it was fixed in 4.2" holds an answer, but "If it happens again, let us know" does not.
    rest = " ".join(each for each in _CLAUSE_END.split(sentence) if not cues.NO_ANSWER.search(each))
    if cues.CONDITION.match(rest) or not cues.REMEDY.search(rest):
        return ""
    return f"{rest[0].upper()}{rest[1:].rstrip(' ,;:-.')}."


def _has_words(sentence: str) -> bool:
    return any(map(str.isalnum, PLACEHOLDER.sub("", sentence)))


def _terms(text: str) -> set[str]:
    return set(terms(PLACEHOLDER.sub("", text)))
