"""Sessions whose signal stalls."""

from datetime import UTC, datetime

import pytest

from tests.support.clinic import stalling
from tests.support.sessions import workout

STARTED_AT = datetime(2025, 3, 3, 10, tzinfo=UTC)
SQUATS = workout(("squat", 20))


@pytest.fixture(scope="module")
def athlete(gym):
    return gym.athlete()


def send_in_chunks(gym, person, samples, times_s, key, **described):
    for at in range(0, len(samples), 150):
        rows = slice(at, at + 150)
        stored = gym.client.upload(gym.id, person, samples[rows], timestamps=times_s[rows], session=key, **described)
    return stored


@pytest.mark.parametrize("in_chunks", [False, True])
def test_a_session_with_no_whole_window_is_credited_across_its_stalls(gym, athlete, in_chunks):
    samples, times_s = stalling(SQUATS, stall_s=0.3, every_s=4)
    started_at = STARTED_AT.replace(day=3 + in_chunks)
    if in_chunks:
        stored = send_in_chunks(gym, athlete, samples, times_s, "stalling", started_at=started_at)
    else:
        stored = gym.client.upload(gym.id, athlete, samples, timestamps=times_s, started_at=started_at)
    analysis = gym.client.wait_for_analysis(gym.id, athlete, stored["id"])
    assert (stored["windows"], analysis["windows"], analysis["warnings"]) == (0, [], [])
    assert analysis["missing_s"] == pytest.approx(0.3 * len(stored["gaps"]), rel=0.15)
    [day] = gym.client.adherence(gym.id, athlete, start=started_at.date(), end=started_at.date())["days"]
    assert [(each["activity"], each["sets"]) for each in day["exercises"]] == [("squat", [20])]


@pytest.mark.on("embedded")
@pytest.mark.parametrize(("stall_s", "every_s"), [(4, 10), (2, 5)])
def test_a_warning_says_when_too_much_is_missing(gym, athlete, stall_s, every_s):
    stored = send_in_chunks(gym, athlete, *stalling(SQUATS, stall_s, every_s), f"patchy-{every_s}")
    analysis = gym.client.wait_for_analysis(gym.id, athlete, stored["id"])
    assert [each["code"] for each in analysis["warnings"]] == ["patchy"]
