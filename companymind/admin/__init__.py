"""Django admin. An organisation's admins see their own organisation; operators (superusers) see them all."""

from companymind.admin import agents, documents, people, records  # noqa: F401 - they register their pages
from companymind.admin.base import site

__all__ = ["site"]
