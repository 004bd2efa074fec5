"""Four made-up weeks of home exercise, put together from SPAR's sets, so that the console has something to show."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinetune.client import Client
from kinetune.progress import progress_bars
from kinetune_ml.arrays import Array
from kinetune_ml.datasets import Dataset

_SETS, _REPETITIONS, _DAYS_PER_WEEK = 2, 20, 3
_ENROLLED_S = 15


@dataclass(frozen=True)
class Story:
    """From `turns_days_ago` on, the patient `drops` so many exercises, or does so many of their sets `oddly`."""

    volunteer: str
    exercises: tuple[str, ...]
    turns_days_ago: int = 0
    drops: int = 0
    oddly: float = 0
    days: int = 27


STORIES = {
    "demo-keeps-up": Story("10", ("abduction", "external rotation", "upright row")),
    "demo-skips-some": Story("3", ("abduction", "forward elevation", "upright row"), 12, drops=2),
    "demo-gone-quiet": Story("6", ("pendulum", "forward elevation"), 10, drops=2),
    "demo-moves-differently": Story("8", ("abduction", "upright row"), 8, oddly=0.7),
    "demo-just-started": Story("4", ("pendulum", "internal rotation"), days=3),
}


def add_patients(client: Client, cohort: str, spar: Dataset) -> None:
    """Run again, it adds only the days that have passed since."""
    rate_hz, sessions = spar.layout.sensor.rate_hz, []
    with progress_bars() as bars:
        for person, story in bars.track(STORIES.items(), description="Uploading sessions"):
            sets = {each.activity: each.signal.samples for each in spar.recordings if each.person == story.volunteer}
            client.ensure_person(cohort, person)
            client.update_person(cohort, person, activities=story.exercises)
            adherence = client.adherence(cohort, person)
            today = date.fromisoformat(adherence["today"])
            for name in story.exercises if not adherence["days"][-1]["exercises"] else ():
                shown = sets[name][: round(_ENROLLED_S * rate_hz)]
                client.upload(cohort, person, shown, purpose="support", activity=name, rate_hz=rate_hz)
                dose = {"sets": _SETS, "repetitions": _REPETITIONS, "days_per_week": _DAYS_PER_WEEK}
                client.prescribe(cohort, person, name, starts_on=today - timedelta(days=story.days), **dose)
            client.wait_for_enrolment(cohort, person)
            known = {each["session"] for each in client.recordings(cohort, person, purpose="session")}
            for ago in range(story.days, 0, -1):
                day, rng = today - timedelta(days=ago), np.random.default_rng([ago, int(story.volunteer)])
                has_turned = ago <= story.turns_days_ago
                names = story.exercises[: len(story.exercises) - story.drops * has_turned]
                if day.weekday() in (0, 2, 4) and names and str(day) not in known:
                    samples = _session([sets[name] for name in names], story.oddly * has_turned, rate_hz, rng)
                    started_at = datetime.combine(day, time(rng.integers(8, 19), rng.integers(60)))
                    stored = client.upload(
                        cohort, person, samples, rate_hz=rate_hz, started_at=started_at, session=str(day)
                    )
                    sessions.append((person, stored["id"]))
    for person, recording in sessions:
        client.wait_for_analysis(cohort, person, recording)


def rest(seconds: float, rate_hz: float, rng: np.random.Generator) -> Array:
    """Made-up samples of an arm that hangs still."""
    return rng.normal([-0.96, 0.1, -0.25], 0.006, (round(seconds * rate_hz), 3))


def _session(exercises: list[Array], oddly: float, rate_hz: float, rng: np.random.Generator) -> Array:
    def fidget(seconds: float) -> Array:
        still = rest(seconds, rate_hz, rng)
        return still + 1.5 * gaussian_filter1d(rng.normal(size=still.shape), rate_hz / 3, axis=0)

    parts = [fidget(rng.uniform(4, 7)), rest(4, rate_hz, rng)]
    for samples in (each for each in exercises for _ in range(_SETS)):
        done = samples[: len(samples) // 2] if rng.random() < 0.06 else samples
        parts += [
            fidget(len(done) / rate_hz) if rng.random() < oddly else done,
            rest(rng.uniform(12, 20), rate_hz, rng),
        ]
    return np.concatenate(parts).round(3)
