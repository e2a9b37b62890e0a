"""Run the named benchmarks, or all of them, on one thread each."""

import argparse
import os
import pkgutil
from importlib import import_module

from benchmarks import suites


def main() -> None:
    names = sorted(module.name for module in pkgutil.iter_modules(suites.__path__))
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(names))
    parser.add_argument("--quick", action="store_true", help="fewer draws and smaller sizes")
    args = parser.parse_args()
    if unknown := set(args.names) - set(names):
        parser.error(f"no benchmark named {', '.join(sorted(unknown))}")
    # Set before NumPy loads, and inherited by the peers' processes.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    for name in args.names or names:
        print(f"\n## {name}", flush=True)
        import_module(f"benchmarks.suites.{name}").run(args.quick)


if __name__ == "__main__":
    main()
