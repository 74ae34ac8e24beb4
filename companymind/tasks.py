"""What a worker does when Celery wakes it."""

import threading
from contextlib import suppress
from typing import Any

from celery import signals

from companymind.celery import app
from companymind.slack.sockets import Sockets
from infra import broker, logs, metrics
from infra.inference import embedder, pairs
from infra.inference.loader import NoModel
from infra.jobs import worker
from ingestion.reading import judge
from operations import rebuilding


@app.task(name=broker.WORK_TASK)
def work(lane: str) -> None:
    worker.drain(lane)


@app.task(name="companymind.sweep")
def sweep() -> None:
    broker.beat()
    worker.sweep()


@signals.setup_logging.connect
def _keep_our_logging(**_: Any) -> None:
    """That this signal has a receiver stops Celery from setting logging up in its own way."""
    logs.capture_stray_output()


@signals.worker_ready.connect
def _start(**_: Any) -> None:
    metrics.keep_sharing()
    broker.beat()
    threading.Thread(target=fetch_models, daemon=True).start()
    threading.Thread(target=Sockets().keep_open, args=[worker.stopping], daemon=True).start()
    rebuilding.check_vectors()
    rebuilding.check_readings()


@signals.worker_shutting_down.connect
def _stop(**_: Any) -> None:
    worker.stopping.set()


def fetch_models() -> None:
    with suppress(NoModel):
        embedder.get_embedder(wait=True)
    with suppress(NoModel):
        judge.loader().fetch()  # it is loaded when there is something to read
    for model in pairs.ALL:
        with suppress(NoModel):
            model.loader().fetch()
