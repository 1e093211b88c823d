"""Ranks files and functions against a report, with no model. Importing this loads numpy."""

from servers.git.locate.locator import Locator

__all__ = ["Locator"]
