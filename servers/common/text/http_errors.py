"""An error page's status, as customers retell it. It has no trace and seldom quotation marks, but names a fault."""

import re2

_STATUS = r"(?:40[0-9]|41[0-9]|429|50[0-4]|52[0-4])"
_ERROR = r"(?:error|erreur|erro|fehler|fehlercode|http)"
_HTTP_ERROR = re2.compile(
    rf"(?i)\b{_ERROR}(?: code| status)?[ :#-]{{0,3}}{_STATUS}\b|\b{_STATUS}[ -]{_ERROR}\b"
    rf"|エラー ?{_STATUS}|{_STATUS} ?エラー"
    r"|\b(?:bad gateway|gateway time-? ?out|service unavailable|internal server error|403 forbidden|404 not found)\b"
)


def names_http_error(text: str) -> bool:
    return bool(_HTTP_ERROR.search(text))
