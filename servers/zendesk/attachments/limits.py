"""How much of an attachment is read. Each limit is well above a real diagnostic bundle."""

from dataclasses import dataclass

from servers.common.deadline import stop_if_ended

MB = 1 << 20
MAX_DOWNLOAD_BYTES = 2048 * MB
MOST_UNPACKED = 2048 * MB
MOST_EXPANSION = 10_000  # xz shrinks a log of one repeated line about 7,000 times
MOST_DEFLATE_EXPANSION = 900  # Deflate passes this only on a few bytes repeated without end
ANY_EXPANSION = 64 * MB  # up to here the ratio does not matter
MOST_MEMBERS = 20_000
MOST_LAYERS = 8  # a .tar.gz is two
LARGEST_INDEX = 8 * MB  # an archive's own list of members, which the standard library holds in memory
LONGEST_LINE = 256 * MB
LARGEST_RECORD = 32 * MB  # one entry of a HAR file or a JSON array, which is parsed whole
MOST_CONTAINERS = 2_000_000  # in that entry: each takes thirty times the memory of its text
LARGEST_PDF = 100 * MB
MOST_PAGES = 2_000
PDF_LEAST_SECONDS, PDF_MOST_SECONDS = 5, 120  # of CPU time, for all the PDFs of one attachment
PDF_BYTES_A_SECOND = 50_000  # each so much of the attachment adds a second
PDF_MEMORY = 768 * MB
LARGEST_MAIL = 100 * MB
MOST_PIXELS = 8_000  # on a side: Anthropic refuses a whole request that holds a larger image
LARGEST_IMAGE = 3_750_000  # 5 MB as base64, the most that model providers take


class FileSkipped(Exception):
    """The rest of one file is not read. The message is the reason."""


class AttachmentTooLarge(Exception):
    """The rest of the whole attachment is not read. The message is the reason."""


def check_expansion(unpacked: int, packed: int, *, deflate: bool) -> None:
    """For one file, as it is read, so that a bomb is refused long before it reaches the limit on size."""
    most = MOST_DEFLATE_EXPANSION if deflate else MOST_EXPANSION
    if unpacked > max(ANY_EXPANSION, packed * most):
        raise FileSkipped(f"unpacks to more than the limit of {most:,} times its size")


@dataclass
class UnpackBudget:
    """Counts the bytes and files unpacked from one attachment, and raises when a limit is passed."""

    size: int  # of the attachment as it was sent
    unpacked: int = 0
    members: int = 0
    pdf_seconds: float = 0

    def expect(self, *, unpacked: int = 0, members: int = 0) -> None:
        """Checks the sizes that an archive declares, before anything is unpacked."""
        total = self.unpacked + unpacked
        if total > MOST_UNPACKED:
            raise AttachmentTooLarge(f"unpacks to more than the limit of {MOST_UNPACKED // MB:,} MB")
        if total > max(ANY_EXPANSION, self.size * MOST_EXPANSION):
            raise AttachmentTooLarge(f"unpacks to more than the limit of {MOST_EXPANSION:,} times its size")
        if self.members + members > MOST_MEMBERS:
            raise AttachmentTooLarge(f"holds more than the limit of {MOST_MEMBERS:,} files")

    def count(self, *, unpacked: int = 0, members: int = 0) -> None:
        self.expect(unpacked=unpacked, members=members)
        self.unpacked += unpacked
        self.members += members
        stop_if_ended("Reading the attachment took too long. Name one member, to read less.")
