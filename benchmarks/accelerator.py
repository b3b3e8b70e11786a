"""The first minutes on a borrowed GPU or TPU: `python -m benchmarks.accelerator --minutes 8 --out DIR`.

It works through its items, the most valuable first, and writes DIR/accelerator.json after each. An item is a process of
its own, so one that fails or hangs costs only itself. Run it again to go on: items that are done stay, and those that
failed come last. DIR/accelerator.md sets what is done beside the targets for an H100. It also runs on a CPU, at smaller
sizes.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import tables
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.storage.files import read_mapping, write_json


class Target(NamedTuple):
    """For one figure of an item's record, on an H100. Seconds must be at most `bound`, and anything else at least."""

    item: str
    figure: str
    bound: float


_TRAINING = {
    **{"learner:ipd_aa": 1e9, "learner:coin_aa": 100e6, "learner:harvest_ppo": 20e6, "learner:formation_mpnn": 15e6},
    "one_seed": 40e6,
}
TARGETS = (
    *(Target("command", "cold_seconds", 12), Target("command", "warm_seconds", 6)),
    *(Target(f"{x}:{dtype}", "steps_per_second", _TRAINING[x]) for x in _TRAINING for dtype in ("float32", "bfloat16")),
    *(Target(f"game:{name}", "ratio", 3) for name in ("coin_game", "kuhn", "leduc", "spread")),
    *(Target("ppo", "ratio", 3), Target("commons:harvest", "ratio", 20), Target("commons:cleanup", "ratio", 20)),
    Target("socialjax_ppo", "ratio", 3),
)
# Each is a function of `accelerator_items`, and any arguments of it.
ITEMS = (
    *("agreement", "learning:float32", *dict.fromkeys(target.item for target in TARGETS), "learning:bfloat16"),
    *("kernels:ipd_aa", "kernels:coin_aa", "kernels:harvest_ppo", "kernels:formation_mpnn"),
    *("learner:kuhn_nfsp", "learner:coin_qmix", "tournament", "learner:coin_maddpg", "learner:ipd_lola"),
    *("learner:ipd_shaper", "learner:ipd_mfos"),
    *("seeds:4096", "seeds:1", "seeds:16", "seeds:1024", "seeds:64", "seeds:4"),
)
# The items that time a peer from a path, with the flag that gives it. Without the flag they are left for later.
PEERS = {"ppo": "ippo", "commons": "socialjax", "socialjax_ppo": "socialjax"}
LONGEST_ITEM = 300  # seconds
ROOT = Path(__file__).resolve().parents[1]


def run_item(name: str, folder: Path, seconds: float, options: list[str]) -> dict[str, Any]:
    """Its record, whose status is "done", "failed" or "out of time"."""
    log, result = (folder / "items" / f"{name.replace(':', '_')}.{suffix}" for suffix in ("log", "json"))
    result.unlink(missing_ok=True)
    command = [sys.executable, "-m", "benchmarks.accelerator_items", name, str(result), *options]
    # A peer's own process needs room on the device too.
    environment = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", **os.environ}
    start = time.monotonic()
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment, cwd=ROOT, process_group=0)
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            return {"status": "out of time", "seconds": time.monotonic() - start}
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
    if result.exists():
        return read_mapping(result) | {"seconds": time.monotonic() - start}
    return {"status": "failed", "error": f"it ended with the code {process.returncode}; see {log.name}"}


def run_items(names: list[str], folder: Path, seconds: float, options: list[str]) -> dict[str, Any]:
    """The records of all items so far."""
    deadline, path = time.monotonic() + seconds, folder / "accelerator.json"
    records = read_mapping(path) if path.exists() else {}
    (folder / "items").mkdir(parents=True, exist_ok=True)

    def rank(name: str) -> bool:
        record = records.get(name, {})
        return record.get("status") == "failed" or record.get("seconds", 0) >= LONGEST_ITEM

    for name in sorted((name for name in names if records.get(name, {}).get("status") != "done"), key=rank):
        if (left := deadline - time.monotonic()) <= 0:
            break
        records[name] = run_item(name, folder, min(left, LONGEST_ITEM), options)
        write_json(path, records)
        print(f"{name}: {json.dumps({k: v for k, v in records[name].items() if k != 'machine'})}", flush=True)
    return records


def targets_table(records: dict[str, Any]) -> str:
    lines = ["| Item | Figure | Measured | Target | Met |", "|---|---|---|---|---|"]
    for item, figure, bound in TARGETS:
        record = records.get(item, {})
        if (value := record.get(figure)) is None:
            status = record.get("status", "not run")
            measured, met = "no peer" if status == "done" else status, ""
        else:
            measured = f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
            met = "yes" if (value <= bound if figure.endswith("_seconds") else value >= bound) else "no"
        lines.append(f"| `{item}` | `{figure}` | {measured} | {bound:,.0f} | {met} |")
    return "\n".join(lines) + "\n"


def training_rows(records: dict[str, Any]) -> list[tables.Row]:
    return [
        {"Experiment": f"`{name.removeprefix('learner:')}`", "Seeds": x["seeds"], "Steps/s": x["steps_per_second"]}
        for name, x in records.items()
        if name.startswith("learner:") and x["status"] == "done"
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=8.0)
    parser.add_argument("--out", type=Path, default=Path("runs/accelerator"))
    parser.add_argument("--items", nargs="+", choices=ITEMS, default=ITEMS, metavar="ITEM", help=", ".join(ITEMS))
    parser.add_argument("--device", choices=["cpu", "gpu", "tpu"], help="insist on this one")
    parser.add_argument("--ippo", type=Path, help="baselines/IPPO/ippo_ff_mpe.py in a clone of JaxMARL, for `ppo`")
    parser.add_argument("--socialjax", type=Path, help="a clone of SocialJax, for `commons` and `socialjax_ppo`")
    tables.add_store_option(parser)
    arguments = parser.parse_args()
    if not arguments.minutes > 0:
        parser.error("--minutes must be above 0.")
    if arguments.ippo and not arguments.ippo.is_file():
        parser.error(f"there is no file {arguments.ippo}.")
    if arguments.socialjax and not (arguments.socialjax / "socialjax").is_dir():
        parser.error(f"{arguments.socialjax} has no folder socialjax.")
    paths = {flag: path.resolve() for flag in PEERS.values() if (path := getattr(arguments, flag))}
    options = [f"--{flag}={value}" for flag, value in ({"device": arguments.device} | paths).items() if value]
    waiting = {name: flag for name in arguments.items if (flag := PEERS.get(name.split(":")[0])) and flag not in paths}
    try:
        names = [name for name in arguments.items if name not in waiting]
        records = run_items(names, arguments.out.resolve(), 60 * arguments.minutes, options)
        (arguments.out / "accelerator.md").write_text(targets_table(records), encoding="utf-8")
    except (ConfigError, OSError) as error:
        parser.error(str(error))
    print(targets_table(records))
    if arguments.store:
        tables.publish("gpu_training", training_rows(records), store=True)
    for name, flag in waiting.items():
        if records.get(name, {}).get("status") != "done":
            print(f"{name} needs --{flag}.")
    statuses = [records.get(name, {}).get("status") for name in arguments.items]
    done, failed = statuses.count("done"), statuses.count("failed")
    print(f"{done} done, {failed} failed, {len(statuses) - done - failed} left. Saved in {arguments.out}")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
