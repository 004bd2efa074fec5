import secrets
from hashlib import sha256

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from kinetune_core.cohorts import service as cohorts
from kinetune_core.columns import now
from kinetune_core.errors import NotFound, Unauthenticated
from kinetune_core.paging import Page, PageRequest, page_of
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.tables import Cohort, Person, Token
from kinetune_core.tokens.caller import Caller
from kinetune_core.tokens.schemas import NewToken, TokenCreate, TokenView


def digest_of(secret: str) -> str:
    """A token is 256 random bits, so a fast hash protects it as well as a slow one would."""
    return sha256(secret.encode()).hexdigest()


def create(db: Session, caller: Caller, request: TokenCreate) -> NewToken:
    holder = None
    if request.cohort and request.person:
        holder = people.get(db, caller.reach(request.cohort, request.person), lock=True)
    else:
        caller.require_ops()
    for cohort_id in request.cohorts or ():
        cohorts.get(db, cohort_id)
    secret = f"kt_{secrets.token_urlsafe(32)}"
    token = Token(
        digest=digest_of(secret),
        role=request.role,
        owner=request.owner,
        cohorts=request.cohorts,
        holder=holder,
        platform=request.platform,
    )
    db.add(token)
    db.flush()
    return NewToken(token=secret, **dict(TokenView.model_validate(token)))


def authenticate(db: Session, digest: str) -> Caller:
    token = db.scalar(select(Token).where(Token.digest == digest, Token.revoked_at.is_(None)))
    if token is None:
        raise Unauthenticated("invalid_token", "The token is unknown or revoked. Ask for a new one.")
    if token.holder:
        person = PersonRef(token.holder.cohort.id, token.holder.id, token.holder.key)
        return Caller(token.role, frozenset([person.cohort_id]), person, token.platform)
    return Caller(token.role, None if token.role == "ops" else frozenset(token.cohorts or ()), None, token.platform)


def page(db: Session, caller: Caller, request: PageRequest) -> Page[TokenView]:
    return page_of(db, _managed_by(caller), Token.key, request, TokenView.model_validate)


def revoke(db: Session, caller: Caller, token_id: str) -> None:
    if (token := db.scalar(_managed_by(caller).where(Token.id == token_id))) is None:
        raise NotFound("not_found", f"There is no token {token_id!r} among those that you manage.")
    token.revoked_at = token.revoked_at or now()


def _managed_by(caller: Caller) -> Select[Token]:
    """Every token for ops; for a clinician, the device tokens in their cohorts."""
    if caller.cohorts is None:
        return select(Token)
    return select(Token).join(Person).join(Cohort).where(Cohort.id.in_(caller.cohorts))
