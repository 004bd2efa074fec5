"""A session's analysis, and corrections to it."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy.orm import Session

from kinetune_api.access import Anyone, OwnPerson, PathId, StaffPerson, Using
from kinetune_api.replies import plain_json
from kinetune_core.access.caller import Caller
from kinetune_core.db.paging import Page, PageRequest
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.schemas import JobView
from kinetune_core.people.table import Person
from kinetune_core.recordings import service as recordings
from kinetune_core.recordings.schemas import Outline, OutlineRequest, StoredRecording
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions import analyses, corrections
from kinetune_core.sessions.schemas import (
    AnalysisRequest,
    AnalysisView,
    CorrectionCreate,
    CorrectionView,
    SupportFromSession,
)
from kinetune_core.workflows import removal as removals

router = APIRouter(prefix="/cohorts/{cohort}/people/{person}/recordings/{recording}", tags=["sessions"])


def _session(db: Session, caller: Caller, person: Person, recording_id: str) -> Recording:
    return analyses.require_session(recordings.get(db, caller, person, recording_id))


@router.get("/analysis", response_model=AnalysisView)
def read_analysis(
    service: Using, caller: Anyone, ref: OwnPerson, recording: PathId, query: Annotated[AnalysisRequest, Query()]
) -> Response:
    with service.reading(ref) as (db, person):
        return plain_json(analyses.view(db, person, _session(db, caller, person, recording), query.windows))


@router.post("/analysis", status_code=202)
def analyse_again(service: Using, caller: Anyone, ref: StaffPerson, recording: PathId) -> JobView:
    """Analyse a session anew, with the live model and the present support set. Its corrections stay."""
    with service.changing(ref) as (db, person):
        session = _session(db, caller, person, recording)
        return JobView.model_validate(jobs.get(db, analyses.request_again(db, person, session)))


@router.get("/outline", response_model=Outline)
def read_outline(
    service: Using, caller: Anyone, ref: StaffPerson, recording: PathId, query: Annotated[OutlineRequest, Query()]
) -> Response:
    """Enough of any recording's signal to draw it."""
    with service.reading(ref) as (db, person):
        return plain_json(analyses.outline(db, recordings.get(db, caller, person, recording), query))


@router.post("/corrections", status_code=201)
def correct(
    service: Using, caller: Anyone, ref: StaffPerson, recording: PathId, body: CorrectionCreate
) -> CorrectionView:
    """Say what was done between two times: to confirm, dismiss, relabel or recount a set, or add a missed one."""
    with service.changing(ref) as (db, person):
        session = _session(db, caller, person, recording)
        return CorrectionView.model_validate(corrections.create(db, caller, person, session, body))


@router.get("/corrections")
def list_corrections(
    service: Using, caller: Anyone, ref: StaffPerson, recording: PathId, query: Annotated[PageRequest, Query()]
) -> Page[CorrectionView]:
    with service.reading(ref) as (db, person):
        return corrections.page(db, _session(db, caller, person, recording), query)


@router.delete("/corrections/{correction}", status_code=204)
def undo_correction(service: Using, caller: Anyone, ref: StaffPerson, recording: PathId, correction: PathId) -> None:
    with service.removing() as db:
        removals.undo_correction(db, caller, ref, recording, correction)


@router.post("/support", status_code=201)
def add_set_to_enrolment(
    service: Using, caller: Anyone, ref: StaffPerson, recording: PathId, body: SupportFromSession
) -> StoredRecording:
    """Refresh the enrolment with up to two minutes of this session."""
    with service.changing(ref) as (db, person):
        return corrections.add_to_support(db, caller, person, _session(db, caller, person, recording), body)
