"""Every use of Streamlit's private names. Check this file before raising the cap on its version in pyproject.toml."""

from functools import cache
from pathlib import Path

from streamlit import config, file_util, runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.web.server.server_util import get_url


def read_settings_beside(script: str) -> None:
    """Any ASGI server but Streamlit's own would miss the config.toml beside the script."""
    config._main_script_path = script


def serve_under(base_path: str) -> None:
    config.set_option("server.baseUrlPath", base_path.lstrip("/"))


def url_at(address: str) -> str:
    """The dashboard's URL, with the port that the server was given or has found free."""
    return get_url(f"[{address}]" if ":" in address else address)


def type_of_download(name: str) -> str:
    """The MIME type of a file that a page offers. Empty if there is no such file."""
    file = runtime.get_instance().media_file_mgr.read_file(name)
    return file.mimetype if file else ""


def forget_uploads() -> None:
    """Frees this page's uploads, which Streamlit would keep in memory for as long as the tab is open."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)


@cache
def scripts_of(element: str) -> list[str]:
    """Their addresses, relative to a screen. The browser fetches each when it first meets such an element."""
    folder = Path(file_util.get_static_dir(), "static", "js")
    return [f"./static/js/{path.name}" for path in folder.glob(f"{element}.*.js")]
