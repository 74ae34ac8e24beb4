"""Printing figures beside their targets."""

import os
import platform
import time

import psutil


def _foreign_seconds() -> float:
    """Processor time of the whole machine, less that of this process and of its children that have ended."""
    machine = psutil.cpu_times()
    return sum(machine) - machine.idle - getattr(machine, "iowait", 0) - sum(os.times()[:4])


class Report:
    def __init__(self) -> None:
        self._missed = 0
        self._started, self._foreign = time.monotonic(), _foreign_seconds()
        print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")

    def figure(self, name: str, value: float, *, least: float | None = None, most: float | None = None) -> None:
        target = f"at least {least}" if least is not None else f"at most {most}" if most is not None else ""
        missed = (least is not None and value < least) or (most is not None and value > most)
        self._missed += missed
        print(f"{name:<62}{value:>10.4g}  {target}{'  MISSED' if missed else ''}", flush=True)

    def finish(self) -> None:
        cores = (_foreign_seconds() - self._foreign) / (time.monotonic() - self._started)
        print(f"\nOther programs kept {max(cores, 0):.1f} cores busy meanwhile.")
        raise SystemExit(1 if self._missed else 0)
