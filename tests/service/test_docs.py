import subprocess
import sys

from tests.support.docs import code_blocks
from tests.support.servers import program


def test_the_walk_through_and_the_client_example_run_as_written(deployment):
    program("curl")
    env = deployment.env | {"URL": deployment.url, "OPS": deployment.token}

    def output(*command):
        return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True, timeout=180).stdout

    shown = output("bash", "-eo", "pipefail", "-c", code_blocks("app-developers.md", "bash"))
    assert '"end_s":5.0,"activity":"march"' in shown
    assert '"end_s":29.0,"activity":"squat"' in shown
    assert '"2026-11-05","squat","done",1,' in shown
    assert output(sys.executable, "-c", code_blocks("app-developers.md", "python")) == "squat\n"
