"""Keeps a set of child processes running, and leaves none behind."""

import ctypes
import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from infra import interrupts
from infra.errors import Unavailable

logger = logging.getLogger(__name__)

_PR_SET_PDEATHSIG = 1
_MAX_LOG_BYTES = 20 * 1024 * 1024
_STEADY_SECONDS = 10
_STOP_SECONDS = 8


@dataclass(frozen=True)
class Service:
    name: str
    command: Sequence[str]
    ready: Callable[[], bool] = lambda: True
    environment: Mapping[str, str] = field(default_factory=dict)
    remedies: Mapping[str, str] = field(default_factory=dict)  # by words in its log, for when it will not start
    open_files: Sequence[int] = ()  # descriptors that it inherits


@dataclass
class _Child:
    service: Service
    process: subprocess.Popen[bytes]
    started_at: float
    quick_deaths: int = 0
    restart_at: float | None = None


class Supervisor:
    """Each child leads a process group, so whatever it started goes with it.

    All stay in one session. Linux gives each session an equal share of the processor and weighs niceness only
    within it, so a worker with a session of its own would not give way to the web process.
    """

    def __init__(self, folder: Path) -> None:
        self._logs = folder / "logs"
        self._logs.mkdir(parents=True, exist_ok=True)
        self._record = folder / "processes.json"
        self._children: dict[str, _Child] = {}

    def __enter__(self) -> "Supervisor":
        self._end_leftovers()
        return self

    @interrupts.deferred()
    def __exit__(self, *_: object) -> None:
        # In reverse, so that the stores outlive their clients.
        for child in reversed(self._children.values()):
            if child.restart_at is None:
                child.process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    child.process.wait(_STOP_SECONDS)
                _kill_group(child.process.pid)
                child.process.wait()
        self._record.unlink(missing_ok=True)

    def start(self, *services: Service) -> None:
        """Start the services together and wait until each is ready."""
        for service in services:
            self._spawn(service)
        for service in services:
            while not service.ready():
                if self._has_stopped(service):
                    log = self._log(service)
                    tail = "\n".join(log.read_text(errors="replace").splitlines()[-12:])
                    problem = f"The {service.name} process stopped while starting. The end of {log}:\n{tail}"
                    remedies = {remedy for words, remedy in service.remedies.items() if words in tail}
                    raise Unavailable("\n".join([problem, *remedies]))
                time.sleep(0.05)

    @interrupts.deferred()
    def tend(self) -> None:
        """Restart the children that have died. One that keeps dying is restarted more slowly."""
        now = time.monotonic()
        for child in list(self._children.values()):
            _rotate(self._log(child.service))
            if child.restart_at is None and child.process.poll() is not None:
                _kill_group(child.process.pid)
                child.quick_deaths = child.quick_deaths + 1 if now - child.started_at < _STEADY_SECONDS else 0
                child.restart_at = now + min(child.quick_deaths, _STEADY_SECONDS) / 2
                logger.warning("The %s stopped; restarting it. See %s", child.service.name, self._log(child.service))
            if child.restart_at is not None and now >= child.restart_at:
                self._spawn(child.service).quick_deaths = child.quick_deaths

    @interrupts.deferred()
    def _has_stopped(self, service: Service) -> bool:
        return self._children[service.name].process.poll() is not None

    def _log(self, service: Service) -> Path:
        return self._logs / f"{service.name}.log"

    @interrupts.deferred()
    def _spawn(self, service: Service) -> _Child:
        with self._log(service).open("ab") as log:
            process = subprocess.Popen(
                service.command,
                env={**os.environ, **service.environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=service.open_files,
                process_group=0,
                preexec_fn=dying_with_parent(),
            )
        child = self._children[service.name] = _Child(service, process, time.monotonic())
        running = {name: _identity(other.process.pid) for name, other in self._children.items()}
        with suppress(OSError):  # a full disk must not stop a restart
            self._record.write_text(json.dumps(running))
        return child

    def _end_leftovers(self) -> None:
        """End the children of a supervisor that was killed. The start time tells them from a reused pid."""
        with suppress(FileNotFoundError, ValueError):
            for recorded in json.loads(self._record.read_text()).values():
                if recorded and _identity(recorded["pid"]) == recorded:
                    _kill_group(recorded["pid"])


def dying_with_parent() -> Callable[[], object] | None:
    """A `preexec_fn` that has Linux kill the child when the thread that started it is gone."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _rotate(log: Path) -> None:
    """In place, since a child holds the file open. It appends, so it goes on from the new end."""
    with suppress(OSError):
        if log.stat().st_size > _MAX_LOG_BYTES:
            with suppress(OSError):  # with a full disk, the old lines are given up
                shutil.copyfile(log, log.with_suffix(".old.log"))
            os.truncate(log, 0)


def _identity(pid: int) -> dict[str, float] | None:
    try:
        return {"pid": pid, "started": psutil.Process(pid).create_time()}
    except psutil.Error:
        return None


def _kill_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
