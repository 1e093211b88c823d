"""The wait that an HTTP response asks for."""

import math
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz


def requested_wait(headers: Mapping[str, str]) -> float | None:
    """Seconds, from a Retry-After header that holds either seconds or a date."""
    value = headers.get("retry-after", "")
    try:
        seconds = mktime_tz(date) - time.time() if (date := parsedate_tz(value)) else float(value)
    except (ValueError, OverflowError):
        return None
    return max(0.0, seconds) if math.isfinite(seconds) else None
