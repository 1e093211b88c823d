"""The program that pdf.py runs: a PDF on standard input, and a JSON line for each page on standard output.

Its arguments are the PDF's size, and the seconds of CPU time and bytes of memory that it may use.
"""

import io
import json
import os
import sys
import threading
import time

import pypdf

WATCH_SECONDS = 0.1


def main() -> None:
    size, seconds, memory = int(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3])
    content = sys.stdin.buffer.read(size)
    threading.Thread(target=_exit_when_orphaned_or_late, args=(os.getppid(), seconds), daemon=True).start()
    _set_limits(seconds, memory)
    try:
        pages = pypdf.PdfReader(io.BytesIO(content)).pages
        _send("count", str(len(pages)))
    except pypdf.errors.FileNotDecryptedError:
        _send("encrypted")
    except Exception:  # pypdf raises whatever a malformed file leads it to
        _send("damaged")
    else:
        for page in pages:
            _send("page", _text_of(page))
        _send("end")


def _text_of(page: pypdf.PageObject) -> str:
    try:
        return page.extract_text()
    except (MemoryError, pypdf.errors.LimitReachedError):
        raise
    except Exception:
        return ""


def _send(kind: str, value: str = "") -> None:
    print(json.dumps([time.process_time(), kind, value]), flush=True)


def _exit_when_orphaned_or_late(parent: int, seconds: float) -> None:
    while os.getppid() == parent and time.process_time() < seconds:
        time.sleep(WATCH_SECONDS)
    os._exit(1)


def _set_limits(seconds: float, memory: int) -> None:
    """The limit on CPU time is for a loop in C, during which the watching thread cannot run."""
    if sys.platform == "linux":
        import resource

        for limit, most in ((resource.RLIMIT_CPU, int(seconds) + 2), (resource.RLIMIT_AS, memory)):
            hard = resource.getrlimit(limit)[1]
            resource.setrlimit(limit, (most if hard == resource.RLIM_INFINITY else min(most, hard),) * 2)


if __name__ == "__main__":
    main()
