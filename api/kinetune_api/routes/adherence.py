from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import Field

from kinetune_api.access import OwnPerson, PathId, StaffCohort, StaffPerson, Using
from kinetune_core.adherence import prescriptions, sheet, standing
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

router = APIRouter(prefix="/cohorts/{cohort}", tags=["adherence"])


class SheetQuery(AdherenceRequest):
    by: Literal["day", "week"] = "day"
    unsure: bool = Field(default=False, description="By day, add the column `unsure_sets`: those that await review.")


@router.post("/people/{person}/prescriptions", status_code=201)
def prescribe(service: Using, ref: StaffPerson, body: PrescriptionCreate) -> PrescriptionView:
    """From its first day, it replaces the person's other prescriptions of the activity."""
    with service.changing(ref) as (db, person):
        return PrescriptionView.model_validate(prescriptions.create(db, person, body))


@router.get("/people/{person}/prescriptions")
def list_prescriptions(
    service: Using, ref: OwnPerson, query: Annotated[PageRequest, Query()]
) -> Page[PrescriptionView]:
    with service.reading(ref) as (db, person):
        return prescriptions.page(db, person, query)


@router.delete("/people/{person}/prescriptions/{prescription}", status_code=204)
def end_prescription(service: Using, ref: StaffPerson, prescription: PathId) -> None:
    """It no longer applies from today. Past days keep it."""
    with service.changing(ref) as (db, person):
        prescriptions.end(db, person, prescription)


@router.get("/people/{person}/adherence")
def read_adherence(service: Using, ref: OwnPerson, query: Annotated[AdherenceRequest, Query()]) -> Adherence:
    with service.reading(ref) as (db, person):
        return adherence.report(db, person, query)


@router.get("/people/{person}/adherence.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def export_adherence(service: Using, ref: OwnPerson, query: Annotated[SheetQuery, Query()]) -> Response:
    with service.reading(ref) as (db, person):
        report = adherence.report(db, person, query)
    headers = {"Content-Disposition": f'attachment; filename="{ref.person_id}-adherence-by-{query.by}.csv"'}
    text = sheet.by_day(report, query.unsure) if query.by == "day" else sheet.by_week(report)
    return Response(text, 200, headers, "text/csv")


@router.get("/standings")
def list_standings(service: Using, cohort_id: StaffCohort, query: Annotated[StandingsRequest, Query()]) -> Standings:
    """The cohort's people, with who is falling behind or is recognised less and less."""
    with service.database.read() as db:
        return standing.of_cohort(db, cohorts.get(db, cohort_id), query)
