"""Evaluations and comparisons as text, for the terminal."""

from collections.abc import Sequence

import pandas as pd
from pydantic import BaseModel
from pydantic_core import to_json

from drivelens.cli.terminal import printable
from drivelens.learning.cards import Card, Comparison, Evaluation


def show_json(results: Sequence[BaseModel]) -> None:
    print(to_json([result.model_dump() for result in results], inf_nan_mode="null").decode())


def show_card(card: Card) -> None:
    """Its limits come last, where they are still in view when the command ends."""
    show_evaluations(card.evaluations)
    print(*map(printable, [f"Learned from {card.data}", *(f"- {limit}" for limit in card.limits)]), sep="\n")


def show_evaluations(evaluations: Sequence[Evaluation]) -> None:
    for evaluation in evaluations:
        tables = [_by_row(evaluation.figures)] if evaluation.figures else []
        if confusion := evaluation.confusion:
            rivals = {"model": confusion, evaluation.baseline: evaluation.baseline_confusion}
            overall = {name: rival.overall(evaluation.per_event) for name, rival in rivals.items() if rival}
            counts = pd.DataFrame(confusion.counts, confusion.classes, confusion.classes)
            per_class = confusion.per_class().iloc[int(evaluation.per_event) :]
            tables += [_by_row(overall), per_class, counts.rename_axis(columns="true (rows), predicted (columns)")]
        _show(evaluation, tables)


def show_comparisons(comparisons: Sequence[Comparison]) -> None:
    for comparison in comparisons:
        _show(comparison, [_by_row(comparison.figures)])


def _by_row(figures: dict[str, dict[str, float]]) -> pd.DataFrame:
    return pd.DataFrame.from_dict(figures, orient="index")


def _show(result: Evaluation | Comparison, tables: list[pd.DataFrame]) -> None:
    source = "your" if result.source == "yours" else result.source
    blocks = [f"{result.title} ({source} data; {result.split})", *(t.round(3).to_string(na_rep="-") for t in tables)]
    print(*map(printable, "\n\n".join(blocks).splitlines()), "", sep="\n")
