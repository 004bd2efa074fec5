import asyncio
import threading

from kinetune_api.app import create_routes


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
