"""Step: tell a bug from a feature request, a question or other business. The cues are written, not fitted."""

# ruff: noqa: E501

import re
from collections import defaultdict
from typing import cast

from agent.investigate.cues import Cues
from agent.investigate.evidence import Evidence
from agent.investigate.security import reports_vulnerability
from agent.report.schema import Kind

TEXT_READ = 4000
SUBJECT_WEIGHT = 2  # a subject is the writer's own summary
STRONG, FAIR, WEAK = 3.0, 1.5, 0.75

# Each line is one habit of speech, and counts once in the subject and once in the text.
_CUES: list[tuple[Kind, float, str]] = [
    ("bug", STRONG, r"\bregress(ion|ed)\b|\bused to work|\bno longer\b|\bstopped \w+ing\b|\bworked (fine |before|in )"),
    ("bug", FAIR, r"\bcrash|\bsegfault|\bsegmentation fault|\bpanic|\bhang(s|ing)?\b|\bfreez|\bdeadlock|\bleak(s|ing)?\b"),
    ("bug", FAIR, r"\bbugs?\b|\bbroken\b|\bbreaks\b|\bbroke\b|\bcorrupt|\bglitch|\boutage\b|\b(is|are|went) down\b"),
    ("bug", FAIR, r"\bincorrect|\bwrong(ly)?\b|\bunexpected|\binconsistent|\bmismatch|\bspurious|\binvalid\b|\boff by\b"),
    ("bug", WEAK, r"\berrors?\b|\w(error|exception)\b|\bexceptions?\b|\b(http|status|a) 50[0234]\b|\braises?\b|\bthrows?\b"),
    ("bug", FAIR, r"\bfail(s|ed|ing|ures?)?\b|\btim(es|ed|ing) out\b|\bstuck\b|\bflaky\b|\bintermittent"),
    ("bug", FAIR, r"(\bnot|n'?t) (work|load|open|show|display|render|updat|respect|sav|start|appear|respond|match|send)"),
    ("bug", WEAK, r"\b(cannot|can'?t|unable to|won'?t|doesn'?t|does not|isn'?t|is not|never)\b"),
    ("bug", WEAK, r"\b(missing|ignore[sd]|lost|disappear\w*|twice|duplicated?|blank|truncated|garbled|slow|instead of|infinite loop|causes|messed up)\b"),
    ("bug", WEAK, r"\b(steps to )?repro(duce|duction)?\b|\b(actual|observed) (behaviou?r|result|output)"),
    ("bug", WEAK, r"\b(since|after) (the |we |i |last )?(upgrad|updat|deploy|release|yesterday|v?\d)"),
    ("bug", STRONG, r"fehler|funktioniert nicht|absturz|schlägt fehl|erreur|ne (fonctionne|marche) p|échoue|no funciona"),
    ("bug", STRONG, r"\bfalla\b|\berro\b|não funciona|errore|non funziona|werkt niet|ошибк|не работает"),
    ("bug", STRONG, r"エラー|失敗|不具合|できません|错误|失败|崩溃|无法|오류|실패"),
    ("feature", STRONG, r"\bfeature[ -](request|suggestion|idea)|\benhancement\b|\bproposal\b|\brfc\b|^\W*(feat|feature|enh|fr|idea|suggestion)\b"),
    ("feature", STRONG, r"(would|'d|will|could|might) be (really |very |so |super |more )?(nice|great|good|useful|helpful|cool|handy|better|awesome|convenient)"),
    ("feature", STRONG, r"\b(please|could you|can you|can we|could we) (please )?(add|support|implement|provide|offer|allow|consider)\b|\bwould love\b|\bi wish\b"),
    ("feature", STRONG, r"\A\W*(\w+: ?)*(add|allow|support|implement|provide|enable|expose|introduce|improve|make|let|offer|extend|consider)\b"),
    ("feature", FAIR, r"\A\W*(\w+: ?)*(use|remove|deprecate|replace|rename|refactor|move|drop|update|document|show|create|include|change)\b"),
    ("feature", FAIR, r"\b(add|adding) (an? |the )?(new |support|option|ability|way|setting|flag|parameter)|\bsupport for\b|\b(ability|option) to\b"),
    ("feature", FAIR, r"\b(i|we)('d| would)? (propose|suggest)\b|\bsuggestion\b|\broadmap\b|\bany plans?\b|\bnice to have\b|\bnew feature"),
    ("feature", WEAK, r"\b(i|we)('d| would) like\b|\bshould (be able|be possible|have|support|allow)\b|\b(we|it) (should|could)\b"),
    ("feature", WEAK, r"\buse[ -]cases?\b|\bmotivation\b|\bcurrently,? (there|it|we|the|only)\b|\bthere('s| is) (currently )?no (way|option)"),
    ("feature", FAIR, r"\b(added|adds|adding|request(ing)?|optional(ly)?|configurable|customi[sz]\w+|improvements?|ability|better|alternatives?)\b"),
    ("feature", WEAK, r"\bunsupported\b|\b(not|n't) (yet )?(support|implement)|\bonly (supports?|works (for|with|on))|\bsupport\b"),
    ("question", WEAK, r"\bin advance\b|\bappreciate|\bbeginner\b|\bnewbie\b|\b(tutorial|guide|instructions)\b|\bi (have |'ve )?(tried|followed)\b"),
    ("question", FAIR, r"\b(trying|try|tried|unable|attempting|how|want) to (install|build|compile|set ?up|configure|link|use|run)\b"),
    ("question", STRONG, r"\bhow (do|can|should|would|could) (i|we|you|one)\b|\A\W*how\b|\bwhere (do|can) (i|we)\b"),
    ("question", STRONG, r"\A\W*(quick )?(question|help)\b|\b(a|my|quick|one|some) questions?\b|\bquestions? (about|on|regarding)\b"),
    ("question", FAIR, r"\A\W*((what|why|where|which|does|do (i|you|we)|(can|could|should) (i|we)|is (it|there|this))\b|(when|is|are|can (it|an?|the)|do|should|will)\b[^\n]*\?)"),
    ("question", FAIR, r"\bis (it possible|there (a|any) way)\b|\bhow to\b|\bwhat('s| is| does| are) (the|a|this)\b|\bdo you (have|support|offer)\b"),
    ("question", FAIR, r"\b(any|some)(one|body) (help|know|explain|tell)|\b(please|pls|need|any) (help|advi[cs]e)\b|\bhelp me\b|\bany (ideas?|suggestions?)\b"),
    ("question", FAIR, r"\bam i (doing|missing)\b|\bwondering\b|\b(don'?t|do not) (know|understand)\b|\bnew to\b|\b(can|could) you (explain|tell|clarify|confirm)"),
    ("question", WEAK, r"\bi('m| am| was) (trying|using)\b|\bi (want|need|tried) to\b"),
    ("question", WEAK, r"\w ?\?(\s|$)"),
    ("question", FAIR, r"\bwie (kann|können)\b|\bcomment (puis|faire|peut)|¿|\bcomo (posso|faço)|方法を?教えて|でしょうか|如何|怎么"),
    ("other", STRONG, r"\brefund|\bcancel (my|our|the) (account|subscription|plan|order)|\b(delete|close) (my|our) (account|data)\b"),
    ("other", STRONG, r"\b(reset|disable|remove) (my|our|the|his|her) (password|2fa|mfa|two.factor|second factor)|\bgrant (me|us|\w+) (admin )?access"),
    ("other", STRONG, r"\bout of (the )?office\b|\bauto(matic)?[ -]?reply\b|\bunsubscribe me\b|\b(quote|quotation) for\b|\bpartnership\b|\bclose this ticket\b"),
    ("other", FAIR, r"\A\W*(re: )?(thanks?|thank you|kudos|great (job|work|support))\b|\bno (action|reply|response) (is )?needed|\b(say|said) thank"),
    ("other", STRONG, r"\b(backlinks?|guest posts?|lead generation|seo (services?|audit|packages?)|(special|limited.time|exclusive) offer|book a (quick )?call)\b"),
]  # fmt: skip
_WORDING = Cues([((kind, weight), pattern) for kind, weight, pattern in _CUES])
_DECLARED: dict[str, Kind] = {"incident": "bug", "problem": "bug", "question": "question", "task": "other"}
_TAGS: dict[str, Kind] = {"bug": "bug", "feature": "feature", "feature_request": "feature", "question": "question"}
# Code, links, and what a form's author wrote (comments, headings, prompts, tick boxes) are not the writer's wording.
_NOT_WORDING = re.compile(
    r"```.*?```|<!--.*?-->|https?://\S+|^(?:#{2,6} |[-*] \[[ xX]\])[^\n]*|^(?:- )?\*\*[^\n]*\*\*",
    re.DOTALL | re.MULTILINE,
)
_FORM_ANSWER = re.compile(
    r"(?im)^\W{0,6}(?:(?:issue|request|ticket) )?(?:type|category)\b(?:\W|</?b>){1,12}"
    r"(?:(?P<bug>bug|defect)|(?P<feature>feature|enhancement)|(?P<question>question|support|how.to))"
)


