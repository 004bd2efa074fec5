"""A short way to the prediction route. FastAPI's routing and dependencies take longer than a prediction does.

It does what the route's signature declares, and then calls the same endpoint. Anything unusual goes the long way.
"""

import re
from functools import lru_cache

from fastapi import FastAPI, Request
from pydantic import ValidationError
from starlette.datastructures import QueryParams
from starlette.types import Receive, Scope, Send

from kinetune_api import problems
from kinetune_api.authentication import authenticate
from kinetune_api.routes import predictions
from kinetune_core.fields import ID_PATTERN

_ID = ID_PATTERN.strip("^$")
_PATH = re.compile(f"/v1/cohorts/(?P<cohort>{_ID})/people/(?P<person>{_ID})/predictions")
[_ROUTE] = predictions.router.routes


@lru_cache(1024)
def _parsed(query_string: bytes) -> predictions.PredictionQuery | None:
    try:
        return predictions.PredictionQuery.model_validate(dict(QueryParams(query_string)))
    except ValidationError:
        return None


class Shortcut:
    def __init__(self, app: FastAPI) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("method") == "POST" and _PATH.fullmatch(scope["path"])
        if not path or (query := _parsed(scope["query_string"])) is None:
            return await self.app(scope, receive, send)
        scope.update(app=self.app, route=_ROUTE, path_params=path.groupdict())
        request = Request(scope, receive)
        try:
            caller = await authenticate(request)
            response = await predictions.predict(request, caller, caller.reach(*path.groups()), query)
        except Exception as error:
            await (await problems.reply(request, error))(scope, receive, send)
            if isinstance(error, problems.EXPECTED):
                return
            raise
        await response(scope, receive, send)
