"""The trusted certificates, which take 20 ms or more to load, and so are shared by the HTTP clients."""

import ssl
from functools import cache

import httpx2


@cache
def tls_context() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
