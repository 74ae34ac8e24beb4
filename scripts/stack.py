"""A real, throw-away installation, run as a user would run it. For tests and benchmarks."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import django
import httpx
import psutil
import redis

from infra.servers import socket_folder

COMMAND = (sys.executable, "-m", "companymind.cli")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition: Callable[[], Any], what: str, seconds: float = 60, every: float = 0.05) -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}")
        time.sleep(every)
    return result


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class Api(httpx.Client):
    """One member's view of the API."""

    def __init__(self, url: str, key: str, organization: str = "") -> None:
        # Plain HTTP on loopback, so no time is spent on loading certificates.
        super().__init__(
            base_url=f"{url}/api/v1", headers={"Authorization": f"Bearer {key}"}, timeout=300, verify=False
        )
        self.key = key
        self.environment = {"COMPANYMIND_URL": url, "COMPANYMIND_KEY": key}
        self.organization = organization

    def json(self, method: str, path: str, **options: Any) -> Any:
        response = self.request(method, path, **options)
        if not response.is_success:
            raise RuntimeError(f"{method} {path}: {response.status_code} {response.text}")
        return response.json()

    def upload(self, path: str, content: str | bytes, **fields: str) -> dict[str, Any]:
        return self.json("POST", "documents", files={"file": ("file", content)}, data={"path": path, **fields})

    def upload_texts(self, documents: Sequence[dict[str, str]]) -> None:
        for start in range(0, len(documents), 1000):
            self.json("POST", "documents/batch", json={"documents": documents[start : start + 1000]})

    def tool(self, name: str, /, **arguments: Any) -> Any:
        return self.json("POST", f"tools/{name}", json=arguments)["data"]

    def ask(self, question: str, **fields: str) -> dict[str, Any]:
        return self.json("POST", "ask", json={"question": question, **fields})

    def listed(self, path: str) -> list[dict[str, Any]]:
        return self.json("GET", path, params={"limit": 1000})["results"]

    def settle(self, seconds: float = 900) -> None:
        wait_for(lambda: self.json("GET", "status")["pending"] == 0, "background work", seconds, every=0.2)


class Stack:
    def __init__(self, folder: Path, command: Sequence[str] = COMMAND, **settings: str) -> None:
        self.folder, self.command, self.port = folder, command, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("COMPANYMIND_", "DJANGO_"))}
        own = {f"COMPANYMIND_{name}": value for name, value in {"DATA_DIR": str(folder), **settings}.items()}
        self.environment = inherited | own
        self.data = Path(self.environment["COMPANYMIND_DATA_DIR"])

    def start(self, *options: str) -> str:
        """Returns what `up` printed."""
        log = self.folder / "up.log"
        with log.open("w") as output:
            command = [*self.command, "up", "--port", str(self.port), *options]
            self.process = subprocess.Popen(command, env=self.environment, stdout=output, stderr=output)
        wait_for(lambda: self.process.poll() is not None or "Ctrl-C" in log.read_text(), "the server", 180)
        if self.process.poll() is not None:
            raise RuntimeError(log.read_text())
        return log.read_text()

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(60)

    def run(self, *arguments: str, api: Api | None = None) -> subprocess.CompletedProcess[str]:
        environment = self.environment | (api.environment if api else {})
        return subprocess.run([*self.command, *arguments], env=environment, capture_output=True, text=True)

    def organization(self, name: str = "Test") -> Api:
        created = json.loads(self.run("org", "create", name, "--owner", "owner@test.example", "--json").stdout)
        return Api(self.url, created["key"], created["org"])

    def organizations(self, count: int) -> list[Api]:
        """Many at once, since each command takes a second to start."""
        created = self.shell(
            "from tenants import keys, organizations as o\n"
            f"for _ in range({count}):\n"
            "    owner = o.create_organization('Test', owner=o.vouched_user('owner@test.example'))\n"
            "    print(keys.issue_first_key(owner), owner.organization.uid)"
        )
        return [Api(self.url, *line.split()) for line in created.splitlines()]

    def shell(self, code: str) -> str:
        return self.succeed("manage", "shell", "--no-imports", "--command", code)

    def succeed(self, *arguments: str) -> str:
        """What a command printed."""
        done = self.run(*arguments)
        if done.returncode:
            raise RuntimeError(f"{arguments[0]}: {done.stdout}{done.stderr}")
        return done.stdout

    def is_ready(self) -> bool:
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/readyz", verify=False).is_success
        return False

    def kill(self, name: str) -> None:
        """kill -9 one child, which `up` then restarts, or with "everything", all processes at once."""
        victims = self.processes() if name == "everything" else [self.child(name)]
        for victim in victims:
            with suppress(psutil.NoSuchProcess):
                victim.kill()
        if name == "everything":
            self.process.wait()
        wait_for(lambda: not any(map(is_alive, victims)), "the end of the processes")

    def attach(self) -> None:
        """Set Django up in this process, on the same stores."""
        os.environ.update(self.environment, DJANGO_SETTINGS_MODULE="companymind.settings")
        django.setup()

    def falkordb(self) -> redis.Redis:
        """A client of the embedded server."""
        return redis.Redis.from_url(f"unix://{socket_folder(self.data) / 'falkordb.sock'}")

    def child(self, name: str) -> psutil.Process:
        return psutil.Process(json.loads((self.data / "processes.json").read_text())[name]["pid"])

    def processes(self) -> list[psutil.Process]:
        supervisor = psutil.Process(self.process.pid)
        return [supervisor, *supervisor.children(recursive=True)]


@contextmanager
def running(*options: str, command: Sequence[str] = COMMAND, **settings: str) -> Iterator[Stack]:
    with tempfile.TemporaryDirectory(prefix="companymind-") as folder:
        stack = Stack(Path(folder), command, **settings)
        try:
            stack.start(*options)
            yield stack
        finally:
            stack.stop()
