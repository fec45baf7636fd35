from dataclasses import replace

import numpy as np

from drivelens.events.features import SIGNALS, signals_of
from drivelens.pipeline import analyze_trip
from drivelens.simulate import around_the_block, simulate


def test_another_processors_rounding_does_not_change_where_there_is_no_swing():
    motion = analyze_trip(simulate(around_the_block()).recording).motion
    nudged = replace(motion, accel_left=motion.accel_left * (1 + 1e-14), yaw_rate=motion.yaw_rate * (1 + 1e-14))
    swings = [SIGNALS.index("sideways swing"), SIGNALS.index("course swing")]

    signs = [np.sign(signals_of(each)[:, swings]) for each in (motion, nudged)]

    np.testing.assert_array_equal(*signs)
    assert (signs[0] == 0).any()
