from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from kinetune_api import signal_body
from kinetune_api.access import Authenticated, OwnPerson
from kinetune_api.replies import dataclass_json
from kinetune_core.fields import Count
from kinetune_core.models import predictions
from kinetune_core.models.choice import ModelRequest
from kinetune_core.models.prediction_schemas import PredictionView
from kinetune_core.recordings.schemas import Upload
from kinetune_core.workflows import serving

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
    request: Request, context: Authenticated, ref: OwnPerson, query: Annotated[PredictionQuery, Query()]
) -> Response:
    """Classify each window of a signal. It is stored only if `session` is given."""
    body = await signal_body.receive(request, query)
    pinned_version = None if query.model == "live" else int(query.model)
    wanted = ModelRequest(ref, pinned_version, query.support_revision)
    chosen, personal = await serving.model_for(context.service.backend, wanted)
    reading = await signal_body.read(context, body, personal.model.layout)
    classify = partial(predictions.predict, chosen, personal, reading, may_be_short=bool(query.session))
    reply = classify() if body.is_small else await run_in_threadpool(classify)
    if query.explain:
        await run_in_threadpool(predictions.add_explanations, reply, context.caller, personal, reading)
    if query.session:
        upload = Upload(reading, "session", session=query.session, is_from_device=context.caller.is_device)
        stored = await context.service.ingest.store(ref, upload, context.audit_event)
        reply.recording = stored.id
    return dataclass_json(reply)
