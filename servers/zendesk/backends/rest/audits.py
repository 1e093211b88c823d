"""Who changed a ticket's fields, from its audits."""

from collections.abc import Iterator, Sequence

from servers.zendesk.backends.rest.client import Json
from servers.zendesk.field_update import API_NAMES, PastChange

_FIELDS = {api_name: name for name, api_name in API_NAMES.items()}
_SYSTEM_ID = -1


def past_changes(audits: Sequence[Json], our_id: int | None) -> Iterator[PastChange]:
    for audit in audits:
        for event in audit.get("events") or ():
            if event.get("type") != "Change" or not (field := _FIELDS.get(event.get("field_name"))):
                continue
            old, new = event.get("previous_value"), event.get("value")
            # A trigger's changes are listed in the audit of the update that fired it, each with its own `via`.
            channel = (event.get("via") or audit.get("via") or {}).get("channel", "api")
            if channel == "rule" or audit.get("author_id") == _SYSTEM_ID:
                yield PastChange(field, old, new, "rule")
            else:
                # The credentials may be those of an agent who also works on tickets in the browser.
                is_ours = audit.get("author_id") == our_id and channel == "api"
                yield PastChange(field, old, new, "us" if is_ours else "person")
