"""The features that tell the classes apart best, and all of them at once on two axes."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from drivelens.trajectory.answers import in_words
from drivelens.trajectory.study import Study
from pages.parts.charts import show_chart
from pages.parts.downloads import download_table
from pages.parts.text import label, plain_html
from pages.parts.trajectories.track_map import class_colours

BOX_PLOTS = 6
MAX_DOTS = 3000


def show_features(study: Study, key: str) -> None:
    ranking = study.separations
    varied = ranking[~ranking.index.str.extract(r"(\w+)", expand=False).duplicated()]  # one for each first word
    names = st.multiselect(
        "Features, with the most telling first",
        list(ranking.index),
        default=list(varied.index[:BOX_PLOTS]),
        format_func=label,
        key=f"{key}-features",
    )
    with st.grid(3, min_column_width=280):
        for name in names:
            with st.card(label(name), caption=f"The class explains {ranking[name]:.0%} of its variation."):
                show_chart(_boxes(study, name), f"{key}-box-{name}", height=200)
    st.caption(
        "A box covers the middle half of a class's tracks, and its whiskers cover 90%. Values are in metres, seconds "
        f"and radians. One step is {in_words(study.model.settings['interval_s'])}."
    )
    with st.card("All features on two axes", caption="Each dot is a track. Those that move alike lie close."):
        show_chart(_scatter(study), f"{key}-components", height=420)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Download the features of every track:", width="content")
        download_table("features", lambda: study.answers.join(study.features), f"{key}-features")


def _boxes(study: Study, name: str) -> go.Figure:
    by_class = study.features[name].groupby(study.answers["label"])
    boxes = []
    for kind, colour in class_colours(study.classes).items():
        low, q1, median, q3, high = (
            [value] for value in by_class.get_group(kind).quantile([0.05, 0.25, 0.5, 0.75, 0.95])
        )
        x = [plain_html(label(kind))]
        boxes.append(
            go.Box(x=x, lowerfence=low, q1=q1, median=median, q3=q3, upperfence=high, marker_color=colour, name="")
        )
    layout = {"showlegend": False, "xaxis": {"type": "category", "fixedrange": True}, "yaxis": {"fixedrange": True}}
    return go.Figure(boxes, layout)


def _scatter(study: Study) -> go.Figure:
    places, shares = study.components
    shown = study.answers.sample(min(len(places), MAX_DOTS), random_state=0)
    dots = [
        go.Scatter(
            x=np.round(places[rows.index, 0], 2),
            y=np.round(places[rows.index, 1], 2),
            name=plain_html(label(kind)),
            mode="markers",
            marker={"color": colour, "opacity": 0.7, "size": 7},
            hovertext=[plain_html(name) for name in rows["trajectory_id"]],
            hoverinfo="text+name",
        )
        for kind, colour in class_colours(study.classes).items()
        for rows in [shown[shown["label"] == kind]]
    ]
    axes = {
        axis: {"title": f"{order} component, {share:.0%} of the variance", "zeroline": False}
        for axis, order, share in zip(("xaxis", "yaxis"), ("First", "Second"), shares, strict=True)
    }
    return go.Figure(dots, axes)
