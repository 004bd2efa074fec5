"""Retention, erasure, and an export that races them."""

import io
import zipfile
from datetime import timedelta

import pytest
from sqlalchemy import event, func, select, update

from kinetune_core.access.caller import OPERATOR
from kinetune_core.db import batches
from kinetune_core.db.columns import now
from kinetune_core.errors import Conflict, NotFound
from kinetune_core.events.table import Event
from kinetune_core.recordings.table import Chunk, Recording
from kinetune_core.tables import Base
from kinetune_core.workflows import erasure, recordings, retention, review
from kinetune_core.workflows.export import Export
from tests.support.in_process import LocalCohort
from tests.support.sessions import workout


@pytest.fixture
def cohort(database):
    return LocalCohort(database, keep_signal_days=30)


@pytest.fixture
def ann(cohort):
    return cohort.admit("ann", ["row"])


@pytest.fixture
def sessions(cohort, ann):
    ids = [cohort.upload(ann, workout(("row", 7)), idempotency_key=key, request_digest=key) for key in "abc"]
    cohort.prescribe(ann, "row", repetitions=7)
    cohort.run_jobs()
    return ids


def test_retention_deletes_old_sessions_samples_and_keeps_their_results_and_the_support(cohort, ann, sessions):
    cohort.execute(update(Recording).where(Recording.key < 4).values(received_at=now() - timedelta(days=31)))
    retention.remove_old_signals(cohort.backend)
    assert cohort.rows(select(Chunk.recording_key).order_by(Chunk.recording_key)) == [1, 4]
    assert cohort.sets(ann, sessions[0]) == [("row", 7)]
    with pytest.raises(Conflict, match="retention"):
        cohort.do(review.analyse_again, OPERATOR, ann, sessions[0])


def tables_in_use(cohort):
    return {
        name for name, table in Base.metadata.tables.items() if cohort.rows(select(func.count()).select_from(table))[0]
    }


def test_an_erasure_that_was_interrupted_shows_nothing_and_is_finished_later(cohort, ann, sessions):
    cohort.do(erasure.begin_erasure, ann)
    assert cohort.standings() == {}
    with pytest.raises(NotFound):
        cohort.adherence(ann)
    assert "chunks" in tables_in_use(cohort)

    erasure.finish_interrupted_erasures(cohort.database)
    assert tables_in_use(cohort) == {"cohorts", "events", "feeds", "model_versions", "removals"}
    assert cohort.rows(select(Event.type)) == ["person.erased"]


def test_the_id_of_a_person_who_is_being_erased_is_free_at_once(cohort, ann, sessions):
    cohort.do(erasure.begin_erasure, ann)
    kept = cohort.upload(cohort.admit("ann"), workout(("row", 7)))
    erasure.finish_interrupted_erasures(cohort.database)
    assert cohort.rows(select(Recording.id)) == [kept]


def test_no_transaction_of_an_erasure_deletes_more_than_a_batch(cohort, ann, sessions, monkeypatch):
    monkeypatch.setattr(batches, "_MAX_BYTES", 1)
    person_key, chunk_counts = cohort.do(erasure.begin_erasure, ann), []

    @event.listens_for(cohort.database.engine, "commit")
    def count_chunks(connection):
        chunk_counts.append(connection.scalar(select(func.count()).select_from(Chunk)))

    erasure.finish_erasure(cohort.database, person_key)
    assert list(dict.fromkeys(chunk_counts)) == [4, 3, 2, 1, 0]


def exported_around(cohort, ann, change):
    pieces = Export.of(cohort.database, ann).pieces()
    first = next(pieces)
    change()
    archive = zipfile.ZipFile(io.BytesIO(first + b"".join(pieces)))
    assert archive.testzip() is None
    return archive.namelist()


def test_an_export_leaves_out_a_recording_that_is_deleted_while_it_is_sent(cohort, ann, sessions):
    names = exported_around(cohort, ann, lambda: cohort.do(recordings.delete_recording, OPERATOR, ann, sessions[1]))
    assert [f"recordings/{each}.csv" in names for each in sessions] == [True, False, True]


def test_an_export_stops_and_says_so_when_its_person_is_erased(cohort, ann, sessions):
    names = exported_around(cohort, ann, lambda: cohort.do(erasure.begin_erasure, ann))
    assert names == ["person.json", "INCOMPLETE.txt"]
