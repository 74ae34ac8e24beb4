"""How much an organisation may keep: documents, and the bytes of all their versions."""

from dataclasses import dataclass

from django.conf import settings
from django.db import transaction
from django.db.models import Sum

from infra.errors import Forbidden, OverQuota
from ingestion.models import Version
from ingestion.parsers.limits import MB
from tenants import audit, grants, leavers
from tenants.models import Organization, Role
from tenants.scope import Scope


@dataclass(frozen=True)
class Amount:
    documents: int
    bytes: int


@dataclass(frozen=True)
class Standing:
    used: Amount
    allowed: Amount  # 0 for no limit


def standing(scope: Scope) -> Standing:
    """For admins only, since it counts documents that the caller may not read."""
    scope.require(Role.ADMIN, "see the quotas")
    return Standing(_used(scope.organization), _allowed(scope.organization))


@transaction.atomic
def set_quotas(scope: Scope, **quotas: int | None) -> None:
    """`documents` and `megabytes`, where None means the server's default."""
    if scope.member:
        raise Forbidden("Only the operator of this server can change a quota.")
    changes = {f"quota_{name}": value for name, value in quotas.items()}
    vars(scope.organization).update(changes)
    scope.organization.save(update_fields=changes)
    audit.record(scope, "quota.changed", scope.tenant, **quotas)


def admit(scope: Scope, more: Amount) -> None:
    """Call in the transaction that stores them.

    Counting takes time in proportion to what is stored. So a tally is kept that only grows, and the real count is
    taken only when the tally says no. Nothing that deletes has to know of it.
    """
    if not (more.documents or more.bytes):
        return
    organization = grants.lock(scope)
    allowed, used = _allowed(organization), Amount(organization.tallied_documents, organization.tallied_bytes)
    if _excess(used, more, allowed):
        used = _used(organization)
    if excess := _excess(used, more, allowed):
        raise OverQuota(
            f"This would take the organisation over its quota of {excess}. "
            "Delete some documents, or ask the operator of this server to raise it."
        )
    Organization.objects.filter(pk=organization.pk).update(
        tallied_documents=used.documents + more.documents, tallied_bytes=used.bytes + more.bytes
    )


def _excess(used: Amount, more: Amount, allowed: Amount) -> str:
    if more.documents and 0 < allowed.documents < used.documents + more.documents:
        return f"{allowed.documents:,} documents"
    if 0 < allowed.bytes < used.bytes + more.bytes:
        return f"{allowed.bytes // MB:,} MB, which counts every version"
    return ""


def _allowed(organization: Organization) -> Amount:
    documents, megabytes = organization.quota_documents, organization.quota_megabytes
    return Amount(
        settings.QUOTA_DOCUMENTS if documents is None else documents,
        (settings.QUOTA_MEGABYTES if megabytes is None else megabytes) * MB,
    )


def _used(organization: Organization) -> Amount:
    """Without what removed members left behind, which nobody can see or delete."""
    counted = organization.documents.exclude(resource__in=leavers.abandoned(organization))
    size = Version.objects.filter(document__in=counted).aggregate(size=Sum("size"))["size"]
    return Amount(counted.count(), size or 0)
