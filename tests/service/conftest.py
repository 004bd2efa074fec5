"""Tests here run through HTTP, with real Celery workers, against both deployments unless they are marked `on` one."""

import httpx
import pytest
from playwright.sync_api import sync_playwright

from kinetune import Client
from tests.support import deployments
from tests.support.clinic import Clinic
from tests.support.receiver import receiving
from tests.support.servers import program


def pytest_collection_modifyitems(items):
    def is_wanted(item):
        marker = item.get_closest_marker("on")
        return marker is None or marker.args[0] == item.callspec.params["deployment"]

    items[:] = filter(is_wanted, items)


@pytest.fixture(scope="package", params=["embedded", "production"])
def deployment(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "embedded":
        started = deployments.embedded(folder)
    else:
        started = deployments.production(folder, request.getfixturevalue("postgres"))
    with started as deployment:
        yield deployment
    log = deployment.log.read_text()
    assert "Traceback" not in log, log
    assert "kt_" not in log


@pytest.fixture(scope="package")
def client(deployment):
    with Client(deployment.url, deployment.token) as client:
        yield client


@pytest.fixture(scope="package")
def http(deployment):
    with httpx.Client(
        base_url=deployment.url, timeout=60, headers={"Authorization": f"Bearer {deployment.token}"}
    ) as http:
        yield http


@pytest.fixture(scope="package")
def clinic(client):
    """A trained cohort that tests share. They add people to it, and change nothing else."""
    clinic = Clinic.new(client, population=3)
    clinic.train()
    return clinic


@pytest.fixture(scope="package")
def gym(client):
    """A cohort on version 0 that tests share, in the same way."""
    return Clinic.new(client)


@pytest.fixture
def receiver():
    with receiving() as receiver:
        yield receiver


@pytest.fixture(scope="package")
def patient(clinic):
    return clinic.enrolled()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def open_page(browser, deployment):
    troubles = []

    def open_page(**options):
        page = browser.new_context(base_url=deployment.url, timezone_id="UTC", **options).new_page()
        page.on("pageerror", troubles.append)
        page.on("dialog", troubles.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and troubles.append(message.text))
        page.on("request", lambda sent: sent.url.startswith((deployment.url, "data:")) or troubles.append(sent.url))
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert troubles == []
