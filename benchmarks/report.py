"""Printing figures beside their targets."""

import os
import platform


class Report:
    def __init__(self) -> None:
        self._missed = 0
        print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")

    def figure(self, name: str, value: float, *, least: float | None = None, most: float | None = None) -> None:
        target = f"at least {least}" if least is not None else f"at most {most}" if most is not None else ""
        missed = (least is not None and value < least) or (most is not None and value > most)
        self._missed += missed
        print(f"{name:<62}{value:>10.4g}  {target}{'  MISSED' if missed else ''}", flush=True)

    def finish(self) -> None:
        raise SystemExit(1 if self._missed else 0)
