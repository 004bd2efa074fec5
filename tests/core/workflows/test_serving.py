import asyncio

import pytest
from sqlalchemy import select

from kinetune_core.db.columns import now
from kinetune_core.errors import NotFound
from kinetune_core.jobs import leases
from kinetune_core.jobs.table import Job
from kinetune_core.models.choice import ModelRequest
from kinetune_core.workflows import erasure, rollout, serving
from kinetune_core.workflows.backend import Backend
from tests.support.sessions import shown


@pytest.fixture
def ann(cohort):
    """Ann is served by version 0, and version 1 is trained but not live."""
    ann = cohort.admit("ann", ["squat", "row"], share_for_training=True)
    cohort.ask_for_training(method="dtw", promote="never")
    cohort.run_jobs()
    return ann


def served(backend, person):
    return asyncio.run(serving.model_for(backend, ModelRequest(person)))[0]


def test_a_model_stands_in_during_a_rollout_only_until_its_successor_is_stored(cohort, ann):
    assert served(cohort.backend, ann).is_current
    cohort.do(rollout.set_live, cohort.id, 1)
    stand_in = served(cohort.backend, ann)
    assert (stand_in.version, stand_in.is_current) == (0, False)
    cohort.run_jobs()
    assert served(cohort.backend, ann).version == 1


def test_another_process_notices_a_rollout_at_its_next_check_and_before_any_model_is_rebuilt(cohort, ann):
    other = Backend(cohort.database)
    assert served(other, ann).is_current
    cohort.do(rollout.set_live, cohort.id, 1)
    [due_at] = cohort.rows(select(Job.due_at).filter_by(state="queued"))
    assert due_at > now()
    other.caches.recheck()
    assert not served(other, ann).is_current


def test_new_support_is_served_as_soon_as_its_model_is_stored(cohort, ann):
    assert served(cohort.backend, ann).support_revision == 2
    cohort.upload(ann, shown("lunge"), "support", "lunge")
    assert served(cohort.backend, ann).support_revision == 2
    cohort.run_jobs()
    assert served(cohort.backend, ann).support_revision == 3


def test_another_process_drops_an_erased_persons_model(cohort, ann):
    other = Backend(cohort.database)
    chosen = served(other, ann)
    other.caches.recheck()
    assert other.caches.models.loaded(chosen.version_key, chosen.key)
    cohort.do(erasure.begin_erasure, ann)
    other.caches.recheck()
    assert other.caches.models.loaded(chosen.version_key, chosen.key) is None
    with pytest.raises(NotFound):
        served(other, ann)


def test_a_new_enrolment_goes_ahead_of_a_rollouts_backlog(cohort, ann):
    bob = cohort.admit("bob", ["row"])
    cohort.run_jobs()
    cohort.do(rollout.set_live, cohort.id, 1)
    _, bobs = cohort.queued("personalise")
    for _ in range(3):
        cohort.upload(bob, shown("row"), "support", "row")
    assert cohort.do(lambda work: leases.most_urgent(work.db, ["personalise"])) == bobs
    # One job each for the live version, and one for Bob's model of the previous one.
    assert len(cohort.queued("personalise")) == 3
