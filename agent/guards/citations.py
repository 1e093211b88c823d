"""Keeps of a model's claims only what the servers showed in this run, and says what was dropped."""

import re
from dataclasses import dataclass, field

from agent.guards import filters
from agent.guards.findings import ProposedId, ProposedLocation, ProposedSuspect
from agent.guards.seen_evidence import SeenEvidence
from agent.report.schema import SimilarTicket
from servers.git.schema import Commit, Location, Suspect
from servers.sentry.schema import Issue
from servers.zendesk.schema import TicketHit

UNVERIFIED = "[unverified]"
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
_NOT_A_FILE = re.compile(r"[A-Z][a-z]+\.js|(?:response|request|res|req|resp|self|this)\.\w+")
_STANDARD = re.compile(r"(?:UTF|SHA|ISO|RFC|AES|RSA|TLS|HTTP|PEP|IEEE|UTC|GMT|YYYY|DD|MM)-")


def supported(evidence: object) -> bool:
    """A function of its own, so that a test can switch off every citation check and see the evals fail."""
    return bool(evidence)


@dataclass
class CitationChecker:
    seen: SeenEvidence
    gaps: list[str] = field(default_factory=list)
    cites: dict[str, list[str]] = field(default_factory=dict)

    def prose(self, name: str, text: str) -> str:
        """The text, cleaned, with each citation that nothing supports struck out."""

        def check(claim: re.Match[str]) -> str:
            key, evidence = self._look_up(claim)
            if key is None:
                return claim[0]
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
            self.cites[name] = list(dict.fromkeys([*self.cites.get(name, []), *self.seen.sources_of([key])]))
            return True
        self.add_gap(f"Dropped from the model's {name}, as this run's evidence does not hold it: {quoted(claim)}")
        return False

    def add_gap(self, gap: str) -> None:
        if gap not in self.gaps:
            self.gaps.append(gap)

    def location(self, place: ProposedLocation, earlier: list[Location]) -> Location | None:
        files = [key for key in self.seen.files if key[1] == place.path and place.repo in (None, "", key[0])]
        if not self.keep("locations", place.path, place.path, files) or not files:
            return None
        repo, path = files[0]
        known = next((each for each in earlier if (each.repo, each.path) == (repo, path)), None)
        line, function = place.line, place.function
        if line and not self.keep("locations", f"{path}:{line}", path, line in self.seen.files.get((repo, path), ())):
            line = None
        if function and not self.keep("locations", function, path, self._knows_function(function)):
            function = None
        base = known or Location(repo=repo, path=path, confidence=UNSTATED_CONFIDENCE)
        if (function and function != base.function) or not known:  # the first pass's reasons were for another place
            base = Location(repo=repo, path=path, function=function, confidence=base.confidence)
        confidence = base.confidence if place.confidence is None else place.confidence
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
            lines = self._lines_of(path)
            if claim["line"]:
                return path, int(claim["line"]) in (lines or ())
            return (None, None) if _NOT_A_FILE.fullmatch(path) else (path, lines is not None or seen.mentions(path))
        if line := claim["bare_line"]:
            shown = {frame.line for frame in seen.frames}.union(*seen.files.values())
            return claim[0], int(line) in shown or seen.mentions(f"line {line}")
        if sha := claim["sha"]:
            if sha.isdecimal() and not claim["commit"] and len(sha) < 40:
                return None, None
            known = [*seen.commits, *seen.possible_fixes, *(each.sha for each in seen.revisions.values())]
            # A ticket may hold any hex id, but only Git can say that one is a commit.
            as_id = not claim["commit"] and len(sha) < 40 and seen.mentions(sha)
            return sha[:7], as_id or any(full.startswith(sha) for full in known)
        if number := claim["number"]:
            linked = {link.ticket_id for page in seen.pages for link in page.links}
            return f"#{number}", int(number) in {*seen.tickets, *linked} or (
                not claim["ticket"] and seen.mentions(number)
            )
        issue = claim["issue"]
        if not claim["sentry"] and (_STANDARD.match(issue) or not re.search(r"\d", issue)):
            return (issue, True) if seen.issue(issue) else (None, None)
        return issue, seen.issue(issue) or (not claim["sentry"] and seen.mentions(issue))

    def _lines_of(self, path: str) -> set[int] | None:
        """The lines shown of the files that this path, or this end of a path, may mean. None if there are none."""
        tail = "/" + path.removeprefix("./").lstrip("/")
        shown = [lines for (repo, known), lines in self.seen.files.items() if f"/{repo}/{known}".endswith(tail)]
        frames = [frame for frame in self.seen.frames if ("/" + frame.file.replace("\\", "/")).endswith(tail)]
        return {frame.line for frame in frames if frame.line}.union(*shown) if shown or frames else None

    def _knows_function(self, function: str) -> bool:
        return all(self.seen.mentions(part) for part in re.split(r"\.|::|#", function.removesuffix("()")))


def quoted(claim: str) -> str:
    return " ".join(filters.from_model(claim).split())[:LONGEST_QUOTE]
