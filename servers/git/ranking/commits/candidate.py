"""A commit that may be a report's cause or fix, and what it has in common with the report."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from servers.common.text.redact import redact
from servers.git.ranking.commits.commit_text import CommitText
from servers.git.ranking.commits.located_report import LikelyFunction, LocatedReport
from servers.git.ranking.commits.term_sets import TermRarity, terms_of
from servers.git.ranking.index.log import LoggedCommit

SHOWN_WORDS = 4


@dataclass(frozen=True, eq=False)
class CandidateCommit:
    text: CommitText
    files: set[str]  # the located files that it changed, under their present names
    report: LocatedReport
    rarity: TermRarity

    @property
    def commit(self) -> LoggedCommit:
        return self.text.commit

    @cached_property
    def functions(self) -> list[LikelyFunction]:
        return self.report.functions_changed(self.text.changes)

    @cached_property
    def shared_words(self) -> list[str]:
        """The subject's rarest words that the report also has. The subject is redacted first, as these are shown."""
        shared = terms_of(self.commit.subject).singles & self.report.terms.singles
        distinctive = set(filter(self.rarity.is_distinctive, shared))
        words = dict.fromkeys(re.findall(r"\w+", redact(self.commit.subject))) if distinctive else {}
        weights = {
            word: self.rarity.total(terms_of(word).singles) for word in words if terms_of(word).singles <= distinctive
        }
        return [word for word in sorted(weights, key=lambda word: -weights[word]) if weights[word]][:SHOWN_WORDS]

    def reasons(self, line_reasons: Sequence[str] = ()) -> list[str]:
        """Why it is listed. Any `line_reasons` replace the vaguer "changed FUNCTION"."""
        functions = [
            *map(self.report.describe, self.functions[:1]),
            *(path for path in self.report.files if path in self.files),
        ]
        where = line_reasons or [f"changed {function}" for function in functions[:1]]
        words = [f"its subject shares the report's words: {', '.join(self.shared_words)}"] if self.shared_words else []
        return [*where, *words]
