"""How agents and customers word the parts of a thread, in English, German, French, Spanish, Portuguese and Japanese."""

import re


def _any_of(*alternatives: str) -> re.Pattern[str]:
    """Each must begin a word, in a script that has spaces."""
    return re.compile(rf"(?<![a-zà-ÿ])(?:{'|'.join(alternatives)})", re.IGNORECASE)


GREETING = re.compile(
    r"(?i)^(?:hi|hello|hey|dear|good (?:morning|afternoon|evening)|hallo|guten \w+|liebe[rs]?|sehr geehrte\w*|bonjour"
    r"|bonsoir|hola|buen[oa]s \w+|estimad[oa]|olá|oi|bom dia|boa \w+|prezad[oa])\b(?: [^\s,.!:]+){0,3} ?(?:[,.!:]|$) ?"
)
# It stands on a line of its own, and what follows is a signature.
SIGN_OFF = re.compile(
    r"(?im)^ *(?:-- ?|(?:(?:best|kind|warm|with|many) )*(?:regards|wishes|best|thanks|thank you|cheers|sincerely)"
    r"|all the best|(?:\w+ ){0,2}gr(?:ü|ue)(?:ß|ss)en?|(?:bien )?cordialement|(?:un )?saludos?(?: cordiales)?"
    r"|atentamente|atenciosamente|abraços?)(?:,(?: \S+){0,3}|[.!])? *$"
)
# Courtesies, promises to come back, requests for details, and the ticket's own housekeeping.
NO_ANSWER = _any_of(
    r"thank|sorry|apolog|glad\b|happy to|pleased to|(?:great|good) to (?:hear|know)|you(?:'re| are) (?:\w+ )?welcome",
    r"appreciate|understand how|hope (?:this|that|you|it)|have an? \w+ (?:day|week|evening)|patience|bear with",
    r"let (?:us|me) know|feel free|hesitate|anything else|(?:further|other|more|any) questions|reach(?:ing)? out",
    r"get in touch|here to help|(?:just|simply|can) reply|reply to this|write (?:back|to us)|new (?:ticket|request)",
    r"clos(?:e|ing) (?:this|it|out|the (?:ticket|request|case))\b(?! (?:tab|window|dialog|app|and re))|closing\W*$",
    r"mark(?:ed|ing)? (?:\w+ ){0,3}(?:solved|resolved|closed)|solving (?:this|it|the)|re-?open (?:this|the ticket)",
    r"(?:ticket|request|case) (?:#?\d+ )?(?:\w+ ){0,4}(?:closed|solved|resolved|merged|received)|merged into",
    r"duplicate of|(?:not|n't) (?:heard|received|had a)|no (?:reply|response) from you|(?:check|follow)ing (?:in|up)\b",
    r"survey|rate (?:our|the|your|my)|your feedback|look(?:ing)? into|take a look|investigating|working on",
    r"escalat|(?:pass|forward)\w* (?:\w+ ){1,3}(?:on|to|along)\b|(?:get|come) back to you|update you|keep you",
    r"(?:please|you) (?:also )?(?:send|share|provide|attach|confirm|tell)\b|be in touch",
    r"danke|vielen dank|entschuldig|tut (?:mir|uns) leid|freut (?:mich|uns)|schließen? (?:\w+ ){0,3}(?:ticket|anfrage)",
    r"weitere\w* fragen|melden (?:sie sich|uns)|weitergeleitet|wir prüfen|schönen tag|(?:senden|schicken) sie uns",
    r"merci|remerci|désolé|excuse|ravie?s?\b|hésitez|(?:clôtur|ferm)\w+ (?:\w+ )?(?:ce|le|votre) (?:ticket|demande)",
    r"transmis|reven\w+ vers vous|bonne journée|votre disposition|nous envoyer",
    r"gracias|disculp|lament|sentimos|alegra|cerra\w+ (?:el|este|su) (?:ticket|caso)|cierro|no dude|otra (?:duda|cosa)",
    r"estamos (?:revisando|investigando|analisando|verificando)|su disposición|enviarnos|envíenos",
    r"obrigad|agradec|desculp|que bom|encerra|fecha\w+ (?:o|este) (?:ticket|chamado)|disposição|encaminh|nos envi",
    r"ありがとう|申し訳|お世話に|よろしくお願い|クローズ|お気軽に|ご不明な|調査(?:中|いたし|して)|お待ちくだ|お送りくだ",
)
CONDITION = _any_of(r"(?:if|should|since|as|wenn|falls|sollte\w*|bei|da|si|se|caso|como)\b")
SUGGESTION = _any_of(r"(?:could|can|would) you (?:please )?try|versuch|probier|essay|prob(?:ar|ad)|intent|tent(?:ar|e)")
# A fix, a cause or something to do.
REMEDY = _any_of(
    r"fix|work.?around|caus|because|due to|upgrad|updat|install|restart|reset|clear|enabl|disabl|turn\w* o|switch",
    r"go to|click|select|choose|setting|sav(?:e|ing)|set\b|use\b|try\b|run\b|remov|refund|deploy|releas|\w+ > \w",
    r"behoben|ursache|aktualisier|einstellung|klick|wähl|aktivier|deaktivier|lösch|leeren|erstatt",
    r"corrig|mett\w+ à jour|paramètre|cliqu|activ|désactiv|videz|rembours",
    r"correg|solucion|actualiz|atualiz|ajuste|configura|desactiv|desativ|borr|limp|reembols",
    r"修正|原因|設定|更新|アップデート|再起動|削除|返金|お試し",
)
DID_NOT_HELP = _any_of(
    r"still (?:not|no|can|does|is|fail|get|see|hav|happen|broken|crash|the same|show)|no (?:luck|change|difference)",
    r"(?:did|does|has)(?: not|n't) (?:help|work|fix|solve|change)|same (?:error|problem|issue|result|thing)",
    r"immer noch|noch immer|weiterhin|nicht geholfen|toujours (?:pas|le|la)|rien changé|même (?:erreur|problème)",
    r"sigue (?:sin|igual|fallando)|no (?:funcionó|sirvió)|mismo (?:error|problema)",
    r"ainda não|não (?:funcionou|resolveu)|mesmo (?:erro|problema)",
    r"解決しません|直りません|改善しません|変わりません",
)
