"""The console, in Chromium."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.clinic import Clinic
from tests.support.exports import table
from tests.support.sessions import rest, shown, workout

pytestmark = pytest.mark.on("embedded")

MARKUP = "<img src=x onerror=alert(1)>"


def open_as_ops(page, deployment, path):
    """Sign in, and open the console's page for one of the API's paths."""
    page.goto(f"/console/#code={deployment.token}")
    expect(page.get_by_role("heading", name="Cohorts")).to_be_visible()
    page.goto(f"/console/#{path.removeprefix('/v1')}")


def upload(page, opener, samples, **times):
    press(page, opener)
    seconds = times.get("since", 0) + np.arange(len(samples)) / 50
    file = {"name": "export.csv", "mimeType": "text/csv", "buffer": table({"time": seconds}, "xyz", samples).encode()}
    page.locator("input[type=file]").set_input_files(file)
    press(page, "Upload")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_clinician_enrols_a_patient_corrects_a_set_and_reads_the_adherence(client, open_page):
    clinic, page = Clinic.new(client), open_page()
    client.set_activities(clinic.id, ["squat", MARKUP, "lunge"])
    page.goto("/console")
    page.get_by_label("Token").fill("kt_wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("unknown")
    page.get_by_label("Token").fill(client.create_token("clinician", cohorts=[clinic.id])["token"])
    page.keyboard.press("Enter")

    press(page, clinic.id, "link")
    press(page, "New patient")
    page.get_by_label("Patient code").fill("p-17")
    for name in ("squat", MARKUP):
        page.get_by_label(name).press("Space")
    press(page, "Add patient")
    upload(page, "Upload a file of squat", shown("squat"))
    expect(page.get_by_text(f"Still to record: {MARKUP}.")).to_be_visible()
    upload(page, f"Upload a file of {MARKUP}", shown("row"))
    expect(page.get_by_text("Ready. Their exercises")).to_be_visible()

    press(page, "Go to the patient", "link")
    press(page, "Prescribe")
    page.get_by_label("Sets").fill("2")
    press(page, "Save")
    expect(page.get_by_text("2 × 10, 5 days a week")).to_be_visible()
    upload(page, "Upload a session", workout(("squat", 10), ("row", 10)), since=datetime.now(UTC).timestamp())
    expect(page.locator(".plot .span")).to_have_text(["squat × 10", f"{MARKUP} × 10"])
    page.get_by_role("button", name=f"Correct {MARKUP}").press("Enter")
    page.get_by_label("Exercise").select_option("squat")
    page.get_by_label("Repetitions").fill("11")
    page.keyboard.press("Enter")
    expect(page.locator(".plot .span")).to_have_text(["squat × 10", "squat × 11"])

    press(page, "p-17", "link")
    expect(page.locator(".calendar .today")).to_contain_text("Done")
    expect(page.locator(".week .done")).to_contain_text("10 + 11")
    press(page, "Sign out")
    page.reload()
    expect(page.get_by_role("heading")).to_have_text("Sign in")


def test_an_old_page_does_not_undo_a_withdrawal_of_consent(client, deployment, open_page):
    clinic, page = Clinic.new(client), open_page()
    person = clinic.enrolled(share_for_training=True)
    open_as_ops(page, deployment, clinic.path(person))
    press(page, "Edit details and consent")
    client.update_person(clinic.id, person, share_for_training=False)
    page.get_by_label("Time zone").select_option("Europe/Paris")
    press(page, "Save")
    expect(page.get_by_text("Time zone: Europe/Paris. Has not agreed")).to_be_visible()


def test_ops_sign_in_by_link_train_compare_roll_back_and_make_a_token(client, deployment, open_page):
    clinic, page = Clinic.new(client, population=2), open_page()
    page.goto(link := deployment.kinetune("sign-in").stdout.strip())
    press(page, clinic.id, "link")
    press(page, "Models", "link")
    press(page, "Train a new version")
    page.get_by_label("Method").select_option("dtw")
    press(page, "Start training")
    expect(page.locator(".matrix .hit")).to_have_count(3)
    press(page, "Roll back to version 0")
    press(page, "Make it live")
    expect(page.get_by_text("Version 0 is live")).to_be_visible()

    press(page, "Tokens", "link")
    press(page, "New token")
    page.get_by_label("Holder").fill(MARKUP)
    page.get_by_label(clinic.id).check()
    press(page, "Create")
    assert page.get_by_label("It is not shown again").input_value().startswith("kt_")
    (other := open_page()).goto(link)
    expect(other.get_by_text("has been used")).to_be_visible()


def test_a_clinician_confirms_and_dismisses_unsure_sets_in_one_click_each(client, gym, deployment, open_page):
    person, page = gym.athlete(), open_page()
    client.prescribe(gym.id, person, "squat", sets=1, repetitions=10)
    gym.work_out_doubtfully(person, workout(("squat", 10), ("row", 8)), started_at=datetime.now(UTC))
    open_as_ops(page, deployment, gym.path(person))
    expect(page.locator(".week .review")).to_have_text("1 to review")
    page.get_by_role("link", name="2 to review").click()

    expect(page.get_by_text("So much of the signal is missing")).to_be_visible()
    expect(page.locator(".plot .span.unsure")).to_have_text(["? squat × 10", "? row × 8"])
    page.get_by_role("button", name="Confirm squat").click()
    expect(page.locator(".plot .span.unsure")).to_have_count(1)
    page.get_by_role("button", name="Dismiss row").click()
    expect(page.get_by_role("heading", name="Awaiting review")).to_have_count(0)
    expect(page.locator(".plot .span:not(.unknown)")).to_have_text(["squat × 10"])

    press(page, person, "link")
    expect(page.locator(".calendar .today")).to_contain_text("Done")
    expect(page.locator(".review")).to_have_count(0)


def test_the_patients_page_says_when_sessions_overlap_or_could_not_be_analysed(client, gym, deployment, open_page):
    person, page, started_at = gym.athlete(), open_page(), datetime.now(UTC) - timedelta(days=1)
    client.prescribe(gym.id, person, "squat", sets=2, repetitions=10, starts_on=started_at.date())
    gym.work_out(person, workout(("squat", 10)), started_at=started_at)
    repeat = gym.work_out(person, workout(("squat", 10)), started_at=started_at)
    gym.fail_to_analyse(person, started_at=datetime.now(UTC))
    open_as_ops(page, deployment, gym.path(person))
    expect(page.locator(".calendar .partial")).to_have_count(1)
    expect(page.locator(".calendar .today")).to_contain_text("Could not be analysed")
    expect(page.get_by_text("The patient may have done more than is shown")).to_be_visible()
    expect(page.get_by_text("so their sets count once")).to_be_visible()
    press(page, "the other", "link")
    assert page.url.endswith(repeat.removeprefix("/v1"))


def test_the_enrolment_page_says_what_it_understood_and_takes_a_correction_of_the_kind(gym, deployment, open_page):
    person, page = gym.admit(), open_page()
    still = rest(20, np.array([0.0, 1, 0]), np.random.default_rng(0))
    gym.client.enrol(gym.id, person, {"squat": shown("squat"), "bridge": still}, rate_hz=50)
    open_as_ops(page, deployment, f"{gym.path(person)}/enrolment")
    expect(page.get_by_text("8 repetitions, ")).to_be_visible()
    expect(page.get_by_text("The recordings of bridge show no movement")).to_be_visible()
    expect(page.locator(".card .tag")).to_have_text(["Not usable yet", "✓ Enough"])

    press(page, "Change the kind of bridge")
    page.get_by_label("Kind of exercise", exact=True).select_option("held")
    press(page, "Save")
    expect(page.get_by_text("Ready. Their exercises")).to_be_visible()
    expect(page.get_by_text("Held, set by a clinician")).to_be_visible()
