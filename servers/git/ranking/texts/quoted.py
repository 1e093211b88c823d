"""Finds the product's own texts that a report quotes. Their keys lead to the code that shows them."""

import re
from functools import lru_cache
from typing import NamedTuple

from servers.git.ranking.texts.catalogues import Catalogue
from servers.git.ranking.texts.formats import PLACEHOLDER, CatalogueEntry
from servers.git.repo.repository import TreeEntry

LONGEST_REPORT = 4000
MOST_QUOTATIONS = 20
MOST_TEXTS = 20
SHORTEST_UNQUOTED = 18  # bytes; a shorter text may be in a report by chance, unless it is in quotation marks

_QUOTATION = re.compile(r"""(?:["“„«「`]|(?<!\w)')([^"“”„«»「」`\n]{3,200}?)(?:["“”»」`]|'(?!\w))""")
_BREAK = re.compile(rf"{PLACEHOLDER.pattern}|[.!?:]\s|。")


class QuotedText(NamedTuple):
    entry: CatalogueEntry
    file: TreeEntry
    length: float  # of what the report quotes, counting for less the more of the text is left over


def quoted_texts(catalogue: Catalogue, report: str) -> list[QuotedText]:
    """The longest first. A text counts if the report has one of its sentences, or a piece of it in quotation marks."""
    if not catalogue.entries:
        return []
    report = report[:LONGEST_REPORT]
    quotations = {_plain(each) for each in _QUOTATION.findall(report)[:MOST_QUOTATIONS]} - {""}
    report = _plain(report)
    found = []
    for entry, file, (text, sentences) in zip(catalogue.entries, catalogue.files, _prepared(catalogue), strict=True):
        lengths = [len(each) for each in quotations if each in text]
        if length := max([sum(len(each) for each in sentences if each in report), *lengths]):
            found.append(QuotedText(entry, file, length**2 / len(text)))
    return sorted(found, key=lambda each: -each.length)[:MOST_TEXTS]


@lru_cache(maxsize=8)
def _prepared(catalogue: Catalogue) -> list[tuple[str, list[str]]]:
    """Each entry's plain text, and the sentences of it that need no quotation marks."""
    texts = [_plain(entry.text) for entry in catalogue.entries]
    return [
        (text, [each for each in map(_plain, _BREAK.split(text)) if len(each.encode()) >= SHORTEST_UNQUOTED])
        for text in texts
    ]


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("\u2019", "'").split()).strip(" .,:;!?…。")
