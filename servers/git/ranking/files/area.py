"""The likely area: the first few files taken together, for a report that points to no one file."""

from collections.abc import Sequence

from servers.git.schema import LIKELY_FILE, Area, Location

MOST_FILES = 5
ENOUGH = 0.7  # no file is added past this combined confidence
LEAST_FILE = 0.03
LEAST_AREA = 0.25


def likely_area(locations: Sequence[Location]) -> Area | None:
    """None if the first file is likely by itself, or if even a few together are not."""
    if not locations or locations[0].confidence >= LIKELY_FILE:
        return None
    paths, confidence = [], 0.0
    for location in locations[:MOST_FILES]:
        if confidence >= ENOUGH or location.confidence < LEAST_FILE:
            break
        paths.append(location.path)
        confidence += location.confidence
    return Area(paths=paths, confidence=round(confidence, 2)) if len(paths) > 1 and confidence >= LEAST_AREA else None
