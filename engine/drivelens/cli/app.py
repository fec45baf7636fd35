"""Every command, in the order that `--help` lists them."""

import typer

from drivelens.cli.analyze import analyze
from drivelens.cli.attention import analyze as analyze_video
from drivelens.cli.devices import devices
from drivelens.cli.families import FAMILIES, rebuild
from drivelens.cli.handouts import export, report
from drivelens.cli.imports import import_logs
from drivelens.cli.roads import roads
from drivelens.cli.scores import scores
from drivelens.cli.serve import serve
from drivelens.cli.tokens import tokens
from drivelens.cli.upkeep import backup, check, link, reanalyze, rebuild_sample_fleet, restore

app = typer.Typer(
    help="Driver monitoring from trip logs and a webcam.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(serve)
app.command()(analyze)
app.command("import")(import_logs)
for command in scores, export, report, backup, restore, check, reanalyze, link, rebuild, rebuild_sample_fleet:
    app.command()(command)
app.add_typer(devices, name="devices")
app.add_typer(roads, name="roads")
app.add_typer(tokens, name="tokens")
FAMILIES["attention"].command("analyze")(analyze_video)
for name, commands in FAMILIES.items():
    app.add_typer(commands, name=name)
