from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from kinetune_api.access import Authenticated, OwnPerson, StaffCohort, StaffPerson
from kinetune_core.cohorts import service as cohorts
from kinetune_core.db.paging import Page, PageRequest
from kinetune_core.models import support_sets
from kinetune_core.models.enrolment_schemas import Enrolment, EnrolmentUpdate
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonCreate, PersonUpdate, PersonView
from kinetune_core.workflows import erasure
from kinetune_core.workflows import people as workflows
from kinetune_core.workflows.export import Export

router = APIRouter(prefix="/cohorts/{cohort}/people", tags=["people"])


@router.post("", status_code=201)
def create_person(context: Authenticated, cohort_id: StaffCohort, body: PersonCreate) -> PersonView:
    with context.unit_of_work() as work:
        return PersonView.model_validate(workflows.create_person(work, cohort_id, body))


@router.get("")
def list_people(
    context: Authenticated, cohort_id: StaffCohort, query: Annotated[PageRequest, Query()]
) -> Page[PersonView]:
    with context.read() as db:
        return people.page(db, cohorts.get(db, cohort_id), query)


@router.get("/{person}")
def read_person(context: Authenticated, ref: OwnPerson) -> PersonView:
    with context.read_person(ref) as (_, person):
        return PersonView.model_validate(person)


@router.patch("/{person}")
def update_person(context: Authenticated, ref: StaffPerson, body: PersonUpdate) -> PersonView:
    with context.unit_of_work() as work:
        return PersonView.model_validate(workflows.update_person(work, ref, body))


@router.delete("/{person}", status_code=204)
def erase_person(context: Authenticated, ref: StaffPerson) -> None:
    """Erase a person, with their recordings, personal models, analyses, prescriptions and tokens.

    They are out of reach at once. The reply comes when the last of their rows is deleted.
    """
    with context.unit_of_work() as work:
        person_key = erasure.begin_erasure(work, ref)
    erasure.finish_erasure(context.service.database, person_key)


@router.get("/{person}/enrolment")
def read_enrolment(context: Authenticated, ref: OwnPerson) -> Enrolment:
    with context.read_person(ref) as (db, person):
        return support_sets.enrolment(db, person)


@router.patch("/{person}/enrolment")
def update_enrolment(context: Authenticated, ref: StaffPerson, body: EnrolmentUpdate) -> Enrolment:
    """Say whether an exercise is repeated, held or continuous. A change raises the support revision."""
    with context.unit_of_work() as work:
        return support_sets.enrolment(work.db, workflows.set_kinds(work, ref, body))


@router.get("/{person}/export", response_class=StreamingResponse, responses={200: {"content": {"application/zip": {}}}})
def export_person(context: Authenticated, ref: StaffPerson) -> StreamingResponse:
    """All that is held about a person."""
    export = Export.of(context.service.database, ref)
    headers = {"Content-Disposition": f'attachment; filename="{ref.person_id}.zip"'}
    return StreamingResponse(export.pieces(), headers=headers, media_type="application/zip")
