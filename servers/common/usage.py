"""What the three command lines share. It imports nothing heavy, so that `--help` and mistakes are quick."""

import argparse
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from servers.common.errors import ConfigError

CLOSED_PIPE = 141  # as a shell reports SIGPIPE


class UsageParser(argparse.ArgumentParser):
    """Raises ConfigError for a usage error, where argparse would print the whole usage and exit."""

    def error(self, message: str) -> NoReturn:
        raise ConfigError(f"{message}. See '{self.prog} --help'.")


def run_and_exit(command: Callable[[], int]) -> NoReturn:
    """Exit with the command's status. Ctrl-C, a closed pipe and a full disk end it without a traceback."""
    try:
        try:
            status = command()
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        status = CLOSED_PIPE
    except OSError as error:
        status = 1
        failed = f"Cannot use {error.filename}" if error.filename else "Cannot write the output"
        with suppress(OSError):
            print(f"error: {failed}: {error.strerror or error}.", file=sys.stderr)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # the interpreter would flush it again, and fail with a traceback
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    if status in (128 + signal.SIGINT, CLOSED_PIPE):
        os._exit(status)  # a thread that is still parsing could crash the interpreter's shutdown
    sys.exit(status)


def positive(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
