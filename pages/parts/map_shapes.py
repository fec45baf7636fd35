"""What a map draws: lines, areas, dots and labels. Sizes are in pixels, unless their name ends in M, for metres.

A line or a dot with a "tooltip" shows it as plain text, and a dot's "id" is what a click on it reports.
"""

from typing import Any

from pages.parts.theme import channels

Shape = dict[str, Any]
Layer = list[Shape]  # all made alike
Position = list[float]  # longitude and latitude
Colour = list[int]  # as `channels` gives it

LABEL_PX = 13
WHITE = channels("#ffffff")


def line(path: list[Position], colour: Colour, width: float, **more: Any) -> Shape:
    """With an "endColour", it fades to that."""
    return {"kind": "line", "path": path, "colour": colour, "width": width, **more}


def area(rings: list[list[Position]], colour: Colour, rim: Colour) -> Shape:
    return {"kind": "area", "paths": rings, "colour": colour, "rim": rim}


def disc(position: Position, colour: Colour, rim: Colour = WHITE, **more: Any) -> Shape:
    """It needs a "radius" or a "radiusM"."""
    return {"kind": "dot", "position": position, "colour": colour, "rim": rim, **more}


def label(position: Position, text: str, halo: bool = True, **more: Any) -> Shape:
    """It may have an "offset", a "colour" other than the theme's, and a "sizeM" to shrink to with the map."""
    return {"kind": "label", "position": position, "text": text, "size": LABEL_PX, "halo": halo, **more}
