"""The background work of this package."""

from infra.jobs import JobKind

ERASE_ABANDONED = JobKind("erase_leavers_documents", lane="index")  # `ingestion` does it
# These outlive the organisation, so they belong to the installation.
PURGE = JobKind("purge", lane="index")  # subject: an organisation's id
DISCONNECT = JobKind("disconnect", lane="act")  # subject: a member's id
COMPACT = JobKind("compact", lane="index")
