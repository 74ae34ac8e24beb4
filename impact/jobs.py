"""The background work of this package."""

from infra.jobs import JobKind

REMIND = JobKind("remind", lane="impact")  # subject: the number of a contract's resource
# By e-mail or in Slack. In this lane they wait until a notice is whole.
DELIVER = JobKind("mail", lane="impact")  # subject: a notice's id
DIGEST = JobKind("digest", lane="impact")  # subject: a member's id
