"""A note as short HTML for Zendesk's pane. Text stays text: the only links are to our own tickets and to Sentry."""

import html
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from servers.common.text.clean import printable, visible
from servers.common.text.redact import redact, redact_code
from servers.zendesk.records import page_url
from servers.zendesk.schema import NoteSection

_ESCAPES = (
    (re.compile(r"\{(?=[{%])"), "{ "),  # Zendesk expands {{placeholders}} and {% tags %}
    (re.compile(r"<(?=[A-Za-z/!?])"), "\u2039"),  # tags, should the text be copied out of its escaping
    (re.compile(r"://"), "[:]//"),  # bare addresses, which Zendesk turns into links
    (re.compile(r"\b(www)\.", re.I), r"\1[.]"),
    (re.compile(r"(?<![\w\]])@(?=\w)"), "\uff20"),  # mentions
    # Last, because the brackets added above could otherwise complete a link, as in "www[.](".
    (re.compile(r"\](?=[(\[:])"), "] "),  # Markdown links, images and references
)
CODE_CHANGED = "Some characters above were changed, so that Zendesk leaves them as text. Do not apply this copy."

_TICKET = re.compile(r"#(\d{1,18})\b", re.ASCII)
_SENTRY_ISSUE = re.compile(r"https?://([a-z0-9.-]+)(?::\d+)?(?:/organizations/[\w-]+)?/issues/\d+/?", re.ASCII)


def inert(text: str, *, redacted: bool = True) -> str:
    """Changed so that Zendesk finds no link, mention, tag or placeholder in it."""
    return _escaped((redact(visible(text)) if redacted else visible(text)).strip())


def _escaped(text: str) -> str:
    for pattern, replacement in _ESCAPES:
        text = pattern.sub(replacement, text)
    return text


def inert_lines(section: NoteSection) -> list[str]:
    if section.style != "code":
        # A draft holds the team's own signature, whose address and phone number must stay.
        return [inert(line, redacted=section.style != "draft") for line in section.lines]
    code = "\n".join(section.lines)
    shown = _escaped(redact_code(printable(code)))
    return [*shown.split("\n"), *([] if shown == code else ["", CODE_CHANGED])]


def text_as_html(text: str) -> str:
    return html.escape(text, quote=False).replace("  ", "&nbsp; ").replace("\n", "<br>")


def sections_as_html(sections: Sequence[NoteSection], ticket_url: str | None, sentry_url: str | None) -> str:
    """`ticket_url` is any page of the account, and `sentry_url` the configured Sentry's address."""
    blocks = []
    for section in sections:
        blocks.append(f"<p><strong>{text_as_html(inert(section.heading))}</strong></p>")
        blocks.append(_lines_as_html(section, ticket_url, sentry_url))
    return "\n".join(blocks)


def _lines_as_html(section: NoteSection, ticket_url: str | None, sentry_url: str | None) -> str:
    if section.style == "code":
        code = html.escape("\n".join(inert_lines(section)), quote=False)
        return f"<pre><code>{code}</code></pre>"
    if section.style == "links":
        items = [_linked(line, ticket_url, sentry_url) for line in section.lines]
    else:
        items = list(map(text_as_html, inert_lines(section)))
    if section.style == "draft":
        return f"<blockquote>{'<br>'.join(items)}</blockquote>"
    tag = "ol" if section.style == "steps" else "ul"
    listed = "\n".join(f"<li>{item}</li>" for item in items)
    return f"<{tag}>{listed}</{tag}>"


def _linked(line: str, ticket_url: str | None, sentry_url: str | None) -> str:
    """The line's first word is a link if it is a ticket's number, or if the line ends in a Sentry issue's address."""
    text, _, last = line.rpartition("\n")
    if _is_sentry_issue(last, sentry_url):
        url: str | None = last
    else:
        text, number = line, _TICKET.match(line)
        url = page_url(ticket_url, int(number[1])) if number and ticket_url else None
    first, space, rest = text_as_html(inert(text)).partition(" ")
    return f'<a href="{html.escape(url)}">{first}</a>{space}{rest}' if url else f"{first}{space}{rest}"


def _is_sentry_issue(url: str, sentry_url: str | None) -> bool:
    if not (found := _SENTRY_ISSUE.fullmatch(url)):
        return False
    host = found[1]
    # The demo's Sentry is under .example, which leads nowhere.
    return f".{host}".endswith((".sentry.io", ".example")) or host == urlsplit(sentry_url or "").hostname
