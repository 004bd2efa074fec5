import re
from typing import Annotated, Self

from fastapi import APIRouter, Query, Request, Response
from pydantic import model_validator
from starlette.concurrency import run_in_threadpool

from kinetune_api import signal_body
from kinetune_api.access import Authenticated, OwnPerson, PathId, StaffPerson
from kinetune_api.replies import streamed_arrays
from kinetune_core.db.paging import Page
from kinetune_core.errors import Invalid
from kinetune_core.fields import Name
from kinetune_core.recordings import service as recordings
from kinetune_core.recordings import windows
from kinetune_core.recordings.schemas import (
    Purpose,
    RecordingFilter,
    RecordingUpdate,
    RecordingView,
    SamplesView,
    StoredRecording,
    Upload,
    WindowFilter,
    WindowView,
)
from kinetune_core.workflows import recordings as workflows

router = APIRouter(prefix="/cohorts/{cohort}/people/{person}", tags=["recordings"])


# The route reads this header itself, since a declared one would cost a twentieth of an upload's time.
_KEY_PATTERN = re.compile(r"^[ -~]{1,200}$")
_KEY_SCHEMA = {"type": "string", "pattern": _KEY_PATTERN.pattern}
_OPENAPI_KEY = {"parameters": [{"name": "idempotency-key", "in": "header", "required": False, "schema": _KEY_SCHEMA}]}


def _idempotency_key(request: Request) -> str | None:
    key = request.headers.get("idempotency-key")
    if key is not None and not _KEY_PATTERN.fullmatch(key):
        raise Invalid("invalid_request", "An Idempotency-Key must be 1 to 200 printable ASCII characters.")
    return key


class UploadQuery(signal_body.SignalQuery):
    purpose: Purpose
    activity: Name | None = None

    @model_validator(mode="after")
    def _fits_purpose(self) -> Self:
        if self.session and self.purpose != "session":
            raise ValueError("only uploads with purpose=session join by a session key")
        return self


@router.post(
    "/recordings",
    status_code=201,
    response_model=StoredRecording,
    openapi_extra=signal_body.OPENAPI_BODY | _OPENAPI_KEY,
)
async def upload_recording(
    request: Request,
    context: Authenticated,
    ref: OwnPerson,
    query: Annotated[UploadQuery, Query()],
) -> Response:
    """Store a signal. The reply comes once it is committed; a retry with the same key stores nothing more."""
    if query.purpose == "training":
        context.caller.require_staff()
    idempotency_key = _idempotency_key(request)
    ingest = context.service.ingest
    body = await signal_body.receive(request, query)
    reading = await signal_body.read(context, body, await ingest.layout(ref.cohort_id))
    digest = None
    if idempotency_key:
        digest = body.digest() if body.is_small else await run_in_threadpool(body.digest)
    upload = Upload(
        reading=reading,
        purpose=query.purpose,
        activity=query.activity,
        session=query.session,
        idempotency_key=idempotency_key,
        request_digest=digest,
        is_from_device=context.caller.is_device,
    )
    stored = await ingest.store(ref, upload, context.audit_event)
    return Response(stored.model_dump_json(), 201, media_type="application/json")


@router.get("/recordings")
def list_recordings(
    context: Authenticated, ref: OwnPerson, query: Annotated[RecordingFilter, Query()]
) -> Page[RecordingView]:
    with context.read_person(ref) as (db, person):
        return recordings.page(db, context.caller, person, query)


@router.get("/recordings/{recording}")
def read_recording(context: Authenticated, ref: OwnPerson, recording: PathId) -> RecordingView:
    with context.read_person(ref) as (db, person):
        return RecordingView.model_validate(recordings.get(db, context.caller, person, recording))


@router.patch("/recordings/{recording}")
def update_recording(
    context: Authenticated, ref: StaffPerson, recording: PathId, body: RecordingUpdate
) -> RecordingView:
    """Relabel a recording, or give it the date that it lacks."""
    with context.unit_of_work() as work:
        return RecordingView.model_validate(workflows.update_recording(work, context.caller, ref, recording, body))


@router.delete("/recordings/{recording}", status_code=204)
def delete_recording(context: Authenticated, ref: StaffPerson, recording: PathId) -> None:
    with context.unit_of_work() as work:
        workflows.delete_recording(work, context.caller, ref, recording)


@router.get("/recordings/{recording}/samples", response_model=SamplesView)
def read_samples(context: Authenticated, ref: StaffPerson, recording: PathId) -> Response:
    """The signal in the cohort's units, with seconds since its first sample."""
    with context.read_person(ref) as (db, person):
        signal = recordings.get(db, context.caller, person, recording).signal()
    return streamed_arrays(samples=signal.samples, timestamps=signal.times_s)


@router.get("/windows")
def list_windows(context: Authenticated, ref: StaffPerson, query: Annotated[WindowFilter, Query()]) -> Page[WindowView]:
    with context.read_person(ref) as (db, person):
        return windows.page(db, recordings.visible(context.caller, person, query), person.cohort.layout, query)
