import gc
from importlib import import_module
from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.contrib.admin import apps as admin_apps
from django.core import checks


class CompanyMindConfig(AppConfig):
    name = "companymind"

    def ready(self) -> None:
        import_module("companymind.celery")  # so that any process which adds a job can wake a worker
        import_module("operations")  # it registers job handlers
        # Batches make many short-lived objects, and by default the collector rescans Django's for every 700 of them.
        gc.set_threshold(100_000)


@checks.register(checks.Tags.security, deploy=True)
def _check_protections(**_: Any) -> list[checks.CheckMessage]:
    problems = {
        "W001": settings.LOG_DETAILS and "COMPANYMIND_LOG_DETAILS is on, so logs may quote documents.",
        "W002": not settings.SIGN_IN_ATTEMPTS and "COMPANYMIND_SIGN_IN_ATTEMPTS is 0, so passwords can be guessed.",
    }
    return [checks.Warning(problem, id=f"companymind.{id}") for id, problem in problems.items() if problem]


class AdminConfig(admin_apps.SimpleAdminConfig):
    """Without autodiscovery, which would add Django's own unscoped pages."""
