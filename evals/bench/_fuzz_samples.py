"""Model-written inputs for the fuzzer to start from, and fragments of each syntax for it to insert."""

# ruff: noqa: E501

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from base64 import b64encode

from evals.bench._logs import JAVA_TRACE, PYTHON_TRACE


def _fragments(text: str) -> list[bytes]:
    """Separated by ¦. A ¤ becomes the number of each copy."""
    return [each.encode().replace("¤".encode(), b"\xf5") for each in text.split("¦")]


HTML = [
    b"""<!DOCTYPE html><html><head><style media="screen">p.MsoNormal, li > a[href^="http"] {margin:0;font:11pt/1.2 Calibri}
#main td:not(.a, .b):nth-child(2n) + td ~ td span {color:rgb(1 2 3 / 50%) !important}
@media only screen and (min-width:600px), print { .small {display:none} }
@supports (display:grid) { div div { opacity:.5; & b { font-size:calc(1em + 2px) } } }</style></head>
<body bgcolor="#fff"><!--[if mso]><table><![endif]--><div id="main"><p class="MsoNormal">Export <b>fails</b><o:p></o:p></p>
<table><tr><td>Version:</td><td class="small"><font color="red" size=2>4.2</font></td><td><span>x</span></td></tr></table></div></body></html>""",
    b"""<div style="color:#fff;background:linear-gradient(#123,hsl(10 20% 30%)),url('a.png');transform:scale(1)">It fails&nbsp;&#39;<br>
<ul><li><a href="https://shop.example/a">here</a></li></ul><pre>KeyError: 'JPY'</pre><blockquote>On Monday<br>hi</blockquote>
<select><option selected>a</option></select><svg><text>b</text></svg><span hidden>c</span><textarea>d</textarea></div>""",
]
HTML_FRAGMENTS = _fragments(
    "<div>¦</div>¦<p>¦</p>¦<p><b class=c¤>x</p>¦<b>¦</b>¦<i id=¤>¦<a href=https://a.example>¦</a>¦<table>¦<tr>¦<td>¦</x>¦<li>¦<br>¦<svg>¦<math>"
    "¦<template>¦<select>¦<option>¦<form>¦<nobr>¦<button>¦<object>¦<body a¤>¦<blockquote>¦<t¤>¦ a¤=b¦<!--¦-->¦<![CDATA[¦<style>¦</style>¦<script>¦&amp;¦&#"
    "¦div ¦* ¦div ~ ¦:not(¦:has(¦:is(¦:nth-child(¦.c¤{color:red}¦*{color:red}¦[a¤]{top:0}¦p:nth-last-of-type(¤){top:0}¦@media ¦@media all{¦a:b{¦calc(¦color:red;¦/*¦url("
)

TRACES = [
    text.encode()
    for text in (
        PYTHON_TRACE,
        JAVA_TRACE,
        "> web_1 | TypeError: rows is null\n> web_1 |     at render (/app/grid.js:12:7)\n> web_1 |     at async /app/main.js:3:1 {\n  [cause]: Error: gone\n",
        "panic: runtime error: index out of range [3]\n\ngoroutine 1 [running]:\nmain.total(0x0)\n\t/app/cart.go:41 +0x1d\nexit status 2\n",
        "PHP Fatal error:  Uncaught TypeError: bad in /srv/Cart.php:41\nStack trace:\n#0 /srv/index.php(7): Cart->total()\n#1 {main}\n  thrown in /srv/Cart.php on line 41\n",
        "app/cart.rb:41:in `total': undefined method `*' for nil (NoMethodError)\n\tfrom app/main.rb:7:in `<main>'\n",
        "thread 'main' panicked at src/cart.rs:41:5:\nno price\nstack backtrace:\n   0: shop::total\n             at ./src/cart.rs:41:5\n",
        "System.Exception: outer ---> System.IO.IOException: gone\n   at Shop.Cart.Total(Int32 id) in C:\\shop\\Cart.cs:line 41\n   --- End of inner exception stack trace ---\n",
        "Error in total(cart) : no price\nCalls: main -> total\nExecution halted\n",
        "    def test_total():\n>       total()\nE       KeyError: 'JPY'\n\ntests/test_cart.py:7: KeyError\n",
        json.dumps({"time": "2026-03-01T09:00:00Z", "level": "error", "stack": PYTHON_TRACE}),
        "I get `KeyError: 'JPY'` and <class 'AttributeError'>\n\nno attribute 'name'\nWarning: Undefined index in /srv/Cart.php on line 202",
        "Exception Type:  EXC_BREAKPOINT (SIGTRAP)\nTriggered by Thread:  0\n\nThread 0 Crashed:\n0   Shop   \t0x0000000102a4c1f0 CartModel.total() + 120 (CartModel.swift:41)\n",
        '{"app_name":"Shop","bug_type":"309"}\n{\n"exception" : {"type":"EXC_CRASH","signal":"SIGABRT"},\n"faultingThread" : 0,\n"threads" : [{"triggered":true,"frames":[{"symbol":"total()","sourceFile":"Cart.swift","sourceLine":41,"imageIndex":0}]}],\n"usedImages" : [{"name":"Shop"}]\n}',
    )
]
TRACE_FRAGMENTS = _fragments(
    'Error: ¦a.¦ at ¦File "¦ in ¦Caused by: ¦\\n¦> ¦**¦{{¦:1¦A¤Error: x\n¦ ---> ¦#1 ¦from ¦E ¦[INFO] ¦09:00:00 '
)

