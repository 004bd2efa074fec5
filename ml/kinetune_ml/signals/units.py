"""Motion is stored in g and in rad/s. This module converts from other units."""

from math import pi

#: One g, in m/s^2.
STANDARD_GRAVITY = 9.80665
#: One g, or one rad/s, in each unit that a signal may come in.
PER_STORED_UNIT = {"g": 1, "m/s2": STANDARD_GRAVITY, "mg": 1000, "rad/s": 1, "deg/s": 180 / pi}
