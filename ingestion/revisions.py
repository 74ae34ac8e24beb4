"""Reading a version, and working out how it differs from the one in force."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import islice

from django.utils import timezone

from infra.errors import Conflict, Invalid
from ingestion import enrichment, sandbox, uploads
from ingestion.blocks import read_blocks
from ingestion.chunking import chunk
from ingestion.extraction import extract
from ingestion.extraction.proposals import Proposal
from ingestion.models import Content, Document, Version
from ingestion.parsers.reading import Unreadable
from knowledge.chunks import Chunk
from knowledge.claims import Reading
from knowledge.dates import DATE, first_date, start_of
from knowledge.evidence import Source
from knowledge.graph import store
from knowledge.graph.overlay import Edition
from knowledge.impact import changes, diff
from knowledge.impact.changes import Difference
from knowledge.models import Change
from knowledge.schema import View

_OPENING = 12  # statements, among which a document states its own date
_EFFECTIVE = re.compile(
    r"(?:(?:^|[.|,;(—–-] ?)\W*(?:(?:version )?effective(?: date)?|valid from|in force from|applies from)"
    r"|\bth(?:is|ese) [\w -]{1,40}? (?:is|are|becomes?) effective"
    r"|\bth(?:is|ese) [\w -]{1,40}? (?:(?:takes?|comes? into) (?:effect|force)|appl(?:y|ies)(?= from)))"
    rf"(?: (?:from|on|as of))?\W{{1,4}}({DATE})",
    re.I,
)


_DATING = re.compile(r"ffect|FFECT|force|alid from|ppl(?:y|ies) from")  # far quicker than the whole pattern
_STARTING = re.compile(rf"(?:from|starting|beginning|effective|as of|with effect from)(?: on| from)? ({DATE})", re.I)


@dataclass(frozen=True)
class Read:
    version: Version
    source: Source
    chunks: Sequence[Chunk]
    reading: Reading
    warnings: list[str]
    barren: set[str]


def source_of(version: Version) -> Source:
    document = version.document
    return Source(document.resource.number, document.uid, document.path, version.title, version.number)


def read(version: Version, blocks: bytes, proposed: Mapping[str, Sequence[Proposal]], barren: Sequence[str]) -> Read:
    """`barren` is what the last version's reading found no fact in, and need not be read again."""
    parsed = list(read_blocks(blocks)) if version.size < 2_000_000 else None  # a large one is streamed twice
    pieces = list(chunk(parsed or read_blocks(blocks), version.title))
    path, title = version.document.path, version.title
    page = extract(path, title, parsed or read_blocks(blocks), pieces, proposed, frozenset(barren))
    return Read(version, source_of(version), pieces, page.reading, page.warnings, page.barren)


def stated_date(chunks: Sequence[Chunk]) -> date | None:
    opening = islice((statement for one in chunks for statement in one.statements), _OPENING)
    found = next(filter(None, (_EFFECTIVE.search(s.text) for s in opening if _DATING.search(s.text))), None)
    return first_date(found[1]) if found else None


def _announced(edits: Sequence[diff.Edit]) -> datetime | None:
    """The future day from which every material edit says that it applies: "From 1 March 2027, we also…"."""
    starts = [_STARTING.match(edit.after or "") for edit in edits if edit.material]
    days = {first_date(found[1]) if found else None for found in starts}
    day = days.pop() if len(days) == 1 else None
    return start_of(day) if day and day > timezone.localdate() else None


def postponed_by(new: Read) -> list[int]:
    """The numbers of the waiting versions that this one only gives another date."""
    waiting = Content.objects.filter(version__document=new.version.document, version__is_scheduled=True)
    rows = waiting.filter(version__number__lt=new.version.number).values_list(
        "version__number", "version__title", "blocks"
    )
    return [
        number
        for number, title, blocks in rows
        if not any(e.material for e in diff.compare(chunk(read_blocks(bytes(blocks or b"")), title), new.chunks)[0])
    ]


def saved_reading(view: View, version: Version) -> Reading:
    """The version in force has its reading in the graph's store. The others keep theirs."""
    if (kept := Content.objects.filter(version=version).values_list("reading", flat=True).first()) is not None:
        return Reading.from_json(kept)
    number = version.document.resource.number
    return store.saved(view, [number]).get(number, Reading())


def keep_reading(version: Version, reading: Reading) -> None:
    Content.objects.filter(version=version).update(reading=reading.to_json())


def edition(view: View, version: Version, reading: Reading | None = None) -> Edition:
    source = source_of(version)
    return Edition(source, store.resolved(view, source.number, reading or saved_reading(view, version)))


def change_of(view: View, old: Version, old_reading: Reading, new: Read) -> Change:
    """Unsaved. A date that the old version stated too is no date for the change."""
    version = new.version
    blocks = Content.objects.filter(version=old).values_list("blocks", flat=True).first()
    old_chunks = list(chunk(read_blocks(bytes(blocks)), old.title)) if blocks else []
    if version.effective_at is None and (stated := stated_date(new.chunks)) and stated != stated_date(old_chunks):
        version.effective_at = start_of(stated)
    edits, is_truncated = diff.compare(old_chunks, new.chunks)
    version.effective_at = version.effective_at or _announced(edits)
    before, after = edition(view, old, old_reading), edition(view, version, new.reading)
    difference = Difference.between(before.reading, after.reading)
    return changes.draft(
        view.scope,
        version.document.resource,
        Change.Kind.VERSION,
        at=version.starts_at,
        author=version.uploaded_by,
        state=Change.State.SCHEDULED if version.starts_at > timezone.now() else Change.State.IN_FORCE,
        document_id=new.source.id,
        path=new.source.path,
        version=version.number,
        previous=old.number,
        reference=version.reference,
        **changes.described(edits, difference, is_truncated=is_truncated),
    )


def candidate(view: View, document: Document, upload: uploads.Upload) -> tuple[Change, Edition]:
    """What this would change if it were uploaded. Nothing is stored."""
    uploads.require_size(len(upload.data))
    if document.current is None or document.latest is None:
        raise Conflict("This document has no version in force to compare with.", code="not_ready")
    document.current.document = document
    try:
        with sandbox.parsed(upload.path, upload.data) as parsed:
            title, blocks = document.current.given_title or parsed.title or document.current.title, parsed.blocks
    except Unreadable as refusal:
        raise Invalid(refusal.message, code=refusal.code) from None
    version = Version(
        document=document,
        number=document.latest.number + 1,
        title=title,
        size=len(upload.data),
        effective_at=upload.effective_at,
        uploaded_by=view.scope.member,
        created_at=timezone.now(),
    )
    new = read(version, blocks, enrichment.saved([document.pk])[document.pk], ())
    change = change_of(view, document.current, saved_reading(view, document.current), new)
    return change, edition(view, version, new.reading)
