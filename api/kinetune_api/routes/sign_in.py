"""Signing in to the console. Its cookie then stands for a token on every route."""

import re

from fastapi import APIRouter, Request, Response

from kinetune_api.access import Public, Staff
from kinetune_api.authentication import COOKIE, csrf_token
from kinetune_core.access import exchange
from kinetune_core.access.schemas import SignedIn, SignIn
from kinetune_core.errors import Forbidden
from kinetune_core.workflows import tokens

router = APIRouter(prefix="/sign-in", tags=["console"])

_THIS_MACHINE = re.compile(r"http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")


@router.post("", status_code=201)
def sign_in(service: Public, request: Request, response: Response, body: SignIn) -> SignedIn:
    if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise Forbidden("forbidden", "Sign in from the console itself.")
    # Behind a proxy, only the browser knows whether the page came over HTTPS.
    origin = request.headers.get("origin") or f"http://{request.headers.get('host')}"
    is_secure = origin.startswith("https://")
    if not is_secure and not _THIS_MACHINE.fullmatch(origin):
        raise Forbidden("needs_https", "From another machine, the console needs HTTPS. See the operations page.")
    with service.database.write() as db:
        made = exchange.sign_in(db, body.token)
    response.set_cookie(COOKIE, made.token, path="/v1", httponly=True, samesite="strict", secure=is_secure)
    return SignedIn(role=made.role, owner=made.owner, csrf_token=csrf_token(made.token))


@router.get("")
async def read_sign_in(request: Request, context: Staff) -> SignedIn:
    csrf = csrf_token(request.cookies.get(COOKIE, ""))
    return SignedIn.model_validate({"role": context.caller.role, "owner": context.caller.owner, "csrf_token": csrf})


@router.delete("", status_code=204)
def sign_out(context: Staff, request: Request, response: Response) -> None:
    if context.caller.token_id and "authorization" not in request.headers:
        with context.unit_of_work() as work:
            tokens.end_token(work, context.caller.token_id)
    response.delete_cookie(COOKIE, path="/v1")
