"""A record is a subject with labelled values: a table's row, or the fields under a heading."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ingestion.extraction import values
from ingestion.extraction.page import Page
from ingestion.extraction.references import decision_named, decision_references
from knowledge.claims import Name, Quote, Standing
from knowledge.language.numbers import in_digits
from knowledge.language.patterns import in_order
from knowledge.language.periods import periods_in
from knowledge.names import is_placeholder, name_key
from knowledge.vocabulary import KINDS, Family

ENTITY_ROLES = (
    "work_item",
    "decision",
    "contract",
    "customer",
    "product",
    "service",
    "system",
    "vendor",
    "person",
    "team",
)
_YES = re.compile(r"y|yes|true|x|1|✓|✔|lead", re.I)
_LEADS = re.compile(r"\b(?:lead|leader|head)\b(?! (?:gen|qual))|engineering manager|team manager", re.I)
_MAX_JOB = 500  # characters
_DETAILS = ("status", "date", "effective", "reason", "job", "email", "title")


@dataclass(frozen=True)
class Value:
    role: str
    text: str
    quote: Quote


Triple = tuple[Name, str, Name]


def entity(kind: str, text: str, standing: Standing, page: Page) -> Name:
    if kind == "decision":
        return decision_named(page, text, standing)
    return values.person(text, standing) if kind == "person" else Name.of(kind, text, standing)


class Record:
    def __init__(self, page: Page, subject: Name, given: list[Value], method: str) -> None:
        self._page, self._subject, self._method = page, subject, method
        self._given = [value for value in given if not is_placeholder(value.text) or value.role in ("lead", "notice")]
        # Any one value may consult the others, so what they say is worked out once.
        self._roles = {value.role for value in self._given}
        self._known_names: dict[tuple[str, str], list[Name]] = {}

    def read(self) -> None:
        for value in self._given:
            if value.role == "notice":
                period = next((period.text for period in periods_in(value.text)), in_digits(value.text))
                self._page.detail(self._subject, value.role, period, value.quote)
            elif value.role in _DETAILS:
                self._page.detail(self._subject, value.role, value.text, value.quote)
            elif value.role == "alias":
                aliases = [name_key(alias, self._subject.family) for alias in values.names_in(value.text)]
                self._page.name(self._subject, value.quote, aliases)
            for subject, predicate, object in self._relations(value):
                self._page.claim(subject, predicate, object, value.quote, self._method)

    def _names(self, role: str, kind: str = "") -> list[Name]:
        if (role, kind) not in self._known_names:
            given = (value for value in self._given if value.role == role)
            self._known_names[role, kind] = [name for value in given for name in self._in(value, kind or role)]
        return self._known_names[role, kind]

    def _said(self, *roles: str) -> str:
        return " ".join(value.text for value in self._given if value.role in roles)[:_MAX_JOB]

    @cached_property
    def _job(self) -> str:
        return self._said("job").lower()

    @cached_property
    def _job_or_title(self) -> str:
        return self._said("job", "title")

    @cached_property
    def _teams(self) -> list[Name]:
        own = [self._subject] if self._subject.kind == "team" else []
        return own or self._names("team") or [name for name in self._names("owner", "party") if name.kind == "team"]

    @cached_property
    def _persons(self) -> list[Name]:
        return [name for role in ("reviewer", "person", "assignee") for name in self._names(role, "person")]

    def _in(self, value: Value, kind: str, standing: Standing = Standing.LISTED) -> list[Name]:
        texts = values.names_in(value.text, is_list=kind not in ("work_item", "contract"))
        return [values.party(text) if kind == "party" else entity(kind, text, standing, self._page) for text in texts]

    def _relations(self, value: Value) -> Iterator[Triple]:
        subject, role = self._subject, value.role
        if role == "lead":
            yield from self._lead(value)
        elif subject.kind == "person":
            yield from self._of_person(value)
        elif subject.kind == "team":
            yield from self._of_team(value)
        elif role in ("owner", "team", "assignee", "reviewer", "approver", "author", "person"):
            yield from self._people(value)
        elif subject.family in (Family.WORK, Family.DECISION):
            yield from self._of_work(value)
        elif subject.family in (Family.THING, Family.TERMS):
            yield from self._of_thing(value)

    def _lead(self, value: Value) -> Iterator[Triple]:
        teams = self._teams
        if self._subject.kind == "person" and _YES.fullmatch(value.text):
            yield from ((self._subject, "LEADS", team) for team in teams)
        elif not re.fullmatch(r"[nxy✓✔]", value.text, re.I):
            yield from ((lead, "LEADS", team) for lead in self._in(value, "person") for team in teams)

    def _of_person(self, value: Value) -> Iterator[Triple]:
        subject, job = self._subject, self._job_or_title
        match value.role:
            case "team":
                for team in self._in(value, "team"):
                    yield subject, "MEMBER_OF", team
                    directs = re.search(in_order(r"\b(?:director|vp)\b", rf"\b{re.escape(team.text)}$"), job, re.I)
                    if (_LEADS.search(job) or directs) and "lead" not in self._roles:
                        yield subject, "LEADS", team
            case "manager":
                yield from ((subject, "REPORTS_TO", manager) for manager in self._in(value, "person"))
            case "work_item":
                yield from ((subject, "ASSIGNED_TO", work) for work in self._in(value, "work_item"))
            case "owns":
                yield from ((subject, "OWNS", thing) for thing in self._in(value, "service", Standing.GUESSED))

    def _of_team(self, value: Value) -> Iterator[Triple]:
        team = self._subject
        match value.role:
            case "manager":
                yield from ((lead, "LEADS", team) for lead in self._in(value, "person"))
            case "members" | "person":
                yield from ((member, "MEMBER_OF", team) for member in self._in(value, "person"))
            case "part_of":
                yield from ((team, "PART_OF", parent) for parent in self._in(value, "team"))
            case "owns" | "service" | "system" | "product":
                kind, standing = (
                    ("service", Standing.GUESSED) if value.role == "owns" else (value.role, Standing.LISTED)
                )
                yield from ((team, "OWNS", thing) for thing in self._in(value, kind, standing))

    def _people(self, value: Value) -> Iterator[Triple]:
        is_work, is_decision = self._subject.family == Family.WORK, self._subject.family == Family.DECISION
        by_job = "REVIEWER_FOR" if "review" in self._job else "OWNS" if "owner" in self._job else None
        predicate = {
            "owner": "OWNS",
            "team": "OWNS",
            "reviewer": "REVIEWER_FOR",
            "assignee": "ASSIGNED_TO" if is_work else None,
            "approver": "APPROVED" if is_decision and self._is_taken else None,
            "author": "PROPOSES" if is_decision else "AUTHORED" if is_work else None,
            "person": "ASSIGNED_TO" if is_work else by_job,
        }[value.role]
        # Beside a person, a team is theirs, and says nothing about who owns the thing.
        if value.role == "team" and len(self._persons) == 1 and not is_work:
            yield from ((self._persons[0], "MEMBER_OF", team) for team in self._in(value, "team"))
        elif predicate:
            is_login = value.role in ("assignee", "author") and value.text.islower()
            kind = "person" if is_login or value.role == "person" else "team" if value.role == "team" else "party"
            for name in self._in(value, kind):
                is_doer = is_work and name.kind == "person" and value.role == "owner"
                yield name, "ASSIGNED_TO" if is_doer else predicate, self._subject

    @cached_property
    def _is_taken(self) -> bool:
        """A proposal's approvers are those who will decide."""
        return not any(
            one.role == "status" and re.match(r"propos|pending|draft|reject", one.text, re.I) for one in self._given
        )

    def _of_work(self, value: Value) -> Iterator[Triple]:
        subject, is_work = self._subject, self._subject.family == Family.WORK
        if value.role in ("touches", "service", "system", "product", "customer", "vendor"):
            kind, standing = ("service", Standing.GUESSED) if value.role == "touches" else (value.role, Standing.LISTED)
            yield from (
                (subject, "TOUCHES" if is_work else "GOVERNS", thing) for thing in self._in(value, kind, standing)
            )
        elif value.role in ("supersedes", "superseded_by") and not is_work:
            for other in decision_references(self._page, value.text, (), bare=True):
                yield (subject, "SUPERSEDES", other) if value.role == "supersedes" else (other, "SUPERSEDES", subject)

    def _of_thing(self, value: Value) -> Iterator[Triple]:
        subject, role = self._subject, value.role
        if role in ("region", "located", "allowed"):
            # In a row with a vendor, the region is where the vendor works.
            holders = (self._names("vendor") if role == "region" else []) or [subject]
            is_party = subject.kind in ("customer", "contract")
            predicate = (
                "ALLOWS" if role == "allowed" else "LOCATED_IN" if role == "located" or is_party else "PROCESSES_IN"
            )
            yield from ((holder, predicate, region) for region in values.regions_in(value.text) for holder in holders)
        elif subject.kind == "contract":
            if role in ("customer", "vendor"):
                yield from ((party, "BOUND_BY", subject) for party in self._in(value, role))
            elif role == "product":
                yield from ((c, "USES", p) for p in self._in(value, role) for c in self._names("customer"))
        elif role == "contract":
            yield from ((subject, "BOUND_BY", contract) for contract in self._in(value, "contract"))
        elif role in ("depends", "used_by", "part_of"):
            for other in self._in(value, "service", Standing.GUESSED):
                predicate = "PART_OF" if role == "part_of" else "DEPENDS_ON"
                yield (other, predicate, subject) if role == "used_by" else (subject, predicate, other)
        elif role in ENTITY_ROLES and KINDS[role].family == Family.THING and role != subject.kind:
            # Customers rest on products, those on services, and those on vendors.
            is_below = ENTITY_ROLES.index(role) > ENTITY_ROLES.index(subject.kind)
            for other in self._in(value, role):
                if (subject.kind, role) == ("service", "system"):
                    is_database = re.search(r"data|db|sql", value.quote.text, re.I)
                    yield subject, "DEPENDS_ON" if is_database else "PART_OF", other
                # In a list of vendors, "Service" mostly describes what one does.
                elif subject.kind != "vendor" or role in ("customer", "product") or values.is_identifier(other.text):
                    yield (subject, "DEPENDS_ON", other) if is_below else (other, "DEPENDS_ON", subject)
