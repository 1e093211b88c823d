import pytest

from servers.common.text.http_errors import names_http_error


@pytest.mark.parametrize(
    "text",
    ["It says 502 Bad Gateway", "erreur 502", "Fehler: 500", "a 403 error", "HTTP status 429", "503エラーが出ます"],
)
def test_a_status_as_customers_retell_it(text):
    assert names_http_error(text)


@pytest.mark.parametrize("text", ["We have 500 users", "an error on invoice 502", "error 5001", "our payment gateway"])
def test_other_numbers_are_no_status(text):
    assert not names_http_error(text)
