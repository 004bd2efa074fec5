"""Scoring the sets that were found against those that were done."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from kinetune_ml.datasets.session_dataset import MarkedSession, MarkedSet
from kinetune_ml.evaluation.set_protocols import Trial
from kinetune_ml.sessions.analysis import analyse
from kinetune_ml.sessions.bouts import Bout

#: A bout belongs to a set if its middle is in that set, or this near.
_SLACK_S = 2
#: Sets with fewer repetitions are not scored.
_MIN_REPETITIONS = 3
#: The expected calibration error is measured over this many equal bins of confidence.
_CALIBRATION_BINS = 10


def sets_at(session: MarkedSession, start_s: float, end_s: float) -> list[MarkedSet]:
    """Return the marked sets that a span belongs to."""
    middle_s = (start_s + end_s) / 2
    return [each for each in session.sets if each.start_s - _SLACK_S <= middle_s <= each.end_s + _SLACK_S]


@dataclass
class SetScores:
    """Running totals over sessions. `summary` turns them into shares."""

    counts: Counter[str] = field(default_factory=Counter)
    rest_s: float = 0
    unsure_per_session: list[int] = field(default_factory=list)
    #: For each bout and unsure set, its confidence and whether it had the right name.
    confidences: list[tuple[float, bool]] = field(default_factory=list)

    def add(
        self, session: MarkedSession, programme: Collection[str], bouts: Sequence[Bout], unsure: Sequence[Bout]
    ) -> None:
        """Score one session's credited and unsure sets against its marked ones."""
        marked_sets = {bout: sets_at(session, bout.start_s, bout.end_s) for bout in [*bouts, *unsure]}
        for done in session.sets:
            if done.repetitions is not None and done.repetitions < _MIN_REPETITIONS:
                continue
            own = [bout for bout in bouts if done in marked_sets[bout]]
            if done.activity not in programme:
                self.counts.update(others=1, credited=bool(own))
                continue
            named = [bout for bout in own if bout.activity == done.activity]
            is_offered = any(done in marked_sets[bout] and bout.activity == done.activity for bout in marked_sets)
            self.counts.update(sets=1, found=bool(named), offered=is_offered, misnamed=len(own) > len(named))
            if done.repetitions is not None:
                error = abs(sum(bout.repetitions or 0 for bout in named) - done.repetitions)
                self.counts.update(counted=1, right=error <= 1, exact=error == 0)
        self.counts.update(false=sum(not marked_sets[bout] for bout in bouts))
        self.rest_s += session.signal.duration_s - sum(done.end_s - done.start_s for done in session.sets)
        self.unsure_per_session.append(len(unsure))
        for bout, sets in marked_sets.items():
            self.confidences.append((bout.confidence, any(done.activity == bout.activity for done in sets)))

    @property
    def calibration_error(self) -> float | None:
        """The expected calibration error: the mean gap between confidence and the share that was right."""
        if not self.confidences:
            return None
        confidence, is_right = np.transpose(self.confidences)
        bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
        return float(np.abs(np.bincount(bins, confidence - is_right)).sum() / len(bins))

    def summary(self) -> dict[str, float | None]:
        """Return the figures as JSON. One is `None` if the data has nothing to measure it on."""
        counts = self.counts

        def share(part: str, whole: str) -> float | None:
            return counts[part] / counts[whole] if counts[whole] else None

        return {
            "sets": counts["sets"],
            "found": share("found", "sets"),
            "right": share("right", "counted"),
            "exact": share("exact", "counted"),
            "misnamed": share("misnamed", "sets"),
            "other_sets": counts["others"],
            "credited": share("credited", "others"),
            "false_per_hour": 3600 * counts["false"] / self.rest_s if self.rest_s > 1 else None,
            "found_or_unsure": share("offered", "sets"),
            "median_unsure": median(self.unsure_per_session) if self.unsure_per_session else None,
            "calibration_error": self.calibration_error,
        }


def score_trials(trials: Iterable[Trial]) -> SetScores:
    """Personalise for each trial, analyse its sessions, and return the scores over all of them."""
    scores = SetScores()
    for trial in trials:
        personal = trial.model.personalise(trial.support)
        for session in trial.sessions:
            found = analyse(personal, session.signal)
            scores.add(session, trial.support, found.bouts, found.unsure)
    return scores
