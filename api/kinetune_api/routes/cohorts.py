from typing import Annotated

from fastapi import APIRouter, Query

from kinetune_api.access import Authenticated, Ops, OwnCohort, Staff, StaffCohort
from kinetune_core.cohorts import service as cohorts
from kinetune_core.cohorts.schemas import CohortCreate, CohortUpdate, CohortView
from kinetune_core.db.paging import Page, PageRequest
from kinetune_core.workflows import cohorts as workflows

router = APIRouter(prefix="/cohorts", tags=["cohorts"])


@router.post("", status_code=201)
def create_cohort(context: Ops, body: CohortCreate) -> CohortView:
    with context.unit_of_work() as work:
        return CohortView.model_validate(workflows.create_cohort(work, body))


@router.get("")
def list_cohorts(context: Staff, query: Annotated[PageRequest, Query()]) -> Page[CohortView]:
    with context.read() as db:
        return cohorts.page(db, context.caller.cohorts, query)


@router.get("/{cohort}")
def read_cohort(context: Authenticated, cohort_id: OwnCohort) -> CohortView:
    with context.read() as db:
        return CohortView.model_validate(cohorts.get(db, cohort_id))


@router.patch("/{cohort}")
def update_cohort(context: Staff, cohort_id: StaffCohort, body: CohortUpdate) -> CohortView:
    """Replace the list of activities, or, for ops, set the retention time."""
    if "keep_signal_days" in body.model_fields_set:
        context.caller.require_ops()
    with context.unit_of_work() as work:
        return CohortView.model_validate(workflows.update_cohort(work, cohort_id, body))
