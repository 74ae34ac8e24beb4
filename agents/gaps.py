"""Learning from use: people rate answers, and send on the questions that the documents do not answer."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from agents import conversations, verified
from agents.models import Answer, Gap, VerifiedAnswer
from impact import people
from impact.models import Notice
from impact.notices import delivery
from impact.notices.items import Item
from impact.reliance.registering import Quotation
from infra.errors import Conflict, Invalid, NotFound
from infra.text import shorten
from knowledge.graph import linking
from knowledge.graph.directory import directory
from knowledge.schema import TenantGraph, open_graph
from knowledge.search import passages
from tenants.models import Member, Role, Visibility
from tenants.scope import Scope

_SAME_TOPIC = 0.65
_MAX_GROUPED = 1000
_NEAREST = 3  # passages, whose uploaders are asked for


def rate(scope: Scope, id: str, rating: Answer.Rating) -> Answer:
    """Only its asker sees that, unless they send the question on."""
    answer = conversations.get_answer(scope, id)
    scope.require_write(Role.VIEWER, "rate answers")
    Answer.objects.filter(pk=answer.pk).update(rating=rating)
    if rating == Answer.Rating.RIGHT:
        _close(scope, Gap.objects.filter(answer=answer))
    answer.rating = rating
    return answer


def is_wanting(answer: Answer) -> bool:
    is_unanswered = answer.status == Answer.Status.NOT_FOUND or answer.confidence == Answer.Confidence.LOOSE
    return answer.rating == Answer.Rating.WRONG or (is_unanswered and not answer.rating)


def send(scope: Scope, id: str, note: str = "") -> Gap:
    """Show the question, the note and the asker's name to the admins and the likely owner. The answer stays private."""
    answer = conversations.get_answer(scope, id)
    scope.require_write(Role.VIEWER, "send questions")
    if not is_wanting(answer):
        raise Conflict("This question was answered. Mark the answer as wrong first.")
    owner = _likely_owner(open_graph(scope), answer.question)
    with transaction.atomic():
        gap, is_new = Gap.objects.get_or_create(answer=answer, defaults={"note": note, "likely_owner": owner})
        if is_new and owner:
            _tell(scope, owner, gap.uid, Notice.Kind.GAP, Item(opening="A colleague's question waits for an answer."))
    return gap


def _likely_owner(view: TenantGraph, question: str) -> Member | None:
    """Whoever answers for what the question names, or else uploaded the nearest pages that everyone may read."""
    named = [mention.entities[0] for mention in linking.mentions(directory(view), question)]
    heads = [head for some in people.ownership(view, named).values() for owned in some for head in owned.heads]
    linked = people.members(view) if heads else {}
    nearest = [hit.passage.source.number for hit in passages.search(view, passages.prepare(view, question), _NEAREST)]
    shared = view.scope.resources().filter(number__in=nearest, visibility=Visibility.ORG).select_related("owner")
    uploaders = (resource.owner for resource in sorted(shared, key=lambda resource: nearest.index(resource.number)))
    members = filter(None, [*map(linked.get, heads), *uploaders])
    return next((member for member in members if member.is_active and member.role != Role.VIEWER), None)


def gaps(scope: Scope) -> QuerySet[Gap]:
    """All of them for an admin. Anyone else sees those of which they are the likely owner."""
    sent = Gap.objects.filter(answer__conversation__member__organization=scope.organization)
    sent = sent.select_related("answer__conversation__member__user", "likely_owner__user")
    return sent if scope.allows(Role.ADMIN) else sent.filter(likely_owner=scope.person)


@dataclass(frozen=True)
class Topic:
    """Questions that mean much the same."""

    gaps: list[Gap]

    @property
    def likely_owner(self) -> Member | None:
        owners = Counter(gap.likely_owner for gap in self.gaps if gap.likely_owner)
        return next((owner for owner, _ in owners.most_common(1)), None)


def topics(scope: Scope) -> list[Topic]:
    """The most often asked first."""
    found: list[Topic] = []
    for gap in gaps(scope).order_by("-pk")[:_MAX_GROUPED]:
        likeness = [verified.how_alike(gap.answer.question, one.gaps[0].answer.question, scope.tenant) for one in found]
        if likeness and max(likeness) >= _SAME_TOPIC:
            found[likeness.index(max(likeness))].gaps.append(gap)
        else:
            found.append(Topic([gap]))
    return sorted(found, key=lambda topic: -len(topic.gaps))


@transaction.atomic
def fill(
    view: TenantGraph, *, question: str, text: str, ids: Sequence[str] = (), quotes: Sequence[Quotation] = ()
) -> VerifiedAnswer:
    """Write a verified answer to these gaps, or to a question that nobody has sent. Their askers are told."""
    scope, filled = view.scope, list(_chosen(view.scope, ids))
    if not question:
        raise Invalid("Write the question that this answers.")
    saved = verified.write(view, [question, *(gap.answer.question for gap in filled)], text, quotes)
    for gap in filled:
        asked = f"You asked “{shorten(gap.answer.question, 200)}”"
        item = Item(opening=f"{asked} {saved.author} has answered: “{text}”", sources=[saved.resource.number])
        item.fallback, item.why_hidden = f"{asked} It was answered.", "You may not read what the answer rests on."
        _tell(scope, gap.answer.conversation.member, gap.uid, Notice.Kind.VERIFIED, item)
    dismiss(scope, ids)
    return saved


@transaction.atomic
def dismiss(scope: Scope, ids: Sequence[str]) -> None:
    scope.require_write(Role.MEMBER, "close gaps")
    _close(scope, _chosen(scope, ids))


def _close(scope: Scope, closed: Iterable[Gap]) -> None:
    ids = [gap.uid for gap in closed]
    Gap.objects.filter(uid__in=ids).delete()
    Notice.objects.filter(member__organization=scope.organization, change__in=ids, kind=Notice.Kind.GAP).delete()


def _chosen(scope: Scope, ids: Sequence[str]) -> QuerySet[Gap]:
    if len(found := gaps(scope).filter(uid__in=ids)) < len(set(ids)):
        raise NotFound("There is no such gap. It may have been answered meanwhile.")
    return found


def _tell(scope: Scope, member: Member, id: str, kind: Notice.Kind, item: Item) -> None:
    if member != scope.member:
        Notice.objects.filter(member=member, change=id).delete()
        delivery.tell(scope, member, id, kind, item)
