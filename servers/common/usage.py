"""The argument parser of every command line. It imports nothing heavy, so that `--help` and mistakes are quick."""

import argparse
from typing import NoReturn

from servers.common.errors import ConfigError


class UsageParser(argparse.ArgumentParser):
    """Raises ConfigError for a usage error, where argparse would print the whole usage and exit."""

    def error(self, message: str) -> NoReturn:
        raise ConfigError(f"{message}. See '{self.prog} --help'.")


def positive(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
