import pytest

from servers.common.text.redact import Redactor

HEX = "3f9a1c7e5b2d4086a9e1c3b5d7f90246"


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("tried with my usual one ({}) but no luck signing in", "Maple&Oak2019"),
        ("The temp password you sent, {}, has expired", "Tulip-4482"),
        ("Feel free to log in as me. It's dana.w and then {}", "Pickles1987"),
        ("I type {} in the password box and it spins", "sunshine99"),
        ("The zip is protected, open it with {}", "Budget$2026"),
        ("u: office\np: {}", "Rainbow42x"),
        ("My password was too old so I made it {}", "4Seasons!Hotel"),
        ("Can't sign in with {}", "MANCHESTER99"),
        ("The PIN I chose, {}, no longer works", "8841"),
        ("My password ({}) is not accepted", "ilovemycat"),
        ("My password, in case you need it, is {}", "daffodil"),
        ("pasword: {}", "Hedgehog55"),
        ("Mitt lösenord är {}", "Blåbär2023"),
        ("我的密码是 {}", "Lihua1990@"),
        ("Here's the key we use: {}", HEX),
        ("The link https://app.example/reset/{} gives a 404", HEX),
        ("The code from the text message was {} and it was refused", "482 913"),
        ("Security question is first pet, the answer is {}", "Biscuit"),
        ("mother's maiden name: {}", "Kowalczyk"),
        ("My authenticator setup key is {}", "JBSW Y3DP EHPK 3PXP"),
        ("seed phrase: {}", "ripple lumber oyster canvas mimic tornado velvet orbit cactus humble jungle pepper"),
    ],
)
def test_a_secret_goes_when_the_words_around_it_give_it_away(place, secret):
    assert Redactor()(place.format(secret)) == place.format("[secret-1]")


@pytest.mark.parametrize(
    "text",
    [
        "I cannot sign in with Office365 or Microsoft365 on Windows11, see Ticket#10442",
        "Login fails with AADSTS50011 since version 4.18.0",
        "Please reset the password for user jsmith22",
        "09:00:01 INFO login handled by Scheduler-12",
        "The Spring2026 campaign is missing from the report",
        f"The key problem is event {HEX}",
        f"The cache key {HEX} is stale",
        f"See https://app.example/orders/{HEX}",
        "Sending an SMS gives error code 30007",
        "The security question is not shown, and the answer is rejected.",
        "The recovery phrase page does not load for any of the people who work here with me today",
        "The code does work fine here",
    ],
)
def test_other_things_in_such_sentences_stay(text):
    assert Redactor()(text) == text
