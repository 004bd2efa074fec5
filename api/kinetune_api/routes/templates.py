from fastapi import APIRouter

from kinetune_api.access import OwnPerson, PathVersion, StaffCohort, Using
from kinetune_core.cohorts import service as cohorts
from kinetune_core.models import choice as personal_models
from kinetune_core.models import versions as model_versions
from kinetune_core.models.prediction_schemas import TemplateList

router = APIRouter(prefix="/cohorts/{cohort}", tags=["templates"])


@router.get("/models/{version}/templates")
def list_population_templates(service: Using, cohort_id: StaffCohort, version: PathVersion) -> TemplateList:
    """A `dtw` version's templates. They are made of patients' signals, so devices never see them."""
    with service.database.read() as db:
        key = model_versions.usable(db, cohorts.get(db, cohort_id), version).key
    return TemplateList.model_validate({"model_version": version, "items": service.models.version(key).templates()})


@router.get("/people/{person}/templates")
def list_personal_templates(service: Using, ref: OwnPerson) -> TemplateList:
    """The templates that the live `dtw` version made from the person's own support set."""
    serving = personal_models.serving(service.database, ref, None, 0)
    templates = service.models.personal(serving.version_key, serving.key).templates()
    return TemplateList.model_validate({"model_version": serving.version, "items": templates})
