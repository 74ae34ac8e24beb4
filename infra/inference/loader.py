"""The one way to get a model: from the hub or a folder, downloaded in the background, and loaded on first use."""

import ctypes
import gc
import logging
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from django.conf import settings

from infra.ids import derived_id

logger = logging.getLogger(__name__)

T = TypeVar("T")

RETRY_SECONDS = 300
_FAILED = "could not be"


class NoModel(Exception):
    """There is no model to use now. The message says why, for users."""


class Loader(Generic[T]):
    """Loads one model once, and remembers a failure for a while so that no request waits on it again.

    `open` makes the model from its files. `prepare` is slow work that is done once after the download, and returns
    the files for `open`; with `False` it only looks for them, and raises FileNotFoundError. A model that has not
    been asked for in `idle_seconds` gives its memory back, and is loaded again when it is.
    """

    def __init__(
        self,
        job: str,
        name: str,
        files: Sequence[str],
        open: Callable[..., T],
        prepare: Callable[[list[Path], bool], list[Path]] = lambda files, _: files,
        *,
        idle_seconds: float | None = None,
    ) -> None:
        self._name, self._files, self._open, self._prepare = name, files, open, prepare
        self._called = f"the {job} model {name}"
        self._fetching, self._loading = threading.Lock(), threading.Lock()
        self._model: T | None = None
        self._idle_seconds, self._used_at = idle_seconds, 0.0
        self._released: Callable[[], T | None] = lambda: None  # gives it for as long as someone still holds it
        self._was_found = False
        self._retry_at = 0.0

    def get(self, *, wait: bool = False) -> T:
        """Unless `wait` is set, a download runs in the background and this raises meanwhile."""
        self._used_at = time.monotonic()
        model = self._model  # held here, since another thread may release it at any moment
        if model is None and time.monotonic() >= self._retry_at:
            if wait or self._on_disk():
                model = self._load()
            else:
                self._fetch_in_background()
        if model is None:
            raise NoModel(self._progress())
        return model

    def problem(self) -> str:
        """Why the model cannot be used now, or nothing. This neither downloads nor loads it."""
        self._was_found = self._was_found or bool(self._model or self._on_disk())
        has_failed = time.monotonic() < self._retry_at
        return "" if self._model or (self._was_found and not has_failed) else self._progress()

    def is_on_its_way(self) -> bool:
        """Asking sets it on its way, since this machine may have no worker that does."""
        if problem := self.problem():
            self._fetch_in_background()
        return bool(problem) and _FAILED not in problem

    def _fetch_in_background(self) -> None:
        if not self._fetching.locked():
            threading.Thread(target=self.fetch, daemon=True).start()

    def fetch(self) -> list[Path] | None:
        """Have its files on disk, without loading them."""
        with self._fetching:
            if (files := self._on_disk()) or time.monotonic() < self._retry_at:
                return files
            try:
                downloaded = self._downloaded(may_download=True)
                self._report("is being prepared")
                return self._prepare(downloaded, True)
            except Exception as error:  # the hub and the runtime share no base class
                self._fail("downloaded", error)
                return None

    def _load(self) -> T | None:
        if files := self._on_disk() or self.fetch():
            try:
                with self._loading:
                    if (model := self._model) is None:
                        model = self._released() or self._open(*files)
                        self._model, self._used_at = model, time.monotonic()
                        threading.Thread(target=self._release_when_idle, daemon=True).start()
                    return model
            except Exception as error:  # nor do the tokenizer and the runtime
                self._fail("loaded", error)
        return None

    def _release_when_idle(self) -> None:
        if self._idle_seconds is not None:
            while (left := self._used_at + self._idle_seconds - time.monotonic()) > 0:
                time.sleep(left)
            self._released, self._model = weakref.ref(self._model), None
            gc.collect()
            with suppress(AttributeError):  # glibc keeps freed memory unless it is asked not to
                ctypes.CDLL(None).malloc_trim(0)

    def _fail(self, step: str, error: Exception) -> None:
        self._retry_at = time.monotonic() + RETRY_SECONDS
        self._report(f"{_FAILED} {'loaded' if self._folder else step}")
        logger.warning("Working without %s, which could not be %s (%s)", self._called, step, type(error).__name__)

    @property
    def _folder(self) -> Path | None:
        return folder if (folder := Path(self._name).expanduser()).is_dir() else None

    def _on_disk(self) -> list[Path] | None:
        try:
            return self._prepare(self._downloaded(may_download=False), False)
        except (OSError, ValueError):
            return None

    def _downloaded(self, *, may_download: bool) -> list[Path]:
        if folder := self._folder:
            return [folder / name for name in self._files]
        from huggingface_hub import hf_hub_download  # slow to import, and most processes never need it

        download = partial(hf_hub_download, self._name, local_files_only=not may_download, tqdm_class=self._bar())
        return [Path(download(name)) for name in self._files]

    def _bar(self) -> Any:
        from tqdm import tqdm

        report = self._report

        class Bar(tqdm):
            def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
                super().__init__(total=total, initial=initial, disable=False)

            def display(self, *_: Any, **__: Any) -> None:
                report(f"is still being downloaded ({self.n // 10**6} of {(self.total or 0) // 10**6} MB)")

            def close(self) -> None:
                self.disable = True

        return Bar

    @property
    def _note(self) -> Path:
        """The worker downloads, and the web server tells people. This file lies between them."""
        return settings.DATA_DIR / "models" / derived_id(self._called)

    def _report(self, progress: str) -> None:
        with suppress(OSError):
            self._note.parent.mkdir(exist_ok=True)
            self._note.write_text(progress)

    def _progress(self) -> str:
        progress = self._note.read_text() if self._note.exists() else ""
        return f"{self._called} {progress or 'is still being downloaded'}"
