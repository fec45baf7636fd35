"""One camera recording, as measures only."""

import io
import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from drivelens.arrays import Bools, Floats, runs
from drivelens.attention.faces.geometry import PARAMETERS
from drivelens.attention.watching.blinks import BLINKS_NEED_FPS, Blink
from drivelens.attention.watching.measures import Measures, State
from drivelens.spans import Span

Source = Literal["camera", "video", "simulated"]
SAMPLE_HZ = 10
MAX_SESSION_S = 12 * 3600.0  # longer than a legal shift
TABLE_COLUMNS = [*Measures._fields, *PARAMETERS]
SIGNS = ["state", "alert_stage", "hand_at_ear", "perclos"]
COLUMNS = [*SIGNS, *TABLE_COLUMNS]
LONG_GLANCE_S = 2.0  # the usual line between a check of the mirrors and a distraction
UNJUDGED_WITHIN_S = 60
_FACTS = b"PANDAS_ATTRS"  # where pandas keeps `attrs`, which are not used since it copies them for every column

Outlines = NDArray[np.uint8]
NO_OUTLINE: Outlines = np.zeros((68, 2), np.uint8)


def outline_of(points: Floats) -> Outlines:
    """The face's points, centred in a square of 256: enough to draw what it did, in 136 bytes."""
    flat = points[:, :2]
    low, high = flat.min(axis=0), flat.max(axis=0)
    return np.asarray((flat - (low + high) / 2) * 250 / (high - low).max() + 128, np.uint8)


