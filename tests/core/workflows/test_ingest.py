"""Uploads that share a transaction do not share a fate."""

import asyncio

import pytest
from sqlalchemy import event, exc, select

from kinetune_core.audit.schemas import AuditEvent
from kinetune_core.audit.table import AuditEntry
from kinetune_core.people.schemas import PersonRef
from kinetune_core.recordings.table import Recording
from kinetune_core.workflows.group_commit import GroupCommit
from kinetune_core.workflows.ingest import Ingest
from tests.support.in_process import upload_of
from tests.support.people import movement

WINDOW = movement("row", seconds=6)


def together(coroutines):
    async def gathered():
        return await asyncio.gather(*coroutines, return_exceptions=True)

    return asyncio.run(gathered())


def store_together(cohort, uploads):
    ingest = Ingest(cohort.backend)
    events = [AuditEvent(str(number), None, None, "ops", "upload", None, None, None) for number in range(len(uploads))]
    return together(ingest.store(*each, event) for each, event in zip(uploads, events, strict=True)), events


def test_uploads_that_arrive_together_commit_together(cohort):
    people, commits = [cohort.admit(f"p{number}") for number in range(5)], []
    event.listen(cohort.database.engine, "commit", commits.append)
    stored, _ = store_together(cohort, [(person, upload_of(WINDOW)) for person in people])
    assert (len({each.id for each in stored}), len(commits)) == (5, 1)


def test_a_refused_upload_stores_nothing_and_takes_no_other_with_it(cohort):
    ann = cohort.admit("ann")
    good = ann, upload_of(WINDOW)
    refused = {
        1: (PersonRef(cohort.id, "nobody"), upload_of(WINDOW)),
        3: (ann, upload_of(WINDOW[:100])),
        4: (ann, upload_of(WINDOW, "support", "row", is_from_device=True)),
        6: (ann, upload_of(WINDOW, "support", "juggling")),
    }
    results, events = store_together(cohort, [refused.get(number, good) for number in range(8)])
    codes = [results[number].code for number in refused]
    assert codes == ["not_found", "too_short", "enrolment_closed", "unknown_activity"]
    assert cohort.rows(select(Recording.id).order_by(Recording.key)) == [results[number].id for number in (0, 2, 5, 7)]
    assert cohort.rows(select(AuditEntry.request_id).order_by(AuditEntry.key)) == ["0", "2", "5", "7"]
    assert [number for number, each in enumerate(events) if each.is_recorded] == [0, 2, 5, 7]


def test_a_retry_in_the_same_batch_stores_once(cohort):
    upload = cohort.admit("ann"), upload_of(WINDOW, "support", "row", idempotency_key="k", request_digest="d")
    (first, second), _ = store_together(cohort, [upload, upload])
    assert (first.id, second.support_revision) == (second.id, 1)


@pytest.mark.parametrize("outage", [exc.OperationalError("", None, OSError()), exc.TimeoutError()])
def test_a_batch_is_not_tried_again_in_halves_while_the_database_is_away(outage):
    batches = []

    def commit(items):
        batches.append(items)
        raise outage

    group = GroupCommit(commit)
    assert together(map(group.write, range(4))) == [outage] * 4
    assert batches == [[0, 1, 2, 3]]
