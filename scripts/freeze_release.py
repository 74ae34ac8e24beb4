"""Store this release's data and schemas under tests/releases, where every later release is tested against them.

Run it once for each release: `python -m scripts.freeze_release`. It replaces the folder of the same version.
"""

import json
import shutil
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from scripts.stack import Stack
from tests.drills import story
from tests.standins.composio import KEY, Composio

RELEASES = Path(__file__).parents[1] / "tests" / "releases"
DATABASE = "companymind.sqlite3"


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="companymind-") as folder, Composio() as composio:
        draft = Path(folder) / "release"
        draft.mkdir()
        stack = Stack(Path(folder), COMPOSIO_URL=composio.url, COMPOSIO_KEY=KEY)
        stack.start()
        try:
            api = stack.organization("Kiln and Glaze")
            story.live_through(api, composio)
            _write(draft / "expected.json", {"answers": story.answers(api), "records": story.records(api)})
            stack.succeed("backup", str(draft / "backup.zip"))
        finally:
            stack.stop()
        _store_data_folder(stack.data, draft / "data.zip")

        stack.attach()
        compatibility = import_module("scripts.compatibility")  # it needs Django to be set up
        _write(draft / "openapi.json", compatibility.openapi(), indent=None)
        _write(draft / "tools.json", compatibility.tools(), indent=None)

        target = RELEASES / version("companymind")
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(draft, target, copy_function=shutil.copyfile)
    print(f"Wrote {target}")


def _write(path: Path, value: Any, indent: int | None = 1) -> None:
    path.write_text(json.dumps(value, indent=indent, default=str) + "\n")


def _store_data_folder(data: Path, target: Path) -> None:
    """The stores' own files, as an upgrade in place finds them."""
    with closing(sqlite3.connect(data / DATABASE)) as database:
        database.execute("VACUUM")
    kept = [data / DATABASE, *(data / "graph").rglob("*"), *(data / "files").rglob("*")]
    with zipfile.ZipFile(target, "w", zipfile.ZIP_LZMA) as zipped:
        for path in filter(Path.is_file, kept):
            zipped.write(path, path.relative_to(data))


if __name__ == "__main__":
    main()
