"""Make the table of word vectors that incidents use, from a multilingual sentence model, which is downloaded."""

import re
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import numpy as np

from agent.classify.labels import LANGUAGES, OTHER_LANGUAGE
from agent.incidents.meaning import DIMENSIONS, TABLE_FILE, WORD, Vectors, folded, rows_in, unit
from evals.fit.tickets.corpus import MODEL_WRITTEN, LabelledTicket, read_labelled
from servers.common.errors import ConfigError
from servers.common.usage import UsageParser

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LIBRARIES = ("torch", "transformers", "wordfreq")  # not dependencies of the project
WORDS_TAKEN = {"en": 28_000, "de": 24_000, "fr": 18_000, "es": 18_000, "pt": 18_000, "ja": 14_000}  # the commonest
TICKET_WORDS_RANK = 0.5  # a word of the tickets counts as halfway down its language's list
INFLECTED_UNTIL_RANK = 0.1  # a rarer word is left out if it only adds one or two letters to another
SHORTEST_STEM = 5
HALF_WEIGHT_SHARE = 0.05  # a word in this share of a language's tickets counts for half
STEP = 0.85  # of the stored whole numbers, in standard deviations. A smaller one makes a larger file
BATCH_WORDS = 512


def main(argv: list[str]) -> int:
    parser = UsageParser(prog="python -m evals fit-meaning", description=__doc__)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help=f"for {TABLE_FILE}")
    folder = parser.parse_args(argv).out
    if missing := [name for name in LIBRARIES if not find_spec(name)]:
        raise ConfigError(f"This needs libraries that the agent does not. Run: pip install {' '.join(missing)}")
    from wordfreq import top_n_list

    folder.mkdir(parents=True, exist_ok=True)
    common = [top_n_list(language, count) for language, count in WORDS_TAKEN.items()]
    tickets = [ticket for path in MODEL_WRITTEN for ticket in read_labelled(path)]
    write_table(folder / TABLE_FILE, common, tickets, _model_vectors)
    print(f"Wrote {folder / TABLE_FILE}. The shipped one is in agent/incidents.")
    return 0


def write_table(
    path: Path,
    common: Sequence[Sequence[str]],
    tickets: Sequence[LabelledTicket],
    vectors_of: Callable[[list[str]], Vectors],
) -> None:
    """`common` has each language's words, the commonest first."""
    tickets = [each for each in tickets if each.language_label != OTHER_LANGUAGE]
    spellings = _vocabulary(common, tickets)
    rows = {word: row for row, word in enumerate(sorted(spellings))}
    vectors = _reduced(vectors_of([spellings[word] for word in rows]), rows, tickets)
    stored = np.round(vectors / (STEP * vectors.std())).astype(np.int8)
    np.savez_compressed(path, words=np.frombuffer(" ".join(rows).encode(), np.uint8), vectors=stored)


def _vocabulary(common: Sequence[Sequence[str]], tickets: Sequence[LabelledTicket]) -> dict[str, str]:
    """The commonest spelling of each folded word."""
    ranked = [(place / len(words), word) for words in common for place, word in enumerate(words)]
    spaced = " ".join(f"{each.subject} {each.body}" for each in tickets if each.language != "ja")
    ranked += [(TICKET_WORDS_RANK, word) for word in re.findall(r"[^\W\d_]+", spaced.lower())]
    spellings: dict[str, str] = {}
    for rank, spelling in sorted(ranked):
        word = folded(spelling)
        if not WORD.fullmatch(word) or (word.isascii() and len(word) == 1):
            continue
        stems = [stem for stem in (word[:-1], word[:-2]) if word.isascii() and len(stem) >= SHORTEST_STEM]
        if rank <= INFLECTED_UNTIL_RANK or not any(stem in spellings for stem in stems):
            spellings.setdefault(word, spelling)
    return spellings


def _reduced(vectors: Vectors, rows: Mapping[str, int], tickets: Sequence[LabelledTicket]) -> Vectors:
    """Keeps the directions in which tickets differ, but not those that give the language or say "it is broken"."""
    ticket_rows = [rows_in(f"{each.subject} {each.body}", rows) for each in tickets]
    in_language = [[n for n, each in enumerate(tickets) if each.language == language] for language in LANGUAGES]
    in_language = [places for places in in_language if places]
    counts = [
        np.bincount([row for n in places for row in ticket_rows[n]], minlength=len(rows)) for places in in_language
    ]
    share = np.max([count / len(places) for count, places in zip(counts, in_language, strict=True)], axis=0)
    weighted = (vectors - vectors.mean(axis=0)) * (HALF_WEIGHT_SHARE / (HALF_WEIGHT_SHARE + share))[:, None]

    meanings = unit(np.array([weighted[each].sum(axis=0) for each in ticket_rows]))
    faults = [n for n, each in enumerate(tickets) if each.kind == "bug"]
    unwanted = np.linalg.qr(np.array([meanings[places].mean(axis=0) for places in (*in_language, faults)]).T).Q
    _, spreads, directions = np.linalg.svd(meanings - meanings @ unwanted @ unwanted.T, full_matrices=False)
    # Evening out the spreads by half keeps a few broad subjects from outweighing all the narrow ones.
    reduced: Vectors = weighted @ directions[:DIMENSIONS].T / np.sqrt(spreads[:DIMENSIONS])
    return reduced


def _model_vectors(words: list[str]) -> Vectors:
    """Each word is read as a sentence of its own. A batch has words of one length, so it needs no padding."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    model = AutoModel.from_pretrained(MODEL).eval().bfloat16()
    tokens = AutoTokenizer.from_pretrained(MODEL)(words)["input_ids"]
    vectors = np.zeros((len(words), model.config.hidden_size), np.float32)
    by_length = sorted(range(len(words)), key=lambda n: len(tokens[n]))
    for _, group in groupby(by_length, key=lambda n: len(tokens[n])):
        places = list(group)
        for start in range(0, len(places), BATCH_WORDS):
            batch = places[start : start + BATCH_WORDS]
            with torch.inference_mode():
                states = model(torch.tensor([tokens[n] for n in batch])).last_hidden_state
            vectors[batch] = states.float().mean(dim=1).numpy()
    return vectors
