import pytest

from kinetune import KinetuneError
from tests.support.clinic import EXERCISES, QUICK, Clinic, signal
from tests.support.drill import shuffle_training_labels
from tests.support.servers import eventually


def test_a_small_cohort_is_trained_whole_and_cross_validated(client, clinic):
    model = client.request("GET", f"{clinic.path()}/models/1")
    assert (model["live"], model["people"], model["options"]["hidden"]) == (True, 3, 32)
    assert (model["scores"]["basis"], model["scores"]["people"]) == ("cross-validated", 3)
    assert model["scores"]["accuracy"] > 0.9


def test_versions_can_be_pinned_promoted_and_rolled_back(client, http):
    clinic = Clinic.new(client, population=2)
    clinic.train()
    person = clinic.enrolled()
    second = clinic.train(seed=1)
    assert not second["promoted"]
    assert "Too few people" in second["reason"]

    pending = http.post(f"{clinic.path(person)}/predictions?model=2", json=signal())
    assert (pending.status_code, pending.json()["code"], pending.headers["Retry-After"]) == (409, "model_pending", "1")
    assert clinic.predict(person, model=2)["model_version"] == 2
    assert clinic.predict(person)["model_version"] == 1

    for version in (2, 1):
        client.set_live(clinic.id, version)
        assert http.post(f"{clinic.path(person)}/predictions", json=signal()).json()["model_version"] == version
        assert [model["version"] for model in client.models(clinic.id) if model["live"]] == [version]
    assert http.post(f"{clinic.path(person)}/predictions?model=9", json=signal()).status_code == 404


def test_a_new_live_version_reaches_enrolled_people_without_a_failed_request(client, http):
    clinic = Clinic.new(client, population=2)
    clinic.train()
    person = clinic.enrolled()
    client.start_training(clinic.id, **QUICK, promote="always")
    path = f"{clinic.path(person)}/predictions"
    eventually(lambda: http.post(path, json=signal()).raise_for_status().json()["model_version"] == 2)


@pytest.mark.on("production")
def test_only_a_better_candidate_replaces_live(client, deployment):
    clinic = Clinic.new(client, population=45)
    useless = {"hidden": 1, "epochs": 1, "tasks_per_epoch": 1, "enrolment_steps": 0}
    first = clinic.train(options=useless)
    assert (first["promoted"], first["scores"]["basis"]) == (True, "reserved")
    assert client.request("GET", f"{clinic.path()}/models/1")["people"] == 45 - first["scores"]["people"]
    # This method learns from the population alone. On people so easy, support would make up for any training.
    unpersonalised = {"method": "features", "options": {}}
    assert clinic.train(**unpersonalised)["promoted"]
    assert not clinic.train(options=useless)["promoted"]
    assert client.cohort(clinic.id)["live_version"] == 2

    shuffle_training_labels(deployment, clinic.id)
    assert not clinic.train(**unpersonalised)["promoted"]
    evidence = client.request("GET", f"{clinic.path()}/models/4")["promotion"]["evidence"]
    assert (evidence["live_version"], evidence["candidate"] < evidence["live"]) == (2, True)


def test_support_is_trained_on_only_with_consent(client):
    clinic = Clinic.new(client)
    people = [clinic.admit(), clinic.admit()]
    for person in people:
        clinic.record(person, "support")
    with pytest.raises(KinetuneError, match="share_for_training"):
        clinic.train()
    client.update_person(clinic.id, people[0], share_for_training=True)
    version = clinic.train()["version"]
    assert client.request("GET", f"{clinic.path()}/models/{version}")["people"] == 1


def test_a_training_shows_progress_and_holds_up_no_enrolment(client, clinic):
    other = Clinic.new(client, population=1)
    endless = {"method": "maml", "options": QUICK["options"] | {"epochs": 99_999}}
    path = f"/v1/jobs/{client.start_training(other.id, **endless)['id']}"
    eventually(lambda: 0 < client.request("GET", path)["progress"] < 1)
    clinic.enrolled()
    assert client.request("GET", path)["state"] == "running"
    client.request("POST", f"{path}/cancellation")


def test_a_training_that_cannot_work_fails_with_its_cause(client):
    clinic = Clinic.new(client)
    for activity in EXERCISES:
        clinic.record(clinic.admit(), "training", [activity])
    with pytest.raises(KinetuneError, match="a person with two or more activities"):
        clinic.train()


@pytest.mark.parametrize(
    ("request_body", "code"),
    [({"method": "magic"}, "unknown_method"), ({"method": "maml", "options": {"epoch": 3}}, "bad_options")],
)
def test_a_bad_training_request_is_refused_at_once(clinic, http, request_body, code):
    reply = http.post(f"{clinic.path()}/trainings", json=request_body)
    assert (reply.status_code, reply.json()["code"]) == (422, code)


@pytest.mark.on("embedded")
def test_the_train_command_waits_for_its_version(client, deployment):
    clinic = Clinic.new(client, population=1)
    arguments = ("train", "--cohort", clinic.id, "--method", "maml", "-o", "epochs=2", "-o", "hidden=8")
    assert "Version 1 (maml) is live" in deployment.kinetune(*arguments).stdout
    remote = deployment.kinetune(*arguments, KINETUNE_URL=deployment.url, KINETUNE_TOKEN=deployment.token)
    assert "Version 2 (maml) is not live" in remote.stdout


def test_a_rollback_reaches_people_who_enrolled_since_and_never_leaves_the_withdrawn_version_answering(client, http):
    clinic = Clinic.new(client, population=2)
    clinic.train()
    clinic.record(clinic.admit(), "training", ["bridge", "row"])
    clinic.train(promote="always")
    usual, bridging = clinic.enrolled(), clinic.enrolled(["bridge", "row"])
    client.set_live(clinic.id, 1)

    def reply_for(person):
        return http.post(f"{clinic.path(person)}/predictions", json=signal()).json()

    eventually(lambda: reply_for(usual)["model_version"] == 1)
    eventually(lambda: reply_for(bridging).get("code") == "enrolment_failed")


@pytest.mark.on("production")
def test_a_training_can_be_cancelled_and_frees_its_worker(client, http):
    clinic = Clinic.new(client, population=2)
    running, queued = (
        client.start_training(clinic.id, method="maml", options={"epochs": n})["id"] for n in (99_999, 9)
    )
    eventually(lambda: http.get(f"/v1/jobs/{running}").json()["state"] == "running")
    assert [http.post(f"/v1/jobs/{job}/cancellation").json()["state"] for job in (queued, running)] == ["cancelled"] * 2
    assert clinic.train()["version"] == 1
