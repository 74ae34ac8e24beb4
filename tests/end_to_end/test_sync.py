import json

import pytest

from scripts.stack import Api, free_port

pytestmark = pytest.mark.slow


def sync(stack, api, folder, *options):
    result = stack.run("sync", str(folder), "--json", *options, api=api)
    return {one["path"]: (one["action"], one["status"]) for one in json.loads(result.stdout)["results"]}


def test_sync_sends_only_changes_and_deletes_only_within_its_prefix(stack, api, tmp_path):
    folder = tmp_path / "docs"
    (folder / "sub").mkdir(parents=True)
    files = {
        "a.md": b"Alpha.",
        "sub/é b.txt": b"Beta.",
        "gone.md": b"Gamma.",
        "bad.pdf": b"%PDF-1",
        "~$lock.docx": b"x",
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    for path in ("docs-old/keep.md", "DOCS/keep.md"):
        api.upload(path, "Kept.")
    assert sync(stack, api, folder) == {
        "docs/a.md": ("added", "ready"),
        "docs/bad.pdf": ("added", "failed"),
        "docs/gone.md": ("added", "ready"),
        "docs/sub/é b.txt": ("added", "ready"),
    }
    (folder / "a.md").write_text("Alpha, revised.")
    (folder / "gone.md").unlink()
    assert sync(stack, api, folder, "--delete") == {
        "docs/a.md": ("updated", "ready"),
        "docs/bad.pdf": ("unchanged", "failed"),
        "docs/gone.md": ("deleted", ""),
        "docs/sub/é b.txt": ("unchanged", "ready"),
    }
    assert {"docs-old/keep.md", "DOCS/keep.md"} < {one["path"] for one in api.json("GET", "documents")["results"]}


def test_an_empty_folder_deletes_nothing(stack, api, tmp_path):
    api.upload("drive/a.md", "Alpha.")
    assert "mounted" in stack.run("sync", str(tmp_path), "--prefix", "drive", "--delete", api=api).stderr
    assert api.json("GET", "documents")["results"]


def test_clients_explain_a_missing_key_or_server(stack):
    assert "COMPANYMIND_KEY" in stack.run("ask", "Hi").stderr
    assert "Cannot reach" in stack.run("ask", "Hi", api=Api(f"http://127.0.0.1:{free_port()}", "cm_x")).stderr
