"""Distances, speeds, times and counts as a manager reads them."""

from dataclasses import dataclass

from drivelens.units import KM, KMH, MILE, MPH


@dataclass(frozen=True, slots=True)
class Units:
    distance_unit: str
    metres: float  # in one `distance_unit`
    speed_unit: str
    metres_per_s: float  # in one `speed_unit`

    @property
    def per_100(self) -> float:
        """Turns a rate per 100 km into one per 100 `distance_unit`."""
        return self.metres / KM

    def distance(self, metres: float) -> str:
        distance = metres / self.metres
        return f"{distance:,.{1 if 0 < distance < 10 else 0}f} {self.distance_unit}"

    def speed(self, metres_per_s: float) -> str:
        return f"{metres_per_s / self.metres_per_s:.0f} {self.speed_unit}"


METRIC, IMPERIAL = Units("km", KM, "km/h", KMH), Units("mi", MILE, "mph", MPH)


def counted(number: float, thing: str) -> str:
    """Such as "1 trip" and "2,000 trips"."""
    return f"{number:,.0f} {thing}{'' if round(number) == 1 else 's'}"


def listed(words: list[str]) -> str:
    """The words as a sentence would list them: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def distinct_names(*names: object) -> list[str]:
    """Each once, since a driver is often named after their vehicle. What is no text, such as NaN, is left out."""
    return [name for name in dict.fromkeys(names) if isinstance(name, str) and name]


def duration(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{seconds:.0f} s" if seconds < 60 else f"{hours:,} h {minutes} min" if hours else f"{minutes} min"
