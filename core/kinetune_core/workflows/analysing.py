"""The job that finds the sets in a session."""

import zlib
from collections.abc import Collection
from dataclasses import asdict

import numpy as np
from sqlalchemy import delete
from sqlalchemy.orm import Session

import kinetune_ml as ml
from kinetune_core.errors import NotFound
from kinetune_core.jobs import leases
from kinetune_core.jobs.results import JobResult, Skipped
from kinetune_core.jobs.schemas import Attempt
from kinetune_core.models import personal_models, support_sets
from kinetune_core.people import service as people
from kinetune_core.people.table import Person
from kinetune_core.recordings import excerpts, warnings
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions import teaching
from kinetune_core.sessions.schemas import BoutView
from kinetune_core.sessions.table import Analysis, pack_windows
from kinetune_core.workflows import consequences
from kinetune_core.workflows.backend import Backend
from kinetune_core.workflows.unit_of_work import Commit, UnitOfWork
from kinetune_ml.reading.conventions import require_gravity


def analyse(backend: Backend, attempt: Attempt) -> Commit:
    """Find a session's sets, and return the step that stores the analysis.

    It uses the current support set, and builds the personal model itself if that is not stored yet.
    """
    ref = attempt.person
    assert ref
    with backend.database.read() as db:
        person, session = people.get(db, ref), _session(db, attempt)
        if not session.is_long_enough:
            return lambda _: Skipped(skipped="The session is shorter than one window.")
        retired = _retired_since(db, person, session)
        inputs = personal_models.read_inputs(db, person, retired=retired)
        if inputs is None:
            return lambda _: Skipped(skipped="The person is not enrolled yet.")
        signal = session.signal()
        current = person.activities or person.cohort.activities
        reviewed = teaching.reviewed_sets(db, session, [*current, *retired])
    if session.session:
        # It arrived in chunks, each of which may have been too short for this check.
        require_gravity(signal, person.cohort.sensor)
    personal = inputs.build(backend.caches.models)
    taught = personal.taught(reviewed)
    unusable = inputs.findings(personal).unusable
    analysis = _analysis(session, signal, taught, unusable)
    analysis.model_version, analysis.support_revision = inputs.version, inputs.support_revision
    checksum = zlib.crc32(np.ascontiguousarray(signal.samples).data)

    def commit(work: UnitOfWork) -> JobResult:
        person, session = people.lock(work.db, ref), _session(work.db, attempt)
        if leases.is_superseded(work.db, attempt):
            return Skipped(skipped="A later analysis is stored already.")
        session.require_signal()
        session.checksum = checksum
        work.db.execute(delete(Analysis).filter_by(recording_key=session.key))
        work.db.add(analysis)
        work.db.flush()
        consequences.analysis_stored(work, person, session)
        return inputs.used

    return commit


def _session(db: Session, attempt: Attempt) -> Recording:
    if (session := db.get(Recording, attempt.recording_key)) is None:
        raise NotFound("not_found", "The recording was deleted.")
    return session


def _retired_since(db: Session, person: Person, session: Recording) -> set[str]:
    """Return the enrolled exercises that have been taken off the person's list since the session was done.

    The session is analysed for those as well as for the present ones. If it has no date, its arrival time is used.
    """
    if person.activities is None:
        return set()
    done_at = session.started_at or session.received_at
    retired = people.past_activities(db, person, done_at).difference(person.activities)
    if not retired:
        return set()
    return retired & support_sets.supported(db, person, retired)


def _analysis(session: Recording, signal: ml.Signal, personal: ml.PersonalModel, unusable: Collection[str]) -> Analysis:
    found = ml.analyse(personal, signal)
    # The enrolment does not show what an unusable exercise looks like, so only a clinician can credit it.
    credited = [bout for bout in found.bouts if bout.activity not in unusable]
    unsure = found.unsure + [bout for bout in found.bouts if bout.activity in unusable]
    predictions = found.windows if session.windows else None
    warning_codes = warnings.of_predictions(predictions) if predictions else []
    return Analysis(
        recording_key=session.key,
        packed_windows=pack_windows(predictions) if predictions else b"",
        first_s=session.first_s,
        bouts=[BoutView(**asdict(bout)) for bout in credited],
        unsure=[BoutView(**asdict(bout)) for bout in sorted(unsure, key=lambda bout: bout.start_s)],
        unknown=found.unknown,
        missing_s=found.missing_s,
        warnings=[*warning_codes, "patchy"] if found.is_patchy else warning_codes,
        envelope=excerpts.envelope(signal, 0, session.duration_s),
    )
