"""Step: choose, from the errors in the thread and its attachments, the ones that the ticket is about."""

from agent.investigate.evidence import Evidence
from servers.common.text.schema import ParsedError
from servers.common.text.terms import terms
from servers.zendesk.schema import GetTicket, ReadAttachment

MOST_ERRORS = 8


def collect_errors(evidence: Evidence) -> None:
    """Pasted errors come first. A log holds unrelated errors too, so those most like the ticket come next."""
    logged = [(error, digest.name) for digest in evidence.attachments for error in digest.errors]
    if logged:
        words = set(terms(evidence.text_with_subject))
        logged.sort(key=lambda found: (not found[0].frames, -len(words & _words_of(found[0]))))

    for error in evidence.ticket.errors:
        if add_error(evidence, error):
            evidence.cite(GetTicket, describe(error), "errors")
    for error, name in logged:
        if add_error(evidence, error):
            evidence.cite(ReadAttachment, f"{name}: {describe(error)}", "errors")


def add_error(evidence: Evidence, error: ParsedError) -> bool:
    """Add an error, or give its frames to a bare mention of it. False when that adds nothing."""
    for place, known in enumerate(evidence.errors):
        if _same(known, error):
            if known.frames or not error.frames:
                return False
            evidence.errors[place] = error
            return True
    if len(evidence.errors) >= MOST_ERRORS:
        return False
    evidence.errors.append(error)
    return True


def main_error(evidence: Evidence) -> ParsedError | None:
    return evidence.errors[0] if evidence.errors else None


def describe(error: ParsedError) -> str:
    top = error.frames[0] if error.frames else None
    place = f" at {top.file}{f':{top.line}' if top.line else ''}" if top else ""
    return error.headline[:160] + place


def _same(one: ParsedError, other: ParsedError) -> bool:
    if one.short_type != other.short_type:
        return False
    if one.frames and other.frames:
        return one.message == other.message and one.frames[0].function == other.frames[0].function
    return one.message in other.message or other.message in one.message


def _words_of(error: ParsedError) -> set[str]:
    places = (f"{frame.file} {frame.function or ''}" for each in error.chain() for frame in each.frames)
    return set(terms(" ".join([*(each.headline for each in error.chain()), *places])))
