from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from kinetune_api.access import OwnPerson, StaffCohort, StaffPerson, Using
from kinetune_core.cohorts import service as cohorts
from kinetune_core.db.paging import Page, PageRequest
from kinetune_core.models import support_sets
from kinetune_core.models.enrolment_schemas import Enrolment, EnrolmentUpdate
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonCreate, PersonUpdate, PersonView
from kinetune_core.workflows import export
from kinetune_core.workflows import removal as removals

router = APIRouter(prefix="/cohorts/{cohort}/people", tags=["people"])


@router.post("", status_code=201)
def create_person(service: Using, cohort_id: StaffCohort, body: PersonCreate) -> PersonView:
    with service.database.write() as db:
        return PersonView.model_validate(people.create(db, cohorts.get(db, cohort_id, "shared"), body))


@router.get("")
def list_people(service: Using, cohort_id: StaffCohort, query: Annotated[PageRequest, Query()]) -> Page[PersonView]:
    with service.database.read() as db:
        return people.page(db, cohorts.get(db, cohort_id), query)


@router.get("/{person}")
def read_person(service: Using, ref: OwnPerson) -> PersonView:
    with service.reading(ref) as (_, person):
        return PersonView.model_validate(person)


@router.patch("/{person}")
def update_person(service: Using, ref: StaffPerson, body: PersonUpdate) -> PersonView:
    if body.refuses_sharing:
        with service.removing() as db:
            removals.withdraw_consent(db, ref)
            return PersonView.model_validate(people.update(db, people.get(db, ref, lock=True), body))
    with service.changing(ref) as (db, person):
        return PersonView.model_validate(people.update(db, person, body))


@router.delete("/{person}", status_code=204)
def erase_person(service: Using, ref: StaffPerson) -> None:
    """Erase a person, with their recordings, personal models, analyses, prescriptions and tokens."""
    with service.removing() as db:
        removals.erase(db, ref)
    service.callers.forget()


@router.get("/{person}/enrolment")
def read_enrolment(service: Using, ref: OwnPerson) -> Enrolment:
    with service.reading(ref) as (db, person):
        enrolment = support_sets.enrolment(db, person)
    # Whoever is told that a model is ready expects their next prediction to use it.
    service.serving.forget(ref.names)
    return enrolment


@router.patch("/{person}/enrolment")
def update_enrolment(service: Using, ref: StaffPerson, body: EnrolmentUpdate) -> Enrolment:
    """Say whether an exercise is repeated, held or continuous. A change raises the support revision."""
    with service.changing(ref) as (db, person):
        support_sets.set_kinds(db, person, body)
        return support_sets.enrolment(db, person)


@router.get("/{person}/export", response_class=StreamingResponse, responses={200: {"content": {"application/zip": {}}}})
def export_person(service: Using, ref: StaffPerson) -> StreamingResponse:
    """All that is held about a person."""
    # Past its size it moves to a file with no name, which goes when it is closed or the process dies.
    file = SpooledTemporaryFile(2**25)  # noqa: SIM115
    with service.reading(ref) as (db, person):
        export.write(db, person, file)

    def pieces() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(2**20), b"")

    headers = {"Content-Disposition": f'attachment; filename="{ref.person_id}.zip"'}
    return StreamingResponse(pieces(), headers=headers, media_type="application/zip")
