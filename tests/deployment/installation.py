"""An installation of several machines, on loopback: each has a data folder of its own, and they share the stores."""

import json
import os
import secrets
import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial

import httpx
import redis
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from infra import servers
from infra.supervisor import Service, Supervisor
from scripts import postgres
from scripts.stack import Api, Stack, free_port, wait_for

HOST = "127.0.0.1"
SHARDS = 3


def has_s3_server():
    command = ["rclone", "serve", "s3", "--help"]
    return bool(shutil.which("rclone")) and b"--auth-key" in subprocess.run(command, capture_output=True).stdout


def _answers(call):
    with suppress(redis.RedisError, httpx.TransportError):
        return bool(call())
    return False


class Installation:
    def __init__(self, folder, supervisor, module):
        self.folder, self.supervisor = folder, supervisor
        self.password = secrets.token_hex()
        self.services, self.machines = {}, []
        self.ports = [(free_port(), free_port()) for _ in range(SHARDS)]
        self.shards = [redis.Redis(HOST, port, password=self.password, retry=None) for port, _ in self.ports]
        self.files = folder / "buckets/uploads/live"
        self.files.mkdir(parents=True)
        self.settings = {
            "SECRET_KEY": secrets.token_urlsafe(48),
            "FALKORDB_URL": self._cluster(module),
            "FALKORDB_MODULE": module,
            "BROKER_URL": self._broker(),
            "FILES_URL": self._bucket() if has_s3_server() else str(self.files),
        }

    def _start(self, service):
        self.services[service.name] = service
        self.supervisor.start(service)

    def _cluster(self, module):
        for at, (shard, (port, bus)) in enumerate(zip(self.shards, self.ports, strict=True)):
            folder = self.folder / f"shard{at}"
            service = servers.falkordb(folder, folder / "unused", module=module)
            options = {
                "unixsocket": "",
                "bind": HOST,
                "port": port,
                "requirepass": self.password,
                "cluster-enabled": "yes",
                "cluster-port": bus,
                "cluster-announce-ip": HOST,
                "cluster-node-timeout": 3000,
                "cluster-require-full-coverage": "no",
            }
            words = [word for name, value in options.items() for word in (f"--{name}", str(value))]
            ready = partial(_answers, shard.ping)
            self._start(replace(service, name=folder.name, command=[*service.command, *words], ready=ready))
            first, following = (-(-n * REDIS_CLUSTER_HASH_SLOTS // SHARDS) for n in (at, at + 1))
            shard.execute_command("CLUSTER", "ADDSLOTSRANGE", first, following - 1)
            shard.execute_command("CLUSTER", "MEET", HOST, *self.ports[0])
        wait_for(self.is_whole, "the cluster")
        return " ".join(f"redis://:{self.password}@{HOST}:{port}" for port, _ in self.ports)

    def is_whole(self):
        states = [shard.execute_command("CLUSTER INFO") for shard in self.shards]
        return all((s["cluster_state"], int(s["cluster_slots_ok"])) == ("ok", REDIS_CLUSTER_HASH_SLOTS) for s in states)

    def shard_of(self, api):
        return key_slot(f"org_{api.organization}".encode()) * SHARDS // REDIS_CLUSTER_HASH_SLOTS

    def move(self, api, *, to):
        """The steps that `redis-cli --cluster reshard` takes for one slot."""
        source, target = self.shards[self.shard_of(api)], self.shards[to]
        slot = key_slot(f"org_{api.organization}".encode())
        source_id, target_id = (shard.execute_command("CLUSTER", "MYID") for shard in (source, target))
        target.execute_command("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
        source.execute_command("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
        keys = source.execute_command("CLUSTER", "GETKEYSINSLOT", slot, 100)
        source.migrate(HOST, self.ports[to][0], keys, 0, 60_000, auth=self.password)
        for shard in (target, source):
            shard.execute_command("CLUSTER", "SETSLOT", slot, "NODE", target_id)

    def _broker(self):
        socket = servers.socket_folder(self.folder) / "broker.sock"
        self._start(servers.broker(socket))
        return f"unix://{socket}"

    def _bucket(self):
        address = f"{HOST}:{free_port()}"
        command = ["rclone", "serve", "s3", "--config", os.devnull, "--addr", address]
        command += ["--auth-key", f"tester,{self.password}", str(self.folder / "buckets")]
        self._start(Service("s3", command, partial(_answers, partial(httpx.get, f"http://{address}", trust_env=False))))
        return f"s3://tester:{self.password}@uploads/live?endpoint=http://{address}"

    @contextmanager
    def without(self, name):
        """Kills a store, and starts it again afterwards."""
        os.kill(json.loads((self.folder / "processes.json").read_text())[name]["pid"], 9)
        wait_for(lambda: not self.services[name].ready(), f"the end of {name}")
        try:
            yield
        finally:
            self.supervisor.start(self.services[name])

    def clients(self, api):
        """The same key at each machine."""
        return [Api(machine.url, api.environment["COMPANYMIND_KEY"], api.organization) for machine in self.machines]

    def logs(self):
        paths = [path for machine in self.machines for path in machine.folder.glob("logs/w*.log")]  # web and worker
        return "".join(path.read_text() for path in paths)


@contextmanager
def installed(folder, module, **settings):
    with ExitStack() as stack:
        database = stack.enter_context(postgres.running())
        installation = Installation(folder, stack.enter_context(Supervisor(folder)), module)
        installation.settings |= {"DATABASE_URL": database, **settings}
        for name, web_processes in {"first": 1, "second": 2}.items():
            (folder / name).mkdir()
            machine = Stack(folder / name, **installation.settings)
            machine.environment["AWS_EC2_METADATA_DISABLED"] = "true"
            machine.environment["COMPANYMIND_WEB_PROCESSES"] = str(web_processes)
            machine.start()
            stack.callback(machine.stop)
            installation.machines.append(machine)
        yield installation