LOGS = [
    text.encode()
    for text in (
        f"2026-03-01 09:00:00,123 INFO Starting shop version 4.2.1\n2026-03-01 09:00:01 ERROR [main] failed for dana@customer.example\n{PYTHON_TRACE}\nSentry event id: {'9f' * 16}\n",
        f'Mar  1 09:00:00 web shop[7]: level=warn msg="slow"\nE0301 09:00:01.5 7 a.go:1] lost\n10.0.0.1 - - "GET / HTTP/1.1" 502 0\n{JAVA_TRACE}',
        '{"level":50,"time":1772355600000,"msg":"failed","err":{"type":"Error","message":"gone"}}\n{"t":{"$date":"2026-03-01T09:00:00Z"},"s":"F","msg":"stop","attr":{"error":"full"}}\n{"PRIORITY":"2","MESSAGE":"full"}\n',
        '[{"level": 500, "level_name": "CRITICAL", "message": "full"}, {"log": {"level": "error"}, "message": "x"}]',
        "__CURSOR=s=1\nPRIORITY=2\nMESSAGE=full\n\n",
        '{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"severityNumber":21,"body":{"stringValue":"full"}}]}]}]}',
        'Level,Date and Time,Source,Event ID,Task Category\r\nCritical,3/1/2026 9:00:00 AM,Disk,7,None,"The disk\r\nis full"\r\n',
        '{"log":{"version":"1.2","entries":[{"time":12.5,"request":{"method":"GET","url":"https://shop.example/?token=a"},"response":{"status":500,"headers":[{"name":"x-request-id","value":"7"}],"content":{"encoding":"base64","text":"RXJyb3I6IHg="}}}]}}',
    )
]
LOG_FRAGMENTS = [
    *TRACE_FRAGMENTS,
    *_fragments('ERROR x¤\n¦error ¦version 1.¤ ¦sentry ¦{"log":¦{"a":1},¦Traceback (most recent call last):\n¦WARN '),
]

MAIL = [
    b'From: =?utf-8?q?Dana_R=C3=BC?= <dana@customer.example>\nTo: a@vendor.example, "B, c" <b@vendor.example> (desk)\nDate: Sun, 01 Mar 2026 09:00:00 +0100\nSubject: =?iso-8859-1?b?RXhwb3J0?= fails\n'
    b"Content-Type: text/plain; charset=windows-1252; format=flowed\nContent-Transfer-Encoding: quoted-printable\n\nIt doesn=92t work=\n since 4.2.1 \n\nRegards,\nDana\n+1 415 555 0100\n\nOn Monday, Sam wrote:\n> Which version?\n\nFrom: a\nSent: b\nTo: c\n",
    b'Subject: Export\nContent-Type: multipart/mixed; boundary="B"\n\n--B\nContent-Type: multipart/alternative; boundary=C\n\n--C\n\nplain\n--C\nContent-Type: text/html; charset=utf-8\n\n<p>It <b>fails</b></p>\n--C--\n'
    b"--B\nContent-Type: message/rfc822\n\nFrom: sam@customer.example\nSubject: inner\n\nKeyError: 'JPY'\n--B\nContent-Disposition: attachment; filename*0*=utf-8''a%20; filename*1=b.log\nContent-Transfer-Encoding: base64\n\nRVJST1IgeAo=\n--B--\n",
]
MAIL_FRAGMENTS = _fragments(
    "--B\n¦--B\n\nx\n¦Content-Type: message/rfc822\n\n¦Content-Type: multipart/mixed; boundary=¤\n\n--¤\n¦=?utf-8?q?a?= ¦=?¦; a¤=b¦; filename*¤=a¦a¤@b.example, ¦N¤ M <a¤@b.example>, ¦Cc: a@b.example\n¦\n ¦> ¦utf-16¦idna¦x-uuencode¦From: a\n¦a \n"
)

QUERIES = [
    b'export "large invoices" curren* -login subject:crash status<solved priority>=high',
    b'tags:"vip billing" -tags:spam created>2026-03-01 updated>4hours assignee:none order_by:created sort:asc',
    b"NOT status: open OR is:open has_attachment:yes organization:7001 via:mail created<2026-03-01T09:00:00+01:00",
]
QUERY_FRAGMENTS = _fragments('NOT ¦OR ¦AND ¦status:¦created>¦tags:a¤ ¦w¤ ¦"a b" ¦requester:¦years¦custom_field_1:')

