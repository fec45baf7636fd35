"""The squares that maps are drawn from. They show only public roads, so any viewer may have them."""

import gzip
import json
from functools import cache, lru_cache

from drivelens.roads.region import Region
from drivelens.store.atlas import stored_atlas
from drivelens.store.database import Store
from drivelens.store.viewer import NotAllowed

TOWN = "town"  # the edition that holds only the invented town, for simulated drives
TILES_KEPT = 512  # some tens of kilobytes each


def road_tile(store: Store, edition: str, theme: str, zoom: int, x: int, y: int) -> bytes:
    """Gzipped GeoJSON. A page that names an older edition gets the roads of today."""
    from drivelens.roads.tiles import PALETTES, ZOOMS

    if theme not in PALETTES or zoom not in ZOOMS or max(x, y) >= 2**zoom:
        raise NotAllowed("There is no such square of the map.")
    regions = [town_region()] if edition == TOWN else stored_atlas(store).regions
    return _tile(tuple(regions), theme, zoom, x, y)


@cache
def town_region() -> Region:
    from drivelens.simulate.town_map import town_atlas

    with town_atlas() as atlas:
        return atlas.regions[0]  # which stays mapped once its file is gone


@lru_cache(maxsize=TILES_KEPT)
def _tile(regions: tuple[Region, ...], theme: str, zoom: int, x: int, y: int) -> bytes:
    from drivelens.roads.tiles import PALETTES, tile_features

    features = tile_features(regions, zoom, x, y, PALETTES[theme])
    return gzip.compress(json.dumps(features, separators=(",", ":")).encode(), 3)
