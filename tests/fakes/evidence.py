"""Evidence for the rules to judge, made from a ticket's words."""

from agent.investigate.errors import collect_errors
from agent.investigate.evidence import Evidence
from agent.investigate.kind import kind_of
from servers.common.text.traces import parse_errors
from servers.zendesk.schema import Comment, Ticket


def evidence_of(subject, text="", *replies, ticket=None, **found):
    comments = [Comment(by="requester", at="", text=text), *replies]
    fields = {"id": 7, "subject": subject, "status": "open", "comments": comments, "errors": parse_errors(text)}
    evidence = Evidence(Ticket(**fields | (ticket or {})), "7", **found)
    collect_errors(evidence)
    evidence.kind = kind_of(evidence)
    return evidence
