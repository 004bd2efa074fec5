"""Every error as an RFC 9457 problem document."""

import logging
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from sqlalchemy import exc
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from kinetune_api.body_limit import BadBody
from kinetune_core.errors import Invalid, Problem, ProblemCode, TooLarge, Unavailable
from kinetune_ml.errors import InputError, describe_invalid

MEDIA_TYPE = "application/problem+json"
#: Any other error is a fault, and is logged with its traceback.
EXPECTED = (
    Problem,
    InputError,
    RequestValidationError,
    HTTPException,
    ClientDisconnect,
    exc.OperationalError,
    exc.TimeoutError,
)
_ROUTING_CODES: dict[int, ProblemCode] = {404: "not_found", 405: "method_not_allowed"}

log = logging.getLogger(__name__)


class ProblemDocument(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause, and the fix.")
    code: ProblemCode = Field(description="Stable, for programs to branch on. A later version may add more.")


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    kind.status: {
        "description": kind.__doc__,
        "content": {MEDIA_TYPE: {"schema": ProblemDocument.model_json_schema()}},
    }
    for kind in Problem.__subclasses__()
}


def install(app: FastAPI) -> None:
    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, reply)


async def reply(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException) and not isinstance(error, BadBody):
        code = _ROUTING_CODES.get(error.status_code, "invalid_request")
        return _document(error.status_code, code, f"{error.detail}. The routes are listed at /docs.", error.headers)
    problem = _as_problem(error)
    headers = {"WWW-Authenticate": "Bearer"} if problem.status == 401 else {}
    if problem.retry_after_s:
        headers["Retry-After"] = str(problem.retry_after_s)
    return _document(problem.status, problem.code, problem.detail, headers)


def _as_problem(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case BadBody():
            return error.problem
        case InputError(code="too_large"):
            return TooLarge(error.code, error.message)
        case InputError():
            return Invalid(error.code, error.message)
        case RequestValidationError() if isinstance(error.body, bytes):
            return Invalid("invalid_request", "The body must be JSON, sent with Content-Type: application/json.")
        case RequestValidationError():
            return Invalid("invalid_request", describe_invalid(error.errors()))
        case ClientDisconnect():
            return Invalid("invalid_request", "The connection closed before the body had arrived.")
        case exc.OperationalError() | exc.TimeoutError():
            log.warning("The database did not answer: %s", getattr(error, "orig", error))
            return Unavailable("unavailable", "The database did not answer. Retry shortly.", retry_after_s=2)
    return Problem("internal_error", "Kinetune failed to handle this request. Its log has the details.")


def _document(status: int, code: ProblemCode, detail: str, headers: Any) -> JSONResponse:
    printable = detail.encode(errors="replace").decode()
    document = ProblemDocument(title=HTTPStatus(status).phrase, status=status, detail=printable, code=code)
    return JSONResponse(document.model_dump(), status, headers, MEDIA_TYPE)
