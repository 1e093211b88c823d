import json

import pytest

from servers.common.text.traces import parse_errors

TEXT = """\
Incident Identifier: 6156848E-344E-4D9E-84E0-87AFD0D0AE7B
Process:             Shop [2712]

Exception Type:  EXC_BREAKPOINT (SIGTRAP)
Exception Codes: 0x0000000000000001, 0x0000000102afb3d0

Thread 0:
0   libsystem_kernel.dylib        \t0x00000001d2a4f1c8 mach_msg2_trap + 8

Thread 1 Crashed:
0   libswiftCore.dylib            \t0x000000018f1a63fc _assertionFailure(_:_:file:line:flags:) + 264
1   Shop                          \t0x0000000102afb3d0 CartModel.total() + 412 (CartModel.swift:88)
2   Shop                          \t0x0000000102afa000 0x102af0000 + 40960

Thread 2:
0   libsystem_pthread.dylib       \t0x00000001f3b0e9f0 start_wqthread + 0
"""
BODY = {
    "uptime": 1200,
    "exception": {"type": "EXC_BREAKPOINT", "signal": "SIGTRAP"},
    "faultingThread": 1,
    "usedImages": [{"name": "libswiftCore.dylib"}, {"name": "Shop"}],
    "threads": [
        {"frames": [{"imageIndex": 0, "symbol": "mach_msg2_trap"}]},
        {
            "triggered": True,
            "frames": [
                {"imageIndex": 0, "symbol": "_assertionFailure(_:_:file:line:flags:)"},
                {"imageIndex": 1, "symbol": "CartModel.total()", "sourceFile": "CartModel.swift", "sourceLine": 88},
                {"imageIndex": 1, "imageOffset": 40960},
            ],
        },
    ],
}
IPS = '{"app_name":"Shop","bug_type":"309"}\n' + json.dumps(BODY, indent=2, separators=(",", " : "))
REPORTS = {
    "text": TEXT,
    "quoted": "".join(f"> {line}\r\n" for line in TEXT.splitlines()),
    "ips": IPS,
    "ips cut short": IPS[:-12],
    "translated": f"{TEXT}\n-----------\nFull Report\n-----------\n\n{IPS}",
}


@pytest.mark.parametrize("name", REPORTS)
def test_a_crash_report_gives_the_exception_and_the_crashed_threads_own_frames(name):
    [error] = parse_errors(f"The app closes at checkout.\n\n{REPORTS[name]}")
    assert error.headline == "EXC_BREAKPOINT: SIGTRAP"
    assert [(frame.file, frame.line, frame.function) for frame in error.frames] == [
        ("CartModel.swift", 88, "CartModel.total()"),
        ("", None, "Shop + 40960"),
    ]


def test_an_uncaught_exception_is_placed_where_it_was_thrown():
    [error] = parse_errors("""\
Exception Type:  EXC_CRASH (SIGABRT)
*** Terminating app due to uncaught exception 'NSRangeException', reason: 'index 3 beyond bounds'

Last Exception Backtrace:
0   CoreFoundation   0x1a3f0c870 __exceptionPreprocess + 164
1   Shop             0x102afb3d0 -[CartView reload] + 52 (CartView.m:41)

Thread 0 Crashed:
0   libsystem_kernel.dylib   0x1d2a4f1c8 __pthread_kill + 8
""")
    assert error.headline == "EXC_CRASH: NSRangeException: index 3 beyond bounds"
    assert [(frame.file, frame.line) for frame in error.frames] == [("CartView.m", 41)]
