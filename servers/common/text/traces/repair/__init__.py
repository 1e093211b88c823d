"""Undoes what mail clients, loggers, terminals and editors do to a trace, whatever its language."""

from collections.abc import Callable

from servers.common.text.traces.lines import TraceLine
from servers.common.text.traces.repair.flattened import restore_breaks
from servers.common.text.traces.repair.markup import plain_lines
from servers.common.text.traces.repair.prefixes import by_source, without_prefixes
from servers.common.text.traces.repair.wrapped import rejoin


def repair(text: str, is_frame: Callable[[str], bool]) -> list[list[TraceLine]]:
    """The lines of each process that wrote into the text."""
    streams = by_source(without_prefixes(plain_lines(text)))
    return [restore_breaks(rejoin(lines, is_frame)) for lines in streams]
