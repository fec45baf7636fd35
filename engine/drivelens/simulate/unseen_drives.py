"""The simulated drives on which the shipped event and maneuver models are tested. Neither learns from them."""

from collections.abc import Iterator
from typing import Any

from drivelens.simulate import Drive, random_drive

SEEDS = range(20_000, 20_090)
MOUNTS = ("upright", "flat", "tilted")
DEVICES: dict[str, dict[str, Any]] = {
    "all sensors": {"gps": True, "accel": True, "gyro": True},
    "no gyroscope": {"gps": True, "accel": True, "gyro": False},
    "no GPS": {"gps": False, "accel": True, "gyro": True},
    "GPS alone": {"gps": True, "accel": False, "gyro": False, "mag": False, "fix_interval_s": 1},
}
SPLIT = f"{len(SEEDS)} drivers that it did not learn from, with the phone upright, flat or tilted"


def unseen_drives() -> Iterator[tuple[str, list[Drive]]]:
    """The same drives as each kind of device logs them, with a title."""
    for sensors, device in DEVICES.items():
        drives = [random_drive(seed, mount=MOUNTS[seed % len(MOUNTS)], **device) for seed in SEEDS]
        yield f"Simulated, {sensors}", drives
