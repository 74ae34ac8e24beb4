"""Notices by e-mail."""

import logging
import smtplib
from collections.abc import Iterator, Sequence
from datetime import timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.urls import reverse
from django.utils import timezone

from impact.models import Notice
from impact.notices import inbox
from impact.notices.transport import link_of, title_of
from infra import jobs
from tenants.scope import Scope

logger = logging.getLogger(__name__)

_RETRY = timedelta(minutes=10)


class Mail:
    def is_set_up(self, scope: Scope) -> bool:
        return bool(settings.EMAIL_HOST)

    def send(self, reader: Scope, notices: Sequence[Notice]) -> Iterator[Sequence[Notice]]:
        if not reader.person.email:
            return
        body = "\n\n\n".join(_written(reader, notice, with_title=len(notices) > 1) for notice in notices)
        try:
            send_mail(f"CompanyMind: {title_of(notices)}", body, None, [reader.person.email])
        except OSError as error:
            if _is_unknown_recipient(error):
                logger.warning("The mail server refused a notice's recipient")
                return
            if isinstance(error, smtplib.SMTPResponseException) and error.smtp_code >= 500:
                raise  # such as a wrong password, which waiting does not mend
            reason = f"Waiting for the mail server ({type(error).__name__})."
            raise jobs.Postponed(reason, until=timezone.now() + _RETRY) from None
        yield notices


def _written(reader: Scope, notice: Notice, *, with_title: bool) -> str:
    path, _ = link_of(notice) or (reverse("inbox"), "")
    parts = [
        notice.title * with_title,
        inbox.text_of(reader, notice),
        settings.PUBLIC_URL and settings.PUBLIC_URL + path,
    ]
    return "\n\n".join(filter(None, parts))


def _is_unknown_recipient(error: OSError) -> bool:
    """A code below 500 asks the sender to come back later, as greylisting does."""
    return isinstance(error, smtplib.SMTPRecipientsRefused) and all(
        code >= 500 for code, _ in error.recipients.values()
    )
