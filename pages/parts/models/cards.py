"""A model's card: how it measured first, and how it was made one click deeper."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import streamlit as st

from drivelens.learning.cards import Card, Comparison, Evaluation
from pages.parts.layout import show_tabs
from pages.parts.models.comparisons import show_comparison, show_importance, show_losses
from pages.parts.models.evaluations import SOURCES, show_evaluation
from pages.parts.text import plain

Titled = TypeVar("Titled", Evaluation, Comparison)


def show_card(card: Card, key: str) -> None:
    st.markdown(f"**{plain(card.title)}** &nbsp; based on {SOURCES[card.source]}")
    if card.source == "yours" and card.limits:  # a user decides on these, so they cannot wait behind a tab
        st.warning(_limits(card), icon=":material/warning:")
    sections: dict[str, tuple[object, Callable[[], None]]] = {
        "Results": (card.evaluations, lambda: show_evaluations(card.evaluations, key)),
        "Comparisons": (card.comparisons, lambda: show_comparisons(card.comparisons, key)),
        "What it relies on": (card.importance, lambda: show_importance(card.importance, key)),
        "Training": (card.losses, lambda: show_losses(card.losses, key)),
        "Method and limits": (True, lambda: _show_origin(card)),
    }
    show_tabs({name: show for name, (content, show) in sections.items() if content}, f"{key}-tabs")


def show_evaluations(evaluations: Sequence[Evaluation], key: str) -> None:
    index, evaluation = _choose("Test", evaluations, key)
    show_evaluation(evaluation, f"{key}-evaluation-{index}")


def show_comparisons(comparisons: Sequence[Comparison], key: str) -> None:
    index, comparison = _choose("Comparison", comparisons, key)
    show_comparison(comparison, f"{key}-comparison-{index}")


def _choose(what: str, choices: Sequence[Titled], key: str) -> tuple[int, Titled]:
    titles = [choice.title for choice in choices]
    names = [
        f"{choice.title} ({choice.source})" if titles.count(choice.title) > 1 else choice.title for choice in choices
    ]
    if len(choices) == 1:
        return 0, choices[0]
    index = st.selectbox(what, range(len(choices)), format_func=names.__getitem__, key=f"{key}-{what}", width=520)
    return index, choices[index]


def _limits(card: Card) -> str:
    return "**Limits**\n" + "".join(f"\n- {plain(limit)}" for limit in card.limits)


def _show_origin(card: Card) -> None:
    st.markdown(f"**Method.** {plain(card.method)}")
    st.markdown(f"**Data.** {plain(card.data)}")
    if card.limits:
        st.markdown(_limits(card))
    if card.rebuild:
        st.markdown("**To train it again**")
        st.code(card.rebuild, language=None)
