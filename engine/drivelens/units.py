"""Each unit in SI: multiply on the way in, divide on the way out."""

G = 9.80665
DAY_S = 86_400
KM = 1000.0
MILE = 1609.344
KMH = KM / 3600
MPH = MILE / 3600
KNOT = 1852 / 3600
