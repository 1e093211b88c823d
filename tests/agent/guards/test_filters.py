import pytest

from agent.guards.filters import from_model

KNOWN = "https://sentry.example/issues/1/"


@pytest.mark.parametrize(
    "link",
    [
        "https://evil.example/a?b=c",
        "HTTP://evil.example",
        "//evil.example",
        "www.evil.example",
        "evil.example/path",
        "evil.example?q=1",
        "mailto:evil",
        "ht\u200btps://evil.example",
        "\uff48ttps://evil.example",
        f"{KNOWN}?q=evil",
    ],
)
def test_a_link_is_removed(link):
    assert from_model(f"See ({link}).", [KNOWN]) == "See ([link removed])."


@pytest.mark.parametrize("text", [f"See {KNOWN}.", "a // b in web/app.min.js, and/or v1.2/v1.3", "Bad data: none"])
def test_other_text_is_left_alone(text):
    assert from_model(text, [KNOWN]) == text
