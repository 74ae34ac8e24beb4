"""Runs the parsers in a child process, under caps on time and memory, so that no file can take a worker down."""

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
from pathlib import Path
from typing import Any

import psutil

from infra.supervisor import dying_with_parent
from ingestion.parsers import limits
from ingestion.parsers.reading import Member, Unreadable, damaged, over_limit

_CHECK_SECONDS = 0.05
# The parser needs none of the server's settings, and should not be able to read its secrets there.
_INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "PYTHON", "LD_LIBRARY_PATH", "OPENBLAS", "VIRTUAL_ENV")

_local = threading.local()


@dataclass(frozen=True)
class Parsed:
    format: str
    title: str
    warnings: list[str]
    is_partial: bool
    blocks: bytes
    members: Iterator[Member]  # read from disk one at a time, until the `with` block ends


class _Died(Exception):
    pass


@contextmanager
def parsed(name: str, data: bytes) -> Iterator[Parsed]:
    """Raises `Unreadable`."""
    with tempfile.TemporaryDirectory(prefix="companymind-") as temporary:
        folder = Path(temporary)
        (folder / "file").write_bytes(data)
        answer = _ask({"name": name, "folder": temporary})
        if "error" in answer:
            raise Unreadable(*answer["error"])
        members = (
            Member(
                entry["path"], (folder / f"member-{at}").read_bytes(), entry["error"] and Unreadable(*entry["error"])
            )
            for at, entry in enumerate(answer.pop("members"))
        )
        yield Parsed(**answer, blocks=(folder / "blocks").read_bytes(), members=members)


def _ask(request: dict[str, str]) -> dict[str, Any]:
    # Twice, because a child may have left for idleness just now, or been killed from outside.
    for _ in range(2):
        child = getattr(_local, "child", None) or _start()
        _local.child = None
        try:
            answer = _exchange(child, request)
        except BaseException as error:
            _end(child)
            if not isinstance(error, _Died):
                raise
            if child.returncode == 1:  # not the file's doing: a full disk, say
                raise OSError("The parsing process failed; see the worker's log") from None
        else:
            _local.child = child
            return answer
    raise damaged("file")


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "ingestion.parsers.child"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
        | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        preexec_fn=dying_with_parent(),
    )


def _exchange(child: subprocess.Popen[bytes], request: dict[str, str]) -> dict[str, Any]:
    assert child.stdin and child.stdout
    deadline = time.monotonic() + limits.SECONDS
    try:
        child.stdin.write(json.dumps(request).encode() + b"\n")
        child.stdin.flush()
        while not select.select([child.stdout], [], [], _CHECK_SECONDS)[0]:
            if time.monotonic() > deadline:
                raise over_limit(limits.SECONDS, "seconds for reading")
            # Resident memory, because a limit on address space would stop OCR from starting at all.
            if psutil.Process(child.pid).memory_info().rss > limits.MEMORY_BYTES:
                raise over_limit(limits.MEMORY_BYTES // limits.MB, "MB of memory for reading")
        return json.loads(child.stdout.readline())
    except (BrokenPipeError, psutil.Error, json.JSONDecodeError):
        raise _Died from None


def _end(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    with suppress(OSError, ValueError):
        child.communicate()
    child.wait()
