import random
import string

import pytest

from servers.common.text.redact import Redactor, redact, redact_code

SECRET = "Xk29vLq8Rt4mZp7w"


@pytest.mark.parametrize(
    "place",
    [
        "{}",
        "I pasted {} and it fails.",
        "これは{}です",
        "https://app.example/share/{}?page=2",
        "https://app.example/open?s={}&page=2",
        "https://app.example/#{}",
        "next=%2Fshare%2F{}",
        "GET /invite/{} HTTP/1.1",
        "connect scott/{}@prod",
        "{}.txt",
        "notes-{}.pdf",
        '{{"value": "{}"}}',
        r'"first\n{}"',
        "my order failed with {}",
    ],
)
@pytest.mark.parametrize(
    "secret", [SECRET, "q7zk2vbn9xlp4rty8mwc", "JBSWY3DPEHPK3PXPZQ7K", "hKqWzRbVnXpLtYmC", "9f2c4e7a1b3d5086" * 4]
)
def test_a_random_token_goes_whatever_stands_beside_it(place, secret):
    redactor = Redactor()
    assert redactor(place.format(secret)) == place.format("[secret-1]")
    assert not redactor.found_credential


@pytest.mark.parametrize(
    "secret",
    [
        "k9#Lm2$vQ8!x",
        "x{9K:p.Q2,v]7#Tz",
        "Winter2026!",
        "q7Zk2VbN9x/Lp4RtY8+mWc3HdF6sJg1AeU5oKi==",
        "7QK2M-9XWP4-B8RT3-ZN6VD-4HC2J",
    ],
)
def test_a_token_with_punctuation_goes_whole(secret):
    assert Redactor()(f"try {secret}, then") == "try [secret-1], then"


@pytest.mark.parametrize("alphabet", [string.ascii_letters, string.ascii_lowercase, string.ascii_uppercase])
def test_nearly_every_generated_token_goes(alphabet):
    chance = random.Random(1)
    tokens = ["".join(chance.choices(alphabet + string.digits, k=24)) for _ in range(300)]
    assert sum(Redactor()(token) == "[secret-1]" for token in tokens) >= 294


@pytest.mark.parametrize(
    "text",
    [
        "commit 9f2c4e7a1b3d, 9fceb02d0ae598e95dc970b74767f19372d61af8, event de44f02d0ae598e95dc970b74767f193",
        "0b9f6a52-7c1e-4f0a-9d3b-2a6c8e1f4b7d 0B9F6A52-7C1E-4F0A-9D3B-2A6C8E1F4B7D 01ARZ3NDEKTSV4RRFFQ69G5FAV",
        "BILLING-API-9B JAVASCRIPT-NEXTJS-3K7Q https://acme.sentry.io/issues/4242/events/de44f02d0ae598e95dc970b74767f193/",
        "v2.9.0-18-gd8ce9f9c301 4.18.0-rc1+build20261201 1.0.0-beta.x7Kq29ZpLm4v 20261201T090000Z",
        f"order {SECRET}, invoice no. {SECRET}, Bestellnummer: {SECRET}, INV-2026-7KQ2M9XW, 1Z999AA10123456784",
        f'request_id={SECRET} X-Request-Id: {SECRET} "traceId": "{SECRET}" req_{SECRET} ch_{SECRET}',
        "parseHTTP2Headers getX509CertificateV3 XMLHttpRequest base64UrlEncode OAuth2AuthorizationRequest",
        "utf8mb4_0900_ai_ci",
        "AbstractSingletonProxyFactoryBean S3AFileSystem EC2InstanceV2 i18nL10nUtils",
        "NSURLErrorDomain kCFErrorDomainCFNetwork",
        "ERR_SSL_VERSION_OR_CIPHER_MISMATCH TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 x86_64-linux-gnu iPhone15Pro",
        "Rechtschreibkorrektur Umsatzsteuervoranmeldung geschwindigkeitsbegrenzung anticonstitutionnellement",
        "at Xy (https://cdn.example/assets/index-BxK3p9Qz.js:1:2345) /_next/static/Xk29vLq8Rt4mZp7w/_buildManifest.js",
        "libkrb5support0:amd64 file:../../tmp/tmp.Xk29vLq8Rt/a.tgz sendmail[4306]: jA9J1UvC004306: from=root",
        "logo-BxK3p9Qz.png main.BxK3p9Qz.css",
        f"/var/folders/x7/q7zk2vbn9xlp4rty8mwc0000gn/T/a.csv /tmp/{SECRET} C:\\Temp\\{SECRET}\\a.csv",
        "pod api-7d9f8b6c5d-x2k9q _ZN3foo3barEPKcm7xQ2 com.acme.Foo$$Lambda$12/0x0000000800c4b2a8 Object@1b6d3586",
        "image@sha256:" + "9f2c4e7a1b3d5086" * 4,
        "^[A-Za-z0-9]+$ %Y-%m-%dT%H:%M:%S tensor<16x1x128xf32> =SUM($A$1:$B$20) Sheet1!A1:B2",
    ],
)
def test_what_later_steps_need_stays(text):
    assert Redactor()(text) == text


def test_a_placeholder_is_no_label_for_what_follows():
    redactor = Redactor()
    assert redactor(f"{SECRET}:amd64x2") == "[secret-1]:amd64x2"
    assert not redactor.found_credential


def test_code_and_our_own_text_keep_their_hashes():
    assert redact(SECRET) == redact_code(SECRET) == SECRET
