"""How a model did on data that it had not seen, beside its baseline."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from drivelens.learning.cards import Evaluation, Source
from drivelens.learning.metrics import Confusion
from pages.parts.charts import show_chart
from pages.parts.layout import Figure, figures
from pages.parts.text import label, plain, plain_html
from pages.parts.theme import FAIR, NEUTRAL, POOR, PRIMARY, rgba

Cell = tuple[str, str]  # the true class and the predicted one

SOURCES: dict[Source, str] = {
    "real": ":green-badge[Real recordings]",
    "simulated": ":violet-badge[Simulated data]",
    "yours": ":blue-badge[Your data]",
}
COUNTS, SHARES = "Counts", "Percent"
CELL_PX = 44
KAPPA_HELP = "Cohen's kappa is 0 for answers that are no better than guessing, and 1 for perfect ones."
F1_HELP = "F1 counts both misses and false finds. It is 100% when there are neither."
BASELINE_HELP = "The baseline is a simpler method, tested on the same data. A model should do at least as well."
COLUMNS_HELP = "Precision is the share of its answers that were right. Recall is the share of true cases that it found."


def show_evaluation(evaluation: Evaluation, key: str) -> None:
    st.caption(
        f"{SOURCES[evaluation.source]} {_sentence(evaluation.split)}  \nBaseline: {_sentence(evaluation.baseline)}"
    )
    if confusion := evaluation.confusion:
        figures(*headlines(confusion, evaluation.baseline_confusion, evaluation.per_event))
        with st.grid(2, min_column_width=420):
            with st.container():
                show_confusion(confusion, key, per_event=evaluation.per_event)
            show_classes(confusion, evaluation.baseline_confusion, evaluation.per_event)
    if evaluation.figures:
        show_figures(evaluation.figures)


def show_confusion(confusion: Confusion, key: str, pickable: bool = False, per_event: bool = False) -> Cell | None:
    """With `pickable`, returns the cell that the viewer has clicked."""
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
        reading = "Each row is a true class, and each column is the model's answer. Right answers lie on the diagonal."
        st.markdown("**Confusion matrix**", width="content", help=reading)
        view = st.segmented_control(
            "Cells", [COUNTS, SHARES], default=COUNTS, required=True, key=f"{key}-cells", label_visibility="collapsed"
        )
    names = [plain_html(label(name)) for name in confusion.classes]
    if per_event:
        names[0] = "Nothing"
    matrix = _matrix(np.array(confusion.counts), names, view == SHARES)
    height = 110 + CELL_PX * max(len(names), 3)
    clicked = show_chart(matrix, f"{key}-confusion", height, "rerun" if pickable else "ignore")
    if not pickable or not clicked.selection.points:
        return None
    point = clicked.selection.points[0]
    return confusion.classes[round(point["y"])], confusion.classes[round(point["x"])]


def show_figures(rows: Mapping[str, Mapping[str, float]]) -> None:
    """A row per method, and a column per figure."""
    table = pd.DataFrame.from_dict({name: dict(row) for name, row in rows.items()}, orient="index")
    shown = table.apply(lambda column: column.map(format_of(str(column.name))))
    st.table(shown.rename(index=plain, columns=plain), border="horizontal")


def format_of(figure: str) -> Callable[[float], str]:
    """Cards hold plain numbers, so a share is known by its name."""
    is_share = figure.endswith((" rate", "% radius")) or figure in ("does not know", "said", "happened")
    return percent if is_share else number


def number(value: float) -> str:
    """Three significant digits, or a whole number as it is."""
    if np.isnan(value):
        return "–"
    return f"{value:,.0f}" if abs(value) >= 99.95 or value % 1 == 0 else f"{value:#.3g}"


def percent(share: float) -> str:
    return "–" if np.isnan(share) else f"{share:.1%}"


def _sentence(text: str) -> str:
    return plain(text[:1].upper() + text[1:].removesuffix(".") + ".")


def headlines(confusion: Confusion, baseline: Confusion | None, per_event: bool = False) -> list[Figure]:
    if per_event:  # nobody counts the events that rightly were not found, and accuracy and kappa need them
        return [
            *found_and_false(confusion),
            Figure("F1 score", percent(confusion.event_f1), F1_HELP),
            *([Figure("Baseline's F1", percent(baseline.event_f1), BASELINE_HELP)] if baseline else []),
        ]
    agreement = f"{KAPPA_HELP} This counts as {confusion.kappa_band} agreement."
    return [
        Figure("Accuracy", percent(confusion.accuracy), "The share of its answers that were right."),
        *([Figure("Baseline", percent(baseline.accuracy), BASELINE_HELP)] if baseline else []),
        Figure("Kappa", f"{confusion.kappa:.2f}", agreement),
        *([Figure("Baseline's kappa", f"{baseline.kappa:.2f}")] if baseline else []),
    ]


def found_and_false(events: Confusion) -> list[Figure]:
    return [
        Figure("Found", f"{events.hits:,} of {events.true:,}", "True cases that the model found and named rightly."),
        Figure("False finds", f"{events.found - events.hits:,}", "It reported these where no such thing happened."),
    ]


def show_classes(confusion: Confusion, baseline: Confusion | None, per_event: bool = False) -> None:
    scores = confusion.per_class().iloc[1 if per_event else 0 :]
    table = scores[["precision", "recall", "f1"]].rename(columns=str.capitalize)
    if baseline:
        table["Baseline F1"] = baseline.per_class()["f1"]
    shown = table.map(percent).assign(Cases=scores["examples"].map("{:,}".format))
    with st.container():
        st.table(shown.rename(index=lambda name: plain(label(name))), border="horizontal")
        st.caption(COLUMNS_HELP)


def _matrix(counts: np.ndarray, names: list[str], normalised: bool) -> go.Figure:
    """Shaded by each cell's share of its true class, so that a rare class shows as clearly as a common one."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    true, predicted = np.indices(counts.shape).reshape(2, -1)
    cells = list(zip(true, predicted, counts.ravel(), shares.ravel(), strict=True))
    shading = go.Heatmap(
        z=np.where(np.eye(len(names)), shares, -np.sqrt(shares)).tolist(),  # even a few mistakes stand out
        zmin=-1,
        zmax=1,
        colorscale=[[0, rgba(POOR, 0.5)], [0.5, rgba(NEUTRAL, 0.08)], [1, rgba(PRIMARY, 0.5)]],
        showscale=False,
        xgap=2,
        ygap=2,
        hoverinfo="skip",
    )
    numbers = go.Scatter(  # a heatmap's own cells cannot be selected
        x=predicted.tolist(),
        y=true.tolist(),
        mode="markers+text",
        marker={"size": CELL_PX - 8, "color": rgba(NEUTRAL, 0)},
        selected={"marker": {"color": rgba(FAIR, 0.6)}},
        unselected={"textfont": {"color": NEUTRAL}},
        textfont={"size": 13, "weight": 600},
        text=["" if not count else f"{share:.0%}" if normalised else f"{count:,}" for *_, count, share in cells],
        hovertext=[f"{names[row]} taken for {names[col]}: {count:,} ({share:.1%})" for row, col, count, share in cells],
        hoverinfo="text",
    )
    ticks = {"tickvals": list(range(len(names))), "ticktext": names}
    axis = ticks | {"fixedrange": True, "showgrid": False, "zeroline": False}
    layout = {
        "xaxis": axis | {"title": "Predicted", "autotickangles": [0, 90], "range": [-0.5, len(names) - 0.5]},
        "yaxis": axis | {"title": "True", "range": [len(names) - 0.5, -0.5]},
        "hoverdistance": 3 * CELL_PX,  # a click anywhere in a cell picks it
    }
    return go.Figure([shading, numbers], layout)
