"""Four made-up weeks of home exercise, put together from SPAR's sets, so that the console has something to show."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinetune.client import Client
from kinetune.progress import progress_bars
from kinetune_ml.arrays import Array
from kinetune_ml.datasets import Dataset

#: The prescription of every exercise.
_SETS = 2
_REPETITIONS = 20
_DAYS_PER_WEEK = 3
#: Monday, Wednesday and Friday.
_EXERCISE_WEEKDAYS = (0, 2, 4)
#: The length of each exercise's support recording.
_SUPPORT_S = 15
#: The chance that a set stops halfway.
_HALF_SET_CHANCE = 0.06


@dataclass(frozen=True)
class Story:
    """What one demo patient does, and how that changes."""

    #: The SPAR person whose recordings are used.
    volunteer: str
    exercises: tuple[str, ...]
    #: The next two fields apply from this many days ago.
    changes_days_ago: int = 0
    #: How many exercises they give up, from the end of the list.
    dropped_exercises: int = 0
    #: The chance that a set is replaced by movement that cannot be recognised.
    odd_set_chance: float = 0
    #: How many days ago their prescriptions began.
    days: int = 27


STORIES = {
    "demo-keeps-up": Story("10", ("abduction", "external rotation", "upright row")),
    "demo-skips-some": Story("3", ("abduction", "forward elevation", "upright row"), 12, dropped_exercises=2),
    "demo-gone-quiet": Story("6", ("pendulum", "forward elevation"), 10, dropped_exercises=2),
    "demo-moves-differently": Story("8", ("abduction", "upright row"), 8, odd_set_chance=0.7),
    "demo-just-started": Story("4", ("pendulum", "internal rotation"), days=3),
}


def add_patients(client: Client, cohort: str, spar: Dataset) -> None:
    """Add each demo patient, and wait for their analyses. A second run adds only the days that have passed since."""
    rate_hz = spar.layout.sensor.rate_hz
    sessions = []
    with progress_bars() as bars:
        for person, story in bars.track(STORIES.items(), description="Uploading sessions"):
            sets = {each.activity: each.signal.samples for each in spar.recordings if each.person == story.volunteer}
            client.ensure_person(cohort, person)
            client.update_person(cohort, person, activities=story.exercises)
            adherence = client.adherence(cohort, person)
            today = date.fromisoformat(adherence["today"])
            is_prescribed = bool(adherence["days"][-1]["exercises"])
            if not is_prescribed:
                for name in story.exercises:
                    support = sets[name][: round(_SUPPORT_S * rate_hz)]
                    client.upload(cohort, person, support, purpose="support", activity=name, rate_hz=rate_hz)
                    dose = {"sets": _SETS, "repetitions": _REPETITIONS, "days_per_week": _DAYS_PER_WEEK}
                    client.prescribe(cohort, person, name, starts_on=today - timedelta(days=story.days), **dose)
            client.wait_for_enrolment(cohort, person)
            uploaded_days = {each["session"] for each in client.recordings(cohort, person, purpose="session")}
            for started_at, samples in _new_sessions(story, sets, rate_hz, today, uploaded_days):
                day = str(started_at.date())
                stored = client.upload(cohort, person, samples, rate_hz=rate_hz, started_at=started_at, session=day)
                sessions.append((person, stored["id"]))
    for person, recording in sessions:
        client.wait_for_analysis(cohort, person, recording)


def _new_sessions(
    story: Story, sets: dict[str, Array], rate_hz: float, today: date, uploaded_days: set[str]
) -> Iterator[tuple[datetime, Array]]:
    """Yield the start and the samples of each of a story's sessions that is not uploaded yet, oldest first."""
    for days_ago in range(story.days, 0, -1):
        day = today - timedelta(days=days_ago)
        has_changed = days_ago <= story.changes_days_ago
        dropped = story.dropped_exercises if has_changed else 0
        odd_set_chance = story.odd_set_chance if has_changed else 0
        names = story.exercises[: len(story.exercises) - dropped]
        if day.weekday() in _EXERCISE_WEEKDAYS and names and str(day) not in uploaded_days:
            rng = np.random.default_rng([days_ago, int(story.volunteer)])
            samples = _session([sets[name] for name in names], odd_set_chance, rate_hz, rng)
            time_of_day = time(rng.integers(8, 19), rng.integers(60))
            yield datetime.combine(day, time_of_day), samples


def rest(seconds: float, rate_hz: float, rng: np.random.Generator) -> Array:
    """Return made-up samples of an arm that hangs still."""
    return rng.normal([-0.96, 0.1, -0.25], 0.006, (round(seconds * rate_hz), 3))


def _session(exercises: list[Array], odd_set_chance: float, rate_hz: float, rng: np.random.Generator) -> Array:
    """Return a session's samples: putting the watch on, and then each exercise's sets with rests between them."""

    def fidget(seconds: float) -> Array:
        still = rest(seconds, rate_hz, rng)
        return still + 1.5 * gaussian_filter1d(rng.normal(size=still.shape), rate_hz / 3, axis=0)

    parts = [fidget(rng.uniform(4, 7)), rest(4, rate_hz, rng)]
    for samples in (each for each in exercises for _ in range(_SETS)):
        done = samples[: len(samples) // 2] if rng.random() < _HALF_SET_CHANCE else samples
        parts += [
            fidget(len(done) / rate_hz) if rng.random() < odd_set_chance else done,
            rest(rng.uniform(12, 20), rate_hz, rng),
        ]
    return np.concatenate(parts).round(3)
