"""The background work of this package. `impact` and `operations` do some of it."""

from infra.jobs import JobKind

TRACE = JobKind("trace", lane="impact")  # subject: a change's id
# Subject: the number of a source that is new, or whose date has come. It gives a Change only if something follows.
REVIEW = JobKind("review", lane="impact")
ERASE = JobKind("erase", lane="index")  # subject: the number of a source that is gone
PROJECT = JobKind("project", lane="index")  # subject: a label and an id
APPLY_CORRECTION = JobKind("apply_correction", lane="index")
REBUILD = JobKind("rebuild", lane="index")
UPGRADE = JobKind("migrate_graph", lane="index")
