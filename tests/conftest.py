import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
# A run started in the background ignores Ctrl-C, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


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
