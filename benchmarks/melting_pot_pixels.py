"""Compares our pixels with the real engine's: `python -m benchmarks.melting_pot_pixels PATH`.

PATH is a checkout of Melting Pot, as for `benchmarks.recorder`. The real engine plays afresh, and
`tests/reference/test_pixels.py` then draws the same states with `tiles=melting_pot`. It fails if any pixel differs,
or if the adapter reads other planes from the real pixels than our game shows.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
CASES = ("c[lo]*-default", "gift*-default", "prisoners*-default", "ext*-default", "territory__open*", "all*-crowded")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path, metavar="PATH")
    parser.add_argument("cases", nargs="*", metavar="CASE", help="those of the test; by default all")
    parser.add_argument("--seed", default="1000")
    arguments = parser.parse_args()
    checkout, cases = str(arguments.checkout.resolve()), arguments.cases or CASES
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), checkout])}
    with tempfile.TemporaryDirectory() as folder:
        record = ["benchmarks.recorder", checkout, *cases, "--views", "--seed", arguments.seed, "--out", folder]
        compare = ["pytest", "-q", "-m", "", "tests/reference/test_pixels.py", "--reference-dir", folder]
        for command in (record, compare):
            if status := subprocess.run([sys.executable, "-m", *command], cwd=ROOT, env=environment).returncode:
                sys.exit(status)


if __name__ == "__main__":
    main()
