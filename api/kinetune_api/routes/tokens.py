from typing import Annotated

import segno
from fastapi import APIRouter, Query

from kinetune_api.access import Anyone, PathId, Staff, StaffPerson, Using
from kinetune_core.access import exchange, tokens
from kinetune_core.access.schemas import NewToken, Pairing, PairingRedeem, TokenCreate, TokenFilter, TokenView
from kinetune_core.db.paging import Page
from kinetune_core.errors import Conflict

router = APIRouter(tags=["tokens"])


@router.post("/tokens", status_code=201)
def create_token(service: Using, caller: Staff, body: TokenCreate) -> NewToken:
    """Ops make any token; a clinician, device tokens in their own cohorts."""
    with service.database.write() as db:
        return tokens.create(db, caller, body)


@router.get("/tokens")
def list_tokens(service: Using, caller: Staff, query: Annotated[TokenFilter, Query()]) -> Page[TokenView]:
    with service.database.read() as db:
        return tokens.page(db, caller, query)


@router.delete("/tokens/{token}", status_code=204)
def revoke_token(service: Using, caller: Staff, token: PathId) -> None:
    with service.database.write() as db:
        tokens.revoke(db, caller, token)
    service.callers.forget()


@router.post("/tokens/renewals", status_code=201)
def renew_token(service: Using, caller: Anyone) -> NewToken:
    """Replace the token that this request carries. The old one works for a day more, at most."""
    with service.database.write() as db:
        return exchange.renew(db, caller)


@router.post("/cohorts/{cohort}/people/{person}/pairings", status_code=201)
def start_pairing(service: Using, caller: Staff, ref: StaffPerson) -> Pairing:
    """A link that pairs one phone with this person, within 15 minutes."""
    if (public_url := service.settings.public_url) is None:
        raise Conflict(
            "no_public_url",
            "Phones give motion only to pages that have a public HTTPS address, and this service has none yet. "
            "Whoever runs it can set KINETUNE_PUBLIC_URL. Until then, upload files from a recording app.",
        )
    request = TokenCreate(role="device", cohort=ref.cohort_id, person=ref.person_id, owner="Paired phone")
    with service.database.write() as db:
        code = tokens.create(db, caller, request, "code")
    # A fragment is never sent to a server, so it reaches no proxy's log.
    url = f"{public_url.rstrip('/')}/console/phone/#{code.token}"
    return Pairing.model_validate(
        {"url": url, "qr_code": segno.make(url).svg_data_uri(scale=6, light="white"), "expires_at": code.expires_at}
    )


@router.post("/pairings", status_code=201)
def pair_phone(service: Using, body: PairingRedeem) -> NewToken:
    """Exchange a pairing link's code, which is all after its `#`, for a device token."""
    with service.database.write() as db:
        return exchange.pair(db, body.code, body.platform)
