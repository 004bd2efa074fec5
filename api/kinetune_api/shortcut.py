"""A short way to the two busy routes. FastAPI's routing and dependencies take longer than a prediction does.

It does what their signatures declare, and then calls the same endpoints. Anything unusual goes the long way.
"""

import re
from functools import lru_cache
from typing import Any

from fastapi import FastAPI, Request
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.datastructures import QueryParams
from starlette.types import Receive, Scope, Send

from kinetune_api import problems
from kinetune_api.authentication import authenticate
from kinetune_api.routes import predictions, recordings
from kinetune_core.fields import ID_PATTERN

_ID = ID_PATTERN.strip("^$")
_PATH = re.compile(f"/v1/cohorts/({_ID})/people/({_ID})/(predictions|recordings)")
_QUERIES: dict[str, type[BaseModel]] = {
    "predictions": predictions.PredictionQuery,
    "recordings": recordings.UploadQuery,
}
_ROUTES = {
    route.path.rpartition("/")[2]: route
    for route in (*predictions.router.routes, *recordings.router.routes)
    if isinstance(route, APIRoute) and route.methods == {"POST"}
}


@lru_cache(1024)
def _parsed(name: str, query_string: bytes) -> BaseModel | None:
    try:
        return _QUERIES[name].model_validate(dict(QueryParams(query_string)))
    except ValidationError:
        return None


def _arguments(name: str, request: Request) -> dict[str, Any] | None:
    if (query := _parsed(name, request.scope["query_string"])) is None:
        return None
    if name == "predictions" or (key := request.headers.get("idempotency-key")) is None:
        return {"query": query}
    return {"query": query, "idempotency_key": key} if re.fullmatch(recordings.IDEMPOTENCY_KEY, key) else None


class Shortcut:
    def __init__(self, app: FastAPI) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("method") == "POST" and _PATH.fullmatch(scope["path"])
        if not path or (arguments := _arguments(path[3], request := Request(scope, receive))) is None:
            await self.app(scope, receive, send)
            return
        cohort, person, name = path.groups()
        scope.update(app=self.app, route=_ROUTES[name], path_params={"cohort": cohort, "person": person})
        try:
            caller = await authenticate(request)
            response = await _ROUTES[name].endpoint(request, caller, caller.reach(cohort, person), **arguments)
        except Exception as error:
            await (await problems.reply(request, error))(scope, receive, send)
            if isinstance(error, problems.EXPECTED):
                return
            raise
        await response(scope, receive, send)
