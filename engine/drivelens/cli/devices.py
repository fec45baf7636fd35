"""`drivelens devices`."""

import json
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from drivelens.cli.terminal import printable
from drivelens.live.apps import APPS, FOLDER, OFFERED, OTHER, setup_of

DASHBOARD = "http://127.0.0.1:8501"

devices = typer.Typer(help="Connect phones, trackers and folders that trips arrive from.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="As `drivelens devices list` shows it.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the token and address as JSON.")]


@devices.command()
def add(
    name: Annotated[str, typer.Argument(help="Such as: Van 3's phone.")],
    app: Annotated[str, typer.Option(help=f"What sends the reports: {', '.join(OFFERED)}.")] = OTHER,
    vehicle: Annotated[str | None, typer.Option(help="By default, a vehicle named after the device.")] = None,
    driver: Annotated[str | None, typer.Option(help="Whose trips these are.")] = None,
    folder: Annotated[Path | None, typer.Option(help="Import the files that appear in this folder.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add a device, and print its token and how to set it up. The token cannot be shown again."""
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.devices import add_device

    app = FOLDER if folder else app
    _print_setup(app, add_device(open_store(), LOCAL_MANAGER, name, app, vehicle, driver, folder).token, as_json)


def _print_setup(app: str, token: str | None, as_json: bool) -> None:
    from drivelens.services import open_store
    from drivelens.services.devices import public_address
    from drivelens.serving.settings import load_sign_in

    address = public_address(open_store()) or ((sign_in := load_sign_in()) and str(sign_in.url)) or DASHBOARD
    setup = setup_of(app, address, token) if token else None
    if as_json:
        print(json.dumps({"token": token, "address": setup and setup.address}))
    elif setup is None:
        print("Its files are imported while `drivelens serve` or `drivelens devices listen` runs.")
    else:
        print(f"Token:   {token}\nAddress: {setup.address}\n")
        print("\n".join(f"{number}. {step}" for number, step in enumerate(setup.steps, start=1)))
        if setup.configuration:
            print(f"\n{setup.configuration}")
        if setup.qr_code and sys.stdout.isatty():
            import segno

            segno.make_qr(setup.qr_code).terminal(compact=True)
        if address == DASHBOARD:
            print("\nOnly this machine can reach that address. For others, see: drivelens devices listen --help")


@devices.command("list")
def show() -> None:
    """List the devices, and when each last reported."""
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.devices import list_devices, status_of
    from drivelens.services.live.fleet import hidden_vehicles

    store, now = open_store(), time.time()
    table, hidden = list_devices(store, LOCAL_MANAGER), hidden_vehicles(store, LOCAL_MANAGER, now)
    for device in table.to_dict("records"):
        problem = f" Last problem: {device['problem']}" if isinstance(device["problem"], str) else ""
        print(printable(f"{device['name']} ({APPS[device['app']].title}): {status_of(device, now, hidden)}.{problem}"))
    if table.empty:
        print("No devices yet. Add one with: drivelens devices add NAME")


@devices.command()
def revoke(name: Name) -> None:
    """Stop a device from reporting, by revoking its token. Its trips stay."""
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.devices import device_named, revoke_device

    revoke_device(store := open_store(), LOCAL_MANAGER, device_named(store, LOCAL_MANAGER, name))
    print(printable(f"The token of “{name}” no longer works."))


@devices.command()
def renew(name: Name, as_json: AsJson = False) -> None:
    """Print a new token for a device. Its earlier one stops working."""
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.devices import device_named, list_devices, renew_token

    device_id = device_named(store := open_store(), LOCAL_MANAGER, name)
    app = str(list_devices(store, LOCAL_MANAGER).set_index("id").at[device_id, "app"])
    _print_setup(app, renew_token(store, LOCAL_MANAGER, device_id), as_json)


@devices.command()
def remove(name: Name) -> None:
    """Disconnect a device, or stop watching a folder. Its trips stay."""
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.devices import device_named
    from drivelens.services.live.disconnecting import remove_device

    remove_device(store := open_store(), LOCAL_MANAGER, device_named(store, LOCAL_MANAGER, name))
    print(printable(f"“{name}” was removed. Its trips stay."))


@devices.command()
def listen(
    host: Annotated[str, typer.Option(help="0.0.0.0 takes reports from other machines.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 5055,
    address: Annotated[str | None, typer.Option(help="Where devices reach it: https://gps.example.com.")] = None,
) -> None:
    """Receive devices' reports without exposing the dashboard. On the internet, put an HTTPS proxy in front."""
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.devices import set_public_address
    from drivelens.serving import listener

    if address:
        set_public_address(open_store(), LOCAL_MANAGER, address)
    listener.listen(host, port)
