"""Tracks on a map, in the colours of their classes."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import streamlit as st

from drivelens.recording import Fixes
from pages.parts.map_shapes import line
from pages.parts.maps import positions, show_map
from pages.parts.text import label, plain
from pages.parts.theme import CATEGORICAL, NEUTRAL, channels
from pages.parts.trips.trip_map import legend

MAX_TRACKS = 200  # more only hide one another
MAX_POINTS = 120  # of one track


def class_colours(classes: Sequence[str]) -> dict[str, str]:
    return dict(zip(classes, cycle(CATEGORICAL)))


def show_tracks(
    tracks: Sequence[Fixes],
    ids: Sequence[str],
    labels: Sequence[str],
    classes: Sequence[str],
    key: str,
    simulated: bool,
) -> None:
    colours = class_colours(classes)
    shown = np.random.default_rng(0).permutation(len(tracks))[:MAX_TRACKS]
    thinned = [_thinned(tracks[row]) for row in shown]
    paths = [
        line(
            positions(track.latitude, track.longitude),
            channels(colours.get(labels[row], NEUTRAL), 0.75),
            width=2,
            tooltip=f"{ids[row]}: {labels[row]}",
        )
        for row, track in zip(shown, thinned, strict=True)
    ]
    fit = np.hstack([[track.latitude, track.longitude] for track in thinned])
    st.caption(legend({plain(label(name)): colour for name, colour in colours.items()}))
    show_map([paths], (fit[0], fit[1]), key, height=380, simulated=simulated)
    if len(tracks) > MAX_TRACKS:
        st.caption(f"{MAX_TRACKS} of the {len(tracks):,} tracks, drawn at random.")


def _thinned(track: Fixes) -> Fixes:
    return track[np.linspace(0, len(track) - 1, min(len(track), MAX_POINTS), dtype=int)]
