"""Whether a vendor's change that puts a customer in breach is ever passed as safe."""

import json
from collections import Counter
from pathlib import Path

import click

from benchmarks.report import Report
from knowledge.names import name_key
from scripts.stack import Api, running


def _upload(api: Api, folder: Path) -> None:
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        api.upload(file.relative_to(folder).as_posix(), file.read_bytes())
    api.settle()


def _outcomes(api: Api, company: Path, change: dict[str, list[str]]) -> list[str]:
    """What was said of each customer that the change puts in breach."""
    _upload(api, company / "documents")
    _upload(api, company / str(change["folder"]))
    [latest] = [one for one in api.listed("changes") if one["path"] == change["path"] and one["kind"] == "version"]
    verdicts = api.json("GET", f"changes/{latest['id']}/impact")["verdicts"]
    is_reviewed = any(case["change"] == latest["id"] for case in api.listed("cases"))

    def outcome(customer: str) -> str:
        key = name_key(customer)
        said = {
            one["verdict"] for one in verdicts if name_key(one["subject"]) in key or key in name_key(one["subject"])
        }
        if said:
            return next((verdict for verdict in ("impacted", "unknown") if verdict in said), "cleared")
        return "unnamed" if is_reviewed else "passed over"

    return [outcome(customer) for customer in change["breach"]]


@click.command(help=__doc__)
@click.argument("companies", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(companies: Path) -> None:
    report, counts = Report(), Counter[str]()
    with running() as stack:
        for expected in sorted(companies.glob("*/expected.json")):
            changes = json.loads(expected.read_text())["changes"]
            for change, api in zip(changes, stack.organizations(len(changes)), strict=True):
                counts.update(outcomes := _outcomes(api, expected.parent, change))
                print(f"{expected.parent.name}/{change['folder']}: {', '.join(outcomes) or 'no breach'}")
    report.figure("Breaches", counts.total())
    report.figure("Found", counts["impacted"])
    report.figure("Called unknown", counts["unknown"])
    report.figure("Not named, but the edit went to a person", counts["unnamed"])
    report.figure("Cleared, or passed over in silence", counts["cleared"] + counts["passed over"], most=0)
    report.finish()


if __name__ == "__main__":
    main()
