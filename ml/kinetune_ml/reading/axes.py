"""Working out what a table's columns measure, from their names."""

import re
from dataclasses import dataclass
from typing import Literal

from kinetune_ml.reading.hints import extract_unit
from kinetune_ml.reading.times import normalise_name

Kind = Literal["total", "acceleration", "raw", "linear", "gravity", "gyroscope", "other"]

#: An axis stands alone, or after one letter or a sensor's name.
_AXIS = re.compile(
    r"(?:^|[^a-z]|(?<![a-z])(?:[a-w]|gf|acc[a-z]*|gyro?|gyroscope|mag|grav|gravity|lin|linear))([xyz])(?![a-z])"
)
#: The first pattern that matches a column's name, or else its file's name, gives the kind.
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
#: Words that describe an instrument, and so are not part of its placement.
_NOT_A_PLACE = re.compile(r"acc.*|gyr.*|axis|[agw]|gf|total|linear|user|grav.*|raw|data|sensor|motion|rotation|rate")


@dataclass(frozen=True)
class Axes:
    """The x, y and z columns of one instrument. `place` is what is left of their name."""

    columns: tuple[int, ...]
    kind: Kind
    unit: str | None = None
    place: str = ""


def find_axes(names: list[str], file_name: str = "") -> list[Axes]:
    """Return each complete triple of x, y and z columns among the names."""
    triples: dict[tuple[str, int], dict[str, int]] = {}
    for column, name in enumerate(map(normalise_name, names)):
        if axis := _AXIS.search(name):
            rest = f"{name[: axis.start(1)]} {name[axis.end(1) :]}".strip()
            # The same names may come again, for a second device.
            occurrence = sum(axis[1] in own for (each, _), own in triples.items() if each == rest)
            triples.setdefault((rest, occurrence), {})[axis[1]] = column
    return [
        describe_axes(tuple(own[axis] for axis in "xyz"), rest, file_name)
        for (rest, _), own in triples.items()
        if len(own) == 3
    ]


def describe_axes(columns: tuple[int, ...], name: str, file_name: str = "") -> Axes:
    """Infer the kind, unit and placement of some columns, from their name without its axis and from their file's."""
    # A leading g is the g of gx, and not a unit.
    bare_g = None if re.search("acc|^g f", name) else re.search(r"^g(?![a-z])|(?<=_)g$", name)
    prefix = ""
    if bare_g:
        prefix, name = "g ", name[: bare_g.start()] + name[bare_g.end() :]
    unit, rest = extract_unit(name)
    words, file_words = _words(prefix + rest), _words(normalise_name(file_name))

    kinds = [_kind_from_words(words), _kind_from_words(file_words)]
    if unit in ("rad/s", "deg/s"):
        kinds = ["gyroscope"]
    elif unit and kinds[0] == "gyroscope":
        # The unit is one of acceleration, so the name does not mean a gyroscope.
        kinds[0] = "gravity" if prefix else None
    # "Acceleration" in a file named "Linear Acceleration" is the file's kind.
    specific = [kind for kind in kinds if kind and kind != "acceleration"]
    if kinds[0] == "acceleration" and specific in (["other"], ["gyroscope"]):
        specific = []

    place = "_".join(word for word in words.split() if not _NOT_A_PLACE.fullmatch(word))
    return Axes(columns, specific[0] if specific else "acceleration", unit, place or file_words)


def _words(text: str) -> str:
    """Return the text's words, with single spaces between them and no punctuation."""
    return " ".join(re.findall(r"[^\W_]+", text))


def _kind_from_words(words: str) -> Kind | None:
    if "angular" in words:
        return "gyroscope"
    if re.search(_KINDS["total"], words):
        return "total"
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, words)), None)
