"""The jobs that a document passes through."""

from infra.jobs import JobKind

PARSE = JobKind("parse", lane="parse")  # subject: a version's primary key
REPARSE = JobKind("reparse", lane="parse")  # subject: a document's id
INDEX = JobKind("index", lane="index")  # subject: a resource number, as for the rest
EMBED = JobKind("embed", lane="embed")
READ = JobKind("read", lane="read")
ENRICH = JobKind("enrich", lane="extract")
REREAD = JobKind("reread", lane="index")
MOVE = JobKind("move", lane="index")
REVERT = JobKind("revert", lane="index")
DISCARD = JobKind("discard", lane="parse")  # subject: the name of a stored file

_BYTES_PER_WEIGHT = 1000
_LEAST_WEIGHT = 4


def weight(size: int) -> int:
    """Up to 250 small documents share a batch; one of a megabyte fills it."""
    return max(_LEAST_WEIGHT, size // _BYTES_PER_WEIGHT)
