"""A week's dose: how many days of each exercise were asked for, and how many were done."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from kinetune_core.adherence.schemas import ExerciseWeek, Frequency


def of_week(
    first_day: int, frequencies: Iterable[Frequency], days_done: Mapping[str, Collection[int]]
) -> list[ExerciseWeek]:
    """Return each exercise's days prescribed and days done, in the seven days from the ordinal `first_day`.

    A prescription that applies for only part of the week counts pro rata.
    """
    end_day = first_day + 7
    # Prescribed days are summed in sevenths of a day, so that they are rounded only once.
    sevenths = Counter[str]()
    for each in frequencies:
        days_in_force = min(each.last_day + 1, end_day) - max(each.first_day, first_day)
        if days_in_force > 0:
            sevenths[each.activity] += each.days_per_week * days_in_force
    return [
        ExerciseWeek(
            activity=activity,
            days_prescribed=round(sevenths[activity] / 7),
            days_done=sum(first_day <= day < end_day for day in days_done.get(activity, ())),
        )
        for activity in sorted(sevenths)
    ]


def share_done(exercises: Collection[ExerciseWeek]) -> float | None:
    """Return the share of the prescribed days that were done. Extra days of one exercise add nothing."""
    prescribed = sum(each.days_prescribed for each in exercises)
    done = sum(min(each.days_done, each.days_prescribed) for each in exercises)
    return round(done / prescribed, 3) if prescribed else None
