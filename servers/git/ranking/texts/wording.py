"""Finds the catalogue entry behind a report of a typo or a bad translation. No other report is a catalogue's fault."""

import asyncio
import re
from typing import NamedTuple

from servers.git.ranking.texts.catalogues import load_catalogue
from servers.git.ranking.texts.quoted import LONGEST_REPORT, quoted_texts
from servers.git.repo.repository import GitRepository, TreeEntry, decode

MOST_LANGUAGES = 3

_TRANSLATION = r"(?:translat(?:ion|ed)|übersetz(?:ung|t)|tradu(?:ction|ite?|cción|[cz]id[oa]|ção))"
_WRONG = r"(?:wrong|incorrec?t|bad|poor|odd|mistake|falsch|mauvais|fausse|mala?\b|errónea|errad[oa])\w*"
_ABOUT_WORDING = re.compile(
    r"\b(?:typos?|mis-?spel\w+|spelling (?:mistake|error)s?|spel(?:t|led) (?:wrong|incorrect)\w*|wording|worded"
    r"|grammatical|mistranslat\w+|translation errors?|(?:tipp|schreib|rechtschreib|übersetzungs)fehler"
    r"|falsch geschrieben|faute d\W?e? ?(?:frappe|orthographe)|coquille|errata|de ortografía|mal escrit[oa]"
    r"|erro de digitação|err(?:eur|or?) de tradu\w+"
    rf"|{_WRONG} (?:\w+ )?{_TRANSLATION}|{_TRANSLATION} (?:\w+ ){{0,2}}{_WRONG})\b|誤字|誤訳|脱字",
    re.IGNORECASE,
)
_CORRECTION = re.compile(
    r"\b(?:should (?:be|say|read)|sollte|müsste|devrait|debería|deveria)\b|正しくは", re.IGNORECASE
)
_LANGUAGE_NAMES = {
    "chinese": "zh", "czech": "cs", "danish": "da", "dutch": "nl", "finnish": "fi", "french": "fr", "german": "de",
    "italian": "it", "japanese": "ja", "korean": "ko", "polish": "pl", "portuguese": "pt", "russian": "ru",
    "spanish": "es", "swedish": "sv", "turkish": "tr", "ukrainian": "uk",
}  # fmt: skip


class WrongText(NamedTuple):
    file: TreeEntry
    line: int


async def wrong_text(repo: GitRepository, sha: str, title: str, report: str, language: str) -> WrongText | None:
    """The entry that a report about wording quotes most of, in a language that it names, in its own, or in English."""
    text = f"{title}\n{report}"[:LONGEST_REPORT]
    # In the body alone, a typo may be the customer's own.
    if not (_ABOUT_WORDING.search(text, 0, len(title)) or (_CORRECTION.search(text) and _ABOUT_WORDING.search(text))):
        return None
    named = [code for name, code in _LANGUAGE_NAMES.items() if name in text.lower()]
    for each in list(dict.fromkeys([*named, language, "en"]))[:MOST_LANGUAGES]:
        if quoted := await asyncio.to_thread(quoted_texts, await load_catalogue(repo, sha, each), text):
            entry, file, _ = quoted[0]
            content = decode((await repo.read_blobs([file.oid]))[0])
            at = content.find(entry.text) if entry.text in content else content.find(entry.key.rpartition(".")[2])
            return WrongText(file, content.count("\n", 0, max(at, 0)) + 1)
    return None
