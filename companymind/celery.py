"""The Celery app. Its tasks carry no work, only the word to look for some."""

import os
from typing import Any

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "companymind.settings")

SWEEP_SECONDS = 2

app = Celery("companymind", include=["companymind.tasks"])
app.set_default()


@app.add_defaults
def _configuration() -> dict[str, Any]:
    return {
        "broker_url": settings.BROKER_URL.replace("unix://", "redis+socket://"),
        "broker_connection_max_retries": None,
        "task_ignore_result": True,
        # Threads share one embedding model. Parsing has a process of its own, and leases replace time limits.
        "worker_pool": "threads",
        "worker_concurrency": 32,
        "worker_prefetch_multiplier": 0,
        "worker_enable_remote_control": False,
        "beat_scheduler": "celery.beat:Scheduler",
        "beat_schedule": {
            "sweep": {"task": "companymind.sweep", "schedule": SWEEP_SECONDS, "options": {"expires": 10}}
        },
    }
