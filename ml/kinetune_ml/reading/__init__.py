"""Reading signals, as apps post them and as devices export them."""

from pathlib import Path
from typing import Literal

from kinetune_ml.errors import InputError
from kinetune_ml.reading.bodies import read_float32, read_json
from kinetune_ml.reading.conventions import standardise
from kinetune_ml.reading.hints import Hints, Platform
from kinetune_ml.reading.reading import Reading
from kinetune_ml.signals.layout import Sensor

__all__ = ["MAX_BYTES", "Form", "Hints", "Platform", "Reading", "read_path", "read_signal"]

Form = Literal["file", "json", "float32"]
#: The default limit on a compressed file's inflated size.
MAX_BYTES = 512 * 2**20


def read_signal(
    data: bytes,
    sensor: Sensor | None = None,
    hints: Hints | None = None,
    *,
    form: Form = "file",
    usual_platform: Platform | None = None,
    max_bytes: int = MAX_BYTES,
) -> Reading:
    """Read a signal into g and rad/s, with Android's sign for gravity.

    A `file` is delimited text, JSON, or a zip or gzip of them, which may inflate to `max_bytes`. Without a `sensor`,
    all its accelerometers and gyroscopes are read. `usual_platform` applies if neither it nor the hints name one.
    """
    hints = hints or Hints()
    if form == "file":
        # Imported here, since only files need polars.
        from kinetune_ml.reading.files import read_file

        reading = read_file(data, sensor, hints, max_bytes)
    else:
        reading = (read_json if form == "json" else read_float32)(data, sensor, hints)
    return standardise(reading, reading.platform or reading.hints.platform or usual_platform)


def read_path(path: Path | str, sensor: Sensor | None = None, hints: Hints | None = None) -> Reading:
    """Read a file on disk. The message of any error starts with its path."""
    try:
        return read_signal(Path(path).read_bytes(), sensor, hints)
    except InputError as error:
        raise InputError(error.code, f"{path}: {error}") from None
