from typing import Annotated, Self

from fastapi import APIRouter, Header, Query, Request, Response
from pydantic import model_validator
from starlette.concurrency import run_in_threadpool

from kinetune_api import signal_body
from kinetune_api.access import Anyone, OwnPerson, PathId, StaffPerson, Using
from kinetune_api.replies import streamed_arrays
from kinetune_api.service import Service
from kinetune_core.cohorts import service as cohorts
from kinetune_core.db.paging import Page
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
from kinetune_core.workflows import removal as removals
from kinetune_ml import Layout

router = APIRouter(prefix="/cohorts/{cohort}/people/{person}", tags=["recordings"])

IDEMPOTENCY_KEY = r"^[ -~]{1,200}$"


class UploadQuery(signal_body.SignalQuery):
    purpose: Purpose
    activity: Name | None = None

    @model_validator(mode="after")
    def _fits_purpose(self) -> Self:
        if self.session and self.purpose != "session":
            raise ValueError("only uploads with purpose=session join by a session key")
        return self


@router.post("/recordings", status_code=201, response_model=StoredRecording, openapi_extra=signal_body.OPENAPI_BODY)
async def upload_recording(
    request: Request,
    caller: Anyone,
    ref: OwnPerson,
    query: Annotated[UploadQuery, Query()],
    idempotency_key: Annotated[str | None, Header(pattern=IDEMPOTENCY_KEY)] = None,
) -> Response:
    """Store a signal. The reply comes once it is committed; a retry with the same key stores nothing more."""
    if query.purpose == "training":
        caller.require_staff()
    service = Service.of(request)
    body = await signal_body.receive(request, query)

    def find_layout() -> Layout:
        with service.database.read() as db:
            return cohorts.get(db, ref.cohort_id).layout

    reading = await signal_body.read(service, caller, body, await service.layouts.get(ref.cohort_id, find_layout))

    digest = idempotency_key and (body.digest() if body.is_small else await run_in_threadpool(body.digest))
    stored = await service.uploads.store(
        caller, ref, Upload(reading, query.purpose, query.activity, query.session, idempotency_key, digest)
    )
    if query.purpose == "support":
        service.serving.forget(ref.names)
    return Response(stored.model_dump_json(), 201, media_type="application/json")


@router.get("/recordings")
def list_recordings(
    service: Using, caller: Anyone, ref: OwnPerson, query: Annotated[RecordingFilter, Query()]
) -> Page[RecordingView]:
    with service.reading(ref) as (db, person):
        return recordings.page(db, caller, person, query)


@router.get("/recordings/{recording}")
def read_recording(service: Using, caller: Anyone, ref: OwnPerson, recording: PathId) -> RecordingView:
    with service.reading(ref) as (db, person):
        return RecordingView.model_validate(recordings.get(db, caller, person, recording))


@router.patch("/recordings/{recording}")
def update_recording(
    service: Using, caller: Anyone, ref: StaffPerson, recording: PathId, body: RecordingUpdate
) -> RecordingView:
    """Relabel a recording, or give it the date that it lacks."""
    with service.changing(ref) as (db, person):
        found = recordings.get(db, caller, person, recording)
        return RecordingView.model_validate(recordings.update(db, person, found, body))


@router.delete("/recordings/{recording}", status_code=204)
def delete_recording(service: Using, caller: Anyone, ref: StaffPerson, recording: PathId) -> None:
    with service.removing() as db:
        removals.delete_recording(db, caller, ref, recording)


@router.get("/recordings/{recording}/samples", response_model=SamplesView)
def read_samples(service: Using, caller: Anyone, ref: StaffPerson, recording: PathId) -> Response:
    """The signal in the cohort's units, with seconds since its first sample."""
    with service.reading(ref) as (db, person):
        signal = recordings.get(db, caller, person, recording).signal()
    return streamed_arrays(samples=signal.samples, timestamps=signal.times_s)


@router.get("/windows")
def list_windows(
    service: Using, caller: Anyone, ref: StaffPerson, query: Annotated[WindowFilter, Query()]
) -> Page[WindowView]:
    with service.reading(ref) as (db, person):
        return windows.page(db, recordings.visible(caller, person, query), person.cohort.layout, query)
