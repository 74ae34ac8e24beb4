"""Sentence embeddings from a local ONNX model."""

import logging
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from infra.caches import Recent
from infra.ids import derived_id

# Both libraries report usage unless told not to before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")

logger = logging.getLogger(__name__)

Vectors = NDArray[np.float32]

MAX_TOKENS = 256
RETRY_SECONDS = 300
_AHEAD = 32 * (os.cpu_count() or 1)  # texts
_recent: Recent[Vectors] = Recent(8192)  # about 15 MB


class NoEmbedder(Exception):
    """There is no model to use now. The message says why, for users."""


class Embedder:
    """Mean-pooled, unit-length vectors.

    Texts go through the model one at a time, on as many threads as there are cores. That is as fast
    as batching on a CPU, and a quantised model then gives a text the same vector whatever its neighbours.
    """

    def __init__(self, name: str, model: Path, tokenizer: Path) -> None:
        import onnxruntime  # slow to import, and most processes never need it
        import tokenizers

        self.name = name
        vocabulary = tokenizers.Tokenizer.from_file(str(tokenizer))
        vocabulary.truncation = tokenizers.Truncation(max_length=MAX_TOKENS)
        vocabulary.padding = None
        self._tokenizer = vocabulary.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self.dimension = len(self.embed_one("dimension"))

    def embed_one(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text[: MAX_TOKENS * 20]).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        vector = tokens.mean(axis=0) if tokens.ndim == 2 else tokens
        return vector / max(float(np.linalg.norm(vector)), 1e-9)

    def embed(self, texts: Sequence[str], *, remember_for: str = "") -> list[Vectors]:
        """For a reader who waits.

        An organisation's questions keep coming back to the same sentences, so their vectors can be remembered. It gets
        entries of its own, or the speed of an answer would show what another's documents say.
        """

        def vector(text: str) -> Vectors:
            return _recent.get(derived_id(self.name, remember_for, text), lambda: self.embed_one(text))

        return list(self._foreground.map(vector if remember_for else self.embed_one, texts))

    def embed_in_background(self, texts: Sequence[str]) -> Iterator[Vectors]:
        """Runs ahead of whoever consumes the vectors, but yields the processor to everything else.

        It runs only so far ahead, so that one caller's long list does not queue in front of another's short one.
        """
        started: deque[Future[Vectors]] = deque()
        for text in texts:
            started.append(self._background.submit(self.embed_one, text))
            if len(started) > _AHEAD:
                yield started.popleft().result()
        for future in started:
            yield future.result()

    @cached_property
    def _foreground(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(os.cpu_count())

    @cached_property
    def _background(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(os.cpu_count(), initializer=_lower_priority)


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere, niceness belongs to the whole process
        os.nice(10)


class _Loader:
    """Loads one model once, and remembers a failure for a while so that no request waits on it again."""

    def __init__(self, model: str, file: str) -> None:
        self._model, self._file = model, file
        self._downloading = threading.Lock()
        self._loading = threading.Lock()
        self._embedder: Embedder | None = None
        self._problem = f"the embedding model {model} is still being downloaded"
        self._retry_at = 0.0

    def get(self, *, wait: bool) -> Embedder:
        if self._embedder is None and time.monotonic() >= self._retry_at:
            if wait or self._on_disk():
                self._load()
            elif not self._downloading.locked():
                threading.Thread(target=self._load, daemon=True).start()
        if self._embedder is None:
            raise NoEmbedder(self._problem)
        return self._embedder

    def _on_disk(self) -> list[Path] | None:
        if (folder := Path(self._model).expanduser()).is_dir():
            return [folder / self._file, folder / "tokenizer.json"]
        try:
            return self._fetch(local_files_only=True)
        except (OSError, ValueError):
            return None

    def _fetch(self, *, local_files_only: bool) -> list[Path]:
        from huggingface_hub import hf_hub_download

        names = (self._file, "tokenizer.json")
        return [Path(hf_hub_download(self._model, name, local_files_only=local_files_only)) for name in names]

    def _load(self) -> None:
        step = "downloaded"
        try:
            if not (files := self._on_disk()):
                with self._downloading:
                    files = self._fetch(local_files_only=False)
            step = "loaded"
            with self._loading:
                self._embedder = self._embedder or Embedder(f"{self._model}/{self._file}", *files)
        except Exception as error:  # the hub, the tokenizer and the runtime share no base class
            self._problem = f"the embedding model {self._model} could not be {step}"
            self._retry_at = time.monotonic() + RETRY_SECONDS
            logger.warning("Searching by keyword only: %s (%s)", self._problem, type(error).__name__)


_loader = cache(_Loader)


def enabled() -> bool:
    return settings.EMBEDDING_MODEL.lower() != "none"


def get_embedder(*, wait: bool = False) -> Embedder:
    """The configured model. Unless `wait` is set, a download runs in the background and this raises meanwhile."""
    if not enabled():
        raise NoEmbedder("embeddings are switched off")
    return _loader(settings.EMBEDDING_MODEL, settings.EMBEDDING_FILE).get(wait=wait)
