"""The walk behind `blast_radius` on 10,000 services with 50,000 dependencies, beside bare breadth-first queries."""

import random
import time
from collections.abc import Callable
from typing import Any

import click

from benchmarks import earlier
from benchmarks.report import Report
from infra.cypher import Graph, Query
from scripts.stack import Api, Stack, running

SERVICES, EDGES = 10_000, 50_000
START = Query("start", "MATCH (e:Entity {id: $id}) RETURN id(e)")
LEVEL = Query(
    "level",
    "UNWIND $frontier AS i MATCH (a) WHERE id(a) = i WITH a MATCH (a)<-[r:DEPENDS_ON]-(b) WHERE r.doc > 0 "
    "RETURN collect(DISTINCT id(b))",
)


def catalogue() -> str:
    chance = random.Random(1)
    needs = (
        chance.sample([n for n in chance.sample(range(SERVICES), 9) if n != own], EDGES // SERVICES)
        for own in range(SERVICES)
    )
    return "Service;Depends on\n" + "\n".join(
        f"s-{n};{', '.join(f's-{m}' for m in some)}" for n, some in enumerate(needs)
    )


def bare(graph: Graph, id: str) -> int:
    frontier = graph.read(START, id=id)[0]
    seen = set(frontier)
    while frontier:
        frontier = [node for node in graph.read(LEVEL, frontier=frontier)[0][0] if node not in seen]
        seen.update(frontier)
    return len(seen) - 1


def timed(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def best_times(*works: Callable[[], Any], rounds: int) -> list[float]:
    """In turns, so that a busy moment slows them all."""
    return [min(times) for times in zip(*([timed(work) for work in works] for _ in range(rounds)), strict=True)]


def with_catalogue(stack: Stack) -> Api:
    api = stack.organization()
    api.upload("services.csv", catalogue())
    api.settle()
    return api


def whole_call(api: Api) -> Callable[[], Any]:
    return lambda: api.tool("blast_radius", entity="s-0")


@click.command(help=__doc__)
@earlier.option
def main(beside: str | None) -> None:
    report = Report()
    with running(EMBEDDING_MODEL="none") as stack:
        api = with_catalogue(stack)
        stack.attach()
        from knowledge.graph import directory, walks
        from knowledge.schema import open_graph
        from tenants.signin import scope_for_token

        view = open_graph(scope_for_token(api.environment["COMPANYMIND_KEY"]))
        [origin] = directory.directory(view).named("s-0")
        reached = bare(view.graph, origin.id)
        if not reached == len(walks.dependents(view, origin).hops) == len(api.tool("blast_radius", entity="s-0")):
            raise click.ClickException("The walks disagree.")
        floor, seconds = best_times(
            lambda: bare(view.graph, origin.id), lambda: walks.dependents(view, origin), rounds=20
        )
        [whole] = best_times(whole_call(api), rounds=3)
        report.figure(f"Seconds for the bare queries to reach {reached:,} services", floor)
        report.figure("The walk, with permissions and every edge, against that", seconds / floor, most=3)
        report.figure("Seconds for the whole API call, with routes and quotes", whole)
        if beside:
            with earlier.running_at(beside, EMBEDDING_MODEL="none") as old:
                now, then = best_times(whole_call(api), whole_call(with_catalogue(old)), rounds=5)
            report.figure(f"That call, against {then:.2f} seconds at {beside}", now / then, most=1 / 3)
    report.finish()


if __name__ == "__main__":
    main()
