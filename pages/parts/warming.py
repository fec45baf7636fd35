"""Loading what the screens need while the browser is still loading the page, so that no first view waits for it."""

import logging
import time
from importlib import import_module

from drivelens.services import open_store
from drivelens.services.preloading import preload
from pages.parts.shell.screens import HOME, LOADING, SCREENS

GIVE_WAY_S = 0.3


def warm_up() -> None:
    """The home screen and its figures come first. The other screens give way to anyone who is waiting."""
    try:
        with LOADING:
            _prepare_home()
        preload(open_store())
        time.sleep(GIVE_WAY_S)
        for module in [*(screen.module for screen in SCREENS.values()), "drivelens.motion"]:
            with LOADING:
                import_module(module)
            time.sleep(0.001)  # or this thread would take the lock again at once
        with LOADING:
            _prepare_the_rest()
    except Exception:  # the screen that meets the same failure reports it, and the others still open
        logging.getLogger(__name__).debug("The screens could not be loaded ahead.", exc_info=True)


def _prepare_home() -> None:
    from pages.parts import panels

    import_module(SCREENS[HOME].module)
    panels.compile_templates()


def _prepare_the_rest() -> None:
    from drivelens.services import demo_fleet
    from pages.parts import charts

    charts.template()
    demo_fleet.warm_up()
