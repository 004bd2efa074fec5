from typing import Annotated

from fastapi import APIRouter, Query

from kinetune_api.access import OpsCohort, PathVersion, Using
from kinetune_core.cohorts import service as cohorts
from kinetune_core.db.paging import Page, PageRequest
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.schemas import JobView
from kinetune_core.models import versions as model_versions
from kinetune_core.models.version_schemas import Alias, ModelVersionView, TrainingRequest

router = APIRouter(prefix="/cohorts/{cohort}", tags=["models"])


@router.post("/trainings", status_code=202)
def start_training(service: Using, cohort_id: OpsCohort, body: TrainingRequest | None = None) -> JobView:
    with service.database.read() as db:
        checked = model_versions.check_training(db, cohorts.get(db, cohort_id), body or TrainingRequest())
    with service.database.write() as db:
        return JobView.model_validate(model_versions.request_training(db, cohorts.get(db, cohort_id), checked))


@router.get("/trainings")
def list_trainings(service: Using, cohort_id: OpsCohort, query: Annotated[PageRequest, Query()]) -> Page[JobView]:
    with service.database.read() as db:
        return jobs.page(db, cohorts.get(db, cohort_id), "train", query)


@router.get("/models")
def list_models(service: Using, cohort_id: OpsCohort, query: Annotated[PageRequest, Query()]) -> Page[ModelVersionView]:
    with service.database.read() as db:
        return model_versions.page(db, cohorts.get(db, cohort_id), query)


@router.get("/models/{version}")
def read_model(service: Using, cohort_id: OpsCohort, version: PathVersion) -> ModelVersionView:
    with service.database.read() as db:
        cohort = cohorts.get(db, cohort_id)
        return model_versions.view(cohort, model_versions.get(db, cohort, version))


@router.put("/aliases/live")
def set_live(service: Using, cohort_id: OpsCohort, body: Alias) -> Alias:
    """Promote a version, or roll back to one. Each person's old model answers until their new one is built."""
    with service.database.write() as db:
        model_versions.set_alias(db, cohorts.get(db, cohort_id, "exclusive"), body.version)
    service.serving.forget()
    return body