def kind_of(evidence: Evidence) -> Kind:
    ticket = evidence.ticket
    if reports_vulnerability(evidence):
        return "bug"
    scores = wording_scores(ticket.subject, evidence.report_text)
    if evidence.issues or any(error.frames for error in evidence.errors):
        scores["bug"] += 2 * STRONG
    elif evidence.errors:
        scores["bug"] += FAIR
    if declared := _DECLARED.get(ticket.type or ""):
        scores[declared] += 2 * STRONG if declared == "bug" else FAIR  # "question" is many forms' default
    for tag in _TAGS.keys() & {tag.replace("-", "_") for tag in ticket.tags}:
        scores[_TAGS[tag]] += 2 * STRONG
    return max(scores, key=scores.__getitem__)


def wording_scores(subject: str, text: str) -> dict[Kind, float]:
    # Bug is first and so wins a tie: a missed bug costs more than a needless search.
    scores: dict[Kind, float] = defaultdict(float, {"bug": WEAK})
    text = text[:TEXT_READ]
    in_text: dict[Kind, float] = defaultdict(float)
    for kind, weight in _WORDING.found_in(_NOT_WORDING.sub(" ", text)):
        in_text[kind] += weight
    # Any long text mentions errors and failures in passing, so those words soon stop counting.
    in_text["bug"] = min(in_text["bug"], STRONG + WEAK)
    for kind, weight in in_text.items():
        scores[kind] += weight
    in_subject = _WORDING.found_in(subject)
    for kind, weight in in_subject:
        scores[kind] += weight * SUBJECT_WEIGHT
    if any(kind == "bug" and weight >= FAIR for kind, weight in in_subject):
        scores["question"] /= 2  # "Why does it crash?" is a bug, politely put
    if answer := _FORM_ANSWER.search(text):
        scores[cast("Kind", answer.lastgroup)] += FAIR if answer["bug"] else 2 * STRONG  # bug is a form's default
    scores["bug"] = max(scores["bug"], FAIR)  # one stray word makes no request or question
    return scores
