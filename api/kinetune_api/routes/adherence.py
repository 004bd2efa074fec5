from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import Field

from kinetune_api.access import Authenticated, OwnPerson, PathId, StaffCohort, StaffPerson
from kinetune_core.adherence import patient_list, prescriptions, sheet
from kinetune_core.adherence import report as adherence
from kinetune_core.adherence.schemas import (
    Adherence,
    AdherenceRequest,
    PrescriptionCreate,
    PrescriptionView,
    Standings,
    StandingsRequest,
)
from kinetune_core.cohorts import service as cohorts
from kinetune_core.db.paging import Page, PageRequest
from kinetune_core.workflows import people as workflows

router = APIRouter(prefix="/cohorts/{cohort}", tags=["adherence"])


class SheetQuery(AdherenceRequest):
    by: Literal["day", "week"] = "day"
    unsure: bool = Field(default=False, description="By day, add the column `unsure_sets`: those that await review.")


@router.post("/people/{person}/prescriptions", status_code=201)
def prescribe(context: Authenticated, ref: StaffPerson, body: PrescriptionCreate) -> PrescriptionView:
    """From its first day, it replaces the person's other prescriptions of the activity."""
    with context.unit_of_work() as work:
        return PrescriptionView.model_validate(workflows.prescribe(work, ref, body))


@router.get("/people/{person}/prescriptions")
def list_prescriptions(
    context: Authenticated, ref: OwnPerson, query: Annotated[PageRequest, Query()]
) -> Page[PrescriptionView]:
    with context.read_person(ref) as (db, person):
        return prescriptions.page(db, person, query)


@router.delete("/people/{person}/prescriptions/{prescription}", status_code=204)
def end_prescription(context: Authenticated, ref: StaffPerson, prescription: PathId) -> None:
    """It no longer applies from today. Past days keep it."""
    with context.unit_of_work() as work:
        workflows.end_prescription(work, ref, prescription)


@router.get("/people/{person}/adherence")
def read_adherence(context: Authenticated, ref: OwnPerson, query: Annotated[AdherenceRequest, Query()]) -> Adherence:
    with context.read_person(ref) as (db, person):
        return adherence.report(db, person, query)


@router.get("/people/{person}/adherence.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def export_adherence(context: Authenticated, ref: OwnPerson, query: Annotated[SheetQuery, Query()]) -> Response:
    with context.read_person(ref) as (db, person):
        report = adherence.report(db, person, query)
    headers = {"Content-Disposition": f'attachment; filename="{ref.person_id}-adherence-by-{query.by}.csv"'}
    text = sheet.by_day(report, query.unsure) if query.by == "day" else sheet.by_week(report)
    return Response(text, 200, headers, "text/csv")


@router.get("/standings")
def list_standings(
    context: Authenticated, cohort_id: StaffCohort, query: Annotated[StandingsRequest, Query()]
) -> Standings:
    """The cohort's people, with who is falling behind or is recognised less and less."""
    with context.read() as db:
        return patient_list.page(db, cohorts.get(db, cohort_id), query)
