"""Adding, replacing and removing regions of roads."""

from functools import partial
from urllib.parse import urlsplit

import streamlit as st

from drivelens.roads.geofabrik import Offer, site
from drivelens.services.jobs import latest_job
from drivelens.services.maps import roads
from drivelens.units import KM
from pages.parts.actions import action_button, confirm, fresh
from pages.parts.context import current_store, current_viewer
from pages.parts.errors import explained
from pages.parts.formats import current_formats
from pages.parts.jobs import show_job
from pages.parts.layout import empty_state
from pages.parts.links import wanted_id
from pages.parts.streets import ROADS_CREDIT
from pages.parts.text import counted, plain

LARGE_BYTES = 1e9  # from about here, memory may run short: building takes 1 GB for ten million road nodes


def show_regions() -> None:
    job = latest_job(current_store(), current_viewer(), roads.JOB_KIND)
    show_job(job)
    held = roads.list_regions(current_store())
    if not held:
        empty_state(
            "No roads yet",
            "Without roads, speed limits are not checked and maps have no streets. Add a free OpenStreetMap file of "
            "the region where your fleet drives. It stays on this server, and works offline.",
            "signpost",
        )
    for region in held:
        _show_region(region)
    busy = bool(job and job.running)
    download, upload = st.columns(2, gap="medium")
    with download, st.card("Download a region", height="stretch"):
        _show_offers(busy)
    with upload, st.card("Upload a map", height="stretch"):
        _show_upload([region.name for region in held if not region.simulated], busy)
    st.caption(f"Map data {ROADS_CREDIT}, under the Open Database License.")


def _show_region(region: roads.HeldRegion) -> None:
    summary, formats = region.summary, current_formats()
    facts = [
        f"{formats.distance(summary.road_km * KM)} of roads",
        f"{summary.posted_km / summary.road_km:.0%} with a posted limit",
        *([f"map data of {plain(summary.dated)}"] if summary.dated else []),
        f"added {formats.day(region.added_at, 'UTC')}",
    ]
    with st.container(border=True, horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
        st.markdown(f"**{plain(region.name)}**  \n:gray[{' · '.join(facts)}]")
        if region.simulated:
            st.caption("Goes with the sample fleet", width="content")
        elif st.button("Remove", key=f"remove-region-{region.id}", icon=":material/delete:"):
            warning = (
                f"Trips in **{plain(region.name)}** lose their street names and speed limits, and are scored again. "
                "Reviews, zones and corrections are kept."
            )
            confirm(
                "Remove these roads?", warning, "Remove", partial(roads.remove_region, region_id=region.id), "Removed."
            )
    if region.lost:
        st.error(
            f"**The map of {plain(region.name)} is missing or damaged.** Add it again below. Until then, new trips "
            "there are stored, but not checked against speed limits.",
            icon=":material/error:",
        )


def _show_offers(busy: bool) -> None:
    store, viewer, trip_id = current_store(), current_viewer(), wanted_id("trip")
    waiting, host = roads.trips_without_roads(store, viewer), urlsplit(site()).netloc
    if not waiting:
        st.markdown("When a trip runs where you have no map, DriveLens can find the right region for you here.")
        return
    st.markdown(f"**{counted(waiting, 'trip')}** ran mostly where you have no map, so limits were not checked there.")
    st.caption(
        f"DriveLens fetches a list of free maps from {plain(host)}, and offers those that cover your trips. "
        "No trip is sent. That site sees only this server's address and which regions you are offered."
    )
    key = fresh(f"road-offers-{trip_id}")
    if key not in st.session_state and st.button("Find my region", type="primary", icon=":material/travel_explore:"):
        with explained(), st.spinner("Fetching the list of regions"):
            st.session_state[key] = roads.find_offers(store, viewer, trip_id)
    offers, asked = st.session_state.get(key, ([], 0))
    for offer in offers:
        with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
            st.markdown(
                f"**{plain(offer.name)}**  \n:gray[{_size(offer)} · covers {offer.trips:,} of {counted(asked, 'trip')}]"
            )
            action_button("Download", partial(roads.start_download, offer=offer), key=offer.url, disabled=busy)


def _size(offer: Offer) -> str:
    if offer.size_bytes is None:
        return "size unknown"
    if offer.size_bytes < LARGE_BYTES:
        return f"{max(offer.size_bytes / 1e6, 1):,.0f} MB"
    return f"{offer.size_bytes / 1e9:.1f} GB, which takes gigabytes of memory to build"


def _show_upload(names: list[str], busy: bool) -> None:
    file = st.file_uploader(
        "OpenStreetMap extract (.osm.pbf)",
        key=fresh("extract"),
        help="From download.geofabrik.de or extract.bbbike.org. Add a larger file with `drivelens roads add`.",
    )
    if file:
        own = roads.region_name(file.name)
        choices = list(dict.fromkeys([own, *names]))
        name = st.selectbox("Add it as", choices, accept_new_options=True, key=f"region-name-{file.file_id}") or own
        if replaces := name.casefold() in map(str.casefold, names):
            st.caption(f"The present map of {plain(name)} stays in use until the new one is ready.")
        add = partial(roads.start_adding, file_name=file.name, content=file.getbuffer(), name=name)
        action_button("Replace roads" if replaces else "Add roads", add, type="primary", disabled=busy)
