from hashlib import sha256
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from kinetune_api import signal_body
from kinetune_api.access import Anyone, OwnPerson, PathId, StaffPerson, Using
from kinetune_api.replies import plain_json
from kinetune_core.analyses import service as analyses
from kinetune_core.analyses.schemas import AnalysisView
from kinetune_core.fields import Name
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.schemas import JobView
from kinetune_core.paging import Page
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

router = APIRouter(prefix="/cohorts/{cohort}/people/{person}", tags=["recordings"])


class UploadQuery(signal_body.SignalQuery):
    purpose: Purpose
    activity: Name | None = None


@router.post("/recordings", status_code=201, openapi_extra=signal_body.OPENAPI_BODY)
async def upload_recording(
    request: Request,
    service: Using,
    caller: Anyone,
    ref: OwnPerson,
    query: Annotated[UploadQuery, Query()],
    idempotency_key: Annotated[str | None, Header(pattern=r"^[ -~]{1,200}$")] = None,
) -> StoredRecording:
    """Store a signal. The reply comes once it is committed; a retry with the same key stores nothing more."""
    if query.purpose == "training":
        caller.require_staff()
    body = await signal_body.receive(request)

    def store() -> StoredRecording:
        with service.reading(ref) as (_, person):
            layout = person.cohort.layout
        posted = signal_body.parse(body, query, layout)
        recording = recordings.pack(posted.signal, posted.started_at, layout)
        digest = idempotency_key and sha256(query.model_dump_json(exclude_none=True).encode() + body).hexdigest()
        upload = Upload(recording, query.purpose, query.activity, idempotency_key, digest)
        with service.changing(ref) as (db, person):
            return recordings.store(db, caller, person, upload)

    return await run_in_threadpool(store)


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
def relabel_recording(
    service: Using, caller: Anyone, ref: StaffPerson, recording: PathId, body: RecordingUpdate
) -> RecordingView:
    with service.changing(ref) as (db, person):
        found = recordings.get(db, caller, person, recording)
        return RecordingView.model_validate(recordings.relabel(db, person, found, body.activity))


@router.delete("/recordings/{recording}", status_code=204)
def delete_recording(service: Using, caller: Anyone, ref: StaffPerson, recording: PathId) -> None:
    with service.changing(ref) as (db, person):
        recordings.remove(db, person, recordings.get(db, caller, person, recording))
    service.database.scrub()


@router.get("/recordings/{recording}/samples", response_model=SamplesView)
def read_samples(service: Using, caller: Anyone, ref: StaffPerson, recording: PathId) -> Response:
    """The signal in the cohort's units, with seconds since its first sample."""
    with service.reading(ref) as (db, person):
        signal = recordings.get(db, caller, person, recording).signal()
    return plain_json({"samples": signal.samples.tolist(), "timestamps": signal.times_s.tolist()})


@router.get("/recordings/{recording}/analysis", response_model=AnalysisView)
def read_analysis(service: Using, caller: Anyone, ref: OwnPerson, recording: PathId) -> Response:
    with service.reading(ref) as (db, person):
        session = analyses.require_session(recordings.get(db, caller, person, recording))
        return plain_json(analyses.view(db, session))


@router.post("/recordings/{recording}/analysis", status_code=202)
def analyse_again(service: Using, caller: Anyone, ref: StaffPerson, recording: PathId) -> JobView:
    """Analyse a session anew, with the live model and the present support set."""
    with service.changing(ref) as (db, person):
        session = analyses.require_session(recordings.get(db, caller, person, recording))
        return JobView.model_validate(jobs.get(db, analyses.request(db, person, session.key)))


@router.get("/windows")
def list_windows(
    service: Using, caller: Anyone, ref: StaffPerson, query: Annotated[WindowFilter, Query()]
) -> Page[WindowView]:
    with service.reading(ref) as (db, person):
        return windows.page(db, recordings.visible(caller, person, query), person.cohort.layout, query)
