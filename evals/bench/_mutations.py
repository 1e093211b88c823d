"""The fuzzer's inputs: samples that are damaged at random, and samples in which a fragment is repeated."""

import re
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

SERIAL = b"\xf5"  # in a fragment, stands for the number of the copy, so that no two are alike

_ANYWHERE = (
    *(bytes([mark]) for mark in b" \t\r\n\0\\\"'`()[]{}<>=:;,.-_/@#%&*|?+a0A\xff"),
    *(text.encode() for text in ("\u0301", "\u200b", "\u2028", "\u0130", "\ufdfa", "\u00b2", "\u0663", "\U0001f600")),
    *(b"\xef\xbb\xbf", b"\\ud800", b"\x1b[", b"-1", b"1e999", b"9" * 20, b"9" * 5000, b"\xff" * 4, b"\0" * 4),
    *(b"null", b"true", b"[]", b"{}", b'""', b"0001-01-01T00:00:00+14:00", b"9999-12-31T23:59:59-12:00"),
)
_TOKEN = re.compile(rb'"[^"\n]{0,80}"|\w+|\W')


class Growth(NamedTuple):
    around: Sequence[bytes]  # the sample, cut at each place where a fragment is repeated
    fragments: Sequence[bytes]

    def to(self, size: int) -> bytes:
        copies = max(1, size // sum(map(len, self.fragments)))
        runs = [_repeated(fragment, copies) for fragment in self.fragments]
        return b"".join(part + run for part, run in zip(self.around, [*runs, b""], strict=True))


def _repeated(fragment: bytes, copies: int) -> bytes:
    if SERIAL not in fragment:
        return fragment * copies
    return b"".join(fragment.replace(SERIAL, b"%x" % number) for number in range(copies))


def growth(random: Random, samples: Sequence[bytes], known: Sequence[bytes]) -> Growth:
    """Two fragments find costs that multiply, such as rules and elements, or opening and closing brackets."""
    sample = random.choice(samples) if random.random() < 0.7 else mutated(random, samples, known)
    places = sorted(_place(random, sample) for _ in range(random.choice((1, 1, 2))))
    fragments = []
    for place in places:
        if random.random() < 0.4:  # what stands there already is likely to be valid there
            fragment = b"".join(_TOKEN.findall(sample[place : place + 200])[: random.choice((1, 2, 3, 5, 8, 20))])
        else:
            fragment = b"".join(_fragment(random, samples, known) for _ in range(random.choice((1, 1, 2, 3))))
        if random.random() < 0.15:
            at = _place(random, fragment)
            fragment = fragment[:at] + SERIAL + fragment[at:]
        fragments.append(fragment[:300] or b" ")
    around = [sample[start:end] for start, end in zip([0, *places], [*places, len(sample)], strict=True)]
    if random.random() < 0.2:
        around[-1] = b""  # a pattern that never finds its end backtracks most
    return Growth(around, fragments)


def mutated(random: Random, samples: Sequence[bytes], known: Sequence[bytes]) -> bytes:
    content = random.choice(samples)
    for _ in range(random.choice((1, 1, 2, 3, 5, 10))):
        start = _place(random, content)
        token = _TOKEN.match(content, start)
        end = token.end() if token else start
        match random.randrange(8):
            case 0 | 1:
                new, end = _fragment(random, samples, known), start
            case 2 | 3 | 4:
                new = _fragment(random, samples, known)
            case 5:
                new, end = b"", start + random.choice((1, 4, 30, 300, len(content)))
            case 6:
                new = content[start : start + random.choice((4, 30, 300))] * 2
            case _:  # in place, which keeps a binary file's offsets right
                start = random.randint(0, len(content))
                new = random.choice((random.randbytes(1), random.randbytes(2), b"\xff" * 4, b"\0"))
                end = start + len(new)
        content = content[:start] + new + content[end:]
    return content


def _fragment(random: Random, samples: Sequence[bytes], known: Sequence[bytes]) -> bytes:
    draw = random.random()
    if draw < 0.35:
        return random.choice(_ANYWHERE)
    if draw < 0.7 and known:
        return random.choice(known)
    sample = random.choice(samples)
    start = _place(random, sample)
    if draw < 0.8:
        return sample[sample.rfind(b"\n", 0, start) + 1 :].partition(b"\n")[0] + b"\n"
    return b"".join(_TOKEN.findall(sample[start : start + 100])[: random.randint(1, 6)])


def _place(random: Random, content: bytes) -> int:
    """Where a token starts, or either end."""
    at = random.randint(0, len(content))
    token = _TOKEN.match(content, at)
    return token.end() if token and at else at
