"""What follows from each change. A workflow makes the change, and then says here that it happened.

Only this module refreshes summaries and standings, asks for analyses and personal models, withdraws versions, announces
events, and invalidates caches. All of that happens in the change's own transaction, under the workflow's locks.
"""

from collections.abc import Collection, Hashable, Sequence
from datetime import timedelta
from functools import partial

from sqlalchemy import select

from kinetune_core.adherence import standing
from kinetune_core.audit import removals
from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.columns import now
from kinetune_core.events.schemas import EventType, NewEvent
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.arguments import Analyse, Personalise, Train
from kinetune_core.jobs.schemas import Subject
from kinetune_core.models import personal_models, support_sets, versions
from kinetune_core.models.table import ModelVersion, TrainingSource
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Recording
from kinetune_core.recordings.uploads import Stored
from kinetune_core.sessions import summaries
from kinetune_core.sessions.table import Analysis, Correction
from kinetune_core.ttl_cache import TTL_S
from kinetune_core.workflows import cache_scopes
from kinetune_core.workflows.unit_of_work import UnitOfWork

#: While a session's chunks are arriving, each new analysis is delayed by this share of the session's duration. So
#: a streamed session takes a fixed share of a worker's time, however long it grows.
_ANALYSIS_DELAY_SHARE = 1 / 500
#: A delayed job has to wait for a worker's sweep, so a delay shorter than this is dropped.
_MIN_DELAY_S = 0.5
#: An enrolment arrives a recording at a time, and nothing marks its end. So new support applies to the analyses of the
#: last hour, and to the sessions that were done in the last day.
_RECENT_ANALYSIS = timedelta(hours=1)
_RECENT_SESSION = timedelta(days=1)


# Recordings


def uploads_stored(work: UnitOfWork, uploads: Sequence[Stored]) -> None:
    """Queue the personal models and analyses that new samples call for, and refresh summaries whose start moved."""
    delays_s: dict[Subject, float] = {}
    for stored in (each for each in uploads if each.has_new_samples):
        person, recording = stored.person, stored.recording
        if recording.purpose == "support":
            support_changed(work, person)
        if stored.has_moved_start and recording.summary:
            sets_changed(work, person, recording)
        if _can_be_analysed(recording):
            delay_s = 0 if stored.is_first else recording.duration_s * _ANALYSIS_DELAY_SHARE
            delays_s[_subject(person, recording.key)] = delay_s if delay_s > _MIN_DELAY_S else 0
    jobs.request_all(work.db, Analyse(), delays_s)


def recording_relabelled(work: UnitOfWork, person: Person, recording: Recording) -> None:
    if recording.purpose == "support":
        support_changed(work, person)


def recording_dated(work: UnitOfWork, person: Person, recording: Recording) -> None:
    """Queue an analysis and refresh the standing: a session's date decides its day, and its list of exercises."""
    if _can_be_analysed(recording):
        jobs.request(work.db, Analyse(), _subject(person, recording.key))
    _refresh_standing(work, person)


def recording_deleted(work: UnitOfWork, person: Person, recording: Recording) -> None:
    """Record the deletion, and update what depended on the recording. Needs the cohort's exclusive lock."""
    removals.record(work.db, "deleted", [recording.id])
    signals_removed(work, person.cohort, [recording.id])
    if recording.purpose == "support":
        support_changed(work, person)
    else:
        _refresh_standing(work, person)


def signals_removed(work: UnitOfWork, cohort: Cohort, recording_ids: Collection[str]) -> None:
    """Withdraw the versions that hold these recordings' signals. Needs the cohort's exclusive lock."""
    _withdraw(work, cohort, versions.trained_on_sources(work.db, TrainingSource.recording_id.in_(recording_ids)))


# Sessions


def analysis_stored(work: UnitOfWork, person: Person, session: Recording) -> None:
    _announce(work, "session.analysed", person, session)
    sets_changed(work, person, session)


def sets_changed(work: UnitOfWork, person: Person, session: Recording) -> None:
    """Refresh a session's summary and the person's standing, after an analysis or a correction."""
    unsure_before = _unsure_count(session)
    summaries.refresh(work.db, session)
    if _unsure_count(session) > unsure_before:
        _announce(work, "set.needs_review", person, session)
    if session.started_at:
        _refresh_standing(work, person)


def correction_undone(work: UnitOfWork, person: Person, session: Recording, correction: Correction) -> None:
    """Refresh the session, and withdraw versions that hold the corrected set. Needs the cohort's exclusive lock."""
    if correction.activity and person.share_for_training:
        removals.record(work.db, "undone", [correction.id])
        is_source = (TrainingSource.recording_id == session.id) & (TrainingSource.source_id == correction.id)
        _withdraw(work, person.cohort, versions.trained_on_sources(work.db, is_source))
    sets_changed(work, person, session)


def analysis_requested(work: UnitOfWork, person: Person, session: Recording) -> str:
    """Queue an analysis of the session, and return the job's id."""
    return jobs.request(work.db, Analyse(), _subject(person, session.key))


# People


def support_changed(work: UnitOfWork, person: Person) -> None:
    """Raise the support revision, and queue personal models for `live` and for the version before it.

    Call this when a person's support recordings, activities or kinds change.
    """
    person.support_revision += 1
    if support_sets.exists(work.db, person):
        jobs.request(work.db, Personalise(), _subject(person))
        if (previous := person.cohort.previous_version) is not None:
            jobs.request_backlog(work.db, Personalise(version=previous), [_subject(person)])
    else:
        personal_models.delete_all(work.db, person)
        # No model will follow, but an earlier session may be of an exercise that they have since given up.
        _analyse_outstanding(work, person)
    _refresh_standing(work, person)
    _invalidate(work, cache_scopes.of_person(person.ref))


