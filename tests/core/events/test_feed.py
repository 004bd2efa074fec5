"""Which change makes which event, and reading the feed by cursor."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event as Flag

import pytest
from sqlalchemy import delete, update

from kinetune_core.adherence import patient_list
from kinetune_core.db.columns import now
from kinetune_core.db.paging import PageRequest
from kinetune_core.events import feed
from kinetune_core.events.schemas import NewEvent
from kinetune_core.events.table import Event, Feed
from kinetune_core.workflows import concerns, erasure, replay, rollout
from tests.support.clinic import stalling
from tests.support.in_process import LocalCohort, days_ago
from tests.support.sessions import shown, workout


class Reader:
    """Polls a feed as the docs say to."""

    def __init__(self, cohort):
        self.cohort, self.cursor = cohort, None

    def poll(self):
        row = self.cohort.row()
        with self.cohort.database.read() as db:
            page = feed.page(db, row, PageRequest(cursor=self.cursor, limit=1000))
        self.cursor = page.next or self.cursor
        return page.items

    def news(self):
        self.cohort.run_jobs()
        return [(each.type, each.person or each.model_version) for each in self.poll()]


@pytest.fixture
def reader(cohort):
    return Reader(cohort)


@pytest.fixture
def ann(cohort, reader):
    ann = cohort.admit("ann", ["row"], share_for_training=True)
    assert reader.news() == [("enrolment.ready", "ann")]
    return ann


def announce(work, cohort, person):
    work.events.append(NewEvent("person.erased", cohort.key, person=person))


def test_an_enrolment_is_ready_only_once_it_is_complete(cohort, reader):
    bo = cohort.admit("bo", ["row"], activities=["row", "squat"])
    assert reader.news() == []
    cohort.upload(bo, shown("squat"), "support", "squat")
    assert reader.news() == [("enrolment.ready", "bo")]


def test_a_session_is_announced_and_so_are_its_unsure_sets_but_only_once(cohort, reader, ann):
    cohort.upload(ann, workout(("row", 7)))
    assert reader.news() == [("session.analysed", "ann")]
    samples, times_s = stalling(workout(("row", 9)), stall_s=0.9, every_s=2)
    session = cohort.upload(ann, samples, timestamps=times_s)
    cohort.run_jobs()
    assert [(each.type, each.recording) for each in reader.poll()] == [
        ("session.analysed", session),
        ("set.needs_review", session),
    ]
    cohort.correct(ann, session, 0, 0.5, None, None)
    assert reader.news() == []


def test_a_rollout_is_one_event_and_no_new_enrolments(cohort, reader, ann):
    cohort.admit("bo", ["row", "squat"], share_for_training=True)
    reader.news()
    cohort.ask_for_training(method="dtw", promote="always")
    assert reader.news() == [("model.promoted", 1)]
    cohort.do(rollout.set_live, cohort.id, 1)
    assert reader.news() == []


def test_a_withdrawal_is_no_new_enrolment_for_those_who_enrolled_on_that_version(cohort, reader, ann):
    bo = cohort.admit("bo", ["row", "squat"], share_for_training=True)
    cohort.ask_for_training(method="dtw", promote="always")
    cohort.run_jobs()
    cohort.admit("cy", ["row"])
    assert ("enrolment.ready", "cy") in reader.news()
    cohort.update(bo, share_for_training=False)
    assert {event_type for event_type, _ in reader.news()} == {"model.promoted"}


def test_a_concern_is_raised_once_by_the_change_that_causes_it(cohort, reader, ann):
    cohort.prescribe(ann, "row", repetitions=7, starts_on=days_ago(20).date())
    assert reader.news() == [("concern.raised", "ann")]
    cohort.update(ann, time_zone="Europe/London")
    concerns.review_concerns(cohort.backend)
    assert reader.news() == []


def test_a_concern_that_only_time_causes_is_raised_by_the_review(cohort, reader, ann, monkeypatch):
    cohort.prescribe(ann, "row", repetitions=7)
    concerns.review_concerns(cohort.backend)
    assert reader.news() == []
    monkeypatch.setattr(patient_list, "now", lambda: now() + timedelta(days=9))
    for _ in range(2):
        concerns.review_concerns(cohort.backend)
    assert reader.news() == [("concern.raised", "ann")]


def test_an_erasure_is_all_that_the_feed_keeps_of_a_person(cohort, ann):
    person_key = cohort.do(erasure.begin_erasure, ann)
    assert Reader(cohort).news() == [("person.erased", "ann")]
    erasure.finish_erasure(cohort.database, person_key)
    assert Reader(cohort).news() == [("person.erased", "ann")]


def test_a_change_that_rolls_back_leaves_no_event(cohort, reader, ann):
    def fail_to_erase(work):
        erasure.begin_erasure(work, ann)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        cohort.do(fail_to_erase)
    assert reader.news() == []


def test_a_cohort_reads_only_its_own(cohort, ann):
    assert Reader(LocalCohort(cohort.database, "other")).news() == []


def test_a_cursor_outlasts_the_events_that_it_has_read(cohort, reader, ann):
    cohort.execute(update(Event).values(at=now() - feed.KEPT_FOR - timedelta(minutes=1)))
    feed.delete_old(cohort.database)
    cohort.do(announce, cohort, "bo")
    assert reader.news() == Reader(cohort).news() == [("person.erased", "bo")]


def test_a_cursor_outlasts_a_restore(cohort, reader, ann):
    # As in a backup from before the event that the reader has seen.
    cohort.execute(delete(Event))
    cohort.execute(delete(Feed))
    replay.replay(cohort.backend, [])
    cohort.do(announce, cohort, "bo")
    assert reader.news() == [("person.erased", "bo")]


def test_a_reader_misses_none_of_many_writers_events(cohort, reader):
    names, read, is_written = [f"p{number}" for number in range(200)], [], Flag()

    def follow():
        while not is_written.is_set():
            read.extend(reader.poll())

    with ThreadPoolExecutor(7) as pool:
        following = pool.submit(follow)
        try:
            list(pool.map(lambda name: cohort.do(announce, cohort, name), names))
        finally:
            is_written.set()
        following.result()
    assert sorted(each.person for each in [*read, *reader.poll()]) == sorted(names)
