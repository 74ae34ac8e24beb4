"""Give notices their structure, and queue the move of each organisation's other records from its graph to SQL."""

import re
from typing import Any

from django.db import migrations

_LEADS = {
    " Earlier I told you: ": "was",
    " relies on: ": "was",
    " That no longer holds. Now: ": "now",
    " Now: ": "now",
    " Source: ": "origin",
}
_ORIGIN_AND_PROGRESS = re.compile(r"(.{0,900}?\d{4}-\d\d-\d\d)\.(?: (.*))?", re.S)
_WHY_HIDDEN = ("You may not read what replaces it.", "A source was withdrawn.")


def _item(paragraph: dict[str, Any]) -> dict[str, Any]:
    """Format 1 stored each as one text. One that does not fall into the usual parts is kept whole."""
    opening, *rest = re.split(f"({'|'.join(_LEADS)})", paragraph["text"])
    names = [_LEADS[lead] for lead in rest[::2]]
    item = {"opening": paragraph["text"]}
    if names in (["was", "now", "origin"], ["origin"]) and (end := _ORIGIN_AND_PROGRESS.fullmatch(rest[-1])):
        parts = dict(zip(names, rest[1::2], strict=True))
        item = parts | {"opening": opening, "origin": end[1], "progress": end[2] or ""}
    fallback = paragraph.get("fallback", "")
    why = next((why for why in _WHY_HIDDEN if fallback.endswith(why)), "")
    kept = {"answer": paragraph.get("answer"), "sources": paragraph.get("sources", [])}
    return item | kept | {"fallback": fallback.removesuffix(why).strip(), "why_hidden": why}


def move(apps: Any, editor: Any) -> None:
    def rows(label: str) -> Any:
        return apps.get_model(label).objects.using(editor.connection.alias)

    for old in rows("agents.Notice").order_by("pk").iterator():
        retractions = list(old.retractions.select_related("answer").order_by("pk"))
        paragraphs = [*old.paragraphs, *(retraction.paragraph for retraction in retractions)]
        kept = ("uid", "member_id", "change", "is_advance", "kind", "read_at", "mailed_at")
        notice = rows("impact.Notice").create(
            **{name: getattr(old, name) for name in kept},
            items=list(map(_item, old.paragraphs)),
            sources=sorted({number for paragraph in paragraphs for number in paragraph["sources"]}),
        )
        rows("impact.Notice").filter(pk=notice.pk).update(created_at=old.created_at)
        for retraction in retractions:
            rows("impact.Retraction").create(
                notice=notice,
                answer_uid=retraction.answer.uid,
                question=retraction.answer.question,
                item=_item(retraction.paragraph),
                topics=retraction.topics,
                is_delivered=retraction.is_delivered,
            )
    for pk, corrections in list(rows("agents.Answer").exclude(corrections=[]).values_list("pk", "corrections")):
        rows("agents.Answer").filter(pk=pk).update(corrections=[one | {"item": _item(one)} for one in corrections])

    rows("infra.Job").filter(kind__in=["forget", "forget_again"]).update(kind="erase")
    rows("infra.Job").filter(kind="forget_conversation").delete()  # the move leaves those records behind
    with_graph = rows("tenants.Organization").filter(has_graph=True)
    with_graph.update(awaits_records=True)
    for tenant in with_graph.values_list("uid", flat=True):
        rows("infra.Job").create(tenant=tenant, lane="index", kind="migrate_graph", subjects=[""], weight=1000)


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0001_initial"),
        ("impact", "0001_initial"),
        ("ingestion", "0003_fill_folders_and_moves"),
        ("tenants", "0003_awaits_records"),
    ]

    operations = [migrations.RunPython(move)]
