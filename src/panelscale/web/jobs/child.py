"""The start of a background process. It imports nothing heavy until it has given way to raters."""

import multiprocessing
import os
import signal
import sys
import threading
from pathlib import Path

NICENESS, BELOW_NORMAL_PRIORITY_CLASS = 10, 0x4000


def run(job: str, folder: Path) -> None:
    if sys.platform == "win32":
        import ctypes

        this_process = ctypes.c_void_p(-1)
        ctypes.windll.kernel32.SetPriorityClass(this_process, BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(NICENESS)
    # Ctrl-C is for the server, which takes its children with it, even when it is killed.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_server, daemon=True).start()

    from panelscale.web.jobs.work import do

    do(job, folder)


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)
