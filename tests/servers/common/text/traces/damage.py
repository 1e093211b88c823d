"""What happens to a trace on its way into a ticket."""

import html
import json
import re
import textwrap


def each_line(change):
    return lambda text: "".join(f"{change(number, line)}\n" for number, line in enumerate(text.splitlines()))


def prefixed(prefix):
    return each_line(lambda number, line: prefix.format(n=number % 60) + line)


def interleaved(prefix, other):
    return each_line(lambda number, line: prefix + line + (f"\n{other}" if number % 2 else ""))


def word_wrapped(width, **how):
    return each_line(lambda _, line: "\n".join(textwrap.wrap(line, width, **how)))


def column_wrapped(width):
    return each_line(lambda _, line: "\n".join(re.findall(f".{{1,{width}}}", line)))


def coloured(escape):
    return each_line(lambda _, line: re.sub(r"(\w+\.\w+)", lambda m: f"{escape}[1;31m{m[0]}{escape}[0m", line))


def both(first, second):
    return lambda text: second(first(text))


by_mail = word_wrapped(76, break_long_words=False, break_on_hyphens=False)

LOSSLESS = {
    "among prose": lambda text: f"Hello,\n\nSince Monday we see this:\n\n{text}\nAny idea?\n\nThanks,\nRobin\n",
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "quoted": prefixed("> "),
    "quoted three times": prefixed(">>> "),
    "indented": prefixed("    "),
    "indentation lost": each_line(lambda _, line: line.lstrip()),
    "no-break spaces": lambda text: text.replace("  ", "\xa0 "),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "compose": prefixed("worker-1  | "),
    "compose with times": prefixed("web_1 | 2026-03-04T06:10:{n:02d}.123456789Z "),
    "journald": prefixed("Mar 04 06:10:{n:02d} gate01 stockd[812]: "),
    "kubernetes": prefixed("2026-03-04T06:10:{n:02d}.669794202Z stderr F "),
    "kubectl": prefixed("[pod/stock-7d9f8b6c5-x2k4q/app] "),
    "heroku": prefixed("2026-03-04T06:10:{n:02d}.120391+00:00 app[web.1]: "),
    "logcat": prefixed("03-04 06:10:{n:02d}.120  4821  4821 E AndroidRuntime: "),
    "logcat brief": prefixed("E/AndroidRuntime( 4821): "),
    "maven": prefixed("[ERROR] "),
    "airflow": prefixed("[2026-03-04, 06:10:{n:02d} UTC] {{subprocess.py:93}} INFO - "),
    "apache": prefixed("[Wed Mar 04 06:10:{n:02d}.123456 2026] [wsgi:error] [pid 812] [client 10.0.0.7:5120] "),
    "logger name": prefixed("2026-03-04 06:10:{n:02d},120 ERROR stock.worker: "),
    "docker build": prefixed("#12 3.{n:03d} "),
    "unknown prefix": prefixed("stock@node7 <{n}> ~ "),
    "interleaved containers": interleaved("web_1 | ", "db_1  | ERROR:  relation does not exist"),
    "interleaved log": interleaved("", "2026-03-04 06:10:02,120 INFO GET /health 200"),
    "colours": coloured("\x1b"),
    "colours as arrows": coloured("\u2190"),
    "colours spelt out": coloured("\\u001b"),
    "colours without escape": coloured(""),
    "json": lambda text: json.dumps({"level": "error", "stack": text, "host": "web-1"}),
    "json twice": lambda text: json.dumps({"log": json.dumps({"exc_info": text}) + "\n"}),
    "json indented": lambda text: json.dumps({"rc": 1, "stderr": text}, indent=2),
    "json after a prefix": lambda text: f"2026-03-04 06:10:02 ERROR job failed {json.dumps({'error': text})}",
    "json for each line": each_line(lambda _, line: json.dumps({"log": f"{line}\n", "stream": "stderr"})),
    "json list": lambda text: json.dumps({"trace": text.splitlines()}, indent=2),
    "logfmt": lambda text: f"level=error msg=failed err={json.dumps(text)} job=7",
    "repr": lambda text: f"stderr={text!r}",
    "written breaks": lambda text: text.replace("\n", "\\n").replace("\t", "\\t"),
    "rsyslog": lambda text: text.replace("\n", "#012").replace("\t", "#011"),
    "fenced": lambda text: f"It says ```{text.strip()}``` every time.",
    "jira": lambda text: f"{{code:java}}\n{text}{{code}}\n",
    "inline code": each_line(lambda _, line: line and f"`{line}`"),
    "markdown escapes": lambda text: re.sub(r"[_*<>\[\]]", r"\\\g<0>", text),
    "html": lambda text: f"<pre>{html.escape(text)}</pre>".replace("\n", "<br>"),
    "quoted compose": both(prefixed("web_1 | "), prefixed("> > ")),
    "coloured json": both(coloured("\x1b"), lambda text: json.dumps({"message": text})),
}

# These lose something, such as whether a line ended at a space or at its own end.
LOSSY = {
    "mail wrap": by_mail,
    "mail wrap, quoted": both(by_mail, prefixed("> ")),
    "compose, mail wrap": both(prefixed("web_1 | "), by_mail),
    "editor wrap": word_wrapped(72),
    "narrow wrap": word_wrapped(60),
    "terminal wrap": column_wrapped(80),
    "narrow terminal": column_wrapped(64),
    "breaks lost": lambda text: " ".join(text.split()),
}
