"""Running the library's enrolment check, and putting its result in the API's terms."""

import kinetune_ml as ml
from kinetune_core.models.enrolment_schemas import DoubtfulRecording, Findings, RecordingReading
from kinetune_ml.sessions.enrolment_check import check_support


def findings_of(personal: ml.PersonalModel, support: dict[str, ml.Recording]) -> Findings:
    """Check the recordings, given by id, that a personal model was built from."""
    ids = list(support)
    check = check_support(personal, list(support.values()))
    readings = [
        RecordingReading(
            recording=recording_id,
            activity=support[recording_id].activity,
            kind=reading.kind,
            repetitions=reading.repetitions,
            tempo_s=reading.tempo_s,
            held_s=reading.held_s,
            description=_describe(reading.kind, reading.repetitions, reading.tempo_s, reading.held_s),
        )
        for recording_id, reading in zip(ids, check.readings, strict=True)
    ]
    doubtful = [
        DoubtfulRecording(
            recording=ids[doubt.recording],
            looks="mislabelled" if doubt.looks_like else "idle",
            like=doubt.looks_like,
        )
        for doubt in check.doubts
    ]
    return Findings(
        kinds=personal.kinds,
        readings=readings,
        doubtful=doubtful,
        hard_to_tell_apart=check.hard_to_tell_apart,
        near_twins=check.near_twins,
        unusable=check.unusable,
    )


def _describe(kind: ml.Kind, repetitions: int | None, tempo_s: float | None, held_s: float | None) -> str:
    if kind == "held":
        return f"still for {held_s:.0f} s" if held_s else "no hold found"
    if kind == "continuous":
        return "continuous movement"
    if not repetitions:
        return "no repetitions found"
    count = "1 repetition" if repetitions == 1 else f"{repetitions} repetitions"
    return f"{count}, {tempo_s:.1f} s each" if tempo_s else count
