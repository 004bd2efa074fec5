"""Generated requests, against the OpenAPI document. KINETUNE_FUZZ_EXAMPLES makes the run longer."""

import os
import subprocess

import pytest

from tests.support.clinic import Clinic, signal


@pytest.mark.on("production")
def test_no_generated_request_gets_a_server_error(deployment, client, tmp_path):
    clinic = Clinic.new(client)
    person = clinic.enrolled()
    recording = client.upload(clinic.id, person, **signal())["id"]
    # With real ids, requests get past the 404. Deleting the person, or replacing the token, would undo that.
    (tmp_path / "schemathesis.toml").write_text(
        f'[parameters]\n"path.cohort" = "{clinic.id}"\n"path.person" = "{person}"\n"path.recording" = "{recording}"\n'
    )
    examples = os.environ.get("KINETUNE_FUZZ_EXAMPLES")
    command = ["schemathesis", "run", f"{deployment.url}/openapi.json", "--seed=0", "--generation-database=none"]
    command += ["--checks=not_a_server_error,response_schema_conformance", "--request-timeout=20", "--no-color"]
    command += [
        f"--header=Authorization: Bearer {deployment.token}",
        "--exclude-method=DELETE",
        # Workers would post to whatever addresses were generated for webhooks.
        "--exclude-path-regex=renewals|webhooks",
    ]
    command += [f"--max-examples={examples or 4}", f"--phases={'coverage,fuzzing' if examples else 'fuzzing'}"]
    done = subprocess.run(command, cwd=tmp_path, env=deployment.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:]
