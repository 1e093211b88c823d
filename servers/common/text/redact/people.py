"""Finds the names and phone numbers of the people whom a ticket's records list."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import re2

from servers.common.text.clean import visible
from servers.common.text.redact.numbers import digits, phone_identity
from servers.common.text.redact.rules import Kind, SensitiveSpan, match_at, preceded_by

# An account called "Acme Support" is not a person, and its words mean something else in the text.
_ROLES = frozenset(
    """account accounts admin administrator agent alerts anonymous api app billing bot caller customer default demo desk
    dev engineering finance guest help helpdesk info integration it mail monitoring noreply none notifications null
    office operations ops root sales security service services support system team test unknown user visitor web
    zendesk""".split()  # noqa: SIM905
)
# Names that are also words of English or of programs. Alone, they count only where a person is addressed or signs.
_ALSO_WORDS = frozenset(
    """ada amber an april art august banks bell best bill black block blue bob book booth brown case cassandra
    chance chase chip cook dash date dawn day dean do drew early faith field fields file ford frank go grace grant
    gray green guy hall he hill hook hope hunter jack jade jan jenkins job joy julia jun june key king lane law lee
    li lin link list lock long low ma main major mar march mark mason master max may min miles new no north page
    park pat path ping pool port post price ray read reed rich rob rose ruby sage short sky small so spark spring
    stack state stone storm strong sue summer sun swift to travis tree true ward watch west white will win wood
    young""".split()  # noqa: SIM905
)
_PARTICLES = frozenset("al da de del der di dr el jr la le mr mrs ms sr van von".split())  # noqa: SIM905
_ADDRESSED = (
    r"\b(?:hi|hello|hey|dear|thanks|thank you|regards|cheers|sincerely|mr|mrs|ms|dr|cc|ask|asked|told|name is"
    r"|i am|i'm|this is|colleague)[,.:]?\s+|(?<!\w)@"
)
_SPEAKS = r" (?:said|says|wrote|asked|told|here|reported|mentioned|confirmed)\b"
_MOST_PEOPLE = 500  # more than a ticket can copy in; keeps the pattern within RE2's memory


class KnownPeople:
    def __init__(self, names: Iterable[str], contacts: Iterable[str]) -> None:
        self.identities: list[tuple[Kind, bytes]] = []
        self._full: dict[str, bytes] = {}  # by the name's words, lower-cased and joined with spaces
        self._parts: dict[str, bytes] = {}
        self._ambiguous: set[str] = set()
        self._phones: set[bytes] = set()
        for value in list(dict.fromkeys(visible(value).strip()[:200] for value in (*names, *contacts)))[:_MOST_PEOPLE]:
            if "@" in value:
                self.identities.append(("email", value.lower().encode()))
            elif number := re.fullmatch(r"(?:Caller )?([\d ()+./-]{7,})", value):
                self._add_phone(number[1])
            else:
                self._add_name(value)

    def _add_phone(self, number: str) -> None:
        if len(digits(number.encode())) >= 7 and number.count(".") != 3:
            self._phones.add(phone_identity(number.encode()))
            self.identities.append(("phone", phone_identity(number.encode())))

    def _add_name(self, name: str) -> None:
        words = _words(name)
        personal = [word for word in words if word not in _ROLES and word not in _PARTICLES and not word.isdigit()]
        if not personal:
            return
        identity = " ".join(words).encode()
        self.identities.append(("name", identity))
        is_role = not _ROLES.isdisjoint(words)
        if len(words) > 1 and not is_role:
            for order in (words, [words[0], words[-1]], [words[-1], *words[:-1]], [*words[1:], words[0]]):
                self._full.setdefault(" ".join(order), identity)
        for word in personal:
            if len(word) > 1:
                self._parts.setdefault(word, identity)
                if is_role or word in _ALSO_WORDS:
                    self._ambiguous.add(word)

    @cached_property
    def _candidates(self) -> Any:
        names = sorted((*self._full, *self._parts), key=len, reverse=True)
        choices = [r"(?:, |[ ._+-]|%20)?".join(map(re2.escape, name.split())) for name in names]
        choices += [r"(?:\+?\(?\d{1,4}[ ().-]{0,2})?" + r"[ ().-]{0,2}".join(phone.decode()) for phone in self._phones]
        return re2.compile(f"(?i){'|'.join(choices)}".encode()) if choices else None

    def find(self, data: bytes) -> Iterator[SensitiveSpan]:
        for match in self._candidates.finditer(data) if self._candidates else ():
            start, end = match.span()
            if preceded_by(r"(?<!\\)[a-z0-9]|[\xc3-\xd4].", data, start, 2) or match_at(
                r"[a-z0-9\xc3-\xd4]|-\d+\]", data, end
            ):
                continue
            written = match.group().decode()
            key = " ".join(_words(written.replace("%20", " ")))
            if phone_identity(match.group()) in self._phones:
                yield SensitiveSpan(start, end, "phone", identity=phone_identity(match.group()))
            elif key in self._parts:
                if self._is_person(key, written, data, start, end):
                    yield SensitiveSpan(start, end, "name", identity=self._parts[key])
            elif (identity := self._full.get(key) or self._run_together.get(key)) and (
                # mark_page and MarkPage may be identifiers. dana.whitfield is not.
                " " in written or identity.decode().split()[0] not in self._ambiguous
            ):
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
        if word not in self._ambiguous:
            return not written.islower() or len(word) > 3
        signs = preceded_by(r"(?:\A|\n)[>\s-]*", data, start) and match_at(r"[,.]?[ \t]*(?:\n|$)", data, end)
        return written.istitle() and bool(signs or match_at(_SPEAKS, data, end))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\s,._+()\[\]|\"<>/-]+", name.lower())
