import pytest

from servers.common.text.redact import Redactor, redact, redact_code


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write to dana.w+shop@customer.example.", "Write to [email]@customer.example."),
        ("<o'brien@163.com>, josé@correo.example", "<[email]@163.com>, [email]@correo.example"),
        ("?to=dana%40customer.example", "?to=[email]%40customer.example"),
        (r'"to:\ndana@customer.example"', r'"to:\n[email]@customer.example"'),
        ("请联系dana@customer.example", "请联系[email]@customer.example"),
        ("da\u200bna\uff20customer.example", "[email]@customer.example"),
        ("4242 4242 4242 4242 12/28", "[card] 12/28"),
        ("4242-4242-4242-4242 or 378282246310005", "[card] or [card]"),
        ("\uff14\uff12" * 8, "[card]"),
        ("my card is 4242 4242 4242 4241", "my card is [card]"),
        ("Pay DE89 3704 0044 0532 0130 00 today", "Pay [iban] today"),
        ("gb82west12345698765432", "[iban]"),
        ("SSN 078-05-1120", "SSN [ssn]"),
        ("+1 415 555 0142, +44 (0)20 7946 0958, +14155550142", "[phone], [phone], [phone]"),
        ("(415) 555-0142 or 415.555.0142 x12 or 07700 900123", "[phone] or [phone] or [phone]"),
        ('{"phone_number": "4155550142"}', '{"phone_number": "[phone]"}'),
        ("Call me on 555 0142.", "Call me on [phone]."),
        ("555 0142 (office)", "[phone] (office)"),
        ("from 203.0.113.57 and 8.8.8.8:53", "from [ip] and [ip]:53"),
        ("client_ip=1.2.3.4", "client_ip=[ip]"),
        ("[2001:db8::8a2e:370:7334]:443", "[[ip]]:443"),
        ('File "/home/dana/app/main.py"', 'File "/home/[user]/app/main.py"'),
        ("file:///Users/dana.w/app and /mnt/c/Users/dana/x", "file:///Users/[user]/app and /mnt/c/Users/[user]/x"),
        (r"C:\Users\Dana Whitfield\app.log", r"C:\Users\[user]\app.log"),
        (r'"c:\\users\\dana\\app.log"', r'"c:\\users\\[user]\\app.log"'),
    ],
)
def test_personal_data_goes(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "9fceb02d0ae598e95dc970b74767f19372d61af8 de44f02d0ae598e95dc970b74767f193",
        "0b9f6a52-7c1e-4f0a-9d3b-2a6c8e1f4b7d 42424242-4242-4242-4242-424242424242",
        "2026-12-04T01:46:00+01:00 04/Dec/2026:01:46:00 +1000 1796348760123 04.12.2026 01 46",
        "app@4.18.0 app@4.18.0-beta.rc app@4.18.0.1 @org/team icon@2x.png git@github.com:org/repo.git",
        "render@bundle.js:10:5 getty@tty1.service +@pytest.mark.slow",
        "Chrome/120.0.0.0 Version=4.0.30.319 4.18.0.1 build 112.4.61.9",
        "10.1.2.3 127.0.0.1:8080 192.168.0.4 172.16.9.9 0.0.0.0 255.255.255.0 ::1 fe80::1",
        "order 4242424242424242, invoice no. 415-555-0142, id=4000056655665556, 0.4242424242424242",
        "https://acme.zendesk.com/agent/tickets/4408823456789 https://acme.sentry.io/issues/4242424242424242/",
        "app/home/views.py https://example.com/home/pricing GET /Users/dana /home/runner/work/app",
        "@@ -1,7 +1,8 @@ x = +1.2345678901 [010 020 030 040]",
        "Cut short… at 5 µs, x² – naïve 日本語",  # noqa: RUF001
    ],
)
def test_versions_ids_times_and_paths_stay(text):
    assert redact(text) == text


def test_code_keeps_its_numbers_and_loses_its_emails():
    code = 'HOST = "93.184.216.34"  # µ\nTEST_CARD = 4242424242424242\n\x0c\nOWNER = "dana@customer.example"\r\n'
    assert (
        redact_code(code)
        == 'HOST = "93.184.216.34"  # µ\nTEST_CARD = 4242424242424242\n\nOWNER = "[email]@customer.example"\n'
    )


