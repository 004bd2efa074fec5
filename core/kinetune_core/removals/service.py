from sqlalchemy import delete
from sqlalchemy.orm import Session

from kinetune_core.cohorts import service as cohorts
from kinetune_core.database import scrub_after_commit
from kinetune_core.model_versions import service as model_versions
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.recordings import service as recordings
from kinetune_core.removals import ledger
from kinetune_core.tables import Person
from kinetune_core.tokens.caller import Caller


def erase(db: Session, ref: PersonRef) -> None:
    """All that belongs to the person goes with their row."""
    cohort = cohorts.get(db, ref.cohort_id, "exclusive")
    person = people.get(db, ref, lock=True)
    trained = model_versions.trained_on(db, person)
    ledger.record(db, "erased", [person.uid])
    db.execute(delete(Person).where(Person.key == person.key))
    model_versions.mark_erasure(db, cohort, trained)
    scrub_after_commit(db)


def withdraw_consent(db: Session, ref: PersonRef) -> None:
    """Call it before taking any other lock."""
    cohort = cohorts.get(db, ref.cohort_id, "exclusive")
    if (person := people.get(db, ref, lock=True)).share_for_training:
        person.share_for_training = False
        ledger.record(db, "unshared", [person.uid])
        model_versions.withdraw_signals(db, cohort, model_versions.trained_on(db, person))
        scrub_after_commit(db)


def delete_recording(db: Session, caller: Caller, ref: PersonRef, recording_id: str) -> None:
    cohort = cohorts.get(db, ref.cohort_id, "exclusive")
    person = people.get(db, ref, lock=True)
    recording = recordings.get(db, caller, person, recording_id)
    if recording.purpose == "training" or (recording.activity and person.share_for_training):
        since = [each for each in model_versions.trained_on(db, person) if each.created_at > recording.received_at]
        model_versions.withdraw_signals(db, cohort, since)
    ledger.record(db, "deleted", [recording.id])
    recordings.remove(db, person, recording)
    scrub_after_commit(db)
