"""A real Gitea and a real SeaweedFS on loopback, for the tests and benchmarks of sources."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import boto3
import httpx
import psutil
from botocore.config import Config

from scripts.stack import free_port, wait_for

USER, PASSWORD = "keeper", "keeper-test-password"
ACCESS_KEY, SECRET_KEY = "test-access-key", "test-secret-key"
_INSTALLED = Path(__file__).parents[1] / ".cache/servers/bin"


class NotInstalled(Exception):
    pass


def _program(name: str) -> str:
    if found := shutil.which(name, path=f"{_INSTALLED}{os.pathsep}{os.environ['PATH']}"):
        return found
    raise NotInstalled(f"{name} is not installed. `.ci/install` gets it from conda-forge.")


@contextmanager
def _serving(command: list[str], url: str, folder: str, environment: Mapping[str, str]) -> Iterator[None]:
    def answers() -> bool:
        with suppress(httpx.TransportError):
            return httpx.get(url).status_code < 500
        return False

    quiet = subprocess.DEVNULL
    server = psutil.Popen(command, cwd=folder, env={**os.environ, **environment}, stdout=quiet, stderr=quiet)
    try:
        wait_for(answers, command[0], every=0.2)
        yield
    finally:
        for process in [*server.children(recursive=True), server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


@contextmanager
def gitea() -> Iterator[str]:
    """Its address. USER is its admin, and a push makes a private repository."""
    program, port = _program("gitea"), free_port()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder, "app.ini").write_text(
            f"I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\nWORK_PATH = {folder}\n"  # as in a container
            f"[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\n"
            "DISABLE_SSH = true\nOFFLINE_MODE = true\n[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n"
            "PASSWORD_HASH_ALGO = pbkdf2_v1\nDISABLE_GIT_HOOKS = true\n[repository]\nENABLE_PUSH_CREATE_USER = true\n"
            "[cron.update_checker]\nENABLED = false\n[actions]\nENABLED = false\n"
        )
        command, environment = [program, "--config", f"{folder}/app.ini"], {"HOME": folder}
        admin = ["admin", "user", "create", "--admin", "--username", USER, "--password", PASSWORD]
        for step in (["migrate"], [*admin, "--email", "keeper@acme.example", "--must-change-password=false"]):
            subprocess.run([*command, *step], env=os.environ | environment, check=True, capture_output=True)
        with _serving([*command, "web"], url := f"http://127.0.0.1:{port}", folder, environment):
            yield url


def push(folder: Path, url: str) -> None:
    """Commit all that is in the folder, and push it to a repository of that Gitea."""
    identity = ["-c", "user.name=Keeper", "-c", "user.email=keeper@acme.example"]
    remote = url.replace("://", f"://{USER}:{PASSWORD}@")
    commit = ["commit", "--allow-empty", "--message", "Edit"]
    for step in (["init", "--initial-branch=main"], ["add", "--all"], commit, ["push", "--force", remote, "main"]):
        subprocess.run(["git", *identity, *step], cwd=folder, check=True, capture_output=True)


@contextmanager
def seaweedfs() -> Iterator[tuple[str, Any]]:
    """Its address, and a boto3 client of it."""
    program, url = _program("weed"), f"http://127.0.0.1:{(port := free_port())}"
    parts = ("master.port", "volume.port", "filer.port")
    ports = [f"-{part}{grpc}={free_port()}" for part in parts for grpc in ("", ".grpc")]
    ports += [f"-s3.port={port}", f"-s3.port.grpc={free_port()}", "-s3.port.iceberg=0"]
    sizes = ["-master.volumeSizeLimitMB=64", "-volume.max=1000", "-master.telemetry=false"]
    keys = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        command = [program, "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", *ports, *sizes]
        with _serving(command, url, folder, keys):
            login = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
            yield (
                url,
                boto3.client(
                    "s3", "us-east-1", endpoint_url=url, config=Config(s3={"addressing_style": "path"}), **login
                ),
            )
