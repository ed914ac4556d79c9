import shutil
import subprocess
import sys
from pathlib import Path

import panelscale

CALLEE = """
from panelscale.numerics.jit import kernel

@kernel
def callee():
    return {}
"""
CALLER = """
from panelscale.callee import callee
from panelscale.numerics.jit import kernel

@kernel
def caller():
    return callee()
"""


def test_the_cache_notices_a_changed_callee_in_another_file(tmp_path):
    package = tmp_path / "panelscale"
    shutil.copytree(
        Path(panelscale.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "caller.py").write_text(CALLER)
    command = [sys.executable, "-c", "from panelscale.caller import caller; print(caller())"]
    for value, compiles in ("1", True), ("1", False), ("22", True):
        (package / "callee.py").write_text(CALLEE.format(value))
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert done.stdout.strip() == value
        assert ("Compiling" in done.stderr) == compiles
