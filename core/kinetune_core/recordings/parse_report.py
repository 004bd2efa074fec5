"""Telling the sender what was made of their signal."""

from kinetune_core.recordings.schemas import MAX_GAPS_SHOWN, Gap, Understood
from kinetune_ml import MotionSensor
from kinetune_ml.reading import Reading
from kinetune_ml.signals.resampling import gaps_in


def parse_report(reading: Reading) -> Understood:
    sensor = reading.sensor
    groups = sensor.groups if isinstance(sensor, MotionSensor) else ()
    units_by_is_gyroscope = {group.is_gyroscope: unit for group, unit in zip(groups, reading.units, strict=False)}
    return Understood(
        columns=list(reading.columns),
        units=units_by_is_gyroscope.get(False),
        gyro_units=units_by_is_gyroscope.get(True),
        platform=reading.platform,
        rate_hz=round(reading.signal.rate_hz, 3),
        gaps=_gaps(reading),
        skipped_rows=reading.skipped_rows,
    )


def _gaps(reading: Reading) -> list[Gap]:
    if (times_s := reading.signal.timestamps) is None:
        return []
    rows = gaps_in(times_s, reading.sensor)[:MAX_GAPS_SHOWN].tolist()
    return [Gap(round(float(times_s[row - 1]), 3), round(float(times_s[row]), 3)) for row in rows]
