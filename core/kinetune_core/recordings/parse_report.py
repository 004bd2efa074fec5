"""Telling the sender what was made of their signal."""

from typing import Any

from kinetune_core.recordings.table import MAX_GAPS_SHOWN
from kinetune_ml import MotionSensor
from kinetune_ml.reading import Reading
from kinetune_ml.signals.resampling import gaps_in


def understood(reading: Reading) -> dict[str, Any]:
    """An `Understood`, as plain values."""
    signal, sensor, gaps = reading.signal, reading.sensor, []
    if (times := signal.timestamps) is not None:
        rows = gaps_in(times, sensor)[:MAX_GAPS_SHOWN].tolist()
        gaps = [{"start_s": round(float(times[row - 1]), 3), "end_s": round(float(times[row]), 3)} for row in rows]
    groups = sensor.groups if isinstance(sensor, MotionSensor) else ()
    units = {group.is_gyroscope: unit for group, unit in zip(groups, reading.units, strict=False)}
    return {
        "columns": reading.columns,
        "units": units.get(False),
        "gyro_units": units.get(True),
        "platform": reading.platform,
        "rate_hz": round(signal.rate_hz, 3),
        "gaps": gaps,
        "skipped_rows": reading.skipped_rows,
    }
