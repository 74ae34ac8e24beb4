"""Removing a deleted document's text from what was said about it."""

from agents.models import Answer
from infra import jobs
from ingestion.stages import FORGET

WITHDRAWN = {
    "status": Answer.Status.WITHDRAWN,
    "text": "A source of this answer was withdrawn. Ask again for what holds now.",
    "entities": [],
    "focus": {},
    "citations": [],
    "trace": [],
}


@jobs.handles(FORGET)
def forget(tenant: str, numbers: list[str]) -> None:
    Answer.objects.filter(conversation__member__organization__uid=tenant, sources__number__in=numbers).update(
        **WITHDRAWN
    )