def test_a_value_keeps_its_placeholder_however_it_is_written():
    redactor = Redactor()
    assert redactor("a@x.example b@x.example +1 415 555 0142") == "[email-1]@x.example [email-2]@x.example [phone-1]"
    assert redactor("B@X.example (415) 555-0142") == "[email-2]@X.example [phone-1]"


def test_a_frozen_redactor_keeps_known_numbers_and_gives_no_new_ones():
    redactor = Redactor()
    redactor("a@x.example")
    frozen = redactor.frozen()
    assert (
        frozen("b@x.example a@x.example password=hunter22") == "[email]@x.example [email-1]@x.example password=[secret]"
    )
    assert frozen.found_credential
    assert not redactor.found_credential


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dana Whitfield wrote to Ravi", "[name-1] wrote to [name-2]"),
        ("WHITFIELD, Dana's report", "[name-1]'s report"),
        ("Dana_Whitfield_invoice.pdf by dana.whitfield", "[name-1]_invoice.pdf by [name-1]"),
        ("ask ÉLODIE or 田中太郎さん", "ask [name-3] or [name-4]さん"),
        ("Dana <dana@customer.example>", "[name-1] <[email-1]@customer.example>"),
        ("it is 4155550142", "it is [phone-1]"),
        ("Danake, dana_utils.py, Gravity", "Danake, dana_utils.py, Gravity"),
    ],
)
def test_people_on_record_go(text, expected):
    names = ["Dana Whitfield", "Ravi Menon", "Élodie Marchand", "田中太郎"]
    assert Redactor(names=names, contacts=["dana@customer.example", "+1 415 555 0142"])(text) == expected


def test_a_user_called_mark_or_support_damages_nothing():
    redactor = Redactor(names=["Mark Page", "Support", "Acme Billing", "Name"])
    text = "Mark as read fails in src/mark/support.py: mark_page(), pytest.mark, class Mark"
    text += ", Support for Acme Billing, Page 2"
    assert redactor(text) == text
    assert (
        redactor("Hi Mark,\nMark Page said so.\nThanks\n\nMark")
        == "Hi [name-1],\n[name-1] said so.\nThanks\n\n[name-1]"
    )


@pytest.mark.parametrize(
    ("on_record", "written"),
    [
        ("José Núñez", "Jose Nunez"),
        ("Jose Nunez", "JOSÉ NÚÑEZ"),
        ("Jürgen Müller", "Juergen Mueller"),
        ("Juergen Mueller", "Müller"),
        ("Søren Groß", "Soren Gross"),
        ("Łukasz Nguyễn", "lukasz.nguyen"),
        ("Dana Whitfield | Acme Sales", "Whitfield"),
    ],
)
def test_a_name_goes_with_or_without_its_accents(on_record, written):
    assert Redactor(names=[on_record])(f"déjà vu: {written} à Zürich") == "déjà vu: [name-1] à Zürich"


@pytest.mark.parametrize(
    "name",
    [
        "Line Hansen",
        "Checkout",
        "Export Dept",
        "Error Reporter",
        "Most Rahman",
        "Invoice Bot",
        "Webhook",
        "Delivery",
        "Quill Ortega",
    ],
)
def test_a_name_that_is_also_a_word_leaves_the_evidence(name):
    text = """Checkout and Invoice export fail at the webhook. Export gives Error 500 on Line 3. Delivery too.
Traceback (most recent call last):
  File "/opt/app/money.py", line 19, in checkout
  File "/opt/app/money.py", line 7, in quill
    at Quill (app.js:1:2)"""
    assert Redactor(names=[name])(text) == text


def test_such_a_name_still_goes_where_it_means_the_person():
    text = "Hi Line, Line Hansen and Hansen. Line cannot log in.\nLine"
    assert (
        Redactor(names=["Line Hansen"])(text) == "Hi [name-1], [name-1] and [name-1]. [name-1] cannot log in.\n[name-1]"
    )


def test_a_person_who_is_on_no_record_goes_when_introduced():
    text = "My name is Ana López. Ask Mrs Ackerley or ana at larkspur dot example.\nRegards,\nAna López"
    expected = "My name is [name-1]. Ask Mrs [name-2] or [email-1] at larkspur dot example.\nRegards,\n[name-1]"
    assert Redactor()(text) == expected
