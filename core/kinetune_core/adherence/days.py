"""Judging one day's log against that day's prescriptions."""

from collections.abc import Sequence
from datetime import date

from kinetune_core.adherence.day_logs import DayLog
from kinetune_core.adherence.schemas import AdherenceDay, ExerciseDay, Overlap, PrescriptionView, Status, UnsureSet

#: An exercise is done if the day's total reaches this share of the prescribed total. Totals are compared because a
#: short rest can merge two sets, and the share is below 1 because a count may be off by one.
_MIN_SHARE_OF_TOTAL = 0.9
#: Less unknown movement than this is only putting the sensor on.
_MIN_UNKNOWN_S = 10


def judge(day: date, log: DayLog, prescriptions: Sequence[PrescriptionView]) -> AdherenceDay:
    """Compare a day's log with its prescriptions, and return the status of the day and of each exercise."""
    recognised_s = sum(each.seconds for each in log.sets)
    status_if_no_sets = _status_without_sets(log, recognised_s)
    prescribed = {each.activity: each for each in prescriptions}
    activities = sorted({*prescribed, *(each.activity for each in log.sets)})
    exercises = [_exercise(activity, log, prescribed.get(activity), status_if_no_sets) for activity in activities]
    return AdherenceDay(
        date=day,
        status=_day_status(log, [each for each in exercises if each.prescription], status_if_no_sets),
        recordings=log.recordings,
        recognised_s=round(recognised_s, 1),
        unknown_s=round(log.unknown_s, 1),
        exercises=exercises,
        unsure=[
            UnsureSet(
                recording=each.recording,
                activity=each.activity,
                repetitions=each.repetitions,
                seconds=round(each.seconds, 2),
            )
            for each in log.unsure
        ],
        overlaps=[
            Overlap(counted_in=counted_in, left_out_of=left_out_of, seconds=round(seconds, 1))
            for (counted_in, left_out_of), seconds in log.repeated_s.items()
        ],
        failed=log.failed,
    )


def _status_without_sets(log: DayLog, recognised_s: float) -> Status:
    """Return what the day says of a prescribed exercise that has no set."""
    if log.is_pending:
        return "pending"
    if log.failed:
        return "failed"
    if not (log.has_enough_signal or log.sets or log.unsure or log.unknown_s > _MIN_UNKNOWN_S):
        return "no_data"
    return "unrecognised" if log.unknown_s > max(_MIN_UNKNOWN_S, recognised_s) else "not_done"


def _day_status(log: DayLog, prescribed: list[ExerciseDay], status_if_no_sets: Status) -> Status:
    if any(each.sets for each in prescribed):
        return "done" if all(each.status == "done" for each in prescribed) else "partial"
    status = _unless_unsure(status_if_no_sets, len(log.unsure))
    return "not_prescribed" if not prescribed and (log.sets or status == "not_done") else status


def _unless_unsure(status: Status, unsure_sets: int) -> Status:
    """Return the status, but `unrecognised` in place of `not_done` while unsure sets await review."""
    return "unrecognised" if unsure_sets and status == "not_done" else status


def _exercise(
    activity: str, log: DayLog, prescription: PrescriptionView | None, status_if_no_sets: Status
) -> ExerciseDay:
    sets = [each for each in log.sets if each.activity == activity]
    unsure_sets = sum(each.activity == activity for each in log.unsure)
    repetitions = sum(each.repetitions or 0 for each in sets)
    seconds = round(sum(each.seconds for each in sets), 2)
    status: Status
    if prescription is None:
        status = "not_prescribed"
    elif not sets:
        status = _unless_unsure(status_if_no_sets, unsure_sets)
    else:
        status = "done" if _is_enough(prescription, repetitions, seconds) else "partial"
    return ExerciseDay(
        activity=activity,
        status=status,
        prescription=prescription,
        sets=[each.repetitions for each in sets],
        repetitions=repetitions,
        seconds=round(seconds, 1),
        unsure_sets=unsure_sets,
    )


def _is_enough(prescription: PrescriptionView, repetitions: int, seconds: float) -> bool:
    done = repetitions if prescription.repetitions else seconds
    asked = prescription.sets * (prescription.repetitions or prescription.seconds or 0)
    return done >= _MIN_SHARE_OF_TOTAL * asked - 1e-9
