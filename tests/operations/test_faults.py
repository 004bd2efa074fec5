import httpx
from sqlalchemy import text

from kinetune import Client
from tests.support.clinic import Clinic, signal
from tests.support.drill import embedded_drill, production_drill
from tests.support.servers import eventually


def test_production_serves_what_it_can_during_an_outage_and_loses_nothing_under_faults(tmp_path):
    with production_drill(tmp_path) as drill:
        deployment, postgres = drill.deployment, drill.processes[-1]
        clinic = Clinic.new(Client(deployment.url, deployment.token, retry_s=0))
        patient, redis = clinic.enrolled(), deployment.processes["redis"]

        with drill.database.write() as db:  # The lock keeps a job running while Redis goes away.
            db.execute(text("LOCK TABLE analyses IN EXCLUSIVE MODE"))
            interrupted = clinic.client.upload(clinic.id, patient, **signal())["id"]
            drill.await_running_job()
            redis.stop()
        assert clinic.client.wait_for_analysis(clinic.id, patient, interrupted)["windows"]
        session = clinic.client.upload(clinic.id, patient, **signal())["id"]
        assert clinic.labels(patient) == {"squat"}
        redis.start()
        assert clinic.client.wait_for_analysis(clinic.id, patient, session, 30)["windows"]

        postgres.stop()
        refused = httpx.get(f"{deployment.url}{clinic.path()}", headers={"Authorization": f"Bearer {deployment.token}"})
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
        postgres.start()
        eventually(deployment.is_ready)
        assert clinic.labels(clinic.enrolled()) == {"squat"}

        assert drill.run(faults=4)["jobs failed"] == []


def test_the_embedded_deployment_loses_nothing_to_sigkill(tmp_path):
    with embedded_drill(tmp_path) as drill:
        assert drill.run(faults=2)["jobs failed"] == []
