"""Putting the application together."""

import mimetypes
import pkgutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path

from fastapi import APIRouter, FastAPI
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles

from evalign import __version__
from evalign.store.database import Store
from evalign.studio import api, pages
from evalign.studio.access import rule_of
from evalign.studio.address import ServerAddress
from evalign.studio.failures import handle_failures
from evalign.studio.guards import Guards
from evalign.studio.services.workspace import Workspace

# The registry of Windows may give other types, and a browser runs no script sent as plain text.
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(store: Store, reach: ServerAddress | None = None) -> FastAPI:
    reach = reach or ServerAddress()
    workspace = Workspace(store)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with workspace.runner:
            yield

    # FastAPI's own documentation pages load scripts from elsewhere, and would have no rule.
    app = FastAPI(title="Evalign", version=__version__, lifespan=lifespan, openapi_url=None)
    # That redirect names a scheme and a port, which behind a proxy are not the public ones.
    app.router.redirect_slashes = False
    app.state.workspace = workspace
    app.state.reach = reach
    app.state.needs_login = reach.is_shared
    for route in all_routes():
        rule_of(route)
    for router in _routers():
        app.include_router(router)
    for suffix, media_type in _STATIC_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    handle_failures(app)
    app.add_middleware(Guards, reach=reach)
    return app


def all_routes() -> list[APIRoute]:
    return [r for router in _routers() for r in router.routes if isinstance(r, APIRoute)]


def _routers() -> list[APIRouter]:
    """Every module in `pages` and `api` has a `router`."""
    return [
        import_module(f"{package.__name__}.{module.name}").router
        for package in (pages, api)
        for module in pkgutil.iter_modules(package.__path__)
    ]
