from typing import Annotated

import segno
from fastapi import APIRouter, Query

from kinetune_api.access import Authenticated, PathId, Public, Staff, StaffPerson
from kinetune_core.access import tokens
from kinetune_core.access.schemas import NewToken, Pairing, PairingRedeem, TokenCreate, TokenFilter, TokenView
from kinetune_core.db.paging import Page
from kinetune_core.errors import Conflict
from kinetune_core.workflows import tokens as workflows

router = APIRouter(tags=["tokens"])


@router.post("/tokens", status_code=201)
def create_token(context: Staff, body: TokenCreate) -> NewToken:
    """Ops make any token; a clinician, device tokens in their own cohorts."""
    with context.unit_of_work() as work:
        return workflows.create_token(work, context.caller, body)


@router.get("/tokens")
def list_tokens(context: Staff, query: Annotated[TokenFilter, Query()]) -> Page[TokenView]:
    with context.read() as db:
        return tokens.page(db, context.caller, query)


@router.delete("/tokens/{token}", status_code=204)
def revoke_token(context: Staff, token: PathId) -> None:
    with context.unit_of_work() as work:
        workflows.revoke_token(work, context.caller, token)


@router.post("/tokens/renewals", status_code=201)
def renew_token(context: Authenticated) -> NewToken:
    """Replace the token that this request carries. The old one works for a day more, at most."""
    with context.unit_of_work() as work:
        return workflows.renew_token(work, context.caller)


@router.post("/cohorts/{cohort}/people/{person}/pairings", status_code=201)
def start_pairing(context: Staff, ref: StaffPerson) -> Pairing:
    """A link that pairs one phone with this person, within 15 minutes."""
    if (public_url := context.service.settings.public_url) is None:
        raise Conflict(
            "no_public_url",
            "Phones give motion only to pages that have a public HTTPS address, and this service has none yet. "
            "Whoever runs it can set KINETUNE_PUBLIC_URL. Until then, upload files from a recording app.",
        )
    request = TokenCreate(role="device", cohort=ref.cohort_id, person=ref.person_id, owner="Paired phone")
    with context.unit_of_work() as work:
        code = workflows.create_token(work, context.caller, request, "code")
    # A fragment is never sent to a server, so it reaches no proxy's log.
    url = f"{public_url.rstrip('/')}/console/phone/#{code.token}"
    return Pairing.model_validate(
        {"url": url, "qr_code": segno.make(url).svg_data_uri(scale=6, light="white"), "expires_at": code.expires_at}
    )


@router.post("/pairings", status_code=201)
def pair_phone(service: Public, body: PairingRedeem) -> NewToken:
    """Exchange a pairing link's code, which is all after its `#`, for a device token."""
    with service.backend.unit_of_work() as work:
        return workflows.pair_phone(work, body)
