"""Finds the names and phone numbers of the people whom a ticket's records list."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Any

import re2

from servers.common.text.clean import visible
from servers.common.text.redact.name_words import ORDINARY_WORDS, ROLES
from servers.common.text.redact.numbers import digits, phone_identity
from servers.common.text.redact.rules import Kind, SensitiveSpan, match_at, pattern, preceded_by

_PARTICLES = frozenset("al da de del der di dr el jr la le mr mrs ms sr van von".split())  # noqa: SIM905
_ADDRESSED = (
    r"\b(?:hi|hello|hey|dear|thanks|thank you|regards|cheers|sincerely|mr|mrs|ms|dr|cc|ask|asked|told|name is"
    r"|i am|i'm|this is|colleague|hallo|liebe|lieber|herr|frau|grusse|bonjour|salut|merci|cordialement|hola|gracias"
    r"|saludos|ola|obrigad[oa]|(?:spoke|talked|speak|talk) (?:to|with))[,.:]?\s+|(?<!\w)@"
)
_SPEAKS = r" (?:said|says|wrote|asked|told|here|reported|mentioned|confirmed)\b"
_ACTS = (
    r"'s |,? (?:and I|who|from (?:our|your)) | (?:can|cannot|can't|could|tried|gets|got|sees|saw|sent|thinks|needs)\b"
)
_LIKE_A_NOUN = r"\w{4,}(?:ing|tion|ment|ery|ory|ity|ance|ics|ware|board)s?"  # an account called Delivery or Scheduling
_DETERMINER = r"\b(?:the|an?|my|our|your|this|each|every|any|no)\s"
# A frame's line, up to some word in it.
_IN_A_FRAME = (
    r"(?:File \"[^\n]*\", (?:line \d+, in )?|(?:\A|\n)\s+at (?:new |async )?|\w:\d+:in [`']|\.\w+(?::| on | at ))"
)
# A match inside a longer word, or inside a placeholder, is no name.
_JOINED_BEFORE = r"(?<!\\)[a-z0-9]|[\xc3-\xd4]."
_JOINED_AFTER = r"[a-z0-9\xc3-\xd4]|-\d+\]"
_LATIN_WITH_ACCENT = r"[\xc3-\xc9][\x80-\xbf]|\xe1[\xb8-\xbb][\x80-\xbf]"
_NOT_DECOMPOSED = str.maketrans(
    dict(zip("øØłŁđĐðÐı", "oOlLdDdDi", strict=True))
    | {"ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "þ": "th", "Þ": "Th"}
)
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_MOST_PEOPLE = 500  # more than a ticket can copy in; keeps the pattern within RE2's memory


class KnownPeople:
    def __init__(self, names: Iterable[str], contacts: Iterable[str]) -> None:
        self.identities: list[tuple[Kind, bytes]] = []
        self._full: dict[str, bytes] = {}  # by the name's words, lower-cased and joined with spaces
        self._parts: dict[str, bytes] = {}
        self._ambiguous: set[str] = set()
        self._of_a_person: set[str] = set()  # ambiguous words that stand beside an unmistakable name
        self._phones: set[bytes] = set()
        for value in list(dict.fromkeys(visible(value).strip()[:200] for value in (*names, *contacts)))[:_MOST_PEOPLE]:
            if "@" in value:
                self.identities.append(("email", value.lower().encode()))
            elif number := re.fullmatch(r"(?:Caller )?([\d ()+./-]{7,})", value):
                self._add_phone(number[1])
            else:
                # In "Dana Whitfield | Acme Sales", one part is a person though the other is not.
                for part in re.split(r" [|/-] | \((?=[^)]* )| via ", value):
                    self._add_name(part)

    def _add_phone(self, number: str) -> None:
        if len(digits(number.encode())) >= 7 and number.count(".") != 3:
            self._phones.add(phone_identity(number.encode()))
            self.identities.append(("phone", phone_identity(number.encode())))

    def _add_name(self, name: str) -> None:
        spellings = _spellings(name)
        if all(word in ROLES or word in _PARTICLES or word.isdigit() for word in spellings[0]):
            return
        identity = " ".join(spellings[0]).encode()
        self.identities.append(("name", identity))
        for words in spellings:
            self._add_spelling(words, identity)

    def _add_spelling(self, words: list[str], identity: bytes) -> None:
        personal = [word for word in words if word not in ROLES and word not in _PARTICLES and not word.isdigit()]
        unmistakable = [word for word in personal if word not in ORDINARY_WORDS]
        # "Acme Billing" is a mailbox, but "Dana Whitfield Billing" names its owner.
        is_role = not ROLES.isdisjoint(words) and len(unmistakable) < 2
        if len(words) > 1 and not is_role:
            words = [word for word in words if word not in ROLES]
            for order in (words, [words[0], words[-1]], [words[-1], *words[:-1]], [*words[1:], words[0]]):
                self._full.setdefault(" ".join(order), identity)
        for word in personal:
            if len(word) > 1:
                self._parts.setdefault(word, identity)
                if is_role or word in ORDINARY_WORDS or (len(words) == 1 and re.fullmatch(_LIKE_A_NOUN, word)):
                    self._ambiguous.add(word)
                if unmistakable and not is_role:
                    self._of_a_person.add(word)

    @cached_property
    def _candidates(self) -> Any:
        names = sorted((*self._full, *self._parts), key=len, reverse=True)
        choices = [r"(?:, |[ ._+-]|%20)?".join(map(re.escape, name.split())) for name in names]
        choices += [r"(?:\+?\(?\d{1,4}[ ().-]{0,2})?" + r"[ ().-]{0,2}".join(phone.decode()) for phone in self._phones]
        return re2.compile(f"(?i){'|'.join(choices)}".encode()) if choices else None

    def find(self, data: bytes) -> Iterator[SensitiveSpan]:
        if not self._candidates:
            return
        plain, offsets, shifts = _without_accents(data)
        for span in self._find_in_plain(plain):
            start, end = (at + shifts[bisect_right(offsets, at)] for at in (span.start, span.end))
            yield span._replace(start=start, end=end)

    def _find_in_plain(self, data: bytes) -> Iterator[SensitiveSpan]:
        for match in self._candidates.finditer(data):
            start, end = match.span()
            if preceded_by(_JOINED_BEFORE, data, start, 2) or match_at(_JOINED_AFTER, data, end):
                continue
            written = match.group().decode()
            key = " ".join(_words(written.replace("%20", " ")))
            if phone_identity(match.group()) in self._phones:
                yield SensitiveSpan(start, end, "phone", identity=phone_identity(match.group()))
            elif key in self._parts:
                if self._is_person(key, written, data, start, end):
                    yield SensitiveSpan(start, end, "name", identity=self._parts[key])
            elif identity := self._full.get(key) or self._run_together.get(key):
                # mark_page, MarkPage and "mark page" may be about pages. dana.whitfield is not.
                is_written_as_a_name = " " in written and not written.islower()
                if is_written_as_a_name or not self._ambiguous.issuperset(identity.decode().split()):
                    yield SensitiveSpan(start, end, "name", identity=identity)

    @cached_property
    def _run_together(self) -> dict[str, bytes]:
        return {name.replace(" ", ""): identity for name, identity in self._full.items()}

    def _is_person(self, word: str, written: str, data: bytes, start: int, end: int) -> bool:
        """Whether one word of a known name means the person here, and not an identifier or an ordinary word."""
        if preceded_by(r"[_/\\$<]|\w[.-]|::|\w@|\]@|\b(?:class|def|import|new|struct) ", data, start, 8):
            return False
        if match_at(r"[_/(=>@]|\\(?!n)|[.-]\w|::|' object", data, end):
            return False
        if preceded_by(_ADDRESSED, data, start) and (
            not written.islower() or word not in self._ambiguous or match_at(r"[,!]|\n|$", data, end)
        ):
            return True
        if preceded_by(_IN_A_FRAME, data, start, 300):
            return False
        if word not in self._ambiguous:
            # No list has every word, so "the webhook" stays for a requester called Webhook.
            return not written.islower() or (len(word) > 3 and not preceded_by(_DETERMINER, data, start, 7))
        if not written.istitle():
            return False
        signs = preceded_by(r"(?:\A|\n)[>\s-]*", data, start) and match_at(r"[,.]?[ \t]*(?:\n|$)", data, end)
        acts = word in self._of_a_person and match_at(_ACTS, data, end) and not preceded_by(_DETERMINER, data, start, 7)
        return bool(signs or acts or match_at(_SPEAKS, data, end))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\s,._+()\[\]|\"<>/-]+", name.lower())


def _spellings(name: str) -> list[list[str]]:
    """The words of each way to write a name without accents: Müller is Muller or Mueller, and Mueller may be Müller."""
    name = name.lower()
    forms = (
        name,
        name.translate(_SPELLED_OUT),
        re.sub(r"\w{6,}", lambda word: re.sub("(?<=[aou])e", "", word[0]), name),
    )
    return [_words(_without_accents(form.encode())[0].decode()) for form in dict.fromkeys(forms)]


@cache
def _plain_letter(letter: bytes) -> bytes:
    return "".join(
        part
        for part in unicodedata.normalize("NFD", letter.decode().translate(_NOT_DECOMPOSED))
        if not unicodedata.combining(part)
    ).encode()


def _without_accents(data: bytes) -> tuple[bytes, list[int], list[int]]:
    """The plain text; the offset in it after each changed letter; and what to add to an offset from there on."""
    offsets: list[int] = []
    shifts = [0]

    def plain(letter: re.Match[bytes]) -> bytes:
        replacement = _plain_letter(letter[0])
        shifts.append(shifts[-1] + len(letter[0]) - len(replacement))
        offsets.append(letter.end() - shifts[-1])
        return replacement

    return data if data.isascii() else pattern(_LATIN_WITH_ACCENT).sub(plain, data), offsets, shifts
