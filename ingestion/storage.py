"""Keeping a version's bytes."""

import os
from pathlib import Path

from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage

from ingestion.models import Content

_INLINE_BYTES = 64 * 1024


def keep(tenant: str, data: bytes) -> Content:
    """An unsaved row for these bytes. A large file is in the file store before the upload is acknowledged."""
    if len(data) <= _INLINE_BYTES:
        return Content(inline=data)
    content = Content()
    content.file.save(tenant, ContentFile(data), save=False)
    if isinstance(content.file.storage, FileSystemStorage):
        stored = Path(content.file.path)
        for path in (stored, *stored.parents[:2]):  # the tenant's folder may be new too
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
    return content


def original(content: Content) -> bytes:
    if content.inline is not None:
        return bytes(content.inline)
    with content.file.open("rb") as file:
        return file.read()
