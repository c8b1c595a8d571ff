"""Peak memory of group-by calls, beside DuckDB's. Usage: memory.py [pattern]

Each call runs in a process of its own. What counts is how far the call, result included, raises the
resident memory above that with the table loaded.
"""

import re
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from cases import duck_with, suites


def resident(field: str) -> float:
    kilobytes = Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0]
    return int(kilobytes) / 1000


def raised_megabytes(call: Callable[[], object]) -> float:
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = resident("VmRSS")
    call()
    return resident("VmHWM") - before


def megabytes(library: str, path: str, suite: str, name: str) -> float:
    case = next(
        one for title, _, cases in suites() if title == suite for one in cases if one.name == name
    )
    table = pa.ipc.open_file(pa.OSFile(path)).read_all()
    duck = duck_with(table) if library == "DuckDB" else None
    if duck:
        return raised_megabytes(lambda: duck.execute(case.create_answer()))
    return raised_megabytes(lambda: case.run(table, sort=library == "sorted"))


def main() -> None:
    pattern = re.compile(sys.argv[1] if len(sys.argv) > 1 else "")
    print("| MB | Sheaf, sorted | Sheaf | DuckDB |\n|---|--:|--:|--:|")
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with fresh, TemporaryDirectory() as folder:
        path = f"{folder}/table.arrow"
        for suite, make_table, cases in suites():
            chosen = [case.name for case in cases if pattern.search(f"{suite}: {case.name}")]
            if not chosen:
                continue
            table = make_table()
            with pa.ipc.new_file(path, table.schema) as file:
                file.write_table(table)
            for name in chosen:
                libraries = ("sorted", "Sheaf", "DuckDB")
                peaks = (
                    fresh.submit(megabytes, one, path, suite, name).result() for one in libraries
                )
                print(f"| {suite}: {name} |", *(f"{peak:.0f} |" for peak in peaks), flush=True)


if __name__ == "__main__":
    main()
