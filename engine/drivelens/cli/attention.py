"""`drivelens attention analyze`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from drivelens.cli.terminal import progress_bar, write_table
from drivelens.errors import DriveLensError

DLIB_HELP = "Track with dlib's shape_predictor_68_face_landmarks.dat, which is licensed for non-commercial use only."


def analyze(
    video: Annotated[Path, typer.Argument(help="A video of the driver's face.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
    measures: Annotated[Path | None, typer.Option(help="Write the face's measurements to this CSV file.")] = None,
    neurosky: Annotated[Path | None, typer.Option(help="Add labels to --measures from this NeuroSky EEG log.")] = None,
    desk: Annotated[bool, typer.Option("--desk", help="Do not count reading a screen as looking away.")] = False,
    dlib_predictor: Annotated[Path | None, typer.Option(help=DLIB_HELP)] = None,
) -> None:
    """Find blinks, closed eyes, yawns, glances away and phone calls in a video. Stores nothing."""
    from drivelens.attention.faces.models import DOWNLOAD_NOTICE, have_models
    from drivelens.attention.levels.report import report_of
    from drivelens.attention.training.neurosky import label_session, read_attention_log
    from drivelens.attention.watching.video import analyze_video

    if neurosky and not measures:
        raise DriveLensError("--neurosky labels the rows that --measures writes: add --measures FILE.csv.")
    log = read_attention_log(neurosky) if neurosky else None
    if video.is_file() and not dlib_predictor and not have_models():
        typer.echo(DOWNLOAD_NOTICE, err=True)
    with progress_bar() as progress:
        session = analyze_video(video, dlib_predictor, desk, progress)
    if measures:
        write_table((session if log is None else label_session(session, log)).table(), measures)
    report = report_of(session)
    typer.echo(json.dumps(report.as_json(), indent=1) if as_json else report.as_text())
