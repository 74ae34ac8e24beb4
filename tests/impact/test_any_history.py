"""However the documents got to where they are, and however often a step is repeated, the result is the same."""

import itertools
from datetime import timedelta
from unittest import mock

import pytest
from django.utils import timezone
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from impact.models import Notice
from infra import jobs
from infra.jobs import worker
from ingestion.jobs import INDEX
from knowledge import changes
from knowledge.jobs import TRACE
from tests.impact.company import PLAIN, WITH_THE_US, cases
from tests.people import found, settle

pytestmark = pytest.mark.slow

VERSIONS = {
    PLAIN.dpa_path: [PLAIN.dpa(), PLAIN.dpa(WITH_THE_US), PLAIN.dpa("India")],
    "architecture.md": [PLAIN.architecture(), PLAIN.architecture(depends=False), "Notes. Briefly uses Cirrus."],
    "services.csv": [f"Service,Owner\ndoc-engine,{team}\n" for team in ("Insight", "Storage", "")],
}
REST = {path: text for path, text in PLAIN.files().items() if path not in VERSIONS and "stores" not in path}
DELETE = 3
# A path, a version or DELETE, the days until it takes effect, and whether the worker gets to run before the next.
STEPS = st.tuples(
    st.sampled_from(sorted(VERSIONS)), st.integers(0, DELETE), st.sampled_from([0, 0, 2, 5]), st.booleans()
)
_numbers = itertools.count()


def facts(person):
    return {(f["subject"], f["predicate"], f["object"]) for f in person.tool("find_facts", limit=1000)}


def repeat_everything(person):
    scope = person.scope
    numbers = [str(number) for number in range(1, scope.organization.last_resource_number + 1)]
    jobs.enqueue(INDEX, scope.tenant, dict.fromkeys(numbers, 1))
    jobs.enqueue(TRACE, scope.tenant, dict.fromkeys(scope.organization.changes.values_list("uid", flat=True), 1))
    changes.review(scope, map(int, numbers))
    settle()


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, min_size=2, max_size=6))
@example([(PLAIN.dpa_path, 1, 5, True), (PLAIN.dpa_path, 2, 2, False), (PLAIN.dpa_path, 1, 0, False)])
@example([(PLAIN.dpa_path, 1, 0, True), (PLAIN.dpa_path, DELETE, 0, False), (PLAIN.dpa_path, 2, 2, True)])
def test_any_sequence_ends_as_the_final_files_alone_would(db, falkordb, model, steps):
    person, fresh = (found("Acme", f"owner{next(_numbers)}@acme.example") for _ in range(2))
    final = {path: versions[0] for path, versions in VERSIONS.items()}
    person.upload_all(REST | final)
    person.ask("Where does Cirrus process data, and who owns doc-engine?")
    for path, version, days, is_settled in steps:
        if version != DELETE:
            final[path] = VERSIONS[path][version]
            person.send(path, final[path], effective=str(timezone.localdate() + timedelta(days=days)) * bool(days))
        elif final.pop(path, None):
            person.ok("DELETE", f"documents/{person.listed(f'documents?path={path}')[0]['id']}")
        if is_settled:
            settle()
    settle()
    now = timezone.now
    with mock.patch.object(timezone, "now", lambda: now() + timedelta(days=6)):
        worker.sweep()
        settle()
        fresh.upload_all(REST | final)
        assert facts(person) == facts(fresh)
        assert set(cases(fresh)) <= set(cases(person))

        def records():
            notices = Notice.objects.filter(member=person.member).values_list("uid", flat=True)
            return sorted(notices), [one["id"] for one in person.listed("cases")], len(person.listed("changes"))

        before = records()
        repeat_everything(person)
        assert records() == before
