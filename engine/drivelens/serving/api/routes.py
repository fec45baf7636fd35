"""The API's routes as one FastAPI application, and how it refuses a request."""

from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, status
from fastapi.responses import JSONResponse

from drivelens.errors import DriveLensError
from drivelens.jobs.runner import TooManyJobs
from drivelens.services import NotAllowed
from drivelens.serving.api import fleet, imports
from drivelens.serving.api.callers import token_of

DESCRIPTION = "Drivers, scores, trips and events, and importing a file. Units are SI and times are UTC."

_STATUS_OF = {
    NotAllowed: status.HTTP_404_NOT_FOUND,
    TooManyJobs: status.HTTP_429_TOO_MANY_REQUESTS,
}


def create_api(managers: frozenset[str] | None, max_upload_bytes: int) -> FastAPI:
    """`managers` are those of the sign-in settings, if there are any."""
    api = FastAPI(
        title="DriveLens",
        version=version("drivelens"),
        description=DESCRIPTION,
        dependencies=[Depends(token_of), Depends(_check_parameters)],
        docs_url=None,  # these two pages load their scripts from other hosts
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={DriveLensError: _explain},
        generate_unique_id_function=lambda route: route.name,
    )
    api.state.managers, api.state.max_upload_bytes = managers, max_upload_bytes
    api.include_router(fleet.router)
    api.include_router(imports.router)
    return api


async def _check_parameters(request: Request) -> None:
    """FastAPI would ignore a misspelt filter, and so answer for the whole fleet."""
    described = request.app.openapi()["paths"][request.scope["route"].path][request.method.lower()]
    known = [each["name"] for each in described.get("parameters", []) if each["in"] == "query"]
    if unknown := sorted(set(request.query_params) - set(known)):
        raise DriveLensError(f"This request takes no “{unknown[0]}”. It takes: {', '.join(known) or 'nothing'}.")


async def _explain(request: Request, error: DriveLensError) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, _STATUS_OF.get(type(error), status.HTTP_400_BAD_REQUEST))
