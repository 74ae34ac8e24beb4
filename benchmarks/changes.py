"""How real revisions are sorted, how soon a small change settles, and what `check_fresh` costs."""

import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks.prose import Prose
from benchmarks.report import Report
from scripts.stack import Api, running, wait_for

_DOCUMENTS_IN_A_BOOK = 55  # of 900 words, which makes 100 pages of 500
_RULE = "Lighthouse keepers may claim up to ${} a night for lodging."
_EDITS = 7
_CALLS = 300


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


@click.command(help=__doc__)
@click.argument("revisions", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(revisions: Path, corpus: Path) -> None:
    report, prose = Report(), Prose(corpus)
    with running() as stack:
        _revisions(stack.organization("Revisions"), revisions, report)
        small, large = (_Tenant(stack.organization(f"Size {size}"), prose, size) for size in (1, 10))
        pairs = [(small.edit(), large.edit()) for _ in range(_EDITS)]
        in_small, in_large = map(statistics.median, zip(*pairs, strict=True))
        report.figure("Seconds for the book's first ingestion", small.first)
        report.figure("A one-sentence change, against that", in_small / small.first, most=0.2)
        report.figure("The same change in a tenant ten times larger", in_large / in_small, most=2)
        _freshness(small, report)
    report.finish()


if __name__ == "__main__":
    main()
