"""How real revisions are sorted, and what a change, a what-if and `check_fresh` cost."""

import json
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from benchmarks.prose import Prose
from benchmarks.report import Report
from scripts.stack import Api, Stack, running, wait_for

_DOCUMENTS_IN_A_BOOK = 55  # of 900 words, which makes 100 pages of 500
_RULE = "Lighthouse keepers may claim up to ${} a night for lodging."
_EDITS = 7
_CALLS = 300
_OUTDATED = (30, 300, 3000)


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _settled(api: Api, path: str, text: str) -> dict[str, str]:
    document = api.upload(path, text)
    wait_for(lambda: api.json("GET", "status")["pending"] == 0, "background work", 900, every=0.03)
    return document


def _revisions(api: Api, folder: Path, report: Report) -> None:
    right = {"material": 0, "cosmetic": 0}
    for revision in json.loads((folder / "index.json").read_text()):
        for side in ("before", "after"):
            document = _settled(api, f"{revision['n']}.md", (folder / revision["n"] / f"{side}.md").read_text())
        change = api.json("GET", "changes", params={"document": document["id"]})["results"][0]
        right[revision["label"]] += change["material"] == (revision["label"] == "material")
        print(f"{revision['n']} ({revision['label']}): {change['summary'][:200]}")
    report.figure("Material revisions found material", right["material"], least=11)
    report.figure("Cosmetic revisions found cosmetic", right["cosmetic"], least=6)


class _Tenant:
    """With the book, an answer that relies on one sentence of it, and as many other pages as make `size` books."""

    def __init__(self, api: Api, prose: Prose, size: int) -> None:
        self.api, self._amount = api, 100
        others = range(_DOCUMENTS_IN_A_BOOK, _DOCUMENTS_IN_A_BOOK * size)
        api.upload_texts([prose.document(number) for number in others])
        api.upload("owners.csv", "Service,Owner\nledger-api,Finance\n")
        api.settle()
        pages = [prose.document(number)["text"] for number in range(_DOCUMENTS_IN_A_BOOK)]
        self._book = "\n\n".join([*pages[:25], "## Lodging\n\n\0", *pages[25:]])
        self.first = _seconds(self._upload)

    def _upload(self) -> None:
        _settled(self.api, "book.md", self._book.replace("\0", _RULE.format(self._amount)))

    def ask(self) -> str:
        return str(self.api.ask("How much may lighthouse keepers claim for lodging?")["id"])

    def edit(self) -> float:
        told = self.ask()
        self._amount += 10
        seconds = _seconds(self._upload)
        assert self.api.tool("check_fresh", id=told)["state"] == "stale"
        return seconds


def _freshness(tenant: _Tenant, report: Report) -> None:
    api, stale = tenant.api, tenant.ask()
    tenant.edit()
    ids = {
        "a quoted answer": tenant.ask(),
        "a stale one": stale,
        "one from the graph": api.ask("Who owns ledger-api?")["id"],
    }
    for name, id in ids.items():
        pairs = [
            (_seconds(lambda id=id: api.tool("check_fresh", id=id)), _seconds(lambda: api.json("GET", "status")))
            for _ in range(_CALLS)
        ]
        checking, status = map(statistics.median, zip(*pairs, strict=True))
        report.figure(f"check_fresh of {name}, against status", checking / status, most=2)


def _cost_of_correcting(stack: Stack, answers: int) -> float:
    """Processor seconds of the whole stack, for each answer that one change outdates."""
    api = stack.organization(f"{answers} answers")
    _settled(api, "lodging.md", _RULE.format(100))
    for number in range(answers):
        api.ask(f"How much may lighthouse keepers claim for lodging{'?' * (number % 100 + 1)}")

    def used() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in stack.processes())

    before = used()
    document = api.upload("lodging.md", _RULE.format(120))
    api.settle()
    seconds = used() - before
    [change] = api.json("GET", "changes", params={"document": document["id"]})["results"]
    assert api.json("GET", f"changes/{change['id']}/impact")["coverage"]["resolved"] == answers
    return seconds / answers


def _growth(stack: Stack, report: Report) -> None:
    costs = [_cost_of_correcting(stack, answers) for answers in _OUTDATED]
    for answers, cost in zip(_OUTDATED, costs, strict=True):
        report.figure(f"Processor seconds for a change that outdates {answers:,} answers", cost * answers)
    report.figure(
        f"Cost for each of {_OUTDATED[-1]:,}, against each of {_OUTDATED[-2]}", costs[-1] / costs[-2], most=1.5
    )


def _beside_a_what_if(stack: Stack, prose: Prose, report: Report) -> None:
    busy, other = stack.organization("Supposing"), stack.organization("Asking")
    _settled(busy, "book.md", "A short book.")
    _settled(other, "lodging.md", _RULE.format(100))
    text = "\n\n".join(prose.document(number)["text"] for number in range(5 * _DOCUMENTS_IN_A_BOOK))

    def ask() -> float:
        return _seconds(lambda: other.ask("How much may lighthouse keepers claim for lodging?"))

    alone, beside = [ask() for _ in range(50)], []
    with ThreadPoolExecutor() as pool:
        supposing = pool.submit(busy.tool, "what_if", document="book.md", text=text)
        while not supposing.done():
            beside.append(ask())
    assert supposing.result()["change"]["material"]
    slowdown = statistics.mean(beside) / statistics.mean(alone)
    report.figure("Another tenant's ask during a 500-page what-if, against alone", slowdown, most=2)


@click.command(help=__doc__)
@click.argument("revisions", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(revisions: Path, corpus: Path) -> None:
    report, prose = Report(), Prose(corpus)
    with running(REQUESTS_PER_MINUTE="0", ORG_REQUESTS_PER_MINUTE="0") as stack:
        _revisions(stack.organization("Revisions"), revisions, report)
        small, large = (_Tenant(stack.organization(f"Size {size}"), prose, size) for size in (1, 10))
        pairs = [(small.edit(), large.edit()) for _ in range(_EDITS)]
        in_small, in_large = map(statistics.median, zip(*pairs, strict=True))
        report.figure("Seconds for the book's first ingestion", small.first)
        report.figure("A one-sentence change, against that", in_small / small.first, most=0.2)
        report.figure("The same change in a tenant ten times larger", in_large / in_small, most=2)
        _freshness(small, report)
        _beside_a_what_if(stack, prose, report)
        _growth(stack, report)
    report.finish()


if __name__ == "__main__":
    main()
