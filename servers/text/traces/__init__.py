"""Reads errors and stack traces out of free text."""

import re

from servers.text.schema import Frame, ParsedError

_PYTHON = re.compile(r'File "([^"\n]+)", line (\d+)(?:, in (\S+))?')
_JVM = re.compile(r"\bat ([\w.$/<>]+)\(([\w$]+\.\w+):(\d+)\)")
_NODE = re.compile(r"\bat (?:(\S+) \()?([^\s()]+):(\d+):\d+")
_HEADLINE = re.compile(r"(?<![\w.])((?:\w+\.)*[A-Z]\w*(?:Error|Exception)): ?(.*)")


def parse_errors(text: str) -> list[ParsedError]:
    """Each distinct error in the text, with its frames innermost first."""
    errors: list[ParsedError] = []
    pending: list[Frame] = []
    for line in text.splitlines():
        if found := _PYTHON.search(line):
            pending.insert(0, Frame(file=found[1], line=int(found[2]), function=found[3]))
        elif errors and (found := _JVM.search(line) or _NODE.search(line)):
            errors[-1].frames.append(Frame(file=found[2], line=int(found[3]), function=found[1]))
        elif found := _HEADLINE.search(line):
            errors.append(ParsedError(type=found[1], message=found[2].strip(), frames=pending))
            pending = []
    return list({error.to_json(): error for error in errors}.values())
