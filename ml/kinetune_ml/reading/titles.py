"""Reading the rate and the start time from the text above a table."""

import re
from datetime import datetime

from kinetune_ml.reading import dates


def stated_rate_hz(titles: str) -> float | None:
    """Return the sampling rate that the titles give, if they give exactly one."""
    found = re.findall(
        r"(?i)(?:\bat|rate|freq\w*|\bfs)\W{0,6}(?:hz\W{1,4})?(\d{1,4}(?:[.,]\d+)?)(?= ?hz|\W*$)", titles, re.M
    )
    rates = {float(each.replace(",", ".")) for each in found if "hz" in titles.lower()}
    return rates.pop() if len(rates) == 1 else None


def stated_start(titles: str) -> tuple[datetime, ...]:
    """Return the possible start dates that the titles give."""
    parts = [re.search(rf"(?i)start[ _]?{part}[\s:,;=\"]+([^\n,;\t\"]+)", titles) for part in ("date", "time")]
    return dates.possible_dates(" ".join(part[1] for part in parts if part), stated_day_first(titles))


def stated_day_first(titles: str) -> bool | None:
    """Return whether a format in the titles, such as dd/mm/yyyy, has the day first, or `None` if there is none."""
    found = re.search(r"(?i)\b(d{1,2}\Wm{1,2}|m{1,2}\Wd{1,2})\Wyy", titles)
    return found[1][0] in "dD" if found else None
