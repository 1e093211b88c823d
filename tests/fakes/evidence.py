"""Evidence for the rules to judge, made from a ticket's words."""

from agent.classify.model import shipped_model
from agent.investigate.classification import classify
from agent.investigate.errors import collect_errors
from agent.investigate.evidence import Evidence
from servers.common.text.traces import parse_errors
from servers.zendesk.schema import Comment, Ticket


def evidence_of(subject, text="", *replies, ticket=None, **found):
    comments = [Comment(by="requester", at="", text=text), *replies]
    fields = {"id": 7, "subject": subject, "status": "open", "comments": comments, "errors": parse_errors(text)}
    evidence = Evidence(Ticket(**fields | (ticket or {})), "7", **found)
    collect_errors(evidence)
    classify(evidence, shipped_model())
    return evidence
