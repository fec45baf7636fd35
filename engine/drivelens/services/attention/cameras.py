"""Live cameras. A recording is held by the server, so that it outlasts a cut connection, a reload and a closed tab.

A copy is kept on disk as it grows, so that it outlasts the server too.
"""

import secrets
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from drivelens.attention.levels.calibration import Calibration, Change
from drivelens.attention.levels.report import judged
from drivelens.attention.watching.session import MAX_SESSION_S
from drivelens.errors import DriveLensError
from drivelens.progress import Progress
from drivelens.services.attention.calibrations import change_calibration, load_calibration
from drivelens.services.attention.unsaved_sessions import (
    Unsaved,
    discard_unsaved_of,
    is_waiting,
    keep_unsaved,
    list_unsaved,
)
from drivelens.store import Store, Viewer

if TYPE_CHECKING:
    from drivelens.attention.live import LiveSession, Message

QUIET_S = 2.0  # a camera that has sent nothing for this long is paused, whatever its connection claims
LONGEST_PAUSE_S = 30 * 60.0  # then it is let go, which frees its models and leaves its copy on disk
TAKEN_OVER = "This recording was stopped or continued in another tab. Reload this page to see it."
DRIVER_DELETED = "This driver was deleted, and the recording with them."

_by_ticket: "WeakValueDictionary[str, Camera]" = WeakValueDictionary()
_recording: dict[str, "Camera"] = {}  # by the id of the copy on disk


class Camera:
    """One page's camera, which its socket finds by the ticket. A `line` stands for one connection."""

    def __init__(self, store: Store, viewer: Viewer) -> None:
        self.store, self.viewer, self.ticket = store, viewer, secrets.token_urlsafe()
        self.driver_id: int | None = None
        self.dlib_predictor: Path | None = None
        self.heard_at = time.time()
        self._live: LiveSession | None = None
        self._line: object | None = None
        self._why_cut = TAKEN_OVER
        self._unsaved: Unsaved | None = None  # of the latest recording
        self._first_frame = 0.0  # by the monotonic clock
        self._guest = Calibration()
        self._turn = threading.Lock()
        self._writing = threading.RLock()  # taken before `_turn`; frames do not wait for the disk
        _by_ticket[self.ticket] = self

    @property
    def is_recording(self) -> bool:
        """Also while it is paused."""
        return self._unsaved is not None and self._unsaved.id in _recording

    @property
    def is_watching(self) -> bool:
        return self._line is not None and time.time() - self.heard_at < QUIET_S

    def connect(self, line: object, progress: Progress) -> None:
        """Starts a recording, or carries on with the one that is under way. The newest connection takes over."""
        from drivelens.attention.faces.sight import open_sight  # no screen waits for OpenCV
        from drivelens.attention.live import LiveSession

        with self._turn:
            if self._unsaved and self._unsaved.finished and is_waiting(self.store, self._unsaved):
                raise DriveLensError(TAKEN_OVER)
            if not (self._live and self.is_recording):
                self._guest = Calibration()
                self._live = LiveSession(open_sight(self.dlib_predictor, progress), self._calibration(), self._change)
            self._live.greet()
            self._line, self._why_cut = line, TAKEN_OVER

    def disconnect(self, line: object) -> None:
        self._hang_up(line)
        self.keep_copy()  # a server that is stopping closes its sockets first

    def see(self, line: object, arrived: float, jpeg: bytes) -> "Message":
        """`arrived` is by the monotonic clock."""
        with self._turn:
            live, self.heard_at = self._held_by(line), time.time()
            if not self.is_recording:
                self._begin(arrived)
            try:
                return live.see(arrived - self._first_frame, jpeg)
            except DriveLensError as error:
                fault = error
        self.finish(str(fault))
        raise fault

    def obey(self, line: object, request: str) -> None:
        with self._turn:
            self._held_by(line).obey(request)

    def keep_copy(self) -> None:
        """A full disk must not stop the alerts, so it is reported only by `finish`."""
        with suppress(OSError):
            self._write(finished=False)

    def finish(self, fault: str = "") -> None:
        with self._writing:
            self._hang_up(self._line)
            try:
                self._write(finished=True, fault=fault)
            except OSError as error:
                raise DriveLensError(f"The recording could not be kept: {error.strerror}. Press Stop again.") from error
            self.let_go()

    def let_go(self) -> None:
        with self._writing, self._turn:
            self._live = self._line = None
            if self._unsaved:
                _recording.pop(self._unsaved.id, None)

    def let_go_if_about(self, driver_id: int) -> None:
        if self._unsaved and self._unsaved.is_about(driver_id):
            self._why_cut = DRIVER_DELETED
            self.let_go()

    def _hang_up(self, line: object) -> None:
        """A camera that is covered or frozen sends nothing, and the session must show that even at its end."""
        with self._turn:
            if line is None or self._line is not line:
                return
            self._line = None
            if self._live and self.is_recording:
                self._live.monitor.wait_until(min(time.monotonic() - self._first_frame, MAX_SESSION_S))

    def _begin(self, arrived: float) -> None:
        self._unsaved = Unsaved(
            owner=self.viewer, source="camera", driver_id=self.driver_id, started_at=self.heard_at, finished=False
        )
        self._first_frame, _recording[self._unsaved.id] = arrived, self

    def _write(self, finished: bool, fault: str = "") -> None:
        with self._writing:
            with self._turn:
                if not (self._live and self._unsaved and self.is_recording):
                    return
                session, calibration = self._live.monitor.session("camera"), self._live.calibration
            if session.duration_s:
                unsaved = self._unsaved.model_copy(update={"finished": finished, "fault": fault})
                keep_unsaved(self.store, unsaved, judged(session, calibration), self._guest)
                self._unsaved = unsaved

    def _held_by(self, line: object) -> "LiveSession":
        if self._live is None or self._line is not line:
            raise DriveLensError(self._why_cut)
        return self._live

    def _calibration(self) -> Calibration:
        return self._guest if self.driver_id is None else load_calibration(self.store, self.viewer, self.driver_id)

    def _change(self, change: Change) -> Calibration:
        if self.driver_id is not None:
            return change_calibration(self.store, self.viewer, self.driver_id, change)
        self._guest = change(self._guest)
        return self._guest


def camera_of(ticket: str) -> Camera | None:
    return _by_ticket.get(ticket)


def camera_for(store: Store, viewer: Viewer, own: Camera | None) -> Camera:
    """The page's own camera if it is recording, else the viewer's latest that was left paused."""
    for camera in list(_recording.values()):
        if time.time() - camera.heard_at > LONGEST_PAUSE_S:
            camera.let_go()
    own = own if own and own.viewer == viewer else None
    if own and own.is_recording:
        return own
    theirs = [c for c in list(_recording.values()) if (c.store.home, c.viewer) == (store.home, viewer)]
    paused = [camera for camera in theirs if not camera.is_watching]
    return max(paused, key=lambda camera: camera.heard_at) if paused else own or Camera(store, viewer)


def forget_recordings_of(store: Store, driver_id: int) -> None:
    """Erases a deleted driver's unsaved sessions. Their cameras stop first, or those would write them again."""
    for camera in list(_recording.values()):
        if camera.store.home == store.home:
            camera.let_go_if_about(driver_id)
    discard_unsaved_of(store, driver_id)


def ended_recordings(store: Store, viewer: Viewer) -> list[Unsaved]:
    """The viewer's unsaved camera sessions that no camera is adding to, newest first."""
    return [unsaved for unsaved in list_unsaved(store, viewer, "camera") if unsaved.id not in _recording]
