"""Training, keeping, choosing and deleting models. All of it is for managers.

A name is one of the registry's, or `TRACK_MODELS` for those that the Trajectories page trains.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from drivelens.errors import DriveLensError
from drivelens.ingest import ReadOptions
from drivelens.jobs.runner import Job, Work, Workspace, save_upload, start_job
from drivelens.learning import registry
from drivelens.learning.cards import Comparison
from drivelens.learning.model_files import ModelFile, load_checked
from drivelens.learning.workflows import workflow_of
from drivelens.paths import BUNDLE
from drivelens.services.jobs import results_of
from drivelens.store import Store, Viewer

TRACK_MODELS = "trajectory"
FAMILY_OF = registry.FAMILY_OF | {TRACK_MODELS: "trajectory"}


@dataclass(frozen=True)
class KeptModel:
    id: str
    kept_at: float
    in_use: bool


def variants_of(name: str) -> dict[str, str]:
    """The methods that can be trained, each with a sentence about it."""
    return dict(workflow_of(FAMILY_OF[name]).VARIANTS)


def sample_files(name: str) -> list[Path]:
    return sorted((BUNDLE / "sample_data" / "labelled" / FAMILY_OF[name]).glob("*"))


def training_job(name: str) -> str:
    return f"train-{name}"


def comparing_job(name: str) -> str:
    return f"compare-{name}"


def start_training(
    store: Store, viewer: Viewer, name: str, paths: Sequence[Path], reading: ReadOptions, variant: str
) -> Job:
    """The model joins the kept ones, and is not put in use."""
    return start_on_files(store, viewer, training_job(name), "Training", partial(_train, name, reading, variant), paths)


def start_comparing(store: Store, viewer: Viewer, name: str, paths: Sequence[Path], reading: ReadOptions) -> Job:
    work = partial(_compare, name, reading)
    return start_on_files(store, viewer, comparing_job(name), "Running the comparisons", work, paths)


def start_on_files(store: Store, viewer: Viewer, kind: str, title: str, work: Work, paths: Sequence[Path]) -> Job:
    viewer.require_manager()
    return start_job(store, viewer, kind, title, work, ((path.name, path.read_bytes()) for path in paths))


def latest_comparisons(store: Store, viewer: Viewer, name: str) -> list[Comparison]:
    done = results_of(store, viewer, comparing_job(name))
    return [Comparison.model_validate_json(each) for job in done[:1] for each in job.result]


def kept_models(viewer: Viewer, name: str) -> list[KeptModel]:
    """Newest first."""
    viewer.require_manager()
    return [KeptModel(each.id, each.kept_at, _is_in_use(name, each.id)) for each in registry.shelf_of(name).models()]


def open_model(viewer: Viewer, name: str, model_id: str) -> ModelFile:
    viewer.require_manager()
    return registry.cached_model(registry.shelf_of(name).path_of(model_id), FAMILY_OF[name])


def keep_model(viewer: Viewer, name: str, model: ModelFile) -> str:
    """Returns its id."""
    viewer.require_manager()
    return registry.shelf_of(name).keep(model.to_bytes())


def load_model_file(viewer: Viewer, name: str, file_name: str, content: bytes) -> str:
    """Keeps a model that was downloaded earlier or trained elsewhere, and returns its id."""
    viewer.require_manager()
    return keep_model(viewer, name, checked_upload(FAMILY_OF[name], file_name, content))


def checked_upload(family: str, file_name: str, content: bytes) -> ModelFile:
    with TemporaryDirectory() as folder:
        return load_checked(save_upload(Path(folder, "0"), file_name, content), family, workflow_of(family).check)


def can_serve(name: str, model: ModelFile) -> bool:
    """A family that trains on any inputs or labels says itself which of its models the product can use."""
    workflow = workflow_of(FAMILY_OF[name])
    return not hasattr(workflow, "model_name") or bool(workflow.model_name(model) == name)


def use_model(viewer: Viewer, name: str, model_id: str) -> None:
    model = open_model(viewer, name, model_id)
    if not can_serve(name, model):
        raise DriveLensError(f"This model has other inputs or classes than a {name.replace('_', ' ')} model needs.")
    registry.activate(name, model)


def use_shipped(viewer: Viewer, name: str) -> None:
    """The user's model stays among the kept ones."""
    viewer.require_manager()
    registry.restore_shipped(name)


def delete_model(viewer: Viewer, name: str, model_id: str) -> None:
    """If it is in use, the shipped model takes its place."""
    viewer.require_manager()
    if _is_in_use(name, model_id):
        registry.restore_shipped(name)
    registry.shelf_of(name).delete(model_id)


def _is_in_use(name: str, model_id: str) -> bool:
    return not registry.is_shipped(name) and registry.fingerprint(name) == model_id


def _train(name: str, reading: ReadOptions, variant: str, workspace: Workspace) -> str:
    model = workflow_of(FAMILY_OF[name]).train(workspace.uploads, reading, variant, workspace.progress)
    return keep_model(workspace.viewer, name, model)


def _compare(name: str, reading: ReadOptions, workspace: Workspace) -> list[str]:
    comparisons = workflow_of(FAMILY_OF[name]).compare(workspace.uploads, reading, workspace.progress)
    return [comparison.model_dump_json() for comparison in comparisons]
