"""Telling the admins that a source needs them."""

from django.db import transaction

from impact.models import Notice
from impact.notices import delivery
from impact.notices.items import Item
from infra import jobs
from infra.ids import derived_id
from sources import status
from sources.jobs import ALERT
from tenants import organizations
from tenants.scope import system_scope


@jobs.handles(ALERT)
@transaction.atomic
def alert(tenant: str, subjects: list[str]) -> None:
    scope = system_scope(tenant)
    for subject in subjects:
        source = scope.organization.sources.filter(uid=subject.partition(":")[0]).first()
        if not (source and (trouble := status.trouble(source))):
            continue
        for admin in organizations.admins(scope):
            item = Item(opening=f"{trouble} Open Sources to deal with it.")
            delivery.tell(scope, admin, derived_id(subject), Notice.Kind.SOURCE, item)
