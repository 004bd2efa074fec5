from typing import Annotated

from fastapi import APIRouter, Query

from kinetune_api.access import PathId, Staff, Using
from kinetune_core.paging import Page, PageRequest
from kinetune_core.tokens import service as tokens
from kinetune_core.tokens.schemas import NewToken, TokenCreate, TokenView

router = APIRouter(prefix="/tokens", tags=["tokens"])


@router.post("", status_code=201)
def create_token(service: Using, caller: Staff, body: TokenCreate) -> NewToken:
    """Ops make any token; a clinician, device tokens in their own cohorts."""
    with service.database.write() as db:
        return tokens.create(db, caller, body)


@router.get("")
def list_tokens(service: Using, caller: Staff, query: Annotated[PageRequest, Query()]) -> Page[TokenView]:
    with service.database.read() as db:
        return tokens.page(db, caller, query)


@router.delete("/{token}", status_code=204)
def revoke_token(service: Using, caller: Staff, token: PathId) -> None:
    with service.database.write() as db:
        tokens.revoke(db, caller, token)
    service.callers.forget()
