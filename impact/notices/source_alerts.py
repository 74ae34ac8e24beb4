"""Telling the admins that a source needs them."""

from django.db import transaction

from impact.models import Notice
from impact.notices.items import Item
from impact.notices.writing import mail_later
from infra import jobs
from infra.ids import derived_id
from sources import status
from sources.jobs import ALERT
from tenants import organizations
from tenants.models import Role
from tenants.scope import system_scope


@jobs.handles(ALERT)
@transaction.atomic
def alert(tenant: str, subjects: list[str]) -> None:
    scope = system_scope(tenant)
    for subject in subjects:
        source = scope.organization.sources.filter(uid=subject.partition(":")[0]).first()
        if not (source and (trouble := status.trouble(source))):
            continue
        said = {"kind": Notice.Kind.SOURCE, "items": [Item(opening=f"{trouble} Open Sources to deal with it.")]}
        for admin in organizations.members(scope).filter(role__in=[Role.ADMIN, Role.OWNER]):
            notice, is_new = Notice.objects.get_or_create(member=admin, change=derived_id(subject), defaults=said)
            if is_new:
                mail_later(scope, notice)
