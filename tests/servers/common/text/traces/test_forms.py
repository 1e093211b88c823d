"""Forms that the corpus lacks, errors with no frames, and text that is no error."""

# ruff: noqa: E501 - a trace keeps its own lines

import pytest
from hypothesis import given
from hypothesis import strategies as st

from servers.common.text.schema import ParsedError
from servers.common.text.traces import parse_errors
from servers.common.text.traces.reader import MOST_CAUSES, MOST_FRAMES
from tests.servers.common.text.traces.damage import LOSSLESS
from tests.servers.common.text.traces.test_corpus import CLEAN

FORMS = {
    "colab": (
        """ValueError                                Traceback (most recent call last)
[<ipython-input-12-5632>](https://localhost:8080/#) in <cell line: 1>()
----> 1 fit(x)

4 frames
[/usr/lib/python3.10/dist-packages/grid/fit.py](https://localhost:8080/#) in check(x)
     40     if not x:
---> 41         raise ValueError("empty")

ValueError: empty""",
        [("ValueError: empty", "/usr/lib/python3.10/dist-packages/grid/fit.py", 41, "check")],
    ),
    "ipython without its header": (
        "/env/grid/fit.pyc in check(x)\n   40     if not x:\n-> 41         raise ValueError('empty')\n\nValueError: empty",
        [("ValueError: empty", "/env/grid/fit.pyc", 41, "check")],
    ),
    "python without its header": (
        '  File "/app/a.py", line 3, in f\n    g()\nsocket.timeout: timed out',
        [("socket.timeout: timed out", "/app/a.py", 3, "f")],
    ),
    "python cut short": (
        'Traceback (most recent call last):\n  File "/app/a.py", line 3, in f\n    g()\n\nPlease help\n\nRobin',
        [("", "/app/a.py", 3, "f")],
    ),
    "python with curly quotes and rendered Markdown": (
        "Traceback (most recent call last):\nFile \u201c/app/**init**.py\u201d, line 3, in **call**\nKeyError: 1",
        [("KeyError: 1", "/app/__init__.py", 3, "__call__")],
    ),
    "python after redaction": (
        "Traceback (most recent call last):\n  File \"/home/[user 1]/a.py\", line 3, in f\nKeyError: '[email 1]@b.example'",
        [("KeyError: '[email 1]@b.example'", "/home/[user 1]/a.py", 3, "f")],
    ),
    "django's debug page": (
        'Traceback:\n\nFile "/app/views.py" in index\n  34. return rows[0]\n\n'
        "Exception Type: IndexError at /orders/\nException Value: list index out of range",
        [("IndexError: list index out of range", "/app/views.py", 34, "index")],
    ),
    "faulthandler": (
        'Current thread 0x7f (most recent call first):\n  File "/app/a.py", line 3 in inner\n  File "/app/a.py", line 9 in outer',
        [("", "/app/a.py", 3, "inner")],
    ),
    "a log record that was cut short": (
        r'{"stack": "a.SomeException: \"x\"\n\tat a.B.c(B.java:1)\n\tat a.B',
        [('a.SomeException: "x"', "B.java", 1, "a.B.c")],
    ),
    "android": (
        """E/AndroidRuntime( 482): FATAL EXCEPTION: main
E/AndroidRuntime( 482): Process: com.example.radio, PID: 482
E/AndroidRuntime( 482): java.lang.RuntimeException: Unable to start activity
E/AndroidRuntime( 482): 	at android.app.ActivityThread.launch(ActivityThread.java:3449)
E/AndroidRuntime( 482): Caused by: kotlin.UninitializedPropertyAccessException: lateinit property list
E/AndroidRuntime( 482): 	at com.example.radio.Main$onCreate$1.invokeSuspend(Main.kt:20)""",
        [
            (
                "java.lang.RuntimeException: Unable to start activity",
                "ActivityThread.java",
                3449,
                "android.app.ActivityThread.launch",
            ),
            (
                "kotlin.UninitializedPropertyAccessException: lateinit property list",
                "Main.kt",
                20,
                "com.example.radio.Main$onCreate$1.invokeSuspend",
            ),
        ],
    ),
    "a suppressed exception's cause is not ours": (
        "a.OneException: x\n\tat a.B.c(B.java:1)\n\tSuppressed: a.TwoException: y\n\t\tat a.B.d(B.java:2)\n"
        "\tCaused by: a.ThreeException: z\n\t\tat a.B.e(B.java:3)\nCaused by: a.FourException\n\tat a.B.f(B.java:4)",
        [("a.OneException: x", "B.java", 1, "a.B.c"), ("a.FourException", "B.java", 4, "a.B.f")],
    ),
    "java in a table": (
        "|java.lang.AssertionError: no data|\n|at org.junit.Assert.fail(Assert.java:89)|",
        [("java.lang.AssertionError: no data", "Assert.java", 89, "org.junit.Assert.fail")],
    ),
    "java with a message of several lines": (
        "org.example.SqlException: bad query\nPosition: 14\n  near SELECT\n\tat app//org.example.Db.run(Db.java:7)",
        [("org.example.SqlException: bad query", "Db.java", 7, "org.example.Db.run")],
    ),
    "firefox": (
        "TypeError: rows is null\nrender/<@https://app.example/main.js:12:7\n@https://app.example/main.js:40:1",
        [("TypeError: rows is null", "https://app.example/main.js", 12, "render/<")],
    ),
    "chrome's console": (
        "main.js:12 Uncaught (in promise) TypeError: rows is null\n    at new Grid (webpack:///./src/grid.tsx?ab12:12:7)",
        [("TypeError: rows is null", "webpack:///./src/grid.tsx?ab12", 12, "new Grid")],
    ),
    "node's aggregate error": (
        "AggregateError [ECONNREFUSED]: \n    at connect (node:net:1117:18) {\n  code: 'ECONNREFUSED',\n  [errors]: [\n"
        "    Error: connect ECONNREFUSED ::1:5432\n        at open (file:///app/db.mjs:4:9) {\n",
        [
            ("AggregateError", "node:net", 1117, "connect"),
            ("Error: connect ECONNREFUSED ::1:5432", "file:///app/db.mjs", 4, "open"),
        ],
    ),
    "go's fatal error": (
        "fatal error: concurrent map writes\n\ngoroutine 9 [running]:\nruntime.throw({0x4a, 0x15})\n\t/go/src/runtime/panic.go:1047 +0x5d\n"
        "main.add(...)\n\tC:/work/my app/add.go:8\n\ngoroutine 1 [sleep]:\nmain.main()\n\t/app/main.go:3 +0x1\n",
        [("panic: concurrent map writes", "C:/work/my app/add.go", 8, "main.add")],
    ),
    "rails": (
        "NoMethodError (undefined method `name' for nil:NilClass):\n\napp/models/user.rb:12:in `label'\napp/a.rb:3:in `show'",
        [("NoMethodError: undefined method `name' for nil:NilClass", "app/models/user.rb", 12, "label")],
    ),
    "rake": (
        "rake aborted!\nActiveRecord::RecordNotFound: no such order\n/app/lib/close.rake:9:in `block in <main>'",
        [("ActiveRecord::RecordNotFound: no such order", "/app/lib/close.rake", 9, "block in <main>")],
    ),
    "unity": (
        "NullReferenceException: Object reference not set\nPlayer.Update () (at Assets/Player.cs:21)",
        [("NullReferenceException: Object reference not set", "Assets/Player.cs", 21, "Player.Update")],
    ),
    "dotnet with a code": (
        "Microsoft.Data.SqlClient.SqlException (0x80131904): Login failed.\n   at Shop.Db.Open[T](String name) in /src/Db.cs:line 9",
        [("Microsoft.Data.SqlClient.SqlException: Login failed.", "/src/Db.cs", 9, "Shop.Db.Open")],
    ),
    "laravel's log": (
        r"""[2026-03-04 06:10:02] production.ERROR: No rate {"userId":7,"exception":"[object] (App\\Errors\\NoRate(code: 0): No rate at /www/app/Rates.php:31)
[stacktrace]
#0 /www/app/Http/Pay.php(18): App\\Rates->find('XTS')
#1 {main}

[previous exception] [object] (PDOException(code: HY000): gone away at /www/app/Db.php:5)
[stacktrace]
#0 /www/app/Rates.php(29): App\\Db::query()
#1 {main}
"}""",
        [
            ("App\\Errors\\NoRate: No rate", "/www/app/Rates.php", 31, "App\\Rates->find"),
            ("PDOException: gone away", "/www/app/Db.php", 5, "App\\Db::query"),
        ],
    ),
    "laravel's console": (
        "   Illuminate\\Database\\QueryException \n\n  no such table: users\n\n  at vendor/Connection.php:760\n",
        [("Illuminate\\Database\\QueryException: no such table: users", "vendor/Connection.php", 760, None)],
    ),
    "php 5": (
        "Fatal error: Uncaught exception 'LogicException' with message 'no theme' in /www/a.php:3\nStack trace:\n#0 /www/b.php(9): load()",
        [("LogicException: no theme", "/www/a.php", 3, "load")],
    ),
    "rust's old panic of several lines": (
        "thread 'main' panicked at 'assertion failed: `(left == right)`\n  left: `1`,\n right: `2`', src/lib.rs:4:5",
        [("panic: assertion failed: `(left == right)` left: `1`, right: `2`", "src/lib.rs", 4, None)],
    ),
    "r's traceback()": (
        'Error in area(-1) : negative\n> traceback()\n3: stop("negative") at field.R#2\n2: area(-1) at main.R#7\n1: main()',
        [("Error: negative", "field.R", 2, "area")],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_form(form):
    text, expected = FORMS[form]
    [error] = parse_errors(text)
    assert [(link.headline, *link.frames[0].model_dump().values()) for link in error.chain()] == expected


@pytest.mark.parametrize(
    ("text", "headline"),
    [
        ("KeyError: 'JPY'", "KeyError: 'JPY'"),
        ("Since Monday I get KeyError: 'JPY' when I export.", "KeyError: 'JPY'"),
        ("It says \"TypeError: no 'toFixed' here\". We use 4.18.", "TypeError: no 'toFixed' here"),
        ("It fails (`ValueError: bad (very) date`) twice a day", "ValueError: bad (very) date"),
        ("We got OSError: disk full. Can you help?", "OSError: disk full"),
        ("**ValueError**: bad date", "ValueError: bad date"),
        ("the log has java.lang.NullPointerException", "java.lang.NullPointerException"),
        ("2026-03-04 06:10:02 ERROR TimeoutError: no answer", "TimeoutError: no answer"),
        ("Error: connect ECONNREFUSED", "Error: connect ECONNREFUSED"),
        ("panic: runtime error: slice bounds out of range", "panic: runtime error: slice bounds out of range"),
    ],
)
def test_an_error_with_no_frames(text, headline):
    assert [(error.headline, error.frames) for error in parse_errors(text)] == [(headline, [])]


def test_anyhow_causes():
    [error] = parse_errors(
        "Error: no config\n\nCaused by:\n    0: cannot read a.toml\n    1: No such file (os error 2)"
    )
    assert [link.message for link in error.chain()] == ["no config", "cannot read a.toml", "No such file (os error 2)"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I get an error: the page is blank. Is this an exception to the rule?",
        "Error in the March invoice: the total is too high.",
        "Don't panic: it is only the staging server.",
        "Could you raise a clearer ValueError here, or a NotFoundException?",
        "try:\n    load()\nexcept KeyError:\n    pass\nexcept ValueError: pass",
        "class RateError(Exception):\n    pass\nraise RateError('x')",
        "fetch(url, { onError: retry })",
        "Have a look at Billing.Export() and at main.py:12, at 10:30:15.",
        "Note: see app.js:12\nThanks: Robin",
    ],
)
def test_prose_and_code_are_no_errors(text):
    assert parse_errors(text) == []


def test_repeats_and_mentions_are_merged_into_the_trace():
    trace = CLEAN["python-chained"]
    text = f"Export fails with KeyError: 'A-7'\n\n{trace}\n{trace}\nAgain:\n{LOSSLESS['quoted'](trace)}"
    assert parse_errors(text) == parse_errors(trace)


def test_the_same_error_from_another_place_is_kept():
    trace = CLEAN["java-null"]
    assert len(parse_errors(trace + trace.replace(":10)", ":11)"))) == 2


def test_a_huge_trace_keeps_its_innermost_frames_and_its_original_cause():
    frames = "".join(f"\tat a.B.c(B.java:{line})\n" for line in range(1, 1000))
    causes = "".join(f"Caused by: a.SomeException: {number}\n\tat a.B.c(B.java:1)\n" for number in range(2000))
    [error] = parse_errors(f"a.SomeException: outer\n{frames}{causes}")
    assert [frame.line for frame in error.frames] == list(range(1, MOST_FRAMES + 1))
    assert len(error.chain()) == MOST_CAUSES + 1
    assert error.chain()[-1].message == "1999"


LINES = sorted({line for text in CLEAN.values() for line in text.splitlines()})
PIECES = st.sampled_from(LINES).flatmap(
    lambda line: st.slices(len(line)).map(lambda part: line[part.start : part.stop])
)
NAMES = st.from_regex(r"[a-z]{2,8}_[a-z]{2,8}", fullmatch=True)


@given(
    st.lists(st.one_of(st.sampled_from(LINES), PIECES, st.text(max_size=8)), max_size=40),
    st.sampled_from(["\n", " ", "\\n"]),
)
def test_any_jumble_of_traces_gives_errors_that_can_be_sent(pieces, separator):
    for error in parse_errors(separator.join(pieces)):
        assert ParsedError.model_validate_json(error.to_json()) == error
        assert error.type or error.message or error.frames


@given(
    st.lists(st.tuples(NAMES, st.integers(1, 99999)), min_size=1, max_size=8, unique=True),
    st.sampled_from(sorted(LOSSLESS)),
)
def test_frames_come_back_innermost_first_in_every_language(calls, damage):
    def each(form, order=calls):
        return "".join(form.format(name=name, line=line) + "\n" for name, line in order)

    for text in (
        "Traceback (most recent call last):\n"
        + each('  File "/a/b.py", line {line}, in {name}', calls[::-1])
        + "OSError: x\n",
        "a.SomeException: x\n" + each("\tat a.B.{name}(B.java:{line})"),
        "TypeError: x\n" + each("    at {name} (/a/b.js:{line}:3)"),
        "System.Exception: x\n" + each("   at A.B.{name}() in /a/B.cs:line {line}"),
        "panic: x\n\ngoroutine 1 [running]:\n" + each("main.{name}(0x0)\n\t/a/b.go:{line} +0x1"),
    ):
        [error] = parse_errors(LOSSLESS[damage](text))
        assert [(frame.function.rpartition(".")[2], frame.line) for frame in error.frames] == calls
