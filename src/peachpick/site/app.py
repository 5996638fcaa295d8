"""The web application: its routes, what it says when something fails, and its background round."""

import logging
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from sqlalchemy import exc
from starlette.exceptions import HTTPException

from peachpick.errors import InputError
from peachpick.site import dealing, erasing
from peachpick.site.batches import Batches
from peachpick.site.desk import Busy
from peachpick.site.guard import Guard
from peachpick.site.prolific import KeysUnavailable, SignedLinks, Study
from peachpick.site.rendering import render, templates_for
from peachpick.site.routes import api, bonuses, downloads, entry, login, overview, preview, tasks, work, workers
from peachpick.site.sessions import Sessions, owner
from peachpick.site.site import Site

ROUND_SECONDS = 1.0
_PASSING = (exc.DBAPIError, exc.TimeoutError, Busy, KeysUnavailable)
_HEADINGS = {403: "We cannot let you in", 404: "There is no such page", 429: "Not so fast", 503: "Please try again"}
log = logging.getLogger("peachpick.site")


def create_app(site: Site, prolific_token: str | None = None) -> FastAPI:
    study = Study(site.settings.prolific, prolific_token)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        stop = threading.Event()
        rounds = threading.Thread(target=_make_rounds, args=(site, study, stop), daemon=True)
        rounds.start()
        yield
        stop.set()
        rounds.join()
        site.desk.database.engine.dispose()

    app = FastAPI(
        title="Peachpick campaign API",
        version="1",
        openapi_url="/api/openapi.json",
        docs_url=None,  # the usual page loads scripts from other sites, so routes/api.py has its own
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.site, app.state.sessions, app.state.templates = site, Sessions(site), templates_for(site)
    app.state.study, app.state.signed_links = study, SignedLinks(site.settings.prolific)
    app.state.batches = Batches(site.desk)
    app.include_router(work.router, include_in_schema=False)
    app.include_router(api.router)
    for router in (entry.router, login.router, api.page_router):
        app.include_router(router, include_in_schema=False)
    for module in (overview, workers, tasks, bonuses, downloads, preview):
        app.include_router(module.router, prefix="/admin", dependencies=[Depends(owner)], include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (HTTPException, RequestValidationError, InputError, *_PASSING):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, limits=site.settings.limits)
    return app


def _make_rounds(site: Site, study: Study, stop: threading.Event) -> None:
    while not stop.wait(ROUND_SECONDS):
        try:
            site.desk.refit()
            with site.desk.transaction() as books:
                dealing.sweep(books)
                full = not dealing.has_room(site.desk, books)
            study.pause_if(full)
            erasing.finish_erasing(site.desk)
        except _PASSING as error:
            log.warning("The database cannot be used: %s", _cause(error))
        except Exception:
            log.exception("A round failed")  # the next one must still come, or no hold would ever expire


def _cause(error: Exception) -> str:
    """Without the statement, whose parameters are workers' answers."""
    return str(getattr(error, "orig", None) or type(error).__name__).partition("\n")[0]


async def _explain(request: Request, error: Exception) -> Response:
    status, words, headers = 422, str(error), {}
    if isinstance(error, HTTPException):
        status, words, headers = error.status_code, error.detail, dict(error.headers or {})
    elif isinstance(error, RequestValidationError):
        words = "; ".join(
            f"{'.'.join(map(ascii, one['loc']))}: {one['msg']}".replace("'", "") for one in error.errors()
        )
    elif isinstance(error, _PASSING):
        log.warning("A request could not be served: %s", _cause(error))
        status, headers = 503, {"Retry-After": "5"}
        words = "The site has a passing fault, so this could not be confirmed. Trying again is safe and counts once."
    path = request.scope["path"]
    if path.startswith("/api/") or path == "/healthz":
        return JSONResponse({"detail": words}, status, headers)
    form = getattr(request.state, "form", None)
    resend = form.multi_items() if form and status == 503 and path.startswith("/work/") else None
    link = ("/admin", "Back to the overview") if path.startswith("/admin") else None
    link = link or (("", "Try again") if status in (429, 503) else None)
    heading = _HEADINGS.get(status, "That did not work")
    page = render(request, "worker/notice", status, heading=heading, words=words, resend=resend, link=link)
    page.headers.update(headers)
    return page
