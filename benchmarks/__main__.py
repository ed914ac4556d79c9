"""Run every benchmark, or those named: `python -m benchmarks [NAME...]`. Needs the `peers` extra.

Each runs in a process of its own, so that none is helped or slowed by what another has loaded.
"""

import os
import platform
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

PACKAGES = "numba", "numpy", "pandas", "nutpie", "pymc", "evalica", "choix", "arena-rank"


def main():
    files = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    names = sys.argv[1:] or [file.stem for file in files if "def main(" in file.read_text("utf-8")]
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(", ".join(f"{package} {version(package)}" for package in PACKAGES))
    failed = []
    for name in names:
        print(f"\n{name}", flush=True)
        start = time.perf_counter()
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
            failed.append(name)
        print(f"({time.perf_counter() - start:.0f} s)")
    if failed:
        sys.exit(f"Failed to run: {', '.join(failed)}")


if __name__ == "__main__":
    main()
