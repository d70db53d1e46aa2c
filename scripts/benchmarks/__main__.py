import argparse
import logging
from pathlib import Path

from benchmarks import calls, commands
from benchmarks.timing import HEADER, Bench

GROUPS = {
    group.__name__: group
    for group in (
        *(commands.main, commands.formats, commands.shapes, commands.options, commands.each),
        *(commands.analysis, commands.scale, calls.filters, calls.estimator, calls.segment, calls.interfaces),
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        "scripts/benchmark",
        description="Time isoseg beside the peers that are installed. Run it on an idle machine.",
        epilog="\n".join(f"{name:12}{group.__doc__}" for name, group in GROUPS.items()),
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("groups", nargs="*", default=["main"], help="those below, or all (default: main)")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument(
        "--data", type=Path, default=Path("build/benchmark"), help="where scenes are kept; all need 12 GB"
    )
    args = parser.parse_args()
    if unknown := set(args.groups) - {"all", *GROUPS}:
        parser.error(f"there is no group {unknown.pop()}")
    args.data.mkdir(parents=True, exist_ok=True)
    logging.getLogger("isoseg").setLevel(logging.ERROR)
    print(HEADER)
    for name in GROUPS if "all" in args.groups else args.groups:
        GROUPS[name](Bench(args.data.absolute(), args.repeats))
