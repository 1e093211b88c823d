"""Removes credentials and personal data from text.

Lines stay where they are, time is linear in the text, and redacting twice changes nothing more. A placeholder holds
a kind and a serial number, never a hash, so it cannot confirm a guess of the value.
"""

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Self

from servers.common.text.clean import normalised, printable
from servers.common.text.redact import (
    addresses,
    codes,
    fallbacks,
    labelled,
    numbers,
    protocols,
    random_tokens,
    shapes,
    sign_ins,
    streets,
    tables,
    topics,
    unlisted_people,
)
from servers.common.text.redact.people import KnownPeople
from servers.common.text.redact.rules import Kind, RuleSet, SensitiveSpan
from servers.common.text.strings import encodable

_EVERYWHERE = (*shapes.RULES, *protocols.RULES)
_CREDENTIAL_GROUPS = (
    (*_EVERYWHERE, labelled.IN_TEXT, labelled.generated_value_nearby, labelled.passphrase),
    (*fallbacks.RULES, *sign_ins.RULES, codes.sign_in_codes),
    tables.RULES,
)
_PERSONAL_RULES = (
    addresses.email,
    addresses.ipv4,
    addresses.ipv6,
    addresses.home_folder,
    numbers.iban,
    numbers.card,
    numbers.social_security,
    *codes.PERSONAL_RULES,
    numbers.phone_by_layout,
    numbers.phone_after_a_word,
    numbers.phone_before_a_word,
)
_CREDENTIALS = RuleSet(*_CREDENTIAL_GROUPS)
_IN_CODE = RuleSet((*_EVERYWHERE, *fallbacks.RULES, addresses.email, numbers.iban, labelled.IN_CODE))
_IN_TEXT = RuleSet(*_CREDENTIAL_GROUPS, _PERSONAL_RULES)
_ONLY_IN_CUSTOMER_TEXT = RuleSet(
    random_tokens.RULES, (*streets.RULES, *unlisted_people.RULES), [topics.password_near_talk_of_access], topics.RULES
)
_MOST_PASSES = 4  # removing one value can uncover its neighbour; a longer chain does not occur by chance
_MOST_REMEMBERED = 32  # each remembered secret costs a pass over every later text


class Redactor:
    """Redacts the texts of one ticket or event, so that a value gets the same placeholder in each.

    These are customers' texts, so they also lose names, street addresses and any token that looks random.
    """

    def __init__(self, *, names: Iterable[str] = (), contacts: Iterable[str] = ()) -> None:
        self.found_credential = False
        self._people = KnownPeople(names, contacts)
        self._placeholders: dict[tuple[Kind, bytes], bytes] = {}
        self._issued: Counter[Kind] = Counter()
        self._secrets: list[bytes] = []
        self._issues_numbers = True
        for kind, identity in self._people.identities:
            self._placeholder(kind, identity)

    def __call__(self, text: str) -> str:
        # The second set of rules cannot tell exactly where a value ends, so it sees only what the first leaves.
        return _rewrite(text, [self._find, _ONLY_IN_CUSTOMER_TEXT.find], self._placeholder)

    def frozen(self) -> Self:
        """A copy that gives new values a placeholder with no number.

        An attachment is read in pieces and in any order, so a new number would mean a different value on each call.
        """
        frozen = copy.copy(self)
        frozen._placeholders, frozen._secrets = dict(self._placeholders), list(self._secrets)
        frozen._issues_numbers = frozen.found_credential = False
        return frozen

    def record_credentials(self, text: str) -> None:
        """For text that will not be shown. Several times faster than redacting it."""
        data = encodable(text).encode()
        self._remember(data, _CREDENTIALS.find(data))

    def _find(self, data: bytes) -> list[SensitiveSpan]:
        findings = _IN_TEXT.find(data)
        self._remember(data, findings)
        return [*findings, *self._known_secrets(data), *self._people.find(data)]

    def _remember(self, data: bytes, findings: list[SensitiveSpan]) -> None:
        for finding in findings:
            if finding.leaked:
                self.found_credential = True
                secret = data[finding.start : finding.end]
                if len(self._secrets) < _MOST_REMEMBERED and len(secret) >= 8 and secret not in self._secrets:
                    self._secrets.append(secret)

    def _known_secrets(self, data: bytes) -> Iterator[SensitiveSpan]:
        """Finds further copies of the secrets seen so far, even where they have no label."""
        for secret in self._secrets:
            end = 0
            while (start := data.find(secret, end)) >= 0:
                end = start + len(secret)
                yield SensitiveSpan(start, end, "secret")

    def _placeholder(self, kind: Kind, identity: bytes) -> bytes:
        if self._issues_numbers and (kind, identity) not in self._placeholders:
            self._issued[kind] += 1
            self._placeholders[kind, identity] = f"[{kind}-{self._issued[kind]}]".encode()
        return self._placeholders.get((kind, identity)) or _unnumbered(kind, identity)


def redact(text: str) -> str:
    """Redact text that belongs to no ticket. Its placeholders have no numbers, so they cannot clash with a ticket's."""
    return _rewrite(text, [_IN_TEXT.find], _unnumbered)


def redact_code(text: str) -> str:
    """Redact source code, diffs and paths: literal secrets, emails and IBANs go, and expressions and numbers stay."""
    return _rewrite(text, [_IN_CODE.find], _unnumbered)


def _unnumbered(kind: Kind, identity: bytes) -> bytes:
    return f"[{kind}]".encode()


def _rewrite(
    text: str, finders: list[Callable[[bytes], list[SensitiveSpan]]], placeholder: Callable[[Kind, bytes], bytes]
) -> str:
    """Redacts until nothing more is found. A line with nothing to redact is returned as typed, not normalised."""
    typed = printable(text)
    # Rules read the normal form, so that full-width digits and the like hide nothing.
    lines = [] if typed.isascii() else typed.split("\n")
    normal = [line if line.isascii() else normalised(line) for line in lines]
    data = original = (typed if normal == lines else "\n".join(normal)).encode()
    found_nothing = 0  # finders in a row
    for find in finders * _MOST_PASSES:
        if findings := find(data):
            data, found_nothing = b"".join(_replaced(data, findings, placeholder)), 0
        elif (found_nothing := found_nothing + 1) == len(finders):
            break
    if data is original:
        return typed
    redacted = data.decode(errors="ignore")
    if normal == lines:
        return redacted
    versions = zip(lines, normal, redacted.split("\n"), strict=True)
    return "\n".join([as_typed if after == before else after for as_typed, before, after in versions])


def _replaced(
    data: bytes, findings: list[SensitiveSpan], placeholder: Callable[[Kind, bytes], bytes]
) -> Iterator[bytes]:
    """The text in pieces, with placeholders. Overlapping spans are all removed, under the first one's placeholder."""
    done = 0
    for start, end, kind, _, identity in sorted(findings, key=lambda finding: (finding.start, -finding.end)):
        if start >= done:
            yield data[done:start]
            yield placeholder(kind, identity or data[start:end])
        if end > done:
            yield b"\n" * data.count(b"\n", max(start, done), end)
            done = end
    yield data[done:]
