import pytest

from kinetune_ml import METHODS
from tests.support.methods import QUICK_OPTIONS
from tests.support.people import ACTIVITIES, SENSORS


@pytest.mark.on("production")
@pytest.mark.parametrize(
    ("method", "sensor"),
    [*((method, "accelerometer") for method in METHODS), ("matching", "two devices"), ("maml", "mat")],
)
def test_each_method_trains_enrols_predicts_and_analyses(client, method, sensor):
    cohort, activities = f"{method}-{sensor.replace(' ', '-')}", ACTIVITIES[:4]
    declared, perform = SENSORS[sensor]
    rate = {"rate_hz": declared["rate_hz"]}
    client.create_cohort(cohort, activities, declared)
    for person in range(3):
        client.create_person(cohort, str(person))
        for activity in activities:
            client.upload(cohort, str(person), perform(activity, person), purpose="training", activity=activity, **rate)
    job = client.start_training(cohort, method=method, options=QUICK_OPTIONS.get(method, {}))
    assert client.wait_for_job(job["id"], timeout_s=180)["result"]["method"] == method

    client.create_person(cohort, "new")
    client.enrol(cohort, "new", {activity: perform(activity, 50, 13) for activity in activities}, **rate)
    for activity in activities:
        samples = perform(activity, 50, 9, take=1)
        session = client.upload(cohort, "new", samples, **rate)["id"]
        for reply in (client.predict(cohort, "new", samples, **rate), client.wait_for_analysis(cohort, "new", session)):
            assert [window["activity"] for window in reply["windows"]] == [activity] * 3


@pytest.mark.on("embedded")
def test_importing_twice_stores_each_recording_once(client, deployment):
    command = ("import", "spar", "--cohort", "spar", "--url", deployment.url, "--token", deployment.token)
    for _ in range(2):
        assert "70 recordings of 10 people" in deployment.kinetune(*command, "--gyroscope").stdout
    assert len(list(client.recordings("spar", "7", purpose="training"))) == 7
    assert len(client.cohort("spar")["sensor"]["channels"]) == 6
    assert "has the sensor" in deployment.kinetune(*command, check=False).stderr
