"""A live camera: JPEG frames and the driver's requests in, what their screen should show out."""

import io
import math
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import cv2
import numpy as np
from PIL import Image

from drivelens.attention.faces.face import Picture
from drivelens.attention.faces.geometry import Reading
from drivelens.attention.faces.sight import Sight
from drivelens.attention.levels.calibration import Calibration, Change
from drivelens.attention.levels.explanation import backdrop_of, judge
from drivelens.attention.levels.fatigue import BLINKS_NEEDED, fatigue_level, fatigue_model
from drivelens.attention.levels.guide import Guide
from drivelens.attention.levels.readiness import readiness_model
from drivelens.attention.levels.recordings import LEVELS
from drivelens.attention.watching.alerts import UnjudgedWarning
from drivelens.attention.watching.baseline import Baseline
from drivelens.attention.watching.blinks import BLINKS_NEED_FPS
from drivelens.attention.watching.monitor import Moment, Monitor
from drivelens.attention.watching.session import MAX_SESSION_S
from drivelens.errors import DriveLensError

MAX_FRAME_BYTES, MAX_FRAME_SIDE = 500_000, 1280
WORKING_SIDE = 640  # a page sends smaller frames to keep up, which must not look like a face that has moved
VERDICT_EVERY_S = 0.5

Message = dict[str, Any]


class LiveSession:
    """For one thread at a time. `change` alters the calibration where it is kept, and gives back the result."""

    def __init__(self, sight: Sight, calibration: Calibration, change: Callable[[Change], Calibration]) -> None:
        self.monitor = Monitor(Baseline())
        self._sight, self._change = sight, change
        self._general, self._fatigue_model = readiness_model(), fatigue_model()
        self._guide: Guide | None = None
        self._unjudged = UnjudgedWarning()
        self._time_s = 0.0
        self._judged_s = -math.inf
        self._fatigue: tuple[int, str | None] = 0, None  # the number of blinks, and what they said
        self._overruling = False, False, False  # an alert, a hand at the ear and unjudged eyes change the level at once
        self._news: Message = {}
        self._use(calibration)

    def see(self, time_s: float, jpeg: bytes) -> Message:
        if time_s > MAX_SESSION_S:
            raise DriveLensError(f"A session ends after {MAX_SESSION_S / 3600:.0f} hours. Save it, and start another.")
        picture = _decode(jpeg)
        reading = self._sight.look(time_s, picture)
        shares = (reading.points[:, :2] / picture.shape[1::-1]).round(4).ravel().tolist() if reading else None
        return self.follow(time_s, reading) | {"points": shares}

    def follow(self, time_s: float, reading: Reading | None) -> Message:
        step_s, self._time_s = time_s - self._time_s, time_s
        if reading and not (self._guide and self._guide.is_acting):
            self.monitor.baseline.learn(time_s, reading)
        if self._guide:  # acted drowsiness must not count against the driver, so the session does not see it
            moment = self._guided(self._guide, step_s, reading)
        else:
            moment = self.monitor.watch(time_s, reading)
            self._news["unjudged"] = unjudged = self._unjudged.update(time_s, moment.state)
            overruling = bool(moment.alert), self.monitor.finder.lasted_s("phone") >= 0, unjudged
            if time_s - self._judged_s >= VERDICT_EVERY_S or overruling != self._overruling:
                self._overruling = overruling
                self._judge()
        news, self._news = self._news, {}
        return self._gauges(moment) | news

    def obey(self, request: str) -> None:
        """A level, which marks the present moment, or one of the requests below. Anything else is ignored."""
        try:
            if request in LEVELS and not self._guide:
                self._mark(request)
            elif request == "reset":
                self._learn(lambda _: Calibration(), "Your examples are forgotten.")
            elif request in ("desk", "road"):
                self.monitor.at_desk = request == "desk"
            elif request in ("recentre", "calibrate"):
                self.monitor.baseline.recentre()
                self._sight.forget_seat()
                self._guide = Guide(self.monitor) if request == "calibrate" else self._guide
                self._news["notice"] = "" if self._guide else "Look at the road for three seconds."
            elif request == "cancel":
                self._guide = None
        except DriveLensError as error:
            self._news["notice"] = str(error)

    def _mark(self, level: str) -> None:
        stretch = self.monitor.samples(self._general.form.window).assign(label=level)
        if level == "high" and stretch["alert_stage"].any():
            raise DriveLensError("There was an alert just now, so these seconds cannot count as high attention.")
        self._learn(
            lambda kept: kept.with_stretch(stretch, time.time()),
            f"Learned: this is {level} attention.",
        )

    def _guided(self, guide: Guide, step_s: float, reading: Reading | None) -> Moment:
        moment = guide.watch(step_s, reading)
        if guide.step is None:
            self._guide = None
            try:
                self._learn(guide.lessons(time.time()).joined, "Done. The model has learned how you look.")
            except DriveLensError as error:
                self._news["notice"] = str(error)
        return moment._replace(alert=None)

    def _learn(self, change: Change, notice: str) -> None:
        self._use(self._change(change))
        self._news["notice"] = notice

    def _use(self, calibration: Calibration) -> None:
        self.calibration, self._model = calibration, calibration.adapt(self._general)
        self.greet()

    def greet(self) -> None:
        """The next answer will hold all that a page needs, for one that has just connected."""
        self._news |= {"backdrop": asdict(backdrop_of(self._model)), "lessons": len(self.calibration)}
        self._judged_s = -math.inf

    def _judge(self) -> None:
        samples, blinks = self.monitor.samples(self._model.form.window), self.monitor.finder.blinks
        (verdict,) = judge(samples, np.array([len(samples) - 1]), self._model)
        if len(blinks) != self._fatigue[0]:
            self._fatigue = len(blinks), fatigue_level(blinks, self._fatigue_model)
        self._judged_s = self._time_s
        self._news |= {"verdict": verdict and asdict(verdict), "fatigue": self._fatigue[1]}
        self._news |= {"blinks": len(blinks), "blinks_needed": BLINKS_NEEDED, "blinks_need_fps": BLINKS_NEED_FPS}

    def _gauges(self, moment: Moment) -> Message:
        numbers = moment.measures._asdict() | {"perclos": moment.perclos}
        return {
            "state": moment.state.name.lower(),
            "measures": {name: None if math.isnan(value) else round(value, 3) for name, value in numbers.items()},
            "yawning": self.monitor.finder.is_yawning,
            "alert": moment.alert and {"stage": moment.alert.stage, "message": moment.alert.message},
            "guide": self._guide and self._guide.prompt,
        }


def _decode(jpeg: bytes) -> Picture:
    """The size is read first, since a small file can unpack to a huge picture."""
    try:
        fits = (
            len(jpeg) <= MAX_FRAME_BYTES and max(Image.open(io.BytesIO(jpeg), formats=["JPEG"]).size) <= MAX_FRAME_SIDE
        )
    except (OSError, Image.DecompressionBombError):
        fits = False
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) if fits else None
    if picture is None:
        raise DriveLensError(
            f"A frame must be a JPEG of up to {MAX_FRAME_SIDE} pixels and {MAX_FRAME_BYTES // 1000} kB."
        )
    scale = WORKING_SIDE / max(picture.shape[:2])
    return picture if scale == 1 else cv2.resize(picture, None, fx=scale, fy=scale)
