"""Running an earlier commit, to measure beside it."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from scripts.stack import Stack, running

ROOT = Path(__file__).parents[1]

option = click.option("--beside", metavar="COMMIT", help="Measure this commit too, in the same run.")


@contextmanager
def running_at(commit: str, **settings: str) -> Iterator[Stack]:
    """Its code, with the libraries that are installed now."""
    with tempfile.TemporaryDirectory(prefix="companymind-") as code:
        files = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x", "-C", code], input=files, check=True)
        with running(
            command=("env", "-C", code, f"PYTHONPATH={code}", sys.executable, "-P", "-m", "companymind.cli"), **settings
        ) as stack:
            yield stack
