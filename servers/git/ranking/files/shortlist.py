"""Picks the files of a very large repository that are worth ranking against one report."""

import numpy as np

from servers.git.ranking.files.query import ReportQuery
from servers.git.ranking.index.keys import term_keys, top_indices
from servers.git.ranking.index.overview import Overview
from servers.git.ranking.index.scoring import share_of_best
from servers.git.repo.repository import TreeEntry

MOST_FILES = 800  # tests included
MOST_CITED = 200


def shortlist(overview: Overview, query: ReportQuery) -> list[TreeEntry]:
    """Those with the report's words in their code, path or history, and those that it quotes or cites."""
    keys, weights = query.terms.keys, query.terms.overall
    by_content, by_path = overview.content_and_path_scores(keys, weights)
    by_history = overview.history_scores(keys, weights)
    scores = share_of_best(by_content, 1) + share_of_best(by_path, 1) / 2 + share_of_best(by_history, 1) / 2
    if query.text_keys:
        keys = np.unique(np.concatenate([terms for terms, _ in query.text_keys]))
        by_text_keys, _ = overview.content_and_path_scores(keys, np.ones(len(keys)))
        scores += share_of_best(by_text_keys, 1) / 2
    cited = {frame.file for failure in query.failures for trace in failure for frame in trace}
    cited |= {path.file for path in query.paths}
    if cited:
        stems = {_stem(path.replace("\\", "/")) for path in cited}
        has_name = np.array([_stem(file.path) in stems for file in overview.files])
        fit = has_name * 1.0
        if has_name.sum() > MOST_CITED:  # hundreds of files may be called index.js, so their folders decide
            folders = np.unique(term_keys(" ".join(cited).replace("_", " ")))
            _, by_folders = overview.content_and_path_scores(folders, np.ones(len(folders)))
            fit *= 1 + by_folders
        best = top_indices(fit, MOST_CITED)
        scores[best] += 2 * has_name[best]
    return [overview.files[file] for file in sorted(top_indices(scores, MOST_FILES).tolist())]


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
