"""What a build works from: the user's inputs, and each stage's version and stored results."""

import uuid
from dataclasses import replace
from typing import NamedTuple

from kesou.flows import stages
from kesou.flows.batches import Work
from kesou.flows.readings import Reading
from kesou.flows.versions import code_version, fingerprint
from kesou.inputs.amendments import read_amendments
from kesou.inputs.seeds import read_seeds
from kesou.inputs.training_set import LearnedStore
from kesou.inputs.word_lists import read_lexicon, read_synonyms
from kesou.samples import corrected_chapters, read_training_set
from kesou.storage.allowed import read_allowed
from kesou.storage.atomic import write_atomically
from kesou.storage.mirrors import imported_folders
from kesou.storage.parts import Parts
from kesou.storage.pictures import picture_store
from kesou.storage.raw import raw_pages
from kesou.storage.workspace import Workspace
from kesou.transforms.stage import RAW, Inputs, Stage, revisions_of
from kesou.transforms.urls import normalise_url


class Plan(NamedTuple):
    inputs: Inputs
    versions: dict[str, str]  # of each stage, and as "build" of all their code
    work: dict[str, Work]  # of the stages that have a per-batch function
    results: dict[str, Parts]  # theirs, and the raw pages

    def choices(self) -> str:
        """A hash of the inputs that shape the library. How fast to crawl, or when, does not."""
        inputs, settings = self.inputs, self.inputs.settings
        shaping = (settings.ocr.enabled, settings.dedup, settings.topic, settings.classify, settings.links)
        return fingerprint(
            shaping,
            inputs.lexicon,
            inputs.training_set,
            inputs.synonyms,
            inputs.corrections,
            inputs.seeds,
            inputs.amendments,
            inputs.folders,
            inputs.allowed,
        )

    def load_models(self) -> None:
        """Each per-batch function keeps what it loads, so calling it on no rows makes it ready."""
        for work in self.work.values():
            work(work.source.schema.empty_table())


def read_inputs(workspace: Workspace) -> Inputs:
    return Inputs(
        workspace.settings,
        read_lexicon(workspace),
        read_training_set(workspace),
        read_synonyms(workspace),
        corrected_chapters(workspace),
        [url for seed in read_seeds(workspace) if (url := normalise_url(seed))],
        LearnedStore(workspace.root / "courses"),
        read_amendments(workspace),
        imported_folders(workspace),
        sorted(read_allowed(workspace)),
    )


def plan_build(workspace: Workspace, inputs: Inputs) -> Plan:
    versions = {RAW: _generation(workspace)}
    plan = Plan(inputs, versions, {}, {RAW: raw_pages(workspace)})
    # What a stage's results pass on to the versions of the stages that read them.
    passed_on = dict(versions)
    for stage in stages.STAGES:
        settings = stage.settings(inputs)
        versions[stage.name] = passed_on[stage.name] = _version(stage, passed_on[stage.source], settings)
        folder = workspace.data / "derived" / stage.name / versions[stage.name]
        if stage.revises:
            revised = plan.results[stage.source]
            plan.results[revisions_of(stage.name)] = own = Parts(folder, revised.schema)
            plan.results[stage.source] = revised = replace(revised, overlays=(*revised.overlays, own))
            plan.work[stage.source] = replace(plan.work[stage.source], results=revised)
        if stage.readers:
            plan.work[stage.name] = reading = plan_reading(workspace)
            plan.results[stage.name], versions[stage.name] = reading.results, reading.results.folder.name
            passed_on[stage.name] = fingerprint(versions[RAW], _columns(stage))  # its keys tell the rest
        elif stage.transform:
            source, plan.results[stage.name] = plan.results[stage.source], Parts(folder, stage.schema)
            plan.work[stage.name] = Work(
                stage.name, stage.transform, settings, stage.reads, source, plan.results[stage.name]
            )
        elif stage.backlog:
            plan.results[stage.name] = Parts(workspace.data / stage.name, stage.backlog.schema)
    versions["build"] = code_version(stages.__name__)
    return plan


def plan_reading(workspace: Workspace) -> Reading:
    """The first stage's work, which none of the user's inputs shape."""
    stage = stages.STAGES[0]
    assert stage.transform and stage.readers
    shared = _version(stage, _generation(workspace), ())
    readers = {kind: fingerprint(shared, list(map(code_version, modules))) for kind, modules in stage.readers.items()}
    results = Parts(workspace.data / "derived" / stage.name / fingerprint(readers), stage.schema)
    arguments = (picture_store(workspace),)
    return Reading(stage.name, stage.transform, arguments, stage.reads, raw_pages(workspace), results, readers)


def _version(stage: Stage, source: str, settings: tuple[object, ...]) -> str:
    code = code_version((stage.transform or stage.finish).__module__)
    return fingerprint(source, code, settings, stage.reads, _columns(stage))


def _columns(stage: Stage) -> list[str]:
    return [f"{field.name} {field.type}" for field in stage.schema or ()]


def _generation(workspace: Workspace) -> str:
    file = workspace.data / "GENERATION"
    return file.read_text("ascii", "replace") if file.exists() else ""


def start_afresh(workspace: Workspace, generation: str | None = None) -> None:
    """Give every stage a new version. The old results stay for the snapshots that read them, until housekeeping."""
    write_atomically(workspace.data / "GENERATION", (generation or uuid.uuid4().hex).encode())
