"""Files of the kinds that readers get wrong, each uploaded to an organisation of its own and asked about.

FOLDER holds the files and `cases.json`, which gives what each case's text and answer must hold and must lack.
"""

import json
from pathlib import Path
from typing import Any

import click

from benchmarks.report import Report
from scripts.stack import Api, running


def faults_of(case: dict[str, Any], api: Api) -> list[str]:
    texts = (api.json("GET", f"documents/{document['id']}/text")["text"] for document in api.listed("documents"))
    found = {"text": " ".join(" ".join(texts).split())}
    if question := case.get("question"):
        found["answer"] = api.ask(question)["text"]
    faults = []
    for what, text in found.items():
        lacks = [phrase for phrase in case.get(f"{what}_has", ()) if phrase not in text]
        holds = [phrase for phrase in case.get(f"{what}_lacks", ()) if phrase in text]
        faults += [f"The {what} lacks {lacks} and holds {holds}: {text[:400]!r}"] * bool(lacks or holds)
    return faults


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    report, cases = Report(), json.loads((folder / "cases.json").read_text(encoding="utf-8"))
    wrong = 0
    with running() as stack:
        for case, api in zip(cases, stack.organizations(len(cases)), strict=True):
            for name in case["files"]:
                api.upload(name, (folder / name).read_bytes())
            api.settle()
            wrong += bool(faults := faults_of(case, api))
            for fault in faults:
                print(f"  {case['id']}: {fault}")
    report.figure(f"Cases read or answered wrongly, of {len(cases)}", wrong, most=0)
    report.finish()


if __name__ == "__main__":
    main()
