"""Why a file is listed, in phrases that an engineer can check, the most direct first."""

from collections.abc import Iterator

from servers.common.text.terms import word_parts
from servers.git.ranking.files.matches import ReportMatches
from servers.git.ranking.index.keys import Ints, top_indices
from servers.git.ranking.index.records import PartKind

SHOWN_WORDS = 4
RARE_QUOTATION = 1.5


def reasons(matches: ReportMatches, file: int, part: int) -> Iterator[str]:
    direct = (
        _trace_reason, _mention_reason, _quotation_reason, _names_reason, _caller_reason, _words_reason, _path_reason,
    )  # fmt: skip
    given = 0
    for reason in filter(None, (explain(matches, file, part) for explain in direct)):
        given += 1
        yield reason
    if given < 2 and (history := _commit_reason(matches, file)):
        yield history
    elif not given:
        yield "has words related to the report's"


def _trace_reason(matches: ReportMatches, file: int, part: int) -> str | None:
    depths = [depth for position, depth in matches.trace_frames if position.file == file]
    if not depths:
        return None
    if (depth := min(depths)) == 0:
        return "innermost frame of the trace in this repository"
    return f"in the trace, {depth} {'call' if depth == 1 else 'calls'} above the innermost"


def _mention_reason(matches: ReportMatches, file: int, part: int) -> str | None:
    is_mentioned = any(position.file == file for positions in matches.mentions for position in positions)
    return "the report names this file" if is_mentioned else None


def _quotation_reason(matches: ReportMatches, file: int, part: int) -> str | None:
    if not len(matches.quote_lines):
        return None
    strength = matches.quote_strength * (matches.code.line_file[matches.quote_lines] == file)
    if strength.max() < RARE_QUOTATION:
        return None
    return f"line {matches.code.line_number(matches.quote_lines[strength.argmax()])} has text the report quotes"


def _names_reason(matches: ReportMatches, file: int, part: int) -> str | None:
    code = matches.code
    parts = code.parts_of(file)
    named = matches.named[parts]
    strongest = [parts.start + at for at in top_indices(named, 2).tolist() if named[at] > 0.1]
    names = [code.part_name(each) for each in strongest if code.symbol[each] in matches.query.names.keys]
    return f"defines {names[0]}, named in the report" if names else None


def _caller_reason(matches: ReportMatches, file: int, part: int) -> str | None:
    code = matches.code
    parts = code.parts_of(file)
    used = part if matches.called[part] else parts.start + matches.called[parts].argmax()
    if matches.called[used]:
        for caller in matches.strongest(matches.named, PartKind.FUNCTION, 6):
            if code.symbol[used] in code.names_used(caller) and (used == part or code.part_file[caller] != file):
                subject = "" if used == part else f"{code.part_name(used)} is "
                return f"{subject}used by {code.part_name(caller)}, named in the report"
    return None


def _words_reason(matches: ReportMatches, file: int, part: int) -> str | None:
    words = _as_written(matches, matches.words_of(file))
    return f"shares words: {words}" if words else None


def _path_reason(matches: ReportMatches, file: int, part: int) -> str | None:
    which = matches.path_words.which[matches.path_words.documents == file]
    words = _as_written(matches, which[matches.title[which] > 0] if len(matches.words_of(file)) else which)
    return f"path has: {words}" if words else None


def _as_written(matches: ReportMatches, which: Ints) -> str:
    """The rarest of the terms at the indices `which`, spelt as in the report. The project's own name is left out."""
    own_names = matches.snapshot.paths.packages
    which = which[matches.weights[which] > 0]
    ranked = which[top_indices(matches.term_strength[which], 3 * SHOWN_WORDS)]
    spelt = (matches.query.spelling.get(term) for term in matches.query.terms.keys[ranked].tolist())
    words = [word for word in dict.fromkeys(spelt) if word]
    repeats = {part for word in words if word.isidentifier() for part in word_parts(word) if part != word}
    return ", ".join([word for word in words if word not in repeats and word.lower() not in own_names][:SHOWN_WORDS])


def _commit_reason(matches: ReportMatches, file: int) -> str | None:
    snapshot = matches.snapshot
    commits = snapshot.change_commit[snapshot.change_file == file]
    commits = commits[matches.close_commits[commits]]
    if not len(commits):
        return None
    commit = int(commits[matches.commit_match[commits].argmax()])
    shared = matches.commit_words.which[matches.commit_words.documents == commit]
    return f"commit {snapshot.log[commit].sha[:10]} says: {_as_written(matches, shared)}"
