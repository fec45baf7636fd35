import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pages.parts.maps import MAX_COLOUR_CHANGES, MAX_CORNERS, WORLD_PX, marker_layer, route_layer, text_layer, view_of
from pages.parts.text import WORD_JOINER, plain, plain_html
from pages.parts.trips.trip_charts import BUCKETS, extremes

MARKUP = st.lists(st.sampled_from([*"ab1 \n\\`*_[]()!<>&#|~$:@-.", "www.", "http://", "&amp;", "    "])).map("".join)


@given(MARKUP)
def test_users_text_reads_the_same_after_markdown(text):
    inline = [part for block in MarkdownIt().parse(plain(text)) for part in block.children or []]
    assert {part.type for part in inline} <= {"text"}
    assert "".join(part.content for part in inline).replace(WORD_JOINER, "") == " ".join(text.split())


def test_users_text_is_neither_a_tag_nor_a_template_in_a_chart():
    assert plain_html('<a href="x">%{y}') == "&lt;a href=&#34;x&#34;&gt;%&#123;y}"


def test_a_long_signal_is_thinned_without_losing_a_peak_or_a_gap():
    signal = np.random.default_rng(0).normal(size=360_001)
    signal[[1234, 360_000]] = 9, -9
    signal[50_000:60_000] = np.nan
    kept = signal[extremes(signal)]
    assert len(kept) <= 2 * BUCKETS
    assert (np.nanmax(kept), np.nanmin(kept), np.isnan(kept).any()) == (9, -9, True)


def test_a_long_route_is_thinned_keeps_its_ends_and_breaks_where_gps_was_lost():
    latitude, longitude = np.linspace(50, 51, 100_000), np.linspace(4, 5, 100_000)
    latitude[40_000:41_000] = np.nan
    before, after = (row["path"] for row in route_layer(latitude, longitude))
    assert (before[0], after[-1]) == ([4, 50], [5, 51])
    assert len(before) + len(after) < 100


def test_a_thinned_route_keeps_a_short_detour_and_a_lasting_colour():
    latitude, longitude = np.full(30_000, 50.0), np.linspace(4, 5, 30_000)
    latitude[12_345] = 50.001
    colours = np.where((np.arange(30_000) % 2 == 0) & (longitude < 4.5), "#000000", "#ffffff")
    pieces = route_layer(latitude, longitude, colours)
    assert max(north for piece in pieces for _, north in piece["path"]) == 50.001
    assert len(pieces) <= MAX_COLOUR_CHANGES
    assert pieces[-1]["colour"] == [255] * 4
    assert pieces[-1]["path"][0][0] < 4.501


@pytest.mark.parametrize("count", [0, 1, 2, 3, 50_000])
@pytest.mark.parametrize("step", [0, 1e-4])
def test_a_route_of_any_length_is_drawn_with_few_points(count, step):
    latitude, longitude = 50 + step * np.random.default_rng(0).normal(size=(2, count)).cumsum(axis=1)
    points = sum(len(piece["path"]) for piece in route_layer(latitude, longitude))
    assert min(count, 2) <= points <= MAX_CORNERS + 1


def test_an_event_with_no_position_gets_no_marker():
    markers = marker_layer([np.nan, 50], [np.nan, 4], "#112233", ["lost", "placed"], [1, 2])
    assert [marker["id"] for marker in markers] == [2]
    assert [label["text"] for label in text_layer([np.nan, 50], [np.nan, 4], ["lost", "placed"])] == ["placed"]


def test_a_trip_across_the_date_line_is_shown_close_up():
    view = view_of([-16.8, -16.8], [179.99, -179.99], 400)
    assert abs(view["longitude"]) > 179.9
    assert view["zoom"] > 12


@pytest.mark.parametrize("latitudes", [(10, 80), (59.9, 60.0), (-70, 5)])
def test_a_map_holds_its_northmost_and_southmost_points(latitudes):
    view = view_of(latitudes, [0, 0.01], height_px=500)

    south, north, middle = np.arcsinh(np.tan(np.radians([*latitudes, view["latitude"]])))
    px_per_radian = WORLD_PX * 2 ** view["zoom"] / (2 * np.pi)
    assert 200 < (north - middle) * px_per_radian < 250
    assert 200 < (middle - south) * px_per_radian < 250
