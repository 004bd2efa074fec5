from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from kinetune_api import signal_body
from kinetune_api.access import Anyone, OwnPerson
from kinetune_api.replies import plain_json
from kinetune_api.service import Service, Wanted
from kinetune_core.fields import Count
from kinetune_core.models import choice as personal_models
from kinetune_core.models import predictions as answers
from kinetune_core.models.cache import Replaced
from kinetune_core.models.prediction_schemas import PredictionView, Serving
from kinetune_core.recordings.schemas import Upload
from kinetune_ml import PersonalModel

router = APIRouter(tags=["predictions"])


class PredictionQuery(signal_body.SignalQuery):
    explain: bool = Field(default=False, description="Add each window's nearest template. Needs a `dtw` model.")
    model: str = Field(default="live", pattern=r"^(live|[0-9]{1,9})$", description="`live`, or a version.")
    support_revision: Count = Field(default=0, description="The oldest support revision that will do.")


@router.post(
    "/cohorts/{cohort}/people/{person}/predictions",
    response_model=PredictionView,
    openapi_extra=signal_body.OPENAPI_BODY,
)
async def predict(
    request: Request, caller: Anyone, ref: OwnPerson, query: Annotated[PredictionQuery, Query()]
) -> Response:
    """Classify each window of a signal. It is stored only if `session` is given."""
    service = Service.of(request)
    body = await signal_body.receive(request, query)
    wanted = (ref, None if query.model == "live" else int(query.model), query.support_revision)
    try:
        serving, personal = await _model_for(service, wanted)
    except Replaced:
        # Its successor was stored in the same transaction, so the caller need not be refused.
        service.serving.forget(ref.names)
        serving, personal = await _model_for(service, wanted)
    reading = await signal_body.read(service, caller, body, personal.model.layout)
    classify = partial(answers.answer, serving, personal, reading, may_be_short=bool(query.session))
    reply = classify() if body.is_small else await run_in_threadpool(classify)
    if query.explain:
        await run_in_threadpool(answers.add_explanations, reply["windows"], caller, personal, reading)
    if query.session:
        stored = await service.uploads.store(caller, ref, Upload(reading, "session", session=query.session))
        reply["recording"] = stored.id
    return plain_json(reply)


async def _model_for(service: Service, wanted: Wanted) -> tuple[Serving, PersonalModel]:
    serving = await service.serving.get(wanted, lambda: personal_models.serving(service.database, *wanted))
    keys = serving.version_key, serving.key
    return serving, service.models.loaded(*keys) or await run_in_threadpool(service.models.personal, *keys)
