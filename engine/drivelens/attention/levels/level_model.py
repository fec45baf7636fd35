"""A network with what it needs to judge a window of measures, and its file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from drivelens.arrays import Floats, Ints
from drivelens.attention.fqhnn.categories import Categories, count_known, quantiles
from drivelens.attention.fqhnn.network import Memory, Network
from drivelens.attention.fqhnn.quantification import Axis, membership_curves
from drivelens.attention.levels.recordings import LEVELS, UNLABELLED, Recording
from drivelens.learning.cards import Card
from drivelens.learning.model_files import ModelFile

STATISTICS = ["mean", "spread", "lowest", "median", "highest"]  # lowest and highest leave out a tenth
CURVE_POINTS = 60
SO_FAR = "_so_far"
OVERLAP = 2  # windows that share each row, within training or within one verdict


@dataclass(frozen=True)
class Form:
    """The paper's form learns from every row and averages its output. The improved one learns from statistics."""

    window: float  # seconds or, where rows have no times, rows
    paper: bool = False
    categories: int = 5
    long_memory: bool = False  # each column's running mean is an input too, and later windows count for more
    ordered: bool = False  # medium is what lies between low and high, and has no signs of its own

    def cut(self, recording: Recording, overlap: int = OVERLAP, labelled: bool = True) -> tuple[Floats, Ints]:
        source = recording.with_running_means() if self.long_memory else recording
        windows, levels = source.windows(self.window, overlap)
        kept = (levels != UNLABELLED) | (not labelled)
        return windows[kept], levels[kept]

    def shares(self, count: int) -> Floats:
        """Of each window in the verdict on a whole recording. A running mean means little until it has settled."""
        weights = np.arange(1.0, count + 1) ** 2 if self.long_memory else np.ones(count)
        return np.asarray(weights / max(weights.sum(), 1))

    def examples(self, windows: Floats) -> NDArray[Any]:
        """Windows x rows x columns, to windows x examples x inputs."""
        if self.paper:
            return windows.transpose(2, 0, 1).astype(np.float32, order="C").transpose(1, 2, 0)  # input by input
        ordered = np.swapaxes(windows, 1, 2).astype(np.float32, order="C")
        ordered.sort()
        middles, unknown = quantiles(ordered, [0.1, 0.5, 0.9]), np.isnan(ordered)
        count = np.maximum(count_known(ordered), 1)
        ordered -= middles[..., 1:2].astype(np.float32)  # about the median, so that the squares keep their precision
        ordered[unknown] = 0
        offset = np.einsum("wcr->wc", ordered) / count
        spread = np.sqrt(np.maximum(np.einsum("wcr,wcr->wc", ordered, ordered) / count - offset**2, 0))
        statistics = np.dstack([middles[..., 1] + offset, spread, middles])
        statistics[unknown[..., (ordered.shape[-1] - 1) // 4]] = np.nan  # seen for under a quarter of the window
        return statistics.reshape(len(windows), 1, windows.shape[2] * len(STATISTICS))


class Reference(NamedTuple):
    """A sample of the training examples, from which the quantification functions are drawn."""

    memberships: Floats
    levels: Ints
    weights: Floats


@dataclass(frozen=True, eq=False)
class LevelModel:
    columns: list[str]
    timed: bool
    form: Form
    network: Network
    reference: Reference

    @property
    def inputs(self) -> list[tuple[str, str]]:
        """The column and the statistic behind each of the network's inputs."""
        columns = self.columns + [column + SO_FAR for column in self.columns if self.form.long_memory]
        return [(column, name) for column in columns for name in (["mean"] if self.form.paper else STATISTICS)]

    @cached_property
    def axis(self) -> Axis:
        return Axis.of(self.network)

    @cached_property
    def curves(self) -> tuple[Floats, Floats]:
        """The quantification functions: places along the axis, and each level's share at each."""
        memberships, levels, weights = self.reference
        places = self.axis.place(memberships)
        grid = np.linspace(places.min(), places.max(), CURVE_POINTS)
        return grid, membership_curves(grid, places, levels, weights, len(LEVELS))

    def memberships(self, windows: Floats) -> Floats:
        """The network is linear in these, so their mean over a window gives its mean output."""
        return np.asarray(self.network.categories.memberships(self.form.examples(windows)).mean(axis=1, dtype=float))

    def pooled_memberships(self, recording: Recording) -> Floats | None:
        """For one verdict on a whole recording. None when it holds too few measures."""
        windows, _ = self.form.cut(recording, labelled=False)
        return np.tensordot(self.form.shares(len(windows)), self.memberships(windows), 1) if len(windows) else None

    def to_file(self, card: Card, parts: dict[str, bytes] | None = None) -> ModelFile:
        network = self.network
        settings = {"columns": self.columns, "timed": self.timed, "form": asdict(self.form)}
        arrays = {
            "knots": network.categories.knots,
            "penalties": np.array([network.p1, network.p2]),
            **asdict(network.memory),
            **self.reference._asdict(),
            "memberships": self.reference.memberships.astype(np.float16),  # they are only ever drawn
        }
        return ModelFile(card, settings, arrays, parts or {})

    @classmethod
    @lru_cache(maxsize=8)
    def of(cls, file: ModelFile) -> Self:
        form, arrays = Form(**file.settings["form"]), file.arrays
        categories = Categories(arrays["knots"], fuzzy=not form.paper)
        p1, p2 = arrays["penalties"]
        network = Network(categories, Memory(arrays["gram"], arrays["cross"]), p1, p2, form.ordered)
        reference = Reference(arrays["memberships"].astype(float), arrays["levels"], arrays["weights"])
        return cls(file.settings["columns"], file.settings["timed"], form, network, reference)

    def reads(self, columns: Sequence[str]) -> bool:
        return set(self.columns) <= set(columns)
