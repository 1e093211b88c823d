import json

import pytest

from servers.git.ranking.texts.formats import read_entries

XCSTRINGS = {
    "strings": {
        "Pay now": {
            "localizations": {
                "de": {"stringUnit": {"state": "translated", "value": "Jetzt zahlen"}},
                "fr": {"stringUnit": {"state": "translated", "value": "Payer"}},
            }
        }
    }
}


@pytest.mark.parametrize(
    ("path", "content", "key"),
    [
        ("de.json", '{"cart": {"pay": "Jetzt zahlen"}}', "cart.pay"),
        ("de.yml", "de:\n  cart:\n    pay: Jetzt zahlen\n", "cart.pay"),
        ("cart.php", "<?php\nreturn [\n  'cart' => array(\n    'pay' => 'Jetzt zahlen', // TODO\n  ),\n];", "cart.pay"),
        ("de.ts", "export default {\n  cart: {\n    pay: 'Jetzt zahlen',\n  },\n}", "cart.pay"),
        ("de.po", 'msgid ""\nmsgstr "Language: de"\n\nmsgid "Pay "\n"now"\nmsgstr "Jetzt zahlen"\n', "Pay now"),
        ("strings.xml", '<resources><string name="pay_now">Jetzt zahlen</string></resources>', "pay_now"),
        ("Cart.de.resx", '<data name="Pay" xml:space="preserve">\n <value>Jetzt zahlen</value></data>', "Pay"),
        ("de.xlf", '<trans-unit id="pay"><source>Pay</source><target>Jetzt zahlen</target></trans-unit>', "pay"),
        ("Localizable.strings", '/* A button */\n"Pay now" = "Jetzt zahlen";\n', "Pay now"),
        ("messages_de.properties", "cart.pay = Jetzt\\u0020zahlen\n", "cart.pay"),
        ("Localizable.xcstrings", json.dumps(XCSTRINGS), "Pay now"),
        ("de.json", '{\n  "pay": "Jetzt zahlen",\n<<<<<<< HEAD\n', "pay"),
    ],
)
def test_each_format_gives_its_keys_and_texts(path, content, key):
    assert read_entries(path, content, "de") == [(key, "Jetzt zahlen")]


def test_a_catalogue_nested_without_end_gives_nothing():
    assert read_entries("de.json", '{"a":' * 100_000, "de")[1:] == []
