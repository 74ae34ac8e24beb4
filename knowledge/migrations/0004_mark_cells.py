"""Format 1 kept only the text of an edited row. Mark where its cells start."""

from typing import Any

from django.db import migrations


def _mark(side: dict[str, Any] | None) -> bool:
    if not side or " | " not in side["text"]:
        return False
    marks: list[tuple[int, int]] = []
    start = 0
    for piece in side["text"].split(" | "):
        name = max(piece.find(": "), 0)
        if name or not (marks and marks[-1][1]):  # or else the bar is part of the last cell's value
            marks.append((start, name))
        start += len(piece) + len(" | ")
    side["cell_marks"] = marks
    return True


def mark_cells(apps: Any, editor: Any) -> None:
    changes = apps.get_model("knowledge", "Change").objects.using(editor.connection.alias)
    for pk in list(changes.values_list("pk", flat=True)):
        edits = changes.values_list("edits", flat=True).get(pk=pk)
        if sum(_mark(edit.get(name)) for edit in edits for name in ("old", "new", "extends")):
            changes.filter(pk=pk).update(edits=edits)


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0003_ground_corrections")]

    operations = [migrations.RunPython(mark_cells)]
