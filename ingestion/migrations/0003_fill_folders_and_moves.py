"""Fill the new columns, take members' names out of archives, and date the erasure of what leavers left behind."""

import gzip
from collections import Counter
from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import F
from django.utils import timezone

from ingestion.paths import plain_name


def fill(apps: Any, editor: Any) -> None:
    def rows(label: str) -> Any:
        return apps.get_model(label).objects.using(editor.connection.alias)

    def audience(resource: Any) -> tuple[str, set[int]]:
        return resource.visibility, set(resource.groups.values_list("pk", flat=True))

    documents, versions = rows("ingestion.Document"), rows("ingestion.Version")
    documents.update(first_path=F("path"))
    for pk, path in list(documents.values_list("pk", "path")):
        documents.filter(pk=pk).update(plain_name=plain_name(path))
    for document in list(documents.exclude(resource__visibility="org").select_related("resource", "archive__resource")):
        if not (document.archive and audience(document.archive.resource) == audience(document.resource)):
            documents.filter(pk=document.pk).update(inherits_sharing=False)

    archives = versions.filter(format="zip")
    archives.filter(size__gt=0, content__inline=b"").update(sha256="")
    rows("ingestion.Content").filter(version__in=archives).update(blocks=gzip.compress(b"", mtime=0))
    for version in list(archives.select_related("document__resource", "document__organization")):
        counts = Counter(warning.partition(":")[0] for warning in version.warnings if ":" in warning)
        version.warnings = [f"{what}: some of its files. Each file says why." for what in counts]
        version.save(update_fields=["warnings"])
        resource, tenant = version.document.resource, version.document.organization.uid
        listed = rows("knowledge.Change").filter(resource=resource, version=version.number)
        listed.update(edits=[], summary="The archive was replaced.")
        if version.pk == version.document.current_id:
            rows("infra.Job").create(
                tenant=tenant, lane="index", kind="move", subjects=[str(resource.number)], weight=4
            )

    later, leavers = timezone.now() + timedelta(days=30), rows("tenants.Member").filter(is_active=False)
    leavers.update(erase_after=later)
    for tenant in set(leavers.values_list("organization__uid", flat=True)):
        job = {"lane": "index", "kind": "erase_leavers_documents", "subjects": [""], "weight": 1000}
        rows("infra.Job").create(tenant=tenant, state="waiting", run_after=later, **job)


class Migration(migrations.Migration):
    dependencies = [
        ("infra", "0002_patience_and_total_spending"),
        ("ingestion", "0002_folders_and_moves"),
        ("knowledge", "0002_change_is_contract"),
    ]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
