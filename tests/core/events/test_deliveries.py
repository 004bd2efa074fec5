from datetime import timedelta

import pytest
from sqlalchemy import update

from kinetune_core.db.columns import now
from kinetune_core.events import deliveries, webhooks
from kinetune_core.events.schemas import NewEvent, WebhookCreate
from kinetune_core.events.table import Event, Webhook


@pytest.fixture(autouse=True)
def _webhook_with_two_events(cohort):
    row = cohort.row()
    cohort.do(lambda work: webhooks.create(work.db, row, WebhookCreate(url="http://127.0.0.1/")))
    cohort.do(lambda work: work.events.extend(NewEvent("person.erased", cohort.key, person=each) for each in "ab"))


def claim(cohort):
    with cohort.database.write() as db:
        return next((deliveries.claim(db, key, lease_s=60) for key in deliveries.due_webhooks(db)), None)


def finish(cohort, delivery, error=None):
    with cohort.database.write() as db:
        deliveries.finish(db, delivery, error)


def let_time_pass(cohort):
    cohort.execute(update(Webhook).values(due_at=now()))


def test_a_dead_workers_event_is_sent_again_and_its_late_outcome_is_ignored(cohort):
    lost = claim(cohort)
    assert claim(cohort) is None
    let_time_pass(cohort)
    again = claim(cohort)
    assert again.event_id == lost.event_id
    finish(cohort, lost)
    assert claim(cohort) is None
    finish(cohort, again)
    assert claim(cohort).message.data.person == "b"


def test_a_webhook_that_was_just_served_goes_behind_those_that_wait(cohort):
    row = cohort.row()
    cohort.do(lambda work: webhooks.create(work.db, row, WebhookCreate(url="http://127.0.0.1/second")))
    cohort.do(lambda work: work.events.append(NewEvent("person.erased", cohort.key, person="c")))
    finish(cohort, claim(cohort))
    assert claim(cohort).url.endswith("/second")


def test_a_failing_event_is_tried_until_it_is_too_old(cohort):
    finish(cohort, claim(cohort), "It answered 500.")
    let_time_pass(cohort)
    cohort.execute(update(Event).values(at=now() - deliveries.GIVE_UP_AFTER - timedelta(minutes=1)))
    last_try = claim(cohort)
    assert (last_try.message.data.person, last_try.failures_before) == ("a", 1)
    finish(cohort, last_try, "It answered 500.")
    assert claim(cohort).message.data.person == "b"


@pytest.mark.parametrize(("failures", "longest_s"), [(0, 1), (1, 2), (5, 32), (12, 3600), (10_000, 3600)])
def test_the_wait_doubles_up_to_an_hour(failures, longest_s):
    assert 0.8 * longest_s <= deliveries.retry_delay_s(failures) <= longest_s
