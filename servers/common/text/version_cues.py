"""The words that say what a version is to a report, in English, German, French, Spanish, Portuguese and Japanese.

A cue that ends in $ is looked for before the version, and one that starts with ^ after it, unless its comment differs.
Cues are matched against text in lower case, which is faster than ignoring case.
"""

import re
from functools import cache

# Names whose version is never the product's, unless the product has that name.
PLATFORMS = frozenset(
    """aarch64 alpine android apache arch bash browser centos darwin debian fedora glibc ios ipados iphone kernel linux
    mac macos macosx mint mojave monterey os osx platform rhel sequoia sonoma ubuntu ventura win windows x zsh
    brave chrome chromium edg edge excel firefox gecko mozilla opera outlook safari vivaldi webkit
    bun clang cpython dart deno dotnet elixir erlang g++ gcc go golang ipython java javac jdk jre jvm kotlin mono msvc
    net node nodejs openjdk perl php pypy python ruby rust rustc scala swift typescript
    angular boot bootstrap django electron fastapi flask flutter framework gtk hibernate jquery laravel meteor numpy
    nuxt pandas qt rails react scipy spring svelte symfony vue wordpress
    babel caddy cargo cmake compose composer conda curl docker ffmpeg git gradle helm http https iis kubernetes maven
    nginx npm openssl pip podman ssl tls tomcat traefik webpack xcode yarn
    elasticsearch mariadb mongo mongodb mysql postgres postgresql redis sqlite""".split()  # noqa: SIM905
)
# What may stand between a name and its version: "PHP from 8.1", "version de PHP 8.1", "PHP auf 8.2".
LINKING_WORDS = frozenset(
    """version versión versão ver v release is js server from to von auf ist de du da
    la à a vers para en""".split()  # noqa: SIM905
)

_LABEL = r"(?:versi[oó]n|versão|ver|release|build)"
_FILLER = rf"(?:\W|_|\b(?:{_LABEL}|is|was|of|the|a|an|our|your|my|der|die|dem|la|le)\b)*"
_TO = r"(?:to|onto|auf|zu[mr]?|à|a|vers|en|para)"
_FROM = r"(?:from|vo[nm]|d[aeo]|desde|depuis)"
_UPGRADE = (
    r"(?:\b(?:upgrad|updat|geupdat|migr(?:at|ie|é|am|ar|ei|ou)|bump|aktualisier|umg?e?stieg|actuali[czs]|atualiz"
    r"|(?:mise?|mettre) à (?:jour|niveau))|更新|アップ(?:デート|グレード)|バージョンアップ|上げ)"
)
_MOVE = rf"(?:{_UPGRADE}|\b(?:mov|switch|went|g?e?wechsel|pass(?:é|age|amos|ei)|pas(?:é|amos|ar)))"
_GO_BACK = (
    r"(?:\b(?:downgrad|roll\w* ?back|revert|go\w* back|went back|pinn|zurück|r[ée]trograd|reven[iu]|retour|repass"
    r"|volv[ií]|volver|volt(?:ei|amos|ar))|戻[しす]|ダウングレード)"
)

