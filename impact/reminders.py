"""When contracts end or renew, and reminding their owners while there is still time to give notice."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import takewhile

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from impact import people
from impact.jobs import REMIND
from impact.models import CalendarLink, Notice
from impact.notices import delivery
from impact.notices.items import Item
from infra import jobs
from infra.errors import NotFound
from infra.ids import derived_id
from infra.models import Job
from knowledge import register
from knowledge.graph import facts
from knowledge.language.dates import first_date, start_of
from knowledge.language.periods import after
from knowledge.register import Contract
from knowledge.schema import TenantGraph, open_graph
from tenants import audit, grants, tokens
from tenants.models import Member, Role
from tenants.scope import Scope, colleague_scope, member_scope, system_scope

AHEAD = timedelta(days=30)  # of a deadline, its reminder goes out
_MAX_RENEWALS = 1200


@dataclass(frozen=True)
class Deadline:
    contract: Contract
    ends: date  # when the present term runs out
    renews: bool
    notice_by: date | None

    @property
    def day(self) -> date:
        """The next date that matters."""
        return self.notice_by if self.notice_by and self.notice_by >= timezone.localdate() else self.ends

    @property
    def sources(self) -> set[int]:
        timing = (self.contract.best(kind) for kind in ("effective_date", "term", "renewal", "renewal_notice"))
        return {self.contract.source.number, *(provision.source.number for provision in timing if provision)}

    @property
    def in_words(self) -> str:
        said = f"{self.contract.source.title} {'renews' if self.renews else 'ends'} on {self.ends}."
        if self.notice_by is None:
            return said
        return f"{said} Notice to stop it {'is' if self.day == self.notice_by else 'was'} due by {self.notice_by}."


def deadline_of(contract: Contract) -> Deadline | None:
    """None if its dates are not known, or it has ended. A term that is only suggested gives no date."""
    term, start, renewal = (
        contract.value("term") or "",
        first_date(contract.value("effective_date") or ""),
        contract.value("renewal"),
    )
    first_end, today = first_date(term) or (after(start, term) if start else None), timezone.localdate()
    if first_end is None:
        return None
    ends = (after(first_end, renewal or "", times=times) if times else first_end for times in range(_MAX_RENEWALS))
    end = next((end for end in takewhile(bool, ends) if end and end >= today), None)
    if end is None:
        return None
    return Deadline(contract, end, bool(renewal), after(end, contract.value("renewal_notice") or "", times=-1))


def upcoming(view: TenantGraph) -> list[Deadline]:
    """The soonest first."""
    return sorted(filter(None, map(deadline_of, register.contracts(view))), key=lambda deadline: deadline.day)


def _of(view: TenantGraph, numbers: Collection[int]) -> Iterator[Deadline]:
    """Those that draw on these sources: an amendment moves its contract's dates."""
    return (deadline for deadline in upcoming(view) if not deadline.sources.isdisjoint(numbers))


def schedule(view: TenantGraph, numbers: Collection[int]) -> None:
    """A reminder looks at the contract again when its day comes, so one that is no longer due does nothing."""
    waiting = jobs.of_kind(REMIND, view.scope.tenant).filter(state=Job.State.WAITING)
    for deadline in _of(view, numbers) if numbers else ():
        subject, moment = str(deadline.contract.source.number), start_of(deadline.day - AHEAD)
        if moment <= timezone.now():
            _remind(view, deadline)
            moment = start_of(deadline.day + timedelta(days=1))  # to find the one after it
        if subject not in jobs.subjects_of(waiting.filter(run_after=moment)):
            jobs.enqueue(REMIND, view.scope.tenant, [subject], at=moment)


@jobs.handles(REMIND)
def _when_due(tenant: str, subjects: list[str]) -> None:
    schedule(open_graph(system_scope(tenant)), [int(subject) for subject in subjects])


@transaction.atomic
def _remind(view: TenantGraph, deadline: Deadline) -> None:
    scope, sources = view.scope, sorted(deadline.sources)
    grants.lock(scope)
    if scope.resources().filter(number__in=sources).count() < len(sources):  # deleted just now
        return
    item = Item(opening=deadline.in_words, origin=deadline.contract.source.path, sources=sources)
    item.fallback = "A contract that you were reminded of is no longer available."
    for member in _owners(view, deadline):
        delivery.tell(scope, member, derived_id(deadline.contract.source.id, deadline.day), Notice.Kind.REMINDER, item)


def _owners(view: TenantGraph, deadline: Deadline) -> list[Member]:
    """Whoever owns the contract or manages its other side; or else its uploader; or else the admins."""

    def able(members: Iterable[Member]) -> list[Member]:
        readers = ((member, colleague_scope(view.scope, member.pk)) for member in dict.fromkeys(members))
        return [member for member, reader in readers if reader and reader.reads_all(deadline.sources)]

    contract, linked, members = deadline.contract, people.members(view), view.scope.organization.members
    said = facts.find(
        view, objects=list(filter(None, [contract.entity, contract.party])), predicates=["OWNS", "MANAGES"]
    )
    named = [linked[person] for person in people.staff(view, (fact.subject for fact in said)) if person in linked]
    uploader = members.filter(pk__in=view.scope.resources().filter(number=contract.source.number).values("owner"))
    return able(named) or able(uploader) or able(members.filter(role__in=[Role.ADMIN, Role.OWNER]))


@transaction.atomic
def new_calendar_token(scope: Scope) -> str:
    """For this member's calendar. Their earlier one stops working."""
    scope.require_write(Role.VIEWER, "make a calendar address")
    token = tokens.new_token()
    CalendarLink.objects.update_or_create(member=scope.person, defaults={"digest": tokens.digest(token)})
    audit.record(scope, "calendar.linked", scope.person.uid)
    return token


def calendar_reader(token: str) -> Scope:
    links = CalendarLink.objects.filter(member__is_active=True, member__user__is_active=True)
    links = links.filter(Q(member__removed_at=None) | Q(made_at__gt=F("member__removed_at")))
    if link := links.filter(digest=tokens.digest(token)).select_related("member__organization", "member__user").first():
        return member_scope(link.member)
    raise NotFound("There is no calendar at this address. Make a new address on the Contracts screen.")
