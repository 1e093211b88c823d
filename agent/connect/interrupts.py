"""Holds Ctrl-C back while a child process is being stopped.

At a second Ctrl-C asyncio cancels every task. That would end the SDK's shutdown halfway and leave the child running.
"""

import asyncio
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any


@dataclass
class _DeferringHandler:
    previous: Any
    users: int = 0  # several children may be stopping at once
    pressed: bool = False

    def __call__(self, *_: object) -> None:
        self.pressed = True


@contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """A Ctrl-C pressed during the block takes effect after it."""
    if threading.current_thread() is not threading.main_thread():  # signals reach only the main thread
        yield
        return
    current = signal.getsignal(signal.SIGINT)
    handler = current if isinstance(current, _DeferringHandler) else _DeferringHandler(current)
    handler.users += 1
    signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        handler.users -= 1
        if not handler.users:
            signal.signal(signal.SIGINT, handler.previous)
            if handler.pressed:
                asyncio.get_running_loop().call_soon(signal.raise_signal, signal.SIGINT)
