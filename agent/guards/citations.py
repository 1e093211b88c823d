"""Keeps of a model's claims only what the servers showed in this run, and says what was dropped."""

import re
from dataclasses import dataclass, field

from agent.guards import filters
from agent.guards.findings import ProposedId, ProposedLocation, ProposedSuspect
from agent.guards.seen_evidence import SeenEvidence, lines_in
from agent.report.schema import SimilarTicket
from servers.git.schema import Commit, Location, Suspect
from servers.sentry.schema import Issue
from servers.zendesk.schema import TicketHit

UNVERIFIED = "[unverified]"
NOT_IN_GIT = "(not in Git)"
ADVICE = ("suggested_fix", "next_steps")  # these may name a file that is yet to be written
MODEL_REASON = "named by the model"
UNSTATED_CONFIDENCE = 0.5
LONGEST_QUOTE = 80

_EXTENSIONS = (
    "pyi?|[cm]?[jt]sx?|vue|go|rs|java|kts?|scala|rb|php|cs|swift|c|cc|cpp|h|hpp|exs?|sh|sql|html|s?css|ya?ml|toml|json"
    "|xml|ini|cfg|md|rst"
)
_CLAIM = re.compile(
    rf"(?<![\w./-])(?P<path>[\w./-]{{1,200}}\.(?:{_EXTENSIONS}))(?![\w(]|\.\w)"
    r"(?:(?::|#L|`?,? (?:at |on )?lines? )(?P<line>\d{1,9})\b(?:-\d+)?)?"
    r"|\b[Ll]ines? (?P<bare_line>\d{1,9})\b"
    r"|\b(?:(?P<commit>[Cc]ommit) `?)?(?<![.#-])(?P<sha>[0-9a-f]{7,40})\b(?![-])"
    r"|(?:\b(?P<ticket>[Tt]icket) #?|(?<![\w&])#)(?P<number>\d{1,18})\b"
    r"|\b(?:(?P<sentry>Sentry(?: issue)?) )?(?P<issue>[A-Z][A-Z0-9]{1,30}(?:-[A-Z0-9]{1,30}){1,4})\b"
)
_NOT_A_FILE = re.compile(r"(?:response|request|res|req|resp|self|this)\.\w+")
_LIBRARIES = (
    "node|vue|next|nuxt|nest|react|angular|ember|backbone|express|alpine|chart|d3|three|moment|day|video|hls|pdf"
    "|highlight|popper|leaflet|stripe"
)
_SETTINGS = (
    "app|application|appsettings|compose|composer|conf|config|configuration|docker-compose|manifest|package"
    "|package-lock|pom|preferences|pyproject|settings|setup|php|tsconfig|values|web"
)
_COMMON_NAME = re.compile(rf"(?:[A-Z][a-z]+|{_LIBRARIES})\.js|(?i:(?:{_SETTINGS})\.(?:ya?ml|toml|json|xml|ini|cfg))")
_STANDARD = re.compile(r"(?:UTF|SHA|ISO|RFC|AES|RSA|TLS|HTTP|PEP|IEEE|UTC|GMT|YYYY|DD|MM)-")


def supported(evidence: object) -> bool:
    """A function of its own, so that a test can switch off every citation check and see the evals fail."""
    return bool(evidence)


