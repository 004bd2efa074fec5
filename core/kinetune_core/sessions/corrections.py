from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from kinetune_core.access.caller import Caller
from kinetune_core.cohorts import service as cohorts
from kinetune_core.db.paging import Page, PageRequest, page_of
from kinetune_core.errors import Conflict, Invalid, NotFound
from kinetune_core.models import support_sets
from kinetune_core.people.table import Person
from kinetune_core.recordings import excerpts
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions import timeline
from kinetune_core.sessions.schemas import CorrectionCreate, CorrectionView
from kinetune_core.sessions.table import Correction

MAX_CORRECTIONS = 1000
#: The repetitions of a longer stretch must be given.
_MAX_COUNTED_S = 1800


def create(db: Session, caller: Caller, person: Person, session: Recording, request: CorrectionCreate) -> Correction:
    """Add a correction. It replaces whatever lies between its times, unsure sets and earlier corrections included."""
    cohorts.require_activities(person.cohort, filter(None, [request.activity]))
    end_s = min(request.end_s, session.duration_s)
    if end_s < request.start_s + 0.1:
        raise Invalid("invalid_request", f"The session ends at {session.duration_s:.1f} s.")
    if (db.scalar(_of(session).with_only_columns(func.count(Correction.key))) or 0) >= MAX_CORRECTIONS:
        raise Conflict("too_many", f"A session may have {MAX_CORRECTIONS:,} corrections. Undo some.")
    repetitions = _repetitions(db, person, session, request, end_s)
    correction = Correction(
        recording=session,
        from_s=session.first_s + request.start_s,
        until_s=session.first_s + end_s,
        activity=request.activity,
        repetitions=repetitions,
        author=caller.owner,
    )
    db.add(correction)
    db.flush()
    return correction


def page(db: Session, session: Recording, request: PageRequest) -> Page[CorrectionView]:
    return page_of(db, _of(session), Correction.key, request, CorrectionView.model_validate)


def get(db: Session, session: Recording, correction_id: str) -> Correction:
    if (correction := db.scalar(_of(session).where(Correction.id == correction_id))) is None:
        raise NotFound("not_found", f"This session has no correction {correction_id!r}.")
    return correction


def _of(session: Recording) -> Select[Correction]:
    return select(Correction).where(Correction.recording_key == session.key)


def _repetitions(
    db: Session, person: Person, session: Recording, request: CorrectionCreate, end_s: float
) -> int | None:
    """Return the count to store: the clinician's, or else one that fits the exercise's kind."""
    if request.activity is None or request.repetitions is not None:
        return request.repetitions
    kind = support_sets.kind_of(db, person, request.activity)
    if kind == "repeated":
        if counted := _counted(db, person, session, request.start_s, end_s):
            return counted
        raise Invalid(
            "count_needed",
            f"{request.activity!r} is a repeated exercise, and no repetitions could be counted. Give their number.",
        )
    is_left_out = "repetitions" not in request.model_fields_set
    if kind is None and is_left_out:
        return _counted(db, person, session, request.start_s, end_s)
    return None


def _counted(db: Session, person: Person, session: Recording, start_s: float, end_s: float) -> int | None:
    """Count the repetitions between two times. A set that is only confirmed or relabelled keeps its count."""
    # Imported here, so that commands which serve nothing do not load numba.
    from kinetune_ml.repetitions.learning import count_repetitions

    found = timeline.of(db, session)
    for bout in found.bouts + found.unsure:
        if bout.repetitions and abs(bout.start_s - start_s) < 1 and abs(bout.end_s - end_s) < 1:
            return bout.repetitions
    if end_s - start_s > _MAX_COUNTED_S or session.signal_removed:
        return None
    return count_repetitions(excerpts.excerpt(db, session, start_s, end_s), person.cohort.layout)
