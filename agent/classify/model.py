"""The linear model and its file. It gives chances, and leaves every decision to its callers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from agent.classify.features import Hashes, hashed_grams
from agent.classify.labels import KINDS, LABEL_GROUPS, LANGUAGES, SITUATIONS
from agent.report.schema import Kind
from servers.common.errors import ConfigError
from servers.common.settings import Settings

Floats = NDArray[np.float32]

WEIGHTS_FILE = "tickets.npz"
FORMAT = 1  # raise it when the features or the labels change
LENGTH_PADDING = 1500.0  # added to a text's squared length, so that two or three words are never strong evidence

_ADVICE = "Set TRIAGE_WEIGHTS to a folder that `python -m evals fit-tickets` wrote with this version, or unset it."
_GROUP_SIZES = [len(group) for group in LABEL_GROUPS]
_GROUP_STARTS = np.cumsum([0, *_GROUP_SIZES[:-1]])
_GROUP_OF_LABEL = np.repeat(range(len(LABEL_GROUPS)), _GROUP_SIZES)


@dataclass(frozen=True)
class Chances:
    situation: Mapping[str, float]
    kind: Mapping[Kind, float]
    language: Mapping[str, float]

    def of(self, situations: Iterable[str]) -> float:
        return sum(self.situation[name] for name in situations)


@dataclass(frozen=True)
class WordingModel:
    vocabulary: Hashes  # sorted
    importance: NDArray[np.float16]  # of each n-gram: more for a rare one, and for whole words
    weights: NDArray[np.int8]  # a row for each n-gram, a column for each label
    units: Floats  # what a weight of 1 is worth in each column
    biases: Floats

    def read(self, sentences: Sequence[str]) -> "ScoredText":
        return ScoredText(self, sentences)

    def write(self, folder: Path) -> None:
        """Uncompressed, since every run loads it."""
        np.savez(folder / WEIGHTS_FILE, format=FORMAT, **vars(self))


class ScoredText:
    """Sentences whose n-grams have been looked up once, so that any choice of them is quick to score."""

    def __init__(self, model: WordingModel, sentences: Sequence[str]) -> None:
        self._model, self._count = model, len(sentences)
        grams = hashed_grams(sentences)
        pairs = _without_repeats(np.sort(grams.hashes.astype(np.int64) * max(self._count, 1) + grams.sentence))
        hashes, sentence = np.divmod(pairs, max(self._count, 1))
        rows = np.searchsorted(model.vocabulary, hashes.astype(np.uint32)).clip(max=len(model.vocabulary) - 1)
        known = model.vocabulary[rows] == hashes
        self._rows, self._sentence = rows[known], sentence[known]

    def chances(self, chosen: Iterable[int]) -> Chances:
        """Of those sentences, read as one text. An n-gram counts once, however often it is repeated."""
        wanted = np.zeros(self._count, bool)
        wanted[list(chosen)] = True
        rows = _without_repeats(self._rows[wanted[self._sentence]])
        values = self._model.importance[rows].astype(np.float32)
        totals = values @ self._model.weights.take(rows, axis=0).astype(np.float32)
        logits = totals * self._model.units / np.sqrt(values @ values + LENGTH_PADDING) + self._model.biases
        shares = iter(_softmax(logits).tolist())
        return Chances(
            situation={name: next(shares) for name in SITUATIONS},
            kind={name: next(shares) for name in KINDS},
            language={name: next(shares) for name in LANGUAGES},
        )


def _softmax(logits: Floats) -> Floats:
    """Within each group of labels."""
    odds = np.exp(logits - np.maximum.reduceat(logits, _GROUP_STARTS)[_GROUP_OF_LABEL])
    shares: Floats = odds / np.add.reduceat(odds, _GROUP_STARTS)[_GROUP_OF_LABEL]
    return shares


def _without_repeats(ordered: NDArray[np.int64]) -> NDArray[np.int64]:
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return ordered[first]


@cache
def shipped_model() -> WordingModel:
    return _load(Path(__file__).with_name(WEIGHTS_FILE))


def configured_model(settings: Settings) -> WordingModel:
    """The model in the TRIAGE_WEIGHTS folder if that holds one, or else the shipped one. Raises ConfigError."""
    if not settings.mentions("TRIAGE_WEIGHTS"):
        return shipped_model()
    folder = Path(settings.require("TRIAGE_WEIGHTS", "a folder of fitted weights"))
    if not folder.is_dir():
        raise ConfigError(f"{folder} is not a folder. {_ADVICE}")
    return _load(folder / WEIGHTS_FILE) if (folder / WEIGHTS_FILE).exists() else shipped_model()


def _load(path: Path) -> WordingModel:
    try:
        with path.open("rb") as file:
            arrays = dict(np.load(file))
        version = int(arrays.pop("format"))
        model = WordingModel(**arrays)
    except (OSError, EOFError, ValueError, KeyError, TypeError, BadZipFile) as error:
        raise ConfigError(f"{path} is not a file of weights ({type(error).__name__}). {_ADVICE}") from None
    if version != FORMAT or model.weights.shape != (len(model.vocabulary), sum(_GROUP_SIZES)):
        raise ConfigError(f"{path} was made by another version. {_ADVICE}")
    return model
