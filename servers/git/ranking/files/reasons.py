"""Why a file is listed, in phrases that an engineer can check, the most direct first."""

from collections.abc import Iterator

from servers.git.ranking.files.search import Search
from servers.git.ranking.index.records import Part
from servers.git.ranking.index.streams import Ints, best

SHOWN_WORDS = 4
RARE_QUOTATION = 1.5


def reasons(search: Search, file: int, part: int) -> Iterator[str]:
    direct = (explain(search, file, part) for explain in (_trace, _mention, _quotation, _names, _caller, _words, _path))
    given = 0
    for reason in filter(None, direct):
        given += 1
        yield reason
    if given < 2 and (history := _commit(search, file)):
        yield history
    elif not given:
        yield "has words related to the report's"


def _trace(search: Search, file: int, part: int) -> str | None:
    depths = [depth for place, depth in search.sightings if place.file == file]
    if not depths:
        return None
    if (depth := min(depths)) == 0:
        return "innermost frame of the trace in this repository"
    return f"in the trace, {depth} {'call' if depth == 1 else 'calls'} above the innermost"


def _mention(search: Search, file: int, part: int) -> str | None:
    is_mentioned = any(place.file == file for places in search.mentions for place in places)
    return "the report names this file" if is_mentioned else None


def _quotation(search: Search, file: int, part: int) -> str | None:
    strength = search.quote_strength * (search.code.line_file[search.quote_lines] == file)
    if strength.max(initial=0) < RARE_QUOTATION:
        return None
    return f"line {search.code.line_number(search.quote_lines[strength.argmax()])} has text the report quotes"


def _names(search: Search, file: int, part: int) -> str | None:
    code = search.code
    first, end = code.first_part[file : file + 2]
    strongest = [first + at for at in best(search.named[first:end], 2) if search.named[first + at] > 0.1]
    names = [code.part_name(each) for each in strongest if code.symbol[each] in search.clues.names.keys]
    return f"defines {names[0]}, named in the report" if names else None


def _caller(search: Search, file: int, part: int) -> str | None:
    code = search.code
    first, end = code.first_part[file : file + 2]
    used = part if search.called[part] else first + search.called[first:end].argmax()
    if search.called[used]:
        for caller in search.strongest(search.named, Part.FUNCTION, 6):
            if code.symbol[used] in code.names_used(caller) and (used == part or code.part_file[caller] != file):
                subject = "" if used == part else f"{code.part_name(used)} is "
                return f"{subject}used by {code.part_name(caller)}, named in the report"
    return None


def _words(search: Search, file: int, part: int) -> str | None:
    words = _spelt(search, search.words_of(file))
    return f"shares words: {words}" if words else None


def _path(search: Search, file: int, part: int) -> str | None:
    which = search.path_words.which[search.path_words.documents == file]
    words = _spelt(search, which[search.title[which] > 0] if len(search.words_of(file)) else which)
    return f"path has: {words}" if words else None


def _spelt(search: Search, which: Ints) -> str:
    """The most telling of some of the report's words, as it spells them."""
    own_names = search.snapshot.paths.packages
    which = which[search.weights[which] > 0]
    ranked = which[best((search.weights * search.file_words.rarity)[which], 3 * SHOWN_WORDS)]
    spelt = (search.clues.spelling.get(term) for term in search.clues.terms.keys[ranked].tolist())
    return ", ".join([word for word in dict.fromkeys(spelt) if word and word.lower() not in own_names][:SHOWN_WORDS])


def _commit(search: Search, file: int) -> str | None:
    snapshot = search.snapshot
    commits = snapshot.change_commit[snapshot.change_file == file]
    commits = commits[search.close_commits[commits]]
    if not len(commits):
        return None
    commit = int(commits[search.commit_match[commits].argmax()])
    shared = search.commit_words.which[search.commit_words.documents == commit]
    return f"commit {snapshot.log[commit].sha[:10]} says: {_spelt(search, shared)}"