PERSONAL = [
    b"login: dana / Tr0ub4dor&3\nAuthorization: Bearer abcdef0123456789abcdef\npassword = 'hunter2hunter2'\npostgres://shop:s3cretpass@db.example/shop?api_key=0a1b2c3d4e5f",
    b"Dana Reyes, dana@customer.example, call +1 (415) 555-0100, card 4111 1111 1111 1111 cvv 123, DE89 3704 0044 0532 0130 00, 12 Main Street, 203.0.113.7, 2001:db8::1, /home/dana/x",
    b'-----BEGIN PRIVATE KEY-----\nTUFERVVQTUFERVVQTUFERVVQ\n-----END PRIVATE KEY-----\n{"token": "a1B2c3D4e5F6"}\n<secret>a1B2c3D4</secret>\nuser | password\ndana | a1B2c3D4\ncurl -u a:b',
]
PERSONAL_FRAGMENTS = _fragments(
    "password¦password: ¦token=a¤B2c3D4e5 ¦a¤@b.example ¦1 ¦1.¦a:¦Dana ¦://¦eyJ¦[secret]¦key "
)

_COMMENT = {"id": 1, "author_id": 5, "public": True, "created_at": "2026-03-01T09:00:00Z"}
_FILE = {"id": 1, "file_name": "a.log", "size": 8, "content_base64": b64encode(b"ERROR x\n").decode()}
_TICKET = {
    "id": 7,
    "url": "https://shop.example/api/v2/tickets/7.json",
    "subject": "Export fails since 4.2.1",
    "tags": ["vip"],
    "requester_id": 5,
    "custom_fields": [{"id": 3, "value": "4.2"}],
    "via": {"channel": "email", "source": {"from": {"name": "Dana Reyes", "address": "dana@customer.example"}}},
    "comments": [
        _COMMENT | {"body": f"Upgraded from 4.1 to v4.2.1, see SHOP-1A.\n{PYTHON_TRACE}", "attachments": [_FILE]},
        _COMMENT | {"id": 2, "html_body": "<p>Still down.</p><blockquote>Upgraded from 4.1</blockquote>"},
    ],
}
TICKETS = [
    json.dumps(_TICKET).encode(),
    json.dumps({"ticket": _TICKET, "users": [{"id": 5, "name": "Dana Reyes", "role": "end-user"}]}).encode(),
    json.dumps({"ticket": {"subject": "Export", "comment": {"body": "How do I export?\n\nThanks,\nDana"}}}).encode(),
]
TICKET_FRAGMENTS = _fragments(
    '{"body":"a¤"},¦{"id":1,"name":"N¤ M¤"},¦"a",¦{"a":¦\\n¦\\n> ¦\\nFrom: a¦```¦<!--¦1.¦version ¦https://'
)


def _zipped(files: dict[str, bytes], method: int) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def _tarred(files: dict[str, bytes], layout: int) -> bytes:
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w", format=layout) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue().rstrip(b"\0") + bytes(1536)


_LOG = b"INFO ready\nERROR disk full\n"
_FILES = {"logs/a.log": _LOG, f"{'é' * 60}/b.log.gz": gzip.compress(_LOG, mtime=0), "c.eml": MAIL[1]}
ARCHIVES = [
    *MAIL,
    _zipped(_FILES, zipfile.ZIP_DEFLATED),
    _zipped({"in.zip": _zipped({"a.log": _LOG}, zipfile.ZIP_STORED)}, zipfile.ZIP_STORED),
    _tarred(_FILES, tarfile.PAX_FORMAT),
    _tarred(_FILES, tarfile.GNU_FORMAT),
    gzip.compress(_tarred(_FILES, tarfile.PAX_FORMAT), mtime=0),
    bz2.compress(_LOG),
    lzma.compress(_LOG, preset=0),
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x10\0\0\0\x10\x08\x02\0\0\0",
    b"\xff\xd8\xff\xe0\0\4ab\xff\xc0\0\x11\x08\0\x10\0\x10\3",
]
ARCHIVE_FRAGMENTS = [b"PK\3\4", b"PK\1\2", b"PK\5\6", b"PK\6\6", b"PK\6\7", gzip.compress(b"", mtime=0), b"../"]

PDFS = [
    b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Count 1/Kids[3 0 R ]>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/Contents[4 0 R ]/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
    b"4 0 obj<</Length 42>>stream\nBT /F 9 Tf 10 200 Td (ERROR no disk) Tj ET\nendstream endobj\ntrailer<</Root 1 0 R>>\nstartxref\n0\n%%EOF"
]
PDF_FRAGMENTS = _fragments("3 0 R ¦4 0 R ¦2 0 R ¦(a) Tj ¦q ¦<<¦/Filter/FlateDecode¦¤ 0 obj ¦/Encrypt 1 0 R")
