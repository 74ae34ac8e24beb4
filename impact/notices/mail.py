"""Sending notices by e-mail, where that is set up."""

import logging
import smtplib
from datetime import timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import Q
from django.utils import timezone

from impact.jobs import MAIL
from impact.models import Notice
from impact.notices import inbox
from infra import jobs
from tenants.scope import member_scope, system_scope

logger = logging.getLogger(__name__)

_MAIL_RETRY = timedelta(minutes=10)
_SUBJECTS = {
    Notice.Kind.CORRECTION: "An answer that you were given no longer holds",
    Notice.Kind.PLAN: "A plan of yours needs review",
    Notice.Kind.TASK: "Something that you keep rests on an old answer",
    Notice.Kind.CASE: "A case was assigned to you",
    Notice.Kind.QUESTION: "A question that would settle a suspected breach",
    Notice.Kind.REMINDER: "A contract's deadline is near",
    Notice.Kind.GAP: "A question may be yours to answer",
    Notice.Kind.VERIFIED: "Your question has an answer",
    Notice.Kind.SOURCE: "A source needs your attention",
    Notice.Kind.CHANGE: "A document that concerns your team has changed",
}


@jobs.handles(MAIL)
def mail(tenant: str, ids: list[str]) -> None:
    scope = system_scope(tenant)
    active = Q(member__organization=scope.organization, member__is_active=True, member__user__is_active=True)
    for notice in Notice.objects.filter(active, uid__in=ids, mailed_at=None).select_related("member__user"):
        link = settings.PUBLIC_URL and f"\n\n{settings.PUBLIC_URL}/"
        body = inbox.text_of(member_scope(notice.member), notice) + link
        try:
            subject = f"CompanyMind: {_SUBJECTS[Notice.Kind(notice.kind)]}"
            send_mail(subject, body, None, [notice.member.user.email or ""])
        except OSError as error:
            if _is_unknown_recipient(error):
                logger.warning("The mail server refused a notice's recipient")
            elif isinstance(error, smtplib.SMTPResponseException) and error.smtp_code >= 500:
                raise  # such as a wrong password, which waiting does not mend
            else:
                reason = f"Waiting for the mail server ({type(error).__name__})."
                raise jobs.Postponed(reason, until=timezone.now() + _MAIL_RETRY) from None
        else:
            Notice.objects.filter(pk=notice.pk).update(mailed_at=timezone.now())


def _is_unknown_recipient(error: OSError) -> bool:
    """A code below 500 asks the sender to come back later, as greylisting does."""
    return isinstance(error, smtplib.SMTPRecipientsRefused) and all(
        code >= 500 for code, _ in error.recipients.values()
    )