@dataclass
class CitationChecker:
    seen: SeenEvidence
    gaps: list[str] = field(default_factory=list)
    cites: dict[str, list[str]] = field(default_factory=dict)
    rejections: list[str] = field(default_factory=list)  # the gaps that the model could repair
    absent_files: set[str] = field(default_factory=set)  # Git was asked, and has none
    new_files: set[str] = field(default_factory=set)  # the checked patch creates them

    def prose(self, name: str, text: str) -> str:
        """The text, cleaned, with each citation that nothing supports struck out."""

        def check(claim: re.Match[str]) -> str:
            key, evidence = self._look_up(claim)
            if key is None:
                return claim[0]
            if not evidence and name in ADVICE and claim[0] in self.absent_files:
                return f"{claim[0]} {NOT_IN_GIT}"
            return claim[0] if self.keep(name, claim[0], key, evidence) else UNVERIFIED

        return _CLAIM.sub(check, filters.from_model(text, self.seen.links | {path for _, path in self.seen.files}))

    def reference(self, name: str, text: str) -> str | None:
        """One citation that stands alone, as in an answer's list."""
        text = filters.from_model(
            f"#{text}" if text.isdecimal() and not self.seen.issue(text) else text, self.seen.links
        )
        if any(self._look_up(claim)[0] for claim in _CLAIM.finditer(text)):
            return text if self.prose(name, text) == text else None
        known = self.seen.issue(text) or text in self.seen.links or (text and self.seen.mentions(text))
        return text if self.keep(name, text, text, known) else None

    def keep(self, name: str, claim: str, key: str, evidence: object) -> bool:
        if supported(evidence):
            self.cites[name] = list(dict.fromkeys([*self.cites.get(name, []), *self.seen.citations_with(key)]))
            return True
        self.reject(f"Dropped from the model's {name}, as this run's evidence does not hold it: {quoted(claim)}")
        return False

    def reject(self, gap: str) -> None:
        if gap not in self.rejections:
            self.rejections.append(gap)
        self.add_gap(gap)

    def add_gap(self, gap: str) -> None:
        if gap not in self.gaps:
            self.gaps.append(gap)

    def location(self, place: ProposedLocation, earlier: list[Location]) -> Location | None:
        files = [key for key in self.seen.files if key[1] == place.path and place.repo in (None, "", key[0])]
        if not self.keep("locations", place.path, place.path, files) or not files:
            return None
        repo, path = files[0]
        line, function = place.line, place.function
        if line and not self.keep("locations", f"{path}:{line}", path, line in self.seen.files.get((repo, path), ())):
            line = None
        if function and not self.keep("locations", function, path, self._knows_function(function)):
            function = None
        named = Location(repo=repo, path=path, function=function or None, line=line, confidence=UNSTATED_CONFIDENCE)
        # The first pass's reasons and code hold only for its own place, not for another in the same file.
        base = next((each for each in earlier if _is_same_place(named, each)), named)
        confidence = max(base.confidence, UNSTATED_CONFIDENCE) if place.confidence is None else place.confidence
        reasons = [MODEL_REASON, *base.reasons]
        return base.model_copy(update={"line": line or base.line, "confidence": confidence, "reasons": reasons})

    def commit(self, name: str, sha: str) -> Commit | None:
        commit = self.seen.commit(sha)
        return commit if self.keep(name, sha, sha[:7].lower(), commit) else None

    def suspect(self, proposed: ProposedSuspect) -> Suspect | None:
        commit = self.commit("suspect_commits", proposed.sha)
        if commit is None:
            return None
        suspect = Suspect.model_validate({"confidence": UNSTATED_CONFIDENCE} | commit.model_dump())
        confidence = suspect.confidence if proposed.confidence is None else proposed.confidence
        return suspect.model_copy(update={"confidence": confidence, "reasons": [MODEL_REASON, *suspect.reasons]})

    def similar(self, reference: ProposedId) -> SimilarTicket | None:
        number = reference.id.removeprefix("#")
        seen = next((each for each in self.seen.tickets.values() if str(each.id) == number), None)
        if not self.keep("similar_tickets", f"#{number}", f"#{number}", seen) or seen is None:
            return None
        score = seen.score if isinstance(seen, TicketHit) else 0
        return SimilarTicket(id=number, subject=seen.subject, score=score, status=seen.status, strong=True)

    def issue(self, reference: ProposedId) -> Issue | None:
        issue = self.seen.issue(reference.id)
        if not self.keep("sentry_issues", reference.id, issue.short_id if issue else reference.id, issue) or not issue:
            return None
        return issue.model_copy(update={"matched_by": issue.matched_by or "the model"})

    def owner(self, name: str) -> str | None:
        return name if self.keep("owners", name, name, name in self.seen.owners) else None

    def _look_up(self, claim: re.Match[str]) -> tuple[str | None, object]:
        """The claim's key and what supports it. There is no key when the words only look like a citation."""
        seen = self.seen
        if path := claim["path"]:
            lines = seen.lines_of(path)
            if claim["line"]:
                return path, int(claim["line"]) in (lines or ())
            if lines is not None or seen.mentions(path):
                return path, True
            is_new = any(f"/{each}".endswith(f"/{path}") for each in self.new_files)
            return (None, None) if is_new or is_common_name(path) or _NOT_A_FILE.fullmatch(path) else (path, False)
        if line := claim["bare_line"]:
            shown = {frame.line for frame in seen.frames}.union(*seen.files.values())
            return claim[0], int(line) in shown or seen.mentions(f"line {line}")
        if sha := claim["sha"]:
            if (sha.isdecimal() or sha.isalpha()) and not claim["commit"] and len(sha) < 40:  # 1234567, or "defaced"
                return None, None
            known = [*seen.commits, *seen.possible_fixes, *seen.read_at, *(one.sha for one in seen.revisions.values())]
            # A ticket may hold any hex id, but only Git can say that one is a commit.
            as_id = not claim["commit"] and len(sha) < 40 and seen.mentions(sha)
            return sha[:7], as_id or any(full.startswith(sha) for full in known)
        if number := claim["number"]:
            return f"#{number}", int(number) in seen.ticket_ids or (not claim["ticket"] and seen.mentions(number))
        issue = claim["issue"]
        if not claim["sentry"] and (_STANDARD.match(issue) or not re.search(r"\d", issue)):
            return (issue, True) if seen.issue(issue) else (None, None)
        return issue, seen.issue(issue) or (not claim["sentry"] and seen.mentions(issue))

    def _knows_function(self, function: str) -> bool:
        return all(self.seen.mentions(part) for part in _name_parts(function))


def _is_same_place(named: Location, known: Location) -> bool:
    if (named.repo, named.path) != (known.repo, known.path):
        return False
    if named.function and not f".{known.function}".endswith(f".{_name_parts(named.function)[-1]}"):
        return False
    if named.line and known.code:
        return named.line in lines_in(known.code)
    return bool(named.function) or named.line in (None, known.line)


def _name_parts(function: str) -> list[str]:
    return re.split(r"\.|::|#|->", function.removesuffix("()"))


def paths_in(text: str) -> list[str]:
    return [claim["path"] for claim in _CLAIM.finditer(text) if claim["path"]]


def is_common_name(name: str) -> bool:
    """A library, or a settings file with no folder. It names no place in the code, and anyone may know it."""
    return _COMMON_NAME.fullmatch(name) is not None


def quoted(claim: str) -> str:
    return " ".join(filters.from_model(claim).split())[:LONGEST_QUOTE]
