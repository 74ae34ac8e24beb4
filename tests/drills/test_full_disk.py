"""A disk that is really full: a small tmpfs, in a mount namespace of this test's own."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from scripts.stack import COMMAND, wait_for
from tests.drills import story
from tests.drills.tripwires import Tripwire

pytestmark = pytest.mark.drill


@pytest.fixture
def disk(tmp_path):
    """Where it is mounted, the same folder as seen from here, and the command that runs on it."""
    script = 'mount -t tmpfs -o size=100m tmpfs "$0" && echo mounted && read _'
    command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, tmp_path]
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("Needs util-linux")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("Needs user namespaces")
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        yield tmp_path, Path(f"/proc/{holder.pid}/root{tmp_path}"), [*enter, *COMMAND]


def fill(file, leaving=0):
    with suppress(OSError), file.open("ab", buffering=0) as filler:
        while shutil.disk_usage(file.parent).free > leaving:
            filler.write(bytes(2**16))


def code_of(reply):
    return reply.status_code, reply.json()["error"]["code"]


def test_a_full_disk_gives_a_clear_error_and_what_was_acknowledged_is_finished_once_there_is_room(install, disk):
    mounted, visible, command = disk
    stack = install(command=command, DATA_DIR=str(mounted))
    stack.data = visible
    stack.start()
    api = stack.organization()
    api.upload("office.md", "The office opens at eight.")
    api.settle()
    wire = Tripwire(visible, api.organization)
    wire.arm("index: start")
    api.upload_texts([{"path": f"{n}.md", "text": f"Note {n} about the heron. " * 30} for n in range(100)])
    wait_for(wire.times_reached, "the indexing")

    def send():
        return api.post("documents", files={"file": ("large.md", story.LARGE)})

    fill(visible / "filler", leaving=10 * 2**20)
    assert code_of(send()) == (503, "disk_full") and "disk" in str(api.json("GET", "status")["notices"])
    assert "eight" in api.ask("When does the office open?")["text"]

    fill(visible / "filler")
    falkordb = stack.child("falkordb")
    wire.disarm()
    wait_for(lambda: not falkordb.is_running(), "FalkorDB to fail at writing its log")
    assert code_of(send()) == code_of(api.post("ask", json={"question": "When?"})) == (503, "disk_full")
    backup = stack.run("backup", str(mounted / "backup.zip"))
    assert backup.returncode == 1 and "disk is full" in backup.stderr and not list(visible.glob("*backup*"))

    (visible / "filler").unlink()
    wait_for(stack.is_ready, "the recovery")
    api.settle(60)
    assert [one["status"] for one in api.listed("documents")] == ["ready"] * 101
    assert len(api.tool("search_documents", query="heron", k=200)) >= 100 and send().status_code == 202
    stack.succeed("doctor")
    stack.stop()
