"""Syncing 5,000 documents from a real Gitea and a real SeaweedFS, against uploading the same files."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from benchmarks.report import Report
from scripts import servers
from scripts.stack import Api, Stack, running, wait_for

QUESTION, EDITED = "What is the hotel limit?", "travel.md"
# The engine alone, in a process of its own: nothing is read, since no worker runs.
ENGINE = """
import resource
from infra.jobs import worker
from sources import fetching, managing
from tenants import organizations as o, scope
from tenants.grants import Audience
fetching._BACKLOG = 10**9
admin = scope.member_scope(o.create_organization("Memory", owner=o.vouched_user("memory@test.example")))
source = managing.connect(admin, kind={kind!r}, name="Docs", settings={settings}, audience=Audience())
while worker.run_next("list") or worker.run_next("fetch"):
    pass
print(source.items.exclude(document=None).count(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""

Publish = Callable[[Mapping[str, str]], None]


def travel(limit: int) -> dict[str, str]:
    return {EDITED: f"# Travel\n\nThe hotel limit is {limit} euros a night."}


def files(count: int) -> dict[str, str]:
    def text(number: int) -> str:
        steps = (f"Step {step} of procedure {number} packs {number * step % 97} crates." for step in range(1, 6))
        return f"# Procedure {number}\n\n{' '.join(steps)}"

    return {f"part-{number % 10}/procedure-{number}.md": text(number) for number in range(1, count)} | travel(120)


@contextmanager
def in_git() -> Iterator[tuple[dict[str, Any], Publish]]:
    with servers.gitea() as gitea, tempfile.TemporaryDirectory() as folder:
        url = f"{gitea}/{servers.USER}/docs.git"

        def publish(texts: Mapping[str, str]) -> None:
            for name, text in texts.items():
                (path := Path(folder, name)).parent.mkdir(exist_ok=True)
                path.write_text(text)
            servers.push(Path(folder), url)

        yield {"url": url, "username": servers.USER, "password": servers.PASSWORD}, publish


@contextmanager
def in_s3() -> Iterator[tuple[dict[str, Any], Publish]]:
    with servers.seaweedfs() as (url, client), ThreadPoolExecutor(4) as pool:
        client.create_bucket(Bucket="docs")

        def publish(texts: Mapping[str, str]) -> None:
            list(pool.map(lambda name: client.put_object(Bucket="docs", Key=name, Body=texts[name].encode()), texts))

        yield (
            {"bucket": "docs", "endpoint": url, "access_key": servers.ACCESS_KEY, "secret_key": servers.SECRET_KEY},
            publish,
        )


def timed(start: Callable[[], Any], is_done: Callable[[], Any], every: float = 0.05) -> float:
    began = time.perf_counter()
    start()
    wait_for(is_done, "the end of the work", 1800, every)
    return time.perf_counter() - began


def is_settled(api: Api) -> Callable[[], bool]:
    return lambda: api.json("GET", "status")["pending"] == 0


def until_corrected(api: Api, prepare: Callable[[int], Any], start: Callable[[int], Any]) -> float:
    """The best of three edits."""
    seconds = []
    for limit in (150, 180, 210):
        api.ask(QUESTION)
        prepare(limit)
        seconds.append(timed(lambda: start(limit), lambda: f"{limit} euros" in str(api.listed("inbox"))))  # noqa: B023
        api.settle()
    return min(seconds)


def by_upload(stack: Stack, texts: Mapping[str, str]) -> tuple[float, float]:
    api, batch = stack.organization(), [{"path": path, "text": text} for path, text in texts.items()]
    first = timed(lambda: api.upload_texts(batch), is_settled(api), 0.5)
    return first, until_corrected(api, lambda limit: None, lambda limit: api.upload(EDITED, travel(limit)[EDITED]))


def by_sync(stack: Stack, kind: str, settings: dict[str, Any], publish: Publish) -> tuple[float, float, float]:
    api, body = stack.organization(), {"kind": kind, "name": "Docs", "settings": settings, "visibility": "org"}
    first = timed(lambda: api.json("POST", "sources", json=body), is_settled(api), 0.5)
    [source] = api.listed("sources")

    def sync(limit: int = 0) -> None:
        api.json("POST", f"sources/{source['id']}/sync")

    idle = min(timed(sync, is_settled(api)) for _ in range(3))
    return first, idle, until_corrected(api, lambda limit: publish(travel(limit)), sync)


def engine_memory(kind: str, settings: dict[str, Any]) -> tuple[int, int]:
    """How many documents it stored, and its peak."""
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder), SOURCE_HOSTS="127.0.0.1")
        stack.succeed("manage", "migrate")
        stored, peak = stack.shell(ENGINE.format(kind=kind, settings=json.dumps(settings))).split()[-2:]
    return int(stored), int(peak)


@click.command(help=__doc__)
@click.option("--documents", default=5000)
def main(documents: int) -> None:
    report, texts = Report(), files(documents)
    with running(SOURCE_HOSTS="127.0.0.1") as stack:
        uploading, edit = by_upload(stack, texts)
        report.figure(f"Seconds to upload {documents:,} files and settle", uploading)
        report.figure("Seconds from uploading an edit to its correction", edit)
        for kind, place, narrowing in (("git", in_git, "paths"), ("s3", in_s3, "prefixes")):
            with place() as (settings, publish):
                publish(texts)
                first, idle, synced_edit = by_sync(stack, kind, settings, publish)
                (few, small), (many, large) = (
                    engine_memory(kind, settings | more) for more in ({narrowing: ["part-1"]}, {})
                )
            report.figure(f"{kind}: first sync, against uploading", first / uploading, most=1.2)
            report.figure(f"{kind}: a sync with nothing new ({idle:.2f} s), against the first", idle / first, most=0.02)
            report.figure(f"{kind}: seconds from syncing an edit to its correction", synced_edit)
            report.figure(
                f"{kind}: that, less a sync with nothing new, against the upload", (synced_edit - idle) / edit, most=2
            )
            report.figure(f"{kind}: the engine's peak memory, {many:,} items against {few:,}", large / small, most=1.5)
    report.finish()


if __name__ == "__main__":
    main()
