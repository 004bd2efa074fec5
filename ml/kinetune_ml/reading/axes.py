"""What a table's columns measure, from their names."""

import re
from dataclasses import dataclass
from typing import Literal

from kinetune_ml.reading.hints import unit_in
from kinetune_ml.reading.times import spaced

Kind = Literal["total", "acceleration", "raw", "linear", "gravity", "gyroscope", "other"]

#: An axis stands alone, or after one letter or a sensor's name.
_AXIS = re.compile(
    r"(?:^|[^a-z]|(?<![a-z])(?:[a-w]|gf|acc[a-z]*|gyro?|gyroscope|mag|grav|gravity|lin|linear))([xyz])(?![a-z])"
)
#: The first that matches a name, or else the name of its file, decides.
_KINDS: dict[Kind, str] = {
    "other": r"magn|\bmag\b|\b[bmq]\b|[^\x00-\x7f]t\b|\but\b|tesla|gauss|orient|quat|euler|angle|attitude|rotation vec"
    r"|position|location|gps|\bvelocity|compass|bias|drift",
    "gyroscope": r"gyr|rotation|angular|\b[gw]\b",
    "total": r"total|\bg ?f\b|g ?force|(including|with) g",
    "linear": r"linear|\blin|user|without g|\bbody|free|dynamic",
    "gravity": r"grav",
    "raw": r"uncalib",
    "acceleration": r"acc|\ba\b",
}
_NOT_A_PLACE = re.compile(r"acc.*|gyr.*|axis|[agw]|gf|total|linear|user|grav.*|raw|data|sensor|motion|rotation|rate")


@dataclass(frozen=True)
class Axes:
    """The x, y and z columns of one instrument. `place` is what is left of their name."""

    columns: tuple[int, ...]
    kind: Kind
    unit: str | None = None
    place: str = ""


def find_axes(names: list[str], file_name: str = "") -> list[Axes]:
    sets: dict[tuple[str, int], dict[str, int]] = {}
    for column, name in enumerate(map(spaced, names)):
        if axis := _AXIS.search(name):
            rest = f"{name[: axis.start(1)]} {name[axis.end(1) :]}".strip()
            # Names may come again, for a second device.
            again = sum(axis[1] in own for (each, _), own in sets.items() if each == rest)
            sets.setdefault((rest, again), {})[axis[1]] = column
    return [
        described(tuple(own[axis] for axis in "xyz"), rest, file_name)
        for (rest, _), own in sets.items()
        if len(own) == 3
    ]


def described(columns: tuple[int, ...], name: str, file_name: str = "") -> Axes:
    # A leading g is the g of gx, and no unit.
    bare_g = None if re.search("acc|^g f", name) else re.search(r"^g(?![a-z])|(?<=_)g$", name)
    lead, name = ("g ", name[: bare_g.start()] + name[bare_g.end() :]) if bare_g else ("", name)
    unit, rest = unit_in(name)
    words, file_words = (" ".join(re.findall(r"[^\W_]+", each)) for each in (lead + rest, spaced(file_name)))
    kinds = [_kind(own) for own in (words, file_words)]
    if unit in ("rad/s", "deg/s"):
        kinds = ["gyroscope"]
    elif unit and kinds[0] == "gyroscope":
        kinds[0] = "gravity" if lead else None
    # "Acceleration" in a file named "Linear Acceleration" is the file's kind.
    known = [kind for kind in kinds if kind and kind != "acceleration"]
    if kinds[0] == "acceleration" and known in (["other"], ["gyroscope"]):
        known = []
    place = "_".join(word for word in words.split() if not _NOT_A_PLACE.fullmatch(word))
    return Axes(columns, known[0] if known else "acceleration", unit, place or ("" if not file_name else file_words))


def _kind(words: str) -> Kind | None:
    if "angular" in words:
        return "gyroscope"
    if re.search(_KINDS["total"], words):
        return "total"
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, words)), None)
