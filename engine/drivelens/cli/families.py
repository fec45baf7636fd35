"""`train`, `predict`, `evaluate` and `compare`, the same for every model family, and `rebuild` for shipped models."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from drivelens.cli.reading import with_reading_options
from drivelens.cli.terminal import printable, progress_bar, write_table
from drivelens.errors import DriveLensError
from drivelens.ingest import ReadOptions
from drivelens.learning.workflows import workflow_of
from drivelens.wording import counted

Files = Annotated[list[Path], typer.Argument(help="Labelled files.")]
Variant = Annotated[str | None, typer.Option(help="Which form of the method to use. Give any other word to list them.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print everything as JSON.")]


def _commands_of(family: str, summary: str) -> typer.Typer:
    commands = typer.Typer(help=summary, no_args_is_help=True)

    @commands.command()
    @with_reading_options
    def train(
        files: Files,
        out: Annotated[Path, typer.Option(help="The model file to write.")],
        reading: ReadOptions,
        variant: Variant = None,
    ) -> None:
        """Train a model, and show how it does on data that it did not learn from."""
        from drivelens.cli.model_text import show_card

        with progress_bar() as progress:
            model = workflow_of(family, variant).train(files, reading, variant, progress)
        model.save(out)
        show_card(model.card)

    @commands.command()
    @with_reading_options
    def predict(
        model: Path, file: Path, out: Annotated[Path, typer.Option(help="The CSV file to write.")], reading: ReadOptions
    ) -> None:
        """Apply a model to a file."""
        from drivelens.learning.model_files import load_checked

        workflow = workflow_of(family)
        answers = workflow.predict(load_checked(model, family, workflow.check), file, reading)
        write_table(answers, out)
        typer.echo(printable(f"Wrote {counted(len(answers), 'row')} to {out}."))

    @commands.command()
    @with_reading_options
    def evaluate(files: Files, reading: ReadOptions, variant: Variant = None, as_json: AsJson = False) -> None:
        """Test the method on parts of the files that it did not learn from, beside a simpler baseline."""
        from drivelens.cli.model_text import show_evaluations, show_json

        with progress_bar() as progress:
            evaluations = workflow_of(family, variant).evaluate(files, reading, variant, progress)
        (show_json if as_json else show_evaluations)(evaluations)

    @commands.command()
    @with_reading_options
    def compare(files: Files, reading: ReadOptions, as_json: AsJson = False) -> None:
        """Run the paper's comparisons on the files."""
        from drivelens.cli.model_text import show_comparisons, show_json

        with progress_bar() as progress:
            comparisons = workflow_of(family).compare(files, reading, progress)
        (show_json if as_json else show_comparisons)(comparisons)

    return commands


FAMILIES = {
    family: _commands_of(family, summary)
    for family, summary in {
        "events": "Learn harsh events from labelled trips.",
        "maneuvers": "Learn maneuvers from labelled trips.",
        "destination": "Predict where trips will end.",
        "trajectory": "Classify tracks of any moving object.",
        "attention": "Analyse a video of a driver, or learn attention levels.",
    }.items()
}


def rebuild(
    name: Annotated[str, typer.Argument(help="The shipped model, such as events. Give any other word to list them.")],
    real_data: Annotated[Path | None, typer.Option(help="Public recordings, for the card's real figures.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write here, and leave the shipped model as it is.")] = None,
) -> None:
    """Train a shipped model again from its seed, with its card and comparisons."""
    from drivelens.cli.model_text import show_evaluations
    from drivelens.learning.registry import SHIPPED, shipped_path

    if name not in SHIPPED:
        raise DriveLensError(f"“{name}” is not a shipped model: use {', '.join(SHIPPED)}.")
    with progress_bar() as progress:
        model = import_module(f"drivelens.{SHIPPED[name]}.shipped").build(name, real_data, progress)
    model.save(out or shipped_path(name))
    show_evaluations(model.card.evaluations)
