"""Asking a language model for the facts that rules miss. Each chunk is asked about once, and the reply is saved.

Nobody asks for this, so only documents that the whole organisation can read are sent.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from infra import jobs
from infra.batches import batched
from infra.llm import Chat, ModelFailed, OverBudget
from ingestion.blocks import read_blocks
from ingestion.chunking import chunk
from ingestion.extraction import proposals
from ingestion.extraction.proposals import Proposal
from ingestion.jobs import ENRICH, REREAD, weight
from ingestion.models import Content, Document, ModelReading
from knowledge.chunks import Chunk
from knowledge.statements import Kind
from tenants import grants, spending
from tenants.models import Visibility
from tenants.scope import Scope, system_scope

_CHUNKS_IN_A_CALL = 4
_CALLS_IN_A_JOB = 10  # then the seat is given up, so that other tenants get their turn
_BUDGET_SHARE = 0.5  # a bulk upload must leave something for questions
_RETRY = timedelta(minutes=30)
_BUDGET_PATIENCE = timedelta(days=93)  # a large upload may need the budgets of several months


def is_on() -> bool:
    return settings.LLM_EXTRACTION and spending.has_model()


def saved(document_ids: Iterable[int]) -> dict[int, dict[str, list[Proposal]]]:
    """For each document, the proposals by chunk."""
    found: dict[int, dict[str, list[Proposal]]] = defaultdict(dict)
    readings = ModelReading.objects.filter(document__in=document_ids)
    for document, key, facts in readings.values_list("document", "chunk", "facts"):
        found[document][key] = [Proposal(*fact) for fact in facts]
    return found


def request(scope: Scope, numbers: Iterable[int]) -> None:
    """Queue those of these documents that may be sent. Call it in the transaction that publishes or shares them."""
    if is_on():
        sendable = _sendable(scope).filter(resource__number__in=list(numbers))
        jobs.enqueue(ENRICH, scope.tenant, map(str, sendable.values_list("resource__number", flat=True)))


def _sendable(scope: Scope) -> QuerySet[Document]:
    in_force = scope.organization.documents.exclude(current=None)
    return in_force.filter(resource__visibility=Visibility.ORG) if is_on() else in_force.none()


@jobs.handles(ENRICH)
def enrich(tenant: str, subjects: list[str]) -> None:
    scope = system_scope(tenant)
    for document in _sendable(scope).filter(resource__number__in=subjects).select_related("resource"):
        waiting = _unread_chunks(document)
        now = waiting[: _CHUNKS_IN_A_CALL * _CALLS_IN_A_JOB]
        for pieces in batched(now, _CHUNKS_IN_A_CALL):
            if _sendable(scope).filter(pk=document.pk).exists():  # it may have been restricted during the last call
                _ask(scope, document, pieces)
        if len(waiting) > len(now):
            request(scope, [document.resource.number])


def _unread_chunks(document: Document) -> list[Chunk]:
    stored = Content.objects.filter(version=document.current_id or 0).values_list("blocks", "version__title").first()
    if stored is None:  # deleted just now
        return []
    blocks, title = stored
    asked = set(document.model_readings.values_list("chunk", flat=True))
    pieces = chunk(read_blocks(bytes(blocks or b"")), title)
    return [piece for piece in pieces if _has_prose(piece) and proposals.key_of(piece) not in asked]


def _has_prose(piece: Chunk) -> bool:
    return any(statement.kind in (Kind.PARAGRAPH, Kind.ITEM) for statement in piece.statements)


def _ask(scope: Scope, document: Document, pieces: Sequence[Chunk]) -> None:
    passages = "\n\n".join(f"Passage from {piece.heading}:\n{piece.text}" for piece in pieces)
    try:
        turn = spending.complete(scope, Chat(proposals.INSTRUCTIONS, passages, max_output=3000), share=_BUDGET_SHARE)
    except ModelFailed as failure:
        patience = _BUDGET_PATIENCE if isinstance(failure, OverBudget) else jobs.PATIENCE
        raise jobs.Postponed(f"Waiting, because {failure}.", until=timezone.now() + _RETRY, patience=patience) from None
    proposed = proposals.parse(turn.text)
    readings = []
    for piece in pieces:
        quoted = [fact for fact in proposed if fact.quote in piece.text]
        readings.append(ModelReading(document=document, chunk=proposals.key_of(piece), facts=quoted))
    with transaction.atomic():
        grants.lock(scope)
        if Document.objects.filter(pk=document.pk).exists():
            ModelReading.objects.bulk_create(readings, ignore_conflicts=True)
            if any(reading.facts for reading in readings):
                jobs.enqueue(REREAD, scope.tenant, {str(document.resource.number): weight(0)})