@dataclass(frozen=True, eq=False)
class Session:
    source: Source
    samples: pd.DataFrame  # COLUMNS at SAMPLE_HZ, and a `label` where the true level is known
    episodes: list[Span]
    alerts: list[Span]  # the kind is the cause
    blinks: list[Blink]
    frames: int | None = None  # how many were watched; the first format did not say
    outlines: Outlines | None = None  # one for each second; the first format kept none
    judgement: bytes | None = None  # the levels as they were reviewed, packed by `levels.report`
    standstills: Sequence[Span] = ()  # of the vehicle, known once the session is saved to a trip

    @property
    def duration_s(self) -> float:
        return len(self.samples) / SAMPLE_HZ

    @property
    def times_s(self) -> Floats:
        return np.arange(len(self.samples)) / SAMPLE_HZ

    @property
    def observed(self) -> Bools:
        """For each sample, whether the driver's face was in view."""
        return np.asarray(self.samples["state"] < State.NO_FACE)

    @property
    def under_way(self) -> Bools:
        """For each sample, whether the driver was in view, and not at a standstill."""
        return self.observed & ~self.during(self.standstills)

    @property
    def counted(self) -> Bools:
        """For each sample, whether it speaks for or against the driver.

        Unjudged eyes may be closed, so a stretch with mostly those is no safe driving. Its glances go with it, or a
        driver in sunglasses would be judged on their glances alone.
        """
        state = self.samples["state"]
        lead = (state == State.EYES_NOT_VISIBLE).astype(int) - (state <= State.EYES_CLOSED)
        unjudged = lead.rolling(UNJUDGED_WITHIN_S * SAMPLE_HZ, min_periods=1, center=True).sum().to_numpy() > 0
        return self.under_way & (~unjudged | self.during(s for s in self.episodes if s.kind == "eyes_closed"))

    def during(self, spans: Iterable[Span]) -> Bools:
        inside = np.zeros(len(self.samples), bool)
        for span in spans:
            inside[round(span.start_s * SAMPLE_HZ) : round(span.end_s * SAMPLE_HZ)] = True
        return inside

    @property
    def counted_s(self) -> float:
        return float(self.counted.sum() / SAMPLE_HZ)

    @property
    def counted_alerts(self) -> list[Span]:
        """Those that did not lie wholly within a standstill."""
        return [
            alert
            for alert in self.alerts
            if not any(stop.start_s <= alert.start_s and alert.end_s <= stop.end_s for stop in self.standstills)
        ]

    @property
    def inattentive(self) -> Bools:
        """For each sample, whether the eyes were closed, or in a long glance away, while it counted."""
        glances = (s for s in self.episodes if s.kind == "look_away" and s.end_s - s.start_s >= LONG_GLANCE_S)
        return (self.during(s for s in self.episodes if s.kind == "eyes_closed") | self.during(glances)) & self.counted

    @property
    def observed_s(self) -> float:
        return float(self.observed.sum() / SAMPLE_HZ)

    @property
    def inattentive_s(self) -> float:
        return float(self.inattentive.sum() / SAMPLE_HZ)

    def seconds_in(self, state: State) -> float:
        return float((self.samples["state"] == state).sum() / SAMPLE_HZ)

    def stretches_in(self, state: State) -> list[Span]:
        starts, ends = runs(np.asarray(self.samples["state"] == state))
        edges = zip((starts / SAMPLE_HZ).tolist(), (ends / SAMPLE_HZ).tolist(), strict=True)
        return [Span(state.name.lower(), start_s, end_s) for start_s, end_s in edges]

    @property
    def frame_rate(self) -> float | None:
        """Frames a second, over the time that was watched."""
        watched_s = self.duration_s - self.seconds_in(State.NOT_WATCHED)
        return self.frames / watched_s if self.frames and watched_s else None

    @property
    def shows_blinks(self) -> bool:
        """False when the frames were too slow, or the eyes never in sight, so that no blinks does not mean none."""
        quick = self.frame_rate is None or self.frame_rate >= BLINKS_NEED_FPS
        watched = self.seconds_in(State.NOT_WATCHED) < self.duration_s / 2 or bool(self.blinks)
        return quick and watched and bool(self.samples["eye_openness"].notna().any())

    @property
    def is_labelled(self) -> bool:
        return "label" in self.samples

    def table(self) -> pd.DataFrame:
        """Time, every measure and the label: what a model learns from."""
        table = self.samples.drop(columns=SIGNS)
        table.insert(0, "time", self.times_s)
        return table

    def to_bytes(self) -> bytes:
        """Parquet, with the episodes in its metadata."""
        samples = self.samples.copy()
        if self.outlines is not None:
            rows = samples.index[::SAMPLE_HZ]
            samples["outline"] = pd.Series([outline.tobytes() for outline in self.outlines], rows, object)
        facts = {
            "source": self.source,
            "episodes": [astuple(span) for span in self.episodes],
            "alerts": [astuple(span) for span in self.alerts],
            "standstills": [astuple(span) for span in self.standstills],
            "blinks": self.blinks,
            "frames": self.frames,
            "judgement": self.judgement and b64encode(self.judgement).decode(),
        }
        table, file = pa.Table.from_pandas(samples), io.BytesIO()
        table = table.replace_schema_metadata(table.schema.metadata | {_FACTS: json.dumps(facts)})
        pq.write_table(table, file, compression="zstd", use_dictionary=False)  # measures seldom repeat
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        table = pq.read_table(io.BytesIO(content))
        saved, samples = json.loads(table.schema.metadata[_FACTS]), table.to_pandas()
        samples.attrs, outlines = {}, None
        if "outline" in samples:
            outlines = np.frombuffer(b"".join(samples.pop("outline").dropna()), np.uint8).reshape(-1, *NO_OUTLINE.shape)
        if "hand_at_ear" not in samples:  # the first format saw no hands
            samples.insert(SIGNS.index("hand_at_ear"), "hand_at_ear", np.float32(0))
        episodes, alerts, stops = (
            [Span(*span) for span in saved.get(name, ())] for name in ("episodes", "alerts", "standstills")
        )
        blinks = [Blink(*blink) for blink in saved["blinks"]]
        judgement = b64decode(saved.get("judgement") or "") or None
        return cls(saved["source"], samples, episodes, alerts, blinks, saved.get("frames"), outlines, judgement, stops)
