"""Reading a version, and working out how it differs from the one in force."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.utils import timezone

from infra import offload
from infra.errors import Conflict, Invalid
from ingestion import effective_dates, judging, sandbox, uploads
from ingestion.blocks import read_blocks
from ingestion.chunking import chunk
from ingestion.extraction import candidates, extract, open_page
from ingestion.extraction.advice import Advice
from ingestion.extraction.page import Page
from ingestion.models import Content, Document, Version
from ingestion.parsers import limits
from ingestion.parsers.reading import Unreadable
from ingestion.reading.judge import Judgement
from ingestion.reading.passages import Passage
from ingestion.versions import Upload
from knowledge import changes, contracts
from knowledge.changes import Difference
from knowledge.chunks import Chunk
from knowledge.claims import Reading
from knowledge.diff import rereading
from knowledge.diff.comparison import Edit
from knowledge.diff.comparison import compare as compare_texts
from knowledge.evidence import Source
from knowledge.graph import store
from knowledge.graph.overlay import Edition
from knowledge.models import Change
from knowledge.schema import TenantGraph

_COMPARED_IN_PLACE = 20_000  # bytes of stored blocks, which are about a second's work


@dataclass(frozen=True)
class Read:
    version: Version
    source: Source
    chunks: Sequence[Chunk]
    reading: Reading
    warnings: list[str]
    advice: Advice
    judged: dict[str, Judgement]  # just now, and not yet saved
    is_complete: bool  # the judge has seen all that it should


@dataclass(frozen=True)
class Comparison:
    """What the texts of two versions show. It needs no store."""

    edits: list[Edit]
    is_truncated: bool
    effective_at: datetime | None
    is_contract: bool


def source_of(version: Version) -> Source:
    document = version.document
    return Source(document.resource.number, document.uid, document.path, version.title, version.number, document.url)


def read(version: Version, blocks: bytes, advice: Advice, *, may_judge: bool = False) -> Read:
    """With `may_judge`, a few passages that the judge has not seen are judged first."""
    page, pieces = open_version(version, blocks, advice)
    waiting = unjudged(page)
    if judged := judging.judge_at_once(waiting) if may_judge else {}:
        page, pieces = open_version(version, blocks, replace(advice, judgements={**advice.judgements, **judged}))
    extract(page, pieces)
    return Read(
        version,
        source_of(version),
        pieces,
        page.reading,
        page.warnings,
        page.advice,
        judged,
        len(judged) == len(waiting),
    )


def open_version(version: Version, blocks: bytes, advice: Advice) -> tuple[Page, list[Chunk]]:
    parsed = list(read_blocks(blocks)) if version.size < 2_000_000 else None  # a large one is streamed each time
    pieces = list(chunk(parsed or read_blocks(blocks), version.title))
    page = open_page(version.document.first_path, version.title, lambda: parsed or read_blocks(blocks), pieces, advice)
    page.present_path = version.document.path
    return page, pieces


def unjudged(page: Page) -> dict[str, Passage]:
    return {key: passage for key, passage in candidates.of(page).items() if key not in page.advice.judgements}


def reading_in_force(view: TenantGraph, version: Version, advice: Advice) -> Reading:
    """For comparing with the next. If this reader has not finished with it, it does so now, or what it has yet to
    understand would seem to have changed."""
    if version.document.read_by != judging.reader_version() and (blocks := _blocks(version)):
        again = read(version, blocks, advice, may_judge=True)
        if again.is_complete:
            return again.reading
    return saved_reading(view, version)


def chunks_of(version: Version) -> list[Chunk]:
    return list(chunk(read_blocks(blocks), version.title)) if (blocks := _blocks(version)) else []


def _blocks(version: Version) -> bytes:
    return bytes(Content.objects.filter(version=version).values_list("blocks", flat=True).first() or b"")


def saved_reading(view: TenantGraph, version: Version) -> Reading:
    """The version in force has its reading in the graph's store. The others keep theirs."""
    if (kept := Content.objects.filter(version=version).values_list("reading", flat=True).first()) is not None:
        return Reading.from_json(kept)
    number = version.document.resource.number
    return store.saved(view, [number]).get(number, Reading())


def keep_reading(version: Version, reading: Reading) -> None:
    Content.objects.filter(version=version).update(reading=reading.to_json())


def edition(view: TenantGraph, version: Version, reading: Reading | None = None) -> Edition:
    source = source_of(version)
    return Edition(source, store.resolved(view, source.number, reading or saved_reading(view, version)))


def compare(old: Sequence[Chunk], new: Read) -> Comparison:
    if new.version.is_rereading and old:  # nobody edited it, so it has no new date, and no edit that a rule must judge
        return Comparison(*rereading.compare(old, new.chunks), effective_at=None, is_contract=False)
    edits, is_truncated = compare_texts(old, new.chunks, by_meaning=True)
    names_a_contract = bool(new.reading.paper) or any(
        naming.name.kind == "contract" for naming in new.reading.namings.values()
    )
    is_contract = names_a_contract or any(contracts.reads_like_one(new.source, text) for text in (new.chunks, old))
    return Comparison(edits, is_truncated, effective_dates.of_version(old, new.chunks, edits), is_contract)


def change_of(view: TenantGraph, version: Version, before: Reading, after: Reading, comparison: Comparison) -> Change:
    """Return an unsaved Change from the version in force, if there is one, to this version."""
    document, old = version.document, version.document.current
    number = document.resource.number
    difference = Difference.between(store.resolved(view, number, before), store.resolved(view, number, after))
    fields = changes.described(
        comparison.edits, difference, is_truncated=comparison.is_truncated, is_rereading=version.is_rereading
    )
    if version.is_rereading:
        found = fields["summary"] if fields["material"] else "Nothing that it said before was wrong."
        fields |= {"summary": f"The same file was read again. {found}", "vendors": []}
    if old is None:
        fields["summary"] = f"{version.title} takes effect on {version.starts_at:%Y-%m-%d}."
    return changes.draft(
        view.scope,
        document.resource,
        Change.Kind.VERSION if old else Change.Kind.UPLOAD,
        at=version.starts_at,
        author=version.uploaded_by,
        state=Change.State.SCHEDULED if version.starts_at > timezone.now() else Change.State.IN_FORCE,
        document_id=document.uid,
        path=document.path,
        version=version.number,
        previous=old.number if old else None,
        reference="the same file, read again" if version.is_rereading else version.reference,
        is_contract=comparison.is_contract,
        **fields,
    )


def candidate(view: TenantGraph, document: Document, upload: Upload) -> tuple[Change, Edition]:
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
    old, advice = _blocks(document.current), judging.advice_for(view.scope, [document.pk])[document.pk]
    texts = (version, blocks, advice, old, document.current.title)
    # This runs in a request, whose process other organisations share.
    is_short = len(old) + len(blocks) < _COMPARED_IN_PLACE and max(version.size, document.current.size) < 200_000
    reading, comparison = _examine(*texts) if is_short else offload.run(_examine, *texts, seconds=limits.SECONDS)
    version.effective_at = version.effective_at or comparison.effective_at
    change = change_of(view, version, reading_in_force(view, document.current, advice), reading, comparison)
    return change, edition(view, version, reading)


def _examine(
    version: Version, blocks: bytes, advice: Advice, old_blocks: bytes, old_title: str
) -> tuple[Reading, Comparison]:
    new = read(version, blocks, advice, may_judge=True)
    return new.reading, compare(list(chunk(read_blocks(old_blocks), old_title)), new)
