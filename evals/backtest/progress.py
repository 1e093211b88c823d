"""Progress on standard error: one line that is redrawn on a terminal, and a line for each tenth elsewhere."""

from typing import TextIO


class ProgressLines:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._shown: tuple[str, int] | None = None

    def count(self, step: str, done: int, total: int, *, is_exact: bool = True) -> None:
        tenth = (step, 10 * done // total)
        if self._stream.isatty() or tenth != self._shown:
            self._shown = tenth
            self.say(f"{step}: {done:,} of {'' if is_exact else 'at most '}{total:,}")

    def say(self, line: str) -> None:
        print(f"\r\x1b[K{line}" if self._stream.isatty() else f"{line}\n", end="", file=self._stream, flush=True)

    def clear(self) -> None:
        if self._stream.isatty():
            self.say("")
