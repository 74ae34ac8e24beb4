"""A real, throw-away PostgreSQL on loopback. As a command, it runs the tests on it:

python -m scripts.postgres make test
"""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from infra.supervisor import dying_with_parent
from scripts.stack import free_port, wait_for


def programs() -> Path | None:
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


@contextmanager
def running() -> Iterator[str]:
    """Gives its URL."""
    if not (installed := programs()):
        raise SystemExit("PostgreSQL 15 or newer is needed: apt install postgresql")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    port, password = free_port(), secrets.token_hex()
    with tempfile.TemporaryDirectory(prefix="postgres-", dir="/tmp") as folder:
        Path(folder, "password").write_text(password)
        if user:
            for path in (folder, Path(folder, "password")):
                shutil.chown(path, user)
        # A language's collation, as most servers have, so that nothing relies on SQLite's order of bytes.
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        login = ["--username=test", "--pwfile=password", "--auth=scram-sha-256"]
        options = {"cwd": folder, "user": user, "stdout": subprocess.DEVNULL}
        subprocess.run([installed / "initdb", "--no-sync", *locale, *login, "data"], check=True, **options)
        command = [installed / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        url = f"postgres://test:{password}@127.0.0.1:{port}/postgres"
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, preexec_fn=dying_with_parent(), **options) as server:
            try:
                wait_for(lambda: _answers(url), "PostgreSQL")
                yield url
            finally:
                server.send_signal(signal.SIGINT)  # SIGTERM would wait for every client to leave


@contextmanager
def database(url: str) -> Iterator[str]:
    """An empty database on that server."""
    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield f"{url.rpartition('/')[0]}/{name}"
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _answers(url: str) -> bool:
    try:
        psycopg.connect(url).close()
    except psycopg.OperationalError:
        return False
    return True


if __name__ == "__main__":
    with running() as started:
        status = subprocess.run(sys.argv[1:], env=os.environ | {"COMPANYMIND_TEST_DATABASE_URL": started}).returncode
    sys.exit(status)
