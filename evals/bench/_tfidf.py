"""Plain sublinear TF-IDF, as a baseline that shares no code with the product."""

import math
import re
from collections import Counter
from collections.abc import Mapping

Vector = Mapping[str, float]


def vectors(texts: list[str]) -> list[Vector]:
    counts = [Counter(re.findall(r"\w\w+", text.lower())) for text in texts]
    frequency = Counter(word for each in counts for word in each)
    rarity = {word: 1 + math.log((1 + len(texts)) / (1 + seen)) for word, seen in frequency.items()}
    return [unit({word: (1 + math.log(times)) * rarity[word] for word, times in each.items()}) for each in counts]


def unit(weights: Vector) -> Vector:
    length = math.hypot(*weights.values()) or 1
    return {word: weight / length for word, weight in weights.items()}


def cosine(one: Vector, other: Vector) -> float:
    return sum(one[word] * other[word] for word in one.keys() & other.keys())
