"""Tie each edit of the graph to the documents that it is about. Until now it had an audience of its own."""

from collections import defaultdict
from typing import Any

from django.db import migrations
from django.db.models import Q

from infra.ids import new_id
from knowledge.claims import Reading
from knowledge.vocabulary import PREDICATES, stored_as


def ground(apps: Any, editor: Any) -> None:
    def rows(label: str) -> Any:
        return apps.get_model(label).objects.using(editor.connection.alias)

    corrections = rows("knowledge.Correction").select_related("resource")
    for organization in set(corrections.values_list("resource__organization", flat=True)):
        stating, remediations = _stated(rows("knowledge.Extraction").filter(resource__organization=organization))
        for correction in corrections.filter(resource__organization=organization):
            own, author = correction.resource, correction.resource.owner_id
            is_shared = Q(visibility="org") | Q(owner=author) | Q(visibility="groups", groups__members=author)
            documents = rows("tenants.Resource").filter(organization=organization, correction=None)
            is_judgement = correction.action in ("confirm", "reject")
            if is_judgement:
                needs = [{pk for target in correction.targets for pk in stating[tuple(target)]}]
            else:
                nodes = {part for target in correction.targets for part in target if isinstance(part, str)}
                needs = [stating[node] for node in nodes - PREDICATES.keys()]
                if correction.action == "add":  # a name that came later was its author's own
                    needs = [{pk for pk in sources if pk < own.pk} for sources in needs]
            for sources in filter(None, needs):
                readable = set(documents.filter(is_shared, pk__in=sources).values_list("pk", flat=True))
                own.grounds.create().sources.set(readable or sources)
            if any(not stating[node] for node in remediations[own.pk]):  # the documents of its case are deleted
                own.grounds.create()
            if is_judgement and own.grounds.filter(sources__in=documents.filter(is_shared)).exists():
                own.visibility = "org"  # its grounds now limit it, to every reader of the fact
                own.save(update_fields=["visibility"])
        rows("tenants.Organization").filter(pk=organization).update(access_stamp=new_id())


def _stated(extractions: Any) -> tuple[dict[Any, set[int]], dict[int, set[str]]]:
    """The documents that state each name and each edge, and the names that each approved remediation is about."""
    stating: dict[Any, set[int]] = defaultdict(set)
    remediations: dict[int, set[str]] = defaultdict(set)
    for pk, data, correction in extractions.values_list("pk", "reading", "resource__correction").iterator():
        reading = Reading.from_json(data)
        if correction:
            if any(naming.details for naming in reading.namings.values()):
                remediations[pk] = {claim.object.id for claim in reading.claims if claim.predicate == "GOVERNS"}
            continue
        for node in reading.namings:
            stating[node].add(pk)
        for claim in reading.claims:
            for subject in claim.subject.readings() or [claim.subject]:
                for object in claim.object.readings() or [claim.object]:
                    stating[subject.id, stored_as(claim.predicate), object.id].add(pk)
    return stating, remediations


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0002_change_is_contract"), ("tenants", "0002_grounds_and_leavers")]

    operations = [migrations.RunPython(ground, migrations.RunPython.noop)]
