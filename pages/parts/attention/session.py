"""A finished session: its summary, its timeline with the explanation of any moment, and its episodes."""

import json
from base64 import b64encode

import numpy as np
import pandas as pd
import streamlit as st

from drivelens.attention.levels.explanation import EYES_LOST_S, MAX_VERDICTS
from drivelens.attention.levels.recordings import LEVELS, levels_of
from drivelens.attention.levels.report import Report, report_of
from drivelens.attention.levels.wording import FATIGUE
from drivelens.attention.watching.measures import State
from drivelens.attention.watching.session import SAMPLE_HZ, Session
from drivelens.spans import Span, spans_of
from pages.parts.attention.components import session_view
from pages.parts.downloads import download_table
from pages.parts.formats import duration
from pages.parts.layout import Figure, figures
from pages.parts.text import counted

EPISODES = {  # each one's name, and its colour's
    "eyes_closed": ("Eyes closed", "low"),
    "look_away": ("Looking away", "medium"),
    "yawn": ("Yawn", "medium"),
    "phone": ("Hand at ear", "medium"),
    "no_face": ("No face", "none"),
}
LAPSED_HELP = (
    "The share of time with the eyes closed for 1 second or more, or looking away for 2 seconds or more. "
    "Time when the eyes were not clearly visible is left out."
)
FULL_EYE = 1.25  # the top of the eye's trace


def show_model_origin(from_simulation: bool) -> None:
    if from_simulation:
        st.caption(
            ":violet-badge[Learned from simulated faces] The attention level has not been tested on real drivers. "
            "Alerts do not depend on it: they sound after a fixed number of seconds."
        )


def show_session(session: Session, key: str) -> None:
    report = report_of(session)
    _show_figures(report)
    for caution in report.cautions:
        st.warning(caution, icon=":material/visibility_off:")
    session_view(key=f"{key}-view", data=json.dumps(_view_of(report), default=vars))
    if any(span.kind == "phone" for span in session.episodes):
        st.caption("A hand held at the ear counts as a phone call. DriveLens does not look for the phone itself.")
    if standing_s := (session.observed & ~session.under_way).sum() / SAMPLE_HZ:
        st.caption(f"The vehicle stood still for {duration(standing_s)}. The figures above leave that time out.")
    if lessons := report.judgement.lessons:
        st.caption(f"The model had learned from {counted(lessons, 'example')} that this driver gave it.")
    show_model_origin(report.judgement.from_simulation)
    with st.expander("What happened when, and the measurements as a file"):
        _show_episodes([span for span in session.episodes if span.kind in EPISODES])
        if session.shows_blinks:
            st.caption(f"DriveLens also counted {counted(len(session.blinks), 'blink')}.")
        st.caption("The download has a row of face measurements for every tenth of a second, and no pictures.")
        download_table("attention", session.table, f"{key}-measures")


def _show_episodes(episodes: list[Span]) -> None:
    if not episodes:
        st.markdown("No closed eyes, glances away, yawns or phone calls were found.")
        return
    rows = [
        (EPISODES[s.kind][0], f"{s.start_s // 60:.0f}:{int(s.start_s % 60):02}", s.end_s - s.start_s) for s in episodes
    ]
    seconds = {"Seconds": st.column_config.NumberColumn(format="%.1f")}
    st.dataframe(pd.DataFrame(rows, columns=["What", "Start", "Seconds"]), hide_index=True, column_config=seconds)


def _show_figures(report: Report) -> None:
    session, shares = report.session, report.level_shares
    yawns = sum(span.kind == "yawn" for span in session.episodes)
    lapsed = f"{session.inattentive_s / session.counted_s:.1%}" if session.counted_s else "–"
    high_help = f"The share of the {duration(session.observed_s)} with a face in view in which attention was high."
    figures(
        Figure("High attention", f"{shares['high']:.0%}" if shares else "–", high_help),
        Figure("Eyes off the road", lapsed, LAPSED_HELP),
        Figure("Alerts", f"{len(session.counted_alerts):,}"),
        Figure("Yawns", f"{yawns:,}" if session.observed_s else "–"),
    )


def _view_of(report: Report) -> dict[str, object]:
    """It opens on the least attentive moment, which is what a reader comes for."""
    lowest = [verdict.scores[0] - LEVELS.index(verdict.level) if verdict else -np.inf for verdict in report.verdicts]
    return {
        "duration": report.session.duration_s,
        "times": report.judgement.times_s,
        "verdicts": report.verdicts,
        "opening": int(np.argmax(lowest)),
        "backdrop": report.judgement.backdrop,
        "lanes": _lanes(report),
        "fatigue": [(FATIGUE[span.kind], span.start_s, span.end_s) for span in report.judgement.fatigue],
        "faces": _faces(report),
    }


def _faces(report: Report) -> list[str] | None:
    """The face's points at each moment that was judged, a byte for each coordinate."""
    if (outlines := report.session.outlines) is None:
        return None
    return [b64encode(outlines[int(time_s)].tobytes()).decode() for time_s in report.judgement.times_s]


def _lanes(report: Report) -> list[dict[str, object]]:
    session = report.session
    openness = session.samples["eye_openness"]
    trace = openness.groupby(np.arange(len(openness)) * MAX_VERDICTS // len(openness)).mean().clip(upper=FULL_EYE)
    heights = np.ma.masked_invalid(trace.to_numpy(float) / FULL_EYE).round(2).tolist()
    lanes = [
        _lane("Attention", report.levels) | {"tall": True},
        _lane("True level" if session.source == "simulated" else "EEG headset", _label_spans(session)),
        _lane("Fatigue", report.judgement.fatigue),
        {"name": "Eyes open", "trace": heights, "tall": True},
        *(
            _lane(name, [s for s in session.episodes if s.kind == kind], tone)
            for kind, (name, tone) in EPISODES.items()
        ),
        _lane("Eyes unclear", _lasting(session.stretches_in(State.EYES_NOT_VISIBLE)), "none"),
        _lane("Not recorded", session.stretches_in(State.NOT_WATCHED), "none"),
        _lane("Standing still", list(session.standstills), "none"),
        _lane("Alerts", session.alerts, "low"),
    ]
    return [lane for lane in lanes if lane.get("spans") != []]


def _lasting(spans: list[Span]) -> list[Span]:
    return [span for span in spans if span.end_s - span.start_s >= EYES_LOST_S]


def _lane(name: str, spans: list[Span], tone: str | None = None) -> dict[str, object]:
    return {"name": name, "spans": [(tone or s.kind, round(s.start_s, 1), round(s.end_s, 1)) for s in spans]}


def _label_spans(session: Session) -> list[Span]:
    levels = levels_of(session.samples)
    return spans_of(np.arange(len(levels)) / SAMPLE_HZ, levels, LEVELS)
