"""kill -9 at every stage.

A rehearsal finds the points that each kind of work passes. Then one organisation for each point is stopped there,
and one kill hits them all. Afterwards each must look like the rehearsal's.
"""

import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import pytest

from infra.jobs.worker import MAX_ATTEMPTS
from scripts.stack import Api, wait_for
from tests.drills import story
from tests.drills.tripwires import Tripwire

pytestmark = pytest.mark.drill

RESUME_SECONDS = 30


@dataclass
class Trial:
    steps: list  # the last is the one that is interrupted
    point: str
    expected: dict
    api: Api = None
    wire: Tripwire = None


@pytest.fixture(scope="module")
def stack(install):
    stack = install()
    stack.start()
    return stack


@pytest.mark.parametrize(
    ("action", "reason"), [("crash", "The worker stopped"), ("query", "FalkorDB stopped or timed out")]
)
def test_a_job_that_keeps_crashing_a_process_is_parked_with_its_reason(stack, action, reason):
    api, bystander = stack.organizations(2)
    wire = Tripwire(stack.data, api.organization)
    assert api.tool("find_facts") == []  # which makes its graph
    wire.arm("index: start", action)
    api.upload("poison.md", "This one never gets through.")
    for attempt in range(1, MAX_ATTEMPTS + 1):
        wait_for(lambda: wire.times_reached() >= attempt, f"attempt {attempt}")  # noqa: B023
        if action == "query":
            time.sleep(0.3)
            stack.kill("falkordb")
    wait_for(lambda: api.json("GET", "status")["parked"] == 1 and stack.is_ready(), "the parking")
    assert wire.times_reached() == MAX_ATTEMPTS
    [document] = api.listed("documents")
    assert (document["status"], document["error"]["code"]) == ("failed", "internal")
    checked = stack.run("doctor", "--org", api.organization)
    assert checked.returncode == 1 and reason in checked.stdout

    wire.disarm()
    for one in (api, bystander):
        one.upload("poison.md", "This one never gets through.")
        one.settle(60)
        assert one.listed("documents")[0]["status"] == "ready"


def leases(stack):
    with closing(sqlite3.connect(stack.data / "companymind.sqlite3")) as database:
        return set(database.execute("SELECT tenant, lease FROM infra_job WHERE state = 'running'"))


def take(steps_by_api):
    """Everyone takes their first step, then their second, and so on."""
    for at in range(max(map(len, steps_by_api.values()))):
        active = [api for api, steps in steps_by_api.items() if steps[at:]]
        for api in active:
            steps_by_api[api][at](api)
        for api in active:
            api.settle(180)


@pytest.fixture(scope="module")
def rehearsed(stack, outside):
    work = [
        [story.upload],
        [story.upload_contracts, story.ask_about_vendor, story.move_vendor],
        [story.upload, story.ask, story.change],
        [story.upload, story.ask, story.delete],
        [partial(story.request_action, composio=outside), story.approve],
    ]
    trials, seen = [], set()
    for steps, api in zip(work, stack.organizations(len(work)), strict=True):
        wire = Tripwire(stack.data, api.organization)
        take({api: steps[:-1]})
        earlier = len(wire.passed())
        take({api: steps[-1:]})
        expected = story.outline(api)
        points = [point for point in dict.fromkeys(wire.passed()[earlier:]) if point not in seen]
        seen.update(points)
        trials += [Trial(steps, point, expected) for point in points]
    assert {"parse: end", "index: chunks.stage", "embed: vectors.store", "send: sent", "trace: start"} <= seen
    assert any(trial.expected["cases"] and trial.expected["inbox"] for trial in trials if "trace:" in trial.point)
    return trials


@pytest.mark.parametrize(
    "victim", ["worker", "falkordb", "broker", pytest.param("everything", marks=pytest.mark.essential)]
)
def test_a_kill_at_any_stage_loses_nothing_and_repeats_nothing(stack, rehearsed, outside, victim):
    # The broker only wakes jobs, so to it one job's points are all alike.
    trials = [trial for trial in rehearsed if victim != "broker" or trial.point.endswith("start")]
    for trial, api in zip(trials, stack.organizations(len(trials)), strict=True):
        trial.api, trial.wire = api, Tripwire(stack.data, api.organization)
    take({trial.api: trial.steps[:-1] for trial in trials})
    for trial in trials:
        trial.wire.arm(trial.point)
        trial.steps[-1](trial.api)
    for trial in trials:
        wait_for(trial.wire.times_reached, trial.point, 180)
    stops = [(trial, len(trial.wire.passed())) for trial in trials]

    held = leases(stack)
    stack.kill(victim)
    killed, is_worker_dead = time.monotonic(), victim in ("worker", "everything")
    for trial in trials:
        trial.wire.disarm()
    if victim == "everything":
        stack.start()
    wait_for(stack.is_ready, "the restart")
    restarted = time.monotonic()

    def has_resumed(trial, at):
        """A dead worker's job starts again. A living one's gets to its end, at once or at another attempt."""
        sign = f"{trial.point.partition(':')[0]}: {'start' if is_worker_dead else 'end'}"
        return sign in trial.wire.passed()[at:] or (sign == trial.point and not is_worker_dead)

    def in_time(condition, what):
        wait_for(condition, what, restarted + RESUME_SECONDS - time.monotonic(), every=0.2)

    # Far more jobs were held than a worker runs at once, so they take turns. Each must be in its queue again in time,
    # and each kind must be under way.
    assert {tenant for tenant, _ in held} == {trial.api.organization for trial in trials}
    if is_worker_dead:
        in_time(lambda: not held & leases(stack), "every interrupted job to be taken back")
    for kind in {trial.point.partition(":")[0] for trial in trials}:
        alike = [stop for stop in stops if stop[0].point.startswith(f"{kind}:")]
        in_time(lambda: any(has_resumed(*stop) for stop in alike), f"a {kind} job to resume")  # noqa: B023
    print(f"{victim}, at {len(trials)} points: work had resumed {time.monotonic() - killed:.0f} s after the kill")

    for trial in trials:
        trial.api.settle(180)
        assert story.outline(trial.api) == trial.expected, trial.point
        if trial.steps[-1] is story.approve:
            [approval] = trial.api.listed("approvals")
            member = trial.api.json("GET", "me")["id"]
            ending = approval["state"], sum(call["user_id"] == member for call in outside.executed)
            unknown = {"send: about to send": ("outcome_unknown", 0), "send: sent": ("outcome_unknown", 1)}
            assert ending == (unknown.get(trial.point, ("done", 1)) if is_worker_dead else ("done", 1)), trial.point
            told = [notice for notice in trial.api.listed("inbox") if notice["kind"] == "outcome"]
            assert len(told) == (approval["state"] == "outcome_unknown"), trial.point
    stack.succeed("doctor", *(f"--org={trial.api.organization}" for trial in trials))
