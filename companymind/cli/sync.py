"""`companymind sync`: make the server's documents match a folder."""

import hashlib
import json
import os
import time
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from companymind.cli import moved_files
from companymind.cli.client import Client
from infra.errors import CompanyMindError, Conflict, Invalid
from infra.text import storable
from ingestion.parsers import limits
from ingestion.paths import clean_path, is_clutter
from ingestion.renames import Move

Document = dict[str, Any]

_STALL_SECONDS = 30
_TO_CHOOSE = "To choose, drop the file on the Documents page, or run this again with --unrelated."


@dataclass
class Outcome:
    path: str
    action: str  # added, updated, moved, unchanged, deleted, unpacked or skipped
    status: str = ""
    remarks: list[str] = field(default_factory=list)
    id: str | None = None
    readers: str = ""
    moved_from: str | None = None


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--prefix", help="What the documents' paths start with.  [default: the folder's name]")
@click.option("--delete", is_flag=True, help="Delete documents under the prefix whose file is gone.")
@click.option("--private", is_flag=True, help="Make new documents visible only to you.")
@click.option("--group", "groups", multiple=True, metavar="NAME", help="Share new documents only with this group.")
@click.option("--moved-from", metavar="PREFIX", help="FOLDER itself was renamed: the prefix that it had.")
@click.option("--unrelated", is_flag=True, help="Add new files even if they look like restricted documents.")
@click.option("--wait/--no-wait", default=True, help="Wait until everything has been read.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
def sync(
    folder: Path,
    prefix: str | None,
    delete: bool,
    private: bool,
    groups: tuple[str, ...],
    moved_from: str | None,
    unrelated: bool,
    wait: bool,
    as_json: bool,
) -> None:
    """Upload the files in FOLDER that are new, changed or moved. Reads COMPANYMIND_URL and COMPANYMIND_KEY."""
    prefix = folder.resolve().name if prefix is None else prefix
    prefix = f"{clean_path(prefix)}/" if prefix.strip("/. ") else ""
    if delete and not prefix:
        raise Invalid("--delete needs a prefix, or it would reach every document. Give one with --prefix.")
    if private and groups:
        raise Invalid("Give --private or --group, not both.")
    sharing = {"visibility": "private"} if private else {"groups": list(groups)} if groups else {}
    with Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True
    ) as progress:
        client = Client()
        if moved_from:
            client.call("POST", "folders/move", json={"path": moved_from, "to": prefix})
        run = _Sync(client, prefix, sharing, progress, is_unrelated=unrelated)
        run.send(folder, is_whole=delete)
        if delete:
            run.delete_missing()
        if wait:
            run.wait()
    outcomes = run.results()
    _report(outcomes, as_json)
    # A shared drive always holds some files of other kinds; they are listed, but are no failure of the run.
    if any(outcome.status == "failed" for outcome in outcomes):
        raise SystemExit(1)


