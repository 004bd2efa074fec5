"""A fast path for the busiest routes, since FastAPI's general routing takes about as long as a prediction.

It knows no permission or parameter of its own. It reads each route's declared dependencies once, puts them in order,
and calls them for each request. A route or a request that it cannot serve in just that way goes through FastAPI.
"""

import re
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from functools import lru_cache
from inspect import iscoroutinefunction
from typing import Any

from fastapi import FastAPI, Request
from fastapi.dependencies.models import Dependant
from fastapi.dependencies.utils import request_params_to_args
from fastapi.routing import iter_route_contexts
from starlette.datastructures import QueryParams
from starlette.routing import BaseRoute
from starlette.types import Receive, Scope, Send

from kinetune_api import problems

Arguments = dict[str, Any]

#: How many distinct paths, and how many query strings, have their validated parameters cached.
_VALIDATION_CACHE_SIZE = 2048


@dataclass(frozen=True, eq=False)
class _Step:
    """One call: of a dependency, or of the endpoint."""

    call: Callable[..., Awaitable[Any]]
    dependant: Dependant


@dataclass(frozen=True, eq=False)
class _Plan:
    """How to recognise one route's requests, and the calls that serve them."""

    route: BaseRoute
    methods: Collection[str]
    path_regex: re.Pattern[str]
    #: Each comes after those that it depends on, and the endpoint is last.
    steps: list[_Step]


class Shortcut:
    """ASGI middleware that serves the named routes itself. Their endpoints must return a `Response`."""

    def __init__(self, app: FastAPI, route_names: Collection[str]) -> None:
        self.app = app
        routes = (route for route in iter_route_contexts(app.routes) if route.name in route_names)
        self.plans = [
            _Plan(route.original_route, route.methods or (), route.path_regex, steps)
            for route in routes
            if (steps := _steps(route.dependant))
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        for plan in self.plans:
            matched = scope.get("method") in plan.methods and plan.path_regex.match(scope["path"])
            if matched and (arguments := _arguments(plan, scope)) is not None:
                scope.update(app=self.app, route=plan.route, path_params=matched.groupdict())
                await _serve(plan, arguments, Request(scope, receive), send)
                return
        await self.app(scope, receive, send)


async def _serve(plan: _Plan, arguments: list[Arguments], request: Request, send: Send) -> None:
    """Call each dependency and then the endpoint, and send the response or the problem reply."""
    results: dict[object, Any] = {}
    try:
        for step, parameters in zip(plan.steps, arguments, strict=True):
            injected = {each.name: results[each.call] for each in step.dependant.dependencies if each.name}
            if name := step.dependant.request_param_name:
                injected[name] = request
            results[step.call] = await step.call(**parameters, **injected)
    except Exception as error:
        refusal = await problems.reply(request, error)
        await refusal(request.scope, request.receive, send)
        if not isinstance(error, problems.EXPECTED):
            raise
    else:
        response = results[plan.steps[-1].call]
        await response(request.scope, request.receive, send)


def _steps(dependant: Dependant) -> list[_Step] | None:
    """Return a dependant's calls in dependency order, or `None` if any uses a FastAPI feature that is not supported."""
    call = dependant.call
    is_plain_coroutine = iscoroutinefunction(call) or iscoroutinefunction(type(call).__call__)
    unsupported_features = (
        dependant.body_params,
        dependant.header_params,
        dependant.cookie_params,
        dependant.response_param_name,
        dependant.http_connection_param_name,
        dependant.background_tasks_param_name,
        dependant.security_scopes_param_name,
        dependant.scope == "lifespan",
        dependant.concurrency,
        not dependant.use_cache,
    )
    if call is None or not is_plain_coroutine or any(unsupported_features):
        return None
    steps: dict[object, _Step] = {}
    for dependency in dependant.dependencies:
        if (earlier := _steps(dependency)) is None:
            return None
        steps |= {step.call: step for step in earlier}
    return [*steps.values(), _Step(call, dependant)]


def _arguments(plan: _Plan, scope: Scope) -> list[Arguments] | None:
    """Return each step's validated parameters, or `None` if any is invalid: FastAPI then words the refusal."""
    arguments = []
    for step, from_path in zip(plan.steps, _path_arguments(plan, scope["path"]), strict=True):
        from_query = _query_arguments(step, scope["query_string"]) if step.dependant.query_params else {}
        if from_path is None or from_query is None:
            return None
        arguments.append(from_path | from_query)
    return arguments


@lru_cache(_VALIDATION_CACHE_SIZE)
def _path_arguments(plan: _Plan, path: str) -> list[Arguments | None]:
    matched = plan.path_regex.match(path)
    assert matched
    return [_validated(step.dependant.path_params, matched.groupdict()) for step in plan.steps]


@lru_cache(_VALIDATION_CACHE_SIZE)
def _query_arguments(step: _Step, query_string: bytes) -> Arguments | None:
    return _validated(step.dependant.query_params, QueryParams(query_string))


def _validated(fields: Any, received: Any) -> Arguments | None:
    values, errors = request_params_to_args(fields, received)
    return None if errors else values
