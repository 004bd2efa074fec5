"""Expiry, renewal, pairing, signing in, and the limit on each token's rate."""

import httpx
import pytest

from tests.support.servers import eventually


def as_(token):
    return {"Authorization": f"Bearer {token['token']}"}


@pytest.fixture
def browser(deployment):
    with httpx.Client(base_url=deployment.url) as browser:
        yield browser


def test_a_token_expires(client, http):
    token = client.create_token("ops", expires_in_s=2)
    assert http.get("/v1/cohorts", headers=as_(token)).is_success
    eventually(lambda: http.get("/v1/cohorts", headers=as_(token)).json().get("code") == "expired_token")


def test_only_a_tokens_latest_renewal_works_and_revoking_one_ends_the_whole_line(client, gym, http):
    path = gym.path(person := gym.admit())
    first = client.create_token("device", cohort=gym.id, person=person, platform="ios", expires_in_s=10**7)
    lost, second = (http.post("/v1/tokens/renewals", headers=as_(first)).json() for _ in range(2))
    assert (second["person"], second["platform"], second["expires_at"] > first["expires_at"]) == (person, "ios", True)
    assert [http.get(path, headers=as_(each)).status_code for each in (first, lost, second)] == [200, 401, 200]
    third = http.post("/v1/tokens/renewals", headers=as_(second)).json()
    http.delete(f"/v1/tokens/{second['id']}")
    assert [http.get(path, headers=as_(each)).status_code for each in (first, second, third)] == [401] * 3


@pytest.mark.on("embedded")
def test_a_pairing_code_gives_one_device_token_and_is_no_token_itself(gym, http, browser):
    path = gym.path(gym.admit())
    code = http.post(f"{path}/pairings").json()["url"].partition("#")[2]
    assert browser.get(path, headers=as_({"token": code})).status_code == 401
    assert browser.post("/v1/sign-in", json={"token": code}).status_code == 403
    paired, again = (browser.post("/v1/pairings", json={"code": code}) for _ in range(2))
    assert (again.status_code, paired.json()["expires_at"]) == (401, None)
    assert browser.get(path, headers=as_(paired.json())).is_success


@pytest.mark.on("production")
def test_without_a_public_address_pairing_explains_itself(gym, http):
    assert "KINETUNE_PUBLIC_URL" in http.post(f"{gym.path(gym.admit())}/pairings").json()["detail"]


def test_the_cookie_is_safe_needs_the_csrf_token_and_ends_with_its_token(client, gym, browser):
    token = client.create_token("clinician", cohorts=[gym.id])
    signed_in = browser.post("/v1/sign-in", json={"token": token["token"]})
    cookie = signed_in.headers["Set-Cookie"].lower()
    assert ("httponly" in cookie, "samesite=strict" in cookie, token["token"].lower() in cookie) == (True, True, False)
    assert browser.get("/v1/cohorts").is_success
    for csrf_token, status in (("", 403), ("wrong", 403), (signed_in.json()["csrf_token"], 201)):
        made = browser.post(f"{gym.path()}/people", json={"id": "by-cookie"}, headers={"X-CSRF-Token": csrf_token})
        assert made.status_code == status
    client.request("DELETE", f"/v1/tokens/{token['id']}")
    assert browser.get("/v1/cohorts").status_code == 401


def test_signing_in_needs_https_and_the_consoles_own_page(deployment, browser):
    def sign_in(**headers):
        return browser.post("/v1/sign-in", json={"token": deployment.token}, headers=headers)

    assert "secure" in sign_in(Origin="https://clinic.example").headers["Set-Cookie"].lower()
    assert {sign_in(Origin=each).json()["code"] for each in ("http://clinic.example", "http://[")} == {"needs_https"}
    assert sign_in(**{"Sec-Fetch-Site": "cross-site"}).status_code == 403


def test_one_tokens_flood_is_refused_and_leaves_others_alone(client, http):
    flooding, other = (client.create_token("metrics") for _ in range(2))
    refused = eventually(
        lambda: next(
            (r for _ in range(50) if (r := http.get("/v1/audit", headers=as_(flooding))).status_code == 429), None
        )
    )
    assert (refused.json()["code"], refused.headers["Retry-After"]) == ("rate_limited", "1")
    assert http.get("/metrics", headers=as_(other)).is_success
