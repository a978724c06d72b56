"""python -m benchmarks [--quick] [PART ...]"""

import argparse
import importlib
import os

PARTS = ("classes", "comparison", "interfaces", "no_cap", "search", "simulation", "workers")

parser = argparse.ArgumentParser(description="Time knn-verify beside its peers.")
parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
parser.add_argument("--quick", action="store_true", help="the headline rows only")
options = parser.parse_args()

# Every library gets one thread. This must come before any of them is imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
for part in options.parts:
    importlib.import_module(f"benchmarks.{part}").run(options.quick)
