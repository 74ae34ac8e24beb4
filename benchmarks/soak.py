"""Many tenants and clients at once, for minutes: errors, words that cross between tenants, and growth in memory."""

import random
import re
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
import httpx

from benchmarks import earlier, usage
from benchmarks.prose import Prose
from benchmarks.report import Report
from scripts.stack import Api, Stack, running

TENANTS, CLIENTS = 200, 50
DOCUMENTS = 2  # of prose in each tenant, besides its note
WARM_UP_SECONDS = 60
_SECRET = re.compile(r"zq[a-z]{8}qz")
_QUESTION = "What is the door code of the archive?"


@dataclass
class Tenant:
    """Every tenant has the same paths and questions, so a cache with a careless key would mix them up."""

    api: Api
    secret: str

    def write_note(self, edition: int) -> Any:
        return self.api.upload("note.md", f"The door code of the archive is {self.secret}.\n\nEdition {edition}.")


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    crossings: list[str] = field(default_factory=list)


def tenant(api: Api, prose: Prose, number: int) -> Tenant:
    letters = "".join(random.Random(number).choices("abcdefghijklmnop", k=8))
    made = Tenant(api, f"zq{letters}qz")
    made.api.upload_texts([prose.document(at) for at in range(DOCUMENTS)])
    made.write_note(0)
    return made


def act(one: Tenant, other: Tenant, prose: Prose, chance: random.Random, tally: Tally) -> None:
    [action] = chance.choices(("ask", "search", "pry", "list", "upload"), (35, 35, 10, 10, 10))
    match action:
        case "ask":
            reply = one.api.ask(_QUESTION)
        case "search":
            reply = one.api.tool("search_documents", query=prose.question(chance.randrange(DOCUMENTS), chance))
        case "pry":
            reply = one.api.tool("search_documents", query=f"door code {other.secret}")
        case "list":
            reply = one.api.json("GET", "documents")
        case _:
            reply = one.write_note(chance.randrange(10**9))
    secrets = set(_SECRET.findall(str(reply)))
    tally.crossings += secrets - {one.secret}
    if action in ("ask", "pry") and one.secret not in secrets:
        tally.errors.append(f"{action}: the tenant's own word was not found")


def client(number: int, tenants: list[Tenant], prose: Prose, tally: Tally, stop: threading.Event) -> None:
    chance = random.Random(number)
    while not stop.is_set():
        started = time.perf_counter()
        try:
            act(*chance.sample(tenants, 2), prose, chance, tally)
        except (RuntimeError, httpx.HTTPError) as error:
            tally.errors.append(repr(error)[:200])
        tally.seconds.append(time.perf_counter() - started)


def megabytes_over(stack: Stack, seconds: int) -> list[float]:
    samples, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(2)
        samples.append(usage.megabytes(stack))
    return samples


def soak(stack: Stack, prose: Prose, seconds: int, report: Report) -> tuple[float, float]:
    """Returns the requests a second, and their p95."""
    tally, stop = Tally(), threading.Event()
    empty, resident = usage.graph_bytes(stack), stack.child("falkordb").memory_info().rss
    tenants = [tenant(api, prose, number) for number, api in enumerate(stack.organizations(TENANTS))]
    for one in tenants:
        one.api.settle()
    report.figure("MB of used_memory for each tenant", (usage.graph_bytes(stack) - empty) / TENANTS / 10**6)
    resident = stack.child("falkordb").memory_info().rss - resident
    report.figure("MB of FalkorDB's resident memory for each tenant", resident / TENANTS / 10**6)
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client, number, tenants, prose, tally, stop) for number in range(CLIENTS)]
        try:
            warm = statistics.median(megabytes_over(stack, WARM_UP_SECONDS)[-5:])
            before, started = len(tally.seconds), time.monotonic()
            last = statistics.median(megabytes_over(stack, seconds)[-5:])
            timed, ended = tally.seconds[before:], time.monotonic()
        finally:
            stop.set()
        for done in clients:
            done.result()
    for one in tenants:
        one.api.settle()
    tally.errors += ["a job was parked" for one in tenants if one.api.json("GET", "status")["parked"]]
    for error, count in Counter(tally.errors).most_common(5):
        print(f"  {count} times: {error}")
    rate, p95 = len(timed) / (ended - started), statistics.quantiles(timed, n=20)[-1]
    report.figure(f"Requests a second, from {CLIENTS} clients in {TENANTS} tenants", rate)
    report.figure("Median seconds for a request", statistics.median(timed))
    report.figure("p95, likewise", p95)
    report.figure("Seconds for the worker to catch up afterwards", time.monotonic() - ended)
    report.figure(f"Errors in {len(tally.seconds):,} requests", len(tally.errors), most=0)
    report.figure("Words of another tenant in a reply", len(tally.crossings), most=0)
    report.figure(f"Growth in memory from {warm:.0f} MB after the warm-up", last / warm - 1, most=0.1)
    return rate, p95


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seconds", default=300, show_default=True, help="How long to go on after the warm-up.")
@earlier.option
def main(corpus: Path, seconds: int, beside: str | None) -> None:
    report, prose = Report(), Prose(corpus)
    with running() as stack:
        rate, p95 = soak(stack, prose, seconds, report)
    if beside:
        print(f"At {beside}:")
        with earlier.running_at(beside) as stack:
            old_rate, old_p95 = soak(stack, prose, seconds, Report())
        report.figure(f"Requests a second, against {beside}", rate / old_rate, least=2)
        report.figure("p95, likewise", p95 / old_p95, most=1 / 3)
    report.finish()


if __name__ == "__main__":
    main()
