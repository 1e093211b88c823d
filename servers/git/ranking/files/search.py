"""Prepares the search of one repository for one report: the report in the code's terms, and the index to search."""

from collections.abc import Sequence
from typing import NamedTuple

from servers.common.concurrency import unblocking
from servers.common.text.schema import Frame
from servers.git.ranking.files.query import ReportQuery
from servers.git.ranking.files.shortlist import shortlist
from servers.git.ranking.index.loader import IndexLoader
from servers.git.ranking.index.snapshot import Snapshot
from servers.git.ranking.texts.catalogues import load_catalogue, load_dictionary
from servers.git.ranking.texts.languages import language_of
from servers.git.ranking.texts.quoted import quoted_texts
from servers.git.ranking.texts.wording import WrongText, wrong_text
from servers.git.repo.repository import GitRepository

SMALL_QUERY = 5000  # the report's characters plus the catalogue's entries; a smaller query is not worth a thread


class Search(NamedTuple):
    repo: str
    snapshot: Snapshot
    query: ReportQuery
    wrong_text: WrongText | None


async def prepare_search(
    index: IndexLoader, repo: GitRepository, sha: str, title: str, report: str, frames: Sequence[Frame] = ()
) -> Search:
    text = f"{title}\n{report}"
    language = language_of(text)
    catalogue = await load_catalogue(repo, sha, language)
    dictionary = None if language == "en" else await load_dictionary(repo, sha, language)
    query = await unblocking(
        lambda: ReportQuery(title, report, frames, dictionary, quoted_texts(catalogue, text)),
        small=len(text) + len(catalogue.entries) < SMALL_QUERY,
    )
    snapshot = await index.snapshot(repo, sha, lambda overview: shortlist(overview, query))
    return Search(repo.name, snapshot, query, await wrong_text(repo, sha, title, report, language))
