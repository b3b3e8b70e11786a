"""The first minutes on a borrowed GPU or TPU: `python -m benchmarks.accelerator --minutes 8 --out DIR`.

It works through its items, the most valuable first, and writes DIR/accelerator.json after each. An item is a process of
its own, so one that fails or hangs costs only itself. Run it again to go on: items that are done stay, and those that
failed come last. It also runs on a CPU, at smaller sizes.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.storage.files import read_mapping, write_json

# Each is a function of `accelerator_items`, and any argument of it.
ITEMS = (
    *("agreement", "learning", "seeds:256", "seeds:4096", "seeds:1", "kernels:ipd_aa"),
    *("learner:kuhn_nfsp", "learner:coin_qmix", "game:coin_game", "game:kuhn", "ppo", "tournament", "game:spread"),
    *("learner:coin_maddpg", "learner:ipd_lola", "learner:coin_aa", "learner:formation_mpnn", "learner:harvest_ppo"),
    *("learner:ipd_shaper", "learner:ipd_mfos"),
    *("seeds:16", "seeds:1024", "seeds:64", "seeds:4", "game:leduc", "game:harvest", "kernels:coin_aa"),
)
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=8.0)
    parser.add_argument("--out", type=Path, default=Path("runs/accelerator"))
    parser.add_argument("--items", nargs="+", choices=ITEMS, default=ITEMS, metavar="ITEM", help=", ".join(ITEMS))
    parser.add_argument("--device", choices=["cpu", "gpu", "tpu"], help="insist on this one")
    parser.add_argument("--ippo", type=Path, help="baselines/IPPO/ippo_ff_mpe.py in a clone of JaxMARL, for `ppo`")
    arguments = parser.parse_args()
    if not arguments.minutes > 0:
        parser.error("--minutes must be above 0.")
    if arguments.ippo and not arguments.ippo.is_file():
        parser.error(f"there is no file {arguments.ippo}.")
    given = {"device": arguments.device, "ippo": arguments.ippo and arguments.ippo.resolve()}
    options = [f"--{name}={value}" for name, value in given.items() if value]
    try:
        records = run_items(arguments.items, arguments.out.resolve(), 60 * arguments.minutes, options)
    except (ConfigError, OSError) as error:
        parser.error(str(error))
    statuses = [records.get(name, {}).get("status") for name in arguments.items]
    done, failed = statuses.count("done"), statuses.count("failed")
    print(f"{done} done, {failed} failed, {len(statuses) - done - failed} left. Saved in {arguments.out}")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
