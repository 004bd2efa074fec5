import asyncio
import re
import threading

from kinetune_api.app import create_routes
from tests.support.deployments import ROOT


def test_the_services_threads_start_and_stop_with_the_apps_lifespan(service):
    def own_threads():
        return {thread.name for thread in threading.enumerate()} & {"_publish", "recheck", "finish_scrub", "flush"}

    app = create_routes(service)

    async def threads_while_it_runs():
        async with app.router.lifespan_context(app):
            return own_threads()

    assert own_threads() == set()
    assert len(asyncio.run(threads_while_it_runs())) == 4
    assert own_threads() == set()


def test_openapi_lists_every_code_that_the_app_guide_names(service):
    responses = create_routes(service).openapi()["paths"]["/v1/cohorts"]["get"]["responses"]
    listed = responses["409"]["content"]["application/problem+json"]["schema"]["properties"]["code"]["enum"]
    guide = (ROOT / "docs/app-developers.md").read_text()
    table = guide.partition("| Retry, after")[2].partition("\n\n")[0]
    named = set(re.findall(r"`([a-z_]+)`", table))
    assert {"model_pending", "too_large"} <= named <= set(listed)
