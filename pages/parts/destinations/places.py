"""The fleet's places, the flows between them, and where and when trips start."""

import calendar

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from drivelens.destination.model import DestinationModel
from drivelens.destination.places import Places
from drivelens.destination.space import to_degrees
from drivelens.units import KM
from pages.parts.charts import show_chart
from pages.parts.destinations.layers import LIKELY, bubbles, flow_arcs, numbers, place_name
from pages.parts.formats import current_formats
from pages.parts.maps import show_map
from pages.parts.text import plain
from pages.parts.theme import NEUTRAL, PRIMARY, dot, rgba

DAYS = {"Every day": [*range(7)], "Weekdays": [*range(5)], "Weekends": [5, 6]} | {
    name: [day] for day, name in enumerate(calendar.day_name)
}
LISTED, MAPPED, LISTED_FLOWS = 8, 25, 5


def where_to_wait(model: DestinationModel) -> None:
    places, demand = model.predictor.known.places, model.demand
    with st.grid(2, min_column_width=260):
        days = DAYS[st.selectbox("Days", DAYS)]
        first_hour, end_hour = st.slider("Hours, local time", 0, 24, (0, 24), format="%d:00")
    busiest = demand.where_to_wait(days, first_hour, end_hour).head(MAPPED)
    if busiest.empty:
        st.info("No trip started in those hours. The chart below shows when they do.")
    else:
        chosen, shares = busiest.index.to_numpy(), busiest["share"].to_numpy()
        latitude, longitude = to_degrees(places.centres[chosen[:LISTED]])
        map_column, list_column = st.columns([3, 2])
        with map_column:
            notes = [f"{trips:.1f} trips a day" for trips in busiest["per_day"]]
            layers = [bubbles(places, chosen, shares / shares[0] / 2, PRIMARY, notes), numbers(places, chosen[:LISTED])]
            show_map(layers, (latitude, longitude), "destination-wait", simulated=model.card.source == "simulated")
        with list_column:
            best = plain(place_name(places, chosen[0]))
            st.markdown(f"**Wait at {best}.** {shares[0]:.0%} of trips in these hours start there.")
            rows = {
                "Trips a day": busiest["per_day"].iloc[:LISTED].map("{:.1f}".format).tolist(),
                "Share": [f"{share:.0%}" for share in shares[:LISTED]],
                "Latitude": [f"{north:.4f}" for north in latitude],
                "Longitude": [f"{east:.4f}" for east in longitude],
            }
            st.table(
                pd.DataFrame(rows, [plain(place_name(places, place)) for place in chosen[:LISTED]]), border="horizontal"
            )
    st.markdown("**When trips start**")
    week = go.Heatmap(
        z=(demand.starts.sum(axis=0) / demand.days.clip(1)[:, None]).round(1).tolist(),
        x=[f"{hour}:00" for hour in range(24)],
        y=list(calendar.day_abbr),
        colorscale=[[0, rgba(PRIMARY, 0.06)], [1, rgba(PRIMARY, 1)]],
        colorbar={"thickness": 8, "outlinewidth": 0, "title": {"text": "Trips an hour", "side": "right"}},
        xgap=2,
        ygap=2,
        hovertemplate="%{y} %{x}: %{z} trips an hour<extra></extra>",
    )
    axis = {"fixedrange": True, "showgrid": False}
    layout = {"xaxis": axis | {"dtick": 3}, "yaxis": axis | {"autorange": "reversed"}}
    show_chart(go.Figure(week, layout), "destination-week", 240)


def show_places(model: DestinationModel) -> None:
    places, flows = model.predictor.known.places, model.demand.flows
    notes = [f"{arrivals:,} arrivals" for arrivals in places.arrivals]
    sizes = places.arrivals / places.arrivals.max() * min(1 / 3, 15 / len(places))  # smaller in a crowd
    layers = [bubbles(places, np.arange(len(places)), sizes, NEUTRAL, notes), flow_arcs(places, flows)]
    layers.append(numbers(places, np.unique(flows[:LISTED_FLOWS, :2])))
    in_view = to_degrees(places.centres[flows[:, :2].ravel()] if len(flows) else places.centres)
    map_column, chart_column = st.columns([3, 2])
    with map_column:
        show_map(layers, in_view, "destination-places", 540, model.card.source == "simulated")
        st.caption(
            f"{dot(NEUTRAL)} {len(places)} places: the larger the dot, the more trips end there. "
            f"The lines are the {len(flows)} commonest journeys, from {dot(PRIMARY)} to {dot(LIKELY)}."
        )
    with chart_column:
        main = [
            (plain(f"{place_name(places, origin)} to {place_name(places, end)}"), f"{trips:,}")
            for origin, end, trips in flows[:LISTED_FLOWS]
        ]
        st.table(pd.DataFrame(main, columns=["Commonest journeys", "Trips"]), border="horizontal", hide_index=True)
        with st.expander(f"Why {len(places)} places?"):
            _elbow_chart(places)


def _elbow_chart(places: Places) -> None:
    formats, (counts, mean_km) = current_formats(), places.elbow.T
    curve = go.Scatter(
        x=counts,
        y=formats.in_distance(mean_km * KM).round(3),
        mode="lines+markers",
        line_color=PRIMARY,
        marker={"color": [PRIMARY] * (len(counts) - 1) + [LIKELY], "size": [5] * (len(counts) - 1) + [11]},
        hoverinfo="x+y",
    )
    layout = {
        "xaxis": {"title": "Places", "fixedrange": True},
        "yaxis": {"title": f"Average {formats.distance_unit} to a place", "rangemode": "tozero", "fixedrange": True},
    }
    show_chart(go.Figure(curve, layout), "destination-elbow", 220)
    st.caption("DriveLens adds places until trips start and end close to one.")
