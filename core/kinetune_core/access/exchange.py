"""Exchanging one secret for another: pairing a phone, signing in to the console, and renewing a token."""

from datetime import timedelta
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from kinetune_core.access.caller import Caller
from kinetune_core.access.schemas import NewToken
from kinetune_core.access.table import Token
from kinetune_core.access.tokens import digest_of, get_valid, is_active, issue, revoke_with_successors
from kinetune_core.cohorts.service import take_cohort_lock
from kinetune_core.db.columns import now
from kinetune_core.db.database import Transaction
from kinetune_core.errors import Forbidden, Unauthenticated

SIGN_IN_LIFETIME = timedelta(hours=12)
#: A renewed token works for this much longer, in case the reply with its successor was lost.
RENEWAL_GRACE = timedelta(days=1)


def pair(db: Session, code: str, platform: str | None) -> NewToken:
    """Exchange a device's code for its lasting token."""
    token = get_valid(db, digest_of(code), "code")
    if token.role != "device":
        raise Forbidden("forbidden", "This is a sign-in link for the console, and pairs no phone.")
    _wait_for_erasure(db, token.cohort)
    _use_up(db, token)
    return _successor(db, token, kind="bearer", platform=platform)


def sign_in(db: Session, secret: str) -> NewToken:
    """Exchange a staff token or code for a cookie's secret, which ends when that token does."""
    # Locked, so that a revocation at the same moment finds this sign-in.
    db.execute(select(Token.key).filter_by(digest=digest_of(secret)).with_for_update())
    token = get_valid(db, digest_of(secret), "bearer", "code")
    Caller(token.role).require_staff()
    expires_at = now() + SIGN_IN_LIFETIME
    if token.kind == "code":
        _use_up(db, token)
        return _successor(db, token, kind="cookie", expires_at=expires_at)
    expires_at = min(expires_at, token.expires_at or expires_at)
    return _successor(db, token, kind="cookie", expires_at=expires_at, parent_key=token.key)


def renew(db: Transaction, caller: Caller) -> NewToken:
    """Issue a token with the same permissions and lifetime. Only the latest renewal of a token works."""
    _wait_for_erasure(db, caller.person.cohort_id if caller.person else None)
    old = db.scalar(select(Token).where(Token.id == caller.token_id, is_active()).with_for_update(of=Token))
    if old is None or old.kind != "bearer":
        raise Unauthenticated("invalid_token", "Only a bearer token that is still valid can be renewed.")
    earlier = db.scalars(select(Token).filter_by(parent_key=old.key, kind="bearer").order_by(Token.key)).all()
    # Renewing has shortened the old token's own life, so its first successor knows the lifetime.
    reference = earlier[0] if earlier else old
    expires_at = None
    if reference.expires_at:
        lifetime = reference.expires_at - reference.created_at
        expires_at = now() + lifetime
    revoke_with_successors(db, [each.id for each in earlier])
    old.expires_at = min(filter(None, (now() + RENEWAL_GRACE, old.expires_at)))
    return _successor(db, old, kind="bearer", expires_at=expires_at, parent_key=old.key)


def _wait_for_erasure(db: Session, cohort_id: str | None) -> None:
    """Take a device's cohort lock before its token's. Erasure takes them in that order, so they cannot deadlock."""
    if cohort_id:
        take_cohort_lock(db, cohort_id, "shared")


def _use_up(db: Session, code: Token) -> None:
    if db.scalar(delete(Token).where(Token.key == code.key).returning(Token.key)) is None:
        raise Unauthenticated("invalid_token", "The code has been used. Ask for a new one.")


def _successor(db: Session, token: Token, **changes: Any) -> NewToken:
    """Issue a token with the same role, holder and scope as another, apart from `changes`."""
    scope = {name: getattr(token, name) for name in ("role", "owner", "cohorts", "holder", "platform")}
    return issue(db, Token(**scope | changes))
