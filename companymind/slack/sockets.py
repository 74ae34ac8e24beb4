"""Socket Mode. Each worker keeps a connection for each app that uses it, and Slack sends an event to one of them."""

import logging
import threading
import time
from functools import partial
from typing import Any

from django.db import close_old_connections

from agents.slack import events
from infra.slack import Thing, listen
from tenants import slack
from tenants.models import SlackApp

logger = logging.getLogger(__name__)

_CHECK_SECONDS, _RETRY_SECONDS = 3, 60


class Sockets:
    def __init__(self) -> None:
        # By the sealed credentials, which change whenever an owner connects again.
        self._open: dict[str, Any] = {}
        self._tried_at: dict[str, float] = {}

    def keep_open(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            try:
                self.update()
            except Exception:
                logger.exception("Could not open a connection to Slack")
            close_old_connections()
            stopping.wait(_CHECK_SECONDS)
        self.close()

    def update(self) -> None:
        apps = SlackApp.objects.filter(uses_socket=True).select_related("organization")
        wanted = {app.sealed_credentials: app for app in apps}
        for key in self._open.keys() - wanted.keys():
            self._open.pop(key).close()
        for key in wanted.keys() - self._open.keys():
            if self._tried_at.get(key, -_RETRY_SECONDS) + _RETRY_SECONDS <= time.monotonic():
                self._tried_at[key] = time.monotonic()
                with slack.noting_refusals(app := wanted[key]):
                    self._open[key] = listen(
                        slack.secret(app, "app_token"), partial(_receive, app.organization.uid, key)
                    )

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()


def _receive(tenant: str, credentials: str, payload: Thing) -> None:
    try:
        if (app := slack.app_of(tenant)) and app.sealed_credentials == credentials:
            events.receive(app, payload)
    finally:
        close_old_connections()
