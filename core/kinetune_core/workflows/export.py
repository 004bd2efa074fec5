"""All that is held about a person, as a zip."""

import zipfile
from typing import IO, Any

import msgspec
import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from kinetune_core.access.schemas import TokenView
from kinetune_core.access.table import Token
from kinetune_core.adherence.schemas import PrescriptionView
from kinetune_core.adherence.table import Prescription
from kinetune_core.audit.schemas import AuditView
from kinetune_core.audit.table import AuditEntry
from kinetune_core.cohorts.schemas import CohortView
from kinetune_core.people.schemas import PersonView
from kinetune_core.people.table import ActivityPeriod, Person
from kinetune_core.recordings.schemas import RecordingView
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions import analyses
from kinetune_core.sessions.schemas import CorrectionView
from kinetune_core.sessions.table import Correction
from kinetune_ml import MotionSensor


def write(db: Session, person: Person, file: IO[bytes]) -> None:
    """`person.json`, and for each recording a JSON file of its results and a CSV file of its signal."""

    def listed(view: Any, query: Any) -> list[Any]:
        return [view.model_validate(row).model_dump(mode="json") for row in db.scalars(query)]

    periods = select(ActivityPeriod.activities, ActivityPeriod.ended_at).filter_by(person_key=person.key)
    accesses = select(AuditEntry).filter_by(cohort=person.cohort.id, person=person.id)
    about = {
        "person": PersonView.model_validate(person).model_dump(mode="json"),
        "cohort": CohortView.model_validate(person.cohort).model_dump(mode="json"),
        "kinds_set_by_clinician": person.kinds,
        "earlier_activities": [row._asdict() for row in db.execute(periods)],
        "prescriptions": listed(PrescriptionView, select(Prescription).filter_by(person_key=person.key)),
        "devices": listed(TokenView, select(Token).filter_by(person_key=person.key)),
        "audit": listed(AuditView, accesses.where(AuditEntry.at >= person.created_at).order_by(AuditEntry.key)),
    }
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("person.json", msgspec.json.format(msgspec.json.encode(about)))
        for recording in db.scalars(select(Recording).filter_by(person_key=person.key).order_by(Recording.key)).all():
            own = RecordingView.model_validate(recording).model_dump(mode="json")
            if recording.purpose == "session":
                own["analysis"] = analyses.view(db, person, recording, with_windows=True)
                own["corrections"] = listed(CorrectionView, select(Correction).filter_by(recording_key=recording.key))
            archive.writestr(f"recordings/{recording.id}.json", msgspec.json.encode(own))
            if not recording.signal_removed:
                archive.writestr(f"recordings/{recording.id}.csv", _signal_as_csv(person, recording))
                db.expire(recording)


def _signal_as_csv(person: Person, recording: Recording) -> str:
    # Imported here, since it is large and seldom needed.
    import polars as pl

    signal, sensor = recording.signal(), person.cohort.layout.sensor
    names = sensor.channels if isinstance(sensor, MotionSensor) else [f"pixel {n}" for n in range(sensor.width)]
    times = pl.DataFrame({"time (s)": np.round(signal.times_s, 6)})
    # A spreadsheet would take a name that begins with a minus for a formula.
    return times.hstack(
        pl.DataFrame(signal.samples, [f"'{n}" if n[0] == "-" else n for n in names], orient="row")
    ).write_csv()
