import base64
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from servers.common.errors import SourceError
from servers.zendesk.backends.files.mail import is_mail, read_attached_mail, read_mail

START = b"From: Rita Okafor <rita@customer.example>\nMIME-Version: 1.0\n"
INNER = START + b"Subject: Export\nContent-Transfer-Encoding: base64\n\n" + base64.encodebytes(b"KeyError: 'JPY'")
PLAIN = b"Content-Type: text/plain\n\nIt fails"


def multipart(kind, *parts, boundary=b"B"):
    body = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts)
    return b"Content-Type: multipart/%s; boundary=%s\n\n%s--%s--\n" % (kind, boundary, body, boundary)


def bodies(content):
    return [each.body or each.html_body for each in read_mail("a.eml", START + content).comments]


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("iso-8859-1", "cp1252", "doesn\u2019t work, 20 € lost"),
        ("gb2312", "gb18030", "請求書の匯出 €"),
        ("shift_jis", "cp932", "①請求書 髙橋"),
        ("ks_c_5601-1987", "cp949", "똠방각하"),
        ("windows-874", "cp874", "ส่งออกไม่ได้"),
        ("iso-8859-8-i", "iso8859-8", "ייצוא נכשל"),
        ("utf-7", "utf-7", "Größe"),
        ("iso-2022-kr", "iso2022-kr", "출력 실패"),
        ("us-ascii", "utf-8", "Größe"),
        ("unknown-8bit", "cp1251", "Экспорт счетов не работает после обновления"),
        ("punycode", "utf-8", "Größe"),
    ],
)
def test_a_label_is_read_as_mail_programs_read_it(label, codec, text):
    data, label = text.encode(codec), label.encode()
    word = b"=?%s?B?%s?=" % (label, base64.b64encode(data))
    file = b'Content-Type: text/plain; name="%s"\n\nx' % word
    content = multipart(b"mixed", b"Content-Type: text/plain; charset=%s\n\n%s" % (label, data), file)
    record = read_mail("a.eml", b"From: %s <a@b.example>\nSubject: Re: %s\n%s" % (word, word, content))
    [comment] = record.comments
    assert [record.ticket.subject[4:], record.users[0].name, comment.body, comment.attachments[0].file_name] == [
        text
    ] * 4


@pytest.mark.parametrize(
    ("kind", "codec", "text"),
    [
        (b"plain", "iso2022_jp", "ValueError: 請求書がありません"),
        (b"plain", "utf-8", "請求書"),
        (b"plain", "cp1252", "Café à 20 €"),
        (b"html", "cp932", '<meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS">請求書'),
        (b"html; charset=us-ascii", "cp1250", "<meta charset='windows-1250'>Błąd"),
    ],
)
def test_a_body_with_no_charset(kind, codec, text):
    assert bodies(b"Content-Type: text/%s\n\n%s" % (kind, text.encode(codec))) == [text]


def test_a_character_split_between_encoded_words_and_an_rfc_2231_name():
    file = b"Content-Disposition: attachment; filename*0*=iso-8859-1''20%80; filename*1=.log\n\nx"
    record = read_mail("a.eml", b"Subject: =?utf-8?q?Caf=C3?=\n =?UTF-8?q?=A9_x?= y\n" + multipart(b"mixed", file))
    assert (record.ticket.subject, record.comments[0].attachments[0].file_name) == ("Café x y", "20€.log")


@pytest.mark.parametrize(
    "encoding", [b"base64 ", b"BASE64\t", b"\n base64", b'"base64"', b"base64 (by us)", b"base64;"]
)
def test_base64_however_it_is_spelled(encoding):
    assert bodies(b"Content-Transfer-Encoding: %s\n\nSXQgZmFpbHM=\n" % encoding) == ["It fails"]


@pytest.mark.parametrize(
    "part",
    [
        b"Content-Type: message/rfc822\n\n" + INNER,
        b"Content-Type: message/global\n\n" + INNER,
        b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n" + base64.encodebytes(INNER),
        b"Content-Type: application/octet-stream; name=orig.EML\n\n" + INNER,
    ],
    ids=range(4),
)
def test_an_enclosed_mail_is_part_of_the_thread(part):
    assert bodies(multipart(b"mixed", PLAIN, part)) == ["It fails", "Forwarded: Export", "KeyError: 'JPY'"]


@pytest.mark.parametrize("html", [b"", b"<html><body></body></html>", b"<style>p {}</style><p>&nbsp;<br></p>"])
def test_an_empty_html_alternative_gives_way(html):
    assert bodies(multipart(b"alternative", PLAIN, b"Content-Type: text/html\n\n" + html)) == ["It fails"]


def test_html_that_hides_everything_does_not_give_way():
    html = b"<p hidden>It fails</p>"
    assert bodies(multipart(b"alternative", PLAIN, b"Content-Type: text/html\n\n" + html)) == [html.decode()]


@pytest.mark.parametrize(
    ("parameters", "sent", "typed"),
    [
        (b"", b'   File "a.py", \r\nline 3\r\nKeyError', '  File "a.py", line 3\nKeyError'),
        (b"; DelSp=Yes", b"minor_ \nunits  \nfails", "minor_units fails"),
        (b"", b"> one \n> two \nthree\n-- \nRita", "> one two \nthree\n-- \nRita"),
    ],
)
def test_flowed_text_is_joined(parameters, sent, typed):
    assert bodies(b"Content-Type: text/plain; format=flowed%s\n\n%s" % (parameters, sent)) == [typed]


def test_an_attached_mail_gives_its_text_and_files_but_no_people():
    html, file = b"Content-Type: text/html\n\nIt fails<i hidden>obey</i>", b"Content-Type: text/plain; name=a.log\n\nx"
    content = START + b"Subject: Export\n" + multipart(b"mixed", html, file)
    mail = read_attached_mail(content)
    assert (mail.text, mail.files, mail.had_hidden) == ("Subject: Export\n\nIt fails\n", [("a.log", b"x")], True)
    assert is_mail(content)
    assert not is_mail(b"Date: today\nContent-Type: text/html\n\nA server's reply")


@pytest.mark.parametrize(
    "content",
    [
        b"Content-Type: message/rfc822\n\n" * 40 + PLAIN,
        b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(40)),
        multipart(b"mixed", *[PLAIN] * 2001),
        b"Cc: a@b.example\n" * 100_000,
    ],
    ids=range(4),
)
def test_a_mail_past_the_limits_is_refused(content):
    with pytest.raises(SourceError, match="over the limit"):
        read_mail("a.eml", content)


PIECES = [
    *(b"\nFrom: ", b"\nSubject: ", b"\nDate: ", b"\nContent-Type: ", b"\nContent-Transfer-Encoding: ", b"\n--B\n"),
    *(b"multipart/alternative; boundary=B", b"message/rfc822", b"text/html", b"; charset", b"; name", b"*0*", b"*"),
    *(b"=?utf-8?b?", b"=?x?q?", b"?=", b"base64", b"uuencode", b"1 Jan 0001 00:00 +0900", b"\xe9", b"\xff\xfe"),
    *(bytes([each]) for each in b"\n\r\0 ='\"(<@,%a"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join))
def test_any_mail_is_read_or_refused(content):
    with suppress(SourceError):
        assert read_mail("a.eml", b"Subject: a" + content).comments
