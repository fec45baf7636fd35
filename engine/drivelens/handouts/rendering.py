"""Markup from templates. Every value is escaped on its way in, so what a user typed stays text."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pandas import notna

from drivelens import wording
from drivelens.behaviours import registry
from drivelens.behaviours.base import MIN_RANKED_M, MIN_SCORED_M
from drivelens.scoring import display, formula
from drivelens.scoring.periods import day_label
from drivelens.scoring.rankings import RANKINGS

TEMPLATES = Path(__file__).with_name("templates")
BEHAVIOUR_STYLES = " ".join(f".{kind} {{ --band: {colour}; }}" for kind, colour in registry.COLOURS.items())


def environment(*folders: Path) -> Environment:
    """Templates in `folders` may use the figures that the report is drawn with."""
    loader = FileSystemLoader([*folders, TEMPLATES])
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, auto_reload=False
    )
    templates.tests["known"] = notna
    templates.filters |= {"counted": wording.counted, "duration": wording.duration, "day": day_label}
    templates.filters["listed"] = lambda words: wording.listed(list(words))
    templates.filters["label"] = registry.LABELS.__getitem__
    templates.filters["whole"] = "{:,.0f}".format
    templates.globals |= {
        "behaviour_styles": BEHAVIOUR_STYLES,
        "LABELS": registry.LABELS,
        "BEHAVIOURS": registry.BEHAVIOURS,
        "BEHAVIOUR_OF": registry.BEHAVIOUR_OF,
        "COLUMN": registry.COLUMN,
        "RANKINGS": RANKINGS,
        "BANDS": formula.BANDS,
        "BAND_COLOURS": display.BAND_COLOURS,
        "MIN_RANKED_M": MIN_RANKED_M,
        "MIN_SCORED_M": MIN_SCORED_M,
        "band_of": formula.band_of,
        "BAND_FROM": formula.BAND_FROM,
    }
    return templates


_templates = environment()


def render(template: str, **values: object) -> str:
    return _templates.get_template(template).render(values)
