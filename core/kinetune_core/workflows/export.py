"""All that is held about a person, as a zip that is written while it is sent."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from kinetune_core.access.schemas import TokenView
from kinetune_core.access.table import Token
from kinetune_core.adherence.schemas import PrescriptionView
from kinetune_core.adherence.table import Prescription
from kinetune_core.audit.schemas import AuditView
from kinetune_core.audit.table import AuditEntry
from kinetune_core.cohorts.schemas import CohortView
from kinetune_core.db.database import Database
from kinetune_core.errors import NotFound
from kinetune_core.events.schemas import EventView
from kinetune_core.events.table import Event
from kinetune_core.fields import Reply
from kinetune_core.models.table import ModelVersion, TrainingSource
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef, PersonView
from kinetune_core.people.table import ActivityPeriod, Person
from kinetune_core.recordings.schemas import RecordingView
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions import analyses
from kinetune_core.sessions.schemas import AnalysisView, CorrectionView
from kinetune_core.sessions.table import Correction
from kinetune_ml import Kind, MotionSensor, Signal
from kinetune_ml.signals.layout import Sensor

#: How many values of a signal are turned into text at a time.
_SLICE_VALUES = 300_000
_CUT_SHORT = b"This person was erased while the export was being sent, so it is not complete.\n"


class _EarlierActivities(Reply):
    activities: list[str]
    ended_at: datetime


class _PersonFile(Reply):
    person: PersonView
    cohort: CohortView
    kinds_set_by_clinician: dict[str, Kind]
    earlier_activities: list[_EarlierActivities]
    prescriptions: list[PrescriptionView]
    devices: list[TokenView]
    audit: list[AuditView]
    events: list[EventView]


class _RecordingFile(RecordingView):
    trained_versions: list[int] = Field(description="The model versions that were trained on it.")


class _SessionFile(_RecordingFile):
    analysis: AnalysisView
    corrections: list[CorrectionView]


@dataclass(frozen=True)
class Export:
    """`person.json`, and for each recording a JSON file of its results and a CSV file of its signal."""

    database: Database
    ref: PersonRef
    recording_keys: Sequence[int]

    @classmethod
    def of(cls, database: Database, ref: PersonRef) -> "Export":
        with database.read() as db:
            person = people.get(db, ref)
            keys = db.scalars(select(Recording.key).filter_by(person_key=person.key).order_by(Recording.key)).all()
            return cls(database, person.ref, keys)

    def pieces(self) -> Iterator[bytes]:
        """Yield the zip's bytes. No connection is held between pieces, however slowly they are taken."""
        output = _DrainableBuffer()
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            try:
                for name, parts in self._files():
                    with archive.open(name, "w", force_zip64=name.endswith(".csv")) as file:
                        for part in parts:
                            file.write(part)
                            yield output.take()
            except NotFound:
                archive.writestr("INCOMPLETE.txt", _CUT_SHORT)
        yield output.take()

    def _files(self) -> Iterator[tuple[str, Iterator[bytes] | list[bytes]]]:
        """Read each recording in a snapshot of its own. One that has been deleted by then is left out."""
        with self.database.read() as db:
            about = _person_file(db, people.get(db, self.ref))
        yield "person.json", [about.model_dump_json(indent=2).encode()]
        for key in self.recording_keys:
            with self.database.read() as db:
                person = people.get(db, self.ref)
                if (recording := db.get(Recording, key)) is None:
                    continue
                results = _recording_file(db, person, recording)
                signal = None if recording.signal_removed else recording.signal()
            yield f"recordings/{recording.id}.json", [results.model_dump_json().encode()]
            if signal:
                yield f"recordings/{recording.id}.csv", _as_csv(signal, person.cohort.sensor)


class _DrainableBuffer(io.RawIOBase):
    """A write-only file whose contents `take` returns and clears."""

    def __init__(self) -> None:
        self._waiting = io.BytesIO()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        return self._waiting.write(data)

    def take(self) -> bytes:
        waiting, self._waiting = self._waiting, io.BytesIO()
        return waiting.getvalue()


def _person_file(db: Session, person: Person) -> _PersonFile:
    # An earlier person may have had the same id.
    is_about_them = (AuditEntry.person == person.id) & (AuditEntry.at >= person.created_at)
    audit = select(AuditEntry).filter_by(cohort=person.cohort.id).where(is_about_them).order_by(AuditEntry.key)
    periods = db.scalars(select(ActivityPeriod).filter_by(person_key=person.key))
    prescriptions = db.scalars(select(Prescription).filter_by(person_key=person.key))
    events = db.scalars(select(Event).filter_by(person_key=person.key).order_by(Event.number))
    return _PersonFile(
        person=PersonView.model_validate(person),
        cohort=CohortView.model_validate(person.cohort),
        kinds_set_by_clinician=person.kinds,
        earlier_activities=[_EarlierActivities.model_validate(each) for each in periods],
        prescriptions=[PrescriptionView.model_validate(each) for each in prescriptions],
        devices=[TokenView.model_validate(each) for each in db.scalars(select(Token).filter_by(person_key=person.key))],
        audit=[AuditView.model_validate(each) for each in db.scalars(audit)],
        events=[EventView.model_validate(each) for each in events],
    )


def _recording_file(db: Session, person: Person, recording: Recording) -> _RecordingFile:
    trained = select(ModelVersion.version).join(TrainingSource).where(TrainingSource.recording_id == recording.id)
    file = _RecordingFile(
        **dict(RecordingView.model_validate(recording)), trained_versions=sorted({*db.scalars(trained)})
    )
    if recording.purpose != "session":
        return file
    corrections = db.scalars(select(Correction).filter_by(recording_key=recording.key).order_by(Correction.key))
    return _SessionFile(
        **dict(file),
        corrections=[CorrectionView.model_validate(each) for each in corrections],
        analysis=analyses.view(db, person, recording, with_windows=True),
    )


def _as_csv(signal: Signal, sensor: Sensor) -> Iterator[bytes]:
    # Imported here, since it is large and seldom needed.
    import polars as pl

    channels = sensor.channels if isinstance(sensor, MotionSensor) else [f"pixel {n}" for n in range(sensor.width)]
    # A spreadsheet would take a name that begins with a minus for a formula.
    names = [f"'{name}" if name.startswith("-") else name for name in channels]
    step = max(1, _SLICE_VALUES // sensor.width)
    for first in range(0, len(signal.samples), step):
        rows = slice(first, first + step)
        times = pl.DataFrame({"time (s)": np.round(signal.times_s[rows], 6)})
        table = times.hstack(pl.DataFrame(signal.samples[rows], names, orient="row"))
        yield table.write_csv(include_header=first == 0).encode()
