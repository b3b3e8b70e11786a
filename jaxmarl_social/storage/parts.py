"""The folder of a run that is trained in several jobs: reserving it, and joining its parts in it."""

from collections.abc import Mapping, Sequence
from typing import Any

from jaxmarl_social.storage.checkpoints import concatenated
from jaxmarl_social.storage.files import FORMAT, as_yaml, write_json
from jaxmarl_social.storage.run_folder import RunFolder

_SUMMED = ("compile_seconds", "run_seconds", "cpu_seconds")


def reserve(folder: RunFolder, config: Mapping[str, Any]) -> None:
    """Mark as unfinished a run whose jobs go into folders inside its own."""
    unfinished = {"format": FORMAT, "finished": False, "final": {}, "config": as_yaml(config)}
    write_json(folder.summary_path, {"updates": 0} | folder.summary() | unfinished)


def join_parts(parts: Sequence[RunFolder], folder: RunFolder) -> None:
    """Its checkpoint holds the agents and the weights. The rest of each state stays in its part, which resumes it."""
    summaries = [part.summary() for part in parts]
    checkpoints = [part.checkpoints.at(record["updates"]) for part, record in zip(parts, summaries, strict=True)]
    summary = _joined(summaries) | {key: max(record[key] for record in summaries) for key in ("updates", "env_steps")}
    # A part that an earlier release finished may lack a metric that came later.
    names = [name for name in summary["final"] if all(name in record["final"] for record in summaries)]
    summary["final"] = {name: [x for record in summaries for x in record["final"][name]] for name in names}
    manifests, whole = [checkpoint.manifest for checkpoint in checkpoints], {"config": folder.summary()["config"]}
    progress = _joined([record["progress"] for record in manifests]) | {"update": summary["updates"]}
    agents = concatenated([checkpoint.read("agents") for checkpoint in checkpoints])
    items = {"agents": agents, "state": concatenated([checkpoint.weights() for checkpoint in checkpoints])}
    # One of this update may be there, from when a part had stopped earlier.
    folder.checkpoints.write(summary["updates"], items, _joined(manifests) | {"progress": progress} | whole)
    folder.replace_rows(row for part in parts for row in part.rows())
    write_json(folder.summary_path, summary | whole)


def _joined(records: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The first of several summaries or manifests, with what concerns single runs taken from them all."""
    joined = dict(records[0])
    for key in joined.keys() & {"seeds", "settings"}:
        joined[key] = [entry for record in records for entry in record[key]]
    for key in joined.keys() & set(_SUMMED):
        joined[key] = sum(record[key] for record in records)
    if "diverged" in joined:
        joined["diverged"] = {run: at for record in records for run, at in record["diverged"].items()}
        joined["reached_target"] = all(record["reached_target"] for record in records)
    if "earlier_rules" in joined:
        joined["earlier_rules"] = {key: at for record in records for key, at in record.get("earlier_rules", {}).items()}
    return joined