def live_model_stored(work: UnitOfWork, person: Person) -> None:
    """Analyse the sessions that waited for the model. One that a rollout rebuilt has no new support, and is no news."""
    has_new_support = person.support_revision > person.ready_revision
    if has_new_support and support_sets.is_complete(work.db, person, prescribed=()):
        person.ready_revision = person.support_revision
        _announce(work, "enrolment.ready", person)
    _analyse_outstanding(work, person)
    _refresh_standing(work, person)


def model_missed(work: UnitOfWork, person: Person, arguments: Personalise) -> None:
    """Queue the job for a personal model that a prediction needs, and that is neither stored nor being built."""
    jobs.request(work.db, arguments, _subject(person))


def schedule_changed(work: UnitOfWork, person: Person) -> None:
    """Refresh the standing, after a change to a person's prescriptions or time zone."""
    _refresh_standing(work, person)


def concerns_changed(work: UnitOfWork, person: Person) -> None:
    """Refresh the standing, after time passing or a failed job has changed a person's concerns."""
    _refresh_standing(work, person)


def consent_given(work: UnitOfWork, person: Person) -> None:
    removals.cancel(work.db, "unshared", person.uid)


def consent_withdrawn(work: UnitOfWork, person: Person) -> None:
    """Record the withdrawal, and withdraw versions that hold the person's signal. Needs the cohort's exclusive lock."""
    removals.record(work.db, "unshared", [person.uid])
    _withdraw(work, person.cohort, versions.trained_on_person(work.db, person))


def person_erased(work: UnitOfWork, person: Person, former_id: str) -> None:
    """Record the erasure, and withdraw versions that hold the person's signal. Needs the cohort's exclusive lock."""
    removals.record(work.db, "erased", [person.uid])
    # With no `person_key`, so that it outlasts them.
    work.events.append(NewEvent("person.erased", person.cohort_key, person=former_id))
    trained = versions.trained_on_person(work.db, person)
    for version in trained:
        version.erased_people += 1
    _withdraw(work, person.cohort, trained)
    _invalidate(work, cache_scopes.of_cohort(person.cohort.id))
    tokens_ended(work)


def tokens_ended(work: UnitOfWork) -> None:
    _invalidate(work, cache_scopes.TOKENS)


# Model versions


def live_moved(work: UnitOfWork, cohort: Cohort, delay_s: float = TTL_S) -> None:
    """Queue a personal model on the new `live` for every enrolled person. Needs the cohort's exclusive lock.

    By default the jobs wait until every process's cache has noticed the move. So an enrolment that says it is ready on
    the new version is also served by it.
    """
    enrolled = select(Person.key).where(Person.is_member_of(cohort.key), Person.support_revision > 0)
    subjects = [Subject(cohort.key, person_key) for person_key in work.db.scalars(enrolled)]
    jobs.request_backlog(work.db, Personalise(), subjects, delay_s)
    work.events.append(NewEvent("model.promoted", cohort.key, model_version=cohort.live_version))
    _invalidate(work, cache_scopes.of_cohort(cohort.id))


def _withdraw(work: UnitOfWork, cohort: Cohort, trained: Sequence[ModelVersion]) -> None:
    """Withdraw the versions that hold signal which may no longer be used. If one was live, train its replacement."""
    if live := versions.withdraw(work.db, cohort, trained):
        # No delay, since people who have no model on the stand-in version cannot be served until theirs is built.
        live_moved(work, cohort, delay_s=0)
        retraining = Train(
            method=live.method,
            promote="always",
            options=live.options,
            seed=live.seed,
            alias_revision=cohort.alias_revision,
            replaces=live.version,
            stand_in=cohort.live_version,
        )
        jobs.request(work.db, retraining, Subject(cohort.key))
    work.db.after_commit.append(work.database.scrub)


def _analyse_outstanding(work: UnitOfWork, person: Person) -> None:
    """Analyse the sessions that have no analysis, and the recent ones that were analysed with older support."""
    is_recent = (Analysis.created_at > now() - _RECENT_ANALYSIS) | (Recording.started_at > now() - _RECENT_SESSION)
    is_outdated = is_recent & (Analysis.support_revision < person.support_revision)
    sessions = (
        select(Recording.key)
        .filter_by(person_key=person.key, purpose="session", is_long_enough=True, signal_removed=False)
        .outerjoin(Analysis)
        .where(Analysis.recording_key.is_(None) | is_outdated)
    )
    jobs.request_all(work.db, Analyse(), {_subject(person, key): 0 for key in work.db.scalars(sessions).all()})


def _refresh_standing(work: UnitOfWork, person: Person) -> None:
    new_concerns = standing.refresh(work.db, person)
    if new_concerns:
        _announce(work, "concern.raised", person)


def _announce(work: UnitOfWork, event_type: EventType, person: Person, session: Recording | None = None) -> None:
    recording_id = session.id if session else None
    work.events.append(NewEvent(event_type, person.cohort_key, person.key, person.id, recording_id))


def _unsure_count(session: Recording) -> int:
    return len(session.summary.unsure) if session.summary else 0


def _can_be_analysed(recording: Recording) -> bool:
    return recording.purpose == "session" and recording.is_long_enough and not recording.signal_removed


def _subject(person: Person, recording_key: int | None = None) -> Subject:
    return Subject(person.cohort_key, person.key, recording_key)


def _invalidate(work: UnitOfWork, scope: Hashable) -> None:
    work.db.after_commit.append(partial(work.invalidations.add, scope))
