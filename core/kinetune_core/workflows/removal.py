from datetime import datetime

from sqlalchemy import delete
from sqlalchemy.orm import Session

from kinetune_core.access.caller import Caller
from kinetune_core.audit import removals as ledger
from kinetune_core.cohorts import service as cohorts
from kinetune_core.db.database import scrub_after_commit
from kinetune_core.models import versions as model_versions
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.people.table import Person
from kinetune_core.recordings import service as recordings
from kinetune_core.sessions import analyses, corrections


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
    cohorts.hold(db, ref.cohort_id, "exclusive")
    person = people.get(db, ref, lock=True)
    recording = recordings.get(db, caller, person, recording_id)
    if recording.purpose == "training" or (recording.activity and person.share_for_training):
        _withdraw_versions_since(db, person, recording.received_at)
    elif person.share_for_training and (labelled_at := corrections.first_labelled_at(db, recording)):
        _withdraw_versions_since(db, person, labelled_at)
    ledger.record(db, "deleted", [recording.id])
    recordings.remove(db, person, recording)
    scrub_after_commit(db)


def undo_correction(db: Session, caller: Caller, ref: PersonRef, recording_id: str, correction_id: str) -> None:
    """A corrected set that may have been trained on is removed as a labelled recording is."""
    cohorts.hold(db, ref.cohort_id, "exclusive")
    person = people.get(db, ref, lock=True)
    session = analyses.require_session(recordings.get(db, caller, person, recording_id))
    correction = corrections.get(db, session, correction_id)
    if correction.activity and person.share_for_training:
        _withdraw_versions_since(db, person, correction.created_at)
        ledger.record(db, "undone", [correction.id])
        scrub_after_commit(db)
    corrections.remove(db, person, correction)


def _withdraw_versions_since(db: Session, person: Person, since: datetime) -> None:
    """Withdraw the versions that hold signals and were trained on the person after this time."""
    versions = [each for each in model_versions.trained_on(db, person) if each.created_at > since]
    model_versions.withdraw_signals(db, person.cohort, versions)
