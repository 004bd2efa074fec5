import json

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from kinetune_core.events.webhooks import MAX_WEBHOOKS
from tests.support.clinic import Clinic
from tests.support.receiver import receiving
from tests.support.servers import eventually
from tests.support.sessions import shown


@pytest.fixture
def own(client):
    """A cohort whose webhooks are deleted afterwards, so that no worker goes on posting to a closed port."""
    clinic = Clinic.new(client)
    yield clinic
    for each in webhooks(clinic):
        client.request("DELETE", f"{clinic.path()}/webhooks/{each['id']}")


def add_webhook(clinic, url, **fields):
    return clinic.client.request("POST", f"{clinic.path()}/webhooks", {"url": url, **fields})


def webhooks(clinic):
    return list(clinic.client.items(f"{clinic.path()}/webhooks"))


def erase_someone(clinic):
    person = clinic.admit()
    clinic.client.request("DELETE", clinic.path(person))
    return person


def feed(clinic):
    return list(clinic.client.items(f"{clinic.path()}/events"))


def test_a_receiver_that_fails_and_hangs_gets_every_event_in_order_and_delays_no_other(own, receiver, deployment):
    receiver.answers = iter([500, 204, "hang", 204, 307])
    add_webhook(own, receiver.url)
    with receiving() as healthy:
        add_webhook(own, healthy.url)
        people = [erase_someone(own) for _ in range(3)]
        ids = [each["id"] for each in feed(own)]
        eventually(lambda: healthy.taken() == ids)
        assert len(receiver.taken()) < 3
    eventually(lambda: receiver.taken() == ids)
    told = [json.loads(each.body)["data"]["person"] for each in receiver.posts]
    assert told == [person for person in people for _try in range(2)]
    assert {each.path for each in receiver.posts} == {"/private-path"}
    eventually(lambda: [each["failures"] for each in webhooks(own)] == [0, 0])
    assert not any(private in deployment.log.read_text() for private in ("private-path", "whsec_", *people))


def test_a_message_is_signed_and_holds_only_ids(own, receiver):
    secret = add_webhook(own, receiver.url, types=["session.analysed"])["secret"]
    person = own.athlete(activities=["squat"])
    session = own.work_out(person, shown("squat")).rpartition("/")[2]
    eventually(receiver.taken)
    [post] = receiver.posts
    [event] = [each for each in feed(own) if each["type"] == "session.analysed"]
    assert Webhook(secret).verify(post.body, post.headers) == {
        "type": "session.analysed",
        "timestamp": event["at"],
        "data": {"cohort": own.id, "person": person, "recording": session, "model_version": None},
    }
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(post.body.replace(b"analysed", b"analyzed"), post.headers)
    assert secret not in str(webhooks(own))


def test_ops_see_why_a_webhook_fails(own, receiver):
    erase_someone(own)
    receiver.answers = iter([503] * 100)
    add_webhook(own, receiver.url)
    later = erase_someone(own)
    eventually(lambda: webhooks(own)[0]["last_error"] == "It answered 503.")
    assert json.loads(receiver.posts[0].body)["data"]["person"] == later


@pytest.mark.parametrize("url", ["http://receiver.invalid/", "ftp://127.0.0.1/", "https://a:b@127.0.0.1/", "nowhere"])
def test_an_address_that_would_expose_something_is_refused(own, http, url):
    assert http.post(f"{own.path()}/webhooks", json={"url": url}).status_code == 422
    assert webhooks(own) == []


def test_a_cohort_has_a_limited_number_of_webhooks(own, http, receiver):
    replies = [http.post(f"{own.path()}/webhooks", json={"url": receiver.url}) for _ in range(MAX_WEBHOOKS + 1)]
    assert [each.status_code for each in replies] == [201] * MAX_WEBHOOKS + [409]
