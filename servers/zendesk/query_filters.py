"""The filters of Zendesk's search, the values that each takes, and what people type in their place."""

import re
from difflib import get_close_matches

from servers.common.errors import SourceError

# Values in order, for `status<solved` and the like.
SCALES = {
    "status": ("new", "open", "pending", "hold", "solved", "closed"),
    "priority": ("low", "normal", "high", "urgent"),
    "ticket_type": ("question", "incident", "problem", "task"),
}
_DATES = ("created", "updated", "solved", "due_date")
_CUSTOMERS = ("requester", "submitter", "cc", "commenter")
FILTER_KEYS = (
    *(*SCALES, *_DATES, *_CUSTOMERS, "tags", "assignee", "group", "organization", "brand", "form", "via"),
    *("has_attachment", "satisfaction", "custom_status_id", "support_type", "recipient", "order_by", "sort"),
)

_CHOICES = {**SCALES, "has_attachment": ("true", "false"), "sort": ("asc", "desc")}
_SPELLINGS = {
    "status": {"on-hold": "hold", "on hold": "hold", "on_hold": "hold"},
    "has_attachment": {"yes": "true", "1": "true", "no": "false", "0": "false"},
}
# The keys of other trackers and of mail programs, each with how Zendesk's begins.
_FOREIGN_KEYS = {
    **dict.fromkeys(("label", "labels"), "tags:"),
    **dict.fromkeys(("after", "since"), "created>"),
    **dict.fromkeys(("before", "until"), "created<"),
    **dict.fromkeys(("from", "author", "reporter"), "requester:"),
    **dict.fromkeys(("assigned", "assigned_to", "owner"), "assignee:"),
    "state": "status:",
    "title": "subject:",
    "org": "organization:",
    "channel": "via:",
    "sort_by": "order_by:",
}
_FOREIGN_TERMS = {
    **{f"is:{value}": f"{key}:{value}" for key, values in SCALES.items() for value in values},
    "is:unsolved": "status<solved",
    "is:unresolved": "status<solved",
    "is:unassigned": "assignee:none",
    "no:assignee": "assignee:none",
    "no:label": "tags:none",
    "has:attachment": "has_attachment:true",
}


def checked_values(key: str, operator: str, typed: str) -> list[str]:
    """The value as Zendesk spells it, or each of a list such as `new,open`. Raises SourceError."""
    if not (value := typed.strip("',; ")):
        raise SourceError("invalid", f"{key} has no value. Write {key}:VALUE, or put the word in quotes.")
    if value.startswith(("(", "[")):
        raise SourceError("invalid", f"A search has no brackets. For alternatives, write {key}:ONE {key}:TWO.")
    if value.startswith(("<", ">")):
        raise SourceError("invalid", f"Leave out the colon: write {key}{value}.")
    if "*" in value:
        raise SourceError("invalid", f"{key} takes no wildcard. Give its whole value.")
    if operator != ":" and key not in (*SCALES, *_DATES):
        raise SourceError("invalid", f"{key} has no order. Write {key}:VALUE.")
    if key in _CUSTOMERS and not re.fullmatch(r"\d+|me|none", value.lower()):
        raise SourceError("invalid", f"Customers' names and addresses are not searchable. Give {key} as a user's id.")
    if key == "tags" and re.search("[,|]", value):
        raise SourceError("invalid", 'Write tags:one tags:two for either tag, or tags:"one two" for both.')
    if key not in _CHOICES:
        return [value]
    return [_choice(key, operator, each.strip()) for each in re.split("[,|]", value.lower())]


def _choice(key: str, operator: str, typed: str) -> str:
    value = _SPELLINGS.get(key, {}).get(typed, typed)
    is_unordered = (key in SCALES and value == "none") or (key, value) == ("ticket_type", "ticket")
    if value not in _CHOICES[key] and not (is_unordered and operator == ":"):
        raise SourceError("invalid", f"There is no {key} {typed!r}. Use one of: {', '.join(_CHOICES[key])}.")
    return value


def refuse_near_miss(key: str, value: str, *, negated: bool) -> None:
    """Raises SourceError for what was probably meant as a filter. As words, it would quietly find the wrong tickets."""
    name = key.lower()
    if name in ("is", "has", "no") and value:
        meant = _FOREIGN_TERMS.get(f"{name}:{value.lower()}", "status:open, tags:vip or the like")
    elif name in _FOREIGN_KEYS and value:
        meant = _FOREIGN_KEYS[name] + value
    elif value and (close := get_close_matches(name[:40], (*FILTER_KEYS, "subject", "description"), 1, cutoff=0.82)):
        meant = f"{close[0]}:{value}"
    else:
        return
    advice = f"Write {'-' * negated}{meant}. To find this text, put it in quotes."
    raise SourceError("invalid", f"Zendesk has no filter {key}. {advice}")
