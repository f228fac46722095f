"""How long the reader takes over a million rows, and how much memory it needs.

    python benchmarks/reading.py

Each file is read in a process of its own. Times are CPU times, and memory is the growth of the peak
resident size. Neither counts the imports. The last file has too many rows, and is read under a cap of
2 GB. This needs Linux.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import charset_normalizer  # noqa: F401  (the reader would import it while it is measured)
import numpy as np
import pandas as pd

import pacdgp

ROWS = 1_000_000


def table(rows: int = ROWS) -> pd.DataFrame:
    u, y = np.random.default_rng(0).normal([2, 20], 1, (rows, 2)).round(4).T
    return pd.DataFrame({"time": np.arange(rows) / 100, "pump": u, "level": y})


def with_stamps(path: Path) -> None:
    stamps = pd.date_range("2024-01-01", periods=ROWS, freq="s")
    table().assign(time=stamps).to_csv(path, index=False)


def too_long(path: Path) -> None:
    rows = table().to_csv(index=False, header=False).encode()
    path.write_bytes(b"time,pump,level\n" + 5 * rows)


FILES = {
    "plain CSV": lambda path: table().to_csv(path, index=False),
    "decimal commas, CRLF": lambda path: table().to_csv(
        path, index=False, sep=";", decimal=",", lineterminator="\r\n"
    ),
    "time stamps": with_stamps,
    "five million rows": too_long,
}


def peak_bytes() -> int:
    """Unlike getrusage, this does not inherit the peak of the parent."""
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def measure(path: Path) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
    memory = peak_bytes()
    started = time.process_time()
    try:
        outcome = f"{len(pacdgp.datasets.read(path)):,} rows"
    except pacdgp.InputError:
        outcome = "refused"
    seconds = time.process_time() - started
    size = path.stat().st_size
    growth = (peak_bytes() - memory) / size
    print(f"{size / 1e6:.0f} MB | {outcome} | {seconds:.1f} s | {growth:.1f} |")


def main() -> None:
    print("| File | Size | Result | Time | Memory ÷ size |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, write in FILES.items():
            write(path := Path(folder, "log.csv"))
            print(f"| {name} | ", end="", flush=True)
            subprocess.run([sys.executable, __file__, str(path)], check=True)


if __name__ == "__main__":
    measure(Path(sys.argv[1])) if sys.argv[1:] else main()
