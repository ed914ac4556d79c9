import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from tests.compiling import compile_in_turns

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
# A run started in the background ignores Ctrl-C, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Spare threads of linear algebra spin while they wait, in every process that a test starts.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_xdist_auto_num_workers():
    """One more than the cores, as some worker is always waiting for a browser or a kernel."""
    return min(os.cpu_count() + 1, 8)


def pytest_collection_finish():
    """The garbage collector need not search the libraries' objects again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def _compile_each_kernel_once(tmp_path_factory, worker_id):
    if worker_id != "master":
        compile_in_turns(tmp_path_factory.getbasetemp().parent)


@pytest.fixture
def blank_figures(monkeypatch):
    """Figures are composed, but not laid out or painted. For tests that look at none."""
    monkeypatch.setattr("matplotlib.figure.Figure.draw", lambda figure, renderer: None)
    monkeypatch.setattr("panelscale.figures.files.DOTS_PER_INCH", 10)


@pytest.fixture
def short_chains(monkeypatch):
    """Sampling ends as soon as its diagnostics pass. For tests that need no second decimal."""
    for name in "DRAWS", "SMALL_MODEL_DRAWS":
        monkeypatch.setattr(f"panelscale.inference.sampler.{name}", 2000)


@pytest.fixture(scope="session")
def reference_data():
    """The folder that holds other people's `data/` and `inputs/`."""
    folder = os.environ.get("PANELSCALE_REFERENCE_DATA")
    if not folder:
        pytest.skip("PANELSCALE_REFERENCE_DATA is not set")
    return Path(folder)


def pytest_sessionfinish(session):
    """In CI with the reference data, every test can run, so a skip hides something."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("PANELSCALE_FORBID_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
