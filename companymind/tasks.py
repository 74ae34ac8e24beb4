"""What a worker does when Celery wakes it."""

import threading
from contextlib import suppress
from typing import Any

from celery import signals

from companymind.celery import app
from infra import broker, embedder
from infra.jobs import worker
from ingestion import pipeline


@app.task(name=broker.WORK_TASK)
def work(lane: str) -> None:
    worker.drain(lane)


@app.task(name="companymind.sweep")
def sweep() -> None:
    broker.beat()
    worker.sweep()


@signals.worker_ready.connect
def _start(**_: Any) -> None:
    broker.beat()
    threading.Thread(target=_fetch_model, daemon=True).start()
    pipeline.check_embeddings()


@signals.worker_shutting_down.connect
def _stop(**_: Any) -> None:
    worker.stopping.set()


def _fetch_model() -> None:
    with suppress(embedder.NoEmbedder):
        embedder.get_embedder(wait=True)
