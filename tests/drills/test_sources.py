"""kill -9 at random while a source is edited, moved about, pruned and shared anew."""

import json
import random
import time

import pytest

from scripts.stack import Api
from tests.standins.sources.google import Drive
from tests.standins.sources.shelf import STAFF

pytestmark = pytest.mark.drill

SECRET, ROUNDS = "zanzibarite", 8
OWNER, SEEKER = "owner@test.example", "seeker@test.example"


def stir(drive, dice, round):
    """The secret is only ever written into a file that the seeker may not read, and which never opens again."""
    for file in dice.sample(list(drive.files.values()), 12):
        is_secret = SECRET in file.text
        match dice.choice(["edit", "move", "hide", "share", "delete"]):
            case "edit" if not is_secret:
                drive.put(file.name, f"The limit for {file.id} is {dice.randrange(900)} euros.")
            case "move":
                drive.rename(file.name, f"moved-{round}-{file.id}")
            case "hide":
                file.readers = {OWNER}
                drive.put(file.name, f"The code word for {file.id} is {SECRET}.")
            case "share" if not is_secret:
                file.readers = dice.choice([{STAFF}, {OWNER}, {OWNER, SEEKER}])
            case "delete" if dice.random() < 0.5:
                drive.delete(file.name)
    drive.put(f"new-{round}", f"Round {round} has begun.")


def seen_by(api, prefix=""):
    found = (document for document in api.listed("documents") if document["path"].startswith(prefix))
    replies = ((document["path"], api.get(f"documents/{document['id']}/text")) for document in found)
    return {path.removeprefix(prefix): reply.json().get("text") for path, reply in replies}


def test_a_sync_that_keeps_being_killed_ends_as_a_fresh_one_and_leaks_nothing(install):
    dice = random.Random(17)
    with Drive() as drive:
        drive.page_size, drive.groups[STAFF] = 10, {OWNER, SEEKER}
        drive.fault = lambda request: time.sleep(0.01)  # so that a kill finds the sync under way
        for number in range(60):
            drive.put(f"rule-{number}", f"The limit for item {number} is {number + 10} euros.")
        stack = install(GOOGLE_URL=drive.url, READING_MODEL="off")
        stack.start()
        owner = stack.organization()
        added = stack.succeed("member", "add", owner.organization, SEEKER, "--role", "member", "--json")
        seeker = Api(stack.url, json.loads(added)["key"])
        connect = {"kind": "google_drive", "settings": drive.settings}
        path = f"sources/{owner.json('POST', 'sources', json=connect | {'name': 'Killed'})['id']}"
        for round in range(ROUNDS):
            owner.json("POST", f"{path}/sync")
            before = drive.requests
            while drive.requests - before < 3:
                time.sleep(0.05)
            time.sleep(dice.uniform(0, 1))
            stir(drive, dice, round)
            time.sleep(dice.uniform(0, 1.5))
            stack.kill("worker")
            found = [seen_by(seeker), seeker.listed("changes"), seeker.tool("search_documents", query="code word")]
            assert SECRET not in str(found)
        owner.settle()
        owner.json("POST", f"{path}/sync")
        owner.json("POST", "sources", json=connect | {"name": "Fresh"})
        owner.settle()
        for api in (owner, seeker):
            assert seen_by(api, "Killed/") == seen_by(api, "Fresh/") != {}
        assert len(seen_by(owner, "Killed/")) == len(drive.files) and SECRET in str(seen_by(owner))
        assert SECRET not in str([seen_by(seeker), seeker.listed("changes"), seeker.ask("What is the code word?")])
