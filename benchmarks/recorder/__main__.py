"""Records the real Melting Pot: `python -m benchmarks.recorder PATH [CASE ...] --out DIR --seed 1`.

PATH is a checkout, and `pytest tests/reference --reference-dir DIR` replays the recordings. A CASE may be a pattern,
such as 'clean_up*', and all are recorded by default. The cases are in `cases/`, with the keys of the class `Case`.

Melting Pot needs `pip install dmlab2d dm-env dm-tree immutabledict ml-collections networkx pandas reactivex`. Do not
install the checkout itself, whose setup downloads the bots.
"""

import argparse
import collections
import fnmatch
from pathlib import Path

from benchmarks.recorder.engine import load_checkout
from benchmarks.recorder.episode import read_cases, record, save


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path, metavar="PATH")
    parser.add_argument("cases", nargs="*", metavar="CASE", default=["*"])
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--views", action="store_true", help="also store pixels, for tests/reference/test_pixels.py")
    arguments, cases = parser.parse_args(), read_cases()
    if not (arguments.checkout / "meltingpot").is_dir():
        parser.error(f"{arguments.checkout} has no folder meltingpot")
    if unknown := [pattern for pattern in arguments.cases if not fnmatch.filter(cases, pattern)]:
        parser.error(f"no case is called {unknown[0]}. The cases are: {', '.join(cases)}")
    load_checkout(arguments.checkout.resolve())
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in dict.fromkeys(name for pattern in arguments.cases for name in fnmatch.filter(cases, pattern)):
        try:
            header, arrays = record(cases[name], arguments.seed, arguments.views)
        except ImportError as error:
            parser.error(f"Melting Pot needs {error.name}; --help lists its packages")
        path = arguments.out / f"{name}.npz"
        save(path, header, arrays)
        events = collections.Counter(event["event"] for event in header["events"])
        print(f"{path}: {path.stat().st_size / 1000:.0f} kB, {cases[name].steps} steps, events {dict(events)}")


if __name__ == "__main__":
    main()
