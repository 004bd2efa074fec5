"""The patient's page, in Chromium."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.exports import G
from tests.support.servers import eventually
from tests.support.sessions import GYM, made_up_set, shown, workout

pytestmark = pytest.mark.on("embedded")

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148 Safari/604.1"
#: As on iOS: no motion without asking. Events are replayed ten times as fast as their own clock runs.
MOTION = """
DeviceMotionEvent.requestPermission = async () => ((window.asked = true), "granted");
navigator.wakeLock.request = async () => ((window.awake = true), { release: () => (window.awake = false) });
let clock = 0;
window.replay = async (rows) => {
  for (const [index, [x, y, z]] of rows.entries()) {
    const event = new DeviceMotionEvent("devicemotion", { accelerationIncludingGravity: { x, y, z } });
    Object.defineProperty(event, "timeStamp", { value: (clock += 20) });
    if (window.asked) dispatchEvent(event);
    if (index % 10 === 0) await new Promise((resolve) => setTimeout(resolve, 20));
  }
};
"""


#: Closes every connection that the page has opened, as Safari may at any time.
LOSING_STORAGE = """
const connections = [];
const open = indexedDB.open.bind(indexedDB);
indexedDB.open = (...given) => {
  const opening = open(...given);
  opening.addEventListener("success", () => connections.push(opening.result));
  return opening;
};
window.loseStorage = () => connections.forEach((each) => each.close());
"""
FULL_UNTIL_A_DELETION = """() => {
  const store = IDBObjectStore.prototype;
  const { add, delete: remove } = store;
  store.add = () => { throw new DOMException("", "QuotaExceededError"); };
  store.delete = function (key) { store.add = add; return remove.call(this, key); };
}"""


@pytest.fixture
def page(open_page):
    page = open_page(user_agent=IPHONE, service_workers="block")
    page.context.add_init_script(MOTION)
    return page


@pytest.fixture
def ann(gym):
    return gym.athlete(activities=["squat"])


@pytest.fixture
def link(gym, http):
    return lambda person: http.post(f"{gym.path(person)}/pairings").json()["url"]


@pytest.fixture
def paired(page, ann, link):
    open_link(page, link(ann))
    return page


@pytest.fixture
def sessions(gym):
    return lambda person: list(gym.client.recordings(gym.id, person, purpose="session"))


def open_link(page, url):
    page.goto("/console/icon.svg")
    page.goto(url)
    expect(start_button(page)).to_be_visible()


def start_button(page):
    return page.get_by_role("button", name="Start")


def replay(page, samples):
    page.evaluate("replay", (-G * samples).tolist())


def begin(page, seconds=6):
    press(page, "Start")
    replay(page, shown("squat")[: 50 * seconds])
    expect(page.get_by_role("button", name="Stop")).to_be_visible()


def record_unsent(page):
    page.route("**/recordings?*", lambda route: route.abort())
    begin(page)
    press(page, "Stop")
    expect(page.get_by_text("Saved on this phone")).to_be_visible()
    expect(start_button(page)).to_be_visible()
    page.goto("/console/icon.svg")
    page.unroute("**/recordings?*")


def test_a_phone_pairs_enrols_counts_live_and_keeps_what_it_records_offline(client, gym, http, open_page):
    person = gym.admit(activities=["squat", "row"], enrolment_open=True)
    client.upload(gym.id, person, shown("row"), purpose="support", activity="row", rate_hz=50)
    client.prescribe(gym.id, person, "squat", sets=2, repetitions=8)
    page = open_page(user_agent=IPHONE, viewport={"width": 390, "height": 800})
    page.add_init_script(MOTION)
    page.goto(http.post(f"{gym.path(person)}/pairings").json()["url"])

    def record(control, samples):
        press(page, control)
        replay(page, samples)

    record("Record squat", made_up_set(GYM["squat"], 13, 2, np.random.default_rng(0)))
    expect(page.get_by_text("✓ Recorded")).to_have_count(2)
    client.wait_for_enrolment(gym.id, person)

    record("Start", workout(("squat", 8))[:-300])
    expect(page.locator(".live span")).to_have_text("squat")
    expect(page.locator(".live strong")).to_have_text("8")
    assert page.evaluate("awake")
    press(page, "Stop")
    expect(page.get_by_text("◐ 8")).to_be_visible()
    assert not page.evaluate("awake")

    # The replay runs ahead of the phone's clock, so without this the next session would overlap the last.
    page.clock.set_system_time(datetime.now(UTC) + timedelta(minutes=1))
    page.context.set_offline(True)
    record("Start", workout(("squat", 9), seed=1))
    press(page, "Stop")
    expect(page.get_by_role("button", name="Start")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Saved on this phone")).to_be_visible()
    assert len(list(client.recordings(gym.id, person, purpose="session"))) == 1
    page.context.set_offline(False)
    page.reload()
    expect(page.get_by_text("✓ 8 + 9")).to_be_visible()

    gym.work_out_doubtfully(person, workout(("squat", 10)), started_at=datetime.now(UTC) + timedelta(minutes=2))
    page.reload()
    expect(page.get_by_text("1 set for your clinician to check")).to_be_visible()
    expect(page.locator(".tag")).to_have_text(["✓ 8 + 9"])

    [phone] = client.items("/v1/tokens", cohort=gym.id, person=person)
    http.delete(f"/v1/tokens/{phone['id']}")
    page.reload()
    expect(page.get_by_text("no longer paired")).to_be_visible()
    page.context.set_offline(True)
    page.reload()
    expect(page.get_by_text("cannot be reached")).to_be_visible()
    assert phone["platform"] == "ios"


def test_another_patients_spent_link_says_so_and_shows_no_programme(page, gym, ann, link, http):
    own, spent = link(ann), link(gym.admit())
    http.post("/v1/pairings", json={"code": spent.partition("#")[2]})
    open_link(page, own)
    page.goto(spent)
    for _ in range(2):
        expect(page.get_by_text("has been used, or has expired")).to_be_visible()
        expect(page.get_by_text(f"still paired with {ann}")).to_be_visible()
        expect(start_button(page)).to_have_count(0)
        page.reload()
    open_link(page, own)
    expect(page.get_by_text(f"For {ann}")).to_be_visible()


def test_every_tab_follows_a_new_pairing_which_ends_the_earlier_token(paired, client, gym, ann, link):
    bo = gym.admit()
    open_link(paired.context.new_page(), link(bo))
    expect(paired.get_by_text(f"For {bo}")).to_be_visible()
    assert list(client.items("/v1/tokens", cohort=gym.id, person=ann, active=True)) == []


def test_the_last_patients_unsent_session_goes_to_their_own_record(paired, gym, ann, link, sessions):
    record_unsent(paired)
    open_link(paired, link(bo := gym.admit()))
    assert (len(sessions(ann)), sessions(bo)) == (1, [])


def test_an_erased_patients_session_never_goes_to_their_namesake(paired, client, gym, ann, link, sessions):
    record_unsent(paired)
    client.request("DELETE", gym.path(ann))
    client.create_person(gym.id, ann)
    open_link(paired, link(ann))
    expect(paired.get_by_text("holds another patient's recordings")).to_be_visible()
    press(paired, "Delete their recordings")
    press(paired, "Delete")
    expect(paired.get_by_text("another patient's recordings")).to_have_count(0)
    assert sessions(ann) == []


def test_a_session_that_the_released_page_left_unsent_is_sent(paired, gym, ann, sessions):
    body = {"samples": shown("squat").tolist(), "rate_hz": 50, "units": "g", "platform": "android"}
    upload = {"url": f"{gym.path(ann)}/recordings?purpose=session", "body": body, "key": "from-0.1.0"}
    paired.evaluate("(upload) => localStorage.setItem('upload old', JSON.stringify(upload))", upload)
    paired.evaluate("localStorage.removeItem('hasOwners')")
    paired.evaluate("import('./store.js').then((store) => store.settle())")
    paired.reload()
    expect(start_button(paired)).to_be_visible()
    eventually(lambda: sessions(ann))


def test_a_reload_in_mid_session_loses_no_sample(paired, ann, sessions):
    begin(paired, seconds=8)
    paired.reload()
    eventually(lambda: [each["duration_s"] for each in sessions(ann)] == [pytest.approx(8, abs=0.03)], 10)


def test_recording_survives_a_closed_storage_connection(page, ann, link, sessions):
    page.add_init_script(LOSING_STORAGE)
    open_link(page, link(ann))
    page.evaluate("loseStorage()")
    begin(page)
    press(page, "Stop")
    eventually(lambda: sessions(ann), 10)


def test_a_session_is_called_sent_only_once_it_is(paired, ann, sessions):
    stalled = []
    paired.route("**/recordings?*", lambda route: stalled.append(route))
    begin(paired)
    press(paired, "Stop")
    expect(paired.locator("#notices")).to_contain_text("Sending the session")
    assert sessions(ann) == []
    paired.route("**/recordings?*", lambda route: route.continue_())
    stalled[0].continue_()
    expect(paired.locator("#notices")).to_have_text("Session sent.")
    assert sessions(ann)[0]["duration_s"] == pytest.approx(6, abs=0.03)


def test_a_session_that_lost_a_chunk_is_not_called_sent(paired):
    begin(paired)
    expect(paired.locator(".live span")).to_have_text("squat")
    paired.wait_for_timeout(1000)
    refusal = {"code": "too_long", "detail": "It is too long."}
    paired.route("**/recordings?*", lambda route: route.fulfill(status=413, json=refusal))
    replay(paired, shown("squat")[:50])
    press(paired, "Stop")
    expect(start_button(paired)).to_be_visible()
    paired.wait_for_timeout(500)
    assert "Session sent" not in paired.locator("#notices").inner_text()


def test_a_phone_whose_storage_is_full_sends_what_it_holds(paired, ann, sessions):
    paired.route("**/recordings?*", lambda route: route.abort())
    begin(paired)
    expect(paired.get_by_text("Saved on this phone")).to_be_visible()
    paired.evaluate(FULL_UNTIL_A_DELETION)
    replay(paired, shown("squat")[:100])
    paired.unroute("**/recordings?*")
    press(paired, "Stop")
    expect(paired.locator("#notices")).to_have_text("Session sent.")
    assert sessions(ann)[0]["duration_s"] == pytest.approx(8, abs=0.03)


def test_each_chunk_is_sent_once(paired):
    keys = []
    paired.on("request", lambda sent: "/recordings?" in sent.url and keys.append(sent.headers["idempotency-key"]))
    begin(paired)
    press(paired, "Stop")
    expect(paired.locator("#notices")).to_have_text("Session sent.")
    assert len(keys) == len(set(keys)) > 0


def test_an_empty_session_is_not_praised(paired):
    begin(paired, seconds=1)
    press(paired, "Stop")
    expect(paired.locator("#notices")).to_contain_text("too short")


def test_an_example_that_meets_a_closed_enrolment_says_what_it_waits_for(page, client, gym, link):
    person = gym.admit(activities=["squat"], enrolment_open=True)
    open_link(page, link(person))
    client.update_person(gym.id, person, enrolment_open=False)
    press(page, "Record squat")
    replay(page, made_up_set(GYM["squat"], 13, 2, np.random.default_rng(0)))
    expect(page.get_by_text("until your clinic opens your enrolment")).to_be_visible()
    begin(page)
    press(page, "Stop")
    expect(page.locator("#notices")).to_have_text("Session sent.")


def test_a_page_left_open_gets_new_prescriptions_and_drops_yesterdays_tick(page, client, gym, ann, link):
    page.clock.install()
    open_link(page, link(ann))
    client.prescribe(gym.id, ann, "squat", sets=1, repetitions=8)
    gym.work_out(ann, workout(("squat", 8)), started_at=datetime.now(UTC))
    page.clock.fast_forward("06:00")
    expect(page.locator(".tag")).to_have_text(["✓ 8"])
    page.context.set_offline(True)
    page.clock.fast_forward("24:00:00")
    expect(page.locator(".tag")).to_have_text(["To do"])


def test_a_forgotten_session_stops_by_itself(paired):
    begin(paired)
    paired.clock.set_system_time(datetime.now(UTC) + timedelta(hours=20))
    expect(start_button(paired)).to_be_visible()


def test_a_late_refusal_leaves_the_stop_button(paired):
    late = []
    paired.route("**/enrolment?*", lambda route: late.append(route))
    paired.reload()
    begin(paired)
    late[0].fulfill(status=401, json={"code": "invalid_token", "detail": "Revoked."})
    paired.wait_for_timeout(300)
    expect(paired.get_by_role("button", name="Stop")).to_be_visible()


def test_a_second_set_does_not_begin_with_the_firsts_count(paired):
    first_set = {"activity": "squat", "start_s": 0, "end_s": 3, "repetitions": 12}
    paired.route("**/analysis?*", lambda route: route.fulfill(json={"bouts": [first_set], "unsure": []}))
    begin(paired, seconds=15)
    paired.wait_for_timeout(1200)
    expect(paired.get_by_role("listitem")).to_have_text("squat12")
    expect(paired.locator(".live span")).to_have_text("squat")
    expect(paired.locator(".live strong")).to_have_text("–", timeout=100)  # noqa: RUF001


def test_the_wake_lock_is_asked_for_before_the_prompt_and_its_refusal_is_told(paired):
    paired.evaluate("""() => {
      navigator.wakeLock.request = async () => {
        window.wasInTime = !window.asked;
        throw new DOMException("", "NotAllowedError");
      };
    }""")
    begin(paired)
    expect(paired.get_by_text("may lock its screen")).to_be_visible()
    assert paired.evaluate("wasInTime")


def test_a_page_with_storage_of_its_own_pairs_by_a_pasted_link(page, ann, link):
    page.goto("/console/phone/")
    page.get_by_label("Pairing link").fill(f" {link(ann)} ")
    press(page, "Pair")
    expect(page.get_by_text(f"For {ann}")).to_be_visible()
