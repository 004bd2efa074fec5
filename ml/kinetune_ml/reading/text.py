"""Decoding text whose encoding is not declared."""

from charset_normalizer import from_bytes

from kinetune_ml.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]


def decode_text(data: bytes) -> str:
    """Return the text in its likeliest encoding, without a byte-order mark."""
    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=0.9, preemptive_behaviour=False).best()
    if match is None:
        raise InputError("unreadable", "This is not text. Export the recording as CSV.")
    return str(match).removeprefix("\ufeff")
