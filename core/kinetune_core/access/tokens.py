import secrets
from datetime import datetime, timedelta
from hashlib import sha256

from sqlalchemy import ColumnElement, Select, delete, or_, select, update
from sqlalchemy.orm import Session

from kinetune_core.access.caller import Caller
from kinetune_core.access.schemas import NewToken, TokenCreate, TokenFilter, TokenView
from kinetune_core.access.table import Token
from kinetune_core.audit import removals
from kinetune_core.cohorts import service as cohorts
from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.columns import now
from kinetune_core.db.database import Transaction
from kinetune_core.db.paging import Page, page_of
from kinetune_core.db.statements import among
from kinetune_core.errors import NotFound, Unauthenticated
from kinetune_core.people import service as people
from kinetune_core.people.table import Person

CODE_LIFETIME = timedelta(minutes=15)
_EXPIRIES = select(Token.id, Token.expires_at).where(among(Token.id, "ids"), Token.revoked_at.is_(None))


def digest_of(secret: str) -> str:
    """Hash a secret. It is 256 random bits, so a fast hash protects it as well as a slow one would."""
    return sha256(secret.strip().encode()).hexdigest()


def create(db: Session, caller: Caller, request: TokenCreate, kind: str = "bearer") -> NewToken:
    holder = None
    if request.cohort and request.person:
        holder = people.lock(db, caller.reach(request.cohort, request.person))
    else:
        caller.require_ops()
    for cohort_id in request.cohorts or ():
        cohorts.get(db, cohort_id)
    lifetime = timedelta(seconds=request.expires_in_s) if request.expires_in_s else None
    if kind == "code":
        lifetime = CODE_LIFETIME
    scope = request.model_dump(include={"role", "owner", "cohorts", "platform"})
    return issue(db, Token(kind=kind, holder=holder, expires_at=now() + lifetime if lifetime else None, **scope))


def authenticate(db: Session, digest: str, kind: str = "bearer") -> Caller:
    token = get_valid(db, digest, kind)
    person = token.holder.ref if token.holder else None
    if token.role == "ops":
        cohort_ids = None
    elif person:
        cohort_ids = frozenset([person.cohort_id])
    else:
        cohort_ids = frozenset(token.cohorts or ())
    return Caller(token.role, cohort_ids, person, token.platform, token.id, token.owner, token.expires_at)


def expiries(db: Session, token_ids: list[str]) -> dict[str, datetime | None]:
    """Return when each of these tokens expires, unless it is revoked or gone."""
    return dict(db.connection().execute(_EXPIRIES, {"ids": token_ids}).all())


def page(db: Session, caller: Caller, request: TokenFilter) -> Page[TokenView]:
    query = _managed_by(caller).where(Token.kind != "code")
    if request.cohort:
        query = query.where(Cohort.id == request.cohort)
    if request.person:
        query = query.where(Person.id == request.person)
    if request.active:
        query = query.where(is_active())
    return page_of(db, query, Token.key, request, TokenView.model_validate)


def revoke(db: Transaction, caller: Caller, token_id: str) -> list[str]:
    if (token := db.scalar(_managed_by(caller).where(Token.id == token_id))) is None:
        raise NotFound("not_found", f"There is no token {token_id!r} among those that you manage.")
    # Start from the first token in the chain of renewals. It may still be in its grace period, and so be renewable.
    while token.kind == "bearer" and token.parent_key:
        token = db.get_one(Token, token.parent_key)
    return revoke_with_successors(db, [token.id])


def revoke_device(db: Transaction, secret: str) -> None:
    """Revoke the device token that has this secret, if there is one."""
    held = select(Token.id).filter_by(digest=digest_of(secret), kind="bearer", role="device")
    revoke_with_successors(db, list(db.scalars(held)))


def revoke_with_successors(db: Transaction, token_ids: list[str]) -> list[str]:
    """Revoke tokens with their sign-ins and renewals, and return all their ids.

    Otherwise a thief could keep a token by renewing it.
    """
    revoked: list[str] = []
    keys = list(db.scalars(select(Token.key).where(Token.id.in_(token_ids)).with_for_update()))
    while keys:
        active = update(Token).where(Token.key.in_(keys), Token.revoked_at.is_(None))
        revoked += db.scalars(active.values(revoked_at=now()).returning(Token.id)).all()
        keys = list(db.scalars(select(Token.key).where(Token.parent_key.in_(keys))))
    removals.record(db, "revoked", revoked)
    return revoked


def delete_expired(db: Session) -> None:
    db.execute(delete(Token).where(Token.kind != "bearer", Token.expires_at < now()))


def get_valid(db: Session, digest: str, *kinds: str) -> Token:
    """Return the token with this digest, or raise `Unauthenticated` if it is unknown, revoked or expired."""
    token = db.scalar(select(Token).where(Token.digest == digest, Token.kind.in_(kinds), Token.revoked_at.is_(None)))
    if token is None:
        raise Unauthenticated("invalid_token", "The token is unknown, revoked or used up. Ask for a new one.")
    if token.expires_at and token.expires_at <= now():
        raise Unauthenticated("expired_token", "The token has expired. Ask for a new one.")
    return token


def is_active() -> ColumnElement[bool]:
    return Token.revoked_at.is_(None) & or_(Token.expires_at.is_(None), Token.expires_at > now())


def issue(db: Session, token: Token) -> NewToken:
    """Store a token with a new secret, and return it with that secret. Only the secret's hash is stored."""
    secret = f"kt_{secrets.token_urlsafe(32)}"
    token.digest = digest_of(secret)
    db.add(token)
    db.flush()
    return NewToken(token=secret, **dict(TokenView.model_validate(token)))


def _managed_by(caller: Caller) -> Select[Token]:
    """Select every token for ops, and for a clinician the device tokens in their cohorts."""
    query = select(Token).outerjoin(Person).outerjoin(Cohort)
    return query if caller.cohorts is None else query.where(Cohort.id.in_(caller.cohorts))
