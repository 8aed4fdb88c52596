"""Times cachelint on generated projects and on copies of any folders, beside the peers that are installed.

    python benchmarks/speed.py [--repeat N] [--services N] [FOLDER]...

docs/performance.md describes the method.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from generated import write_log, write_project

PEERS = ("pcdlint", "cachedrift")
CACHELINT = (sys.executable, "-m", "cachelint")
GIT = ("git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid")
# Only one of the peers would read these.
NOT_COPIED = shutil.ignore_patterns(".git", "*.js", "*.jsx", "*.ts", "*.tsx", "*.go", "*.rb")
SETTLING_SECONDS = 0.05


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # of the largest process


Costs = dict[str, Cost]


class Bench:
    def __init__(self, scratch: Path, repeat: int) -> None:
        self.scratch = scratch
        self.cache = scratch / "cache"
        self.repeat = repeat
        # Bytecode is compiled once, as an installer would, but not into the source tree.
        self.environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        self.environment |= {"CACHELINT_CACHE_DIR": str(self.cache), "PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}

    def run(self, command: Sequence[str], folder: Path) -> Cost:
        with open(self.scratch / "output", "wb") as output, open(self.scratch / "errors", "wb") as errors:
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, env=self.environment, stdout=output, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1) and command[0] not in PEERS:  # theirs have other meanings
            sys.exit(f"{' '.join(command)} failed in {folder}:\n{(self.scratch / 'errors').read_text()}")
        megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes)

    def best(self, command: Sequence[str], folder: Path, prepare: Callable[[], object] = lambda: None) -> Cost:
        costs = []
        for _ in range(self.repeat):
            prepare()
            time.sleep(SETTLING_SECONDS)
            costs.append(self.run(command, folder))
        return min(costs)

    def clear_cache(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)

    def start_up(self) -> Costs:
        folder = self.scratch / "plain"
        write_project(folder, 1, with_requests=False)
        return {
            "import click": self.best([sys.executable, "-c", "import click"], folder),
            "--help": self.best([*CACHELINT, "--help"], folder),
            "no LLM code, cold": self.best(CACHELINT, folder, self.clear_cache),
        }

    def checks(self, folder: Path) -> Costs:
        costs = {peer: self.best([peer, "--format", "json", "."], folder) for peer in PEERS if shutil.which(peer)}
        check = [*CACHELINT, "--format", "json"]
        costs["cold"] = self.best(check, folder, self.clear_cache)
        costs["unchanged"] = self.best(check, folder)
        requests = json.loads((self.scratch / "output").read_text())["requests"]
        if path := next((folder / one["path"] for one in requests if one["path"].endswith(".py")), None):
            numbers = count()
            costs["comment edit"] = self.best(check, folder, lambda: insert(path, b"# an edit\n"))
            costs["code edit"] = self.best(check, folder, lambda: append(path, b"\nedits = %d\n" % next(numbers)))
        return costs

    def commands(self, folder: Path, calls: int) -> Costs:
        """With a warm cache, in a git checkout with one file edited."""
        for arguments in (["init"], ["add", "."], ["commit", "-m", "before"]):
            subprocess.run([*GIT, *arguments], cwd=folder, check=True, capture_output=True)
        log, numbers = self.scratch / "log.jsonl", count()
        write_log(log, calls)

        def restore() -> None:
            subprocess.run([*GIT, "checkout", "."], cwd=folder, check=True, capture_output=True)
            self.run(CACHELINT, folder)

        def edit() -> None:
            append(folder / "service0" / "agent.py", b"\nlater = %d\n" % next(numbers))

        estimate = ["estimate", "--prefix-tokens", "5000", "--steps", str(min(calls // 10, 2000))]
        return {
            "show": self.best([*CACHELINT, "show"], folder),
            "--since": self.best([*CACHELINT, "--since", "HEAD"], folder, edit),
            "--fix": self.best([*CACHELINT, "--fix"], folder, restore),
            "estimate": self.best([*CACHELINT, *estimate], folder),
            "replay": self.best([*CACHELINT, "replay", str(log)], folder),
        }


def insert(path: Path, line: bytes) -> None:
    """Ahead of the first definition, so that the lines of every request move."""
    lines = path.read_bytes().splitlines(keepends=True)
    at = next((n for n, text in enumerate(lines) if n > 1 and text.startswith((b"def ", b"class "))), len(lines))
    path.write_bytes(b"".join([*lines[:at], line, *lines[at:]]))


def append(path: Path, line: bytes) -> None:
    path.write_bytes(path.read_bytes() + line)


def print_table(title: str, costs: Costs, references: Sequence[str] = PEERS) -> None:
    references = [name for name in references if name in costs]
    print(f"\n{title}\n{'':20}{'wall s':>8}{'CPU s':>8}{'MB':>6}", *(f"{'time / ' + name:>20}" for name in references))
    for name, cost in costs.items():
        ratios = (f"{cost.seconds / costs[reference].seconds:20.2f}" for reference in references)
        print(f"{name:20}{cost.seconds:8.2f}{cost.cpu_seconds:8.2f}{cost.megabytes:6.0f}", *ratios, flush=True)


def lines_in(folder: Path) -> int:
    return sum(path.read_bytes().count(b"\n") for path in folder.rglob("*.py"))


def time_generated(bench: Bench, services: int) -> None:
    sizes = []
    for size in (services, 10 * services):
        folder = bench.scratch / f"generated-{size}"
        write_project(folder, size)
        sizes.append(bench.checks(folder) | bench.commands(folder, calls=100 * size))
        print_table(f"Generated: {lines_in(folder):,} lines, {size} requests, a log of {100 * size:,} calls", sizes[-1])
    print(f"\nTen times the input\n{'':20}{'time':>8}{'memory':>8}")
    for name, small in sizes[0].items():
        large = sizes[1][name]
        print(f"{name:20}{large.seconds / small.seconds:8.1f}{large.megabytes / small.megabytes:8.1f}")


def time_folders(bench: Bench, folders: Sequence[Path]) -> None:
    rows = []
    for folder in folders:
        copy = shutil.copytree(folder, bench.scratch / "copy", symlinks=True, ignore=NOT_COPIED)
        rows.append(bench.checks(copy))
        print_table(f"{folder.name}: {lines_in(copy):,} lines", rows[-1])
        shutil.rmtree(copy)
    if len(rows) > 1:
        shared = {name: [row[name] for row in rows] for name in rows[0] if all(name in row for row in rows)}
        totals = {
            name: Cost(sum(c.seconds for c in each), sum(c.cpu_seconds for c in each), max(c.megabytes for c in each))
            for name, each in shared.items()
        }
        print_table(f"All {len(rows)} folders", totals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--repeat", type=int, default=3, help="runs of each command; the fastest counts")
    parser.add_argument("--services", type=int, default=10, help="size of the smaller generated project; 0 for none")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.repeat)
        write_project(warm_up := bench.scratch / "warm-up", 1)
        bench.checks(warm_up)
        bench.commands(warm_up, calls=10)
        print_table("Start-up", bench.start_up(), ["import click"])
        if options.services:
            time_generated(bench, options.services)
        time_folders(bench, options.folders)


if __name__ == "__main__":
    main()
