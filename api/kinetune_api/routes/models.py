from typing import Annotated

from fastapi import APIRouter, Query

from kinetune_api.access import Authenticated, OpsCohort, PathVersion
from kinetune_core.cohorts import service as cohorts
from kinetune_core.db.paging import Page, PageRequest
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.schemas import JobView
from kinetune_core.models import versions
from kinetune_core.models.version_schemas import Alias, ModelVersionView, TrainingRequest
from kinetune_core.workflows import rollout

router = APIRouter(prefix="/cohorts/{cohort}", tags=["models"])


@router.post("/trainings", status_code=202)
def start_training(context: Authenticated, cohort_id: OpsCohort, body: TrainingRequest | None = None) -> JobView:
    with context.read() as db:
        cohort = cohorts.get(db, cohort_id)
        arguments = rollout.check_training(db, cohort, body or TrainingRequest())
    with context.unit_of_work() as work:
        return JobView.model_validate(rollout.start_training(work, cohort, arguments))


@router.get("/trainings")
def list_trainings(
    context: Authenticated, cohort_id: OpsCohort, query: Annotated[PageRequest, Query()]
) -> Page[JobView]:
    with context.read() as db:
        return jobs.page(db, cohorts.get(db, cohort_id), "train", query)


@router.get("/models")
def list_models(
    context: Authenticated, cohort_id: OpsCohort, query: Annotated[PageRequest, Query()]
) -> Page[ModelVersionView]:
    with context.read() as db:
        return versions.page(db, cohorts.get(db, cohort_id), query)


@router.get("/models/{version}")
def read_model(context: Authenticated, cohort_id: OpsCohort, version: PathVersion) -> ModelVersionView:
    with context.read() as db:
        cohort = cohorts.get(db, cohort_id)
        return versions.view(cohort, versions.get(db, cohort, version))


@router.put("/aliases/live")
def set_live(context: Authenticated, cohort_id: OpsCohort, body: Alias) -> Alias:
    """Promote a version, or roll back to one. Each person's old model answers until their new one is built."""
    with context.unit_of_work() as work:
        rollout.set_live(work, cohort_id, body.version)
    return body
