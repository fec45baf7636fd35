"""A picture in, a reading out, with either tracker."""

from pathlib import Path

from drivelens.attention.faces.eyes import see_pupil, wears_sunglasses, without_haze
from drivelens.attention.faces.face import Face, Hands, Picture, Tracker
from drivelens.attention.faces.focus import see_detail
from drivelens.attention.faces.geometry import HandPlace, Reading, nearer_eye_share, read_faces
from drivelens.attention.faces.models import fetch_models
from drivelens.attention.faces.seat import Seat
from drivelens.progress import Progress, quietly

HIDDEN_FOR_S = 8.0  # how long a face may stay behind its own hand before it counts as gone


class Sight:
    """Follows one driver through a run of pictures."""

    def __init__(self, tracker: Tracker, hands: Hands | None = None) -> None:
        self._tracker, self._hands = tracker, hands
        self._last: tuple[float, Reading] | None = None

    def look(self, time_s: float, picture: Picture) -> Reading | None:
        """Nothing when the driver's face is not in view."""
        if face := self._tracker.track(time_s, picture):
            self._last = time_s, self._read(picture, face)
        seat = self._tracker.seat.driver
        if not self._last or not seat or time_s - self._last[0] > HIDDEN_FOR_S:
            return None
        hand = self._hands.place(time_s, picture, seat) if self._hands else HandPlace.ELSEWHERE
        if face:
            return self._last[1]._replace(hand=hand)
        return self._last[1]._replace(hand=hand, clear=False) if hand == HandPlace.OVER_MOUTH else None

    def forget_seat(self) -> None:
        self._tracker.seat = Seat()

    def _read(self, picture: Picture, face: Face) -> Reading:
        (reading,) = read_faces(face.points[None], face.pupils[None])
        share, picture = float(nearer_eye_share(reading.yaw)), without_haze(picture)
        (first, first_glare), (second, second_glare) = (see_pupil(picture, face.points, eye) for eye in (36, 42))
        return reading._replace(
            eye=max(reading.eye - self._tracker.shut_eye, 0),
            eyes_covered=wears_sunglasses(picture, face.points, nearer_side=-1 if reading.yaw > 0 else 1),
            pupil=share * first + (1 - share) * second,
            detail=see_detail(picture, face.points),
            glare=share * first_glare + (1 - share) * second_glare > 0.4,
            clear=face.clear,
        )


def open_sight(dlib_predictor: Path | None = None, progress: Progress = quietly) -> Sight:
    """MediaPipe's models, fetched if need be, unless dlib's predictor is named. Each loads only its own library."""
    if dlib_predictor:
        from drivelens.attention.faces.dlib_tracker import DlibTracker

        return Sight(DlibTracker(dlib_predictor))
    from drivelens.attention.faces.hands import HandFinder
    from drivelens.attention.faces.mesh_tracker import MeshTracker

    models = fetch_models(progress)
    return Sight(MeshTracker(models), HandFinder(models))
