from fastapi import APIRouter

from kinetune_api.access import Authenticated, OwnPerson, PathVersion, StaffCohort
from kinetune_core.cohorts import service as cohorts
from kinetune_core.models import versions
from kinetune_core.models.choice import ModelRequest
from kinetune_core.models.prediction_schemas import TemplateList, TemplateView
from kinetune_core.workflows import serving

router = APIRouter(prefix="/cohorts/{cohort}", tags=["templates"])


@router.get("/models/{version}/templates")
def list_population_templates(context: Authenticated, cohort_id: StaffCohort, version: PathVersion) -> TemplateList:
    """A `dtw` version's templates. They are made of patients' signals, so devices never see them."""
    with context.read() as db:
        key = versions.usable(db, cohorts.get(db, cohort_id), version).key
    templates = context.service.backend.caches.models.version(key).templates()
    return TemplateList(model_version=version, items=[TemplateView.of(each) for each in templates])


@router.get("/people/{person}/templates")
async def list_personal_templates(context: Authenticated, ref: OwnPerson) -> TemplateList:
    """The templates that the live `dtw` version made from the person's own support set."""
    chosen, personal = await serving.model_for(context.service.backend, ModelRequest(ref))
    return TemplateList(model_version=chosen.version, items=[TemplateView.of(each) for each in personal.templates()])
