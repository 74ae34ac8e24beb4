"""What a worker does when Celery wakes it."""

import threading
from contextlib import suppress
from typing import Any

from celery import signals

from companymind.celery import app
from infra import broker, embedder, logs, metrics
from infra.jobs import worker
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
    threading.Thread(target=_fetch_model, daemon=True).start()
    rebuilding.check_vectors()


@signals.worker_shutting_down.connect
def _stop(**_: Any) -> None:
    worker.stopping.set()


def _fetch_model() -> None:
    with suppress(embedder.NoEmbedder):
        embedder.get_embedder(wait=True)