class _Sync:
    def __init__(
        self, client: Client, prefix: str, sharing: dict[str, Any], progress: Progress, *, is_unrelated: bool
    ) -> None:
        self._is_unrelated = is_unrelated
        self._client, self._prefix, self._sharing, self._progress = client, prefix, sharing, progress
        self._outcomes: list[Outcome] = []
        self._unlisted: list[str] = []  # folders that could not be opened, whose documents must not be deleted
        is_private = sharing.get("visibility") == "private"
        listed = [row for row in self._listed() if not row["archive"]]
        # As on the server, a path means one's own private document before a shared one.
        self._known = {row["path"]: row for row in listed if row["visibility"] != "private" and not is_private}
        self._known |= {
            row["path"]: row for row in listed if row["visibility"] == "private" and not sharing.get("groups")
        }
        self._deletable = {row["id"]: row for row in listed if (row["visibility"] == "private") == is_private}

    def _listed(self) -> list[Document]:
        return list(self._client.listed("documents", **({"prefix": self._prefix} if self._prefix else {})))

    def send(self, folder: Path, *, is_whole: bool) -> None:
        """`is_whole` says that the folder is all there should be under the prefix."""
        files: dict[str, Path] = {}
        for file in sorted(self._files(folder)):
            path = self._prefix + file.relative_to(folder).as_posix()
            with self._noting_failure(path):
                files[clean_path(path)] = file
        new = {path: file for path, file in files.items() if path not in self._known}
        if self._prefix and not (self._known or self._sharing or self._is_unrelated):
            moved_files.require_not_renamed(self._client, self._prefix, new)
        gone = [row for path, row in self._known.items() if self._prefix and self._is_gone(path, files)]
        moves = {move.new.path: move for move in moved_files.find(self._client, gone, new, files.keys() - new.keys())}
        # Moves go first, so that a renamed folder has its sharing before a new file arrives in it.
        for move in self._progress.track(moves.values(), description="Moving"):
            with self._noting_failure(move.new.path):
                self._outcomes.append(self._follow(move, files[move.new.path], is_whole=is_whole))
        moved = {move.old.path for move in moves.values()}
        is_in_doubt = is_whole and not (self._sharing or self._is_unrelated)
        doomed = [document for document in gone if is_in_doubt and document["path"] not in moved]
        rewrites = moved_files.possible_rewrites(self._client, doomed, new.keys() - moves.keys())
        for path in self._progress.track([path for path in files if path not in moves], description="Sending"):
            with self._noting_failure(path):
                if old := rewrites.get(path):
                    self._deletable.pop(old["id"], None)  # or the next run would see no reason to hold back
                    raise Conflict(
                        f"It may be {old['path']}, renamed and rewritten, which not everyone may read. "
                        "Move that document on its page if it is, or add --unrelated if it is not."
                    )
                self._outcomes.append(self._send(files[path], path))

    def _follow(self, move: Move, file: Path, *, is_whole: bool) -> Outcome:
        if is_whole or not move.is_guess:
            return self._move(move, file)
        if self._known[move.old.path]["visibility"] != "org" and not self._is_unrelated:
            raise Conflict(
                f"It looks like {move.old.path}, renamed and edited, which not everyone may read. "
                "Add --delete if it is, or --unrelated if it is not."
            )
        return self._send(file, move.new.path)

    def _is_gone(self, path: str, present: Container[str]) -> bool:
        return path not in present and not path.startswith(tuple(self._unlisted))

    @contextmanager
    def _noting_failure(self, path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._outcomes.append(Outcome(path, "skipped", "failed", [f"It cannot be opened: {error.strerror}."]))
        except CompanyMindError as error:
            if error.status not in (400, 403, 409, 413):
                raise
            remarks = [error.message, *([_TO_CHOOSE] if error.code == "choose_document" else [])]
            self._outcomes.append(Outcome(storable(path), "skipped", "failed", remarks))

    def _move(self, move: Move, file: Path) -> Outcome:
        old, path = self._known.pop(move.old.path), move.new.path
        self._deletable.pop(old["id"], None)  # even if the move is refused
        self._known[path] = self._client.call("POST", f"documents/{old['id']}/move", json={"path": path})
        if move.is_edited:
            moved_files.narrow_to_folder(self._client, old, path)
        sent = self._send(file, path, document=old["id"])
        return replace(sent, action="moved", moved_from=move.old.path)

    def _files(self, folder: Path) -> Iterator[Path]:
        def unlisted(error: OSError) -> None:
            path = self._prefix + storable(Path(error.filename).relative_to(folder).as_posix())
            self._unlisted.append(path.removesuffix("."))
            self._outcomes.append(Outcome(path, "skipped", "failed", [f"It cannot be opened: {error.strerror}."]))

        for parent, folders, names in os.walk(folder, onerror=unlisted):
            folders[:] = [name for name in folders if not is_clutter(name)]
            for name in folders:
                if (link := Path(parent, name)).is_symlink():
                    path = self._prefix + storable(link.relative_to(folder).as_posix())
                    self._unlisted.append(path)
                    self._outcomes.append(Outcome(path, "skipped", remarks=["Links to folders are not followed."]))
            yield from (Path(parent, name) for name in names if not is_clutter(name))

    def _send(self, file: Path, path: str, document: str = "") -> Outcome:
        size = file.stat().st_size
        if not file.is_file():
            return Outcome(path, "skipped", remarks=["It is not a regular file."])
        if size > limits.FILE_BYTES:
            return Outcome(path, "skipped", "failed", [f"It is over {limits.FILE_BYTES // limits.MB} MB. Split it."])
        data, known = file.read_bytes(), self._known.get(path)
        is_retryable = known and (known["error"] or {}).get("code") in ("internal", "over_quota")
        if known and known["sha256"] == hashlib.sha256(data).hexdigest() and not is_retryable:
            return Outcome(path, "unchanged", id=known["id"])
        fields = {"path": path, "document": document, "unrelated": self._is_unrelated, **self._sharing}
        sent = self._client.call("POST", "documents", data=fields, files={"file": ("file", data)})
        is_same = known and known["version"] == sent["version"]
        return Outcome(path, "unchanged" if is_same else "updated" if known else "added", id=sent["id"])

    def delete_missing(self) -> None:
        present = {outcome.path for outcome in self._outcomes}
        if not present and self._deletable:
            raise Invalid("The folder is empty, so nothing was deleted. Is the drive mounted?")
        for document in self._deletable.values():
            if self._is_gone(document["path"], present):
                try:
                    self._client.call("DELETE", f"documents/{document['id']}")
                    self._outcomes.append(Outcome(document["path"], "deleted"))
                except CompanyMindError as error:
                    if error.status not in (403, 404):
                        raise
                    self._outcomes.append(Outcome(document["path"], "skipped", "failed", [error.message]))

    def wait(self) -> None:
        """Until the organisation has settled, or it is plain that it will not."""
        task, most = self._progress.add_task("Reading", total=None), 0
        last_change, last_pending = time.monotonic(), -1
        while pending := (status := self._client.call("GET", "status"))["pending"]:
            most = max(most, pending)
            self._progress.update(task, total=most, completed=most - pending)
            if pending != last_pending or not status["stalled"]:
                last_change, last_pending = time.monotonic(), pending
            elif time.monotonic() - last_change > _STALL_SECONDS:
                break
            time.sleep(0.3)
        for notice in status["notices"]:
            self._progress.console.print(notice, markup=False, style="yellow")

    def results(self) -> list[Outcome]:
        listed = {document["id"]: document for document in self._listed()}
        own = {outcome.id for outcome in self._outcomes if outcome.id}
        members = [Outcome(row["path"], "unpacked", id=row["id"]) for row in listed.values() if row["archive"] in own]
        outcomes = sorted([*self._outcomes, *members], key=lambda outcome: outcome.path)
        for outcome in outcomes:
            if document := listed.get(outcome.id):
                error = document["error"] or {}
                outcome.status = "unsupported" if error.get("code") == "unsupported_format" else document["status"]
                outcome.remarks = [error["message"]] if error else document["warnings"]
                outcome.readers = document["readers"]
                if document["scheduled"]:
                    outcome.remarks.append(f"It takes effect on {document['effective_at'][:10]}.")
        return outcomes


def _report(outcomes: list[Outcome], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps({"results": [asdict(outcome) for outcome in outcomes]}, ensure_ascii=False))
        return
    for outcome in outcomes:
        readers = f"  (for {outcome.readers})" if outcome.readers else ""
        click.echo(f"{outcome.action:<10}{outcome.status:<12}{outcome.path}{readers}")
        origin = [f"It was {outcome.moved_from}."] if outcome.moved_from else []
        for remark in [*origin, *outcome.remarks]:
            click.echo(f"{'':<22}  {remark}")
    counts = Counter(outcome.action for outcome in outcomes)
    counts.update(outcome.status for outcome in outcomes if outcome.status not in ("", "ready"))
    click.echo(", ".join(f"{count} {name}" for name, count in counts.items()) or "The folder holds no files.")
