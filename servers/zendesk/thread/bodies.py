"""Each comment's own visible text, within limits that hold for the whole thread. Nothing here is redacted."""

import re

from servers.common.text.clean import has_hidden, visible
from servers.zendesk.records import RawComment
from servers.zendesk.thread.markup import HtmlBudget
from servers.zendesk.thread.trim import QuoteTrimmer

LONGEST_THREAD = 21_000_000  # characters: room for the largest text file
MOST_TRIMMED_LINES = 200_000
MOST_TRIMMED_CHARACTERS = 8_000_000

# Whoever has one of these addresses can fetch the file or hear the call.
_PRIVATE_LINK = re.compile(r"https?://[^\s/]{1,255}/(?:attachments/token|api/v2/channels/voice)/[^\s)>\]\"']*")


class ThreadText:
    """Give it the comments of one thread, oldest first."""

    def __init__(self) -> None:
        self.found_hidden = False
        self.gaps: dict[str, None] = {}  # each once, in order
        self._trim = QuoteTrimmer()
        self._html_budget = HtmlBudget()
        self._characters = self._lines = 0

    def visible(self, text: str) -> str:
        self.found_hidden |= has_hidden(text)
        return visible(text)

    def body_of(self, comment: RawComment, author: str) -> str:
        if self._characters > LONGEST_THREAD:
            return ""
        text = self._rendered(comment.html_body) if comment.html_body else comment.plain_body or comment.body
        if comment.data and comment.data.transcription_text not in text:
            text += f"\n\nTranscript: {comment.data.transcription_text}"
        text = _PRIVATE_LINK.sub("[file link]", self._within_limit(self.visible(text)))
        self._lines += text.count("\n")
        if self._lines > MOST_TRIMMED_LINES or self._characters > MOST_TRIMMED_CHARACTERS:
            return text.strip("\n")
        return self._trim(text, author)

    def _rendered(self, html: str) -> str:
        from servers.zendesk.thread.html import render

        rendered = render(html, self._html_budget)
        self.found_hidden |= rendered.had_hidden
        if rendered.limit_passed:
            how = "so it was read as plain text, with any text that it hides"
            self.gaps[f"A message's HTML is past a limit ({rendered.limit_passed}), {how}."] = None
        return rendered.text

    def _within_limit(self, text: str) -> str:
        room = LONGEST_THREAD - self._characters
        self._characters += len(text)
        if len(text) <= room:
            return text
        self.gaps[f"Only the first {LONGEST_THREAD:,} characters of the thread were read."] = None
        return text[:room].rpartition("\n")[0]  # whole lines, since half of a secret could not be recognised
