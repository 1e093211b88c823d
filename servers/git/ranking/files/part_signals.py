"""What makes one function of a file likelier than another. Each signal gives a value for every part, mostly 0 to 1."""

from collections.abc import Callable

import numpy as np

from servers.git.ranking.files.clues import Field
from servers.git.ranking.files.search import Search
from servers.git.ranking.index.records import Line, Part
from servers.git.ranking.index.scoring import maxima, relative, sums
from servers.git.ranking.index.streams import Flags, Floats, find

Signal = Callable[[Search], Floats | Flags]


def words(search: Search) -> Floats:
    return search.part_match


def related_words(search: Search) -> Floats:
    weights = search.clues.terms.weights[Field.RELATED]
    return relative(search.part_words.bm25(weights, search.code.part_length), 3)


def subject_words(search: Search) -> Floats:
    """Words that this project uses in names and in commit messages, but not in every one."""
    commits = search.commit_words
    in_commits = commits.rarity / commits.rarity.max(initial=1) * (commits.spread > 0)
    weights = search.weights * (in_commits + 0.5 * (search.label_words.spread > 0))
    return relative(search.part_words.bm25(weights, search.code.part_length), 3)


def distinctive_words(search: Search) -> Floats:
    """Words that few other parts of the same file have."""
    tally, code = search.part_words, search.code
    in_file = code.part_file[tally.documents].astype(np.int64) * len(search.weights) + tally.which
    _, group, holders = np.unique(in_file, return_inverse=True, return_counts=True)
    scores = (search.weights * np.sqrt(tally.rarity))[tally.which] * np.log1p(tally.counts) / np.sqrt(holders[group])
    return relative(sums(tally.documents, scores, search.parts) / (code.part_length + 50) ** 0.2, 1)


def best_line(search: Search) -> Floats:
    return relative(maxima(search.code.line_part[search.lines], search.line_match, search.parts), 3)


def quotation(search: Search) -> Floats:
    return np.log1p(maxima(search.code.line_part[search.quote_lines], search.quote_strength, search.parts))


def name_in_title(search: Search) -> Floats:
    weights = search.title + search.clues.terms.weights[Field.RELATED]
    return relative(search.label_words.bm25(weights, search.code.labels.lengths), 3)


def class_in_title(search: Search) -> Floats:
    return name_in_title(search).take(search.code.part_outer)


def name_coverage(search: Search) -> Floats:
    """How much of the part's name the report has, in any spelling."""
    shares: Floats = search.label_words.total(np.minimum(search.weights, 1.5)) / (search.code.labels.lengths + 1)
    return shares


def class_named(search: Search) -> Floats:
    return np.log1p(search.named).take(search.code.part_outer)


def named_with_class(search: Search) -> Floats:
    """1 for `Cart.total`, and a half if the report has `Cart` and `total` apart."""
    code, clues, values = search.code, search.clues, np.zeros(search.parts)
    parts, _ = search.definitions
    for part in parts[find(code.outer_symbol[parts], clues.names.keys)[0]]:
        values[part] = 1 if (code.outer_symbol[part], code.symbol[part]) in clues.members else 0.5
    return values


def uses_names(search: Search) -> Floats:
    in_code = search.names.where(search.code.line_kind[search.names.rows] == Line.CODE)
    tally = search.by_part(in_code, len(search.clues.names.keys))
    return relative(tally.bm25(search.clues.names.weights[Field.PROSE], search.code.part_code_length, 0.5), 3)


def assigns_name(search: Search) -> Floats:
    """Sets a constant, a setting or an attribute that the report names."""
    names = search.clues.names
    lines, which = find(search.code.line_assigns, names.keys)
    weights = (2 * names.weights[Field.TITLE] + names.weights[Field.PROSE])[which] / np.bincount(which)[which]
    return np.log1p(sums(search.code.line_part[lines], weights, search.parts))


def called_by_named(search: Search) -> Floats:
    """Reports name the public function, and the fault is often one call below it."""
    return relative(search.called, 0.1)


def two_calls_below(search: Search) -> Floats:
    return relative(search.called_next, 0.05)


def inherited_by_named(search: Search) -> Floats:
    code, total, generation = search.code, np.zeros(search.parts), search.named
    for _ in range(3):
        if not (types := search.strongest(generation, Part.TYPE, 6)):
            break
        bases = [code.names_used(part, first_line_only=True) for part in types]
        weights = np.repeat(0.7 * generation[types], [len(each) for each in bases])
        generation = search.snapshot.to_definitions(np.concatenate(bases), weights) * (code.part_kind == Part.TYPE)
        total += generation
    return relative(total, 0.3).take(code.part_outer)


def in_trace(search: Search) -> Floats:
    values = np.zeros(search.parts)
    for place, depth in search.sightings:
        if place.part is not None:
            part = search.code.part_holder[place.part]
            values[part] = max(values[part], 1 / (1 + depth))
    return values


def line_cited(search: Search) -> Floats:
    values = np.zeros(search.parts)
    cited = [place.part for places in search.mentions for place in places if place.part is not None]
    values[search.code.part_holder[cited]] = 1
    return values


def size(search: Search) -> Floats:
    return np.log1p(search.code.part_code_lines) / 4


def is_overridden(search: Search) -> Floats:
    """A name that many parts bear is a hook, such as a constructor, and hooks are where behaviour differs."""
    return np.log(search.snapshot.namesakes) / 4


# Evidence may only raise a score. A trait, which does not depend on the report, may also lower it.
EVIDENCE: tuple[Signal, ...] = (
    words, related_words, subject_words, distinctive_words, best_line, quotation,
    name_in_title, class_in_title, name_coverage, class_named, named_with_class, uses_names, assigns_name,
    called_by_named, two_calls_below, inherited_by_named, in_trace, line_cited,
)  # fmt: skip
TRAITS: tuple[Signal, ...] = (size, is_overridden)
