"""Making, pairing, renewing and revoking tokens."""

from kinetune_core.access import exchange, tokens
from kinetune_core.access.caller import Caller
from kinetune_core.access.schemas import NewToken, PairingRedeem, TokenCreate
from kinetune_core.workflows import consequences
from kinetune_core.workflows.unit_of_work import UnitOfWork


def create_token(work: UnitOfWork, caller: Caller, request: TokenCreate, kind: str = "bearer") -> NewToken:
    work.set_audit_subject(request.cohort, request.person)
    return tokens.create(work.db, caller, request, kind)


def pair_phone(work: UnitOfWork, request: PairingRedeem) -> NewToken:
    """Exchange a pairing code for a device token, and end the one that the phone held until now."""
    paired = exchange.pair(work.db, request.code, request.platform)
    if request.replaces:
        tokens.revoke_device(work.db, request.replaces)
        consequences.tokens_ended(work)
    return paired


def renew_token(work: UnitOfWork, caller: Caller) -> NewToken:
    """Return a successor to the caller's token. Its earlier successors are revoked."""
    renewed = exchange.renew(work.db, caller)
    consequences.tokens_ended(work)
    return renewed


def revoke_token(work: UnitOfWork, caller: Caller, token_id: str) -> None:
    tokens.revoke(work.db, caller, token_id)
    consequences.tokens_ended(work)


def end_token(work: UnitOfWork, token_id: str) -> int:
    """Revoke a token with its sign-ins and renewals, whoever holds it. Return how many were still valid."""
    revoked = tokens.revoke_with_successors(work.db, [token_id])
    consequences.tokens_ended(work)
    return len(revoked)
