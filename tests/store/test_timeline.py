from hypothesis import given
from hypothesis import strategies as st

from drivelens.store.parts import Period
from drivelens.store.timeline import Timeline

periods = st.builds(lambda start, seconds: Period(start, start + seconds), st.integers(0, 60), st.integers(0, 20))


@given(st.lists(periods), periods, st.integers(0, 5))
def test_it_finds_what_comparing_with_each_would_find(known, asked, within_s):
    expected = [period for period in known if period.shared_s(asked) >= -within_s]
    assert Timeline(known, lambda period: period).near(asked, within_s) == expected
