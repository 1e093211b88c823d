"""Speed, memory and counts of the log digest, beside Drain3 if it is installed."""

import argparse
import gzip
import io
import resource
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import BinaryIO

from evals.bench._logs import JAVA_TRACE, PYTHON_TRACE, LogStyle, entries, log, megabytes_a_second
from servers.common.text.redact import Redactor
from servers.zendesk import attachments
from servers.zendesk.schema import AttachmentDigest, ReadAttachment

USUAL = LogStyle(errors=0.02, personal=0.05, trace=PYTHON_TRACE)
STYLES = {
    "2% errors, Python traces": USUAL,
    "10% errors, Java traces": LogStyle(errors=0.1, personal=0.05, trace=JAVA_TRACE),
    "5% errors, JSON lines": LogStyle(errors=0.05, personal=0.05, trace=PYTHON_TRACE, as_json=True),
    "nothing but errors": LogStyle(errors=1),
}
PEER_BYTES = 2_000_000  # Drain3 is timed on the start of each log
_PART_BYTES = 20_000_000


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals bench digest", description=__doc__)
    add = parser.add_argument
    add("logs", type=Path, nargs="*", metavar="FILE", help="your own logs, beside the made-up ones")
    add("--megabytes", type=float, default=40, help="the size of each made-up log (default 40)")
    add("--bundle-megabytes", type=float, default=1000, help="the unpacked size of the .tar.gz (default 1000)")
    options = parser.parse_args(argv)
    if not find_spec("drain3"):
        print("No baseline: install drain3 to have one.")

    print(f"{'Log':<32}{'MB':>8}{'MB/s':>8}{'Drain3':>8}{'Characters':>12}  Errors counted")
    logs = [(label, style, int(options.megabytes * 1e6)) for label, style in STYLES.items()]
    for label, style, size in [*logs, ("a small log", USUAL, 50_000)]:
        made = list(entries(style, size))
        _measure(label, "".join(entry for entry, _ in made).encode(), sum(is_error for _, is_error in made))
    for path in options.logs:
        _measure(path.name, path.read_bytes(), None)
    _bundle(int(options.bundle_megabytes * 1e6))
    return 0


def _digest(file: BinaryIO) -> AttachmentDigest:
    return attachments.read(file, "log", ReadAttachment(ticket_id=1, attachment_id=1), Redactor(), screenshots=False)


def _counted(digest: AttachmentDigest) -> int:
    """A trace's last line is a group of its own, and no entry of the log."""
    names = tuple(error.type for error in digest.errors if error.type)
    return sum(group.count for group in digest.groups if not group.message.startswith(names))


def _measure(label: str, content: bytes, errors: int | None) -> None:
    digest = _digest(io.BytesIO(content))
    ours = megabytes_a_second(lambda: _digest(io.BytesIO(content)), len(content))
    start = content[:PEER_BYTES]
    peer = f"{megabytes_a_second(partial(_drain, start), len(start), 1):.1f}" if find_spec("drain3") else "-"
    counted = "" if errors is None else f"{_counted(digest):,} of {errors:,}"
    print(
        f"{label:<32}{len(content) / 1e6:>8.2f}{ours:>8.0f}{peer:>8}{len(digest.to_json()):>12,}  {counted}", flush=True
    )


def _drain(content: bytes) -> None:
    """Drain3's grouping alone, with no masking, times, traces or redaction."""
    from drain3.drain import Drain

    drain = Drain()
    for line in content.decode(errors="replace").splitlines():
        drain.add_log_message(line)


def _bundle(size: int) -> None:
    part = log(USUAL, min(size, _PART_BYTES)).encode()
    parts = -(-size // len(part))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bundle.tar.gz")
        header = tarfile.TarInfo("logs/app.log")
        header.size = parts * len(part)
        # Gzip members can be joined, so one part is compressed once and written many times.
        compressed = gzip.compress(part, 6)
        with path.open("wb") as file:
            file.write(gzip.compress(header.tobuf()))
            file.writelines([compressed] * parts)
            file.write(gzip.compress(bytes(-header.size % 512 + 1024)))
        with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
            seconds, peak, counted = fresh.submit(_digest_alone, path).result()
    errors = parts * sum(is_error for _, is_error in entries(USUAL, min(size, _PART_BYTES)))
    print(
        f"One log of {header.size / 1e6:,.0f} MB in a .tar.gz: {header.size / 1e6 / seconds:.0f} MB/s, "
        f"{peak / 1e6:.0f} MB of memory at most, {counted:,} of {errors:,} errors counted"
    )


def _digest_alone(path: Path) -> tuple[float, int, int]:
    """In a process of its own, so that the peak memory is the digest's."""
    began = time.process_time()
    with path.open("rb") as file:
        digest = _digest(file)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.process_time() - began, peak, _counted(digest)
