"""Tells a report's language by its grammatical words or its script, and stems its other words."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

from servers.common.text.terms import STOP_WORDS

FEWEST_CLUES = 2
SAMPLE = 2000  # characters; what follows is more often pasted output than the writer's own words

_GRAMMAR_WORDS = {
    "en": STOP_WORDS,
    **{
        language: frozenset(words.split())
        for language, words in {
            "de": """aber alle als am an auch auf aus bei beim bin bis da das dass dem den der des die diese dieser doch
                ein eine einem einen einer eines es für habe haben hat ich ihr im in ist kann kein keine man mehr mein
                meine meinem meinen mich mir mit nach nicht noch nur ob oder schon seit sich sie sind so um und uns
                unter vom von vor war was wenn werden wie wir wird wurde zu zum zur""",
            "fr": """ai alors au aucun aucune aux avec ce cela ces cette dans de depuis des du elle en est et il ils je
                la le les leur lorsque ma mais me mes mon ne nous on ou par pas peux plus pour qu quand que qui sa sans
                se ses si son sont suis sur un une vous à ça été""",
            "es": """al aunque como con cuando de del desde el en es esa ese esta este estoy está están ha hay he la las
                le lo los me mi mis más no para pero por puedo que se si sin son su sus tengo un una y ya""",
            "pt": """ao aos as com como consigo da das de desde do dos ela ele em essa esse esta este estou está eu foi
                isso já mais mas me meu minha na nas no nos não os ou para pelo por quando que se sem são tenho um uma
                é""",
            "it": """al alla anche che ci come con da dal dei del della di dopo gli ha ho il in la le lo ma mi mia mio
                nel nella non per più posso quando questo se si sono su sul un una viene è""",
            "nl": """aan als bij dan dat de deze die dit een en er geen heb heeft het ik in is kan maar meer met mijn
                naar niet nog of om ook op te uit van voor wanneer we wordt worden zijn""",
            "pl": "ale czy dla do gdy jak jest już kiedy mam mi mogę na nie od po przez przy się są tak to w z że",
            "sv": "att av den det efter en ett från för har i inte jag kan med men min när och om på som till vi är",
        }.items()
    },
}
# Japanese comes first, since it also has Chinese characters.
_SCRIPTS = {"ja": "\u3040-\u30ff", "ko": "\uac00-\ud7af", "zh": "\u3400-\u9fff", "uk": "іїє", "ru": "\u0430-\u044f"}
_SNOWBALL = frozenset({"en", "de", "fr", "es", "pt", "it", "nl", "sv", "ru"})
_UNSPACED = "\u3400-\u9fff\uac00-\ud7af"
# Katakana spells a borrowed word, and hiragana mostly grammar.
_WORD = re.compile(rf"[\u30a1-\u30fa\u30fc]{{2,}}|[{_UNSPACED}]+|[^\W\d_\u3040-\u30ff{_UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")


def language_of(text: str) -> str:
    """An ISO 639-1 code. It is English unless another language has more clues."""
    text = text[:SAMPLE]
    words = set(_WORD.findall(text.lower()))
    clues = {language: len(words & grammar) for language, grammar in _GRAMMAR_WORDS.items()}
    if not text.isascii():
        for language, letters in _SCRIPTS.items():
            if len(re.findall(f"[{letters}]", text)) > 3 * clues["en"] + 1:
                return language
    likeliest = max(clues, key=clues.__getitem__)
    return likeliest if clues[likeliest] >= FEWEST_CLUES else "en"


def content_words(text: str, language: str) -> list[str]:
    """The words that carry meaning, as written. A script without spaces gives pairs of characters."""
    grammar = _GRAMMAR_WORDS.get(language, frozenset())
    words: list[str] = []
    for word in _WORD.findall(unicodedata.normalize("NFKC", text)):
        if _IS_UNSPACED.match(word):
            words += [word[start : start + 2] for start in range(max(1, len(word) - 1))]
        elif len(word) > 1 and word.lower() not in grammar:
            words.append(word)
    return words


@lru_cache(maxsize=1 << 16)
def stem_in(word: str, language: str) -> str:
    if language not in _SNOWBALL:
        return word.lower().rstrip("\u30fc")  # Japanese may or may not lengthen a borrowed word's last vowel
    return str(Stemmer.Stemmer(language, maxCacheSize=0).stemWord(word.lower()))
