"""Papers: the five methods that DriveLens builds on, each with its figure beside ours and a way to see it working."""

import streamlit as st

from pages.parts.context import current_viewer
from pages.parts.layout import heading
from pages.parts.links import go_to, link_to
from pages.parts.papers.claims import Paper, papers
from pages.parts.papers.events import show_events
from pages.parts.papers.lstm import show_lstm
from pages.parts.papers.maneuvers import show_maneuvers

SHOWN_HERE = {"events": show_events, "maneuvers": show_maneuvers, "destination": show_lstm}


def show() -> None:
    current_viewer().require_manager()
    every, family = papers(), st.query_params.get("paper", "")
    if family in SHOWN_HERE:
        st.button("All papers", icon=":material/arrow_back:", type="tertiary", on_click=st.query_params.clear)
        heading(every[family].topic, every[family].idea)
        SHOWN_HERE[family]()
        return
    heading(
        "Papers",
        "DriveLens builds on five research papers. Most of them used private data, so their results and ours come "
        "from different recordings.",
    )
    for family, paper in every.items():
        _show_paper(family, paper)
    link_to("models", "See every model's full results")


def _show_paper(family: str, paper: Paper) -> None:
    card = st.card(paper.topic)
    if card.header_extras.button("See it working", icon=":material/play_arrow:", key=f"see-{family}"):
        _open(family)
    with card:
        st.caption(f"*{paper.title}* ({paper.authors})")  # a card's own caption is cut off after two lines
        st.markdown(paper.idea)
        with st.grid(2, min_column_width=260, gap="medium"):
            st.markdown(f":gray[**The paper's result**]  \n{paper.theirs}")
            st.markdown(f":primary[**Our result**]  \n{paper.ours}")


def _open(family: str) -> None:
    """Two of the methods have a screen of their own, which opens on a sample."""
    if family == "trajectory":
        go_to("trajectories")
    if family == "attention":
        go_to("attention", tab="Sample")
    st.query_params["paper"] = family
    st.rerun()