_CUES: dict[str, str] = {
    "label": rf"(?:\b{_LABEL}\b|バージョン)[^.\d]{{0,40}}$",
    "running": rf"\b(?:on|running|run|using|use|in|installed|affects?|unter|mit|nutzen?|verwenden?|sur|sous|avec|en|"
    rf"con|na|com|em|utilis\w+|us(?:o|amos|ando)){_FILLER}$",
    "now": r"\b(?:now|currently|jetzt|aktuell|inzwischen|maintenant|actuellement|ahora|agora|ac?tualmente)\b "
    r"(?:\w+ ){0,3}\W*$|(?:現在|今)は",
    "running_after": r"^\s*(?:を(?:使|利用)|で[はす]|から|以降)",
    "moved": rf"{_MOVE}|{_GO_BACK}|\bregress",  # on either side
    "transition": rf"\s*(?:{_TO}|-+>|=>|→|から)(?:\s*[^\W\d]{{1,20}}\b){{0,2}}\s*",  # between two versions
    "upgraded_to": rf"{_MOVE}\w*\b.{{0,45}}\b{_TO}{_FILLER}$",
    "upgraded_to_after": rf"^\s*(?:[にへ]の?)?{_UPGRADE}",
    "upgraded_from": rf"(?:{_MOVE}|\bcoming|\bregress)\w*\b.{{0,30}}\b{_FROM}{_FILLER}$",
    "went_back": rf"{_GO_BACK}\w*\b.{{0,30}}\b{_TO}{_FILLER}$",
    "left_after": rf"^\s*(?:からの?{_UPGRADE}|まで|(?:[にへ]の?)?{_GO_BACK})",
    "up_to": rf"\b(?:up to|bis(?: zur?| einschließlich)?|jusqu['\u2019](?:à|en)|hasta|até){_FILLER}$",
    "began": rf"\b(?:since|start\w* (?:in|with|from|at)|as of|introduced (?:in|with)|broke (?:in|with)|after|"
    rf"regress\w* in|before|prior to|until|seit|ab|vor|depuis|avant|desde|(?:[aà] partir|antes) d[aeo]){_FILLER}$",
    "began_after": r"^\s*(?:から|以降|になって|より前)",
    # The next five are looked for on either side.
    "worked": r"\b(?:work(?:s|ed|ing)?|fine|ok(?:ay)?|good|succe\w+|pass(?:es|ed)|fixes|correct(?:ly)?|funktioniert\w*|"
    r"ging|lief|geklappt|klappte?|in ordnung|einwandfrei|fonctionn(?:e|ait|aient|é)|march(?:e|ait|aient)|"
    r"funcion(?:a|aban?|avam?|ó|ou)|(?:iba|andaba|estaba|allait) bien|estava (?:tudo )?(?:bem|normal))\b|"
    r"正常|動作し|動い|動き|できてい|できました|使えて",
    "failed": r"\b(?:fail\w*|br(?:eak|oke)\w*|crash\w*|errors?|bugs?|issues?|problems?|happen\w*|occur\w*|reproduc\w+|"
    r"wrong|raises?|throws?|hangs?|kaputt|defekt|plante|cassée?|falla|rot[ao]|falha|quebr\w+)\b",
    "no_fault": r"(?:\b(?:not|no|never|without|cannot|doesnt|didnt|dont)|n['\u2019]t) (?:\w+ ){0,2}?"
    r"(?:fail|break|crash|error|bug|issue|problem|happen|occur|reproduc|raise|throw|hang)|"
    r"\b(?:(?:keine?n?|ohne|sans|aucune?|pas de|sin|sem|no había|não havia) (?:fehler|probl[eè]m|err(?:eu|o)|souci)|"
    r"tr(?:at|itt) .{0,30}nicht auf|n[ãa]?o (?:pasaba|ocurría|acontecia|ocorria)|n['\u2019]arrivait pas|"
    r"ne se produisait pas)|問題(?:な|は?ありません)|(?:発生し|起き|起こり)(?:ません|ていません|なかった)",
    "negated": r"\b(?:not|no|never|nothing|stopp?\w*|cannot|doesnt|didnt|dont|nichts?|kein\w*|ne|pas|mal|não|nada|"
    r"(?:dej[oó]|deixou|parou) de)\b|n['\u2019]t\b|ません|ない|なく",
    "except": r"\b(?:except|apart from|other than|außer|sauf|excepto|salvo|exceto)\b|以外",
    "platform": r"^\W*(?:browser|os|operating system|platform|device|runtime|compiler|database|framework|"
    r"betriebssystem|datenbank|navigateur|navegador|ブラウザー?)\b[^:\d]{0,12}:[^,;]*$",  # the line before it
    "price": r"\b(?:total|price|amount|costs?|charged?|paid|balance|discount|tax|refund\w*|"
    r"instead of|off by|betrag|preis|montant|prix|importe|precio|preço|valor\w*)\b[^\d]{0,20}$",
    "still_fails": r"\b(?:still (?:fail|br|crash|happen|occur|see|get|the same)|"
    r"(?:no|n['\u2019]t|not) (?:help|luck|change\b)|immer noch|weiterhin|toujours|persiste|sigue|continua\b)|"
    r"まま|変わりません|直りません",
    "not_theirs": r"\b(?:(?:fix\w*|resolved|planned|deprecated|removed|added|available) (?:in|for)|should (?:we|i)|"
    r"(?:plan\w*|going|want|like|need|about|unable|n['\u2019]t|cannot|not) (?:yet |to )?(?:upgrad|updat|mov)\w*|"
    r"(?:corrigée?|corregid[ao]|corrigid[ao]|résolue?|resuelt[ao]|resolvid[ao]) (?:dans|en|na|em)|soll(?:en|ten) wir|"
    r"faut-il|(?:deb|dev)emos)\b[^\d]{0,25}$",
    "not_theirs_after": r"^\s*(?:behoben|で(?:修正|直))",
    "clause_end": r"[.!?;](?:\s|$)|\n|,(?:\s|$)|[。、]|\s(?:but|and|while|whereas|however|though|although|aber|und|"
    r"mais|et|pero|y|mas)\s",
    "used_to_work": r"\b(?:used to (?:work|be (?:able|fine|possible))|"
    r"(?:a|this|possible|likely) regression(?! (?:test|model))|"
    r"regression (?:(?:in|from|since|between) v?\d|introduced)|^regression\b|stopped working|no longer works?|"
    r"(?<!never )(?<!not )(?<!n't )(?:worked|was working|were working|was fine)\b[^.\n]{0,40}\b(?:before|previously|"
    r"until|earlier|yesterday|last (?:week|month|release|version)|(?:previous|older|old|prior) (?:version|release))|"
    r"previously worked|(?:since|after) (?:(?:we|i) (?:upgraded|updated(?= to|[,.]|$))|upgrading|updating to|"
    r"(?:the|our|your|last|this|today's|yesterday's|an?) (?:\S+ )?(?:upgrade|update|deploy|release)\b)|"
    r"(?:seit|nach) de[mr] (?:letzten )?(?:update|upgrade|aktualisierung)|funktioniert\b[^.\n]{0,30}nicht mehr|"
    r"(?:depuis|après) la (?:dernière )?mise à jour|ne (?:fonctionne|marche) plus|ya no funciona|não funciona mais|"
    r"(?:desde|tras|después de|após|depois da) (?:l?a )?(?:última )?ac?tualiza[cç]|(?:dejó|deixou|parou) de funcionar)|"
    r"(?:アップデート|アップグレード|バージョンアップ)(?:後|してから|以降)|動かなくな|以前は(?:正常|問題な|でき)",
}


def has_cue(name: str, words: str) -> bool:
    return cue(name).search(words.lower()) is not None


@cache
def cue(name: str) -> re.Pattern[str]:
    return re.compile(_CUES[name])
