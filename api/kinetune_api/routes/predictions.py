from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from kinetune_api import signal_body
from kinetune_api.access import Anyone, OwnPerson
from kinetune_api.replies import plain_json
from kinetune_api.service import Service
from kinetune_core.errors import TooLarge
from kinetune_core.fields import Count
from kinetune_core.personal_models import service as personal_models
from kinetune_core.personal_models.schemas import ExplanationView, PredictionView, window_results
from kinetune_core.recordings import uploads, warnings
from kinetune_core.recordings.schemas import Upload
from kinetune_ml import InputError

router = APIRouter(tags=["predictions"])

_MOST_EXPLAINED = 100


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
    serving = await service.serving.get(wanted, lambda: personal_models.serving(service.database, *wanted))
    keys = serving.version_key, serving.key
    personal = service.models.loaded(*keys) or await run_in_threadpool(service.models.personal, *keys)
    reading = await signal_body.read(service, caller, body, personal.model.layout)

    def classify() -> dict[str, Any]:
        try:
            predictions = personal.predict(reading.signal)
            windows, doubts = window_results(predictions), warnings.of_predictions(predictions)
        except InputError as error:
            # A session's chunk is kept, however short.
            if error.code != "too_short" or not query.session:
                raise
            windows, doubts = [], []
        reply = {
            "model_version": serving.version,
            "support_revision": serving.support_revision,
            "windows": windows,
            "understood": uploads.understood(reading),
            "warnings": warnings.described(warnings.of_reading(reading) + doubts),
        }
        if query.explain and windows:
            if len(windows) > _MOST_EXPLAINED:
                raise TooLarge("too_long", f"At most {_MOST_EXPLAINED} windows are explained at once. Send less.")
            # A population template is other patients' data.
            explanations = personal.explain(reading.signal, with_population=not caller.is_device)
            for window, explanation in zip(windows, explanations, strict=True):
                window["explanation"] = ExplanationView.model_validate(explanation).model_dump()
        return reply

    reply = classify() if body.is_small and not query.explain else await run_in_threadpool(classify)
    if query.session:
        stored = await service.uploads.store(caller, ref, Upload(reading, "session", session=query.session))
        reply["recording"] = stored.id
    return plain_json(reply)
