import gc
from importlib import import_module

from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps


class CompanyMindConfig(AppConfig):
    name = "companymind"

    def ready(self) -> None:
        import_module("companymind.celery")  # so that any process which adds a job can wake a worker
        # Batches make many short-lived objects, and by default the collector rescans Django's for every 700 of them.
        gc.set_threshold(20_000)


class AdminConfig(admin_apps.SimpleAdminConfig):
    """Without autodiscovery, which would add Django's own unscoped pages."""
