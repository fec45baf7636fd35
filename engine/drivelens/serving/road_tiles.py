"""The route from which maps fetch their streets."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from drivelens.errors import DriveLensError
from drivelens.services import open_store
from drivelens.services.maps.road_tiles import road_tile
from drivelens.serving.entrances import Access, Entrance

PATH = "/road-tiles"
HEADERS = {"content-encoding": "gzip", "cache-control": "private, max-age=86400"}  # a change gives a new edition


def _tile(request: Request) -> Response:
    try:
        return Response(road_tile(open_store(), **request.path_params), headers=HEADERS, media_type="application/json")
    except DriveLensError as error:
        return PlainTextResponse(str(error), 404)


ROAD_TILES = Entrance(Access.VIEWERS, Route(PATH + "/{edition}/{theme}/{zoom:int}/{x:int}/{y:int}.json", _tile))
