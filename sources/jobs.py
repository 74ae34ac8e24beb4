from infra.jobs import JobKind

LIST = JobKind("list_source", lane="list")  # subject: a source's id and its sync's, with a colon between
FETCH = JobKind("fetch_source", lane="fetch")  # subject: a source's id
ALERT = JobKind("source_alert", lane="impact")  # subject: as for LIST. `impact` takes it.
