from typing import Annotated

from fastapi import APIRouter, Query

from kinetune_api.access import Ops, OwnCohort, Staff, StaffCohort, Using
from kinetune_core.cohorts import service as cohorts
from kinetune_core.cohorts.schemas import CohortCreate, CohortUpdate, CohortView
from kinetune_core.db.paging import Page, PageRequest

router = APIRouter(prefix="/cohorts", tags=["cohorts"])


@router.post("", status_code=201)
def create_cohort(service: Using, _: Ops, body: CohortCreate) -> CohortView:
    with service.database.write() as db:
        return CohortView.model_validate(cohorts.create(db, body))


@router.get("")
def list_cohorts(service: Using, caller: Staff, query: Annotated[PageRequest, Query()]) -> Page[CohortView]:
    with service.database.read() as db:
        return cohorts.page(db, caller.cohorts, query)


@router.get("/{cohort}")
def read_cohort(service: Using, cohort_id: OwnCohort) -> CohortView:
    with service.database.read() as db:
        return CohortView.model_validate(cohorts.get(db, cohort_id))


@router.patch("/{cohort}")
def update_cohort(service: Using, caller: Staff, cohort_id: StaffCohort, body: CohortUpdate) -> CohortView:
    """Replace the list of activities, or, for ops, set the retention time."""
    if "keep_signal_days" in body.model_fields_set:
        caller.require_ops()
    with service.database.write() as db:
        return CohortView.model_validate(cohorts.update(db, cohorts.get(db, cohort_id, "exclusive"), body))
