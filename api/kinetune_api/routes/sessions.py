"""A session's analysis, and corrections to it."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from kinetune_api.access import Authenticated, OwnPerson, PathId, StaffPerson
from kinetune_api.replies import dataclass_json
from kinetune_core.db.paging import Page, PageRequest
from kinetune_core.jobs.schemas import JobView
from kinetune_core.recordings import service as recordings
from kinetune_core.recordings.schemas import EnvelopeRequest, Outline, StoredRecording
from kinetune_core.sessions import analyses, corrections
from kinetune_core.sessions.schemas import (
    AnalysisRequest,
    AnalysisView,
    CorrectionCreate,
    CorrectionView,
    SupportFromSession,
)
from kinetune_core.workflows import review

router = APIRouter(prefix="/cohorts/{cohort}/people/{person}/recordings/{recording}", tags=["sessions"])


@router.get("/analysis", response_model=AnalysisView)
def read_analysis(
    context: Authenticated, ref: OwnPerson, recording: PathId, query: Annotated[AnalysisRequest, Query()]
) -> Response:
    with context.read_person(ref) as (db, person):
        session = recordings.get_session(db, context.caller, person, recording)
        return dataclass_json(analyses.view(db, person, session, query.windows))


@router.post("/analysis", status_code=202)
def analyse_again(context: Authenticated, ref: StaffPerson, recording: PathId) -> JobView:
    """Analyse a session anew, with the live model and the present support set. Its corrections stay."""
    with context.unit_of_work() as work:
        return JobView.model_validate(review.analyse_again(work, context.caller, ref, recording))


@router.get("/outline", response_model=Outline)
def read_outline(
    context: Authenticated, ref: StaffPerson, recording: PathId, query: Annotated[EnvelopeRequest, Query()]
) -> Response:
    """Enough of any recording's signal to draw it."""
    with context.read_person(ref) as (db, person):
        return dataclass_json(analyses.envelope(db, recordings.get(db, context.caller, person, recording), query))


@router.post("/corrections", status_code=201)
def correct(context: Authenticated, ref: StaffPerson, recording: PathId, body: CorrectionCreate) -> CorrectionView:
    """Say what was done between two times: to confirm, dismiss, relabel or recount a set, or add a missed one."""
    with context.unit_of_work() as work:
        return CorrectionView.model_validate(review.correct(work, context.caller, ref, recording, body))


@router.get("/corrections")
def list_corrections(
    context: Authenticated, ref: StaffPerson, recording: PathId, query: Annotated[PageRequest, Query()]
) -> Page[CorrectionView]:
    with context.read_person(ref) as (db, person):
        return corrections.page(db, recordings.get_session(db, context.caller, person, recording), query)


@router.delete("/corrections/{correction}", status_code=204)
def undo_correction(context: Authenticated, ref: StaffPerson, recording: PathId, correction: PathId) -> None:
    with context.unit_of_work() as work:
        review.undo_correction(work, context.caller, ref, recording, correction)


@router.post("/support", status_code=201)
def add_set_to_enrolment(
    context: Authenticated, ref: StaffPerson, recording: PathId, body: SupportFromSession
) -> StoredRecording:
    """Refresh the enrolment with up to two minutes of this session."""
    with context.unit_of_work() as work:
        return review.add_to_support(work, context.caller, ref, recording, body)
