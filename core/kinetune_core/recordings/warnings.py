"""What is doubtful about a signal that was accepted all the same."""

from collections.abc import Iterable
from dataclasses import dataclass

from kinetune_ml import Predictions
from kinetune_ml.reading import Reading

_DETAILS = {
    "clipped": "The movement went beyond the sensor's range, so its peaks are cut off. Set a wider range.",
    "patchy": "So much of the signal is missing that sets may be lost or counted short. Check the sensor's connection, "
    "and keep the app in the foreground.",
    "turned_over": "The signal fits this person's enrolment only when turned over. Either the sensor was worn "
    "another way up, or the platform is missing or wrong: iOS gives gravity the opposite sign to Android.",
}


@dataclass(slots=True)
class WarningView:
    code: str
    detail: str


def of_reading(reading: Reading) -> list[str]:
    return ["clipped"] if reading.is_clipped else []


def of_predictions(predictions: Predictions) -> list[str]:
    return ["turned_over"] if predictions.looks_turned_over else []


def described(warnings: Iterable[str | WarningView]) -> list[WarningView]:
    """Add its explanation to each code that has none yet."""
    return [WarningView(each, _DETAILS[each]) if isinstance(each, str) else each for each in warnings]
