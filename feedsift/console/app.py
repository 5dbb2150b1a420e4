"""The application: the routes, and the guard around them."""

from functools import cache
from importlib.metadata import version

from fastapi import FastAPI

from feedsift.console import assets
from feedsift.console.access import routes as tokens
from feedsift.console.access.guard import Guard
from feedsift.console.access.turns import Turns
from feedsift.console.api import classify, entities, labels, lists, lookup, posts, review, session
from feedsift.console.api.description import describe_api
from feedsift.console.api.replies import Json, answer_errors
from feedsift.console.backend import Backend
from feedsift.console.operations import routes as operations

ROUTERS = [  # tried in this order
    classify.router,
    assets.router,
    posts.router,
    posts.reports_router,
    labels.router,
    labels.admin_router,
    entities.router,
    lists.router,
    lists.admin_router,
    lookup.router,
    lookup.admin_router,
    review.router,
    session.router,
    tokens.router,
    operations.router,
    operations.admin_router,
]


def create_app(backend: Backend) -> FastAPI:
    app = FastAPI(
        title="feedsift",
        version=version("feedsift"),
        docs_url=None,  # those two load scripts from a CDN
        redoc_url=None,
        openapi_url=None,
        lifespan=operations.lifespan,
    )
    app.state.backend = backend
    for router in ROUTERS:
        app.include_router(router)
    description = cache(lambda: Json(describe_api(app)).body)
    app.add_api_route("/openapi.json", lambda: Json(description()), include_in_schema=False)
    answer_errors(app)
    app.add_middleware(Turns)
    app.add_middleware(Guard, keyring=backend.keyring, limits=backend.settings.console)
    return app
