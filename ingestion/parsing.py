"""The first stage: a version's bytes become saved blocks, or a failure with its cause."""

from collections.abc import Sequence
from itertools import groupby

from django.core.files.storage import default_storage
from django.db import transaction

from infra import jobs
from infra.errors import OverQuota
from ingestion import archives, sandbox, storage
from ingestion.jobs import DISCARD, INDEX, PARSE, weight
from ingestion.models import Content, Document, Version
from ingestion.parsers.reading import Unreadable
from ingestion.versions import CRASHED, revive
from tenants import grants
from tenants.scope import Scope, system_scope

_OUTCOME = ["status", "is_parsed", "is_partial", "format", "warnings", "error_code", "error_message"]


def _give_up(tenant: str, subject: str) -> None:
    versions = list(Version.objects.filter(pk=subject, is_parsed=False).select_related("document__resource"))
    for version in versions:
        _fail(version, Unreadable(CRASHED, "Reading this file kept failing on the server. Upload it again."))
    _save(system_scope(tenant), versions, [])


def _try_again(tenant: str, subject: str) -> None:
    revive(Version.objects.filter(pk=subject))


@jobs.handles(PARSE, on_parked=_give_up, on_retried=_try_again)
def parse(tenant: str, subjects: list[str]) -> None:
    scope = system_scope(tenant)
    waiting = Version.objects.filter(pk__in=subjects, is_parsed=False, status__in=Version.UNFINISHED)
    waiting.update(status=Version.Status.PROCESSING)
    versions = list(waiting.select_related("content", "document__resource").order_by("id"))
    contents = []
    for version in versions:
        try:
            with sandbox.parsed(version.document.path, storage.original(version.content)) as parsed:
                if parsed.format == "zip" or (version.number > 1 and version.document.members.exists()):
                    archives.replace_members(scope, version, parsed.members)
        except (Unreadable, OverQuota) as refusal:
            _fail(version, refusal)
            continue
        version.title = (version.given_title or parsed.title or version.title)[:500]
        version.format, version.warnings, version.is_partial = parsed.format, parsed.warnings, parsed.is_partial
        version.is_parsed = parsed.format != "zip"  # an archive waits for its members
        contents.append(Content(version=version, blocks=parsed.blocks))
    _save(scope, versions, contents)


@jobs.handles(DISCARD)
def discard(tenant: str, names: list[str]) -> None:
    for name in names:
        default_storage.delete(name)


def _fail(version: Version, refusal: Unreadable | OverQuota) -> None:
    version.status, version.error_code, version.error_message = Version.Status.FAILED, refusal.code, refusal.message


def _outcome(version: Version) -> dict[str, object]:
    names = _OUTCOME if version.given_title else [*_OUTCOME, "title"]
    return {name: getattr(version, name) for name in names}


@transaction.atomic
def _save(scope: Scope, versions: Sequence[Version], contents: Sequence[Content]) -> None:
    grants.lock(scope)
    alive = set(Version.objects.filter(pk__in=[version.pk for version in versions]).values_list("pk", flat=True))
    versions = [version for version in versions if version.pk in alive]
    # Most versions of a batch end alike, and one UPDATE for them all is far quicker than `bulk_update`.
    for _, alike in groupby(versions, key=_outcome):
        first, *others = alike
        Version.objects.filter(pk__in=[first.pk, *(other.pk for other in others)]).update(**_outcome(first))
    contents = [content for content in contents if content.pk in alive]
    Content.objects.bulk_create(contents, update_conflicts=True, unique_fields=["version"], update_fields=["blocks"])
    # Failed ones too: a later version may be waiting for its turn behind them.
    weights = {str(version.document.resource.number): weight(version.size) for version in versions}
    zips = {v.document_id if v.format == "zip" else v.document.archive_id for v in versions}
    for archive in Document.objects.filter(pk__in=[pk for pk in zips if pk]).select_related("resource"):
        if archives.settle(archive):
            weights[str(archive.resource.number)] = weight(0)
    jobs.enqueue(INDEX, scope.tenant, weights)
