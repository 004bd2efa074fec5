from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.clinic import EXERCISES, Clinic, signal


@pytest.fixture(scope="module")
def warped(client):
    clinic = Clinic.new(client, population=2)
    clinic.train(method="dtw", options={"cut": 0.01})
    return clinic, clinic.enrolled()


def test_templates_are_listed_for_the_population_and_the_person(client, warped):
    clinic, person = warped
    for path, source in ((f"{clinic.path()}/models/1", "population"), (clinic.path(person), "personal")):
        listed = list(client.items(f"{path}/templates"))
        assert {(each["source"], each["activity"]) for each in listed} == {(source, name) for name in EXERCISES}
        assert len(listed[0]["samples"]) == 125


def test_a_device_is_never_shown_a_population_template(client, http, warped):
    clinic, person = warped
    device = {"Authorization": f"Bearer {client.create_token('device', cohort=clinic.id, person=person)['token']}"}
    # A training person's own signal, which is one of the population's templates.
    path, body = f"{clinic.path(person)}/predictions?explain=true", signal("row", 20, person=0)
    for headers, source in (({}, "population"), (device, "personal")):
        explanations = [
            window["explanation"] for window in http.post(path, json=body, headers=headers).json()["windows"]
        ]
        assert {(each["template"]["source"], each["template"]["activity"]) for each in explanations} == {
            (source, "row")
        }
        assert (explanations[0]["alignment"][0], explanations[0]["alignment"][-1]) == ([0, 0], [124, 124])


def test_concurrent_predictions_agree(warped):
    clinic, person = warped
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: clinic.client.predict(clinic.id, person, **signal("row", 120)), range(12)))
    assert all(reply == replies[0] for reply in replies)


def test_dtw_serves_a_cohort_with_no_population(client):
    clinic = Clinic.new(client)
    clinic.train(method="dtw", options={}, promote="always")
    assert clinic.labels(clinic.enrolled(), "lunge") == {"lunge"}


def test_a_method_without_templates_says_so(clinic, patient, http):
    reply = http.post(f"{clinic.path(patient)}/predictions?explain=true", json=signal())
    assert (reply.status_code, reply.json()["code"]) == (422, "no_templates")
