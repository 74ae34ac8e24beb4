"""Documents as people know them, for an export."""

import io
from contextlib import suppress
from pathlib import PurePosixPath

from django.core.exceptions import ObjectDoesNotExist

from infra.errors import Conflict
from ingestion import documents
from operations.archive import Writer
from tenants.scope import Scope


def add(writer: Writer, scope: Scope) -> None:
    """Each readable document's latest file under its path. Earlier ones, and a second of one path, go under its id."""
    taken: set[str] = set()
    for document in documents.documents(scope).order_by("id").iterator():
        path = PurePosixPath(document.path.casefold())
        folders = {f"{folder}/" for folder in path.parents}
        clashes = {str(path), f"{path}/", *(folder.rstrip("/") for folder in folders)} & taken
        if not clashes:
            taken |= {str(path), *folders}
        for version in document.versions.order_by("number"):
            is_plain = version.pk == document.latest_id and not clashes
            name = f"versions/{document.uid}/{version.number}/{PurePosixPath(document.path).name}"
            with suppress(ObjectDoesNotExist, FileNotFoundError, Conflict):  # deleted, or an archive not whole
                content = io.BytesIO(documents.read_file(scope, version))
                writer.add_file(f"documents/{document.path}" if is_plain else name, content)
