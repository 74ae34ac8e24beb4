"""Having the local judge read documents, in a lane of its own. Each passage is judged once, and the result is saved."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import timedelta
from functools import cache
from importlib.metadata import version

from django.db.models import QuerySet
from django.utils import timezone

from infra import jobs
from infra.ids import derived_id
from infra.inference.loader import RETRY_SECONDS, NoModel
from infra.inference.running import in_background, in_foreground
from ingestion import own_names
from ingestion.extraction.advice import Advice, Answer, Choice, Proposal
from ingestion.jobs import READ, weight
from ingestion.models import Document, ModelReading, SavedAnswer, SavedJudgement
from ingestion.reading import judge
from ingestion.reading.judge import Judgement
from ingestion.reading.passages import Passage
from tenants.models import Organization
from tenants.scope import Scope

PARTLY = "partly"  # in place of a reader's version: this reader, but the judge has yet to see some passages
_AT_ONCE = 120  # passages that are judged while a new version waits: a few seconds' work


@cache
def reader_version() -> str:
    """A later release, or other weights, may understand more."""
    return derived_id(version("companymind"), judge.version())


def advice_for(scope: Scope, documents: Collection[int]) -> dict[int, Advice]:
    """By the primary keys of these documents."""
    judgements, proposals, answers = (defaultdict[int, dict](dict) for _ in range(3))
    rows = SavedJudgement.objects.filter(document__in=documents)
    for document, key, result in rows.values_list("document", "passage", "result"):
        judgements[document][key] = Judgement.from_json(result)
    proposed = ModelReading.objects.filter(document__in=documents)
    for document, key, facts in proposed.values_list("document", "chunk", "facts"):
        proposals[document][key] = [Proposal(*fact) for fact in facts]
    answered = SavedAnswer.objects.filter(document__in=documents).order_by("pk")
    for document, key, *said in answered.values_list("document", "key", *Answer._fields):
        answers[document][key] = Answer(*said)
    chosen, names = list(scope.organization.column_choices.order_by("-pk")), own_names.in_use(scope)

    vendors = dict(Document.objects.filter(pk__in=documents).exclude(vendor="").values_list("pk", "vendor"))

    def choices(document: int) -> list[Choice]:
        own_first = sorted(chosen, key=lambda choice: choice.document_id != document)
        return [Choice(choice.header, choice.headers, choice.role) for choice in own_first]

    return {
        pk: Advice(judgements[pk], proposals[pk], answers[pk], choices(pk), names, vendors.get(pk, ""))
        for pk in documents
    }


def judge_at_once(passages: Mapping[str, Passage]) -> dict[str, Judgement]:
    """For an edit, whose verdicts hang on its few new passages. Nothing if they are many, or the model is not here."""
    try:
        if not 0 < len(passages) <= _AT_ONCE or judge.loader().problem():
            return {}
        return dict(zip(passages, in_foreground(judge.loader().get().judge, passages.values()), strict=True))
    except NoModel:
        return {}


def judge_in_background(passages: Mapping[str, Passage]) -> dict[str, Judgement]:
    """For a job, which waits if the model cannot be had now."""
    try:
        model = judge.loader().get(wait=True) if passages else None
    except NoModel as problem:
        later = timezone.now() + timedelta(seconds=RETRY_SECONDS)
        raise jobs.Postponed(f"Waiting, because {problem}.", until=later) from None
    return dict(zip(passages, in_background(model.judge, passages.values(), ahead=8), strict=True)) if model else {}


def save(document: int, judgements: Mapping[str, Judgement]) -> None:
    """Call with the organisation locked, so that the document is not deleted meanwhile."""
    if judgements and Document.objects.filter(pk=document).exists():
        rows = (SavedJudgement(document_id=document, passage=key, result=result) for key, result in judgements.items())
        SavedJudgement.objects.bulk_create(rows, ignore_conflicts=True)


def request(scope: Scope, sizes: Mapping[int, int]) -> None:
    """Queue documents by their numbers, with their sizes in bytes."""
    if judge.enabled():
        jobs.enqueue(READ, scope.tenant, {str(number): 4 * weight(size) for number, size in sizes.items()})


def unread(organization: Organization) -> QuerySet[Document]:
    """The documents in force that this reader has not read to the end."""
    return organization.documents.exclude(current=None).exclude(read_by=reader_version())


def catch_up(scopes: Iterable[Scope]) -> None:
    """After an upgrade, or when the model has been switched on."""
    for scope in scopes if judge.enabled() else ():
        queued = jobs.subjects_of(jobs.of_kind(READ, scope.tenant))
        sizes = unread(scope.organization).values_list("resource__number", "current__size")
        request(scope, {number: size for number, size in sizes if str(number) not in queued})


def notice() -> str:
    """What is not being read, and why. Nothing if the model is there."""
    try:
        problem = judge.loader().problem()
    except NoModel as reason:
        problem = str(reason)
    said = "Tables and plain sentences give facts, but other prose and a contract's data terms are not read"
    return problem and f"{said}, because {problem}."
