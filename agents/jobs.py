"""The background work of this package."""

from infra.jobs import JobKind

RUN = JobKind("run", lane="chat")  # subject: an answer's id
FOLLOW_UP = JobKind("approval", lane="act")  # subject: an approval's id
EXPIRE = JobKind("expire", lane="act")
SEND = JobKind("send", lane="act")
