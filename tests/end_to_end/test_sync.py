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


PAY = "# Salaries\n\nAn engineer earns {} euros a year.\n\nA manager earns 90,000 euros a year, with a bonus."


@pytest.fixture
def handbook(stack, api, tmp_path):
    """Synced, with `hr` restricted to a group."""
    folder = tmp_path / "book"
    (folder / "hr").mkdir(parents=True)
    (folder / "hr/salaries.md").write_text(PAY.format("60,000"))
    (folder / "hr/leave.md").write_text("Everyone gets thirty days of leave.")
    (folder / "welcome.md").write_text("Welcome aboard.")
    sync(stack, api, folder)
    api.json("POST", "groups", json={"name": "HR"})
    api.json("PUT", "folders/sharing", json={"path": "book/hr", "visibility": "groups", "groups": ["HR"]})
    return folder


def public(api):
    return sorted(one["path"] for one in api.listed("documents") if one["visibility"] == "org")


@pytest.mark.parametrize("options", [["--delete"], []])
def test_a_renamed_and_edited_folder_gives_one_change_and_stays_restricted(stack, api, handbook, options):
    before = {one["id"] for one in api.listed("documents")}
    api.ask("How much does an engineer earn?")
    (handbook / "hr").rename(handbook / "people")
    (handbook / "people/salaries.md").write_text(PAY.format("65,000"))
    (handbook / "people/bonus.md").write_text("Bonuses are paid in March.")

    assert {path: action for path, (action, _) in sync(stack, api, handbook, *options).items()} == {
        "book/people/bonus.md": "added",
        "book/people/leave.md": "moved",
        "book/people/salaries.md": "moved",
        "book/welcome.md": "unchanged",
    }
    assert before < {one["id"] for one in api.listed("documents")} and public(api) == ["book/welcome.md"]
    [change], [notice] = api.listed("changes"), api.listed("inbox")
    assert (change["path"], change["version"]) == ("book/people/salaries.md", 2) and "65,000" in notice["text"]


def test_a_file_with_a_new_name_and_new_text_is_a_move_only_if_the_folder_is_the_whole(stack, api, handbook):
    (handbook / "hr/salaries.md").unlink()
    (handbook / "pay.md").write_text(PAY.format("65,000"))
    assert sync(stack, api, handbook)["book/pay.md"] == ("skipped", "failed")
    assert sync(stack, api, handbook, "--delete")["book/pay.md"] == ("moved", "ready")
    assert public(api) == ["book/welcome.md"]


def test_what_is_written_after_a_move_into_a_restricted_folder_is_restricted(stack, api, handbook):
    (handbook / "welcome.md").rename(handbook / "hr/welcome.md").write_text("Welcome aboard. Ask for more.")
    assert sync(stack, api, handbook, "--delete")["book/hr/welcome.md"] == ("moved", "ready") and public(api) == []


def test_renaming_the_synced_folder_itself_publishes_nothing(stack, api, handbook):
    renamed = handbook.rename(handbook.with_name("manual"))
    assert "--moved-from book" in stack.run("sync", str(renamed), api=api).stderr
    assert set(sync(stack, api, renamed, "--moved-from", "book").values()) == {("unchanged", "ready")}
    assert public(api) == ["manual/welcome.md"]


def test_no_file_is_published_in_the_run_that_would_delete_a_restricted_one_like_it(stack, api, handbook):
    (handbook / "hr/salaries.md").unlink()
    (handbook / "pay.md").write_text("Rewritten from nothing: staff get 65,000.")
    for _ in range(2):
        assert sync(stack, api, handbook, "--delete")["book/pay.md"] == ("skipped", "failed")
    assert public(api) == ["book/welcome.md"]
    done = sync(stack, api, handbook, "--delete", "--unrelated")
    assert (done["book/pay.md"][0], done["book/hr/salaries.md"][0]) == ("added", "deleted")
