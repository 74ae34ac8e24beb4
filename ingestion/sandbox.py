"""Runs the parsers in a child process, under caps on time and memory, so that no file can take a worker down."""

import io
import json
import os
import select
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import IO, Any

import psutil
from django.conf import settings

from infra.supervisor import dying_with_parent
from ingestion.parsers import limits
from ingestion.parsers.child import send
from ingestion.parsers.reading import Unreadable, damaged, over_limit

_CHECK_SECONDS = 0.05
# The parser needs none of the server's settings, and should not find its secrets there.
_INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "PYTHON", "LD_LIBRARY_PATH", "OPENBLAS")

_local = threading.local()
_drawing = threading.BoundedSemaphore(2)


@dataclass(frozen=True)
class Packed:
    """A file in an archive. Its bytes can be read until the `with` block ends."""

    path: str
    size: int
    refusal: Unreadable | None
    _spool: IO[bytes]
    _start: int

    def read(self) -> bytes:
        self._spool.seek(self._start)
        return self._spool.read(self.size)


@dataclass(frozen=True)
class Parsed:
    format: str
    title: str
    warnings: list[str]
    is_partial: bool
    blocks: bytes
    members: list[Packed]


class _Died(Exception):
    pass


@contextmanager
def parsed(name: str, data: bytes) -> Iterator[Parsed]:
    """Raises `Unreadable`."""
    with tempfile.SpooledTemporaryFile(10 * limits.MB) as spool:
        members, outcome, blocks = _ask({"name": name}, data, spool)
        if "error" in outcome:
            raise Unreadable(*outcome["error"])
        starts = accumulate((member["size"] for member in members), initial=0)
        unpacked = [
            Packed(member["member"], member["size"], member["error"] and Unreadable(*member["error"]), spool, start)
            for member, start in zip(members, starts, strict=False)
        ]
        yield Parsed(outcome["format"], outcome["title"], outcome["warnings"], outcome["is_partial"], blocks, unpacked)


def page_picture(pdf: bytes, page: int, quote: str) -> bytes:
    """A PNG of the page with the quote marked. This serves requests, so few run at once and none leaves a process."""
    with _drawing:
        try:
            _, outcome, picture = _ask({"page": page, "quote": quote}, pdf, io.BytesIO())
        finally:
            if child := vars(_local).pop("child", None):
                child.end()
    if "error" in outcome:
        raise Unreadable(*outcome["error"])
    return picture


def _ask(request: dict[str, Any], data: bytes, spool: IO[bytes]) -> tuple[list[dict[str, Any]], dict[str, Any], bytes]:
    # Twice, because a child may have left for idleness just now, or been killed from outside.
    for _ in range(2):
        child = getattr(_local, "child", None) or _Child()
        _local.child = None
        members: list[dict[str, Any]] = []
        spool.seek(0)
        try:
            for header, content in child.replies(request, data):
                if "member" not in header:
                    _local.child = child
                    return members, header, content
                members.append(header)
                spool.write(content)
        except _Died:
            if child.end() == 1:  # an exception outside the parsers, which is not the file's doing
                raise OSError("The parsing process failed; COMPANYMIND_LOG_DETAILS shows why") from None
        except BaseException:
            child.end()
            raise
    raise damaged("file")


class _Child:
    def __init__(self) -> None:
        environment = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "ingestion.parsers.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if settings.LOG_DETAILS else subprocess.DEVNULL,  # libraries print the text they choke on
            env=environment | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            preexec_fn=dying_with_parent(),
        )
        self._received = bytearray()
        self._deadline = self._next_check = 0.0

    def replies(self, request: dict[str, Any], data: bytes) -> Iterator[tuple[dict[str, Any], bytes]]:
        assert self._process.stdin
        self._deadline, self._next_check = time.monotonic() + limits.SECONDS, time.monotonic() + _CHECK_SECONDS
        try:
            send(self._process.stdin, request, data)
            while True:
                while (end := self._received.find(b"\n")) < 0:
                    self._receive()
                header = json.loads(self._take(end + 1))
                yield header, self._take(header["size"])
        except (BrokenPipeError, psutil.Error):
            raise _Died from None

    def end(self) -> int:
        self._process.kill()
        with suppress(OSError, ValueError):
            self._process.communicate()
        return self._process.wait()

    def _take(self, size: int) -> bytes:
        while len(self._received) < size:
            self._receive()
        taken = bytes(self._received[:size])
        del self._received[:size]
        return taken

    def _receive(self) -> None:
        assert self._process.stdout
        if (now := time.monotonic()) > self._deadline:
            raise over_limit(limits.SECONDS, "seconds for reading")
        if now >= self._next_check:
            self._next_check = now + _CHECK_SECONDS
            # Resident memory, because a limit on address space would stop OCR from starting at all.
            if psutil.Process(self._process.pid).memory_info().rss > limits.MEMORY_BYTES:
                raise over_limit(limits.MEMORY_BYTES // limits.MB, "MB of memory for reading")
        waiting = select.poll()  # `select` cannot take a descriptor above 1023
        waiting.register(self._process.stdout, select.POLLIN)
        if waiting.poll(_CHECK_SECONDS * 1000):
            if not (more := os.read(self._process.stdout.fileno(), limits.MB)):
                raise _Died
            self._received += more
