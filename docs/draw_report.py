"""Redraws the README's picture from a real run: python docs/draw_report.py"""

import subprocess
import sys
from pathlib import Path

from rich.console import CONSOLE_SVG_FORMAT, Console
from rich.text import Text

from agent.report.schema import Report
from agent.report.text import Screen, as_text

COMMAND = ["-m", "agent", "triage", "1042", "--demo"]

output = subprocess.run([sys.executable, *COMMAND, "--format", "json"], capture_output=True, check=True).stdout
screen = Screen(colour=True)
console = Console(record=True, width=screen.width)
console.print(Text.from_ansi(as_text(Report.model_validate_json(output), screen)))

# The template's web font is left out, so that the picture loads nothing.
start, end = CONSOLE_SVG_FORMAT.index("@font-face"), CONSOLE_SVG_FORMAT.index(".{unique_id}-matrix")
template = CONSOLE_SVG_FORMAT[:start] + CONSOLE_SVG_FORMAT[end:]
picture = Path(__file__).with_name("report.svg")
console.save_svg(str(picture), title=f"python {' '.join(COMMAND)}", code_format=template, unique_id="r")
