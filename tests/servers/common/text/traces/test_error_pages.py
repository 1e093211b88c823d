"""What customers copy from a web application's error page, which seldom has a whole trace."""

import pytest

from servers.common.text.traces import parse_errors

PAGES = [
    (
        "Warning: Undefined array key 3 in /var/www/app/Cart.php on line 202",
        [("Warning: Undefined array key 3", "/var/www/app/Cart.php", 202)],
    ),
    (
        "<b>Notice</b>:  Undefined index: id in <b>/srv/list.phtml</b> on line <b>7</b><br />",
        [("Notice: Undefined index: id", "/srv/list.phtml", 7)],
    ),
    (
        "The page says Call to a member function id() on null in `Cart.php` on line 202, then stops.",
        [("Call to a member function id() on null", "Cart.php", 202)],
    ),
    ("It mentions Cart.php line 202.", [("", "Cart.php", 202)]),
    (
        "Deprecated: Use of x in /srv/old.php on line 3\nFatal error: Allowed memory used up in /srv/big.php on line 9",
        [("Fatal error: Allowed memory used up", "/srv/big.php", 9), ("Deprecated: Use of x", "/srv/old.php", 3)],
    ),
    (
        "<class 'AttributeError'>\n\n'NoneType' object has no attribute 'site'\n\nPython version: 3.12.3",
        [("AttributeError: 'NoneType' object has no attribute 'site'", None, None)],
    ),
    (
        "I get &lt;class 'django.db.utils.IntegrityError'&gt;: duplicate key",
        [("django.db.utils.IntegrityError: duplicate key", None, None)],
    ),
    (
        "Exception Type: KeyError\nException Value: 'JPY'\nException Location: /app/money.py, line 12, in total",
        [("KeyError: 'JPY'", "/app/money.py", 12)],
    ),
    ("The column's type is <class 'str'>, and index.php is online.", []),
]


@pytest.mark.parametrize(("text", "expected"), PAGES)
def test_an_error_page_gives_its_error_and_place(text, expected):
    found = [
        (error.headline, *((error.frames[0].file, error.frames[0].line) if error.frames else (None, None)))
        for error in parse_errors(text)
    ]
    assert found == expected
