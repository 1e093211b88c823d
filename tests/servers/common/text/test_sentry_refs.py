import pytest

from servers.common.text.sentry_refs import MOST_REFS, SentryOrganization, find_refs, read_ref

EVENT = "9b1de4c07a5f4e0c8d3b62f1a7c45e90"
DASHED = "9B1DE4C0-7A5F-4E0C-8D3B-62F1A7C45E90"


@pytest.mark.parametrize(
    ("text", "refs"),
    [
        (f"The page shows {EVENT}.", [EVENT]),
        (f"Event ID: {DASHED}", [EVENT]),
        (f"Größe ✓ sentry_event_id={EVENT} and again {EVENT}", [EVENT]),
        ("Is this BILLING-API-3F?", ["BILLING-API-3F"]),
        ("OPS-412, or in Sentry WEB-9", ["WEB-9", "OPS-412"]),
        ("(https://acme.sentry.io/issues/58/?project=1)", ["https://acme.sentry.io/issues/58"]),
        (
            f"http://errors.example:9000/organizations/acme/issues/58/events/{EVENT}/",
            [f"http://errors.example:9000/organizations/acme/issues/58/events/{EVENT}"],
        ),
        (f"order {DASHED}, md5: {EVENT}, trace_id={EVENT}, commit {EVENT}12345678", []),
        ("UTF-8, SHA-256, CVE-2026-1234, X-1, READ-ONLY, Jira OPS-412, https://x.example/browse/OPS-9", []),
        ("https://github.com/getsentry/sentry/issues/58", []),
    ],
)
def test_find_refs(text, refs):
    assert find_refs(text) == refs


def test_a_labelled_id_is_found_after_thousands_of_others():
    log = "".join(f"served {number:032x}\n" for number in range(5000))
    refs = find_refs(f"{log}sent to Sentry as {EVENT}\n{log}https://acme.sentry.io/issues/58/")
    assert refs[:2] == [EVENT, "https://acme.sentry.io/issues/58"]
    assert len(refs) == MOST_REFS


@pytest.mark.parametrize(
    ("link", "home"),
    [
        ("https://acme.sentry.io/issues/58/", SentryOrganization("sentry.io", "acme")),
        ("https://us.sentry.io/organizations/Acme/issues/58/", SentryOrganization("sentry.io", "acme")),
        ("https://sentry.io/acme/billing/issues/58/", SentryOrganization("sentry.io", "acme")),
        ("https://sentry.io/issues/58/", SentryOrganization("sentry.io", None)),
        ("https://acme.sentry.io.other.example/issues/58/", SentryOrganization("acme.sentry.io.other.example", None)),
        ("https://errors.example/sentry/organizations/acme/issues/58/", SentryOrganization("errors.example", "acme")),
    ],
)
def test_a_link_names_its_organization(link, home):
    assert (read_ref(link).issue_id, read_ref(link).home) == ("58", home)


@pytest.mark.parametrize("text", ["", "../../members", "58/events", "A-1?x=1", "https://acme.sentry.io/issues/../"])
def test_anything_else_is_no_ref(text):
    assert read_ref(text) is None
