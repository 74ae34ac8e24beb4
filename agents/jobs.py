"""The background work of this package."""

from infra.jobs import JobKind

RUN = JobKind("run", lane="chat")  # subject: an answer's id
FOLLOW_UP = JobKind("approval", lane="act")  # subject: an approval's id
EXPIRE = JobKind("expire", lane="act")
SEND = JobKind("send", lane="act")
SLACK_EVENT = JobKind("slack", lane="chat")  # subject: an event's key
# This lane has one seat, so these keep their order.
SLACK_CORRECT = JobKind("slack_correct", lane="impact")  # subject: the ids of an answer and of its holding
SLACK_WITHDRAW = JobKind("slack_withdraw", lane="impact")  # subject: a message's channel and `ts`
SLACK_REFRESH = JobKind("slack_refresh", lane="impact")  # subject: an approval's id
SLACK_JOBS = (SLACK_EVENT, SLACK_CORRECT, SLACK_WITHDRAW, SLACK_REFRESH)
