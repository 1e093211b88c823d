"""Fits the wording model in two linear stages, whose product is one table of weights.

Ridge regression first scores each label alone. A softmax over those scores, fitted to tickets that the first stage did
not see, then learns which labels are taken for which, and makes the chances mean what they say.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from sklearn.linear_model import LogisticRegression

from agent.classify.features import Grams, Hashes, hashed_grams
from agent.classify.labels import LABEL_GROUPS, OTHER_LANGUAGE
from agent.classify.model import LENGTH_PADDING, WordingModel
from agent.classify.sentences import sentences_of
from evals.fit.tickets.corpus import LabelledTicket

Array = NDArray[Any]

FEWEST_TICKETS = 2  # that hold an n-gram, for it to be considered
VOCABULARY_SIZE = 60_000
WORD_IMPORTANCE = 3  # of a word or a pair of words, beside a run of characters
RIDGE = 0.3
SOFTMAX_C = 10
INNER_FOLDS = 5

_GROUP_ENDS = np.cumsum([len(group) for group in LABEL_GROUPS])


def fit_wording(tickets: Sequence[LabelledTicket]) -> WordingModel:
    grams = [hashed_grams([each.subject, *sentences_of(each.body)]) for each in tickets]
    labels = [(each.situation, each.kind, each.language_label) for each in tickets]
    targets = np.array(
        [[name == label for group, label in zip(LABEL_GROUPS, row, strict=True) for name in group] for row in labels],
        np.float32,
    )
    vocabulary, importance = _candidates(grams)
    features = _features(grams, vocabulary, importance)
    held_out = _held_out_scores(features, targets)
    mixing, biases = _second_stage(held_out, targets, np.array([row[2] != OTHER_LANGUAGE for row in labels]))

    # Keep the n-grams that move the scores most, and fit again to those alone.
    effect = np.linalg.norm(_first_stage(features, targets), axis=1) * importance * np.sqrt(features.getnnz(axis=0))
    kept = np.sort(np.argsort(-effect, kind="stable")[:VOCABULARY_SIZE])
    vocabulary, importance = vocabulary[kept], importance[kept]
    weights = _first_stage(_features(grams, vocabulary, importance), targets) @ mixing
    units = np.abs(weights).max(axis=0) / np.iinfo(np.int8).max
    return WordingModel(
        vocabulary,
        importance.astype(np.float16),
        np.round(weights / units).astype(np.int8),
        units.astype(np.float32),
        biases.astype(np.float32),
    )


def _candidates(grams: Sequence[Grams]) -> tuple[Hashes, Array]:
    hashes, counts = np.unique(np.concatenate([np.unique(each.hashes) for each in grams]), return_counts=True)
    hashes, counts = hashes[counts >= FEWEST_TICKETS], counts[counts >= FEWEST_TICKETS]
    is_word = np.isin(hashes, np.concatenate([each.hashes[each.is_word] for each in grams]))
    rarity = np.log(len(grams) / counts) + 1
    return hashes, (rarity * np.where(is_word, WORD_IMPORTANCE, 1)).astype(np.float32)


def _features(grams: Sequence[Grams], vocabulary: Hashes, importance: Array) -> Any:
    """A sparse row for each ticket, scaled as the agent scales it."""
    columns, values = [], []
    for each in grams:
        hashes = np.unique(each.hashes)
        places = np.searchsorted(vocabulary, hashes).clip(max=len(vocabulary) - 1)
        columns.append(places[vocabulary[places] == hashes])
        found = importance[columns[-1]]
        values.append(found / np.sqrt(found @ found + LENGTH_PADDING))
    starts = np.cumsum([0, *map(len, columns)])
    return sparse.csr_matrix((np.concatenate(values), np.concatenate(columns), starts), (len(grams), len(vocabulary)))


def _first_stage(features: Any, targets: Array) -> Array:
    weights: Array = features.T @ _ticket_weights(_similarities(features), targets)
    return weights


def _held_out_scores(features: Any, targets: Array) -> Array:
    similarities = _similarities(features)
    folds = np.random.default_rng(0).integers(INNER_FOLDS, size=len(targets))
    scores = np.zeros_like(targets)
    for fold in range(INNER_FOLDS):
        seen, unseen = folds != fold, folds == fold
        weights = _ticket_weights(similarities[np.ix_(seen, seen)], targets[seen])
        scores[unseen] = similarities[np.ix_(unseen, seen)] @ weights
    return scores


def _similarities(features: Any) -> Array:
    products: Array = (features @ features.T).toarray()
    return products


def _ticket_weights(similarities: Array, targets: Array) -> Array:
    """Ridge regression in its dual form, since there are far fewer tickets than n-grams."""
    factor = linalg.cho_factor(similarities + RIDGE * np.eye(len(targets), dtype=np.float32))
    weights: Array = linalg.cho_solve(factor, targets - targets.mean(axis=0))
    return weights


def _second_stage(scores: Array, targets: Array, in_known_language: Array) -> tuple[Array, Array]:
    """A matrix from the first stage's scores to logits, and the logits' biases."""
    situations, kinds, languages = np.split(np.arange(targets.shape[1]), _GROUP_ENDS[:-1])
    meaning, everything = np.concatenate([situations, kinds]), np.ones(len(targets), bool)
    mixing, biases = np.zeros((targets.shape[1], targets.shape[1])), np.zeros(targets.shape[1])
    for inputs, outputs, rows in (
        (meaning, situations, in_known_language),
        (meaning, kinds, in_known_language),
        (languages, languages, everything),
    ):
        softmax = LogisticRegression(C=SOFTMAX_C, max_iter=1000)
        softmax.fit(scores[np.ix_(rows, inputs)], targets[np.ix_(rows, outputs)].argmax(axis=1))
        mixing[np.ix_(inputs, outputs)], biases[outputs] = softmax.coef_.T, softmax.intercept_
    return mixing, biases
