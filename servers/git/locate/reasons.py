"""Why a file is listed, in phrases that an engineer can check, the most direct first."""

from collections.abc import Iterator

from servers.git.locate.records import Part
from servers.git.locate.search import Search
from servers.git.locate.snapshot import FOCUSED_COMMIT
from servers.git.locate.streams import Ints, best

SHOWN_WORDS = 5
RARE_QUOTATION = 1.5
CLOSE_COMMIT = 0.6
SHARED_WITH_COMMIT = 3  # words


def reasons(search: Search, file: int, part: int) -> Iterator[str]:
    for explain in (_trace, _mention, _quotation, _names, _caller, _words, _path, _commit):
        if reason := explain(search, file, part):
            yield reason


def _trace(search: Search, file: int, part: int) -> str | None:
    depths = [depth for place, depth in search.sightings if place.file == file]
    if not depths:
        return None
    if (depth := min(depths)) == 0:
        return "innermost frame of the stack trace in this repository"
    return f"in the stack trace, {depth} {'call' if depth == 1 else 'calls'} above the innermost frame"


def _mention(search: Search, file: int, part: int) -> str | None:
    is_mentioned = any(place.file == file for places in search.mentions for place in places)
    return "the report names this file" if is_mentioned else None


def _quotation(search: Search, file: int, part: int) -> str | None:
    strength = search.quote_strength * (search.code.line_file[search.quote_lines] == file)
    if strength.max(initial=0) < RARE_QUOTATION:
        return None
    return f"line {search.code.line_number(search.quote_lines[strength.argmax()])} has text that the report quotes"


def _names(search: Search, file: int, part: int) -> str | None:
    code = search.code
    first, end = code.first_part[file : file + 2]
    strongest = [first + at for at in best(search.named[first:end], 2) if search.named[first + at] > 0.1]
    names = [code.part_name(each) for each in strongest if code.symbol[each] in search.clues.names.keys]
    return f"defines {' and '.join(dict.fromkeys(names))}, which the report names" if names else None


def _caller(search: Search, file: int, part: int) -> str | None:
    code = search.code
    if search.called[part] > 0:
        for caller in search.strongest(search.named, Part.FUNCTION, 6):
            if code.symbol[part] in code.names_used(caller):
                return f"{code.part_name(caller)}, which the report names, uses {code.part_name(part).split('.')[-1]}"
    return None


def _words(search: Search, file: int, part: int) -> str | None:
    words = _spelt(search, search.words_of(file))
    return f"shares words with the report: {words}" if words else None


def _path(search: Search, file: int, part: int) -> str | None:
    which = search.path_words.which[search.path_words.documents == file]
    words = _spelt(search, which[search.title[which] > 0] if len(search.words_of(file)) else which)
    return f"its path has the report's words: {words}" if words else None


def _spelt(search: Search, which: Ints) -> str:
    """The most telling of some of the report's words, as it spells them."""
    which = which[search.weights[which] > 0]
    ranked = which[best((search.weights * search.file_words.rarity)[which], 3 * SHOWN_WORDS)]
    spelt = (search.clues.spelling.get(term) for term in search.clues.terms.keys[ranked].tolist())
    return ", ".join(list(dict.fromkeys(filter(None, spelt)))[:SHOWN_WORDS])


def _commit(search: Search, file: int, part: int) -> str | None:
    snapshot = search.snapshot
    commits = snapshot.change_commit[snapshot.change_file == file]
    match = search.commit_match[commits] * (snapshot.commit_width[commits] <= FOCUSED_COMMIT)
    if match.max(initial=0) < CLOSE_COMMIT:
        return None
    commit = int(commits[match.argmax()])
    shared = search.commit_words.which[search.commit_words.documents == commit]
    if (search.weights[shared] >= 1).sum() < SHARED_WITH_COMMIT:
        return None
    return f"changed by {snapshot.log[commit].sha[:10]}, whose message has: {_spelt(search, shared)}"
